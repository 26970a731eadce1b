// The address holds the view: #PAGE[/ID][?KEY=VALUE&...].
//
// A page is built anew from its address whenever the reader comes to it. It reads its keys while
// it is built, and replaces them as the reader acts, which adds no step to the history. A key that it
// did not read is said to name nothing, so one that qualifies another is read only beside that.

/** @import {ReadingPlace} from "./place.js" */

/**
 * A key whose value is null, undefined, false or "" is left out of the address, and true is "1".
 * @typedef {Record<string, string | number | boolean | null | undefined>} AddressKeys
 */

// Browsers refuse history calls beyond about 100 in 10 seconds. These allow 90.
const WRITES_AT_ONCE = 40;
const MS_PER_WRITE = 200;

/** @type {Record<string, string>} by page, the key that a last word as in #timeline/3 stands for */
const SHORT_KEYS = { summary: "part", kernel: "part", roofline: "kernel", timeline: "kernel" };

const visit = {
    path: "",
    keys: new URLSearchParams(),
    /** The address in the browser's bar, which may lag behind the keys. */
    written: "",
    /** @type {Set<string>} */
    read: new Set(),
    /** @type {string[]} */
    unknown: [],
    end: new AbortController(),
    /** @type {() => ReadingPlace | null} */
    place: () => null,
    again: () => {},
};
const historyWrites = { paidUntil: 0, timer: 0 };

/**
 * @param {URLSearchParams} query
 * @param {AddressKeys} keys
 */
