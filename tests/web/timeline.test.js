// The timeline: launches, bands, keys, the search and the address.
import assert from "node:assert/strict";
import { test } from "node:test";

import {
    goBack,
    hasReport,
    nextFrame,
    openReport,
    page,
    pressButton,
    shownAddress,
    shownText,
} from "./harness.js";

const needsCorpus = { skip: !hasReport("qwen-mi300") };

const selection = async () => (await shownText(".selection")).replace(/\s+/g, " ");

const shownKeys = async () =>
    Object.fromEntries(new URLSearchParams((await shownAddress()).split("?")[1]));

/** @param {string[]} keys */
async function pressKeys(...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/**
 * Gives the runs of a colour along a row of the canvas, each as its two ends in pixels.
 * @param {string} colour the name of a property of the styles
 * @param {number} y
 */
async function runsOf(colour, y) {
    await nextFrame();
    await nextFrame();
    return page.locator("canvas").evaluate(
        (/** @type {HTMLCanvasElement} */ canvas, asked) => {
            const hex = getComputedStyle(canvas).getPropertyValue(`--${asked.colour}`);
            const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
            // Chromium warns of a canvas that is read twice.
            const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
            copy?.drawImage(canvas, 0, -asked.y);
            const row = copy?.getImageData(0, 0, canvas.width, 1).data ?? [];
            /** @type {number[][]} */
            const runs = [];
            for (let x = 0; x < canvas.width; x++) {
                if (!wanted.every((part, i) => Math.abs(row[4 * x + i] - part) < 6)) continue;
                const last = runs.at(-1);
                if (last && x - last[1] < 8) last[1] = x + 1;
                else runs.push([x, x + 1]);
            }
            return runs;
        },
        { colour, y },
    );
}

// The first track's blocks reach from 38 to 58, and its bands a little further.
const [ABOVE_BLOCKS, IN_BLOCKS] = [35, 40];

test("a kernel names its call, operator and line, with a jump there and back", async () => {
    await openReport("lagging", "timeline?search=rsqrt_kernel");
    await pressKeys("n");
    const kernel = await selection();
    assert.match(kernel, /^rsqrt_kernel 250 ns from 903\.00 us/);
    assert.match(
        kernel,
        /by hipLaunchKernel at 2\.9 us \(900 us earlier\) in aten::rsqrt in aten::rms_norm/,
    );
    assert.match(kernel, /Python: forward \(net\.py:7\) in Norm_0/);
    await pressButton("hipLaunchKernel");
    await page.getByText("Launches").waitFor();
    assert.match(
        await selection(),
        /^hipLaunchKernel 2\.00 us from 2\.9 us Launches rsqrt_kernel /,
    );
    await goBack();
    assert.equal(await selection(), kernel);
    await pressButton("aten::rms_norm");
    await page.getByText("Launches").waitFor();
    assert.match(await selection(), /^aten::rms_norm .* Launches rsqrt_kernel, pow_kernel /);
    await pressKeys("l");
    await page.getByText("Launched").waitFor();
    assert.equal(await selection(), kernel);
});

test("a real kernel leads to the operator that launched it", needsCorpus, async () => {
    await openReport("qwen-mi300", "timeline?dispatch=768");
    assert.match(
        await selection(),
        /^rsqrt_kernel_cuda .* from 25\.5224 ms .* at 24\.7185 ms .* in aten::rsqrt /,
    );
    assert.match(await selection(), /modeling_qwen2\.py:218/);
});

test("each finding marks its own gaps", async () => {
    await openReport("loading", "timeline?finding=0");
    assert.equal(await shownText("#bands"), "Marked in 4 places");
    const loads = await runsOf("finding-edge", ABOVE_BLOCKS);
    await pressButton("Longest");
    assert.match(await shownText("#span"), /^15\.0 ms in sight/); // five times the gap
    assert.match(await selection(), /^What the finding is about 2\.99 ms from/);
    await pressKeys("ArrowDown", "ArrowDown");
    assert.match(await selection(), /^enumerate\(DataLoader\)/);
    await openReport("loading", "timeline?finding=1");
    assert.equal(await shownText("#bands"), "Marked in 10 places");
    assert.equal(loads.length, 4);
    await openReport("loading", "timeline");
    assert.deepEqual(await runsOf("finding-edge", ABOVE_BLOCKS), []);
});

/**
 * @param {string} name of a report
 * @param {string} rule
 */
async function followFinding(name, rule) {
    await openReport(name);
    const card = page.locator(`.finding:has(h3 .tag:text-is("${rule}"))`);
    await card.getByRole("link", { name: "Timeline →" }).click();
    await page.locator("#finding-banner").waitFor();
}

test("a job opens at a rank that has bands, and the keys go on along that rank", async () => {
    await followFinding("job", "time.rank-imbalance");
    assert.equal(await shownText("#bands"), "Marked in 8 places on 2 GPUs");
    assert.equal((await runsOf("finding-edge", ABOVE_BLOCKS + 10)).length, 4);
    await pressKeys("ArrowRight");
    assert.equal((await shownKeys()).rank, "1");
    await pressKeys("n");
    const { track } = await shownKeys();
    await pressKeys("n");
    assert.equal((await shownKeys()).track, track);
});

test("a chain leads to one run of its kernels", async () => {
    await followFinding("chains", "op.elementwise-chain");
    assert.match(await shownText("#bands"), /^Marked in 9 places; this is number 1$/);
    assert.match(await shownText("#span"), /^1\.00 ms in sight/);
});

test("gaps too short to see in the whole run are shown from near", async () => {
    await openReport("late", "timeline?finding=0");
    assert.equal(await shownText("#bands"), "Marked in 199 places");
    assert.match(await shownText("#span"), /^424 us in sight/);
});

test("time that is set apart or filtered out does not look idle", async () => {
    await openReport("late", "timeline?from=500000000&to=1001000000");
    assert.match(await shownText(".bands"), /^Set apart: start-up\s+Idle$/);
    const [[start, end], ...others] = await runsOf("apart-band", ABOVE_BLOCKS);
    assert.ok(end - start > 900 && others.length === 0);
    await openReport("late", "timeline?from=1000000000&to=1001000000");
    assert.deepEqual(await runsOf("apart-band", ABOVE_BLOCKS), []);
    await openReport("filtered", "timeline");
    assert.match(await shownText(".bands"), /Filtered out/);
});

test("real traces show their missing kernels and first launches", needsCorpus, async () => {
    await openReport("llamacpp-decode", "timeline?from=50000000&to=90000000");
    assert.match(await shownText(".bands"), /start-up.*first launches.*Missing kernels/s);
    assert.notDeepEqual(await runsOf("missing-band", ABOVE_BLOCKS), []);
    assert.deepEqual(await runsOf("apart-band", ABOVE_BLOCKS), []);
    await openReport("hta-mi250", "timeline?finding=0");
    assert.equal(await shownText("#bands"), "Marked in 14 places");
    assert.equal((await runsOf("apart-band", ABOVE_BLOCKS)).length, 1);
});

test("Up and Down keep the moment, also over tracks that are empty there", async () => {
    await openReport("lagging", "timeline?search=rsqrt_kernel");
    await pressKeys("n");
    const [kernel, before] = [await selection(), await shownKeys()];
    await pressKeys("ArrowDown");
    assert.match(await selection(), /^aten::attention/);
    await pressKeys("ArrowDown");
    assert.match(await selection(), /^Nothing is on this track at 903\.0/);
    await pressKeys("ArrowDown", "ArrowDown", "ArrowUp", "ArrowUp", "ArrowUp");
    assert.equal(await selection(), kernel);
    assert.deepEqual(await shownKeys(), before);
    await pressKeys("ArrowDown", "ArrowDown", "ArrowLeft");
    assert.match(await selection(), /^aten::empty/);
});

test("the keys work after a button or a switch was used, and not while typing", async () => {
    await openReport("ranks", "timeline");
    await pressButton("Zoom in");
    const zoomed = await shownText("#span");
    await pressKeys("w");
    assert.notEqual(await shownText("#span"), zoomed);
    await page.getByLabel("Only kernels").click();
    await pressKeys("s");
    assert.equal(await shownText("#span"), zoomed);
    await pressKeys("/", "w");
    assert.equal(await shownText("#span"), zoomed);
    assert.equal(await shownText("#matches"), "No match");
});

test("the search counts, steps, and makes a short kernel visible", async () => {
    await openReport("lagging", "timeline");
    await page.getByRole("searchbox").fill("rsqrt_kernel");
    assert.equal(await shownText("#matches"), "2 matches");
    const pins = await runsOf("match", IN_BLOCKS);
    assert.deepEqual(
        pins.map(([start, end]) => end - start >= 2),
        [true, true],
    );
    await pressKeys("Enter", "Enter");
    assert.equal(await shownText("#matches"), "2 of 2 matches");
    assert.match(await shownText("#span"), /^6\.25 us in sight/);
    await pressButton("Next match");
    assert.match(await selection(), /from 903\.00 us/);
    await pressKeys("Shift+N");
    assert.equal(await shownText("#matches"), "2 of 2 matches");
});

test("where launches share blocks, a short kernel is still found", async () => {
    await openReport("crowded", "timeline?search=rare");
    await pressKeys("n", "n");
    assert.equal(await shownText("#matches"), "2 of 3 matches");
    assert.match(await selection(), /^rare 100 ns from .* dispatch 100008/);
    await page.getByRole("searchbox").fill("usual");
    assert.match(await shownText("#matches"), /^[\d,]+ blocks, for 249,998 launches$/);
});

test("the address brings back zoom, selection, search and the tracks in sight", async () => {
    const view = async () => [
        await shownText(".toolbar"),
        await selection(),
        await page.getByRole("searchbox").inputValue(),
        await page.locator(".timeline").evaluate((scroller) => Math.round(scroller.scrollTop)),
    ];
    await openReport("ranks", "timeline?dispatch=4&rank=11");
    assert.match(await selection(), /^gemm.* 50\.0 us from 290 us/);
    await page.getByRole("searchbox").fill("relu");
    await pressKeys("Escape", "w", "d", "ArrowDown");
    await nextFrame();
    const before = await view();
    assert.ok(Number(before[3]) > 1000);
    await openReport("ranks", await shownAddress());
    assert.deepEqual(await view(), before);
});

test("a span is shown as asked, and what is not there is named", async () => {
    await openReport("lagging", "timeline?from=100000&to=300000");
    assert.match(await shownText("#span"), /^200 us in sight --time 100\.0us-300\.0us/);
    for (const keys of ["dispatch=999", "from=9e12", "track=99", "event=7"]) {
        await openReport("lagging", `timeline?${keys}`);
        assert.ok((await shownText("[role=alert]")).includes(keys));
        assert.equal(await selection(), "Nothing is selected.");
    }
});
