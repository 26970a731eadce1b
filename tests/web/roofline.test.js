// The roofline: what a pick says, where labels stand, the zoom, and which kernels are on it.
import assert from "node:assert/strict";
import { test } from "node:test";

import { hasReport, openReport, page, pressButton, shownAddress, shownText } from "./harness.js";

/**
 * @param {number} row
 * @param {number} level
 */
const pointAt = (row, level) => page.locator(`.point.level-${level}[data-row="${row}"]`);

/** @param {import("playwright-core").Locator} locator */
const middleOf = (locator) =>
    locator.evaluate((element) => {
        const { x, y, width, height } = element.getBoundingClientRect();
        return [Math.round(x + width / 2), Math.round(y + height / 2)];
    });

/**
 * Clicks where a point is, whatever lies on top of it, and without scrolling.
 * @param {number} row
 * @param {number} level
 */
async function clickPoint(row, level) {
    const [x, y] = await middleOf(pointAt(row, level));
    await page.mouse.click(x, y);
}

/** Runs in the page. Gives what is wrong with the labels, and how many there are of each kind. */
function checkLabels() {
    const chart = /** @type {SVGSVGElement} */ (document.querySelector("svg.roofline"));
    const labels = [...chart.querySelectorAll("text")].filter((text) => text.matches(".label"));
    const wrong = [];
    /** Gives points along the middle of a label, in pixels of the window. */
    const spine = (/** @type {SVGTextElement} */ label) => {
        const { x, y, width, height } = label.getBBox();
        return Array.from({ length: 41 }, (_, i) =>
            new DOMPoint(x + (width * i) / 40, y + height / 2).matrixTransform(
                label.getScreenCTM() ?? undefined,
            ),
        );
    };
    const apart = (/** @type {DOMPoint} */ a, /** @type {DOMPoint} */ b) =>
        Math.hypot(a.x - b.x, a.y - b.y);
    const endOf = (/** @type {SVGPathElement} */ path, /** @type {number} */ share) => {
        const { x, y } = path.getPointAtLength(share * path.getTotalLength());
        return new DOMPoint(x, y).matrixTransform(path.getScreenCTM() ?? undefined);
    };
    /** @type {(at: DOMPoint, from: DOMPoint, to: DOMPoint) => number} */
    const offLine = (at, from, to) =>
        Math.abs((to.x - from.x) * (at.y - from.y) - (to.y - from.y) * (at.x - from.x)) /
        apart(from, to);
    const spines = labels.map(spine);
    labels.forEach((label, i) => {
        for (let k = 0; k < i; k++)
            if (spines[i].slice(4, -4).some((a) => spines[k].some((b) => apart(a, b) < 7)))
                wrong.push(`${label.textContent} is on ${labels[k].textContent}`);
    });
    const roofs = [...chart.querySelectorAll("path")].filter((path) => path.matches(".roof"));
    for (const roof of roofs) {
        const name = roof.parentElement?.dataset.roof;
        const i = labels.findIndex((label) => label.textContent === name);
        const [from, to] = [endOf(roof, 0), endOf(roof, 1)];
        const leader = labels[i]?.parentElement?.querySelector("path");
        const isOwn = leader
            ? apart(endOf(leader, 0), to) < 1 && apart(endOf(leader, 1), spines[i][0]) < 8
            : spines[i]?.every((at) => offLine(at, from, to) < 22);
        if (!isOwn) wrong.push(`${name} is not on its roof`);
    }
    const leaders = [...chart.querySelectorAll("path")].filter((path) => path.matches(".leader"));
    const tags = labels.filter((label) => label.matches(".of-point"));
    const points = [...chart.querySelectorAll(".point")].map((point) => {
        const { x, y, width, height } = point.getBoundingClientRect();
        const at = new DOMPoint(x + width / 2, y + height / 2);
        return { row: point.getAttribute("data-row"), at };
    });
    for (const tag of tags) {
        const own = points.filter(({ row }) => row === tag.dataset.row).map(({ at }) => at);
        const anchors = leaders
            .filter((leader) => own.some((at) => apart(at, endOf(leader, 0)) < 3))
            .map((leader) => endOf(leader, 1));
        if (![...own, ...anchors].some((at) => spine(tag).some((on) => apart(at, on) < 20)))
            wrong.push(`${tag.textContent} is not at its point`);
    }
    for (const leader of leaders.filter((path) => path.parentNode === chart)) {
        const [from, to] = [endOf(leader, 0), endOf(leader, 1)];
        const owners = points.filter(({ at }) => apart(at, from) < 20).map(({ row }) => row);
        for (const { row, at } of points)
            if (!owners.includes(row) && apart(from, at) + apart(at, to) < apart(from, to) + 0.5)
                wrong.push(`another's line crosses the point of row ${row}`);
    }
    return { wrong, roofs: roofs.length, tags: tags.map((tag) => tag.textContent) };
}

