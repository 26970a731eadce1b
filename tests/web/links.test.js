// A finding leads to what it rests on, and a row of a comparison to its whole match.
import assert from "node:assert/strict";
import { test } from "node:test";

import { goBack, hasReport, openReport, page, shownAddress, shownText } from "./harness.js";

const kernelChanges = () => page.locator(".card:has(.pair):has(.is-kernel)");
const changedNames = () => kernelChanges().locator("td > a .name").allTextContents();
/** @param {string} name */
const pressInChanges = (name) => kernelChanges().getByRole("button", { name }).click();
const pickedRows = () => page.locator("tr.sought").allInnerTexts();

/** @param {string} name of a row in the table of both sides */
const sidesOf = async (name) =>
    (await shownText(`[data-anchor=sides] tr:has(td:text-is("${name}"))`)).split("\t").slice(1);

test("the page of a match has all its kernels, and the totals of its row", async () => {
    await openReport("models");
    const row = kernelChanges().locator("tr", { hasText: "new_only" });
    assert.match(await row.innerText(), /8 ms\s+9 ms\s+\+1 ms.*was old_large and 1/s);
    await row.getByRole("link").click();
    assert.deepEqual(await sidesOf("Total"), ["8 ms", "9 ms", "+12.5 %"]);
    assert.deepEqual(await sidesOf("Launches"), ["20", "20", ""]);
    assert.deepEqual(await sidesOf("Min"), ["300 us", "450 us", "+50.0 %"]);
    assert.deepEqual(await page.locator("[data-anchor=members] .name").allTextContents(), [
        "old_large",
        "old_small",
        "new_only",
    ]);
});

test("the page of a job's kernel is of the slowest rank, as its row is", async () => {
    await openReport("jobs", "kernel/0");
    assert.match(await shownText("h2"), /^\+10 ms/);
    assert.deepEqual(await sidesOf("Total"), ["20 ms", "30 ms", "+50.0 %"]);
});

