#include "analysis/steps/step_sums.h"

#include <stdlib.h>

#include "analysis/timeline/phases.h"
#include "base/id_map.h"

/* What the steps of different ranks have in common, if they are one step of the job. */
struct key {
    uint64_t series; /* the address of a loop marker's name, which has its number; else the phase */
    uint64_t place;  /* among the rank's steps of that series */
};

/* A step that may be cut would look idle, so its times only count if no other rank has any. */
static void take_part(const struct wp_rank_step *part, uint32_t rank_number, bool may_be_cut,
                      struct wp_summed_step *sum)
{
    struct wp_job_step *step = &sum->step;
    sum->has_work |= part->has_work;
    step->phase = part->phase;
    step->compiles |= part->marked.compiles;
    bool is_better =
        sum->may_be_cut != may_be_cut ? !may_be_cut : part->times.wall_ns > step->times.wall_ns;
    if (!part->is_selected || (step->is_selected && !is_better))
        return;
    sum->may_be_cut = may_be_cut;
    step->is_selected = true;
    step->name = part->name;
    step->marker = part->marked.marker;
    step->rank = rank_number;
    step->times = part->times;
}

/* Gives WP_NONE for a step that is new and may not be added. False when memory runs out. */
static bool find_step(struct wp_summed_steps *sums, struct key key, bool may_add, uint32_t *index)
{
    *index = may_add ? wp_intern_add(&sums->keys, WP_BYTES_OF(key))
                     : wp_intern_find(&sums->keys, WP_BYTES_OF(key));
    if (*index == WP_NONE)
        return !may_add;
    return *index < sums->steps.count ||
           WP_PUSH(&sums->steps, (struct wp_summed_step){.step = {.number = 1 + (uint32_t)key.place,
                                                                  .layers = WP_NO_LAYERS}});
}

