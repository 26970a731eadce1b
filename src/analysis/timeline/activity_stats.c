#include "analysis/timeline/activity_stats.h"

#include <math.h>

#include "analysis/timeline/recursion.h"

/* The key and the words of each row. The last two are for the runtime's own kernels. */
static const char *const COPY_NAMES[WP_COPY_KINDS + 2][2] = {
    [WP_COPY_OTHER] = {"other", "other"},
    [WP_COPY_TO_DEVICE] = {"host_to_device", "host to device"},
    [WP_COPY_TO_HOST] = {"device_to_host", "device to host"},
    [WP_COPY_ON_DEVICE] = {"device_to_device", "device to device"},
    [WP_COPY_ON_HOST] = {"host_to_host", "host to host"},
    [WP_COPY_PEER] = {"peer_to_peer", "between GPUs"},
    [WP_COPY_FILL] = {"fill", "fill"},
    [WP_COPY_MAP] = {"map", "map"},
    [WP_COPY_UNMAP] = {"unmap", "unmap"},
    [WP_COPY_KINDS] = {"copy_kernel", "copy, as a kernel"},
    [WP_COPY_KINDS + 1] = {"fill_kernel", "fill, as a kernel"},
};

const char *wp_copy_kind_words(enum wp_copy_kind kind)
{
    return COPY_NAMES[kind][1];
}

struct accumulator {
    const struct wp_selection *selection;
    const struct wp_activity *activity;
    struct wp_activity_stats *stats;
    struct wp_caused *by_range_stack;
};

static struct wp_totals totals_of_one(double time_ns)
{
    return (struct wp_totals){1, time_ns, time_ns, time_ns};
}

static double time_of(struct wp_caused caused)
{
    return caused.kernels_ns + caused.copies_ns;
}

/* Adds the time of a GPU event to the call and the range stack that caused it. */
static inline void credit(struct accumulator *accumulator, uint32_t call, uint32_t range_stack,
                          struct wp_caused caused)
{
    struct wp_activity_stats *stats = accumulator->stats;
    stats->gpu_ns += time_of(caused);
    if (range_stack != WP_NONE)
        wp_add_caused(&accumulator->by_range_stack[range_stack], caused);
    if (call == WP_NONE) {
        bool has_operator =
            range_stack != WP_NONE &&
            wp_range_stack_at(accumulator->activity, range_stack)->kind == WP_SCOPE_OPERATOR;
        stats->unlinked_ns += has_operator ? 0 : time_of(caused);
        return;
    }
    const struct wp_call *cause = &accumulator->activity->calls.items[call];
    wp_add_caused(&stats->calls.items[cause->name].caused, caused);
    if (cause->kind == WP_CALL_GRAPH_LAUNCH)
        wp_add_caused(&stats->graphs.caused, caused);
}

static void add_kernels(struct accumulator *accumulator)
{
    const struct wp_selection *selection = accumulator->selection;
    const struct wp_profile *profile = selection->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    bool has_copy_kernels = false;
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        has_copy_kernels |= profile->kernel_kinds[k] >= WP_KERNEL_COPY;
    has_copy_kernels &= wp_has_timeline(profile);
    for (size_t i = 0; (all->call || has_copy_kernels) && i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        double duration_ns = isnan(all->duration_ns[d]) ? 0 : all->duration_ns[d];
        uint8_t kind =
            has_copy_kernels ? profile->kernel_kinds[wp_launch_config_of(profile, d)->kernel] : 0;
        if (kind >= WP_KERNEL_COPY)
            wp_add_to_totals(
                &accumulator->stats->copies[WP_COPY_KINDS + kind - WP_KERNEL_COPY].totals,
                totals_of_one(duration_ns));
        if (all->call)
            credit(accumulator, all->call[d], all->range_stack[d],
                   (struct wp_caused){1, duration_ns, 0});
    }
}

static bool is_kept(const struct accumulator *accumulator, const struct wp_summary_row *row)
{
    const struct wp_kept_events *kept = accumulator->selection->kept;
    return !kept || !kept->is_rank_out[wp_rank_index(accumulator->selection->profile, row->rank)];
}

static int by_copy_time(const void *left, const void *right)
{
    const struct wp_copy_row *a = left;
    const struct wp_copy_row *b = right;
    double a_ns = fmax(a->totals.total_ns, 0);
    double b_ns = fmax(b->totals.total_ns, 0);
    return a_ns != b_ns ? WP_ORDER(b_ns, a_ns) : strcmp(a->key, b->key);
}

