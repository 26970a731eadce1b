/* Shapes can differ for each operator, so those of dropped events would fill the memory. */
#ifndef WP_READ_SINK_SIFTED_ATTRIBUTES_H
#define WP_READ_SINK_SIFTED_ATTRIBUTES_H

#include "read/sink/sieve.h"

/*
 * Leaves a batch only the sets of attributes that the state's sieve has use for, none of them
 * flushed. Its kernels must have been sifted, and its names numbered.
 */
wp_status wp_sift_attributes(struct wp_read_state *state, struct wp_batch *batch,
                             struct wp_error *err);

#endif
