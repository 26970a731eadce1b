/* Turns the rows of a long table into passes with a column for each counter. */
#include <math.h>
#include <stdlib.h>

#include "read/counter_table.h"

/* Some rows of a record. They need not be next to its others, nor in the same part. */
struct piece {
    const struct wp_long_value *values;
    size_t count;
    const uint32_t *counters; /* from the part's numbering to the table's */
    struct piece *next;
};

struct gathered {
    struct wp_row_run whole;
    struct piece *first, *last;
    uint32_t pass;
};

struct pivot {
    struct wp_reading *reading;
    struct wp_counter_table *table;
    struct wp_intern records;
    WP_ARRAY(struct gathered) gathered; /* numbered like the records */
    struct wp_intern counter_names;
    struct wp_intern signatures;
    WP_ARRAY(uint32_t) signature_passes;
    size_t pass_count;
    struct wp_store_builder builder;
    WP_ARRAY(double) row;
    size_t conflicts, instances;
};

static const struct wp_record *record_at(const struct pivot *pivot, size_t index)
{
    return wp_intern_object(&pivot->records, index);
}

static wp_status gather_part(struct pivot *pivot, const struct wp_table_part *part,
                             struct wp_error *err)
{
    struct wp_arena *scratch = &pivot->reading->scratch;
    uint32_t *counters = WP_NEW(scratch, uint32_t, part->counters.count);
    struct piece *pieces = WP_NEW(scratch, struct piece, part->record_count);
    if (!counters || !pieces)
        return wp_fail_memory(err);
    for (size_t i = 0; i < part->counters.count; i++) {
        counters[i] = wp_intern_add(&pivot->counter_names, part->counter_names.keys.items[i]);
        if (counters[i] == WP_NONE)
            return wp_fail_memory(err);
    }
    for (size_t i = 0; i < part->record_count; i++) {
        const struct wp_row_run *run = &part->runs.items[i];
        uint32_t id = wp_intern_add(&pivot->records, WP_BYTES_OF(part->records[i]));
        struct gathered fresh = {.whole.first_counter = run->first_counter};
        if (id == WP_NONE || (id == pivot->gathered.count && !WP_PUSH(&pivot->gathered, fresh)))
            return wp_fail_memory(err);
        struct gathered *gathered = &pivot->gathered.items[id];
        if (run->row_count == 0)
            continue;
        struct wp_long_value *values =
            run->value_count ? &part->values.items[run->first_value] : NULL;
        /* A part can begin between two instances. */
        if (values && gathered->whole.row_count > 0 &&
            gathered->whole.last_counter == run->first_counter)
            values->is_instance = part->counters.items[values->counter].hash == run->first_counter;
        gathered->whole.row_count += run->row_count;
        gathered->whole.signature += run->signature;
        gathered->whole.last_counter = run->last_counter;
        if (!values)
            continue;
        pieces[i] = (struct piece){values, run->value_count, counters, NULL};
        *(gathered->last ? &gathered->last->next : &gathered->first) = &pieces[i];
        gathered->last = &pieces[i];
    }
    return WP_OK;
}

/*
 * Whether a record with a new set of counters is of the same run as the one before it. It is when
 * the profiler rotates groups of counters, or when a row was lost.
 */
static bool continues_run(const struct pivot *pivot, size_t index, size_t previous)
{
    const struct wp_record *record = record_at(pivot, index);
    const struct wp_record *before = record_at(pivot, previous);
    if (record->process != before->process || record->id <= before->id)
        return false;
    const uint32_t *fields = pivot->table->fields;
    const struct wp_row_run *rows = &pivot->gathered.items[index].whole;
    const struct wp_row_run *rows_before = &pivot->gathered.items[previous].whole;
    return fields[WP_FIELD_GUID] != WP_NONE || fields[WP_FIELD_PID] != WP_NONE ||
           record->id == before->id + 1 || rows->first_counter == rows_before->first_counter ||
           rows->last_counter == rows_before->last_counter;
}

struct moment {
    int64_t start_ns;
    size_t record;
};

static int by_time(const void *left, const void *right)
{
    const struct moment *a = left;
    const struct moment *b = right;
    return a->start_ns != b->start_ns ? WP_ORDER(a->start_ns, b->start_ns)
                                      : WP_ORDER(a->record, b->record);
}

