/* Gathers the results of two sessions, or of several runs, for a comparison. */
#include <assert.h>
#include <math.h>

#include "session/results.h"

/* Runs whose launches differ by more than this factor may have other numbers of steps. */
static const double OTHER_LENGTH = 1.1;

/* Tells whether a filter makes the wall time meaningless. Between the dispatches that such a filter
 * leaves, the GPU did other work. */
static bool breaks_wall_time(const struct wp_filter *filter)
{
    return filter->kernels.count > 0 || filter->kernel_patterns.count > 0 ||
           filter->dispatch_ids.count > 0 || filter->ranges.count > 0 || filter->streams.count > 0;
}

static wp_status find_compared_kernels(struct wp_session *session,
                                       const struct wp_kernel_stats **kernels, struct wp_error *err)
{
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, kernels, err));
    return (*kernels)->count > 0
               ? WP_OK
               : wp_fail(err, WP_ERR_EMPTY, "%s has no kernel to compare", session->profile->path);
}

/* Tells whether the filters leave each step whole, or else cut all steps alike. */
static bool keeps_steps(const struct wp_session *session)
{
    const struct wp_filter *filter = &session->input.filter;
    return filter->dispatch_ids.count + filter->ranges.count + filter->times.count == 0 &&
           session->settings.phase == 0;
}

/* Gives the marked steps and the operators. Either may be NULL. */
static wp_status find_compared_model(struct wp_session *session, const struct wp_steps **steps,
                                     const struct wp_operators **operators, struct wp_error *err)
{
    const struct wp_profile *profile = session->profile;
    *steps = NULL;
    *operators = NULL;
    if (profile->markers && keeps_steps(session))
        WP_TRY(wp_session_steps(session, steps, err));
    if (*steps && !(*steps)->are_marked)
        *steps = NULL;
    return *steps || wp_has_operators(profile) || wp_states_any_cost(&profile->attributes)
               ? wp_session_operators(session, operators, err)
               : WP_OK;
}

wp_status wp_session_add_run(struct wp_session *session, size_t side, struct wp_runs *runs,
                             struct wp_error *err)
{
    assert(session->needs & WP_NEEDS_ACTIVITY);
    struct wp_run_source source = {.selection = &session->selection,
                                   .side = side,
                                   .may_use_wall_time = !breaks_wall_time(&session->input.filter),
                                   .simd = session->settings.cpu.simd};
    WP_TRY(find_compared_kernels(session, &source.kernels, err));
    WP_TRY(find_compared_model(session, &source.steps, &source.operators, err));
    return wp_add_run(runs, source, err);
}

/* The session's own diagnosis leaves the traces out, so that one side's cannot pass for a change.
 */
static wp_status find_traced_side(struct wp_session *session, struct wp_arena *arena,
                                  struct wp_traced_side *side, struct wp_error *err)
{
    struct wp_diagnosis_options options = {.device = &session->device,
                                           .source_directories =
                                               &session->settings.source_directories,
                                           .footprint_bytes = session->settings.footprint_bytes};
    struct wp_diagnosis *diagnosis = WP_NEW(arena, struct wp_diagnosis, 1);
    WP_TRY_ALLOC(diagnosis, err);
    WP_TRY(find_compared_kernels(session, &side->kernels, err));
    WP_TRY(wp_session_audit(session, &options.audit, err));
    WP_TRY(wp_session_hotspots(session, &options.hotspots, err));
    side->hotspots = options.hotspots;
    side->diagnosis = diagnosis;
    return wp_diagnose(&session->selection, &options, arena, diagnosis, err);
}

wp_status wp_session_trace_changes(struct wp_session sessions[WP_SIDES], wp_strings pairs,
                                   struct wp_arena *arena, struct wp_trace_changes *changes,
                                   struct wp_error *err)
{
    struct wp_traced_side sides[WP_SIDES];
    for (size_t side = 0; side < WP_SIDES; side++)
        WP_TRY(find_traced_side(&sessions[side], arena, &sides[side], err));
    return wp_compare_traces(sides, &pairs, arena, changes, err);
}

wp_status wp_session_difference(struct wp_session sessions[WP_SIDES], const struct wp_runs *runs,
                                wp_strings pairs, struct wp_arena *arena,
                                struct wp_difference *difference, struct wp_error *err)
{
    struct wp_side sides[WP_SIDES];
    struct wp_difference_options options = {
        .pairs = pairs, .may_use_wall_time = true, .cpu = sessions->settings.cpu};
    WP_TRY(wp_metric_catalogue(sessions->catalogues, &options.catalogue, err));
    for (size_t side = 0; side < WP_SIDES; side++) {
        struct wp_session *session = &sessions[side];
        assert(session->needs & WP_NEEDS_DIFFERENCE);
        sides[side].selection = &session->selection;
        sides[side].runs = runs ? &runs[side] : NULL;
        WP_TRY(find_compared_kernels(session, &sides[side].kernels, err));
        WP_TRY(wp_session_diagnosis(session, &sides[side].diagnosis, err));
        WP_TRY(find_compared_model(session, &sides[side].steps, &sides[side].operators, err));
        options.may_use_wall_time &= !breaks_wall_time(&session->input.filter);
    }
    /* Finding repeats takes a while, and tells nothing new of runs that are equally long. */
    double counts =
        (double)sessions[WP_BEFORE].selection.count / (double)sessions[WP_AFTER].selection.count;
    if (options.may_use_wall_time && !sides[WP_BEFORE].steps && !sides[WP_AFTER].steps &&
        fmax(counts, 1 / counts) > OTHER_LENGTH)
        for (size_t side = 0; side < WP_SIDES && keeps_steps(&sessions[side]); side++)
            WP_TRY(wp_session_steps(&sessions[side], &sides[side].steps, err));
    /* Two kernels or streams of one run need not be in the same steps. */
    if (!options.may_use_wall_time &&
        strcmp(sessions[WP_BEFORE].profile->path, sessions[WP_AFTER].profile->path) == 0)
        sides[WP_BEFORE].steps = sides[WP_AFTER].steps = NULL;
    return wp_difference(sides, &options, arena, difference, err);
}
