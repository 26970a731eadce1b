/* The kernels of a HIP trace, and the files of the code objects that they came from. */
#ifndef WP_READ_FORMATS_TRACER_HIP_SYMBOLS_H
#define WP_READ_FORMATS_TRACER_HIP_SYMBOLS_H

#include "base/id_map.h"
#include "read/formats/tracer/record_reader.h"

struct wp_hip_symbol {
    struct wp_span name;
    uint64_t kernel_id; /* of its entry in the profile's `kept_kernels`, or 0 */
    uint32_t lds_bytes, scratch_bytes;
};

struct wp_hip_code {
    uint64_t hash;
    const char *path;
};

/* Starts out as {0}. */
struct wp_hip_symbols {
    WP_ARRAY(struct wp_hip_symbol) all;
    WP_ARRAY(struct wp_hip_code) codes;
    struct wp_id_map code_numbers, kernel_ids;
    const char *directory; /* of the code objects */
};

wp_status wp_read_hip_code(struct wp_record_reader *reader, struct wp_hip_symbols *symbols,
                           struct wp_span record, struct wp_error *err);
wp_status wp_read_hip_symbol(struct wp_record_reader *reader, struct wp_hip_symbols *symbols,
                             struct wp_span record, struct wp_error *err);
void wp_hip_symbols_free(struct wp_hip_symbols *symbols);

/* Tells whether a file is named as a code object that the tracer keeps. */
bool wp_is_kept_code(const char *path);

#endif
