/* Reads all the tables of one workload at once. */
#include <stdlib.h>

#include "model/kernel_name.h"
#include "read/counter_table.h"

wp_status wp_leave_out(wp_status status, struct wp_profile *profile, struct wp_error *err)
{
    if (status != WP_ERR_FORMAT && status != WP_ERR_IO && status != WP_ERR_LIMIT)
        return status;
    struct wp_error cause = *err;
    return wp_profile_note(profile, err, "unreadable-file", "%s. The file was left out.",
                           cause.message);
}

struct task {
    struct wp_counter_table *table;
    size_t part;
};

struct batch {
    struct wp_reading *reading;
    struct wp_counter_table *tables;
    size_t table_count;
    WP_ARRAY(struct task) tasks;
    struct wp_table_worker *workers;
    size_t worker_count;
    uint64_t unread_size; /* of a merged file that was passed over */

    /* Demangling is slow, so each recorded name is made whole once. */
    struct wp_intern recorded_names;
    WP_ARRAY(uint32_t) kernels; /* numbered like the recorded names */
};

static wp_status read_task(void *context, size_t worker, size_t index, struct wp_error *err)
{
    struct batch *batch = context;
    struct task task = batch->tasks.items[index];
    return wp_table_read_part(task.table, task.part, &batch->workers[worker], err);
}

static wp_status read_tables(struct batch *batch, struct wp_error *err)
{
    batch->tasks.count = 0;
    for (size_t t = 0; t < batch->table_count; t++)
        for (size_t part = 0; part < batch->tables[t].part_count; part++)
            if (!WP_PUSH(&batch->tasks, (struct task){&batch->tables[t], part}))
                return wp_fail_memory(err);
    return wp_parallel_for(batch->worker_count, batch->tasks.count, read_task, batch, err);
}

/* Starts over for as long as another table turns out to need reading in one part. */
static wp_status read_with_retries(struct batch *batch, struct wp_error *err)
{
    for (;;) {
        wp_status status = read_tables(batch, err);
        bool again = false;
        for (size_t t = 0; t < batch->table_count; t++)
            again |= batch->tables[t].csv && wp_csv_join_parts(batch->tables[t].csv);
        if (status == WP_OK || !again)
            return status;
        for (size_t t = 0; t < batch->table_count; t++) {
            struct wp_counter_table *table = &batch->tables[t];
            const struct wp_pass_file *file = table->file;
            if (table->csv && table->csv->is_seekable) {
                wp_table_clear_parts(table);
                table->part_count = table->csv->part_count;
            } else if (table->csv) {
                wp_table_close(table);
                WP_TRY(wp_table_open(batch->reading, file, table, err));
            }
        }
    }
}

/*
 * Files of single passes beside a merged one repeat its data. The long ones are the better
 * source, since the merged file no longer says which pass a row is from.
 */
static void drop_repeats(struct batch *batch)
{
    bool has_long_passes = false;
    for (size_t t = 0; t < batch->table_count; t++)
        has_long_passes |= batch->tables[t].is_long && batch->tables[t].file->role == WP_FILE_PASS;
    struct wp_counter_table *first = batch->tables;
    if (has_long_passes && first->csv && strncmp(first->file->name, "pmc_perf.", 9) == 0) {
        batch->unread_size = wp_source_known_size(first->csv->source);
        wp_table_close(first);
    }
}

/* A merged file well above the size of its passes' files tells that some of those are gone. */
static wp_status note_unread(const struct batch *batch, const char *name, struct wp_error *err)
{
    uint64_t read = 0;
    for (size_t t = 0; t < batch->table_count; t++)
        read += batch->tables[t].csv ? wp_source_known_size(batch->tables[t].csv->source) : 0;
    if (batch->unread_size <= read + read / 4)
        return WP_OK;
    return wp_profile_note(batch->reading->profile, err, "unread-file",
                           "%sOnly the files of single passes were read, but %s holds more. Name "
                           "that file to read it instead.",
                           batch->reading->note_prefix, name);
}

