/* Shows people a thread trace: what was traced, and where the waves' cycles go. */
#ifndef WP_REPORT_VIEWS_HOTSPOTS_TRACED_H
#define WP_REPORT_VIEWS_HOTSPOTS_TRACED_H

#include "analysis/hotspots/hotspots.h"
#include "report/views/view.h"

extern const char *const wp_cycle_kind_names[WP_CYCLE_KINDS];

/* Appends words such as ", from dispatch 7", if the kernel's traces tell. */
void wp_name_traced_dispatches(struct wp_buffer *text, const struct wp_hot_kernel *kernel);
/* Adds a line on all the traces. */
void wp_view_traces(const struct wp_view *view, const struct wp_hotspots *hotspots);
/* Adds notes on what the traces cannot tell. */
void wp_note_trace_limits(const struct wp_view *view, const struct wp_hotspots *hotspots);

/* Shows the waves, loops, lines, instructions and waits of one kernel. `title` may be NULL. */
void wp_view_traced_kernel(const struct wp_view *view, const struct wp_hotspots *hotspots,
                           const struct wp_hot_kernel *kernel, const char *title,
                           bool is_in_code_order);
/* Does so for the hottest kernels, and names the others. */
void wp_view_traced_kernels(const struct wp_view *view, const struct wp_hotspots *hotspots,
                            bool is_in_code_order);

/* For a summary: a glance at the hottest kernel, and more if the traces are all there is. */
void wp_view_trace_summary(const struct wp_view *view, const struct wp_hotspots *hotspots);

#endif
