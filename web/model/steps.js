// The steps, each as a bar of where its time went. `#steps?step=S` picks one, and `&phase=P` tells
// apart the unmarked steps of several phases.
import { addressItem, addressKey, setAddressKeys } from "../address.js";
import { cellOf, numberOf, takeSections, textOf } from "../data.js";
import { card, el, refill, remark } from "../dom.js";
import { PickTable, figuresOfRow, partsOfWhole, partsTable } from "./pick_table.js";
import { stepChart, stepScaleNs, usesBar, usesLegend, wallNsOf } from "./step_bars.js";
import { factsOf, sectionCard, tableOf } from "../tables.js";
import { keysOfSpan, rankOffTimeline, timelineLink } from "./timeline_link.js";

/**
 * @import {Page, Row, Section} from "../data.js"
 * @typedef {{table: Section, ranks: Section | undefined, kernels: Section}} StepTables
 */

const STEP_COLUMNS = "step phase kind batch tokens wall_ns idle_ns rank";
const STEP_FIGURES = "name usual_ns gpu_ns host_ns kernels tokens_per_s";
/** The bars of so few steps are all in sight, and need no chart above them. */
const FEW_STEPS = 12;
/** @type {Record<string, string>} by the key of the column that says so */
const STEP_MARKS = { warm_up: "warm-up", slow: "slow" };

/**
 * A step that is warm-up is expected to be slow, and so is only marked as the first.
 * @param {Section} table
 * @param {Row} row
 */
const markOfStep = (table, row) =>
    Object.keys(STEP_MARKS).find((key) => textOf(cellOf(table, row, key))) ?? "";

/** @param {string} mark */
const stepTag = (mark) => mark && el("span", `tag step-mark ${mark}`, STEP_MARKS[mark]);

/**
 * @param {Section} table
 * @param {Row} row
 * @param {string} label
 */
function stepSpanLink(table, row, label) {
    const fromNs = numberOf(cellOf(table, row, "from_ns"));
    if (fromNs === null) return null;
    const rank = numberOf(cellOf(table, row, "rank"));
    return timelineLink(label, rank, keysOfSpan(fromNs, wallNsOf(table, row), 0));
}

/**
 * @param {Section} table
 * @param {Row} row
 * @param {number} longestNs
 * @param {import("../dom.js").Child} tag
 */
const wallTimeCell = (table, row, longestNs, tag) =>
    el(
        "td",
        "is-wall",
        el(
            "div",
            "",
            el("span", "", textOf(cellOf(table, row, "wall_ns"))),
            usesBar(table, row, longestNs),
            el("span", "", tag),
        ),
    );

/**
 * @param {Section} ranks
 * @param {Row[]} rows those of one step
 * @param {number | null} slowest
 */
function ranksOfStep(ranks, rows, slowest) {
    const longestNs = Math.max(...rows.map((row) => wallNsOf(ranks, row)));
    const timed = ranks.columns.filter(
        ({ key }, c) =>
            ["kernels_ns", "communication_ns", "idle_ns"].includes(key) &&
            rows.some((row) => textOf(row.cells[c])),
    );
    const lines = rows.map((row) => {
        const rank = cellOf(ranks, row, "rank");
        const tag = numberOf(rank) === slowest && el("span", "tag", "slowest");
        return el(
            "tr",
            "",
            el("td", "is-first", stepSpanLink(ranks, row, textOf(rank)) ?? textOf(rank)),
            wallTimeCell(ranks, row, longestNs, tag),
            timed.map(({ key }) => el("td", "is-number", textOf(cellOf(ranks, row, key)))),
        );
    });
    const head = el(
        "tr",
        "",
        ["Rank", "Wall"].map((heading) => el("th", { scope: "col" }, heading)),
        timed.map(({ heading }) => el("th", { scope: "col", class: "is-number" }, heading)),
    );
    const table = el("table", "", el("thead", "", head), el("tbody", "", lines));
    const waits =
        timed.some(({ key }) => key === "communication_ns") &&
        remark("Communication includes waiting for other ranks, so a late rank has little of it.");
    return el("div", "parts step-ranks", table, waits, remark(ranks.footer));
}

/**
 * @param {StepTables} tables
 * @param {Row} row
 */
