// The pages of collectives and of the flame graph.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import {
    directory,
    goBack,
    nextFrame,
    openReport,
    page,
    pressButton,
    shownAddress,
    shownText,
} from "./harness.js";

/** @param {string} text */
const squeezed = (text) => text.trim().replace(/\s+/g, " ");

/** @param {string} name */
const commandOutput = (name) =>
    readFileSync(join(directory, `${name}.txt`), "utf8")
        .split("\n")
        .map(squeezed);

/** @param {string} selector */
const allTexts = async (selector) => (await page.locator(selector).allInnerTexts()).map(squeezed);

/** @param {...string} keys */
async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/**
 * Gives for each track how many pixels along its middle are waiting, and where its transfers end.
 * @param {number} count of tracks
 */
async function paintedTracks(count) {
    await nextFrame();
    await nextFrame();
    return page.locator(".rank-tracks canvas").evaluate((canvas, tracks) => {
        if (!(canvas instanceof HTMLCanvasElement)) throw new Error("There is no canvas.");
        const all = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
        return Array.from({ length: tracks }, (_, track) => {
            const y = Math.round(22 + ((track + 0.25) * (canvas.height - 22)) / tracks);
            const data = all?.slice(4 * y * canvas.width, 4 * (y + 1) * canvas.width) ?? [];
            const reds = [...data].filter((_value, i) => i % 4 === 0);
            const greens = [...data].filter((_value, i) => i % 4 === 1);
            return {
                wait: reds.filter((red) => red === 0xe6).length,
                end: greens.lastIndexOf(0x72),
            };
        });
    }, count);
}

test("the late rank is marked, the others wait, and clocks of other hosts are aligned", async () => {
    await openReport("four", "collectives");
    assert.deepEqual(await allTexts(".rank-track.latest"), ["Rank 2 1.80 ms"]);
    assert.match(await shownText(".rank-track-story"), /^Rank 2 came last in 3 of 6 calls/);
    const tracks = await paintedTracks(4);
    assert.deepEqual(
        tracks.map(({ wait }) => wait > 100),
        [true, true, false, true],
    );
    assert.equal(tracks[2].wait, 0);
    assert.ok(tracks[0].end > 500);
    assert.deepEqual(
        tracks.map(({ end }) => end),
        Array(4).fill(tracks[0].end),
    );

    const rows = await allTexts(".page tbody tr");
    assert.equal(rows.length, 3);
    for (const row of rows) assert.ok(commandOutput("four").includes(row), row);
});

test("a rank picks its worst call, which leads to the timeline and back", async () => {
    await openReport("four", "collectives?rank=2");
    const story = await shownText(".detail");
    assert.match(story, /^all_reduce of 64 MiB: Rank 2 came last, 800 us after the first\./);
    assert.match(story, /mean wait was 600 us\. The transfer took 400 us\./);
    await page.locator(".detail a").click();
    await page.waitForSelector("#page-timeline");
    assert.match(await shownText(".detail"), /ncclDevKernel[^]*400 us/);
    assert.equal(await page.locator(".unknown").count(), 0);
    await goBack();
    assert.equal(await shownText(".detail"), story);
});

test("rows, keys and clicks pick calls, and the address keeps them", async () => {
    await openReport("four", "collectives?row=1");
    assert.match(await shownText("tr.selected"), /1 KiB/);
    assert.match(await shownText(".detail"), /^all_reduce of 1 KiB: no rank waited/);
    const [chosen] = await allTexts("tr.selected");
    assert.deepEqual(await allTexts(".rank-track-story :is(tbody tr, p)"), [chosen]);
    await page.locator(".page tr[tabindex]").first().click();
    await pressButton("Zoom in");
    await press("ArrowRight", "f");
    assert.match(await shownAddress(), /row=0.*call=1/);
    await press("Escape");
    await page.locator(".rank-tracks canvas").click({ position: { x: 450, y: 40 } });
    const [address, tracks] = [await shownAddress(), await paintedTracks(4)];
    assert.match(address, /call=1/);
    await openReport("four", address);
    assert.deepEqual(await paintedTracks(4), tracks);
    await openReport("four", "collectives?row=9&rank=4&call=6");
    assert.match(await shownText(".unknown"), /row=9[^]*rank=4[^]*call=6/);
});

