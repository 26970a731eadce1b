/* The rows of a counter table. This is where the time of reading goes. */
#include <math.h>
#include <stdlib.h>

#include "read/counter_table.h"

enum {
    MOST_COMMON_BYTES = 16 << 20
};

/* Converted files start every dispatch at 0. Before a clock reading, 0 is a lost start. */
static const double LONGEST_FROM_ZERO_NS = 1e11;

struct rows {
    const struct wp_counter_table *table;
    struct wp_table_part *part;
    struct wp_table_worker *worker;
    struct wp_csv_cursor *cursor;
};

/* Gives `absent`, which must exceed any real value, for a missing column or an empty cell. */
static wp_status read_whole(const struct rows *rows, enum wp_table_field field, uint64_t absent,
                            uint64_t *value, struct wp_error *err)
{
    uint32_t column = rows->table->fields[field];
    *value = absent;
    if (column == WP_NONE)
        return WP_OK;
    struct wp_span text = wp_csv_raw(&rows->cursor->row, column);
    if (wp_parse_digits(text, value) && *value < absent)
        return WP_OK;

    WP_TRY(wp_csv_text(rows->cursor, column, &text, err));
    if (field == WP_FIELD_GPU &&
        (wp_span_take_prefix(&text, "Agent ") || wp_span_take_prefix(&text, "GPU ")) &&
        wp_parse_digits(text, value) && *value < absent)
        return WP_OK;
    double real;
    WP_TRY(wp_csv_real(rows->cursor, column, &real, err));
    if (!isnan(real) && (real < 0 || real >= (double)absent || real != floor(real)))
        return wp_csv_fail(rows->cursor, err, WP_ERR_FORMAT, "%.80s cannot be %.*s",
                           rows->table->csv->columns[column], WP_SPAN_BRIEF(text));
    *value = isnan(real) ? absent : (uint64_t)real;
    return WP_OK;
}

static wp_status read_small(const struct rows *rows, enum wp_table_field field, uint32_t *value,
                            struct wp_error *err)
{
    uint64_t whole;
    WP_TRY(read_whole(rows, field, WP_NONE, &whole, err));
    *value = (uint32_t)whole;
    return WP_OK;
}

static wp_status read_launch(const struct rows *rows, uint32_t *id, struct wp_error *err)
{
    struct wp_launch launch;
    struct wp_span name;
    WP_TRY(wp_csv_text(rows->cursor, rows->table->fields[WP_FIELD_KERNEL], &name, err));
    if (name.size > WP_MAX_KERNEL_NAME)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT,
                           "the kernel's name is longer than the limit of %d MiB",
                           WP_MAX_KERNEL_NAME >> 20);
    launch.kernel = wp_intern_add(&rows->worker->kernels, name);
    WP_TRY(read_whole(rows, WP_FIELD_GRID, WP_NO_GRID, &launch.grid, err));
    WP_TRY(read_small(rows, WP_FIELD_WORKGROUP, &launch.workgroup, err));
    WP_TRY(read_small(rows, WP_FIELD_LDS, &launch.lds_bytes, err));
    WP_TRY(read_small(rows, WP_FIELD_SCRATCH, &launch.scratch_bytes, err));
    WP_TRY(read_small(rows, WP_FIELD_VGPRS, &launch.vgprs, err));
    WP_TRY(read_small(rows, WP_FIELD_AGPRS, &launch.agprs, err));
    WP_TRY(read_small(rows, WP_FIELD_SGPRS, &launch.sgprs, err));
    WP_TRY(read_small(rows, WP_FIELD_WAVE_SIZE, &launch.wave_size, err));
    *id = (uint32_t)rows->worker->launches.count;
    if (launch.kernel == WP_NONE ||
        !WP_PUSH(&rows->worker->launches, (struct wp_recorded_launch){launch, WP_NONE}))
        return wp_fail_memory(err);
    return WP_OK;
}

