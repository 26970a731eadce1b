/* Reads one process of a job into its digest, as a task orders. It may run on any machine. */
#ifndef WP_SESSION_DIGESTER_H
#define WP_SESSION_DIGESTER_H

#include "analysis/host/host_names.h"
#include "read/known_names.h"
#include "session/catalogues.h"

/* What all tasks of a job ask for. */
struct wp_digest_request {
    struct wp_read_options read; /* only those count that bear on plain traces */
    wp_strings operator_files;
    unsigned sums; /* a set of enum wp_wanted_sum */
    bool wants_classes, wants_judging;
};

/* The blocks of a digest that follow its skeleton. Without judging, only the first holds anything.
 */
enum wp_digest_block {
    WP_BLOCK_SUMS,
    WP_BLOCK_JUDGED,
    WP_BLOCK_TALLIES,
    WP_DIGEST_BLOCKS
};

/* Writes what begins each order. Relative paths are put below `directory`, unless that is NULL. */
wp_status wp_write_preamble(struct wp_digest_request request, const char *directory,
                            struct wp_buffer *preamble, struct wp_error *err);

/* Keeps the parsed data files from task to task. Starts out as {0}, and must not move. */
struct wp_digester {
    bool needs_whole_job; /* the latest digest says that digests will not do */

    /* The rest is private. It is set up for the orders that begin with `preamble`. */
    struct wp_span preamble;
    struct wp_arena arena;
    struct wp_intern texts;
    struct wp_digest_request request;
    struct wp_catalogues catalogues;
    struct wp_known_names known_names;
    struct wp_host_names host_names;
};

/* A process that cannot be read gets a digest that says so. `progress` may be NULL. */
wp_status wp_make_digest(struct wp_digester *digester, struct wp_span order, struct wp_host_cpu cpu,
                         struct wp_progress *progress, struct wp_buffer *digest,
                         struct wp_error *err);
void wp_digester_free(struct wp_digester *digester);

#endif
