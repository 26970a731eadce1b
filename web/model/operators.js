// The operators by shape, beside their roofline. `#operators?row=R` picks the row with that `#`.
import { addressItem, setAddressKeys } from "../address.js";
import { cellOf, noteOf, numberOf, takeSections, textOf } from "../data.js";
import { bar, card, el, remark } from "../dom.js";
import { fullName, kernelLabel } from "../names.js";
import { PickTable, figuresOfRow, partsOfWhole, partsTable } from "./pick_table.js";
import { rooflinePlot } from "../roofline_plot.js";
import { factsOf, sectionCard } from "../tables.js";
import { keysOfSpan, rankOffTimeline, timelineLink } from "./timeline_link.js";
import { withTip } from "../tooltip.js";

/**
 * @import {Page, Row, Section} from "../data.js"
 * @typedef {{table: Section, details: Section, parts: Section[]}} OperatorTables
 */

const OPERATOR_PLOT = { width: 470, height: 380 };
const OPERATOR_COLUMNS = "index operator count gpu_ns percent tflops tbs roof_percent bound class";

/**
 * @param {Section} table
 * @param {Row} row
 */
const indexOfOperator = (table, row) => numberOf(cellOf(table, row, "index"));

/**
 * Sets the time that a row took against what it would take at the GPU's rates.
 * @param {OperatorTables} tables
 * @param {Row} row
 * @param {Row} own its details
 */
function timesAgainstRoof({ table, details }, row, own) {
    const times = [
        { heading: "It takes", cell: cellOf(table, row, "gpu_ns") },
        ...["attainable_ns", "roof_ns"].map((key) => ({
            heading: details.columns.find((column) => column.key === key)?.heading,
            cell: cellOf(details, own, key),
        })),
    ];
    const longest = Math.max(...times.map(({ cell }) => numberOf(cell) ?? 0));
    const reached = textOf(cellOf(table, row, "roof_percent"));
    const bars = times.flatMap(({ heading, cell }, i) => [
        el("span", "faint", heading),
        bar((100 * (numberOf(cell) ?? 0)) / longest, i > 0 ? "base" : ""),
        el("span", "", textOf(cell)),
    ]);
    const bound = textOf(cellOf(details, own, "bound"));
    return [
        el("p", "", el("b", "", `It runs at ${reached} of its roof. `), bound),
        el("div", "roof-times", bars),
    ];
}

/**
 * @param {Section} details
 * @param {Row} own
 */
function longestLaunchLink(details, own) {
    const [dispatch, rank, fromNs, longestNs] = ["dispatch", "rank", "from_ns", "longest_ns"].map(
        (key) => numberOf(cellOf(details, own, key)),
    );
    if (fromNs === null || longestNs === null) return null;
    const keys = dispatch === null ? keysOfSpan(fromNs, longestNs, 2) : { dispatch };
    const time = textOf(cellOf(details, own, "longest_ns"));
    const where = rank === null ? time : `${time} on rank ${rank}`;
    const label = `Its longest launch (${where}) on the timeline →`;
    return timelineLink(label, rank, keys) ?? rankOffTimeline(rank);
}

/**
 * @param {OperatorTables} tables
 * @param {Row} row
 */
function operatorDetails(tables, row) {
    const { table, details, parts } = tables;
    const own = details.rows[table.rows.indexOf(row)];
    const text = (/** @type {string} */ key) => textOf(cellOf(details, own, key));
    const hasRoof = numberOf(cellOf(details, own, "roof_ns")) !== null;
    const code = details.columns
        .filter(({ type, key }) => type === "code" && text(key))
        .flatMap(({ heading, key }) => [el("dt", "", heading), el("dd", "name", text(key))]);
    return [
        ...(hasRoof ? timesAgainstRoof(tables, row, own) : []),
        text("caveat") && remark(`${hasRoof ? "Note" : "No roof"}: ${text("caveat")}.`, "warning"),
        figuresOfRow(details, own, ["class", "call_ns", "call_flops", "call_bytes", "intensity"]),
        code.length > 0 && el("dl", "facts", code),
        ...parts.flatMap((list) => [
            partsTable(list, indexOfOperator(table, row)),
            text("name") && remark(list.caption),
        ]),
        longestLaunchLink(details, own),
    ];
}

