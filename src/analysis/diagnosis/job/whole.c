#include "analysis/diagnosis/job/whole.h"

#include "analysis/diagnosis/job/rank_copy.h"

struct walk {
    const struct wp_whole_profile *whole;
    struct wp_judged_job *job;
    bool has_no_peers;
    struct wp_intern texts;

    /* These are for one rank. */
    struct wp_rank_copy copy;
    struct wp_arena scratch;
    struct wp_buffer bytes;
};

/* These two give a copy's sums the numbers of the whole profile, by the way that a digest's take.
 */
static struct wp_digest_stream start_writing(struct walk *walk)
{
    wp_buffer_truncate(&walk->bytes, 0);
    return (struct wp_digest_stream){walk->copy.selection.profile, .out = &walk->bytes};
}

/* Turns the stream round. */
static wp_status start_reading(struct walk *walk, struct wp_digest_stream *stream,
                               struct wp_error *err)
{
    wp_status status = wp_digest_stream_status(stream, err);
    wp_digest_stream_free(stream);
    *stream = (struct wp_digest_stream){walk->whole->selection->profile,
                                        .rest = {walk->bytes.data, walk->bytes.size},
                                        .arena = &walk->scratch, .texts = &walk->texts,
                                        .rank = walk->copy.selection.profile->ranks.items->number};
    return status;
}

static wp_status add_operators(struct walk *walk, const struct wp_operators *operators,
                               struct wp_error *err)
{
    struct wp_digest_stream stream = start_writing(walk);
    wp_status status = wp_write_operators(operators, &stream, err);
    if (status == WP_OK)
        status = start_reading(walk, &stream, err);
    if (status == WP_OK)
        status = wp_add_operators(walk->whole->operator_sums, &stream, err);
    wp_digest_stream_free(&stream);
    return status;
}

static wp_status judge_copy(struct walk *walk, struct wp_judged_rank *judged, struct wp_error *err)
{
    const struct wp_whole_profile *whole = walk->whole;
    const struct wp_selection *selection = &walk->copy.selection;
    struct wp_device device = *whole->device;
    device.profile = selection->profile;
    device.link = wp_host_link_of(device.profile, device.hardware);
    struct wp_rank_to_judge rank = {selection,
                                    &device,
                                    &whole->host->names,
                                    .is_of_model = whole->host->has_operators,
                                    .has_no_peers = walk->has_no_peers,
                                    .log = whole->log,
                                    .lacks_use_for_phases =
                                        walk->job->timed.totals.phases.count > 0};
    struct wp_operators operators;
    bool has_pieces = whole->judges_operators && wp_rank_may_have_pieces(selection, &walk->scratch);
    struct wp_operator_options options = {.device = &device, .models = whole->models};
    if (has_pieces || whole->operator_sums)
        WP_TRY(wp_operators(selection, &options, &walk->scratch, &operators, err));
    if (whole->operator_sums)
        WP_TRY(add_operators(walk, &operators, err));
    rank.operators = has_pieces ? &operators : NULL;
    return wp_judge_rank(&rank, &walk->scratch, judged, err);
}

static wp_status renumber(struct walk *walk, struct wp_judged_rank *own,
                          struct wp_judged_rank *renumbered, struct wp_error *err)
{
    struct wp_digest_stream stream = start_writing(walk);
    wp_carry_judged_rank(&stream, own);
    WP_TRY(start_reading(walk, &stream, err));
    wp_carry_judged_rank(&stream, renumbered);
    wp_status status = wp_digest_stream_status(&stream, err);
    wp_digest_stream_free(&stream);
    return status;
}

static wp_status add_rank(struct walk *walk, const struct wp_rank *rank, struct wp_error *err)
{
    const struct wp_whole_profile *whole = walk->whole;
    size_t first_logged = whole->log ? whole->log->intervals.count : 0;
    struct wp_judged_rank own;
    struct wp_judged_rank judged = {0};
    WP_TRY(wp_copy_rank(&walk->copy, whole->selection, rank, err));
    WP_TRY(judge_copy(walk, &own, err));
    WP_TRY(renumber(walk, &own, &judged, err));
    for (size_t i = first_logged; whole->log && i < whole->log->intervals.count; i++) {
        uint32_t *queue = &whole->log->intervals.items[i].queue;
        *queue = wp_whole_queue(&walk->copy, *queue);
    }
    for (size_t i = 0; i < judged.findings.count; i++) {
        const struct wp_finding *from = &own.findings.items[i];
        struct wp_finding *to = &judged.findings.items[i];
        to->intervals = from->intervals;
        if (from->operator_row && whole->operators)
            to->operator_row = &whole->operators->rows[wp_row_of_dispatch(
                whole->operators, rank->dispatches.first + from->pooling.dispatch)];
    }
    return wp_take_judged_rank(walk->job, whole->selection->profile, &judged, err);
}

static bool is_out(const struct wp_selection *selection, size_t rank)
{
    return selection->kept && selection->kept->is_rank_out[rank];
}

static wp_status add_ranks(struct walk *walk, struct wp_error *err)
{
    const struct wp_selection *selection = walk->whole->selection;
    const struct wp_profile *profile = selection->profile;
    size_t count = 0;
    for (size_t r = 0; r < profile->ranks.count; r++)
        count += is_out(selection, r) ? 0 : 1;
    walk->has_no_peers = count == 1;
    for (size_t r = 0; r < profile->ranks.count; r++) {
        if (!is_out(selection, r))
            WP_TRY(add_rank(walk, &profile->ranks.items[r], err));
        wp_arena_free(&walk->scratch);
    }
    return WP_OK;
}

static wp_status add_only_rank(const struct wp_whole_profile *whole, struct wp_arena *arena,
                               struct wp_judged_job *job, struct wp_error *err)
{
    struct wp_rank_to_judge rank = {
        whole->selection,  whole->device,        &whole->host->names,
        whole->operators,  .has_no_peers = true, .host = whole->host,
        .log = whole->log, .is_all = true,       .coming_operators = whole->coming_operators};
    struct wp_judged_rank judged;
    WP_TRY(wp_judge_rank(&rank, arena, &judged, err));
    return wp_take_judged_rank(job, whole->selection->profile, &judged, err);
}

wp_status wp_judge_ranks(const struct wp_whole_profile *whole, struct wp_arena *arena,
                         struct wp_judged_job *job, struct wp_error *err)
{
    if (whole->log)
        WP_TRY(wp_start_log(whole->selection, whole->log, err));
    if (whole->selection->profile->ranks.count == 1)
        return add_only_rank(whole, arena, job, err);
    struct walk walk = {whole, .job = job};
    wp_status status = add_ranks(&walk, err);
    wp_arena_adopt(arena, &walk.texts.storage);
    wp_intern_free(&walk.texts);
    wp_rank_copy_free(&walk.copy);
    wp_arena_free(&walk.scratch);
    wp_buffer_free(&walk.bytes);
    return status;
}
