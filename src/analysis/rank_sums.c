#include "analysis/rank_sums.h"

#include <assert.h>
#include <stdlib.h>

#include "analysis/collectives/carried_parts.h"
#include "analysis/durations.h"
#include "analysis/operators/operator_sums.h"
#include "analysis/steps/step_sums.h"
#include "analysis/timeline/activity_sums.h"

struct numbered_split {
    uint32_t rank;
    struct wp_time_split split;
};

struct wp_job_sums {
    unsigned wanted;
    struct wp_link_evidence link;
    struct wp_durations durations;
    WP_ARRAY(struct numbered_split) splits;
    struct wp_activity_sums activity;
    struct wp_operator_sums operators;
    struct wp_summed_steps marked_steps, repeats;
    wp_job_parts gpus;
    struct wp_arena parts; /* holds the lists of those */
};

static void carry_link(struct wp_digest_stream *stream, struct wp_link_evidence *link)
{
    wp_carry_double(stream, &link->best_gbs);
    WP_CARRY_BELOW(stream, link->pinned_copies, WP_NONE);
}

/* The job goes by repeats only if no rank has marked steps, so a rank that has some writes none. */
static wp_status write_steps(const struct wp_selection *selection, unsigned wanted,
                             struct wp_arena *scratch, struct wp_digest_stream *stream,
                             struct wp_error *err)
{
    struct wp_steps marked;
    struct wp_steps repeats = {0};
    struct wp_step_options options = {.are_marked = true, .wants_all_layers = true};
    WP_TRY(wp_find_steps_as(selection, options, scratch, &marked, err));
    options.are_marked = false;
    if (wanted & WP_SUM_REPEATS && marked.count == 0)
        WP_TRY(wp_find_steps_as(selection, options, scratch, &repeats, err));
    wp_write_steps(&marked, stream);
    wp_write_steps(&repeats, stream);
    return WP_OK;
}

static wp_status write_all(struct wp_rank_source source, unsigned wanted, struct wp_arena *scratch,
                           struct wp_digest_stream *stream, struct wp_error *err)
{
    const struct wp_selection *selection = source.selection;
    struct wp_link_evidence link = wp_link_evidence_of(&selection->profile->activity);
    carry_link(stream, &link);
    if (wanted & WP_SUM_DURATIONS)
        WP_TRY(wp_write_durations(stream, err));
    if (wanted & WP_SUM_TIMELINE) {
        struct wp_timeline timeline;
        WP_TRY(wp_timeline(selection, scratch, &timeline, err));
        wp_carry_timeline(stream, &timeline);
    }
    if (wanted & WP_SUM_ACTIVITY)
        WP_TRY(wp_write_activity(selection, scratch, stream, err));
    if (wanted & WP_SUM_OPERATORS)
        WP_TRY(wp_write_operators(source.operators, stream, err));
    if (wanted & (WP_SUM_MARKED_STEPS | WP_SUM_REPEATS))
        WP_TRY(write_steps(selection, wanted, scratch, stream, err));
    if (wanted & WP_SUM_COLLECTIVES) {
        wp_job_parts gpus;
        WP_TRY(wp_find_parts(selection, scratch, &gpus, err));
        wp_carry_parts(stream, &gpus);
    }
    return wp_digest_stream_status(stream, err);
}

wp_status wp_write_rank_sums(struct wp_rank_source source, unsigned wanted,
                             struct wp_digest_stream *stream, struct wp_error *err)
{
    assert(stream->profile == source.selection->profile && stream->profile->ranks.count == 1);
    struct wp_arena scratch = {0};
    wp_status status = write_all(source, wanted, &scratch, stream, err);
    wp_arena_free(&scratch);
    return status;
}

wp_status wp_job_sums_new(unsigned wanted, struct wp_job_sums **sums, struct wp_error *err)
{
    WP_TRY_ALLOC(*sums = calloc(1, sizeof **sums), err);
    (*sums)->wanted = wanted;
    (*sums)->marked_steps.are_marked = true;
    (*sums)->marked_steps.keeps_parts = (*sums)->repeats.keeps_parts = wanted & WP_SUM_STEP_PARTS;
    return WP_OK;
}

void wp_job_sums_free(struct wp_job_sums *sums)
{
    if (!sums)
        return;
    wp_durations_free(&sums->durations);
    free(sums->splits.items);
    wp_activity_sums_free(&sums->activity);
    wp_operator_sums_free(&sums->operators);
    wp_summed_steps_free(&sums->marked_steps);
    wp_summed_steps_free(&sums->repeats);
    free(sums->gpus.items);
    wp_arena_free(&sums->parts);
    free(sums);
}

unsigned wp_wanted_sums(const struct wp_job_sums *sums)
{
    return sums->wanted;
}

static wp_status add_splits(struct wp_job_sums *sums, struct wp_digest_stream *stream,
                            struct wp_error *err)
{
    struct wp_timeline own = {0};
    wp_carry_timeline(stream, &own);
    for (size_t i = 0; i < own.count; i++)
        WP_TRY_ALLOC(WP_PUSH(&sums->splits, (struct numbered_split){stream->rank, own.splits[i]}),
                     err);
    return WP_OK;
}

