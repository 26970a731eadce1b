// The two lists of the source page, whose rows are shaded by their stalls.
import { el, remark } from "./dom.js";

/** @import {CodeLoop, CodePlace, Instruction, KernelCode, SourceLine} from "./source_code.js" */

const DEEPEST_DRAWN_LOOP = 6;
const ROWS_IN_A_RUN = 100;

/**
 * Bars and shades are scaled to the hottest row of their list.
 * @param {CodePlace} place
 * @param {number} maxShare
 * @param {import("./dom.js").Child[]} cells
 */
function codeRow(place, maxShare, cells) {
    const [stalled, rest] = [el("span", "stalled"), el("span", "unstalled")];
    const row = el(
        "div",
        { class: "code-row", role: "option" },
        cells,
        place.marks.length > 0 && el("span", "tag worse", `⚠ ${place.marks[0].rule}`),
        maxShare > 0 && el("span", "code-bar", place.share > 0 && [stalled, rest]),
        maxShare > 0 && el("span", "code-share", place.shareText),
    );
    if (place.share > 0) {
        stalled.style.width = `${(100 * place.shade) / maxShare}%`;
        rest.style.width = `${(100 * (place.share - place.shade)) / maxShare}%`;
        row.style.setProperty("--shade", `${Math.round(45 * (place.shade / maxShare) ** 0.7)}%`);
    }
    return row;
}

/** @param {CodePlace[]} places */
const maxShareOf = (places) => places.reduce((max, { share }) => Math.max(max, share), 0);

/** @param {CodeLoop[]} loops */
const loopLines = (loops) =>
    loops.slice(0, DEEPEST_DRAWN_LOOP).map(({ isHot }) => el("i", isHot ? "hot" : ""));

/** @param {CodeLoop} loop */
export const loopName = ({ line, first }) => line?.label ?? first?.offset ?? "";

/**
 * @param {string} label
 * @param {HTMLElement[]} rows
 */
const codeList = (label, rows) =>
    el(
        "div",
        { "class": "code-list", "role": "listbox", "tabindex": 0, "aria-label": label },
        rows,
    );

/** @param {string} path its name comes first, as the end may be cut */
function fileHeading(path) {
    const end = path.lastIndexOf("/") + 1;
    const folder = end > 0 && el("span", "faint", ` in ${path.slice(0, end)}`);
    return el("div", { class: "code-file", title: path }, path.slice(end), folder);
}

/**
 * @param {SourceLine[]} lines
 * @param {Map<CodePlace, HTMLElement>} rows gets the row of each line
 */
export function sourceList(lines, rows) {
    const maxShare = maxShareOf(lines);
    const files = new Map(lines.map(({ file }) => [file, el("div")]));
    lines.forEach((line, i) => {
        const part = files.get(line.file);
        if (line.file !== lines[i - 1]?.file) part?.append(fileHeading(line.file));
        else if (line.isFound && line.number > lines[i - 1].number + 1)
            part?.append(el("div", "code-gap", "⋯"));
        const standIn = `${line.count} instruction${line.count === 1 ? "" : "s"}`;
        const row = codeRow(line, maxShare, [
            el("span", "code-number", `${line.number}`),
            el("span", { class: "code-loop", title: line.loop?.figures }, line.loop && "↻"),
            el(
                "span",
                line.isFound ? "code-text" : "code-text faint",
                line.isFound ? line.text : standIn,
            ),
        ]);
        row.classList.toggle("inert", line.count === 0);
        rows.set(line, row);
        part?.append(row);
    });
    return codeList("Source lines", [...files.values()]);
}

/**
 * Groups rows into runs, which the browser lays out only once they come in sight.
 * @param {HTMLElement[]} rows
 */
const runsOfRows = (rows) =>
    Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_RUN) }, (_, i) => {
        const run = el("div", "code-run", rows.slice(i * ROWS_IN_A_RUN, (i + 1) * ROWS_IN_A_RUN));
        run.style.setProperty("--rows", `${run.childElementCount}`);
        return run;
    });

/**
 * Gives what stands above an instruction: a gap, or the beginning of a function or of loops.
 * @param {Instruction} instruction
 */
function instructionHeadings(instruction) {
    const { gap, callee, loops } = instruction;
    const headings = loops.flatMap((loop) => {
        if (loop.first !== instruction) return [];
        const title = el("b", "", `↻ Loop at ${loopName(loop)}`);
        const words = el("span", "code-text", title, `: ${loop.figures}`);
        return [el("div", "code-heading", el("span", "code-offset"), loopLines(loop.nest), words)];
    });
    if (callee) headings.unshift(el("div", "code-heading", el("b", "code-text", callee)));
    return gap ? [el("div", "code-gap", `⋯ ${gap}`), ...headings] : headings;
}

/**
 * @param {KernelCode} code
 * @param {Map<CodePlace, HTMLElement>} rows gets the row of each instruction
 */
export function instructionList({ instructions, lines, footer }, rows) {
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const { file, count } of lines) counts.set(file, (counts.get(file) ?? 0) + count);
    const mainFile = [...counts].sort((a, b) => b[1] - a[1]).shift()?.[0];
    const maxShare = maxShareOf(instructions);
    const all = instructions.flatMap((instruction) => {
        const { offset, loops, text, line, awaited } = instruction;
        const row = codeRow(instruction, maxShare, [
            offset && el("span", "code-offset", offset),
            ...loopLines(loops),
            el("span", awaited.length > 0 ? "code-text is-wait" : "code-text", text),
            line &&
                el(
                    "span",
                    { class: "code-number", title: line.label },
                    line.file === mainFile ? `:${line.number}` : line.label,
                ),
        ]);
        rows.set(instruction, row);
        return [...instructionHeadings(instruction), row];
    });
    if (footer) all.push(el("div", "code-gap", `⋯ ${footer}`));
    const list = codeList("Instructions", runsOfRows(all));
    list.style.setProperty("--offset", `${instructions[instructions.length - 1].offset.length}ch`);
    return list;
}

/**
 * @param {import("./dom.js").Child[]} title
 * @param {string | undefined} caption
 * @param {HTMLElement} list
 */
export const codePane = (title, caption, list) =>
    el("section", "card code-pane", el("div", "toolbar", title), remark(caption), list);

/**
 * Scrolls a row to the middle of its list, unless it is in sight. The page itself stays.
 * @param {HTMLElement | undefined} row
 */
export function bringRowInSight(row) {
    const list = row?.closest(".code-list");
    if (!row || !list) return;
    const [own, frame] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
    const above = frame.top + 2 * own.height - own.top;
    const below = own.bottom + own.height - frame.bottom;
    if (above <= 0 && below <= 0) return;
    const isNear = Math.max(above, below) < 3 * own.height && list.matches(":focus");
    const toMiddle = own.top - frame.top - frame.height / 2;
    list.scrollTop += !isNear ? toMiddle : above > 0 ? -above : below;
}
