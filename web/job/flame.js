// The flame graph of GPU time, by module or by Python line.
//
// In the address, `node` is the selected frame, which also chooses the graph; `zoom` is the frame
// that fills the width, `search` the words to mark, and `outer` unfolds the outermost frames.
import { addressFlag, addressItem, addressKey, setAddressKeys } from "../address.js";
import { button, card, chooser, el, refill, remark, searchBox } from "../dom.js";
import { formatCount, formatTime } from "../format.js";
import { kernelLabel, kernelLink } from "../names.js";
import { withTip } from "../tooltip.js";
import { FRAME_KINDS, framesAbove, matchingFrames, unpackFrames } from "./frames.js";
import { actOnPageKeys } from "./page_keys.js";

/** @import {Frame} from "./frames.js" */

const NARROWEST_FRAME = 1 / 1000;
const EASY_FRAME = 1 / 40;
const SHOWN_CALLERS = 2;
const FEWEST_FOLDED = 4;
const FLAME_HELP =
    "A frame is as wide as the GPU time of the work that it launched, and has its parts below " +
    "it, the widest first. Click or `Enter` to zoom, arrow keys to move, `0` for all. In the " +
    "search, `Enter` goes to the next match. A line is where its function begins.";

/** @param {Frame} frame */
function frameFacts({ text, kind, kernel, parent }, isTip = false) {
    const place = [text("file"), text("line")].filter(Boolean).join(":");
    const own =
        kind.style === "module"
            ? `${text("own_ns")} outside its inner modules`
            : `${text("own_ns")} in the function itself, from all callers`;
    const facts = [
        `${text("share")} of GPU time`,
        `${text("launches")} ${text("launches") === "1" ? "launch" : "launches"}`,
        text("own_ns") && own,
    ];
    const name = kernel === null ? text("name") : (isTip ? kernelLabel : kernelLink)(kernel);
    return [
        el(
            "div",
            "",
            parent && kind.word && el("span", "faint", `${kind.word} `),
            el("b", "", name),
        ),
        el("div", "", el("b", "", text("gpu_ns")), ` · ${facts.filter(Boolean).join(" · ")}`),
        el("div", "name faint", place),
    ];
}

/**
 * Gives the frames in sight with their places as shares of the width. The narrowest are left out.
 * @param {Frame} zoom
 */
function placedFrames(zoom) {
    const placed = framesAbove(zoom).map((frame, depth) => ({ frame, depth, left: 0, width: 1 }));
    for (let i = placed.length - 1; i < placed.length; i++) {
        let { left } = placed[i];
        for (const frame of placed[i].frame.children) {
            const width = frame.ns / zoom.ns;
            if (width >= NARROWEST_FRAME)
                placed.push({ frame, depth: placed[i].depth + 1, left, width });
            left += width;
        }
    }
    return placed;
}

/**
 * Counts the callers below the root that fill the width, and only push the rest out of sight. The
 * innermost of them stay, and so do all from the first that is wanted.
 * @param {ReturnType<typeof placedFrames>} placed
 * @param {Frame[]} wanted
 */
function foldedDepths(placed, wanted) {
    const wide = placed.filter(({ width }) => width > 0.99).slice(1, -SHOWN_CALLERS);
    const end = wide.findIndex(
        ({ frame }) => wanted.includes(frame) || frame.kind.style !== "function",
    );
    const count = end < 0 ? wide.length : end;
    return count >= FEWEST_FOLDED ? count : 0;
}

/**
 * Gives the outermost frame within which a frame is easy to see, from `zoom` on if that holds it.
 * @param {Frame} frame
 * @param {Frame} [zoom]
 */
function zoomShowing(frame, zoom) {
    const path = framesAbove(frame);
    const isInSight = zoom && framesAbove(zoom).includes(frame);
    const candidates = path.slice(Math.max(zoom ? path.indexOf(zoom) : 0, 0));
    return isInSight ? zoom : (candidates.find(({ ns }) => frame.ns >= EASY_FRAME * ns) ?? frame);
}

/** @param {Frame[]} frames */
const legendItems = (frames) =>
    FRAME_KINDS.filter((kind) => kind.word && frames.some((frame) => frame.kind === kind)).map(
        ({ style, word }) => el("li", "", el("i", `swatch of-${style}`), word),
    );

