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

const ODD = `<img src=x>'"#a&b=%41+?,é`;

/** Gives all that the reader has set up on the page, and how far it is scrolled. */
const wholeView = () =>
    page.evaluate(() => ({
        address: location.hash,
        text: document.querySelector("main")?.textContent,
        inputs: [...document.querySelectorAll("input")].map((box) => [box.value, box.checked]),
        pressed: [...document.querySelectorAll("[aria-pressed=true], [aria-sort]")].map(
            (control) => control.textContent,
        ),
        picked: [...document.querySelectorAll(".selected, [aria-selected=true]")].map(
            (part) => part.textContent,
        ),
        panes: [...document.querySelectorAll(".code-list, .timeline")].map((pane) =>
            Math.round(pane.scrollTop),
        ),
        top: Math.round(scrollY),
    }));

/** @param {number} top or the end of a shorter page */
const scrollPage = (top) =>
    page.evaluate(async (y) => {
        scrollTo(0, 0);
        await new Promise(requestAnimationFrame);
        scrollTo(0, y);
        // The history may be written a little later.
        while (history.state?.top !== scrollY) await new Promise(requestAnimationFrame);
    }, top);

async function assertViewComesBack(top = 150) {
    await scrollPage(top);
    const view = await wholeView();
    assert.ok(view.top > 0);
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

/** @param {string} address within the report that is open */
const visit = (address) =>
    page.evaluate(async (hash) => {
        const arrived = new Promise((done) => addEventListener("hashchange", done));
        location.hash = hash;
        await arrived;
    }, address);

/** @param {() => Promise<void>} act in a window so low that every page scrolls */
async function inLowWindow(act) {
    await page.setViewportSize({ width: 1280, height: 200 });
    await act().finally(() => page.setViewportSize({ width: 1280, height: 720 }));
}

test("the pages of a job keep odd names as text, also in their addresses", () =>
    inLowWindow(async () => {
        await openReport("job");
        await pressButton("5");
        for (const [address, name] of [
            ["operators?row=1", "op5"],
            ["flame?node=1", "function"],
            ["timeline?track=0&event=0", "gemm"],
        ]) {
            await visit(address);
            const search = page.getByRole("searchbox").last();
            await search.fill(name + ODD);
            await search.press("Enter");
            await search.blur();
            await waitForAddress("%C3%A9");
            assert.ok((await wholeView()).text?.includes(name + ODD), address);
            assert.equal(await page.locator("img, [role=alert]").count(), 0, address);
            await assertViewComesBack(9999);
        }
        for (const address of ["kernel/0", "steps?step=1", "host"]) {
            await visit(address);
            assert.ok((await wholeView()).text?.includes(ODD), address);
            assert.equal(await page.locator("img, [role=alert]").count(), 0, address);
        }
    }));

test("the source's lists stay where they were scrolled, away from the pick", () =>
    inLowWindow(async () => {
        await openReport("traced", "source");
        await page.locator(".code-row").nth(2).click();
        await page.evaluate(() =>
            document.querySelectorAll(".code-list").forEach((list) => list.scrollTo(0, 2000)),
        );
        await page.waitForFunction(() => history.state?.panes.length === 2);
        await assertViewComesBack();
        await goBack();
        const { address, panes } = await wholeView();
        assert.equal(new URLSearchParams(address).get("file"), `/src/k${ODD}.hip`);
        assert.deepEqual(panes, [2000, 2000]);
    }));

test("a sole step looks the same after a click on it and a reload", async () => {
    await openReport("step", "steps");
    await page.locator(".pickable").click();
    const { text } = await wholeView();
    await page.reload();
    assert.equal((await wholeView()).text, text);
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
        await visit(address);
        assert.ok((await shownText("[role=alert]")).includes(words), address);
    }
    await openReport("sample", "kernel/0/speed_of_light");
    assert.equal(await page.getByRole("alert").count(), 0);
    assert.match(await shownText(".sought"), /^Speed of light/);
});

test("on every page, a misspelt or senseless key is named", async () => {
    // The last key of each address is the senseless one.
    const senseless = {
        sample: `kernels?rows=-5 kernels?rows=1.5 kernel/0?explain=no kernel/0?about=9.9
            roofline?row=1 roofline?level=L2 roofline?without=0,9 summary?row=1`,
        job: `timeline?rank=99 timeline?only=no timeline?top=-1 timeline?at=5 timeline?event=0
            timeline?track=0&at=1e30 timeline?dispatch=1&track=0 timeline?band=0 steps?phase=1
            collectives?gpu=0 collectives?rank=0&gpu=7 collectives?rank=0.5 flame?outer=no`,
        traced: "source?file=k.hip",
    };
    for (const [name, addresses] of Object.entries(senseless)) {
        await openReport(name);
        const unnoticed = await page.evaluate(async (own) => {
            const tabs = [...document.querySelectorAll("header nav a")];
            const all = [...own, ...tabs.map((tab) => `${tab.getAttribute("href")}?serach=k`)];
            const left = [];
            for (const address of all) {
                const arrived = new Promise((done) => addEventListener("hashchange", done));
                location.hash = address;
                await arrived;
                const said = [...document.querySelectorAll("[role=alert] code")];
                if (said.map((key) => key.textContent).join() !== address.split(/[?&]/).pop())
                    left.push(address);
            }
            return left;
        }, addresses.split(/\s+/));
        assert.deepEqual(unnoticed, []);
    }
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
