// Zooming, panning and selecting on the timeline, by pointer and by keyboard.
import { untilPageIsLeft } from "./address.js";
import { bandAt } from "./timeline_bands.js";
import { describeBand, describeBlock } from "./timeline_details.js";
import { GUTTER, RULER } from "./timeline_paint.js";
import { hideTip, showTip } from "./tooltip.js";
import { ROW_HEIGHT, blockEnd, blockField, firstBlockFrom, nearestBlock } from "./tracks.js";

/**
 * @import {Block, Track} from "./tracks.js"
 * @typedef {object} Viewer
 * @property {import("./timeline_paint.js").Scene} scene
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} scroller
 * @property {(from: number, to: number) => void} show
 * @property {() => void} reset
 * @property {() => void} repaint
 * @property {(block: Block | null, cursor?: import("./timeline_paint.js").Cursor) => void} select
 *     without a cursor, that goes to the block's start
 * @property {(track: Track, isAtTop?: boolean) => void} revealTrack
 * @property {(block: Block) => [number, number]} spanFor the span in sight, or if the block cannot
 *     be seen in that, another
 */

const REACH_PIXELS = 3;

/**
 * Gives the block of a track at a moment, or within a few pixels of it.
 * @param {Viewer} viewer
 * @param {Track} track
 * @param {number} ns
 */
function blockNear({ scene, canvas }, track, ns) {
    const block = nearestBlock(track, ns);
    const reach = (REACH_PIXELS * (scene.to - scene.from)) / (canvas.clientWidth - GUTTER);
    return block.distance <= reach ? block : null;
}

/**
 * @param {Viewer} viewer
 * @param {number} factor by which the span in sight grows
 * @param {number} [fixed] the time that stays in its place
 */
export function zoomBy({ scene, show }, factor, fixed) {
    const chosen = scene.cursor?.ns ?? NaN;
    const ns =
        fixed ??
        (chosen >= scene.from && chosen <= scene.to ? chosen : (scene.from + scene.to) / 2);
    const limited = Math.max(factor, 20 / (scene.to - scene.from));
    show(ns - (ns - scene.from) * limited, ns + (scene.to - ns) * limited);
}

/**
 * @param {Viewer} viewer
 * @param {number} share of the span in sight
 */
function panBy({ scene, show }, share) {
    const ns = share * (scene.to - scene.from);
    show(scene.from + ns, scene.to + ns);
}

/** @param {Viewer} viewer */
function zoomToSelection({ scene: { selected }, show }) {
    if (!selected) return;
    const start = selected.track.starts[selected.index];
    const length = Math.max(blockField(selected.track, selected.index, "length"), 10);
    show(start - length, start + 2 * length);
}

/**
 * Gives the cursor, or without one the upper left corner of what is in sight.
 * @param {Viewer} viewer
 */
export const readerPlace = ({ scene: { cursor, tracks, from }, scroller }) =>
    cursor ?? { track: tracks.find(({ top }) => top >= scroller.scrollTop) ?? tracks[0], ns: from };

/**
 * Selects the next block of the cursor's track, or the one before.
 * @param {Viewer} viewer
 * @param {number} step
 */
function moveAlong(viewer, step) {
    const { selected, cursor, from, to } = viewer.scene;
    const { track, ns } = readerPlace(viewer);
    const next = firstBlockFrom(track, ns) + (cursor && step < 0 ? -1 : 0);
    const wanted = selected ? selected.index + step : next;
    const index = Math.min(Math.max(wanted, 0), track.starts.length - 1);
    viewer.select({ track, index });
    const start = track.starts[index];
    if (start > to || track.reaches[index] < from)
        panBy(viewer, (start - from) / (to - from) - 0.5);
}

/**
 * Goes to another track at the same moment, whether or not it has a block there.
 * @param {Viewer} viewer
 * @param {number} step
 */
function moveAcross(viewer, step) {
    const { tracks, cursor } = viewer.scene;
    if (!cursor) return moveAlong(viewer, 1);
    const track = tracks[tracks.indexOf(cursor.track) + step];
    if (track) viewer.select(blockNear(viewer, track, cursor.ns), { track, ns: cursor.ns });
}

