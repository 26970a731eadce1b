// The report as its reader meets it, in a real browser.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import {
    browserName,
    directory,
    faults,
    goBack,
    hasReport,
    openReport,
    page,
    pressButton,
    shownText,
} from "./harness.js";

const HOSTILE = '</script><img src=x onerror="document.title=1"><!--';

/** @type {Set<string>} the reports whose pages have all been checked */
const toured = new Set();

/** Visits every tab and the first kernels, and gives the text and the overflow of each. */
const tour = () =>
    page.evaluate(async () => {
        const tabs = [...document.querySelectorAll("header nav a")].map((a) =>
            a.getAttribute("href"),
        );
        const seen = [];
        // Within one task, the browser lays the pages out but spends no time on painting them.
        for (const address of ["#kernel/0", "#kernel/1", ...tabs]) {
            history.replaceState(null, "", address);
            dispatchEvent(new PopStateEvent("popstate"));
            if (document.querySelector("main canvas")) await new Promise(requestAnimationFrame);
            const root = document.documentElement;
            const text = document.querySelector("main")?.innerText ?? "";
            const images = document.images.length;
            seen.push({ address, text, images, overflow: root.scrollWidth - root.clientWidth });
        }
        return seen;
    });

/**
 * Tours the report that is open, and gives the text of all its pages.
 * @param {string} name
 */
async function checkPages(name) {
    const seen = await tour();
    assert.ok(new Set(seen.map(({ text }) => text)).size > 2, `${name} stays on its page`);
    for (const { address, text, images, overflow } of seen) {
        assert.ok(text.length > 20 && overflow <= 0 && images === 0, `${name}${address}`);
        assert.doesNotMatch(
            text.replace(/\b[sv]_\w+ .*/g, ""), // On RDNA, null is an operand.
            /\b(undefined(?!:)|NaN|null|Infinity)\b|\[object/,
            `${name}${address}`,
        );
    }
    toured.add(name);
    return seen.map(({ text }) => text).join("\n");
}

/**
 * Opens a report, and tours it the first time, which saves loading it again for that.
 * @param {string} name
 * @param {string} [address]
 */
async function visit(name, address) {
    await openReport(name, address);
    if (toured.has(name)) return;
    await checkPages(name);
    await openReport(name, address);
}

const listedNames = () => page.locator("#kernel-table .name").allTextContents();

test("the page's policy refuses even its own requests", async () => {
    await visit("trace");
    const fetched = () =>
        fetch("data:,x").then(
            () => "done",
            () => "refused",
        );
    assert.equal(await page.evaluate(fetched), "refused");
    await page.evaluate(() => new Promise(requestAnimationFrame));
    for (const fault of faults.splice(0)) assert.match(fault, /Content.Security.Policy/);
});

test("the timeline zooms, pans and selects by keyboard and by pointer", async () => {
    await visit("trace", "timeline");
    const inSight = async () =>
        ((await shownText("#span")).match(/([\d.]+)us-([\d.]+)us/) ?? []).slice(1).map(Number);
    const home = await inSight();
    await page.keyboard.press("w");
    const zoomed = await inSight();
    assert.ok(zoomed[0] > home[0] && zoomed[1] < home[1]);
    await page.keyboard.press("d");
    assert.ok((await inSight())[0] > zoomed[0]);
    await page.keyboard.press("0");
    assert.deepEqual(await inSight(), home);
    await page.keyboard.press("ArrowRight");
    assert.match(await shownText(".detail"), /^gemm.* 100 us from 40 us/);
    await page.keyboard.press("Escape");

    const box = await page.locator("canvas").boundingBox();
    assert.ok(box);
    await page.mouse.click(box.x + 300, box.y + 48);
    assert.match(await shownText(".detail"), /^gemm/);
    await page.mouse.wheel(0, -240);
    await page.getByText("179 us in sight").waitFor();
    const wheeled = await inSight();
    await page.mouse.down();
    await page.mouse.move(box.x + 200, box.y + 48);
    await page.mouse.up();
    assert.ok((await inSight())[0] > wheeled[0]);
});

test("a kernel's page promises only that kernel's part of a gain", async () => {
    const gain = async () => parseFloat(await shownText(".gain strong"));
    await visit("trace");
    const whole = await gain();
    await visit("trace", "kernel/0");
    const gemm = await gain();
    await visit("trace", "kernel/2");
    assert.ok(gemm <= 150 && (await gain()) <= 30, "more than the kernels take");
    assert.ok(Math.abs(gemm + (await gain()) - whole) < 1);
});

test("kernels can be sorted, searched and named at any length", async () => {
    await visit("trace", "kernels");
    await pressButton("1");
    assert.deepEqual(await listedNames(), ["gemm", "ncclDevKernel_Generic", "relu"]);
    await page.getByRole("button", { name: "Mean" }).click();
    assert.deepEqual(await listedNames(), ["ncclDevKernel_Generic", "gemm", "relu"]);
    await page.getByRole("button", { name: "Count" }).click();
    assert.equal((await listedNames())[0], "gemm");
    await page.keyboard.press("Enter");
    assert.equal((await listedNames())[2], "gemm");
    await page.keyboard.press("/");
    await page.keyboard.type("FLOAT int");
    await pressButton("5");
    assert.deepEqual(await listedNames(), ["void gemm<float, 2>(float*, int)"]);
});

test("the colours follow the system's, and the button", async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await visit("trace");
    const light = await background();
    // Firefox cannot be told to take the system's colours for dark.
    if (browserName === "firefox") await pressButton("Dark");
    else await page.emulateMedia({ colorScheme: "dark" }).then(() => page.reload());
    assert.notEqual(await background(), light);
    await pressButton("Light");
    assert.equal(await background(), light);
});

