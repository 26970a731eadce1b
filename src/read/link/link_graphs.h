/* Explains launch calls that have no kernel: they were captured into a graph, or it was lost. */
#ifndef WP_READ_LINK_LINK_GRAPHS_H
#define WP_READ_LINK_LINK_GRAPHS_H

#include "base/order.h"
#include "read/sink/read_state.h"

struct wp_captures {
    size_t empty_launches; /* that were not captured, and have no work */
    bool has_captured_work;
};

/* Marks the launches that only added a node to a graph. `calls` lists the calls by their starts. */
struct wp_captures wp_mark_captures(struct wp_activity *activity, const struct wp_keyed *calls);

/* Notes the lost kernels, once the captures are marked. */
wp_status wp_link_graphs(struct wp_read_state *state, const struct wp_keyed *calls,
                         struct wp_captures captures, struct wp_error *err);

#endif
