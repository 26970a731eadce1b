/*
 * Our own Perfetto trace. Unlike the other exports it has no tables, so ranks, GPUs, streams and
 * threads come from the names of its tracks, which export/formats/drawing.c gives.
 */
#include <stdlib.h>

#include "model/activity_words.h"
#include "read/formats/perfetto/packets.h"
#include "read/formats/perfetto/slices.h"
#include "read/formats/waveprof/exported.h"
#include "read/sink/batch_flush.h"

enum slot {
    ID,
    GRID,
    WORKGROUP,
    LDS,
    SCRATCH,
    VGPRS,
    AGPRS,
    SGPRS,
    COUNT,
    BYTES,
    IS_PINNED,
    RANGE,
    GPU,
    ALLOCATED,
    RESERVED,
    REFUSED,
    FIRST_ATTRIBUTE,
    SLOT_COUNT = FIRST_ATTRIBUTE + WP_KEY_COUNT
};

/* The slice of an entry of totals. */
struct total {
    uint32_t rank, record;
    double count;
};

/* What the names of a track and of its process say. */
struct lane {
    bool is_known;
    enum wp_exported_table table;
    uint32_t rank;  /* an index */
    uint64_t owner; /* the GPU or the process */
    uint64_t part;  /* the stream or the thread */
};

struct reader {
    struct wp_exported exported;
    struct wp_slices slices;
    const char *names[SLOT_COUNT + 1];
    struct wp_vocabulary annotations, copy_kinds, call_kinds, scope_kinds;
    WP_ARRAY(struct lane) lanes; /* numbered like the tracks */
    struct wp_id_map rank_indexes;
    WP_ARRAY(struct total) totals;
    struct wp_annotation slots[FIRST_ATTRIBUTE]; /* of the slice at hand */
};

static wp_status take_label(struct wp_exported *exported, struct wp_rank *rank, struct wp_span key,
                            struct wp_span value, struct wp_error *err)
{
    struct wp_profile *profile = exported->profile;
    if (wp_span_take_prefix(&key, "note "))
        return wp_exported_add_note(exported, wp_arena_text(&profile->arena, key),
                                    wp_arena_text(&profile->arena, value), err);
    if (wp_span_is(key, "rank name"))
        rank->name = wp_arena_text(&profile->arena, value);
    else if (wp_span_is(key, "rank host"))
        rank->host = wp_arena_text(&profile->arena, value);
    else if (wp_span_is(key, "is_filtered"))
        exported->is_filtered = true;
    else if (wp_span_is(key, "counts_vgprs_in_fours"))
        profile->counts_vgprs_in_fours = true;
    else if (wp_span_is(key, "has_static_lds_only"))
        profile->has_static_lds_only = true;
    else
        return wp_system_add_fact(&profile->system, key, value, &profile->arena, err);
    return wp_arena_status(&profile->arena, err);
}

/* Takes "Rank 3 on node1: " from the name of a process. A lone rank is not named. */
static wp_status take_rank(struct reader *reader, struct wp_span *name, uint32_t *index,
                           struct wp_error *err)
{
    struct wp_exported *exported = &reader->exported;
    struct wp_rank rank = {.name = exported->file->name, .has_timeline = true};
    const char *colon = memrchr(name->data, ':', name->size);
    struct wp_span host = wp_span_of("");
    if (colon && wp_span_starts_with(*name, "Rank ")) {
        host = wp_span_between(name->data, colon);
        rank.number = wp_narrow(wp_take_first_number(&host));
        *name = wp_span_trim(wp_span_between(colon + 1, name->data + name->size));
    }
    if (rank.number == WP_NONE)
        return wp_fail_exported(exported, "a rank has no number", err);
    *index = wp_id_map_find(&reader->rank_indexes, rank.number);
    if (*index != WP_NONE)
        return WP_OK;
    *index = (uint32_t)exported->ranks.count;
    if (wp_span_take_prefix(&host, " on "))
        WP_TRY_ALLOC(rank.host = wp_arena_copy(&exported->profile->arena, host), err);
    WP_TRY_ALLOC(wp_id_map_add(&reader->rank_indexes, rank.number, *index), err);
    return wp_exported_add_rank(exported, rank, err);
}

/* Returns WP_EXPORTED_TABLES for a track that a later release has added. */
static enum wp_exported_table table_of_track(struct wp_span name)
{
    static const char *const words[WP_EXPORTED_TABLES] = {[WP_EXPORTED_CALLS] = "calls",
                                                          [WP_EXPORTED_RANGES] = "ranges",
                                                          [WP_EXPORTED_FRAMES] = "Python",
                                                          [WP_EXPORTED_MEMORY_EVENTS] = "memory"};
    if (wp_span_starts_with(name, "Stream"))
        return wp_span_has(name, "copies") ? WP_EXPORTED_COPIES : WP_EXPORTED_DISPATCHES;
    enum wp_exported_table table = WP_EXPORTED_CALLS;
    while (table < WP_EXPORTED_TABLES && !wp_span_has(name, words[table]))
        table++;
    return table;
}

