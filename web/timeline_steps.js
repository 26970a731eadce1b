// Stepping through the matches of a search, and through the bands of a finding.
import { addressItem, addressKey, namesNothing, setAddressKeys } from "./address.js";
import { cellOf, numberOf, pages } from "./data.js";
import { button, el, refill, remark, searchWords } from "./dom.js";
import { formatCount } from "./format.js";
import { kernelOfRow } from "./kernels.js";
import { fullName } from "./names.js";
import { bandsOfLayer, byRankAndStart } from "./timeline_bands.js";
import { readerPlace } from "./timeline_input.js";
import { blockField } from "./tracks.js";

/**
 * @import {Layer} from "./timeline_bands.js"
 * @import {Viewer} from "./timeline_input.js"
 * @import {Block, BlockName, Track} from "./tracks.js"
 */

const CLOSE_BANDS = 40;

/**
 * @param {string} what is stepped through
 * @param {(step: number) => void} go
 */
const stepButtons = (what, go) =>
    el(
        "div",
        "chooser",
        button("‹", () => go(-1), { "aria-label": `Previous ${what}` }),
        button("›", () => go(1), { "aria-label": `Next ${what}` }),
    );

/**
 * Goes one step from an index, and round at the ends. From -1 it goes from where the reader is.
 * @param {Viewer} viewer
 * @param {{track: Track, start: number}[]} all by their ranks and starts
 * @param {number} index
 * @param {number} step
 */
function stepAmong(viewer, all, index, step) {
    if (index >= 0) return (index + step + all.length) % all.length;
    const here = readerPlace(viewer);
    const next = Math.max(
        all.findIndex(({ track, start }) => (track.rank - here.track.rank || start - here.ns) >= 0),
        0,
    );
    return step > 0 ? next : (next + all.length - 1) % all.length;
}

/**
 * @param {string} text
 * @returns {((name: BlockName) => boolean) | null}
 */
function nameTest(text) {
    const words = searchWords(text);
    if (words.length === 0) return null;
    return ({ kernel, text: label }) => {
        const whole = `${label()} ${kernel === null ? "" : fullName(kernel)}`.toLowerCase();
        return words.every((word) => whole.includes(word));
    };
}

/**
 * Gives the launches of some kernels, as the list of kernels has them; NaN if a name is no kernel.
 * @param {BlockName[]} names
 */
function launchCount(names) {
    const table = pages.get("kernels")?.sections[0];
    const kernels = new Set(names.map(({ kernel }) => kernel));
    if (!table || kernels.has(null)) return NaN;
    return table.rows
        .filter((row) => kernels.has(kernelOfRow(table, row)))
        .reduce((sum, row) => sum + (numberOf(cellOf(table, row, "count")) ?? 0), 0);
}

/**
 * Makes the search, which begins with the address's `search` or `kernel`.
 * @param {Viewer} viewer
 */
export function timelineSearch(viewer) {
    const { scene } = viewer;
    const input = el("input", {
        "type": "search",
        "placeholder": "Find by name  /",
        "aria-label": "Find by name",
    });
    const count = el("span", { class: "faint", id: "matches", role: "status" });
    // A merged block has only the name of its longest event, so the count is not that of events.
    const isMerged = scene.tracks.some((track) =>
        track.starts.some((_, index) => blockField(track, index, "count") > 1),
    );
    /** @type {(Block & {start: number})[]} */
    let matches = [];
    let launches = NaN;
    const place = () =>
        matches.findIndex(
            ({ track, index }) => track === scene.selected?.track && index === scene.selected.index,
        );
    const step = (/** @type {number} */ by) => {
        if (matches.length === 0) return;
        const match = matches[stepAmong(viewer, matches, place(), by)];
        viewer.select(match);
        viewer.show(...viewer.spanFor(match));
    };
    const buttons = stepButtons("match", step);
    const showCount = () => {
        const [at, all] = [place(), formatCount(matches.length)];
        const isExact = !isMerged || launches === matches.length;
        const [one, many] = isExact ? ["match", "matches"] : ["block", "blocks"];
        const whole = launches > matches.length ? `, for ${formatCount(launches)} launches` : "";
        const total = `${all} ${matches.length === 1 ? one : many}${whole}`;
        const words = at >= 0 ? `${formatCount(at + 1)} of ${total}` : total;
        const none = isMerged ? "No block is named so" : "No match";
        refill(count, scene.marked && (matches.length > 0 ? words : none));
        for (const arrow of buttons.querySelectorAll("button"))
            arrow.disabled = matches.length === 0;
    };
    const findMatches = () => {
        matches = [];
        for (const track of scene.marked ? scene.tracks : [])
            for (let index = 0; index < track.starts.length; index++)
                if (scene.marked?.has(blockField(track, index, "name")))
                    matches.push({ track, index, start: track.starts[index] });
        matches.sort(byRankAndStart);
        showCount();
    };
    const mark = (/** @type {((name: BlockName) => boolean) | null} */ test) => {
        scene.marked = test && new Set([...scene.names.keys()].filter((i) => test(scene.names[i])));
        launches = isMerged && test ? launchCount(scene.names.filter(test)) : NaN;
        findMatches();
        viewer.repaint();
    };
    input.addEventListener("input", () => {
        mark(nameTest(input.value));
        setAddressKeys({ search: input.value, kernel: null });
    });
    input.addEventListener("keydown", (event) => {
        if (event.key === "Enter") step(event.shiftKey ? -1 : 1);
        if (event.key !== "Escape") return;
        event.preventDefault(); // Some browsers would empty the box.
        viewer.canvas.focus({ preventScroll: true });
    });
    const kernel = addressKey("kernel");
    const asked = scene.names.find((name) => name.kernel !== null && `${name.kernel}` === kernel);
    if (kernel && !asked)
        namesNothing("kernel", isMerged ? "It may be merged with longer kernels." : "");
    input.value = asked?.text() ?? addressKey("search") ?? "";
    mark(asked ? (name) => name === asked : nameTest(input.value));
    return { element: el("div", "finder", input, buttons, count), step, showCount, findMatches };
}

