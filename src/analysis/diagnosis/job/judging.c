#include "analysis/diagnosis/job/judging.h"

#include "analysis/diagnosis/exposure.h"

static wp_status judge_and_write(struct wp_rank_to_judge rank, struct wp_arena *arena,
                                 struct wp_digest_stream *stream, struct wp_digest_stream *tallies,
                                 struct wp_error *err)
{
    struct wp_judged_rank judged;
    WP_TRY(wp_host_by_names(rank.selection->profile, rank.names, rank.is_of_model, arena,
                            &rank.host, err));
    if (!wp_rank_may_have_pieces(rank.selection, arena))
        rank.operators = NULL;
    WP_TRY(wp_judge_rank(&rank, arena, &judged, err));
    wp_carry_judged_rank(stream, &judged);
    WP_TRY(wp_digest_stream_status(stream, err));
    return wp_write_tallies(rank.selection, rank.host, &judged.totals, arena, tallies, err);
}

wp_status wp_write_judged_rank(const struct wp_rank_to_judge *rank, struct wp_digest_stream *stream,
                               struct wp_digest_stream *tallies, struct wp_error *err)
{
    struct wp_arena arena = {0};
    wp_status status = judge_and_write(*rank, &arena, stream, tallies, err);
    wp_arena_free(&arena);
    return status;
}

wp_status wp_add_judged_rank(struct wp_judged_job *job, struct wp_digest_stream *stream,
                             struct wp_error *err)
{
    struct wp_judged_rank judged = {0};
    wp_carry_judged_rank(stream, &judged);
    WP_TRY(wp_digest_stream_status(stream, err));
    return wp_take_judged_rank(job, stream->profile, &judged, err);
}
