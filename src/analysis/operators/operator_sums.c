#include "analysis/operators/operator_sums.h"

/* What a rank has beside its rows. */
struct rank_totals {
    struct wp_operator_coverage coverage;
    size_t call_count, row_count, served_count;
    bool has_pytorch_names;
};

static void carry_totals(struct wp_digest_stream *stream, struct rank_totals *totals)
{
    wp_carry_bool(stream, &totals->coverage.has_operators);
    wp_carry_bool(stream, &totals->coverage.has_calls);
    wp_carry_doubles(stream, totals->coverage.orphan_ns, WP_ORPHAN_CAUSES);
    wp_carry_bool(stream, &totals->has_pytorch_names);
    WP_CARRY_BELOW(stream, totals->call_count, WP_NONE);
    WP_CARRY_BELOW(stream, totals->row_count, stream->rest.size + 1);
    WP_CARRY_BELOW(stream, totals->served_count, stream->rest.size + 1);
}

static void carry_key(struct wp_digest_stream *stream, struct wp_row_key *key)
{
    wp_carry_double(stream, &key->flops);
    wp_carry_double(stream, &key->bytes);
    wp_carry_text(stream, &key->name);
    wp_carry_text(stream, &key->dims);
    wp_carry_text(stream, &key->types);
    wp_carry_text(stream, &key->detail);
    wp_carry_kernel(stream, &key->kernel, key->name != NULL);
    WP_CARRY_BELOW(stream, key->part, WP_PART_HOST_COPY + 1);
    WP_CARRY_BELOW(stream, key->basis, WP_COST_EXACT + 1);
    wp_carry_bool(stream, &key->is_orphan);
}

/* Leaves out what finishing gives. */
static void carry_row(struct wp_digest_stream *stream, struct wp_operator_row *row)
{
    double *const numbers[] = {
        &row->calls,           &row->launches,        &row->gpu_ns,
        &row->copy_ns,         &row->flops,           &row->bytes,
        &row->whole_calls,     &row->longest_call_ns, &row->longest_kernel_ns,
        &row->facts.num_warps, &row->facts.num_stages};
    for (size_t i = 0; i < WP_COUNT(numbers); i++)
        wp_carry_double(stream, numbers[i]);
    carry_key(stream, &row->key);
    row->input_dims = row->key.dims;
    row->input_types = row->key.types;
    wp_carry_text(stream, &row->name);
    row->scope = wp_carry_below(stream, row->scope != WP_NONE, 2) ? 0 : WP_NONE;
    wp_carry_kernel(stream, &row->kernel, true);
    WP_CARRY_BELOW(stream, row->part, WP_PART_HOST_COPY + 1);
    wp_carry_text(stream, &row->facts.collective);
    wp_carry_text(stream, &row->facts.kernel_file);
    wp_carry_text(stream, &row->facts.kernel_kwargs);
    wp_carry_cost(stream, &row->cost);
    wp_carry_bool(stream, &row->is_elsewhere);
    wp_require(stream, row->name && row->gpu_ns >= 0);
}

static void carry_served(struct wp_digest_stream *stream, struct wp_served_time *served,
                         size_t row_count)
{
    wp_carry_kernel(stream, &served->kernel, false);
    WP_CARRY_BELOW(stream, served->row, row_count);
    wp_carry_double(stream, &served->time_ns);
    WP_CARRY_BELOW(stream, served->last, WP_NONE);
    wp_require(stream, served->time_ns >= 0);
}

/* The rows go in the order in which they began, which settles ties in the job too. */
static void write_all(const struct wp_operators *operators, const uint32_t *places,
                      const wp_served_times *served, struct wp_digest_stream *stream)
{
    struct rank_totals totals = {operators->coverage, operators->call_count, operators->count,
                                 served->count,
                                 wp_has_pytorch_names(operators->selection->profile)};
    carry_totals(stream, &totals);
    for (size_t i = 0; i < operators->count; i++) {
        struct wp_operator_row row = operators->rows[places[i]];
        carry_row(stream, &row);
    }
    for (size_t i = 0; i < served->count; i++) {
        struct wp_served_time own = served->items[i];
        own.row = operators->rows[own.row].number;
        carry_served(stream, &own, operators->count);
    }
}

wp_status wp_write_operators(const struct wp_operators *operators, struct wp_digest_stream *stream,
                             struct wp_error *err)
{
    struct wp_arena scratch = {0};
    struct wp_served_sums served = {0};
    const uint32_t *places = wp_places_of_rows(operators, &scratch);
    wp_status status =
        places ? wp_add_served_dispatches(&served, operators, NULL, err) : wp_fail_memory(err);
    if (places && status == WP_OK)
        write_all(operators, places, &served.times, stream);
    wp_served_sums_free(&served);
    wp_arena_free(&scratch);
    return status;
}

wp_status wp_add_operators(struct wp_operator_sums *sums, struct wp_digest_stream *stream,
                           struct wp_error *err)
{
    struct rank_totals totals = {0};
    carry_totals(stream, &totals);
    uint32_t *numbers = WP_NEW(stream->arena, uint32_t, totals.row_count);
    WP_TRY_ALLOC(numbers, err);
    for (size_t i = 0; i < totals.row_count; i++) {
        struct wp_operator_row row = {0};
        carry_row(stream, &row);
        WP_TRY(wp_digest_stream_status(stream, err));
        WP_TRY(wp_add_to_row(&sums->rows, &row, &numbers[i], err));
    }
    for (size_t i = 0; i < totals.served_count; i++) {
        struct wp_served_time own = {0};
        carry_served(stream, &own, totals.row_count);
        WP_TRY(wp_digest_stream_status(stream, err));
        own.row = numbers[own.row];
        own.last += (uint64_t)sums->rank_count << 32;
        WP_TRY(wp_add_served_time(&sums->served, own, err));
    }
    sums->coverage.has_operators |= totals.coverage.has_operators;
    sums->coverage.has_calls |= totals.coverage.has_calls;
    for (size_t cause = 0; cause < WP_ORPHAN_CAUSES; cause++)
        sums->coverage.orphan_ns[cause] += totals.coverage.orphan_ns[cause];
    sums->has_pytorch_names |= totals.has_pytorch_names;
    sums->call_count += totals.call_count;
    sums->rank_count++;
    return WP_OK;
}

wp_status wp_finish_operators(const struct wp_operator_sums *sums,
                              const struct wp_selection *selection, const struct wp_device *device,
                              struct wp_arena *arena, struct wp_operators *operators,
                              struct wp_error *err)
{
    size_t count = sums->served.times.count;
    wp_served_times *served = WP_NEW(arena, wp_served_times, 1);
    WP_TRY_ALLOC(served, err);
    *served = (wp_served_times){WP_NEW(arena, struct wp_served_time, count), count, count};
    *operators = (struct wp_operators){.selection = selection,
                                       .coverage = sums->coverage,
                                       .peaks = wp_peaks_of(device),
                                       .call_count = sums->call_count,
                                       .served = served,
                                       .has_pytorch_names = sums->has_pytorch_names};
    WP_TRY(wp_finish_rows(&sums->rows, arena, operators, err));
    const uint32_t *places = wp_places_of_rows(operators, arena);
    WP_TRY_ALLOC(places && served->items, err);
    for (size_t i = 0; i < count; i++) {
        served->items[i] = sums->served.times.items[i];
        served->items[i].row = places[served->items[i].row];
    }
    return WP_OK;
}

void wp_operator_sums_free(struct wp_operator_sums *sums)
{
    wp_row_sums_free(&sums->rows);
    wp_served_sums_free(&sums->served);
}
