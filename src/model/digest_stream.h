/*
 * Carries the sums of one rank to the process that adds up the job. One function describes a struct
 * for both directions: it calls wp_carry_* on each member, which writes or else overwrites it.
 *
 * A failure is remembered. From then on numbers read as 0 or WP_NONE, texts as NULL and lists
 * as empty, so ask wp_digest_stream_status before using anything that was read.
 */
#ifndef WP_MODEL_DIGEST_STREAM_H
#define WP_MODEL_DIGEST_STREAM_H

#include "base/buffer.h"
#include "model/profile.h"

/* Set the members of one direction, and leave the rest 0. */
struct wp_digest_stream {
    const struct wp_profile *profile; /* the rank's for writing, and the job's for reading */

    struct wp_buffer *out; /* NULL for reading */

    struct wp_span rest;     /* what has not been read yet */
    struct wp_arena *arena;  /* gets the lists that are read */
    struct wp_intern *texts; /* gets the texts, which the ranks of a job then share */
    uint32_t rank;           /* the number that the job has given the rank */

    bool is_damaged, lacks_memory;
    /* A text is spelled out once, and then goes by its number. */
    struct wp_intern written_texts;
    WP_ARRAY(struct wp_span) read_texts;
};

static inline bool wp_is_reading(const struct wp_digest_stream *stream)
{
    return !stream->out;
}

void wp_carry_double(struct wp_digest_stream *stream, double *value);
void wp_carry_doubles(struct wp_digest_stream *stream, double *values, size_t count);
void wp_carry_int64(struct wp_digest_stream *stream, int64_t *value);
void wp_carry_uint64(struct wp_digest_stream *stream, uint64_t *value);
void wp_carry_uint32(struct wp_digest_stream *stream, uint32_t *value);
void wp_carry_bool(struct wp_digest_stream *stream, bool *value);
/* A time that is read lies within WP_LATEST_NS of 0, or is WP_NO_TIME. */
void wp_carry_time(struct wp_digest_stream *stream, int64_t *time_ns);

/* Returns the value, or the one that was read. That must be below the limit. */
uint64_t wp_carry_below(struct wp_digest_stream *stream, uint64_t value, uint64_t limit);
/* Carries a member of any integer type, such as an enum or an index. */
#define WP_CARRY_BELOW(stream, member, limit) \
    ((member) = (__typeof__(member))wp_carry_below((stream), (uint64_t)(member), (limit)))
/* Carries an index that is below the limit, or is WP_NONE. */
void wp_carry_index(struct wp_digest_stream *stream, uint32_t *index, size_t limit);

/* The text may be NULL. Equal texts are read as the same pointer, which lasts as `texts` does. */
void wp_carry_text(struct wp_digest_stream *stream, const char **text);
void wp_carry_span(struct wp_digest_stream *stream, struct wp_span *text);
/* Writes a relative path as one below `directory`, unless that is NULL. */
void wp_carry_path(struct wp_digest_stream *stream, const char **path, const char *directory);

/*
 * These carry what an id stands for, and look that up in the job's profile. With `is_optional`, the
 * id may be WP_NONE.
 */
void wp_carry_kernel(struct wp_digest_stream *stream, uint32_t *kernel, bool is_optional);
void wp_carry_launch(struct wp_digest_stream *stream, uint32_t *launch, bool is_optional);
void wp_carry_queue(struct wp_digest_stream *stream, uint32_t *queue, bool is_optional);
void wp_carry_name(struct wp_digest_stream *stream, uint32_t *name, bool is_optional);
/* Writes nothing, and reads the rank's settled number. */
void wp_carry_rank(struct wp_digest_stream *stream, uint32_t *number);

/* Carries what a launch config holds but for its kernel, and looks nothing up. */
void wp_carry_launch_fields(struct wp_digest_stream *stream, struct wp_launch_config *launch);

/* Returns `items`, or for reading as many zeroed ones as were written. */
void *wp_carry_list(struct wp_digest_stream *stream, const void *items, size_t *count,
                    size_t item_size);
/* Begins a list. Carry each of its items next; each must take at least one byte. */
#define WP_CARRY_LIST(stream, items, count) \
    ((items) = wp_carry_list((stream), (items), &(count), sizeof *(items)))
/* Does the same for a WP_ARRAY that lives in the arena. */
#define WP_CARRY_ARRAY(stream, array)                         \
    (WP_CARRY_LIST((stream), (array)->items, (array)->count), \
     (array)->capacity = wp_is_reading(stream) ? (array)->count : (array)->capacity)

/* Marks what was read as damaged, unless it meets a condition that its users rely on. */
static inline void wp_require(struct wp_digest_stream *stream, bool holds)
{
    stream->is_damaged |= wp_is_reading(stream) && !holds;
}

wp_status wp_digest_stream_status(const struct wp_digest_stream *stream, struct wp_error *err);
/* What was written or read stays. */
void wp_digest_stream_free(struct wp_digest_stream *stream);

#endif
