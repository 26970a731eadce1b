// The part of a roofline that is in sight. Both axes zoom alike, so the slopes keep their angle.

/** @import {Plot} from "./data.js" */
/** @import {LabelFrame} from "./roofline_labels.js" */

const MAX_ROOF_ZOOM = 1000;

export class RoofZoom {
    /**
     * @param {Plot} plot
     * @param {LabelFrame} frame
     */
    constructor(plot, frame) {
        this.plot = plot;
        this.frame = frame;
        this.factor = 1;
        this.low = plot.low;
        this.high = plot.high;
    }

    get middle() {
        return this.low.map((low, axis) => (low + this.high[axis]) / 2);
    }

    /** The factor and the middle, as the address has them. It is empty for the whole plot. */
    get text() {
        const numbers = this.factor > 1 ? [this.factor, ...this.middle] : [];
        return numbers.map((number) => Number(number.toFixed(5))).join("_");
    }

    /**
     * Takes what `text` gave, and tells whether it could.
     * @param {string} text
     */
    restore(text) {
        const [factor, ...middle] = text.split("_").map(Number);
        const isValid = middle.length === 2 && [factor, ...middle].every(Number.isFinite);
        if (isValid) this.moveTo(factor, middle);
        return isValid;
    }

    /**
     * @param {number} factor
     * @param {number[]} middle
     */
    moveTo(factor, middle) {
        const { low, high } = this.plot;
        this.factor = Math.min(Math.max(factor, 1), MAX_ROOF_ZOOM);
        const spans = low.map((_, axis) => (high[axis] - low[axis]) / this.factor);
        this.low = spans.map((span, axis) =>
            Math.max(Math.min(middle[axis] - span / 2, high[axis] - span), low[axis]),
        );
        this.high = spans.map((span, axis) => this.low[axis] + span);
    }

    /**
     * @param {number} times
     * @param {number[]} fixed the position that stays where it is
     */
    zoomBy(times, fixed) {
        const factor = Math.min(Math.max(this.factor * times, 1), MAX_ROOF_ZOOM);
        const shrink = this.factor / factor;
        this.moveTo(
            factor,
            this.middle.map((middle, axis) => fixed[axis] + (middle - fixed[axis]) * shrink),
        );
    }

    /** @param {number[]} shares of what is in sight, to the right and upward */
    panBy(shares) {
        this.moveTo(
            this.factor,
            this.middle.map((at, axis) => at + shares[axis] * (this.high[axis] - this.low[axis])),
        );
    }

    /** @param {number[][]} positions */
    fit(positions) {
        const ranges = [0, 1].map((axis) => {
            const values = positions.map((position) => position[axis]);
            return [Math.min(...values), Math.max(...values)];
        });
        const { low, high } = this.plot;
        const factors = ranges.map(([min, max], i) => (high[i] - low[i]) / (max - min + 0.6));
        this.moveTo(
            Math.min(...factors),
            ranges.map(([min, max]) => (min + max) / 2),
        );
    }

    /** @param {number[]} position */
    has(position) {
        return position.every((at, axis) => at >= this.low[axis] && at <= this.high[axis]);
    }

    /** @param {number[]} position */
    pixelOf([x, y]) {
        const { low, high, frame } = this;
        return [
            frame.left + ((frame.right - frame.left) * (x - low[0])) / (high[0] - low[0]),
            frame.bottom - ((frame.bottom - frame.top) * (y - low[1])) / (high[1] - low[1]),
        ];
    }

    /** @param {number[]} pixel */
    positionOf([x, y]) {
        const { low, high, frame } = this;
        return [
            low[0] + ((high[0] - low[0]) * (x - frame.left)) / (frame.right - frame.left),
            low[1] + ((high[1] - low[1]) * (frame.bottom - y)) / (frame.bottom - frame.top),
        ];
    }
}

/**
 * Lets the wheel zoom a chart and dragging pan it.
 * @param {SVGSVGElement} chart
 * @param {RoofZoom} zoom
 * @param {() => void} moved
 */
export function zoomByPointer(chart, zoom, moved) {
    const positionOf = (/** @type {MouseEvent} */ { clientX, clientY }) => {
        const pixel = new DOMPoint(clientX, clientY).matrixTransform(
            chart.getScreenCTM()?.inverse(),
        );
        return zoom.positionOf([pixel.x, pixel.y]);
    };
    const onWheel = (/** @type {WheelEvent} */ event) => {
        // With nothing more to show, the wheel scrolls the page.
        if (event.deltaY === 0 || (event.deltaY > 0 && zoom.factor === 1)) return;
        event.preventDefault();
        const pixels = event.deltaMode === 0 ? event.deltaY : 40 * event.deltaY;
        zoom.zoomBy(2 ** (-pixels / 300), positionOf(event));
        moved();
    };
    chart.addEventListener("wheel", onWheel, { passive: false });
    /** @type {{event: PointerEvent, held: number[]} | undefined} */
    let press;
    chart.addEventListener("pointerdown", (event) => (press = { event, held: positionOf(event) }));
    chart.addEventListener("pointermove", (event) => {
        if (event.buttons !== 1) press = undefined;
        if (!press || zoom.factor === 1) return;
        const { held, event: first } = press;
        const isClick = Math.hypot(event.x - first.x, event.y - first.y) < 4;
        if (isClick && !chart.hasPointerCapture(event.pointerId)) return;
        chart.setPointerCapture(event.pointerId);
        const now = positionOf(event);
        zoom.moveTo(
            zoom.factor,
            zoom.middle.map((at, axis) => at + held[axis] - now[axis]),
        );
        moved();
    });
}