/**
 * A search also finds a row by its inputs, kernels, modules and lines.
 * @param {OperatorTables} tables
 * @param {Row} row
 */
function operatorWords({ table, details, parts }, row) {
    const own = details.rows[table.rows.indexOf(row)];
    const names = parts.flatMap((list) =>
        partsOfWhole(list, indexOfOperator(table, row)).map((part) => {
            const name = cellOf(list, part, "name");
            return textOf(name) || fullName(numberOf(name) ?? 0);
        }),
    );
    return [
        ...["operator", "bound"].map((key) => textOf(cellOf(table, row, key))),
        ...["name", "class", "inputs"].map((key) => textOf(cellOf(details, own, key))),
        ...names,
    ].join(" ");
}

/**
 * @param {Section} table
 * @param {Row} row
 */
function roofShareCell(table, row) {
    const cell = cellOf(table, row, "roof_percent");
    const percent = numberOf(cell);
    const share = percent !== null && el("span", "share", bar(percent), textOf(cell));
    const element = el("td", "is-share", share || el("span", "faint", "–"));
    return noteOf(cell) ? withTip(element, () => noteOf(cell)) : element;
}

/**
 * A kernel that has no operator goes by the name that it has on all pages.
 * @param {OperatorTables} tables
 * @param {Row} row
 */
function operatorNameCell({ table, details }, row) {
    const kernel = numberOf(cellOf(details, details.rows[table.rows.indexOf(row)], "kernel"));
    const name = textOf(cellOf(table, row, "operator"));
    return el("td", "is-prose", kernel === null ? name : kernelLabel(kernel));
}

/**
 * Words are worked out once, at the first search.
 * @param {OperatorTables} tables
 */
function rememberedWords(tables) {
    /** @type {Map<Row, string>} */
    const known = new Map();
    return (/** @type {Row} */ row) =>
        known.get(row) ?? known.set(row, operatorWords(tables, row)).get(row) ?? "";
}

/** @param {Page} page */
export function operatorsPage(page) {
    const sections = [...page.sections];
    const [[coverage], [table], [details]] = ["coverage", "operators", "operator_details"].map(
        (key) => takeSections(sections, key),
    );
    const [roofs] = takeSections(sections, ({ kind }) => kind === "roofs");
    const parts = takeSections(sections, ({ columns }) => columns[0]?.key === "whole");
    const tables = { table, details, parts };
    const tagOf = (/** @type {Row | undefined} */ row) => row && `${indexOfOperator(table, row)}`;
    const plot =
        roofs &&
        rooflinePlot(
            roofs,
            (point) => list.pick(point && table.rows.find((row) => tagOf(row) === point.tag)),
            "Roofline",
            OPERATOR_PLOT,
        );
    const pointOf = (/** @type {Row | undefined} */ row) =>
        roofs.plot?.points.find(({ tag }) => tag === tagOf(row));
    const mark = (/** @type {Row | undefined} */ row) => plot?.select(pointOf(row)?.row ?? -1);
    const list = new PickTable({
        table,
        keys: OPERATOR_COLUMNS.split(" "),
        subject: "operators",
        picked: addressItem("row", table.rows, tagOf),
        wordsOf: rememberedWords(tables),
        detailsOf: (row) => [
            ...operatorDetails(tables, row),
            plot && !pointOf(row) && remark("It has no point, which takes both FLOPs and bytes."),
        ],
        onPick: (row) => {
            setAddressKeys({ row: tagOf(row) });
            mark(row);
        },
        cells: {
            operator: (row) => operatorNameCell(tables, row),
            roof_percent: (row) => roofShareCell(table, row),
        },
    });
    mark(list.picked);
    const listCard = card(
        "",
        el("div", "toolbar", el("h2", "", "Operators by shape ", list.counter), list.search),
        remark(
            plot
                ? "Look for much time at a low share of the roof. Pick a row or a point for more."
                : "Pick a row for its kernels and more.",
        ),
        list.element,
        remark(table.footer),
    );
    return [
        el("section", "card coverage", factsOf(coverage)),
        plot
            ? el("div", "beside-plot", listCard, card("", plot.element, remark(roofs.footer)))
            : listCard,
        ...sections.map((section) => sectionCard(section)),
    ];
}
