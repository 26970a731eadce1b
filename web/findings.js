// A card for each cause: what it costs, the evidence, and the fix.
import { cellOf, numberOf, textOf } from "./data.js";
import { bar, el, prose, remark } from "./dom.js";
import { askedFinding, evidenceLinks, summaryTable } from "./evidence.js";
import { kernelLink } from "./names.js";

/** @import {Row, Section} from "./data.js" */

const KERNELS_ON_A_CARD = 5;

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
 * @param {Row[]} rows of one cause
 * @param {boolean} isAlone whether these are only the findings of one kernel
 */
function causeCard(table, rows, isAlone) {
    const text = (/** @type {string} */ key) => textOf(cellOf(table, rows[0], key));
    const [boundKey, shareKey] = isAlone ? ["own_bound", "own_share"] : ["bound", "share"];
    const share = numberOf(cellOf(table, rows[0], shareKey));
    const count = numberOf(cellOf(table, rows[0], "count")) ?? 0;
    const asked = isAlone ? undefined : askedFinding()?.row;
    const listed = rows.filter((row, i) => i < KERNELS_ON_A_CARD || row === asked);
    const evidence = listed.map((row) => {
        const kernel = numberOf(cellOf(table, row, "kernel"));
        const where = textOf(cellOf(table, row, "where"));
        return el(
            "li",
            row === asked ? "sought" : "",
            kernel !== null && !isAlone && [kernelLink(kernel), ": "],
            el("span", "sentence", prose(textOf(cellOf(table, row, "evidence")))),
            " ",
            evidenceLinks(table.rows.indexOf(row)),
            where && el("span", "where", where),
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
    const table = summaryTable("findings");
    if (!table) return [];
    /** @type {Map<string, Row[]>} */
    const causes = new Map();
    for (const row of table.rows) {
        const cause = textOf(cellOf(table, row, "cause"));
        if (kernel === undefined || numberOf(cellOf(table, row, "kernel")) === kernel)
            causes.set(cause, [...(causes.get(cause) ?? []), row]);
    }
    return [...causes.values()].map((rows) => causeCard(table, rows, kernel !== undefined));
}
