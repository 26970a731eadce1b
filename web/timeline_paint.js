// Paints the visible part of the timeline. The cost is bounded by the blocks in sight.
import { formatTime, roundStep } from "./format.js";
import { paintLayer } from "./timeline_bands.js";
import { COLOURS, ROW_HEIGHT, blockEnd, blockField, firstBlockFrom } from "./tracks.js";

/**
 * @import {Block, BlockName, Track} from "./tracks.js"
 * @typedef {{track: Track, ns: number}} Cursor where Up and Down go on from
 * @typedef {object} Scene
 * @property {Track[]} tracks
 * @property {BlockName[]} names
 * @property {number} from
 * @property {number} to
 * @property {number} scrolled pixels of tracks above the top
 * @property {import("./timeline_bands.js").Layer[]} layers
 * @property {Cursor | null} cursor
 * @property {Block | null} selected
 * @property {Block[]} linked what launched the selection, or what it launched
 * @property {Set<number> | null} marked the names that stand out, if any do
 * @typedef {object} Easel
 * @property {CanvasRenderingContext2D} pen
 * @property {number} width
 * @property {number} height
 * @property {number} left where the tracks begin
 * @property {number} scale pixels for a nanosecond
 * @property {(name: string) => string} colour
 * @property {(test: (track: Track) => boolean) => {y: number, height: number}[]} strips the runs
 *     of tracks in sight that pass a test
 */

export const GUTTER = 156;
export const RULER = 26;
const MATCH_WIDTH = 3;
const LINKS_DRAWN = 8;
const FONT = "system-ui, sans-serif";

/**
 * @param {Easel} easel
 * @param {Scene} scene
 */
function paintRuler({ pen, width, height, scale, colour }, { from, to }) {
    const step = Math.max(roundStep(110 / scale), 1);
    pen.clearRect(0, 0, width, RULER);
    pen.font = `11px ${FONT}`;
    pen.globalCompositeOperation = "destination-over";
    for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
        const x = Math.round(GUTTER + (tick * step - from) * scale);
        pen.fillStyle = colour("line");
        pen.fillRect(x, 6, 1, height);
        pen.fillStyle = colour("faint");
        pen.fillText(formatTime(tick * step, step, Math.max(-from, to)), x + 5, RULER / 2);
    }
    pen.globalCompositeOperation = "source-over";
    pen.fillStyle = colour("line");
    pen.fillRect(0, RULER - 1, width, 1);
}

/**
 * @param {Easel} easel
 * @param {Track} track
 * @param {number} y
 */
function paintSource({ pen, width, colour }, { section }, y) {
    if (section.title === undefined) return;
    pen.fillStyle = colour("line");
    if (y > RULER + 14) pen.fillRect(0, y - 7, width, 1);
    pen.font = `600 12px ${FONT}`;
    pen.fillStyle = colour("text");
    pen.fillText([section.caption, section.id].filter(Boolean).join(" · "), 2, y + 7, GUTTER - 10);
    pen.font = `11px ${FONT}`;
    pen.fillStyle = colour("faint");
    pen.fillText(section.title, 2, y + 21, GUTTER - 10);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} width
 */
function paintLabel(pen, text, x, y, width) {
    const fitting = Math.floor((width - 8) / pen.measureText("0").width);
    pen.fillText(
        text.length > fitting ? `${text.slice(0, fitting - 1)}…` : text,
        x + 4,
        y + ROW_HEIGHT / 2,
        width - 6,
    );
}

/**
 * Blocks that share a pixel are painted once, as high as they keep it busy, so that idle time
 * shows at any zoom. Matches of the search that are too short to see get a pin.
 * @param {Easel} easel
 * @param {Scene} scene
 * @param {Track} track
 * @param {number} y
 */
function paintTrack({ pen, width, scale, colour }, { from, to, names, marked }, track, y) {
    const isKernels = track.section.role === "kernel-track";
    const palette = Array.from({ length: COLOURS + 1 }, (_, i) =>
        colour(isKernels ? `series-${i}` : (track.section.role ?? "")),
    );
    const ink = colour(isKernels ? "on-series" : "text");
    const full = ROW_HEIGHT - 2;
    const paint = (
        /** @type {number} */ name,
        /** @type {number} */ x,
        /** @type {number} */ size,
        /** @type {number} */ busy,
    ) => {
        const height = Math.max(full * Math.min(busy, 1), 4);
        pen.globalAlpha = marked && !marked.has(name) ? 0.2 : 1;
        pen.fillStyle = palette[names[name].colour];
        pen.fillRect(x, y + full - height, size, height);
    };
    const isSparse = firstBlockFrom(track, to) - firstBlockFrom(track, from) < width / 8;
    const pixel = { x: -1, busy: 0, name: 0, weight: 0, count: 0 };
    const flush = () => {
        if (pixel.count > 0) paint(pixel.name, pixel.x, 1, isSparse ? 1 : pixel.busy);
        pixel.busy = pixel.weight = pixel.count = 0;
    };
    /** @type {Set<number>} */
    const pins = new Set();
    pen.font = `11px ${FONT}`;
    for (
        let i = firstBlockFrom(track, from);
        i < track.starts.length && track.starts[i] <= to;
        i++
    ) {
        const [length, name, count] = [
            blockField(track, i, "length"),
            blockField(track, i, "name"),
            blockField(track, i, "count"),
        ];
        const busy = count > 1 ? blockField(track, i, "busy") : length;
        const x = GUTTER + Math.max(track.starts[i] - from, 0) * scale;
        const size = GUTTER + (Math.min(track.starts[i] + length, to) - from) * scale - x;
        if (size >= 0 && size < 2 * MATCH_WIDTH && marked?.has(name))
            pins.add(Math.round(x + size / 2));
        if (size >= 1) {
            paint(name, x, size > 3 ? size - 1 : size, busy / length);
            pen.fillStyle = count > 1 ? colour("text") : ink;
            if (size > 34)
                paintLabel(pen, count > 1 ? `${count} merged` : names[name].text(), x, y - 1, size);
        } else if (size >= 0) {
            if (Math.floor(x) !== pixel.x) flush();
            if (busy >= pixel.weight) [pixel.name, pixel.weight] = [name, busy];
            pixel.x = Math.floor(x);
            pixel.busy += busy * scale;
            pixel.count += count;
        }
    }
    flush();
    pen.globalAlpha = 1;
    pen.fillStyle = colour("match");
    for (const x of pins) pen.fillRect(x - 1, y - 1, MATCH_WIDTH, ROW_HEIGHT);
}

