// What every test file shares: its reports, one page of a browser, and the reader's usual acts.
//
// NAME.test.js opens the reports that NAME_reports.py writes. ctest runs it once in each browser.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, afterEach } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { launchBrowser } from "./browser.js";

export { browserName } from "./browser.js";

const browser = await launchBrowser();

/** It holds the reports. */
export const directory = mkdtempSync(join(tmpdir(), "waveprof-"));
process.on("exit", () => rmSync(directory, { recursive: true }));

const maker = process.argv[1].replace(/\.test\.js$/, "_reports.py");
const making = promisify(execFile)(process.argv[2] ?? "python3", ["-B", maker], { cwd: directory });
export const [page] = await Promise.all([
    browser.newPage({ viewport: { width: 1280, height: 720 } }),
    making,
]);
page.setDefaultTimeout(20000);

/** @type {string[]} errors, messages and requests of the page, any of which fails the test */
export const faults = [];
page.on("pageerror", (error) => faults.push(`${page.url()}: ${error.stack}`));
page.on("console", (message) => faults.push(`${page.url()}: ${message.text()}`));
page.on("request", (request) => {
    if (!request.isNavigationRequest()) faults.push(`requested ${request.url()}`);
});
afterEach(async () => {
    await page.evaluate(() => {
        try {
            // The page still has the settings, so the next test must load it anew.
            if (localStorage.length > 0) document.body.dataset.isSet = "";
            localStorage.clear();
        } catch {
            // A page that may not use the storage has put nothing there.
        }
    });
    assert.deepEqual(faults.splice(0), []);
});
after(() => browser.close());

let visits = 0;

/** @param {string} name of a report that needs the corpus or a compiler */
export const hasReport = (name) => existsSync(join(directory, `${name}.html`));

/**
 * Runs in the page. Shows an address as a first visit would, if the report is the one that is loaded
 * and has no settings, and tells whether it did.
 * @param {string} url
 */
async function revisit(url) {
    const { pathname, hash } = new URL(url);
    try {
        if (pathname !== location.pathname || localStorage.length > 0) return false;
    } catch {
        return false;
    }
    if ("isSet" in document.body.dataset) return false;
    history.pushState(null, "", hash);
    dispatchEvent(new PopStateEvent("popstate"));
    await new Promise(requestAnimationFrame);
    return true;
}

/**
 * Opens a report at an address. Loading takes most of a test's time, so a report that is open stays
 * loaded; `page.reload` loads it anew.
 * @param {string} name
 * @param {string} [address]
 */
export async function openReport(name, address = "summary") {
    const url = `${pathToFileURL(join(directory, `${name}.html`))}?${++visits}#${address}`;
    if (!(await page.evaluate(revisit, url))) await page.goto(url);
}

/** Gives the address without its "#". Unlike `page.url`, it never lags behind. */
export const shownAddress = () => page.evaluate(() => location.hash.slice(1));

/**
 * Firefox does not report a step within one document, so `page.goBack` would wait for ever.
 * @param {number} steps
 */
const stepInHistory = (steps) =>
    page.evaluate(async (delta) => {
        const arrived = new Promise((done) => addEventListener("popstate", done, { once: true }));
        history.go(delta);
        await arrived;
    }, steps);

export const goBack = () => stepInHistory(-1);

export const goForward = () => stepInHistory(1);

export const nextFrame = () => page.evaluate(() => new Promise(requestAnimationFrame));

/** @param {string} name */
export const pressButton = (name) => page.getByRole("button", { name, exact: true }).click();

/** @param {string} selector */
export const shownText = (selector) => page.locator(`.page ${selector}`).first().innerText();
