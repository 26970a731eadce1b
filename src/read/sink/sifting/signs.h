/* Counts ids, and keeps the signs of which steps had work, for kernels and other events alike. */
#ifndef WP_READ_SINK_SIFTING_SIGNS_H
#define WP_READ_SINK_SIFTING_SIGNS_H

#include "read/sink/sieve.h"
#include "read/sink/sifting/state.h"

static inline bool wp_mesh_has_id(const struct wp_mesh *mesh, uint64_t id)
{
    return wp_interval_set_meets(&mesh->ids, (struct wp_interval){id, id});
}

/* Some files give the id 0 to all that has none. Returns false when memory runs out. */
static inline bool wp_count_id(struct wp_id_counts *counts, uint64_t id)
{
    return id == 0 || id == WP_NO_ID || wp_id_counts_add(counts, id);
}

static inline bool wp_is_counted_by_call(const struct wp_sieve *sieve, uint64_t id)
{
    return id != 0 && wp_count_of_id(&sieve->call_ids, id) > 0;
}

/* Returns NULL when memory runs out. */
struct wp_step_signs *wp_signs_at(const struct wp_sieve *sieve, int64_t time_ns, uint32_t process);

/* A kernel or a copy among the events at hand. */
struct wp_sifted_event {
    struct wp_stretch time;
    uint64_t id;
    uint32_t process;
    size_t index;
};

/*
 * Draws a GPU event in the survey, and later keeps those that tell which steps had work. Without
 * its call, an event goes by when it ran, or has the id of its marker. False when memory runs out.
 */
bool wp_weigh_for_steps(struct wp_sieve *sieve, struct wp_sifted_event event);

#endif
