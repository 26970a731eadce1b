#include "base/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/io/decompress.h"
#include "base/text/utf8.h"

enum {
    BLOCK_SIZE = 8 << 10,
    CHECKED_SIZE = 64 << 10 /* a header of counters can be longer than a block */
};

/* The first mark that fits holds, since that of UTF-32LE begins with that of UTF-16LE. */
static const struct byte_order_mark {
    struct wp_span bytes;
    const char *encoding; /* as iconv names it; NULL for UTF-8, which needs no conversion */
} MARKS[] = {
    {{WP_BYTE_ORDER_MARK, 3}, NULL},   {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE"}, {{"\xff\xfe", 2}, "UTF-16LE"},
    {{"\xfe\xff", 2}, "UTF-16BE"},
};

/* Bytes that are peeked at or converted pass through `block` into `text`. Others skip both. */
struct wp_source {
    char *path;
    bool is_regular;
    uint64_t file_size, text_read;
    struct wp_decompressor bytes;

    size_t mark_size;
    bool converts;
    iconv_t converter;
    char block[BLOCK_SIZE];
    size_t block_size;
    struct wp_buffer text;
    size_t text_at;
};

static wp_status fail_io(const struct wp_source *source, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_IO, "cannot read %s: %s", source->path, strerror(errno));
}

static wp_status fill_block(struct wp_source *source, struct wp_error *err)
{
    for (size_t got = 1; got > 0 && source->block_size < BLOCK_SIZE; source->block_size += got)
        WP_TRY(wp_decompress(&source->bytes, source->block + source->block_size,
                             BLOCK_SIZE - source->block_size, &got, err));
    return WP_OK;
}

static void drop_from_block(struct wp_source *source, size_t size)
{
    source->block_size -= size;
    memmove(source->block, source->block + size, source->block_size);
}

/* Returns the number of bytes used. A character that the block cuts waits for the next block. */
static size_t convert_block(struct wp_source *source)
{
    char *in = source->block;
    size_t in_left = source->block_size;
    for (bool is_invalid = true; is_invalid;) {
        char converted[2 * BLOCK_SIZE]; /* two bytes become at most three */
        char *out = converted;
        size_t out_left = sizeof converted;
        is_invalid = iconv(source->converter, &in, &in_left, &out, &out_left) == (size_t)-1 &&
                     errno == EILSEQ;
        wp_buffer_add(&source->text, wp_span_between(converted, out));
        if (is_invalid) {
            size_t unit_size = WP_MIN(source->mark_size, in_left); /* a mark is one code unit */
            wp_utf8_put(&source->text, WP_REPLACEMENT_CHARACTER);
            in += unit_size;
            in_left -= unit_size;
        }
    }
    return source->block_size - in_left;
}

