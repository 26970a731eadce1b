/* What a sieve remembers while its files are read, from which it picks the landmarks. */
#ifndef WP_READ_SINK_SIFTING_STATE_H
#define WP_READ_SINK_SIFTING_STATE_H

#include "base/id_map.h"
#include "read/sink/outline.h"

/* The event with the highest value so far. */
struct wp_extreme {
    int64_t value;
    size_t number_plus_one; /* among all events that were offered to the sieve */
};

struct wp_ends {
    struct wp_extreme first, last;
};

struct wp_sifted_kernel {
    bool is_chosen, communicates, is_of_runtime;
    size_t dropped;
    double dropped_ns;
};

/* The launches of one process that share their landmarks. */
struct wp_sifted_config {
    struct wp_extreme longest;
    size_t count;
};

/* What shows that one process had work between two edges of steps. */
struct wp_step_signs {
    struct wp_extreme first_event;
    size_t call; /* an index, or SIZE_MAX */
};

struct wp_sifting {
    struct wp_id_map like_numbers, queue_numbers, sign_numbers, first_scopes, seen_markers;
    WP_ARRAY(struct wp_step_signs) signs;
    WP_ARRAY(struct wp_sifted_kernel) kernels;
    WP_ARRAY(struct wp_sifted_config) likes;
    WP_ARRAY(struct wp_ends) queues;
    struct wp_ends calls;
    WP_ARRAY(uint8_t) roles; /* of each name, as a scope's */

    /* The events at hand begin with this number, and have so many reasons each to be kept. */
    size_t first_number;
    WP_ARRAY(uint8_t) reasons;

    size_t kept, dropped_early, dropped_late; /* dispatches */
    uint64_t first_id, last_id;
    bool kept_last, has_repeats;
};

/* Starts on `count` more events. Returns false when memory runs out. */
bool wp_take_up_events(struct wp_sifting *sifting, size_t count);
/* Returns NULL when memory runs out. */
struct wp_ends *wp_ends_of_queue(struct wp_sifting *sifting, uint32_t queue, uint32_t process,
                                 bool is_of_copies);

/* Of the events at hand only the best is kept. Those of earlier ones stay, and are few. */
static inline void wp_offer_extreme(struct wp_sifting *sifting, struct wp_extreme *extreme,
                                    int64_t value, size_t index)
{
    if (extreme->number_plus_one > 0 && value <= extreme->value)
        return;
    if (extreme->number_plus_one > sifting->first_number)
        sifting->reasons.items[extreme->number_plus_one - 1 - sifting->first_number]--;
    sifting->reasons.items[index]++;
    *extreme = (struct wp_extreme){value, sifting->first_number + index + 1};
}

static inline void wp_offer_ends(struct wp_sifting *sifting, struct wp_ends *ends,
                                 struct wp_stretch time, size_t index)
{
    wp_offer_extreme(sifting, &ends->first, -time.start_ns, index);
    wp_offer_extreme(sifting, &ends->last, time.end_ns, index);
}

#endif