static void add_copies(struct accumulator *accumulator)
{
    const struct wp_activity *activity = accumulator->activity;
    const struct wp_kept_events *kept = accumulator->selection->kept;
    struct wp_activity_stats *stats = accumulator->stats;
    for (size_t i = 0; i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        double duration_ns = (double)(copy->end_ns - copy->start_ns);
        if (kept && !kept->copies[i])
            continue;
        wp_add_to_totals(&stats->copies[copy->kind].totals, totals_of_one(duration_ns));
        credit(accumulator, copy->call, copy->range_stack, (struct wp_caused){0, 0, duration_ns});
        if (copy->bytes != WP_NO_BYTES) {
            stats->copies[copy->kind].bytes += (double)copy->bytes;
            stats->copies[copy->kind].timed_bytes += duration_ns > 0 ? (double)copy->bytes : 0;
            stats->copies[copy->kind].sized_ns += duration_ns;
        }
    }
    for (size_t i = 0; i < activity->copy_summaries.count; i++) {
        const struct wp_summary_row *row = &activity->copy_summaries.items[i];
        if (is_kept(accumulator, row))
            wp_add_to_totals(&stats->copies[row->subject].totals, row->totals);
    }
}

static void finish_copies(struct wp_activity_stats *stats)
{
    for (size_t kind = 0; kind < WP_COUNT(stats->copies); kind++) {
        struct wp_copy_row row = stats->copies[kind];
        row.key = COPY_NAMES[kind][0];
        row.name = COPY_NAMES[kind][1];
        row.bytes = row.bytes > 0 ? row.bytes : NAN;
        row.bytes_per_ns = row.bytes > 0 && row.sized_ns > 0 ? row.timed_bytes / row.sized_ns : NAN;
        if (row.totals.count > 0)
            stats->copies[stats->copy_count++] = row;
    }
    wp_sort(stats->copies, stats->copy_count, sizeof *stats->copies, by_copy_time);
}

/* The first calls start the runtime and load the code, whatever their names. */
static void add_start_up(struct accumulator *accumulator, const struct wp_rank *rank)
{
    const struct wp_profile *profile = accumulator->selection->profile;
    const struct wp_kept_events *kept = accumulator->selection->kept;
    struct wp_slice calls = wp_calls_of_rank(profile, rank);
    int64_t first_ns, last_ns;
    if (calls.count == 0 || !rank->has_timeline ||
        !wp_rank_span(profile, rank, &first_ns, &last_ns))
        return;
    for (size_t i = calls.first; i < calls.first + calls.count; i++) {
        const struct wp_call *call = &profile->activity.calls.items[i];
        if (call->start_ns < first_ns && (!kept || kept->calls[i]))
            accumulator->stats->calls.items[call->name].start_up_ns +=
                (double)(WP_MIN(call->end_ns, first_ns) - call->start_ns);
    }
}

static void add_calls(struct accumulator *accumulator)
{
    const struct wp_activity *activity = accumulator->activity;
    const struct wp_kept_events *kept = accumulator->selection->kept;
    struct wp_graph_stats *graphs = &accumulator->stats->graphs;
    struct wp_host_row *rows = accumulator->stats->calls.items;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        double duration_ns = (double)(call->end_ns - call->start_ns);
        if (kept && !kept->calls[i])
            continue;
        wp_add_to_totals(&rows[call->name].totals, totals_of_one(duration_ns));
        rows[call->name].nested_ns += call->is_nested ? duration_ns : 0;
        graphs->captured_calls += call->is_captured ? 1 : 0;
        if (call->kind == WP_CALL_GRAPH_LAUNCH && !call->is_nested && !call->is_captured) {
            graphs->launches++;
            graphs->empty_launches += call->is_missing_work ? 1 : 0;
        }
    }
    for (size_t i = 0; i < activity->call_summaries.count; i++) {
        const struct wp_summary_row *row = &activity->call_summaries.items[i];
        if (!is_kept(accumulator, row))
            continue;
        wp_add_to_totals(&rows[row->subject].totals, row->totals);
        rows[row->subject].caused = (struct wp_caused){NAN, NAN, NAN};
    }
}

