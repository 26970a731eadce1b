#include "model/selection.h"

#include <math.h>

const char *wp_grouping_heading(enum wp_grouping by)
{
    static const char *const headings[WP_GROUPINGS] = {
        [WP_BY_KERNEL] = "Kernel",     [WP_BY_SHAPE] = "Kernel",  [WP_BY_RANGE] = "Range",
        [WP_BY_OPERATOR] = "Operator", [WP_BY_MODULE] = "Module", [WP_BY_LINE] = "Line",
        [WP_BY_CLASS] = "Class"};
    return headings[by];
}

struct group_key {
    uint64_t grid;
    uint32_t kernel, workgroup;
};

/* Gives each selected launch config the number of its group. */
static wp_status number_by_config(const struct wp_selection *selection, enum wp_grouping by,
                                  uint32_t *of_config, size_t *count, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct wp_intern keys = {0};
    bool failed = false;
    memset(of_config, 0xff, profile->launch_configs.keys.count * sizeof *of_config);
    size_t unseen = profile->launch_configs.keys.count;
    for (size_t i = 0; i < selection->count && unseen > 0 && !failed; i++) {
        uint32_t id = profile->dispatches.config[wp_selected(selection, i)];
        if (of_config[id] != WP_NONE)
            continue;
        const struct wp_launch_config *launch = wp_launch_config_at(profile, id);
        struct group_key key = {.kernel = launch->kernel};
        if (by == WP_BY_SHAPE)
            key = (struct group_key){launch->grid, launch->kernel, launch->workgroup};
        of_config[id] = wp_intern_add(&keys, WP_BYTES_OF(key));
        failed = of_config[id] == WP_NONE;
        unseen--;
    }
    *count = keys.keys.count;
    wp_intern_free(&keys);
    return failed ? wp_fail_memory(err) : WP_OK;
}

void wp_name_range_stacks(const struct wp_activity *activity, uint32_t *names)
{
    enum wp_scope_kind grouped_by = WP_SCOPE_OPERATOR;
    for (size_t i = 0; i < activity->scopes.count; i++)
        if (wp_stack_kind(&activity->scopes.items[i]) == WP_SCOPE_RANGE)
            grouped_by = WP_SCOPE_RANGE;
    wp_innermost_names(activity, grouped_by, names);
}

/* Gives each selected dispatch the number of its group. */
static wp_status number_by_range(const struct wp_selection *selection, uint32_t *of_dispatch,
                                 struct wp_arena *arena, struct wp_groups *groups,
                                 struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    size_t name_count = profile->activity.names.keys.count;
    uint32_t *name_of_range_stack =
        WP_NEW(arena, uint32_t, profile->activity.range_stacks.keys.count);
    uint32_t *of_name = WP_NEW(arena, uint32_t, name_count + 1); /* each group's number plus one */
    const char **names = WP_NEW(arena, const char *, name_count + 1);
    WP_TRY_ALLOC(name_of_range_stack && of_name && names, err);
    wp_name_range_stacks(&profile->activity, name_of_range_stack);
    for (size_t s = 0; s < profile->activity.range_stacks.keys.count; s++)
        name_of_range_stack[s] = wp_shown_name(profile, name_of_range_stack[s]);
    for (size_t i = 0; i < selection->count; i++) {
        size_t dispatch = wp_selected(selection, i);
        uint32_t range_stack =
            profile->dispatches.range_stack ? profile->dispatches.range_stack[dispatch] : WP_NONE;
        size_t name = range_stack == WP_NONE ? name_count
                                             : WP_MIN(name_of_range_stack[range_stack], name_count);
        if (of_name[name] == 0) {
            names[groups->count++] =
                name < name_count ? wp_intern_text(&profile->activity.names, name) : "(no range)";
            of_name[name] = (uint32_t)groups->count;
        }
        of_dispatch[dispatch] = of_name[name] - 1;
    }
    groups->names = names;
    return WP_OK;
}

enum {
    AHEAD = 16 /* members that are fetched before they are written */
};

