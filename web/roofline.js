// The roofline. A level of memory has its own marker as well as its colour.
import { addressKey } from "./address.js";
import { chartText } from "./charts.js";
import { textOf } from "./data.js";
import { button, card, el, refill, remark, shape } from "./dom.js";
import { formatPower } from "./format.js";
import { kernelOfRow } from "./kernels.js";
import { kernelLink } from "./names.js";
import { sectionCard, tableOf } from "./tables.js";
import { withTip } from "./tooltip.js";

/** @import {Page, Plot, Point, Roof, Row} from "./data.js" */

const PLOT = { width: 1160, height: 470, left: 64, right: 1146, top: 18, bottom: 422 };
const LEVELS = [
    { name: "HBM", marker: "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0" },
    { name: "L2", marker: "M-5.5-5.5h11v11h-11z" },
    { name: "vL1D", marker: "M0-7L7 5.5H-7z" },
    { name: "LDS", marker: "M0-7.5L7.5 0L0 7.5L-7.5 0z" },
];

/**
 * @param {Plot} plot
 * @param {number[]} position
 */
const onPlot = ({ low, high }, [x, y]) => [
    PLOT.left + ((PLOT.right - PLOT.left) * (x - low[0])) / (high[0] - low[0]),
    PLOT.bottom - ((PLOT.bottom - PLOT.top) * (y - low[1])) / (high[1] - low[1]),
];

/** @param {Plot} plot */
function plotAxes(plot) {
    const parts = [];
    for (let power = Math.ceil(plot.low[0]); power <= plot.high[0]; power++) {
        const [x] = onPlot(plot, [power, 0]);
        parts.push(
            shape("line", { class: "rule", x1: x, x2: x, y1: PLOT.top, y2: PLOT.bottom }),
            chartText(x, PLOT.bottom + 18, formatPower(power), "middle"),
        );
    }
    for (let power = Math.ceil(plot.low[1]); power <= plot.high[1]; power++) {
        const [, y] = onPlot(plot, [0, power]);
        parts.push(
            shape("line", { class: "rule", x1: PLOT.left, x2: PLOT.right, y1: y, y2: y }),
            chartText(PLOT.left - 8, y + 4, formatPower(power + 9), "end"),
        );
    }
    const upright = chartText(0, 0, plot.yUnit, "middle");
    upright.setAttribute("transform", `translate(12 ${PLOT.bottom / 2}) rotate(-90)`);
    return [
        ...parts,
        shape("path", {
            class: "axis",
            d: `M${PLOT.left} ${PLOT.top}V${PLOT.bottom}H${PLOT.right}`,
        }),
        chartText(
            (PLOT.left + PLOT.right) / 2,
            PLOT.height - 8,
            `Arithmetic intensity, ${plot.xUnit}`,
            "middle",
        ),
        upright,
    ];
}

/**
 * @param {Plot} plot
 * @param {Roof} roof
 */
function roofLine(plot, roof) {
    const [x1, y1] = onPlot(plot, roof.from);
    const [x2, y2] = onPlot(plot, roof.to);
    const isFlat = roof.level < 0;
    // Roofs that lie close together would have their labels in one place.
    const heightOf = (/** @type {Roof} */ { level, to }) =>
        onPlot(plot, [0, level < 0 ? to[1] : to[1] - to[0]])[1];
    const crowd = plot.roofs.filter(
        (other) => other.level < 0 === isFlat && Math.abs(heightOf(other) - heightOf(roof)) < 18,
    );
    const index = crowd.indexOf(roof);
    const length = Math.hypot(x2 - x1, y2 - y1);
    const label = isFlat
        ? chartText(
              x2 - 6 - 165 * index,
              Math.min(...crowd.map(heightOf)) - 6,
              roof.label,
              "end",
              "strong",
          )
        : chartText(Math.max(length - 90 - 120 * index, 110), -5, roof.label, "end", "strong");
    const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
    if (!isFlat) label.setAttribute("transform", `translate(${x1} ${y1}) rotate(${degrees})`);
    const line = shape("line", {
        class: roof.isMeasured ? "roof" : "roof assumed",
        x1,
        y1,
        x2,
        y2,
    });
    return withTip(
        shape("g", `level-${roof.level}`, line, label),
        () => `${roof.label}: ${roof.origin}`,
    );
}

/**
 * @param {Plot} plot
 * @param {Point} point
 * @param {(row: number) => void} select
 */
