// The frames of the flame graphs as trees, and the search among them.
import { cellOf, numberOf, textOf } from "../data.js";
import { searchWords } from "../dom.js";
import { fullName, labelOf } from "../names.js";

/**
 * @typedef {object} Frame
 * @property {number} index
 * @property {{style: string, word: string}} kind
 * @property {Frame | undefined} parent
 * @property {Frame[]} children the widest first
 * @property {number} ns
 * @property {number | null} kernel
 * @property {(key: string) => string} text of one of its cells
 */

/** In the order of enum wp_flame_kind. */
export const FRAME_KINDS = [
    { style: "rest", word: "" },
    { style: "rest", word: "" },
    { style: "module", word: "module" },
    { style: "function", word: "Python function" },
    { style: "operator", word: "operator" },
    { style: "kernel", word: "kernel" },
    { style: "copy", word: "copy or fill" },
    { style: "rest", word: "" },
    { style: "rest", word: "" },
    { style: "rest", word: "" },
];

/** @param {import("../data.js").Section} table */
export function unpackFrames(table) {
    /** @type {Frame[]} */
    const frames = [];
    for (const [index, row] of table.rows.entries()) {
        const number = (/** @type {string} */ key) => numberOf(cellOf(table, row, key));
        /** @type {Frame} */
        const frame = {
            index,
            kind: FRAME_KINDS[number("kind") ?? 0],
            parent: frames[number("parent") ?? index],
            children: [],
            ns: number("gpu_ns") ?? 0,
            kernel: number("kernel"),
            text: (key) => textOf(cellOf(table, row, key)),
        };
        frame.parent?.children.push(frame);
        frames.push(frame);
    }
    return frames;
}

/**
 * Gives the frames from the root down to this one.
 * @param {Frame} frame
 * @returns {Frame[]}
 */
export const framesAbove = (frame) =>
    frame.parent ? [...framesAbove(frame.parent), frame] : [frame];

/**
 * Gives the frames that have all the words, the widest first, and the time that they cover.
 * @param {Frame} root
 * @param {string} sought
 */
export function matchingFrames(root, sought) {
    const words = searchWords(sought);
    /** @type {Frame[]} */
    const frames = [];
    /** @type {(frame: Frame) => number} */
    const covered = (frame) => {
        const { kernel, text } = frame;
        const name =
            kernel === null
                ? `${text("name")} ${text("file")}`
                : `${fullName(kernel)} ${labelOf(kernel)}`;
        const inner = frame.children.reduce((ns, child) => ns + covered(child), 0);
        if (!frame.parent || !words.every((word) => name.toLowerCase().includes(word)))
            return inner;
        frames.push(frame);
        return frame.ns;
    };
    const ns = words.length > 0 ? covered(root) : 0;
    return { frames: frames.sort((a, b) => b.ns - a.ns || a.index - b.index), ns };
}
