// What the reader chose for all pages, which outlasts a reload: the colours, the length of names.
//
// Where the browser refuses its storage, the window's name holds them for the life of the tab.

const SETTINGS_NAME = "waveprof:";

function storedSettings() {
    if (window.name.startsWith(SETTINGS_NAME)) return window.name.slice(SETTINGS_NAME.length);
    try {
        return localStorage.getItem(SETTINGS_NAME) ?? "";
    } catch {
        return "";
    }
}

/** @param {string} key */
export const settingOf = (key) => new URLSearchParams(storedSettings()).get(key);

/**
 * @param {string} key
 * @param {string | null} value null forgets it
 */
export function keepSetting(key, value) {
    const settings = new URLSearchParams(storedSettings());
    if (value === null) settings.delete(key);
    else settings.set(key, value);
    const hasOurName = window.name.startsWith(SETTINGS_NAME);
    if (hasOurName) window.name = SETTINGS_NAME + settings;
    try {
        localStorage.setItem(SETTINGS_NAME, `${settings}`);
    } catch {
        // Another page may know this window by the name that it gave it.
        window.name ||= SETTINGS_NAME + settings;
    }
}
