#include "read/digests/ending.h"

void wp_carry_reading_end(struct wp_digest_stream *stream, struct wp_reading_end *end)
{
    struct wp_capture_outcome *captures = &end->captures;
    size_t *const counts[] = {&captures->replaying, &captures->joined, &captures->without_shapes,
                              &captures->unjoined, &captures->graphs};
    WP_CARRY_BELOW(stream, end->status, WP_ERR_ENOUGH);
    wp_carry_text(stream, &end->message);
    for (size_t i = 0; i < WP_COUNT(counts); i++)
        WP_CARRY_BELOW(stream, *counts[i], UINT32_MAX);
    wp_carry_text(stream, &captures->joined_file);
    wp_carry_bool(stream, &captures->has_other_files);
    wp_require(stream, stream->lacks_memory || ((end->status == WP_OK || end->message) &&
                                                (captures->joined == 0 || captures->joined_file)));
}
