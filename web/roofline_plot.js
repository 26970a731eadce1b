// A roofline to zoom and to pick from, for any page. It keeps `zoom` and `without` in the address.
import {
    addressItems,
    addressKey,
    namesNothing,
    setAddressKeys,
    untilPageIsLeft,
} from "./address.js";
import { button, el, prose, refill, remark, shape } from "./dom.js";
import { LEVEL_MARKERS, ROOF_CHART, paintRoofline, roofFrame } from "./roofline_paint.js";
import { RoofZoom, zoomByPointer } from "./roofline_zoom.js";
import { hideTip } from "./tooltip.js";

/** @import {Plot, Point, Section} from "./data.js" */

const ROOFLINE_KEYS =
    "Wheel or `W` `S` zoom · drag or `Shift`+arrows pan · click or arrows pick · `F` fit · `0` all";

/** @param {number} level */
export const levelMarker = (level) =>
    shape(
        "svg",
        { "class": `level-mark level-${level}`, "viewBox": "-8 -8 16 16", "aria-hidden": true },
        shape("path", { d: LEVEL_MARKERS[level] }),
    );

/**
 * Gives a row's point at a level, or else the one that stands for the row.
 * @param {Point[]} points
 * @param {number} row
 * @param {number} [level]
 */
export function pointOfRow(points, row, level) {
    const own = points.filter((point) => point.row === row);
    return own.find((point) => point.level === level) ?? own.find(({ isMain }) => isMain) ?? own[0];
}

/**
 * Gives the point that an arrow leads to: up and down go through the rows, the others through levels.
 * @param {Point[]} points
 * @param {Point | undefined} picked
 * @param {number[]} arrow
 */
function neighbourPoint(points, picked, [right, up]) {
    if (!picked) return pointOfRow(points, points[0]?.row);
    if (right) {
        const own = points.filter(({ row }) => row === picked.row);
        return own.sort((a, b) => a.at[0] - b.at[0])[own.indexOf(picked) + right] ?? picked;
    }
    const rows = [...new Set(points.map(({ row }) => row))];
    return pointOfRow(points, rows[rows.indexOf(picked.row) - up] ?? picked.row, picked.level);
}

/** @type {Record<string, number[]>} */
const ROOFLINE_ARROWS = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, 1],
    ArrowDown: [0, -1],
};

/**
 * Gives the plot's element, and `select`, which marks a row's point without calling `onPick`.
 * @param {Section} section of the kind "roofs"
 * @param {(point: Point | undefined) => void} onPick gets nothing when the pick is taken back
 * @param {string} [title]
 * @param {typeof ROOF_CHART} [size] about the pixels that it gets, so that its labels stay legible
 */
