// Zooming, panning and picking among the collectives, by pointer and by keyboard.
import { hideTip, showTip } from "../tooltip.js";
import { shareNear } from "./lanes.js";
import { LANE_RULER } from "./lanes_paint.js";

/**
 * @import {Call, Lane, Share} from "./lanes.js"
 * @typedef {object} LaneViewer
 * @property {import("./lanes_paint.js").LaneScene} scene
 * @property {HTMLCanvasElement} canvas
 * @property {(from: number, to: number) => void} show
 * @property {() => void} showAll
 * @property {() => void} fit the picked call
 * @property {(call: Call | undefined) => void} pick
 * @property {(by: number) => void} step to another call in the order of time
 * @property {(lane: Lane, share: Share) => import("../dom.js").Child[]} describe
 */

/**
 * Changes the span in sight around a point, which by default is the picked call or the middle.
 * @param {LaneViewer} viewer
 * @param {number} factor
 * @param {number} [around]
 */
export function scaleLanes({ scene: { from, to, picked }, show }, factor, around) {
    around ??= picked && picked.to > from && picked.to < to ? picked.to : (from + to) / 2;
    if (factor > 1 || to - from > 100)
        show(around + factor * (from - around), around + factor * (to - around));
}

/** @param {LaneViewer} viewer */
export function listenOnLanes(viewer) {
    const { canvas, scene } = viewer;
    const nsPerPixel = () => (scene.to - scene.from) / canvas.clientWidth;
    const slide = (/** @type {number} */ pixels) =>
        viewer.show(scene.from + pixels * nsPerPixel(), scene.to + pixels * nsPerPixel());
    const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) => {
        const depth = (offsetY - LANE_RULER) / (canvas.clientHeight - LANE_RULER);
        const lane = scene.lanes[Math.floor(depth * scene.lanes.length)];
        const ns = scene.from + offsetX * nsPerPixel();
        return { ns, lane, share: lane && shareNear(lane, ns, 4 * nsPerPixel()) };
    };
    let [grip, travel] = [NaN, 0];
    canvas.onpointerdown = (event) => {
        if (event.button !== 0) return;
        [grip, travel] = [event.clientX, 0];
        canvas.setPointerCapture(event.pointerId);
    };
    canvas.onlostpointercapture = () => (grip = NaN);
    canvas.onpointermove = (event) => {
        const { lane, share } = under(event);
        if (share && Number.isNaN(grip))
            return showTip(event.clientX, event.clientY, viewer.describe(lane, share));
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
        else scaleLanes(viewer, 2 ** ((unit * event.deltaY) / 240), under(event).ns);
    };
    return {
        w: () => scaleLanes(viewer, 0.5),
        s: () => scaleLanes(viewer, 2),
        a: () => slide(-canvas.clientWidth / 5),
        d: () => slide(canvas.clientWidth / 5),
        f: viewer.fit,
        0: viewer.showAll,
        arrowleft: () => viewer.step(-1),
        arrowright: () => viewer.step(1),
        escape: () => viewer.pick(undefined),
    };
}
