// The first page: what `analyze` or `diff` says, with the findings on top.
import { report, takeSections, textOf } from "./data.js";
import { changesCard, isChangesTable } from "./difference.js";
import { card, el, prose } from "./dom.js";
import { findingCards } from "./findings.js";
import { metricTable } from "./metrics.js";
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

/** @param {Section} section */
function summaryCard(section) {
    if (section.key === "speed_of_light") {
        const element = sectionCard(section, metricTable(section));
        element?.classList.add("whole");
        return element;
    }
    if (section.key !== "kernels") return sectionCard(section);
    const rest = section.footer?.split(";")[0];
    const element = sectionCard({ ...section, title: "Hottest kernels", footer: undefined });
    element?.append(
        el("p", "remark", rest && `${rest}. `, el("a", { href: "#kernels" }, "All kernels →")),
    );
    return element;
}

/** @param {Section[]} sections */
function differenceSummary(sections) {
    const sides = takeSections(sections, "profiles").map((side) => card("", factsOf(side)));
    const [total] = takeSections(sections, (section) => section === sections[0]);
    return [
        el("div", "grid", sides),
        total && el("div", "headline", sectionCard(total)),
        notesBox(),
        ...takeSections(sections, isChangesTable).map(changesCard),
        sectionGrid(sections),
    ];
}

/** @param {Page} page */
export function summaryPage(page) {
    const sections = [...page.sections];
    if (sections.some((section) => section.key === "profiles")) return differenceSummary(sections);
    const [course] = takeSections(sections, (section) => /^Findings/.test(section.title ?? ""));
    takeSections(sections, "findings");
    const remarks = course && factsOf(course);
    return [
        ...takeSections(sections, "profile").map(banner),
        course && el("h1", "", course.title),
        ...findingCards(),
        remarks && card("", remarks),
        notesBox(),
        el("h1", "", "Where the time goes"),
        el("div", "grid", [...takeSections(sections, "kernels"), ...sections].map(summaryCard)),
    ];
}
