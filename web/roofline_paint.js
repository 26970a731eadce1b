// Draws what is in sight of a roofline. A level of memory has its own marker as well as its colour.
import { chartText } from "./charts.js";
import { shape } from "./dom.js";
import { formatPower, roundStep } from "./format.js";
import {
    LabelPlacer,
    ROOF_LABEL_HEIGHT,
    roofLabelWidth,
    stackedHeights,
} from "./roofline_labels.js";
import { withTip } from "./tooltip.js";

/** @import {Plot, Point, Roof} from "./data.js" */
/** @import {MarkerBox} from "./roofline_labels.js" */
/** @import {RoofZoom} from "./roofline_zoom.js" */

export const ROOF_CHART = { width: 830, height: 500 };
export const LEVEL_MARKERS = [
    "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "M-5.5-5.5h11v11h-11z",
    "M0-7L7 5.5H-7z",
    "M0-7.5L7.5 0L0 7.5L-7.5 0z",
];
const ROOF_LEADER = 16;
/** So many of the rows in sight are drawn large, and so many may get a label. */
export const HOT_POINTS = 8;
const TAGGED_POINTS = 60;

/**
 * Leaves room on the right for the labels of the flat roofs.
 * @param {Plot} plot
 * @param {typeof ROOF_CHART} size
 */
export function roofFrame({ roofs }, { width, height }) {
    const widths = roofs.map(({ level, label }) => (level < 0 ? roofLabelWidth(label) : 0));
    const right = width - ROOF_LEADER - Math.max(0, ...widths);
    return { left: 62, right, top: 10, bottom: height - 42 };
}

/**
 * Gives the ticks of a logarithmic axis: powers of ten, or round numbers once few are in sight.
 * @param {number} low
 * @param {number} high
 * @param {number} unit the power of ten that a value of 1 stands for
 */
function logTicks(low, high, unit) {
    const values = [];
    if (high - low < 0.8) {
        const step = roundStep((10 ** high - 10 ** low) / 7);
        for (let n = Math.ceil(10 ** low / step); n * step <= 10 ** high; n++)
            values.push(n * step);
    } else {
        const leads = high - low < 3 ? [1, 2, 5] : [1];
        for (let power = Math.floor(low); power <= high; power += Math.ceil((high - low) / 12))
            values.push(...leads.map((lead) => lead * 10 ** power));
    }
    return values
        .map((value) => ({ at: Math.log10(value), text: tickText(value * 10 ** unit) }))
        .filter(({ at }) => at >= low && at <= high);
}

/** @param {number} value */
function tickText(value) {
    const power = 3 * Math.floor(Math.log10(value) / 3 + 1e-9);
    const rounded = (/** @type {number} */ number) => Number(number.toPrecision(6));
    if (value < 0.001 || power > 18) return rounded(value).toExponential();
    if (power <= 0) return `${rounded(value)}`;
    return `${rounded(value / 10 ** power)}${formatPower(power).slice(1)}`;
}

/** @param {RoofZoom} zoom */
function roofAxes(zoom) {
    const { plot, low, high } = zoom;
    const { left, right, top, bottom } = zoom.frame;
    const across = logTicks(low[0], high[0], 0).flatMap(({ at, text }) => {
        const [x] = zoom.pixelOf([at, 0]);
        return [
            shape("line", { class: "rule", x1: x, x2: x, y1: top, y2: bottom }),
            chartText(x, bottom + 16, text, "middle"),
        ];
    });
    const upward = logTicks(low[1], high[1], 9).flatMap(({ at, text }) => {
        const [, y] = zoom.pixelOf([0, at]);
        return [
            shape("line", { class: "rule", x1: left, x2: right, y1: y, y2: y }),
            chartText(left - 6, y + 4, text, "end"),
        ];
    });
    const upright = chartText(0, 0, plot.yUnit, "middle");
    upright.setAttribute("transform", `translate(11 ${bottom / 2}) rotate(-90)`);
    const title = `Arithmetic intensity, ${plot.xUnit}`;
    return [
        ...across,
        ...upward,
        shape("path", { class: "axis", d: `M${left} ${top}V${bottom}H${right}` }),
        chartText((left + right) / 2, bottom + 36, title, "middle"),
        upright,
    ];
}

