#include "read/formats/waveprof/exported.h"

#include <stdlib.h>

#include "base/json/json.h"
#include "base/order.h"
#include "base/text/number.h"
#include "model/activity_words.h"
#include "model/profile_merge.h"
#include "read/link/link.h"
#include "read/link/link_lost.h"
#include "read/sink/batch_flush.h"

enum {
    NEWEST_SCHEMA = 1
};

struct wp_exported_dispatch {
    int64_t key; /* its number in the export */

    struct wp_record record;
    struct wp_site_numbers site;
    struct wp_totals totals;
    uint64_t scope_id;
    uint32_t rank; /* an index into the ranks */
    uint32_t attributes;
};

_Static_assert(offsetof(struct wp_exported_dispatch, key) == 0,
               "wp_order_of sorts by the first member");

wp_status wp_fail_exported(const struct wp_exported *exported, const char *fault,
                           struct wp_error *err)
{
    return wp_fail(err, WP_ERR_FORMAT, "%s: the export is damaged: %s", exported->file->path,
                   fault);
}

static struct wp_span text_at(const struct wp_exported_row *row, size_t column)
{
    if (row->stored)
        return wp_db_text(row->stored, column);
    struct wp_span value = row->values[column];
    return value.size == 0 || wp_span_is(value, "null") ? wp_span_of("")
                                                        : wp_json_text(value, row->scratch);
}

/* Returns UINT64_MAX if the column holds no unsigned integer. */
static uint64_t uint_at(const struct wp_exported_row *row, size_t column)
{
    if (row->stored)
        return wp_db_uint(row->stored, column, UINT64_MAX);
    return row->values[column].size > 0 ? wp_json_uint(row->values[column], UINT64_MAX)
                                        : UINT64_MAX;
}

static uint32_t uint32_at(const struct wp_exported_row *row, size_t column)
{
    return wp_narrow(uint_at(row, column));
}

static double real_at(const struct wp_exported_row *row, size_t column)
{
    double real;
    if (row->stored)
        return wp_db_real(row->stored, column);
    return wp_parse_real(text_at(row, column), ',', &real) == WP_PARSED && isfinite(real) ? real
                                                                                          : NAN;
}

static double length_at(const struct wp_exported_row *row, size_t column)
{
    double length = real_at(row, column);
    return length >= 0 && length < (double)WP_LATEST_NS ? length : NAN;
}

static int64_t time_at(const struct wp_exported_row *row, size_t column)
{
    uint64_t size = uint_at(row, column);
    if (size != UINT64_MAX)
        return wp_time_from(size);
    struct wp_span text = text_at(row, column);
    return wp_span_take_prefix(&text, "-") && wp_parse_digits(text, &size) &&
                   size < (uint64_t)WP_LATEST_NS
               ? -(int64_t)size
               : WP_NO_TIME;
}

/* Returns the index of a word. The first word stands for any that a later release has added. */
static unsigned kind_at(const struct wp_exported_row *row, size_t column, const char *const *words)
{
    struct wp_span text = text_at(row, column);
    for (unsigned i = 0; words[i]; i++)
        if (wp_span_is(text, words[i]))
            return i;
    return 0;
}

/* Copies a column's text into the profile's arena. */
static const char *kept_text(const struct wp_exported *exported, const struct wp_exported_row *row,
                             size_t column)
{
    return wp_arena_text(&exported->profile->arena, text_at(row, column));
}

static wp_status take_gpu_ids(struct wp_profile *profile, struct wp_span list, struct wp_error *err)
{
    uint32_t *ids = WP_NEW(&profile->arena, uint32_t, list.size / 2 + 1);
    WP_TRY_ALLOC(ids, err);
    uint64_t id;
    profile->gpus_of_host = 0;
    for (struct wp_span word; wp_span_next_word(&list, " ", &word);)
        ids[profile->gpus_of_host++] = wp_parse_digits(word, &id) ? wp_narrow(id) : WP_NONE;
    profile->gpu_ids = profile->gpus_of_host > 0 ? ids : NULL;
    return WP_OK;
}