/* The records as they ran, however the rows were sorted. NULL when memory runs out. */
static const struct moment *in_time_order(const struct pivot *pivot)
{
    struct moment *moments = WP_NEW(&pivot->reading->scratch, struct moment, pivot->gathered.count);
    for (size_t i = 0; moments && i < pivot->gathered.count; i++) {
        int64_t start_ns = record_at(pivot, i)->start_ns;
        moments[i] = (struct moment){
            start_ns == WP_NO_TIME && i > 0 ? moments[i - 1].start_ns : start_ns, i};
    }
    if (moments)
        wp_sort(moments, pivot->gathered.count, sizeof *moments, by_time);
    return moments;
}

/* No column names the pass, but each pass has its own set of counters. */
static wp_status assign_passes(struct pivot *pivot, struct wp_error *err)
{
    pivot->pass_count = 1;
    if (pivot->table->file->role != WP_FILE_MERGED)
        return WP_OK;
    const struct moment *moments = in_time_order(pivot);
    if (!moments)
        return wp_fail_memory(err);
    for (size_t i = 0; i < pivot->gathered.count; i++) {
        struct gathered *gathered = &pivot->gathered.items[moments[i].record];
        uint32_t id = wp_intern_add(&pivot->signatures, WP_BYTES_OF(gathered->whole.signature));
        if (id == WP_NONE)
            return wp_fail_memory(err);
        if (id == pivot->signature_passes.count) {
            uint32_t pass = 0;
            if (i > 0)
                pass = continues_run(pivot, moments[i].record, moments[i - 1].record)
                           ? pivot->gathered.items[moments[i - 1].record].pass
                           : (uint32_t)pivot->pass_count++;
            if (!WP_PUSH(&pivot->signature_passes, pass))
                return wp_fail_memory(err);
        }
        gathered->pass = pivot->signature_passes.items[id];
    }
    if (pivot->pass_count > WP_MAX_PASSES)
        return wp_fail(err, WP_ERR_LIMIT, "%s:%zu: more passes than the limit of %d",
                       pivot->table->csv->path, pivot->table->csv->header_line, WP_MAX_PASSES);
    return WP_OK;
}

/* Gives each wanted counter of the pass a column. The first pass also names all the others. */
static size_t choose_columns(const struct pivot *pivot, uint32_t number, uint32_t *columns,
                             struct wp_pass_counter *counters, size_t *counter_count)
{
    size_t count = 0;
    memset(columns, 0xff, pivot->counter_names.keys.count * sizeof *columns);
    for (size_t i = 0; i < pivot->gathered.count; i++) {
        const struct gathered *gathered = &pivot->gathered.items[i];
        for (const struct piece *piece = gathered->pass == number ? gathered->first : NULL; piece;
             piece = piece->next) {
            for (size_t v = 0; v < piece->count; v++) {
                uint32_t *column = &columns[piece->counters[piece->values[v].counter]];
                *column = *column == WP_NONE ? (uint32_t)count++ : *column;
            }
        }
    }
    for (size_t c = 0; c < pivot->counter_names.keys.count; c++)
        if (columns[c] != WP_NONE || number == 0)
            counters[(*counter_count)++] =
                (struct wp_pass_counter){wp_intern_text(&pivot->counter_names, c), columns[c]};
    return count;
}

/* Puts a counter's value in its cell, unless the dispatch gave that counter before. */
static void settle(struct pivot *pivot, double *cell, double value)
{
    if (cell && isnan(*cell))
        *cell = value;
    else if (cell && *cell != value && !isnan(value))
        pivot->conflicts++;
}

static wp_status store_row(struct pivot *pivot, const struct gathered *gathered,
                           const uint32_t *columns, struct wp_error *err)
{
    double *row = pivot->row.items;
    for (size_t c = 0; c < pivot->builder.column_count; c++)
        row[c] = NAN;
    double *cell = NULL;
    double sum = 0;
    for (const struct piece *piece = gathered->first; piece; piece = piece->next) {
        for (const struct wp_long_value *next = piece->values; next < piece->values + piece->count;
             next++) {
            if (next->is_instance) {
                pivot->instances++;
                sum += next->value;
                continue;
            }
            settle(pivot, cell, sum);
            cell = &row[columns[piece->counters[next->counter]]];
            sum = next->value;
        }
    }
    settle(pivot, cell, sum);
    for (size_t c = 0; c < pivot->builder.column_count; c++)
        WP_TRY(wp_store_set(&pivot->builder, c, row[c], err));
    return wp_store_keep_row(&pivot->builder, err);
}