/**
 * Gives the pixels at which a roof comes into sight and leaves it, if it does.
 * @param {RoofZoom} zoom
 * @param {Roof} roof
 */
function roofEnds(zoom, { level, from, to }) {
    const slope = level < 0 ? 0 : 1;
    const height = from[1] - slope * from[0];
    const { low, high } = zoom;
    const first = Math.max(from[0], low[0], slope ? low[1] - height : -Infinity);
    const last = Math.min(to[0], high[0], slope ? high[1] - height : Infinity);
    if (first >= last || (!slope && (height < low[1] || height > high[1]))) return undefined;
    return [first, last].map((x) => zoom.pixelOf([x, height + slope * x]));
}

/**
 * @param {string} text
 * @param {number} x
 * @param {number} y of the middle of the letters
 * @param {"start" | "middle"} anchor
 * @param {string} style
 */
const roofLabel = (text, x, y, anchor, style) =>
    chartText(x, y + 4, text, anchor, `label ${style}`);

/**
 * A slope has its label on it. Flat roofs often lie within a pixel, so theirs stand at their ends.
 * @param {RoofZoom} zoom
 * @param {Roof[]} roofs
 * @param {LabelPlacer} placer
 */
function roofShapes(zoom, roofs, placer) {
    const seen = roofs.flatMap((roof) => {
        const ends = roofEnds(zoom, roof);
        return ends ? [{ roof, from: ends[0], to: ends[1] }] : [];
    });
    placer.lines = seen.map(({ from, to }) => [from, to]);
    const flats = seen.filter(({ roof }) => roof.level < 0).sort((a, b) => a.to[1] - b.to[1]);
    const heights = stackedHeights(
        flats.map(({ to }) => to[1]),
        zoom.frame,
    );
    const labelsOf = (/** @type {(typeof seen)[0]} */ line) => {
        const { roof, from, to } = line;
        if (roof.level < 0) {
            const [x, y] = [to[0] + ROOF_LEADER, heights[flats.indexOf(line)]];
            return [
                shape("path", { class: "leader", d: `M${to}L${x - 3} ${y}` }),
                roofLabel(roof.label, x, y, "start", "of-roof"),
            ];
        }
        const [width, height] = [roofLabelWidth(roof.label) + 4, ROOF_LABEL_HEIGHT - 3];
        const place = placer.onLine(from, to, width);
        if (!place) return [];
        const degrees = (Math.atan2(to[1] - from[1], to[0] - from[0]) * 180) / Math.PI;
        return shape(
            "g",
            { transform: `translate(${place.x} ${place.y}) rotate(${degrees})` },
            shape("rect", { class: "backing", x: -width / 2, y: -height / 2, width, height }),
            roofLabel(roof.label, 0, 0, "middle", "of-roof"),
        );
    };
    const group = (/** @type {Roof} */ roof, /** @type {SVGElement | SVGElement[]} */ parts) =>
        withTip(
            shape("g", { "class": `level-${roof.level}`, "data-roof": roof.label }, parts),
            () => `${roof.label}: ${roof.origin}`,
        );
    const lines = seen.map(({ roof, from, to }) =>
        group(
            roof,
            shape("path", {
                class: roof.isMeasured ? "roof" : "roof assumed",
                d: `M${from}L${to}`,
            }),
        ),
    );
    return [...lines, ...seen.map((line) => group(line.roof, labelsOf(line)))];
}

/**
 * Joins the points of the picked row, and the picked point to the roof above it.
 * @param {RoofZoom} zoom
 * @param {Point[]} points
 * @param {Point} picked
 */
