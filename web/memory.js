// The memory chart, drawn as the hierarchy that it describes.
import { cellOf, noteOf, textOf } from "./data.js";
import { el, remark } from "./dom.js";
import { explanationOf } from "./tables.js";
import { withTip } from "./tooltip.js";

/** @import {Section} from "./data.js" */

/** Each part has its grid area, a title unless it is an arrow, and its metrics by their labels. */
const MEMORY_PARTS = [
    {
        area: "cu",
        title: "Compute units",
        metrics: {
            "active CUs": "Active CUs",
            "waves per CU": "Wavefront Occupancy",
            "wavefronts": "Wavefronts",
            "cycles a wave": "Wave Life",
            "VGPRs": "VGPR",
            "SGPRs": "SGPR",
            "LDS bytes": "LDS Allocation",
            "scratch bytes": "Scratch Allocation",
            "vector ALU": "VALU",
            "matrix": "MFMA",
            "scalar ALU": "SALU",
            "vector memory": "VMEM",
            "scalar memory": "SMEM",
            "LDS": "LDS",
            "branch": "BR",
        },
    },
    { area: "to-lds", metrics: { access: "LDS Req" } },
    { area: "lds", title: "LDS", metrics: { "busy %": "LDS Util", "latency": "LDS Latency" } },
    { area: "to-vector", metrics: { read: "VL1 Rd", write: "VL1 Wr", atomic: "VL1 Atomic" } },
    {
        area: "vector",
        title: "Vector L1",
        metrics: {
            "hit %": "VL1 Hit",
            "latency": "VL1 Lat",
            "coalesced %": "VL1 Coalesce",
            "stall %": "VL1 Stall",
        },
    },
    {
        area: "from-vector",
        metrics: { read: "VL1_L2 Rd", write: "VL1_L2 Wr", atomic: "VL1_L2 Atomic" },
    },
    { area: "to-scalar", metrics: { read: "sL1D Rd" } },
    { area: "scalar", title: "Scalar L1", metrics: { "hit %": "sL1D Hit", "latency": "sL1D Lat" } },
    {
        area: "from-scalar",
        metrics: { read: "sL1D_L2 Rd", write: "sL1D_L2 Wr", atomic: "sL1D_L2 Atomic" },
    },
    { area: "to-code", metrics: { fetch: "IL1 Fetch" } },
    {
        area: "code",
        title: "Instruction L1",
        metrics: { "hit %": "IL1 Hit", "latency": "IL1 Lat" },
    },
    { area: "from-code", metrics: { read: "IL1_L2 Rd" } },
    {
        area: "l2",
        title: "L2 cache",
        metrics: {
            "hit %": "L2 Hit",
            "reads": "L2 Rd",
            "writes": "L2 Wr",
            "atomics": "L2 Atomic",
            "read latency": "L2 Rd Lat",
            "write latency": "L2 Wr Lat",
        },
    },
    {
        area: "from-l2",
        metrics: { read: "Fabric_L2 Rd", write: "Fabric_L2 Wr", atomic: "Fabric_L2 Atomic" },
    },
    {
        area: "fabric",
        title: "Fabric",
        metrics: {
            "read latency": "Fabric Rd Lat",
            "write latency": "Fabric Wr Lat",
            "atomic latency": "Fabric Atomic Lat",
        },
    },
    { area: "hbm", title: "Device memory", metrics: { reads: "HBM Rd", writes: "HBM Wr" } },
];

/**
 * @param {Section} chart
 * @param {string} label
 * @param {string} metric
 */
function memoryFigure(chart, label, metric) {
    const row = chart.rows.find((other) => textOf(cellOf(chart, other, "Metric")) === metric);
    if (!row) return null;
    const value = cellOf(chart, row, "Value");
    const note = noteOf(value);
    const shown = textOf(value) ? `${textOf(value)}${note && " !"}` : "–";
    return withTip(el("div", "figure", el("span", "", label), el("b", "", shown)), () => [
        el("b", "", metric),
        note && el("p", "warning", note),
        ...explanationOf(row),
    ]);
}

/** @param {Section} chart */
export function memoryDiagram(chart) {
    const parts = MEMORY_PARTS.map(({ area, title, metrics }) => {
        const figures = Object.entries(metrics).map(([label, metric]) =>
            memoryFigure(chart, label, metric),
        );
        const part = el("div", title ? "unit" : "link", title && el("h4", "", title), figures);
        part.style.gridArea = area;
        return part;
    });
    const doubts = chart.rows
        .map((row) => cellOf(chart, row, "Value"))
        .filter((value) => textOf(value) && noteOf(value))
        .map(noteOf);
    return [
        el("div", "scroller", el("div", "memory", parts)),
        ...[...new Set(doubts)].map((note) => remark(`! ${note}`)),
    ];
}
