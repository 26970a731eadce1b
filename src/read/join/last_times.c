#include "read/join/last_times.h"

#include <math.h>

/* A launch is suspect from this many times the longest other launch of its kernel and shape. */
static const double OUT_OF_LINE = 100;
/* The clocks of the host and the GPU can differ by a good part of this. */
static const double LEAST_SUSPECT_NS = 10e6;

enum {
    LEAST_OTHERS = 4,
    MAX_SUSPECTS = 64 /* each takes a look at all dispatches and calls */
};

enum evidence {
    NONE,
    CONFIRMED,
    REFUTED,
};

/* Returns 0 if there are too few others to go by. */
static double longest_other_ns(const struct wp_dispatches *records, size_t own)
{
    double longest_ns = 0;
    size_t count = 0;
    for (size_t r = 0; r < records->count; r++) {
        if (r == own || records->config[r] != records->config[own] ||
            records->start_ns[r] == WP_NO_TIME)
            continue;
        longest_ns = fmax(longest_ns, records->duration_ns[r]);
        count++;
    }
    return count >= LEAST_OTHERS ? longest_ns : 0;
}

static bool has_one_gpu(const struct wp_profile *profile, const struct wp_dispatches *records)
{
    for (size_t r = 1; r < records->count; r++)
        if (wp_queue_at(profile, records->queue[r])->gpu !=
            wp_queue_at(profile, records->queue[0])->gpu)
            return false;
    return true;
}

/* Returns a time by which the record's kernel had been launched. */
static int64_t launched_by_ns(const struct wp_read_state *state,
                              const struct wp_dispatches *records, size_t r)
{
    const struct wp_activity *activity = &state->profile->activity;
    uint64_t id = records->correlation ? records->correlation[r] : WP_NO_ID;
    for (size_t i = 0; id != WP_NO_ID && i < activity->calls.count; i++)
        if (state->call_correlations.items[i] == id && wp_is_launch(&activity->calls.items[i]))
            return activity->calls.items[i].end_ns;
    return records->start_ns[r];
}

/* No call says which GPU or stream it waited for, so only a wait for the only GPU can refute. */
static enum evidence evidence_on(const struct wp_read_state *state,
                                 const struct wp_dispatches *records, size_t r)
{
    const struct wp_profile *profile = state->profile;
    const struct wp_activity *activity = &profile->activity;
    int64_t launched_ns = launched_by_ns(state, records, r);
    int64_t middle_ns = records->start_ns[r] + (int64_t)(records->duration_ns[r] / 2);
    bool is_only_gpu = has_one_gpu(profile, records);
    bool is_refuted = false;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (call->kind != WP_CALL_WAIT)
            continue;
        if (call->end_ns > middle_ns && call->start_ns < middle_ns)
            return CONFIRMED;
        is_refuted |= is_only_gpu && call->start_ns >= launched_ns && call->end_ns <= middle_ns &&
                      strstr(wp_intern_text(&activity->names, call->name), "DeviceSynchronize");
    }
    return is_refuted ? REFUTED : NONE;
}

static wp_status check_record(struct wp_read_state *state, struct wp_raw_pass *pass, size_t r,
                              struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    struct wp_dispatches *records = &pass->records;
    double duration_ns = records->duration_ns[r];
    double other_ns = longest_other_ns(records, r);
    if (other_ns == 0 || duration_ns < OUT_OF_LINE * other_ns)
        return WP_OK;
    enum evidence evidence = evidence_on(state, records, r);
    const char *kernel =
        wp_intern_text(&profile->kernels, wp_launch_config_at(profile, records->config[r])->kernel);
    if (evidence == CONFIRMED)
        return WP_OK;
    if (evidence == NONE)
        return wp_profile_note(profile, err, WP_NOTE_DOUBTFUL_TIME,
                               "In %s, the last launch of %.60s lasts %.4g ms, and no other over "
                               "%.4g ms. No call that was read confirms or refutes that time; it "
                               "is used.",
                               pass->name, kernel, duration_ns / 1e6, other_ns / 1e6);
    records->start_ns[r] = WP_NO_TIME;
    records->duration_ns[r] = NAN;
    state->false_times++;
    return wp_profile_note(profile, err, WP_NOTE_IMPOSSIBLE_TIMES,
                           "In %s, the last launch of %.60s lasts %.4g ms, though a wait for its "
                           "GPU returned long before. That cannot be, so this time is not used.",
                           pass->name, kernel, duration_ns / 1e6);
}

static bool has_long_record(const struct wp_raw_pass *pass)
{
    const struct wp_dispatches *records = &pass->records;
    if (pass->bounds.are_known && pass->bounds.longest_ns <= LEAST_SUSPECT_NS)
        return false;
    for (size_t r = 0; r < records->count; r++)
        if (records->duration_ns[r] > LEAST_SUSPECT_NS)
            return true;
    return false;
}

wp_status wp_check_last_times(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_raw_pass *pass = state->passes.items;
    if (state->passes.count == 0 || pass->role != WP_FILE_TRACE || !pass->has_times ||
        !has_long_record(pass))
        return WP_OK;
    const struct wp_dispatches *records = &pass->records;
    size_t queue_count = state->profile->queues.keys.count;
    size_t *lasts = WP_NEW(&state->scratch, size_t, queue_count); /* each plus one */
    WP_TRY_ALLOC(lasts, err);
    for (size_t r = 0; r < records->count; r++) {
        size_t *last = &lasts[records->queue[r]];
        if (*last == 0 || records->start_ns[r] >= records->start_ns[*last - 1])
            *last = r + 1;
    }
    for (size_t q = 0, suspects = 0; q < queue_count && suspects < MAX_SUSPECTS; q++) {
        if (lasts[q] == 0 || records->start_ns[lasts[q] - 1] == WP_NO_TIME ||
            !(records->duration_ns[lasts[q] - 1] > LEAST_SUSPECT_NS))
            continue;
        suspects++;
        WP_TRY(check_record(state, pass, lasts[q] - 1, err));
    }
    return WP_OK;
}
