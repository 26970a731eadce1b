#include "read/formats/counter_table/pivot.h"

#include <math.h>
#include <stdlib.h>

#include "base/order.h"
#include "model/counters/counter_store_build.h"

enum {
    RECORDS_FOR_A_THREAD = 50000
};

/* Consecutive rows of a record. Its other rows may lie elsewhere, even in another part. */
struct fragment {
    const double *values;
    const uint32_t *tags; /* with the table's numbers for counters; most fragments share them */
    uint32_t count;
    uint32_t next; /* an index into the later fragments, or WP_NONE */
};

/* A record in the profile's numbers. Rows that agree in all of it are of one dispatch. */
struct identity {
    struct wp_record record; /* `site` holds the launch config */
    uint32_t queue, process;
};

_Static_assert(sizeof(struct identity) == sizeof(struct wp_record) + sizeof(uint64_t),
               "its bytes are a key, so it must have no padding");

/* The rows of one record. Its counters go by the low halves of their hashes. */
struct gathered {
    struct fragment first;
    uint32_t last_fragment; /* WP_NONE while there is only the first */
    uint32_t signature, first_counter, last_counter;
    uint32_t row_count, pass;
};

struct wp_pivot {
    struct wp_read_state *state;
    const struct wp_counter_table *table;
    struct wp_arena values;
    struct wp_dispatches records;
    WP_ARRAY(struct gathered) gathered; /* numbered like the records */
    struct wp_intern identities;        /* numbered like the records; empty while ids only rise */
    WP_ARRAY(struct fragment) later_fragments;
    struct wp_intern counter_names;
    WP_ARRAY(uint32_t) renumbered;
    struct fragment last_fragment;
    struct wp_intern signatures;
    WP_ARRAY(uint32_t) signature_passes;
    size_t pass_count;
    size_t conflicts, instances;
};

/* A share of the records, whose rows of one pass a thread puts into a store of their own. */
struct share {
    const struct wp_pivot *pivot;
    size_t first, end;
    uint32_t pass;
    const uint32_t *columns; /* by counter */
    size_t column_count;

    struct wp_counter_store store;
    struct wp_arena slabs;
    struct wp_store_builder builder;
    double *row;
    const uint32_t *plain_tags; /* known to have each column of the pass once */
    uint32_t *plain_columns;    /* the column of each plain tag */
    size_t conflicts, instances;
    char apart[WP_THREADS_APART];
};

static struct identity identity_at(const struct wp_pivot *pivot, size_t index)
{
    const struct wp_dispatches *all = &pivot->records;
    return (struct identity){
        .record = {.id = all->id[index],
                   .correlation = all->correlation ? all->correlation[index] : WP_NO_ID,
                   .start_ns = all->start_ns[index],
                   .duration_ns = all->duration_ns[index],
                   .site = all->config[index]},
        .queue = all->queue[index],
        .process = all->process ? all->process[index] : WP_UNKNOWN_PROCESS};
}

static void put_identity(struct wp_dispatches *records, const struct identity *identity)
{
    wp_put_record(records, &identity->record,
                  (struct wp_site_numbers){(uint32_t)identity->record.site, identity->queue,
                                           identity->process});
}

static const struct fragment *next_fragment(const struct wp_pivot *pivot,
                                            const struct fragment *fragment)
{
    return fragment->next == WP_NONE ? NULL : &pivot->later_fragments.items[fragment->next];
}

/* Gives the record's index among the gathered, which is their count if it is new. */
static wp_status find_record(struct wp_pivot *pivot, const struct identity *identity,
                             uint32_t *index, struct wp_error *err)
{
    uint32_t count = (uint32_t)pivot->gathered.count;
    if (pivot->identities.keys.count == 0) {
        *index = count;
        if (count == 0 || identity->record.id > pivot->records.id[count - 1])
            return WP_OK;
        *index = count - 1;
        struct identity known = identity_at(pivot, count - 1);
        if (wp_span_equal(WP_BYTES_OF(*identity), WP_BYTES_OF(known)))
            return WP_OK;
        for (size_t i = 0; i < count; i++) {
            known = identity_at(pivot, i);
            WP_TRY_ALLOC(wp_intern_add(&pivot->identities, WP_BYTES_OF(known)) != WP_NONE, err);
        }
    }
    *index = wp_intern_add(&pivot->identities, WP_BYTES_OF(*identity));
    WP_TRY_ALLOC(*index != WP_NONE, err);
    return WP_OK;
}