/* Appends the next block to `text`. It adds nothing only at the end. */
static wp_status take_block(struct wp_source *source, struct wp_error *err)
{
    WP_TRY(fill_block(source, err));
    size_t used = source->block_size;
    if (source->converts)
        used = convert_block(source);
    else
        wp_buffer_add(&source->text, (struct wp_span){source->block, used});
    drop_from_block(source, used);
    return source->text.failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status open_converter(struct wp_source *source, const char *encoding,
                                struct wp_error *err)
{
    source->converter = iconv_open("UTF-8", encoding);
    source->converts = (intptr_t)source->converter != -1;
    if (source->converts)
        return WP_OK;
    if (errno == ENOMEM)
        return wp_fail_memory(err);
    return wp_fail(err, WP_ERR_IO,
                   "%s is %s, and this system's C library lacks the module that converts it; save "
                   "the file as UTF-8",
                   source->path, encoding);
}

static wp_status take_mark(struct wp_source *source, struct wp_error *err)
{
    WP_TRY(fill_block(source, err));
    for (const struct byte_order_mark *mark = MARKS; mark < MARKS + WP_COUNT(MARKS); mark++) {
        struct wp_span head = {source->block, WP_MIN(source->block_size, mark->bytes.size)};
        if (wp_span_equal(head, mark->bytes)) {
            source->mark_size = head.size;
            drop_from_block(source, head.size);
            return mark->encoding ? open_converter(source, mark->encoding, err) : WP_OK;
        }
    }
    return WP_OK;
}

static wp_status start(struct wp_source *source, struct wp_error *err)
{
    struct stat info;
    source->bytes.path = source->path;
    source->bytes.fd = open(source->path, O_RDONLY | O_CLOEXEC);
    if (source->bytes.fd < 0 || fstat(source->bytes.fd, &info) != 0)
        return fail_io(source, err);
    source->is_regular = S_ISREG(info.st_mode);
    source->file_size = (uint64_t)info.st_size;
    WP_TRY(wp_decompressor_start(&source->bytes, err));
    WP_TRY(take_mark(source, err));
    return take_block(source, err);
}

wp_status wp_source_open(const char *path, struct wp_source **source, struct wp_error *err)
{
    *source = calloc(1, sizeof **source);
    WP_TRY_ALLOC(*source, err);
    (*source)->bytes.fd = -1;
    (*source)->path = strdup(path);
    wp_status status = (*source)->path ? start(*source, err) : wp_fail_memory(err);
    if (status != WP_OK) {
        wp_source_close(*source);
        *source = NULL;
    }
    return status;
}

void wp_source_close(struct wp_source *source)
{
    if (!source)
        return;
    wp_decompressor_free(&source->bytes);
    if (source->converts)
        (void)iconv_close(source->converter);
    if (source->bytes.fd >= 0)
        (void)close(source->bytes.fd);
    wp_buffer_free(&source->text);
    free(source->path);
    free(source);
}

const char *wp_source_path(const struct wp_source *source)
{
    return source->path;
}

size_t wp_source_mark_size(const struct wp_source *source)
{
    return source->mark_size;
}

void wp_source_watch(struct wp_source *source, struct wp_progress *progress)
{
    source->bytes.progress = progress;
}

wp_status wp_source_peek(struct wp_source *source, size_t size, struct wp_span *head,
                         struct wp_error *err)
{
    for (size_t before = 0; source->text.size > before && source->text.size < size;) {
        before = source->text.size;
        WP_TRY(take_block(source, err));
    }
    *head = wp_buffer_span(&source->text);
    return WP_OK;
}

/* Whether every other byte at the start is a NUL, as it is for Latin letters in UTF-16. */
static bool has_alternating_nuls(struct wp_span head)
{
    size_t size = WP_MIN(head.size, 16);
    for (size_t i = 1; i < size; i++)
        if ((head.data[i] == '\0') == (head.data[i - 1] == '\0'))
            return false;
    return size >= 4;
}

/* Whether the byte occurs before the blanks at the end of the text. */
static bool has_inside(struct wp_span text, char byte)
{
    while (text.size > 0 && wp_is_space(text.data[text.size - 1]))
        text.size--;
    return memchr(text.data, byte, text.size) != NULL;
}

wp_status wp_source_check_text(struct wp_source *source, struct wp_error *err)
{
    struct wp_span head = wp_buffer_span(&source->text);
    if (has_alternating_nuls(head))
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s looks like UTF-16 without a byte-order mark; convert it with `iconv -f "
                       "%s -t UTF-8`",
                       source->path, head.data[0] ? "UTF-16LE" : "UTF-16BE");
    if (!has_inside(head, '\n'))
        WP_TRY(wp_source_peek(source, CHECKED_SIZE, &head, err));
    if (!has_inside(head, '\n') && has_inside(head, '\r') && !has_inside(head, '\0'))
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s:1: the lines end in carriage returns alone; save the file with LF or "
                       "CRLF, or convert it with `tr '\\r' '\\n'`",
                       source->path);
    return WP_OK;
}

static wp_status read_text(struct wp_source *source, char *into, size_t capacity, size_t *got,
                           struct wp_error *err)
{
    if (source->text_at == source->text.size) {
        if (!source->converts)
            return wp_decompress(&source->bytes, into, capacity, got, err);
        wp_buffer_truncate(&source->text, 0);
        source->text_at = 0;
        WP_TRY(take_block(source, err));
    }
    *got = WP_MIN(capacity, source->text.size - source->text_at);
    memcpy(into, wp_buffer_text(&source->text) + source->text_at, *got);
    source->text_at += *got;
    return WP_OK;
}

wp_status wp_source_read(struct wp_source *source, char *into, size_t capacity, size_t *got,
                         struct wp_error *err)
{
    WP_TRY(read_text(source, into, capacity, got, err));
    source->text_read += *got;
    return WP_OK;
}

uint64_t wp_source_known_size(const struct wp_source *source)
{
    return WP_MAX(source->file_size, source->text_read);
}

