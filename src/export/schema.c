#include "export/schema.h"

#include <math.h>

#include "base/array.h"
#include "base/text/number.h"
#include "base/text/spelling.h"

/* clang-format off */
#define RANK {"rank", WP_INTEGER, 0, "its process, in ranks"}
#define QUEUE RANK, \
    {"gpu", WP_INTEGER, 0, "as --gpu-id takes it"}, \
    {"stream", WP_INTEGER, 0, "as --stream takes it"}
#define TIMES \
    {"start_ns", WP_INTEGER, 0, "on the clock of its rank"}, \
    {"end_ns", WP_INTEGER, 0, "on the clock of its rank"}, \
    {"duration_ns", WP_REAL, 0, "has a fraction where passes were averaged"}
#define CAUSE \
    {"call", WP_INTEGER, 0, "the one that launched it, in calls"}, \
    {"range", WP_TEXT, 0, "the innermost marker range that it was launched in"}, \
    {"operator", WP_TEXT, 0, "the innermost PyTorch operator that it was launched in"}
#define THREAD RANK, \
    {"process", WP_INTEGER, 0, "the host's id for it"}, \
    {"thread", WP_INTEGER, 0, "the host's id for the thread"}
#define RANGE_ID(meaning) {"range_id", WP_INTEGER, WP_IS_LINK, meaning ", in ranges"}
#define LAUNCHED_IN RANGE_ID("the innermost range or operator that it was launched in")
#define ATTRIBUTE_SET {"attribute_set", WP_INTEGER, WP_IS_LINK, "its rows in attributes"}
#define RESULTS_OF_WORK \
    {"operator_id", WP_INTEGER, WP_RESULT_OPERATORS, "the row in operators that has its time"}, \
    {"class", WP_TEXT, WP_RESULT_OPERATORS, "of that row, as in --by class"}, \
    {"step_id", WP_INTEGER, WP_RESULT_STEPS, "the one that launched it, in steps"}, \
    {"module", WP_TEXT, WP_RESULT_ORIGINS, "the classes of the modules that launched it, as in --by module"}, \
    {"module_instance", WP_TEXT, WP_RESULT_ORIGINS, "the innermost of those modules, such as Linear_3"}, \
    {"function", WP_TEXT, WP_RESULT_ORIGINS, "the user's Python function that launched it, as in --by line"}, \
    PYTHON_LINE(WP_RESULT_ORIGINS)
#define PYTHON_LINE(flags) \
    {"file", WP_TEXT, flags, "of that function"}, \
    {"line", WP_INTEGER, flags, "in that file; PyTorch mostly records where the function begins"}
#define STEP_TIMES \
    {"from_ns", WP_REAL, 0, "when it began, after the rank's first GPU event"}, \
    {"wall_ns", WP_REAL, 0, "until it had ended on both the host and the GPU"}, \
    {"gpu_ns", WP_REAL, 0, "the sum of the durations of the work that it launched"}, \
    {"idle_ns", WP_REAL, 0, "the part of wall_ns in which no GPU of the rank worked"}, \
    {"host_ns", WP_REAL, 0, "the length of its marker"}, \
    {"kernels", WP_INTEGER, 0, "how many it launched"}, \
    {"batch", WP_INTEGER, 0, "its size, if the marker tells it"}, \
    {"tokens", WP_INTEGER, 0, "how many it worked on, if the marker tells that"}
#define STALLED(key, why) {"stalled_" key, WP_INTEGER, 0, "those whose wave stalled " why}
#define FIELDS(...) (const struct wp_field[]){__VA_ARGS__, {0}}

