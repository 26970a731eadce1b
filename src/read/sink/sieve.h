/*
 * A sieve drops events as they are read, so that memory follows what the filters select. The files
 * pass through it twice. The survey keeps only landmarks, and draws outlines of the rest. The
 * second reading keeps the landmarks again, and all that the mesh lets through.
 *
 * Landmarks are the few events that make the profile look like the whole one from outside the
 * selection: the first and last of each queue, and some of each launch config and each scope's
 * name. Ranks, origins of time and the lists of names therefore need no special case.
 */
#ifndef WP_READ_SINK_SIEVE_H
#define WP_READ_SINK_SIEVE_H

#include <pthread.h>

#include "read/sink/id_counts.h"
#include "read/sink/outline.h"
#include "read/sink/read_state.h"

/* What the second reading of one process keeps. */
struct wp_mesh {
    struct wp_stretch gpu_time;  /* kernels and copies that meet it */
    struct wp_stretch host_time; /* calls, scopes and frames that meet it */
    wp_interval_set ids;         /* all events with these correlation ids; rising and apart */
    /*
     * Only steps with work are numbered. So between any two of these times, which rise, the first
     * GPU event stays, and the first call that gave the GPU work.
     */
    WP_ARRAY(int64_t) step_edges;
};

/* The dispatches that may pass any mesh. An empty list lets all through. */
struct wp_dispatch_choice {
    struct wp_intern kernels; /* whole names */
    wp_interval_set ids, gpus, streams;
};

/* The dispatches of one kernel that were dropped. */
struct wp_dropped_kernel {
    struct wp_span name;
    size_t count;
    double time_ns;
};

/* What the ids leave unpaired in all of the files, whether it was kept or not. */
struct wp_loose_ends {
    WP_ARRAY(int64_t) launches; /* the starts of those that no work names */
    WP_ARRAY(int64_t) kernels;  /* the starts of those that name no call, but for the runtime's */
    size_t uncounted_work; /* the GPU events and lost graphs that no call counts for its step */
    bool has_links;        /* some kernel does name a call */
};

struct wp_sieve {
    struct wp_sieves *all;
    struct wp_outline gpu_outline, host_outline, collective_outline;
    /* The survey also counts the ids of GPU events, calls and scopes, and of some among those. */
    struct wp_id_counts work_ids, collective_ids, call_ids, scope_ids, marker_ids;
    struct wp_stretch asked;  /* the time that --time and --range ask for */
    WP_ARRAY(uint32_t) ranks; /* that its processes turned out to be */
    struct wp_mesh mesh;
    WP_ARRAY(struct wp_dropped_kernel) dropped; /* the names last as long as the profile read */
    /* Dropped dispatches have no id from the first to the last of these. */
    struct wp_interval whole_ids;
    bool has_launches;
    struct wp_loose_ends loose; /* found after the survey */
    struct wp_sifting *sifting; /* only while its files are read */
};

enum wp_name_role {
    WP_NAMES_ANYTHING,
    WP_NAMES_MARKER, /* steps are numbered, so all of their scopes stay */
    WP_NAMES_COLLECTIVE,
};

/* The sieves of a job. Starts out as {.lock = PTHREAD_MUTEX_INITIALIZER}. */
struct wp_sieves {
    bool is_on; /* the job's files can be sifted, and are large enough */
    bool has_surveyed;
    /* Collectives can only be matched among all, so they stay with their calls and scopes. */
    bool keeps_collectives;
    enum wp_name_role (*role_of_scope)(const void *user_data, struct wp_span name);
    enum wp_name_role (*role_of_kernel)(const void *user_data, struct wp_span name);
    const void *user_data;
    struct wp_dispatch_choice choice;

    pthread_mutex_t lock;
    struct wp_intern keys;
    WP_ARRAY(struct wp_sieve *) list; /* numbered like the keys */
};

void wp_sieves_free(struct wp_sieves *sieves);

/*
 * The functions below fail with WP_ERR_ENOUGH if the files turn out to need a whole reading, as
 * those do whose passes must be joined.
 */

/* Gives the state the sieve for one part of a file, if its options have sieves that are on. */
wp_status wp_begin_sifting(struct wp_read_state *state, const char *path, size_t part,
                           struct wp_error *err);
/* Call it once the state's files are read, with the status of that. */
wp_status wp_end_sifting(struct wp_read_state *state, wp_status status, struct wp_error *err);

/*
 * Tells for each record whether to keep it; the answer lasts until the next call. The sites must be
 * numbered. With `may_repeat`, a record that has the id of the one before is the same dispatch.
 */
wp_status wp_sift_records(struct wp_read_state *state, const struct wp_sites *sites,
                          const struct wp_record *records, size_t count, bool may_repeat,
                          const uint8_t **keeps, struct wp_error *err);
/* Drops dispatches from a batch whose sites are numbered. */
wp_status wp_sift_kernels(struct wp_read_state *state, struct wp_batch *batch,
                          struct wp_error *err);
/* Drops from the other events that the state has got since the mark. */
wp_status wp_sift_activity(struct wp_read_state *state, struct wp_read_state_mark from,
                           struct wp_error *err);

/* Asks what the state's new names stand for, which wp_keeps_all_named then knows. */
wp_status wp_learn_roles(struct wp_read_state *state, struct wp_error *err);
/* Tells whether scopes of this name stay at any time. */
bool wp_keeps_all_named(const struct wp_sieve *sieve, uint32_t name);

/* Counts the dispatches that the state's sieve has dropped; 0 for one of a file's processes. */
size_t wp_dropped_count(const struct wp_read_state *state);

/* Tells whether a dispatch of the state stayed only as a landmark, without its call or scope. */
static inline bool wp_is_landmark(const struct wp_read_state *state, size_t dispatch)
{
    const struct wp_dispatches *all = &state->profile->dispatches;
    return state->sieve && all->start_ns[dispatch] != WP_NO_TIME &&
           !wp_meets_stretch(state->sieve->mesh.gpu_time, all->start_ns[dispatch],
                             wp_dispatch_end(all, dispatch));
}

static inline wp_status wp_fail_unsiftable(const struct wp_read_state *state, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_ENOUGH, "%s must be read whole", state->path);
}

#endif
