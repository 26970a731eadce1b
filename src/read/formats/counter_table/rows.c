#include "read/formats/counter_table/rows.h"

#include <math.h>

#include "read/formats/counter_table/added_rows.h"
#include "read/formats/counter_table/long_rows_fast.h"
#include "read/formats/counter_table/repeated_rows.h"

enum {
    MAX_COMMON_BYTES = 16 << 20
};

struct rows {
    const struct wp_counter_table *table;
    struct wp_table_worker *worker;
    struct wp_csv_cursor *cursor;
};

/* Gives `absent`, which must exceed any real value, for a missing column or an empty cell. */
static wp_status read_uint(const struct rows *rows, enum wp_table_field field, uint64_t absent,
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

static wp_status read_uint32(const struct rows *rows, enum wp_table_field field, uint32_t *value,
                             struct wp_error *err)
{
    uint64_t number;
    WP_TRY(read_uint(rows, field, WP_NONE, &number, err));
    *value = (uint32_t)number;
    return WP_OK;
}

/* Gives the column x, or x times y times z where the file has all three. */
static wp_status read_size(const struct rows *rows, enum wp_table_field x, uint64_t absent,
                           uint64_t *size, uint32_t *dimensions, struct wp_error *err)
{
    uint64_t sizes[3] = {0, 1, 1};
    for (unsigned i = 0; i < 3; i++)
        if (i == 0 || rows->table->fields[x + i] != WP_NONE)
            WP_TRY(read_uint(rows, x + i, absent, &sizes[i], err));
    *size = WP_MIN(wp_product(sizes[0], sizes[1], sizes[2]), absent);
    for (unsigned i = 0; i < 2; i++)
        dimensions[i] =
            rows->table->fields[x + 1] != WP_NONE && sizes[i] < WP_NONE ? (uint32_t)sizes[i] : 0;
    return WP_OK;
}

/* rocprofv3's id for a recording tells processes apart even where hosts repeat their numbers. */
static wp_status read_process(const struct rows *rows, uint64_t *process, struct wp_error *err)
{
    const uint32_t *fields = rows->table->fields;
    struct wp_process_tag tag = wp_process_with_id(UINT64_MAX);
    double id = NAN;
    if (fields[WP_FIELD_PID] != WP_NONE &&
        wp_csv_real(rows->cursor, fields[WP_FIELD_PID], &id, err) == WP_ERR_MEMORY)
        return WP_ERR_MEMORY;
    tag.id = id >= 0 && id < 0x1p53 ? (uint64_t)id : UINT64_MAX;
    if (fields[WP_FIELD_GUID] != WP_NONE)
        WP_TRY(wp_csv_text(rows->cursor, fields[WP_FIELD_GUID], &tag.label, err));
    *process = wp_process_table_add(&rows->worker->sites.processes, tag);
    WP_TRY_ALLOC(*process != WP_NONE, err);
    return WP_OK;
}

static wp_status read_site(const struct rows *rows, uint32_t *id, struct wp_error *err)
{
    struct wp_site site;
    struct wp_launch_config *launch = &site.config;
    struct wp_span name;
    uint64_t workgroup;
    WP_TRY(read_size(rows, WP_FIELD_GRID, WP_NO_GRID, &launch->grid, launch->dimensions.grid, err));
    WP_TRY(read_size(rows, WP_FIELD_WORKGROUP, WP_NONE, &workgroup, launch->dimensions.workgroup,
                     err));
    launch->workgroup = (uint32_t)workgroup;
    WP_TRY(read_uint32(rows, WP_FIELD_LDS, &launch->lds_bytes, err));
    WP_TRY(read_uint32(rows, WP_FIELD_SCRATCH, &launch->scratch_bytes, err));
    WP_TRY(read_uint32(rows, WP_FIELD_VGPRS, &launch->vgprs, err));
    WP_TRY(read_uint32(rows, WP_FIELD_AGPRS, &launch->agprs, err));
    WP_TRY(read_uint32(rows, WP_FIELD_SGPRS, &launch->sgprs, err));
    WP_TRY(read_uint32(rows, WP_FIELD_WAVE_SIZE, &launch->wave_size, err));
    WP_TRY(read_uint(rows, WP_FIELD_KERNEL_ID, WP_NO_ID, &launch->kernel_id, err));
    launch->kernel_id = launch->kernel_id == WP_NO_ID ? 0 : launch->kernel_id;
    WP_TRY(read_uint32(rows, WP_FIELD_GPU, &site.gpu, err));
    WP_TRY(read_uint32(rows, WP_FIELD_STREAM, &site.stream, err));
    WP_TRY(read_process(rows, &site.process, err));
    WP_TRY(wp_csv_text(rows->cursor, rows->table->fields[WP_FIELD_KERNEL], &name, err));
    if (name.size > WP_MAX_KERNEL_NAME)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT,
                           "the kernel's name is longer than the limit of %d MiB",
                           WP_MAX_KERNEL_NAME >> 20);
    return wp_sites_add(&rows->worker->sites, name, site, id, err);
}

