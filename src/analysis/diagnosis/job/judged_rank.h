/* All that the diagnosis takes from the events of one rank. Times are sums over its GPUs. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_JUDGED_RANK_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_JUDGED_RANK_H

#include "analysis/diagnosis/job/coming_operators.h"
#include "analysis/diagnosis/subjects.h"
#include "analysis/diagnosis/unjudged.h"

/* A rank that has a profile of its own. */
struct wp_rank_to_judge {
    const struct wp_selection *selection;
    const struct wp_device *device;       /* of that profile */
    const struct wp_host_names *names;    /* from wp_host_names_load; threads may share them */
    const struct wp_operators *operators; /* of that selection; NULL leaves their rules out */
    bool is_of_model;  /* another rank has operators, so it is judged like that one */
    bool has_no_peers; /* no other rank is judged with it */

    /* Digests leave these 0. */
    const struct wp_host *host;  /* if it is known already */
    struct wp_interval_log *log; /* gets the intervals behind the totals and the findings */
    bool is_all;                 /* its profile is the one that is diagnosed */
    bool lacks_use_for_phases;   /* an earlier rank has given the job's */
    const struct wp_coming_operators *coming_operators; /* in the place of `operators` */
};

struct wp_launch_total {
    uint32_t launch;
    struct wp_launch_time time;
};

struct wp_judged_kernel {
    uint32_t kernel;
    double warm_up_ns;
    double claimed_ns;  /* as in struct wp_pieces */
    double unlisted_ns; /* on ranks that have no pieces; only the job sets it */
};

struct wp_judged_rank {
    uint32_t number;
    struct wp_trace_facts facts;
    struct wp_host_facts host;
    /* Its lists by launch config and by kernel count for nothing here; the two below have them. */
    struct wp_timeline_totals totals;
    WP_ARRAY(struct wp_launch_total) launches;
    WP_ARRAY(struct wp_judged_kernel) kernels;
    wp_kernel_subjects subjects;

    bool has_pieces;
    double pieces_ns; /* their `share_ns` */
    wp_unjudged_parts unjudged;
    struct wp_idle_accounts accounts; /* those that have time; none if it has no peers */
    struct wp_findings findings;      /* not yet pooled */
};

/* The result lives in the arena, and borrows from the rank. */
wp_status wp_judge_rank(const struct wp_rank_to_judge *rank, struct wp_arena *arena,
                        struct wp_judged_rank *judged, struct wp_error *err);

/* The findings lose their intervals and their rows of operators. */
void wp_carry_judged_rank(struct wp_digest_stream *stream, struct wp_judged_rank *judged);

#endif
