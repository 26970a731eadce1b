/* What the name of a file says. The format of a file is recognised by its content alone. */
#ifndef WP_READ_LAYOUTS_FILE_NAMES_H
#define WP_READ_LAYOUTS_FILE_NAMES_H

#include <stdint.h>

#include "base/span.h"

/* Returns the name without an ending such as .gz. */
struct wp_span wp_without_compression(struct wp_span name);

/* Tells whether the name has the ending of a format that waveprof knows. */
bool wp_is_named_like_profile(struct wp_span name);

/* Returns what the files of one recording have in common: "42" for 42_kernel_trace.csv.gz. */
struct wp_span wp_recording_stem(struct wp_span name);

/* Hashes a name or a path without its digits. */
uint64_t wp_form_of_name(const char *name);

#endif
