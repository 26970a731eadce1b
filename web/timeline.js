// The timeline's page: the canvas, and what stands around it. timeline_address.js lists its keys.
import { addressFlag, addressKey, setAddressKeys } from "./address.js";
import { takeSections } from "./data.js";
import { button, card, checkbox, el, refill, remark } from "./dom.js";
import { formatTime, roundStep } from "./format.js";
import { askedRankTrack, askedSelection, askedSpan, selectionKeys } from "./timeline_address.js";
import { unpackLayer } from "./timeline_bands.js";
import { bandLegend, describeSelection, kernelLegend } from "./timeline_details.js";
import { listenToKeys, listenToPointer, zoomBy } from "./timeline_input.js";
import { RULER } from "./timeline_paint.js";
import { findingSteps, timelineSearch, viewOfLayer } from "./timeline_steps.js";
import {
    LEAST_SPAN_NS,
    followLayout,
    jumpToBlock,
    linkedBlocks,
    spanAround,
    timelineViewer,
} from "./timeline_viewer.js";
import { ROW_HEIGHT, blockNames, stackTracks, unpackTracks } from "./tracks.js";

/**
 * @import {Page} from "./data.js"
 * @import {Viewer} from "./timeline_input.js"
 * @import {Scene} from "./timeline_paint.js"
 * @import {Block, Track} from "./tracks.js"
 * @typedef {ReturnType<typeof unpackTimeline>} Trace
 */

const CLOSE_BLOCKS = 100;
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
 * Gives the span that the address asks for, or else one that shows what it names.
 * @param {Trace} trace
 * @param {Scene} scene
 * @param {[number, number] | undefined} ofFinding
 */
function firstSpan(trace, { selected, linked }, ofFinding) {
    const isClose = addressFlag("close") && trace.onGpu.length > 0;
    return (
        askedSpan(...trace.whole) ??
        (selected && spanAround(selected, linked[0])) ??
        ofFinding ??
        (isClose ? closeUp(trace.onGpu) : trace.home)
    );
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
    const isHidden = (/** @type {Track | undefined} */ track) => track && !onGpu.includes(track);
    const change = (/** @type {boolean} */ isOn) => {
        use(isOn);
        if (isOn && isHidden(viewer.scene.cursor?.track)) viewer.select(null);
        setAddressKeys({ only: isOn });
        changed();
        viewer.repaint();
    };
    const isAsked = canNarrow && addressFlag("only") && !isHidden(viewer.scene.cursor?.track);
    use(isAsked);
    return canNarrow && checkbox("Only kernels", change, isAsked);
}

/** @param {Page} page */
export function timelinePage(page) {
    const trace = unpackTimeline(page);
    const { table, tracks, layers } = trace;
    const asked = askedSelection(trace);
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
    const ofFinding = trace.finding && viewOfLayer(trace.finding);
    viewer.show(...firstSpan(trace, scene, ofFinding?.span));
    showDetail();
    isBuilt = true;
    listenToKeys(viewer, {
        l: () => scene.linked[0] && jump(scene.linked[0]),
        n: (event) => (scene.marked ? search : marks)?.step(event.shiftKey ? -1 : 1),
    });
    listenToPointer(viewer);
    followLayout(viewer, scene.cursor?.track ?? askedRankTrack(tracks) ?? ofFinding?.track);
    const heading = el("h2", "", "Timeline");
    const legend = bandLegend(scene);
    return [
        card(
            "",
            el("div", "toolbar", heading, span, zoomButtons(trace, viewer), narrow, search.element),
            legend && el("div", "timeline-key", marks?.element, legend),
            viewer.scroller,
            detail,
            remark(table.caption, "notice"),
            kernelLegend(scene.names),
            remark(table.footer),
            remark(TIMELINE_HELP),
        ),
    ];
}