/* Fills in the launch, the GPU and the stream. */
static wp_status read_common(const struct rows *rows, struct wp_record *record,
                             struct wp_error *err)
{
    const struct wp_counter_table *table = rows->table;
    const struct wp_csv_line *row = &rows->cursor->row;
    struct wp_table_worker *worker = rows->worker;
    struct wp_buffer *text = &worker->common_text;
    wp_buffer_truncate(text, 0);
    wp_buffer_add(text, WP_BYTES_OF(table->layout));
    for (const struct wp_column_run *run = table->common_runs;
         run < table->common_runs + table->common_run_count; run++)
        wp_buffer_add(text, wp_span_between(row->text + row->starts[run->first],
                                            row->text + row->starts[run->end]));
    if (text->failed)
        return wp_fail_memory(err);
    uint32_t id = wp_intern_find(&worker->common_texts, wp_buffer_span(text));
    if (id != WP_NONE) {
        *record = worker->common_parts.items[id];
        return WP_OK;
    }
    *record = (struct wp_record){0};
    WP_TRY(read_launch(rows, &record->launch, err));
    WP_TRY(read_small(rows, WP_FIELD_GPU, &record->gpu, err));
    WP_TRY(read_small(rows, WP_FIELD_STREAM, &record->stream, err));
    /* A program whose every launch is different would only fill memory with texts. */
    if (worker->common_texts.storage.total < MOST_COMMON_BYTES &&
        (!WP_PUSH(&worker->common_parts, *record) ||
         wp_intern_add(&worker->common_texts, wp_buffer_span(text)) == WP_NONE))
        return wp_fail_memory(err);
    return WP_OK;
}

static wp_status read_times(const struct rows *rows, struct wp_record *record, struct wp_error *err)
{
    const uint32_t *fields = rows->table->fields;
    record->start_ns = WP_NO_TIME;
    record->duration_ns = NAN;
    if (fields[WP_FIELD_START] == WP_NONE || fields[WP_FIELD_END] == WP_NONE)
        return WP_OK;
    struct wp_timestamp start;
    struct wp_timestamp end;
    WP_TRY(wp_csv_timestamp(rows->cursor, fields[WP_FIELD_START], &start, err));
    WP_TRY(wp_csv_timestamp(rows->cursor, fields[WP_FIELD_END], &end, err));
    if (isnan(start.step_ns) || isnan(end.step_ns))
        return WP_OK;

    double duration_ns = (double)(end.ns - start.ns) + (end.fraction - start.fraction);
    /* One coarse figure may merely have ended in zeros; two mean that digits were cut off. */
    double step_ns = WP_MIN(start.step_ns, end.step_ns);
    if (step_ns > 10 && step_ns * 100 > duration_ns) {
        rows->part->has_rounded_times = true;
    } else if (duration_ns > 0 && (start.ns != 0 || duration_ns < LONGEST_FROM_ZERO_NS)) {
        record->start_ns = start.ns;
        record->duration_ns = duration_ns;
    }
    return WP_OK;
}

static wp_status read_record(const struct rows *rows, struct wp_error *err)
{
    const uint32_t *fields = rows->table->fields;
    struct wp_record record;
    WP_TRY(read_common(rows, &record, err));
    WP_TRY(read_whole(rows, WP_FIELD_ID, UINT64_MAX, &record.id, err));
    WP_TRY(read_times(rows, &record, err));
    uint32_t process =
        fields[WP_FIELD_GUID] != WP_NONE ? fields[WP_FIELD_GUID] : fields[WP_FIELD_PID];
    if (process != WP_NONE && rows->table->is_long)
        record.process = (uint32_t)wp_hash(wp_csv_raw(&rows->cursor->row, process));
    return WP_PUSH(&rows->worker->records, record) ? WP_OK : wp_fail_memory(err);
}

/* A count is never negative, nor so large that it must be one that wrapped around. */
static wp_status read_counter_value(const struct rows *rows, size_t column, const char *name,
                                    double *value, struct wp_error *err)
{
    WP_TRY(wp_csv_real(rows->cursor, column, value, err));
    if ((*value < 0 || *value >= 0x1p63) && wp_is_hardware_counter(wp_span_of(name))) {
        *value = NAN;
        rows->part->impossible_values++;
    }
    return WP_OK;
}

