// The page of host calls, copies, ranges and operators.
import { remark } from "./dom.js";
import { longTableCard } from "./long_table.js";
import { sectionCard, titleOf } from "./tables.js";

/** @param {import("./data.js").Page} page */
export const hostPage = ({ head, sections }) => [
    remark(head.caption, "notice"),
    ...sections
        .filter((section) => section.rows.length > 0)
        .map((section) =>
            section.kind === "table" && section.key !== "copies"
                ? longTableCard(titleOf(section) ?? "", section)
                : sectionCard(section),
        ),
];
