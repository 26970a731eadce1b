// A kernel's source beside its instructions.
//
// #source/K?line=L&file=F picks a line; F may be any end of its path, or be left out.
// #source/K.2 and so on are the kernel's further traces, its samples beside a trace, or in a binary
// its code for other targets.
// #source/K?offset=O picks an instruction, in decimal or as 0x..., and ?row=N one that has no
// offset. With both an offset and a line, the line stands in if the page lacks the instruction.
import { addressKey, addressOf, goToAddress, namesNothing, setAddressKeys } from "./address.js";
import { cellOf, kernelOfPage, pages, textOf } from "./data.js";
import { button, el, refill, remark } from "./dom.js";
import { kernelLabel } from "./names.js";
import { codeOf, hottestFirst, isSourceLine, keysOfPlace } from "./source_code.js";
import { placeDetails } from "./source_details.js";
import { bringRowInSight, codePane, instructionList, sourceList } from "./source_panes.js";
import { sectionCard, tableOf } from "./tables.js";

/**
 * @import {Page, Row} from "./data.js"
 * @import {CodePlace, KernelCode} from "./source_code.js"
 */

/** @type {Record<string, number>} */
const ROW_STEPS = {
    ArrowUp: -1,
    ArrowDown: 1,
    PageUp: -15,
    PageDown: 15,
    Home: -Infinity,
    End: Infinity,
};

const sourcePages = () =>
    [...pages.values()].filter(({ head }) => head.key === "source" && head.id);

/**
 * Gives a link to each source page of a kernel. It has several if it was both traced and sampled,
 * or traced with different code.
 * @param {string | undefined} number
 */
export function sourceLinks(number) {
    const own = sourcePages().filter(({ head }) => head.id?.split(".")[0] === number);
    return own.map(({ head }) =>
        el(
            "a",
            { href: addressOf(`source/${head.id}`) },
            "Source and instructions",
            own.length > 1 && ` (${textOf(cellOf(head, head.rows[0], "from"))})`,
        ),
    );
}

/** @param {KernelCode} code */
function addressedPlace({ lines, instructions }) {
    const [offset, row, line] = ["offset", "row", "line"].map(addressKey);
    const file = line && addressKey("file");
    const fits = lines.filter(
        (one) => one.number === Number(line) && (!file || `/${one.file}`.endsWith(`/${file}`)),
    );
    const place =
        (offset && instructions.find((one) => one.offset && +one.offset === +offset)) ||
        (row && instructions[Number(row)]) ||
        fits.find((one) => one.file === file) ||
        (fits.find((one) => one.marks.length > 0) ?? hottestFirst(fits).shift());
    const asked = ["offset", "row", "line"].find(addressKey);
    if (!place && asked) namesNothing(asked);
    return place;
}

/** @param {KernelCode} code */
function leadingPlace({ instructions, loops, marked }) {
    const [hottest] = hottestFirst(instructions);
    if (hottest.share > 0) return hottest;
    return marked[0] ?? loops.find((loop) => loop.isHot)?.first ?? hottest;
}

/**
 * Marks the rows that go with a place, and gives the one to show in the other list.
 * @param {CodePlace} place
 * @param {Map<CodePlace, HTMLElement>} rows
 */
function markRows(place, rows) {
    /** @type {CodePlace[]} */
    const partners = isSourceLine(place) ? place.instructions : place.line ? [place.line] : [];
    const loads = isSourceLine(place) ? [] : place.awaited;
    const related = new Set(partners);
    /** @type {Set<CodePlace | undefined>} */
    const awaited = new Set(loads.flatMap((load) => [load, load.line]));
    for (const [other, row] of rows) {
        if (other === place) row.setAttribute("aria-selected", "true");
        else row.removeAttribute("aria-selected");
        row.classList.toggle("related", related.has(other));
        row.classList.toggle("awaited", awaited.has(other) && !related.has(other));
    }
    return hottestFirst(partners).shift();
}

/** @param {Page} page */
function sourceHeading(page) {
    const { head } = page;
    const text = (/** @type {string} */ key) => textOf(cellOf(head, head.rows[0], key));
    const key = (/** @type {string} */ style, /** @type {string} */ words) =>
        words && el("span", "", el("span", `swatch ${style}`), words);
    const hasOthers = sourcePages().length > 1;
    const kernel = `kernel/${text("number")}`;
    return el(
        "div",
        "source-heading",
        el("h1", "", el("span", "faint", `#${text("number")} `), kernelLabel(kernelOfPage(page))),
        el(
            "nav",
            { "aria-label": "From this kernel" },
            pages.has(kernel) && el("a", { href: `#${kernel}` }, "The kernel's page"),
            hasOthers && el("a", { href: "#source" }, "All sources"),
        ),
        remark([text("basis"), head.caption].filter(Boolean).join(" ")),
        el(
            "div",
            "code-legend remark",
            key("stalled", text("shade")),
            key("unstalled", text("rest")),
        ),
    );
}

/** @param {KernelCode} code */
function sourceRemark({ lines }) {
    if (lines.every((line) => line.isFound)) return undefined;
    const some = lines.some((line) => line.isFound) ? "Some of the" : "The";
    return `${some} source text was not found; \`--source DIR\` says where to look.`;
}