static wp_status read_wide_rows(const struct rows *rows, struct wp_error *err)
{
    const struct wp_counter_table *table = rows->table;
    struct wp_table_worker *worker = rows->worker;
    struct wp_store_builder *builder = &worker->builder;
    const struct wp_csv_columns columns = {table->csv->column_count, table->numeric_columns,
                                           table->wanted_count, table->textual_columns};
    WP_TRY(wp_store_begin(builder, &rows->part->store, table->wanted_count, table->csv->simd,
                          &worker->slabs, err));
    if (!WP_RESERVE(&worker->left_over, table->wanted_count))
        return wp_fail_memory(err);
    for (;;) {
        struct wp_csv_integers integers = {wp_store_next_row(builder), worker->left_over.items, 0};
        WP_TRY(wp_csv_next_integers(rows->cursor, &columns, &integers, err));
        if (rows->cursor->row.count == 0)
            return wp_store_end(builder, err);
        WP_TRY(read_record(rows, err));
        for (size_t i = 0; i < integers.left_over_count; i++) {
            double value;
            uint32_t column = table->wanted_columns[integers.left_over[i]];
            WP_TRY(read_counter_value(rows, column, table->csv->columns[column], &value, err));
            WP_TRY(wp_store_set(builder, integers.left_over[i], value, err));
        }
        WP_TRY(wp_store_keep_row(builder, err));
    }
}

/* Whether the row differs from the last record's first only in the counter and its value. */
static bool continues_record(const struct rows *rows)
{
    const struct wp_csv_line *row = &rows->cursor->row;
    const uint32_t *fields = rows->table->fields;
    uint32_t first = WP_MIN(fields[WP_FIELD_COUNTER_NAME], fields[WP_FIELD_COUNTER_VALUE]);
    uint32_t second = WP_MAX(fields[WP_FIELD_COUNTER_NAME], fields[WP_FIELD_COUNTER_VALUE]);
    const struct wp_span others[] = {
        {row->text, row->starts[first]},
        {row->text + row->starts[first + 1], row->starts[second] - row->starts[first + 1]},
        {row->text + row->starts[second + 1] - 1,
         row->starts[row->count] - row->starts[second + 1]},
    };
    struct wp_buffer *previous = &rows->worker->previous_row;
    bool is_same = rows->worker->records.count > 0 &&
                   previous->size == others[0].size + others[1].size + others[2].size;
    for (size_t i = 0, at = 0; is_same && i < WP_COUNT(others); at += others[i++].size)
        is_same = wp_span_equal(others[i], (struct wp_span){previous->data + at, others[i].size});
    if (!is_same) {
        wp_buffer_truncate(previous, 0);
        for (size_t i = 0; i < WP_COUNT(others); i++)
            wp_buffer_add(previous, others[i]);
    }
    return is_same;
}

/* Gives WP_NONE for a counter whose name cannot be told. */
static wp_status read_counter_name(const struct rows *rows, uint32_t *id, struct wp_error *err)
{
    struct wp_table_part *part = rows->part;
    struct wp_span name;
    WP_TRY(wp_csv_text(rows->cursor, rows->table->fields[WP_FIELD_COUNTER_NAME], &name, err));
    /* Every dispatch lists its counters in the same order, so the next is easy to guess. */
    uint32_t previous = *id;
    *id = previous == WP_NONE ? WP_NONE : part->counters.items[previous].follower;
    if (*id != WP_NONE && wp_span_equal(name, part->counter_names.keys.items[*id]))
        return WP_OK;

    char room[WP_MAX_COUNTER_NAME + 8];
    name = wp_table_counter_name(rows->table, name, &room);
    if (name.size > WP_MAX_COUNTER_NAME)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT,
                           "the counter's name is longer than the limit of %d bytes",
                           WP_MAX_COUNTER_NAME);
    *id = name.size > 0 ? wp_intern_add(&part->counter_names, name) : WP_NONE;
    if (*id == WP_NONE)
        return name.size > 0 ? wp_fail_memory(err) : WP_OK;
    if (*id >= WP_CSV_MAX_COLUMNS)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT, "more counters than the limit of %d",
                           WP_CSV_MAX_COLUMNS);
    const struct wp_intern *wanted = rows->table->wanted;
    if (*id == part->counters.count &&
        !WP_PUSH(&part->counters,
                 (struct wp_long_counter){wp_hash(name), WP_NONE,
                                          wanted && wp_counter_set_has(wanted, name)}))
        return wp_fail_memory(err);
    if (previous != WP_NONE)
        part->counters.items[previous].follower = *id;
    return WP_OK;
}