/**
 * @param {{start: number, end: number}} band
 * @returns {[number, number]}
 */
function spanOfBand({ start, end }) {
    const room = Math.max(end - start, 20);
    return [start - 2 * room, end + 2 * room];
}

/**
 * Gives a span in which a finding's bands can be seen: the address's `band`, or all of them, or some
 * from the middle if most of their time would be in slivers. The track is that of a GPU that has
 * some there.
 * @param {Layer} layer
 * @returns {{span: [number, number], track: Track}}
 */
export function viewOfLayer(layer) {
    const all = bandsOfLayer(layer);
    const asked = addressItem("band", all);
    if (asked) return { span: spanOfBand(asked), track: asked.track };
    const start = all.reduce((a, b) => Math.min(a, b.start), Infinity);
    const end = all.reduce((a, b) => Math.max(a, b.end), -Infinity);
    const lengths = all.map((band) => band.end - band.start).sort((a, b) => a - b);
    let half = lengths.reduce((a, b) => a + b) / 2;
    const typical = lengths.find((length) => (half -= length) <= 0) ?? 0;
    const likes = all.filter((band) => band.end - band.start >= typical);
    const middle = likes[likes.length >> 1];
    const margin = (end - start) / 20;
    if (typical > (end - start) / 200)
        return { span: [start - margin, end + margin], track: likes[0].track };
    const near = all.filter((band) => band.track === middle.track);
    const at = near.indexOf(middle);
    const sides = [
        Math.max(at - CLOSE_BANDS / 2, 0),
        Math.min(at + CLOSE_BANDS / 2, near.length - 1),
    ];
    const from = Math.max(near[sides[0]].start - typical, middle.start - 75 * typical);
    const to = Math.min(near[sides[1]].end + typical, middle.end + 75 * typical);
    return { span: [from, to], track: middle.track };
}

/**
 * Makes the line that counts a finding's bands. The address's `band` is the one last gone to.
 * @param {Viewer} viewer
 * @param {Layer} layer
 */
export function findingSteps(viewer, layer) {
    const all = bandsOfLayer(layer);
    const count = el("span", { id: "bands", role: "status" });
    const asked = addressItem("band", all);
    let at = asked ? all.indexOf(asked) : -1;
    const showCount = () => {
        const total = `${formatCount(all.length)} ${all.length === 1 ? "place" : "places"}`;
        // The finding's sentence counts for one GPU.
        const gpus = layer.gpus.length > 1 ? ` on ${formatCount(layer.gpus.length)} GPUs` : "";
        refill(
            count,
            `Marked in ${total}${gpus}`,
            at >= 0 && `; this is number ${formatCount(at + 1)}`,
        );
    };
    const goTo = (/** @type {number} */ index) => {
        const { track, start, end } = all[(at = index)];
        viewer.show(...spanOfBand({ start, end }));
        viewer.revealTrack(track, true);
        viewer.select(null, { track, ns: Math.round((start + end) / 2) });
        setAddressKeys({ band: at });
        showCount();
    };
    const step = (/** @type {number} */ by) => goTo(stepAmong(viewer, all, at, by));
    const longest = all.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a));
    showCount();
    const element = el(
        "div",
        "finder",
        el("i", "swatch finding-band"),
        stepButtons("marked place", step),
        button("Longest", () => goTo(all.indexOf(longest))),
        count,
        remark(layer.section.footer),
    );
    return { element, step };
}