static void plan_memory(struct batch *batch)
{
    enum {
        MANY_PARTS = 4
    };
    if (batch->table_count == 0 || batch->tables->part_count < MANY_PARTS * batch->worker_count)
        return;
    for (size_t w = 0; w < batch->worker_count; w++) {
        wp_arena_expect_much(&batch->workers[w].slabs);
        wp_arena_expect_much(&batch->workers[w].scratch);
    }
    wp_arena_expect_much(&batch->reading->scratch);
}

static wp_status find_kernel(struct batch *batch, struct wp_span recorded, uint32_t *kernel,
                             struct wp_error *err)
{
    uint32_t id = wp_intern_add(&batch->recorded_names, recorded);
    if (id == WP_NONE)
        return wp_fail_memory(err);
    if (id == batch->kernels.count) {
        struct wp_buffer whole = {0};
        wp_kernel_name_normalize(recorded, &whole);
        if (whole.size == 0)
            wp_buffer_puts(&whole, "(unnamed)");
        for (size_t i = 0; i < whole.size; i++)
            if (whole.data[i] == '\0') /* names are C strings from here */
                whole.data[i] = '?';
        uint32_t added =
            whole.failed ? WP_NONE
                         : wp_intern_add(&batch->reading->profile->kernels, wp_buffer_span(&whole));
        wp_buffer_free(&whole);
        if (added == WP_NONE || !WP_PUSH(&batch->kernels, added))
            return wp_fail_memory(err);
    }
    *kernel = batch->kernels.items[id];
    return WP_OK;
}

/* Done record by record in file order, so that the numbering never depends on the threads. */
static wp_status renumber_launches(struct batch *batch, const struct wp_table_part *part,
                                   struct wp_error *err)
{
    for (struct wp_record *record = part->records; record < part->records + part->record_count;
         record++) {
        struct wp_recorded_launch *recorded = &part->worker->launches.items[record->launch];
        if (recorded->in_profile == WP_NONE) {
            struct wp_launch launch = recorded->launch;
            WP_TRY(find_kernel(batch, part->worker->kernels.keys.items[launch.kernel],
                               &launch.kernel, err));
            recorded->in_profile =
                wp_intern_add(&batch->reading->profile->launches, WP_BYTES_OF(launch));
            if (recorded->in_profile == WP_NONE)
                return wp_fail_memory(err);
        }
        record->launch = recorded->in_profile;
    }
    return WP_OK;
}

/* The records of all parts in one piece. NULL when memory runs out. */
static struct wp_record *all_records(const struct wp_counter_table *table, struct wp_arena *arena,
                                     size_t *count)
{
    *count = 0;
    for (size_t i = 0; i < table->part_count; i++)
        *count += table->parts[i].record_count;
    if (table->part_count == 1)
        return table->parts->records;
    struct wp_record *records = WP_NEW(arena, struct wp_record, *count);
    for (size_t i = 0, at = 0; records && i < table->part_count;
         at += table->parts[i++].record_count)
        memcpy(records + at, table->parts[i].records,
               table->parts[i].record_count * sizeof *records);
    return records;
}

static wp_status add_wide_pass(struct wp_reading *reading, struct wp_counter_table *table,
                               struct wp_error *err)
{
    struct wp_raw_pass added = wp_table_empty_pass(table);
    added.records = all_records(table, &reading->scratch, &added.record_count);
    added.counters = table->counters;
    added.counter_count = added.values_per_record = table->counter_count;
    if (!added.records || !WP_PUSH(&reading->passes, added))
        return wp_fail_memory(err);
    struct wp_raw_pass *pass = &reading->passes.items[reading->passes.count - 1];
    for (size_t i = 0; i < table->part_count; i++)
        WP_TRY(wp_store_append(&pass->store, &table->parts[i].store, err));
    return WP_OK;
}

