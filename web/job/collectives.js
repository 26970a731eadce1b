// The page of collectives: ranks against time, and the tables of `waveprof collectives`.
//
// In the address, `row` is a row of like calls, `rank` a rank (with `gpu` if it has several),
// `call` the picked call, and `from` and `to` the span in sight. Without `call`, a row or a rank
// picks its costliest call; `call=none` picks none.
import {
    addressItem,
    addressKey,
    addressNumber,
    namesNothing,
    setAddressKeys,
    untilPageIsLeft,
} from "../address.js";
import { cellOf, numberOf, takeSections } from "../data.js";
import { bar, button, card, el, refill, remark } from "../dom.js";
import { formatBytes, formatCount, formatTime } from "../format.js";
import { longTableCard } from "../long_table.js";
import { rankOffTimeline, timelineLink } from "../model/timeline_link.js";
import { factsOf, tableOf, titleOf } from "../tables.js";
import { unpackRankTracks } from "./rank_tracks.js";
import { listenOnRankTracks, scaleRankTracks } from "./rank_tracks_input.js";
import { RANKS_RULER, paintRankTracks } from "./rank_tracks_paint.js";
import { actOnPageKeys } from "./page_keys.js";

/**
 * @import {Page, Row, Section} from "../data.js"
 * @import {Call, RankTrack} from "./rank_tracks.js"
 * @typedef {{row: number | null, rank: number | null, gpu: number | null}} Focus
 */

const COLLECTIVES_HELP =
    "Wheel or `W` `S` to zoom, drag or `A` `D` to pan, click or `←` `→` to pick a call, `F` to " +
    "fit it, `0` for all. Between the calls a rank computes or idles. The ranks' clocks are set " +
    "by the calls that they share.";

/**
 * @param {RankTrack[]} tracks
 * @param {number | null} rank
 * @param {number | null} gpu
 */
function trackOfRank(tracks, rank, gpu) {
    const holding = tracks.filter(
        ({ number }) => rank !== null && number("rank") <= rank && rank <= number("last_rank"),
    );
    return gpu === null
        ? holding.sort((a, b) => b.number("caused_wait_ns") - a.number("caused_wait_ns"))[0]
        : (holding.find(({ number }) => number("gpu") === gpu) ?? holding[0]);
}

/** @param {RankTrack} track */
function trackSentence({ text, number }) {
    const label = el("b", "", text("label"));
    if (number("matched") === 0)
        return [label, " shares no call with another rank here, so its waiting cannot be told."];
    if (number("gpus") > 1)
        return [
            label,
            ` share a track, and came last ${text("late_count")} times. Their mean GPU waited ` +
                `${text("wait_ns")}.`,
        ];
    if (number("late_count") === 0)
        return [label, ` never came last, and waited ${text("wait_ns")} for others.`];
    return [
        label,
        ` came last in ${text("late_count")} of ${text("matched")} calls, which cost the mean ` +
            `rank ${text("caused_wait_ns")}`,
        number("late_start_ns") > number("caused_wait_ns") / 10 &&
            ` (${text("late_start_ns")} only because the traces begin apart)`,
        `. It waited ${text("wait_ns")} itself.`,
    ];
}

/** @param {Call} call */
const callName = ({ kind, bytes }) =>
    el("b", "", bytes >= 0 ? `${kind} of ${formatBytes(bytes)}` : kind);

/**
 * @param {Call} call
 * @param {RankTrack[]} tracks
 */
function callSentence(call, tracks) {
    const { late, shown, longestWait } = call;
    const track = tracks[late.track];
    const who = track?.number("gpus") === 1 ? track.text("label") : `Rank ${late.rank}`;
    const margin = (longestWait + shown.length) / 4;
    const place = {
        from: Math.round(shown.start - longestWait - margin),
        to: Math.round(shown.start + shown.length + margin),
        dispatch: shown.dispatch >= 0 ? shown.dispatch : null,
    };
    const transfer = formatTime(call.transfer);
    const story =
        late.rank >= 0
            ? [
                  ": ",
                  el(
                      "b",
                      "warning",
                      `${who} came last, ${formatTime(longestWait)} after the first`,
                  ),
                  `. Over ${formatCount(call.ranks)} ranks, the mean wait was ${formatTime(call.wait)}`,
                  call.lateStart > 0 &&
                      `, ${formatTime(call.lateStart)} of it only because the traces begin apart`,
                  `. The transfer took ${transfer}. `,
              ]
            : call.ranks > 1
              ? `: no rank waited, and the transfer took ${transfer}. `
              : ` took ${transfer}, with any wait for the ranks that are not here. `;
    const label = late.rank === shown.rank ? "What it did before, on the timeline →" : "Timeline →";
    const link = timelineLink(label, shown.rank, place) ?? rankOffTimeline(shown.rank);
    return [callName(call), story, link].flat();
}

