// The page of source beside instructions.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
    directory,
    goBack,
    hasReport,
    openReport,
    page,
    pressButton,
    shownAddress,
    shownText,
} from "./harness.js";

const LOAD = "global_load_dwordx4 v[4:7], v0, s[0:1]";
const WAIT = "s_waitcnt vmcnt(0)";
const LINES = "[aria-label='Source lines']";
const CODE = "[aria-label=Instructions]";

/** @param {string} rows a selector */
const texts = (rows) => page.locator(`${rows} > .code-text`).allTextContents();

/** @param {string} row a selector */
const isInSight = (row) =>
    page.locator(row).evaluate((own) => {
        const [box, list] = [own, own.closest(".code-list") ?? own].map((part) =>
            part.getBoundingClientRect(),
        );
        return box.top >= list.top && box.bottom <= Math.min(list.bottom, innerHeight);
    });

test("a kernel leads to its source, which opens at the worst stall", async () => {
    await openReport("traced", "kernel/0");
    await page.getByRole("link", { name: "Source and instructions" }).first().click();
    await page.waitForSelector("[aria-selected]");
    assert.deepEqual(await texts("[aria-selected]"), [WAIT]);
    assert.ok(await isInSight("[aria-selected]"));
    assert.deepEqual(await texts(`${LINES} .related`), [
        "        sum += x; // </script><img src=x>",
    ]);
    assert.match(
        await shownText(".code-details"),
        /Ran 100 times, for 400 cycles each: 400 stalled/,
    );
    const shaded = await page
        .locator(".code-row")
        .evaluateAll((rows) =>
            rows
                .filter((row) => parseFloat(row.style.getPropertyValue("--shade")) > 0)
                .map((row) => row.querySelector(".code-share")?.textContent),
        );
    assert.deepEqual(shaded, ["97.7 %", "81.4 %"]);
    assert.match((await texts(".code-heading"))[0], /Loop at k.hip:12: 23 instructions, 100 trips/);
    assert.equal(await page.locator(".code-row:has(i)").count(), 23);
});

test("a line shows its instructions, and the keys go from one list to the other", async () => {
    await openReport("traced", "source/0");
    await page.locator(LINES).getByText("float x").click();
    assert.deepEqual(await texts(`${CODE} .related`), [LOAD]);
    assert.equal(await shownAddress(), "source/0?line=13&file=/src/k.hip");
    await page.keyboard.press("ArrowDown");
    assert.equal((await texts(`${CODE} .related`)).length, 21);
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("ArrowUp");
    assert.deepEqual(await texts("[aria-selected]"), [LOAD]);
    assert.equal(await shownAddress(), "source/0?offset=0x1740");
    await page.keyboard.press("End");
    await pressButton("Next loop");
    assert.deepEqual(await texts("[aria-selected]"), [LOAD]);
    assert.match(await shownText(".code-details"), /In the loop at k.hip:12: 23 instructions/);
    await page.keyboard.press("ArrowDown");
    assert.deepEqual(await texts("[aria-selected]"), [WAIT]);
});

test("a wait leads to its load, and Back returns", async () => {
    await openReport("traced", "source/0?offset=0x1744");
    assert.deepEqual(await texts(".awaited"), ["        float x = a[i];", LOAD]);
    await page.getByRole("link", { name: "global_load_dwordx4 (k.hip:13" }).click();
    await page.getByText("Awaited by").waitFor();
    assert.deepEqual(await texts("[aria-selected]"), [LOAD]);
    await goBack();
    assert.deepEqual(await texts("[aria-selected]"), [WAIT]);
});

test("an address picks a line or an offset, or says that it names none", async () => {
    await openReport("traced", "source/0?line=12&file=k.hip");
    assert.deepEqual(await texts("[aria-selected]"), ["    for (int i = 0; i < 100; i++) {"]);
    await openReport("traced", `source/0?offset=${0x1740}`);
    assert.deepEqual(await texts("[aria-selected]"), [LOAD]);
    await openReport("traced", "source/0?line=12&file=other.hip");
    assert.match(await shownText("[role=alert]"), /line=12/);
});

