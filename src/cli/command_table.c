#include "cli/command_table.h"

#include "cli/commands.h"

const struct command COMMANDS[] = {
    {"analyze", "PATH", FOR_ANALYZE, run_analyze,
     "one screen: where the time goes, why, and what a fix could gain"},
    {"profile", "-- APP", FOR_PROFILE, run_profile,
     "why a program is slow, after running it under AMD's collector or our own OpenCL tracer"},
    {"kernels", "PATH", FOR_KERNELS, run_kernels, "time and launch resources of each kernel"},
    {"metrics", "PATH", FOR_METRICS, run_metrics, "the metric tables"},
    {"hotspots", "PATH", FOR_HOTSPOTS, run_hotspots,
     "the hottest source lines and instructions of each kernel, from PC samples"},
    {"view", "PATH", FOR_VIEW, run_view,
     "findings, kernels and their metrics in a terminal UI, to browse, sort and search"},
    {"diff", "BASE NEW", FOR_DIFF, run_diff,
     "what changed between two profiles or two binaries, and whether that is more than noise"},
    {"roofline", "PATH", FOR_ROOFLINE, run_roofline,
     "the kernels under the GPU's roofs of bandwidth and arithmetic, in the terminal or as SVG"},
    {"report", "PATH", FOR_REPORT, run_report,
     "findings, kernels, tables, roofline and timeline as one HTML file that opens offline"},
    {"export", "PATH", FOR_EXPORT, run_export,
     "a profile in another tool's format: perfetto, chrome, csv, sqlite, hatchet, or a plugin's"},
    {"query", "PATH SQL", FOR_QUERY, run_query,
     "the answer to a SELECT over the kernels, dispatches, counters, metrics, calls and copies"},
    {"roofs", "", FOR_ROOFS, run_roofs,
     "a device's bandwidths and arithmetic peaks, measured with OpenCL and kept in a roofline.csv"},
    {"inspect", "BINARY", FOR_INSPECT, run_inspect,
     "the registers, LDS, spills and occupancy of a program's or a library's kernels, with no GPU"},
    {"occupancy", "GPU", FOR_OCCUPANCY, run_occupancy,
     "how many waves fit with given registers and LDS, and what would fit more"},
    {"devices", "", FOR_DEVICES, run_devices, "this machine's GPUs, their partitions and peaks"},
    {"doctor", "[PROGRAM]", FOR_DOCTOR, run_doctor,
     "whether collecting will work here, and how to mend what will not"},
    {"explain", "TERM [PATH]", FOR_EXPLAIN, run_explain,
     "what a metric, counter, column, rule or word means; with a profile, its values too"},
    {"list", "WHAT [ARCH]", FOR_LIST, run_list,
     "the metrics, tables, counters, terms, rules, gpus or plugins that waveprof knows"},
};

const size_t COMMAND_COUNT = WP_COUNT(COMMANDS);

const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < WP_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    return NULL;
}