static wp_status take_gpu_models(struct wp_exported *exported, struct wp_span list,
                                 struct wp_error *err)
{
    struct wp_profile *profile = exported->profile;
    for (struct wp_span item; wp_span_next_word(&list, ";", &item);) {
        struct wp_span word;
        uint64_t place[2];
        for (size_t i = 0; i < WP_COUNT(place); i++)
            if (!wp_span_next_word(&item, ",", &word) || !wp_parse_digits(word, &place[i]))
                return wp_fail_exported(exported, "its list of GPU models is damaged", err);
        struct wp_used_gpu used = {.rank = wp_narrow(place[0]), .gpu = wp_narrow(place[1])};
        WP_TRY_ALLOC(WP_PUSH(&profile->used_gpus, used), err);
        struct wp_system *system = &profile->used_gpus.items[profile->used_gpus.count - 1].system;
        for (size_t k = 0; k < WP_MODEL_FACTS && wp_span_next_word(&item, ",", &word); k++)
            if (!wp_span_is(word, WP_NO_MODEL_FACT))
                WP_TRY(wp_system_add_fact(system, wp_span_of(wp_model_facts[k]), word,
                                          &profile->arena, err));
        if (wp_system_fact(system, "gpu_arch")[0])
            continue;
        WP_TRY(wp_system_add_fact(system, wp_span_of("gpu_vendor"), wp_span_of("other"),
                                  &profile->arena, err));
        WP_TRY(wp_system_add_fact(system, wp_span_of("gpu_model"), wp_span_of("other device"),
                                  &profile->arena, err));
    }
    return WP_OK;
}

static wp_status add_property(struct wp_exported *exported, const struct wp_exported_row *row,
                              struct wp_error *err)
{
    struct wp_profile *profile = exported->profile;
    const char *key = kept_text(exported, row, 0);
    uint64_t number = uint_at(row, 1);
    WP_TRY(wp_arena_status(&profile->arena, err));
    if (strcmp(key, "schema_version") == 0) {
        if (number != UINT64_MAX && number > NEWEST_SCHEMA)
            return wp_fail(err, WP_ERR_FORMAT,
                           "%s is an export of version %.*s, and this waveprof reads up to version "
                           "%d; update waveprof",
                           exported->file->path, WP_SPAN_BRIEF(text_at(row, 1)), NEWEST_SCHEMA);
        exported->has_version = number >= 1 && number <= NEWEST_SCHEMA;
    }
    exported->is_filtered |= strcmp(key, "is_filtered") == 0 && number == 1;
    profile->is_workload |= strcmp(key, "is_workload") == 0 && number == 1;
    profile->counts_vgprs_in_fours |= strcmp(key, "counts_vgprs_in_fours") == 0 && number == 1;
    profile->has_static_lds_only |= strcmp(key, "has_static_lds_only") == 0 && number == 1;
    if (strcmp(key, "gpu_models") == 0)
        return take_gpu_models(exported, text_at(row, 1), err);
    return strcmp(key, "gpus_of_host") == 0 ? take_gpu_ids(profile, text_at(row, 1), err) : WP_OK;
}

/*
 * Takes only what was recorded or set by the user. The rest is derived again, from today's
 * knowledge of the chip.
 */
static wp_status add_system_fact(struct wp_exported *exported, const struct wp_exported_row *row,
                                 struct wp_error *err)
{
    struct wp_profile *profile = exported->profile;
    const char *key = kept_text(exported, row, 0);
    WP_TRY(wp_arena_status(&profile->arena, err));
    bool is_set = wp_span_is(text_at(row, 3), "user");
    bool is_recorded = wp_span_is(text_at(row, 3), "recorded");
    if (is_set || is_recorded || text_at(row, 2).size > 0)
        WP_TRY(wp_system_add_fact(&profile->system, wp_span_of(key), text_at(row, 2),
                                  &profile->arena, err));
    if (!is_set)
        return WP_OK;
    struct wp_span value = text_at(row, 1);
    const char *setting = wp_arena_format(&profile->arena, "%s:%.*s", key, WP_SPAN_ARGS(value));
    WP_TRY(wp_arena_status(&profile->arena, err));
    wp_status status = wp_system_override(&profile->system, setting, &profile->arena, err);
    return status == WP_ERR_USAGE
               ? wp_fail_exported(exported, "its system has a setting that makes no sense", err)
               : status;
}