static struct wp_host_row *scope_row(const struct accumulator *accumulator, uint32_t kind,
                                     uint32_t name)
{
    _Static_assert(WP_SCOPE_KINDS == 3, "a new kind of scope needs rows of its own");
    struct wp_activity_stats *stats = accumulator->stats;
    return kind == WP_SCOPE_OPERATOR
               ? &stats->operators.items[name]
               : &stats->ranges.items[wp_shown_name(accumulator->selection->profile, name)];
}

/* Adds the GPU time of each range stack to its innermost range and its innermost operator. */
static void add_own_times(struct accumulator *accumulator, uint32_t *names)
{
    const struct wp_activity *activity = accumulator->activity;
    struct wp_activity_stats *stats = accumulator->stats;
    size_t count = activity->range_stacks.keys.count;
    stats->outside_ranges_ns = stats->gpu_ns;
    wp_innermost_names(activity, WP_SCOPE_RANGE, names);
    for (size_t s = 0; s < count; s++) {
        if (names[s] == WP_NONE)
            continue;
        scope_row(accumulator, WP_SCOPE_RANGE, names[s])->own_ns +=
            time_of(accumulator->by_range_stack[s]);
        stats->outside_ranges_ns -= time_of(accumulator->by_range_stack[s]);
    }
    wp_innermost_names(activity, WP_SCOPE_OPERATOR, names);
    for (size_t s = 0; s < count; s++)
        if (names[s] != WP_NONE)
            stats->operators.items[names[s]].own_ns += time_of(accumulator->by_range_stack[s]);
}

/* A scope inside one of its own name adds nothing: its work and its time are in that one's. */
static wp_status add_scopes(struct accumulator *accumulator, struct wp_arena *arena,
                            struct wp_error *err)
{
    const struct wp_activity *activity = accumulator->activity;
    const struct wp_kept_events *kept = accumulator->selection->kept;
    uint32_t *names = WP_NEW(arena, uint32_t, activity->range_stacks.keys.count);
    struct wp_recursion recursion;
    WP_TRY_ALLOC(names, err);
    WP_TRY(wp_find_recursion(accumulator->selection->profile, kept ? kept->scopes : NULL, arena,
                             &recursion, err));
    /* Around totals, the scopes have neither counts nor times of their own. */
    bool has_times = !accumulator->selection->profile->dispatches.totals;
    for (size_t i = 0; has_times && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if ((!kept || kept->scopes[i]) && !recursion.of_scopes[i])
            wp_add_to_totals(&scope_row(accumulator, scope->kind, scope->name)->totals,
                             totals_of_one((double)(scope->end_ns - scope->start_ns)));
    }
    add_own_times(accumulator, names);
    for (uint32_t s = (uint32_t)activity->range_stacks.keys.count; s-- > 0;) {
        const struct wp_range_stack *stack = wp_range_stack_at(activity, s);
        struct wp_caused caused = accumulator->by_range_stack[s];
        if (!recursion.of_range_stacks[s])
            wp_add_caused(&scope_row(accumulator, stack->kind, stack->name)->caused, caused);
        if (stack->outer != WP_NONE)
            wp_add_caused(&accumulator->by_range_stack[stack->outer], caused);
    }
    return WP_OK;
}

static int by_host_time(const void *left, const void *right)
{
    const struct wp_host_row *a = left;
    const struct wp_host_row *b = right;
    double a_ns = fmax(a->totals.total_ns - a->nested_ns, 0);
    double b_ns = fmax(b->totals.total_ns - b->nested_ns, 0);
    return a_ns != b_ns ? WP_ORDER(b_ns, a_ns) : strcmp(a->name, b->name);
}

static int by_gpu_time(const void *left, const void *right)
{
    double a_ns = time_of(((const struct wp_host_row *)left)->caused);
    double b_ns = time_of(((const struct wp_host_row *)right)->caused);
    return a_ns != b_ns ? WP_ORDER(b_ns, a_ns) : by_host_time(left, right);
}

static int by_own_gpu_time(const void *left, const void *right)
{
    double a_ns = ((const struct wp_host_row *)left)->own_ns;
    double b_ns = ((const struct wp_host_row *)right)->own_ns;
    return a_ns != b_ns ? WP_ORDER(b_ns, a_ns) : by_gpu_time(left, right);
}

