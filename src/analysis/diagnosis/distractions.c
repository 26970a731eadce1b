#include "analysis/diagnosis/distractions.h"

#include "analysis/diagnosis/gaps.h"

static bool distracts(const struct wp_host_meaning *task)
{
    return task && task->holds_in_gaps[0] && !task->is_dispatching;
}

wp_status wp_find_distractions(const struct wp_host *host, wp_distractions *found,
                               struct wp_error *err)
{
    const struct wp_activity *activity = &host->profile->activity;
    for (size_t i = 0; i < activity->frames.count; i++) {
        const struct wp_python_frame *frame = &activity->frames.items[i];
        if (distracts(host->functions.items[frame->name].task))
            WP_TRY_ALLOC(WP_PUSH(found, (struct wp_distraction){frame->start_ns, frame->end_ns}),
                         err);
    }
    bool has_any = false;
    for (size_t n = 0; n < activity->names.keys.count; n++)
        has_any |= distracts(host->tasks_of_names[n]);
    for (size_t i = 0; has_any && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        if (distracts(host->tasks_of_names[scope->name]))
            WP_TRY_ALLOC(WP_PUSH(found, (struct wp_distraction){scope->start_ns, scope->end_ns}),
                         err);
    }
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (distracts(host->tasks_of_names[call->name]) || wp_manages_memory(activity, call))
            WP_TRY_ALLOC(WP_PUSH(found, (struct wp_distraction){call->start_ns, call->end_ns}),
                         err);
    }
    wp_sort(found->items, found->count, sizeof *found->items, wp_by_start);
    for (size_t i = 1; i < found->count; i++)
        found->items[i].reach_ns = WP_MAX(found->items[i].reach_ns, found->items[i - 1].reach_ns);
    return WP_OK;
}

bool wp_is_distracted(const wp_distractions *all, int64_t from_ns, int64_t to_ns)
{
    size_t begun = wp_begun_by(all->items, all->count, sizeof *all->items, to_ns - 1);
    return begun > 0 && all->items[begun - 1].reach_ns > from_ns;
}