static wp_status add_roof(struct wp_exported *exported, const struct wp_exported_row *row,
                          struct wp_error *err)
{
    struct wp_roof roof = {kept_text(exported, row, 0), real_at(row, 1)};
    WP_TRY_ALLOC(WP_PUSH(&exported->profile->roofs, roof), err);
    return wp_arena_status(&exported->profile->arena, err);
}

wp_status wp_exported_add_note(struct wp_exported *exported, const char *topic, const char *text,
                               struct wp_error *err)
{
    WP_TRY(wp_arena_status(&exported->profile->arena, err));
    struct wp_note note = wp_stored_note(topic, text);
    WP_TRY_ALLOC(wp_note_has(&note, WP_IS_DERIVED) || WP_PUSH(&exported->profile->notes, note),
                 err);
    return WP_OK;
}

static wp_status add_note(struct wp_exported *exported, const struct wp_exported_row *row,
                          struct wp_error *err)
{
    const char *topic = kept_text(exported, row, 0);
    return wp_exported_add_note(exported, topic, kept_text(exported, row, 1), err);
}

static wp_status take_later_starts(struct wp_exported *exported, struct wp_span list,
                                   struct wp_later_processes *later, struct wp_error *err)
{
    WP_ARRAY(int64_t) starts_ns = {0};
    for (struct wp_span word; wp_span_next_word(&list, "[], ", &word);) {
        struct wp_timestamp time;
        if (wp_parse_timestamp(word, ',', &time) != WP_PARSED ||
            (starts_ns.count > 0 && time.ns < starts_ns.items[starts_ns.count - 1]))
            return wp_fail_exported(exported, "the starts of a rank's processes do not rise", err);
        WP_TRY_ALLOC(WP_ARENA_PUSH(&exported->profile->arena, &starts_ns, time.ns), err);
    }
    *later = (struct wp_later_processes){starts_ns.items, starts_ns.count};
    return WP_OK;
}

wp_status wp_exported_add_rank(struct wp_exported *exported, struct wp_rank rank,
                               struct wp_error *err)
{
    struct wp_read_state state = {.options = exported->options,
                                  .threads = 1,
                                  .wants_activity = exported->options->wants_activity,
                                  .path = exported->file->path};
    WP_TRY(wp_profile_new(&state.profile, err));
    if (WP_PUSH(&exported->ranks, (struct wp_exported_rank){rank, state}))
        return WP_OK;
    wp_profile_free(state.profile);
    return wp_fail_memory(err);
}

static wp_status add_rank(struct wp_exported *exported, const struct wp_exported_row *row,
                          struct wp_error *err)
{
    size_t count = exported->ranks.count;
    struct wp_rank rank = {.number = uint32_at(row, 0), .has_timeline = uint_at(row, 3) == 1};
    if (!exported->has_version)
        return wp_fail_exported(exported, "it has no schema_version", err);
    if (rank.number == WP_NONE ||
        (count > 0 && rank.number <= exported->ranks.items[count - 1].rank.number))
        return wp_fail_exported(exported, "the numbers of its ranks do not rise", err);
    rank.name = kept_text(exported, row, 1);
    const char *host = kept_text(exported, row, 2);
    WP_TRY(wp_arena_status(&exported->profile->arena, err));
    rank.host = host[0] ? host : NULL;
    WP_TRY(take_later_starts(exported, text_at(row, 4), &rank.later_processes, err));
    return wp_exported_add_rank(exported, rank, err);
}