static wp_status build_pass(struct pivot *pivot, uint32_t number, struct wp_raw_pass *pass,
                            struct wp_error *err)
{
    struct wp_reading *reading = pivot->reading;
    size_t count = 0;
    for (size_t i = 0; i < pivot->gathered.count; i++)
        count += pivot->gathered.items[i].pass == number;
    size_t names = pivot->counter_names.keys.count;
    struct wp_record *records = WP_NEW(&reading->scratch, struct wp_record, count);
    struct wp_pass_counter *counters = WP_NEW(&reading->scratch, struct wp_pass_counter, names);
    uint32_t *columns = WP_NEW(&reading->scratch, uint32_t, names);
    if (pivot->pass_count > 1) {
        pass->name =
            wp_arena_printf(&reading->profile->arena, "pass %u of %s", number + 1, pass->name);
        pass->role = WP_FILE_PASS;
    }
    if (!records || !counters || !columns || !pass->name || !WP_RESERVE(&pivot->row, names + 1))
        return wp_fail_memory(err);
    pass->records = records;
    pass->counters = counters;

    size_t column_count = choose_columns(pivot, number, columns, counters, &pass->counter_count);
    WP_TRY(wp_store_begin(&pivot->builder, &pass->store, column_count,
                          reading->options->machine.simd, &reading->profile->arena, err));
    for (size_t i = 0; i < pivot->gathered.count; i++) {
        const struct gathered *gathered = &pivot->gathered.items[i];
        if (gathered->pass != number)
            continue;
        records[pass->record_count++] = *record_at(pivot, i);
        pass->values_per_record = WP_MAX(pass->values_per_record, gathered->whole.row_count);
        WP_TRY(store_row(pivot, gathered, columns, err));
    }
    return wp_store_end(&pivot->builder, err);
}

static wp_status run_pivot(struct pivot *pivot, struct wp_error *err)
{
    struct wp_reading *reading = pivot->reading;
    for (size_t i = 0; i < pivot->table->part_count; i++)
        WP_TRY(gather_part(pivot, &pivot->table->parts[i], err));
    WP_TRY(assign_passes(pivot, err));
    for (uint32_t number = 0; number < pivot->pass_count; number++) {
        if (!WP_PUSH(&reading->passes, wp_table_empty_pass(pivot->table)))
            return wp_fail_memory(err);
        WP_TRY(build_pass(pivot, number, &reading->passes.items[reading->passes.count - 1], err));
    }
    if (pivot->instances > 0)
        WP_TRY(wp_profile_note(reading->profile, err, "repeated-counter",
                               "%s%s has adjacent rows for one counter of one dispatch; they are "
                               "taken as hardware instances, and added.",
                               reading->note_prefix, pivot->table->file->name));
    if (pivot->conflicts == 0)
        return WP_OK;
    return wp_profile_note(reading->profile, err, "repeated-counter",
                           "%s%s gives a dispatch two values for one counter %zu time%s; the "
                           "first is used.",
                           reading->note_prefix, pivot->table->file->name, pivot->conflicts,
                           pivot->conflicts == 1 ? "" : "s");
}

wp_status wp_pivot_long_table(struct wp_reading *reading, struct wp_counter_table *table,
                              struct wp_error *err)
{
    struct pivot pivot = {.reading = reading, .table = table};
    wp_status status = run_pivot(&pivot, err);
    wp_arena_adopt(&reading->scratch, &pivot.counter_names.storage); /* the passes point there */
    wp_intern_free(&pivot.counter_names);
    wp_intern_free(&pivot.records);
    wp_intern_free(&pivot.signatures);
    free(pivot.gathered.items);
    free(pivot.row.items);
    free(pivot.signature_passes.items);
    wp_store_builder_free(&pivot.builder);
    return status;
}
