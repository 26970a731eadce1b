#include "read/read_processes.h"

#include "base/io/directory.h"
#include "read/join/join.h"
#include "read/join/own_trace.h"
#include "read/link/link.h"
#include "read/link/link_lost.h"
#include "read/pc_samples/samples.h"
#include "read/processes/gpu_models.h"
#include "read/processes/inference.h"
#include "read/processes/reading.h"
#include "read/recording.h"
#include "read/sink/sieve.h"

/* The oldest traces have no dispatch ids, so their counter files must go by correlation ids too. */
static void align_ids(struct wp_read_state *state, size_t first_pass)
{
    if (state->passes.count == 0)
        return;
    struct wp_raw_pass *end = state->passes.items + state->passes.count;
    bool goes_by_calls = false;
    for (struct wp_raw_pass *pass = state->passes.items + first_pass; pass < end; pass++)
        goes_by_calls |= pass->role == WP_FILE_TRACE && !pass->has_own_ids && pass->has_grids;
    for (struct wp_raw_pass *pass = state->passes.items + first_pass; goes_by_calls && pass < end;
         pass++)
        if (!pass->has_times && pass->records.correlation)
            memcpy(pass->records.id, pass->records.correlation,
                   pass->records.count * sizeof *pass->records.id);
}

/*
 * Keeps only the passes and the notes: the calls of a later run do not fit the first run's times.
 */
static wp_status read_further_pass(struct wp_read_state *state,
                                   const struct wp_recording *recording, struct wp_error *err)
{
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    bool wants_activity = state->wants_activity;
    state->wants_activity = false;
    WP_TRY(wp_read_recording(state, recording, err));
    state->wants_activity = wants_activity;
    for (size_t p = mark.passes; recording->is_in_pass_directory && p < state->passes.count; p++) {
        struct wp_raw_pass *pass = &state->passes.items[p];
        pass->has_trace_ids =
            recording->has_trace_ids && state->passes.items->role == WP_FILE_TRACE;
        pass->name =
            wp_arena_format(&state->profile->arena, "%s/%s", recording->directory, pass->name);
    }
    WP_TRY(wp_arena_status(&state->profile->arena, err));
    struct wp_read_state_mark now = wp_read_state_mark(state);
    mark.passes = now.passes;
    mark.notes = now.notes;
    wp_read_state_undo(state, mark);
    return WP_OK;
}

/* Sorts the passes by role, so that a trace comes first. Runs with counters all rank alike. */
static void order_passes(struct wp_read_state *state)
{
    struct wp_raw_pass *passes = state->passes.items;
    for (size_t p = 0; p < state->passes.count; p++) {
        struct wp_raw_pass pass = passes[p];
        if (pass.role == WP_FILE_MERGED && !state->takes_first_times)
            pass.role = WP_FILE_PASS;
        size_t at = p;
        for (; at > 0 && passes[at - 1].role > pass.role; at--)
            passes[at] = passes[at - 1];
        passes[at] = pass;
    }
}

static bool has_different_gpus(const wp_agents *agents)
{
    const struct wp_agent *first = wp_agent_of_gpu(agents, WP_NONE, false);
    for (size_t i = 0; first && i < agents->count; i++)
        if (!wp_agents_are_alike(first, wp_agent_of_gpu(agents, (uint32_t)i, true)))
            return true;
    return false;
}

/* Gives the GPU of the queue with most dispatches, and as `rival` a used one of another model. */
static wp_status find_busiest_gpu(struct wp_read_state *state, const struct wp_agent **busiest,
                                  const struct wp_agent **rival, struct wp_error *err)
{
    const struct wp_profile *profile = state->profile;
    size_t *counts = WP_NEW(&state->scratch, size_t, profile->queues.keys.count);
    WP_TRY_ALLOC(counts, err);
    for (size_t d = 0; d < profile->dispatches.count; d++)
        counts[profile->dispatches.queue[d]]++;
    for (size_t queue = 0, max = 0; queue < profile->queues.keys.count; queue++) {
        if (counts[queue] == 0)
            continue;
        const struct wp_agent *agent = wp_agent_of_gpu(
            &state->agents, wp_queue_at(profile, queue)->gpu, state->gpus_are_ordinals);
        if (max > 0 && !wp_agents_are_alike(agent, *busiest))
            *rival = counts[queue] > max ? *busiest : agent;
        *busiest = counts[queue] > max ? agent : *busiest;
        max = WP_MAX(max, counts[queue]);
    }
    return WP_OK;
}

static wp_status describe_gpu(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    const struct wp_agent *busiest = wp_agent_of_gpu(&state->agents, WP_NONE, false);
    const struct wp_agent *rival = NULL;
    profile->gpus_of_host = state->lists_only_used_gpus ? 0 : wp_gpu_count(&state->agents);
    WP_TRY(wp_gpu_ids(&state->agents, state->gpus_are_ordinals, &profile->arena, &profile->gpu_ids,
                      err));
    if (has_different_gpus(&state->agents))
        WP_TRY(find_busiest_gpu(state, &busiest, &rival, err));
    if (rival)
        WP_TRY(wp_describe_used_gpus(state, err));
    return busiest ? wp_agent_describe(busiest, &profile->system, &profile->arena, err) : WP_OK;
}

