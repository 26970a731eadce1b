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

wp_status wp_offer_unlinked_work(struct wp_read_state *state, const struct wp_keyed *calls,
                                 size_t empty, bool *has_cleared, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    WP_ARRAY(struct wp_keyed) work = {0};
    bool is_sound = true;
    bool has_links = false;
    for (uint32_t d = 0; is_sound && d < all->count; d++) {
        int64_t start_ns = all->start_ns[d] == WP_NO_TIME ? WP_LATEST_NS : all->start_ns[d];
        has_links |= all->call[d] != WP_NONE;
        is_sound = !is_unlinked(profile, d) || wp_is_landmark(state, d) ||
                   WP_PUSH(&work, (struct wp_keyed){start_ns, d});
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
    /* Those that were dropped while reading count too, as the host may run far ahead. */
    size_t later = state->sieve ? state->sieve->later_unlinked : 0;
    for (size_t next = 0; later > 0 && clear_next(&profile->activity, calls, &next, WP_LATEST_NS);
         later--)
        *has_cleared = true;
    return is_sound ? WP_OK : wp_fail_memory(err);
}
