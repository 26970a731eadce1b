// What the timeline says in words: of the selection, of a band, and in its legend.
import { kernelAddresses, pages } from "./data.js";
import { button, el, prose } from "./dom.js";
import { formatBytes, formatCount, formatTime } from "./format.js";
import { kernelLink } from "./names.js";
import { bandAt } from "./timeline_bands.js";
import { blockOfLaunch, launchOfBlock } from "./timeline_launches.js";
import { withTip } from "./tooltip.js";
import { COLOURS, blockField } from "./tracks.js";

/**
 * @import {Section} from "./data.js"
 * @import {Child} from "./dom.js"
 * @import {Launches} from "./timeline_launches.js"
 * @import {Scene} from "./timeline_paint.js"
 * @import {Block, BlockName} from "./tracks.js"
 * @typedef {(block: Block) => void} Jump
 */

const LAUNCHED_SHOWN = 3;
const BAND_HELP = "`↓` goes through the tracks at this moment.";

/** @type {Record<string, string>} by the key of a layer */
const BAND_PREFIXES = { apart: "Set apart: ", finding: "What the finding is about" };

/**
 * @param {Block} block
 * @param {BlockName[]} names
 */
export function describeBlock({ track, index }, names) {
    const [length, count, detail] = [
        blockField(track, index, "length"),
        blockField(track, index, "count"),
        blockField(track, index, "detail"),
    ];
    const name = names[blockField(track, index, "name")];
    const start = formatTime(track.starts[index], Math.max(length / 10, 1));
    const facts = [`${formatTime(length)} from ${start}`];
    if (count > 1) facts.push(`busy for ${formatTime(blockField(track, index, "busy"))}`);
    const which = track.section.role === "copy-track" ? formatBytes(detail) : `dispatch ${detail}`;
    if (detail >= 0) facts.push(count > 1 ? `the longest is ${which}` : which);
    return [
        count > 1 && `${formatCount(count)} merged, the longest being `,
        name.kernel === null ? el("b", "", name.text()) : kernelLink(name.kernel),
        el("span", "faint", ` ${facts.join(" · ")}`),
    ];
}

/** @param {Section} section of a layer */
const layerLabel = ({ key = "", title = "" }) =>
    key === "apart" ? BAND_PREFIXES[key] + title.toLowerCase() : (BAND_PREFIXES[key] ?? title);

/** @param {{section: Section, start: number, length: number, count: number}} band */
export const describeBand = ({ section, start, length, count }) => [
    el("b", "", layerLabel(section)),
    el(
        "span",
        "faint",
        count > 1 && ` ${formatCount(count)} merged,`,
        ` ${formatTime(length)} from ${formatTime(start, Math.max(length / 10, 1))}`,
    ),
    el("div", "", section.caption),
];

/**
 * Names the call, the operators and the line behind a block of a GPU.
 * @param {Scene} scene
 * @param {Launches} launches
 * @param {Block} block
 * @param {Jump} jump
 * @returns {Child[]}
 */
function describeLaunch({ names }, launches, block, jump) {
    const launch = launchOfBlock(launches, block);
    if (!launch || Math.max(launch.call, launch.operator, launch.range) < 0)
        return [el("p", "faint", "What launched it is not known.")];
    /** @type {(word: string, kind: "call" | "operator" | "range", name: number) => Child[]} */
    const part = (word, kind, name) => {
        if (name < 0) return [];
        const there = blockOfLaunch(launches, launch, kind, name);
        const attributes = { class: "jump", title: `Go to this ${kind}` };
        const text = names[name].text();
        return [word, there ? button(text, () => jump(there), attributes) : el("b", "", text)];
    };
    const lead = block.track.starts[block.index] - launch.ns;
    const isMerged = blockField(block.track, block.index, "count") > 1;
    const when = `${formatTime(Math.abs(lead))} ${lead < 0 ? "later" : "earlier"}`;
    const origin = [
        launch.function >= 0 && ["Python: ", el("code", "", names[launch.function].text()), " "],
        launch.module >= 0 && el("span", "faint", `in ${names[launch.module].text()}`),
    ].flat();
    return [
        el(
            "p",
            "launch",
            isMerged ? "The longest was launched" : "Launched",
            part(" by ", "call", launch.call),
            launch.call >= 0 && ` at ${formatTime(launch.ns, 100)}`,
            launch.call >= 0 && !isMerged && ` (${when})`,
            part(" in ", "operator", launch.operator),
            part(" in ", "operator", launch.outerOperator),
            part(" in ", "range", launch.range),
        ),
        origin.some(Boolean) && el("p", "origin", origin),
    ];
}

