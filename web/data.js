// The document that src/report/render/html_data.c wrote into the page.

/**
 * A cell holds its text, its number and its note. Texts are indexes into `Profile.texts`, and a
 * kernel's number is its index in each list of `Profile.labels`.
 * @typedef {[number, (number | null)?, number?]} Cell
 *
 * @typedef {object} Row
 * @property {Cell[]} cells
 * @property {string} [id]
 * @property {boolean} [isCode]
 * @property {boolean} [isWorse] it is about a change for the worse
 * @property {boolean} [isBetter]
 * @property {boolean} [isMissing] all its values are empty, for one reason
 * @property {number[]} [about] what its metric is, and what a high and a low value mean
 *
 * @typedef {object} Column
 * @property {"kernel" | "share" | "code" | "prose" | "unit" | "number" | "text"} type
 * @property {string} key
 * @property {string} heading
 * @property {"range" | "occupancy" | "limit"} [role] what it is for, where its key does not tell
 * @property {boolean} [isSecondHalf]
 * @property {boolean} [isRepeated]
 *
 * @typedef {{label: string, origin: string, level: number, isMeasured?: boolean,
 *     from: number[], to: number[]}} Roof
 * @typedef {{percent: number, text: string}} Share
 * @typedef {{tag: string, description: string, numbers: string, level: number, row: number,
 *     isMain?: boolean, isDoubtful?: boolean, caveat?: string, at: number[], bound?: string,
 *     reached?: Share, ceiling?: number, use?: Share}} Point `bound` is the roof straight above it,
 *     at the height `ceiling`, and `use` is of its level's bandwidth
 * @typedef {{xUnit: string, yUnit: string, low: number[], high: number[], roofs: Roof[],
 *     points: Point[], levels: Record<number, string>}} Plot in decimal logarithms
 *
 * @typedef {object} Section
 * @property {"table" | "facts" | "memory" | "heading" | "roofs" | "page" | "series"} kind
 * @property {"findings" | `${"kernel" | "copy" | "range" | "operator" | "call"}-track`} [role]
 * @property {string} [key]
 * @property {string} [id]
 * @property {string} [title]
 * @property {string} [caption]
 * @property {string} [footer]
 * @property {string} [leftOut] the part of the footer that counts the rows not shown
 * @property {number} [panel] of a table of metrics that has no id
 * @property {Column[]} columns
 * @property {Row[]} rows
 * @property {number[]} [series]
 * @property {Plot} [plot]
 *
 * @typedef {{area: string, title?: string, slots: {metric: string, label: string}[]}} ChartPart
 * @typedef {{head: Section, sections: Section[]}} Page
 * @typedef {{command: string, nameLevel: number, sections: Section[], notes: string[],
 *     widestName: number, labels: number[][], texts: string[],
 *     memoryChart?: ChartPart[], memoryGrid?: string[]}} Profile
 */

/** @type {Profile} */
export const report = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Map<string, Page>} by address, such as "timeline" or "kernel/3" */
export const pages = new Map();

/** @type {Map<number, string>} the address of each kernel's page */
export const kernelAddresses = new Map();

export function splitIntoPages() {
    /** @type {Page} */
    let page = {
        head: { kind: "page", key: "summary", title: "Summary", columns: [], rows: [] },
        sections: [],
    };
    pages.set("summary", page);
    for (const section of report.sections) {
        if (section.kind !== "page") {
            page.sections.push(section);
            continue;
        }
        const address = section.id ? `${section.key}/${section.id}` : (section.key ?? "");
        page = { head: section, sections: [] };
        pages.set(address, page);
        if (section.key === "kernel") kernelAddresses.set(kernelOfPage(page), address);
    }
}

/** @param {Page} page */
export const kernelOfPage = (page) => page.head.rows[0].cells[0][1] ?? 0;

/** @param {Cell | undefined} cell */
export const textOf = (cell) => (cell ? report.texts[cell[0]] : "");

/** @param {Cell | undefined} cell */
export const numberOf = (cell) => cell?.[1] ?? null;

/** @param {Cell | undefined} cell */
export const noteOf = (cell) => (cell?.[2] === undefined ? "" : report.texts[cell[2]]);

/**
 * @param {Section} section
 * @param {Row} row
 * @param {string} key
 * @returns {Cell | undefined}
 */
export const cellOf = (section, row, key) =>
    row.cells[section.columns.findIndex((column) => column.key === key)];

/**
 * Removes from a list the sections that have a view of their own, and gives them.
 * @param {Section[]} sections
 * @param {string | ((section: Section) => boolean)} wanted a key, or a test
 */
export function takeSections(sections, wanted) {
    const taken = sections.filter((section) =>
        typeof wanted === "string" ? section.key === wanted : wanted(section),
    );
    for (const section of taken) sections.splice(sections.indexOf(section), 1);
    return taken;
}
