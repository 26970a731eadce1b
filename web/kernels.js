// The list of all kernels, to sort and to search.
// The address keeps the search in `q`, the order in `sort`, and also `columns` and `rows`.
import { addressCount, addressItem, addressKey, setAddressKeys } from "./address.js";
import { sparkline } from "./charts.js";
import { kernelAddresses, numberOf, pages, report, textOf } from "./data.js";
import { button, card, chooser, el, refill, remark, searchBox, searchWords } from "./dom.js";
import { formatCount } from "./format.js";
import { fullName, labelOf } from "./names.js";
import { footnoteList, tableCell } from "./tables.js";

/** @import {Page, Row, Section} from "./data.js" */

const ROWS_AT_A_TIME = 100;

/**
 * @param {Section} table
 * @param {Row} row
 */
export const kernelOfRow = (table, row) =>
    numberOf(row.cells[table.columns.findIndex((column) => column.type === "kernel")]) ?? 0;

/**
 * Sorts rows by a column. Empty cells go last in either direction.
 * @param {Section} table
 * @param {Row[]} rows
 * @param {number} column
 * @param {number} direction
 */
export function sortedRows(table, rows, column, direction) {
    const isKernel = table.columns[column].type === "kernel";
    const keyOf = (/** @type {Row} */ { cells }) => {
        const number = numberOf(cells[column]);
        if (number === null) return textOf(cells[column]).toLowerCase() || null;
        return isKernel ? labelOf(number).toLowerCase() : number;
    };
    return rows
        .map((row) => ({ row, key: keyOf(row) }))
        .sort(({ key: a }, { key: b }) =>
            a === null || b === null
                ? Number(a === null) - Number(b === null)
                : direction * (Number(a > b) - Number(a < b)),
        )
        .map(({ row }) => row);
}

/**
 * Returns the indexes of the columns to show: the number and the name, then one half of the rest.
 * @param {Section} table
 * @param {boolean} showsLaunch
 */
function chosenColumns(table, showsLaunch) {
    const all = [...table.columns.keys()];
    const isInHalf = (/** @type {number} */ c) =>
        table.columns[c].key === "percent" ||
        Boolean(table.columns[c].isSecondHalf) === showsLaunch;
    const isRepeated = (/** @type {number} */ c) => table.columns[c].isRepeated;
    return [...all.filter(isRepeated), ...all.filter((c) => !isRepeated(c) && isInHalf(c))];
}

/** @param {number} kernel */
function durationsCell(kernel) {
    const page = pages.get(kernelAddresses.get(kernel) ?? "");
    return el("td", "", sparkline(page?.sections.find((section) => section.key === "histogram")));
}

/** @param {Page} page */
export function kernelsPage(page) {
    const [table] = page.sections;
    const columns = table.columns.map((column) =>
        column.key === "percent" ? { ...column, type: /** @type {const} */ ("share") } : column,
    );
    const nameOfOrder = (/** @type {{column: number, direction: number}} */ order) =>
        `${order.direction < 0 ? "-" : ""}${columns[order.column].key || order.column}`;
    const orders = columns.flatMap((_, column) =>
        [1, -1].map((direction) => ({ column, direction })),
    );
    const hasHalves = columns.some((column) => column.isSecondHalf);
    const state = {
        ...(addressItem("sort", orders, nameOfOrder) ?? orders[0]),
        showsLaunch: Boolean(addressItem("columns", hasHalves ? ["launch"] : [], String)),
        maxRows: Math.max(addressCount("rows") ?? 0, ROWS_AT_A_TIME),
    };
    const search = searchBox("Search kernel names", () => update({}));
    search.value = addressKey("q") ?? "";
    const body = el("div");
    const counter = el("span", { class: "faint", role: "status" });

    const heading = (/** @type {number} */ c) => {
        const isSorted = c === state.column;
        const isAscendingFirst = c === 0 || ["kernel", "text"].includes(columns[c].type);
        const firstDirection = isAscendingFirst ? 1 : -1;
        const direction = isSorted ? -state.direction : firstDirection;
        const sort = button(
            columns[c].heading,
            () => {
                update({ column: c, direction });
                body.querySelector("button[data-sorted]")?.closest("button")?.focus();
            },
            { "data-sorted": isSorted ? "" : undefined },
        );
        const order = state.direction > 0 ? "ascending" : "descending";
        return el(
            "th",
            {
                "class": `is-${columns[c].type}`,
                "scope": "col",
                "aria-sort": isSorted ? order : undefined,
            },
            sort,
        );
    };
    const update = (/** @type {Partial<typeof state>} */ change) => {
        const { column, direction, showsLaunch, maxRows } = Object.assign(state, change);
        setAddressKeys({
            q: search.value,
            sort: (column > 0 || direction < 0) && nameOfOrder(state),
            columns: showsLaunch && "launch",
            rows: maxRows > ROWS_AT_A_TIME && maxRows,
        });
        show();
    };
    const show = () => {
        const { column, direction, showsLaunch, maxRows } = state;
        const words = searchWords(search.value);
        const found = table.rows.filter((row) => {
            const kernel = kernelOfRow(table, row);
            const name =
                words.length > 0 ? `${fullName(kernel)} ${labelOf(kernel)}`.toLowerCase() : "";
            return words.every((word) => name.includes(word));
        });
        const shown = chosenColumns(table, showsLaunch);
        /** @type {string[]} */
        const footnotes = [];
        const lines = sortedRows(table, found, column, direction)
            .slice(0, maxRows)
            .map((row) =>
                el(
                    "tr",
                    "",
                    shown.map((c) => tableCell(row.cells[c], columns[c], footnotes)),
                    !showsLaunch && durationsCell(kernelOfRow(table, row)),
                ),
            );
        const head = el(
            "tr",
            "",
            shown.map(heading),
            !showsLaunch && el("th", { scope: "col" }, "Durations"),
        );
        const more = () => {
            update({ maxRows: maxRows + 5 * ROWS_AT_A_TIME });
            body.querySelectorAll("tbody tr")[maxRows]?.querySelector("a")?.focus();
        };
        counter.textContent = `${words.length ? `${formatCount(found.length)} of ` : ""}${formatCount(table.rows.length)}`;
        refill(
            body,
            el(
                "div",
                "scroller",
                el("table", { id: "kernel-table" }, el("thead", "", head), el("tbody", "", lines)),
            ),
            found.length === 0 && remark("No kernel's name has these words."),
            found.length > maxRows &&
                button(`Show more of the other ${formatCount(found.length - maxRows)}`, more, {
                    class: "more",
                }),
            footnoteList(footnotes),
        );
    };
    show();
    const halves = chooser("Columns", ["Time", "Launch"], Number(state.showsLaunch), (half) =>
        update({ showsLaunch: half === 1 }),
    );
    const toolbar = el(
        "div",
        "toolbar",
        el("h2", "", "Kernels ", counter),
        hasHalves && halves,
        search,
    );
    const cut =
        report.widestName > 0 &&
        remark(`To keep this file small, names are cut to ${report.widestName} characters.`);
    return [card("", toolbar, remark(page.head.caption), body, remark(table.footer), cut)];
}
