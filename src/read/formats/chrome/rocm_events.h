/* The events of a Chrome trace as rocprof v1 and rocmProfileData write them. */
#ifndef WP_READ_FORMATS_CHROME_ROCM_EVENTS_H
#define WP_READ_FORMATS_CHROME_ROCM_EVENTS_H

#include "read/formats/chrome/chrome_batch.h"

void wp_add_rocprof_slice(struct wp_chrome_events *events, const struct wp_span *slots);
void wp_add_rpd_slice(struct wp_batch *batch, const struct wp_span *slots);
/* Passes over the flows of other tools. */
void wp_add_chrome_flow(struct wp_chrome_events *events, const struct wp_span *slots,
                        bool is_start);

#endif
