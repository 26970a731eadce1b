/*
 * The traces of a model, as the ranks of a job and the captures of its graphs. They go through a
 * session, which adds what fuzz_profile.c lacks: steps' markers, classes and the first screen. Most
 * filters apply while reading.
 */
#include <stdlib.h>

#include "analysis.h"
#include "report/pages/summary.h"
#include "report/views/collectives.h"
#include "report/views/operators/operators.h"
#include "report/views/steps.h"
#include "support.h"

static wp_status view_operators(const struct wp_view *view, struct wp_session *session,
                                struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_operators *operators;
    WP_TRY(wp_session_operators(session, &operators, err));
    if (operators->count == 0)
        return WP_OK;
    wp_view_operators(view, operators, NULL);
    if (wp_has_operator_points(operators))
        wp_view_operator_roofline(view, operators, true);
    for (enum wp_grouping by = WP_BY_OPERATOR; by < WP_GROUPINGS; by++) {
        struct wp_operator_groups *groups = WP_NEW(arena, struct wp_operator_groups, 1);
        const struct wp_kernel_stats *kernels;
        WP_TRY_ALLOC(groups, err);
        /* Modules and lines are refused without stacks. */
        if (wp_session_operator_groups(session, by, arena, groups, err) != WP_OK)
            continue;
        wp_view_operators(view, operators, groups);
        WP_TRY(wp_session_kernels(session, by, &kernels, err));
    }
    return WP_OK;
}

static wp_status view_all(const struct wp_presentation *presentation, struct wp_session *session,
                          struct wp_arena *arena, struct wp_error *err)
{
    struct wp_view view = wp_view_of(presentation, 5);
    struct wp_next_step next;
    const struct wp_steps *steps;
    const struct wp_collectives *collectives;
    wp_doc_add_profile(presentation->doc, session->profile, "");
    WP_TRY(wp_view_summary(presentation, session, true, &next, err));
    WP_TRY(wp_session_steps(session, &steps, err));
    if (steps->selected_count > 0)
        wp_view_steps(&view, session->profile, steps);
    WP_TRY(wp_session_collectives(session, &collectives, err));
    if (collectives->row_count > 0)
        wp_view_collectives(&view, collectives);
    return view_operators(&view, session, arena, err);
}

void fuzz(struct wp_span input)
{
    static const char *const names[] = {"a.json", "b.json", "c.json", "d.json"};
    struct wp_error err;
    CHECK(setenv("WAVEPROF_SIFT_FROM", input.size % 3 == 0 ? "1000000000" : "0", 1) == 0);
    (void)write_pieces(input, names, WP_COUNT(names));

    const char *path = scratch_path(".");
    const char *ranges[] = {"aten::mm"};
    const char *times[] = {"20us-3ms"};
    const char *ranks[] = {"1"};
    const struct wp_filter filters[13] = {
        {.ranges = {ranges, 1, 1}}, {.times = {times, 1, 1}}, {.ranks = {ranks, 1, 1}}};
    struct wp_input chosen = {{&path, 1, 1}, .filter = filters[input.size % WP_COUNT(filters)]};
    struct wp_settings settings = wp_default_settings();
    settings.cpu.threads = 1; /* so that an input always takes the same path */
    settings.step = input.size % 11 == 0 ? 2 : 0;
    struct wp_style style = {.format = (enum wp_format)(input.size % 4),
                             .decimals = WP_DECIMALS_FITTING,
                             .width = 40 + input.size % 101};
    struct wp_document doc = {.command = "analyze"};
    struct wp_presentation presentation = {&doc, &style, .max_rows = -1};
    struct wp_session_request request = {built_in_catalogues(), &settings, &chosen,
                                         wp_summary_needs(&presentation),
                                         .groups_ranges = wp_is_for_people(&style)};
    request.needs.attributes |= WP_REQUEST_TUNING;

    struct wp_session session;
    struct wp_arena arena = {0};
    struct wp_buffer output = {0};
    if (wp_session_open(&session, &request, &err) == WP_OK) {
        CHECK(view_all(&presentation, &session, &arena, &err) == WP_OK);
        CHECK(wp_render(&doc, &style, &output, &err) == WP_OK);
    }
    wp_buffer_free(&output);
    wp_doc_free(&doc);
    wp_arena_free(&arena);
    wp_session_close(&session);
}