/* Decides whether the first recording has a timeline. Call this right after reading it. */
static wp_status settle_timeline(struct wp_read_state *state, struct wp_error *err)
{
    if (state->has_no_timeline || state->summaries.count > 0) {
        state->has_no_timeline = true;
        return WP_OK;
    }
    for (size_t p = 0; p < state->passes.count; p++)
        state->has_no_timeline |= state->passes.items[p].role != WP_FILE_TRACE;
    if (!state->has_no_timeline || state->profile->activity.calls.count == 0)
        return WP_OK;
    return wp_profile_note(state->profile, err, WP_NOTE_NO_TIMELINE,
                           "Collecting counters makes kernels wait for each other, so the wall "
                           "time is not split; a run without counters shows that.");
}

/* Takes the timeline away from processes that were joined and cannot be told apart again. */
static wp_status check_one_clock(struct wp_read_state *state, struct wp_error *err)
{
    if (state->has_no_timeline || !state->wants_activity || state->passes.count == 0 ||
        wp_count_first_id(state->passes.items) < 2)
        return WP_OK;
    state->has_no_timeline = true;
    return wp_profile_note(state->profile, err, WP_NOTE_NO_TIMELINE,
                           "%s mixes the rows of several processes or runs, as its dispatch ids "
                           "repeat. All are counted, but their clocks may differ, so the wall time "
                           "is not split; give them as separate files.",
                           state->passes.items->name);
}

static wp_status finish_process(const void *recording, struct wp_read_state *state,
                                struct wp_rank *rank, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    WP_TRY(check_one_clock(state, err));
    rank->has_timeline = !state->has_no_timeline;
    WP_TRY(wp_join_passes(state, state->options->join != WP_JOIN_BY_KERNEL, err));
    if (profile->dispatches.count == 0)
        WP_TRY(wp_dispatches_append(&profile->dispatches, &state->summaries, err));
    WP_TRY(describe_gpu(state, err));
    WP_TRY(wp_read_samples(state, recording, err));
    WP_TRY(wp_link_activity(state, err));
    return rank->has_timeline ? wp_link_lost_dispatches(state, false, err) : WP_OK;
}

static wp_status read_passes(struct wp_read_state *state, struct wp_process_recordings recordings,
                             struct wp_error *err)
{
    const char *ignored;
    WP_TRY(wp_want_every_counter(state, err));
    for (size_t i = 0; i < recordings.count && state->agents.count == 0; i++)
        WP_TRY(wp_read_class(state, &recordings.items[i], WP_CLASS_SYSTEM, &ignored, err));
    WP_TRY(wp_read_recording(state, recordings.items, err));
    align_ids(state, 0);
    WP_TRY(wp_follow_own_trace(state, 0, err));
    WP_TRY(settle_timeline(state, err));

    for (size_t i = 1; i < recordings.count; i++) {
        size_t first_pass = state->passes.count;
        size_t known_kernels = state->profile->kernels.keys.count;
        bool has_no_timeline = state->has_no_timeline || first_pass == 0;
        WP_TRY(read_further_pass(state, &recordings.items[i], err));
        align_ids(state, first_pass);
        state->has_no_timeline = has_no_timeline;
        WP_TRY(wp_check_further_pass(state, recordings, i, first_pass, known_kernels, err));
        WP_TRY(wp_follow_own_trace(state, first_pass, err));
    }
    WP_TRY(wp_note_loose_passes(state, recordings, err));
    if (state->passes.count > WP_MAX_PASSES)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more passes than the limit of %d",
                       recordings.items->directory, WP_MAX_PASSES);
    order_passes(state);
    return WP_OK;
}

struct wp_recorded_process wp_process_named_by(const struct wp_recording *first)
{
    const struct wp_reader *reader = first->main->reader;
    /* rocprof's tools and PyTorch go by a clock of the host, and the others by their session. */
    bool has_host_clock =
        reader->traits & WP_PER_PROCESS || reader->format_class == WP_CLASS_CHROME_JSON;
    return (struct wp_recorded_process){
        .rank = {.number = first->rank,
                 .name = first->stem[0] ? first->stem : wp_path_name(first->directory).data,
                 .host = first->host},
        .path = first->main->path,
        .own_clock = has_host_clock ? NULL : first->main};
}

wp_status wp_read_processes(struct wp_read_state *state, struct wp_process_recordings recordings,
                            struct wp_reading *reading, struct wp_error *err)
{
    const struct wp_recording *first = recordings.items;
    reading->common = state->profile;
    WP_TRY(wp_begin_sifting(state, first->main->path, first->part, err));
    WP_TRY(wp_end_sifting(state, read_passes(state, recordings, err), err));
    return wp_finish_reading(state, wp_process_named_by(first), finish_process, first, reading,
                             err);
}
