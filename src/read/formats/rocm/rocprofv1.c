#include "read/formats/rocm/rocprofv1.h"

#include <math.h>

#include "base/text/number.h"
#include "read/formats/common/database_rows.h"
#include "read/formats/common/dispatch_fields.h"
#include "read/sink/batch_flush.h"

/* Returns the product of the first `count` numbers after an argument's name, or UINT64_MAX. */
static uint64_t argument(struct wp_span arguments, const char *name, size_t count)
{
    const char *end = arguments.data + arguments.size;
    const char *at =
        arguments.size > 0 ? memmem(arguments.data, arguments.size, name, strlen(name)) : NULL;
    uint64_t product = 1;
    for (; at && count > 0; count--) {
        const char *first = at;
        while (first < end && !wp_is_digit(*first) && *first != '}')
            first++;
        for (at = first; at < end && wp_is_digit(*at);)
            at++;
        uint64_t factor;
        if (!wp_parse_digits(wp_span_between(first, at), &factor))
            return UINT64_MAX;
        product = wp_product(product, factor, 1);
    }
    return at ? product : UINT64_MAX;
}

void wp_add_rocprofv1_call(struct wp_batch *batch, struct wp_span name, struct wp_span arguments,
                           const struct wp_event *event)
{
    wp_batch_call(batch, name, event);
    struct wp_hint hint = {.correlation = event->correlation,
                           .bytes = argument(arguments, "sizeBytes", 1),
                           .grid = argument(arguments, "numBlocks", 3),
                           .workgroup = wp_narrow(argument(arguments, "dimBlocks", 3))};
    if (hint.grid == WP_NO_GRID) {
        hint.grid_is_work_items = wp_call_counts_work_items(name);
        hint.grid =
            argument(arguments, hint.grid_is_work_items ? "globalWorkSizeX" : "gridDimX", 3);
        hint.workgroup = wp_narrow(
            argument(arguments, hint.grid_is_work_items ? "localWorkSizeX" : "blockDimX", 3));
    }
    if (hint.bytes != WP_NO_BYTES || hint.grid != WP_NO_GRID)
        wp_batch_hint(batch, hint);
}

wp_status wp_drop_bare_kernels(struct wp_read_state *state, struct wp_error *err)
{
    WP_TRY(wp_flush_batch(state, &state->batch, err));
    struct wp_open_pass *open = &state->open;
    struct wp_dispatches *records = &open->records;
    size_t kept = 0;
    for (size_t r = 0; r < records->count; r++) {
        if (records->id[r] == WP_NO_ID &&
            wp_launch_config_at(state->profile, records->config[r])->grid == WP_NO_GRID)
            continue;
        wp_dispatches_move(records, kept, r);
        for (size_t c = 0; c < open->columns.count; c++) {
            struct wp_counter_column *column = &open->columns.items[c];
            if (kept < column->count)
                column->items[kept] = r < column->count ? column->items[r] : NAN;
        }
        kept++;
    }
    records->count = kept > 0 ? kept : records->count;
    return WP_OK;
}

struct reader {
    struct wp_read_state *state;
    enum wp_table_field *fields; /* of each column in the table of kernels */
};

static wp_status read_kernel(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_read_state *state = reader->state;
    size_t count = wp_db_column_count(row);
    if (!reader->fields) {
        reader->fields = WP_NEW(&state->scratch, enum wp_table_field, count);
        WP_TRY_ALLOC(reader->fields, err);
        for (size_t c = 0; c < count; c++)
            reader->fields[c] = wp_field_named(wp_db_column_name(row, c));
    }
    struct wp_named_dispatch dispatch;
    wp_named_dispatch_start(&dispatch);
    for (size_t c = 0; c < count; c++)
        if (reader->fields[c] < WP_FIELD_COUNT || reader->fields[c] == WP_FIELD_UNKNOWN)
            wp_named_dispatch_set(&dispatch, &state->batch, reader->fields[c],
                                  wp_db_column_name(row, c), wp_db_text(row, c));
    wp_named_dispatch_add(&dispatch, &state->batch);
    return wp_flush_batch_if_full(state, err);
}

#define EVENT_COLUMNS "!Name !BeginNs !EndNs Index tid dev-id queue-id args"

enum {
    NAME,
    START,
    INDEX = START + 2,
    THREAD,
    GPU,
    QUEUE,
    ARGUMENTS
};

static struct wp_event event_of(const struct wp_db_row *row)
{
    struct wp_event event = wp_db_event(row, START);
    event.correlation = wp_db_id(row, INDEX);
    event.thread = wp_db_id(row, THREAD);
    event.gpu = wp_db_small(row, GPU);
    event.stream = wp_db_small(row, QUEUE);
    return event;
}

static struct wp_span name_of(const struct wp_db_row *row)
{
    return wp_span_unquoted(wp_db_text(row, NAME));
}

static wp_status read_operation(void *state, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_event event = event_of(row);
    wp_batch_operation(&((struct wp_read_state *)state)->batch, name_of(row),
                       &WP_UNKNOWN_LAUNCH_CONFIG, &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status read_copy(void *state, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_event event = event_of(row);
    wp_batch_copy(&((struct wp_read_state *)state)->batch, wp_copy_kind_of(name_of(row)),
                  WP_NO_BYTES, &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status read_hip_call(void *state, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_event event = event_of(row);
    wp_add_rocprofv1_call(&((struct wp_read_state *)state)->batch, name_of(row),
                          wp_db_text(row, ARGUMENTS), &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status read_hsa_call(void *state, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_event event = event_of(row);
    event.correlation = WP_NO_ID; /* this table numbers its rows apart from the others */
    wp_batch_call(&((struct wp_read_state *)state)->batch, name_of(row), &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status read_range(void *state, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_event event = event_of(row);
    wp_batch_scope(&((struct wp_read_state *)state)->batch, name_of(row), WP_SCOPE_RANGE, &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status read_tables(void *user_data, struct wp_database *database, struct wp_error *err)
{
    static const struct {
        const char *table;
        wp_row_visitor *read;
    } tables[] = {{"OPS", read_operation},
                  {"COPY", read_copy},
                  {"HIP", read_hip_call},
                  {"HSA", read_hsa_call},
                  {"rocTX", read_range}};
    struct wp_read_state *state = user_data;
    WP_TRY(
        wp_database_scan(database, "KERN", "*", read_kernel, &(struct reader){state, NULL}, err));
    for (size_t i = 0; i < WP_COUNT(tables); i++)
        WP_TRY(
            wp_database_scan(database, tables[i].table, EVENT_COLUMNS, tables[i].read, state, err));
    return wp_drop_bare_kernels(state, err);
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    (void)part;
    return wp_with_database(state, file, read_tables, state, err);
}

const struct wp_reader wp_rocprofv1_database_reader = {
    .name = "rocprof v1 database",
    .format_class = WP_CLASS_DATABASE,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS,
    .tables = "KERN$|OPS$|HIP$|HSA$",
    .read = read_file,
};
