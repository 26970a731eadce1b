/* The screens of a model's operators and steps. */
#include "report/views/kernels.h"
#include "report/views/operators/operators.h"
#include "report/views/steps.h"
#include "tui/profile_screens.h"

enum {
    OPERATOR_ROWS = 2000,
    PLOTTED_OPERATORS = 10,
    STEP_ROWS = 10000
};

wp_status wp_make_operators(const struct wp_making *making, struct wp_session *session,
                            struct wp_error *err)
{
    const struct wp_operators *operators;
    struct wp_view view = wp_view_of(&making->presentation, OPERATOR_ROWS);
    size_t item = making->request->item;
    WP_TRY(wp_session_operators(session, &operators, err));
    if (operators->count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "No work of a GPU is selected.");
    view.max_rows = view.max_rows ? WP_MAX(view.max_rows, item) : 0;
    wp_view_operators(&view, operators, NULL);
    const struct wp_section *table = wp_section_with_key(making->doc, "operators");
    for (size_t r = 0; table && r < table->rows.count; r++)
        if (operators->rows[r].kernel != WP_NONE)
            wp_add_lead(making, table, r,
                        wp_request_of_kernel(WP_SCREEN_KERNEL, session->profile,
                                             operators->rows[r].kernel));
    making->filling->title = "Operators";
    making->filling->follows_width = true;
    if (item > 0)
        making->filling->start = (struct wp_row_place){table, item - 1};
    return WP_OK;
}

wp_status wp_make_operator_roofline(const struct wp_making *making, struct wp_session *session,
                                    struct wp_error *err)
{
    const struct wp_operators *operators;
    struct wp_view view = wp_view_of(&making->presentation, PLOTTED_OPERATORS);
    WP_TRY(wp_session_operators(session, &operators, err));
    if (!wp_has_operator_points(operators))
        return wp_fail(err, WP_ERR_UNAVAILABLE,
                       "No operator has the shapes that a roofline takes.");
    wp_view_operator_roofline(&view, operators, false);
    making->filling->title = "Roofline";
    making->filling->follows_width = true;
    return WP_OK;
}

static wp_status view_kernels_of_step(const struct wp_making *making, struct wp_session *session,
                                      const struct wp_steps *steps, size_t step,
                                      struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    const struct wp_selection *all = &session->selection;
    WP_ARRAY(uint32_t) dispatches = {0};
    for (size_t i = 0; i < all->count; i++)
        if (steps->of_dispatch[wp_selected(all, i)] == step)
            WP_TRY_ALLOC(WP_ARENA_PUSH(&doc->arena, &dispatches, (uint32_t)wp_selected(all, i)),
                         err);
    if (dispatches.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "This step has no kernel.");
    struct wp_selection own = {all->profile, dispatches.items, dispatches.count, NULL};
    struct wp_kernel_stats kernels;
    WP_TRY(wp_kernel_stats(&own, WP_BY_KERNEL, &session->device, session->settings.cpu, &doc->arena,
                           &kernels, err));
    wp_view_kernels(&(struct wp_view){doc, .style = &making->style}, &kernels, WP_KERNELS_BRIEF,
                    NULL);
    making->filling->title = wp_doc_printf(doc, "Kernels of step %u", steps->items[step].number);
    return WP_OK;
}

wp_status wp_make_steps(const struct wp_making *making, struct wp_session *session,
                        struct wp_error *err)
{
    const struct wp_request *request = making->request;
    const struct wp_steps *steps;
    struct wp_view view = wp_view_of(&making->presentation, STEP_ROWS);
    WP_TRY(wp_session_steps(session, &steps, err));
    if (steps->selected_count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "No work of any step is selected.");
    if (request->item > 0)
        return view_kernels_of_step(making, session, steps, request->item - 1, err);
    wp_view_steps(&view, session->profile, steps);
    struct wp_section *table = wp_section_with_key(making->doc, "steps");

    for (size_t s = 0, row = 0; table && s < steps->count && row < table->rows.count; s++) {
        if (!steps->items[s].is_selected)
            continue;
        wp_add_lead(making, table, row++,
                    (struct wp_request){.kind = WP_SCREEN_STEPS, .item = s + 1});
    }
    /* The lines on slow steps would be out of sight below a long table. */
    wp_view_notes(making->doc, making->doc->last);
    if (table != making->doc->first)
        wp_move_after(making->doc, table, making->doc->last);
    making->filling->title = "Steps";
    return WP_OK;
}
