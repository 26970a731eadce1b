// A kernel's lines, instructions and loops, linked as src/report/pages/source.c numbered them.
import { numberOf, textOf } from "./data.js";

/**
 * @import {Page} from "./data.js"
 *
 * @typedef {{rule: string, evidence: string}} CodeMark a finding
 * @typedef {object} CodeWeight
 * @property {number} share in percent of the kernel's cycles or samples
 * @property {number} shade the part of that which is shaded
 * @property {string} shareText
 * @property {string} figures
 * @property {CodeMark[]} marks
 *
 * @typedef {CodeWeight & {file: string, number: number, label: string, text: string,
 *     isFound: boolean, count: number, instructions: Instruction[], loop?: CodeLoop}} SourceLine
 * @typedef {CodeWeight & {index: number, offset: string, text: string, kind: string,
 *     callee: string, inlined: string, gap: string, lead: string, moreAwaited: number,
 *     line?: SourceLine, loops: CodeLoop[], target?: Instruction, awaited: Instruction[],
 *     waits: Instruction[]}} Instruction
 * @typedef {CodeWeight & {isHot: boolean, line?: SourceLine, nest: CodeLoop[],
 *     first?: Instruction}} CodeLoop `nest` ends with the loop itself
 * @typedef {SourceLine | Instruction} CodePlace
 * @typedef {ReturnType<typeof codeOf>} KernelCode
 */

/**
 * @param {Page} page
 * @param {string} key
 */
function codeTable(page, key) {
    const table = page.sections.find((section) => section.key === key);
    const columns = new Map(table?.columns.map((column, c) => [column.key, c]));
    const records = (table?.rows ?? []).map(({ cells }) => {
        const text = (/** @type {string} */ name) => textOf(cells[columns.get(name) ?? -1]);
        const number = (/** @type {string} */ name) => numberOf(cells[columns.get(name) ?? -1]);
        /** @type {CodeWeight} */
        const weight = {
            share: number("share") ?? 0,
            shade: number("shade") ?? 0,
            shareText: text("share"),
            figures: text("figures"),
            marks: [],
        };
        return { text, number, weight };
    });
    return { records, caption: table?.caption, footer: table?.footer };
}

/**
 * @param {Page} page
 * @returns {SourceLine[]}
 */
const sourceLinesOf = (page) =>
    codeTable(page, "lines").records.map(({ text, number, weight }) => ({
        ...weight,
        file: text("file"),
        number: number("number") ?? 0,
        label: `${text("file").split("/").pop()}:${number("number")}`,
        text: text("text"),
        isFound: Boolean(number("found")),
        count: number("instructions") ?? 0,
        instructions: [],
    }));

/**
 * @param {Page} page
 * @param {SourceLine[]} lines
 */
function codeLoopsOf(page, lines) {
    /** @type {CodeLoop[]} */
    const loops = [];
    for (const { number, weight } of codeTable(page, "loops").records) {
        const line = lines[number("line") ?? -1];
        const nest = [...(loops[number("parent") ?? -1]?.nest ?? [])];
        const loop = { ...weight, isHot: Boolean(number("hot")), line, nest };
        nest.push(loop);
        loops.push(loop);
        if (line) line.loop ??= loop;
    }
    return loops;
}

/** @param {Page} page */
export function codeOf(page) {
    const lines = sourceLinesOf(page);
    const loops = codeLoopsOf(page, lines);
    const { records, caption, footer } = codeTable(page, "instructions");
    /** @type {Instruction[]} */
    const instructions = records.map(({ text, number, weight }, index) => ({
        ...weight,
        index,
        offset: text("offset"),
        text: text("text"),
        kind: text("kind"),
        callee: text("function"),
        inlined: text("inlined"),
        gap: text("gap"),
        lead: text("lead"),
        moreAwaited: number("more_awaited") ?? 0,
        line: lines[number("line") ?? -1],
        loops: loops[number("loop") ?? -1]?.nest ?? [],
        awaited: [],
        waits: [],
    }));
    records.forEach(({ text, number }, index) => {
        const own = instructions[index];
        own.target = instructions[number("target") ?? -1];
        own.awaited = (text("awaited").match(/\d+/g) ?? []).map((i) => instructions[Number(i)]);
        for (const load of own.awaited) load.waits.push(own);
        for (const loop of own.loops) loop.first ??= own;
        own.line?.instructions.push(own);
    });
    const marked = codeTable(page, "marks").records.flatMap(({ text, number }) => {
        const places = [instructions[number("instruction") ?? -1], lines[number("line") ?? -1]];
        for (const place of places)
            place?.marks.push({ rule: text("rule"), evidence: text("evidence") });
        return places.filter(Boolean).slice(0, 1);
    });
    const isWorthARow = (/** @type {SourceLine} */ line) =>
        line.isFound || line.count > 0 || line.marks.length > 0 || line.loop;
    return { lines: lines.filter(isWorthARow), instructions, loops, marked, caption, footer };
}

/**
 * @param {CodePlace} place
 * @returns {place is SourceLine}
 */
export const isSourceLine = (place) => "file" in place;

/**
 * @template {CodeWeight} T
 * @param {T[]} items
 */
export const hottestFirst = (items) => [...items].sort((a, b) => b.share - a.share);

/**
 * Gives the keys of the address that picks a place.
 * @param {CodePlace} place
 */
export function keysOfPlace(place) {
    const none = { line: null, file: null, offset: null, row: null };
    if (isSourceLine(place)) return { ...none, line: place.number, file: place.file };
    return place.offset ? { ...none, offset: place.offset } : { ...none, row: place.index };
}
