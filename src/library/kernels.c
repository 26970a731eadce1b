/* The kernels and dispatches of an open profile. */
#include "library/handle.h"
#include "model/public_numbers.h"

size_t waveprof_kernel_count(const struct waveprof *wp)
{
    return wp->opened.kernels.count;
}

const char *waveprof_kernel_name(const struct waveprof *wp, size_t kernel)
{
    const struct wp_opened *opened = &wp->opened;
    return kernel < opened->kernels.count ? wp_intern_text(&opened->session.profile->kernels,
                                                           opened->kernels.rows[kernel].kernel)
                                          : NULL;
}

double waveprof_kernel_figure(const struct waveprof *wp, size_t kernel,
                              enum waveprof_kernel_figure figure)
{
    if (kernel >= wp->opened.kernels.count)
        return NAN;
    const struct wp_kernel_row *row = &wp->opened.kernels.rows[kernel];
    const double values[] = {
        [WAVEPROF_LAUNCHES] = row->count,
        [WAVEPROF_TOTAL_NS] = row->total_ns,
        [WAVEPROF_MEAN_NS] = row->mean_ns,
        [WAVEPROF_MEDIAN_NS] = row->median_ns,
        [WAVEPROF_MIN_NS] = row->min_ns,
        [WAVEPROF_MAX_NS] = row->max_ns,
        [WAVEPROF_PERCENT_OF_TIME] = row->percent,
        [WAVEPROF_OCCUPANCY_PERCENT] = row->occupancy_percent.min,
    };
    return (size_t)figure < WP_COUNT(values) ? values[figure] : NAN;
}

size_t waveprof_dispatch_count(const struct waveprof *wp)
{
    return wp->opened.is_made_of_digests ? 0 : wp->opened.session.selection.count;
}

size_t waveprof_dispatch_kernel(const struct waveprof *wp, size_t dispatch)
{
    const struct wp_opened *opened = &wp->opened;
    if (dispatch >= waveprof_dispatch_count(wp))
        return WAVEPROF_NO_KERNEL;
    size_t own = wp_selected(&opened->session.selection, dispatch);
    return opened->row_of_kernel[wp_launch_config_of(opened->session.profile, own)->kernel];
}

double waveprof_dispatch_duration_ns(const struct waveprof *wp, size_t dispatch)
{
    const struct wp_selection *selection = &wp->opened.session.selection;
    return dispatch < waveprof_dispatch_count(wp)
               ? selection->profile->dispatches.duration_ns[wp_selected(selection, dispatch)]
               : NAN;
}

/* `dispatch` counts the selected ones. */
static uint32_t step_of(const struct wp_opened *opened, size_t dispatch)
{
    if (!opened->steps || !opened->steps->of_dispatch ||
        dispatch >= opened->selection_of_steps->count)
        return WP_NONE;
    uint32_t step = opened->steps->of_dispatch[wp_selected(opened->selection_of_steps, dispatch)];
    return step == WP_NONE ? WP_NONE : opened->place_of_step[step];
}

int64_t waveprof_dispatch_figure(const struct waveprof *wp, size_t dispatch,
                                 enum waveprof_dispatch_figure figure)
{
    const struct wp_profile *profile = wp->opened.session.profile;
    if (dispatch >= waveprof_dispatch_count(wp))
        return WAVEPROF_UNKNOWN;
    size_t own = wp_selected(&wp->opened.session.selection, dispatch);
    const struct wp_launch_config *launch = wp_launch_config_of(profile, own);
    const struct wp_queue *queue = wp_queue_of(profile, own);
    const struct wp_operators *operators = wp->opened.operators;
    const int64_t values[] = {
        [WAVEPROF_DISPATCH_ID] = wp_known_large(profile->dispatches.id[own]),
        [WAVEPROF_START_NS] = profile->dispatches.start_ns[own],
        [WAVEPROF_RANK] = wp_known_small(queue->rank),
        [WAVEPROF_GPU] = wp_known_small(queue->gpu),
        [WAVEPROF_STREAM] = wp_known_small(queue->stream),
        [WAVEPROF_GRID] = wp_known_large(launch->grid),
        [WAVEPROF_WORKGROUP] = wp_known_small(launch->workgroup),
        [WAVEPROF_LDS_BYTES] = wp_known_small(launch->lds_bytes),
        [WAVEPROF_SCRATCH_BYTES] = wp_known_small(launch->scratch_bytes),
        [WAVEPROF_VGPRS] = wp_known_small(launch->vgprs),
        [WAVEPROF_AGPRS] = wp_known_small(launch->agprs),
        [WAVEPROF_SGPRS] = wp_known_small(launch->sgprs),
        [WAVEPROF_DISPATCH_OPERATOR] =
            wp_known_small(operators ? wp_row_of_dispatch(operators, own) : WP_NONE),
        [WAVEPROF_DISPATCH_STEP] = wp_known_small(step_of(&wp->opened, dispatch)),
    };
    return (size_t)figure < WP_COUNT(values) ? values[figure] : WAVEPROF_UNKNOWN;
}
