// Metric tables: every row opens to its explanation, and all can be searched at once.
// The address keeps `panel`, the search in `q`, `explain`, and in `turned` the rows that are not as
// `explain` has them. A table outside the panels has its open rows in `about`.
import {
    addressFlag,
    addressItem,
    addressItems,
    addressKey,
    addressList,
    setAddressKeys,
} from "./address.js";
import { pages, report, textOf } from "./data.js";
import { button, checkbox, el, refill, remark, searchBox, searchWords } from "./dom.js";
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
 * The metrics of one table of channels share an id.
 * @param {Section} section
 * @param {Row} row
 */
const nameOfMetric = (section, row) =>
    row.id && section.rows.find(({ id }) => id === row.id) === row
        ? row.id
        : `${row.id ?? section.id ?? ""}:${section.rows.indexOf(row)}`;

/**
 * @param {Section} section
 * @param {Row[]} rows
 * @param {boolean} isOpen
 * @param {string} key of the address, which lists the rows that the reader turned
 */
function metricRows(section, rows, isOpen, key) {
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
        const own = nameOfMetric(section, row);
        const turn = () => {
            const others = addressList(key).filter((other) => other !== own);
            const isTurned = !addressList(key).includes(own);
            setAddressKeys({ [key]: (isTurned ? [...others, own] : others).join() });
            show();
        };
        const opener = button(words, turn, { class: "opener" });
        const show = () => {
            const isShown = isOpen !== addressList(key).includes(own);
            about.hidden = !isShown;
            opener.setAttribute("aria-expanded", `${isShown}`);
        };
        show();
        name.replaceChildren(opener);
        return [line, about];
    });
}

/** @param {Section} section the one table of metrics that stands outside the panels */
export function metricTable(section) {
    addressItems("about", section.rows, (row) => nameOfMetric(section, row));
    return metricRows(section, section.rows, false, "about");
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
    const first =
        numbers.find((number) => `${number}` === anchor) ?? numbers.find(hasValues) ?? numbers[0];
    let panel = addressItem("panel", numbers, String) ?? first;
    const metrics = tables.flatMap((table) => table.rows.map((row) => nameOfMetric(table, row)));
    addressItems("turned", metrics, String);
    const body = el("div", "tables");
    const tabs = numbers.map((number) =>
        button(
            `${number} ${panelWords(number).title}`,
            () => {
                search.value = "";
                panel = number;
                update({ panel, q: null, row: null });
            },
            { class: hasValues(number) ? undefined : "faint" },
        ),
    );
    const update = (/** @type {import("./address.js").AddressKeys} */ keys) => {
        setAddressKeys(keys);
        const words = searchWords(search.value);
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
                ...metricRows(table, rows, addressFlag("explain"), "turned"),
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
    const search = searchBox("Search all metrics", () => update({ q: search.value, row: null }));
    search.value = addressKey("q") ?? "";
    update({});
    return el(
        "section",
        { "class": "card", "id": "metrics", "data-anchor": first },
        el(
            "div",
            "toolbar",
            el("h2", "", "All tables"),
            checkbox(
                "Explain every metric",
                (explain) => update({ explain, turned: null }),
                addressFlag("explain"),
            ),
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
