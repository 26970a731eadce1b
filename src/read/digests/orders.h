/* The files of one process, as the search for them has left them, written for another machine. */
#ifndef WP_READ_DIGESTS_ORDERS_H
#define WP_READ_DIGESTS_ORDERS_H

#include "model/digest_stream.h"
#include "read/layouts/recordings.h"

/* Writes one recording of a job, with the captures that its process may need. Relative paths
 * are put below `directory`, unless that is NULL. */
void wp_write_order(struct wp_digest_stream *stream, const struct wp_job *job,
                    const struct wp_recording *recording, const char *directory);

/* Gives `job` that recording and those captures. They live in the stream's arena and texts. */
wp_status wp_read_order(struct wp_digest_stream *stream, struct wp_job *job, struct wp_error *err);

#endif
