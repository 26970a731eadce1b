/* Collects the rows of one table in record batches, and hands them over as a stream of Arrow's. */
#ifndef WP_LIBRARY_ARROW_H
#define WP_LIBRARY_ARROW_H

#include <waveprof/arrow.h>

#include "export/schema.h"

struct wp_batches;

/* Returns NULL when memory runs out. */
struct wp_batches *wp_batches_new(const struct wp_table *table);
void wp_batches_free(struct wp_batches *batches); /* accepts NULL */

/* Copies a row. Returns false when memory runs out; the batches are then only fit to be freed. */
bool wp_batches_add(struct wp_batches *batches, const union wp_datum *row);

/* Makes the stream the owner of the batches. Returns false when memory runs out. */
bool wp_batches_hand_over(struct wp_batches *batches, struct ArrowArrayStream *stream);

#endif