const struct wp_table wp_schema[WP_TABLES] = {
    [WP_TABLE_PROFILE] = {"waveprof", .needs_no_events = true, .fields = FIELDS(
        {"key", WP_TEXT, 0, "such as schema_version, path, format or is_filtered"},
        {"value", WP_TEXT, 0, "its value"})},
    [WP_TABLE_SYSTEM] = {"system", .needs_no_events = true, .fields = FIELDS(
        {"key", WP_TEXT, 0, "as --specs shows it"},
        {"value", WP_TEXT, 0, "the one in use"},
        {"recorded", WP_TEXT, 0, "what the profile says"},
        {"origin", WP_TEXT, 0, "recorded, user, derived, assumed or corrected"})},
    [WP_TABLE_ROOFS] = {"roofs", .needs_no_events = true, .fields = FIELDS(
        {"name", WP_TEXT, 0, "a column of roofline.csv"},
        {"value", WP_REAL, 0, "as it was measured"})},
    [WP_TABLE_NOTES] = {"notes", .needs_no_events = true, .fields = FIELDS(
        {"topic", WP_TEXT, 0, "a stable word for programs"},
        {"text", WP_TEXT, 0, "what to know about the data"})},
    [WP_TABLE_RANKS] = {"ranks", .needs_no_events = true, .fields = FIELDS(
        {"rank", WP_INTEGER, WP_IS_KEY, "as --rank takes it"},
        {"name", WP_TEXT, 0, "of its files"},
        {"host", WP_TEXT, 0, "times of different hosts cannot be compared"},
        {"has_timeline", WP_INTEGER, 0, "0 if only durations mean anything"},
        {"later_starts_ns", WP_TEXT, 0, "if processes followed each other: when each but the first began, as a JSON array"})},
    [WP_TABLE_KERNELS] = {"kernels", .needs_no_events = true, .fields = FIELDS(
        {"kernel", WP_INTEGER, WP_IS_KEY, "as -k takes it"},
        {"name", WP_TEXT, 0, "whole, or as --kernel-verbose asks"},
        {"count", WP_INTEGER, 0, "of its exported launches"},
        {"total_ns", WP_REAL, 0, "of their durations"},
        {"mean_ns", WP_REAL, 0, "the mean of its launches' durations"},
        {"median_ns", WP_REAL, 0, "the median of its launches' durations"},
        {"min_ns", WP_REAL, 0, "the shortest of its launches' durations"},
        {"max_ns", WP_REAL, 0, "the longest of its launches' durations"},
        {"percent", WP_REAL, 0, "its share of the exported kernels' time"})},
    [WP_TABLE_COUNTER_NAMES] = {"counter_names", .fields = FIELDS(
        {"counter", WP_INTEGER, WP_IS_KEY, "from 0"},
        {"name", WP_TEXT, 0, "as first recorded"},
        {"pass", WP_INTEGER, 0, "the run that counted it, from 0"},
        {"is_repeat", WP_INTEGER, 0, "1 if an earlier pass has it too; counters leaves those out"})},
    [WP_TABLE_METRIC_NAMES] = {"metric_names", .fields = FIELDS(
        {"metric", WP_INTEGER, WP_IS_KEY, "from 0"},
        {"name", WP_TEXT, 0, "not unique over the metric tables"},
        {"id", WP_TEXT, 0, "as -b takes it"},
        {"unit", WP_TEXT, 0, "of its values"})},
    [WP_TABLE_DISPATCHES] = {"dispatches", .stored_as = "dispatch_rows", .looks_in = WP_TABLE_KERNELS, .fields = FIELDS(
        {"dispatch", WP_INTEGER, WP_IS_KEY, "unique, in the order of the profile"},
        {"id", WP_INTEGER, 0, "as recorded, and as -d takes it"},
        {"kernel", WP_INTEGER, 0, "in kernels"},
        {"name", WP_TEXT, WP_IS_LOOKED_UP, "of the kernel"},
        QUEUE, TIMES,
        {"grid", WP_INTEGER, 0, "all its work-items"},
        {"grid_x", WP_INTEGER, 0, "work-items, where the profile has three dimensions"},
        {"grid_y", WP_INTEGER, 0, "work-items along y, where the profile has three dimensions"},
        {"grid_z", WP_INTEGER, 0, "work-items along z, where the profile has three dimensions"},
        {"workgroup", WP_INTEGER, 0, "the work-items of one"},
        {"workgroup_x", WP_INTEGER, 0, "a workgroup's work-items along x, where the profile has three dimensions"},
        {"workgroup_y", WP_INTEGER, 0, "a workgroup's work-items along y, where the profile has three dimensions"},
        {"workgroup_z", WP_INTEGER, 0, "a workgroup's work-items along z, where the profile has three dimensions"},
        {"lds_bytes", WP_INTEGER, 0, "of a workgroup"},
        {"scratch_bytes", WP_INTEGER, 0, "of a work-item"},
        {"vgprs", WP_INTEGER, 0, "vector registers, as recorded"},
        {"agprs", WP_INTEGER, 0, "accumulation registers"},
        {"sgprs", WP_INTEGER, 0, "scalar registers"},
        {"wave_size", WP_INTEGER, 0, "the lanes of a wave"},
        CAUSE,
        {"count", WP_INTEGER, 0, "1; from a file of statistics, the launches that duration_ns adds up"},
        {"min_ns", WP_REAL, 0, "from a file of statistics, the shortest of those"},
        {"max_ns", WP_REAL, 0, "from a file of statistics, the longest of the launches"},
        LAUNCHED_IN, ATTRIBUTE_SET, RESULTS_OF_WORK)},
    [WP_TABLE_COPIES] = {"copies", .fields = FIELDS(
        {"kind", WP_TEXT, 0, "to_device, to_host, on_device, on_host, peer, fill, map, unmap or other"},
        QUEUE, TIMES,
        {"bytes", WP_INTEGER, 0, "that it moved"},
        {"is_pinned", WP_INTEGER, 0, "1 if its host memory is known to be"},
        CAUSE, LAUNCHED_IN, ATTRIBUTE_SET, RESULTS_OF_WORK)},
    [WP_TABLE_CALLS] = {"calls", .fields = FIELDS(
        {"call", WP_INTEGER, WP_IS_KEY, "unique"},
        {"name", WP_TEXT, 0, "of the function"},
        {"kind", WP_TEXT, 0, "launch, graph_launch, begin_capture, end_capture, wait, library or other"},
        THREAD, TIMES, RANGE_ID("the innermost range or operator that it was made in"), ATTRIBUTE_SET)},
    [WP_TABLE_RANGES] = {"ranges", .fields = FIELDS(
        {"id", WP_INTEGER, WP_IS_KEY, "unique"},
        {"name", WP_TEXT, 0, "its message"},
        {"kind", WP_TEXT, 0, "range, process_range or operator"},
        THREAD, TIMES,
        {"parent_id", WP_INTEGER, WP_IS_LINK, "the innermost range or operator that it began in"},
        ATTRIBUTE_SET)},
    [WP_TABLE_COUNTERS] = {"counters", .stored_as = "counter_values", .looks_in = WP_TABLE_COUNTER_NAMES, .fields = FIELDS(
        {"dispatch", WP_INTEGER, WP_IS_KEY, "in dispatches"},
        {"counter", WP_INTEGER, WP_IS_KEY, "in counter_names"},
        {"name", WP_TEXT, WP_IS_LOOKED_UP, "of the counter"},
        {"value", WP_REAL, 0, "what was not counted has no row"})},
    [WP_TABLE_METRICS] = {"metrics", .stored_as = "metric_values", .looks_in = WP_TABLE_METRIC_NAMES, .fields = FIELDS(
        {"dispatch", WP_INTEGER, WP_IS_KEY, "in dispatches"},
        {"metric", WP_INTEGER, WP_IS_KEY, "in metric_names"},
        {"name", WP_TEXT, WP_IS_LOOKED_UP, "of the metric"},
        {"id", WP_TEXT, WP_IS_LOOKED_UP, "as -b takes it"},
        {"unit", WP_TEXT, WP_IS_LOOKED_UP, "of the value"},
        {"value", WP_REAL, 0, "what cannot be computed has no row"},
        {"note", WP_TEXT, 0, "why the value cannot be trusted; usually none"})},
    [WP_TABLE_ATTRIBUTES] = {"attributes", .fields = FIELDS(
        {"attribute_set", WP_INTEGER, WP_IS_KEY, "shared by the events that have the same attributes"},
        {"key", WP_TEXT, WP_IS_KEY, "such as input_dims or collective"},
        {"value", WP_TEXT, 0, "as text; a list is JSON"},
        {"number", WP_INTEGER, 0, "the value, if it is an integer"})},
    [WP_TABLE_FRAMES] = {"frames", .fields = FIELDS(
        {"id", WP_INTEGER, WP_IS_KEY | WP_IS_LINK, "unique"},
        {"name", WP_TEXT, 0, "of a Python function or a module, as PyTorch records it"},
        THREAD, TIMES,
        {"parent_id", WP_INTEGER, WP_IS_LINK, "the frame that it began in"},
        {"is_module", WP_INTEGER, WP_IS_LINK, "1 for the call of an nn.Module"},
        {"function", WP_TEXT, WP_IS_LINK, "the name of the function or the module alone"},
        PYTHON_LINE(WP_IS_LINK))},
    [WP_TABLE_MEMORY_EVENTS] = {"memory_events", .fields = FIELDS(
        THREAD,
        {"gpu", WP_INTEGER, 0, "whose memory it is"},
        {"time_ns", WP_INTEGER, 0, "when PyTorch's allocator gave or took a block, on the clock of its rank"},
        {"allocated_bytes", WP_INTEGER, 0, "what tensors held afterwards"},
        {"reserved_bytes", WP_INTEGER, 0, "what the allocator held afterwards, with its cache"},
        {"refused_bytes", WP_INTEGER, 0, "of a request that failed for lack of memory"})},
    [WP_TABLE_OPERATORS] = {"operators", .result = WP_RESULT_OPERATORS, .needs_no_events = true, .fields = FIELDS(
        {"operator_id", WP_INTEGER, WP_IS_KEY, "from 0 by falling time; the index in `waveprof operators`"},
        {"name", WP_TEXT, 0, "of the operator; without one, of the kernel or the kind of copy"},
        {"operator", WP_TEXT, 0, "the name, if it is that of an operator"},
        {"shape", WP_TEXT, 0, "in a few words, such as M x N x K and a type"},
        {"input_dims", WP_TEXT, 0, "the sizes of each input, as JSON"},
        {"input_types", WP_TEXT, 0, "the type of each input, as JSON"},
        {"class", WP_TEXT, 0, "matrix, attention, convolution, norm, reduction, elementwise, copy, communication or other"},
        {"part", WP_TEXT, 0, "of the operator's time: work, rest, incomplete, communication or host_copy"},
        {"count", WP_INTEGER, 0, "of its calls"},
        {"launches", WP_INTEGER, 0, "of its kernels, copies and fills"},
        {"gpu_ns", WP_REAL, 0, "the sum of their durations"},
        {"kernel_ns", WP_REAL, 0, "the part of that in kernels"},
        {"percent", WP_REAL, 0, "its share of the time of all rows"},
        {"flops", WP_REAL, 0, "the floating-point operations of all its calls"},
        {"bytes", WP_REAL, 0, "what all its calls must read and write"},
        {"basis", WP_TEXT, 0, "of those two: exact, estimate, or inputs if the bytes are only the inputs' sizes"},
        {"gflops", WP_REAL, 0, "its rate in GFLOP/s"},
        {"gbs", WP_REAL, 0, "its rate in GB/s"},
        {"intensity", WP_REAL, 0, "its FLOPs for each byte"},
        {"arithmetic", WP_TEXT, 0, "the type whose peak it is held against"},
        {"bound", WP_TEXT, 0, "the roof over it: compute, memory, cache, latency or link"},
        {"roof_percent", WP_REAL, 0, "its rate as a share of that roof"},
        {"roof_ns", WP_REAL, 0, "what all its calls would take at the GPU's peaks"},
        {"attainable_ns", WP_REAL, 0, "what they would take at the rates that good kernels reach"},
        {"kernel", WP_INTEGER, 0, "that of its longest dispatch, in kernels"},
        {"kernel_file", WP_TEXT, 0, "the source of a kernel that torch.compile wrote"},
        {"kernel_kwargs", WP_TEXT, 0, "the block sizes of such a kernel"},
        {"num_warps", WP_INTEGER, 0, "the waves of its workgroups"},
        {"num_stages", WP_INTEGER, 0, "the stages of its pipeline"})},
    [WP_TABLE_STEPS] = {"steps", .result = WP_RESULT_STEPS, .needs_no_events = true, .fields = FIELDS(
        {"step_id", WP_INTEGER, WP_IS_KEY, "from 1; equal to step, unless the run has several phases"},
        {"step", WP_INTEGER, 0, "as --step takes it"},
        {"phase", WP_INTEGER, 0, "as --phase takes it, for steps that no range marks"},
        {"name", WP_TEXT, 0, "of its marker"},
        {"kind", WP_TEXT, 0, "prefill, decode, mixed, train or other"},
        {"rank", WP_INTEGER, 0, "the slowest, whose figures these are"},
        STEP_TIMES,
        {"tokens_per_s", WP_REAL, 0, "its tokens over its wall time"},
        {"usual_ns", WP_REAL, 0, "the median wall time of the steps like it"},
        {"is_slow", WP_INTEGER, 0, "1 if it took far longer than that"})},
    [WP_TABLE_STEP_PARTS] = {"step_parts", .result = WP_RESULT_STEPS, .needs_no_events = true, .fields = FIELDS(
        {"step_id", WP_INTEGER, 0, "in steps; a step has a row here for each rank"},
        RANK, STEP_TIMES)},
    [WP_TABLE_COLLECTIVES] = {"collectives", .result = WP_RESULT_COLLECTIVES, .needs_no_events = true, .fields = FIELDS(
        {"collective_id", WP_INTEGER, WP_IS_KEY, "unique; by group, and then in the order of time"},
        {"kind", WP_TEXT, 0, "as torch.distributed names it, such as all_reduce"},
        {"group_id", WP_INTEGER, 0, "the same for the collectives of one group of ranks"},
        {"group_name", WP_TEXT, 0, "of the process group"},
        {"group_description", WP_TEXT, 0, "what the program says that the group is for"},
        {"number", WP_INTEGER, 0, "its place among the group's collectives, if that is recorded"},
        {"ranks", WP_INTEGER, 0, "the size of the group"},
        {"ranks_seen", WP_INTEGER, 0, "how many of them the profile has it for"},
        {"bytes", WP_REAL, 0, "of the whole buffer"},
        {"transfer_ns", WP_REAL, 0, "what it took once all ranks had come"},
        {"wait_ns", WP_REAL, 0, "how long the mean rank waited for the last"},
        {"late_rank", WP_INTEGER, 0, "the one that came last"},
        {"late_gpu", WP_INTEGER, 0, "the GPU of that rank"},
        {"algorithm_gbs", WP_REAL, 0, "the bytes over the transfer's time, in GB/s"},
        {"bus_gbs", WP_REAL, 0, "the bus bandwidth, as rccl-tests has it"},
        {"link_gbs", WP_REAL, 0, "what the links between the ranks can carry"},
        {"expected_ns", WP_REAL, 0, "what the transfer would take at that rate, with a call's latency"})},
    [WP_TABLE_COLLECTIVE_PARTS] = {"collective_parts", .result = WP_RESULT_COLLECTIVES, .needs_no_events = true, .fields = FIELDS(
        {"collective_id", WP_INTEGER, 0, "in collectives; one has a row here for each of its GPUs"},
        RANK,
        {"gpu", WP_INTEGER, 0, "as --gpu-id takes it"},
        {"dispatch", WP_INTEGER, 0, "its first kernel, in dispatches"},
        {"start_ns", WP_INTEGER, 0, "on the clock of its rank"},
        {"end_ns", WP_INTEGER, 0, "on the clock of its rank"},
        {"gpu_ns", WP_REAL, 0, "the sum of the durations of its kernels"},
        {"wait_ns", WP_REAL, 0, "the part of that in which it waited for the last rank"},
        {"exposed_wait_ns", WP_REAL, 0, "the part of the wait in which the GPU ran and transferred nothing else"},
        {"exposed_transfer_ns", WP_REAL, 0, "the part of the transfer with no other kernel beside it"},
        {"is_late", WP_INTEGER, 0, "1 for the one that the others waited for"})},
    [WP_TABLE_INSTRUCTIONS] = {"instructions", .result = WP_RESULT_HOTSPOTS, .fields = FIELDS(
        {"kernel", WP_INTEGER, 0, "in kernels"},
        {"name", WP_TEXT, 0, "of the kernel"},
        {"evidence", WP_TEXT, 0, "samples or thread_trace; a kernel that has both has rows for each"},
        {"function", WP_TEXT, 0, "its symbol, if the instruction is in one that the kernel calls"},
        {"offset", WP_INTEGER, 0, "in its code object"},
        {"instruction", WP_TEXT, 0, "as it was disassembled"},
        {"class", WP_TEXT, 0, "of the instruction, as `waveprof hotspots` has it"},
        {"file", WP_TEXT, 0, "of its source: the innermost for samples, and the user's own for a trace"},
        {"line", WP_INTEGER, 0, "in that file"},
        {"source", WP_TEXT, 0, "the text of that line, if the file is at hand"},
        {"loop", WP_INTEGER, 0, "of a trace: its innermost loop, as `waveprof hotspots` numbers a kernel's"},
        {"percent", WP_REAL, 0, "its share of the kernel's samples, or of its latency and idle cycles"},
        {"hits", WP_INTEGER, 0, "how often the traced waves ran it"},
        {"latency_cycles", WP_INTEGER, 0, "that those waves spent at it, with the stall"},
        {"stall_cycles", WP_INTEGER, 0, "the part of those in which it could not issue"},
        {"idle_cycles", WP_INTEGER, 0, "that passed before it"},
        {"samples", WP_INTEGER, 0, "that hit it, with those that had skidded past a wait put back"},
        {"recorded_samples", WP_INTEGER, 0, "that hit it, as they were recorded"},
        {"active_lanes", WP_REAL, 0, "the mean over its samples"},
        {"wave_size", WP_INTEGER, 0, "the lanes of a wave"},
        {"issued", WP_INTEGER, 0, "the stochastic samples whose wave issued"},
        STALLED("unknown", "for a reason that was not told"),
        STALLED("fetch", "for its code to be fetched"),
        STALLED("dependency", "for the result of an earlier ALU instruction"),
        STALLED("memory", "at a wait for memory"),
        STALLED("internal", "in an internal instruction"),
        STALLED("barrier", "at a barrier"),
        STALLED("not_picked", "because another wave was picked"),
        STALLED("pipeline", "because its pipeline was busy"),
        STALLED("other", "in another kind of wait"),
        STALLED("sleep", "in a sleep"))},
};
/* clang-format on */

