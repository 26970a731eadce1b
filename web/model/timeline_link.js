// Links to a place on the timeline, which has only so many ranks and gives each its own clock.
import { addressOf } from "../address.js";
import { pages } from "../data.js";
import { el, prose } from "../dom.js";

/**
 * Gives the keys that show a span, with a margin around it.
 * @param {number} fromNs
 * @param {number} lengthNs
 * @param {number} margin as a share of its length
 */
export const keysOfSpan = (fromNs, lengthNs, margin) => ({
    from: Math.round(fromNs - margin * lengthNs),
    to: Math.round(fromNs + (1 + margin) * lengthNs),
});

/**
 * Gives a link that opens at a rank's tracks, or null if the timeline lacks that rank.
 * @param {string} label
 * @param {number | null} rank null if there is only one
 * @param {{from?: number, to?: number, dispatch?: number | null}} keys
 */
export function timelineLink(label, rank, keys) {
    // The second of the four numbers of each track is its rank.
    const places = pages.get("timeline")?.sections.find(({ key }) => key === "places")?.series;
    if (!places?.some((own, i) => i % 4 === 1 && own === (rank ?? own))) return null;
    const href = addressOf("timeline", { ...keys, rank });
    return el("a", { class: "to-timeline", href }, label);
}

/**
 * Stands in for such a link.
 * @param {number | null} rank
 */
export const rankOffTimeline = (rank) =>
    rank !== null &&
    el(
        "span",
        "to-timeline",
        prose(
            `The timeline here lacks rank ${rank}; a report made with \`--rank ${rank}\` has it.`,
        ),
    );
