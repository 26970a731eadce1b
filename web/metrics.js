// Metric tables: every row opens to its explanation, and all can be searched at once.
import { setAddressKeys } from "./address.js";
import { pages, report, textOf } from "./data.js";
import { button, checkbox, el, refill, remark, searchBox } from "./dom.js";
import { askedRows } from "./evidence.js";
import { explanationOf, tableOf } from "./tables.js";

/** @import {Row, Section} from "./data.js" */

const panelList = () => pages.get("system")?.sections.find((section) => section.key === "panels");

/**
 * Names repeat among the tables. An id is unique, but only within one architecture.
 * @param {Row} row
 * @param {string} name
 */
function explainCommand(row, name) {
    const arch = panelList()?.id;
    if (!row.id) return `waveprof explain "${name}"`;
    return `waveprof explain ${row.id}${arch ? ` --arch ${arch}` : ""}`;
}

/**
 * @param {Section} section
 * @param {Row[]} rows
 * @param {boolean} isOpen
 */
export function metricTable(section, rows = section.rows, isOpen = false) {
    return tableOf(section, rows, (line, row) => {
        const name = line.querySelector(".is-prose");
        if (!row.about || !name) return line;
        const words = name.textContent ?? "";
        const command = el(
            "p",
            "faint",
            "Its formula: ",
            el("code", "", explainCommand(row, words)),
        );
        const about = el(
            "tr",
            "about",
            el("td", { colspan: row.cells.length }, explanationOf(row), command),
        );
        const opener = button(words, () => open(Boolean(about.hidden)), { class: "opener" });
        const open = (/** @type {boolean} */ isShown) => {
            about.hidden = !isShown;
            opener.setAttribute("aria-expanded", `${isShown}`);
        };
        open(isOpen);
        name.replaceChildren(opener);
        return [line, about];
    });
}

/** @param {Section} section */
const panelOf = (section) => section.panel ?? parseInt(section.id ?? "");

/** @param {Section} section */
export const isMetricTable = (section) =>
    section.rows.some((row) => row.about) || section.key === "tables";

/** @param {number} number */
function panelWords(number) {
    const row = panelList()?.rows.find(({ cells }) => cells[0][1] === number);
    return { title: textOf(row?.cells[1]) || "Other tables", about: textOf(row?.cells[2]) };
}

/**
 * @param {Section} section
 * @param {Row} row
 * @param {string[]} words
 */
function rowMatches(section, row, words) {
    const about = row.about ? report.texts[row.about[0]] : "";
    const text = [section.title, ...row.cells.map(textOf), about].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
}

/**
 * Shows one panel at a time, or what a search finds in all of them, or the rows that the address
 * lists until the reader turns to something else.
 * @param {Section[]} tables
 * @param {string} anchor the number of the panel to begin with, if it is one
 */
export function metricBrowser(tables, anchor) {
    if (tables.length === 0) return null;
    const numbers = [...new Set(tables.map(panelOf))];
    const hasValues = (/** @type {number} */ number) =>
        tables.some(
            (table) => panelOf(table) === number && table.rows.some((row) => !row.isMissing),
        );
    const state = {
        panel:
            numbers.find((number) => `${number}` === anchor) ??
            numbers.find(hasValues) ??
            numbers[0],
        words: /** @type {string[]} */ ([]),
        explains: false,
    };
    const body = el("div", "tables");
    const tabs = numbers.map((number) =>
        button(
            `${number} ${panelWords(number).title}`,
            () => {
                search.value = "";
                update({ panel: number, words: [] });
            },
            { class: hasValues(number) ? undefined : "faint" },
        ),
    );
    const update = (/** @type {Partial<typeof state>} */ change) => {
        const { panel, words, explains } = Object.assign(state, change);
        if (change.words) setAddressKeys({ row: null });
        const asked = askedRows();
        const isAsked = (/** @type {Row} */ row) => asked.includes(row.id ?? "");
        const hasAsked = tables.some((table) => table.rows.some(isAsked));
        const isSearch = words.length > 0 || hasAsked;
        tabs.forEach((tab, i) =>
            tab.setAttribute("aria-pressed", `${!isSearch && numbers[i] === panel}`),
        );
        const shown = tables.flatMap((table) => {
            const rows = table.rows.filter((row) =>
                isSearch
                    ? rowMatches(table, row, words) && (!hasAsked || isAsked(row))
                    : panelOf(table) === panel,
            );
            if (rows.length === 0) return [];
            const title = el(
                "h3",
                "",
                table.id && el("span", "faint", `${table.id} `),
                table.title,
            );
            return [
                title,
                remark(table.caption),
                ...metricTable(table, rows, explains),
                remark(table.footer),
            ];
        });
        refill(
            body,
            !isSearch && remark(panelWords(panel).about),
            hasAsked &&
                remark("Only some rows are shown here. A panel on the left has all of its own."),
            shown.length ? shown : remark("No metric matches."),
        );
    };
    const search = searchBox("Search all metrics", (words) => update({ words }));
    update({});
    return el(
        "section",
        { "class": "card", "id": "metrics", "data-anchor": state.panel },
        el(
            "div",
            "toolbar",
            el("h2", "", "All tables"),
            checkbox("Explain every metric", (explains) => update({ explains })),
            search,
        ),
        el(
            "div",
            "browser",
            el("div", { "class": "panels", "role": "group", "aria-label": "Panels" }, tabs),
            body,
        ),
    );
}
