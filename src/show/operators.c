/* waveprof operators: a model's operators by shape, with their rates. */
#include "report/views/operators/operators.h"
#include "report/views/profile.h"
#include "show/commands.h"
#include "show/offers.h"

enum {
    ROWS_IN_TEXT = 12
};

/* A server has other shapes in every step, so that the first rows say little. */
static bool is_scattered(const struct wp_operators *operators)
{
    double shown_ns = 0;
    for (size_t r = 0; r < WP_MIN(operators->count, ROWS_IN_TEXT); r++)
        shown_ns += operators->rows[r].gpu_ns;
    return 2 * shown_ns < operators->total_ns && operators->rows->scope != WP_NONE;
}

/* Leads from groups to their shapes, and from a shape to the kernels that ran it. */
static void offer_next(struct wp_showing *showing, const struct wp_operators *operators,
                       bool is_grouped)
{
    const struct wp_session *session = showing->sessions;
    const struct wp_operator_row *first = operators->rows;
    const char *words[] = {"--by", "shape", "--range", first->name};
    if (is_grouped) {
        wp_offer_command(showing, "operators", NULL, 0);
    } else if (first->work_class == WP_CLASS_COMMUNICATION && first->kernel != WP_NONE) {
        wp_offer_command(showing, "collectives", NULL, 0);
    } else if (is_scattered(operators)) {
        wp_offer_command(showing, "operators", (const char *[]){"--by", "operator"}, 2);
    } else if (first->kernel == WP_NONE) {
        wp_offer_command(showing, "analyze", NULL, 0);
    } else {
        /* A second --range would widen the selection. */
        if (first->scope == WP_NONE || session->input.filter.ranges.count > 0) {
            words[2] = "-k";
            words[3] = wp_doc_printf(showing->presentation->doc, "%u",
                                     session->profile->kernel_order[first->kernel]);
        }
        wp_offer_command(showing, "kernels", words, WP_COUNT(words));
    }
}

wp_status wp_show_operators(struct wp_showing *showing, struct wp_error *err)
{
    struct wp_session *session = showing->sessions;
    enum wp_grouping by = showing->operator_grouping;
    struct wp_needs needs = {.set =
                                 WP_NEEDS_ACTIVITY | WP_NEEDS_OPERATORS | wp_needs_of_grouping(by),
                             .attributes = WP_REQUEST_TUNING,
                             .sums = wp_has_named_groups(by) ? 0 : WP_SUM_OPERATORS};
    WP_TRY(wp_open_shown(showing, needs, err));
    const struct wp_operators *operators;
    struct wp_operator_groups groups;
    WP_TRY(wp_session_operators(session, &operators, err));
    if (operators->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "no work of a GPU was recorded in %s; `waveprof analyze` shows what the "
                       "host did",
                       session->input.paths.items[0]);
    if (wp_has_named_groups(by))
        WP_TRY(wp_session_operator_groups(session, by, showing->arena, &groups, err));

    struct wp_view view =
        wp_view_of(showing->presentation,
                   showing->presentation->style->format == WP_FORMAT_TEXT ? ROWS_IN_TEXT : 0);
    wp_view_origin(&view, session->profile);
    wp_view_operators(&view, operators, wp_has_named_groups(by) ? &groups : NULL);
    offer_next(showing, operators, wp_has_named_groups(by));
    return WP_OK;
}
