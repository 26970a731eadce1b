// What stands around every page: the tab bar, the window's title, and the keys of all pages.
import { kernelOfPage, pages, report, textOf } from "./data.js";
import { button, el, prose, shape } from "./dom.js";
import { labelOf, nameLevelControl } from "./names.js";
import { keepSetting, settingOf } from "./settings.js";
import { hideTip } from "./tooltip.js";

/** @import {Page} from "./data.js" */

const NUMBERED_TABS = 9; // The key 0 belongs to the pages that zoom.
const LONGEST_NAME_IN_TITLE = 60;

const tabBar = el("nav", { "aria-label": "Pages" });

function themeButton() {
    const root = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const systemTheme = () => (system.matches ? "dark" : "light");
    const use = (theme = settingOf("theme") ?? systemTheme()) => {
        root.dataset.theme = theme;
        toggle.textContent = theme === "dark" ? "Light" : "Dark";
        dispatchEvent(new Event("restyle"));
    };
    const change = () => {
        const theme = root.dataset.theme === "dark" ? "light" : "dark";
        // Going back to the system's colours means following them again.
        keepSetting("theme", theme === systemTheme() ? null : theme);
        use(theme);
    };
    const toggle = button("", change, { id: "theme", title: "Change the colours" });
    system.addEventListener("change", () => use());
    use();
    return toggle;
}

/** @param {KeyboardEvent} event */
function onShortcut(event) {
    const { key, target } = event;
    if (key === "Escape") hideTip();
    const isTyped = target instanceof Element && target.matches("input[type=search], select");
    // Some keyboards need AltGr or Option for a bracket.
    const isBracket = key === "[" || key === "]";
    const isChord =
        event.metaKey ||
        (isBracket ? event.ctrlKey && !event.altKey : event.ctrlKey || event.altKey);
    if (isTyped || isChord || event.defaultPrevented) return;
    const tabs = [...tabBar.querySelectorAll("a")];
    const search = document.querySelector("main input[type=search]");
    if (key === "/" && search instanceof HTMLElement) {
        event.preventDefault();
        search.focus();
    } else if (/^[1-9]$/.test(key)) {
        tabs[Number(key) - 1]?.click();
    } else if (isBracket) {
        const current = tabs.findIndex((tab) => tab.getAttribute("aria-current") === "page");
        tabs.at((current + (key === "]" ? 1 : -1)) % tabs.length)?.click();
    }
}

/** @param {number} tabs */
function keysFooter(tabs) {
    const numbers = `\`1\` to \`${Math.min(tabs, NUMBERED_TABS)}\` pages`;
    return el(
        "footer",
        "remark",
        tabs > 1 &&
            [numbers, "`[` `]` previous and next page"].map((words) =>
                el("span", "", prose(words)),
            ),
        el("span", "search-key", prose("`/` search")),
        el("span", "", prose("`Tab` links and controls")),
    );
}

/** @param {HTMLElement} stage where the pages go */
export function buildFrame(stage) {
    const listed = [...pages].filter(([, page]) => !page.head.id);
    const tabs = listed.map(([address, { head, sections }], i) => {
        const key = i < NUMBERED_TABS ? i + 1 : undefined;
        const style = sections.length ? undefined : "absent";
        return el(
            "a",
            {
                "href": `#${address}`,
                "class": style,
                "title": key && `Key ${key}`,
                "data-key": key,
            },
            head.title,
        );
    });
    tabBar.append(...tabs);
    const wave = shape(
        "svg",
        { "viewBox": "0 0 24 24", "aria-hidden": true },
        shape("path", { d: "M3 14c3-10 5-10 7-2s4 9 6 1s3-6 5-4" }),
    );
    const header = el(
        "header",
        "",
        el("span", { class: "brand", title: "waveprof" }, wave, el("span", "", "waveprof")),
        tabBar,
        report.labels[0].length > 0 && nameLevelControl(),
        themeButton(),
    );
    document.body.append(header, stage, keysFooter(tabs.length));
    // What sticks to the top of the window stands below the header, where that sticks too.
    const measure = () => {
        const height = getComputedStyle(header).position === "sticky" ? header.offsetHeight : 0;
        document.documentElement.style.setProperty("--header-height", `${height}px`);
    };
    measure();
    addEventListener("resize", measure);
    addEventListener("keydown", onShortcut);
}

/**
 * Gives the last part of each path, or as many last parts as tell them apart.
 * @param {string[]} paths
 */
function namesOf(paths) {
    const parts = paths.map((path) => path.split("/").filter(Boolean));
    const longest = Math.max(...parts.map((each) => each.length));
    for (let count = 1; count <= longest; count++) {
        const names = parts.map((each) => each.slice(-count).join("/"));
        if (new Set(names).size === names.length) return names;
    }
    return parts.map((each) => each.slice(-1).join(""));
}

/** Names what the report is about. A profile by itself has a name, and all else has paths. */
function reportSubject() {
    const about = report.sections.filter((section) =>
        /^(profiles?|binary|binaries)$/.test(section.key ?? ""),
    );
    const texts = about
        .flatMap((facts) => facts.rows.slice(0, facts.key === "binaries" ? 2 : 1))
        .map((row) => textOf(row.cells[1]));
    return (about[0]?.key === "profile" ? texts : namesOf(texts)).join(" → ") || report.command;
}

/** @param {Page} page */
function nameOfPage(page) {
    const { id, title = "Kernel", columns } = page.head;
    if (!id) return title;
    const name = columns[0]?.type === "kernel" ? labelOf(kernelOfPage(page)) : "";
    return `${title} ${id} ${name.slice(0, LONGEST_NAME_IN_TITLE)}`.trim();
}

/**
 * Names a page in the window's title, and marks its tab.
 * @param {Page | undefined} page
 */
export function announcePage(page) {
    document.title = `${page ? nameOfPage(page) : "Not found"} · ${reportSubject()} · waveprof`;
    const key = page?.head.key;
    const tab = key !== "kernel" ? key : pages.has("kernels") ? "kernels" : "summary";
    for (const link of tabBar.querySelectorAll("a"))
        link.setAttribute("aria-current", link.hash === `#${tab}` ? "page" : "false");
}
