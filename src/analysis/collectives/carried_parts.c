#include "analysis/collectives/carried_parts.h"

/* Carries a time as its distance from an earlier one, which is far shorter. */
static void carry_after(struct wp_digest_stream *stream, int64_t earlier_ns, int64_t *time_ns)
{
    uint64_t distance_ns = wp_carry_below(stream, (uint64_t)*time_ns - (uint64_t)earlier_ns,
                                          (uint64_t)WP_LATEST_NS - (uint64_t)earlier_ns + 1);
    *time_ns = (int64_t)((uint64_t)earlier_ns + distance_ns);
}

static void carry_series(struct wp_digest_stream *stream, struct wp_part_series *series)
{
    struct wp_group_facts *group = &series->group;
    wp_carry_text(stream, &group->name);
    wp_carry_text(stream, &group->role);
    wp_carry_text(stream, &group->ranks);
    wp_carry_uint32(stream, &group->size);
    wp_carry_uint32(stream, &group->stream);
    WP_CARRY_BELOW(stream, group->own_end, WP_OWN_ENDS);
    (group->own_end == WP_OWN_SENDER ? wp_carry_rank : wp_carry_uint32)(stream, &group->sender);
    (group->own_end == WP_OWN_RECEIVER ? wp_carry_rank : wp_carry_uint32)(stream, &group->receiver);
}

/* The calls of several threads are not in the order of time, so a start may go back. */
static void carry_part(struct wp_digest_stream *stream, int64_t last_start_ns, size_t series_count,
                       struct wp_gpu_part *part)
{
    bool goes_back = part->start_ns < last_start_ns;
    wp_carry_bool(stream, &goes_back);
    carry_after(stream, goes_back ? -WP_LATEST_NS : last_start_ns, &part->start_ns);
    carry_after(stream, part->start_ns, &part->end_ns);
    carry_after(stream, 0, &part->work_before_ns);
    carry_after(stream, part->work_before_ns, &part->work_until_ns);
    wp_carry_double(stream, &part->busy_ns);
    wp_carry_double(stream, &part->bytes);
    wp_carry_int64(stream, &part->number);
    wp_carry_uint64(stream, &part->step);
    wp_carry_uint64(stream, &part->signature);
    WP_CARRY_BELOW(stream, part->series, series_count);
    WP_CARRY_BELOW(stream, part->kind, WP_COLLECTIVE_KINDS);
    wp_carry_bool(stream, &part->is_per_rank);
    wp_carry_bool(stream, &part->is_selected);
    double length_ns = (double)((uint64_t)part->end_ns - (uint64_t)part->start_ns);
    wp_require(stream, length_ns < (double)WP_LATEST_NS && part->number >= -1 &&
                           (isnan(part->busy_ns) ||
                            (part->busy_ns >= 0 && part->busy_ns <= length_ns + 1e-9 * length_ns)));
}

static void carry_cover(struct wp_digest_stream *stream, struct wp_time_cover *cover)
{
    WP_CARRY_ARRAY(stream, &cover->pieces);
    int64_t reach_ns = -WP_LATEST_NS;
    uint64_t covered_ns = 0;
    for (size_t i = 0; i < cover->pieces.count; i++) {
        struct wp_covered *piece = &cover->pieces.items[i];
        carry_after(stream, reach_ns, &piece->start_ns);
        carry_after(stream, piece->start_ns, &piece->end_ns);
        piece->before_ns = (int64_t)covered_ns;
        covered_ns += (uint64_t)piece->end_ns - (uint64_t)piece->start_ns;
        reach_ns = piece->end_ns;
    }
    wp_require(stream, covered_ns < (uint64_t)WP_LATEST_NS);
}

static void carry_gpu(struct wp_digest_stream *stream, struct wp_gpu_parts *gpu)
{
    wp_carry_rank(stream, &gpu->rank);
    wp_carry_uint32(stream, &gpu->gpu);
    wp_carry_text(stream, &gpu->host);
    carry_after(stream, -WP_LATEST_NS, &gpu->begin_ns);
    WP_CARRY_BELOW(stream, gpu->marked_steps, WP_NONE);
    WP_CARRY_ARRAY(stream, &gpu->series);
    for (size_t s = 0; s < gpu->series.count; s++)
        carry_series(stream, &gpu->series.items[s]);
    WP_CARRY_ARRAY(stream, &gpu->parts);
    for (size_t p = 0; p < gpu->parts.count; p++) {
        struct wp_gpu_part *part = &gpu->parts.items[p];
        carry_part(stream, p > 0 ? part[-1].start_ns : gpu->begin_ns, gpu->series.count, part);
        if (!wp_is_reading(stream) || part->series >= gpu->series.count)
            continue;
        part->dispatch = WP_NONE;
        gpu->series.items[part->series].count++;
    }
    wp_require(stream, gpu->parts.count > 0);
    for (size_t s = 0; s < gpu->series.count; s++)
        wp_require(stream, gpu->series.items[s].count > 0);
    carry_cover(stream, &gpu->exposed);
}

void wp_carry_parts(struct wp_digest_stream *stream, wp_job_parts *gpus)
{
    WP_CARRY_ARRAY(stream, gpus);
    for (size_t g = 0; g < gpus->count; g++)
        carry_gpu(stream, &gpus->items[g]);
}