export function rooflinePlot(section, onPick, title = "Roofline", size = ROOF_CHART) {
    const plot = /** @type {Plot} */ (section.plot);
    const zoom = new RoofZoom(plot, roofFrame(plot, size));
    const askedZoom = addressKey("zoom");
    if (askedZoom && !zoom.restore(askedZoom)) namesNothing("zoom");
    const hidden = new Set(addressItems("without", Object.keys(plot.levels), String).map(Number));
    /** @type {Point | undefined} */
    let picked;
    const chart = shape("svg", {
        "class": "chart roofline",
        "viewBox": `0 0 ${size.width} ${size.height}`,
        "role": "application",
        "aria-label": title,
        "tabindex": 0,
    });
    const draw = () => {
        hideTip();
        chart.classList.toggle("is-zoomed", zoom.factor > 1);
        for (const [level, toggle] of switches)
            toggle.setAttribute("aria-pressed", `${!hidden.has(level)}`);
        refill(
            chart,
            paintRoofline(zoom, hidden, picked, (point) =>
                pick(point === picked ? undefined : point),
            ),
        );
    };
    const changed = () => {
        setAddressKeys({ zoom: zoom.text, without: [...hidden].sort().join() });
        draw();
    };
    const mark = (/** @type {Point | undefined} */ point) => {
        picked = point;
        if (point && !zoom.has(point.at)) zoom.moveTo(zoom.factor, point.at);
        if (point) hidden.delete(point.level);
        changed();
    };
    const pick = (/** @type {Point | undefined} */ point) => {
        mark(point);
        onPick(point);
    };
    const shown = () => plot.points.filter(({ level }) => !hidden.has(level));
    // Keys and buttons zoom in on the pick, or else on the hottest point in sight.
    const zoomBy = (/** @type {number} */ times) => {
        const target = [picked, ...shown()].find((point) => point && zoom.has(point.at));
        zoom.zoomBy(times, target?.at ?? zoom.middle);
    };
    const fit = () => {
        const own = shown().filter(({ row }) => !picked || row === picked.row);
        const positions = own.flatMap(({ at, ceiling }) => [at, [at[0], ceiling ?? at[1]]]);
        if (own.length > 0) zoom.fit(positions);
    };
    /** @type {Record<string, () => void>} */
    const moves = {
        "w": () => zoomBy(1.5),
        "+": () => zoomBy(1.5),
        "s": () => zoomBy(1 / 1.5),
        "-": () => zoomBy(1 / 1.5),
        "a": () => zoom.panBy([-0.2, 0]),
        "d": () => zoom.panBy([0.2, 0]),
        "f": fit,
        "0": () => zoomBy(0),
    };
    const onKey = (/** @type {KeyboardEvent} */ event) => {
        if (event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.target instanceof HTMLInputElement) return;
        // Elsewhere the arrows scroll the page.
        const hasFocus = element.contains(document.activeElement);
        const arrow = hasFocus && ROOFLINE_ARROWS[event.key];
        const move = arrow
            ? event.shiftKey && (() => zoom.panBy(arrow.map((step) => step / 5)))
            : moves[event.key.toLowerCase()];
        if (move) {
            move();
            changed();
        } else if (arrow) pick(neighbourPoint(shown(), picked, arrow));
        else if (hasFocus && event.key === "Escape") pick(undefined);
        else return;
        event.preventDefault();
    };
    const levels = [...new Set([...plot.points, ...plot.roofs].map(({ level }) => level))];
    const switches = new Map(
        levels
            .filter((level) => level >= 0)
            .sort()
            .map((level) => {
                const flip = () => {
                    if (!hidden.delete(level)) hidden.add(level);
                    changed();
                };
                const toggle = button(plot.levels[level], flip, { class: "switch" });
                toggle.prepend(levelMarker(level));
                return [level, toggle];
            }),
    );
    const zoomButtons = [
        ["+", "w", "Zoom in"],
        ["−", "s", "Zoom out"],
        ["Fit", "f", "Fit the pick, or all points"],
        ["All", "0", "Show the whole plot"],
    ].map(([label, key, hint]) => {
        const act = () => {
            moves[key]();
            changed();
        };
        return button(label, act, { title: hint });
    });
    const element = el(
        "div",
        "roofline-plot",
        el(
            "div",
            "toolbar",
            el("h2", "", title),
            switches.size > 1 && [...switches.values()],
            el("div", { "class": "chooser", "role": "group", "aria-label": "Zoom" }, zoomButtons),
        ),
        chart,
        el("p", "remark", prose(ROOFLINE_KEYS)),
        remark("Solid roofs were measured; dashed ones were not. A hollow point is in doubt."),
    );
    addEventListener("keydown", onKey, { signal: untilPageIsLeft() });
    zoomByPointer(chart, zoom, changed);
    draw();
    return {
        element,
        focus: () => chart.focus({ preventScroll: true }),
        /**
         * @param {number} row of the plot's table, from 0; -1 for none
         * @param {number} [level]
         */
        select(row, level) {
            const point = pointOfRow(plot.points, row, level);
            // The first pick comes from the address, which also says what is in sight.
            if (element.isConnected) return mark(point);
            picked = point;
            draw();
        },
    };
}
