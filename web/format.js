// Cells come worded. These are for the axes and the blocks of drawings, which depend on the zoom.

/** @param {number} count */
export const sayCount = (count) => count.toLocaleString("en-US");

/**
 * @param {number} ns
 * @param {number} [stepNs] the least difference that must show; otherwise about three digits do
 * @param {number} [typicalNs] chooses the unit
 */
export function sayTime(ns, stepNs, typicalNs = ns) {
    const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(typicalNs) || 1) / 3), 0), 3);
    const unit = 1000 ** power;
    const step = stepNs ?? (power === 0 ? 1 : Math.abs(ns) / 100);
    const decimals = Math.min(Math.max(Math.ceil(Math.log10(unit / step) - 1e-9), 0), 9);
    return `${(ns / unit).toFixed(decimals)} ${["ns", "us", "ms", "s"][power]}`;
}

/** @param {number} bytes */
export function sayBytes(bytes) {
    const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    return `${Number((bytes / 1024 ** power).toPrecision(4))} ${units[power]}`;
}

/** @param {number} exponent */
export function sayPower(exponent) {
    if (exponent < -3 || exponent > 20) return `1e${exponent}`;
    if (exponent < 0) return (10 ** exponent).toFixed(-exponent);
    return `${10 ** (exponent % 3)}${" kMGTPE"[Math.floor(exponent / 3)].trim()}`;
}

/**
 * The least of 1, 2, 5, 10 ... that is no smaller.
 * @param {number} least
 */
export function roundStep(least) {
    const decade = 10 ** Math.floor(Math.log10(least));
    return decade * ([1, 2, 5].find((lead) => lead * decade >= least) ?? 10);
}
