#include "read/formats/counter_table/read_parallel.h"

#include <math.h>
#include <stdlib.h>

#include "read/formats/common/summary_rows.h"
#include "read/formats/counter_table/dies.h"
#include "read/formats/counter_table/pivot.h"
#include "read/formats/counter_table/rows.h"
#include "read/sink/read_notes.h"
#include "read/sink/sieve.h"

/* The bounds of the records so far. */
struct bounding {
    struct wp_bounds_of_records bounds;
    int64_t end_ns; /* the latest */
};

/* A table, and what the parts that were kept so far add up to. */
struct input {
    struct wp_counter_table table; /* its csv is NULL if the file was left out */
    struct wp_table_faults faults;
    struct wp_raw_pass pass; /* wide form */
    struct bounding bounding;
    struct wp_pivot *pivot; /* long form */
};

struct task {
    struct input *input;
    size_t part;
};

struct job {
    struct wp_read_state *state;
    struct input *inputs;
    size_t input_count;
    WP_ARRAY(struct task) tasks;
    struct wp_table_worker *workers;
    size_t worker_count;
    uint64_t unread_size; /* of a merged file that was passed over */
};

static void forget_parts(struct input *input)
{
    wp_raw_pass_free(&input->pass);
    wp_pivot_free(input->pivot);
    *input = (struct input){.table = input->table};
}

static void close_input(struct input *input)
{
    forget_parts(input);
    wp_table_close(&input->table);
}

static wp_status read_task(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct job *job = user_data;
    struct task task = job->tasks.items[index];
    return wp_table_read_part(&task.input->table, task.part, &job->workers[worker], err);
}

/* Drops records from a part. In the long form their values go too. */
static wp_status sift_part(struct wp_read_state *state, const struct wp_counter_table *table,
                           struct wp_table_worker *worker, struct wp_error *err)
{
    struct wp_record *records = worker->records.items;
    const uint8_t *keeps;
    /* Without ids, dispatches are numbered by their rows. */
    if ((worker->records.count > 0 && records->id == WP_NO_ID) ||
        (!table->is_long && table->counter_count > 0))
        return wp_fail_unsiftable(state, err);
    WP_TRY(wp_sift_records(state, &worker->sites, records, worker->records.count, table->is_long,
                           &keeps, err));
    size_t kept = 0;
    size_t kept_values = 0;
    for (size_t i = 0; i < worker->records.count; i++) {
        if (!keeps[i])
            continue;
        if (table->is_long) {
            struct wp_row_run run = worker->runs.items[i];
            for (size_t v = 0; v < run.value_count; v++) {
                worker->values.items[kept_values + v] = worker->values.items[run.first_value + v];
                worker->tags.items[kept_values + v] = worker->tags.items[run.first_value + v];
            }
            run.first_value = kept_values;
            kept_values += run.value_count;
            worker->runs.items[kept] = run;
        }
        records[kept++] = records[i];
    }
    worker->records.count = kept;
    worker->runs.count = table->is_long ? kept : 0;
    worker->values.count = worker->tags.count = kept_values;
    return WP_OK;
}

/* Takes in the records from `first` on. */
static void widen_bounds(struct bounding *bounding, const struct wp_dispatches *all, size_t first)
{
    if (first == 0 && all->count > 0)
        *bounding = (struct bounding){{.are_known = true, .ids_rise = true}, all->start_ns[0]};
    struct bounding wider = *bounding;
    for (size_t r = first; wider.bounds.are_known && r < all->count; r++) {
        if (all->start_ns[r] == WP_NO_TIME) {
            wider.bounds.are_known = false;
            break;
        }
        if (r > 0 && all->id[r] <= all->id[r - 1])
            wider.bounds.ids_rise = false;
        wider.bounds.longest_ns = WP_MAX(wider.bounds.longest_ns, all->duration_ns[r]);
        wider.bounds.overlap_ns = WP_MAX(wider.bounds.overlap_ns, wider.end_ns - all->start_ns[r]);
        wider.end_ns = WP_MAX(wider.end_ns, wp_dispatch_end(all, r));
    }
    *bounding = wider;
}

/* Takes a part from its worker. Parts come here one at a time, and in the order of their files. */
static wp_status keep_task(void *user_data, size_t worker_number, size_t index,
                           struct wp_error *err)
{
    struct job *job = user_data;
    struct input *input = job->tasks.items[index].input;
    const struct wp_counter_table *table = &input->table;
    struct wp_table_worker *worker = &job->workers[worker_number];
    input->faults.impossible_values += worker->faults.impossible_values;
    input->faults.summary_rows += worker->faults.summary_rows;
    input->faults.has_rounded_times |= worker->faults.has_rounded_times;
    input->faults.dropped_last_row |= worker->faults.dropped_last_row;
    input->faults.lacks_last_break |= worker->faults.lacks_last_break;
    WP_TRY(wp_read_state_number_sites(job->state, &worker->sites, err));
    if (job->state->sieve)
        WP_TRY(sift_part(job->state, table, worker, err));
    if (table->is_long)
        return wp_pivot_add_part(&input->pivot, job->state, table, worker, err);