/* The selection is cut into a share for each thread, whose members follow those of the last. */
struct filling {
    const struct wp_selection *selection;
    const uint32_t *of_dispatch, *of_config;
    size_t share_count, stride;
    uint32_t *ends; /* by share and group: first the number of members, then the next one's place */
    uint32_t *members; /* NULL while they are counted */
};

static wp_status fill_share(void *user_data, size_t worker, size_t share, struct wp_error *err)
{
    const struct filling *filling = user_data;
    const struct wp_selection selection = *filling->selection;
    const uint32_t *configs = selection.profile->dispatches.config;
    const uint32_t *of_dispatch = filling->of_dispatch;
    const uint32_t *of_config = filling->of_config;
    uint32_t *ends = filling->ends + share * filling->stride;
    uint32_t *members = filling->members;
    size_t end = selection.count * (share + 1) / filling->share_count;
    (void)worker, (void)err;
    for (size_t i = selection.count * share / filling->share_count; i < end; i++) {
        size_t dispatch = wp_selected(&selection, i);
        size_t place = ends[of_dispatch ? of_dispatch[dispatch] : of_config[configs[dispatch]]]++;
        if (!members)
            continue;
        members[place] = (uint32_t)dispatch;
        /* The hardware prefetcher follows a few groups by itself, but not thousands. */
        __builtin_prefetch(members + place + AHEAD, 1, 1);
    }
    return WP_OK;
}

static wp_status fill_groups(const struct wp_selection *selection, const uint32_t *of_dispatch,
                             size_t threads, struct wp_arena *arena, struct wp_groups *groups,
                             struct wp_error *err)
{
    const size_t dispatches_for_a_thread = 50000;
    size_t shares =
        WP_MIN(threads, selection->count / (dispatches_for_a_thread + groups->count) + 1);
    struct filling filling = {.selection = selection,
                              .of_dispatch = of_dispatch,
                              .of_config = groups->of_config,
                              .share_count = shares,
                              .stride = groups->count + WP_THREADS_APART / sizeof(uint32_t)};
    struct wp_selection *parts = WP_NEW(arena, struct wp_selection, groups->count);
    uint32_t *members = WP_NEW(arena, uint32_t, selection->count + AHEAD);
    filling.ends = WP_NEW(arena, uint32_t, shares * filling.stride);
    WP_TRY_ALLOC(parts && members && filling.ends, err);

    WP_TRY(wp_parallel_for(shares, shares, fill_share, &filling, err));
    uint32_t used = 0;
    for (size_t g = 0; g < groups->count; g++) {
        uint32_t first = used;
        for (size_t share = 0; share < shares; share++) {
            uint32_t *end = &filling.ends[share * filling.stride + g];
            used += *end;
            *end = used - *end;
        }
        parts[g] = (struct wp_selection){selection->profile, members + first, used - first, NULL};
    }
    filling.members = members;
    groups->parts = parts;
    return wp_parallel_for(shares, shares, fill_share, &filling, err);
}

wp_status wp_group(const struct wp_selection *selection, enum wp_grouping by,
                   struct wp_arena *arena, struct wp_groups *groups, struct wp_error *err)
{
    return wp_group_on_threads(selection, by, 1, arena, groups, err);
}

wp_status wp_group_on_threads(const struct wp_selection *selection, enum wp_grouping by,
                              size_t threads, struct wp_arena *arena, struct wp_groups *groups,
                              struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    uint32_t *of_dispatch = NULL;
    uint32_t *of_config = NULL;
    *groups = (struct wp_groups){0};
    if (by == WP_BY_RANGE) {
        WP_TRY_ALLOC(of_dispatch = WP_NEW(arena, uint32_t, profile->dispatches.count), err);
        WP_TRY(number_by_range(selection, of_dispatch, arena, groups, err));
    } else {
        WP_TRY_ALLOC(of_config = WP_NEW(arena, uint32_t, profile->launch_configs.keys.count), err);
        WP_TRY(number_by_config(selection, by, of_config, &groups->count, err));
    }
    groups->of_config = of_config;
    return fill_groups(selection, of_dispatch, threads, arena, groups, err);
}

