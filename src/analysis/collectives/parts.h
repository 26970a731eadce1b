/*
 * One rank's parts in collectives. This is all that matching takes from a rank, so the ranks can be
 * summed up apart from each other.
 */
#ifndef WP_ANALYSIS_COLLECTIVES_PARTS_H
#define WP_ANALYSIS_COLLECTIVES_PARTS_H

#include "analysis/collectives/cover.h"
#include "analysis/collectives/recorded.h"
#include "analysis/timeline/gpu_events.h"

/* What one GPU ran for one collective: one kernel, or several in a row. */
struct wp_gpu_part {
    int64_t start_ns, end_ns;
    double busy_ns; /* the sum of its kernels; NaN if only its call on the host was recorded */
    double bytes;   /* or NaN */
    int64_t number; /* as in the arguments, like the next */
    uint64_t step;
    uint64_t signature; /* is equal for the parts of one collective */
    /* How long the GPU had computed or copied when it began, and when it ended. */
    int64_t work_before_ns, work_until_ns;
    uint32_t series;
    uint32_t dispatch; /* its first, or WP_NONE. Matching does not use it */
    enum wp_collective_kind kind;
    bool is_per_rank, is_selected;
};

/* The parts of one GPU in one group. Where groups have no names, a stream stands for a group. */
struct wp_part_series {
    struct wp_group_facts group;
    size_t count;
};

/* The parts of one GPU of one rank. */
struct wp_gpu_parts {
    uint32_t rank, gpu;
    const char *host;    /* or NULL */
    int64_t begin_ns;    /* of the rank's first step, or else of its first GPU work */
    size_t marked_steps; /* of the rank */
    WP_ARRAY(struct wp_gpu_part) parts; /* by their starts */
    WP_ARRAY(struct wp_part_series) series;
    struct wp_time_cover exposed; /* when it communicated with no other kernel beside it */
};

static inline bool wp_marks_whole_step(const struct wp_profile *profile, uint32_t name)
{
    return profile->markers && (profile->markers[name].role == WP_MARKS_STEP ||
                                profile->markers[name].role == WP_MARKS_LOOP);
}

typedef WP_ARRAY(struct wp_gpu_parts) wp_job_parts;

/*
 * Sums up each rank, in their order. What the filters leave out is there too, as the rest could
 * not be matched without it. The result lives in the arena, and borrows the profile's texts.
 */
wp_status wp_find_parts(const struct wp_selection *selection, struct wp_arena *arena,
                        wp_job_parts *gpus, struct wp_error *err);
/* Tells whether the profile has a kernel that communicates, or no kernel at all. */
bool wp_may_communicate(const struct wp_profile *profile);

#endif