/* Keeps the rows that are in use. At first there is a row for each name. */
static void compact(const struct wp_activity *activity, struct wp_host_rows *rows)
{
    for (size_t n = 0; n < activity->names.keys.count; n++) {
        struct wp_host_row row = rows->items[n];
        row.name = wp_intern_text(&activity->names, n);
        if (row.totals.count > 0 || time_of(row.caused) > 0)
            rows->items[rows->count++] = row;
    }
}

static void finish_rows(struct wp_host_rows *rows, int (*compare)(const void *, const void *))
{
    /* A filter can keep the GPU events of a range or call, and not the event itself. */
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].totals.count == 0)
            rows->items[i].totals = (struct wp_totals){NAN, NAN, NAN, NAN};
    wp_sort(rows->items, rows->count, sizeof *rows->items, compare);
}

/* A window, like a model's trace, begins in the middle of the run. */
static bool has_start(const struct wp_profile *profile, const struct wp_activity_stats *stats)
{
    return stats->operators.count == 0 && !wp_profile_note_on(profile, WP_NOTE_WINDOW);
}

static void add_allocations(const struct wp_selection *selection, struct wp_activity_stats *stats)
{
    const struct wp_activity *activity = &selection->profile->activity;
    stats->memory.bytes = stats->scratch.bytes = NAN;
    for (size_t i = 0; i < activity->allocations.count; i++) {
        const struct wp_allocation *allocation = &activity->allocations.items[i];
        struct wp_allocation_stats *sum = allocation->is_scratch ? &stats->scratch : &stats->memory;
        if (selection->kept && !selection->kept->allocations[i])
            continue;
        sum->count++;
        sum->total_ns += (double)(allocation->end_ns - allocation->start_ns);
        if (allocation->bytes != WP_NO_BYTES)
            sum->bytes = fmax(sum->bytes, 0) + (double)allocation->bytes;
    }
}

wp_status wp_sum_activity(const struct wp_selection *selection, struct wp_arena *arena,
                          struct wp_activity_stats *stats, struct wp_error *err)
{
    const struct wp_activity *activity = &selection->profile->activity;
    size_t names = activity->names.keys.count;
    *stats =
        (struct wp_activity_stats){.calls.items = WP_NEW(arena, struct wp_host_row, names),
                                   .ranges.items = WP_NEW(arena, struct wp_host_row, names),
                                   .operators.items = WP_NEW(arena, struct wp_host_row, names)};
    struct accumulator accumulator = {
        .selection = selection,
        .activity = activity,
        .stats = stats,
        .by_range_stack = WP_NEW(arena, struct wp_caused, activity->range_stacks.keys.count)};
    if (!stats->calls.items || !stats->ranges.items || !stats->operators.items ||
        !accumulator.by_range_stack)
        return wp_fail_memory(err);
    add_kernels(&accumulator);
    add_copies(&accumulator);
    add_calls(&accumulator);
    WP_TRY(add_scopes(&accumulator, arena, err));
    add_allocations(selection, stats);
    WP_TRY(wp_memory_peak(selection, arena, &stats->peak, err));
    compact(activity, &stats->ranges);
    compact(activity, &stats->operators);
    const struct wp_profile *profile = selection->profile;
    if (has_start(profile, stats))
        for (size_t r = 0; r < profile->ranks.count; r++)
            add_start_up(&accumulator, &profile->ranks.items[r]);
    compact(activity, &stats->calls);
    return WP_OK;
}

void wp_finish_activity(const struct wp_profile *profile, struct wp_activity_stats *stats)
{
    /* One rank alone may have seemed to have its start. */
    if (!has_start(profile, stats))
        for (size_t i = 0; i < stats->calls.count; i++)
            stats->calls.items[i].start_up_ns = 0;
    finish_copies(stats);
    finish_rows(&stats->calls, by_host_time);
    finish_rows(&stats->ranges, by_gpu_time);
    finish_rows(&stats->operators, by_own_gpu_time);
    wp_find_capacity(&profile->system, &stats->peak);
}

wp_status wp_activity_stats(const struct wp_selection *selection, struct wp_arena *arena,
                            struct wp_activity_stats *stats, struct wp_error *err)
{
    WP_TRY(wp_sum_activity(selection, arena, stats, err));
    wp_finish_activity(selection->profile, stats);
    return WP_OK;
}