/* `counter` comes in as that of the row before. */
static wp_status read_long_row(const struct rows *rows, uint32_t *counter, struct wp_error *err)
{
    struct wp_table_part *part = rows->part;
    if (!continues_record(rows)) {
        WP_TRY(read_record(rows, err));
        if (rows->worker->previous_row.failed ||
            !WP_PUSH(&part->runs, (struct wp_row_run){.first_value = part->values.count}))
            return wp_fail_memory(err);
    }
    WP_TRY(read_counter_name(rows, counter, err));
    if (*counter == WP_NONE)
        return WP_OK;

    const struct wp_long_counter *about = &part->counters.items[*counter];
    struct wp_row_run *run = &part->runs.items[part->runs.count - 1];
    bool is_instance = run->row_count > 0 && run->last_counter == about->hash;
    run->first_counter = run->row_count ? run->first_counter : about->hash;
    run->last_counter = about->hash;
    run->signature += about->hash;
    run->row_count++;
    if (!about->is_wanted)
        return WP_OK;
    struct wp_long_value value = {.counter = *counter, .is_instance = is_instance};
    WP_TRY(read_counter_value(rows, rows->table->fields[WP_FIELD_COUNTER_VALUE],
                              wp_intern_text(&part->counter_names, *counter), &value.value, err));
    run->value_count++;
    return WP_PUSH(&part->values, value) ? WP_OK : wp_fail_memory(err);
}

/* A long table, or a wide one of which no counter is wanted. */
static wp_status read_other_rows(const struct rows *rows, struct wp_error *err)
{
    for (uint32_t counter = WP_NONE;;) {
        WP_TRY(wp_csv_next(rows->cursor, err));
        if (rows->cursor->row.count == 0)
            return WP_OK;
        WP_TRY(rows->table->is_long ? read_long_row(rows, &counter, err) : read_record(rows, err));
    }
}

wp_status wp_table_read_part(struct wp_counter_table *table, size_t part,
                             struct wp_table_worker *worker, struct wp_error *err)
{
    struct rows rows = {table, &table->parts[part], worker, &worker->cursor};
    WP_TRY(wp_csv_begin(table->csv, part, rows.cursor, err));
    worker->records.count = 0;
    bool fills_store = !table->is_long && table->wanted_count > 0;
    WP_TRY((fills_store ? read_wide_rows : read_other_rows)(&rows, err));
    rows.part->dropped_last_row = rows.cursor->dropped_last_row;
    rows.part->lacks_last_break = rows.cursor->lacks_last_break;
    rows.part->worker = worker;
    rows.part->records = WP_NEW(&worker->scratch, struct wp_record, worker->records.count);
    if (!rows.part->records)
        return wp_fail_memory(err);
    for (size_t i = 0; i < worker->records.count; i++)
        rows.part->records[rows.part->record_count++] = worker->records.items[i];
    return WP_OK;
}

void wp_table_worker_free(struct wp_table_worker *worker)
{
    wp_csv_cursor_free(&worker->cursor);
    wp_store_builder_free(&worker->builder);
    wp_arena_free(&worker->slabs);
    wp_arena_free(&worker->scratch);
    free(worker->records.items);
    wp_buffer_free(&worker->common_text);
    wp_intern_free(&worker->common_texts);
    free(worker->common_parts.items);
    wp_intern_free(&worker->kernels);
    free(worker->launches.items);
    wp_buffer_free(&worker->previous_row);
    free(worker->left_over.items);
}