bool wp_source_is_packed(const struct wp_source *source)
{
    return source->bytes.compression != WP_UNCOMPRESSED;
}

bool wp_source_was_cut_short(const struct wp_source *source)
{
    return source->bytes.is_cut_short;
}

bool wp_source_is_seekable(const struct wp_source *source, uint64_t *size)
{
    *size = source->file_size - WP_MIN(source->mark_size, source->file_size);
    return source->is_regular && source->bytes.compression == WP_UNCOMPRESSED && !source->converts;
}

static bool has_shrunk(const struct wp_source *source)
{
    struct stat info;
    return fstat(source->bytes.fd, &info) == 0 && (uint64_t)info.st_size < source->file_size;
}

wp_status wp_source_read_at(const struct wp_source *source, uint64_t offset, char *into,
                            size_t capacity, size_t *got, struct wp_error *err)
{
    ssize_t result;
    do
        result = pread(source->bytes.fd, into, capacity, (off_t)(offset + source->mark_size));
    while (result < 0 && errno == EINTR);
    *got = result < 0 ? 0 : (size_t)result;
    wp_progress_add(source->bytes.progress, *got);
    if (result < 0)
        return fail_io(source, err);
    /* Parts behind the new end would seem empty, and their rows would be lost without a word. */
    if (*got < capacity && has_shrunk(source))
        return wp_fail(err, WP_ERR_IO,
                       "cannot read %s: the file has shrunk; try again when nothing writes to it",
                       source->path);
    return WP_OK;
}

wp_status wp_source_read_on(struct wp_source *source, uint64_t offset, char *into, size_t capacity,
                            size_t *got, struct wp_error *err)
{
    uint64_t size;
    return wp_source_is_seekable(source, &size)
               ? wp_source_read_at(source, offset, into, capacity, got, err)
               : wp_source_read(source, into, capacity, got, err);
}

static wp_status visit_lines(struct wp_source *source, size_t longest, wp_line_visitor *visit,
                             void *user_data, struct wp_buffer *line, struct wp_error *err)
{
    for (size_t got = 1; got > 0;) {
        char block[BLOCK_SIZE];
        WP_TRY(wp_source_read(source, block, sizeof block, &got, err));
        for (size_t at = 0, size; at < got; at += size + 1) {
            const char *end = memchr(block + at, '\n', got - at);
            size = end ? (size_t)(end - block) - at : got - at;
            wp_buffer_add(line, (struct wp_span){block + at, size});
            if (line->failed)
                return wp_fail_memory(err);
            if (line->size > longest)
                return wp_fail(err, WP_ERR_LIMIT, "%s: a line is longer than the limit of %zu MiB",
                               wp_source_path(source), longest >> 20);
            if (!end)
                break;
            WP_TRY(visit(user_data, wp_buffer_span(line), true, err));
            wp_buffer_truncate(line, 0);
        }
    }
    return line->size > 0 ? visit(user_data, wp_buffer_span(line), false, err) : WP_OK;
}

wp_status wp_source_each_line(struct wp_source *source, size_t longest, wp_line_visitor *visit,
                              void *user_data, struct wp_error *err)
{
    struct wp_buffer line = {0};
    WP_TRY(wp_source_check_text(source, err));
    wp_status status = visit_lines(source, longest, visit, user_data, &line, err);
    wp_buffer_free(&line);
    return status;
}

wp_status wp_source_read_all(struct wp_source *source, size_t size_limit, struct wp_buffer *text,
                             struct wp_error *err)
{
    for (size_t total = 0, got = 1; got > 0; total += got) {
        char block[BLOCK_SIZE];
        WP_TRY(wp_source_read(source, block, sizeof block, &got, err));
        if (total + got > size_limit)
            return wp_fail(err, WP_ERR_LIMIT, "%s is larger than the limit of %zu MiB",
                           wp_source_path(source), size_limit >> 20);
        wp_buffer_add(text, (struct wp_span){block, got});
        if (text->failed)
            return wp_fail_memory(err);
    }
    return WP_OK;
}

wp_status wp_read_text_file(const char *path, size_t size_limit, struct wp_buffer *text,
                            struct wp_error *err)
{
    struct wp_source *source;
    WP_TRY(wp_source_open(path, &source, err));
    wp_status status = wp_source_check_text(source, err);
    if (status == WP_OK)
        status = wp_source_read_all(source, size_limit, text, err);
    wp_source_close(source);
    return status;
}
