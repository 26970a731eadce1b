// The small drawings of a kernel: its durations, and its occupancy against a resource.
import { cellOf, numberOf, textOf } from "./data.js";
import { el, remark, shape } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { withTip } from "./tooltip.js";

/** @import {Cell, Section} from "./data.js" */

const CHART = { width: 520, height: 190, left: 46, right: 506, top: 22, bottom: 162 };

/**
 * @param {number} x
 * @param {number} y
 * @param {string} text
 * @param {string} anchor
 * @param {string} [style]
 */
export const chartText = (x, y, text, anchor, style) =>
    shape("text", { x, y, "text-anchor": anchor, "class": style }, text);

/**
 * @param {string} label
 * @param {number} max the top of the scale
 */
function chartFrame(label, max) {
    const viewBox = `0 0 ${CHART.width} ${CHART.height}`;
    const chart = shape("svg", { "class": "chart", viewBox, "role": "img", "aria-label": label });
    for (const value of [0, max / 2, max].filter(Number.isInteger)) {
        const y = CHART.bottom - ((CHART.bottom - CHART.top) * value) / max;
        chart.append(
            shape("line", { class: "rule", x1: CHART.left, x2: CHART.right, y1: y, y2: y }),
            chartText(CHART.left - 6, y + 4, formatCount(value), "end"),
        );
    }
    return chart;
}

/** @param {Section | undefined} histogram */
export function sparkline(histogram) {
    const counts = histogram?.series?.slice(2);
    if (!counts) return null;
    const max = Math.max(...counts);
    const d = counts
        .map((count, b) =>
            count > 0 ? `M${3 * b + 1} 18v${-Math.max((18 * count) / max, 2)}` : "",
        )
        .join("");
    const attributes = {
        "class": "spark",
        "viewBox": `0 0 ${3 * counts.length} 18`,
        "aria-hidden": true,
    };
    return shape("svg", attributes, shape("path", { d }));
}

/** @param {Section} histogram */
export function histogramChart(histogram) {
    const [low, high, ...counts] = histogram.series ?? [];
    const max = Math.max(...counts);
    const edge = (/** @type {number} */ b) => low * (high / low) ** (b / counts.length);
    const step = (CHART.right - CHART.left) / counts.length;
    const height = CHART.bottom - CHART.top;
    const chart = chartFrame(
        `Launches by duration, ${formatTime(low)} to ${formatTime(high)}`,
        max,
    );
    chart.append(chartText(0, 10, "launches", "start"));
    counts.forEach((count, b) => {
        const x = CHART.left + b * step;
        const size = count > 0 ? Math.max((height * count) / max, 2) : 0;
        const bin = shape(
            "g",
            "bin",
            shape("rect", { class: "reach", x, y: CHART.top, width: step, height }),
            shape("rect", {
                x: x + 1,
                y: CHART.bottom - size,
                width: step - 2,
                height: size,
                rx: 1,
            }),
        );
        const words = `${formatCount(count)} from ${formatTime(edge(b))} to ${formatTime(edge(b + 1))}`;
        chart.append(withTip(bin, () => words));
    });
    for (let b = 0; b <= counts.length; b += counts.length / 4) {
        const anchor = { 0: "start", [counts.length]: "end" }[b] ?? "middle";
        chart.append(
            chartText(CHART.left + b * step, CHART.bottom + 18, formatTime(edge(b)), anchor),
        );
    }
    chart.append(chartText(CHART.right, 10, "logarithmic scale of time", "end"));
    return chart;
}

/**
 * Marks the largest demand that admits more waves than the kernel has now.
 * @param {number} x
 * @param {number} y
 * @param {{next?: Cell, waves?: Cell}} step
 */
function nextStepMarks(x, y, { next, waves }) {
    const words = `next step: ${textOf(waves)} waves at ${textOf(next)}`;
    return [
        shape("circle", { class: "next-step", cx: x, cy: y, r: 5 }),
        shape("circle", { class: "next-step", cx: 135, cy: 7, r: 4 }),
        chartText(144, 11, words, "start", "strong"),
    ];
}

/** @param {Section} curve */
export function curveChart(curve) {
    const steps = curve.rows.map((row) => {
        const keys = ["up_to", "waves", "slots", "own", "next"];
        const [upTo, waves, slots, own, next] = keys.map((key) => cellOf(curve, row, key));
        return { upTo, waves, slots, own, next };
    });
    const widest = numberOf(steps[steps.length - 1].upTo) ?? 1;
    const slots = numberOf(steps[0].slots) ?? 1;
    const xOf = (/** @type {number | null} */ amount) =>
        CHART.left + ((CHART.right - CHART.left) * (amount ?? 0)) / widest;
    const chart = chartFrame(`Waves on a SIMD against ${curve.title}`, slots);
    chart.append(chartText(0, 10, "waves on a SIMD", "start"));
    const marks = [];
    let [from, labelled, d] = [CHART.left, 0, ""];
    for (const step of steps) {
        const to = xOf(numberOf(step.upTo));
        const y = CHART.bottom - ((CHART.bottom - CHART.top) * (numberOf(step.waves) ?? 0)) / slots;
        const area = shape("rect", {
            class: "step",
            x: from,
            y,
            width: to - from,
            height: CHART.bottom - y,
        });
        chart.append(
            withTip(area, () => `Up to ${textOf(step.upTo)}: ${textOf(step.waves)} waves`),
        );
        d += `${d ? "L" : "M"}${from} ${y}H${to}`;
        if (to - labelled > 10 + 6.5 * textOf(step.upTo).length) {
            chart.append(
                chartText(
                    to,
                    CHART.bottom + 18,
                    textOf(step.upTo),
                    to > CHART.right - 9 ? "end" : "middle",
                ),
            );
            labelled = to;
        }
        if (numberOf(step.own) !== null) {
            const x = xOf(numberOf(step.own));
            marks.push(
                shape("circle", { class: "own", cx: x, cy: y, r: 5 }),
                shape("circle", { class: "own", cx: CHART.right - 5, cy: 7, r: 5 }),
                chartText(
                    CHART.right - 14,
                    11,
                    `this kernel: ${textOf(step.own)}`,
                    "end",
                    "strong",
                ),
            );
        }
        if (numberOf(step.next) !== null) marks.push(...nextStepMarks(to, y, step));
        from = to;
    }
    chart.append(shape("path", { class: "curve", d }), ...marks);
    const remarks = [curve.caption, curve.footer].filter(Boolean).join(" ");
    return el("figure", "", el("figcaption", "", curve.title), chart, remark(remarks));
}
