// Where on a page the reader is, which the history keeps beside the address.

/**
 * An element is known by its route from the page, which the same address builds the same way.
 * @typedef {object} ReadingPlace
 * @property {number} top
 * @property {number[] | null} link that has the focus
 * @property {{route: number[], top: number, left: number}[]} panes that scroll by themselves
 */

/** @type {Set<Element>} */
const scrolledPanes = new Set();

/**
 * @param {Element} stage
 * @param {Element} element in it
 * @returns {number[]}
 */
function routeTo(stage, element) {
    const parent = element.parentElement;
    if (element === stage || !parent) return [];
    return [...routeTo(stage, parent), [...parent.children].indexOf(element)];
}

/**
 * @param {Element | undefined} element
 * @param {number[]} route
 * @returns {Element | undefined}
 */
const endOfRoute = (element, route) => route.reduce((parent, i) => parent?.children[i], element);

/** Must come before `followAddress`, so that a pane is known when its first scroll is written. */
export function watchPanes() {
    const note = (/** @type {Event} */ { target }) =>
        target instanceof Element && scrolledPanes.add(target);
    addEventListener("scroll", note, { capture: true });
}

/**
 * @param {Element} stage
 * @returns {ReadingPlace}
 */
export function readingPlace(stage) {
    for (const pane of scrolledPanes) if (!stage.contains(pane)) scrolledPanes.delete(pane);
    const focus = document.activeElement;
    return {
        top: scrollY,
        link: focus?.matches("a") && stage.contains(focus) ? routeTo(stage, focus) : null,
        panes: [...scrolledPanes].map((pane) => ({
            route: routeTo(stage, pane),
            top: pane.scrollTop,
            left: pane.scrollLeft,
        })),
    };
}

/**
 * @param {Element} stage
 * @param {ReadingPlace} place
 */
export function returnToPlace(stage, { top, link, panes }) {
    for (const { route, ...offsets } of panes) {
        const pane = endOfRoute(stage, route);
        pane?.scrollTo(offsets);
        if (pane) scrolledPanes.add(pane);
    }
    scrollTo(0, top);
    const focus = link && endOfRoute(stage, link);
    if (focus instanceof HTMLAnchorElement) focus.focus({ preventScroll: true });
}
