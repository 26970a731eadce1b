// A table that shows its first rows, and the others on a search or on request. Its columns sort.
// The address keeps the search, the order and the length, under NAME.q, NAME.sort and NAME.rows.
import { addressCount, addressItem, addressKey, setAddressKeys } from "./address.js";
import { numberOf, report, textOf } from "./data.js";
import { button, card, chooser, el, refill, remark, searchBox, searchWords } from "./dom.js";
import { askedRows } from "./evidence.js";
import { formatCount } from "./format.js";
import { sortedRows } from "./kernels.js";
import { fullName, labelOf } from "./names.js";
import { tableOf } from "./tables.js";

/** @import {Row, Section} from "./data.js" */

/**
 * @typedef {object} LongTableOptions
 * @property {string} [name] in the address; by default the table's key, or its place in the report
 * @property {string} [ownOrder] words for it, which follow the title until the reader sorts
 * @property {(row: Row) => (string | number)[]} [namesOf] further names or kernels that find a row
 * @property {{key: string, label: string, has: (row: Row) => boolean}[]} [parts] that can be listed
 *     alone; the address has the chosen one under NAME.only
 *
 * @typedef {{key: string, column: number, direction: number}} RowOrder
 */

const FIRST_ROWS = 20;
const FEW_ROWS = 5; // so few rows need neither a button nor a search
const FURTHER_ROWS = 500;

/**
 * @param {Section} table
 * @param {Row} row
 * @param {(string | number)[]} others names and kernels that no cell has
 */
function wordsOfRow(table, row, others) {
    const own = row.cells.map(
        (cell, c) => (table.columns[c].type === "kernel" ? numberOf(cell) : null) ?? textOf(cell),
    );
    return [...own, ...others]
        .map((name) => (typeof name === "string" ? name : `${fullName(name)} ${labelOf(name)}`))
        .join(" ")
        .toLowerCase();
}

/**
 * Lists both orders of each column, first the one that a first click gives.
 * @param {Section} table
 * @returns {RowOrder[]}
 */
export const ordersOf = (table) =>
    table.columns.flatMap(({ key, type }, column) =>
        (type === "number" || type === "share" ? [-1, 1] : [1, -1]).map((direction) => ({
            key: `${direction < 0 ? "-" : ""}${key || column}`,
            column,
            direction,
        })),
    );

/**
 * Makes buttons of the headings. A third click restores the table's own order.
 * @param {Element} body
 * @param {RowOrder[]} orders
 * @param {RowOrder | undefined} current
 * @param {(order: RowOrder | undefined) => void} sort
 */
export function addSortButtons(body, orders, current, sort) {
    body.querySelectorAll("thead th").forEach((heading, c) => {
        const own = orders.filter((order) => order.column === c);
        const next = own[current ? own.indexOf(current) + 1 : 0];
        const act = () => {
            sort(next);
            body.querySelectorAll("thead button")[c].closest("button")?.focus();
        };
        refill(heading, button(heading.textContent ?? "", act, { title: "Sort" }));
        if (current?.column === c)
            heading.setAttribute("aria-sort", current.direction > 0 ? "ascending" : "descending");
    });
}

/**
 * @param {string} title
 * @param {Section} table
 * @param {(line: HTMLTableRowElement, row: Row) => HTMLElement} [adorn]
 * @param {HTMLElement} [corner] the heading of a column that `adorn` puts first
 * @param {LongTableOptions} [options]
 */
export function longTableCard(title, table, adorn, corner, options = {}) {
    const { namesOf = () => [], parts = [], ownOrder } = options;
    const name =
        options.name ?? table.key ?? `t${report.sections.findIndex((s) => s.rows === table.rows)}`;
    const orders = ordersOf(table);
    // Rows that a link asks for stand alone under the headings, until the reader does anything.
    const askedHere = () => table.rows.filter((row) => askedRows().includes(row.id ?? ""));
    const state = {
        order: addressItem(`${name}.sort`, orders, (order) => order.key),
        part: addressItem(`${name}.only`, parts, (part) => part.key),
        length: addressCount(`${name}.rows`),
    };
    const heading = el("h2");
    const body = el("div", "stack");
    const counter = el("span", { class: "faint", role: "status" });
    const search = searchBox("Search these rows", () => update({ length: null }));
    search.value = addressKey(`${name}.q`) ?? "";

    const chosenRows = () => {
        const words = searchWords(search.value);
        const found = table.rows.filter((row) => {
            const text = words.length > 0 ? wordsOfRow(table, row, namesOf(row)) : "";
            return words.every((word) => text.includes(word)) && (state.part?.has(row) ?? true);
        });
        if (!state.order) return found;
        // The sum of the rows that the report leaves out has no place among the others.
        const [single, sums] = [false, true].map((isSum) =>
            found.filter((row) => (row.id === "rest") === isSum),
        );
        return [...sortedRows(table, single, state.order.column, state.order.direction), ...sums];
    };
    const show = () => {
        const rows = chosenRows();
        const asked = askedHere();
        const wanted = Math.max(state.length ?? 0, FIRST_ROWS);
        const shown = asked.length || (rows.length - wanted > FEW_ROWS ? wanted : rows.length);
        const more = () => {
            update({ length: shown + FURTHER_ROWS });
            const first = body.querySelectorAll("tbody tr")[shown];
            if (!(first instanceof HTMLElement)) return;
            first.tabIndex = -1;
            first.focus();
        };
        const rest = rows.length - shown;
        const label = `Show ${rest > FURTHER_ROWS ? "more of " : ""}the other ${formatCount(rest)}`;
        const counts = [rows.length, table.rows.length].map(formatCount);
        refill(heading, title, ownOrder && !state.order && `, ${ownOrder}`);
        counter.textContent = rows.length < table.rows.length ? counts.join(" of ") : "";
        refill(
            body,
            tableOf(table, asked.length > 0 ? asked : rows.slice(0, shown), adorn),
            rows.length === 0 &&
                remark(search.value ? "No row has these words." : "There are none."),
            rest > 0 && button(label, more, { class: "more" }),
        );
        addSortButtons(body, orders, state.order, (order) => update({ order }));
        if (corner) body.querySelector("thead tr")?.prepend(corner);
    };
    const update = (/** @type {Partial<typeof state>} */ change) => {
        const { order, part, length } = Object.assign(state, change);
        if (askedHere().length > 0) setAddressKeys({ row: null });
        setAddressKeys({
            [`${name}.q`]: search.value,
            [`${name}.sort`]: order?.key,
            [`${name}.only`]: part?.key,
            [`${name}.rows`]: length,
        });
        show();
    };
    show();
    const partChooser =
        parts.length > 0 &&
        chooser(
            "Which rows",
            ["All", ...parts.map((part) => part.label)],
            state.part ? parts.indexOf(state.part) + 1 : 0,
            (choice) => update({ part: parts[choice - 1], length: null }),
        );
    const hasSearch = table.rows.length > FEW_ROWS || search.value !== "";
    const toolbar = el("div", "toolbar", heading, counter, partChooser, hasSearch && search);
    const element = card("", toolbar, body, remark(table.footer));
    element.dataset.anchor = name;
    return element;
}
