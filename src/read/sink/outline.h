/*
 * An outline tells, in a fixed amount of memory, which correlation ids occur at which times. The
 * events may come in any order.
 */
#ifndef WP_READ_SINK_OUTLINE_H
#define WP_READ_SINK_OUTLINE_H

#include "base/id_map.h"
#include "base/interval_set.h"
#include "model/selection.h"

/* Holds some events that began close together. Its ids are empty if none of them has one. */
struct wp_outline_box {
    struct wp_stretch time;
    struct wp_interval ids;
    size_t count;
};

/* Starts out as {0}. */
struct wp_outline {
    WP_ARRAY(struct wp_outline_box) boxes;
    struct wp_id_map box_of_cell;
    unsigned shift; /* a cell is two to this power of nanoseconds long */
    size_t event_count;
};

/* `id` may be WP_NO_ID. Returns false when memory runs out. */
bool wp_outline_add(struct wp_outline *outline, int64_t start_ns, int64_t end_ns, uint64_t id);
void wp_outline_free(struct wp_outline *outline);

#endif