test("the file holds the source near the instructions and no other", () => {
    const file = readFileSync(join(directory, "traced.html"), "utf8");
    assert.deepEqual(
        ["__global__ void k", "the top, far"].map((text) => file.includes(text)),
        [true, false],
    );
});

test("a long kernel without lines keeps what is hot, and says what it leaves out", async () => {
    await openReport("long", "source");
    await page.locator(".page").getByRole("link", { name: "long" }).click();
    await page.waitForSelector("[aria-selected]");
    assert.equal(await page.locator(".code-row").count(), 3000);
    assert.match(await shownText(".source-heading"), /2,034 instructions left out/);
    assert.deepEqual(await texts(".awaited"), ["global_load_dword v4, v0, s[0:1]"]);
    assert.ok(await isInSight("[aria-selected]"));
    assert.equal(await page.locator(LINES).count(), 0);
});

test("each trace of one name has its page, and only the first has the finding", async () => {
    await openReport("twice", "kernel/0");
    const second = page.getByRole("link", { name: "from dispatch 7" });
    assert.equal(await second.getAttribute("href"), "#source/0.2");
    await second.click();
    await page.waitForSelector("[aria-selected]");
    assert.match(await shownText(".source-heading"), /^#0 k.*from dispatch 7/s);
    assert.match(await shownText(".code-details"), /300 stalled/);
    assert.equal(await page.locator(".code-row .tag").count(), 0);
    // The file with the most instructions goes without its name, though a header has the top line.
    const labels = await page.locator(`${CODE} .code-number`).allTextContents();
    assert.deepEqual(labels.slice(5, 7), [":6", "a.h:9"]);
    await page.getByRole("link", { name: "All sources" }).click();
    await page.locator(".page td a").first().click();
    await page.waitForSelector("[aria-selected]");
    assert.match(await shownText(".code-details"), /400 stalled.*code.memory-wait/s);
});

test("bare samples without source text have their lines and stall reasons", async () => {
    await openReport("samples", "source/0");
    assert.match(await shownText(".code-details"), /85.0 % .* Stalled by: memory wait 100 %/);
    assert.deepEqual(await texts(`${LINES} .code-row`), ["1 instruction", "1 instruction"]);
    await pressButton("Next hottest");
    assert.equal(await shownAddress(), "source/0?row=1");
});

for (const name of ["binary", "run"])
    test(
        `the code of a ${name} opens at its finding's line`,
        { skip: !hasReport(name) },
        async () => {
            await openReport(name, "source/0");
            assert.match((await texts(`${LINES} .related`))[0], /x \+= 0.1 \* \(goal - x\)/);
            assert.match(await shownText("[aria-selected]"), /_f64.*exec.fp64/s);
        },
    );

test("a finding in code alone leads to its instruction", { skip: !hasReport("run") }, async () => {
    await openReport("run");
    await page.getByRole("link", { name: "Source →" }).click();
    assert.match(await shownText("[aria-selected]"), /_f64.*exec.fp64/s);
    assert.match(await shownAddress(), /^source\/0\?offset=0x\w+&finding=\d$/);
});

test("a binary's rows lead to their own code", { skip: !hasReport("binary") }, async () => {
    await openReport("binary");
    for (const target of ["gfx1100", "gfx90a"]) {
        await page.locator(".page tr", { hasText: target }).getByRole("link").click();
        assert.match(await shownText(".source-heading"), new RegExp(`Code for ${target}`));
        await goBack();
    }
    await page.getByRole("link", { name: "Source →" }).click();
    assert.match(await shownText("[aria-selected]"), /_f64.*exec.fp64/s);
    assert.match(await shownAddress(), /^source\/0[.2]*\?offset=0x\w+$/);
});

test("a profile without code has no tab for it", async () => {
    await openReport("plain");
    assert.equal(await page.locator("header a[href='#source']").count(), 0);
});
