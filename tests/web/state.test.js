// The address holds the view, and the history the reader's place.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
    goBack,
    goForward,
    nextFrame,
    openReport,
    page,
    pressButton,
    shownAddress,
    shownText,
} from "./harness.js";

/** Gives all that the reader has set up on the page, and how far it is scrolled. */
const wholeView = () =>
    page.evaluate(() => ({
        address: location.hash,
        text: document.querySelector("main")?.innerText,
        inputs: [...document.querySelectorAll("input")].map((box) => [box.value, box.checked]),
        pressed: [...document.querySelectorAll("[aria-pressed=true], [aria-sort]")].map(
            (control) => control.textContent,
        ),
        top: Math.round(scrollY),
    }));

/** @param {number} top */
const scrollPage = (top) =>
    page.evaluate(async (y) => {
        scrollTo(0, 0);
        await new Promise(requestAnimationFrame);
        scrollTo(0, y);
        // The history may be written a little later.
        while (Math.round(history.state?.top) !== y) await new Promise(requestAnimationFrame);
    }, top);

async function assertViewComesBack() {
    await scrollPage(150);
    const view = await wholeView();
    await page.reload();
    assert.deepEqual(await wholeView(), view, "after a reload");
    await page.keyboard.press("]");
    const next = await wholeView();
    assert.notEqual(next.address, view.address);
    await goBack();
    assert.deepEqual(await wholeView(), view, "after Back");
    await goForward();
    assert.deepEqual(await wholeView(), next, "after Forward");
}

/** @param {string} text */
const waitForAddress = (text) => page.waitForFunction((part) => location.hash.includes(part), text);

test("the list of kernels keeps its search, order, columns and length", async () => {
    await openReport("many", "kernels");
    await page.getByRole("searchbox").fill("K");
    await pressButton("Mean");
    await page.keyboard.press("Enter");
    await page.locator(".more").click();
    await pressButton("Launch");
    assert.equal(await shownText("tbody .name"), "k159");
    await waitForAddress("launch");
    assert.match(await shownAddress(), /^kernels\?q=K&sort=mean\w*&rows=600&columns=launch$/);
    await assertViewComesBack();
});

test("a kernel's page keeps its panel, its explanations, its folds and its search", async () => {
    await openReport("sample", "kernel/0");
    await page.getByText("Whole name").click();
    await waitForAddress("folds=0");
    await page.locator("[data-anchor=speed_of_light] .opener").first().click();
    await page.locator(".panels button").last().click();
    await page.locator("#metrics .opener").first().click();
    assert.equal(await page.locator("tr.about:visible").count(), 2);
    await assertViewComesBack();
    await goBack();
    await page.getByLabel("Search all metrics").fill("bank conflict");
    await page.getByLabel("Explain every metric").check();
    await page.locator("#metrics .opener").first().click();
    await assertViewComesBack();
});

test("the host's tables keep their search, order and length", async () => {
    await openReport("many", "host");
    await page.getByRole("searchbox").fill("hipcall");
    await page.locator("thead button").last().click();
    await page.locator(".more").click();
    assert.equal(await page.locator("tbody tr").count(), 60);
    await assertViewComesBack();
});

test("the summary keeps its open examples", async () => {
    await openReport("sample");
    await page.locator(".finding summary").first().click();
    await waitForAddress("folds=");
    await assertViewComesBack();
});

test("acting on a page adds no step to the history, and the last of many acts is kept", async () => {
    await openReport("many");
    await page.keyboard.press("2");
    await page.getByRole("searchbox").evaluate((/** @type {HTMLInputElement} */ box) => {
        for (let i = 1000; i <= 2200; i++) {
            box.value = `no${i}`;
            box.dispatchEvent(new Event("input"));
        }
    });
    await waitForAddress("q=no2200");
    await goBack();
    assert.equal(await shownAddress(), "summary");
});

