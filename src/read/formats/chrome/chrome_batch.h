/* What one thread has made of the events of a Chrome trace. */
#ifndef WP_READ_FORMATS_CHROME_CHROME_BATCH_H
#define WP_READ_FORMATS_CHROME_CHROME_BATCH_H

#include "read/formats/chrome/chrome_fields.h"

enum wp_chrome_tool {
    WP_CHROME_PYTORCH = 1,
    WP_CHROME_ROCPROF = 2,
    WP_CHROME_RPD = 4,
};

/* One end of an arrow from a call to a GPU event. Only PyTorch has correlation ids instead. */
struct wp_chrome_flow {
    int64_t time_ns; /* on the viewer's clock */
    uint64_t id, process, thread;
    bool is_start;
};

_Static_assert(offsetof(struct wp_chrome_flow, time_ns) == 0,
               "wp_order_of sorts by the first member");

typedef WP_ARRAY(struct wp_chrome_flow) wp_flows;

/* The beginning or the end of a slice that is written as two events. */
struct wp_edge {
    int64_t time_ns;
    uint64_t process, thread;
    uint32_t scope; /* that it begins, or WP_NONE */
    bool is_start;
};

_Static_assert(offsetof(struct wp_edge, time_ns) == 0, "wp_order_of sorts by the first member");

/* Starts out as {0} but for `fields`. */
struct wp_chrome_events {
    const struct wp_chrome_fields *fields;
    struct wp_json_picked picked; /* of the event at hand */
    struct wp_batch batch;
    wp_flows flows;
    WP_ARRAY(struct wp_edge) edges;
    unsigned tools;   /* of enum wp_chrome_tool */
    int64_t clock_ns; /* what the viewer's 0 is in the times of rocprof v1; 0 if not seen */
    size_t foreign;   /* slices of no tool that is known */
    size_t mended;    /* events whose arguments are no valid JSON */
    bool is_nvidia;
    char apart[WP_THREADS_APART];
};

/* Makes up a correlation id for a GPU event that only a flow can tie to its call. */
static inline uint64_t wp_flow_target(uint64_t process, int64_t time_ns)
{
    return (uint64_t)time_ns * 1021 + process;
}

#endif
