// Finds places for the labels of a roofline, so that each is on its own and covers no other.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} LabelBox around x and y
 * @typedef {LabelBox & {row: number}} MarkerBox
 * @typedef {{left: number, right: number, top: number, bottom: number}} LabelFrame
 */

export const ROOF_LABEL_HEIGHT = 16;
const TAG_DIRECTIONS = [
    [1, -1],
    [1, 1],
    [-1, 1],
    [-1, -1],
    [1, 0],
    [0, 1],
    [0, -1],
    [-1, 0],
];

const roofLabelPen = document.createElement("canvas").getContext("2d");

/**
 * Measures a label in the font that roofline.css gives it, with some room to spare.
 * @param {string} text
 */
export function roofLabelWidth(text) {
    if (!roofLabelPen) return 8 * text.length;
    roofLabelPen.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    return 1.04 * roofLabelPen.measureText(text).width + 4;
}

/**
 * @param {LabelBox} a
 * @param {LabelBox} b
 * @param {number} [gap]
 */
const boxesMeet = (a, b, gap = 0) =>
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 + gap &&
    Math.abs(a.y - b.y) < (a.height + b.height) / 2 + gap;

/**
 * @param {LabelBox} box
 * @param {LabelFrame} frame
 */
const isBoxInside = ({ x, y, width, height }, { left, right, top, bottom }) =>
    x - width / 2 >= left &&
    x + width / 2 <= right &&
    y - height / 2 >= top &&
    y + height / 2 <= bottom;

/**
 * @param {LabelBox} box
 * @param {number[][]} line from left to right, and not falling
 */
function isBoxOnLine({ x, y, width, height }, [[x1, y1], [x2, y2]]) {
    const [left, right] = [Math.max(x - width / 2, x1), Math.min(x + width / 2, x2)];
    const heightAt = (/** @type {number} */ at) => y1 + ((y2 - y1) * (at - x1)) / (x2 - x1);
    return left < right && heightAt(right) < y + height / 2 && heightAt(left) > y - height / 2;
}

/**
 * Moves labels apart that want to be at nearly one height, and keeps their order.
 * @param {number[]} wanted from the top down
 * @param {LabelFrame} frame
 */
export function stackedHeights(wanted, { top, bottom }) {
    /** @type {{sum: number, count: number}[]} runs of labels that touch */
    const runs = [];
    const startOf = (/** @type {(typeof runs)[0]} */ { sum, count }) => {
        const span = (count - 1) * ROOF_LABEL_HEIGHT;
        return Math.max(Math.min(sum / count - span / 2, bottom - span), top);
    };
    for (const height of wanted) {
        let run = { sum: height, count: 1 };
        for (let last = runs.at(-1); last; last = runs.at(-1)) {
            if (startOf(last) + last.count * ROOF_LABEL_HEIGHT <= startOf(run)) break;
            run = { sum: last.sum + run.sum, count: last.count + run.count };
            runs.pop();
        }
        runs.push(run);
    }
    return runs.flatMap((run) =>
        Array.from({ length: run.count }, (_, i) => startOf(run) + i * ROOF_LABEL_HEIGHT),
    );
}

/** Places labels one after the other, so the first get the best places. */
export class LabelPlacer {
    /**
     * @param {LabelFrame} frame
     * @param {MarkerBox[]} markers
     */
    constructor(frame, markers) {
        this.frame = frame;
        this.markers = markers;
        /** @type {LabelBox[]} */
        this.taken = [];
        /** @type {number[][][]} the roofs */
        this.lines = [];
    }

    /**
     * @param {LabelBox} box
     * @param {number} [more] to its width and its height
     */
    isOnLine(box, more = 0) {
        const wider = { ...box, width: box.width + more, height: box.height + more };
        return this.lines.some((line) => isBoxOnLine(wider, line));
    }

    /** @param {LabelBox} box */
    isFree(box) {
        return isBoxInside(box, this.frame) && !this.taken.some((other) => boxesMeet(box, other));
    }

    /**
     * Gives the middle of a label that lies on a line, or hugs it where markers are in the way.
     * @param {number[]} from
     * @param {number[]} to
     * @param {number} width
     */
    onLine([x1, y1], [x2, y2], width) {
        const size = ROOF_LABEL_HEIGHT;
        const length = Math.hypot(x2 - x1, y2 - y1);
        const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
        const boxAt = (/** @type {number} */ along, /** @type {number} */ aside) => ({
            x: x1 + dx * along - dy * aside,
            y: y1 + dy * along + dx * aside,
            width: size,
            height: size,
        });
        let best;
        for (const aside of [0, size + 1, -size - 1]) {
            for (let start = 0; start + width < length && best?.covered !== 0; start += size) {
                // A slanted label is taken for a chain of squares.
                const boxes = Array.from({ length: Math.ceil((2 * width) / size) }, (_, i) =>
                    boxAt(start + ((i + 0.5) * size) / 2, aside),
                );
                if (!boxes.every((box) => this.isFree(box))) continue;
                // Beside its line, it must be nearer to that than to any other.
                if (aside && this.isOnLine(boxAt(start + width / 2, 1.5 * aside), size)) continue;
                const covered = this.markers.filter((marker) =>
                    boxes.some((box) => boxesMeet(box, marker, -2)),
                ).length;
                if (!best || covered < best.covered)
                    best = { middle: boxAt(start + width / 2, aside), boxes, covered };
            }
        }
        this.taken.push(...(best?.boxes ?? []));
        return best?.middle;
    }

    /**
     * Gives a place beside a marker, clear of those of other rows, or else one that is further off.
     * @param {MarkerBox} marker
     * @param {number} width
     * @param {boolean} mayBeFar
     * @param {MarkerBox[]} [markers] that it must keep clear of
     */
    beside(marker, width, mayBeFar, markers = this.markers) {
        const height = ROOF_LABEL_HEIGHT - 1;
        for (const distance of mayBeFar ? [0, 14, 30, 50, 75] : [0]) {
            for (const [dx, dy] of TAG_DIRECTIONS) {
                const reach = (marker.width / 2 + distance) / Math.hypot(dx, dy);
                const corner = [marker.x + dx * reach, marker.y + dy * reach];
                const [x, y] = [corner[0] + (dx * width) / 2, corner[1] + (dy * height) / 2];
                const box = { x, y, width, height };
                const isInTheWay = (/** @type {MarkerBox} */ other) =>
                    other !== marker && boxesMeet(box, other, other.row === marker.row ? -3 : 3);
                if (!this.isFree(box) || markers.some(isInTheWay)) continue;
                if (this.isOnLine(box)) continue;
                // The line that leads to a far label is taken for a chain of dots.
                const dots = Array.from({ length: Math.floor(distance / 4) }, (_, i) => {
                    const back = (4 * i + 3) / Math.hypot(dx, dy);
                    return {
                        x: corner[0] - dx * back,
                        y: corner[1] - dy * back,
                        width: 2,
                        height: 2,
                    };
                });
                // Through another row's marker, it would seem to begin there.
                const isCrossed = (/** @type {MarkerBox} */ other) =>
                    other.row !== marker.row &&
                    !boxesMeet(marker, other) &&
                    dots.some((dot) => boxesMeet(dot, other));
                if (!dots.every((dot) => this.isFree(dot)) || markers.some(isCrossed)) continue;
                this.taken.push(box, ...dots);
                return { x, y, leadsTo: distance > 0 ? corner : undefined };
            }
        }
        return undefined;
    }
}
