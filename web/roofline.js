// The page of the roofline: #roofline?kernel=K&level=L, where L is a level's name or its number from
// 0. Without counters the points are operators, and `row=R` picks one.
import { addressItem, addressKey, namesNothing, setAddressKeys } from "./address.js";
import { cellOf, kernelAddresses, noteOf, numberOf, pages, textOf } from "./data.js";
import { button, card, el, refill, remark } from "./dom.js";
import { kernelOfRow } from "./kernels.js";
import { longTableCard } from "./long_table.js";
import { kernelLabel, kernelLink } from "./names.js";
import { HOT_POINTS } from "./roofline_paint.js";
import { pointDetails } from "./roofline_pick.js";
import { pointOfRow, rooflinePlot } from "./roofline_plot.js";
import { sectionCard, titleOf } from "./tables.js";

/** @import {Page, Plot, Point, Row, Section} from "./data.js" */

/** @param {Section} table */
const listsKernels = (table) => table.columns.some((column) => column.type === "kernel");

/**
 * Gives the number by which the address and the plot know a row.
 * @param {Row} row
 */
const numberOfPlotted = (row) => numberOf(row.cells[0]);

/** @param {string | undefined} number of a kernel */
export function hasRooflinePoint(number) {
    const [roofs, table] = pages.get("roofline")?.sections ?? [];
    if (!roofs?.plot || !listsKernels(table)) return false;
    const index = table.rows.findIndex((row) => `${numberOfPlotted(row)}` === number);
    return roofs.plot.points.some(({ row }) => row === index);
}

/**
 * Gives the verdict of the kernel's page, and the roof that it comes nearest to at any level.
 * @param {Section} table
 * @param {Row} row
 */
function kernelBound(table, row) {
    const kernel = kernelOfRow(table, row);
    const page = pages.get(kernelAddresses.get(kernel) ?? "");
    const verdict = page?.sections.find((section) => section.key === "verdict");
    const [time, roof, reached] = ["Time", "Roof", "Reached"].map((key) => cellOf(table, row, key));
    const nearest = textOf(roof) && ` · nearest roof: ${textOf(roof)}, ${textOf(reached)}`;
    const discord = textOf(cellOf(table, row, "Verdict")) && noteOf(cellOf(table, row, "Verdict"));
    return [
        el("p", "who", el("b", "", `#${numberOfPlotted(row)} `), kernelLink(kernel)),
        el("p", "faint", textOf(time), nearest),
        verdict && el("h3", "", verdict.title),
        verdict && remark(textOf(verdict.rows[0]?.cells[1]), "verdict"),
        remark(discord && `${discord}.`),
    ];
}

/**
 * @param {Section} table
 * @param {Row} row
 */
function operatorBound(table, row) {
    const bound = textOf(cellOf(table, row, "bound"));
    return [
        el("p", "who", el("b", "", `#${numberOfPlotted(row)} `), textOf(row.cells.at(-1))),
        el("h3", "", bound ? `Bound by ${bound}` : "No verdict"),
        remark(noteOf(cellOf(table, row, "roof_percent"))),
    ];
}

/**
 * Stands beside the plot until something is picked, and tells whose the largest points are.
 * @param {Plot} plot
 * @param {Section} table
 * @param {(row: Row) => void} choose
 */
function hottestRows(plot, table, choose) {
    const hasKernels = listsKernels(table);
    const indexes = [...new Set(plot.points.map(({ row }) => row))].slice(0, HOT_POINTS);
    const buttons = indexes.map((index) => {
        const row = table.rows[index];
        const element = button("", () => choose(row));
        element.append(
            el("b", "", `#${numberOfPlotted(row)}`),
            hasKernels
                ? kernelLabel(kernelOfRow(table, row))
                : el("span", "name", textOf(row.cells.at(-1))),
            el("span", "", textOf(cellOf(table, row, hasKernels ? "Reached" : "roof_percent"))),
        );
        return element;
    });
    return [
        el("h3", "", "Pick a point to see what bounds it"),
        remark(
            "Close under a slope, it gains from moving fewer bytes; close under a flat roof, " +
                "from cheaper arithmetic.",
        ),
        el("h4", "", "The hottest, and how near they are to a roof"),
        el("div", "hottest", buttons),
    ];
}

