/* How reading a process for its digest ended. The head begins with this. */
#ifndef WP_READ_DIGESTS_ENDING_H
#define WP_READ_DIGESTS_ENDING_H

#include "model/digest_stream.h"
#include "read/replays/join_captures.h"

struct wp_reading_end {
    wp_status status;    /* WP_ERR_UNAVAILABLE if only a whole reading will do */
    const char *message; /* of a failure */
    struct wp_capture_outcome captures;
};

void wp_carry_reading_end(struct wp_digest_stream *stream, struct wp_reading_end *end);

#endif
