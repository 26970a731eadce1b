/* The answer on one screen, and the report, which has the other commands' pages behind it. */
#include "report/pages/report.h"
#include "show/commands.h"
#include "show/offers.h"

wp_status wp_show_summary(struct wp_showing *showing, struct wp_error *err)
{
    struct wp_next_step next;
    WP_TRY(wp_view_summary(showing->presentation, showing->sessions, false, &next, err));
    wp_offer_next_step(showing, next);
    return WP_OK;
}

wp_status wp_show_analysis(struct wp_showing *showing, struct wp_error *err)
{
    struct wp_needs needs = wp_summary_needs(showing->presentation);
    if (!wp_has_named_groups(showing->presentation->grouping)) {
        needs.set |= WP_NEEDS_ONLY_SUMS;
        needs.sums = WP_ALL_SUMS & ~(unsigned)(WP_SUM_REPEATS | WP_SUM_STEP_PARTS);
    }
    WP_TRY(wp_open_shown(showing, needs, err));
    return wp_show_summary(showing, err);
}

wp_status wp_show_report(struct wp_showing *showing, struct wp_error *err)
{
    const struct wp_presentation *presentation = showing->presentation;
    struct wp_choice metrics;
    WP_TRY(wp_shown_metrics(showing, &metrics, err));
    WP_TRY(wp_open_shown(showing, wp_report_needs(presentation, &metrics), err));
    struct wp_tracks tracks;
    WP_TRY(wp_prepare_report(showing->sessions, &presentation->doc->arena, &tracks, err));
    WP_TRY(wp_show_summary(showing, err));
    return wp_view_report_pages(presentation, showing->sessions, &metrics, &tracks, err);
}