wp_status wp_add_rank_steps(struct wp_summed_steps *sums, const struct wp_rank *rank,
                            struct wp_rank_step *steps, size_t count, struct wp_error *err)
{
    uint32_t *counts = calloc(count + 1, sizeof *counts); /* at the first step of each series */
    struct wp_id_map firsts = {0};
    /* --step goes by the repeats of the first rank, so the others add none. */
    bool may_add = sums->are_marked || sums->steps.count == 0;
    bool is_sound = counts;
    size_t working = count; /* up to the last step that has work */
    while (working > 0 && !steps[working - 1].has_work)
        working--;
    for (uint32_t s = 0; is_sound && s < count; s++) {
        struct wp_rank_step *step = &steps[s];
        struct key key = {
            step->marked.marker.role == WP_MARKS_LOOP ? (uintptr_t)step->name : step->phase, 0};
        if (!(is_sound = wp_id_map_add(&firsts, key.series, s)))
            break;
        key.place = counts[wp_id_map_find(&firsts, key.series)]++;
        is_sound = find_step(sums, key, may_add, &step->step);
        if (is_sound && step->step != WP_NONE)
            take_part(step, rank->number, rank->may_lack_work && s + 1 >= working,
                      &sums->steps.items[step->step]);
    }
    wp_id_map_free(&firsts);
    free(counts);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

/* Leaves out the host's times, which only lead back to events. */
static void carry_step(struct wp_digest_stream *stream, bool is_marked, struct wp_rank_step *step,
                       struct wp_layers *layers)
{
    struct wp_step_marker *marker = &step->marked.marker;
    struct wp_step_times *times = &step->times;
    double *const numbers[] = {&times->from_ns,       &times->wall_ns,  &times->idle_ns,
                               &times->unrecorded_ns, &times->host_ns,  &times->gpu_ns,
                               &times->kernel_count,  &layers->kernels, &layers->time_ns};
    for (size_t i = 0; i < WP_COUNT(numbers); i++)
        wp_carry_double(stream, numbers[i]);
    WP_CARRY_BELOW(stream, layers->count, WP_NONE);
    wp_carry_text(stream, &step->name);
    WP_CARRY_BELOW(stream, marker->role, WP_MARKER_ROLES);
    WP_CARRY_BELOW(stream, marker->kind, WP_STEP_KINDS);
    wp_carry_uint32(stream, &marker->batch);
    wp_carry_uint32(stream, &marker->tokens);
    WP_CARRY_BELOW(stream, step->phase, WP_MAX_PHASES + 1);
    wp_carry_bool(stream, &step->marked.compiles);
    wp_carry_bool(stream, &step->has_work);
    wp_carry_bool(stream, &step->is_selected);
    wp_require(stream, times->wall_ns >= 0 && isfinite(times->wall_ns) &&
                           is_marked == (step->name != NULL) && is_marked == (step->phase == 0));
}

void wp_write_steps(const struct wp_steps *steps, struct wp_digest_stream *stream)
{
    double times_ns[] = {steps->gpu_ns, steps->outside_ns};
    size_t count = steps->part_count;
    wp_carry_doubles(stream, times_ns, WP_COUNT(times_ns));
    (void)wp_carry_list(stream, steps->parts, &count, sizeof *steps->parts);
    for (size_t p = 0; p < count; p++) {
        struct wp_rank_step part = steps->parts[p];
        struct wp_layers layers =
            part.step == WP_NONE ? WP_NO_LAYERS : steps->items[part.step].layers;
        carry_step(stream, steps->are_marked, &part, &layers);
    }
}

wp_status wp_add_steps(struct wp_summed_steps *sums, struct wp_digest_stream *stream,
                       struct wp_error *err)
{
    double times_ns[2] = {0};
    size_t count = 0;
    wp_carry_doubles(stream, times_ns, WP_COUNT(times_ns));
    struct wp_rank_step *parts = wp_carry_list(stream, NULL, &count, sizeof *parts);
    struct wp_layers *layers = WP_NEW(stream->arena, struct wp_layers, count);
    WP_TRY_ALLOC(parts && layers, err);
    for (size_t p = 0; p < count; p++)
        carry_step(stream, sums->are_marked, &parts[p], &layers[p]);
    WP_TRY(wp_digest_stream_status(stream, err));
    bool is_first = sums->steps.count == 0;
    uint32_t rank = (uint32_t)wp_rank_index(stream->profile, stream->rank);
    WP_TRY(wp_add_rank_steps(sums, &stream->profile->ranks.items[rank], parts, count, err));
    for (size_t p = 0; is_first && p < count; p++)
        sums->steps.items[parts[p].step].step.layers = layers[p];
    for (size_t p = 0; sums->keeps_parts && p < count; p++) {
        parts[p].rank = rank;
        WP_TRY_ALLOC(WP_PUSH(&sums->parts, parts[p]), err);
    }
    sums->gpu_ns += times_ns[0];
    sums->outside_ns += times_ns[1];
    return WP_OK;
}

wp_status wp_finish_steps(const struct wp_summed_steps *sums, struct wp_arena *arena,
                          struct wp_steps *steps, struct wp_error *err)
{
    *steps = (struct wp_steps){.are_marked = sums->are_marked,
                               .items = WP_NEW(arena, struct wp_job_step, sums->steps.count),
                               .outside_ns = sums->outside_ns,
                               .gpu_ns = sums->gpu_ns};
    WP_TRY_ALLOC(steps->items, err);
    for (size_t s = 0; s < sums->steps.count; s++) {
        if (!sums->steps.items[s].has_work)
            continue;
        struct wp_job_step *step = &steps->items[steps->count++];
        *step = sums->steps.items[s].step;
        step->number = sums->are_marked ? (uint32_t)steps->count : step->number;
    }
    WP_TRY(wp_group_steps(arena, steps, err));
    wp_take_median_layers(steps);
    if (sums->parts.count == 0)
        return WP_OK;
    struct wp_rank_step *parts = WP_NEW(arena, struct wp_rank_step, sums->parts.count);
    WP_TRY_ALLOC(parts, err);
    memcpy(parts, sums->parts.items, sums->parts.count * sizeof *parts);
    wp_attach_step_parts(sums, parts, sums->parts.count, arena, steps);
    return wp_arena_status(arena, err);
}

void wp_attach_step_parts(const struct wp_summed_steps *sums, struct wp_rank_step *parts,
                          size_t count, struct wp_arena *arena, struct wp_steps *steps)
{
    uint32_t *numbers = WP_NEW(arena, uint32_t, sums->steps.count);
    if (!numbers)
        return;
    for (uint32_t s = 0, next = 0; s < sums->steps.count; s++)
        numbers[s] = sums->steps.items[s].has_work ? next++ : WP_NONE;
    for (size_t p = 0; p < count; p++)
        parts[p].step = parts[p].step == WP_NONE ? WP_NONE : numbers[parts[p].step];
    steps->parts = parts;
    steps->part_count = count;
}

void wp_summed_steps_free(struct wp_summed_steps *sums)
{
    wp_intern_free(&sums->keys);
    free(sums->steps.items);
    free(sums->parts.items);
}