function stepDetails({ table, ranks, kernels }, row) {
    const text = (/** @type {string} */ key) => textOf(cellOf(table, row, key));
    const index = numberOf(cellOf(table, row, "index"));
    const slowest = numberOf(cellOf(table, row, "rank"));
    return [
        remark(text("warm_up"), ""),
        remark(text("slow"), "warning"),
        usesLegend(table, [row], true),
        figuresOfRow(table, row, STEP_FIGURES.split(" ")),
        el(
            "p",
            "",
            stepSpanLink(table, row, "This step on the timeline →") ??
                (text("from_ns") && rankOffTimeline(slowest)),
            el("span", "remark", el("code", "", text("options")), " selects it for any command"),
        ),
        ranks && ranksOfStep(ranks, partsOfWhole(ranks, index), slowest),
        partsTable(kernels, index),
    ];
}

/**
 * A sole step is open from the start.
 * @param {Section} table
 */
function stepOfAddress(table) {
    const nameOf = (/** @type {string} */ key) => (/** @type {Row} */ row) =>
        numberOf(cellOf(table, row, key));
    const phase = addressKey("step") && addressItem("phase", table.rows, nameOf("phase"));
    const rows = table.rows.filter(
        (row) => !phase || nameOf("phase")(row) === nameOf("phase")(phase),
    );
    const step = addressItem("step", rows, nameOf("step"));
    return step ?? (table.rows.length === 1 ? table.rows[0] : undefined);
}

/**
 * Counts the steps that have each mark.
 * @param {Section} table
 */
const stepMarkCounts = (table) =>
    Object.entries(STEP_MARKS).map(([mark, word]) => {
        const count = table.rows.filter((row) => markOfStep(table, row) === mark).length;
        return count > 0 && el("span", `tag step-mark ${mark}`, `${count} ${word}`);
    });

/** @param {StepTables} tables */
function stepsCard(tables) {
    const { table, ranks } = tables;
    const text = (/** @type {Row} */ row, /** @type {string} */ key) =>
        textOf(cellOf(table, row, key));
    const overview = el("div", "step-overview");
    /** @type {ReturnType<typeof stepChart> | undefined} */
    let chart;
    let picked = stepOfAddress(table);
    let longestNs = 0;
    const looks = {
        nameOf: (/** @type {Row} */ row) => `Step ${text(row, "step")}: ${text(row, "wall_ns")}`,
        markOf: (/** @type {Row} */ row) => markOfStep(table, row),
        pick: (/** @type {Row} */ row) => list.pick(row),
    };
    const list = new PickTable({
        table,
        keys: STEP_COLUMNS.split(" "),
        subject: "steps",
        picked,
        wordsOf: (row) =>
            ["step", "kind", "name"]
                .map((key) => text(row, key))
                .concat(STEP_MARKS[looks.markOf(row)] ?? "")
                .join(" "),
        detailsOf: (row) => stepDetails(tables, row),
        onPick: (row) => {
            picked = row;
            setAddressKeys({ step: row && text(row, "step"), phase: row && text(row, "phase") });
            chart?.select(picked);
        },
        onSearch: (rows) => {
            longestNs = stepScaleNs(table, rows, looks.markOf);
            chart = rows.length > FEW_STEPS ? stepChart(table, rows, looks) : undefined;
            chart?.select(picked);
            refill(overview, usesLegend(table, table.rows), chart?.element);
        },
        cells: {
            wall_ns: (row) => wallTimeCell(table, row, longestNs, stepTag(looks.markOf(row))),
        },
    });
    const title = el("h2", "", "Steps ", list.counter, stepMarkCounts(table));
    return card(
        "",
        el("div", "toolbar", title, table.rows.length > 1 && list.search),
        remark(table.caption, "notice"),
        ranks && remark("A step has the times of its slowest rank. Pick it to see each rank."),
        remark(table.footer),
        overview,
        list.element,
    );
}

/** @param {Page} page */
export function stepsPage(page) {
    const sections = [...page.sections];
    const [[table], [ranks], [kernels], [kinds]] = [
        "steps",
        "step_ranks",
        "step_kernels",
        "step_kinds",
    ].map((key) => takeSections(sections, key));
    const facts = takeSections(sections, ({ kind }) => kind === "facts").map(factsOf);
    return [
        el("section", "card step-kinds", tableOf(kinds), facts),
        stepsCard({ table, ranks, kernels }),
        ...sections.map((section) => sectionCard(section)),
    ];
}