test("a pick says what bounds the kernel at the level clicked, beside the plot", async () => {
    await openReport("three", "roofline");
    await clickPoint(0, 0);
    assert.match(await shownText(".roof-pick"), /^#0 gemm.*At HBM.*75\.2 % of the MFMA FP16 peak/s);
    await clickPoint(1, 1);
    const text = await shownText(".roof-pick");
    assert.match(text, /nearest roof: HBM, 50\.0 %.*At L2.*25\.0 % of the L2 bandwidth/s);
    assert.match(text, /bandwidth runs out.* 1 FLOP\/byte, it moves 1\.28 TB\/s of 5\.12 TB/);
    assert.match(await shownText("tr.selected"), /^1\s/);
    assert.equal(await shownAddress(), "roofline?kernel=1&level=L2");
    const plot = await page.locator("svg.roofline").boundingBox();
    const levels = await page.locator(".roof-pick button").last().boundingBox();
    assert.ok(plot && levels && levels.x > plot.x + plot.width);
    assert.ok(Math.max(plot.y + plot.height, levels.y + levels.height) < 720);
    assert.equal(await page.evaluate(() => scrollY), 0);

    await page.locator(".roof-pick button").last().click();
    assert.equal(await shownAddress(), "roofline?kernel=1&level=LDS");
    await page.locator("svg.roofline").press("ArrowLeft");
    assert.equal(await shownAddress(), "roofline?kernel=1&level=HBM");
    await page.keyboard.press("ArrowUp");
    assert.equal(await shownAddress(), "roofline?kernel=0&level=HBM");
    await page.keyboard.press("Escape");
    assert.equal(await shownAddress(), "roofline");
    await page.getByRole("button", { name: /^#1\s*axpy/ }).press("Enter");
    await page.keyboard.press("ArrowLeft");
    assert.equal(await shownAddress(), "roofline?kernel=1&level=L2");
});

test("an address picks a kernel and a level, or says that it cannot", async () => {
    await openReport("three", "roofline?kernel=1&level=2");
    assert.match(await shownText(".roof-pick"), /^#1 axpy.*At vL1D/s);
    await page.keyboard.press("ArrowUp");
    assert.equal(await shownAddress(), "roofline?kernel=0&level=vL1D");
    await openReport("three", "roofline?kernel=7&level=L3&zoom=x");
    assert.match(await shownText("[role=alert]"), /zoom=x.*kernel=7.*level=L3/s);
});

test("the plot zooms by wheel and keys, pans by dragging, and a reload keeps that", async () => {
    await openReport("three", "roofline?kernel=1&level=HBM");
    const distance = async () =>
        (await middleOf(pointAt(1, 0)))[0] - (await middleOf(pointAt(1, 1)))[0];
    const [home, whole] = [await middleOf(pointAt(1, 0)), await distance()];
    await page.keyboard.press("w");
    assert.ok(Math.abs((await distance()) - 1.5 * whole) < 3);
    assert.deepEqual(await middleOf(pointAt(1, 0)), home);
    await pressButton("All");
    assert.equal(await distance(), whole);

    await page.mouse.move(home[0], home[1]);
    await page.mouse.wheel(0, -300);
    await page.locator(".is-zoomed").waitFor();
    await page.mouse.down();
    await page.mouse.move(home[0] + 30, home[1] + 20, { steps: 2 });
    await page.mouse.up();
    const dragged = await middleOf(pointAt(1, 0));
    assert.ok(Math.hypot(dragged[0] - home[0] - 30, dragged[1] - home[1] - 20) < 3);
    await pressButton("L2");
    await page.reload();
    assert.deepEqual(await middleOf(pointAt(1, 0)), dragged);
    assert.equal(await pointAt(1, 1).count(), 0);
    assert.match(await shownText(".roof-pick"), /^#1 axpy.*At HBM/s);
});

test("labels stand on their own roof or point, and the hottest kernel lies on top", async () => {
    await openReport("crowd", "roofline");
    const { wrong, roofs, tags } = await page.evaluate(checkLabels);
    assert.deepEqual([wrong, roofs, tags[0]], [[], 5, "#0"]);
    await clickPoint(5, 0);
    assert.equal(await shownAddress(), "roofline?kernel=0&level=HBM");
    for (const name of ["mixbench-mi200-v1", "hipkittens-gemm-noswizzle"].filter(hasReport)) {
        await openReport(name, "roofline");
        const real = await page.evaluate(checkLabels);
        assert.deepEqual([real.wrong, real.tags.slice(0, 2)], [[], ["#0", "#1"]], name);
    }
});

test("of hundreds of kernels, the hottest has its label, and the coldest its bars and point", async () => {
    const countPoints = (/** @type {number} */ row) =>
        page.locator(`.point[data-row="${row}"]`).count();
    await openReport("hundreds", "roofline");
    assert.equal(await page.locator(".of-point").first().textContent(), "#0");
    await openReport("hundreds", "kernel/509");
    assert.notEqual(await page.locator("[data-anchor=speed_of_light] .bar").count(), 0);
    await page.getByRole("link", { name: "On the roofline" }).click();
    assert.equal(await page.locator(".point.picked").getAttribute("data-row"), "509");
    assert.match(await shownText(".roof-pick"), /^#509 k509.*No verdict\s+The busiest.*At \w+/s);
    assert.deepEqual([await countPoints(499), await countPoints(500)], [3, 1]);
    assert.match(await shownText(".card:has(.roofline)"), /Beyond the hottest 500/);
});

test("a kernel without a point is offered no link, and a blank verdict says why", async () => {
    await openReport("three", "kernel/2");
    assert.equal(await page.getByRole("link", { name: "On the roofline" }).count(), 0);
    await openReport("three", "roofline?kernel=2");
    assert.match(await shownText(".roof-pick"), /It has no point/);
    await page.getByRole("cell", { name: "FP32", exact: true }).first().click();
    const why = /nothing counted is busy, but not every unit was counted/;
    assert.match(await shownText(".roof-pick"), /^#1 axpy.*No verdict\s+The busiest resource/s);
    assert.match(await shownText(".roof-rows .footnotes"), why);
    await page.keyboard.press("2");
    assert.match(await page.locator("#page-kernels .footnotes").innerText(), why);
});

test("a kernel that the timeline leaves out is offered no link to it", async () => {
    const link = page.getByRole("link", { name: "On the timeline" });
    await openReport("streams", "kernel/0");
    assert.equal(await link.count(), 1);
    await openReport("streams", "timeline?kernel=259");
    assert.match(await shownText("[role=alert]"), /kernel=259/);
    await openReport("streams", "kernel/259");
    assert.equal(await link.count(), 0);
});

test("without counters, a point is an operator", async () => {
    await openReport("model", "roofline");
    await clickPoint(0, 0);
    assert.match(await shownText(".roof-pick"), /^#0 aten::mm 4096 x 4096 x 4096.*1,365 FLOP/s);
    assert.equal(await shownAddress(), "roofline?row=0");
});

test("a Radeon's levels have its own names", { skip: !hasReport("vcopy-gfx1151") }, async () => {
    await openReport("vcopy-gfx1151", "roofline?kernel=0&level=DRAM");
    assert.match(await shownText(".roof-pick"), /At DRAM/);
    assert.doesNotMatch(await page.locator(".page").innerText(), /HBM|vL1D/);
});
