/*
 * A piece is what one engine or one kernel moves. HIP may do a copy in many pieces, and each gets
 * a record. Their bytes add up to those of the call, whose own count goes down as they are made.
 */
#ifndef WP_TRACER_HIP_COPIES_PIECES_H
#define WP_TRACER_HIP_COPIES_PIECES_H

#include "tracer/hip/copies/places.h"
#include "tracer/hip/work/work.h"

#define WP_UNKNOWN_BYTES UINT64_MAX

struct wp_copy_piece {
    uint64_t bytes; /* or WP_UNKNOWN_BYTES */
    bool is_fill;
    bool has_places;
    struct wp_memory_place from, to;
};

/*
 * Makes the work a copy or a fill. Its call must be set, and its device if that is known. Returns
 * false if the runtime does this for its own ends, as when it clears the heap before a launch.
 */
bool wp_piece_describe(const struct wp_copy_piece *piece, struct wp_work *work);

#endif
