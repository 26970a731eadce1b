// The timeline's canvas, and the ways to change what it shows.
import {
    addressCount,
    addressKey,
    addressOf,
    goToAddress,
    setAddressKeys,
    untilPageIsLeft,
} from "./address.js";
import { el } from "./dom.js";
import { blockKey, selectionKeys, withWayBack } from "./timeline_address.js";
import { launchedBlocks, launchingBlocks } from "./timeline_launches.js";
import { RULER, paintTimeline } from "./timeline_paint.js";
import { ROW_HEIGHT, blockEnd } from "./tracks.js";

/**
 * @import {Viewer} from "./timeline_input.js"
 * @import {Launches} from "./timeline_launches.js"
 * @import {Scene} from "./timeline_paint.js"
 * @import {Block, Track} from "./tracks.js"
 * @typedef {Launches & {whole: [number, number], home: [number, number]}} Trace with the span of
 *     all events, and that of the kernels
 */

export const LEAST_SPAN_NS = 20;

/**
 * Gives a span in which a block is plain to see, with a neighbour too if that is near enough.
 * @param {Block} block
 * @param {Block} [other]
 * @returns {[number, number]}
 */
export function spanAround(block, other = block) {
    const [start, end] = [block.track.starts[block.index], blockEnd(block)];
    const length = Math.max(end - start, LEAST_SPAN_NS);
    const from = Math.min(start, other.track.starts[other.index]);
    const to = Math.max(end, blockEnd(other));
    if (other === block || to - from > 300 * length)
        return [start - 12 * length, end + 12 * length];
    const margin = Math.max((to - from) / 8, 2 * length);
    return [from - margin, to + margin];
}

/**
 * Gives what launched a block, or what it launched.
 * @param {Trace} trace
 * @param {Block | null} block
 */
export function linkedBlocks(trace, block) {
    if (!block) return [];
    if (block.track.thread >= 0) return withWayBack(trace.tracks, launchedBlocks(trace, block));
    return launchingBlocks(trace, block);
}

/**
 * Makes the canvas, and the ways to change what it shows.
 * @param {Trace} trace
 * @param {Scene} scene
 * @param {{span: () => void, selection: () => void}} changed
 * @returns {Viewer}
 */
export function timelineViewer(trace, scene, changed) {
    const canvas = el("canvas", { "tabindex": 0, "role": "application", "aria-label": "Timeline" });
    const scroller = el("div", "timeline", el("div", "", canvas));
    let frame = 0;
    /** @type {Viewer} */
    const viewer = {
        scene,
        canvas,
        scroller,
        repaint() {
            cancelAnimationFrame(frame);
            frame = requestAnimationFrame(() => {
                scene.scrolled = scroller.scrollTop;
                paintTimeline(canvas, scene);
            });
        },
        reset: () => viewer.show(...trace.home),
        show(from, to) {
            const [first, last] = trace.whole.map(Math.round);
            const length = Math.round(Math.min(Math.max(to - from, LEAST_SPAN_NS), last - first));
            scene.from = Math.round(Math.min(Math.max(from, first), last - length));
            scene.to = scene.from + length;
            changed.span();
            viewer.repaint();
        },
        select(block, cursor) {
            scene.selected = block;
            scene.cursor = cursor ?? (block && { ...block, ns: block.track.starts[block.index] });
            scene.linked = linkedBlocks(trace, block);
            if (scene.cursor) viewer.revealTrack(scene.cursor.track);
            changed.selection();
            viewer.repaint();
        },
        revealTrack({ top }, isAtTop) {
            const lowest = top + RULER + 2 * ROW_HEIGHT - scroller.clientHeight;
            const highest = Math.min(isAtTop ? Infinity : scroller.scrollTop, top - ROW_HEIGHT);
            scroller.scrollTop = Math.max(highest, lowest);
        },
        spanFor(block) {
            const [start, end] = [block.track.starts[block.index], blockEnd(block)];
            const span = scene.to - scene.from;
            if (end - start < span / 200) return spanAround(block);
            if (start >= scene.from && start < scene.to - span / 50) return [scene.from, scene.to];
            const from = start - Math.max(span - (end - start), span / 5) / 2;
            return [from, from + span];
        },
    };
    return viewer;
}

/**
 * Goes to a block as a new step in the history, so that Back returns.
 * @param {Trace} trace
 * @param {Viewer} viewer
 * @param {Block} block
 */
export function jumpToBlock({ tracks }, { scene }, block) {
    const [start, end] = [block.track.starts[block.index], blockEnd(block)];
    const isPlain =
        start >= scene.from && end <= scene.to && end - start > (scene.to - scene.from) / 400;
    const span = isPlain ? [scene.from, scene.to] : spanAround(block, scene.selected ?? block);
    const kept = ["finding", "search", "kernel"].map((key) => [key, addressKey(key)]);
    goToAddress(
        addressOf("timeline", {
            ...Object.fromEntries(kept),
            from: Math.round(span[0]),
            to: Math.round(span[1]),
            ...selectionKeys(tracks, block, { track: block.track, ns: start }),
            back: block.track.thread >= 0 && scene.selected && blockKey(tracks, scene.selected),
        }),
    );
}

/**
 * Once the page is laid out, fits the canvas into the window and scrolls to where it should be.
 * @param {Viewer} viewer
 * @param {Track | undefined} sought
 */
export function followLayout({ scroller, canvas, repaint, revealTrack }, sought) {
    const top = addressCount("top");
    const settle = () => {
        const above = scroller.getBoundingClientRect().top + scrollY;
        scroller.style.setProperty("--above", `${Math.round(above)}px`);
        if (top !== null) scroller.scrollTop = top;
        else if (sought) revealTrack(sought, sought.thread < 0);
    };
    queueMicrotask(settle);
    scroller.addEventListener("scroll", () => {
        setAddressKeys({ top: Math.round(scroller.scrollTop) });
        repaint();
    });
    addEventListener("restyle", repaint, { signal: untilPageIsLeft() });
    new ResizeObserver(repaint).observe(canvas);
}
