#include "read/roles.h"

#include "model/selection.h"
#include "read/link/earlier_work.h"
#include "read/link/numbered_ranges.h"

/* Tells for each name of a call or scope whether it is known as one for this subject. */
static bool *mark_names(const struct wp_profile *profile, const struct wp_known_names *known,
                        enum wp_name_subject subject, struct wp_arena *arena, bool *has_any)
{
    const struct wp_intern *names = &profile->activity.names;
    bool *marks = WP_NEW(arena, bool, names->keys.count);
    *has_any = false;
    for (size_t n = 0; marks && n < names->keys.count; n++) {
        marks[n] = wp_known_name(known, subject, names->keys.items[n]) != NULL;
        *has_any |= marks[n];
    }
    return marks;
}

static bool names_collective(const struct wp_profile *profile, uint32_t set)
{
    return set != WP_NO_ATTRIBUTES &&
           wp_attribute_find(&profile->attributes, set, WP_KEY_COLLECTIVE) != NULL;
}

/* Goes by the dispatch's own arguments, and by the call and the innermost scope that launched it.
 */
static bool is_said_to_communicate(const struct wp_profile *profile, const bool *is_launcher,
                                   size_t d)
{
    const struct wp_dispatches *all = &profile->dispatches;
    const struct wp_activity *activity = &profile->activity;
    if ((all->attributes && names_collective(profile, all->attributes[d])) ||
        (all->call && all->call[d] != WP_NONE &&
         is_launcher[activity->calls.items[all->call[d]].name]))
        return true;
    /* Without its call, a kernel is in the scopes that were open when it ran, which may be any. */
    if (!all->scope || all->scope[d] == WP_NONE || !all->call || all->call[d] == WP_NONE)
        return false;
    const struct wp_scope *scope = &activity->scopes.items[all->scope[d]];
    return is_launcher[scope->name] || names_collective(profile, scope->attributes);
}

static bool may_have_lost_launcher(const struct wp_profile *profile, size_t d)
{
    const struct wp_dispatches *all = &profile->dispatches;
    if (!profile->kept_times || all->start_ns[d] == WP_NO_TIME)
        return false;
    size_t rank = wp_rank_index(profile, wp_queue_of(profile, d)->rank);
    return wp_is_among_dropped(profile, &profile->ranks.items[rank], all->start_ns[d],
                               wp_dispatch_end(all, d));
}

/*
 * Gives for each kernel how many more of its dispatches are said to communicate than are not. A
 * collective may launch a general kernel too, as for a copy, and most of those run elsewhere.
 */
static wp_status count_votes(const struct wp_profile *profile, const struct wp_known_names *known,
                             struct wp_arena *arena, int64_t **votes, struct wp_error *err)
{
    bool has_launchers;
    const bool *is_launcher =
        mark_names(profile, known, WP_NAME_OF_LAUNCHER, arena, &has_launchers);
    *votes = WP_NEW(arena, int64_t, profile->kernels.keys.count);
    WP_TRY_ALLOC(is_launcher && *votes, err);
    if (!has_launchers && profile->attributes.sets.keys.count == 0)
        return WP_OK;
    for (size_t d = 0; d < profile->dispatches.count; d++)
        if (is_said_to_communicate(profile, is_launcher, d))
            (*votes)[wp_launch_config_of(profile, d)->kernel]++;
        else if (!may_have_lost_launcher(profile, d))
            (*votes)[wp_launch_config_of(profile, d)->kernel]--;
    return WP_OK;
}

static wp_status find_markers(struct wp_profile *profile, const struct wp_known_names *known,
                              struct wp_error *err)
{
    const struct wp_intern *names = &profile->activity.names;
    struct wp_step_marker *markers =
        WP_NEW(&profile->arena, struct wp_step_marker, names->keys.count);
    WP_TRY_ALLOC(markers, err);
    for (size_t n = 0; n < names->keys.count; n++) {
        markers[n] = wp_known_marker(known, names->keys.items[n]);
        if (markers[n].role >= WP_MARKS_STEP && markers[n].role <= WP_MARKS_END)
            profile->markers = markers;
    }
    return WP_OK;
}

