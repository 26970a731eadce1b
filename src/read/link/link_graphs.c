#include "read/link/link_graphs.h"

#include <stdlib.h>

#include "read/link/unlinked_work.h"

/* The launches that have no kernel. */
struct missing {
    size_t launches, graphs; /* in the time for which kernels were recorded */
    size_t at_edges;
    bool has_unlinked; /* some others may have kernels that do not name them */
};

/* A capture may take in the launches of any thread, as that of a backward pass does. */
struct wp_captures wp_mark_captures(struct wp_activity *activity, const struct wp_keyed *calls)
{
    struct wp_captures found = {0};
    size_t open_captures = 0;
    /* An end that comes first closes a capture that was open when the recording began. */
    for (size_t i = 0; i < activity->calls.count; i++) {
        uint8_t kind = activity->calls.items[calls[i].index].kind;
        if (kind == WP_CALL_BEGIN_CAPTURE || kind == WP_CALL_END_CAPTURE) {
            open_captures = kind == WP_CALL_END_CAPTURE ? 1 : 0;
            break;
        }
    }
    for (size_t i = 0; i < activity->calls.count; i++) {
        struct wp_call *call = &activity->calls.items[calls[i].index];
        if (call->is_nested)
            continue;
        open_captures += call->kind == WP_CALL_BEGIN_CAPTURE ? 1 : 0;
        open_captures -= call->kind == WP_CALL_END_CAPTURE && open_captures > 0 ? 1 : 0;
        if (!wp_is_launch(call))
            continue;
        call->is_captured |= open_captures > 0;
        call->is_missing_work = !call->is_captured && !call->has_work;
        found.has_captured_work |= call->is_captured && call->has_work;
        found.empty_launches += call->is_missing_work ? 1 : 0;
    }
    return found;
}

/*
 * Counts the launches without kernels. Those before the first and after the last launch that has
 * work lie at the edges of the recording, and lose the mark if they are of graphs. That does not
 * hold where no graph has any kernels, which shows a profiler that drops them.
 */
static void count_missing(struct wp_profile *profile, const struct wp_keyed *calls,
                          struct missing *missing)
{
    struct wp_activity *activity = &profile->activity;
    size_t first = SIZE_MAX;
    size_t last = 0;
    bool records_graphs = false;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[calls[i].index];
        bool has_run = wp_is_launch(call) && !call->is_nested && !call->is_captured;
        if (!call->has_work && (!has_run || call->is_missing_work))
            continue;
        first = WP_MIN(first, i);
        last = i;
        records_graphs |= call->kind == WP_CALL_GRAPH_LAUNCH;
    }
    bool is_other_period = first == SIZE_MAX && profile->dispatches.count > 0;
    for (size_t i = 0; i < activity->calls.count; i++) {
        struct wp_call *call = &activity->calls.items[calls[i].index];
        bool is_graph = call->kind == WP_CALL_GRAPH_LAUNCH;
        if (!call->is_missing_work)
            continue;
        if ((i < first || i > last) && (!is_graph || records_graphs || is_other_period)) {
            missing->at_edges++;
            call->is_missing_work = !is_graph;
        } else {
            ++*(is_graph ? &missing->graphs : &missing->launches);
        }
    }
}

/* The start and the queue of the earliest among some GPU events. */
struct first_event {
    int64_t start_ns;
    uint32_t queue;
};

static void offer(struct first_event *first, int64_t start_ns, uint32_t queue)
{
    if (start_ns != WP_NO_TIME && start_ns < first->start_ns)
        *first = (struct first_event){start_ns, queue};
}

/* Finds the earliest GPU event of each call. */
static void find_first_events(const struct wp_profile *profile, struct first_event *firsts)
{
    const struct wp_activity *activity = &profile->activity;
    const struct wp_dispatches *all = &profile->dispatches;
    for (size_t i = 0; i < activity->calls.count; i++)
        firsts[i].start_ns = INT64_MAX;
    for (size_t d = 0; d < all->count; d++)
        if (all->call[d] != WP_NONE)
            offer(&firsts[all->call[d]], all->start_ns[d], all->queue[d]);
    for (size_t i = 0; i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        if (copy->call != WP_NONE)
            offer(&firsts[copy->call], copy->start_ns, copy->queue);
    }
}

/*
 * A graph's kernels ran after its launch, and before the thread's next wait returned or its next
 * GPU event began. Going backwards in time, each thread's next such moment is at hand.
 */
