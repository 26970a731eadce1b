/* Finds the recordings of the ranks that --rank names, so that the others need not be read. */
#ifndef WP_READ_NARROWING_CHOSEN_RANKS_H
#define WP_READ_NARROWING_CHOSEN_RANKS_H

#include "read/layouts/recordings.h"

struct wp_rank_choice {
    const wp_strings *typed;
    bool presumes;     /* files may be judged by their names, and only some opened */
    bool has_presumed; /* and some were */

    /* The outcome. Both are 0 if the job was left whole. */
    size_t job_size;
    WP_ARRAY(uint32_t) numbers; /* rising */
};

/*
 * Each of these keeps only the chosen recordings, if it is certain which numbers a whole reading
 * would give them. Else the job stays whole; if some of its files are only presumed, they then fail
 * with WP_ERR_ENOUGH. `choice` may be NULL.
 */

/* Goes by the ranks that the files state, before the job is arranged. */
wp_status wp_choose_stated_ranks(struct wp_job *job, struct wp_rank_choice *choice,
                                 struct wp_error *err);
/* Goes by the names or the manifest of a job that is arranged. */
wp_status wp_choose_ranks(struct wp_job *job, struct wp_rank_choice *choice, struct wp_error *err);

#endif