/**
 * Names what a block of the host launched, and the Python line if that is the same for all.
 * @param {Scene} scene
 * @param {Launches} launches
 * @param {Jump} jump
 * @returns {Child[]}
 */
function describeLaunched({ names, linked }, launches, jump) {
    if (linked.length === 0) return [];
    const jumps = linked.slice(0, LAUNCHED_SHOWN).map((block) => {
        const name = names[blockField(block.track, block.index, "name")].text();
        return button(name, () => jump(block), { class: "jump", title: "Go to it on the GPU" });
    });
    const [code, ...others] = new Set(linked.map((one) => launchOfBlock(launches, one)?.function));
    const rest = linked.length - jumps.length;
    const isMerged = linked.some(({ track, index }) => blockField(track, index, "count") > 1);
    return [
        el(
            "p",
            "launch",
            isMerged ? "Launches, among others, " : "Launches ",
            jumps.flatMap((one, i) => [i > 0 && ", ", one]),
            rest > 0 && !isMerged && ` and ${formatCount(rest)} more`,
        ),
        others.length === 0 &&
            names[code ?? -1] &&
            el("p", "origin", "Python: ", el("code", "", names[code ?? -1].text())),
    ];
}

/**
 * @param {Scene} scene
 * @param {Launches} launches
 * @param {Jump} jump
 * @returns {Child[]}
 */
export function describeSelection(scene, launches, jump) {
    const { selected, cursor, names, from, to } = scene;
    if (!cursor) return [el("p", "", "Nothing is selected.")];
    const band = !selected && bandAt(scene.layers, cursor.track, cursor.ns);
    if (band) return [el("div", "", describeBand(band)), el("p", "faint", prose(BAND_HELP))];
    if (!selected) {
        const moment = formatTime(cursor.ns, Math.min(Math.max((to - from) / 1000, 1), 10000));
        const words = `Nothing is on this track at ${moment}. \`←\` and \`→\` go to its neighbours.`;
        return [el("p", "", prose(words))];
    }
    const isOnGpu = selected.track.thread < 0;
    return [
        el("p", "", describeBlock(selected, names)),
        ...(isOnGpu
            ? describeLaunch(scene, launches, selected, jump)
            : describeLaunched(scene, launches, jump)),
    ];
}

/**
 * Tells the kinds of empty time apart, if there is more than one.
 * @param {Scene} scene
 */
export function bandLegend({ layers }) {
    const entries = layers.map(({ section }) => {
        const entry = el("li", "", el("i", `swatch ${section.key}-band`), layerLabel(section));
        const about = [section.caption, section.footer].filter(Boolean).join(" ");
        return about ? withTip(entry, () => prose(about)) : entry;
    });
    const idle = el("li", "", el("i", "swatch idle-band"), "Idle");
    return entries.length > 0 && el("ul", "legend bands", entries, idle);
}

/** @param {BlockName[]} names */
export function kernelLegend(names) {
    const entries = Array.from({ length: COLOURS + 1 }, (_, colour) => {
        const kernel = names.find((name) => name.colour === colour && name.kernel !== null)?.kernel;
        if (typeof kernel !== "number") return null;
        const swatch = el("i", "swatch");
        swatch.style.background = `var(--series-${colour})`;
        const id = pages.get(kernelAddresses.get(kernel) ?? "")?.head.id;
        const label = colour < COLOURS ? [`#${id} `, kernelLink(kernel)] : "other kernels";
        return el("li", "", swatch, label);
    });
    return el("ul", "legend", entries);
}