static wp_status add_kernel(struct wp_exported *exported, const struct wp_exported_row *row,
                            struct wp_error *err)
{
    const char *name = kept_text(exported, row, 1);
    WP_TRY(wp_arena_status(&exported->profile->arena, err));
    if (!name[0] || strlen(name) > WP_MAX_KERNEL_NAME)
        return wp_fail_exported(exported, "a kernel has no name, or one of more than 1 MiB", err);
    uint32_t index = (uint32_t)exported->kernel_names.count;
    WP_TRY_ALLOC(wp_id_map_add(&exported->kernel_indexes, uint_at(row, 0), index), err);
    WP_TRY_ALLOC(WP_PUSH(&exported->kernel_names, wp_span_of(name)), err);
    return WP_OK;
}

/* Gives the index of the rank that every event's row begins with. */
static wp_status find_rank(const struct wp_exported *exported, const struct wp_exported_row *row,
                           uint32_t *index, struct wp_error *err)
{
    uint32_t number = uint32_at(row, 0);
    *index = 0;
    for (uint32_t count = (uint32_t)exported->ranks.count; count > 1; count -= count / 2)
        *index += exported->ranks.items[*index + count / 2].rank.number <= number ? count / 2 : 0;
    return exported->ranks.count > 0 && exported->ranks.items[*index].rank.number == number
               ? WP_OK
               : wp_fail_exported(exported, "an event has a rank that is not among the ranks", err);
}

/* Gives the row's attributes to the event that is added to the batch next. */
static void add_attributes(const struct wp_exported_row *row, struct wp_batch *batch)
{
    for (enum wp_attribute_key key = 0; row->attributes && key < WP_KEY_COUNT; key++) {
        struct wp_span value = row->attributes[key];
        wp_batch_attribute(batch, key, row->stored ? value : wp_json_text(value, row->scratch));
    }
}

/* Returns a scope's key as a correlation id, apart from those of the calls. */
static uint64_t scope_id_at(const struct wp_exported_row *row, size_t column)
{
    return uint_at(row, column) | WP_SCOPE_ID_BIT;
}