size_t wp_field_count(const struct wp_table *table)
{
    size_t count = 0;
    while (table->fields[count].name)
        count++;
    return count;
}

wp_status wp_table_named(const char *name, enum wp_table_id *table, struct wp_error *err)
{
    struct wp_suggestions close = {.typed = wp_span_of(name)};
    for (*table = 0; *table < WP_TABLES; ++*table) {
        if (strcmp(name, wp_schema[*table].name) == 0)
            return WP_OK;
        wp_suggestions_offer(&close, wp_span_of(wp_schema[*table].name));
    }
    wp_error_set(err, "there is no table \"%.60s\"", name);
    wp_suggestions_tell(&close, "; `waveprof query --schema` lists them", err);
    return WP_ERR_USAGE;
}

static union wp_datum *put_integer(union wp_datum *at, int64_t value)
{
    at->integer = value;
    return at + 1;
}

static union wp_datum *put_real(union wp_datum *at, double value)
{
    at->real = value;
    return at + 1;
}

static union wp_datum *put_text(union wp_datum *at, const char *value)
{
    at->text = value;
    return at + 1;
}

static int fact_row(const struct waveprof_fact *fact, wp_row_sink *sink, void *user_data)
{
    union wp_datum row[] = {{.text = fact->key},
                            {.text = fact->value},
                            {.text = fact->recorded},
                            {.text = fact->origin}};
    if (strcmp(fact->section, "system") == 0)
        return sink(user_data, WP_TABLE_SYSTEM, row);
    if (strcmp(fact->section, "note") == 0)
        return sink(user_data, WP_TABLE_NOTES, row);
    if (strcmp(fact->section, "roof") != 0)
        return sink(user_data, WP_TABLE_PROFILE, row);
    if (!fact->value || wp_parse_real(wp_span_of(fact->value), ',', &row[1].real) != WP_PARSED)
        row[1].real = NAN;
    return sink(user_data, WP_TABLE_ROOFS, row);
}

