// The timeline's keys in the address.
//
// `from` and `to` are the span in sight in nanoseconds, and `top` is how far the tracks are
// scrolled. `dispatch` selects a kernel by its id, with `rank` where ranks share ids. Any other
// selection is a `track` with an `event`, both counted from 0. `at` is the moment that Up and Down
// keep, and `back` the TRACK.EVENT that a jump came from. `finding` and `band` mark a finding's
// times, `search` or `kernel` marks names, and `only` hides all tracks but those of kernels.
// With no selection, `rank` scrolls to that rank's tracks.
import { addressCount, addressItem, addressKey, addressNumber, namesNothing } from "./address.js";
import { blockField } from "./tracks.js";

/**
 * @import {Cursor} from "./timeline_paint.js"
 * @import {Block, Track} from "./tracks.js"
 */

/**
 * Finds the blocks whose dispatch is nearest to an id. A merged block has that of its longest.
 * @param {Track[]} tracks
 * @param {number} id
 * @param {number | null} rank
 */
function nearestDispatch(tracks, id, rank) {
    /** @type {Block | null} */
    let block = null;
    let [distance, isMerged] = [Infinity, false];
    for (const track of tracks) {
        if (track.section.role !== "kernel-track" || (rank ?? track.rank) !== track.rank) continue;
        for (let index = 0; index < track.starts.length; index++) {
            const own = blockField(track, index, "detail");
            isMerged ||= blockField(track, index, "count") > 1;
            if (own >= 0 && Math.abs(own - id) < distance)
                [block, distance] = [{ track, index }, Math.abs(own - id)];
        }
    }
    return { block, distance, isMerged };
}

/**
 * @param {Track[]} tracks all of them
 * @param {number} id
 */
function askedDispatch(tracks, id) {
    const { block, distance, isMerged } = nearestDispatch(tracks, id, addressNumber("rank"));
    if (distance === 0) return block;
    namesNothing(
        "dispatch",
        isMerged
            ? "It may be merged with others, so the block with the nearest id is selected."
            : "",
    );
    return isMerged ? block : null;
}

/** @param {Track[]} tracks all of them */
export const askedRankTrack = (tracks) => addressItem("rank", tracks, ({ rank }) => rank);

/**
 * @param {{tracks: Track[], whole: [number, number]}} trace
 * @returns {{selected: Block | null, cursor: Cursor | null}}
 */
export function askedSelection({ tracks, whole: [first, last] }) {
    const id = addressCount("dispatch");
    const track = id === null ? addressItem("track", tracks) : undefined;
    const index = track ? addressNumber("event", (i) => i in track.starts) : null;
    const event = track && index !== null ? { track, index } : null;
    const selected = id === null ? event : askedDispatch(tracks, id);
    const ns =
        selected || track ? addressNumber("at", (at) => at > first - 1 && at < last + 1) : null;
    if (!selected) return { selected, cursor: track ? { track, ns: ns ?? track.starts[0] } : null };
    const start = selected.track.starts[selected.index];
    return { selected, cursor: { track: selected.track, ns: ns ?? start } };
}

/**
 * @param {Track[]} tracks all of them
 * @param {Block | null} selected
 * @param {Cursor | null} cursor
 */
export function selectionKeys(tracks, selected, cursor) {
    const isKernel = selected?.track.section.role === "kernel-track";
    const id = isKernel ? blockField(selected.track, selected.index, "detail") : -1;
    const rank = tracks[0].rank === tracks[tracks.length - 1].rank ? null : selected?.track.rank;
    const first = id >= 0 ? nearestDispatch(tracks, id, rank ?? null).block : null;
    const isById =
        first !== null && first.track === selected?.track && first.index === selected.index;
    const isAtStart = selected && cursor?.ns === selected.track.starts[selected.index];
    return {
        dispatch: isById && id,
        rank: isById && rank,
        track: !isById && cursor && tracks.indexOf(cursor.track),
        event: !isById && selected?.index,
        at: !isAtStart && cursor && Math.round(cursor.ns),
    };
}

/**
 * Gives the span that the address asks for. One that has only one end goes on to that of the whole.
 * @param {number} first
 * @param {number} last
 * @returns {[number, number] | null}
 */
export function askedSpan(first, last) {
    const [start, end] = [addressNumber("from"), addressNumber("to")];
    if (start === null && end === null) return null;
    const [from, to] = [start ?? first, end ?? last];
    if (from <= to && from <= last && to >= first) return [from, to];
    namesNothing(start === null ? "to" : "from", "That span is not on the timeline.");
    return null;
}

/**
 * @param {Track[]} tracks all of them
 * @param {Block} block
 */
export const blockKey = (tracks, { track, index }) => `${tracks.indexOf(track)}.${index}`;

/**
 * Puts first the block that a jump came from, so that the way back leads there.
 * @param {Track[]} tracks all of them
 * @param {Block[]} blocks
 */
export function withWayBack(tracks, blocks) {
    const key = addressKey("back");
    const back = key ? blocks.find((block) => blockKey(tracks, block) === key) : undefined;
    return back ? [back, ...blocks.filter((block) => block !== back)] : blocks;
}