test("a finding leads to its kernel, whose metrics are explained", async () => {
    await visit("sample");
    await page.locator('.finding .evidence[href^="#kernel/"]').first().click();
    await page.locator("#page-kernel .sought").first().waitFor();
    for (const part of [".memory", ".curve", ".bin", "[data-anchor=speed_of_light] .bar"])
        assert.ok((await page.locator(`#page-kernel ${part}`).count()) > 0, part);
    await page.getByLabel("Search all metrics").fill("bank conflict rate");
    await page.locator("#metrics .opener").first().press("Enter");
    assert.match(await shownText("#metrics tr.about"), /LDS/);
});

test("the memory diagram shows every metric of its table", async () => {
    await visit("sample", "kernel/0");
    const data = JSON.parse((await page.locator("#data").textContent()) ?? "");
    const chart = data.sections.find((/** @type {{kind: string}} */ { kind }) => kind === "memory");
    assert.equal(await page.locator(".memory .slot").count(), chart.rows.length);
    assert.match(await shownText(".memory"), /global sync/);
});

test("the memory diagram says what its marks mean", async () => {
    await visit("uncounted", "kernel/0");
    assert.match(await shownText(".card:has(.memory)"), /75 !.*^! doubtful/ms);
});

test("no table of a summary is cut off", async () => {
    await visit("ranks");
    const cut = await page.evaluate(
        () =>
            [...document.querySelectorAll(".scroller")].filter((s) => s.scrollWidth > s.clientWidth)
                .length,
    );
    assert.equal(cut, 0);
});

test("the kernels of many ranks can stand together", async () => {
    await visit("ranks", "timeline");
    await page.getByLabel("Only kernels").press("Space");
    await page.locator("canvas").focus();
    for (let i = 0; i < 3; i++) await page.keyboard.press("ArrowDown");
    assert.match(await shownText(".detail"), /^gemm/); // of rank 1, and not rank 0's copy
});

test("going back returns to the row that was left", async () => {
    await visit("many", "kernels");
    await page.getByRole("link", { name: "k55", exact: true }).press("Enter");
    await page.locator("#page-kernel").waitFor();
    await goBack();
    await page.locator("#page-kernels").waitFor();
    assert.equal(await page.locator(":focus").innerText(), "k55");
    assert.ok((await page.evaluate(() => scrollY)) > 0);
});

