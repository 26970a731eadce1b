#include "read/sink/batch_flush.h"

#include <math.h>
#include <stdlib.h>

#include "base/block_size.h"
#include "model/counters/counter_name.h"
#include "model/counters/counter_store_build.h"
#include "read/sink/sifted_attributes.h"

enum {
    FULL_BATCH = WP_BLOCK_SIZE(8192),
    MAX_COUNTERS = 65536,
    MAX_CELLS = 1 << 30
};

wp_status wp_read_state_count(struct wp_read_state *state, size_t row, struct wp_span name,
                              double value, struct wp_error *err)
{
    struct wp_open_pass *pass = &state->open;
    name = wp_real_counter_name(name);
    name.size = WP_MIN(name.size, WP_MAX_COUNTER_NAME);
    uint32_t id = wp_intern_add(&pass->counter_names, name);
    if (id == WP_NONE ||
        (id == pass->columns.count && !WP_PUSH(&pass->columns, (struct wp_counter_column){0})))
        return wp_fail_memory(err);
    struct wp_counter_column *column = &pass->columns.items[id];
    if (id >= MAX_COUNTERS || (row + 1) * pass->columns.count > MAX_CELLS)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more than the limit of %d counters or %d values",
                       state->path, MAX_COUNTERS, MAX_CELLS);
    if (!wp_wants_counters(state))
        return WP_OK;
    while (column->count <= row)
        if (!WP_PUSH(column, NAN))
            return wp_fail_memory(err);
    column->items[row] = isnan(column->items[row]) ? value : column->items[row] + value;
    return WP_OK;
}

static wp_status flush_kernels(struct wp_read_state *state, struct wp_batch *batch,
                               struct wp_error *err)
{
    struct wp_dispatches *records = &state->open.records;
    size_t first = records->count;
    if (batch->records.count == 0)
        return WP_OK;
    unsigned columns = WP_CORRELATIONS | (batch->sites.processes.tags.count > 0 ? WP_PROCESSES : 0);
    WP_TRY(wp_dispatches_reserve(records, batch->records.count, columns, err));
    for (size_t i = 0; i < batch->records.count; i++)
        wp_put_record(records, &batch->records.items[i],
                      batch->sites.numbers.items[batch->records.items[i].site]);
    for (size_t i = 0; i < batch->kernel_attributes.count; i++) {
        struct wp_kernel_attributes own = batch->kernel_attributes.items[i];
        uint32_t set = wp_flushed_set(&batch->attributes, own.set);
        if (set == WP_NO_ATTRIBUTES)
            continue;
        if (!records->attributes)
            WP_TRY(wp_dispatches_reserve(records, 0, WP_ATTRIBUTE_SETS, err));
        records->attributes[first + own.record] = set;
    }
    for (size_t i = 0; i < batch->values.count; i++) {
        const struct wp_batch_value *value = &batch->values.items[i];
        if (value->record < batch->records.count)
            WP_TRY(wp_read_state_count(state, first + value->record,
                                       batch->counter_names.keys.items[value->name], value->value,
                                       err));
    }
    return WP_OK;
}

static wp_status number_names(struct wp_read_state *state, struct wp_batch *batch,
                              struct wp_error *err)
{
    while (batch->known_names.count < batch->names.keys.count) {
        struct wp_span name = batch->names.keys.items[batch->known_names.count];
        struct wp_batch_name known = {.call_kind = (uint8_t)wp_call_kind_of(name)};
        WP_TRY(wp_read_state_name(state, name, &known.number, err));
        if (!WP_PUSH(&batch->known_names, known))
            return wp_fail_memory(err);
    }
    while (batch->thread_numbers.count < batch->threads.keys.count) {
        struct wp_thread thread = *(const struct wp_thread *)wp_intern_object(
            &batch->threads, batch->thread_numbers.count);
        thread.rank = wp_flushed_process(&batch->sites, thread.rank);
        uint32_t number = wp_intern_add(&state->profile->activity.threads, WP_BYTES_OF(thread));
        if (number == WP_NONE || !WP_PUSH(&batch->thread_numbers, number))
            return wp_fail_memory(err);
    }
    return WP_OK;
}

static wp_status flush_frames(struct wp_read_state *state, struct wp_batch *batch,
                              struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    while (batch->frame_numbers.count < batch->frame_names.keys.count) {
        uint32_t number = wp_intern_add(&activity->frame_names,
                                        batch->frame_names.keys.items[batch->frame_numbers.count]);
        WP_TRY_ALLOC(number != WP_NONE && WP_PUSH(&batch->frame_numbers, number), err);
    }
    for (size_t i = 0; i < batch->frames.count; i++) {
        struct wp_python_frame *frame = &batch->frames.items[i];
        frame->name = batch->frame_numbers.items[frame->name];
        frame->thread = batch->thread_numbers.items[frame->thread];
    }
    WP_TRY_ALLOC(WP_APPEND(&activity->frames, &batch->frames), err);
    if (activity->frames.count >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more Python frames than the limit of %d",
                       state->path, INT32_MAX);
    return WP_OK;
}