function mergeKeys(query, keys) {
    for (const [key, value] of Object.entries(keys)) {
        if (value || value === 0) query.set(key, value === true ? "1" : `${value}`);
        else query.delete(key);
    }
    return query;
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 */
function joinAddress(path, query) {
    const text = `${query}`.replace(/%2C|%2F|%3A/g, decodeURIComponent);
    return text ? `#${path}?${text}` : `#${path}`;
}

/**
 * Gives the target of a link, such as "#kernel/3?row=2.1.0".
 * @param {string} path
 * @param {AddressKeys} [keys]
 */
export const addressOf = (path, keys = {}) =>
    joinAddress(path, mergeKeys(new URLSearchParams(), keys));

/** Gives the page that the address names, such as "timeline" or "kernel/3". */
export const addressPath = () => visit.path;

/** @param {string} key */
export function addressKey(key) {
    visit.read.add(key);
    return visit.keys.get(key);
}

/** @param {string} key that lists names with commas between them */
export const addressList = (key) => addressKey(key)?.split(",").filter(Boolean) ?? [];

/**
 * Gives null if the key is absent, or if it is no fitting number, which the page then says.
 * @param {string} key
 * @param {(number: number) => boolean} [fits]
 */
export function addressNumber(key, fits = Number.isFinite) {
    const text = addressKey(key);
    if (!text) return null;
    if (text.trim() && fits(Number(text))) return Number(text);
    namesNothing(key);
    return null;
}

/** @param {string} key that counts something, such as rows */
export const addressCount = (key) =>
    addressNumber(key, (number) => Number.isInteger(number) && number >= 0);

/** @param {string} key that is 0 or 1 */
export const addressFlag = (key) => addressItem(key, [false, true]) ?? false;

/**
 * Gives the item that a key names. If it names none, the page says so.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {(item: T, index: number) => string | number | null | undefined} [nameOf] by default, its
 *     index
 */
export function addressItem(key, items, nameOf = (_, index) => index) {
    const text = addressKey(key);
    if (!text) return undefined;
    const index = items.findIndex((item, i) => `${nameOf(item, i)}` === text);
    if (index < 0) namesNothing(key);
    return items[index];
}

/**
 * Does what `addressItem` does, for a key that lists several.
 * @template T
 * @param {string} key
 * @param {T[]} items
 * @param {(item: T, index: number) => string | number | null | undefined} [nameOf]
 */
export function addressItems(key, items, nameOf = (_, index) => index) {
    const asked = addressList(key);
    const names = items.map((item, i) => `${nameOf(item, i)}`);
    if (asked.some((name) => !names.includes(name))) namesNothing(key);
    return items.filter((_, i) => asked.includes(names[i]));
}

/**
 * Has the page that is being built say, at its top, that a key of its address names nothing.
 * @param {string} key
 * @param {string} [reason] a sentence to follow
 */
export function namesNothing(key, reason = "") {
    const asked = `${key}=${addressKey(key)}`.slice(0, 200).replaceAll("`", "'");
    const sentence = `The address asks for \`${asked}\`, which this page does not have. ${reason}`;
    if (!visit.unknown.includes(sentence)) visit.unknown.push(sentence);
}

/** Has the page that was built say that each key which it did not read names nothing. */
export function refuseUnreadKeys() {
    for (const key of visit.keys.keys()) if (!visit.read.has(key)) namesNothing(key);
}

/** Gives the sentences of `namesNothing`. */
export const unknownKeySentences = () => visit.unknown;

/** Gives a signal that aborts when the reader leaves the page, for its listeners on the window. */
export const untilPageIsLeft = () => visit.end.signal;

function writeHistory() {
    clearTimeout(historyWrites.timer);
    historyWrites.timer = 0;
    if (location.hash !== visit.written) return; // The reader has gone on.
    try {
        history.replaceState(visit.place(), "", joinAddress(visit.path, visit.keys));
    } catch {
        // A browser may refuse, as in a sandboxed frame. The page works without its address.
    }
    visit.written = location.hash;
}

/** Writes the address and the place at once, or shortly if there have been too many writes. */
function scheduleHistoryWrite() {
    if (historyWrites.timer) return;
    const now = performance.now();
    historyWrites.paidUntil = Math.max(historyWrites.paidUntil, now) + MS_PER_WRITE;
    const wait = historyWrites.paidUntil - now - WRITES_AT_ONCE * MS_PER_WRITE;
    if (wait > 0) historyWrites.timer = window.setTimeout(writeHistory, wait);
    else writeHistory();
}

/**
 * Replaces some keys of the address and keeps the others. It may be called on every frame.
 * @param {AddressKeys} keys
 */
export function setAddressKeys(keys) {
    const before = `${visit.keys}`;
    if (`${mergeKeys(visit.keys, keys)}` !== before) scheduleHistoryWrite();
}

function readAddress() {
    const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/) ?? [];
    const words = path.split("/");
    const length = words[0] === "kernel" ? 2 : 1;
    const isShort = Object.hasOwn(SHORT_KEYS, words[0]) && words.length === length + 1;
    visit.keys = new URLSearchParams(query);
    if (isShort) {
        const word = words.pop();
        mergeKeys(
            visit.keys,
            word === "close" ? { close: true } : { [SHORT_KEYS[words[0]]]: word },
        );
    }
    visit.path = words.join("/");
    visit.written = location.hash;
    visit.read.clear();
    visit.unknown = [];
}

/**
 * Shows the address now, and after every link and every step through the history.
 * @param {(place: ReadingPlace | null) => void} show gets where the reader left the page, if ever
 * @param {() => ReadingPlace} placeNow
 */
export function followAddress(show, placeNow) {
    const arrive = (/** @type {ReadingPlace | null} */ place) => {
        visit.end.abort();
        visit.end = new AbortController();
        readAddress();
        visit.place = () => place;
        show(place);
        visit.place = placeNow;
    };
    const beforeLink = (/** @type {MouseEvent} */ event) => {
        const link = event.target instanceof Element && event.target.closest("a[href^='#']");
        if (!link || event.defaultPrevented) return;
        if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
        event.preventDefault();
        goToAddress(link.getAttribute("href") ?? "");
    };
    history.scrollRestoration = "manual";
    addEventListener("popstate", () => arrive(history.state));
    addEventListener("click", beforeLink);
    addEventListener("scroll", scheduleHistoryWrite, { capture: true });
    addEventListener("beforeunload", writeHistory);
    visit.again = () => arrive(null);
    arrive(history.state);
}

/**
 * Follows a link, as a new step in the history.
 * @param {string} address from `addressOf`
 */
export function goToAddress(address) {
    writeHistory();
    if (new URL(address, location.href).hash === location.hash) visit.again();
    else location.hash = address;
}
