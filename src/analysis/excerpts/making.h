/* Makes the excerpt of one kernel from a listing. */
#ifndef WP_ANALYSIS_EXCERPTS_MAKING_H
#define WP_ANALYSIS_EXCERPTS_MAKING_H

#include "analysis/excerpts/excerpt.h"

/*
 * Fills an excerpt that has its kernel and its marks already. `hot` is what was measured of the
 * kernel; with NULL, the listing holds only the kernel and what it calls. Beyond `max_rows`, it
 * keeps what is marked, and then what is hot or else lies in loops. The excerpt lives in the arena
 * and does not borrow the listing. Its lines have no text yet.
 */
wp_status wp_excerpt_of(const struct wp_listing *listing, const struct wp_hot_kernel *hot,
                        size_t max_rows, struct wp_arena *arena, struct wp_excerpt *excerpt,
                        struct wp_error *err);

#endif
