// What stands beside a roofline: the roof above the picked point, and the row's other levels.
import { bar, button, el, remark } from "./dom.js";
import { levelMarker } from "./roofline_plot.js";

/** @import {Plot, Point} from "./data.js" */

const LEVEL_MEANINGS = ["device memory", "cache", "L1 cache", "shared memory"];

/**
 * @param {Plot} plot
 * @param {Point} picked
 * @param {(point: Point) => void} pick
 */
export function pointDetails(plot, picked, pick) {
    const own = plot.points.filter(({ row }) => row === picked.row);
    const nameOf = (/** @type {Point} */ { level }) => [
        el("b", "", plot.levels[level]),
        el("span", "faint", ` ${LEVEL_MEANINGS[level]}`),
    ];
    const levelButton = (/** @type {Point} */ point) => {
        const element = button("", () => pick(point), { "aria-pressed": point === picked });
        element.append(
            levelMarker(point.level),
            el("span", "", nameOf(point)),
            bar(point.use?.percent ?? 0),
            el("span", "", point.use?.text ?? "–"),
        );
        return element;
    };
    const { reached, bound, caveat } = picked;
    return [
        picked.use && el("h4", "", "At ", nameOf(picked)),
        reached && el("p", "reached", el("b", "", reached.text), ` of ${bound}`),
        reached && bar(reached.percent, caveat && "doubt"),
        el("p", "", picked.numbers),
        remark(caveat && `${caveat}.`, "warning"),
        own.length > 1 && el("h4", "", "Bandwidth used at each level"),
        own.length > 1 && el("div", "", own.map(levelButton)),
    ];
}
