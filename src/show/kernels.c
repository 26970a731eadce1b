/* waveprof kernels: time and launch resources for each kernel. */
#include "report/views/kernels.h"
#include "report/views/profile.h"
#include "show/commands.h"

wp_status wp_show_kernels(struct wp_showing *showing, struct wp_error *err)
{
    const struct wp_kernel_stats *kernels;
    bool by_launches = !wp_has_named_groups(showing->presentation->grouping);
    WP_TRY(
        wp_open_shown(showing, (struct wp_needs){.sums = by_launches ? WP_SUM_DURATIONS : 0}, err));
    WP_TRY(wp_session_kernels(showing->sessions, showing->presentation->grouping, &kernels, err));

    struct wp_view view = wp_view_of(showing->presentation, 0);
    wp_view_profile(&view, &showing->sessions->selection, kernels, NULL);
    wp_view_kernels(&view, kernels,
                    showing->tables.lists_kernels ? WP_KERNELS_NAMES : WP_KERNELS_FULL, NULL);
    return WP_OK;
}
