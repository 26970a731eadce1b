/* Shows PC samples and thread traces: the hottest lines and instructions of each kernel. */
#ifndef WP_REPORT_VIEWS_HOTSPOTS_H
#define WP_REPORT_VIEWS_HOTSPOTS_H

#include "analysis/hotspots/hotspots.h"
#include "report/views/view.h"

/*
 * The view's `max_rows` limits the kernels, and the lines and instructions of each. A brief view
 * cuts each instruction to one line.
 */
void wp_view_hotspots(const struct wp_view *view, const struct wp_hotspots *hotspots,
                      bool is_in_code_order);

/* Shows people a row for each kernel, with its share of the samples and its hottest line. */
void wp_view_sampled_kernels(const struct wp_view *view, const struct wp_hotspots *hotspots);
/* Shows people the lines and instructions of the kernel at this index in the top list, if any. */
void wp_view_kernel_hotspots(const struct wp_view *view, const struct wp_hotspots *hotspots,
                             uint32_t kernel_index);
/* Adds notes on what the samples and traces cannot tell. wp_view_hotspots does so by itself. */
void wp_note_hotspot_limits(const struct wp_view *view, const struct wp_hotspots *hotspots);
/* Names the commonest stalls, with their shares of all samples. Returns NULL if none stalled. */
const char *wp_describe_stalls(const struct wp_view *view, const struct wp_measured *counts);
/* Says how many samples of which method there are. There must be some. */
void wp_view_sample_count(const struct wp_view *view, const struct wp_hotspots *hotspots);

#endif
