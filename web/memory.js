// The memory chart, drawn as the hierarchy that its file under data/charts/ describes.
import { cellOf, noteOf, report, textOf } from "./data.js";
import { el, remark } from "./dom.js";
import { explanationOf } from "./tables.js";
import { withTip } from "./tooltip.js";

/** @import {Section} from "./data.js" */

/**
 * @param {Section} chart
 * @param {string} label
 * @param {string} metric
 */
function memorySlot(chart, label, metric) {
    const row = chart.rows.find((other) => textOf(cellOf(chart, other, "Metric")) === metric);
    if (!row) return null;
    const value = cellOf(chart, row, "Value");
    const note = noteOf(value);
    const shown = textOf(value) ? `${textOf(value)}${note && " !"}` : "–";
    const slot = el(
        "div",
        { "class": "slot", "tabindex": 0, "role": "group", "aria-label": `${metric}: ${shown}` },
        el("span", "", label),
        el("b", "", shown),
    );
    // The tooltip is placed on focus, and so before the browser would scroll.
    slot.addEventListener("focus", () => slot.scrollIntoView({ block: "nearest" }));
    return withTip(slot, () => [
        el("b", "", metric),
        note && el("p", "warning", note),
        ...explanationOf(row),
    ]);
}

/** @type {Record<string, number[]>} */
const SLOT_DIRECTIONS = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
};

/**
 * Moves the focus to the nearest value in the direction of an arrow key.
 * @param {HTMLElement} grid
 * @param {KeyboardEvent} event
 */
function moveAmongSlots(grid, event) {
    const direction = SLOT_DIRECTIONS[event.key];
    if (!direction || event.altKey || !(event.target instanceof Element)) return;
    event.preventDefault();
    const [right, down] = direction;
    const from = event.target.getBoundingClientRect();
    const [nearest] = [...grid.querySelectorAll(".slot")]
        .map((slot) => {
            const to = slot.getBoundingClientRect();
            const [x, y] = [to.left - from.left, to.top - from.top];
            const isAhead = right ? x * right > Math.min(from.width, to.width) / 2 : y * down > 1;
            const aside = Math.abs(right ? y : x);
            return { slot, isAhead, distance: x * right + y * down + 3 * aside };
        })
        .filter(({ isAhead }) => isAhead)
        .sort((a, b) => a.distance - b.distance);
    if (nearest?.slot instanceof HTMLElement) nearest.slot.focus();
}

/** @param {Section} chart */
export function memoryDiagram(chart) {
    const parts = (report.memoryChart ?? []).map(({ area, title, slots }) => {
        const values = slots.map(({ label, metric }) => memorySlot(chart, label, metric));
        const part = el("div", title ? "unit" : "link", title && el("h4", "", title), values);
        part.style.gridArea = area;
        return part;
    });
    const doubts = chart.rows
        .map((row) => cellOf(chart, row, "Value"))
        .filter((value) => textOf(value) && noteOf(value))
        .map(noteOf);
    const grid = el("div", "memory", parts);
    grid.addEventListener("keydown", (event) => moveAmongSlots(grid, event));
    grid.style.gridTemplateAreas = (report.memoryGrid ?? []).map((row) => `"${row}"`).join(" ");
    return [
        el("div", "scroller", grid),
        ...[...new Set(doubts)].map((note) => remark(`! ${note}`)),
    ];
}