test("the summary leads to the host calls that it leaves out", async () => {
    await visit("many");
    await page.getByRole("link", { name: "More rows" }).press("Enter");
    await page.locator("#page-host").getByRole("searchbox").fill("hipCall29");
    assert.match(await shownText("tbody"), /^\s*1\s+61 us\s.*hipCall29\s*$/);
});

test("a finding cites its line, and leads to the samples", async () => {
    await openReport("hostile-samples");
    assert.match(await shownText(".where"), /a\.hip:2 \(100 % of 120 samples\)/);
    await page.getByRole("link", { name: "Source →" }).first().press("Enter");
    assert.match(await shownText(".code-details"), /a\.hip:2/);
});

test("a comparison leads from a change to both of its sides", async () => {
    await visit("diff");
    await page.locator("td a", { hasText: "gemm" }).first().click();
    assert.match(await shownText("[data-anchor=sides]"), /Total\s+150 us\s+20(\.0)? us/);
    assert.equal(await page.locator("#page-kernel .chart").count(), 2);
});

test("a finding from a thread trace is a share of its cycles, and leads only there", async () => {
    await visit("traced");
    assert.match(await shownText(".gain"), /~\d.* %\s+of the traced cycles$/);
    assert.deepEqual(await page.locator(".evidence").allInnerTexts(), ["Source →"]);
    await page.locator(".evidence").press("Enter");
    assert.match(await shownText(".code-details"), /^s_waitcnt vmcnt\(0\)/);
});

test("the title of a comparison has names, and no paths", async () => {
    await visit("diff");
    assert.equal(await page.title(), "Summary · trace → faster · waveprof");
});

test("the changes of two binaries can be unfolded and searched by keyboard", async () => {
    const changes = page.locator("tbody .tag.worse");
    await visit("binaries");
    assert.equal(await page.title(), "Summary · base.so → new.so · waveprof");
    assert.equal(await changes.count(), 20);
    await page.getByRole("button", { name: "Show the other 10" }).press("Enter");
    assert.equal(await changes.count(), 30);
    await page.keyboard.press("/");
    await page.keyboard.type("k27x");
    assert.deepEqual(await page.locator("tbody .name").allTextContents(), ["k27x"]);
});

test("the pages of binaries have their loops and findings", async (context) => {
    if (!hasReport("loop")) return context.skip("needs clang 19 or 22");
    await visit("loop");
    assert.match(await page.innerText("main"), /^Instructions$[^]*loop relax\.hip:12/m);
    await visit("loops");
    assert.match(await page.innerText("main"), /exec\.fp64 at relax\.hip:13[^]*loop relax/);
    await visit("same-resources");
    assert.match(await page.innerText("main"), /changed only in instructions[^]*loop relax/);
});

test("a roofline without points is a sentence, not an empty plot", async () => {
    await openReport("hostile-counters", "roofline");
    assert.equal(await page.locator("svg.roofline").count(), 0);
});

test("a hostile name stays text", async () => {
    for (const name of ["hostile-counters", "hostile", "hostile-diff", "hostile-samples"]) {
        await openReport(name);
        await pressButton("5");
        assert.ok((await checkPages(name)).includes(HOSTILE), name);
        assert.match(await page.title(), /waveprof$/);
    }
});

// What a page says of an input does not depend on the browser, so Firefox gets only those with a
// kind of page that the tests above have not shown it.
test("every page of the other kinds of input says something, and fits a laptop", async () => {
    const names = readdirSync(directory).flatMap((file) => file.match(/.+(?=\.html$)/) ?? []);
    for (const name of browserName === "firefox" ? ["model", "diff-counters", "binary"] : names) {
        if (toured.has(name)) continue;
        await openReport(name);
        await checkPages(name);
    }
});