static int attribute_rows(const struct waveprof_attribute_set *set, wp_row_sink *sink,
                          void *user_data)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < set->count; i++) {
        const struct waveprof_attribute *attribute = set->attributes[i];
        result = sink(user_data, WP_TABLE_ATTRIBUTES,
                      (union wp_datum[]){{set->index},
                                         {.text = attribute->key},
                                         {.text = attribute->text},
                                         {attribute->integer}});
    }
    return result;
}

int wp_profile_rows(const struct waveprof_profile *profile, wp_row_sink *sink, void *user_data)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < profile->fact_count; i++)
        result = fact_row(profile->facts[i], sink, user_data);
    for (size_t i = 0; result == 0 && i < profile->rank_count; i++) {
        const struct waveprof_rank *rank = profile->ranks[i];
        result = sink(user_data, WP_TABLE_RANKS,
                      (union wp_datum[]){{rank->number},
                                         {.text = rank->name},
                                         {.text = rank->host},
                                         {rank->has_timeline},
                                         {.text = rank->later_starts_ns}});
    }
    for (size_t i = 0; result == 0 && i < profile->kernel_count; i++) {
        const struct waveprof_kernel *kernel = profile->kernels[i];
        result = sink(user_data, WP_TABLE_KERNELS,
                      (union wp_datum[]){{kernel->number},
                                         {.text = kernel->label},
                                         {wp_integer_of(kernel->count)},
                                         {.real = kernel->total_ns},
                                         {.real = kernel->mean_ns},
                                         {.real = kernel->median_ns},
                                         {.real = kernel->min_ns},
                                         {.real = kernel->max_ns},
                                         {.real = kernel->percent}});
    }
    for (size_t i = 0; result == 0 && i < profile->counter_count; i++) {
        const struct waveprof_series *counter = profile->counters[i];
        result =
            sink(user_data, WP_TABLE_COUNTER_NAMES,
                 (union wp_datum[]){
                     {(int64_t)i}, {.text = counter->name}, {counter->pass}, {counter->is_repeat}});
    }
    for (size_t i = 0; result == 0 && i < profile->metric_count; i++) {
        const struct waveprof_series *metric = profile->metrics[i];
        result = sink(user_data, WP_TABLE_METRIC_NAMES,
                      (union wp_datum[]){{(int64_t)i},
                                         {.text = metric->name},
                                         {.text = metric->id},
                                         {.text = metric->unit}});
    }
    for (size_t i = 0; result == 0 && i < profile->attribute_set_count; i++)
        result = attribute_rows(profile->attribute_sets[i], sink, user_data);
    return result;
}

