#include "read/digests/orders.h"

#include "read/formats/readers.h"

static void carry_file(struct wp_digest_stream *stream, struct wp_file *file, const char *directory)
{
    uint32_t reader = wp_is_reading(stream) ? 0 : wp_number_of_reader(file->reader);
    wp_carry_uint32(stream, &reader);
    file->reader = wp_reader_numbered(reader);
    wp_carry_path(stream, &file->path, directory);
    wp_carry_text(stream, &file->name);
    wp_carry_bool(stream, &file->is_named);
    wp_carry_uint32(stream, &file->stated_rank);
    wp_carry_uint32(stream, &file->stated_rank_count);
    wp_carry_uint32(stream, &file->first_gpu);
    wp_carry_uint64(stream, &file->guid);
    WP_CARRY_BELOW(stream, file->part_count, UINT32_MAX);
    wp_carry_bool(stream, &file->gpus_are_ordinals);
    wp_carry_bool(stream, &file->is_idle);
    wp_carry_bool(stream, &file->is_scanned);
    wp_require(stream, file->reader && file->reader->read && file->path && file->name);
}

static void carry_recording(struct wp_digest_stream *stream, struct wp_recording *recording)
{
    wp_carry_text(stream, &recording->directory);
    wp_carry_text(stream, &recording->stem);
    wp_carry_text(stream, &recording->top);
    wp_carry_text(stream, &recording->host);
    wp_carry_uint32(stream, &recording->rank);
    WP_CARRY_BELOW(stream, recording->part, UINT32_MAX);
    wp_require(stream, recording->directory && recording->stem);
}

static void carry_job(struct wp_digest_stream *stream, struct wp_job *job, const char *directory)
{
    wp_carry_bool(stream, &job->traits.is_collected);
    wp_carry_bool(stream, &job->is_sampled);
    wp_carry_bool(stream, &job->is_of_model);
    wp_carry_path(stream, &job->directory, directory);
    WP_CARRY_LIST(stream, job->gpu_facts, job->gpu_fact_count);
    for (size_t i = 0; i < job->gpu_fact_count; i++) {
        wp_carry_text(stream, &job->gpu_facts[i].key);
        wp_carry_text(stream, &job->gpu_facts[i].value);
        wp_require(stream,
                   (job->gpu_facts[i].key && job->gpu_facts[i].value) || stream->lacks_memory);
    }
}

/* Each file follows a flag that is set, and the list ends with one that is not. */
static void write_file(struct wp_digest_stream *stream, struct wp_file file, const char *directory)
{
    wp_carry_bool(stream, &(bool){true});
    carry_file(stream, &file, directory);
}

/* Returns NULL at the end of the list, and after a failure. */
static struct wp_file *read_file(struct wp_digest_stream *stream)
{
    bool is_there = false;
    wp_carry_bool(stream, &is_there);
    struct wp_file *file = is_there ? WP_NEW(stream->arena, struct wp_file, 1) : NULL;
    stream->lacks_memory |= is_there && !file;
    if (file)
        carry_file(stream, file, NULL);
    return file;
}

void wp_write_order(struct wp_digest_stream *stream, const struct wp_job *job,
                    const struct wp_recording *recording, const char *directory)
{
    struct wp_recording copy = *recording;
    size_t main_file = 0;
    struct wp_job common = *job;
    carry_job(stream, &common, directory);
    carry_recording(stream, &copy);
    for (size_t f = 0; f < recording->files.count; f++) {
        write_file(stream, *recording->files.items[f], directory);
        main_file = recording->files.items[f] == recording->main ? f : main_file;
    }
    wp_carry_bool(stream, &(bool){false});
    WP_CARRY_BELOW(stream, main_file, recording->files.count);
    /* A process reads its own rank's captures, or else those of the first. */
    for (size_t c = 0; c < job->captures.count; c++)
        if (job->captures.items[c]->stated_rank == recording->rank ||
            job->captures.items[c]->stated_rank == job->captures.items[0]->stated_rank)
            write_file(stream, *job->captures.items[c], directory);
    wp_carry_bool(stream, &(bool){false});
}

wp_status wp_read_order(struct wp_digest_stream *stream, struct wp_job *job, struct wp_error *err)
{
    WP_TRY_ALLOC(WP_PUSH(&job->recordings, (struct wp_recording){0}), err);
    struct wp_recording *recording = job->recordings.items;
    size_t main_file = 0;
    carry_job(stream, job, NULL);
    carry_recording(stream, recording);
    for (struct wp_file *file; (file = read_file(stream));)
        WP_TRY_ALLOC(WP_PUSH(&recording->files, file), err);
    WP_CARRY_BELOW(stream, main_file, recording->files.count);
    for (struct wp_file *file; (file = read_file(stream));)
        WP_TRY_ALLOC(WP_PUSH(&job->captures, file), err);
    WP_TRY(wp_digest_stream_status(stream, err));
    recording->main = recording->files.items[main_file];
    job->has_all_captures = true;
    return WP_OK;
}