static wp_status add_dispatch(struct wp_exported *exported, const struct wp_exported_row *row,
                              struct wp_error *err)
{
    enum {
        GPU = 1,
        STREAM,
        START,
        DURATION,
        CALL,
        KEY,
        ID,
        KERNEL,
        GRID,
        WORKGROUP,
        LDS,
        SCRATCH,
        VGPRS,
        AGPRS,
        SGPRS,
        WAVE_SIZE,
        COUNT,
        MIN,
        MAX,
        DIMENSIONS,
        SCOPE = DIMENSIONS + 4
    };
    struct wp_exported_dispatch dispatch = {.key = (int64_t)(uint_at(row, KEY) & INT64_MAX),
                                            .record = {.id = uint_at(row, ID),
                                                       .correlation = uint_at(row, CALL),
                                                       .start_ns = time_at(row, START),
                                                       .duration_ns = length_at(row, DURATION)},
                                            .totals = {length_at(row, COUNT),
                                                       length_at(row, DURATION),
                                                       length_at(row, MIN), length_at(row, MAX)}};
    dispatch.scope_id = scope_id_at(row, SCOPE);
    if (dispatch.record.correlation == WP_NO_ID)
        dispatch.record.correlation = dispatch.scope_id;
    if (isnan(dispatch.record.duration_ns))
        dispatch.record.start_ns = WP_NO_TIME;
    bool is_total = dispatch.totals.count > 1 || !isnan(dispatch.totals.min_ns);
    if (!is_total || !(dispatch.totals.count >= 1))
        dispatch.totals = (struct wp_totals){0};
    WP_TRY(find_rank(exported, row, &dispatch.rank, err));
    struct wp_read_state *state = &exported->ranks.items[dispatch.rank].state;
    uint32_t name = wp_id_map_find(&exported->kernel_indexes, uint_at(row, KERNEL));
    if (name == WP_NONE)
        return wp_fail_exported(exported, "a dispatch has a kernel that is not among the kernels",
                                err);
    struct wp_launch_config launch = {
        .grid = uint_at(row, GRID),
        .kernel = wp_intern_add(&state->profile->kernels, exported->kernel_names.items[name]),
        .workgroup = uint32_at(row, WORKGROUP),
        .lds_bytes = uint32_at(row, LDS),
        .scratch_bytes = uint32_at(row, SCRATCH),
        .vgprs = uint32_at(row, VGPRS),
        .agprs = uint32_at(row, AGPRS),
        .sgprs = uint32_at(row, SGPRS),
        .wave_size = uint32_at(row, WAVE_SIZE)};
    if (row->attributes) {
        add_attributes(row, &state->batch);
        WP_TRY(wp_flush_attributes(state, &dispatch.attributes, err));
    }
    if (wp_wants_dimensions(state))
        launch.dimensions =
            wp_dimensions_of(uint_at(row, DIMENSIONS), uint_at(row, DIMENSIONS + 1),
                             uint_at(row, DIMENSIONS + 2), uint_at(row, DIMENSIONS + 3));
    dispatch.site.config = wp_intern_add(&state->profile->launch_configs, WP_BYTES_OF(launch));
    WP_TRY(wp_read_state_queue(state, uint32_at(row, GPU), uint32_at(row, STREAM),
                               &dispatch.site.queue, err));
    if (exported->dispatches.count >= INT32_MAX)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more dispatches than the limit of %d",
                       exported->file->path, INT32_MAX);
    WP_TRY_ALLOC(launch.kernel != WP_NONE && dispatch.site.config != WP_NONE, err);
    WP_TRY_ALLOC(WP_PUSH(&exported->dispatches, dispatch), err);
    return WP_OK;
}

enum {
    OWNER = 1, /* the GPU or the process */
    PART,      /* the stream or the thread */
    BEGAN,
    ENDED,
    KIND,
    OWN_COLUMNS
};

static wp_status take_event(struct wp_exported *exported, const struct wp_exported_row *row,
                            struct wp_read_state **state, struct wp_event *event,
                            struct wp_error *err)
{
    uint32_t rank;
    WP_TRY(find_rank(exported, row, &rank, err));
    *state = &exported->ranks.items[rank].state;
    add_attributes(row, &(*state)->batch);
    *event = (struct wp_event){.start_ns = time_at(row, BEGAN),
                               .end_ns = time_at(row, ENDED),
                               .correlation = WP_NO_ID,
                               .process = uint_at(row, OWNER),
                               .thread = uint_at(row, PART),
                               .gpu = uint32_at(row, OWNER),
                               .stream = uint32_at(row, PART)};
    return WP_OK;
}

