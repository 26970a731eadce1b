// What the source page says of the line or the instruction that is picked.
import { el, prose } from "./dom.js";
import { hottestFirst, isSourceLine } from "./source_code.js";
import { loopName } from "./source_panes.js";

/**
 * @import {CodePlace, Instruction, SourceLine} from "./source_code.js"
 * @typedef {(place: CodePlace, label: string) => HTMLElement} LinkToPlace
 */

const LINKS_IN_DETAILS = 3;

/**
 * @param {Instruction} instruction
 * @param {SourceLine} [known] a line that goes without saying
 */
function briefInstruction({ text, line, offset }, known) {
    const where = [line !== known && line?.label, offset].filter(Boolean).join(", ");
    return `${text.split(" ")[0]}${where && ` (${where})`}`;
}

/**
 * @param {string} lead
 * @param {Instruction[]} all
 * @param {LinkToPlace} link
 * @param {{note?: string, unlisted?: number, line?: SourceLine}} more a note on the first, a count
 *     of the absent, and the line of them all
 */
function instructionLinks(lead, all, link, { note, unlisted = 0, line } = {}) {
    const shown = all.slice(0, LINKS_IN_DETAILS);
    const rest = all.length - shown.length + unlisted;
    const links = shown.flatMap((one, i) => [
        i > 0 && "; ",
        link(one, briefInstruction(one, line)),
        i === 0 && note && `, ${note}`,
    ]);
    return (
        shown.length > 0 &&
        el("p", "", el("b", "", `${lead} `), links, rest > 0 && `; and ${rest} more`)
    );
}

/**
 * @param {SourceLine} line
 * @param {LinkToPlace} link
 */
function lineDetails(line, link) {
    const hottest = hottestFirst(line.instructions);
    const awaited = hottest.find((one) => one.awaited.length > 0)?.awaited ?? [];
    const lead = `${line.count} instruction${line.count === 1 ? "" : "s"}:`;
    const figures = line.count > 0 ? line.figures : "No instruction on this page is of this line.";
    return [
        el(
            "p",
            "picked-place",
            el("b", "", line.label),
            line.text && el("code", "", line.text.trim()),
            el("span", "", figures),
        ),
        instructionLinks(lead, hottest, link, { unlisted: line.count - hottest.length, line }),
        instructionLinks("Waits for", awaited, link),
    ];
}

/**
 * @param {Instruction} instruction
 * @param {LinkToPlace} link
 */
function instructionDetails(instruction, link) {
    const { text, kind, line, inlined, figures, awaited, waits, target } = instruction;
    const loop = instruction.loops.at(-1);
    return [
        el(
            "p",
            "picked-place",
            el("code", "", text),
            el("span", "faint", kind),
            line && link(line, line.label),
            inlined && el("span", "faint", `inlined from ${inlined}`),
        ),
        figures && el("p", "", figures),
        instructionLinks("Waits for", awaited, link, {
            note: instruction.lead,
            unlisted: instruction.moreAwaited,
        }),
        instructionLinks("Awaited by", hottestFirst(waits), link),
        instructionLinks("Goes to", target ? [target] : [], link),
        loop &&
            instruction.marks.length === 0 &&
            el("p", "faint", `In the loop at ${loopName(loop)}: ${loop.figures}.`),
    ];
}

/**
 * @param {CodePlace} place
 * @param {LinkToPlace} link
 */
export const placeDetails = (place, link) => [
    ...(isSourceLine(place) ? lineDetails(place, link) : instructionDetails(place, link)),
    ...place.marks.map(({ rule, evidence }) =>
        el("p", "", el("span", "tag worse", `⚠ ${rule}`), " ", prose(evidence)),
    ),
];
