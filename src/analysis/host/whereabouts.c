#include "analysis/host/whereabouts.h"

/* The time of the frames or the scopes of one name, with all that is inside them. */
struct tally {
    double time_ns;
    size_t first; /* where the first with any time stands in the order; inner ones come later */
    /* The latest instance that counted. One inside it must not count again. */
    uint32_t thread;
    int64_t end_ns;
};

static void pass_outwards(const struct wp_thread_nesting *nesting, double *times_ns)
{
    for (size_t i = nesting->count; i-- > 0;) {
        uint32_t event = nesting->order[i];
        if (times_ns[event] > 0 && nesting->outer[event] != WP_NONE)
            times_ns[nesting->outer[event]] += times_ns[event];
    }
}

static void count(struct tally *tally, size_t position, struct wp_python_frame event,
                  double time_ns)
{
    if (tally->time_ns > 0 && tally->thread == event.thread && event.start_ns < tally->end_ns)
        return;
    *tally = (struct tally){tally->time_ns + time_ns, tally->time_ns > 0 ? tally->first : position,
                            event.thread, event.end_ns};
}

static bool is_most(const struct wp_whereabouts *found, double time_ns)
{
    return 2 * time_ns > found->total_ns;
}

static bool is_narrower(const struct tally *tallies, uint32_t name, uint32_t other)
{
    return other == WP_NONE || tallies[name].time_ns < tallies[other].time_ns ||
           (tallies[name].time_ns == tallies[other].time_ns &&
            tallies[name].first > tallies[other].first);
}

static void offer(const struct wp_whereabouts *found, const struct tally *tallies, uint32_t name,
                  struct wp_holder *holder)
{
    if (is_most(found, tallies[name].time_ns) && is_narrower(tallies, name, holder->number))
        *holder = (struct wp_holder){name, tallies[name].time_ns};
}

static void find_functions(const struct wp_host *host, double *times_ns, struct tally *tallies,
                           struct wp_whereabouts *found)
{
    const struct wp_python_frame *frames = host->profile->activity.frames.items;
    pass_outwards(&host->frames, times_ns);
    for (size_t i = 0; i < host->frames.count; i++) {
        uint32_t frame = host->frames.order[i];
        if (times_ns[frame] > 0)
            count(&tallies[frames[frame].name], i, frames[frame], times_ns[frame]);
    }
    struct wp_holder built_in = {WP_NONE, 0};
    for (uint32_t n = 0; n < host->functions.count; n++) {
        const struct wp_function *function = &host->functions.items[n];
        if (!function->is_module)
            offer(found, tallies, n,
                  function->is_users ? &found->function
                  : function->file   ? &found->callee
                                     : &built_in);
    }
    /* A function with a file says more than the built-in one that it calls. */
    uint32_t users = found->function.number;
    if (found->callee.number == WP_NONE || !is_narrower(tallies, found->callee.number, users))
        found->callee = built_in;
    if (found->callee.number != WP_NONE && !is_narrower(tallies, found->callee.number, users))
        found->callee.number = WP_NONE;
}

static void find_range(const struct wp_threads *threads, double *times_ns, struct tally *tallies,
                       struct wp_whereabouts *found)
{
    const struct wp_thread_nesting *nesting = &threads->host->scopes;
    const struct wp_activity *activity = &threads->host->profile->activity;
    pass_outwards(nesting, times_ns);
    for (size_t i = 0; i < nesting->count; i++) {
        uint32_t s = nesting->order[i];
        const struct wp_scope *scope = &activity->scopes.items[s];
        if (times_ns[s] > 0 && threads->scopes[s].range == s)
            count(&tallies[scope->name], i,
                  (struct wp_python_frame){scope->start_ns, scope->end_ns, .thread = scope->thread},
                  times_ns[s]);
    }
    for (uint32_t n = 0; n < activity->names.keys.count; n++)
        offer(found, tallies, n, &found->range);
}

/* Takes the last that holds most of the time, if any does. */
static void take_last(const struct wp_whereabouts *found, const double *times_ns, size_t size,
                      struct wp_holder *holder)
{
    for (uint32_t i = 0; i < size; i++)
        if (is_most(found, times_ns[i]))
            *holder = (struct wp_holder){i, times_ns[i]};
}

static void find_all(const struct wp_threads *threads, const wp_doings *doings,
                     struct wp_arena *scratch, struct wp_whereabouts *found)
{
    const struct wp_host *host = threads->host;
    const struct wp_activity *activity = &host->profile->activity;
    double *frames_ns = WP_NEW(scratch, double, activity->frames.count);
    double *scopes_ns = WP_NEW(scratch, double, activity->scopes.count);
    double *origins_ns = WP_NEW(scratch, double, host->functions.count);
    double *modules_ns = WP_NEW(scratch, double, host->modules.count);
    double *called_ns = WP_NEW(scratch, double, activity->names.keys.count);
    struct tally *functions = WP_NEW(scratch, struct tally, host->functions.count);
    struct tally *ranges = WP_NEW(scratch, struct tally, activity->names.keys.count);
    if (scratch->failed)
        return;
    for (size_t i = 0; i < doings->count; i++) {
        struct wp_doing doing = doings->items[i];
        struct wp_code_origin origin = wp_origin_within(host, doing.frame, doing.scope);
        struct wp_scope_facts facts = wp_scope_facts_at(threads, doing.scope);
        found->total_ns += (double)doing.time_ns;
        if (doing.frame != WP_NONE)
            frames_ns[doing.frame] += (double)doing.time_ns;
        if (doing.scope != WP_NONE)
            scopes_ns[doing.scope] += (double)doing.time_ns;
        if (origin.function != WP_NONE)
            origins_ns[origin.function] += (double)doing.time_ns;
        if (origin.module != WP_NONE)
            modules_ns[origin.module] += (double)doing.time_ns;
        if (facts.called != WP_NONE) {
            called_ns[activity->scopes.items[facts.called].name] += (double)doing.time_ns;
            found->cpu_operators_ns += threads->uses_gpu[facts.called] ? 0 : (double)doing.time_ns;
        } else if (host->profile->markers && !facts.is_in_step) {
            found->between_steps_ns += (double)doing.time_ns;
        }
    }
    for (size_t m = host->modules.count; m-- > 0;)
        if (host->modules.items[m].outer != WP_NONE)
            modules_ns[host->modules.items[m].outer] += modules_ns[m];
    find_functions(host, frames_ns, functions, found);
    find_range(threads, scopes_ns, ranges, found);
    take_last(found, modules_ns, host->modules.count, &found->module);
    take_last(found, called_ns, activity->names.keys.count, &found->called);
    /* The origins also know the older call stacks, and the forward of a backward operator. */
    take_last(found, origins_ns, host->functions.count, &found->function);
}

wp_status wp_whereabouts_of(const struct wp_threads *threads, const wp_doings *doings,
                            struct wp_whereabouts *found, struct wp_error *err)
{
    const struct wp_holder none = {WP_NONE, 0};
    struct wp_arena scratch = {0};
    *found = (struct wp_whereabouts){
        .function = none, .callee = none, .module = none, .range = none, .called = none};
    find_all(threads, doings, &scratch, found);
    wp_status status = wp_arena_status(&scratch, err);
    wp_arena_free(&scratch);
    return status;
}
