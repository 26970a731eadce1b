// The page of a kernel: its name, its charts, its memory diagram and its metrics.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { openReport, page, pressButton, shownText } from "./harness.js";

test("a link to a table keeps the kernel's name in sight, above the table", async () => {
    await openReport("sample", "kernel/0/17");
    const seen = await page.locator(".subject h1").evaluate((name) => {
        const box = name.getBoundingClientRect();
        return {
            isScrolled: scrollY > innerHeight,
            isOnTop: name.contains(
                document.elementFromPoint(box.left + 20, box.top + box.height / 2),
            ),
            isClear:
                box.bottom <= (document.querySelector(".sought")?.getBoundingClientRect().top ?? 0),
        };
    });
    assert.deepEqual(seen, { isScrolled: true, isOnTop: true, isClear: true });
});

test("the occupancy charts show the next step, and say that AGPRs count", async () => {
    await openReport("registers", "kernel/0");
    const [registers, lds] = await page.locator(".curves figure").allTextContents();
    assert.match(registers, /AGPRs count together.*next step: 4 waves at 128.*this kernel: 136/);
    assert.match(registers, /AGPRs are registers for the results of matrix/);
    assert.match(lds, /Less LDS alone adds no wave/);
});

test("where registers and LDS tie, each chart still shows the step that takes both", async () => {
    await openReport("registers", "kernel/1");
    const [registers, lds] = await page.locator(".curves figure").allTextContents();
    assert.match(registers, /next step: 4 waves at 128.*alone add no wave, so/);
    assert.match(lds, /next step: 4 waves at 32 KiB.*alone adds no wave, so/);
});

test("a kernel that is recorded with more AGPRs than a wave can have has its occupancy", async () => {
    await openReport("registers", "kernel/2");
    assert.match(
        await shownText("[data-anchor=occupancy]"),
        /480 registers.*1 of 8 waves.*counted 128 VGPRs as AGPRs.*next step: 2 waves at 256/s,
    );
});

test("no name is longer at level 1 than at Auto, and all differ", async () => {
    await openReport("names", "kernels");
    const names = () => page.locator(".page td .name").allTextContents();
    const automatic = await names();
    await pressButton("1");
    const bare = await names();
    assert.deepEqual(
        bare.filter((name, i) => name.length > automatic[i].length),
        [],
    );
    assert.equal(new Set(bare).size, 4);
});

test("Tab and the arrow keys reach the values of the memory diagram", async () => {
    await openReport("sample", "kernel/0");
    const slots = page.locator(".memory .slot");
    const focused = () => page.locator(".slot:focus").getAttribute("aria-label");
    await slots.first().focus();
    await page.keyboard.press("Tab");
    const second = await slots.nth(1).getAttribute("aria-label");
    assert.equal(await focused(), second);
    assert.equal(await page.locator("#tip b").first().innerText(), second?.split(":")[0]);
    const left = async () => (await page.locator(".slot:focus").boundingBox())?.x ?? 0;
    const before = await left();
    await page.keyboard.press("ArrowRight");
    assert.ok((await left()) > before);
});

test("the command shown for a row explains that row alone", async () => {
    await openReport("sample", "kernel/0/2");
    await page.locator("#metrics").getByRole("button", { name: /IPC$/ }).click();
    const command = await shownText("#metrics .about:not([hidden]) code");
    assert.match(command, /^waveprof explain 2\.1\.\d+ --arch gfx\w+$/);
    const answer = execFileSync(process.env.WAVEPROF ?? "", command.split(" ").slice(1)).toString();
    assert.deepEqual([answer.split("\n")[0], answer.match(/^ {2}Kind /gm)?.length], ["IPC", 1]);
});

test("metrics that share an id open one by one", async () => {
    await openReport("sample", "kernel/0?panel=18");
    for (const name of [/L2 Read$/, /L2 Write$/])
        await page.locator("#metrics").getByRole("button", { name }).first().click();
    assert.equal(await page.locator("#metrics .about:not([hidden])").count(), 2);
});
