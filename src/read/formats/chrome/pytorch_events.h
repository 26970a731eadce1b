/* The events of a Chrome trace as PyTorch writes them. */
#ifndef WP_READ_FORMATS_CHROME_PYTORCH_EVENTS_H
#define WP_READ_FORMATS_CHROME_PYTORCH_EVENTS_H

#include "read/formats/chrome/chrome_batch.h"

/* Returns false if the category is none of PyTorch's. Each has an older spelling too. */
bool wp_add_pytorch_slice(struct wp_chrome_events *events, const struct wp_span *slots);
void wp_add_pytorch_memory_event(struct wp_batch *batch, const struct wp_span *slots);
/* A beginning is added as a scope with no end, which the edge that ends it supplies later. */
void wp_add_chrome_edge(struct wp_chrome_events *events, const struct wp_span *slots,
                        bool is_start);

#endif
