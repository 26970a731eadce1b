// Prints the seconds from opening a report to the first frame after each of its pages is drawn.
import { pathToFileURL } from "node:url";

import { launchBrowser } from "../tests/web/browser.js";

const RUNS = 3;

const browser = await launchBrowser();

/**
 * Opens an address in a new tab, and gives the time and the links of its page.
 * @param {string} address
 */
async function draw(address) {
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    await page.goto(`${pathToFileURL(process.argv[2])}#${address}`);
    const drawn = await page.evaluate(
        async (id) => {
            if (!document.getElementById(id)?.hasChildNodes()) throw new Error(`${id} is empty`);
            await new Promise(requestAnimationFrame);
            await new Promise(requestAnimationFrame);
            const seconds = performance.now() / 1000;
            const links = [...document.querySelectorAll("a[href^='#']")];
            return {
                seconds,
                links: links.map((link) => link.getAttribute("href")?.slice(1) ?? ""),
            };
        },
        `page-${address.split(/[/?]/)[0]}`,
    );
    await page.close();
    return drawn;
}

// The summary links to every tab, to kernels and to what the findings rest on. One address of each
// form is enough.
const { links } = await draw("summary");
const forms = new Map(links.reverse().map((link) => [link.replace(/[/=][^?&]*/g, ""), link]));
/** @type {Record<string, number[]>} */
const seconds = {};
for (const address of [...forms.values()].sort()) {
    seconds[address] = [];
    while (seconds[address].length < RUNS) seconds[address].push((await draw(address)).seconds);
}
await browser.close();
console.log(JSON.stringify(seconds));