static union wp_datum *put_queue(union wp_datum *at, const struct waveprof_place *place)
{
    return put_integer(put_integer(put_integer(at, place->rank->number), place->gpu),
                       place->stream);
}

static union wp_datum *put_times(union wp_datum *at, int64_t start_ns, int64_t end_ns)
{
    return put_real(put_integer(put_integer(at, start_ns), end_ns), (double)(end_ns - start_ns));
}

static union wp_datum *put_cause(union wp_datum *at, const struct waveprof_place *place)
{
    const struct wp_shown_frame *frame = (const struct wp_shown_frame *)place->frame;
    at = put_text(put_integer(at, place->call), frame ? frame->range : NULL);
    return put_text(at, frame ? frame->operator_name : NULL);
}

static union wp_datum *put_links(union wp_datum *at, int64_t range,
                                 const struct waveprof_attribute_set *set)
{
    return put_integer(put_integer(at, range), set ? set->index : WAVEPROF_UNKNOWN);
}

static void put_results(union wp_datum *at, const struct waveprof_place *shown)
{
    const struct wp_shown_place *place = (const struct wp_shown_place *)shown;
    at = put_integer(put_text(put_integer(at, place->operator_id), place->work_class),
                     place->step_id);
    at = put_text(put_text(put_text(at, place->module), place->module_instance), place->function);
    (void)put_integer(put_text(at, place->file), place->line);
}

