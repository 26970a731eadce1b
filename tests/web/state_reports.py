"""Writes the reports that state.test.js opens."""

from reports import report_files, report_sample

import traces

report_sample()
report_files("many", traces.rocprofv3_csv(traces.Run(
    [traces.Kernel(f"k{i}", 999 * i, 999 * i + 900 - i, i + 1) for i in range(160)],
    [traces.Call(f"hipCall{i}", 999 * i, 999 * i + 90 - i, 500 + i) for i in range(60)])))
