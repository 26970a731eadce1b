#include "cli/command_table.h"

#include <assert.h>

/* Takes all words as the paths of one profile. */
static wp_status settle_paths(struct options *options, struct wp_error *err)
{
    return take_paths(options, 0, err);
}

const struct command COMMANDS[] = {
    {"analyze", "PATH", FOR_ANALYZE, settle_paths, run_analyze,
     "one screen: where the time goes, why, and what a fix could gain"},
    {"profile", "-- APP", FOR_PROFILE, NULL, run_profile,
     "why a program is slow, after running it under AMD's collector or our own tracer"},
    {"kernels", "PATH", FOR_KERNELS, settle_paths, run_kernels,
     "time and launch resources of each kernel"},
    {"metrics", "PATH", FOR_METRICS, settle_paths, run_metrics, "the metric tables"},
    {"operators", "PATH", FOR_OPERATORS, settle_paths, run_operators,
     "a model's operators by shape, with their rates and how near they come to the GPU's roofs"},
    {"steps", "PATH", FOR_STEPS, settle_paths, run_steps,
     "the time, idle time and tokens a second of a model's steps, by kind and batch size"},
    {"collectives", "PATH", FOR_COLLECTIVES, settle_paths, run_collectives,
     "communication matched across ranks: size, transfer, wait, the late rank and bandwidth"},
    {"hotspots", "PATH", FOR_HOTSPOTS, settle_paths, run_hotspots,
     "the hottest source lines and instructions of each kernel, from PC samples or a thread trace"},
    {"view", "PATH", FOR_VIEW, settle_paths, run_view,
     "a profile, a comparison or a binary in a terminal UI, to browse, sort and search"},
    {"diff", "BASE NEW", FOR_DIFF, settle_diff, run_diff,
     "what changed between two profiles or two binaries, and whether that is more than noise"},
    {"roofline", "PATH", FOR_ROOFLINE, settle_paths, run_roofline,
     "the kernels under the GPU's roofs of bandwidth and arithmetic, in the terminal or as SVG"},
    {"report", "PATH", FOR_REPORT, settle_paths, run_report,
     "findings, kernels, tables, roofline and timeline as one HTML file that opens offline"},
    {"export", "PATH", FOR_EXPORT, settle_paths, run_export,
     "a profile in another tool's format: perfetto, chrome, csv, sqlite, hatchet, or a plugin's"},
    {"query", "PATH SQL", FOR_QUERY, settle_query, run_query,
     "the answer to a SELECT over the dispatches, counters, metrics, operators and more"},
    {"roofs", "", FOR_ROOFS, NULL, run_roofs,
     "a device's bandwidths and arithmetic peaks, measured with OpenCL and kept in a roofline.csv"},
    {"inspect", "BINARY", FOR_INSPECT, NULL, run_inspect,
     "the registers, occupancy, loops and faults in the code of a binary's kernels, with no GPU"},
    {"occupancy", "GPU", FOR_OCCUPANCY, NULL, run_occupancy,
     "how many waves fit with given registers and LDS, and what would fit more"},
    {"devices", "", FOR_DEVICES, NULL, run_devices,
     "this machine's GPUs, their partitions and peaks"},
    {"doctor", "[PROGRAM]", FOR_DOCTOR, NULL, run_doctor,
     "whether collecting will work here, and how to mend what will not"},
    {"explain", "TERM [PATH]", FOR_EXPLAIN, settle_explain, run_explain,
     "what a metric, counter, column, rule or word means; with a profile, its values too"},
    {"list", "WHAT [ARCH]", FOR_LIST, settle_list, run_list,
     "the metrics, tables, counters, terms, rules, operators, gpus or plugins that waveprof knows"},
};

const size_t COMMAND_COUNT = WP_COUNT(COMMANDS);

const struct command *find_command(const char *name)
{
    for (size_t i = 0; i < WP_COUNT(COMMANDS); i++)
        if (strcmp(name, COMMANDS[i].name) == 0)
            return &COMMANDS[i];
    return NULL;
}

const struct command *command_with_bit(unsigned bit)
{
    size_t i = 0;
    while (i + 1 < WP_COUNT(COMMANDS) && COMMANDS[i].bit != bit)
        i++;
    assert(COMMANDS[i].bit == bit);
    return &COMMANDS[i];
}
