/*
 * What follows from an open session. The results that take no arena are computed on first use, and
 * last as long as the session. Each must be among the needs that the session was opened with.
 */
#ifndef WP_SESSION_RESULTS_H
#define WP_SESSION_RESULTS_H

#include "analysis/collectives/rank_tracks.h"
#include "analysis/diff/code/trace_changes.h"
#include "analysis/diff/difference.h"
#include "analysis/operators/flame.h"
#include "analysis/operators/groups.h"
#include "analysis/operators/row_details.h"
#include "analysis/operators/services.h"
#include "analysis/rank_sums.h"
#include "analysis/roofline/roofline.h"
#include "analysis/steps/step_details.h"
#include "analysis/timeline/rank_spread.h"
#include "session/session.h"

/* Returns what a session needs in order to group by this. */
unsigned wp_needs_of_grouping(enum wp_grouping by);

wp_status wp_session_kernels(struct wp_session *session, enum wp_grouping by,
                             const struct wp_kernel_stats **kernels, struct wp_error *err);

struct wp_overview {
    struct wp_timeline timeline; /* the split of each GPU's wall time */
    struct wp_rank_spread ranks;
    struct wp_activity_stats activity;
    /* For each kernel, by the rows of the diagnosis's operators; NULL if those have no calls. */
    const struct wp_service *services;
};

/* Makes the diagnosis too, since other threads can then work on both at once. */
wp_status wp_session_overview(struct wp_session *session, const struct wp_overview **overview,
                              struct wp_error *err);

wp_status wp_session_operators(struct wp_session *session, const struct wp_operators **operators,
                               struct wp_error *err);
/* `by` is one that has named groups. */
wp_status wp_session_operator_groups(struct wp_session *session, enum wp_grouping by,
                                     struct wp_arena *arena, struct wp_operator_groups *groups,
                                     struct wp_error *err);

/* Modules and lines are only there if the session has read the stacks. */
wp_status wp_session_row_details(struct wp_session *session, struct wp_row_request request,
                                 struct wp_arena *arena, struct wp_row_details *details,
                                 struct wp_error *err);

/* Gives the flame graphs. It needs the operators and the diagnosis, whose host it borrows. */
wp_status wp_session_flame(struct wp_session *session, const struct wp_flame **flame,
                           struct wp_error *err);

/* Gives the steps, each dispatch's step, and their count by kind. It needs the activity. */
wp_status wp_session_steps(struct wp_session *session, const struct wp_steps **steps,
                           struct wp_error *err);

/* Gives none unless the program marks them. */
wp_status wp_session_marked_steps(struct wp_session *session, const struct wp_steps **steps,
                                  struct wp_error *err);

wp_status wp_session_step_details(struct wp_session *session, struct wp_step_request request,
                                  struct wp_arena *arena, struct wp_step_details *details,
                                  struct wp_error *err);

/* Gives the check of the counters. Any session that reads counters can be audited. */
wp_status wp_session_audit(struct wp_session *session, const struct wp_audit **audit,
                           struct wp_error *err);

wp_status wp_session_diagnosis(struct wp_session *session, const struct wp_diagnosis **diagnosis,
                               struct wp_error *err);

/* Gives the collectives of all ranks. Their rows and totals are those of the selection. */
wp_status wp_session_collectives(struct wp_session *session,
                                 const struct wp_collectives **collectives, struct wp_error *err);

wp_status wp_session_rank_tracks(struct wp_session *session, struct wp_arena *arena,
                                 struct wp_rank_tracks *tracks, struct wp_error *err);

/* Gives the PC samples with their source lines. They may hold no kernel. */
wp_status wp_session_hotspots(struct wp_session *session, const struct wp_hotspots **hotspots,
                              struct wp_error *err);

struct wp_table_request {
    const struct wp_selection *dispatches; /* the session's selection, or a part of it */
    const struct wp_choice *metrics;
    enum wp_normalization normalization;
};

/*
 * Computes metrics over the sound dispatches, each with the audit's mark. Fails
 * with WP_ERR_UNAVAILABLE if the profile's GPU has none of them.
 */
wp_status wp_session_metric_tables(struct wp_session *session, struct wp_table_request request,
                                   struct wp_arena *arena, struct wp_tables *tables,
                                   struct wp_error *err);

/* `max_entries` is 0 for all. */
wp_status wp_session_roofline(struct wp_session *session, bool is_by_dispatch, size_t max_entries,
                              struct wp_arena *arena, struct wp_roofline *roofline,
                              struct wp_error *err);

/* Adds a session that has its activity to the runs of one side. It may be closed afterwards. */
wp_status wp_session_add_run(struct wp_session *session, size_t side, struct wp_runs *runs,
                             struct wp_error *err);

/*
 * Compares two sessions that share their catalogues. `pairs` are the user's, as BASE=NEW. `runs` is
 * NULL, or has the runs of both sides, of which the sessions are the fastest. The result borrows
 * it.
 */
wp_status wp_session_difference(struct wp_session sessions[WP_SIDES], const struct wp_runs *runs,
                                wp_strings pairs, struct wp_arena *arena,
                                struct wp_difference *difference, struct wp_error *err);

/* Compares the thread traces of two sessions, which must both have one. */
wp_status wp_session_trace_changes(struct wp_session sessions[WP_SIDES], wp_strings pairs,
                                   struct wp_arena *arena, struct wp_trace_changes *changes,
                                   struct wp_error *err);

/* What the profile's own files say about a counter. All are NULL if they say nothing. */
struct wp_counter_description {
    const char *about, *expression, *file;
};

/* Looks a counter up in the files of the profiler. A counter such as X_sum or X[3] gets the
 * description of X if it has none of its own. */
wp_status wp_session_describe_counter(const struct wp_session *session, struct wp_span counter,
                                      struct wp_arena *arena,
                                      struct wp_counter_description *description,
                                      struct wp_error *err);

#endif
