// The frame around the pages, and the way from an address to its page.
import { addressItem, addressPath, followAddress, unknownKeySentences } from "./address.js";
import { pages, report, splitIntoPages, textOf } from "./data.js";
import { button, el, prose, refill, remark, shape } from "./dom.js";
import { pickAskedRows, showFindingBanner } from "./evidence.js";
import { hostPage } from "./host.js";
import { collectivesPage } from "./job/collectives.js";
import { flamePage } from "./job/flame.js";
import { kernelPage } from "./kernel.js";
import { kernelsPage } from "./kernels.js";
import { nameLevelControl } from "./names.js";
import { operatorsPage } from "./model/operators.js";
import { rooflinePage } from "./roofline.js";
import { sourcePage } from "./source.js";
import { stepsPage } from "./model/steps.js";
import { summaryPage } from "./summary.js";
import { sectionGrid } from "./tables.js";
import { timelinePage } from "./timeline.js";
import { hideTip } from "./tooltip.js";

/**
 * @import {ReadingPlace} from "./address.js"
 * @import {Page} from "./data.js"
 */

/** @type {Record<string, (page: Page) => import("./dom.js").Child[]>} */
const BUILDERS = {
    summary: summaryPage,
    kernels: kernelsPage,
    kernel: kernelPage,
    source: sourcePage,
    roofline: rooflinePage,
    timeline: timelinePage,
    flame: flamePage,
    collectives: collectivesPage,
    operators: operatorsPage,
    steps: stepsPage,
    host: hostPage,
};

const stage = el("main", { tabindex: -1 });
const tabBar = el("nav", { "aria-label": "Pages" });

/** @param {Page} page */
function buildPage(page) {
    const { key = "", title, caption } = page.head;
    if (page.sections.length === 0 && key !== "kernel")
        return [el("section", "card empty", el("h2", "", title), remark(caption))];
    return (
        BUILDERS[key]?.(page) ?? [
            sectionGrid(page.sections.filter((section) => section.key !== "panels")),
        ]
    );
}

/** @param {string} path */
function missingPage(path) {
    const isKernel = path.startsWith("kernel/");
    const what = isKernel ? `kernel \`${path.slice("kernel/".length)}\`` : `page \`${path}\``;
    const [address, label] =
        isKernel && pages.has("kernels")
            ? ["#kernels", "All kernels →"]
            : ["#summary", "Summary →"];
    return el(
        "section",
        { class: "card empty", role: "alert" },
        el("h2", "", "Nothing is at this address"),
        remark(`This report has no ${what}.`),
        el("a", { href: address }, label),
    );
}

/** @returns {ReadingPlace} */
const readingPlace = () => ({
    top: scrollY,
    link: [...stage.querySelectorAll("a")].findIndex((link) => link === document.activeElement),
});

/** @param {ReadingPlace | null} place */
function showAddress(place) {
    const page = pages.get(addressPath() || "summary");
    const key = page?.head.key ?? "missing";
    const element = el("div", { class: "page", id: `page-${key}` });
    refill(stage, element);
    refill(element, page ? buildPage(page) : missingPage(addressPath()));
    const parts = [...element.querySelectorAll("[data-anchor]")];
    addressItem("part", parts, (part) => part.getAttribute("data-anchor"))?.classList.add("sought");
    if (key === "kernel" || key === "host") pickAskedRows(element);
    // On the summary, the finding's own card is sought.
    if (key !== "summary") showFindingBanner(element);
    const unknown = unknownKeySentences().map((sentence) => remark(sentence, ""));
    if (unknown.length > 0)
        element.prepend(el("div", { class: "notice unknown", role: "alert" }, unknown));

    const tab = key !== "kernel" ? key : pages.has("kernels") ? "kernels" : "summary";
    for (const link of tabBar.querySelectorAll("a"))
        link.setAttribute("aria-current", link.hash === `#${tab}` ? "page" : "false");
    hideTip();
    scrollTo(0, place?.top ?? 0);
    const left = stage.querySelectorAll("a")[place?.link ?? -1];
    (element.querySelector("canvas") ?? left ?? stage).focus({ preventScroll: true });
    // A page marks as sought what its address leads to.
    if (!place && unknown.length === 0) element.querySelector(".sought")?.scrollIntoView();
}

function themeButton() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const use = (/** @type {boolean} */ isDark) => {
        root.dataset.theme = isDark ? "dark" : "light";
        toggle.textContent = isDark ? "Light" : "Dark";
        dispatchEvent(new Event("restyle"));
    };
    const toggle = button("", () => use(root.dataset.theme !== "dark"), {
        id: "theme",
        title: "Change the colours",
    });
    system.addEventListener("change", () => use(system.matches));
    use(system.matches);
    return toggle;
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
    if (event.key === "Escape") hideTip();
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey)
        return;
    const search = stage.querySelector("input[type=search]");
    if (event.key === "/" && search instanceof HTMLElement) {
        event.preventDefault();
        search.focus();
    } else if (/^[1-9]$/.test(event.key)) {
        tabBar.querySelectorAll("a")[Number(event.key) - 1]?.click();
    }
}

function start() {
    splitIntoPages();
    const subject = report.sections
        .filter((section) => /^(profiles?|binary|binaries)$/.test(section.key ?? ""))
        .flatMap((facts) => facts.rows.slice(0, facts.key === "binaries" ? 2 : 1))
        .map((row) => textOf(row.cells[1]))
        .join(" → ");
    document.title = `${subject || report.command} · waveprof`;
    const listed = [...pages].filter(([, page]) => !page.head.id);
    listed.forEach(([address, { head, sections }], i) =>
        tabBar.append(
            el(
                "a",
                {
                    href: `#${address}`,
                    class: sections.length ? undefined : "absent",
                    title: `Key ${i + 1}`,
                },
                head.title,
            ),
        ),
    );
    const wave = shape(
        "svg",
        { "viewBox": "0 0 24 24", "aria-hidden": true },
        shape("path", { d: "M3 14c3-10 5-10 7-2s4 9 6 1s3-6 5-4" }),
    );
    const header = el(
        "header",
        "",
        el("span", "brand", wave, "waveprof"),
        tabBar,
        report.labels[0].length > 0 && nameLevelControl(),
        themeButton(),
    );
    const keys = el(
        "footer",
        "remark",
        listed.length > 1 && el("span", "", prose(`\`1\` to \`${listed.length}\` pages`)),
        el("span", "search-key", prose("`/` search")),
        el("span", "", prose("`Tab` links and controls")),
    );
    document.body.append(header, stage, keys);
    addEventListener("keydown", onShortcut);
    followAddress(showAddress, readingPlace);
}

start();