test("among many ranks the late one has its own track; one rank has no waits", async () => {
    await openReport("hundred", "collectives?rank=90");
    const labels = await allTexts(".rank-track button");
    assert.deepEqual(labels.slice(7, 11), ["Ranks 49–55", "Rank 56", "Rank 57", "Ranks 58–62"]);
    assert.deepEqual(await allTexts(".rank-track.latest button"), ["Rank 57"]);
    assert.deepEqual(await allTexts(".rank-track.selected"), ["Ranks 84–90"]);
    await pressButton("Rank 57");
    assert.match(await shownText(".detail"), /Rank 57 came last, 800 us after the first/);

    await openReport("filtered", "collectives?rank=2");
    assert.match(
        await shownText(".rank-track-story"),
        /^The filters leave out ranks that came last/,
    );
    assert.match(await shownText(".detail"), /Rank 2 came last, 800 us/);
    assert.equal(await page.locator(".unknown").count(), 0);

    await openReport("alone", "collectives");
    assert.match(await shownText(".rank-track-story"), /^Rank 1 shares no call/);
    await page.locator(".page tr[tabindex]").first().click();
    assert.match(await shownText(".detail"), /took 1\.20 ms, with any wait/);
    assert.deepEqual(await allTexts(".page .legend li"), ["on one rank only, wait included"]);
    assert.equal(await page.locator("header a[href='#flame']").count(), 0);
});

test("a frame has the time that the operators command gives it, with its file and line", async () => {
    await openReport("training", "flame");
    await page.locator(".frame.of-module", { hasText: "Net" }).click();
    assert.match(await shownText(".detail"), /14\.2 ms · .* 16 launches · 160 us outside/);
    assert.ok(commandOutput("module").some((line) => /^8 160 us .* Net$/.test(line)));
    await press("ArrowDown");
    assert.match(await shownText(".detail"), /module Linear\s+14 ms/);
    assert.ok(commandOutput("module").some((line) => /^8 14 ms .* Net\/Linear$/.test(line)));

    await pressButton("By Python line");
    await press("ArrowDown", "Enter");
    assert.match(await shownText(".detail"), /^\(no line\)/);
    await press("0");
    await page.locator(".frame", { hasText: "forward (net.py:12)" }).click();
    const [, time, share] =
        commandOutput("line")
            .join("\n")
            .match(/^\d+ (\S+ ms) (\S+ %).*net.py:12/m) ?? [];
    const facts = squeezed(await shownText(".detail"));
    assert.ok(facts.includes(`${time} · ${share} of GPU time`), facts);
    assert.ok(facts.endsWith(`${time} in the function itself, from all callers net.py:12`), facts);
    const [address, frames] = [await shownAddress(), await allTexts(".frame")];
    assert.ok(!frames.some((frame) => frame.includes("(no line)")));
    await openReport("training", address);
    assert.deepEqual(await allTexts(".frame"), frames);
    await press("0");
    assert.ok((await allTexts(".frame")).some((frame) => frame.includes("(no line)")));
});

test("small frames are merged, and the search counts and reaches narrow ones", async () => {
    await openReport("lines", "flame?search=smaller");
    await page.locator("input[type=search]").press("Enter");
    // Of 3,000 frames the callers take 8, and each line takes 3; lines 1 to 202 are left.
    assert.match(await shownText(".detail"), /^202 smaller frames\s+20\.5 ms/);
    await page.locator("input[type=search]").fill("many.py:30");
    assert.match(await shownText("#matches"), /^10 frames, 3\.0\d ms$/);
    await press("Enter", "Enter");
    assert.match(await shownText("#matches"), /^2 of 10 frames/);
    assert.match(await shownText(".frame.selected"), /many\.py:308/);
    await pressButton("Show all");
    await page.locator("input[type=search]").fill("");
    await pressButton("Show 5 outer callers");
    assert.equal(await page.locator(".frame", { hasText: "outer.py" }).count(), 7);
    await openReport("lines", "flame?node=99999");
    assert.match(await shownText(".unknown"), /node=99999/);
    assert.equal(await page.locator("header a[href='#collectives']").count(), 0);
});