static wp_status add_unrecorded_intervals(struct wp_read_state *state, const struct wp_keyed *calls,
                                          struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    struct wp_activity *activity = &profile->activity;
    struct first_event *firsts = WP_NEW(&state->scratch, struct first_event, activity->calls.count);
    struct first_event *nexts =
        WP_NEW(&state->scratch, struct first_event, activity->threads.keys.count);
    WP_TRY_ALLOC(firsts && nexts, err);
    find_first_events(profile, firsts);
    for (size_t t = 0; t < activity->threads.keys.count; t++)
        nexts[t] = (struct first_event){INT64_MAX, profile->dispatches.queue[0]};
    for (size_t i = 0; i < activity->calls.count; i++)
        if (firsts[calls[i].index].start_ns != INT64_MAX)
            nexts[activity->calls.items[calls[i].index].thread].queue =
                firsts[calls[i].index].queue;

    for (size_t i = activity->calls.count; i-- > 0;) {
        const struct wp_call *call = &activity->calls.items[calls[i].index];
        struct first_event *next = &nexts[call->thread];
        if (firsts[calls[i].index].start_ns != INT64_MAX)
            offer(next, firsts[calls[i].index].start_ns, firsts[calls[i].index].queue);
        if (call->kind == WP_CALL_WAIT && !call->is_nested)
            offer(next, call->end_ns, next->queue);
        if (call->kind != WP_CALL_GRAPH_LAUNCH || !call->is_missing_work)
            continue;
        int64_t end_ns =
            next->start_ns == INT64_MAX ? call->end_ns : WP_MAX(next->start_ns, call->start_ns);
        if (!WP_PUSH(&activity->unrecorded_intervals,
                     (struct wp_unrecorded_interval){call->start_ns, end_ns, calls[i].index,
                                                     next->queue}))
            return wp_fail_memory(err);
    }
    return WP_OK;
}

static const char *advice_on_graphs(const struct wp_system *system)
{
    if (strcmp(wp_system_fact(system, "gpu_vendor"), "NVIDIA") == 0)
        return "Nsight Systems records them with --cuda-graph-trace=node.";
    return strcmp(wp_system_fact(system, "runtime"), "HIP") == 0
               ? "If those graphs had kernels and ran to their end, record them with rocprofv3."
               : "Some ROCm releases drop them: record with a newer one, or with graphs turned "
                 "off.";
}

static wp_status note_missing(struct wp_read_state *state, struct missing missing,
                              struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    if (missing.graphs > 0)
        WP_TRY(wp_profile_note(
            profile, err, WP_NOTE_MISSING_GRAPH_KERNELS,
            "The kernels of %s%zu graph launch%s are missing from the trace; that time is "
            "unknown, not idle. %s",
            missing.has_unlinked ? "at least " : "", missing.graphs,
            missing.graphs == 1 ? "" : "es", advice_on_graphs(&profile->system)));
    size_t count = missing.launches + missing.at_edges;
    if (count == 0 || profile->dispatches.count == 0)
        return WP_OK;
    return wp_profile_note(
        profile, err, WP_NOTE_MISSING_KERNELS, "%s%zu launch call%s no kernel in the trace%s",
        missing.has_unlinked ? "At least " : "", count, count == 1 ? " has" : "s have",
        missing.launches > 0
            ? ": filtered out, or lost. The GPU may have been less idle than it seems."
            : ", as the recording of kernels began later or ended sooner than that of calls.");
}

/* Counters are mostly collected for chosen kernels only, so their files lack none. */
static bool should_have_all_kernels(const struct wp_read_state *state)
{
    return state->passes.count == 0 || state->passes.items->role == WP_FILE_TRACE;
}

static wp_status explain_empty_launches(struct wp_read_state *state, const struct wp_keyed *calls,
                                        size_t empty, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    struct wp_activity *activity = &profile->activity;
    struct missing missing = {0};
    if (!should_have_all_kernels(state) || state->summaries.count > 0) {
        for (size_t i = 0; i < activity->calls.count; i++)
            activity->calls.items[i].is_missing_work = false;
        return WP_OK;
    }
    WP_TRY(wp_offer_unlinked_work(state, calls, empty, &missing.has_unlinked, err));
    count_missing(profile, calls, &missing);
    if (missing.graphs > 0 && profile->dispatches.count > 0)
        WP_TRY(add_unrecorded_intervals(state, calls, err));
    /* Our own tracer counts what it has lost, and says why. */
    if (wp_system_runs_opencl(&profile->system))
        return WP_OK;
    /* If plain launches have no kernels either, kernels were not traced. */
    if (profile->dispatches.count == 0 && missing.launches + missing.at_edges > 0)
        return WP_OK;
    return note_missing(state, missing, err);
}

wp_status wp_link_graphs(struct wp_read_state *state, const struct wp_keyed *calls,
                         struct wp_captures captures, struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    if (captures.empty_launches > 0)
        WP_TRY(explain_empty_launches(state, calls, captures.empty_launches, err));
    /* A launch with kernels of its own may have gone to a stream that was not being captured. */
    for (size_t i = 0; captures.has_captured_work && i < activity->calls.count; i++)
        if (activity->calls.items[i].has_work)
            activity->calls.items[i].is_captured = false;
    return WP_OK;
}