static wp_status add_copy(struct wp_exported *exported, const struct wp_exported_row *row,
                          struct wp_error *err)
{
    struct wp_read_state *state;
    struct wp_event event;
    WP_TRY(take_event(exported, row, &state, &event, err));
    event.correlation = uint_at(row, OWN_COLUMNS);
    event.is_pinned = uint_at(row, OWN_COLUMNS + 2) == 1;
    wp_batch_copy(&state->batch, (enum wp_copy_kind)kind_at(row, KIND, wp_copy_words),
                  uint_at(row, OWN_COLUMNS + 1), &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status add_call(struct wp_exported *exported, const struct wp_exported_row *row,
                          struct wp_error *err)
{
    struct wp_read_state *state;
    struct wp_event event;
    WP_TRY(take_event(exported, row, &state, &event, err));
    enum wp_call_kind kind = (enum wp_call_kind)kind_at(row, KIND, wp_call_words);
    event.correlation = uint_at(row, OWN_COLUMNS + 1);
    wp_batch_call_of_kind(&state->batch, text_at(row, OWN_COLUMNS), kind, &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status add_range(struct wp_exported *exported, const struct wp_exported_row *row,
                           struct wp_error *err)
{
    struct wp_read_state *state;
    struct wp_event event;
    WP_TRY(take_event(exported, row, &state, &event, err));
    enum wp_scope_kind kind = (enum wp_scope_kind)kind_at(row, KIND, wp_scope_words);
    event.correlation = scope_id_at(row, OWN_COLUMNS + 1);
    wp_batch_correlated_scope(&state->batch, text_at(row, OWN_COLUMNS), kind, &event);
    return wp_flush_batch_if_full(state, err);
}

static wp_status add_frame(struct wp_exported *exported, const struct wp_exported_row *row,
                           struct wp_error *err)
{
    enum {
        NAME = ENDED + 1
    };
    struct wp_read_state *state;
    struct wp_event event;
    WP_TRY(take_event(exported, row, &state, &event, err));
    wp_batch_frame(&state->batch, text_at(row, NAME), &event);
    return wp_flush_batch_if_full(state, err);
}

void wp_exported_add_memory_event(struct wp_batch *batch, struct wp_memory_event memory,
                                  const struct wp_event *event)
{
    memory.refused_bytes = memory.refused_bytes == WP_NO_BYTES ? 0 : memory.refused_bytes;
    if (memory.gpu != WP_NONE && memory.allocated_bytes != WP_NO_BYTES &&
        memory.reserved_bytes != WP_NO_BYTES)
        wp_batch_memory_event(batch, memory, event);
}

static wp_status add_memory_event(struct wp_exported *exported, const struct wp_exported_row *row,
                                  struct wp_error *err)
{
    enum {
        GPU = BEGAN + 1,
        ALLOCATED,
        RESERVED,
        REFUSED
    };
    struct wp_read_state *state;
    struct wp_event event;
    WP_TRY(take_event(exported, row, &state, &event, err));
    event.end_ns = event.start_ns;
    struct wp_memory_event memory = {.allocated_bytes = uint_at(row, ALLOCATED),
                                     .reserved_bytes = uint_at(row, RESERVED),
                                     .refused_bytes = uint_at(row, REFUSED),
                                     .gpu = uint32_at(row, GPU)};
    wp_exported_add_memory_event(&state->batch, memory, &event);
    return wp_flush_batch_if_full(state, err);
}

const struct wp_exported_layout wp_exported_layouts[WP_EXPORTED_TABLES] = {
    {"waveprof", "waveprof", "!key !value", add_property},
    {"system", "system", "!key !value !recorded !origin", add_system_fact},
    {"roofs", "roofs", "!name !value", add_roof},
    {"notes", "notes", "!topic !text", add_note},
    {"ranks", "ranks", "!rank name host has_timeline later_starts_ns", add_rank},
    {"kernels", "kernels", "!kernel !name", add_kernel},
    {"dispatches", "dispatch_rows",
     "!rank gpu stream !start_ns !duration_ns call !dispatch id !kernel grid workgroup lds_bytes "
     "scratch_bytes vgprs agprs sgprs wave_size count min_ns max_ns grid_x grid_y workgroup_x "
     "workgroup_y range_id",
     add_dispatch},
    {"copies", "copies", "!rank gpu stream !start_ns !end_ns kind call bytes is_pinned", add_copy},
    {"calls", "calls", "!rank process thread !start_ns !end_ns kind !name call", add_call},
    {"ranges", "ranges", "!rank process thread !start_ns !end_ns kind !name id", add_range},
    {"frames", "frames", "!rank process thread !start_ns !end_ns !name", add_frame},
    {"memory_events", "memory_events",
     "!rank process thread !time_ns !gpu !allocated_bytes !reserved_bytes refused_bytes",
     add_memory_event},
};

/*
 * Adds the dispatches in their original order, which breaks ties in the top list. A Chrome trace
 * has them by time.
 */
static wp_status add_in_order(struct wp_exported *exported, const struct wp_keyed *order,
                              struct wp_error *err)
{
    for (uint32_t i = 0, last_rank = 0; i < exported->dispatches.count; i++) {
        const struct wp_exported_dispatch *own = &exported->dispatches.items[order[i].index];
        struct wp_dispatches *all = &exported->ranks.items[own->rank].state.profile->dispatches;
        if (own->rank < last_rank || (i > 0 && order[i].key == order[i - 1].key))
            return wp_fail_exported(exported, "its dispatches are not numbered rank by rank", err);
        last_rank = own->rank;
        unsigned columns = WP_CORRELATIONS | (own->totals.count > 0 ? WP_TOTALS : 0U);
        if (own->attributes != WP_NO_ATTRIBUTES)
            columns |= WP_ATTRIBUTE_SETS;
        WP_TRY(wp_dispatches_reserve(all, 1, columns, err));
        if (all->attributes)
            all->attributes[all->count] = own->attributes;
        if (all->totals)
            all->totals[all->count] = own->totals;
        struct wp_scope_id stated = {own->scope_id, (uint32_t)all->count};
        WP_TRY_ALLOC(own->scope_id == WP_NO_ID ||
                         WP_PUSH(&exported->ranks.items[own->rank].state.stated_scopes, stated),
                     err);
        wp_put_record(all, &own->record, own->site);
        if (wp_exported_wants_counters(exported))
            WP_TRY_ALLOC(wp_id_map_add(&exported->dispatch_indexes, (uint64_t)own->key, i), err);
    }
    return WP_OK;
}

/* Drops the notes that linking gives, since the export has them from when it was first read. */
static wp_status join_rank(struct wp_exported *exported, struct wp_exported_rank *own,
                           struct wp_error *err)
{
    struct wp_read_state *state = &own->state;
    WP_TRY(wp_flush_batch(state, &state->batch, err));
    if (state->open.untimed > 0)
        return wp_fail_exported(exported, "a call, a copy or a range has no usable time", err);
    if (state->profile->dispatches.count + wp_activity_count(&state->profile->activity) == 0)
        return WP_OK;
    state->has_exact_scope_ids = true;
    if (wp_profile_note_on(exported->profile, WP_NOTE_RANGES_BY_TIME))
        state->scope_ids.count = 0;
    WP_TRY(wp_link_activity(state, err));
    if (own->rank.has_timeline)
        WP_TRY(wp_link_lost_dispatches(state, exported->is_filtered, err));
    return wp_profile_absorb(exported->profile, state->profile, own->rank, err);
}

wp_status wp_exported_join(struct wp_exported *exported, struct wp_error *err)
{
    struct wp_keyed *order = wp_order_of(exported->dispatches.items, exported->dispatches.count,
                                         sizeof *exported->dispatches.items);
    wp_status status = order ? add_in_order(exported, order, err) : wp_fail_memory(err);
    free(order);
    for (size_t r = 0; status == WP_OK && r < exported->ranks.count; r++)
        status = join_rank(exported, &exported->ranks.items[r], err);
    WP_TRY(status);
    return exported->is_filtered && !wp_profile_note_on(exported->profile, WP_NOTE_FILTERED_EXPORT)
               ? wp_profile_note(exported->profile, err, WP_NOTE_FILTERED_EXPORT,
                                 "This export was made with filters. The time of what they left "
                                 "out is unknown, not idle.")
               : WP_OK;
}

void wp_exported_free(struct wp_exported *exported)
{
    for (size_t r = 0; r < exported->ranks.count; r++) {
        wp_read_state_free(&exported->ranks.items[r].state);
        wp_profile_free(exported->ranks.items[r].state.profile);
    }
    free(exported->ranks.items);
    free(exported->kernel_names.items);
    free(exported->dispatches.items);
    wp_id_map_free(&exported->kernel_indexes);
    wp_id_map_free(&exported->dispatch_indexes);
}
