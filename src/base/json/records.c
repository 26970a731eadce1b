/*
 * Each thread guesses where a record begins in its part of the
 * file. The guess holds if the part before ends just there; if not, the part is read again.
 */
#include "base/json/records.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/block_size.h"
#include "base/host_cpu.h"

enum {
    PART_SIZE = WP_BLOCK_SIZE(2 << 20),
    OVERLAP = WP_BLOCK_SIZE(8 << 10), /* read beyond a part at once, for the record that ends it */
    /* One thread at a time can unpack, and keeps only a few others busy. */
    MAX_SPOOL_THREADS = 8
};

struct part {
    struct wp_json_stream stream;
    uint64_t first; /* where its first record begins */
    bool has_more;  /* the stream stands at a further record, not past the array */
    wp_status status;
    struct wp_error error;
};

struct sharing {
    const struct wp_json_job *job;
    struct part *parts; /* one for each worker */
    int depth;
    struct wp_spool *spool; /* NULL if the source can seek */
    uint64_t begin, first_limit;
    size_t threads, part_size, part_count;
    uint64_t next; /* where the records that were kept end */
    bool is_over, is_cut_short;
};

/* Reads records, until one has ended past `limit`. */
static wp_status read_up_to(const struct wp_json_job *job, size_t worker,
                            struct wp_json_stream *stream, uint64_t limit, bool *has_more,
                            struct wp_error *err)
{
    for (uint64_t end = 0; *has_more && end <= limit;) {
        WP_TRY(job->read(job->user_data, worker, stream, err));
        end = wp_json_offset(stream);
        const char *next = wp_json_next_object(stream->json.at);
        if (next)
            stream->json.at = next;
        else
            WP_TRY(wp_stream_item(stream, has_more, err));
    }
    return WP_OK;
}

/* Moves to the brace that follows "}," first. */
static bool guess_record(struct wp_json *json)
{
    for (const char *at = json->at; (at = strchr(at, '}'));) {
        const char *next = wp_json_next_object(++at);
        if (next) {
            json->at = next;
            return true;
        }
    }
    return false;
}

static uint64_t limit_of(const struct sharing *sharing, size_t index)
{
    return index + 1 < sharing->part_count ? sharing->first_limit + index * sharing->part_size
                                           : UINT64_MAX - OVERLAP;
}

static void read_part(struct sharing *sharing, size_t worker, size_t index, uint64_t offset,
                      bool is_guess)
{
    struct part *part = &sharing->parts[worker];
    part->first = UINT64_MAX;
    part->has_more = true;
    part->stream.json.depth = sharing->depth;
    part->stream.part_end = limit_of(sharing, index) + OVERLAP;
    part->status = wp_json_seek(&part->stream, offset, &part->error);
    if (part->status != WP_OK || (is_guess && !guess_record(&part->stream.json)))
        return;
    part->first = wp_json_offset(&part->stream);
    part->status = read_up_to(sharing->job, worker, &part->stream, limit_of(sharing, index),
                              &part->has_more, &part->error);
}

/* Reads a part from where its first record seems to begin. A failure may only mean a wrong guess,
 * so it waits for the part's turn. */
static wp_status guess_part(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct sharing *sharing = user_data;
    (void)err;
    read_part(sharing, worker, index, index > 0 ? limit_of(sharing, index - 1) : sharing->begin,
              index > 0);
    return WP_OK;
}

static wp_status keep_part(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct sharing *sharing = user_data;
    const struct wp_json_job *job = sharing->job;
    struct part *part = &sharing->parts[worker];
    if (part->first != sharing->next) {
        job->discard(job->user_data, worker);
        if (sharing->next > limit_of(sharing, index))
            return WP_OK;
        read_part(sharing, worker, index, sharing->next, false);
    }
    sharing->is_cut_short = part->stream.is_cut_short;
    if (part->status == WP_OK || sharing->is_cut_short)
        WP_TRY(job->keep(job->user_data, worker, err));
    if (part->status != WP_OK) {
        *err = part->error;
        return part->status;
    }
    sharing->next = wp_json_offset(&part->stream);
    sharing->is_over = !part->has_more;
    if (sharing->spool)
        wp_spool_release(sharing->spool, WP_MIN(sharing->next, limit_of(sharing, index)));
    return sharing->is_over ? WP_ERR_ENOUGH : WP_OK;
}

