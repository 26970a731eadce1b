// Starts the Chromium or the Firefox that is installed, with its own traffic switched off.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

const CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

const FIREFOX_PREFERENCES = {
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": false,
    "dom.push.connection.enabled": false,
    "dom.ipc.processPrelaunch.enabled": false,
    "general.smoothScroll": false,
};

const PROGRAMS = {
    chromium: ["chromium", "chromium-browser", "google-chrome"],
    firefox: ["firefox-esr", "firefox"],
};

export const browserName = process.env.WAVEPROF_BROWSER === "firefox" ? "firefox" : "chromium";

/** @param {string} path */
function isProgram(path) {
    try {
        accessSync(path, constants.X_OK);
        return true;
    } catch {
        return false;
    }
}

function findBrowser() {
    const directories = (process.env.PATH ?? "").split(delimiter);
    const onPath = PROGRAMS[browserName].flatMap((name) =>
        directories.map((directory) => join(directory, name)),
    );
    return process.env[browserName.toUpperCase()] || onPath.find(isProgram);
}

/** Ends the process with 77, which ctest takes for a skip, if a tool is missing. */
export async function launchBrowser() {
    const executablePath = findBrowser();
    const playwright = await import("playwright-core").catch(() => null);
    if (!executablePath || !playwright) {
        console.error(
            executablePath ? "`npm ci` has not been run." : `There is no ${browserName}.`,
        );
        process.exit(77);
    }
    // This channel drives a stock Firefox, through WebDriver BiDi. From 1.65 on, playwright-core
    // opens every page with a command that Firefox 153 does not know.
    if (browserName === "firefox")
        return playwright.firefox.launch({
            executablePath,
            channel: "moz-firefox",
            args: ["--offline"],
            firefoxUserPrefs: FIREFOX_PREFERENCES,
        });
    const chromiumSandbox = process.getuid?.() !== 0;
    return playwright.chromium.launch({ executablePath, chromiumSandbox, args: CHROMIUM_FLAGS });
}