static union wp_datum *put_thread(union wp_datum *at, const struct waveprof_rank *rank,
                                  int64_t process, int64_t thread)
{
    return put_integer(put_integer(put_integer(at, rank->number), process), thread);
}

void wp_dispatch_row(const struct waveprof_dispatch *dispatch, union wp_datum *row)
{
    const struct waveprof_launch *launch = dispatch->launch;
    const int64_t values[] = {launch->grid,
                              launch->grid_xyz[0],
                              launch->grid_xyz[1],
                              launch->grid_xyz[2],
                              launch->workgroup,
                              launch->workgroup_xyz[0],
                              launch->workgroup_xyz[1],
                              launch->workgroup_xyz[2],
                              launch->lds_bytes,
                              launch->scratch_bytes,
                              launch->vgprs,
                              launch->agprs,
                              launch->sgprs,
                              launch->wave_size};
    int64_t length_ns = wp_integer_of(dispatch->duration_ns);
    bool has_end = dispatch->start_ns != WAVEPROF_UNKNOWN && length_ns != WAVEPROF_UNKNOWN;
    union wp_datum *at = put_integer(put_integer(row, dispatch->index), dispatch->id);
    at = put_text(put_integer(at, launch->kernel->number), launch->kernel->label);
    at = put_integer(put_queue(at, dispatch->place), dispatch->start_ns);
    at = put_integer(at, has_end ? dispatch->start_ns + length_ns : WAVEPROF_UNKNOWN);
    at = put_real(at, dispatch->duration_ns);
    for (size_t i = 0; i < WP_COUNT(values); i++)
        at = put_integer(at, values[i]);
    at = put_integer(put_cause(at, dispatch->place), wp_integer_of(dispatch->count));
    at = put_real(put_real(at, dispatch->min_ns), dispatch->max_ns);
    put_results(put_links(at, dispatch->place->range, dispatch->attributes), dispatch->place);
}

