/* Pairs the two ends of ROCTx's ranges, which the HIP tracer writes as records of their own. */
#ifndef WP_READ_FORMATS_TRACER_HIP_RANGES_H
#define WP_READ_FORMATS_TRACER_HIP_RANGES_H

#include "base/id_map.h"
#include "read/formats/tracer/record_reader.h"

struct wp_hip_range {
    int64_t start_ns, end_ns; /* WP_NO_TIME while it is open */
    uint32_t name, thread;
    uint32_t below; /* the range that was on top when this one was pushed, or WP_NONE */
    enum wp_scope_kind kind;
};

/* Starts out as {0}. */
struct wp_hip_ranges {
    WP_ARRAY(struct wp_hip_range) all;
    struct wp_id_map started, threads;
    WP_ARRAY(uint32_t) tops; /* of each thread's stack */
};

/* Takes a push, a pop, a start or a stop. An end with no recorded beginning is passed over. */
wp_status wp_read_hip_marker(struct wp_record_reader *reader, struct wp_hip_ranges *ranges,
                             struct wp_span record, struct wp_error *err);
/* Adds them all to the profile, the open ones too. */
wp_status wp_add_hip_ranges(const struct wp_record_reader *reader,
                            const struct wp_hip_ranges *ranges, struct wp_error *err);
void wp_hip_ranges_free(struct wp_hip_ranges *ranges);

#endif