/**
 * Outlines the selection and what is linked to it, with a line between them, and shows the moment.
 * @param {Easel} easel
 * @param {Scene} scene
 */
function paintSelection({ pen, width, height, scale, colour }, scene) {
    const { from, scrolled, selected, cursor } = scene;
    if (!cursor) return;
    const xOf = (/** @type {number} */ ns) => GUTTER + (ns - from) * scale;
    const yOf = (/** @type {Track} */ track) => RULER + track.top - scrolled;
    // A canvas drops shapes that reach millions of pixels beyond it.
    const nearX = (/** @type {number} */ ns) => Math.min(Math.max(xOf(ns), -1e5), 1e5);
    const outline = (/** @type {Block} */ block) => {
        const left = nearX(block.track.starts[block.index]);
        pen.strokeRect(
            left - 1,
            yOf(block.track) - 1,
            nearX(blockEnd(block)) - left + 2,
            ROW_HEIGHT,
        );
    };
    pen.save();
    pen.beginPath();
    pen.rect(GUTTER - 2, RULER, width, height);
    pen.clip();
    pen.fillStyle = colour("faint");
    for (let y = RULER; y < height; y += 6) pen.fillRect(Math.round(nearX(cursor.ns)), y, 1, 3);
    pen.strokeStyle = colour("accent");
    pen.lineWidth = 1.5;
    const shown = new Set(scene.tracks);
    const all = scene.linked.filter(({ track }) => shown.has(track));
    // Lines to all the kernels of a graph would hide the tracks, so many are underlined instead.
    const isMany = all.length > LINKS_DRAWN;
    const linked = isMany ? [all[0], all[all.length - 1]] : all;
    pen.fillStyle = colour("accent");
    for (const block of isMany ? all : []) {
        const [left, right] = [nearX(block.track.starts[block.index]), nearX(blockEnd(block))];
        if (right >= GUTTER && left <= width)
            pen.fillRect(left, yOf(block.track) + ROW_HEIGHT - 1, Math.max(right - left, 1), 3);
    }
    for (const block of linked) {
        outline(block);
        // One line is enough for a call and the operator around it.
        if (block.track.thread >= 0 && block !== linked[0]) continue;
        pen.beginPath();
        for (const { track, index } of selected ? [selected, block] : [])
            pen.lineTo(
                nearX(track.starts[index]),
                yOf(track) + (track.thread < 0 ? ROW_HEIGHT : 0),
            );
        pen.stroke();
    }
    pen.strokeStyle = colour("text");
    pen.lineWidth = 2;
    pen.beginPath();
    if (selected) outline(selected);
    else pen.arc(nearX(cursor.ns), yOf(cursor.track) + ROW_HEIGHT / 2 - 1, 4, 0, 2 * Math.PI);
    pen.stroke();
    pen.restore();
}

/**
 * @param {Scene} scene
 * @param {number} height
 * @param {(track: Track) => boolean} test
 */
function stripsOfTracks({ tracks, scrolled }, height, test) {
    /** @type {{y: number, height: number}[]} */
    const strips = [];
    tracks.forEach((track, t) => {
        const y = RULER + track.top - scrolled - 5;
        const last = strips.at(-1);
        if (!test(track) || y < -ROW_HEIGHT || y > height) return;
        if (last && test(tracks[t - 1])) last.height = y + ROW_HEIGHT + 8 - last.y;
        else strips.push({ y, height: ROW_HEIGHT + 8 });
    });
    return strips;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paintTimeline(canvas, scene) {
    const { clientWidth: width, clientHeight: height } = canvas;
    const pen = canvas.getContext("2d");
    if (!pen || width <= GUTTER) return;
    const style = getComputedStyle(canvas);
    /** @type {Easel} */
    const easel = {
        pen,
        width,
        height,
        left: GUTTER,
        scale: (width - GUTTER) / (scene.to - scene.from),
        colour: (name) => style.getPropertyValue(`--${name}`),
        strips: (test) => stripsOfTracks(scene, height, test),
    };
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    pen.font = `11px ${FONT}`;
    for (const layer of scene.layers) paintLayer(easel, scene, layer);
    for (const track of scene.tracks) {
        const y = RULER + track.top - scene.scrolled;
        if (y < -ROW_HEIGHT || y > height) continue;
        paintSource(easel, track, y);
        paintTrack(easel, scene, track, y);
    }
    paintSelection(easel, scene);
    paintRuler(easel, scene);
}