/*
 * Gives the row's site, which is parsed only if the text of its common columns is new. Gives
 * WP_NONE for a row that is no dispatch.
 */
static wp_status find_site(const struct rows *rows, uint32_t *site, struct wp_error *err)
{
    const struct wp_counter_table *table = rows->table;
    const struct wp_csv_line *row = &rows->cursor->row;
    struct wp_table_worker *worker = rows->worker;
    *site = wp_table_known_site(table, worker);
    if (*site != WP_NONE)
        return WP_OK;
    struct wp_buffer *text = &worker->common_text;
    wp_buffer_truncate(text, 0);
    wp_buffer_add(text, WP_BYTES_OF(table->layout));
    for (const struct wp_column_run *run = table->common_runs;
         run < table->common_runs + table->common_run_count; run++)
        wp_buffer_add(text, wp_span_between(row->text + row->starts[run->first],
                                            row->text + row->starts[run->end]));
    wp_buffer_add(text, WP_BYTES_OF((char[WP_KNOWN_TEXT_PADDING]){0}));
    WP_TRY_ALLOC(!text->failed, err);
    uint32_t id = wp_intern_find(&worker->common_texts, wp_buffer_span(text));
    if (id != WP_NONE) {
        *site = worker->site_of_text.items[id];
        return wp_table_learn_row(table, worker, id, err);
    }
    if (wp_is_added_row(table, worker)) {
        worker->faults.summary_rows++;
        *site = WP_NONE;
        return WP_OK;
    }
    WP_TRY(read_site(rows, site, err));
    /* A program whose every launch is different would only fill memory with texts. */
    if (worker->common_texts.storage.total < MAX_COMMON_BYTES &&
        (!WP_PUSH(&worker->site_of_text, *site) ||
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
    if (wp_times_are_rounded(start, end) || (start.ns == end.ns && wp_looks_rounded(start.ns))) {
        rows->worker->faults.has_rounded_times = true;
    } else if (wp_is_usable_time(start.ns, duration_ns)) {
        record->start_ns = start.ns;
        record->duration_ns = duration_ns;
    }
    return WP_OK;
}

/* Adds the row to the worker's records, unless it is no dispatch. */
static wp_status read_record(const struct rows *rows, struct wp_error *err)
{
    struct wp_record record = {0};
    uint32_t site;
    WP_TRY(find_site(rows, &site, err));
    record.site = site;
    if (record.site == WP_NONE)
        return WP_OK;
    WP_TRY(read_uint(rows, WP_FIELD_ID, WP_NO_ID, &record.id, err));
    WP_TRY(read_uint(rows, WP_FIELD_CORRELATION, WP_NO_ID, &record.correlation, err));
    WP_TRY(read_times(rows, &record, err));
    return WP_PUSH(&rows->worker->records, record) ? WP_OK : wp_fail_memory(err);
}

/* Gives NaN for a hardware count that is negative, or so large that it must have wrapped around. */
static wp_status read_counter_value(const struct rows *rows, size_t column, const char *name,
                                    double *value, struct wp_error *err)
{
    wp_status status = wp_csv_real(rows->cursor, column, value, err);
    /* A column that is read only to be listed may be a user's own, and hold anything. */
    const struct wp_counter_table *table = rows->table;
    struct wp_counter_key key;
    if (status != WP_OK)
        return table->is_long || wp_is_hardware_counter(wp_span_of(name)) ||
                       (table->asked &&
                        wp_intern_find(table->asked, wp_counter_key(wp_span_of(name), "", &key)) !=
                            WP_NONE)
                   ? status
                   : WP_OK;
    if ((*value < 0 || *value >= 0x1p63) && wp_is_hardware_counter(wp_span_of(name))) {
        *value = NAN;
        rows->worker->faults.impossible_values++;
    }
    return WP_OK;
}

/* Most of these are counts that are too long for the first reading. */
static wp_status read_left_over(const struct rows *rows, const struct wp_csv_integers *integers,
                                struct wp_error *err)
{
    const struct wp_counter_table *table = rows->table;
    double *values = rows->worker->left_over_values.items;
    size_t count = integers->left_over_count;
    bool has_all = wp_csv_long_integers(table->csv->simd, &rows->cursor->row, table->wanted_columns,
                                        integers, values);
    for (size_t i = 0; !has_all && i < count; i++) {
        uint32_t column = table->wanted_columns[integers->left_over[i]];
        if (isnan(values[i]))
            WP_TRY(read_counter_value(rows, column, table->csv->columns[column], &values[i], err));
    }
    return wp_store_set_many(&rows->worker->builder, integers->left_over, values, count, err);
}

static wp_status read_wide_rows(const struct rows *rows, struct wp_error *err)
{
    const struct wp_counter_table *table = rows->table;
    struct wp_table_worker *worker = rows->worker;
    struct wp_store_builder *builder = &worker->builder;
    const struct wp_csv_columns columns = {table->csv->column_count, table->numeric_columns,
                                           table->wanted_count, table->textual_columns};
    WP_TRY(wp_store_begin(builder, &worker->store, table->wanted_count, table->csv->simd,
                          &worker->slabs, err));
    WP_TRY_ALLOC(WP_RESERVE(&worker->left_over, table->wanted_count + 16) &&
                     WP_RESERVE(&worker->left_over_values, table->wanted_count),
                 err);
    for (;;) {
        struct wp_csv_integers integers = {wp_store_next_row(builder), worker->left_over.items, 0};
        WP_TRY(wp_csv_next_integers(rows->cursor, &columns, &integers, err));
        if (rows->cursor->row.count == 0)
            return wp_store_end(builder, err);
        size_t known = worker->records.count;
        WP_TRY(read_record(rows, err));
        if (worker->records.count == known)
            continue;
        WP_TRY(read_left_over(rows, &integers, err));
        WP_TRY(wp_store_keep_row(builder, err));
    }
}

/* Tells whether the row differs from the last record's first only in the counter and its value. */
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
        rows->worker->previous_front = others[0].size;
        for (size_t i = 0; i < WP_COUNT(others); i++)
            wp_buffer_add(previous, others[i]);
    }
    return is_same;
}

