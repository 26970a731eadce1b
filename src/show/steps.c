/* waveprof steps: the time of each step, and of each kind and batch size. */
#include "report/views/steps.h"
#include "report/views/profile.h"
#include "show/commands.h"

enum {
    USUAL_ROWS = 12
};

wp_status wp_show_steps(struct wp_showing *showing, struct wp_error *err)
{
    const struct wp_steps *steps;
    struct wp_needs needs = {WP_NEEDS_ACTIVITY | WP_NEEDS_STEPS,
                             .sums = WP_SUM_MARKED_STEPS | WP_SUM_REPEATS};
    WP_TRY(wp_open_shown(showing, needs, err));
    WP_TRY(wp_session_steps(showing->sessions, &steps, err));
    const struct wp_profile *profile = showing->sessions->profile;
    if (profile->lacks_steps)
        return wp_fail_memory(err);
    if (!wp_has_timeline(profile) && steps->count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "only a trace made without counters has steps");
    if (steps->count == 0)
        return wp_fail(err, WP_ERR_EMPTY,
                       "%s has no steps: no marked one launched work, and no run of kernels "
                       "repeats. PyTorch marks them if you call the profiler's step(), and "
                       "--names-file names your own markers",
                       profile->path);
    if (steps->selected_count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "the filters select no work of any step");

    struct wp_view view = wp_view_of(showing->presentation, USUAL_ROWS);
    wp_view_origin(&view, profile);
    wp_view_steps(&view, profile, steps);
    return WP_OK;
}