/**
 * The keys work wherever the focus is, but for a box that takes text.
 * @param {Viewer} viewer
 * @param {Record<string, (event: KeyboardEvent) => void>} more the page's own keys
 */
export function listenToKeys(viewer, more) {
    const zoomIn = () => zoomBy(viewer, 0.5);
    const zoomOut = () => zoomBy(viewer, 2);
    /** @type {typeof more} */
    const actions = {
        ...more,
        "w": zoomIn,
        "+": zoomIn,
        "=": zoomIn,
        "s": zoomOut,
        "-": zoomOut,
        "a": () => panBy(viewer, -0.2),
        "d": () => panBy(viewer, 0.2),
        "f": () => zoomToSelection(viewer),
        "0": viewer.reset,
        "arrowleft": () => moveAlong(viewer, -1),
        "arrowright": () => moveAlong(viewer, 1),
        "arrowup": () => moveAcross(viewer, -1),
        "arrowdown": () => moveAcross(viewer, 1),
        "escape": () => viewer.select(null),
    };
    const onKey = (/** @type {KeyboardEvent} */ event) => {
        if (event.target instanceof HTMLInputElement && event.target.type === "search") return;
        const act = actions[event.key.toLowerCase()];
        if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
        event.preventDefault();
        act(event);
    };
    addEventListener("keydown", onKey, { signal: untilPageIsLeft() });
}

/** @param {Viewer} viewer */
export function listenToPointer(viewer) {
    const { canvas, scene } = viewer;
    const tracksWidth = () => canvas.clientWidth - GUTTER;
    const timeAt = (/** @type {MouseEvent} */ event) =>
        scene.from + ((scene.to - scene.from) * (event.offsetX - GUTTER)) / tracksWidth();
    const trackAt = (/** @type {MouseEvent} */ event) => {
        const y = event.offsetY - RULER + scene.scrolled;
        if (event.offsetX < GUTTER || event.offsetY < RULER) return undefined;
        return scene.tracks.find(({ top }) => y >= top && y < top + ROW_HEIGHT);
    };
    const tipAt = (/** @type {MouseEvent} */ event) => {
        const track = trackAt(event);
        const block = track && blockNear(viewer, track, timeAt(event));
        const band = track && bandAt(scene.layers, track, timeAt(event));
        return block ? describeBlock(block, scene.names) : band && describeBand(band);
    };
    const selectAt = (/** @type {MouseEvent} */ event) => {
        const track = trackAt(event);
        const block = track && blockNear(viewer, track, timeAt(event));
        const ns = Math.round(timeAt(event));
        if (!block)
            return viewer.select(
                null,
                track && bandAt(scene.layers, track, ns) ? { track, ns } : undefined,
            );
        const within = Math.max(Math.min(ns, blockEnd(block) - 1), track.starts[block.index]);
        viewer.select(block, { track, ns: within });
    };
    /** @type {{x: number, hasMoved: boolean} | null} */
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        drag = { x: event.clientX, hasMoved: false };
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
        const tip = drag ? null : tipAt(event);
        if (tip) showTip(event.clientX, event.clientY, tip);
        else hideTip();
        if (!drag || (!drag.hasMoved && Math.abs(event.clientX - drag.x) < 4)) return;
        panBy(viewer, (drag.x - event.clientX) / tracksWidth());
        drag = { x: event.clientX, hasMoved: true };
    });
    canvas.addEventListener("pointerup", (event) => {
        if (drag && !drag.hasMoved) selectAt(event);
        drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", hideTip);
    canvas.addEventListener("dblclick", () => zoomToSelection(viewer));
    const onWheel = (/** @type {WheelEvent} */ event) => {
        if (event.offsetX < GUTTER) return; // over the labels it scrolls the tracks
        event.preventDefault();
        hideTip();
        const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
            panBy(viewer, (pixels * (event.deltaX || event.deltaY)) / tracksWidth());
        else zoomBy(viewer, 2 ** ((pixels * event.deltaY) / 240), timeAt(event));
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
}