/* `id` comes in as the counter of the row before. Gives WP_NONE if the name cannot be told. */
static wp_status read_counter_name(const struct rows *rows, uint32_t *id, struct wp_error *err)
{
    struct wp_table_worker *worker = rows->worker;
    struct wp_span name;
    WP_TRY(wp_csv_text(rows->cursor, rows->table->fields[WP_FIELD_COUNTER_NAME], &name, err));
    /* Every dispatch lists its counters in the same order, so the next is easy to guess. */
    uint32_t previous = *id;
    *id = previous == WP_NONE ? WP_NONE : worker->counters.items[previous].follower;
    if (*id != WP_NONE && wp_span_equal(name, worker->counter_names.keys.items[*id]))
        return WP_OK;

    char scratch[WP_MAX_COUNTER_NAME + 8];
    name = wp_table_counter_name(rows->table, name, &scratch);
    if (name.size > WP_MAX_COUNTER_NAME)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT,
                           "the counter's name is longer than the limit of %d bytes",
                           WP_MAX_COUNTER_NAME);
    *id = name.size > 0 ? wp_intern_add(&worker->counter_names, name) : WP_NONE;
    if (*id == WP_NONE)
        return name.size > 0 ? wp_fail_memory(err) : WP_OK;
    if (*id >= WP_CSV_MAX_COLUMNS)
        return wp_csv_fail(rows->cursor, err, WP_ERR_LIMIT, "more counters than the limit of %d",
                           WP_CSV_MAX_COLUMNS);
    const struct wp_intern *wanted = rows->table->wanted;
    if (*id == worker->counters.count &&
        !WP_PUSH(&worker->counters,
                 (struct wp_long_counter){wp_hash(name), WP_NONE,
                                          wanted && wp_counter_set_has(wanted, name)}))
        return wp_fail_memory(err);
    if (previous != WP_NONE)
        worker->counters.items[previous].follower = *id;
    return WP_OK;
}

