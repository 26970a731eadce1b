#include "read/processes/split.h"

#include <stdlib.h>

#include "base/id_map.h"
#include "base/order.h"
#include "model/counters/counter_store_build.h"

enum {
    ROWS_AT_A_TIME = 64
};

/* The tables of a profile whose numbers events hold. */
enum table {
    LAUNCH_CONFIGS,
    QUEUES,
    NAMES,
    FRAME_NAMES,
    THREADS,
    ATTRIBUTE_SETS,
};

struct splitter {
    const struct wp_read_state *whole;
    const struct wp_owners *owners;
    struct wp_read_state *parts;
    struct wp_id_map *numbers; /* for each part: from a table and the whole's number to its own */
    struct wp_store_builder builder;
    WP_ARRAY(double) values;
    bool failed;
};

/* Adds an entry of the whole's table to the part's. Returns WP_NONE when memory runs out. */
static uint32_t copy_entry(const struct wp_profile *whole, struct wp_profile *part,
                           enum table table, uint32_t number)
{
    if (table == LAUNCH_CONFIGS) {
        struct wp_launch_config launch = *wp_launch_config_at(whole, number);
        launch.kernel = wp_intern_add(&part->kernels, whole->kernels.keys.items[launch.kernel]);
        return launch.kernel == WP_NONE ? WP_NONE
                                        : wp_intern_add(&part->launch_configs, WP_BYTES_OF(launch));
    }
    if (table == QUEUES)
        return wp_intern_add(&part->queues, whole->queues.keys.items[number]);
    if (table == NAMES)
        return wp_intern_add(&part->activity.names, whole->activity.names.keys.items[number]);
    if (table == FRAME_NAMES)
        return wp_intern_add(&part->activity.frame_names,
                             whole->activity.frame_names.keys.items[number]);
    if (table == THREADS)
        return wp_intern_add(&part->activity.threads, whole->activity.threads.keys.items[number]);
    struct wp_error ignored;
    wp_status status =
        wp_attributes_copy(&part->attributes, &whole->attributes, number, &number, &ignored);
    return status == WP_OK ? number : WP_NONE;
}

/* Returns a part's number for an entry of one of the whole's tables. */
static uint32_t own(struct splitter *splitter, uint32_t owner, enum table table, uint32_t number)
{
    uint64_t key = (uint64_t)table << 32 | number;
    uint32_t found = wp_id_map_find(&splitter->numbers[owner], key);
    if (found != WP_NONE)
        return found;
    found = copy_entry(splitter->whole->profile, splitter->parts[owner].profile, table, number);
    splitter->failed |= found == WP_NONE || !wp_id_map_add(&splitter->numbers[owner], key, found);
    return found;
}

