// The timeline's page: the canvas, and what stands around it. timeline_address.js lists its keys.
import {
    addressKey,
    addressNumber,
    addressOf,
    goToAddress,
    setAddressKeys,
    untilPageIsLeft,
} from "./address.js";
import { takeSections } from "./data.js";
import { button, card, checkbox, el, refill, remark } from "./dom.js";
import { formatTime, roundStep } from "./format.js";
import {
    askedSelection,
    askedSpan,
    blockKey,
    selectionKeys,
    withWayBack,
} from "./timeline_address.js";
import { unpackLayer } from "./timeline_bands.js";
import { bandLegend, describeSelection, kernelLegend } from "./timeline_details.js";
import { listenToKeys, listenToPointer, zoomBy } from "./timeline_input.js";
import { launchedBlocks, launchingBlock } from "./timeline_launches.js";
import { RULER, paintTimeline } from "./timeline_paint.js";
import { findingSteps, spanOfLayer, timelineSearch } from "./timeline_steps.js";
import { ROW_HEIGHT, blockEnd, blockNames, stackTracks, unpackTracks } from "./tracks.js";

/**
 * @import {Page} from "./data.js"
 * @import {Viewer} from "./timeline_input.js"
 * @import {Scene} from "./timeline_paint.js"
 * @import {Block, Track} from "./tracks.js"
 * @typedef {ReturnType<typeof unpackTimeline>} Trace
 */

const CLOSE_BLOCKS = 100;
const LEAST_SPAN_NS = 20;
const TIMELINE_HELP =
    "Wheel or `W` `S` to zoom, drag or `A` `D` to pan, click or arrow keys to select, " +
    "`L` to jump between a kernel and its launch, `N` or `Shift` `N` to step through matches, " +
    "double-click or `F` to fit the selection, `0` to start over. Where events share a pixel, " +
    "its height is the share of time that they fill. Over the labels, the wheel scrolls the tracks.";

/**
 * @param {Track[]} tracks
 * @returns {[number, number]}
 */
function spanOfTracks(tracks) {
    const from = Math.min(...tracks.map(({ starts }) => starts[0]));
    const ends = tracks.map(({ reaches }) => reaches[reaches.length - 1]);
    const to = Math.max(...ends, from + LEAST_SPAN_NS);
    return [from - (to - from) / 100, to + (to - from) / 100];
}

/**
 * Returns the span of some blocks from the middle of the fullest track.
 * @param {Track[]} tracks
 * @returns {[number, number]}
 */
function closeUp(tracks) {
    const { starts, reaches } = tracks.reduce((a, b) =>
        b.starts.length > a.starts.length ? b : a,
    );
    const first = Math.max((starts.length - CLOSE_BLOCKS) >> 1, 0);
    return [starts[first], reaches[Math.min(first + CLOSE_BLOCKS, starts.length - 1)]];
}

/**
 * Gives a span in which a block is plain to see, with a neighbour too if that is near enough.
 * @param {Block} block
 * @param {Block} [other]
 * @returns {[number, number]}
 */
