/* Tells when a process was at work, from the two ends of its kernel trace. */
#ifndef WP_READ_FORMATS_ROCM_KERNEL_TRACE_TIME_H
#define WP_READ_FORMATS_ROCM_KERNEL_TRACE_TIME_H

#include "read/formats/common/reader.h"

/* A reader's scan_time. It knows only the plain text that rocprofv3 itself writes. */
wp_status wp_scan_kernel_trace_time(const struct wp_file *file, struct wp_stretch *time,
                                    struct wp_error *err);

#endif
