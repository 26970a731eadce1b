// The way from a kernel or a copy to what launched it on the host, and back.
import { blockEnd, blockField, firstBlockFrom } from "./tracks.js";

/**
 * @import {Block, Track} from "./tracks.js"
 * @typedef {{tracks: Track[], launchers: number[]}} Launches as src/report/pages/timeline.h has them
 * @typedef {object} Launch its names are rows of the timeline's names, or -1
 * @property {number} ns when the call began, or without one the scope
 * @property {number} thread
 * @property {number} call
 * @property {number} operator
 * @property {number} outerOperator
 * @property {number} range
 * @property {number} function
 * @property {number} module
 */

const LAUNCHER_SIZE = 7;

/**
 * @param {Launches} launches
 * @param {Block} block
 * @returns {Launch | null}
 */
export function launchOfBlock({ launchers }, { track, index }) {
    const at = LAUNCHER_SIZE * blockField(track, index, "launcher");
    if (at < 0) return null;
    const [thread, call, operator, outerOperator, range, code, module] = launchers.slice(
        at,
        at + LAUNCHER_SIZE,
    );
    const ns = track.starts[index] - blockField(track, index, "lead");
    return { ns, thread, call, operator, outerOperator, range, function: code, module };
}

/**
 * Finds the innermost block of a name that was open at a launch, or else the one that it was merged
 * into. There is none if it is filtered out or nests too deep.
 * @param {Launches} launches
 * @param {Launch} launch
 * @param {"call" | "operator" | "range"} kind
 * @param {number} name
 * @returns {Block | undefined}
 */
export function blockOfLaunch({ tracks }, { ns, thread }, kind, name) {
    const open = tracks
        .filter((track) => track.thread === thread && track.section.role === `${kind}-track`)
        .flatMap((track) => {
            const first = firstBlockFrom(track, ns);
            // One block may end just where the next begins.
            return [first, first + 1].map((index) => ({ track, index }));
        })
        .filter(({ track, index }) => name >= 0 && track.starts[index] <= ns)
        .reverse();
    return (
        open.find(({ track, index }) => blockField(track, index, "name") === name) ??
        open.find(({ track, index }) => blockField(track, index, "count") > 1)
    );
}

/**
 * Lists the call and the operator behind a block of a GPU, or without them its range.
 * @param {Launches} launches
 * @param {Block} block
 */
export function launchingBlocks(launches, block) {
    const launch = launchOfBlock(launches, block);
    if (!launch) return [];
    const find = (/** @type {"call" | "operator" | "range"} */ kind) =>
        blockOfLaunch(launches, launch, kind, launch[kind]) ?? [];
    const blocks = [find("call"), find("operator")].flat();
    return blocks.length > 0 ? blocks : [find("range")].flat();
}

/**
 * Lists the kernels and copies that were launched during a block of the host, by their starts.
 * @param {Launches} launches
 * @param {Block} block
 * @returns {Block[]}
 */
export function launchedBlocks({ tracks, launchers }, block) {
    const [start, thread] = [block.track.starts[block.index], block.track.thread];
    const end = Math.max(blockEnd(block), start + 1);
    const found = [];
    for (const track of tracks.filter((own) => thread >= 0 && own.thread < 0))
        for (let index = 0; index < track.starts.length; index++) {
            const ns = track.starts[index] - blockField(track, index, "lead");
            const at = LAUNCHER_SIZE * blockField(track, index, "launcher");
            if (ns >= start && ns < end && at >= 0 && launchers[at] === thread)
                found.push({ track, index });
        }
    return found.sort(byBlockStart);
}

/**
 * @param {Block} a
 * @param {Block} b
 */
const byBlockStart = (a, b) => a.track.starts[a.index] - b.track.starts[b.index];