static wp_status add_fragment(struct wp_pivot *pivot, struct gathered *gathered,
                              struct fragment fragment, struct wp_error *err)
{
    if (gathered->first.count == 0) {
        gathered->first = fragment;
        return WP_OK;
    }
    uint32_t id = (uint32_t)pivot->later_fragments.count;
    WP_TRY_ALLOC(WP_PUSH(&pivot->later_fragments, fragment), err);
    struct fragment *last = gathered->last_fragment == WP_NONE
                                ? &gathered->first
                                : &pivot->later_fragments.items[gathered->last_fragment];
    last->next = id;
    gathered->last_fragment = id;
    return WP_OK;
}

/* Renumbers the tags, and makes them those of `last_fragment`. Only new ones are copied. */
static wp_status keep_tags(struct wp_pivot *pivot, uint32_t *tags, uint32_t count,
                           struct wp_error *err)
{
    struct fragment *last = &pivot->last_fragment;
    bool is_same = last->count == count;
    for (size_t i = 0; i < count; i++) {
        tags[i] = 2 * pivot->renumbered.items[tags[i] / 2] + tags[i] % 2;
        is_same = is_same && tags[i] == last->tags[i];
    }
    if (is_same)
        return WP_OK;
    uint32_t *kept = WP_NEW(&pivot->values, uint32_t, count);
    WP_TRY_ALLOC(kept, err);
    *last = (struct fragment){.tags = memcpy(kept, tags, count * sizeof *tags), .count = count};
    return WP_OK;
}

static wp_status gather_record(struct wp_pivot *pivot, struct wp_table_worker *worker, size_t index,
                               const double *values, struct wp_error *err)
{
    const struct wp_row_run *run = &worker->runs.items[index];
    struct identity identity = {.record = worker->records.items[index]};
    struct wp_site_numbers site = worker->sites.numbers.items[identity.record.site];
    identity.record.site = site.config;
    identity.queue = site.queue;
    identity.process = site.process;
    uint32_t id;
    WP_TRY(find_record(pivot, &identity, &id, err));
    if (id == pivot->gathered.count)
        WP_TRY_ALLOC(WP_PUSH(&pivot->gathered,
                             (struct gathered){.first_counter = (uint32_t)run->first_counter,
                                               .first.next = WP_NONE,
                                               .last_fragment = WP_NONE}),
                     err);
    if (id == pivot->records.count)
        put_identity(&pivot->records, &identity);
    struct gathered *gathered = &pivot->gathered.items[id];
    if (run->row_count == 0)
        return WP_OK;
    /* A part can begin between two instances. */
    if (run->value_count > 0 && gathered->row_count > 0 &&
        gathered->last_counter == (uint32_t)run->first_counter &&
        worker->counters.items[worker->tags.items[run->first_value] / 2].hash == run->first_counter)
        worker->tags.items[run->first_value] |= WP_IS_INSTANCE;
    gathered->row_count += (uint32_t)run->row_count;
    gathered->signature += (uint32_t)run->signature;
    gathered->last_counter = (uint32_t)run->last_counter;
    if (run->value_count == 0)
        return WP_OK;
    uint32_t count = (uint32_t)run->value_count;
    WP_TRY(keep_tags(pivot, worker->tags.items + run->first_value, count, err));
    struct fragment fragment = {.values = values + run->first_value,
                                .tags = pivot->last_fragment.tags,
                                .count = count,
                                .next = WP_NONE};
    return add_fragment(pivot, gathered, fragment, err);
}

/* Reserves memory for the whole table, judging by the records of its first part. */
static wp_status reserve(struct wp_pivot *pivot, size_t first_records, struct wp_error *err)
{
    bool keeps_all = !pivot->state->sieve;
    if (pivot->table->csv->part_count > 1 && keeps_all)
        wp_arena_expect_much(&pivot->values);
    size_t expected =
        keeps_all ? wp_expected_rows(pivot->table->csv, first_records) : first_records;
    WP_TRY(wp_dispatches_reserve(&pivot->records, expected, wp_table_columns(pivot->table), err));
    WP_TRY_ALLOC(WP_RESERVE(&pivot->gathered, expected + 1), err);
    return WP_OK;
}

