// The timeline's blocks, unpacked for drawing and for finding what is under the pointer.
import { kernelAddresses, numberOf, textOf } from "./data.js";
import { labelOf } from "./names.js";

/**
 * @import {Section} from "./data.js"
 * @typedef {object} Spans
 * @property {number[]} series as src/report/pages/timeline.h lays it out
 * @property {number} size how many of its numbers each block has
 * @property {Float64Array} starts
 * @property {Float64Array} reaches the latest end so far, which unlike the ends never falls
 * @typedef {object} TrackPlace
 * @property {Section} section
 * @property {number} rank
 * @property {number} gpu
 * @property {number} thread -1 on a GPU
 * @property {number} top in pixels
 * @typedef {Spans & TrackPlace} Track
 * @typedef {{track: Track, index: number}} Block
 * @typedef {{text: () => string, kernel: number | null, colour: number}} BlockName
 */

export const ROW_HEIGHT = 22;
export const COLOURS = 6;
const SOURCE_GAP = 12;
const BLOCK = { length: 1, name: 2, count: 3, busy: 4, detail: 5, launcher: 6, lead: 7 };

/**
 * @param {number[]} series whose blocks begin with their start less the last, and their length
 * @param {number} size
 * @returns {Spans}
 */
export function unpackSpans(series, size) {
    const starts = new Float64Array(series.length / size);
    const reaches = new Float64Array(starts.length);
    for (let i = 0, start = 0, reach = -Infinity; i < starts.length; i++) {
        starts[i] = start += series[size * i];
        reaches[i] = reach = Math.max(reach, start + series[size * i + BLOCK.length]);
    }
    return { series, size, starts, reaches };
}

/**
 * @param {Section[]} sections
 * @param {number[]} places
 * @returns {Track[]}
 */
export const unpackTracks = (sections, places) =>
    sections.map((section, t) => {
        const [size, rank, gpu, thread] = places.slice(4 * t, 4 * t + 4);
        return { ...unpackSpans(section.series ?? [], size), section, rank, gpu, thread, top: 0 };
    });

/**
 * Puts the tracks one below the other.
 * @param {Track[]} tracks
 */
export function stackTracks(tracks) {
    let top = -ROW_HEIGHT;
    tracks.forEach((track, t) => {
        const startsSource = track.section.title !== undefined;
        // A source's label takes two lines, even where it has one row.
        const followsOneRow = t > 0 && tracks[t - 1].section.title !== undefined;
        top += ROW_HEIGHT + (!startsSource ? 0 : followsOneRow ? SOURCE_GAP + 6 : SOURCE_GAP);
        track.top = top;
    });
}

/**
 * The hottest kernels have a colour each, and the others share the last.
 * @param {Section} table
 * @returns {BlockName[]}
 */
export function blockNames(table) {
    const hottest = [...kernelAddresses.keys()].slice(0, COLOURS);
    return table.rows.map(({ cells: [cell] }) => {
        const kernel = numberOf(cell);
        const text = () => (kernel === null ? textOf(cell) : labelOf(kernel));
        return {
            text,
            kernel,
            colour: kernel !== null && hottest.includes(kernel) ? hottest.indexOf(kernel) : COLOURS,
        };
    });
}

/**
 * Gives -1 for a field that the track's blocks do not have.
 * @param {Track} track
 * @param {number} index
 * @param {keyof typeof BLOCK} field
 */
export const blockField = (track, index, field) =>
    BLOCK[field] < track.size ? track.series[track.size * index + BLOCK[field]] : -1;

/** @param {Block} block */
export const blockEnd = ({ track, index }) =>
    track.starts[index] + blockField(track, index, "length");

/**
 * Returns the first block that has not ended before a time, or the count of blocks if all have.
 * @param {Spans} track
 * @param {number} ns
 */
export function firstBlockFrom(track, ns) {
    let [low, high] = [0, track.starts.length];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (track.reaches[middle] < ns) low = middle + 1;
        else high = middle;
    }
    return low;
}

/**
 * @param {Track} track
 * @param {number} ns
 * @returns {Block & {distance: number}}
 */
export function nearestBlock(track, ns) {
    let next = Math.min(firstBlockFrom(track, ns), track.starts.length - 1);
    // Where two touch or overlap, the moment belongs to the later.
    while (track.starts[next + 1] <= ns && blockEnd({ track, index: next + 1 }) >= ns) next++;
    const distanceOf = (/** @type {number} */ i) =>
        Math.max(track.starts[i] - ns, ns - track.reaches[i], 0);
    const index = next > 0 && distanceOf(next - 1) < distanceOf(next) ? next - 1 : next;
    return { track, index, distance: distanceOf(index) };
}
