// The page of one kernel, or of one pair in a comparison.
import { addressKey, addressOf } from "./address.js";
import { curveChart, histogramChart } from "./charts.js";
import { kernelOfPage, noteOf, numberOf, pages, takeSections, textOf } from "./data.js";
import { membersCard } from "./difference.js";
import { card, el, remark } from "./dom.js";
import { findingCards } from "./findings.js";
import { kernelOfRow } from "./kernels.js";
import { memoryDiagram } from "./memory.js";
import { isMetricTable, metricBrowser, metricTable } from "./metrics.js";
import { fullName, kernelLabel } from "./names.js";
import { hasRooflinePoint } from "./roofline.js";
import { sourceLinks } from "./source.js";
import { factsOf, sectionCard, sectionGrid } from "./tables.js";

/** @import {AddressKeys} from "./address.js" */
/** @import {Page, Section} from "./data.js" */

/** @type {Record<string, string>} by a column's role or key, what its heading cuts short */
const TILE_LABELS = { workgroup: "Workgroup", occupancy: "Occupancy %", limit: "Limited by" };

/**
 * A kernel is not there if it ran only under counters, or if the timeline's limits leave it out.
 * @param {number} kernel
 */
function hasTimelineBlock(kernel) {
    const names = pages.get("timeline")?.sections.find(({ key }) => key === "names");
    return names?.rows.some(({ cells }) => numberOf(cells[0]) === kernel);
}

/** @param {Page} page */
function kernelHeading(page) {
    const kernel = kernelOfPage(page);
    const addresses = [...pages.keys()].filter((address) => address.startsWith("kernel/"));
    const index = addresses.indexOf(`kernel/${page.head.id}`);
    /** @type {(path: string | false | undefined, label: string, keys?: AddressKeys) => Node | null} */
    const link = (path, label, keys) =>
        path ? el("a", { href: addressOf(path, keys) }, label) : null;
    const isListed = pages.has("kernels");
    const links = [
        isListed ? link("kernels", "All kernels") : link("summary", "All changes"),
        link(hasRooflinePoint(page.head.id) && "roofline", "On the roofline", {
            kernel: page.head.id,
        }),
        link(hasTimelineBlock(kernel) && "timeline", "On the timeline", { kernel }),
        link(
            pages.has(`source/${page.head.id}`) && `source/${page.head.id}`,
            "Source and instructions",
        ),
        link(addresses[index - 1], "← Previous"),
        link(addresses[index + 1], "Next →"),
    ];
    return el(
        "div",
        "subject",
        el("nav", { "aria-label": "From this kernel" }, links),
        el("h1", "", isListed && el("span", "faint", `#${page.head.id} `), kernelLabel(kernel)),
        el("details", "", el("summary", "", "Whole name"), el("pre", "", fullName(kernel))),
    );
}

/**
 * Shows the kernel's row of the list of kernels as tiles.
 * @param {number} kernel
 */
function kernelTiles(kernel) {
    const table = pages.get("kernels")?.sections[0];
    const row = table?.rows.find((other) => kernelOfRow(table, other) === kernel);
    if (!table || !row) return null;
    const halves = [false, true].map((isSecond) => {
        const tiles = table.columns.flatMap((column, c) => {
            const cell = row.cells[c];
            const isShown = !column.isRepeated && Boolean(column.isSecondHalf) === isSecond;
            if (!isShown || (!textOf(cell) && numberOf(cell) === null)) return [];
            const value = el(
                "dd",
                { title: noteOf(cell) || undefined },
                textOf(cell),
                noteOf(cell) && el("sup", "", "!"),
            );
            const label = TILE_LABELS[column.role ?? column.key] ?? column.heading;
            return [el("div", { "data-row": column.key || undefined }, el("dt", "", label), value)];
        });
        return tiles.length > 0 && el("dl", "tiles", tiles);
    });
    return el("section", { "class": "card", "data-anchor": "launch" }, halves);
}

/**
 * @param {Section} facts
 * @param {Section[]} curves
 */
function occupancyCard(facts, curves) {
    return sectionCard(facts, [factsOf(facts), el("div", "curves", curves.map(curveChart))]);
}

/** @param {Page} page */
export function kernelPage(page) {
    const kernel = kernelOfPage(page);
    const sections = [...page.sections];
    const verdicts = takeSections(sections, "verdict").map((facts) =>
        card(facts.title, factsOf(facts)),
    );
    const histograms = takeSections(sections, "histogram").map((bins) =>
        card(bins.title, histogramChart(bins)),
    );
    const limits = takeSections(sections, "speed_of_light").map((table) =>
        sectionCard(
            {
                ...table,
                title: "Speed of light",
                caption: "How near the kernel comes to each limit of the hardware.",
            },
            metricTable(table),
        ),
    );
    const sides = takeSections(sections, "sides").map((table) => sectionCard(table));
    const members = takeSections(sections, "members").map(membersCard);
    const [hotspots, shapes] = ["hotspots", "shapes"].map((key) =>
        takeSections(sections, key).map((table) => sectionCard(table)),
    );
    hotspots[0]?.append(...sourceLinks(page.head.id).map((link) => el("p", "remark", link)));
    const curves = takeSections(sections, "curve");
    const occupancy = takeSections(sections, "occupancy").map((facts) =>
        occupancyCard(facts, curves),
    );
    const memory = sections
        .filter(
            (section) => section.kind === "memory" && section.rows.some((row) => !row.isMissing),
        )
        .map((chart) => card("Memory", remark(chart.caption), memoryDiagram(chart)));
    const tables = takeSections(sections, isMetricTable);
    const [left, right] =
        sides.length > 0 ? [sides, histograms] : [limits, [...verdicts, ...histograms]];
    return [
        kernelHeading(page),
        kernelTiles(kernel),
        ...findingCards(kernel),
        ...(sides.length > 0 ? verdicts : []),
        ...members,
        left.length > 0 && right.length > 0
            ? el("div", "split", el("div", "stack", left), el("div", "stack", right))
            : el("div", "grid", left, right, shapes.splice(0)),
        ...hotspots,
        ...memory,
        ...shapes,
        ...occupancy,
        remark(page.head.caption, "notice"),
        metricBrowser(tables, addressKey("part") ?? ""),
        sectionGrid(sections),
    ];
}
