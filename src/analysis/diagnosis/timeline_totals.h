/* What one sweep over the steady part of a rank finds. Times are sums over all GPUs. */
#ifndef WP_ANALYSIS_DIAGNOSIS_TIMELINE_TOTALS_H
#define WP_ANALYSIS_DIAGNOSIS_TIMELINE_TOTALS_H

#include "analysis/device.h"
#include "analysis/diagnosis/idle/idle_parts.h"
#include "analysis/diagnosis/step_edges.h"
#include "analysis/timeline/phases.h"

/* The dispatches of one launch config within the window. */
struct wp_launch_time {
    double count, total_ns;
    double overlapped_ns; /* with another kernel */
};

/* Returns their part of the wall time: of what two kernels share, each gets half. */
static inline double wp_wall_share_ns(const struct wp_launch_time *time)
{
    return time->total_ns - time->overlapped_ns / 2;
}

/* One GPU of one rank. */
struct wp_rank_track {
    uint32_t rank, gpu;
    const char *host; /* NULL if not known, and until the job's totals are finished */
    uint32_t queue;   /* any one of the GPU */
    int64_t start_ns, end_ns;
    double compute_ns;
    uint32_t step_count; /* of the marked steps in that time; 0 if none is marked */
};

/* The time that is left out of the window. Finished totals have it for one GPU. */
struct wp_set_apart {
    double start_up_ns, warm_up_ns, pauses_ns, shutdown_ns;
    double resting_ns; /* a server waits for requests */
};

struct wp_timeline_totals {
    /* Without a timeline, the window is the kernels one after another, and only these are set. */
    bool has_timeline;
    double window_ns, gpu_count;
    struct wp_launch_time *launches; /* indexed by launch config */

    struct wp_set_apart set_apart;
    struct wp_phases phases;
    struct wp_gap_totals gaps;
    struct wp_idle_parts *idle; /* holds most gaps instead, in a trace with operators; or NULL */
    bool has_cut_gaps;          /* a rank has had such parts */
    struct wp_step_edges edges; /* only in such a trace */
    struct wp_sum kernels;
    double short_kernels, graph_kernels;
    double covered_ns[WP_USE_FILTERED]; /* by each use or an earlier one */
    /* The times of these four are those with no kernel beside the copy. */
    struct wp_sum copies, host_copies, small_copies, slow_copies;
    double slow_copies_ns;  /* their whole durations */
    double pageable_copies; /* those of them whose memory is known to be pageable */
    double slow_downloads;  /* those of them that go to the host */
    double staging_ns;      /* the part of their durations that the runtime took before them */
    double slowest_ns;      /* the longest of them */
    struct wp_named_origin slowest_origin;
    /* Copies within a GPU's memory, and the small ones. A later kernel hides nothing of these. */
    double own_copies_ns, small_own_copies;
    double peer_copies_ns;
    double *warm_up_ns; /* indexed by kernel */
    WP_ARRAY(struct wp_rank_track) tracks;
};

struct wp_totals_request {
    const struct wp_selection *selection; /* in a profile of one rank */
    const struct wp_device *device;
    const struct wp_host *host;
    struct wp_interval_log *log; /* gets the intervals that the totals add up; or NULL */
    bool lacks_use_for_phases;   /* beyond that of the rank's own rules */
};

/* The totals live in the arena. Free their idle parts and edges, even after a failure. */
wp_status wp_timeline_totals(const struct wp_totals_request *request, struct wp_arena *arena,
                             struct wp_timeline_totals *totals, struct wp_error *err);

/* Prepares a log for the totals of all ranks of the selection. */
wp_status wp_start_log(const struct wp_selection *selection, struct wp_interval_log *log,
                       struct wp_error *err);

#endif