static wp_status gather_part(struct wp_pivot *pivot, struct wp_table_worker *worker,
                             struct wp_error *err)
{
    WP_TRY(wp_dispatches_reserve(&pivot->records, worker->records.count, 0, err));
    double *values = WP_NEW(&pivot->values, double, worker->values.count);
    WP_TRY_ALLOC(values && WP_RESERVE(&pivot->renumbered, worker->counters.count + 1), err);
    uint32_t *counters = pivot->renumbered.items;
    for (size_t i = 0; i < worker->counters.count; i++) {
        counters[i] = wp_intern_add(&pivot->counter_names, worker->counter_names.keys.items[i]);
        WP_TRY_ALLOC(counters[i] != WP_NONE, err);
    }
    if (worker->values.count > 0)
        memcpy(values, worker->values.items, worker->values.count * sizeof *values);
    for (size_t i = 0; i < worker->records.count; i++)
        WP_TRY(gather_record(pivot, worker, i, values, err));
    return WP_OK;
}

wp_status wp_pivot_add_part(struct wp_pivot **pivot, struct wp_read_state *state,
                            const struct wp_counter_table *table, struct wp_table_worker *worker,
                            struct wp_error *err)
{
    if (!*pivot) {
        *pivot = malloc(sizeof **pivot);
        WP_TRY_ALLOC(*pivot, err);
        **pivot = (struct wp_pivot){.state = state, .table = table};
        WP_TRY(reserve(*pivot, worker->records.count, err));
    }
    return gather_part(*pivot, worker, err);
}

/*
 * Whether a record with a new set of counters is of the same run as the one before it. It is when
 * the profiler rotates groups of counters, or when a row was lost.
 */
static bool continues_run(const struct wp_pivot *pivot, size_t index, size_t previous)
{
    const uint64_t *ids = pivot->records.id;
    const uint32_t *processes = pivot->records.process;
    const struct gathered *rows = &pivot->gathered.items[index];
    const struct gathered *rows_before = &pivot->gathered.items[previous];
    if ((processes && processes[index] != processes[previous]) || ids[index] <= ids[previous])
        return false;
    return processes || ids[index] == ids[previous] + 1 ||
           rows->first_counter == rows_before->first_counter ||
           rows->last_counter == rows_before->last_counter;
}

/* Lists the records in the order in which they ran, however the rows were sorted. */
static wp_status sort_by_time(const struct wp_pivot *pivot, struct wp_keyed *moments,
                              struct wp_error *err)
{
    for (uint32_t i = 0; i < pivot->gathered.count; i++) {
        int64_t start_ns = pivot->records.start_ns[i];
        moments[i] =
            (struct wp_keyed){start_ns == WP_NO_TIME && i > 0 ? moments[i - 1].key : start_ns, i};
    }
    WP_TRY_ALLOC(wp_sort_keyed(moments, pivot->gathered.count), err);
    return WP_OK;
}

static bool has_one_set_of_counters(const struct wp_pivot *pivot)
{
    for (size_t i = 1; i < pivot->gathered.count; i++)
        if (pivot->gathered.items[i].signature != pivot->gathered.items->signature)
            return false;
    return true;
}

/* Gives each record its pass. No column names that, but each pass has its own set of counters. */
static wp_status assign_passes(struct wp_pivot *pivot, struct wp_error *err)
{
    pivot->pass_count = 1;
    if (pivot->table->file->role != WP_FILE_MERGED || has_one_set_of_counters(pivot))
        return WP_OK;
    struct wp_keyed *moments = WP_NEW(&pivot->values, struct wp_keyed, pivot->gathered.count);
    WP_TRY_ALLOC(moments, err);
    WP_TRY(sort_by_time(pivot, moments, err));
    for (size_t i = 0; i < pivot->gathered.count; i++) {
        struct gathered *gathered = &pivot->gathered.items[moments[i].index];
        uint32_t id = wp_intern_add(&pivot->signatures, WP_BYTES_OF(gathered->signature));
        WP_TRY_ALLOC(id != WP_NONE, err);
        if (id == pivot->signature_passes.count) {
            uint32_t pass = 0;
            if (i > 0)
                pass = continues_run(pivot, moments[i].index, moments[i - 1].index)
                           ? pivot->gathered.items[moments[i - 1].index].pass
                           : (uint32_t)pivot->pass_count++;
            WP_TRY_ALLOC(WP_PUSH(&pivot->signature_passes, pass), err);
        }
        gathered->pass = pivot->signature_passes.items[id];
    }
    if (pivot->pass_count > WP_MAX_PASSES)
        return wp_fail(err, WP_ERR_LIMIT, "%s:%zu: more passes than the limit of %d",
                       pivot->table->csv->path, pivot->table->csv->header_line, WP_MAX_PASSES);
    return WP_OK;
}