void wp_copy_row(const struct waveprof_copy *copy, union wp_datum *row)
{
    union wp_datum *at = put_queue(put_text(row, copy->kind), copy->place);
    at = put_times(at, copy->start_ns, copy->end_ns);
    at = put_cause(put_integer(put_integer(at, copy->bytes), copy->is_pinned), copy->place);
    put_results(put_links(at, copy->place->range, copy->attributes), copy->place);
}

void wp_span_row(const struct waveprof_span *span, union wp_datum *row)
{
    union wp_datum *at = put_text(put_text(put_integer(row, span->index), span->name), span->kind);
    at = put_thread(at, span->rank, span->process, span->thread);
    (void)put_links(put_times(at, span->start_ns, span->end_ns), span->range, span->attributes);
}

void wp_frame_row(const struct waveprof_python_frame *frame, union wp_datum *row)
{
    union wp_datum *at = put_text(put_integer(row, frame->index), frame->name);
    at = put_thread(at, frame->rank, frame->process, frame->thread);
    at = put_integer(put_times(at, frame->start_ns, frame->end_ns), frame->outer);
    at = put_text(put_integer(at, frame->is_module), frame->function);
    (void)put_integer(put_text(at, frame->file), frame->line);
}

void wp_memory_event_row(const struct waveprof_memory_event *event, union wp_datum *row)
{
    union wp_datum *at = put_thread(row, event->rank, event->process, event->thread);
    at = put_integer(put_integer(put_integer(at, event->gpu), event->time_ns),
                     event->allocated_bytes);
    (void)put_integer(put_integer(at, event->reserved_bytes), event->refused_bytes);
}

