/* Adds up the ranks' totals of the timeline, and carries them to the job. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_ADDED_TOTALS_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_ADDED_TOTALS_H

#include "analysis/diagnosis/timeline_totals.h"

/*
 * Adds all but the lists by launch config, by kernel and by name. The phases are the first that
 * there are. The sum starts out as {0}, and lives in the arena, which remembers a failure.
 */
void wp_add_totals(struct wp_timeline_totals *sum, const struct wp_timeline_totals *own,
                   struct wp_arena *arena);
void wp_add_host_totals(struct wp_host_totals *sum, const struct wp_host_totals *own);
/* Call it once all is added, and the list of launch configs is there. */
void wp_finish_totals(struct wp_timeline_totals *totals, const struct wp_profile *profile);

/* Carries what the first two take. Of a phase's steps, only the start of the first is carried. */
void wp_carry_totals(struct wp_digest_stream *stream, struct wp_timeline_totals *totals);

#endif