/* Gives each wanted counter of the pass a column. The first pass also names all the others. */
static size_t choose_columns(const struct wp_pivot *pivot, uint32_t number, uint32_t *columns,
                             struct wp_pass_counter *counters, size_t *counter_count)
{
    size_t count = 0;
    memset(columns, 0xff, pivot->counter_names.keys.count * sizeof *columns);
    for (size_t i = 0; i < pivot->gathered.count && count < pivot->counter_names.keys.count; i++) {
        const struct gathered *gathered = &pivot->gathered.items[i];
        for (const struct fragment *fragment = gathered->pass == number ? &gathered->first : NULL;
             fragment; fragment = next_fragment(pivot, fragment)) {
            for (size_t v = 0; v < fragment->count; v++) {
                uint32_t *column = &columns[fragment->tags[v] / 2];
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
static void settle(struct share *share, double *cell, double value)
{
    if (cell && isnan(*cell))
        *cell = value;
    else if (cell && *cell != value && !isnan(value))
        share->conflicts++;
}

static wp_status store_row(struct share *share, const struct gathered *gathered,
                           struct wp_error *err)
{
    const uint32_t *columns = share->columns;
    const struct fragment *first = &gathered->first;
    if (first->count > 0 && first->tags == share->plain_tags && first->next == WP_NONE) {
        WP_TRY(wp_store_set_many(&share->builder, share->plain_columns, first->values, first->count,
                                 err));
        return wp_store_keep_row(&share->builder, err);
    }
    double *row = share->row;
    for (size_t c = 0; c < share->column_count; c++)
        row[c] = NAN;
    double *cell = NULL;
    double sum = 0;
    for (const struct fragment *fragment = first; fragment;
         fragment = next_fragment(share->pivot, fragment)) {
        for (size_t v = 0; v < fragment->count; v++) {
            if (fragment->tags[v] & WP_IS_INSTANCE) {
                share->instances++;
                sum += fragment->values[v];
                continue;
            }
            settle(share, cell, sum);
            cell = &row[columns[fragment->tags[v] / 2]];
            sum = fragment->values[v];
        }
    }
    settle(share, cell, sum);
    bool is_plain = first->next == WP_NONE && first->count == share->column_count;
    for (size_t c = 0; c < share->column_count; c++) {
        is_plain &= !isnan(row[c]);
        WP_TRY(wp_store_set(&share->builder, c, row[c], err));
    }
    for (size_t v = 0; is_plain && v < first->count; v++)
        share->plain_columns[v] = columns[first->tags[v] / 2];
    share->plain_tags = is_plain ? first->tags : share->plain_tags;
    return wp_store_keep_row(&share->builder, err);
}

static wp_status store_share(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    struct share *share = (struct share *)user_data + index;
    const struct wp_pivot *pivot = share->pivot;
    (void)worker;
    share->row = WP_NEW(&share->slabs, double, share->column_count);
    share->plain_columns = WP_NEW(&share->slabs, uint32_t, share->column_count);
    WP_TRY_ALLOC(share->row && share->plain_columns, err);
    WP_TRY(wp_store_begin(&share->builder, &share->store, share->column_count,
                          pivot->state->options->cpu.simd, &share->slabs, err));
    for (size_t i = share->first; i < share->end; i++)
        if (pivot->gathered.items[i].pass == share->pass)
            WP_TRY(store_row(share, &pivot->gathered.items[i], err));
    return wp_store_end(&share->builder, err);
}

/* `whole` says what to store. */
static wp_status store_pass(struct wp_pivot *pivot, struct share whole,
                            struct wp_counter_store *store, struct wp_error *err)
{
    size_t record_count = pivot->gathered.count;
    size_t count = WP_MIN(pivot->state->threads, record_count / RECORDS_FOR_A_THREAD + 1);
    struct share *shares = WP_NEW(&pivot->values, struct share, count);
    WP_TRY_ALLOC(shares, err);
    for (size_t s = 0; s < count; s++) {
        shares[s] = whole;
        shares[s].first = record_count * s / count;
        shares[s].end = record_count * (s + 1) / count;
    }
    wp_status status = wp_parallel_for(count, count, store_share, shares, err);
    for (struct share *share = shares; share < shares + count; share++) {
        if (status == WP_OK)
            status = wp_store_append(store, &share->store, err);
        pivot->conflicts += share->conflicts;
        pivot->instances += share->instances;
        wp_arena_adopt(&pivot->state->profile->arena, &share->slabs);
        wp_store_free(&share->store);
        wp_store_builder_free(&share->builder);
    }
    return status;
}

static wp_status build_pass(struct wp_pivot *pivot, uint32_t number, struct wp_raw_pass *pass,
                            struct wp_error *err)
{
    struct wp_read_state *state = pivot->state;
    size_t count = 0;
    for (size_t i = 0; pivot->pass_count > 1 && i < pivot->gathered.count; i++)
        count += pivot->gathered.items[i].pass == number;
    size_t names = pivot->counter_names.keys.count;
    WP_TRY(pivot->pass_count > 1
               ? wp_dispatches_reserve(&pass->records, count, wp_table_columns(pivot->table), err)
               : wp_dispatches_append(&pass->records, &pivot->records, err));
    struct wp_pass_counter *counters = WP_NEW(&state->scratch, struct wp_pass_counter, names);
    uint32_t *columns = WP_NEW(&state->scratch, uint32_t, names);
    if (pivot->pass_count > 1) {
        pass->name =
            wp_arena_format(&state->profile->arena, "pass %u of %s", number + 1, pass->name);
        pass->role = WP_FILE_PASS;
    }
    WP_TRY(wp_arena_status(&state->profile->arena, err));
    WP_TRY_ALLOC(counters && columns, err);
    pass->counters = counters;
    struct share whole = {
        .pivot = pivot,
        .pass = number,
        .columns = columns,
        .column_count = choose_columns(pivot, number, columns, counters, &pass->counter_count)};
    for (size_t i = 0; i < pivot->gathered.count; i++) {
        const struct gathered *gathered = &pivot->gathered.items[i];
        if (gathered->pass != number)
            continue;
        if (pivot->pass_count > 1) {
            struct identity identity = identity_at(pivot, i);
            put_identity(&pass->records, &identity);
        }
        pass->values_per_record = WP_MAX(pass->values_per_record, gathered->row_count);
    }
    return store_pass(pivot, whole, &pass->store, err);
}

static wp_status run_pivot(struct wp_pivot *pivot, struct wp_error *err)
{
    struct wp_read_state *state = pivot->state;
    WP_TRY(assign_passes(pivot, err));
    for (uint32_t number = 0; number < pivot->pass_count; number++) {
        WP_TRY_ALLOC(WP_PUSH(&state->passes, wp_table_empty_pass(pivot->table)), err);
        WP_TRY(build_pass(pivot, number, &state->passes.items[state->passes.count - 1], err));
    }
    if (pivot->instances > 0)
        WP_TRY(wp_profile_note(state->profile, err, WP_NOTE_REPEATED_COUNTER,
                               "%s has adjacent rows for one counter of one dispatch; they are "
                               "taken as hardware instances, and added.",
                               pivot->table->file->name));
    if (pivot->conflicts == 0)
        return WP_OK;
    return wp_profile_note(state->profile, err, WP_NOTE_REPEATED_COUNTER,
                           "%s gives a dispatch two values for one counter %zu time%s; the "
                           "first is used.",
                           pivot->table->file->name, pivot->conflicts,
                           pivot->conflicts == 1 ? "" : "s");
}

wp_status wp_pivot_finish(struct wp_pivot *pivot, struct wp_error *err)
{
    wp_status status = run_pivot(pivot, err);
    /* The passes point to these names. */
    wp_arena_adopt(&pivot->state->scratch, &pivot->counter_names.storage);
    return status;
}

void wp_pivot_free(struct wp_pivot *pivot)
{
    if (!pivot)
        return;
    wp_arena_free(&pivot->values);
    wp_dispatches_free(&pivot->records);
    free(pivot->gathered.items);
    wp_intern_free(&pivot->identities);
    free(pivot->later_fragments.items);
    wp_intern_free(&pivot->counter_names);
    free(pivot->renumbered.items);
    wp_intern_free(&pivot->signatures);
    free(pivot->signature_passes.items);
    free(pivot);
}