/** @param {import("../data.js").Page} page */
export function flamePage({ sections: [table] }) {
    const frames = unpackFrames(table);
    const roots = frames.filter(({ parent }) => !parent);
    roots.sort((a, b) => FRAME_KINDS.indexOf(a.kind) - FRAME_KINDS.indexOf(b.kind));
    const askedZoom = addressItem("zoom", frames);
    let selected = addressItem("node", frames) ?? askedZoom ?? roots[0];
    const fits =
        askedZoom &&
        (framesAbove(selected).includes(askedZoom) || framesAbove(askedZoom).includes(selected));
    let zoom = fits ? askedZoom : zoomShowing(selected);
    let sought = addressKey("search") ?? "";

    const graph = el("div", {
        "class": "flame",
        "tabindex": 0,
        "role": "application",
        "aria-label": "Flame graph",
    });
    const detail = el("div", { class: "detail frame-facts", role: "status" });
    const tally = el("span", { class: "faint", id: "matches" });
    const ways = el("span");
    const legend = el("ul", "legend");
    const matches = () => matchingFrames(framesAbove(selected)[0], sought);

    const draw = () => {
        const found = matches();
        const placed = placedFrames(zoom);
        const folded = addressFlag("outer") ? 0 : foldedDepths(placed, [selected, ...found.frames]);
        const rowOf = (/** @type {number} */ depth) =>
            folded && depth > 0 ? depth - folded + 1 : depth;
        const unfold = () => {
            setAddressKeys({ outer: true });
            graph.focus({ preventScroll: true });
            draw();
        };
        const shown = placed.filter(({ depth }) => depth === 0 || depth > folded);
        refill(legend, ...legendItems(shown.map(({ frame }) => frame)));
        const boxes = shown.map(({ frame, depth, left, width }) => {
            const box = el(
                "div",
                { "class": `frame of-${frame.kind.style}`, "data-node": frame.index },
                width > 0.015 &&
                    (frame.kernel === null ? frame.text("name") : kernelLabel(frame.kernel)),
                width > 0.1 && el("span", "time", frame.text("gpu_ns")),
            );
            box.classList.toggle("selected", frame === selected);
            box.classList.toggle("outer", width === 1 && frame.index < zoom.index);
            box.classList.toggle("match", found.frames.includes(frame));
            box.style.cssText = `left:${100 * left}%;width:${100 * width}%;--depth:${rowOf(depth)}`;
            box.onclick = () => go(frame, frame);
            return withTip(box, () => frameFacts(frame, true));
        });
        graph.style.setProperty("--depth", `${rowOf(placed[placed.length - 1].depth) + 1}`);
        graph.classList.toggle("searching", sought.trim() !== "");
        refill(
            graph,
            boxes,
            folded > 0 && button(`Show ${folded} outer callers`, unfold, { class: "fold" }),
        );
        refill(detail, frameFacts(selected));
        const { length } = found.frames;
        const at = found.frames.indexOf(selected) + 1;
        const count = `${at ? `${at} of ` : ""}${formatCount(length)} ${length === 1 ? "frame" : "frames"}`;
        refill(
            tally,
            sought.trim() && (length ? `${count}, ${formatTime(found.ns)}` : "No frame matches"),
        );
    };
    const go = (
        /** @type {Frame | undefined} */ frame,
        zoomed = frame && zoomShowing(frame, zoom),
    ) => {
        if (!frame || !zoomed) return;
        [selected, zoom] = [frame, zoomed];
        setAddressKeys({ node: selected.index, zoom: zoom.index });
        draw();
        graph.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
    };
    /** The graph takes the focus, or Enter would press the button that was used last. */
    const move = (/** @type {Frame | undefined} */ frame) => {
        graph.focus({ preventScroll: true });
        go(frame);
    };
    const sideways = (/** @type {number} */ by) => {
        const siblings = selected.parent?.children ?? [];
        move(siblings[siblings.indexOf(selected) + by]);
    };
    const showAll = () => go(framesAbove(selected)[0], framesAbove(selected)[0]);
    actOnPageKeys({
        arrowleft: () => sideways(-1),
        arrowright: () => sideways(1),
        arrowup: () => move(selected.parent),
        arrowdown: () => move(selected.children[0]),
        enter: ({ target }) =>
            !(target instanceof Element && target.closest("a, button")) && go(selected, selected),
        escape: showAll,
        0: showAll,
    });

    const search = searchBox("Search frames", () => {
        sought = search.value;
        setAddressKeys({ search: sought });
        draw();
    });
    search.value = sought;
    search.addEventListener("keydown", ({ key, shiftKey }) => {
        if (key === "Escape") graph.focus();
        if (key !== "Enter") return;
        const found = matches().frames;
        const at = found.indexOf(selected);
        go(found.at(shiftKey ? Math.max(at, 0) - 1 : (at + 1) % found.length));
    });
    if (roots.length > 1)
        refill(
            ways,
            chooser(
                "Graph",
                ["By module", "By Python line"],
                roots.indexOf(framesAbove(selected)[0]),
                (way) => go(roots[way], roots[way]),
            ),
        );
    draw();
    if (selected.parent) graph.querySelector(".selected")?.classList.add("sought");
    const title = el("h2", "", roots.length > 1 ? "GPU time" : "GPU time by Python line");
    return [
        card(
            "",
            el("div", "toolbar", title, tally, search, ways, button("Show all", showAll)),
            detail,
            graph,
            legend,
            remark(table.footer, "notice"),
            remark(FLAME_HELP),
        ),
    ];
}
