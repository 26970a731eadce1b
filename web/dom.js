// Elements are built, never parsed from text, so that no name in a profile can become markup.

/**
 * @typedef {Node | string | null | undefined | false} Child
 * @typedef {Record<string, string | number | boolean | undefined>} Attributes
 */

/**
 * @template {Element} T
 * @param {T} element
 * @param {string | Attributes} attributes a string is the class
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
    const all = typeof attributes === "string" ? { class: attributes || undefined } : attributes;
    for (const [name, value] of Object.entries(all))
        if (value !== undefined) element.setAttribute(name, String(value));
    for (const child of children.flat()) if (child) element.append(child);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export const el = (tag, attributes = "", ...children) =>
    fill(document.createElement(tag), attributes, children);

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {string | Attributes} attributes
 * @param {...(Child | Child[])} children
 */
export const shape = (tag, attributes = "", ...children) =>
    fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Marks up a sentence in which backticks mark commands. An option is never broken at its hyphens.
 * @param {string} text
 */
export const prose = (text) =>
    text.split(/(`[^`]+`|(?<!\S)--[a-z][a-z-]+(?: [A-Z0]+\b)?)/).map((part, i) => {
        if (i % 2 === 0) return part;
        return part[0] === "`" ? el("code", "", part.slice(1, -1)) : el("code", "option", part);
    });

/**
 * @param {string | undefined} text
 * @param {string} [style]
 */
export const remark = (text, style = "remark") => (text ? el("p", style, prose(text)) : null);

/**
 * @param {string | undefined} title
 * @param {...(Child | Child[])} children
 */
export const card = (title, ...children) =>
    el("section", "card", title && el("h2", "", title), ...children);

/**
 * @param {string} label
 * @param {() => void} act
 * @param {Attributes} [attributes]
 */
export function button(label, act, attributes = {}) {
    const element = el("button", { type: "button", ...attributes }, label);
    element.addEventListener("click", act);
    return element;
}

/**
 * Makes a row of buttons, of which one is pressed at a time.
 * @param {string} label
 * @param {string[]} choices
 * @param {number} first
 * @param {(choice: number) => void} choose
 */
export function chooser(label, choices, first, choose) {
    const buttons = choices.map((choice, i) =>
        button(
            choice,
            () => {
                buttons.forEach((other, k) => other.setAttribute("aria-pressed", `${k === i}`));
                choose(i);
            },
            { "aria-pressed": i === first },
        ),
    );
    return el("div", { "class": "chooser", "role": "group", "aria-label": label }, buttons);
}

/** @param {string} text of a search */
export const searchWords = (text) => text.toLowerCase().split(/\s+/).filter(Boolean);

/**
 * @param {string} label
 * @param {(words: string[]) => void} search gets the words in lower case
 */
export function searchBox(label, search) {
    const input = el("input", {
        "type": "search",
        "placeholder": `${label}  /`,
        "aria-label": label,
    });
    input.addEventListener("input", () => search(searchWords(input.value)));
    return input;
}

/**
 * @param {string} label
 * @param {(isOn: boolean) => void} change
 */
export function checkbox(label, change, isChecked = false) {
    const input = el("input", { type: "checkbox", checked: isChecked ? "" : undefined });
    input.addEventListener("change", () => change(input.checked));
    return el("label", "control", input, label);
}

/**
 * @param {number} percent
 * @param {string} [style]
 */
export function bar(percent, style = "") {
    const filled = el("span");
    filled.style.width = percent > 0 ? `max(2px, ${Math.min(percent, 100)}%)` : "0";
    return el("span", { "class": `bar ${style}`, "aria-hidden": true }, filled);
}

/**
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function refill(element, ...children) {
    element.replaceChildren();
    fill(element, {}, children);
}
