#include "library/arrow.h"

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/text/utf8.h"

enum {
    FIRST_ROWS = 512,
    BATCH_ROWS = 1 << 16,
    /* A batch ends once a column has so much text. Its offsets have only 32 bits. */
    BATCH_TEXT_BYTES = 64 << 20
};

/* A consumer may move one column out of its batch, so each owns its memory. */
struct column {
    uint8_t *validity; /* a bit for each row */
    void *values;      /* int64_t, double, or the int32_t offsets of text */
    struct wp_buffer text;
    int64_t null_count;
    const void *buffers[3];
};

struct batch {
    struct ArrowArray columns[WP_MAX_FIELDS];
    struct ArrowArray *children[WP_MAX_FIELDS];
    const void *buffers[1]; /* no row is null as a whole */
};

struct wp_batches {
    const struct wp_field *fields;
    size_t field_count;
    WP_ARRAY(struct ArrowArray) whole;
    size_t next; /* the consumer owns those before it */
    const char *last_error;

    /* The batch that is being filled. Its columns are NULL until it has a row. */
    struct column *columns[WP_MAX_FIELDS];
    size_t rows, capacity;
};

static void free_column(struct column *column)
{
    if (!column)
        return;
    free(column->validity);
    free(column->values);
    wp_buffer_free(&column->text);
    free(column);
}

static void release_column(struct ArrowArray *array)
{
    free_column(array->private_data);
    array->release = NULL;
}

static void release_batch(struct ArrowArray *array)
{
    for (int64_t c = 0; c < array->n_children; c++)
        if (array->children[c]->release)
            array->children[c]->release(array->children[c]);
    free(array->private_data);
    array->release = NULL;
}

struct wp_batches *wp_batches_new(const struct wp_table *table)
{
    struct wp_batches *batches = calloc(1, sizeof *batches);
    if (!batches)
        return NULL;
    batches->fields = table->fields;
    batches->field_count = wp_field_count(table);
    return batches;
}

void wp_batches_free(struct wp_batches *batches)
{
    if (!batches)
        return;
    for (size_t i = batches->next; i < batches->whole.count; i++)
        release_batch(&batches->whole.items[i]);
    for (size_t c = 0; c < batches->field_count; c++)
        free_column(batches->columns[c]);
    free(batches->whole.items);
    free(batches);
}

static size_t value_bytes(enum wp_field_type type, size_t rows)
{
    return type == WP_TEXT ? (rows + 1) * sizeof(int32_t) : rows * sizeof(int64_t);
}

/*
 * Gives a column room for more rows. New memory is zeroed and only known values are written, so the
 * many columns that are null throughout take no pages.
 */
static bool grow_column(struct column *column, enum wp_field_type type, size_t rows,
                        size_t capacity)
{
    uint8_t *validity = calloc(capacity / 8, 1);
    void *values = calloc(value_bytes(type, capacity), 1);
    if (!validity || !values) {
        free(validity);
        free(values);
        return false;
    }
    if (column->values && (size_t)column->null_count < rows) {
        memcpy(validity, column->validity, rows / 8);
        memcpy(values, column->values, value_bytes(type, rows));
    }
    free(column->validity);
    free(column->values);
    column->validity = validity;
    column->values = values;
    return true;
}

static bool grow(struct wp_batches *batches)
{
    bool is_first = batches->rows == 0 && batches->whole.count == 0;
    size_t capacity = is_first ? FIRST_ROWS : BATCH_ROWS;
    for (size_t c = 0; c < batches->field_count; c++) {
        if (!batches->columns[c])
            batches->columns[c] = calloc(1, sizeof(struct column));
        if (!batches->columns[c] ||
            !grow_column(batches->columns[c], batches->fields[c].type, batches->rows, capacity))
            return false;
    }
    batches->capacity = capacity;
    return true;
}

static struct ArrowArray array_of(struct column *column, enum wp_field_type type, size_t rows)
{
    column->buffers[0] = column->null_count > 0 ? column->validity : NULL;
    column->buffers[1] = column->values;
    column->buffers[2] = wp_buffer_text(&column->text);
    return (struct ArrowArray){.length = (int64_t)rows,
                               .null_count = column->null_count,
                               .n_buffers = type == WP_TEXT ? 3 : 2,
                               .buffers = column->buffers,
                               .release = release_column,
                               .private_data = column};
}