/** @param {Plot} plot */
function askedLevel({ levels }) {
    const asked = addressKey("level")?.toLowerCase();
    const found = Object.entries(levels).find(([level, name]) =>
        [level, name.toLowerCase()].includes(asked ?? ""),
    );
    if (asked && !found) namesNothing("level");
    return found && Number(found[0]);
}

/** @param {Page} page */
export function rooflinePage({ sections: [roofs, table] }) {
    const plot = roofs.plot;
    if (!plot) return [];
    const roofsCard = sectionCard({ ...roofs, footer: undefined });
    if (plot.points.length === 0)
        return [card("Roofline", remark(roofs.footer, "notice")), sectionCard(table), roofsCard];
    const hasKernels = listsKernels(table);
    const key = hasKernels ? "kernel" : "row";
    const panel = el("aside", { class: "roof-pick", role: "status" });
    /** @type {Row | undefined} */
    let picked;
    const describe = (/** @type {Row} */ row, /** @type {Point | undefined} */ point) => [
        ...(hasKernels ? kernelBound : operatorBound)(table, row),
        ...(point
            ? pointDetails(plot, point, (other) => {
                  choose(row, other.level);
                  panel.querySelector("[aria-pressed=true]")?.closest("button")?.focus();
              })
            : [el("h4", "", "It has no point: that takes both arithmetic and traffic, counted.")]),
    ];
    const show = (/** @type {Row | undefined} */ row, /** @type {Point | undefined} */ point) => {
        picked = row;
        refill(panel, row ? describe(row, point) : hottestRows(plot, table, goToRow));
        for (const line of list.querySelectorAll("tr[data-row]"))
            line.classList.toggle(
                "selected",
                table.rows[Number(line.getAttribute("data-row"))] === row,
            );
    };
    const keep = (/** @type {Row | undefined} */ row, /** @type {Point | undefined} */ point) => {
        show(row, point);
        const level = hasKernels && point && plot.levels[point.level];
        setAddressKeys({ [key]: row && numberOfPlotted(row), level });
    };
    const choose = (/** @type {Row} */ row, /** @type {number | undefined} */ level) => {
        const index = table.rows.indexOf(row);
        chart.select(index, level);
        keep(row, pointOfRow(plot.points, index, level));
    };
    const goToRow = (/** @type {Row} */ row) => {
        choose(row, undefined);
        top.scrollIntoView({ block: "nearest" });
        chart.focus();
    };
    const chart = rooflinePlot(roofs, (point) => keep(point && table.rows[point.row], point));
    const top = card("", el("div", "roofline-split", chart.element, panel), remark(roofs.footer));
    const list = longTableCard(titleOf(table) ?? "", table, (line, row) => {
        line.dataset.row = `${table.rows.indexOf(row)}`;
        line.classList.toggle("selected", row === picked);
        line.addEventListener("click", (event) => {
            if (!(event.target instanceof Element && event.target.closest("a"))) goToRow(row);
        });
        return line;
    });
    list.classList.add("roof-rows");

    const row = addressItem(key, table.rows, numberOfPlotted);
    const [index, level] = [row ? table.rows.indexOf(row) : -1, row && askedLevel(plot)];
    const point = pointOfRow(plot.points, index, level);
    if (row && level !== undefined && point?.level !== level)
        namesNothing("level", "There is no point at that level.");
    chart.select(index, level);
    show(row, point);
    // The arrows pick at once, unless the reader comes back to a link of this page.
    queueMicrotask(() => document.activeElement?.matches("main") && chart.focus());
    return [top, list, roofsCard];
}
