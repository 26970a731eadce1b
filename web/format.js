// Formats the numbers of axes and blocks, which depend on the zoom. Cells come already formatted.

/** @param {number} count */
export const formatCount = (count) => count.toLocaleString("en-US");

/**
 * @param {number} ns
 * @param {number} [stepNs] the least difference that must show; otherwise about three digits do
 * @param {number} [typicalNs] chooses the unit
 */
export function formatTime(ns, stepNs, typicalNs = ns) {
    const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(typicalNs) || 1) / 3), 0), 3);
    const unit = 1000 ** power;
    const step = stepNs ?? (power === 0 ? 1 : Math.abs(ns) / 100);
    const decimals = Math.min(Math.max(Math.ceil(Math.log10(unit / step) - 1e-9), 0), 9);
    return `${(ns / unit).toFixed(decimals)} ${["ns", "us", "ms", "s"][power]}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
    const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
    const units = ["B", "KiB", "MiB", "GiB", "TiB"];
    const size = bytes / 1024 ** power;
    return `${Number(size.toPrecision(size < 1000 ? 3 : 4))} ${units[power]}`;
}

/** @param {number} exponent */
export function formatPower(exponent) {
    if (exponent < -3 || exponent > 20) return `1e${exponent}`;
    if (exponent < 0) return (10 ** exponent).toFixed(-exponent);
    return `${10 ** (exponent % 3)}${" kMGTPE"[Math.floor(exponent / 3)].trim()}`;
}

/**
 * Returns the first of 1, 2, 5, 10 and so on, at any power of ten, that is at least `min`.
 * @param {number} min
 */
export function roundStep(min) {
    const decade = 10 ** Math.floor(Math.log10(min));
    return decade * ([1, 2, 5].find((lead) => lead * decade >= min) ?? 10);
}
