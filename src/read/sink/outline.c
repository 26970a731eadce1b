#include "read/sink/outline.h"

#include <stdlib.h>

#include "base/block_size.h"
#include "read/sink/batch.h"

enum {
    FEW_BOXES = WP_BLOCK_SIZE(256),
    MAX_BOXES = 16384,
    EVENTS_FOR_A_BOX = 64,
    LAST_SHIFT = 63
};

/* Ids of different processes, and the id 0, stay apart: a box around both would hold most ids. */
static uint64_t cell_of(const struct wp_outline *outline, struct wp_outline_box box)
{
    if (outline->shift >= LAST_SHIFT)
        return 0;
    uint64_t group = box.ids.first == 0 ? UINT32_MAX : wp_process_of(box.ids.first);
    return ((uint64_t)box.time.start_ns >> outline->shift) + group * 0x9e3779b97f4a7c15U;
}

static bool add_box(struct wp_outline *outline, struct wp_outline_box box)
{
    uint64_t cell = cell_of(outline, box);
    uint32_t index = wp_id_map_find(&outline->box_of_cell, cell);
    if (index == WP_NONE)
        return wp_id_map_add(&outline->box_of_cell, cell, (uint32_t)outline->boxes.count) &&
               WP_PUSH(&outline->boxes, box);
    struct wp_outline_box *own = &outline->boxes.items[index];
    wp_widen_stretch(&own->time, box.time.start_ns, box.time.end_ns);
    own->ids.first = WP_MIN(own->ids.first, box.ids.first);
    own->ids.last = WP_MAX(own->ids.last, box.ids.last);
    own->count += box.count;
    return true;
}

/* Doubles the length of the cells. */
static bool coarsen(struct wp_outline *outline)
{
    size_t count = outline->boxes.count;
    wp_id_map_free(&outline->box_of_cell);
    outline->box_of_cell = (struct wp_id_map){0};
    outline->boxes.count = 0;
    outline->shift++;
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = add_box(outline, outline->boxes.items[i]);
    return is_sound;
}

bool wp_outline_add(struct wp_outline *outline, int64_t start_ns, int64_t end_ns, uint64_t id)
{
    bool is_sound = add_box(
        outline, (struct wp_outline_box){{start_ns, end_ns}, {id, id == WP_NO_ID ? 0 : id}, 1});
    size_t allowed = FEW_BOXES + ++outline->event_count / EVENTS_FOR_A_BOX;
    while (is_sound && outline->boxes.count > WP_MIN(allowed, MAX_BOXES))
        is_sound = coarsen(outline);
    return is_sound;
}

void wp_outline_free(struct wp_outline *outline)
{
    free(outline->boxes.items);
    wp_id_map_free(&outline->box_of_cell);
    *outline = (struct wp_outline){0};
}