static bool end_batch(struct wp_batches *batches)
{
    if (!WP_RESERVE(&batches->whole, batches->whole.count + 1))
        return false;
    struct batch *batch = calloc(1, sizeof *batch);
    if (!batch)
        return false;
    for (size_t c = 0; c < batches->field_count; c++) {
        batch->columns[c] = array_of(batches->columns[c], batches->fields[c].type, batches->rows);
        batch->children[c] = &batch->columns[c];
        batches->columns[c] = NULL;
    }
    batches->whole.items[batches->whole.count++] =
        (struct ArrowArray){.length = (int64_t)batches->rows,
                            .n_buffers = WP_COUNT(batch->buffers),
                            .n_children = (int64_t)batches->field_count,
                            .buffers = batch->buffers,
                            .children = batch->children,
                            .release = release_batch,
                            .private_data = batch};
    batches->rows = batches->capacity = 0;
    return true;
}

static bool put(struct column *column, enum wp_field_type type, size_t row, union wp_datum datum)
{
    bool is_known = wp_datum_is_known(type, datum);
    if (is_known)
        column->validity[row / 8] |= (uint8_t)(1U << row % 8);
    else
        column->null_count++;
    if (type != WP_TEXT) {
        if (is_known)
            memcpy((int64_t *)column->values + row, &datum, sizeof(int64_t));
        return true;
    }
    if (is_known)
        wp_utf8_add_valid(&column->text, wp_span_of(datum.text));
    if (column->text.size > 0)
        ((int32_t *)column->values)[row + 1] = (int32_t)column->text.size;
    return !column->text.failed && column->text.size <= INT32_MAX;
}

bool wp_batches_add(struct wp_batches *batches, const union wp_datum *row)
{
    if (batches->rows == batches->capacity && !grow(batches))
        return false;
    bool is_full = batches->rows + 1 == BATCH_ROWS;
    for (size_t c = 0; c < batches->field_count; c++) {
        if (!put(batches->columns[c], batches->fields[c].type, batches->rows, row[c]))
            return false;
        is_full |= batches->columns[c]->text.size >= BATCH_TEXT_BYTES;
    }
    batches->rows++;
    return !is_full || end_batch(batches);
}

/* The names and formats are constants, so the schemas of the columns own nothing. */
struct schemas {
    struct ArrowSchema columns[WP_MAX_FIELDS];
    struct ArrowSchema *children[WP_MAX_FIELDS];
};

static void release_schema(struct ArrowSchema *schema)
{
    free(schema->private_data);
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    static const char *const formats[] = {[WP_INTEGER] = "l", [WP_REAL] = "g", [WP_TEXT] = "u"};
    struct wp_batches *batches = stream->private_data;
    struct schemas *schemas = calloc(1, sizeof *schemas);
    batches->last_error = schemas ? NULL : "out of memory";
    if (!schemas)
        return ENOMEM;
    for (size_t c = 0; c < batches->field_count; c++) {
        schemas->columns[c] = (struct ArrowSchema){.format = formats[batches->fields[c].type],
                                                   .name = batches->fields[c].name,
                                                   .flags = ARROW_FLAG_NULLABLE,
                                                   .release = release_schema};
        schemas->children[c] = &schemas->columns[c];
    }
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .n_children = (int64_t)batches->field_count,
                                .children = schemas->children,
                                .release = release_schema,
                                .private_data = schemas};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    struct wp_batches *batches = stream->private_data;
    *out = batches->next < batches->whole.count ? batches->whole.items[batches->next++]
                                                : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    return ((const struct wp_batches *)stream->private_data)->last_error;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    wp_batches_free(stream->private_data);
    stream->release = NULL;
}

bool wp_batches_hand_over(struct wp_batches *batches, struct ArrowArrayStream *stream)
{
    if (batches->rows > 0 && !end_batch(batches))
        return false;
    *stream =
        (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, batches};
    return true;
}
