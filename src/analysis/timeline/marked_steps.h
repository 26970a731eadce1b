/* The steps that a program marks itself, with ranges such as ProfilerStep#3. */
#ifndef WP_ANALYSIS_TIMELINE_MARKED_STEPS_H
#define WP_ANALYSIS_TIMELINE_MARKED_STEPS_H

#include "analysis/timeline/gpu_events.h"

/* Its times are the host's. */
struct wp_marked_step {
    int64_t start_ns, end_ns;
    int64_t last_launch_ns; /* an engine samples its tokens after the marker has ended */
    uint32_t name;
    struct wp_step_marker marker;
    bool follows_on; /* the time since the step before is its own, and no pause */
    bool compiles;
    uint32_t thread; /* of its marker */
};

/* The steps of one rank, by their starts. A marker inside another is no step of its own. */
struct wp_marked_steps {
    struct wp_marked_step *items;
    size_t count;
    uint32_t *of_event; /* the step that launched each event in the order, or WP_NONE */
    bool are_doubtful;  /* work that was dropped while reading may divide them otherwise */
};

/* The steps live in the arena. */
wp_status wp_marked_steps_of(const struct wp_gpu_events *events, struct wp_arena *arena,
                             struct wp_marked_steps *steps, struct wp_error *err);
/* Returns the step that work launched at this time belongs to, or WP_NONE. */
uint32_t wp_step_at(const struct wp_marked_steps *steps, int64_t time_ns);
/* Returns when the host launched an event of the order, or WP_NO_TIME if that is not known. */
int64_t wp_launch_ns_of(const struct wp_gpu_events *events, size_t at);

#endif