/**
 * A wait that only comes from the traces' beginnings is no rank's fault, and does not count.
 * @param {Call[]} calls
 * @param {boolean} isByWait
 */
function costliestCall(calls, isByWait) {
    const cost = (/** @type {Call} */ { wait, lateStart, transfer }) =>
        wait - lateStart + (isByWait ? 0 : transfer);
    return calls.sort((a, b) => cost(b) - cost(a)).at(0);
}

/** @param {Call[]} calls */
function tracksLegend(calls) {
    const entry = (/** @type {string} */ style, /** @type {string} */ text) =>
        el("li", "", el("i", `swatch is-${style}`), text);
    const isMatched = calls.some(({ ranks }) => ranks > 1);
    return el(
        "ul",
        "legend",
        isMatched && entry("wait", "waiting for the last rank"),
        calls.some(({ lateStart }) => lateStart > 0) && entry("apart", "the traces begin apart"),
        isMatched && entry("transfer", "transfer"),
        calls.some(({ ranks }) => ranks === 1) && entry("alone", "on one rank only, wait included"),
        isMatched && el("li", "", "▶ came last"),
    );
}

/**
 * @param {Call[]} calls
 * @returns {[number, number]}
 */
function spanOfCalls(calls) {
    const from = calls.reduce((ns, call) => Math.min(ns, call.from), Infinity);
    const to = calls.reduce((ns, call) => Math.max(ns, call.to), from + 100);
    return [from - (to - from) / 50, to + (to - from) / 50];
}

/**
 * @param {Call[]} calls
 * @param {RankTrack[]} tracks
 * @param {Section} table
 * @param {(focus: Focus) => void} choose
 */
