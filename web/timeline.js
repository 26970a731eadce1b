// The timeline's page: the canvas, and what stands around it.
import { addressItem, addressKey, untilPageIsLeft } from "./address.js";
import { kernelAddresses, pages, takeSections } from "./data.js";
import { button, card, checkbox, el, refill, remark, searchBox } from "./dom.js";
import { formatBytes, formatCount, formatTime, roundStep } from "./format.js";
import { fullName, kernelLink } from "./names.js";
import { listenToKeys, listenToPointer, zoomBy } from "./timeline_input.js";
import { RULER, paintTimeline } from "./timeline_paint.js";
import { COLOURS, ROW_HEIGHT, blockField, blockNames, unpackTracks } from "./tracks.js";

/**
 * @import {Page} from "./data.js"
 * @import {Block, BlockName, Track} from "./tracks.js"
 */

const CLOSE_BLOCKS = 100;
const TIMELINE_HELP =
    "Wheel or `W` `S` to zoom, drag or `A` `D` to pan, click or arrow keys to select, " +
    "double-click or `F` to fit the selection, `0` to start over. Where events share a pixel, " +
    "its height is the share of time that they fill. Over the labels, the wheel scrolls the tracks.";

/**
 * @param {Block} block
 * @param {BlockName[]} names
 */
function describeBlock({ track, index }, names) {
    const [length, count, detail] = [
        blockField(track, index, "length"),
        blockField(track, index, "count"),
        blockField(track, index, "detail"),
    ];
    const name = names[blockField(track, index, "name")];
    const start = formatTime(track.starts[index], Math.max(length / 10, 1));
    const facts = [`${formatTime(length)} from ${start}`];
    if (count > 1) facts.push(`busy for ${formatTime(blockField(track, index, "busy"))}`);
    if (detail >= 0)
        facts.push(
            track.section.role === "copy-track" ? formatBytes(detail) : `dispatch ${detail}`,
        );
    return [
        count > 1 && `${formatCount(count)} merged, the longest being `,
        name.kernel === null ? el("b", "", name.text()) : kernelLink(name.kernel),
        el("span", "faint", ` ${facts.join(" · ")}`),
    ];
}

/**
 * @param {Track[]} tracks
 * @param {number} margin as a share of the span
 */
function spanOfTracks(tracks, margin) {
    const from = Math.min(...tracks.map(({ starts }) => starts[0]));
    const to = Math.max(...tracks.map(({ reaches }) => reaches[reaches.length - 1]), from + 20);
    return [from - margin * (to - from), to + margin * (to - from)];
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
    const end = reaches[Math.min(first + CLOSE_BLOCKS, starts.length - 1)];
    return [starts[first], Math.max(end, starts[first] + 20)];
}