static wp_status describe_lane(struct reader *reader, uint32_t track, struct lane *lane,
                               struct wp_error *err)
{
    const struct wp_perfetto_track *process = wp_process_of_track(&reader->slices, track);
    if (!process)
        return wp_fail_exported(&reader->exported, "a track belongs to no GPU or process", err);
    struct wp_span group = wp_slice_text(&reader->slices, process->name);
    struct wp_span own = wp_slice_text(&reader->slices, reader->slices.tracks.items[track].name);
    WP_TRY(take_rank(reader, &group, &lane->rank, err));
    if (wp_span_has(group, "(end to end"))
        reader->exported.ranks.items[lane->rank].rank.has_timeline = false;
    lane->table = table_of_track(own);
    bool is_negative = wp_span_has(own, " -");
    lane->owner = wp_take_first_number(&group);
    lane->part = wp_take_first_number(&own);
    lane->part = is_negative ? -lane->part : lane->part;
    lane->is_known = true;
    return WP_OK;
}

/* Each label of a process is KEY=VALUE. */
static wp_status take_labels(struct reader *reader, const struct wp_perfetto_track *process,
                             struct wp_error *err)
{
    struct wp_span name = wp_slice_text(&reader->slices, process->name);
    struct wp_span labels = wp_slice_text(&reader->slices, process->labels);
    uint32_t rank;
    WP_TRY(take_rank(reader, &name, &rank, err));
    for (struct wp_span line; wp_span_next_word(&labels, "\n", &line);) {
        const char *sign = memchr(line.data, '=', line.size);
        if (sign)
            WP_TRY(take_label(&reader->exported, &reader->exported.ranks.items[rank].rank,
                              wp_span_between(line.data, sign),
                              wp_span_between(sign + 1, line.data + line.size), err));
    }
    return WP_OK;
}

/* A size is a number, or a text such as "8 x 8 x 1". */
static uint64_t size_at(const struct reader *reader, enum slot slot, uint64_t xyz[3])
{
    struct wp_span text = wp_slice_text(&reader->slices, reader->slots[slot].text);
    for (size_t i = 0; i < 3; i++)
        xyz[i] = text.size > 0 ? wp_take_first_number(&text) : UINT64_MAX;
    return reader->slots[slot].text == WP_NO_TEXT ? reader->slots[slot].integer
                                                  : wp_product(xyz[0], xyz[1], xyz[2]);
}

static void add_kernel(struct reader *reader, uint32_t rank, struct wp_span name,
                       struct wp_event *event)
{
    struct wp_read_state *state = &reader->exported.ranks.items[rank].state;
    const struct wp_annotation *slots = reader->slots;
    uint64_t grid[3];
    uint64_t workgroup[3];
    struct wp_launch_config launch = {.grid = size_at(reader, GRID, grid),
                                      .workgroup = wp_narrow(size_at(reader, WORKGROUP, workgroup)),
                                      .lds_bytes = wp_narrow(slots[LDS].integer),
                                      .scratch_bytes = wp_narrow(slots[SCRATCH].integer),
                                      .vgprs = wp_narrow(slots[VGPRS].integer),
                                      .agprs = wp_narrow(slots[AGPRS].integer),
                                      .sgprs = wp_narrow(slots[SGPRS].integer),
                                      .wave_size = WP_NONE};
    if (wp_wants_dimensions(state))
        launch.dimensions = wp_dimensions_of(grid[0], grid[1], workgroup[0], workgroup[1]);
    struct total total = {rank, (uint32_t)(state->open.records.count + state->batch.records.count),
                          (double)slots[COUNT].integer};
    if (slots[COUNT].integer != UINT64_MAX && total.count >= 1 && event->end_ns > event->start_ns)
        state->batch.failed |= !WP_PUSH(&reader->totals, total);
    struct wp_scope_id stated = {slots[RANGE].integer | WP_SCOPE_ID_BIT, total.record};
    if (event->correlation == WP_NO_ID)
        event->correlation = stated.correlation;
    else if (stated.correlation != WP_NO_ID && state->wants_activity)
        state->batch.failed |= !WP_PUSH(&state->stated_scopes, stated);
    wp_batch_kernel(&state->batch, name, launch, slots[ID].integer, event);
}

