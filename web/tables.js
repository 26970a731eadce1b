// Any section as a table or a list of facts: what every section gets that has no view of its own.
import { noteOf, numberOf, report, textOf } from "./data.js";
import { bar, card, el, prose, remark } from "./dom.js";
import { kernelLink } from "./names.js";
import { withTip } from "./tooltip.js";

/** @import {Cell, Column, Row, Section} from "./data.js" */

/**
 * @param {Cell} cell
 * @param {Column} column
 */
export function cellContent(cell, column) {
    const number = numberOf(cell);
    const text = textOf(cell) || (noteOf(cell) && "–");
    if (column.type === "kernel" && number !== null) return kernelLink(number);
    if (column.type === "share" && number !== null)
        return el("span", "share", bar(number, noteOf(cell) && "doubt"), el("span", "", text));
    return column.type === "code" ? el("code", "", text) : text;
}

/**
 * @param {Cell} cell
 * @param {Column} column
 * @param {string[]} footnotes of the table so far
 */
export function tableCell(cell, column, footnotes) {
    const note = noteOf(cell);
    if (note && !footnotes.includes(note)) footnotes.push(note);
    const mark = note && el("sup", "", `${footnotes.indexOf(note) + 1}`);
    const element = el("td", `is-${column.type}`, cellContent(cell, column), mark);
    return note ? withTip(element, () => note) : element;
}

/** @param {string[]} footnotes */
export const footnoteList = (footnotes) =>
    footnotes.length > 0 &&
    el(
        "ol",
        "footnotes",
        footnotes.map((note) => el("li", "", prose(note))),
    );

/** @param {Row} row */
export function explanationOf(row) {
    const [about, high, low] = (row.about ?? []).map((index) => report.texts[index]);
    return [
        el("p", "", about),
        high && el("p", "", el("b", "", "High: "), high),
        low && el("p", "", el("b", "", "Low: "), low),
    ];
}

/**
 * @param {Section} section
 * @param {Row[]} rows
 * @param {(element: HTMLTableRowElement, row: Row) => HTMLElement | HTMLElement[]} adorn
 */
export function tableOf(section, rows = section.rows, adorn = (element) => element) {
    /** @type {string[]} */
    const footnotes = [];
    const headings = section.columns.map((column) =>
        el("th", { class: `is-${column.type}`, scope: "col" }, column.heading),
    );
    const lines = rows.flatMap((row) => {
        const cells = row.cells.map((cell, c) => tableCell(cell, section.columns[c], footnotes));
        return adorn(
            el("tr", { "class": row.isMissing ? "missing" : undefined, "data-row": row.id }, cells),
            row,
        );
    });
    const head = el("thead", "", el("tr", "", headings));
    const table = el("table", "", head, el("tbody", "", lines));
    return [el("div", "scroller", table), footnoteList(footnotes)];
}

/** @param {Section} section */
export function factsOf(section) {
    const items = section.rows.flatMap(({ cells: [label, value], isCode }) => [
        el("dt", "", textOf(label)),
        el(
            "dd",
            "",
            isCode ? el("span", "name", textOf(value)) : prose(textOf(value)),
            noteOf(value) && el("span", "faint", ` (${noteOf(value)})`),
        ),
    ]);
    return items.length > 0 && el("dl", "facts", items);
}

/** @param {Section} section */
export function titleOf(section) {
    const words = section.key?.replaceAll("_", " ").replace(/^calls$/, "host calls");
    return section.title ?? (words && words[0].toUpperCase() + words.slice(1));
}

/**
 * @param {Section} section
 * @param {import("./dom.js").Child[]} [body] instead of its rows
 */
export function sectionCard(section, body) {
    if (section.kind === "heading")
        return el(
            "div",
            "whole",
            section.title && el("h2", "", section.title),
            remark(section.caption),
        );
    if (!body && section.rows.length === 0 && !section.caption) return null;
    const element = card(
        titleOf(section),
        remark(section.caption),
        body ?? (section.kind === "facts" ? factsOf(section) : tableOf(section)),
        remark(section.footer),
    );
    element.dataset.anchor = section.key;
    const hasKernels = section.columns.some((column) => column.type === "kernel");
    element.classList.toggle("whole", hasKernels);
    return element;
}

/** @param {Section[]} sections */
export const sectionGrid = (sections) =>
    el(
        "div",
        "grid",
        sections.map((section) => sectionCard(section)),
    );
