/* Unpacks the members of a gzip file, from input that comes in pieces of any size. */
#ifndef WP_BASE_IO_GZIP_H
#define WP_BASE_IO_GZIP_H

#include "base/error.h"
#include "base/span.h"

struct wp_gzip;

/* Returns NULL when memory runs out. */
struct wp_gzip *wp_gzip_new(void);
void wp_gzip_free(struct wp_gzip *gzip); /* accepts NULL */

/*
 * Takes some bytes from the front of `input`, and gives some in `into`. Either may be none. Damage
 * gives WP_ERR_FORMAT, with a few words on its kind for a message.
 */
wp_status wp_gzip_step(struct wp_gzip *gzip, struct wp_span *input, void *into, size_t capacity,
                       size_t *got, struct wp_error *err);

/* Whether a member has begun and not ended. */
bool wp_gzip_is_inside_member(const struct wp_gzip *gzip);

#endif
