// A table to sort and to search, in which a picked row opens to its details. It keeps `q`,
// `sort` and `rows` in the address; the page keeps the pick there.
import { addressCount, addressItem, addressKey, setAddressKeys } from "../address.js";
import { cellOf, numberOf, textOf } from "../data.js";
import { button, el, refill, remark, searchBox, searchWords } from "../dom.js";
import { formatCount } from "../format.js";
import { sortedRows } from "../kernels.js";
import { addSortButtons, ordersOf } from "../long_table.js";
import { footnoteList, tableCell, tableOf } from "../tables.js";

/**
 * @import {Row, Section} from "../data.js"
 * @import {Child} from "../dom.js"
 *
 * @typedef {object} PickRequest
 * @property {Section} table
 * @property {string[]} keys of the columns to show, where they have values. The first names a row.
 * @property {string} subject what the rows are, such as "steps"
 * @property {Row | undefined} picked
 * @property {(row: Row) => string} wordsOf what a search goes through
 * @property {(row: Row) => Child[]} detailsOf
 * @property {(row: Row | undefined) => void} onPick
 * @property {(rows: Row[]) => void} [onSearch] gets the rows that are found, before they are drawn
 * @property {Record<string, (row: Row) => HTMLElement>} [cells] for columns with a look of their own
 */

const PICK_ROWS = 100;

export class PickTable {
    /** @param {PickRequest} request */
    constructor(request) {
        const { table, keys, subject } = request;
        this.request = request;
        this.picked = request.picked;
        this.columns = keys
            .map((key) => table.columns.findIndex((column) => column.key === key))
            .filter((c) => c >= 0 && table.rows.some((row) => textOf(row.cells[c])));
        this.orders = ordersOf({ ...table, columns: this.columns.map((c) => table.columns[c]) });
        this.order = addressItem("sort", this.orders, ({ key }) => key);
        this.head = el("thead");
        this.maxRows = Math.max(addressCount("rows") ?? 0, PICK_ROWS);
        this.found = table.rows;
        this.element = el("div", "pick-table");
        this.counter = el("span", { class: "faint", role: "status" });
        this.search = searchBox(`Search ${subject}`, () => {
            setAddressKeys({ q: this.search.value });
            this.find();
        });
        this.search.value = addressKey("q") ?? "";
        this.element.addEventListener("keydown", (event) => this.onKey(event));
        this.find();
        // Up and Down go on from the row that the address picks.
        const { picked } = this;
        if (picked && table.rows.length > 1)
            queueMicrotask(() => this.openerOf(picked)?.focus({ preventScroll: true }));
    }

    find() {
        const { table, wordsOf, onSearch } = this.request;
        const words = searchWords(this.search.value);
        this.found = table.rows.filter((row) => {
            const text = words.length > 0 ? wordsOf(row).toLowerCase() : "";
            return words.every((word) => text.includes(word));
        });
        const part = words.length > 0 ? `${formatCount(this.found.length)} of ` : "";
        this.counter.textContent = `${part}${formatCount(table.rows.length)}`;
        onSearch?.(this.found);
        this.draw();
    }

    sorted() {
        const { order, found, request } = this;
        return order
            ? sortedRows(request.table, found, this.columns[order.column], order.direction)
            : found;
    }

    drawHead() {
        const headings = this.columns.map((c) => {
            const { type, heading, key } = this.request.table.columns[c];
            return el("th", { "class": `is-${type}`, "scope": "col", "data-key": key }, heading);
        });
        refill(this.head, el("tr", "", headings));
        addSortButtons(this.head, this.orders, this.order, (order) => {
            this.order = order;
            setAddressKeys({ sort: order?.key });
            this.draw();
        });
    }

