// The first page: what `analyze`, `diff` or `inspect` says, with the findings on top.
import { addressOf } from "./address.js";
import { pages, report, takeSections, textOf } from "./data.js";
import { changesCard, codeChangesCard, isChangesTable } from "./difference.js";
import { card, el, prose } from "./dom.js";
import { findingCards } from "./findings.js";
import { longTableCard } from "./long_table.js";
import { metricTable } from "./metrics.js";
import { leadToCode } from "./source.js";
import { factsOf, sectionCard, sectionGrid } from "./tables.js";

/** @import {Page, Section} from "./data.js" */

/** @param {Section} facts */
const banner = (facts) =>
    el(
        "dl",
        "banner",
        facts.rows.map(({ cells: [label, value] }) =>
            el("div", "", el("dt", "", textOf(label)), el("dd", "", textOf(value))),
        ),
    );

function notesBox() {
    const count = report.notes.length;
    if (count === 0) return null;
    return el(
        "details",
        { class: "notice", open: count <= 2 ? "" : undefined },
        el("summary", "", `${count} ${count === 1 ? "note" : "notes"} on the data`),
        el(
            "ul",
            "",
            report.notes.map((note) => el("li", "", prose(note))),
        ),
    );
}

/**
 * Says what the rows of a table of kernels stand for.
 * @param {Section} table
 */
function rowsOfKernelTable({ columns }) {
    if (columns.some((column) => column.role === "range")) return "ranges";
    return columns.some((column) => column.key === "grid") ? "launch shapes" : "kernels";
}

/** @param {Section} section */
function summaryCard(section) {
    if (section.key === "speed_of_light") {
        const element = sectionCard(section, metricTable(section));
        element?.classList.add("whole");
        return element;
    }
    if (section.key === "hotspots") {
        const element = sectionCard({ ...section, title: section.title ?? "Hottest instructions" });
        element?.classList.add("whole");
        return element;
    }
    const longer = pages.get("host")?.sections.find(({ key }) => key === section.key);
    if (longer && longer.rows.length > section.rows.length) {
        const element = sectionCard(section);
        const href = addressOf("host", { part: section.key });
        element?.append(el("p", "remark", el("a", { href }, "More rows →")));
        return element;
    }
    if (section.key !== "kernels") return sectionCard(section);
    const rest = section.leftOut;
    const title = `Hottest ${rowsOfKernelTable(section)}`;
    const element = sectionCard({ ...section, title, footer: undefined });
    element?.append(
        el("p", "remark", rest && `${rest}. `, el("a", { href: "#kernels" }, "All kernels →")),
    );
    return element;
}

/** @param {Section[]} sections */
function differenceSummary(sections) {
    const sides = takeSections(sections, "profiles").map((side) => card("", factsOf(side)));
    const [names] = takeSections(sections, "operator_names");
    const [total] = takeSections(sections, (section) => section === sections[0]);
    return [
        el("div", "grid", sides),
        total && el("div", "headline", sectionCard(total)),
        notesBox(),
        ...takeSections(sections, isChangesTable).map((table) => changesCard(table, names)),
        sectionGrid(sections),
    ];
}

/** @param {Section[]} sections of `diff` on two binaries */
function binariesSummary([facts, ...others]) {
    // Kernels that changed only in their instructions have no table of resources before them.
    const changes = others[0]?.kind === "table" && !others[0].title && others.shift();
    return [
        banner({ ...facts, rows: facts.rows.slice(0, 2) }),
        el("div", "headline", card("", factsOf({ ...facts, rows: facts.rows.slice(2) }))),
        notesBox(),
        changes && codeChangesCard(changes),
        ...others.map((section) => sectionCard(section)),
    ];
}

/** @param {Section} facts whose rows of one cause have its address for an id */
function causesCard(facts) {
    const element = sectionCard(facts);
    element?.querySelectorAll("dd").forEach((value, r) => {
        const { id, cells } = facts.rows[r];
        // The row without a label has the evidence.
        if (id && !textOf(cells[0]))
            value.append(" ", el("a", { class: "evidence", href: id }, "Source →"));
    });
    return element;
}

/** @param {Section[]} sections of `inspect` */
function binarySummary([facts, ...others]) {
    const tables = takeSections(others, (section) => section.kind === "table");
    return [
        banner(facts),
        ...others.map(causesCard),
        notesBox(),
        ...tables.map((table) =>
            longTableCard(table.title || "Kernels", table, leadToCode, undefined, {
                ownOrder: table.title ? undefined : "worst first",
            }),
        ),
    ];
}

/** @param {Page} page */
export function summaryPage(page) {
    const sections = [...page.sections];
    if (sections.some((section) => section.key === "profiles")) return differenceSummary(sections);
    if (sections[0]?.key === "binaries") return binariesSummary(sections);
    if (sections[0]?.key === "binary") return binarySummary(sections);
    const [findings] = takeSections(sections, (section) => section.role === "findings");
    takeSections(sections, ({ key }) => key === "findings" || key === "links");
    const remarks = findings && factsOf(findings);
    const profiles = takeSections(sections, "profile");
    return [
        ...profiles.map(banner),
        findings && el("h1", "", findings.title),
        ...findingCards(),
        remarks && card("", remarks),
        notesBox(),
        profiles.length > 0 && sections.length > 0 && el("h1", "", "Where the time goes"),
        el("div", "grid", [...takeSections(sections, "kernels"), ...sections].map(summaryCard)),
    ];
}
