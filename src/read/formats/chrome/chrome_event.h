/* Reads one event of a Chrome trace, as PyTorch, rocprof v1 and rocmProfileData each write it. */
#ifndef WP_READ_FORMATS_CHROME_CHROME_EVENT_H
#define WP_READ_FORMATS_CHROME_CHROME_EVENT_H

#include "read/formats/chrome/chrome_batch.h"

wp_status wp_chrome_read_event(struct wp_chrome_events *events, struct wp_json_stream *stream,
                               struct wp_error *err);

#endif
