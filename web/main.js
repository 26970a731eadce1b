// The way from an address to its page.
import {
    addressItem,
    addressPath,
    followAddress,
    refuseUnreadKeys,
    unknownKeySentences,
} from "./address.js";
import { pages, splitIntoPages } from "./data.js";
import { el, refill, remark } from "./dom.js";
import { pickAskedRows, showFindingBanner } from "./evidence.js";
import { keepFolds } from "./folds.js";
import { announcePage, buildFrame } from "./frame.js";
import { hostPage } from "./host.js";
import { collectivesPage } from "./job/collectives.js";
import { flamePage } from "./job/flame.js";
import { kernelPage } from "./kernel.js";
import { kernelsPage } from "./kernels.js";
import { readingPlace, returnToPlace, watchPanes } from "./place.js";
import { operatorsPage } from "./model/operators.js";
import { rooflinePage } from "./roofline.js";
import { sourcePage } from "./source.js";
import { stepsPage } from "./model/steps.js";
import { summaryPage } from "./summary.js";
import { sectionGrid } from "./tables.js";
import { timelinePage } from "./timeline.js";
import { hideTip } from "./tooltip.js";

/**
 * @import {ReadingPlace} from "./place.js"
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
    const [, key, id] = path.match(/^(kernel|source)\/(.+)/) ?? [];
    const what = !id ? "page" : key === "kernel" ? "kernel" : "source for kernel";
    const [address, label] =
        id && pages.has("kernels") ? ["#kernels", "All kernels →"] : ["#summary", "Summary →"];
    return el(
        "section",
        { class: "card empty", role: "alert" },
        el("h2", "", "Nothing is at this address"),
        el(
            "p",
            "remark",
            `This report has no ${what} `,
            el("code", "", (id ?? path).slice(0, 200)),
            ".",
        ),
        el("a", { href: address }, label),
    );
}

/** @param {ReadingPlace | null} place */
function showAddress(place) {
    const page = pages.get(addressPath() || "summary");
    const key = page?.head.key ?? "missing";
    const element = el("div", { class: "page", id: `page-${key}` });
    refill(stage, element);
    refill(element, page ? buildPage(page) : missingPage(addressPath()));
    const parts = [...element.querySelectorAll("[data-anchor]")];
    addressItem("part", parts, (part) => part.getAttribute("data-anchor"))?.classList.add("sought");
    pickAskedRows(element);
    // On the summary, the finding's own card is sought.
    if (key !== "summary") showFindingBanner(element);
    keepFolds(element);
    if (page) refuseUnreadKeys();
    const unknown = unknownKeySentences().map((sentence) => remark(sentence, ""));
    if (unknown.length > 0)
        element.prepend(el("div", { class: "notice unknown", role: "alert" }, unknown));

    announcePage(page);
    hideTip();
    scrollTo(0, 0);
    (element.querySelector("canvas") ?? stage).focus({ preventScroll: true });
    // Some pages size and scroll their panes in a microtask, which this must follow.
    queueMicrotask(() => {
        if (place) returnToPlace(stage, place);
        // A page marks as sought what its address leads to.
        else if (unknown.length === 0) element.querySelector(".sought")?.scrollIntoView();
    });
}

splitIntoPages();
buildFrame(stage);
watchPanes();
followAddress(showAddress, () => readingPlace(stage));
