// A card for each cause: what it costs, the evidence, and the fix.
import { addressOf } from "./address.js";
import { cellOf, kernelAddresses, numberOf, pages, textOf } from "./data.js";
import { bar, el, prose, remark } from "./dom.js";
import { kernelLink } from "./names.js";

/** @import {Row, Section} from "./data.js" */

const KERNELS_ON_A_CARD = 5;

/**
 * @param {string} target a page, or a part of the kernel's page
 * @param {number | null} kernel
 * @param {string} [subject] what the kernel's page has there
 */
function evidenceLink(target, kernel, subject = "figures") {
    const own = kernel === null ? undefined : kernelAddresses.get(kernel);
    const [path, part] = target.split("/");
    const page = pages.get(path);
    const isOnPage = page !== undefined && page.sections.length > 0;
    const keys = path !== "timeline" ? { part } : part ? { close: true } : { kernel };
    const ofKernel = own ? addressOf(own, { part: target }) : "#kernels";
    const address = isOnPage ? addressOf(path, keys) : ofKernel;
    const isTimeline = isOnPage && target.startsWith("timeline");
    const what = isTimeline ? "timeline" : subject;
    return el("a", { class: "evidence", href: address }, `See the ${what} →`);
}

/** @param {(key: string) => string} text */
function ruleDetails(text) {
    const example = ["before", "after"].map(
        (key) => text(key) && el("div", "", el("h4", "", key), el("pre", "", text(key))),
    );
    return el(
        "details",
        "",
        el("summary", "", "Why this happens, with an example"),
        el("p", "", text("about")),
        el("p", "", text("fix")),
        el("div", "example", example),
    );
}

/**
 * @param {Section} table
 * @param {Row[]} rows of one rule
 * @param {boolean} isAlone whether these are only the findings of one kernel
 */
function causeCard(table, rows, isAlone) {
    const text = (/** @type {string} */ key) => textOf(cellOf(table, rows[0], key));
    const [boundKey, shareKey] = isAlone ? ["own_bound", "own_share"] : ["bound", "share"];
    const share = numberOf(cellOf(table, rows[0], shareKey));
    const count = numberOf(cellOf(table, rows[0], "count")) ?? 0;
    const evidence = rows.slice(0, KERNELS_ON_A_CARD).map((row) => {
        const kernel = numberOf(cellOf(table, row, "kernel"));
        const [place, where, measurement] = ["place", "where", "measurement"].map((key) =>
            textOf(cellOf(table, row, key)),
        );
        const toInstructions = measurement && evidenceLink("hotspots", kernel, measurement);
        return el(
            "li",
            "",
            kernel !== null && !isAlone && [kernelLink(kernel), ": "],
            prose(textOf(cellOf(table, row, "evidence"))),
            " ",
            place && evidenceLink(place, kernel),
            where && el("span", "where", where, " ", toInstructions),
        );
    });
    // A profile without times has only a share of what was measured.
    const whole = text("whole");
    const rest = whole ? `of the ${whole}` : [text(shareKey), share !== null && " of the time"];
    const gain = !text("promise")
        ? [el("strong", "", "⚠ Data"), el("span", "", "read this before trusting the figures")]
        : [
              el("span", "", text("promise")),
              el("strong", "", text(whole ? shareKey : boundKey)),
              share !== null && bar(share),
              el("span", "", rest),
          ];
    return el(
        "article",
        text("promise") ? "card finding" : "card finding of-data",
        el("div", "gain", gain),
        el(
            "div",
            "story",
            el("h3", "", text("summary"), " ", el("span", "tag", text("rule"))),
            el("ul", "", evidence),
            !isAlone &&
                count > evidence.length &&
                remark(`Likewise ${count - evidence.length} more.`),
            el("p", "fix", el("b", "", "Fix "), prose(text("advice"))),
            ruleDetails(text),
        ),
    );
}

/** @param {number} [kernel] to show only its findings */
export function findingCards(kernel) {
    const table = pages.get("summary")?.sections.find((section) => section.key === "findings");
    if (!table) return [];
    /** @type {Map<string, Row[]>} */
    const causes = new Map();
    for (const row of table.rows) {
        const rule = textOf(cellOf(table, row, "rule"));
        if (kernel === undefined || numberOf(cellOf(table, row, "kernel")) === kernel)
            causes.set(rule, [...(causes.get(rule) ?? []), row]);
    }
    return [...causes.values()].map((rows) => causeCard(table, rows, kernel !== undefined));
}
