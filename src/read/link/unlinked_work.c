#include "read/link/unlinked_work.h"

#include <stdlib.h>

#include "read/sink/sieve.h"

/* Some profilers give the kernels of a graph the ids of the calls that were captured into it. */
static bool is_unlinked(const struct wp_profile *profile, size_t dispatch)
{
    uint32_t call = profile->dispatches.call[dispatch];
    if (call != WP_NONE)
        return profile->activity.calls.items[call].is_captured;
    uint32_t kernel = wp_launch_config_of(profile, dispatch)->kernel;
    return !wp_starts_with(wp_intern_text(&profile->kernels, kernel), WP_RUNTIME_KERNEL_PREFIX);
}

/* Clears the mark of the first call from `*next` on that has it, if that began by `limit_ns`. */
static bool clear_next(struct wp_activity *activity, const struct wp_keyed *calls, size_t *next,
                       int64_t limit_ns)
{
    for (; *next < activity->calls.count && calls[*next].key <= limit_ns; ++*next) {
        struct wp_call *call = &activity->calls.items[calls[*next].index];
        if (call->is_missing_work) {
            call->is_missing_work = false;
            return true;
        }
    }
    return false;
}

/* A launch since the last wait is likelier than an older one, whose work that wait has seen end. */
static bool offer(struct wp_activity *activity, const struct wp_keyed *calls,
                  const struct wp_keyed *work, size_t count)
{
    size_t old = 0;
    size_t recent = 0;
    size_t passed = 0;
    bool has_cleared = false;
    for (size_t i = 0; i < count; i++) {
        for (; passed < activity->calls.count; passed++) {
            const struct wp_call *call = &activity->calls.items[calls[passed].index];
            if ((call->kind == WP_CALL_WAIT ? call->end_ns : call->start_ns) > work[i].key)
                break;
            recent = call->kind == WP_CALL_WAIT ? WP_MAX(recent, passed) : recent;
        }
        has_cleared |= clear_next(activity, calls, &recent, work[i].key) ||
                       clear_next(activity, calls, &old, work[i].key);
    }
    return has_cleared;
}

/*
 * Returns the start of the last launch by which all are sure to get a kernel. Which launch a kernel
 * is taken for does not change how many are left waiting, and at times that is none.
 */
static int64_t last_served_ns(struct wp_loose_ends *loose)
{
    const int64_t *launches = loose->launches.items;
    if (!loose->has_links && loose->kernels.count >= loose->launches.count)
        return INT64_MAX;
    wp_sort(loose->launches.items, loose->launches.count, sizeof(int64_t), wp_by_start);
    wp_sort(loose->kernels.items, loose->kernels.count, sizeof(int64_t), wp_by_start);
    int64_t last_ns = INT64_MIN;
    size_t begun = 0;
    size_t served = 0;
    for (size_t k = 0; k < loose->kernels.count; k++) {
        while (begun < loose->launches.count && launches[begun] <= loose->kernels.items[k])
            begun++;
        if (served < begun && ++served == begun)
            last_ns = launches[begun - 1];
    }
    return last_ns;
}

/*
 * What was dropped while reading takes part in the pairing. So a launch is only judged if it gets a
 * kernel however they are paired, or if none follows it.
 */
static wp_status offer_in_part(struct wp_read_state *state, bool *has_cleared, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    struct wp_loose_ends *loose = &state->sieve->loose;
    /* The processes of one file share the sieve, whose lists do not keep them apart. */
    bool is_shared = state->only_process != NULL;
    bool has_captured_work = false;
    for (size_t d = 0; d < all->count; d++) {
        if (all->call[d] == WP_NONE || !is_unlinked(profile, d))
            continue;
        has_captured_work = true;
        WP_TRY_ALLOC(is_shared || all->start_ns[d] == WP_NO_TIME ||
                         WP_PUSH(&loose->kernels, all->start_ns[d]),
                     err);
    }
    int64_t served_ns = is_shared ? INT64_MIN : last_served_ns(loose);
    /* No kernel begins after this that could be offered. */
    int64_t last_ns = INT64_MIN;
    for (size_t k = 0; k < loose->kernels.count; k++)
        last_ns = WP_MAX(last_ns, loose->has_links ? loose->kernels.items[k] : INT64_MAX);
    for (size_t i = 0; i < profile->activity.calls.count; i++) {
        struct wp_call *call = &profile->activity.calls.items[i];
        if (!call->is_missing_work)
            continue;
        if (call->start_ns > served_ns && (call->start_ns <= last_ns || has_captured_work))
            return wp_fail_unsiftable(state, err);
        call->is_missing_work = call->start_ns > served_ns;
        *has_cleared |= !call->is_missing_work;
    }
    return WP_OK;
}

wp_status wp_offer_unlinked_work(struct wp_read_state *state, const struct wp_keyed *calls,
                                 size_t empty, bool *has_cleared, struct wp_error *err)
{
    *has_cleared = false;
    if (state->sieve)
        return state->sieve->all->has_surveyed ? offer_in_part(state, has_cleared, err) : WP_OK;
    struct wp_profile *profile = state->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    WP_ARRAY(struct wp_keyed) work = {0};
    bool is_sound = true;
    bool has_links = false;
    for (uint32_t d = 0; is_sound && d < all->count; d++) {
        int64_t start_ns = all->start_ns[d] == WP_NO_TIME ? WP_LATEST_NS : all->start_ns[d];
        has_links |= all->call[d] != WP_NONE;
        is_sound = !is_unlinked(profile, d) || WP_PUSH(&work, (struct wp_keyed){start_ns, d});
    }
    /* Beside kernels that name their calls, one with no start is from another pass. */
    size_t kept = 0;
    for (size_t i = 0; i < work.count; i++)
        if (!has_links || work.items[i].key != WP_LATEST_NS)
            work.items[kept++] = work.items[i];
    work.count = kept;
    /* With no link at all, nothing shows that calls and kernels have one clock. */
    for (size_t i = 0; !has_links && work.count >= empty && i < work.count; i++)
        work.items[i].key = WP_LATEST_NS;
    is_sound = is_sound && (work.count == 0 || wp_sort_keyed(work.items, work.count));
    *has_cleared = is_sound && offer(&profile->activity, calls, work.items, work.count);
    free(work.items);
    return is_sound ? WP_OK : wp_fail_memory(err);
}