/* The first word stands for any that a later release has added. */
static unsigned kind_of(struct reader *reader, struct wp_vocabulary *kinds, uint32_t text)
{
    size_t kind = wp_word_of_text(kinds, &reader->slices, text);
    return kinds->words[kind] ? (unsigned)kind : 0;
}

/* Release 0.1 did not say which ranges are operators, but PyTorch's own have telling names. */
static enum wp_scope_kind scope_kind_of(struct reader *reader, const struct wp_track_slice *slice)
{
    struct wp_span name = wp_slice_text(&reader->slices, slice->name);
    if (slice->category == WP_NO_TEXT &&
        (wp_span_starts_with(name, "aten::") || wp_span_starts_with(name, "autograd::")))
        return WP_SCOPE_OPERATOR;
    return (enum wp_scope_kind)kind_of(reader, &reader->scope_kinds, slice->category);
}

static void take_annotations(struct reader *reader, const struct wp_track_slice *slice,
                             bool is_copy, struct wp_batch *batch)
{
    for (size_t i = 0; i < FIRST_ATTRIBUTE; i++)
        reader->slots[i] = (struct wp_annotation){.integer = UINT64_MAX};
    for (size_t i = 0; i < slice->annotation_count; i++) {
        const struct wp_annotation *annotation = &slice->annotations[i];
        size_t slot = wp_word_of_text(&reader->annotations, &reader->slices, annotation->name);
        /* The size of a copy and this attribute have one name. */
        slot = slot == BYTES && !is_copy ? FIRST_ATTRIBUTE + WP_KEY_BYTES : slot;
        enum wp_attribute_key key = (enum wp_attribute_key)(slot - FIRST_ATTRIBUTE);
        if (slot < FIRST_ATTRIBUTE)
            reader->slots[slot] = *annotation;
        else if (slot < SLOT_COUNT && annotation->text == WP_NO_TEXT)
            wp_batch_attribute_integer(batch, key, (int64_t)annotation->integer);
        else if (slot < SLOT_COUNT)
            wp_batch_attribute(batch, key, wp_slice_text(&reader->slices, annotation->text));
    }
}

static struct wp_memory_event memory_of(const struct reader *reader)
{
    return (struct wp_memory_event){.allocated_bytes = reader->slots[ALLOCATED].integer,
                                    .reserved_bytes = reader->slots[RESERVED].integer,
                                    .refused_bytes = reader->slots[REFUSED].integer,
                                    .gpu = wp_narrow(reader->slots[GPU].integer)};
}

static wp_status add_slice(void *user_data, const struct wp_track_slice *slice,
                           struct wp_error *err)
{
    enum {
        FLOW_BITS = 22 /* which count the arrows of one call */
    };
    struct reader *reader = user_data;
    while (reader->lanes.count <= slice->track)
        WP_TRY_ALLOC(WP_PUSH(&reader->lanes, (struct lane){0}), err);
    struct lane *lane = &reader->lanes.items[slice->track];
    if (!lane->is_known)
        WP_TRY(describe_lane(reader, slice->track, lane, err));
    if (slice->end_ns == WP_NO_TIME || !wp_exported_wants_rows(&reader->exported, lane->table))
        return WP_OK;
    struct wp_read_state *state = &reader->exported.ranks.items[lane->rank].state;
    struct wp_span name = wp_slice_text(&reader->slices, slice->name);
    take_annotations(reader, slice, lane->table == WP_EXPORTED_COPIES, &state->batch);
    struct wp_event event = {.start_ns = slice->start_ns,
                             .end_ns = slice->end_ns,
                             .correlation =
                                 slice->flow == WP_NO_ID ? WP_NO_ID : slice->flow >> FLOW_BITS,
                             .process = lane->owner == UINT64_MAX ? 0 : lane->owner,
                             .thread = lane->part,
                             .gpu = wp_narrow(lane->owner),
                             .stream = wp_narrow(lane->part),
                             .is_pinned = reader->slots[IS_PINNED].integer == 1};
    /* The timeline begins at 0, where a long event would be taken to have lost its start. */
    if (event.start_ns == 0 && !wp_is_usable_time(0, (double)event.end_ns + 1)) {
        event.start_ns++;
        event.end_ns++;
    }
    if (lane->table == WP_EXPORTED_RANGES)
        event.correlation = reader->slots[RANGE].integer | WP_SCOPE_ID_BIT;
    if (lane->table == WP_EXPORTED_DISPATCHES)
        add_kernel(reader, lane->rank, name, &event);
    else if (lane->table == WP_EXPORTED_COPIES)
        wp_batch_copy(&state->batch,
                      (enum wp_copy_kind)kind_of(reader, &reader->copy_kinds, slice->name),
                      reader->slots[BYTES].integer, &event);
    else if (lane->table == WP_EXPORTED_CALLS)
        wp_batch_call_of_kind(
            &state->batch, name,
            (enum wp_call_kind)kind_of(reader, &reader->call_kinds, slice->category), &event);
    else if (lane->table == WP_EXPORTED_FRAMES)
        wp_batch_frame(&state->batch, name, &event);
    else if (lane->table == WP_EXPORTED_MEMORY_EVENTS)
        wp_exported_add_memory_event(&state->batch, memory_of(reader), &event);
    else
        wp_batch_correlated_scope(&state->batch, name, scope_kind_of(reader, slice), &event);
    return wp_flush_batch_if_full(state, err);
}