function tracksChart(calls, tracks, table, choose) {
    const [first, last] = spanOfCalls(calls);
    const inTime = [...calls].sort((a, b) => a.to - b.to);
    /** @type {import("./rank_tracks_paint.js").RankTrackScene} */
    const scene = { tracks, from: first, to: last, picked: undefined, row: null };
    const canvas = el("canvas", {
        "tabindex": 0,
        "role": "application",
        "aria-label": "Collectives",
    });
    const headline = el("div", "rank-track-story");
    const detail = el("p", { class: "detail", role: "status" });
    const hint = calls.some(({ ranks }) => ranks > 1)
        ? "Pick a call to see who came last."
        : "Pick a call to see its size and time.";
    const repaint = () => paintRankTracks(canvas, scene);
    const setSpan = (/** @type {number} */ from, /** @type {number} */ to) => {
        const length = Math.min(to - from, last - first);
        scene.from = Math.max(Math.min(from, last - length), first);
        scene.to = scene.from + length;
    };
    const setCall = (/** @type {Call | undefined} */ call) => {
        scene.picked = call;
        refill(detail, call ? callSentence(call, tracks) : hint);
    };
    const near = (/** @type {Call} */ { from, to }, lengths = 1) =>
        setSpan(from - lengths * (to - from) - 50, to + lengths * (to - from) + 50);
    const changed = () => {
        const isWhole = scene.to - scene.from >= last - first - 1;
        const isOpen = isWhole && !addressKey("row") && !addressKey("rank") && !scene.picked;
        setAddressKeys({
            from: !isOpen && Math.round(scene.from),
            to: !isOpen && Math.round(scene.to),
            call: scene.picked?.index ?? (!isOpen && "none"),
        });
        repaint();
    };
    /** @type {import("./rank_tracks_input.js").RankTrackViewer} */
    const viewer = {
        scene,
        canvas,
        show(from, to) {
            setSpan(from, to);
            changed();
        },
        showAll: () => viewer.show(first, last),
        fit() {
            if (scene.picked) near(scene.picked, 0.25);
            changed();
        },
        pick(call) {
            setCall(call);
            changed();
        },
        step(by) {
            const among = inTime.filter(
                (call) => call === scene.picked || call.row === (scene.row ?? call.row),
            );
            const call = scene.picked
                ? among[among.indexOf(scene.picked) + by]
                : among.find(({ to }) => to >= scene.from);
            if (!call) return;
            const half = (scene.to - scene.from) / 2;
            if (call.to > scene.to || call.to < scene.from) setSpan(call.to - half, call.to + half);
            viewer.pick(call);
        },
        describe: (track, { call, wait, length }) => [
            callName(call),
            ` · ${track.text("label")}: `,
            call.ranks > 1
                ? `waited ${formatTime(wait)}, then ${formatTime(length - wait)} of transfer`
                : formatTime(length),
        ],
    };
    actOnPageKeys(listenOnRankTracks(viewer));
    addEventListener("restyle", repaint, { signal: untilPageIsLeft() });
    new ResizeObserver(repaint).observe(canvas);

    const cost = (/** @type {RankTrack} */ track) => track.number("caused_wait_ns");
    const lacksLate = calls.some(({ late }) => late.rank >= 0 && late.track < 0);
    const latest = tracks.find(({ index }) => table.rows[index].isWorse && !lacksLate);
    const noLatest = lacksLate
        ? "The filters leave out ranks that came last. The tables below name them."
        : "No rank is waited for clearly longer than the others.";
    const isMatched = tracks.some(({ number }) => number("matched") > 0);
    const mostCost = Math.max(...tracks.map(cost));
    const rows = tracks.map((track) => {
        const [rank, isShared] = [track.number("rank"), track.number("gpus") > 1];
        const hasSiblings = tracks.some(
            (other) => other !== track && other.number("rank") === rank,
        );
        const gpu = hasSiblings ? track.number("gpu") : null;
        return el(
            "div",
            track === latest ? "rank-track latest" : isShared ? "rank-track shared" : "rank-track",
            button(track.text("label"), () => choose({ row: null, rank, gpu })),
            cost(track) > 0 &&
                el(
                    "span",
                    "cost",
                    bar((100 * cost(track)) / mostCost),
                    track.text("caused_wait_ns"),
                ),
        );
    });
    const sheet = el(
        "div",
        mostCost > 0 ? "rank-tracks" : "rank-tracks costless",
        el("div", "rank-track-head", mostCost > 0 && "Cost the mean rank"),
        rows,
        el("div", "rank-track-canvas", canvas),
    );
    sheet.style.setProperty("--ruler", `${RANKS_RULER}px`);
    sheet.style.setProperty(
        "--track",
        `${Math.min(Math.max(Math.floor(330 / tracks.length), 13), 44)}px`,
    );
    const zoom = el(
        "div",
        "chooser",
        button("−", () => scaleRankTracks(viewer, 2), { "aria-label": "Zoom out" }),
        button("+", () => scaleRankTracks(viewer, 0.5), { "aria-label": "Zoom in" }),
        button("All", viewer.showAll),
    );
    const element = card(
        "",
        el("div", "toolbar", el("h2", "", "Collectives by rank"), tracksLegend(calls), zoom),
        headline,
        remark(table.caption, "notice"),
        sheet,
        detail,
        remark([table.footer, COLLECTIVES_HELP].filter(Boolean).join(" ")),
    );

    /**
     * Shows what the address asks for.
     * @param {Focus} focus
     * @param {ReturnType<typeof tableOf> | false} figures of its row, whose table is out of sight
     */
    const follow = ({ row, rank, gpu }, figures) => {
        const track = trackOfRank(tracks, rank, gpu);
        const isWanted = (/** @type {Call} */ call) =>
            row !== null
                ? call.row === row
                : call.late.rank === rank && call.late.gpu === (gpu ?? call.late.gpu);
        const asked = addressKey("call");
        const call =
            asked === "none"
                ? undefined
                : asked
                  ? addressItem("call", calls)
                  : costliestCall(calls.filter(isWanted), row === null);
        const [from, to] = [addressNumber("from"), addressNumber("to")];
        scene.row = row;
        setCall(call);
        setSpan(first, last);
        if (from !== null && to !== null && from < to && from < last && to > first)
            setSpan(from, to);
        else if (from !== null || to !== null) namesNothing(from === null ? "to" : "from");
        else if (call && 100 * (call.to - call.from) < last - first) near(call, 8);
        if (!call && !asked && row !== null) refill(detail, "No call of this row is drawn.");
        const told = track ?? (isMatched ? latest : tracks[0]);
        // The job's latest rank need not be that of a row.
        refill(headline, figures || el("p", "", told ? trackSentence(told) : noLatest));
        rows.forEach((line, i) => line.classList.toggle("selected", tracks[i] === track));
        repaint();
    };
    return { element, follow };
}

