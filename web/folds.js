// Keeps in the address which of a page's folds, such as a finding's example, the reader turned.
import { addressItems, setAddressKeys } from "./address.js";

/**
 * The key `folds` lists, by their places on the page, those that are not as the page began.
 * @param {Element} page
 */
export function keepFolds(page) {
    const folds = [...page.querySelectorAll("details")];
    const wasOpen = folds.map((fold) => fold.open);
    for (const fold of addressItems("folds", folds)) fold.open = !fold.open;
    const keep = () => {
        const turned = [...folds.keys()].filter((i) => folds[i].open !== wasOpen[i]);
        if (page.isConnected) setAddressKeys({ folds: turned.join() });
    };
    for (const fold of folds) fold.addEventListener("toggle", keep);
}
