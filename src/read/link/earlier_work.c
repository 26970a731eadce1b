#include "read/link/earlier_work.h"

#include "model/selection.h"

static const int64_t LONG_WAIT_NS = 10000000;
static const double NEXT_TO_NOTHING = 0.01; /* of the wait */

static bool is_in_engine_step(const struct wp_profile *profile, uint32_t scope)
{
    const struct wp_scope *scopes = profile->activity.scopes.items;
    for (; scope != WP_NONE; scope = scopes[scope].outer)
        if (profile->markers[scopes[scope].name].role == WP_MARKS_STEP &&
            profile->markers[scopes[scope].name].batch != WP_NONE)
            return true;
    return false;
}

/* Returns the rank's first call that waits long for the GPU, or WP_NONE. */
static uint32_t first_long_wait(const struct wp_profile *profile, const struct wp_rank *rank)
{
    const struct wp_call *calls = profile->activity.calls.items;
    struct wp_slice own = wp_calls_of_rank(profile, rank);
    uint32_t first = WP_NONE;
    for (uint32_t i = (uint32_t)own.first; i < own.first + own.count; i++) {
        if (calls[i].end_ns - calls[i].start_ns < LONG_WAIT_NS ||
            (first != WP_NONE && calls[i].start_ns >= calls[first].start_ns))
            continue;
        struct wp_span name = profile->activity.names.keys.items[calls[i].name];
        if (calls[i].kind == WP_CALL_WAIT ||
            (wp_span_has(name, "Memcpy") && !wp_span_has(name, "Async")))
            first = i;
    }
    return first;
}

/* The recorded work that began before a wait ended. */
struct work {
    const struct wp_call *wait;
    double time_ns;
    uint32_t queue; /* of some that began in the first half of the wait or sooner; or WP_NONE */
};

static void add_event(struct work *work, int64_t start_ns, double duration_ns, uint32_t queue)
{
    if (start_ns == WP_NO_TIME || start_ns >= work->wait->end_ns)
        return;
    work->time_ns += duration_ns;
    if (start_ns - work->wait->start_ns < work->wait->end_ns - start_ns)
        work->queue = queue;
}

static struct work work_before(const struct wp_profile *profile, const struct wp_rank *rank,
                               const struct wp_call *wait)
{
    const struct wp_dispatches *all = &profile->dispatches;
    struct work work = {wait, 0, WP_NONE};
    for (size_t i = 0, d = rank->dispatches.first; i < rank->dispatches.count; i++, d++)
        add_event(&work, all->start_ns[d], all->duration_ns[d], all->queue[d]);
    for (size_t i = 0; i < rank->copies.count; i++) {
        const struct wp_copy *copy = &profile->activity.copies.items[rank->copies.first + i];
        add_event(&work, copy->start_ns, (double)(copy->end_ns - copy->start_ns), copy->queue);
    }
    return work;
}

static wp_status note_wait(struct wp_profile *profile, const char *call, int64_t wait_ns,
                           struct wp_error *err)
{
    return wp_profile_note(profile, err, WP_NOTE_EARLIER_WORK,
                           "The first step waits %.0f ms in %.60s for GPU work that the trace "
                           "lacks, most likely that of the step before; that time is not idle.",
                           (double)wait_ns / 1e6, call);
}

wp_status wp_mark_earlier_work(struct wp_profile *profile, struct wp_error *err)
{
    struct wp_activity *activity = &profile->activity;
    const struct wp_digests *digests = &profile->digests;
    if (digests->earlier_wait_call && digests->lacks_kernels)
        return wp_fail(err, WP_ERR_UNAVAILABLE, "only some ranks lack kernels");
    if (digests->earlier_wait_call)
        return note_wait(profile, digests->earlier_wait_call, digests->earlier_wait_ns, err);
    /* Where kernels are known to be missing, those may be what the host waits for. */
    if (!profile->markers || activity->unrecorded_intervals.count > 0)
        return WP_OK;
    const struct wp_call *longest = NULL;
    for (size_t r = 0; r < profile->ranks.count; r++) {
        struct wp_rank *rank = &profile->ranks.items[r];
        rank->unrecorded_intervals.first = activity->unrecorded_intervals.count;
        bool has_beginning = !wp_is_among_dropped(profile, rank, INT64_MIN, INT64_MIN);
        uint32_t call =
            rank->has_timeline && has_beginning ? first_long_wait(profile, rank) : WP_NONE;
        if (call == WP_NONE || !is_in_engine_step(profile, activity->calls.items[call].scope))
            continue;
        const struct wp_call *wait = &activity->calls.items[call];
        struct work work = work_before(profile, rank, wait);
        /* With no work before it, the wait is no part of the wall time anyway. */
        if (work.queue == WP_NONE ||
            !(work.time_ns < NEXT_TO_NOTHING * (double)(wait->end_ns - wait->start_ns)))
            continue;
        struct wp_unrecorded_interval interval = {wait->start_ns, wait->end_ns, call, work.queue};
        WP_TRY_ALLOC(WP_PUSH(&activity->unrecorded_intervals, interval), err);
        rank->unrecorded_intervals.count = 1;
        if (!longest || wait->end_ns - wait->start_ns > longest->end_ns - longest->start_ns)
            longest = wait;
    }
    if (!longest)
        return WP_OK;
    return note_wait(profile, wp_intern_text(&activity->names, longest->name),
                     longest->end_ns - longest->start_ns, err);
}