    /**
     * @param {Row} row
     * @param {string[]} footnotes
     */
    lines(row, footnotes) {
        const { table, cells, detailsOf } = this.request;
        const isPicked = row === this.picked;
        const [first, ...rest] = this.columns;
        const opener = el(
            "button",
            { "type": "button", "class": "opener", "aria-expanded": isPicked },
            textOf(row.cells[first]),
        );
        const line = el(
            "tr",
            isPicked ? "pickable selected" : "pickable",
            el("td", "is-first", opener),
            rest.map(
                (c) =>
                    cells?.[table.columns[c].key]?.(row) ??
                    tableCell(row.cells[c], table.columns[c], footnotes),
            ),
        );
        // A sole row stays open, since a page may open it without a key in the address.
        const canClose = isPicked && table.rows.length > 1;
        line.classList.toggle("sought", canClose);
        line.addEventListener("click", () => this.pickAndFocus(canClose ? undefined : row, row));
        const details = isPicked && el("td", { colspan: this.columns.length }, detailsOf(row));
        return details ? [line, el("tr", "picked-details", details)] : [line];
    }

    draw() {
        const sorted = this.sorted();
        // The picked row is always there, even if it lies past the first rows.
        this.shown = sorted.filter((row, i) => i < this.maxRows || row === this.picked);
        const rest = sorted.length - this.shown.length;
        const more = () => {
            const first = this.maxRows;
            this.maxRows += 5 * PICK_ROWS;
            setAddressKeys({ rows: this.maxRows });
            this.draw();
            this.openerOf(sorted[first])?.focus();
        };
        /** @type {string[]} */
        const footnotes = [];
        const lines = this.shown.flatMap((row) => this.lines(row, footnotes));
        this.drawHead();
        refill(
            this.element,
            el("div", "scroller", el("table", "", this.head, el("tbody", "", lines))),
            sorted.length === 0 && remark("No row has these words."),
            rest > 0 &&
                button(`Show more of the other ${formatCount(rest)}`, more, { class: "more" }),
            footnoteList(footnotes),
        );
    }

    /** @param {Row} row */
    openerOf(row) {
        const line = this.element.querySelectorAll("tr.pickable")[this.shown?.indexOf(row) ?? -1];
        return line?.querySelector("button");
    }

    /**
     * Picks a row and brings it into sight, with as much of its details as fits.
     * @param {Row | undefined} row
     */
    pick(row) {
        this.picked = row;
        if (row && !this.found.includes(row)) {
            this.search.value = "";
            setAddressKeys({ q: null });
            this.find();
        } else this.draw();
        this.request.onPick(row);
        for (const selector of [".picked-details", ".selected"])
            this.element.querySelector(selector)?.scrollIntoView({ block: "nearest" });
    }

    /**
     * @param {Row | undefined} row
     * @param {Row} focused
     */
    pickAndFocus(row, focused) {
        this.pick(row);
        this.openerOf(focused)?.focus({ preventScroll: true });
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
        const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
        const from = step && this.shown?.find((row) => this.openerOf(row) === event.target);
        if (!step || !from) return;
        event.preventDefault();
        const sorted = this.sorted();
        const row = sorted[sorted.indexOf(from) + step];
        if (row) this.pickAndFocus(row, row);
    }
}

/**
 * Gives the rows of a table of parts that belong to one whole, which their first cells name.
 * @param {Section | undefined} parts
 * @param {number | null} whole
 */
export const partsOfWhole = (parts, whole) =>
    parts?.rows.filter((row) => numberOf(row.cells[0]) === whole) ?? [];

/**
 * Lists the largest parts of one whole, such as an operator's kernels.
 * @param {Section} parts
 * @param {number | null} whole
 */
export function partsTable(parts, whole) {
    const rows = partsOfWhole(parts, whole).map(({ cells }) => ({ cells: cells.slice(1) }));
    return (
        rows.length > 0 &&
        el("div", "parts", tableOf({ ...parts, columns: parts.columns.slice(1) }, rows))
    );
}

/**
 * Shows those of a row's cells that have a value, each under its heading.
 * @param {Section} table
 * @param {Row} row
 * @param {string[]} keys
 */
export function figuresOfRow(table, row, keys) {
    const figures = keys.map((key) => {
        const text = textOf(cellOf(table, row, key));
        const heading = table.columns.find((column) => column.key === key)?.heading;
        return text && el("div", { "data-key": key }, el("dt", "", heading), el("dd", "", text));
    });
    return el("dl", "figures", figures);
}