test("changes sort, losses stand alone, and a reload keeps both", async () => {
    await openReport("models");
    await pressInChanges("Losses");
    assert.deepEqual(await changedNames(), ["new_only", "small5", "small4"]);
    await pressInChanges("Change");
    await pressInChanges("Change");
    assert.equal(await shownAddress(), "summary?kernels.only=losses&kernels.sort=change");
    await page.reload();
    assert.deepEqual(await changedNames(), ["small4", "small5", "new_only"]);
    assert.equal(await shownText("th[aria-sort=ascending]"), "Change");
    await pressInChanges("Gains");
    assert.deepEqual(await changedNames(), ["relu", "small0", "small1", "small2"]);
    await pressInChanges("All");
    await pressInChanges("Kernel");
    await pressInChanges("Kernel");
    const names = await kernelChanges().locator("td.is-kernel").allTextContents();
    assert.deepEqual(names, [...names].sort().reverse());
    assert.match(names.at(-1) ?? "", /^\(/);
});

test("a search finds a match by any kernel of either side, and Back keeps it", async () => {
    await openReport("models");
    for (const name of ["new_only", "old_small"]) {
        await kernelChanges().getByRole("searchbox").fill(name);
        assert.deepEqual(await changedNames(), ["new_only"]);
    }
    await kernelChanges().getByRole("link").click();
    await goBack();
    assert.equal(await kernelChanges().getByRole("searchbox").inputValue(), "old_small");
    assert.deepEqual(await changedNames(), ["new_only"]);
});

test("an operator's change is found by a kernel of the base, and its calls sort as numbers", async () => {
    const operators = page.locator("[data-anchor=operators]");
    await openReport("models", "summary?operators.q=old_large");
    assert.match((await operators.locator("tbody").innerText()).trim(), /^8 ms.*aten::mm.*bf16$/);
    assert.equal(await operators.locator("h2").innerText(), "Operators, the largest loss first");
    await operators.getByRole("searchbox").fill("_x_tail");
    assert.match((await operators.locator("tbody").innerText()).trim(), /^100 us.*aten::rare.*$/);
    await openReport("models", "summary?operators.sort=calls");
    assert.equal(await operators.locator("h2").innerText(), "Operators");
    assert.match(await operators.locator("tbody tr").first().innerText(), /\t2\t.*aten::rare/);
});

/** Follows each link of each finding from its card, and tells what the reader then sees. */
const followEveryLink = () =>
    page.evaluate(async () => {
        const go = async (/** @type {string} */ address) => {
            const arrived = new Promise((done) => addEventListener("hashchange", done));
            location.hash = address;
            await arrived;
            // Rows of a long list are laid out only once a frame has found them in sight.
            for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
        };
        const textIn = (/** @type {string} */ selector) =>
            document.querySelector(selector)?.textContent;
        const isInSight = (/** @type {Element | null} */ element) => {
            const { top = -99, left = 0, width = 0 } = element?.getBoundingClientRect() ?? {};
            return element?.contains(document.elementFromPoint(left + width / 2, top + 4));
        };
        const asked = [...document.querySelectorAll(".finding li")].flatMap((item) =>
            [...item.querySelectorAll("a.evidence")].map((link) => ({
                address: link.getAttribute("href") ?? "",
                sentence: item.querySelector(".sentence")?.textContent,
            })),
        );
        const unlinked = document.querySelectorAll(".finding li:not(:has(.evidence))").length;
        const visits = [];
        for (const { address, sentence } of asked) {
            await go(address);
            const picked = ".sought, .selected, [aria-selected=true]";
            // On a page with a drawing, that shows what the count of bands or the picked row says.
            const canvas = document.querySelector("canvas");
            const target = document.querySelector(canvas ? `${picked}, #bands` : picked);
            visits.push({
                address,
                repeats: textIn("#finding-banner .sentence") === sentence,
                showsSentence: isInSight(document.getElementById("finding-banner")),
                showsTarget: target !== null && isInSight(canvas ?? target),
                complaint: textIn("[role=alert]") ?? "",
            });
        }
        return { visits, unlinked };
    });

test("every link of every finding repeats it, and brings what it names into sight", async () => {
    const names = ["cut", "stalls", "training", "traced", "sample", "one-step"];
    for (const name of [...names, ...["qwen-mi300"].filter(hasReport)]) {
        await openReport(name);
        const { visits, unlinked } = await followEveryLink();
        assert.ok(visits.length > 0 && unlinked === 0, name);
        for (const { address, ...seen } of visits)
            assert.deepEqual(
                seen,
                { repeats: true, showsSentence: true, showsTarget: true, complaint: "" },
                name + address,
            );
    }
});

test("bank conflicts lead to their metrics, and from there back to the same line", async () => {
    await openReport("conflicts", "kernel/6");
    await page.getByRole("link", { name: "Metrics →" }).click();
    assert.deepEqual(
        (await pickedRows()).map((row) => row.split("\t")[1]),
        ["Utilization", "Bank Conflict Rate", "Index Accesses", "Bank Conflict", "LDSBankConflict"],
    );
    await page.getByRole("link", { name: "← Finding" }).click();
    assert.match(await shownText("li.sought"), /^k6: Bank conflicts take 50 %/);
});

test("a kernel whose tables a limit has cut gets no link to them", async () => {
    await openReport("cut");
    const addresses = await page
        .locator(".finding .evidence")
        .evaluateAll((links) => links.map((link) => link.getAttribute("href") ?? ""));
    assert.deepEqual(
        addresses.filter((address) => address.includes("12.1.")).map((a) => a.split("?")[0]),
        ["#kernel/0"],
    );
});

test("a stall leads to the row of its blocking call", async () => {
    await openReport("stalls");
    await page.getByRole("link", { name: "Host time →" }).click();
    assert.match((await pickedRows()).join(), /^11\t[^,]*hipDeviceSynchronize$/);
    await page.getByRole("button", { name: "Count" }).click();
    assert.doesNotMatch(await shownAddress(), /row=/);
});

/**
 * @param {string} rule
 * @param {string} label
 */
async function followFinding(rule, label) {
    await page.evaluate(() => (location.hash = "summary"));
    const card = page.locator(`.finding:has(h3 .tag:text-is("${rule}"))`).first();
    await card
        .getByRole("link", { name: `${label} →` })
        .first()
        .click();
    await page.locator("#finding-banner").waitFor();
}

test("each kind of finding picks the very thing that its sentence names", async () => {
    await openReport("training");
    await followFinding("time.rank-imbalance", "Late rank");
    assert.match(await shownText("tr.selected"), /^1\t/);
    await followFinding("time.comm-exposed", "Collective");
    assert.match(await shownText("tr.selected"), /all_reduce.*64 MiB/);
    await followFinding("op.slow-shape", "Operator");
    assert.match(await shownText("tr.selected"), /aten::mm 2048 x 2048 x 2048/);
    await followFinding("op.slow-shape", "Python line");
    assert.match(await shownText(".selected"), /aten::mm/);
    await openReport("one-step");
    await followFinding("time.idle-gap", "Step");
    assert.match(await shownAddress(), /^steps\?step=1&/);
    await openReport("traced");
    await followFinding("code.memory-wait", "Source");
    const picked = await page.locator("[aria-selected=true]").allInnerTexts();
    assert.match(picked.join(), /s_waitcnt vmcnt\(0\)/);
});

test("two causes under one rule have a card each, with their own fix", async () => {
    await openReport("training");
    const fixes = page.locator('.finding:has(.tag:text-is("time.idle-gap")) .fix');
    assert.equal(new Set(await fixes.allInnerTexts()).size, 2);
});

test("a finding or a row that the report lacks is said to be missing", async () => {
    for (const key of ["finding=99", "row=12.1.99"]) {
        await openReport("conflicts", `kernel/0?${key}`);
        assert.ok((await shownText("[role=alert]")).includes(key));
    }
});