    struct wp_dispatches *records = &input->pass.records;
    size_t count = worker->records.count;
    bool reserves_all = records->count == 0 && !job->state->sieve;
    WP_TRY(wp_dispatches_reserve(records,
                                 reserves_all ? wp_expected_rows(table->csv, count) : count,
                                 wp_table_columns(table), err));
    /* The compiler can keep the count of a copy in a register. */
    struct wp_dispatches filled = *records;
    for (size_t i = 0; i < count; i++)
        wp_put_record(&filled, &worker->records.items[i],
                      worker->sites.numbers.items[worker->records.items[i].site]);
    widen_bounds(&input->bounding, &filled, records->count);
    *records = filled;
    return wp_store_append(&input->pass.store, &worker->store, err);
}

static wp_status read_tables(struct job *job, struct wp_error *err)
{
    size_t most_parts = job->state->stops_at_first_kernels ? 1 : SIZE_MAX;
    job->tasks.count = 0;
    for (size_t t = 0; t < job->input_count; t++)
        for (size_t part = 0; job->inputs[t].table.csv &&
                              part < WP_MIN(job->inputs[t].table.csv->part_count, most_parts);
             part++)
            WP_TRY_ALLOC(WP_PUSH(&job->tasks, (struct task){&job->inputs[t], part}), err);
    return wp_parallel_in_order(job->worker_count, job->tasks.count, read_task, keep_task, job,
                                err);
}

/* Starts over for as long as another table turns out to need reading in one part. */
static wp_status read_with_retries(struct job *job, struct wp_error *err)
{
    for (;;) {
        wp_status status = read_tables(job, err);
        bool again = false;
        for (size_t t = 0; t < job->input_count; t++)
            again |= job->inputs[t].table.csv && wp_csv_join_parts(job->inputs[t].table.csv);
        if (status == WP_OK || !again)
            return status;
        for (size_t t = 0; t < job->input_count; t++) {
            struct wp_counter_table *table = &job->inputs[t].table;
            const struct wp_pass_file *file = table->file;
            forget_parts(&job->inputs[t]);
            if (table->csv && !table->csv->is_seekable) {
                wp_table_close(table);
                WP_TRY(wp_table_open(job->state, file, table, err));
            }
        }
    }
}

/*
 * Passes over a merged file if long files of single passes lie beside it. They hold the same data,
 * and the merged file no longer says which pass a row is from.
 */
static void drop_repeats(struct job *job)
{
    bool has_long_passes = false;
    for (size_t t = 0; t < job->input_count; t++)
        has_long_passes |=
            job->inputs[t].table.is_long && job->inputs[t].table.file->role == WP_FILE_PASS;
    struct wp_counter_table *first = &job->inputs->table;
    if (has_long_passes && first->csv && wp_starts_with(first->file->name, "pmc_perf.")) {
        job->unread_size = wp_source_known_size(first->csv->source);
        wp_table_close(first);
    }
}

/* Notes a merged file that was passed over, if it is so much larger than the files of its passes
 * that some of those must be gone. */
static wp_status note_unread(const struct job *job, const char *name, struct wp_error *err)
{
    uint64_t read = 0;
    for (size_t t = 0; t < job->input_count; t++)
        read +=
            job->inputs[t].table.csv ? wp_source_known_size(job->inputs[t].table.csv->source) : 0;
    if (job->unread_size <= read + read / 4)
        return WP_OK;
    return wp_profile_note(job->state->profile, err, WP_NOTE_UNREAD_FILE,
                           "Only the files of single passes were read, but %s holds more. Name "
                           "that file to read it instead.",
                           name);
}

static void plan_memory(struct job *job)
{
    enum {
        MANY_PARTS = 4
    };
    if (job->input_count == 0 || !job->inputs->table.csv ||
        job->inputs->table.csv->part_count < MANY_PARTS * job->worker_count)
        return;
    for (size_t w = 0; w < job->worker_count; w++)
        wp_arena_expect_much(&job->workers[w].slabs);
}

