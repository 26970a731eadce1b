// Starts the Chromium that is installed, with its own traffic switched off.
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";

const FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

/** @param {string} path */
function isProgram(path) {
    try {
        accessSync(path, constants.X_OK);
        return true;
    } catch {
        return false;
    }
}

function findChromium() {
    const directories = (process.env.PATH ?? "").split(delimiter);
    const onPath = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
        directories.map((directory) => join(directory, name)),
    );
    return process.env.CHROMIUM || onPath.find(isProgram);
}

/** Ends the process with 77, which ctest takes for a skip, if a tool is missing. */
export async function launchBrowser() {
    const executablePath = findChromium();
    const playwright = await import("playwright-core").catch(() => null);
    if (!executablePath || !playwright) {
        console.error(executablePath ? "`npm ci` has not been run." : "There is no Chromium.");
        process.exit(77);
    }
    const chromiumSandbox = process.getuid?.() !== 0;
    return playwright.chromium.launch({ executablePath, chromiumSandbox, args: FLAGS });
}
