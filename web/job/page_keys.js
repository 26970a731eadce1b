// The keys of a page that has one chart, which work wherever the focus is.
import { untilPageIsLeft } from "../address.js";

/** @param {Record<string, (event: KeyboardEvent) => unknown>} acts by lower-case key; false declines */
export function actOnPageKeys(acts) {
    const onKey = (/** @type {KeyboardEvent} */ event) => {
        const key = event.key.toLowerCase();
        const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
        if (event.target instanceof HTMLInputElement || !isPlain || !Object.hasOwn(acts, key))
            return;
        if (acts[key](event) !== false) event.preventDefault();
    };
    addEventListener("keydown", onKey, { signal: untilPageIsLeft() });
}
