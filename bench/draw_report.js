// Prints the seconds from opening a report to the first frame after each of its pages is drawn.
import { pathToFileURL } from "node:url";

import { launchBrowser } from "../tests/web/browser.js";

const RUNS = 3;

const browser = await launchBrowser();
/** @type {Record<string, number[]>} */
const seconds = { summary: [], timeline: [] };
for (const [address, runs] of Object.entries(seconds)) {
    while (runs.length < RUNS) {
        const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
        await page.goto(`${pathToFileURL(process.argv[2])}#${address}`);
        const milliseconds = await page.evaluate(async (id) => {
            if (!document.getElementById(id)?.hasChildNodes()) throw new Error(`${id} is empty`);
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            return performance.now();
        }, `page-${address}`);
        runs.push(milliseconds / 1000);
        await page.close();
    }
}
await browser.close();
console.log(JSON.stringify(seconds));