function pointMarker(plot, point, select) {
    const [x, y] = onPlot(plot, point.at);
    const marker = shape(
        "g",
        {
            "class": `point level-${point.level}${point.isDoubtful ? " doubt" : ""}`,
            "transform": `translate(${x} ${y})`,
            "tabindex": 0,
            "role": "button",
            "aria-label": point.description,
        },
        shape("path", { d: LEVELS[point.level].marker }),
        point.isMain && chartText(9, -7, `#${point.tag}`, "start", "strong"),
    );
    marker.addEventListener("click", () => select(point.row));
    marker.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        select(point.row);
    });
    return withTip(marker, () => point.description);
}

/**
 * Joins a kernel's points. The kernel has one rate, so they lie on a line.
 * @param {Plot} plot
 * @param {Point} main
 */
function pointThread(plot, main) {
    const positions = plot.points
        .filter(({ row }) => row === main.row)
        .map(({ at }) => onPlot(plot, at));
    return shape("path", { class: "thread", d: `M${positions.join("L")}` });
}

/**
 * @param {Plot} plot
 * @param {SVGElement} chart
 */
function levelSwitches(plot, chart) {
    return LEVELS.map(({ name, marker }, level) => {
        const toggle = button(
            name,
            () =>
                toggle.setAttribute(
                    "aria-pressed",
                    `${!chart.classList.toggle(`without-${level}`)}`,
                ),
            {
                "class": `switch level-${level}`,
                "aria-pressed": true,
            },
        );
        toggle.prepend(shape("svg", { viewBox: "-8 -8 16 16" }, shape("path", { d: marker })));
        return [...plot.points, ...plot.roofs].some((part) => part.level === level) && toggle;
    });
}

/** @param {Page} page */
export function rooflinePage({ sections: [roofs, table] }) {
    const plot = roofs.plot;
    if (!plot) return [];
    const chart = shape("svg", {
        "class": "chart roofline",
        "viewBox": `0 0 ${PLOT.width} ${PLOT.height}`,
        "role": "group",
        "aria-label": "Roofline",
    });
    const detail = el("p", { class: "detail", role: "status" });
    /** @type {HTMLTableRowElement[]} */
    const lines = [];
    // Without counters the rows are operators, whose names stand last.
    const hasKernels = table.columns.some((column) => column.type === "kernel");
    const purpose = hasKernels ? "follow one kernel through the levels" : "see its rates";
    const nameOf = (/** @type {Row} */ row) =>
        hasKernels
            ? kernelLink(kernelOfRow(table, row))
            : `${textOf(row.cells[row.cells.length - 1])}:`;
    let selected = -1;
    const select = (/** @type {number} */ row) => {
        selected = row === selected ? -1 : row;
        chart.classList.toggle("has-selection", selected >= 0);
        markers.forEach((marker, i) =>
            marker.setAttribute("aria-pressed", `${plot.points[i].row === selected}`),
        );
        lines.forEach((line, i) => line.classList.toggle("selected", i === selected));
        const point = plot.points.find((other) => other.row === selected && other.isMain);
        const numbers = point ? ` ${point.numbers}` : " has no point.";
        refill(
            detail,
            selected < 0
                ? `Choose a point or a row to ${purpose}.`
                : [nameOf(table.rows[selected]), numbers],
        );
    };
    const markers = plot.points.map((point) => pointMarker(plot, point, select));
    chart.append(
        ...plotAxes(plot),
        ...plot.points.filter(({ isMain }) => isMain).map((main) => pointThread(plot, main)),
        ...plot.roofs.map((roof) => roofLine(plot, roof)),
        ...markers,
    );
    const rows = tableOf(table, table.rows, (line, row) => {
        lines.push(line);
        line.addEventListener("click", () => select(table.rows.indexOf(row)));
        return line;
    });
    const asked = addressKey("kernel");
    select(table.rows.findIndex((row) => hasKernels && `${kernelOfRow(table, row)}` === asked));
    const legend = "Solid roofs were measured; dashed ones were not. A hollow point is in doubt.";
    return [
        plot.points.length === 0
            ? card("Roofline", remark(roofs.footer, "notice"))
            : card(
                  "",
                  el("div", "toolbar", el("h2", "", "Roofline"), levelSwitches(plot, chart)),
                  chart,
                  detail,
                  remark(`${legend} ${roofs.footer ?? ""}`),
              ),
        sectionCard(table, rows),
        sectionCard({ ...roofs, footer: undefined }),
    ];
}
