/* The phases of a run, and the step that each repeats. A phase ends where the kernels that took its
 * time are never launched again, and others take over. A step is the longest run of dispatches that
 * recurs with a fixed count. */
#ifndef WP_ANALYSIS_TIMELINE_PHASES_H
#define WP_ANALYSIS_TIMELINE_PHASES_H

#include "analysis/timeline/steady.h"

/* Times count from the rank's first GPU event, as the time filter does. */
struct wp_phase {
    double from_ns, to_ns;
    uint32_t kernel; /* the one with the most time */
    double kernel_count;
    double short_gaps_ns; /* idle time of the kind that launching leaves; 0 for a sole phase */
    size_t step_count;    /* 0 if nothing repeats */
    double step_kernels;
    double step_ns;               /* the median time from one step to the next */
    const double *step_starts_ns; /* one more than there are steps */
};

enum {
    WP_MAX_PHASES = 4
};

struct wp_phases {
    struct wp_phase items[WP_MAX_PHASES];
    size_t count;          /* 1 for a run that keeps to the same kernels; 0 without a timeline */
    bool has_marked_steps; /* then those are the steps, and the repeats here may be layers */
};

/* Finds the phases in the steady part of one rank. Their steps live in the arena. */
wp_status wp_find_phases(const struct wp_gpu_events *events, struct wp_steady steady,
                         struct wp_arena *arena, struct wp_phases *phases, struct wp_error *err);

struct wp_lifetime;

/* Returns the room for any number of searches in one profile, or NULL when memory runs out. */
struct wp_lifetime *wp_room_for_repeats(const struct wp_profile *profile, struct wp_arena *arena);
/* Finds what repeats among all the events. It gives only the steps of the phase, and its end. */
wp_status wp_find_repeats(const struct wp_gpu_events *events, struct wp_lifetime *room,
                          struct wp_arena *arena, struct wp_phase *phase, struct wp_error *err);

/* Finds the phases of the first rank that has a timeline and a selected kernel. */
wp_status wp_phases_of(const struct wp_selection *selection, struct wp_arena *arena,
                       struct wp_phases *phases, struct wp_error *err);

#endif
