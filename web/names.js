// Kernel names, at the length that the reader chose for the whole report.
import { kernelAddresses, report } from "./data.js";
import { chooser, el } from "./dom.js";
import { keepSetting, settingOf } from "./settings.js";
import { withTip } from "./tooltip.js";

/** @type {number | undefined} */
let chosenLevel;

const nameLevel = () => chosenLevel ?? report.nameLevel;

/** @param {number} kernel */
export const labelOf = (kernel) => report.texts[report.labels[nameLevel()][kernel]];

/** @param {number} kernel */
export const fullName = (kernel) => report.texts[report.labels[5][kernel]];

/** @param {number} kernel */
export const kernelLabel = (kernel) =>
    el("span", { "class": "name", "data-kernel": kernel }, labelOf(kernel));

/** @param {number} kernel */
export function kernelLink(kernel) {
    const address = kernelAddresses.get(kernel);
    const label = kernelLabel(kernel);
    const link = address ? el("a", { href: `#${address}` }, label) : label;
    return withTip(link, () => el("span", "name", fullName(kernel).slice(0, 900)));
}

export function nameLevelControl() {
    const choices = ["Auto", "1", "2", "3", "4", "5"];
    // A choice made in one report does not overrule another's --kernel-verbose.
    const setting = `names${report.nameLevel}`;
    chosenLevel = [...choices.keys()].find((level) => `${level}` === settingOf(setting));
    const control = chooser("Length of kernel names", choices, nameLevel(), (level) => {
        chosenLevel = level;
        keepSetting(setting, `${level}`);
        for (const label of document.querySelectorAll("[data-kernel]"))
            label.textContent = labelOf(Number(label.getAttribute("data-kernel")));
        dispatchEvent(new Event("restyle"));
    });
    const title = "1 is the bare name, 2 to 4 add template arguments, and 5 is the whole name";
    return el("div", { class: "control", id: "name-level", title }, "Names", control);
}
