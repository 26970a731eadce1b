// The bands behind the tracks: what a finding is about, and time that only looks idle.
import { firstBlockFrom, unpackSpans } from "./tracks.js";

/**
 * @import {Section} from "./data.js"
 * @import {Easel, Scene} from "./timeline_paint.js"
 * @import {Spans, Track} from "./tracks.js"
 * @typedef {Spans & {track: Track}} GpuBands the track is the first of the GPU
 * @typedef {{section: Section, gpus: GpuBands[]}} Layer
 */

const BAND = { size: 4, count: 2, covered: 3 };
const TILE = 8;
const EDGE = 4;

/** @type {Record<string, number[][]>} the lines of each pattern's tile */
const HATCHES = {
    apart: [[0, TILE, TILE, 0]],
    missing: [
        [0, TILE, TILE, 0],
        [0, 0, TILE, TILE],
    ],
    filtered: [[0, 3.5, TILE, 3.5]],
};

/**
 * @param {Section} section as src/report/pages/timeline_bands.h lays it out
 * @param {Track[]} tracks
 * @returns {Layer}
 */
export function unpackLayer(section, tracks) {
    const series = section.series ?? [];
    const gpus = [];
    for (let at = 0; at < series.length; at += 2 + BAND.size * series[at + 1]) {
        const own = series.slice(at + 2, at + 2 + BAND.size * series[at + 1]);
        if (own.length > 0)
            gpus.push({ ...unpackSpans(own, BAND.size), track: tracks[series[at]] });
    }
    return { section, gpus };
}

/**
 * Each rank has its own clock, so the times of two have no order.
 * @param {{track: Track, start: number}} a
 * @param {{track: Track, start: number}} b
 */
export const byRankAndStart = (a, b) => a.track.rank - b.track.rank || a.start - b.start;

/**
 * Lists the bands of all GPUs.
 * @param {Layer} layer
 */
export const bandsOfLayer = ({ gpus }) =>
    gpus
        .flatMap(({ track, starts, reaches }) =>
            Array.from(starts, (start, i) => ({ track, start, end: reaches[i] })),
        )
        .sort(byRankAndStart);

/**
 * @param {Track} track
 * @param {GpuBands} bands
 */
const isOfGpu = (track, bands) =>
    track.thread < 0 && track.rank === bands.track.rank && track.gpu === bands.track.gpu;

/**
 * Finds the band at a moment of a GPU's track. The last layer lies on top.
 * @param {Layer[]} layers
 * @param {Track} track
 * @param {number} ns
 */
export function bandAt(layers, track, ns) {
    for (const { section, gpus } of [...layers].reverse()) {
        const bands = gpus.find((own) => isOfGpu(track, own));
        const i = bands ? firstBlockFrom(bands, ns) : 0;
        if (bands && bands.starts[i] <= ns) {
            const [start, count] = [bands.starts[i], bands.series[BAND.size * i + BAND.count]];
            return { section, start, length: bands.reaches[i] - start, count };
        }
    }
    return null;
}

/**
 * Gives the bands in sight in pixels from the left of the tracks, each with the share of it that
 * they cover. Those within one pixel become one.
 * @param {GpuBands} bands
 * @param {Scene} scene
 * @param {number} scale pixels for a nanosecond
 */
function bandColumns(bands, { from, to }, scale) {
    /** @type {{x: number, size: number, share: number}[]} */
    const columns = [];
    const { starts, reaches, series } = bands;
    for (let i = firstBlockFrom(bands, from); i < starts.length && starts[i] <= to; i++) {
        const x = Math.max(starts[i] - from, 0) * scale;
        const size = (Math.min(reaches[i], to) - from) * scale - x;
        const isMerged = series[BAND.size * i + BAND.count] > 1;
        const share = isMerged
            ? series[BAND.size * i + BAND.covered] / (reaches[i] - starts[i])
            : 1;
        const last = columns.at(-1);
        if (size >= 1) columns.push({ x, size, share });
        else if (last?.size === 1 && last.x === Math.floor(x)) last.share += share * size;
        else columns.push({ x: Math.floor(x), size: 1, share: share * size });
    }
    return columns;
}

/**
 * @param {Easel} easel
 * @param {string} key of the layer
 */
function bandFill({ pen, colour }, key) {
    const tile = Object.assign(document.createElement("canvas"), { width: TILE, height: TILE });
    const tilePen = tile.getContext("2d");
    if (!tilePen || !HATCHES[key]) return colour(`${key}-band`);
    tilePen.fillStyle = colour(`${key}-band`);
    tilePen.fillRect(0, 0, TILE, TILE);
    tilePen.strokeStyle = colour(`${key}-hatch`);
    for (const [x, y, toX, toY] of HATCHES[key]) {
        tilePen.moveTo(x, y);
        tilePen.lineTo(toX, toY);
    }
    tilePen.stroke();
    return pen.createPattern(tile, "repeat") ?? "";
}

/**
 * Paints a layer behind each GPU's tracks, and faintly behind the threads of its rank, where the
 * reader looks for the cause.
 * @param {Easel} easel
 * @param {Scene} scene
 * @param {Layer} layer
 */
export function paintLayer(easel, scene, { section, gpus }) {
    const { pen, colour, left, scale } = easel;
    const fill = bandFill(easel, section.key ?? "");
    // Edges keep a finding's bands from being taken for kernels.
    const edge = section.key === "finding" && colour("finding-edge");
    for (const bands of gpus) {
        const columns = bandColumns(bands, scene, scale);
        const own = easel.strips((track) => isOfGpu(track, bands));
        const hosts = easel.strips((track) => track.thread >= 0 && track.rank === bands.track.rank);
        for (const strip of [...own, ...hosts])
            for (const { x, size, share } of columns) {
                pen.globalAlpha = (own.includes(strip) ? 1 : 0.45) * Math.min(0.3 + 0.7 * share, 1);
                pen.fillStyle = fill;
                pen.fillRect(left + x, strip.y, size, strip.height);
                if (!edge || !own.includes(strip)) continue;
                pen.fillStyle = edge;
                pen.fillRect(left + x, strip.y, size, EDGE);
                pen.fillRect(left + x, strip.y + strip.height - EDGE, size, EDGE);
            }
        pen.globalAlpha = 1;
        if (!section.title || own.length === 0) continue;
        const width = pen.measureText(section.title).width + 8;
        for (const { x, size, share } of columns) {
            if (size < width + 8 || share < 1) continue;
            pen.fillStyle = colour("card");
            pen.fillRect(left + x + (size - width) / 2, own[0].y + 7, width, 16);
            pen.fillStyle = colour("text");
            pen.fillText(section.title, left + x + (size - width) / 2 + 4, own[0].y + 15);
        }
    }
}
