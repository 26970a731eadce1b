/*
 * CSV files, read in parts that different threads can take.
 *
 * The separator may be a comma, a semicolon, a tab or a bar. Lines above the header, blank rows,
 * comments and repeats of the header are passed over. A row with another number of fields than
 * the header is an error.
 */
#ifndef WP_BASE_CSV_CSV_H
#define WP_BASE_CSV_CSV_H

#include <stdatomic.h>

#include "base/arena.h"
#include "base/csv/sweep.h"
#include "base/io/source.h"
#include "base/text/number.h"

enum {
    WP_CSV_MAX_LINE = 16 << 20,
    WP_CSV_MAX_LINES_ABOVE_HEADER = 1000
};

/* A window on a file and the row in it. Starts out as {0}, and can serve one part after another. */
struct wp_csv_cursor {
    struct wp_csv *csv;
    struct wp_csv_line row; /* count is 0 after the last row */
    bool is_mended;         /* its quotes were wrong, and its fields are a guess */
    bool dropped_last_row;  /* the file ends in the middle of one */
    bool lacks_last_break;  /* its last row has all fields, but the last of them may be cut */

    char *memory;
    size_t capacity, at, size;
    uint64_t offset;        /* of the window in the file */
    uint64_t first, last;   /* the part has the rows that begin in [first, last) */
    size_t line, next_line; /* counted from `first` */
    bool at_end;
    struct wp_buffer unescaped;
    struct wp_csv_sweep_space *sweep_space;
};

struct wp_csv {
    const char *path;
    const char **columns; /* unquoted and trimmed */
    size_t column_count;  /* 0 if the file is blank */
    size_t header_line;
    char separator;
    enum wp_simd simd;
    size_t part_count;
    bool is_ragged; /* set it to be handed rows with any number of fields */

    struct wp_arena arena;
    struct wp_source *source;
    struct wp_span header;
    bool is_seekable;
    uint64_t body_offset;
    struct wp_csv_cursor stream; /* where the header left off, if the file cannot seek */
    atomic_bool needs_one_part;
};

/* Tells the header from what may stand above it: it has one of these columns. */
struct wp_csv_layout {
    const char *key_columns; /* separated by bars */
};

wp_status wp_csv_open(const char *path, const struct wp_csv_layout *layout, enum wp_simd simd,
                      struct wp_csv **csv, struct wp_error *err);
/* Does as wp_csv_open with a source that is open already, which it closes in every case. */
wp_status wp_csv_adopt(struct wp_source *source, const struct wp_csv_layout *layout,
                       enum wp_simd simd, struct wp_csv **csv, struct wp_error *err);
void wp_csv_close(struct wp_csv *csv); /* accepts NULL */

#define WP_CSV_NO_COLUMN SIZE_MAX

/* Matches a name, ignoring letter case and "-" or " " for "_". A final "*" stands for any text. */
bool wp_csv_is_named(struct wp_span column, struct wp_span name);
/* Returns the first column with one of the names, which bars separate; or WP_CSV_NO_COLUMN. */
size_t wp_csv_column(const struct wp_csv *csv, const char *names);

/* Estimates the file's rows from the rows of its first part, erring a little on the high side. */
static inline size_t wp_expected_rows(const struct wp_csv *csv, size_t first_part_rows)
{
    return csv->part_count > 1 ? first_part_rows * csv->part_count * 9 / 8 : first_part_rows;
}

/*
 * A line break inside quotes fails the reading of a file in parts. If that happened, this makes
 * the file a single part, and returns true: read it again.
 */
bool wp_csv_join_parts(struct wp_csv *csv);

/* Puts the cursor before the first row of a part. */
wp_status wp_csv_begin(struct wp_csv *csv, size_t part, struct wp_csv_cursor *cursor,
                       struct wp_error *err);
/* Moves to the next row. After the last row of the part, `cursor->row.count` is 0. */
wp_status wp_csv_next(struct wp_csv_cursor *cursor, struct wp_error *err);
/* Moves to the next row and reads its integers. Only left-over and textual fields can be used. */
wp_status wp_csv_next_integers(struct wp_csv_cursor *cursor, const struct wp_csv_columns *columns,
                               struct wp_csv_integers *integers, struct wp_error *err);
void wp_csv_cursor_free(struct wp_csv_cursor *cursor);

/* Tells whether a row that begins so many bytes ahead belongs to the cursor's part. */
static inline bool wp_csv_is_in_part(const struct wp_csv_cursor *cursor, size_t distance)
{
    return cursor->offset + cursor->at + distance < cursor->last;
}

/*
 * Returns the unread text in the window, for a reader that knows what the next row may look like.
 * It has WP_CSV_PADDING readable bytes around it, and is empty at the end of the part.
 */
static inline struct wp_span wp_csv_ahead(const struct wp_csv_cursor *cursor)
{
    return (struct wp_span){cursor->memory + WP_CSV_PADDING + cursor->at,
                            wp_csv_is_in_part(cursor, 0) ? cursor->size - cursor->at : 0};
}

/* Moves past lines of the text ahead, whose size includes their breaks. */
static inline void wp_csv_pass(struct wp_csv_cursor *cursor, size_t count, size_t size)
{
    cursor->at += size;
    cursor->next_line += count;
    cursor->line = count > 0 ? cursor->next_line - 1 : cursor->line;
}

/* Returns a field just as it stands in the file. */
static inline struct wp_span wp_csv_raw(const struct wp_csv_line *row, size_t column)
{
    uint32_t start = row->starts[column];
    return (struct wp_span){row->text + start, row->starts[column + 1] - start - 1};
}

/* Returns a row without outer blanks, and without the byte-order mark that `cat` may leave in it.
 */
static inline struct wp_span wp_csv_whole_line(const struct wp_csv_line *row)
{
    struct wp_span line = {row->text, row->starts[row->count] - 1};
    (void)wp_span_take_prefix(&line, WP_BYTE_ORDER_MARK);
    return wp_span_trim(line);
}

/* Gives a field without its quotes and outer blanks. It lasts until the next use of the cursor. */
wp_status wp_csv_text(struct wp_csv_cursor *cursor, size_t column, struct wp_span *text,
                      struct wp_error *err);
/* These parse a field. A missing value gives NaN, or a time of 0 with a step of NaN. */
wp_status wp_csv_real(struct wp_csv_cursor *cursor, size_t column, double *value,
                      struct wp_error *err);
wp_status wp_csv_timestamp(struct wp_csv_cursor *cursor, size_t column, struct wp_timestamp *time,
                           struct wp_error *err);

/* Returns the current row's line. This may read the file up to there, so keep it for messages. */
size_t wp_csv_line_number(const struct wp_csv_cursor *cursor);

/* Says that the current row has another number of fields than the header. */
wp_status wp_csv_fail_fields(const struct wp_csv_cursor *cursor, struct wp_error *err);

/* Like wp_fail, with the file and line of the current row in front. */
#define wp_csv_fail(cursor, err, status, ...)                                             \
    (wp_error_set((err), __VA_ARGS__),                                                    \
     wp_error_prefix((err), "%s:%zu: ", (cursor)->csv->path, wp_csv_line_number(cursor)), \
     (wp_status)(status))

#endif
