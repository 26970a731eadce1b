// Zooming, panning and picking among the collectives, by pointer and by keyboard.
import { hideTip, showTip } from "../tooltip.js";
import { shareNear } from "./rank_tracks.js";
import { RANKS_RULER } from "./rank_tracks_paint.js";

/**
 * @import {Call, RankTrack, Share} from "./rank_tracks.js"
 * @typedef {object} RankTrackViewer
 * @property {import("./rank_tracks_paint.js").RankTrackScene} scene
 * @property {HTMLCanvasElement} canvas
 * @property {(from: number, to: number) => void} show
 * @property {() => void} showAll
 * @property {() => void} fit the picked call
 * @property {(call: Call | undefined) => void} pick
 * @property {(by: number) => void} step to another call in the order of time
 * @property {(track: RankTrack, share: Share) => import("../dom.js").Child[]} describe
 */

/**
 * Changes the span in sight around a point, which by default is the picked call or the middle.
 * @param {RankTrackViewer} viewer
 * @param {number} factor
 * @param {number} [around]
 */
export function scaleRankTracks({ scene: { from, to, picked }, show }, factor, around) {
    around ??= picked && picked.to > from && picked.to < to ? picked.to : (from + to) / 2;
    if (factor > 1 || to - from > 100)
        show(around + factor * (from - around), around + factor * (to - around));
}

/** @param {RankTrackViewer} viewer */
export function listenOnRankTracks(viewer) {
    const { canvas, scene } = viewer;
    const nsPerPixel = () => (scene.to - scene.from) / canvas.clientWidth;
    const slide = (/** @type {number} */ pixels) =>
        viewer.show(scene.from + pixels * nsPerPixel(), scene.to + pixels * nsPerPixel());
    const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) => {
        const depth = (offsetY - RANKS_RULER) / (canvas.clientHeight - RANKS_RULER);
        const track = scene.tracks[Math.floor(depth * scene.tracks.length)];
        const ns = scene.from + offsetX * nsPerPixel();
        return { ns, track, share: track && shareNear(track, ns, 4 * nsPerPixel()) };
    };
    let [grip, travel] = [NaN, 0];
    canvas.onpointerdown = (event) => {
        if (event.button !== 0) return;
        [grip, travel] = [event.clientX, 0];
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onlostpointercapture = () => (grip = NaN);
    canvas.onpointermove = (event) => {
        const { track, share } = under(event);
        if (share && Number.isNaN(grip))
            return showTip(event.clientX, event.clientY, viewer.describe(track, share));
        hideTip();
        travel += Math.abs(event.clientX - grip) || 0;
        if (Number.isNaN(grip) || travel < 4) return;
        slide(grip - event.clientX);
        grip = event.clientX;
    };
    canvas.onpointerleave = hideTip;
    canvas.onclick = (event) => {
        if (travel < 4) viewer.pick(under(event).share?.call);
    };
    canvas.ondblclick = viewer.fit;
    canvas.onwheel = (event) => {
        const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
        event.preventDefault();
        hideTip();
        if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) slide(unit * event.deltaX);
        else scaleRankTracks(viewer, 2 ** ((unit * event.deltaY) / 240), under(event).ns);
    };
    return {
        w: () => scaleRankTracks(viewer, 0.5),
        s: () => scaleRankTracks(viewer, 2),
        a: () => slide(-canvas.clientWidth / 5),
        d: () => slide(canvas.clientWidth / 5),
        f: viewer.fit,
        0: viewer.showAll,
        arrowleft: () => viewer.step(-1),
        arrowright: () => viewer.step(1),
        escape: () => viewer.pick(undefined),
    };
}