/**
 * Gives buttons that step through the instructions from the hottest on, the loops and the findings.
 * @param {KernelCode} code
 * @param {() => CodePlace} current
 * @param {(place: CodePlace) => void} pick
 */
function codeButtons(code, current, pick) {
    /** @type {CodePlace[]} */
    const ranked = hottestFirst(code.instructions).filter(({ share }) => share > 0);
    const cycle = (/** @type {CodePlace[]} */ places) => () =>
        pick(places[(places.indexOf(current()) + 1) % places.length]);
    const hotFirst = [...code.loops].sort((a, b) => Number(b.isHot) - Number(a.isHot));
    const loops = [...new Set(hottestFirst(hotFirst).flatMap(({ first }) => first ?? []))];
    const marked = [...new Set(code.marked)];
    return [
        loops.length > 0 && button("Next loop", cycle(loops)),
        marked.length > 0 && button("Next finding", cycle(marked)),
        ranked.length > 0 && button("Hottest", () => pick(ranked[0])),
        ranked.length > 1 && button("Next hottest", cycle(ranked)),
    ];
}

/** @param {Page} page */
function codePage(page) {
    const code = codeOf(page);
    /** @type {Map<CodePlace, HTMLElement>} */
    const rows = new Map();
    const lists = [sourceList(code.lines, rows), instructionList(code, rows)];
    const details = el("section", { "class": "card code-details", "aria-live": "polite" });
    const addressOfPlace = (/** @type {CodePlace} */ place) =>
        addressOf(`source/${page.head.id}`, keysOfPlace(place));
    let picked = addressedPlace(code) ?? leadingPlace(code);
    /** @type {CodePlace | undefined} */
    let partner;
    const show = () => {
        partner = markRows(picked, rows);
        refill(
            details,
            placeDetails(picked, (place, label) => el("a", { href: addressOfPlace(place) }, label)),
        );
        for (const place of [picked, partner]) bringRowInSight(place && rows.get(place));
    };
    const pick = (/** @type {CodePlace} */ place) => {
        picked = place;
        setAddressKeys(keysOfPlace(place));
        show();
    };
    // After a click the arrows go on in the list. Who came by Tab may want to press again.
    const pickByButton = (/** @type {CodePlace} */ place) => {
        pick(place);
        if (!document.activeElement?.matches(":focus-visible")) focusPicked();
    };
    const focusPicked = () => lists[isSourceLine(picked) ? 0 : 1].focus({ preventScroll: true });
    [code.lines, code.instructions].forEach((/** @type {CodePlace[]} */ places, side) => {
        lists[side].addEventListener("click", ({ target }) => {
            const place = places.find(
                (one) => target instanceof Node && rows.get(one)?.contains(target),
            );
            if (place) pick(place);
        });
        lists[side].addEventListener("keydown", (event) => {
            const here = places.includes(picked) ? picked : (partner ?? places[0]);
            const next = places.indexOf(here) + ROW_STEPS[event.key];
            if (event.altKey || event.ctrlKey || event.metaKey) return;
            if (event.key in ROW_STEPS)
                pick(places[Math.min(Math.max(next, 0), places.length - 1)]);
            else if (event.key === ["ArrowRight", "ArrowLeft"][side])
                pick(here === picked ? (partner ?? here) : picked);
            else if (event.key === "Enter" && !isSourceLine(here))
                goToAddress(
                    addressOfPlace(
                        here.awaited[0] ?? here.target ?? hottestFirst(here.waits)[0] ?? here,
                    ),
                );
            else return;
            event.preventDefault();
            if (event.key !== "Enter") focusPicked();
        });
    });
    // Rows can be scrolled to only once the page is in the document.
    queueMicrotask(() => {
        show();
        focusPicked();
    });
    const keys = remark("`↑` `↓` pick, `←` `→` change sides, `Enter` goes to a wait's load");
    const hasLines = code.lines.length > 0;
    const noLines =
        !hasLines && "No source lines are known; build with `-g` or `-gline-tables-only`.";
    const title = [el("h2", "", "Instructions"), ...codeButtons(code, () => picked, pickByButton)];
    return [
        sourceHeading(page),
        details,
        el(
            "div",
            "code-panes",
            hasLines && codePane([el("h2", "", "Source"), keys], sourceRemark(code), lists[0]),
            codePane(title, [noLines, code.caption].filter(Boolean).join(" "), lists[1]),
        ),
    ];
}

/**
 * Has the kernel of a row lead to the address that is the row's id.
 * @param {HTMLElement} line
 * @param {Row} row
 */
export function leadToCode(line, { id }) {
    const label = line.querySelector("[data-kernel]");
    if (id && label) label.closest("td")?.replaceChildren(el("a", { href: id }, label));
    return line;
}

/** @param {Page} page of one kernel, or the list, which shows a single kernel at once */
export function sourcePage(page) {
    if (page.head.id) return codePage(page);
    const [table] = page.sections;
    const isAlone = table.rows.length === 1 && !table.footer;
    return isAlone
        ? codePage(sourcePages()[0])
        : [sectionCard(table, tableOf(table, table.rows, leadToCode))];
}
