/*
 * Kernels do overlap on what a file calls one stream: it may stand for all streams, for the
 * branches of a graph, or for a queue that runs out of order. So a record is only called false
 * where it is the exception, on its stream and among the launches of its kernel.
 */
#include "read/join/stretched_times.h"

#include <inttypes.h>
#include <math.h>

#include "base/order.h"

/* Clocks, and kernels that start early, make neighbours overlap by less than this. */
static const int64_t SLACK_NS = 20000;
/* A smaller overlap is too easily a real one, and does little harm if it is not. */
static const int64_t LEAST_STRETCH_NS = 100000;
/* A launch is out of line from this many times the usual duration. */
static const double OUT_OF_LINE = 8;

enum {
    LAUNCHES_FOR_AN_OVERLAP = 100, /* a stream with more overlaps does run kernels side by side */
    LAUNCHES_FOR_A_FAULT = 10,
    MAX_FOLLOWED = 4096 /* later records that are looked at, which keeps the search linear */
};

struct config_tally {
    double log_sum; /* of the durations; their geometric mean hardly feels one that is false */
    uint32_t count, usual_overlaps;
};

struct queue_tally {
    int64_t busy_until_ns;
    uint32_t last; /* its latest record so far, plus one */
    uint32_t count, usual_overlaps, odd_overlaps;
};

struct search {
    const struct wp_profile *profile;
    struct wp_raw_pass *pass;
    struct wp_dispatches *records;
    struct wp_arena arena;
    struct queue_tally *queues;
    struct config_tally *configs;
    uint32_t *next; /* the record that starts next in the same queue, or WP_NONE */
};

/* Most traces list each stream in order and without overlap, which one quick look shows. */
static bool is_plainly_serial(const struct search *search)
{
    const struct wp_dispatches *records = search->records;
    for (size_t q = 0; q < search->profile->queues.keys.count; q++)
        search->queues[q].busy_until_ns = INT64_MIN;
    for (size_t r = 0; r < records->count; r++) {
        int64_t *busy_until_ns = &search->queues[records->queue[r]].busy_until_ns;
        if (records->start_ns[r] == WP_NO_TIME)
            continue;
        if (records->start_ns[r] + LEAST_STRETCH_NS < *busy_until_ns)
            return false;
        *busy_until_ns = wp_dispatch_end(records, r);
    }
    return true;
}

static bool overlaps_next(const struct search *search, size_t r)
{
    uint32_t next = search->next[r];
    return next != WP_NONE &&
           wp_dispatch_end(search->records, r) - SLACK_NS > search->records->start_ns[next];
}

static bool covers(const struct search *search, size_t r, uint32_t later)
{
    return later != WP_NONE &&
           wp_dispatch_end(search->records, later) <= wp_dispatch_end(search->records, r);
}

static bool runs_over_next(const struct search *search, size_t r)
{
    uint32_t next = search->next[r];
    return covers(search, r, next) &&
           wp_dispatch_end(search->records, r) - LEAST_STRETCH_NS > search->records->start_ns[next];
}

static wp_status order_queues(struct search *search, struct wp_error *err)
{
    const struct wp_dispatches *records = search->records;
    struct wp_keyed *order = WP_NEW(&search->arena, struct wp_keyed, records->count);
    search->next = WP_NEW(&search->arena, uint32_t, records->count);
    WP_TRY_ALLOC(order && search->next, err);
    memset(search->next, 0xff, records->count * sizeof *search->next);
    size_t count = 0;
    for (uint32_t r = 0; r < records->count; r++)
        if (records->start_ns[r] != WP_NO_TIME)
            order[count++] = (struct wp_keyed){records->start_ns[r], r};
    WP_TRY_ALLOC(wp_sort_keyed(order, count), err);
    for (size_t i = 0; i < count; i++) {
        struct queue_tally *queue = &search->queues[records->queue[order[i].index]];
        if (queue->count++ > 0)
            search->next[queue->last - 1] = order[i].index;
        queue->last = order[i].index + 1;
    }
    return WP_OK;
}

static bool is_out_of_line(const struct search *search, size_t r)
{
    const struct config_tally *config = &search->configs[search->records->config[r]];
    double own = log(search->records->duration_ns[r]);
    return config->count > 1 &&
           own - (config->log_sum - own) / (config->count - 1) > log(OUT_OF_LINE);
}

static void tally_overlaps(const struct search *search)
{
    const struct wp_dispatches *records = search->records;
    for (size_t r = 0; r < records->count; r++) {
        if (records->start_ns[r] == WP_NO_TIME)
            continue;
        search->configs[records->config[r]].log_sum += log(records->duration_ns[r]);
        search->configs[records->config[r]].count++;
    }
    for (size_t r = 0; r < records->count; r++) {
        if (!overlaps_next(search, r))
            continue;
        struct queue_tally *queue = &search->queues[records->queue[r]];
        if (is_out_of_line(search, r)) {
            queue->odd_overlaps++;
        } else {
            queue->usual_overlaps++;
            search->configs[records->config[r]].usual_overlaps++;
        }
    }
}

/* What came and went while a record claims to have run. */
struct covered {
    size_t repeats;   /* later launches of its own config */
    size_t strangers; /* launches by another call, and so no other branch of its graph */
    /* Nothing waited for its end: a kernel runs across that, or all the others end long before. */
    bool is_ignored;
    bool is_left_behind; /* all the rest of the stream takes only a small part of its time */
};

