/* The state of reading one process: its profile, and what is kept aside until its passes are
 * joined.
 */
#ifndef WP_READ_SINK_READ_STATE_H
#define WP_READ_SINK_READ_STATE_H

#include "read/sink/agents.h"
#include "read/sink/batch.h"
#include "read/sink/options.h"

struct wp_read_state {
    const struct wp_read_options *options;
    struct wp_profile *profile;
    const struct wp_intern *counters; /* the keys of the counters to load; NULL for none */
    size_t threads;
    bool is_workload, is_collected, is_sampled, wants_activity;
    bool takes_first_times;      /* of several named tables, the first gives the times */
    bool is_alone;               /* its times will be compared with those of no other state */
    bool stops_at_first_kernels; /* the reader then returns WP_ERR_ENOUGH */
    struct wp_sieve *sieve;      /* NULL unless events are dropped as they are read */

    struct wp_arena scratch; /* lasts until the passes are joined */
    WP_ARRAY(struct wp_raw_pass) passes;
    size_t false_times; /* records that lost their times, with a note of their own */
    bool has_long_files;
    struct wp_intern every_counter;
    /* Demangling is slow, so each recorded name is demangled only once. */
    struct wp_intern recorded_names;
    WP_ARRAY(uint32_t) kernels; /* numbered like the recorded names */

    const char *path;      /* of the file being read, for messages */
    struct wp_batch batch; /* for a reader that works on one thread */
    struct wp_open_pass open;
    wp_ids call_correlations, copy_correlations; /* numbered like the profile's calls and copies */
    wp_scope_ids scope_ids;                      /* by rising scope */
    wp_scope_ids stated_scopes; /* in each, `scope` is a dispatch that was launched in it */
    wp_hints hints;
    struct wp_process_table processes;
    WP_ARRAY(uint32_t) copy_processes;         /* numbered like the copies */
    const struct wp_process_tag *only_process; /* if the state was split off for that process */
    bool always_has_calls;                     /* whether or not they are wanted */
    struct wp_dispatches summaries;            /* the kernels of a file of statistics */
    wp_agents agents;
    bool gpus_are_ordinals, lists_only_used_gpus;
    bool has_exact_scope_ids; /* a dispatch that has no scope's id was launched in none */
    bool has_no_timeline;     /* the reader knows that its times are not those of a normal run */
    const char *format;       /* in words, if the reader can be more exact than its own name */
};

void wp_read_state_free(struct wp_read_state *state);

/* How much has been read, so that what a file adds can be taken back. */
struct wp_read_state_mark {
    size_t passes, summaries, notes, agents, hints;
    size_t calls, scopes, frames, copies, allocations, memory_events, call_summaries,
        copy_summaries;
};

/* Marks may only be taken between passes. */
struct wp_read_state_mark wp_read_state_mark(const struct wp_read_state *state);
/* Takes back the events since the mark. Their names and attribute sets stay, unused. */
void wp_read_state_undo(struct wp_read_state *state, struct wp_read_state_mark mark);

static inline bool wp_wants_counters(const struct wp_read_state *state)
{
    return state->counters && state->counters->keys.count > 0;
}

/*
 * rocprofv3's CSV counts only the nodes that a container may read, and its other formats count all.
 * What will be held against the CSV of a pass must count as that does.
 */
static inline bool wp_wants_logical_nodes(const struct wp_read_state *state)
{
    return state->is_collected || state->stops_at_first_kernels;
}

static inline bool wp_wants_dimensions(const struct wp_read_state *state)
{
    return state->options->attributes & WP_REQUEST_DIMENSIONS;
}

static inline bool wp_wants_kernel_ids(const struct wp_read_state *state)
{
    return state->options->attributes & WP_REQUEST_KERNEL_IDS;
}

/* Loads all counters if any are wanted, for a profile whose counters will be listed by name. */
wp_status wp_want_every_counter(struct wp_read_state *state, struct wp_error *err);

/* Opens a file, or takes the source from `pipe` if that holds one. */
wp_status wp_read_state_open(const struct wp_read_state *state, const char *path,
                             struct wp_source **pipe, struct wp_source **source,
                             struct wp_error *err);

/* These add a kernel, a name or a queue to the profile, and give its number there. */
wp_status wp_read_state_kernel(struct wp_read_state *state, struct wp_span recorded,
                               uint32_t *kernel, struct wp_error *err);
wp_status wp_read_state_name(struct wp_read_state *state, struct wp_span name, uint32_t *number,
                             struct wp_error *err);
wp_status wp_read_state_queue(struct wp_read_state *state, uint32_t gpu, uint32_t stream,
                              uint32_t *queue, struct wp_error *err);
/* Fills in the profile's numbers for the sites that are new since the last call. */
wp_status wp_read_state_number_sites(struct wp_read_state *state, struct wp_sites *sites,
                                     struct wp_error *err);

/* Adds a fact such as "hostname" to the system description, unless it is empty or known. */
wp_status wp_read_state_fact(struct wp_read_state *state, const char *key, struct wp_span value,
                             struct wp_error *err);

#endif