function pickedThreads(zoom, points, picked) {
    const inSight = (/** @type {number[]} */ position) =>
        zoom.pixelOf(position.map((at, i) => Math.min(Math.max(at, zoom.low[i]), zoom.high[i])));
    if (!points.some(({ row, at }) => row === picked.row && zoom.has(at))) return [];
    const ends = points.filter(({ row }) => row === picked.row).map(({ at }) => inSight(at));
    const rise = picked.ceiling === undefined ? [] : [picked.at, [picked.at[0], picked.ceiling]];
    return [
        shape("path", { class: "thread", d: `M${ends.join("L")}` }),
        rise.length > 0 &&
            zoom.has(picked.at) &&
            shape("path", { class: "rise", d: `M${rise.map(inSight).join("L")}` }),
    ];
}

/**
 * Gives all shapes from the bottom up. The rows come by falling time, so the first lie on top.
 * @param {RoofZoom} zoom
 * @param {Set<number>} hidden levels
 * @param {Point | undefined} picked
 * @param {(point: Point) => void} pick
 */
export function paintRoofline(zoom, hidden, picked, pick) {
    const shown = zoom.plot.points.filter(({ level }) => !hidden.has(level));
    const rankOf = (/** @type {Point} */ point) =>
        point.row === picked?.row ? -1 - Number(point === picked) : point.row;
    const points = shown
        .filter(({ at }) => zoom.has(at))
        .sort((a, b) => rankOf(a) - rankOf(b) || Number(!a.isMain) - Number(!b.isMain));
    const rows = [...new Set(points.map(({ row }) => row))];
    const hot = new Set(rows.slice(0, HOT_POINTS));
    /** @type {MarkerBox[]} */
    const boxes = points.map(({ row, at }, i) => {
        const [x, y] = zoom.pixelOf(at);
        const isFirst = row === picked?.row || row !== points[i - 1]?.row;
        const size = hot.has(row) ? (isFirst ? 14 : 10) : isFirst ? 9 : 7;
        return { row, x, y, width: size, height: size };
    });
    const placer = new LabelPlacer(zoom.frame, boxes);
    const roofs = zoom.plot.roofs.filter(({ level }) => !hidden.has(level));
    const threads = picked ? pickedThreads(zoom, shown, picked) : [];
    const under = [...roofAxes(zoom), ...threads, ...roofShapes(zoom, roofs, placer)];
    const markers = points.map((point, i) => {
        const { x, y, width } = boxes[i];
        const marker = shape("path", {
            "class": `point level-${point.level}`,
            "d": LEVEL_MARKERS[point.level],
            "transform": `translate(${x} ${y}) scale(${width / 12})`,
            "data-row": point.row,
        });
        marker.classList.toggle("doubt", Boolean(point.isDoubtful));
        marker.classList.toggle("minor", picked ? point.row !== picked.row : width < 14);
        marker.classList.toggle("picked", point === picked);
        marker.addEventListener("click", () => pick(point));
        return withTip(marker, () => point.description);
    });
    const hotBoxes = boxes.filter(({ row }) => hot.has(row));
    const tags = rows.slice(0, TAGGED_POINTS).flatMap((row) => {
        const i = points.findIndex((point) => point.row === row);
        const [text, box] = [`#${points[i].tag}`, boxes[i]];
        const width = roofLabelWidth(text);
        // Amid a crowd, the label of a hot row covers the markers of cold ones.
        const place =
            placer.beside(box, width, hot.has(row)) ??
            (hot.has(row) && placer.beside(box, width, false, hotBoxes));
        if (!place) return [];
        const label = roofLabel(text, place.x, place.y, "middle", "of-point");
        label.classList.toggle("minor", picked ? row !== picked.row : !hot.has(row));
        label.dataset.row = `${row}`;
        label.addEventListener("click", () => pick(points[i]));
        const d = place.leadsTo && `M${box.x} ${box.y}L${place.leadsTo}`;
        under.push(...(d ? [shape("path", { class: "leader", d })] : []));
        return [label];
    });
    return [...under, ...markers.reverse(), ...tags];
}
