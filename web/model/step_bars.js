// Draws where the wall time of steps went: as a bar in a row, and as a column among all steps.
import { chartText } from "../charts.js";
import { cellOf, numberOf, textOf } from "../data.js";
import { el, shape } from "../dom.js";
import { formatTime, roundStep } from "../format.js";
import { withTip } from "../tooltip.js";

/** @import {Row, Section} from "../data.js" */

const MOST_OVER_PLAIN = 5;
const STEP_CHART = { width: 1180, height: 170, left: 62, right: 1166, top: 16, bottom: 150 };

/**
 * @param {Section} table
 * @param {Row} row
 */
export const wallNsOf = (table, row) => numberOf(cellOf(table, row, "wall_ns")) ?? 0;

/**
 * Gives the uses that a row's wall time went to. Their columns follow that of the wall time.
 * @param {Section} table
 * @param {Row} row
 */
function usesOfStep(table, row) {
    const first = table.columns.findIndex(({ key }) => key === "wall_ns") + 1;
    return table.columns
        .map(({ key, heading }, c) => ({ key, heading, cell: row.cells[c] }))
        .slice(first)
        .filter(({ cell }) => numberOf(cell) !== null);
}

/** @param {string} key */
const useSwatch = (key) => el("span", { "class": "swatch", "data-use": key });

/**
 * Names the uses that any of the rows have. For a single row, it gives their times too.
 * @param {Section} table
 * @param {Row[]} rows
 * @param {boolean} [hasTimes]
 */
export function usesLegend(table, rows, hasTimes) {
    const uses = rows.flatMap((row) => usesOfStep(table, row));
    const items = table.columns.map(({ key }) => {
        const use = uses.find((other) => other.key === key);
        const time = hasTimes && el("b", "", ` ${textOf(use?.cell)}`);
        return use && el("li", "", useSwatch(key), use.heading, time);
    });
    return el("ul", "legend", items);
}

/**
 * @param {Section} table
 * @param {Row} row
 * @param {number} longestNs fills the width; a longer bar fades out
 */
export function usesBar(table, row, longestNs) {
    const parts = usesOfStep(table, row).map(({ key, cell }) => {
        const part = el("span", { "data-use": key });
        part.style.width = `${(100 * (numberOf(cell) ?? 0)) / longestNs}%`;
        return part;
    });
    const style = wallNsOf(table, row) > longestNs ? "uses cut" : "uses";
    return withTip(el("span", style, parts), () => usesLegend(table, [row], true));
}

/**
 * Gives the time that fills the scale. A step that is marked may pass it, so that one long warm-up
 * does not flatten all other steps.
 * @param {Section} table
 * @param {Row[]} rows
 * @param {(row: Row) => string} markOf
 */
export function stepScaleNs(table, rows, markOf) {
    const longestOf = (/** @type {Row[]} */ some) =>
        some.reduce((longest, row) => Math.max(longest, wallNsOf(table, row)), 0);
    const plainNs = longestOf(rows.filter((row) => !markOf(row)));
    return Math.min(longestOf(rows), MOST_OVER_PLAIN * plainNs || Infinity) || 1;
}

/** @param {number} maxNs */
function stepChartScale(maxNs) {
    const { left, right, top, bottom } = STEP_CHART;
    const stepNs = roundStep(maxNs / 4);
    const parts = [];
    for (let ns = 0; ns <= maxNs; ns += stepNs) {
        const y = bottom - ((bottom - top) * ns) / maxNs;
        parts.push(
            shape("line", { class: "rule", x1: left, x2: right, y1: y, y2: y }),
            chartText(left - 6, y + 4, formatTime(ns, stepNs, maxNs), "end"),
        );
    }
    return parts;
}

/**
 * @typedef {object} StepLooks
 * @property {(row: Row) => string} nameOf
 * @property {(row: Row) => string} markOf "slow", "warm_up" or ""
 * @property {(row: Row) => void} pick
 *
 * @param {Section} table
 * @param {Row[]} rows
 * @param {StepLooks} looks
 * @returns {Map<Row, SVGElement>} the column of each row
 */
function stepColumns(table, rows, { nameOf, markOf, pick }) {
    const { left, right, top, bottom } = STEP_CHART;
    const scaleNs = stepScaleNs(table, rows, markOf);
    const scale = (bottom - top) / scaleNs;
    let labelledUpTo = 0;
    /** A column that is cut off says how long it is, unless that would cover another's time. */
    const cutLabel = (/** @type {Row} */ row, /** @type {number} */ x) => {
        if (wallNsOf(table, row) <= scaleNs || x < labelledUpTo || x > right - 60) return null;
        labelledUpTo = x + 70;
        return chartText(x + 8, top - 4, textOf(cellOf(table, row, "wall_ns")), "start", "strong");
    };
    const pitch = Math.min((right - left) / rows.length, 48);
    const width = pitch > 4 ? 0.8 * pitch : pitch;
    const labelEvery = roundStep(Math.max(44 / pitch, 1));
    const columnOf = (/** @type {Row} */ row, /** @type {number} */ i) => {
        const middle = left + (i + 0.5) * pitch;
        let y = bottom;
        const parts = usesOfStep(table, row).map(({ key, cell }) => {
            const height = Math.min(scale * (numberOf(cell) ?? 0), y - top);
            y -= height;
            return shape("rect", { "data-use": key, "x": middle - width / 2, y, width, height });
        });
        const mark = markOf(row);
        const column = shape(
            "g",
            `step-column ${mark}`,
            shape("rect", { class: "reach", x: middle - pitch / 2, width: pitch, height: bottom }),
            parts,
            mark && shape("path", { class: "mark", d: `M${middle} ${y - 3}l-5-9h10z` }),
            cutLabel(row, middle),
            (i + 1) % labelEvery === 0 &&
                chartText(middle, bottom + 15, textOf(cellOf(table, row, "step")), "middle"),
        );
        column.addEventListener("click", () => pick(row));
        return withTip(column, () => [el("b", "", nameOf(row)), usesLegend(table, [row], true)]);
    };
    return new Map(rows.map((row, i) => [row, columnOf(row, i)]));
}

/**
 * Gives the chart of all rows, and a function that marks the picked one.
 * @param {Section} table
 * @param {Row[]} rows
 * @param {StepLooks} looks
 */
export function stepChart(table, rows, looks) {
    const columns = stepColumns(table, rows, looks);
    const element = shape(
        "svg",
        {
            "class": "chart step-chart",
            "viewBox": `0 0 ${STEP_CHART.width} ${STEP_CHART.height}`,
            "role": "img",
            "aria-label": "The wall time of each step, as the table below lists it",
        },
        stepChartScale(stepScaleNs(table, rows, looks.markOf)),
        [...columns.values()],
    );
    const select = (/** @type {Row | undefined} */ picked) =>
        columns.forEach((column, row) => column.classList.toggle("picked", row === picked));
    return { element, select };
}
