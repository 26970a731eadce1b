// The table of a comparison, with base and new drawn beside each other.
import { cellOf, numberOf, textOf } from "./data.js";
import { bar, card, el, remark } from "./dom.js";
import { tableOf } from "./tables.js";

/** @import {Row, Section} from "./data.js" */

/** @param {Section} section */
export const isChangesTable = (section) =>
    ["base", "new", "change", "verdict"].every((key) =>
        section.columns.some((column) => column.key === key),
    );

/** @param {Section} table */
export function changesCard(table) {
    const time = (/** @type {Row} */ row, /** @type {string} */ side) =>
        numberOf(cellOf(table, row, side)) ?? 0;
    const most = table.rows.reduce(
        (top, row) => Math.max(top, time(row, "base"), time(row, "new")),
        1,
    );
    const verdictColumn = table.columns.findIndex((column) => column.key === "verdict");
    const [scroller, footnotes] = tableOf(table, table.rows, (line, row) => {
        const verdict = textOf(row.cells[verdictColumn]);
        const arrow = { slower: "▲ ", faster: "▼ " }[verdict] ?? "";
        if (verdict)
            line.cells[verdictColumn].replaceChildren(
                el("span", arrow ? `tag ${verdict}` : "tag", arrow + verdict),
            );
        const bars = ["base", "new"].map((side) => bar((100 * time(row, side)) / most, side));
        line.prepend(el("td", "pair", bars));
        return line;
    });
    const legend = el("th", "pair", el("i", "swatch base"), "Base ", el("i", "swatch new"), "New");
    if (scroller) scroller.querySelector("thead tr")?.prepend(legend);
    const hint = remark("A kernel's name leads to its two sides in full.");
    return card("What the change is made of", scroller, footnotes, remark(table.footer), hint);
}
