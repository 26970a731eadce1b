// Paints the collectives in sight, each as its wait and then its transfer.
import { formatTime, roundStep } from "../format.js";

/**
 * @import {Call, RankTrack} from "./rank_tracks.js"
 * @typedef {object} RankTrackScene
 * @property {RankTrack[]} tracks
 * @property {number} from
 * @property {number} to
 * @property {Call | undefined} picked
 * @property {number | null} row the row of like calls that stands out
 * @typedef {(name: string) => string} Palette
 */

export const RANKS_RULER = 22;
const NARROW_PX = 2;

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Palette} colour
 * @param {RankTrackScene} scene
 */
function paintRankTrackTicks(pen, colour, { from, to }) {
    const { clientWidth, clientHeight } = pen.canvas;
    const step = Math.max(roundStep((110 * (to - from)) / clientWidth), 1);
    pen.font = "11px system-ui, sans-serif";
    for (let ns = Math.ceil(from / step) * step; ns <= to; ns += step) {
        const x = Math.round(((ns - from) / (to - from)) * clientWidth);
        pen.fillStyle = colour("line");
        pen.fillRect(x, 4, 1, clientHeight);
        pen.fillStyle = colour("faint");
        pen.fillText(formatTime(ns, step, Math.max(-from, to)), x + 4, 14);
    }
}

/**
 * Calls that share a pixel are painted once, with their waiting above their transfer.
 * @param {CanvasRenderingContext2D} pen
 * @param {Record<string, string>} inks
 * @param {RankTrackScene} scene
 * @param {RankTrack} track
 * @param {number} y
 * @param {number} height
 */
function paintRankTrack(pen, inks, { from, to, row, picked }, track, y, height) {
    const width = pen.canvas.clientWidth;
    const xOf = (/** @type {number} */ ns) =>
        Math.min(Math.max(((ns - from) / (to - from)) * width, -20), width + 20);
    const fill = (/** @type {string} */ name, /** @type {number[]} */ ...[x, top, w, h]) => {
        pen.fillStyle = inks[name];
        pen.fillRect(x, top, w, h);
    };
    /** @type {Map<number, {wait: number, length: number, isDim: boolean, ink: string}>} */
    const pixels = new Map();
    const inSight = track.shares.filter(
        ({ start, length }) => start <= to && start + length >= from,
    );
    for (const { call, start, length, wait, lateStart } of inSight) {
        const isDim = row !== null && call.row !== row;
        const ink = call.ranks > 1 ? "transfer" : "alone";
        const [left, right] = [xOf(start), xOf(start + length)];
        if (right - left < NARROW_PX) {
            const pixel = pixels.get(Math.floor(left)) ?? { wait: 0, length: 0, isDim, ink };
            pixel.wait += wait;
            pixel.length += Math.max(length, 1);
            pixel.isDim &&= isDim;
            pixels.set(Math.floor(left), pixel);
            continue;
        }
        const arrival = Math.min(xOf(start + wait), right - 1);
        const end = right - (right - left > 8 ? 1 : 0);
        pen.globalAlpha = isDim ? 0.2 : 1;
        const begun = Math.min(xOf(start + lateStart), arrival);
        fill("apart", left, y, begun - left, height);
        fill("wait", begun, y, arrival - begun, height);
        fill(ink, arrival, y, Math.max(end - arrival, 1), height);
    }
    for (const [x, { wait, length, isDim, ink }] of pixels) {
        pen.globalAlpha = isDim ? 0.2 : 1;
        fill(ink, x, y + (height * wait) / length, 1, height * (1 - wait / length));
        fill("wait", x, y, 1, (height * wait) / length);
    }
    let marked = -Infinity;
    for (const { call, start, length, wait } of inSight) {
        pen.globalAlpha = row !== null && call.row !== row ? 0.2 : 1;
        const [x, size] = [xOf(start + wait), Math.min(height / 2, 6)];
        const isWorthMark = call.longestWait * width >= NARROW_PX * (to - from) || call === picked;
        if (call.late.track === track.index && isWorthMark && x - marked > size) {
            marked = x;
            pen.fillStyle = inks.text;
            pen.beginPath();
            pen.moveTo(x - 1, y + height / 2);
            pen.lineTo(x - 1 - 1.5 * size, y + height / 2 - size);
            pen.lineTo(x - 1 - 1.5 * size, y + height / 2 + size);
            pen.fill();
        }
        if (call !== picked) continue;
        pen.strokeStyle = inks.text;
        pen.strokeRect(xOf(start) - 0.5, y - 0.5, xOf(start + length) - xOf(start) + 1, height + 1);
    }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {RankTrackScene} scene
 */
export function paintRankTracks(canvas, scene) {
    const pen = canvas.getContext("2d");
    if (!pen || canvas.clientWidth === 0) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
    const inks = Object.fromEntries(
        ["wait", "apart", "transfer", "alone", "text"].map((n) => [n, colour(n)]),
    );
    const pitch = (canvas.clientHeight - RANKS_RULER) / scene.tracks.length;
    const margin = Math.ceil(pitch / 9);
    paintRankTrackTicks(pen, colour, scene);
    for (const track of scene.tracks)
        paintRankTrack(
            pen,
            inks,
            scene,
            track,
            RANKS_RULER + track.index * pitch + margin,
            pitch - 2 * margin,
        );
}