static wp_status flush_activity(struct wp_read_state *state, struct wp_batch *batch,
                                struct wp_error *err)
{
    struct wp_activity *activity = &state->profile->activity;
    WP_TRY(number_names(state, batch, err));
    WP_TRY(flush_frames(state, batch, err));
    for (size_t i = 0; i < batch->memory_events.count; i++) {
        struct wp_memory_event *event = &batch->memory_events.items[i];
        event->thread = batch->thread_numbers.items[event->thread];
    }
    WP_TRY_ALLOC(WP_APPEND(&activity->memory_events, &batch->memory_events), err);
    for (size_t i = 0; i < batch->calls.count; i++) {
        struct wp_call *call = &batch->calls.items[i];
        if (call->kind == WP_CALL_OTHER && !call->has_failed)
            call->kind = batch->known_names.items[call->name].call_kind;
        call->name = batch->known_names.items[call->name].number;
        call->thread = batch->thread_numbers.items[call->thread];
        call->attributes = wp_flushed_set(&batch->attributes, call->attributes);
    }
    for (size_t i = 0; i < batch->scopes.count; i++) {
        struct wp_scope *scope = &batch->scopes.items[i];
        scope->name = batch->known_names.items[scope->name].number;
        scope->thread = batch->thread_numbers.items[scope->thread];
        scope->attributes = wp_flushed_set(&batch->attributes, scope->attributes);
    }
    for (size_t i = 0; i < batch->scope_ids.count; i++)
        batch->scope_ids.items[i].scope += (uint32_t)activity->scopes.count;
    for (size_t i = 0; i < batch->allocations.count; i++) {
        struct wp_allocation *allocation = &batch->allocations.items[i];
        allocation->attributes = wp_flushed_set(&batch->attributes, allocation->attributes);
    }
    for (size_t i = 0; i < batch->copies.count; i++) {
        const struct wp_batch_copy *found = &batch->copies.items[i];
        struct wp_copy copy = {.start_ns = found->event.start_ns,
                               .end_ns = found->event.end_ns,
                               .bytes = found->bytes,
                               .kind = found->kind,
                               .call = WP_NONE,
                               .range_stack = WP_NONE,
                               .scope = WP_NONE,
                               .attributes = wp_flushed_set(&batch->attributes, found->attributes),
                               .is_pinned = found->event.is_pinned};
        WP_TRY(wp_read_state_queue(state, found->event.gpu, found->event.stream, &copy.queue, err));
        if (!WP_PUSH(&activity->copies, copy) ||
            !WP_PUSH(&state->copy_correlations, found->event.correlation) ||
            !WP_PUSH(&state->copy_processes,
                     wp_flushed_process(&batch->sites, found->event.process_index)))
            return wp_fail_memory(err);
    }
    for (size_t i = 0; i < batch->hints.count; i++)
        batch->hints.items[i].process =
            wp_flushed_process(&batch->sites, batch->hints.items[i].process);
    if (!WP_APPEND(&activity->calls, &batch->calls) ||
        !WP_APPEND(&state->call_correlations, &batch->call_correlations) ||
        !WP_APPEND(&activity->scopes, &batch->scopes) ||
        !WP_APPEND(&state->scope_ids, &batch->scope_ids) ||
        !WP_APPEND(&activity->allocations, &batch->allocations) ||
        !WP_APPEND(&state->hints, &batch->hints))
        return wp_fail_memory(err);
    if (wp_activity_count(activity) >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more events than the limit of %d", state->path,
                       INT32_MAX);
    return WP_OK;
}

static wp_status flush_attribute_sets(struct wp_read_state *state, struct wp_batch *batch,
                                      struct wp_error *err)
{
    return wp_batch_attributes_flush(&batch->attributes, state->options->attributes,
                                     &state->profile->attributes, err);
}

wp_status wp_flush_attributes(struct wp_read_state *state, uint32_t *set, struct wp_error *err)
{
    uint32_t own = wp_batch_attributes_take(&state->batch.attributes);
    WP_TRY(flush_attribute_sets(state, &state->batch, err));
    *set = wp_flushed_set(&state->batch.attributes, own);
    return WP_OK;
}