static wp_status copy_records(struct splitter *splitter, const struct wp_dispatches *from,
                              uint32_t owner, const uint32_t *rows, size_t count,
                              struct wp_dispatches *to, struct wp_error *err)
{
    unsigned columns =
        (from->correlation ? WP_CORRELATIONS : 0U) | (from->attributes ? WP_ATTRIBUTE_SETS : 0U);
    WP_TRY(wp_dispatches_reserve(to, count, columns, err));
    for (const uint32_t *row = rows; row < rows + count; row++) {
        struct wp_record record = {.id = from->id[*row],
                                   .correlation =
                                       from->correlation ? from->correlation[*row] : WP_NO_ID,
                                   .start_ns = from->start_ns[*row],
                                   .duration_ns = from->duration_ns[*row]};
        if (from->attributes)
            to->attributes[to->count] =
                own(splitter, owner, ATTRIBUTE_SETS, from->attributes[*row]);
        wp_put_record(to, &record,
                      (struct wp_site_numbers){
                          .config = own(splitter, owner, LAUNCH_CONFIGS, from->config[*row]),
                          .queue = own(splitter, owner, QUEUES, from->queue[*row])});
    }
    return splitter->failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status copy_counters(struct splitter *splitter, const struct wp_counter_store *from,
                               const uint32_t *rows, size_t count, struct wp_error *err)
{
    WP_TRY_ALLOC(WP_RESERVE(&splitter->values, ROWS_AT_A_TIME * from->column_count), err);
    double *values = splitter->values.items;
    for (size_t first = 0; first < count; first += ROWS_AT_A_TIME) {
        size_t taken = WP_MIN(count - first, ROWS_AT_A_TIME);
        for (size_t c = 0; c < from->column_count; c++)
            wp_store_gather(from, c, rows + first, taken, values + c * ROWS_AT_A_TIME);
        for (size_t r = 0; r < taken; r++) {
            for (size_t c = 0; c < from->column_count; c++)
                WP_TRY(wp_store_set(&splitter->builder, c, values[c * ROWS_AT_A_TIME + r], err));
            WP_TRY(wp_store_keep_row(&splitter->builder, err));
        }
    }
    return wp_store_end(&splitter->builder, err);
}

/* Gives a process its rows of a pass. With none, the pass still shows that it lacks them. */
static wp_status add_pass(struct splitter *splitter, const struct wp_raw_pass *from, uint32_t owner,
                          const uint32_t *rows, size_t count, struct wp_error *err)
{
    struct wp_read_state *part = &splitter->parts[owner];
    struct wp_raw_pass empty = *from;
    empty.records = (struct wp_dispatches){0};
    empty.store = (struct wp_counter_store){0};
    if (count > 0 && from->records.process[rows[0]] != WP_UNKNOWN_PROCESS)
        empty.process = wp_process_at(&splitter->whole->processes, from->records.process[rows[0]]);
    WP_TRY_ALLOC(WP_PUSH(&part->passes, empty), err);
    struct wp_raw_pass *pass = &part->passes.items[part->passes.count - 1];
    WP_TRY(copy_records(splitter, &from->records, owner, rows, count, &pass->records, err));
    /* Ids that were made up for the whole file would seem to have holes. */
    if (!pass->has_own_ids && pass->has_times && !part->is_workload)
        WP_TRY(wp_number_by_start(&pass->records, err));
    if (from->store.column_count == 0 || count == 0)
        return WP_OK;
    WP_TRY(wp_store_begin(&splitter->builder, &pass->store, from->store.column_count,
                          part->options->cpu.simd, &part->profile->arena, err));
    return copy_counters(splitter, &from->store, rows, count, err);
}

static wp_status split_pass(struct splitter *splitter, size_t number, struct wp_arena *scratch,
                            struct wp_error *err)
{
    const struct wp_raw_pass *pass = &splitter->whole->passes.items[number];
    const uint32_t *owners = splitter->owners->of_records[number];
    size_t count = splitter->owners->count;
    uint32_t *rows = WP_NEW(scratch, uint32_t, pass->records.count);
    size_t *ends = WP_NEW(scratch, size_t, count + 1);
    WP_TRY_ALLOC(rows && ends, err);
    /* A counting sort leaves the rows of each owner together, and in their order. */
    for (size_t r = 0; r < pass->records.count; r++)
        ends[owners[r] + 1]++;
    for (size_t owner = 1; owner < count; owner++)
        ends[owner] += ends[owner - 1];
    for (uint32_t r = 0; r < pass->records.count; r++)
        rows[ends[owners[r]]++] = r;
    for (uint32_t owner = 0; owner < count; owner++) {
        size_t first = owner > 0 ? ends[owner - 1] : 0;
        WP_TRY(add_pass(splitter, pass, owner, rows + first, ends[owner] - first, err));
    }
    return WP_OK;
}

static void split_calls(struct splitter *splitter)
{
    const struct wp_read_state *whole = splitter->whole;
    for (size_t i = 0; i < whole->profile->activity.calls.count && !splitter->failed; i++) {
        struct wp_call call = whole->profile->activity.calls.items[i];
        uint32_t owner = splitter->owners->of_threads[call.thread];
        if (owner == WP_NONE)
            continue;
        struct wp_read_state *part = &splitter->parts[owner];
        call.name = own(splitter, owner, NAMES, call.name);
        call.thread = own(splitter, owner, THREADS, call.thread);
        call.attributes = own(splitter, owner, ATTRIBUTE_SETS, call.attributes);
        splitter->failed |= !WP_PUSH(&part->profile->activity.calls, call) ||
                            !WP_PUSH(&part->call_correlations, whole->call_correlations.items[i]);
    }
}

static void split_scopes(struct splitter *splitter)
{
    const struct wp_read_state *whole = splitter->whole;
    for (size_t i = 0, next = 0; i < whole->profile->activity.scopes.count && !splitter->failed;
         i++) {
        struct wp_scope scope = whole->profile->activity.scopes.items[i];
        bool has_id = next < whole->scope_ids.count && whole->scope_ids.items[next].scope == i;
        struct wp_scope_id id = has_id ? whole->scope_ids.items[next++] : (struct wp_scope_id){0};
        uint32_t owner = splitter->owners->of_threads[scope.thread];
        if (owner == WP_NONE)
            continue;
        struct wp_read_state *part = &splitter->parts[owner];
        id.scope = (uint32_t)part->profile->activity.scopes.count;
        scope.name = own(splitter, owner, NAMES, scope.name);
        scope.thread = own(splitter, owner, THREADS, scope.thread);
        scope.attributes = own(splitter, owner, ATTRIBUTE_SETS, scope.attributes);
        splitter->failed |= !WP_PUSH(&part->profile->activity.scopes, scope) ||
                            (has_id && !WP_PUSH(&part->scope_ids, id));
    }
}

static void split_frames(struct splitter *splitter)
{
    const struct wp_activity *whole = &splitter->whole->profile->activity;
    for (size_t i = 0; i < whole->frames.count && !splitter->failed; i++) {
        struct wp_python_frame frame = whole->frames.items[i];
        uint32_t owner = splitter->owners->of_threads[frame.thread];
        if (owner == WP_NONE)
            continue;
        frame.name = own(splitter, owner, FRAME_NAMES, frame.name);
        frame.thread = own(splitter, owner, THREADS, frame.thread);
        splitter->failed |= !WP_PUSH(&splitter->parts[owner].profile->activity.frames, frame);
    }
}

static void split_memory_events(struct splitter *splitter)
{
    const struct wp_activity *whole = &splitter->whole->profile->activity;
    for (size_t i = 0; i < whole->memory_events.count && !splitter->failed; i++) {
        struct wp_memory_event event = whole->memory_events.items[i];
        uint32_t owner = splitter->owners->of_threads[event.thread];
        if (owner == WP_NONE)
            continue;
        event.thread = own(splitter, owner, THREADS, event.thread);
        splitter->failed |=
            !WP_PUSH(&splitter->parts[owner].profile->activity.memory_events, event);
    }
}

static void split_copies(struct splitter *splitter)
{
    const struct wp_read_state *whole = splitter->whole;
    for (size_t i = 0; i < whole->profile->activity.copies.count && !splitter->failed; i++) {
        struct wp_copy copy = whole->profile->activity.copies.items[i];
        uint32_t owner = splitter->owners->of_copies[i];
        if (owner == WP_NONE)
            continue;
        struct wp_read_state *part = &splitter->parts[owner];
        copy.queue = own(splitter, owner, QUEUES, copy.queue);
        copy.attributes = own(splitter, owner, ATTRIBUTE_SETS, copy.attributes);
        splitter->failed |= !WP_PUSH(&part->profile->activity.copies, copy) ||
                            !WP_PUSH(&part->copy_correlations, whole->copy_correlations.items[i]) ||
                            !WP_PUSH(&part->copy_processes, WP_UNKNOWN_PROCESS);
    }
}

static void split_other_events(struct splitter *splitter)
{
    const struct wp_read_state *whole = splitter->whole;
    const struct wp_activity *activity = &whole->profile->activity;
    for (size_t i = 0; i < whole->hints.count; i++) {
        uint32_t owner = splitter->owners->of_hints[i];
        splitter->failed |=
            owner != WP_NONE && !WP_PUSH(&splitter->parts[owner].hints, whole->hints.items[i]);
    }
    /* Allocations are counted for the whole job, so it does not matter which process has them. */
    for (size_t i = 0; i < activity->allocations.count; i++) {
        struct wp_allocation allocation = activity->allocations.items[i];
        allocation.attributes = own(splitter, 0, ATTRIBUTE_SETS, allocation.attributes);
        splitter->failed |= !WP_PUSH(&splitter->parts->profile->activity.allocations, allocation);
    }
}

/* Gives a part what holds for the whole reading. */
static wp_status begin_part(const struct wp_read_state *whole, const struct wp_process_tag *tag,
                            struct wp_read_state *part, struct wp_error *err)
{
    *part = (struct wp_read_state){.options = whole->options,
                                   .counters = whole->counters,
                                   .threads = whole->threads,
                                   .is_workload = whole->is_workload,
                                   .is_sampled = whole->is_sampled,
                                   .wants_activity = whole->wants_activity,
                                   .sieve = whole->sieve,
                                   .path = whole->path,
                                   .only_process = tag,
                                   .gpus_are_ordinals = whole->gpus_are_ordinals,
                                   .lists_only_used_gpus = whole->lists_only_used_gpus,
                                   .has_no_timeline = whole->has_no_timeline};
    WP_TRY(wp_profile_new(&part->profile, err));
    struct wp_profile *profile = part->profile;
    profile->format = whole->profile->format;
    profile->counts_vgprs_in_fours = whole->profile->counts_vgprs_in_fours;
    profile->may_swap_sizes = whole->profile->may_swap_sizes;
    profile->has_static_lds_only = whole->profile->has_static_lds_only;
    profile->system = wp_system_without_facts(&whole->profile->system);
    WP_TRY(wp_read_state_fact(part, "hostname", tag->host, err));
    for (size_t i = 0; i < whole->profile->system.facts.count; i++) {
        const struct wp_system_fact *fact = &whole->profile->system.facts.items[i];
        WP_TRY(wp_read_state_fact(part, fact->key, wp_span_of(fact->value), err));
    }
    WP_TRY_ALLOC(WP_APPEND(&part->agents, &whole->agents), err);
    return WP_OK;
}

static wp_status split_all(struct splitter *splitter, struct wp_arena *scratch,
                           struct wp_error *err)
{
    const struct wp_read_state *whole = splitter->whole;
    for (size_t i = 0; i < splitter->owners->count; i++)
        WP_TRY(begin_part(whole, splitter->owners->tags[i], &splitter->parts[i], err));
    for (size_t p = 0; p < whole->passes.count; p++)
        WP_TRY(split_pass(splitter, p, scratch, err));
    split_calls(splitter);
    split_scopes(splitter);
    split_frames(splitter);
    split_memory_events(splitter);
    split_copies(splitter);
    split_other_events(splitter);
    return splitter->failed ? wp_fail_memory(err) : WP_OK;
}

wp_status wp_split_state(const struct wp_read_state *whole, const struct wp_owners *owners,
                         struct wp_read_state *parts, struct wp_error *err)
{
    struct wp_arena scratch = {0};
    struct splitter splitter = {.whole = whole,
                                .owners = owners,
                                .parts = parts,
                                .numbers = WP_NEW(&scratch, struct wp_id_map, owners->count)};
    wp_status status = splitter.numbers ? split_all(&splitter, &scratch, err) : wp_fail_memory(err);
    for (size_t i = 0; splitter.numbers && i < owners->count; i++)
        wp_id_map_free(&splitter.numbers[i]);
    wp_store_builder_free(&splitter.builder);
    free(splitter.values.items);
    wp_arena_free(&scratch);
    return status;
}
