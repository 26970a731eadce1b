#include "analysis/operators/row_details.h"

#include <math.h>

struct detailer {
    const struct wp_operators *operators;
    const bool *is_wanted;
    struct wp_row_details *result;
    struct wp_time_tally tallies[WP_ROW_ASPECTS];
    uint32_t *like_modules; /* for each module, the first with its path */
    const struct wp_rank *rank;
    int64_t origin_ns; /* WP_NO_TIME if the rank has no timeline */
};

static wp_status find_like_modules(struct detailer *detailer, struct wp_arena *arena,
                                   struct wp_error *err)
{
    const struct wp_host *host = detailer->result->host;
    const char **paths = detailer->result->module_paths = wp_module_class_paths(host, arena);
    uint32_t *firsts = WP_NEW(arena, uint32_t, host->modules.count); /* by path */
    detailer->like_modules = WP_NEW(arena, uint32_t, host->modules.count);
    WP_TRY(wp_arena_status(arena, err));
    struct wp_intern known = {0};
    uint32_t path = 0;
    for (uint32_t m = 0; m < host->modules.count; m++) {
        size_t count = known.keys.count;
        if ((path = wp_intern_add(&known, wp_span_of(paths[m]))) == WP_NONE)
            break;
        firsts[path] = path == count ? m : firsts[path];
        detailer->like_modules[m] = firsts[path];
    }
    wp_intern_free(&known);
    WP_TRY_ALLOC(path != WP_NONE, err);
    return WP_OK;
}

static wp_status add_work(struct detailer *detailer, uint32_t row, struct wp_gpu_work work,
                          int64_t start_ns, struct wp_error *err)
{
    const struct wp_host *host = detailer->result->host;
    double time_ns = fmax(work.time_ns, 0);
    struct wp_code_origin origin = work.dispatch != WP_NONE
                                       ? wp_origin_of_dispatch(host, work.dispatch)
                                       : wp_origin_of_call(host, work.call);
    const uint32_t parts[WP_ROW_ASPECTS] = {
        work.kernel, origin.module == WP_NONE ? WP_NONE : detailer->like_modules[origin.module],
        origin.function};
    for (size_t aspect = 0; aspect < WP_ROW_ASPECTS; aspect++)
        if (aspect == WP_ROW_KERNELS || parts[aspect] != WP_NONE)
            WP_TRY(wp_tally_add(&detailer->tallies[aspect],
                                (struct wp_tally_item){row, parts[aspect], time_ns, work.launches},
                                err));
    struct wp_row_example *example = &detailer->result->examples[row];
    if (detailer->origin_ns != WP_NO_TIME && start_ns != WP_NO_TIME && time_ns > example->time_ns)
        *example = (struct wp_row_example){detailer->rank, work.dispatch,
                                           (double)(start_ns - detailer->origin_ns), time_ns};
    return WP_OK;
}

/* `next` is the place in the selection of the rank's first dispatch, and moves past its last. */
static wp_status add_rank(struct detailer *detailer, const struct wp_rank *rank, size_t *next,
                          struct wp_error *err)
{
    const struct wp_selection *selection = detailer->operators->selection;
    const struct wp_profile *profile = selection->profile;
    int64_t end_ns;
    detailer->rank = rank;
    if (!rank->has_timeline || !wp_rank_span(profile, rank, &detailer->origin_ns, &end_ns))
        detailer->origin_ns = WP_NO_TIME;
    for (; *next < selection->count; ++*next) {
        size_t d = wp_selected(selection, *next);
        if (d >= rank->dispatches.first + rank->dispatches.count)
            break;
        uint32_t row = wp_row_of_dispatch(detailer->operators, d);
        if (detailer->is_wanted[row])
            WP_TRY(add_work(detailer, row, wp_work_of_dispatch(profile, d),
                            rank->has_timeline ? profile->dispatches.start_ns[d] : WP_NO_TIME,
                            err));
    }
    for (size_t c = rank->copies.first; c < rank->copies.first + rank->copies.count; c++) {
        if (!wp_counts_copy(selection, c))
            continue;
        uint32_t row = wp_row_of_copy(detailer->operators, c);
        if (detailer->is_wanted[row])
            WP_TRY(add_work(detailer, row, wp_work_of_copy(profile, c),
                            profile->activity.copies.items[c].start_ns, err));
    }
    return WP_OK;
}

wp_status wp_row_details(const struct wp_operators *operators, const struct wp_host *host,
                         struct wp_row_request request, struct wp_arena *arena,
                         struct wp_row_details *details, struct wp_error *err)
{
    const struct wp_profile *profile = operators->selection->profile;
    *details = (struct wp_row_details){
        host, .examples = WP_NEW(arena, struct wp_row_example, operators->count)};
    struct detailer detailer = {operators, request.is_wanted, .result = details};
    wp_status status = find_like_modules(&detailer, arena, err);
    for (size_t r = 0, next = 0; status == WP_OK && r < profile->ranks.count; r++)
        status = add_rank(&detailer, &profile->ranks.items[r], &next, err);
    for (size_t aspect = 0; aspect < WP_ROW_ASPECTS; aspect++) {
        if (status == WP_OK)
            status = wp_tally_largest(&detailer.tallies[aspect], request.most_parts, arena,
                                      &details->parts[aspect], err);
        wp_tally_free(&detailer.tallies[aspect]);
    }
    return status;
}
