/* waveprof collectives: a job's communication, matched across its ranks. */
#include "report/views/collectives.h"
#include "report/views/profile.h"
#include "show/commands.h"

enum {
    ROWS_IN_TEXT = 10
};

wp_status wp_show_collectives(struct wp_showing *showing, struct wp_error *err)
{
    const struct wp_collectives *collectives;
    struct wp_needs needs = {WP_NEEDS_ACTIVITY | WP_NEEDS_COLLECTIVES, .sums = WP_SUM_COLLECTIVES};
    WP_TRY(wp_open_shown(showing, needs, err));
    WP_TRY(wp_session_collectives(showing->sessions, &collectives, err));
    const struct wp_profile *profile = showing->sessions->profile;
    if (collectives->count > 0 && collectives->row_count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "the filters select none of the %zu collectives",
                       collectives->count);
    if (collectives->count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "%.500s has no collectives on a GPU%s", profile->path,
                       wp_has_timeline(profile) || profile->dispatches.count == 0
                           ? "; --names-file tells which other kernels communicate"
                           : " in a trace; `waveprof profile --set trace -- APP` records one");

    struct wp_view view =
        wp_view_of(showing->presentation,
                   showing->presentation->style->format == WP_FORMAT_TEXT ? ROWS_IN_TEXT : 0);
    view.is_brief = view.max_rows > 0 && showing->presentation->max_rows < 0;
    wp_view_origin(&view, profile);
    wp_view_collectives(&view, collectives);
    return WP_OK;
}