static struct covered covered_by(const struct search *search, size_t r)
{
    const struct wp_dispatches *records = search->records;
    uint64_t call = records->correlation ? records->correlation[r] : WP_NO_ID;
    struct covered covered = {0};
    int64_t until_ns = records->start_ns[r];
    uint32_t later = search->next[r];
    for (size_t n = 0; n < MAX_FOLLOWED && covers(search, r, later); n++) {
        covered.repeats += records->config[later] == records->config[r] ? 1 : 0;
        covered.strangers += call == WP_NO_ID || records->correlation[later] != call ? 1 : 0;
        until_ns = wp_dispatch_end(records, later);
        later = search->next[later];
    }
    int64_t end_ns = wp_dispatch_end(records, r);
    covered.is_ignored = later != WP_NONE ? records->start_ns[later] < end_ns
                                          : end_ns - until_ns > until_ns - records->start_ns[r];
    int64_t last_start_ns = records->start_ns[search->queues[records->queue[r]].last - 1];
    covered.is_left_behind =
        records->duration_ns[r] > OUT_OF_LINE * (double)(last_start_ns - records->start_ns[r]);
    return covered;
}

static bool is_stretched(const struct search *search, size_t r)
{
    if (!runs_over_next(search, r))
        return false;
    const struct wp_dispatches *records = search->records;
    const struct queue_tally *queue = &search->queues[records->queue[r]];
    uint32_t stream = wp_queue_at(search->profile, records->queue[r])->stream;
    /* Counting makes the kernels of all streams wait for each other. */
    if ((stream == WP_NONE && search->pass->values_per_record == 0) ||
        queue->odd_overlaps > 1 + queue->count / LAUNCHES_FOR_A_FAULT)
        return false;
    /* rocprofv3 gives stream 0 to all work that did not come through HIP. */
    bool is_one_stream =
        stream != WP_NONE && stream != 0 && !wp_system_runs_opencl(&search->profile->system);
    if (!is_out_of_line(search, r)) {
        if (queue->usual_overlaps != 1 || wp_system_runs_opencl(&search->profile->system))
            return false;
        struct covered covered = covered_by(search, r);
        /* The one overlap of a stream that may stand for several is a surer fault if it is huge. */
        return is_one_stream ? covered.strangers > 1 && covered.is_ignored
                             : stream == 0 && covered.strangers >= LAUNCHES_FOR_A_FAULT &&
                                   covered.is_left_behind;
    }
    if (queue->usual_overlaps <= queue->count / LAUNCHES_FOR_AN_OVERLAP &&
        search->configs[records->config[r]].usual_overlaps == 0)
        return true;
    /* Branches of a graph overlap, but one replay ends before the next begins. */
    struct covered covered = covered_by(search, r);
    return is_one_stream && covered.repeats > 1 && covered.strangers > 1;
}

static wp_status drop_times(struct search *search, struct wp_read_state *state,
                            struct wp_error *err)
{
    struct wp_dispatches *records = search->records;
    WP_ARRAY(uint32_t) found = {0};
    for (uint32_t r = 0; r < records->count; r++)
        if (is_stretched(search, r))
            WP_TRY_ALLOC(WP_ARENA_PUSH(&search->arena, &found, r), err);
    if (found.count == 0)
        return WP_OK;
    uint32_t first = found.items[0];
    uint32_t kernel = wp_launch_config_at(search->profile, records->config[first])->kernel;
    const char *others =
        found.count > 1 ? wp_arena_format(&search->arena, ", as do %zu more", found.count - 1) : "";
    WP_TRY(wp_arena_status(&search->arena, err));
    WP_TRY(wp_profile_note(
        state->profile, err, WP_NOTE_IMPOSSIBLE_TIMES,
        "In %s, dispatch %" PRIu64 " of %.60s lasts %.4g ms and so runs over later kernels of "
        "its stream%s. That cannot be, so %s not used.",
        search->pass->name, records->id[first] == WP_NO_ID ? first : records->id[first],
        wp_intern_text(&search->profile->kernels, kernel), records->duration_ns[first] / 1e6,
        others, found.count > 1 ? "these times are" : "this time is"));
    for (size_t i = 0; i < found.count; i++) {
        records->start_ns[found.items[i]] = WP_NO_TIME;
        records->duration_ns[found.items[i]] = NAN;
    }
    state->false_times += found.count;
    return WP_OK;
}

static wp_status run_search(struct search *search, struct wp_read_state *state,
                            struct wp_error *err)
{
    const struct wp_profile *profile = search->profile;
    search->queues = WP_NEW(&search->arena, struct queue_tally, profile->queues.keys.count);
    WP_TRY_ALLOC(search->queues, err);
    if (is_plainly_serial(search))
        return WP_OK;
    WP_TRY(order_queues(search, err));
    size_t r = 0;
    while (r < search->records->count && !runs_over_next(search, r))
        r++;
    if (r == search->records->count)
        return WP_OK;
    search->configs =
        WP_NEW(&search->arena, struct config_tally, profile->launch_configs.keys.count);
    WP_TRY_ALLOC(search->configs, err);
    tally_overlaps(search);
    return drop_times(search, state, err);
}

wp_status wp_drop_stretched_times(struct wp_read_state *state, struct wp_raw_pass *pass,
                                  struct wp_error *err)
{
    if (!pass->has_times || pass->records.count == 0 ||
        (pass->bounds.are_known && pass->bounds.overlap_ns <= LEAST_STRETCH_NS))
        return WP_OK;
    struct search search = {.profile = state->profile, .pass = pass, .records = &pass->records};
    wp_status status = run_search(&search, state, err);
    wp_arena_free(&search.arena);
    return status;
}
