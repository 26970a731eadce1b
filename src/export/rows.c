#include "export/rows.h"

#include "export/result_rows.h"

static int give(void *state, enum wp_table_id table, const union wp_datum *row)
{
    const struct wp_row_taker *taker = state;
    return taker->sink(state, table, row);
}

int wp_begin_rows(struct wp_row_taker *taker, const struct waveprof_profile *profile)
{
    taker->profile = profile;
    return wp_profile_rows(profile, taker->sink, taker) ||
           wp_result_rows(profile, taker->sink, taker);
}

static int give_counters(struct wp_row_taker *taker, const struct waveprof_dispatch *dispatch)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < taker->profile->counter_count; i++) {
        const union wp_datum row[] = {{dispatch->index},
                                      {(int64_t)i},
                                      {.text = taker->profile->counters[i]->name},
                                      {.real = dispatch->counters[i]}};
        result = isnan(dispatch->counters[i]) ? 0 : give(taker, WP_TABLE_COUNTERS, row);
    }
    return result;
}

static int give_metrics(struct wp_row_taker *taker, const struct waveprof_dispatch *dispatch)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < taker->profile->metric_count; i++) {
        const struct waveprof_series *metric = taker->profile->metrics[i];
        const union wp_datum row[] = {
            {dispatch->index},
            {(int64_t)i},
            {.text = metric->name},
            {.text = metric->id},
            {.text = metric->unit},
            {.real = dispatch->metrics[i]},
            {.text = dispatch->metric_notes ? dispatch->metric_notes[i] : NULL}};
        result = isnan(dispatch->metrics[i]) ? 0 : give(taker, WP_TABLE_METRICS, row);
    }
    return result;
}

int wp_take_dispatch(void *taker, const struct waveprof_dispatch *dispatch)
{
    unsigned tables = ((const struct wp_row_taker *)taker)->tables;
    union wp_datum row[WP_MAX_FIELDS];
    wp_dispatch_row(dispatch, row);
    return give(taker, WP_TABLE_DISPATCHES, row) ||
           (tables >> WP_TABLE_COUNTERS & 1 && give_counters(taker, dispatch)) ||
           (tables >> WP_TABLE_METRICS & 1 && give_metrics(taker, dispatch));
}

int wp_take_copy(void *taker, const struct waveprof_copy *copy)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_copy_row(copy, row);
    return give(taker, WP_TABLE_COPIES, row);
}

int wp_take_call(void *taker, const struct waveprof_span *call)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_span_row(call, row);
    return give(taker, WP_TABLE_CALLS, row);
}

int wp_take_range(void *taker, const struct waveprof_span *range)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_span_row(range, row);
    return give(taker, WP_TABLE_RANGES, row);
}

int wp_take_frame(void *taker, const struct waveprof_python_frame *frame)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_frame_row(frame, row);
    return give(taker, WP_TABLE_FRAMES, row);
}

int wp_take_memory_event(void *taker, const struct waveprof_memory_event *event)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_memory_event_row(event, row);
    return give(taker, WP_TABLE_MEMORY_EVENTS, row);
}