static wp_status share_out(struct wp_json_stream *stream, struct sharing sharing,
                           struct wp_error *err)
{
    const struct wp_json_job *job = sharing.job;
    sharing.parts = calloc(sharing.threads, sizeof *sharing.parts);
    WP_TRY_ALLOC(sharing.parts, err);
    sharing.depth = stream->json.depth;
    sharing.next = sharing.begin = wp_json_offset(stream);
    for (size_t i = 0; i < sharing.threads; i++)
        sharing.parts[i].stream = (struct wp_json_stream){.source = stream->source,
                                                          .simd = stream->simd,
                                                          .spool = sharing.spool,
                                                          .part_end = sharing.first_limit};
    wp_status status = wp_parallel_in_order(sharing.threads, sharing.part_count, guess_part,
                                            keep_part, &sharing, err);
    for (size_t i = 0; i < sharing.threads; i++) {
        job->discard(job->user_data, i); /* what it found behind the end */
        wp_json_stream_free(&sharing.parts[i].stream);
    }
    free(sharing.parts);
    stream->is_cut_short = sharing.is_cut_short && status == WP_ERR_FORMAT;
    stream->json.depth--;
    return sharing.is_over ? wp_json_seek(stream, sharing.next, err) : status;
}

/* Each part ends just before a block does, so a thread mostly parses what it has unpacked. */
static wp_status share_out_spooled(struct wp_json_stream *stream, const struct wp_json_job *job,
                                   struct wp_error *err)
{
    struct wp_span text = wp_span_between(stream->json.at, stream->json.end);
    uint64_t begin = wp_json_offset(stream);
    if (!stream->spool)
        stream->spool = wp_spool_new(stream->source, begin, text);
    WP_TRY_ALLOC(stream->spool, err);
    return share_out(stream,
                     (struct sharing){.job = job,
                                      .spool = stream->spool,
                                      .first_limit = begin + text.size + WP_SPOOL_BLOCK - OVERLAP,
                                      .threads = WP_MIN(job->threads, MAX_SPOOL_THREADS),
                                      .part_size = WP_SPOOL_BLOCK,
                                      .part_count = SIZE_MAX},
                     err);
}

wp_status wp_stream_records(struct wp_json_stream *stream, const struct wp_json_job *job,
                            struct wp_error *err)
{
    bool has_more;
    uint64_t size;
    WP_TRY(wp_stream_enter(stream, '[', err));
    WP_TRY(wp_stream_item(stream, &has_more, err));
    if (has_more && job->threads > 1 && !stream->at_end) {
        uint64_t begin = wp_json_offset(stream);
        if (!wp_source_is_seekable(stream->source, &size))
            return share_out_spooled(stream, job, err);
        if (size > begin + 2 * (uint64_t)PART_SIZE)
            return share_out(stream,
                             (struct sharing){.job = job,
                                              .first_limit = begin + PART_SIZE,
                                              .threads = job->threads,
                                              .part_size = PART_SIZE,
                                              .part_count = (size_t)((size - begin) / PART_SIZE)},
                             err);
    }
    while (has_more) {
        wp_status status =
            read_up_to(job, 0, stream, wp_json_offset(stream) + PART_SIZE, &has_more, err);
        if (status == WP_OK || stream->is_cut_short) {
            wp_status kept = job->keep(job->user_data, 0, err);
            stream->is_cut_short &= kept == WP_OK;
            WP_TRY(kept);
        }
        WP_TRY(status);
    }
    return WP_OK;
}