/* Each rank was summed up with its own kinds, so those must agree. */
static wp_status take_kinds_of_ranks(struct wp_profile *profile, struct wp_error *err)
{
    const struct wp_digests *digests = &profile->digests;
    for (size_t k = 0; k < profile->kernels.keys.count; k++) {
        struct wp_span name = profile->kernels.keys.items[k];
        if (wp_intern_find(&digests->communicating_kernels, name) == WP_NONE)
            continue;
        if (wp_intern_find(&digests->other_kernels, name) != WP_NONE)
            return wp_fail(err, WP_ERR_UNAVAILABLE, "a kernel communicates on only some ranks");
        profile->kernel_kinds[k] = WP_KERNEL_COMMUNICATION;
    }
    return WP_OK;
}

static wp_status find_kinds(struct wp_profile *profile, const struct wp_known_names *known,
                            struct wp_arena *scratch, struct wp_error *err)
{
    int64_t *votes;
    WP_TRY(count_votes(profile, known, scratch, &votes, err));
    for (size_t k = 0; k < profile->kernels.keys.count; k++) {
        if (profile->kernel_kinds[k] != WP_KERNEL_COMPUTE)
            continue;
        const struct wp_name_pattern *pattern =
            wp_known_name(known, WP_NAME_OF_KERNEL, profile->kernels.keys.items[k]);
        bool is_by_name = pattern && (pattern->is_of_user || votes[k] <= 0);
        if (is_by_name ? !pattern->is_computation : votes[k] > 0)
            profile->kernel_kinds[k] = WP_KERNEL_COMMUNICATION;
    }
    return WP_OK;
}

static wp_status find_roles(struct wp_profile *profile, const struct wp_known_names *known,
                            struct wp_arena *scratch, struct wp_error *err)
{
    WP_TRY(wp_is_skeleton(profile) ? take_kinds_of_ranks(profile, err)
                                   : find_kinds(profile, known, scratch, err));
    WP_TRY(wp_group_numbered_ranges(profile, known, err));
    WP_TRY(find_markers(profile, known, err));
    return wp_mark_earlier_work(profile, err);
}

static enum wp_work_class class_of(const struct wp_profile *profile,
                                   const struct wp_known_names *known, size_t kernel)
{
    if (profile->kernel_kinds[kernel] == WP_KERNEL_COMMUNICATION)
        return WP_CLASS_COMMUNICATION;
    const struct wp_name_pattern *pattern =
        wp_known_name(known, WP_NAME_OF_WORK, profile->kernels.keys.items[kernel]);
    return pattern ? pattern->work : WP_CLASS_OTHER;
}

static wp_status find_classes(struct wp_profile *profile, const struct wp_known_names *known,
                              struct wp_error *err)
{
    uint8_t *classes = WP_NEW(&profile->arena, uint8_t, profile->kernels.keys.count);
    WP_TRY_ALLOC(classes, err);
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        classes[k] = (uint8_t)class_of(profile, known, k);
    profile->kernel_classes = classes;
    return WP_OK;
}

wp_status wp_find_roles(struct wp_profile *profile, const struct wp_known_names *known,
                        struct wp_error *err)
{
    struct wp_arena scratch = {0};
    wp_status status = find_roles(profile, known, &scratch, err);
    if (status == WP_OK && profile->sampled_run)
        status = find_roles(profile->sampled_run, known, &scratch, err);
    wp_arena_free(&scratch);
    return status == WP_OK && known->has_classes ? find_classes(profile, known, err) : status;
}

wp_status wp_find_kinds_and_markers(struct wp_profile *profile, const struct wp_known_names *known,
                                    struct wp_error *err)
{
    struct wp_arena scratch = {0};
    wp_status status = find_kinds(profile, known, &scratch, err);
    wp_arena_free(&scratch);
    return status == WP_OK ? find_markers(profile, known, err) : status;
}

wp_status wp_load_roles(struct wp_profile *profile, wp_strings name_files, bool wants_classes,
                        struct wp_error *err)
{
    struct wp_arena arena = {0};
    struct wp_known_names known = {.has_classes = wants_classes};
    wp_status status = wp_known_names_load(name_files, &arena, &known, err);
    if (status == WP_OK)
        status = wp_find_roles(profile, &known, err);
    wp_arena_free(&arena);
    return status;
}
