/* Every instruction of a kernel with what is known of it, and the choice of those to show. */
#ifndef WP_ANALYSIS_EXCERPTS_SPOTS_H
#define WP_ANALYSIS_EXCERPTS_SPOTS_H

#include "analysis/excerpts/excerpt.h"

enum {
    WP_MAX_AWAITED = 16
};

struct wp_spot {
    const struct wp_instruction *row;
    struct wp_line line; /* the one that it counts for */
    uint32_t loop;       /* among all of the kernel's, or WP_NONE */
    double rank;         /* the highest are kept first */
    const struct wp_hot_wait *traced_wait;
    const struct wp_wait *wait;
    bool is_kept;
    uint32_t number; /* in the excerpt; WP_NONE until it has one */
};

struct wp_spotted_loop {
    const struct wp_loop *loop;
    uint32_t parent;
};

struct wp_spots {
    const struct wp_listing *listing;
    struct wp_spot *items;
    size_t count, kept;
    struct wp_spot **of_row; /* by row of the listing; NULL for those of other kernels */
    WP_ARRAY(struct wp_spotted_loop) loops;
};

/* Lists the spots in the order to show them, and tells the excerpt which that is. */
wp_status wp_spots_of(const struct wp_listing *listing, const struct wp_hot_kernel *hot,
                      struct wp_arena *scratch, struct wp_excerpt *excerpt, struct wp_spots *spots,
                      struct wp_error *err);

/* Returns the spot that a mark names, or else the hottest of its line, or NULL. */
struct wp_spot *wp_marked_spot(const struct wp_spots *spots, const struct wp_excerpt_mark *mark);

struct wp_awaited_spots {
    struct wp_spot *items[WP_MAX_AWAITED]; /* the likeliest first */
    uint32_t count, more;
    double lead_instructions, lead_cycles;
};

struct wp_awaited_spots wp_awaited_at(const struct wp_spots *spots, const struct wp_spot *spot);

wp_status wp_choose_spots(struct wp_spots *spots, const struct wp_excerpt *excerpt, size_t max_kept,
                          struct wp_arena *scratch, struct wp_error *err);

/* Orders the lines of any listings, by file and then by number. */
int wp_compare_lines(struct wp_line a, struct wp_line b);

#endif
