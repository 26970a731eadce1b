// The pages of operators and of steps.
import assert from "node:assert/strict";
import { test } from "node:test";

import { goBack, openReport, page, pressButton, shownAddress, shownText } from "./harness.js";

const firstCells = () => page.locator(".pickable .opener").allInnerTexts();

const pickedName = () => shownText(".pickable.selected .opener");

const isPickInSight = () =>
    page.locator(".pickable.selected").evaluate((line) => {
        const { top, bottom } = line.getBoundingClientRect();
        const header = document.querySelector("header")?.getBoundingClientRect().bottom ?? 0;
        return top >= header && bottom <= innerHeight;
    });

test("a picked operator shows its inputs, roof, kernel, module and line", async () => {
    await openReport("operators", "operators");
    await page.getByText("aten::mm 2048 x 2048 x 2047").first().click();
    assert.equal(await shownAddress(), "operators?row=1");
    const details = await shownText(".picked-details");
    for (const words of [
        "[2048,2047] c10::BFloat16",
        "2 % of its roof",
        "Net/Block",
        "forward (net.py:12)",
    ])
        assert.ok(details.includes(words), `${words} in ${details}`);
    await page.locator(".picked-details").getByRole("link", { name: "odd_gemm" }).click();
    assert.equal(await shownAddress(), "kernel/1");
    await goBack();
    assert.equal(await pickedName(), "1");
});

test("a point picks its row, and a row its point", async () => {
    await openReport("operators", "operators?q=small");
    await page.locator(".point[data-row='2']").click();
    assert.equal(await pickedName(), "2");
    assert.equal(await shownAddress(), "operators?row=2");
    await page.locator(".pickable.selected .opener").press("ArrowUp");
    assert.equal(await pickedName(), "1");
    assert.equal(await page.locator(".point.picked").getAttribute("data-row"), "1");
});

test("operators sort and are found by their module, also after a reload", async () => {
    await openReport("operators", "operators");
    await page.getByRole("searchbox").fill("net/block");
    assert.deepEqual(await firstCells(), ["0", "1"]);
    await pressButton("Roof");
    await page.locator("th[aria-sort] button").click();
    assert.deepEqual(await firstCells(), ["1", "0"]);
    await page.reload();
    assert.deepEqual(await firstCells(), ["1", "0"]);
});

test("an address shows a row past the first, and says if it names none", async () => {
    await openReport("operators", "operators?row=122");
    assert.equal(await pickedName(), "122");
    assert.ok(await isPickInSight());
    await page.keyboard.press("ArrowUp");
    assert.equal(await pickedName(), "121");
    await openReport("operators", "operators?row=123");
    assert.match(await shownText("[role=alert]"), /row=123/);
});

test("an operator leads to its longest launch on the timeline", async () => {
    await openReport("operators", "operators?row=0");
    await page.locator(".to-timeline").click();
    assert.match(await shownAddress(), /^timeline\?dispatch=\d+/);
    assert.equal(await page.locator(".page [role=alert]").count(), 0);
    assert.match(await page.locator(".page").innerText(), /1\.70 ms/);
});

test("warm-up and a slow step are marked, in the list and in the chart", async () => {
    await openReport("steps", "steps");
    const marked = (/** @type {string} */ mark) =>
        page.locator(`.pickable:has(.${mark}) .opener`).allInnerTexts();
    assert.deepEqual([await marked("warm_up"), await marked("slow")], [["1"], ["7"]]);
    await page.locator(".step-column.slow").click();
    assert.equal(await shownAddress(), "steps?step=7");
    assert.ok(await isPickInSight());
    await page.getByRole("searchbox").fill("slow");
    assert.deepEqual(await firstCells(), ["7"]);
});

test("a picked step shows which rank waits, and leads to its span", async () => {
    await openReport("steps", "steps?step=7");
    const shares = await page.locator(".step-ranks .uses").evaluateAll((bars) =>
        bars.map((bar) => {
            const part = bar.querySelector("[data-use=communication_ns]");
            return Math.round((10 * (part?.getBoundingClientRect().width ?? 0)) / bar.clientWidth);
        }),
    );
    assert.deepEqual(shares, [8, 1]);
    const link = page.getByRole("link", { name: "This step on the timeline" });
    const keys = new URLSearchParams((await link.getAttribute("href"))?.split("?")[1]);
    assert.equal(Math.round((Number(keys.get("to")) - Number(keys.get("from"))) / 1e5), 57);
    await link.click();
    assert.equal(await page.locator(".page [role=alert]").count(), 0);
    await goBack();
    assert.equal(await pickedName(), "7");
    await page.locator(".step-ranks").getByRole("link", { name: "1", exact: true }).click();
    assert.match(await shownAddress(), /^timeline\?from=\d+&to=\d+&rank=1/);
    assert.equal(await page.locator(".page [role=alert]").count(), 0);
});
