/* Names a code object for its content. The hash is fast, and not cryptographic. */
#ifndef WP_TRACER_HIP_CODE_DIGEST_H
#define WP_TRACER_HIP_CODE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

enum {
    WP_DIGEST_SUMS = 4,
    WP_DIGEST_BLOCK = 8 * WP_DIGEST_SUMS
};

/* Starts out as {0}. */
struct wp_content_digest {
    uint64_t sums[WP_DIGEST_SUMS], size;
};

struct wp_content_name {
    char digits[33];
};

/* The size of each part but the last must be a multiple of WP_DIGEST_BLOCK. */
void wp_content_digest_add(struct wp_content_digest *digest, const char *bytes, size_t size);
uint64_t wp_content_key_of(struct wp_content_digest digest); /* half of the name */
struct wp_content_name wp_content_name_of(struct wp_content_digest digest);

#endif
