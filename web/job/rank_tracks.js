// The tracks of collectives, unpacked for drawing and for finding what is under the pointer.
import { cellOf, numberOf, textOf } from "../data.js";

/**
 * @import {Section} from "../data.js"
 *
 * A number that is not known is -1. src/report/pages/job/collectives.h says what each is.
 * @typedef {object} Call
 * @property {number} index
 * @property {string} kind
 * @property {number} row
 * @property {number} bytes
 * @property {number} ranks
 * @property {number} transfer
 * @property {number} wait
 * @property {number} longestWait
 * @property {number} lateStart
 * @property {{rank: number, gpu: number, track: number}} late
 * @property {{rank: number, dispatch: number, start: number, length: number}} shown
 * @property {number} from its first start on the tracks' clock
 * @property {number} to
 *
 * @typedef {{call: Call, start: number, length: number, wait: number, lateStart: number}} Share
 * @typedef {{index: number, text: (key: string) => string, number: (key: string) => number,
 *     shares: Share[]}} RankTrack its shares are in the order of time
 */

const CALL_NUMBERS = 15;
const SHARE_NUMBERS = 6;

/**
 * @param {Section} section
 * @param {number} size
 */
function recordsOfSeries({ series = [] }, size) {
    return Array.from({ length: series.length / size }, (_, i) =>
        series.slice(size * i, size * (i + 1)),
    );
}

/**
 * @param {Section} table
 * @param {Section} kinds
 * @param {Section} callSeries
 * @param {Section} blockSeries
 */
export function unpackRankTracks(table, kinds, callSeries, blockSeries) {
    /** @type {Call[]} */
    const calls = recordsOfSeries(callSeries, CALL_NUMBERS).map((numbers, index) => {
        const [kind, row, bytes, ranks, transfer, wait, longestWait, lateStart] = numbers;
        const [lateRank, gpu, track, rank, dispatch, start, length] = numbers.slice(8);
        return {
            index,
            row,
            bytes,
            ranks,
            transfer,
            wait,
            longestWait,
            lateStart,
            kind: textOf(kinds.rows[kind].cells[0]),
            late: { rank: lateRank, gpu, track },
            shown: { rank, dispatch, start, length },
            from: Infinity,
            to: -Infinity,
        };
    });
    /** @type {RankTrack[]} */
    const tracks = table.rows.map((row, index) => ({
        index,
        text: (key) => textOf(cellOf(table, row, key)),
        number: (key) => numberOf(cellOf(table, row, key)) ?? -1,
        shares: [],
    }));
    for (const numbers of recordsOfSeries(blockSeries, SHARE_NUMBERS)) {
        const [index, track, start, length, wait, lateStart] = numbers;
        const call = calls[index];
        tracks[track].shares.push({ call, start, length, wait, lateStart });
        call.from = Math.min(call.from, start);
        call.to = Math.max(call.to, start + length);
    }
    for (const { shares } of tracks) shares.sort((a, b) => a.start - b.start);
    return { calls, tracks };
}

/**
 * Gives the share that is nearest to a time, and of those that hold it the shortest.
 * @param {RankTrack} track
 * @param {number} ns
 * @param {number} reach how far away it may be
 */
export function shareNear({ shares }, ns, reach) {
    /** @type {Share | undefined} */
    let nearest;
    for (const share of shares) {
        const distance = Math.max(share.start - ns, ns - share.start - share.length, 0);
        if (distance < reach || (distance === reach && share.length < (nearest?.length ?? 0)))
            [nearest, reach] = [share, distance];
    }
    return nearest;
}