static unsigned results_in(const struct wp_table *table)
{
    unsigned results = table->result;
    for (const struct wp_field *field = table->fields; field->name; field++)
        results |= field->flags & WP_ALL_RESULTS;
    return results;
}

struct waveprof_plugin wp_plugin_for_tables(struct waveprof_plugin plugin, unsigned tables)
{
    enum {
        COUNTED = 1 << WP_TABLE_COUNTERS | 1 << WP_TABLE_COUNTER_NAMES,
        DERIVED = 1 << WP_TABLE_METRICS | 1 << WP_TABLE_METRIC_NAMES,
        OF_DISPATCHES = 1 << WP_TABLE_DISPATCHES | 1 << WP_TABLE_COUNTERS | 1 << WP_TABLE_METRICS,
        /* Some notes only arise where calls are linked to their work. */
        FRAMED = 1 << WP_TABLE_DISPATCHES | 1 << WP_TABLE_NOTES | 1 << WP_TABLE_RANKS |
                 1 << WP_TABLE_ATTRIBUTES,
        ATTRIBUTED = 1 << WP_TABLE_DISPATCHES | 1 << WP_TABLE_COPIES | 1 << WP_TABLE_CALLS |
                     1 << WP_TABLE_RANGES | 1 << WP_TABLE_ATTRIBUTES,
    };
    plugin.needs = tables & COUNTED ? WAVEPROF_NEEDS_COUNTERS : 0U;
    plugin.needs |= tables & DERIVED ? WAVEPROF_NEEDS_METRICS : 0U;
    plugin.needs |= tables & FRAMED ? WAVEPROF_NEEDS_FRAMES : 0U;
    plugin.needs |= tables & ATTRIBUTED ? WAVEPROF_NEEDS_ATTRIBUTES : 0U;
    plugin.needs |= tables & 1U << WP_TABLE_FRAMES ? WAVEPROF_NEEDS_PYTHON_FRAMES : 0U;
    plugin.needs |= tables & 1U << WP_TABLE_MEMORY_EVENTS ? WAVEPROF_NEEDS_MEMORY_EVENTS : 0U;
    for (unsigned t = 0; t < WP_TABLES; t++)
        plugin.needs |= tables >> t & 1 ? WP_NEED_OF(results_in(&wp_schema[t])) : 0;
    plugin.dispatch = tables & OF_DISPATCHES ? plugin.dispatch : NULL;
    plugin.copy = tables & 1U << WP_TABLE_COPIES ? plugin.copy : NULL;
    plugin.call = tables & 1U << WP_TABLE_CALLS ? plugin.call : NULL;
    plugin.range = tables & 1U << WP_TABLE_RANGES ? plugin.range : NULL;
    return plugin;
}
