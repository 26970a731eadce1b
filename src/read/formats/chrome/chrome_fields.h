/* The members that are picked from each event of a Chrome trace, and the slots that they go to. */
#ifndef WP_READ_FORMATS_CHROME_CHROME_FIELDS_H
#define WP_READ_FORMATS_CHROME_CHROME_FIELDS_H

#include "read/formats/common/json_file.h"

enum wp_chrome_slot {
    WP_SLOT_PHASE,
    WP_SLOT_CATEGORY,
    WP_SLOT_NAME,
    WP_SLOT_PROCESS,
    WP_SLOT_THREAD,
    WP_SLOT_TIME,
    WP_SLOT_DURATION,
    WP_SLOT_ID,
    WP_SLOT_ARGUMENTS,
    WP_SLOT_CORRELATION,
    WP_SLOT_DEVICE,
    WP_SLOT_STREAM,
    WP_SLOT_GRID,
    WP_SLOT_BLOCK,
    WP_SLOT_REGISTERS,
    WP_SLOT_SHARED,
    WP_SLOT_BYTES,
    WP_SLOT_BEGIN_NS,
    WP_SLOT_DESCRIPTION,
    WP_SLOT_RANK,
    WP_SLOT_EXTERNAL_ID,
    WP_SLOT_LAUNCHED_KERNEL,
    WP_SLOT_MEMORY_GPU,
    WP_SLOT_MEMORY_BYTES,
    WP_SLOT_ALLOCATED,
    WP_SLOT_RESERVED,
    WP_SLOT_FIRST_ATTRIBUTE, /* the attributes that were asked for follow */
    WP_MAX_CHROME_SLOTS = 64 /* so that each has a bit */
};

enum {
    WP_MAX_CHROME_FIELDS = 96
};

/* The members to pick from each event. An attribute is among them only if it was asked for. */
struct wp_chrome_fields {
    struct wp_json_field event[WP_MAX_CHROME_FIELDS], arguments[WP_MAX_CHROME_FIELDS];
    enum wp_attribute_key keys[WP_MAX_CHROME_FIELDS];
    size_t key_count;
    bool has_dimensions, has_frames, has_memory, takes_launches_for_kernels;
};

/* Chooses the members to pick. The fields point into themselves, so they must not be moved
 * afterwards. */
void wp_chrome_choose_fields(struct wp_chrome_fields *fields,
                             const struct wp_read_options *options);

#endif