/* Matching needs the parts of all ranks at once, so they are read into the place where they stay.
 */
static wp_status add_parts(struct wp_job_sums *sums, struct wp_digest_stream *stream,
                           struct wp_error *err)
{
    struct wp_arena *passing = stream->arena;
    wp_job_parts own = {0};
    stream->arena = &sums->parts;
    wp_carry_parts(stream, &own);
    stream->arena = passing;
    WP_TRY_ALLOC(WP_APPEND(&sums->gpus, &own), err);
    return WP_OK;
}

wp_status wp_add_rank_sums(struct wp_job_sums *sums, struct wp_digest_stream *stream,
                           struct wp_error *err)
{
    struct wp_link_evidence link = {0};
    carry_link(stream, &link);
    sums->link.best_gbs = fmax(sums->link.best_gbs, link.best_gbs);
    sums->link.pinned_copies += link.pinned_copies;
    if (sums->wanted & WP_SUM_DURATIONS)
        WP_TRY(wp_add_durations(&sums->durations, stream, err));
    if (sums->wanted & WP_SUM_TIMELINE)
        WP_TRY(add_splits(sums, stream, err));
    if (sums->wanted & WP_SUM_ACTIVITY)
        WP_TRY(wp_add_activity(&sums->activity, stream, err));
    if (sums->wanted & WP_SUM_OPERATORS)
        WP_TRY(wp_add_operators(&sums->operators, stream, err));
    if (sums->wanted & (WP_SUM_MARKED_STEPS | WP_SUM_REPEATS)) {
        WP_TRY(wp_add_steps(&sums->marked_steps, stream, err));
        WP_TRY(wp_add_steps(&sums->repeats, stream, err));
    }
    if (sums->wanted & WP_SUM_COLLECTIVES)
        WP_TRY(add_parts(sums, stream, err));
    return wp_digest_stream_status(stream, err);
}

struct wp_host_link wp_job_host_link(const struct wp_job_sums *sums,
                                     const struct wp_profile *profile,
                                     const struct wp_hardware *hardware)
{
    return wp_host_link_by(sums->link, profile, hardware);
}

wp_status wp_job_medians(const struct wp_job_sums *sums, struct wp_kernel_stats *stats,
                         struct wp_error *err)
{
    assert(!wp_has_named_groups(stats->by));
    return sums->wanted & WP_SUM_DURATIONS ? wp_take_medians(&sums->durations, stats, err) : WP_OK;
}

wp_status wp_job_timeline(const struct wp_job_sums *sums, const struct wp_selection *selection,
                          struct wp_arena *arena, struct wp_timeline *timeline,
                          struct wp_error *err)
{
    assert(sums->wanted & WP_SUM_TIMELINE);
    const struct wp_profile *profile = selection->profile;
    *timeline = (struct wp_timeline){WP_NEW(arena, struct wp_time_split, sums->splits.count),
                                     sums->splits.count};
    WP_TRY_ALLOC(timeline->splits, err);
    for (size_t i = 0; i < timeline->count; i++) {
        const struct numbered_split *own = &sums->splits.items[i];
        timeline->splits[i] = own->split;
        timeline->splits[i].rank = &profile->ranks.items[wp_rank_index(profile, own->rank)];
    }
    return WP_OK;
}

wp_status wp_job_activity(const struct wp_job_sums *sums, const struct wp_selection *selection,
                          struct wp_arena *arena, struct wp_activity_stats *stats,
                          struct wp_error *err)
{
    assert(sums->wanted & WP_SUM_ACTIVITY);
    return wp_activity_of_sums(&sums->activity, selection->profile, arena, stats, err);
}

bool wp_job_has_calls(const struct wp_job_sums *sums)
{
    return sums->operators.coverage.has_calls;
}

wp_status wp_job_operators(const struct wp_job_sums *sums, const struct wp_selection *selection,
                           const struct wp_device *device, struct wp_arena *arena,
                           struct wp_operators *operators, struct wp_error *err)
{
    assert(sums->wanted & WP_SUM_OPERATORS);
    return wp_finish_operators(&sums->operators, selection, device, arena, operators, err);
}

wp_status wp_job_steps(const struct wp_job_sums *sums, struct wp_arena *arena,
                       struct wp_steps *steps, struct wp_error *err)
{
    assert(sums->wanted & (WP_SUM_MARKED_STEPS | WP_SUM_REPEATS));
    WP_TRY(wp_finish_steps(&sums->marked_steps, arena, steps, err));
    return steps->count > 0 ? WP_OK : wp_finish_steps(&sums->repeats, arena, steps, err);
}

wp_job_parts wp_parts_of_job(struct wp_job_sums *sums, const struct wp_selection *selection)
{
    assert(sums->wanted & WP_SUM_COLLECTIVES);
    for (size_t g = 0; selection->kept && g < sums->gpus.count; g++) {
        struct wp_gpu_parts *gpu = &sums->gpus.items[g];
        bool is_out = selection->kept->is_rank_out[wp_rank_index(selection->profile, gpu->rank)];
        for (size_t p = 0; p < gpu->parts.count; p++)
            gpu->parts.items[p].is_selected = !is_out;
    }
    return sums->gpus;
}