wp_status wp_flush_batch(struct wp_read_state *state, struct wp_batch *batch, struct wp_error *err)
{
    if (batch->failed || batch->scratch.failed)
        return wp_fail_memory(err);
    if (batch->has_long_name)
        return wp_fail(err, WP_ERR_LIMIT, "%s: a name is longer than the limit of %d MiB",
                       state->path, WP_MAX_KERNEL_NAME >> 20);
    WP_TRY(wp_read_state_number_sites(state, &batch->sites, err));
    if (state->sieve) {
        WP_TRY(wp_sift_kernels(state, batch, err));
        WP_TRY(number_names(state, batch, err));
        WP_TRY(wp_sift_attributes(state, batch, err));
    }
    WP_TRY(flush_attribute_sets(state, batch, err));
    WP_TRY(flush_kernels(state, batch, err));
    if (state->stops_at_first_kernels && state->open.records.count > 0)
        return wp_fail(err, WP_ERR_ENOUGH, "%s was read as far as its first kernels", state->path);
    struct wp_read_state_mark mark = wp_read_state_mark(state);
    WP_TRY(flush_activity(state, batch, err));
    if (state->sieve)
        WP_TRY(wp_sift_activity(state, mark, err));
    state->open.untimed += batch->untimed;
    /* The last counters may still be waiting for their kernel. */
    size_t waiting = 0;
    for (size_t i = 0; i < batch->values.count; i++) {
        struct wp_batch_value value = batch->values.items[i];
        if (value.record == batch->records.count)
            batch->values.items[waiting++] = (struct wp_batch_value){value.value, 0, value.name};
    }
    wp_batch_empty(batch);
    batch->values.count = waiting;
    return WP_OK;
}

wp_status wp_flush_batch_if_full(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_batch *batch = &state->batch;
    size_t count = batch->records.count + (batch->records.count > 0 ? batch->values.count : 0) +
                   batch->calls.count + batch->scopes.count + batch->copies.count;
    return count >= FULL_BATCH || batch->failed || batch->has_long_name
               ? wp_flush_batch(state, batch, err)
               : WP_OK;
}

static wp_status fill_store(const struct wp_open_pass *open, struct wp_store_builder *builder,
                            struct wp_error *err)
{
    for (size_t row = 0; row < open->records.count; row++) {
        for (size_t c = 0; c < open->columns.count; c++) {
            const struct wp_counter_column *column = &open->columns.items[c];
            WP_TRY(wp_store_set(builder, c, row < column->count ? column->items[row] : NAN, err));
        }
        WP_TRY(wp_store_keep_row(builder, err));
    }
    return wp_store_end(builder, err);
}

static wp_status store_counters(struct wp_read_state *state, struct wp_raw_pass *pass,
                                struct wp_error *err)
{
    const struct wp_open_pass *open = &state->open;
    size_t count = open->columns.count;
    bool is_wanted = wp_wants_counters(state);
    struct wp_pass_counter *counters = WP_NEW(&state->scratch, struct wp_pass_counter, count);
    WP_TRY_ALLOC(counters, err);
    for (uint32_t c = 0; c < count; c++)
        counters[c] = (struct wp_pass_counter){
            wp_arena_text(&state->scratch, open->counter_names.keys.items[c]),
            is_wanted ? c : WP_NONE};
    WP_TRY(wp_arena_status(&state->scratch, err));
    pass->counters = counters;
    pass->counter_count = pass->values_per_record = count;
    if (!is_wanted || count == 0)
        return WP_OK;
    struct wp_store_builder builder = {0};
    wp_status status = wp_store_begin(&builder, &pass->store, count, state->options->cpu.simd,
                                      &state->profile->arena, err);
    if (status == WP_OK)
        status = fill_store(open, &builder, err);
    wp_store_builder_free(&builder);
    return status;
}

static wp_status add_pass(struct wp_read_state *state, const char *name, struct wp_error *err)
{
    struct wp_open_pass *open = &state->open;
    struct wp_raw_pass added = {
        .name = name,
        .role = open->columns.count > 0 ? WP_FILE_PASS : WP_FILE_TRACE,
        .has_gpus = wp_queue_at(state->profile, open->records.queue[0])->gpu != WP_NONE,
        .has_grids =
            wp_launch_config_at(state->profile, open->records.config[0])->grid != WP_NO_GRID,
        .has_times = true,
        .has_own_ids = open->records.id[0] != WP_NO_ID};
    if (!added.has_own_ids)
        WP_TRY(wp_number_by_start(&open->records, err));
    if (!WP_PUSH(&state->passes, added))
        return wp_fail_memory(err);
    struct wp_raw_pass *pass = &state->passes.items[state->passes.count - 1];
    WP_TRY(store_counters(state, pass, err));
    return wp_dispatches_append(&pass->records, &open->records, err);
}

wp_status wp_read_state_end_pass(struct wp_read_state *state, const char *name,
                                 struct wp_error *err)
{
    struct wp_open_pass *open = &state->open;
    WP_TRY(wp_flush_batch(state, &state->batch, err));
    if (open->records.count > 0)
        WP_TRY(add_pass(state, name, err));
    if (open->untimed > 0)
        WP_TRY(wp_profile_note(state->profile, err, WP_NOTE_UNUSABLE_TIMES,
                               "%s: %zu calls, copies or ranges were left out, as their times are "
                               "empty, reversed, or rounded as a spreadsheet leaves them.",
                               name, open->untimed));
    wp_open_pass_free(open);
    return WP_OK;
}