/** @param {BlockName[]} names */
function timelineLegend(names) {
    const entries = Array.from({ length: COLOURS + 1 }, (_, colour) => {
        const kernel = names.find((name) => name.colour === colour && name.kernel !== null)?.kernel;
        const swatch = el("i", "swatch");
        swatch.style.background = `var(--series-${colour})`;
        return (
            typeof kernel === "number" &&
            el(
                "li",
                "",
                swatch,
                colour < COLOURS
                    ? [
                          `#${pages.get(kernelAddresses.get(kernel) ?? "")?.head.id} `,
                          kernelLink(kernel),
                      ]
                    : "other kernels",
            )
        );
    });
    return el("ul", "legend", entries);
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

/**
 * The key `kernel` marks a kernel, and `close` begins near enough to see single gaps.
 * @param {Page} page
 */
export function timelinePage(page) {
    const sections = [...page.sections];
    const [table] = takeSections(sections, "names");
    const tracks = unpackTracks(sections);
    const names = blockNames(table);
    const onGpu = tracks.filter(({ section }) => section.role === "kernel-track");
    const [first, last] = spanOfTracks(tracks, 0.01);
    const [homeFrom, homeTo] = spanOfTracks(onGpu.length > 0 ? onGpu : tracks, 0.01);
    /** @type {import("./timeline_paint.js").Scene} */
    const scene = {
        tracks,
        names,
        from: first,
        to: last,
        scrolled: 0,
        selected: null,
        marked: null,
    };

    const canvas = el("canvas", { "tabindex": 0, "role": "application", "aria-label": "Timeline" });
    const sheet = el("div", "", canvas);
    const scroller = el("div", "timeline", sheet);
    const fitHeight = () => {
        const height = RULER + scene.tracks[scene.tracks.length - 1].top + 2 * ROW_HEIGHT;
        scroller.style.setProperty("--height", `${height}px`);
    };
    fitHeight();
    const span = el("span", { class: "faint", id: "span" });
    const detail = el("p", { class: "detail", role: "status" });

    let frame = 0;
    const repaint = () => {
        cancelAnimationFrame(frame);
        frame = requestAnimationFrame(() => {
            scene.scrolled = scroller.scrollTop;
            paintTimeline(canvas, scene);
        });
    };
    const mark = (/** @type {((name: BlockName) => boolean) | null} */ test) => {
        scene.marked = test && new Set([...names.keys()].filter((i) => test(names[i])));
        repaint();
    };
    /** @type {import("./timeline_input.js").Viewer} */
    const viewer = {
        scene,
        canvas,
        scroller,
        describe: (block) => describeBlock(block, names),
        reset: () => viewer.show(homeFrom, homeTo),
        show(from, to) {
            const length = Math.min(to - from, last - first);
            scene.from = Math.min(Math.max(from, first), last - length);
            scene.to = scene.from + length;
            refill(span, `${formatTime(length)} in sight `, timeOption(scene.from, scene.to));
            repaint();
        },
        select(block) {
            scene.selected = block;
            refill(detail, block ? describeBlock(block, names) : "Nothing is selected.");
            repaint();
        },
    };
    const search = searchBox("Highlight by name", (words) =>
        mark(
            words.length === 0
                ? null
                : (name) => {
                      const text = (
                          name.kernel === null ? name.text() : fullName(name.kernel)
                      ).toLowerCase();
                      return words.every((word) => text.includes(word));
                  },
        ),
    );
    const asked = addressItem("kernel", names, (name) => name.kernel);
    if (asked) {
        search.value = asked.text();
        mark((name) => name === asked);
    }
    listenToKeys(viewer);
    listenToPointer(viewer);
    scroller.addEventListener("scroll", repaint);
    addEventListener("restyle", repaint, { signal: untilPageIsLeft() });
    new ResizeObserver(repaint).observe(canvas);
    viewer.reset();
    if (addressKey("close") && onGpu.length > 0) viewer.show(...closeUp(onGpu));
    viewer.select(null);

    const zoom = el(
        "div",
        "chooser",
        button("−", () => zoomBy(viewer, 2), { "aria-label": "Zoom out" }),
        button("+", () => zoomBy(viewer, 0.5), { "aria-label": "Zoom in" }),
        onGpu.length > 0 &&
            button("Kernels", viewer.reset, { title: "From the first kernel to the last" }),
        button("All", () => viewer.show(first, last), {
            title: "From the first event to the last",
        }),
    );
    const narrow = checkbox("Only kernels", (isOn) => {
        scene.tracks = isOn ? unpackTracks(onGpu.map(({ section }) => section)) : tracks;
        fitHeight();
        viewer.select(null);
    });
    const canNarrow = onGpu.length > 1 && onGpu.length < tracks.length;
    const toolbar = el(
        "div",
        "toolbar",
        el("h2", "", "Timeline"),
        span,
        zoom,
        canNarrow && narrow,
        search,
    );
    return [
        card(
            "",
            toolbar,
            remark(table.caption, "notice"),
            scroller,
            detail,
            timelineLegend(names),
            remark(table.footer),
            remark(TIMELINE_HELP),
        ),
    ];
}
