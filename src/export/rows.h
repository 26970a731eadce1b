/* Turns the walk over a profile into the rows of the schema's tables, for whoever stores rows. */
#ifndef WP_EXPORT_ROWS_H
#define WP_EXPORT_ROWS_H

#include "export/schema.h"

/* The state of a plugin with WP_ROW_CALLBACKS begins with this. The sink gets that state. */
struct wp_row_taker {
    wp_row_sink *sink;
    unsigned tables; /* a bit for each; the sink may get rows of others too */
    const struct waveprof_profile *profile;
};

/* A repeat of a counter in a later pass is stored, and yet is no row of the table `counters`. */
static inline bool wp_is_repeated_counter(const struct wp_row_taker *taker, enum wp_table_id table,
                                          const union wp_datum *row)
{
    return table == WP_TABLE_COUNTERS && taker->profile->counters[row[1].integer]->is_repeat;
}

/* Sets the taker's profile, and gives it the rows of all tables that are not about single events.
 */
int wp_begin_rows(struct wp_row_taker *taker, const struct waveprof_profile *profile);

/* Besides its own row, a dispatch has one for each value of a counter or a metric. */
int wp_take_dispatch(void *taker, const struct waveprof_dispatch *dispatch);
int wp_take_copy(void *taker, const struct waveprof_copy *copy);
int wp_take_call(void *taker, const struct waveprof_span *call);
int wp_take_range(void *taker, const struct waveprof_span *range);
int wp_take_frame(void *taker, const struct waveprof_python_frame *frame);
int wp_take_memory_event(void *taker, const struct waveprof_memory_event *event);

/* The members of a plugin for all events but dispatches. */
#define WP_ROW_CALLBACKS                                                \
    .copy = wp_take_copy, .call = wp_take_call, .range = wp_take_range, \
    .python_frame = wp_take_frame, .memory_event = wp_take_memory_event

#endif
