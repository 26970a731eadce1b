// The tables of a comparison: of two profiles, with both sides drawn, and of two binaries.
import { addressOf } from "./address.js";
import { cellOf, numberOf, pages, textOf } from "./data.js";
import { bar, el } from "./dom.js";
import { longTableCard } from "./long_table.js";
import { kernelLabel } from "./names.js";
import { sectionCard, tableOf } from "./tables.js";

/** @import {Row, Section} from "./data.js" */

/** @param {Section} section */
export const isChangesTable = (section) =>
    ["base", "new", "change", "verdict"].every((key) =>
        section.columns.some((column) => column.key === key),
    );

/**
 * @param {string} text
 * @param {boolean} [isWorse]
 * @param {boolean} [isBetter]
 */
const trendTag = (text, isWorse, isBetter) =>
    el("span", isWorse ? "tag worse" : isBetter ? "tag better" : "tag", text);

/**
 * Gives the kernels of a row's match, if they are more than one name. A row's id is its page's.
 * @param {Row} row
 * @param {string} [side]
 */
function matchedKernels(row, side) {
    const table = pages.get(`kernel/${row.id}`)?.sections.find(({ key }) => key === "members");
    return (table?.rows ?? [])
        .filter((member) => !side || member.id === side)
        .map((member) => numberOf(table && cellOf(table, member, "kernel")) ?? 0);
}

/**
 * Has a kernel's name lead to the page of its own row, since with --pair two rows can have one
 * name. Below it stands what it was in the base.
 * @param {HTMLTableRowElement} line
 * @param {Row} row
 */
function nameBothSides(line, row) {
    const cell = line.querySelector(".is-kernel");
    cell?.querySelector("a")?.setAttribute("href", addressOf(`kernel/${row.id}`));
    const [before, after] = ["base", "new"].map((side) => matchedKernels(row, side));
    const more = (/** @type {number[]} */ all) =>
        all.length > 1 ? ` and ${all.length - 1} more` : "";
    if (before.length === 0) return;
    cell?.append(
        el("span", "faint", more(after)),
        el("div", "was faint", "was ", kernelLabel(before[0]), more(before)),
    );
}

/** @param {Section} table the kernels of both sides of a match */
export function membersCard(table) {
    const total = (/** @type {Row} */ row) => numberOf(cellOf(table, row, "total")) ?? 0;
    const longest = Math.max(1, ...table.rows.map(total));
    const body = tableOf(table, table.rows, (line, row) => {
        line.cells[0].after(el("td", "pair", bar((100 * total(row)) / longest, row.id)));
        // All of them are on this page, so no name leads anywhere.
        line.querySelector("a")?.classList.add("unlinked");
        line.querySelector("a")?.removeAttribute("href");
        return line;
    });
    const element = sectionCard(table, body);
    element?.querySelector("th")?.after(el("th", "pair"));
    return element;
}

/**
 * @param {Section | undefined} names with a row's place, an operator and its kernel in each row
 * @param {number} place
 */
const operatorNames = (names, place) =>
    (names?.rows ?? [])
        .filter(({ cells }) => numberOf(cells[0]) === place)
        .flatMap(({ cells: [, name, kernel] }) => [textOf(name), numberOf(kernel) ?? ""]);

/**
 * @param {Section} table
 * @param {Section | undefined} names of the operators of both sides
 */
export function changesCard(table, names) {
    const time = (/** @type {Row} */ row, /** @type {string} */ side) =>
        numberOf(cellOf(table, row, side)) ?? 0;
    const longest = table.rows.reduce(
        (top, row) => Math.max(top, time(row, "base"), time(row, "new")),
        1,
    );
    const hasKernels = table.columns.some((column) => column.type === "kernel");
    const verdictColumn = table.columns.findIndex((column) => column.key === "verdict");
    const adorn = (/** @type {HTMLTableRowElement} */ line, /** @type {Row} */ row) => {
        const verdict = textOf(row.cells[verdictColumn]);
        const arrow = (row.isWorse && "▲ ") || (row.isBetter && "▼ ") || "";
        if (verdict)
            line.cells[verdictColumn].replaceChildren(
                trendTag(arrow + verdict, row.isWorse, row.isBetter),
            );
        const bars = ["base", "new"].map((side) => bar((100 * time(row, side)) / longest, side));
        line.prepend(el("td", "pair", bars));
        if (hasKernels) nameBothSides(line, row);
        return line;
    };
    const legend = el("th", "pair", el("i", "swatch base"), "Base ", el("i", "swatch new"), "New");
    const hint = hasKernels ? "A kernel's name leads to its two sides in full." : "";
    const footer = `${table.footer ?? ""} ${hint}`;
    const title = table.title || "What the change is made of";
    const change = (/** @type {Row} */ row) => numberOf(cellOf(table, row, "change")) ?? 0;
    // A row can be worse for its work though its time fell, and better though it rose.
    const isLoss = (/** @type {Row} */ row) => row.isWorse || (change(row) > 0 && !row.isBetter);
    const isGain = (/** @type {Row} */ row) => row.isBetter || (change(row) < 0 && !row.isWorse);
    const columns = table.columns.map((column) =>
        column.key === "percent" ? { ...column, heading: "%" } : column,
    );
    return longTableCard(title, { ...table, columns, footer }, adorn, legend, {
        name: hasKernels ? "kernels" : "operators",
        ownOrder: hasKernels ? undefined : "the largest loss first",
        namesOf: (row) =>
            hasKernels ? matchedKernels(row) : operatorNames(names, table.rows.indexOf(row)),
        parts: [
            { key: "losses", label: "Losses", has: isLoss },
            { key: "gains", label: "Gains", has: isGain },
        ],
    });
}

/** @param {Section} table of two binaries, whose first column names the change */
export function codeChangesCard(table) {
    const adorn = (/** @type {HTMLTableRowElement} */ line, /** @type {Row} */ row) => {
        const tag = trendTag(textOf(row.cells[0]), row.isWorse, row.isBetter);
        line.cells[0].firstChild?.replaceWith(tag);
        return line;
    };
    return longTableCard("What changed", table, adorn, undefined, { ownOrder: "worst first" });
}