wp_status wp_fill_groups(const struct wp_selection *selection, const uint32_t *of_dispatch,
                         struct wp_arena *arena, struct wp_groups *groups, struct wp_error *err)
{
    return fill_groups(selection, of_dispatch, 1, arena, groups, err);
}

/* Returns false, with nothing written, if the pass has none of these dispatches. */
static bool load_from_pass(enum wp_simd simd, const struct wp_selection *selection,
                           const struct wp_counter_source *source, size_t first, size_t count,
                           double *values)
{
    const struct wp_pass *pass = &selection->profile->passes.items[source->pass];
    size_t lowest = wp_selected(selection, first);
    size_t highest = wp_selected(selection, first + count - 1);
    size_t end = pass->first_dispatch + pass->dispatch_count;
    if (highest < pass->first_dispatch || lowest >= end)
        return false;
    size_t span = highest - lowest + 1;
    if (!pass->rows && span <= 2 * count && lowest >= pass->first_dispatch && highest < end) {
        /* Where few are left out, reading those too is faster than going around them. */
        double all[2 * WP_MAX_LOADED];
        wp_store_load(simd, &pass->store, source->column, lowest - pass->first_dispatch, span,
                      span == count ? values : all);
        for (size_t i = 0; span > count && i < count; i++)
            values[i] = all[selection->dispatches[first + i] - lowest];
        return true;
    }
    uint32_t rows[WP_MAX_LOADED];
    for (size_t i = 0; i < count; i++) {
        size_t at = wp_selected(selection, first + i) - pass->first_dispatch;
        if (at >= pass->dispatch_count)
            rows[i] = WP_NONE;
        else
            rows[i] = pass->rows ? pass->rows[at] : (uint32_t)at;
    }
    wp_store_gather(&pass->store, source->column, rows, count, values);
    return true;
}

static bool has_gaps(const double *values, size_t count)
{
    int gaps = 0;
    for (size_t i = 0; i < count; i++)
        gaps |= isnan(values[i]);
    return gaps != 0;
}

void wp_load_counter(enum wp_simd simd, const struct wp_selection *selection,
                     const struct wp_counter_source *source, size_t first, size_t count,
                     double *values)
{
    while (source && !load_from_pass(simd, selection, source, first, count, values))
        source = source->next;
    if (!source) {
        for (size_t i = 0; i < count; i++)
            values[i] = NAN;
        return;
    }
    bool is_unfinished = source->next && has_gaps(values, count);
    while (is_unfinished && (source = source->next)) {
        double others[WP_MAX_LOADED];
        if (!load_from_pass(simd, selection, source, first, count, others))
            continue;
        for (size_t i = 0; i < count; i++)
            values[i] = isnan(values[i]) ? others[i] : values[i];
        is_unfinished = has_gaps(values, count);
    }
}

bool wp_any_has_counters(const struct wp_selection *selection)
{
    for (size_t i = 0; i < selection->count; i++)
        if (wp_has_counters(selection->profile, wp_selected(selection, i)))
            return true;
    return false;
}

const struct wp_stretch *wp_selected_stretches(const struct wp_selection *selection,
                                               struct wp_arena *arena)
{
    const struct wp_activity *activity = &selection->profile->activity;
    const struct wp_kept_events *kept = selection->kept;
    struct wp_stretch *all = WP_NEW(arena, struct wp_stretch, activity->threads.keys.count);
    for (size_t t = 0; all && t < activity->threads.keys.count; t++)
        all[t] = kept ? WP_NO_STRETCH : (struct wp_stretch){INT64_MIN, INT64_MAX};
    for (size_t i = 0; all && kept && i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (!kept->calls[i])
            continue;
        /* An operator allocates its result before it launches. */
        int64_t start_ns = call->start_ns;
        if (call->scope != WP_NONE && activity->scopes.items[call->scope].kind == WP_SCOPE_OPERATOR)
            start_ns = activity->scopes.items[call->scope].start_ns;
        wp_widen_stretch(&all[call->thread], start_ns, call->end_ns);
    }
    return all;
}

size_t wp_selected_before(const struct wp_selection *selection, size_t dispatch)
{
    size_t low = 0;
    for (size_t high = selection->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (wp_selected(selection, middle) < dispatch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