static wp_status add_passes(struct batch *batch, struct wp_counter_table *table,
                            struct wp_error *err)
{
    struct wp_reading *reading = batch->reading;
    bool is_cut_short = wp_source_was_cut_short(table->csv->source);
    bool may_be_cut = false;
    size_t impossible_values = 0;
    for (size_t i = 0; i < table->part_count; i++) {
        WP_TRY(renumber_launches(batch, &table->parts[i], err));
        is_cut_short |= table->parts[i].dropped_last_row;
        impossible_values += table->parts[i].impossible_values;
        may_be_cut |= table->parts[i].lacks_last_break;
    }
    if (is_cut_short)
        WP_TRY(wp_profile_note(reading->profile, err, "cut-short",
                               "%s%s is cut short; its whole rows were read.", reading->note_prefix,
                               table->file->name));
    if (may_be_cut)
        WP_TRY(wp_profile_note(
            reading->profile, err, "cut-short",
            "%s%s does not end in a line break; if it was cut short, its last value is wrong.",
            reading->note_prefix, table->file->name));
    if (impossible_values > 0)
        WP_TRY(wp_profile_note(reading->profile, err, "impossible-values",
                               "%s%s has counts that are negative or have wrapped around (%zu); "
                               "they are taken as empty.",
                               reading->note_prefix, table->file->name, impossible_values));
    reading->has_long_files |= table->is_long;
    return (table->is_long ? wp_pivot_long_table : add_wide_pass)(reading, table, err);
}

/* A side file that is no table at all costs only its own counters. */
static wp_status open_table(struct batch *batch, const struct wp_pass_file *file,
                            struct wp_counter_table *table, struct wp_error *err)
{
    wp_status status = wp_table_open(batch->reading, file, table, err);
    if (status != WP_ERR_FORMAT || table == batch->tables || table->csv)
        return status;
    return wp_leave_out(status, batch->reading->profile, err);
}

static wp_status run_batch(struct batch *batch, const struct wp_workload *workload,
                           struct wp_error *err)
{
    if (workload->pass_count > WP_MAX_PASSES)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more passes than the limit of %d",
                       workload->directory, WP_MAX_PASSES);
    for (size_t t = 0; t < batch->table_count; t++)
        WP_TRY(open_table(batch, &workload->passes[t], &batch->tables[t], err));
    drop_repeats(batch);
    plan_memory(batch);
    WP_TRY(read_with_retries(batch, err));
    if (batch->unread_size > 0)
        WP_TRY(note_unread(batch, workload->passes->name, err));
    for (size_t t = 0; t < batch->table_count; t++) {
        if (batch->tables[t].csv)
            WP_TRY(add_passes(batch, &batch->tables[t], err));
        wp_table_close(&batch->tables[t]);
    }
    return WP_OK;
}

wp_status wp_read_passes(struct wp_reading *reading, const struct wp_workload *workload,
                         struct wp_error *err)
{
    struct batch batch = {.reading = reading,
                          .table_count = workload->pass_count,
                          .worker_count = reading->options->machine.threads};
    batch.tables = WP_NEW(&reading->scratch, struct wp_counter_table, batch.table_count);
    batch.workers = WP_NEW(&reading->scratch, struct wp_table_worker, batch.worker_count);
    if (!batch.tables || !batch.workers)
        return wp_fail_memory(err);
    wp_status status = run_batch(&batch, workload, err);

    for (size_t t = 0; t < batch.table_count; t++)
        wp_table_close(&batch.tables[t]);
    for (size_t w = 0; w < batch.worker_count; w++) {
        wp_arena_adopt(&reading->profile->arena, &batch.workers[w].slabs);
        wp_arena_adopt(&reading->scratch, &batch.workers[w].scratch);
        wp_table_worker_free(&batch.workers[w]);
    }
    free(batch.tasks.items);
    wp_intern_free(&batch.recorded_names);
    free(batch.kernels.items);
    return status;
}