/* Reads a row that has one counter. `counter` comes in as that of the row before, and goes out as
 * that of this row. */
static wp_status read_long_row(const struct rows *rows, uint32_t *counter, struct wp_error *err)
{
    struct wp_table_worker *worker = rows->worker;
    if (!continues_record(rows)) {
        size_t known = worker->records.count;
        WP_TRY(read_record(rows, err));
        if (worker->records.count == known) {
            wp_buffer_truncate(&worker->previous_row, 0);
            worker->previous_front = 0;
            return WP_OK;
        }
        WP_TRY_ALLOC(
            !worker->previous_row.failed &&
                WP_PUSH(&worker->runs, (struct wp_row_run){.first_value = worker->values.count}),
            err);
    }
    WP_TRY(read_counter_name(rows, counter, err));
    if (*counter == WP_NONE)
        return WP_OK;

    struct wp_long_counter about = worker->counters.items[*counter];
    uint32_t tag = wp_count_row(&worker->runs.items[worker->runs.count - 1], *counter, about);
    if (!about.is_wanted)
        return WP_OK;
    double value;
    WP_TRY(read_counter_value(rows, rows->table->fields[WP_FIELD_COUNTER_VALUE],
                              wp_intern_text(&worker->counter_names, *counter), &value, err));
    WP_TRY_ALLOC(WP_PUSH(&worker->values, value) && WP_PUSH(&worker->tags, tag), err);
    return WP_OK;
}

/*
 * Whether the row was cut within its end time. It would pass for a further dispatch with no time.
 */
static bool ends_in_cut_time(const struct rows *rows)
{
    const struct wp_csv_line *row = &rows->cursor->row;
    const uint32_t *fields = rows->table->fields;
    return fields[WP_FIELD_END] == row->count - 1 && fields[WP_FIELD_START] != WP_NONE &&
           wp_csv_raw(row, fields[WP_FIELD_END]).size <
               wp_csv_raw(row, fields[WP_FIELD_START]).size;
}

/* Reads a long table, or a wide one of which no counter is wanted. */
static wp_status read_other_rows(const struct rows *rows, struct wp_error *err)
{
    for (uint32_t counter = WP_NONE;;) {
        WP_TRY(rows->table->is_long
                   ? wp_table_read_long_rows_fast(rows->table, rows->worker, &counter, err)
                   : wp_table_read_known_rows(rows->table, rows->worker, err));
        WP_TRY(wp_csv_next(rows->cursor, err));
        if (rows->cursor->row.count == 0)
            return WP_OK;
        if (rows->cursor->lacks_last_break && rows->table->is_long && ends_in_cut_time(rows)) {
            rows->cursor->lacks_last_break = false;
            rows->cursor->dropped_last_row = true;
            return WP_OK;
        }
        WP_TRY(rows->table->is_long ? read_long_row(rows, &counter, err) : read_record(rows, err));
    }
}

wp_status wp_table_read_part(const struct wp_counter_table *table, size_t part,
                             struct wp_table_worker *worker, struct wp_error *err)
{
    struct rows rows = {table, worker, &worker->cursor};
    WP_TRY(wp_csv_begin(table->csv, part, rows.cursor, err));
    worker->records.count = worker->runs.count = worker->counters.count = 0;
    worker->values.count = worker->tags.count = 0;
    worker->faults = (struct wp_table_faults){0};
    wp_store_free(&worker->store);
    wp_intern_free(&worker->counter_names);
    bool fills_store = !table->is_long && table->wanted_count > 0;
    WP_TRY((fills_store ? read_wide_rows : read_other_rows)(&rows, err));
    worker->faults.dropped_last_row = rows.cursor->dropped_last_row;
    worker->faults.lacks_last_break = rows.cursor->lacks_last_break;
    return WP_OK;
}
