/* Which dispatches to look at, and how to group them. */
#ifndef WP_MODEL_SELECTION_H
#define WP_MODEL_SELECTION_H

#include "model/profile.h"

#define WP_NO_RANGES "the profile has no marker ranges, which rocprofv3 records with --marker-trace"

/* The other events that go with a selection. Each list is indexed as in the profile. */
struct wp_kept_events {
    const bool *copies, *calls, *scopes, *frames, *allocations;
    const bool *is_rank_out;
};

/* When a rank's host was in a step; from the start, and up to but not with the end. */
struct wp_host_window {
    int64_t start_ns, end_ns;
};

/* Chooses the work that one step launched, wherever and whenever that ran. */
struct wp_step_filter {
    uint32_t step;
    const uint32_t *of_dispatch, *of_copy; /* the step of each */
    const struct wp_host_window *windows;  /* by index in the profile's ranks */
};

struct wp_selection {
    const struct wp_profile *profile;
    const uint32_t *dispatches; /* ascending; NULL if all are selected */
    size_t count;
    const struct wp_kept_events *kept; /* NULL if all are kept, and in the parts of a grouping */
};

/* Returns the profile's index of the selection's dispatch `i`. */
static inline size_t wp_selected(const struct wp_selection *selection, size_t i)
{
    return selection->dispatches ? selection->dispatches[i] : i;
}

/* Returns how many of the selected dispatches come before one of the profile. */
size_t wp_selected_before(const struct wp_selection *selection, size_t dispatch);

/* A time on the host, with both its ends. */
struct wp_stretch {
    int64_t start_ns, end_ns;
};

#define WP_NO_STRETCH ((struct wp_stretch){INT64_MAX, INT64_MIN})
#define WP_ALL_TIME ((struct wp_stretch){INT64_MIN, INT64_MAX})

static inline void wp_widen_stretch(struct wp_stretch *stretch, int64_t start_ns, int64_t end_ns)
{
    *stretch =
        (struct wp_stretch){WP_MIN(stretch->start_ns, start_ns), WP_MAX(stretch->end_ns, end_ns)};
}

/*
 * Gives each thread the time from its first selected call to its last, or all time if there are no
 * filters. The memory events in it go with the selection. NULL when memory runs out.
 */
const struct wp_stretch *wp_selected_stretches(const struct wp_selection *selection,
                                               struct wp_arena *arena);

static inline bool wp_meets_stretch(struct wp_stretch stretch, int64_t start_ns, int64_t end_ns)
{
    return end_ns >= stretch.start_ns && start_ns <= stretch.end_ns;
}

/* Tells whether a GPU event lies among dropped ones, so that its call may have been dropped too. */
static inline bool wp_is_among_dropped(const struct wp_profile *profile, const struct wp_rank *rank,
                                       int64_t start_ns, int64_t end_ns)
{
    return profile->kept_times &&
           !wp_meets_stretch(profile->kept_times[rank - profile->ranks.items], start_ns, end_ns);
}

/* What a reading must keep of one rank to show one marked step of the job. */
struct wp_step_stretch {
    uint32_t rank;              /* its index among the profile's */
    uint32_t step;              /* likewise among the job's steps */
    struct wp_stretch launches; /* when the host was in it */
    struct wp_stretch needed;
    bool is_chosen;
};

/* Those of one rank stand together, and the ranks rise. */
typedef WP_ARRAY(struct wp_step_stretch) wp_step_stretches;

enum wp_grouping {
    WP_BY_KERNEL,
    WP_BY_SHAPE, /* a kernel with one grid and one workgroup size */
    WP_BY_RANGE, /* the innermost range of a dispatch; in a trace with none, its operator */
    /* wp_group knows only those above. These take analysis/operators/groups.h. */
    WP_BY_OPERATOR,
    WP_BY_MODULE,
    WP_BY_LINE,
    WP_BY_CLASS,
    WP_GROUPINGS
};

/* Tells whether a group has a name of its own, and any kernels. */
static inline bool wp_has_named_groups(enum wp_grouping by)
{
    return by >= WP_BY_RANGE;
}

/* Returns what a table calls the groups. */
const char *wp_grouping_heading(enum wp_grouping by);

struct wp_groups {
    size_t count;
    const uint32_t *of_config; /* WP_NONE for launches outside the selection; NULL if named */
    const char *const *names;  /* only if they are named */
    const struct wp_selection *parts; /* the dispatches of each group */
};

/* Groups are numbered as they first appear. They live in the arena. */
wp_status wp_group(const struct wp_selection *selection, enum wp_grouping by,
                   struct wp_arena *arena, struct wp_groups *groups, struct wp_error *err);
/* Gives the same groups, sooner if the selection is large. */
wp_status wp_group_on_threads(const struct wp_selection *selection, enum wp_grouping by,
                              size_t threads, struct wp_arena *arena, struct wp_groups *groups,
                              struct wp_error *err);

/*
 * Fills in the parts of groups that have their count. A dispatch's group is in `of_dispatch`, or if
 * that is NULL, in the groups' `of_config`.
 */
wp_status wp_fill_groups(const struct wp_selection *selection, const uint32_t *of_dispatch,
                         struct wp_arena *arena, struct wp_groups *groups, struct wp_error *err);

/* Gives each range stack the name that it is grouped under, or WP_NONE. */
void wp_name_range_stacks(const struct wp_activity *activity, uint32_t *names);

enum {
    WP_MAX_LOADED = 1024
};

/*
 * Reads up to WP_MAX_LOADED values of a counter, from selected dispatch `first` on. What `source`
 * lacks comes from the sources after it, and is NaN if none has it.
 */
void wp_load_counter(enum wp_simd simd, const struct wp_selection *selection,
                     const struct wp_counter_source *source, size_t first, size_t count,
                     double *values);

bool wp_any_has_counters(const struct wp_selection *selection);

/* Tells whether one of waveprof's own tracers recorded the profile. */
static inline bool wp_is_own_trace(const struct wp_profile *profile)
{
    return wp_system_fact(&profile->system, "runtime")[0] != '\0';
}

/* Gives the option, with a space behind it, that a user of those tracers must add. */
static inline const char *wp_option_for_rocprofv3(const struct wp_profile *profile)
{
    return wp_is_own_trace(profile) ? "--collector rocprofv3 " : "";
}

/*
 * Gives the options, each with a space behind it, with which `profile` would count dispatches that
 * have no counters. Where others have some, the usual choice of launches would leave them out
 * again.
 */
static inline const char *wp_options_for_uncounted(const struct wp_profile *profile)
{
    return wp_profile_note_on(profile, WP_NOTE_SAMPLED) ? "--cover 100 --launches 0 "
                                                        : wp_option_for_rocprofv3(profile);
}

#endif