static wp_status add_wide_pass(struct wp_read_state *state, struct input *input,
                               struct wp_error *err)
{
    const struct wp_counter_table *table = &input->table;
    struct wp_raw_pass added = wp_table_empty_pass(table);
    added.records = input->pass.records;
    added.store = input->pass.store;
    /* A sieve changes ids, and adding up dies changes times. */
    if (!state->sieve && table->counter_count == 0)
        added.bounds = input->bounding.bounds;
    added.counters = table->counters;
    added.counter_count = added.values_per_record = table->is_long ? 0 : table->counter_count;
    if (!state->is_workload && !table->is_long && table->counter_count == 0)
        added.role = WP_FILE_TRACE;
    WP_TRY_ALLOC(WP_PUSH(&state->passes, added), err);
    input->pass = (struct wp_raw_pass){0};
    return WP_OK;
}

/*
 * Drops all times that look rounded. Where rounding made some dispatches last no time, it made
 * others last a whole step.
 */
static void drop_rounded_times(struct wp_dispatches *records)
{
    for (size_t r = 0; r < records->count; r++) {
        if (wp_looks_rounded(records->start_ns[r]) &&
            wp_looks_rounded(wp_dispatch_end(records, r))) {
            records->start_ns[r] = WP_NO_TIME;
            records->duration_ns[r] = NAN;
        }
    }
}

static wp_status add_passes(struct wp_read_state *state, struct input *input, struct wp_error *err)
{
    const struct wp_counter_table *table = &input->table;
    size_t impossible_values = input->faults.impossible_values;
    WP_TRY(wp_note_cut_table(state, table->file->name,
                             input->faults.dropped_last_row ||
                                 wp_source_was_cut_short(table->csv->source),
                             input->faults.lacks_last_break, err));
    WP_TRY(wp_note_summary_rows(state, table->file->name, input->faults.summary_rows, err));
    if (impossible_values > 0)
        WP_TRY(wp_profile_note(state->profile, err, WP_NOTE_IMPOSSIBLE_VALUES,
                               "%s has counts that are negative or have wrapped around (%zu); "
                               "they are taken as empty.",
                               table->file->name, impossible_values));
    state->has_long_files |= table->is_long;
    size_t first_pass = state->passes.count;
    if (!input->pivot && wp_csv_column(table->csv, "XCC_Index") != WP_CSV_NO_COLUMN)
        WP_TRY(wp_table_add_up_dies(table, &input->pass, &state->profile->arena, err));
    WP_TRY(input->pivot ? wp_pivot_finish(input->pivot, err) : add_wide_pass(state, input, err));
    for (size_t p = first_pass; input->faults.has_rounded_times && p < state->passes.count; p++) {
        state->passes.items[p].has_rounded_times = true;
        drop_rounded_times(&state->passes.items[p].records);
    }
    return WP_OK;
}

/* Leaves out a file that is no table at all, unless it is the first. */
static wp_status open_table(struct job *job, const struct wp_pass_file *file,
                            struct wp_counter_table *table, struct wp_error *err)
{
    wp_status status = wp_table_open(job->state, file, table, err);
    if (status != WP_ERR_FORMAT || table == &job->inputs->table || table->csv)
        return status;
    return wp_leave_out(status, job->state->profile, err);
}

static wp_status run_job(struct job *job, const struct wp_pass_file *files, struct wp_error *err)
{
    for (size_t t = 0; t < job->input_count; t++)
        WP_TRY(open_table(job, &files[t], &job->inputs[t].table, err));
    drop_repeats(job);
    plan_memory(job);
    WP_TRY(read_with_retries(job, err));
    if (job->unread_size > 0)
        WP_TRY(note_unread(job, files->name, err));
    for (size_t t = 0; t < job->input_count; t++) {
        if (job->inputs[t].table.csv)
            WP_TRY(add_passes(job->state, &job->inputs[t], err));
        close_input(&job->inputs[t]);
    }
    return WP_OK;
}

wp_status wp_read_tables(struct wp_read_state *state, const struct wp_pass_file *files,
                         size_t count, struct wp_error *err)
{
    struct job job = {.state = state, .input_count = count, .worker_count = state->threads};
    job.inputs = WP_NEW(&state->scratch, struct input, job.input_count);
    job.workers = WP_NEW(&state->scratch, struct wp_table_worker, job.worker_count);
    WP_TRY_ALLOC(job.inputs && job.workers, err);
    wp_status status = run_job(&job, files, err);

    for (size_t t = 0; t < job.input_count; t++)
        close_input(&job.inputs[t]);
    for (size_t w = 0; w < job.worker_count; w++) {
        wp_arena_adopt(&state->profile->arena, &job.workers[w].slabs);
        wp_table_worker_free(&job.workers[w]);
    }
    free(job.tasks.items);
    return status;
}