test("a link followed twice shows the same thing both times", async () => {
    await openReport("many", "kernel/3");
    const follow = async () => {
        await page.getByRole("link", { name: "On the timeline" }).click();
        await nextFrame();
        return wholeView();
    };
    const first = await follow();
    await page.keyboard.press("w");
    assert.notEqual((await wholeView()).text, first.text);
    await goBack();
    assert.deepEqual(await follow(), first);

    await page.keyboard.press("2");
    const list = await wholeView();
    await scrollPage(150);
    await page.keyboard.press("2");
    assert.deepEqual(await wholeView(), list);
});

test("an address that names nothing says so", async () => {
    await openReport("sample");
    for (const [address, words] of [
        ["nowhere", "This report has no page nowhere."],
        ["constructor/1", "This report has no page constructor/1."],
        ["kernel/999", "This report has no kernel 999."],
        ["kernel/0?row=99.9.9", "row=99.9.9"],
        ["kernel/0?panel=99", "panel=99"],
        ["kernel/0/nothing", "part=nothing"],
        ["kernels?sort=colour", "sort=colour"],
        ["kernels?row=3", "row=3"],
        ["kernels?rows=%zz", "rows=%zz"],
        ["summary?folds=0,999", "folds=0,999"],
    ]) {
        await page.evaluate((hash) => (location.hash = hash), address);
        await nextFrame();
        assert.ok((await shownText("[role=alert]")).includes(words), address);
    }
    await openReport("sample", "kernel/0/speed_of_light");
    assert.equal(await page.getByRole("alert").count(), 0);
    assert.match(await shownText(".sought"), /^Speed of light/);
});

test("each page has its own title", async () => {
    await openReport("many", "kernel/3");
    assert.equal(await page.title(), "Kernel 3 k3 · many (rocprofv3 CSV) · waveprof");
    await page.keyboard.press("1");
    const titles = [];
    const tabs = await page.locator("header nav a").allTextContents();
    while (titles.length < tabs.length) {
        titles.unshift(await page.keyboard.press("[").then(() => page.title()));
    }
    assert.deepEqual(
        titles,
        tabs.map((tab) => `${tab} · many (rocprofv3 CSV) · waveprof`),
    );
});

test("eleven tabs fit one line of a laptop, and all stay in reach on a narrow window", async () => {
    await openReport("many");
    await page.evaluate(() => {
        const bar = document.querySelector("header nav");
        const titles =
            "Summary Kernels Source Roofline Operators Steps Flame Collectives Timeline Host System";
        const tabs = titles
            .split(" ")
            .map((textContent) => Object.assign(document.createElement("a"), { textContent }));
        bar?.replaceChildren(...tabs);
    });
    const layout = () =>
        page.evaluate(() => {
            const boxes = [...document.querySelectorAll("header nav a, header > *")].map((part) =>
                part.getBoundingClientRect(),
            );
            return {
                isOneLine: boxes.every((box) => box.top < boxes[0].bottom),
                isInside: boxes.every((box) => box.right <= document.documentElement.clientWidth),
            };
        });
    assert.deepEqual(await layout(), { isOneLine: true, isInside: true });
    await page.setViewportSize({ width: 500, height: 720 });
    const narrow = await layout();
    await page.setViewportSize({ width: 1280, height: 720 });
    assert.deepEqual(narrow, { isOneLine: false, isInside: true });
});

async function assertSettingsPersist() {
    await pressButton("Dark");
    await pressButton("5");
    await page.reload();
    assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
    assert.equal(await page.locator("#name-level [aria-pressed=true]").innerText(), "5");
}

test("the colours and the length of names persist", async () => {
    await openReport("many");
    await assertSettingsPersist();
    assert.equal(await page.evaluate(() => window.name), "");
});

// This one goes last, since its script stays with the page.
test("they persist also where storage is refused", async () => {
    await page.addInitScript(() =>
        Object.defineProperty(window, "localStorage", {
            get() {
                throw new DOMException("refused", "SecurityError");
            },
        }),
    );
    await openReport("many");
    await assertSettingsPersist();
    assert.notEqual(await page.evaluate(() => window.name), "");
});
