// The links from a finding to what it rests on, and its sentence on the page that they lead to.
import { addressItem, addressList, addressOf, addressPath, namesNothing } from "./address.js";
import { cellOf, numberOf, pages, textOf } from "./data.js";
import { el, prose } from "./dom.js";
import { kernelLink } from "./names.js";

/** @param {string} key */
export const summaryTable = (key) =>
    pages.get("summary")?.sections.find((section) => section.key === key);

/** Gives the finding that the address names: its number, and its row in "findings". */
export function askedFinding() {
    const rows = summaryTable("findings")?.rows ?? [];
    const row = addressItem("finding", rows);
    return row && { row, number: rows.indexOf(row) };
}

/** @param {number} finding */
export function evidenceLinks(finding) {
    const rows = summaryTable("links")?.rows.filter(({ cells }) => numberOf(cells[0]) === finding);
    const links = (rows ?? []).map(({ cells: [, address, label] }) =>
        el("a", { class: "evidence", href: textOf(address) }, `${textOf(label)} →`),
    );
    return links.length > 0 && el("span", "evidence-links", links);
}

/** Repeats the finding that the address names. It stays in sight while the page scrolls. */
export function findingBanner() {
    const table = summaryTable("findings");
    const asked = askedFinding();
    if (!table || !asked) return null;
    const text = (/** @type {string} */ key) => textOf(cellOf(table, asked.row, key));
    const kernel = numberOf(cellOf(table, asked.row, "kernel"));
    const back = addressOf("summary", { finding: asked.number });
    const banner = el(
        "aside",
        { "id": "finding-banner", "aria-label": "The finding that led here" },
        el("a", { class: "back", href: back, title: text("summary") }, "← Finding"),
        el(
            "p",
            "",
            el("span", "tag", text("rule")),
            " ",
            kernel !== null && [kernelLink(kernel), ": "],
            el("span", "sentence", prose(text("evidence"))),
            " ",
            evidenceLinks(asked.number),
        ),
    );
    for (const link of banner.querySelectorAll("a"))
        if (link.hash === location.hash) link.setAttribute("aria-current", "true");
    return banner;
}

/**
 * Puts the banner on a page that is in the document, and keeps what is sought clear of it.
 * @param {HTMLElement} page
 */
export function showFindingBanner(page) {
    const banner = findingBanner();
    if (!banner) return;
    page.prepend(banner);
    page.style.setProperty("--banner-height", `${banner.offsetHeight}px`);
}

/** Gives the ids in the address's `row`, on the pages where it lists several. */
export const askedRows = () => (/^(host$|kernel\/)/.test(addressPath()) ? addressList("row") : []);

/**
 * Marks the rows and tiles that the address lists.
 * @param {Element} page
 */
export function pickAskedRows(page) {
    for (const id of askedRows()) {
        // The speed of light repeats rows of the tables below it.
        const line = [...page.querySelectorAll(`[data-row="${CSS.escape(id)}"]`)].at(-1);
        if (line) line.classList.add("sought");
        else namesNothing("row");
    }
}