function spanAround(block, other = block) {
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
 * Shows the command-line option that selects what is in sight.
 * @param {number} from
 * @param {number} to
 */
function timeOption(from, to) {
    const step = Math.max(roundStep((to - from) / 1000), 1);
    const ends = [Math.max(from, 0), to].map((ns) => formatTime(ns, step, to).replace(" ", ""));
    return (
        to > 0 &&
        el(
            "code",
            { title: "Selects this span in any waveprof command" },
            `--time ${ends.join("-")}`,
        )
    );
}

/** @param {Page} page */
function unpackTimeline(page) {
    const sections = [...page.sections];
    const [table] = takeSections(sections, "names");
    const [places, launchers] = ["places", "launchers"].map(
        (key) => takeSections(sections, key)[0].series ?? [],
    );
    const tracks = unpackTracks(takeSections(sections, "track"), places);
    const asked = takeSections(sections, "finding").filter(
        ({ id }) => id === addressKey("finding"),
    );
    const layers = [...sections, ...asked].map((section) => unpackLayer(section, tracks));
    const onGpu = tracks.filter(({ section }) => section.role === "kernel-track");
    return {
        table,
        tracks,
        onGpu,
        launchers,
        layers,
        finding: asked.length > 0 ? layers.at(-1) : undefined,
        whole: spanOfTracks(tracks),
        home: spanOfTracks(onGpu.length > 0 ? onGpu : tracks),
    };
}

/**
 * Gives what launched a block, or what it launched.
 * @param {Trace} trace
 * @param {Block | null} block
 */
function linkedBlocks(trace, block) {
    if (!block) return [];
    if (block.track.thread >= 0) return withWayBack(trace.tracks, launchedBlocks(trace, block));
    const launching = launchingBlock(trace, block);
    return launching ? [launching] : [];
}

/**
 * Makes the canvas, and the ways to change what it shows.
 * @param {Trace} trace
 * @param {Scene} scene
 * @param {{span: () => void, selection: () => void}} changed
 * @returns {Viewer}
 */
function timelineViewer(trace, scene, changed) {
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
        revealTrack({ top }) {
            const lowest = top + RULER + 2 * ROW_HEIGHT - scroller.clientHeight;
            scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, top - ROW_HEIGHT), lowest);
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
function jumpToBlock({ tracks }, { scene }, block) {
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
 * Gives the span that the address asks for, or else one that shows what it names.
 * @param {Trace} trace
 * @param {Scene} scene
 */
function firstSpan(trace, { selected, linked }) {
    const isClose = addressKey("close") && trace.onGpu.length > 0;
    return (
        askedSpan(...trace.whole) ??
        (selected && spanAround(selected, linked[0])) ??
        (trace.finding ? spanOfLayer(trace.finding) : isClose ? closeUp(trace.onGpu) : trace.home)
    );
}

/**
 * Once the page is laid out, fits the canvas into the window and scrolls to where it should be.
 * @param {Viewer} viewer
 * @param {Track | undefined} sought
 */
function followLayout({ scroller, canvas, repaint, revealTrack }, sought) {
    const top = addressNumber("top");
    const settle = () => {
        const above = scroller.getBoundingClientRect().top + scrollY;
        scroller.style.setProperty("--above", `${Math.round(above)}px`);
        if (top !== null) scroller.scrollTop = top;
        else if (sought) revealTrack(sought);
    };
    queueMicrotask(settle);
    scroller.addEventListener("scroll", () => {
        setAddressKeys({ top: Math.round(scroller.scrollTop) });
        repaint();
    });
    addEventListener("restyle", repaint, { signal: untilPageIsLeft() });
    new ResizeObserver(repaint).observe(canvas);
}

/**
 * @param {Trace} trace
 * @param {Viewer} viewer
 */
const zoomButtons = (trace, viewer) =>
    el(
        "div",
        "chooser",
        button("−", () => zoomBy(viewer, 2), { "aria-label": "Zoom out" }),
        button("+", () => zoomBy(viewer, 0.5), { "aria-label": "Zoom in" }),
        trace.onGpu.length > 0 &&
            button("Kernels", viewer.reset, { title: "From the first kernel to the last" }),
        button("All", () => viewer.show(...trace.whole), {
            title: "From the first event to the last",
        }),
    );

/**
 * Makes the switch that hides all tracks but those of kernels, and lays the tracks out.
 * @param {Trace} trace
 * @param {Viewer} viewer
 * @param {() => void} changed
 */
function onlyKernelsSwitch({ tracks, onGpu }, viewer, changed) {
    const canNarrow = onGpu.length > 1 && onGpu.length < tracks.length;
    const use = (/** @type {boolean} */ isOn) => {
        const shown = (viewer.scene.tracks = isOn ? onGpu : tracks);
        stackTracks(shown);
        const height = RULER + shown[shown.length - 1].top + 2 * ROW_HEIGHT;
        viewer.scroller.style.setProperty("--height", `${height}px`);
    };
    const control = checkbox("Only kernels", (isOn) => {
        use(isOn);
        const { cursor } = viewer.scene;
        if (cursor && !viewer.scene.tracks.includes(cursor.track)) viewer.select(null);
        setAddressKeys({ only: isOn });
        changed();
        viewer.repaint();
    });
    const isAsked = canNarrow && Boolean(addressKey("only"));
    control.querySelector("input")?.toggleAttribute("checked", isAsked);
    use(isAsked);
    return canNarrow && control;
}

/** @param {Page} page */
export function timelinePage(page) {
    const trace = unpackTimeline(page);
    const { table, tracks, layers } = trace;
    const asked = askedSelection(tracks);
    /** @type {Scene} */
    const scene = {
        tracks,
        layers,
        names: blockNames(table),
        from: 0,
        to: 0,
        scrolled: 0,
        marked: null,
        ...asked,
        linked: linkedBlocks(trace, asked.selected),
    };
    const span = el("span", { class: "faint", id: "span" });
    const detail = el("div", { class: "detail selection", role: "status" });
    const jump = (/** @type {Block} */ block) => jumpToBlock(trace, viewer, block);
    const showDetail = () => refill(detail, describeSelection(scene, trace, jump));
    // The address stays as it came until the reader acts.
    let isBuilt = false;
    const viewer = timelineViewer(trace, scene, {
        span() {
            const { from, to } = scene;
            refill(span, `${formatTime(to - from)} in sight `, timeOption(from, to));
            if (isBuilt) setAddressKeys({ from, to });
        },
        selection() {
            const { from, to, selected, cursor } = scene;
            setAddressKeys({ from, to, back: null, ...selectionKeys(tracks, selected, cursor) });
            showDetail();
            search.showCount();
        },
    });
    const narrow = onlyKernelsSwitch(trace, viewer, () => search.findMatches());
    const search = timelineSearch(viewer);
    const marks = trace.finding && findingSteps(viewer, trace.finding);
    viewer.show(...firstSpan(trace, scene));
    showDetail();
    isBuilt = true;
    listenToKeys(viewer, {
        l: () => scene.linked[0] && jump(scene.linked[0]),
        n: (event) => (scene.marked ? search : marks)?.step(event.shiftKey ? -1 : 1),
    });
    listenToPointer(viewer);
    followLayout(viewer, scene.cursor?.track ?? trace.finding?.gpus[0].track);
    const heading = el("h2", "", "Timeline");
    const legend = bandLegend(scene);
    return [
        card(
            "",
            el("div", "toolbar", heading, span, zoomButtons(trace, viewer), narrow, search.element),
            remark(table.caption, "notice"),
            legend && el("div", "timeline-key", marks?.element, legend),
            viewer.scroller,
            detail,
            kernelLegend(scene.names),
            remark(table.footer),
            remark(TIMELINE_HELP),
        ),
    ];
}