static int by_number(const void *left, const void *right)
{
    return WP_ORDER(((const struct wp_exported_rank *)left)->rank.number,
                    ((const struct wp_exported_rank *)right)->rank.number);
}

static wp_status join(struct reader *reader, struct wp_error *err)
{
    struct wp_exported *exported = &reader->exported;
    for (size_t t = 0; t < reader->slices.tracks.count; t++)
        if (reader->slices.tracks.items[t].labels != WP_NO_TEXT)
            WP_TRY(take_labels(reader, &reader->slices.tracks.items[t], err));
    for (size_t r = 0; r < exported->ranks.count; r++) {
        struct wp_read_state *state = &exported->ranks.items[r].state;
        WP_TRY(wp_flush_batch(state, &state->batch, err));
        if (state->open.records.count > 0 && state->open.records.id[0] == WP_NO_ID)
            WP_TRY(wp_number_by_start(&state->open.records, err));
        WP_TRY(wp_dispatches_append(&state->profile->dispatches, &state->open.records, err));
    }
    for (size_t i = 0; i < reader->totals.count; i++) {
        struct total total = reader->totals.items[i];
        struct wp_dispatches *all = &exported->ranks.items[total.rank].state.profile->dispatches;
        WP_TRY(wp_dispatches_reserve(all, 0, WP_TOTALS, err));
        all->totals[total.record] =
            (struct wp_totals){total.count, all->duration_ns[total.record], NAN, NAN};
    }
    wp_sort(exported->ranks.items, exported->ranks.count, sizeof *exported->ranks.items, by_number);
    return wp_exported_join(exported, err);
}

static wp_status read_export(struct wp_file *file, const struct wp_read_options *options,
                             struct wp_profile *profile, struct wp_error *err)
{
    struct reader reader = {.exported = {.file = file, .options = options, .profile = profile},
                            .slices = {.visit = add_slice, .user_data = &reader},
                            .names = {"dispatch_id", "grid", "workgroup", "lds_bytes",
                                      "scratch_bytes", "vgprs", "agprs", "sgprs", "count", "bytes",
                                      "is_pinned", "range_id", "gpu", "allocated_bytes",
                                      "reserved_bytes", "refused_bytes"},
                            .annotations = {.words = reader.names},
                            .copy_kinds = {.words = wp_copy_words},
                            .call_kinds = {.words = wp_call_words},
                            .scope_kinds = {.words = wp_scope_words}};
    for (enum wp_attribute_key key = 0; key < WP_KEY_COUNT; key++)
        reader.names[FIRST_ATTRIBUTE + key] = wp_attribute_name(key);
    struct wp_read_state state = {.options = options, .profile = profile};
    wp_status status = wp_read_slices(&reader.slices, &state, file, err);
    if (status == WP_OK)
        status = join(&reader, err);
    wp_exported_free(&reader.exported);
    wp_slices_free(&reader.slices);
    wp_id_map_free(&reader.rank_indexes);
    free(reader.annotations.known.items);
    free(reader.copy_kinds.known.items);
    free(reader.call_kinds.known.items);
    free(reader.scope_kinds.known.items);
    free(reader.lanes.items);
    free(reader.totals.items);
    return status;
}

/* The first packet interns the names of the annotations, which begin with these two. */
static bool is_exported_perfetto(struct wp_span head)
{
    return wp_span_has((struct wp_span){head.data, WP_MIN(head.size, 64)},
                       "dispatch_id\x1a\x08\x08\x02\x12\x04grid") &&
           wp_is_perfetto(head);
}

const struct wp_reader wp_exported_perfetto_reader = {
    .name = "waveprof's Perfetto export",
    .format_class = WP_CLASS_FOREIGN,
    .probe = is_exported_perfetto,
    .advice = WP_EXPORT_ADVICE,
    .read_whole = read_export,
};