/**
 * A rank may have a row or a track without the other, and GPUs that share a track have no numbers.
 * @param {Section} likes
 * @param {Section | undefined} ranks
 * @param {RankTrack[]} tracks
 * @returns {Focus}
 */
function askedFocus(likes, ranks, tracks) {
    const rowsOf = (/** @type {number | null} */ rank) =>
        ranks?.rows.filter((row) => numberOf(cellOf(ranks, row, "rank")) === rank) ?? [];
    const row = addressItem("row", [...likes.rows.keys()]) ?? null;
    const rank = addressNumber(
        "rank",
        (n) => Number.isInteger(n) && (rowsOf(n).length > 0 || !!trackOfRank(tracks, n, null)),
    );
    const hasGpu = (/** @type {number} */ gpu) =>
        trackOfRank(tracks, rank, gpu)?.number("gpu") === gpu ||
        rowsOf(rank).some((own) => ranks && numberOf(cellOf(ranks, own, "gpu")) === gpu);
    return { row, rank, gpu: rank === null ? null : addressNumber("gpu", hasGpu) };
}

/** @param {Page} page */
export function collectivesPage(page) {
    const sections = [...page.sections];
    const [likes, ranks, table, kinds, callSeries, blockSeries] = [
        ...["like_calls", "ranks", "rank_tracks", "kinds", "calls", "blocks"],
    ].map((key) => takeSections(sections, key)[0]);
    const notes = takeSections(sections, "note");
    const { calls, tracks } = unpackRankTracks(table, kinds, callSeries, blockSeries);
    let focus = askedFocus(likes, ranks, tracks);

    /** @type {Map<Row, {line: HTMLElement, own: Focus}>} */
    const lines = new Map();
    const withoutChart = el("div");
    const isFocus = (/** @type {Focus} */ { row, rank, gpu }) =>
        row === focus.row && rank === focus.rank && (gpu ?? focus.gpu) === (focus.gpu ?? gpu);
    const update = () => {
        lines.forEach(({ line, own }) => line.classList.toggle("selected", isFocus(own)));
        const figures = focus.row !== null && tableOf(likes, [likes.rows[focus.row]]);
        if (chart) chart.follow(focus, figures);
        else refill(withoutChart, figures);
    };
    const choose = (/** @type {Focus} */ own) => {
        focus = isFocus(own) ? { row: null, rank: null, gpu: null } : own;
        setAddressKeys({ ...focus, call: null, from: null, to: null });
        update();
        chart?.element.scrollIntoView({ block: "nearest" });
    };
    const chart = calls.length > 0 ? tracksChart(calls, tracks, table, choose) : null;
    const choosingCard = (
        /** @type {Section} */ section,
        /** @type {(row: Row) => Focus} */ focusOf,
    ) =>
        longTableCard(titleOf(section) ?? "", section, (line, row) => {
            const own = focusOf(row);
            lines.set(row, { line, own });
            line.classList.toggle("selected", isFocus(own));
            line.tabIndex = 0;
            line.onclick = () => choose(own);
            line.onkeydown = ({ key }) => void (key === "Enter" && choose(own));
            return line;
        });
    const tables = [
        choosingCard(likes, (row) => ({ row: likes.rows.indexOf(row), rank: null, gpu: null })),
        ranks &&
            choosingCard(ranks, (row) => ({
                row: null,
                rank: numberOf(cellOf(ranks, row, "rank")),
                gpu: numberOf(cellOf(ranks, row, "gpu")),
            })),
    ];
    update();
    return [
        chart?.element,
        card(
            "",
            !chart && withoutChart,
            sections.map(factsOf),
            notes.map(({ caption }) => remark(caption, "notice")),
        ),
        ...tables,
    ];
}
