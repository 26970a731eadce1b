/*
 * The places at which a job's kernels run side by side: its GPUs or, without a timeline, its ranks.
 * A job takes as long as its slowest place, and so does each of its kernels.
 */
#ifndef WP_ANALYSIS_DIFF_PLACES_H
#define WP_ANALYSIS_DIFF_PLACES_H

#include "analysis/diff/matcher.h"
#include "analysis/diff/noise.h"
#include "analysis/timeline/timeline.h"

/* What some launches come to at one place. */
struct wp_load {
    uint32_t place;
    double time_ns; /* NaN if no launch has a time */
    double count, timed_count;
    double work_items;  /* NaN if a grid was not recorded */
    size_t first, last; /* of the launches, counted from their rank's first */
};

struct wp_place {
    const struct wp_rank *rank;
    uint32_t gpu;
};

struct wp_places {
    const struct wp_selection *selection;
    struct wp_place *items;
    size_t count;
    uint32_t *of_queue;
    struct wp_load *scratch; /* one for each place */

    size_t used_count;      /* of the places with a selected dispatch */
    struct wp_load slowest; /* of all that is selected */
    double total_ns;        /* of the slowest place: its wall time, or else its time in kernels */
    const double *uses_ns;  /* the split of that wall time; else NULL */
};

/* Tells whether all ranks with kernels have a timeline. */
bool wp_has_whole_timeline(const struct wp_profile *profile);

/* With a `timeline`, the total is the wall time, and `is_by_gpu` must be true. */
wp_status wp_find_places(const struct wp_selection *selection, bool is_by_gpu,
                         const struct wp_timeline *timeline, struct wp_arena *arena,
                         struct wp_places *places, struct wp_error *err);

struct wp_load wp_load_at(const struct wp_places *places, const struct wp_kernel_row *row,
                          uint32_t place);

/*
 * Returns the load of at least one kernel at the place where they take longest. A collective is the
 * exception: it lasts until the last rank joins in, so its own time is that of the least wait.
 */
struct wp_load wp_slowest_load(const struct wp_places *places, const wp_kernel_rows *rows);

/* Gives the launches of these kernels at one place, or with WP_NONE at all, in the arena. */
wp_status wp_launches_at(const struct wp_places *places, const wp_kernel_rows *rows, uint32_t place,
                         struct wp_arena *arena, struct wp_selection *launches,
                         struct wp_error *err);

/*
 * Lists the durations that make up a load of these kernels. With NULL for them, the list is of the
 * total; a wall time is cut at the starts of the launches. The caller frees the list.
 */
wp_status wp_list_times(const struct wp_places *places, const wp_kernel_rows *rows,
                        const struct wp_load *load, struct wp_times *times, struct wp_error *err);

#endif
