/* waveprof hotspots: the source lines and instructions that PC samples hit most. */
#include "report/views/hotspots.h"
#include "report/views/profile.h"
#include "show/commands.h"
#include "show/offers.h"

enum {
    ROWS_OF_SEVERAL_KERNELS = 3,
    ROWS_OF_ONE_KERNEL = 10
};

wp_status wp_show_hotspots(struct wp_showing *showing, struct wp_error *err)
{
    const struct wp_hotspots *hotspots;
    WP_TRY(wp_open_shown(showing, (struct wp_needs){.set = WP_NEEDS_ONLY_SAMPLES}, err));
    WP_TRY(wp_session_hotspots(showing->sessions, &hotspots, err));
    size_t count = hotspots->count + hotspots->traced_count;
    if (count == 0 && hotspots->recorded == 0)
        return wp_fail(err, WP_ERR_EMPTY, "the thread trace has none of the selected kernels");
    if (count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "none of the %.0f PC samples fell in the dispatches that the filters select",
                       hotspots->recorded);

    bool has_several = WP_MAX(hotspots->count, hotspots->traced_count) > 1;
    size_t rows_in_text = has_several ? ROWS_OF_SEVERAL_KERNELS : ROWS_OF_ONE_KERNEL;
    struct wp_view view =
        wp_view_of(showing->presentation,
                   showing->presentation->style->format == WP_FORMAT_TEXT ? rows_in_text : 0);
    view.is_brief = has_several && view.max_rows > 0 && showing->presentation->max_rows < 0;
    wp_view_origin(&view, showing->sessions->profile);
    wp_view_hotspots(&view, hotspots, showing->lists_code_in_order);
    const struct wp_hot_kernel *hottest =
        hotspots->traced_count > 0 ? hotspots->traced : hotspots->kernels;
    if (has_several && view.max_rows > 0)
        wp_offer_next_step(showing, (struct wp_next_step){WP_NEXT_HOTSPOTS, hottest->kernel});
    return WP_OK;
}
