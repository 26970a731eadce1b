/*
 * The databases of rocprofv3. A table's name ends in the id of its process's recording, and each
 * row has that id too. Merging leaves several recordings in one file, in one way or the other.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "read/formats/common/database_rows.h"
#include "read/formats/rocm/rccl_arguments.h"
#include "read/formats/rocm/roctx.h"
#include "read/sink/batch_flush.h"

#define DISPATCH_TABLE "rocpd_kernel_dispatch"

#define DISPATCH_COLUMNS                                                                   \
    "!start !end event_id dispatch_id agent_id stream_id !kernel_id private_segment_size " \
    "group_segment_size "                                                                  \
    "workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z"

enum dispatch_column {
    DISPATCH_ID = 3,
    AGENT, /* the columns from here on make up the site */
    STREAM,
    KERNEL,
    SCRATCH,
    LDS,
    WORKGROUP,
    GRID = WORKGROUP + 3,
    SITE_COLUMNS = GRID + 3 - AGENT
};

enum {
    SCANNED_VALUES = 5000,
    RECENT_SITE_BITS = 12
};

struct recent_site {
    uint64_t numbers[SITE_COLUMNS];
    uint32_t site;
    bool is_set;
};

enum marker {
    IGNORED, /* such as a call that pauses the profiler, or a page migration */
    RANGE,
};

struct reader {
    struct wp_read_state *state; /* NULL in scan_header */
    struct wp_file *file;        /* only in scan_header */
    struct wp_database *database;
    size_t part;
    const char *suffix;  /* of the names of its tables */
    struct wp_span guid; /* empty where the tables hold only one recording */
    wp_row_visitor *visit;
    struct wp_arena arena;

    struct wp_texts strings, counters, messages;
    struct wp_symbols symbols;
    struct wp_id_map event_ids;
    struct wp_db_lookup stack_ids; /* in place of that map, where memory must not follow the file */
    struct wp_id_map logical_nodes;   /* from an agent; empty if GPUs go by their agents' ids */
    wp_ids correlations;              /* of each event */
    struct wp_id_map markers;         /* from an event to an enum marker */
    struct wp_id_map dispatch_of;     /* from an event to a row of the open pass */
    struct wp_id_map rccl_events;     /* those of RCCL's calls */
    struct wp_rccl_arguments rccl;    /* by event */
    struct recent_site *recent_sites; /* by a hash of their numbers */
    size_t dispatch_count, value_count;
    bool has_rows, has_counters;
    struct wp_intern scanned_counters;
    struct wp_buffer json;
};

static void free_reader(struct reader *reader)
{
    struct wp_texts *texts[] = {&reader->strings, &reader->counters, &reader->messages};
    struct wp_id_map *maps[] = {&reader->event_ids, &reader->markers, &reader->dispatch_of,
                                &reader->logical_nodes, &reader->rccl_events};
    for (size_t i = 0; i < WP_COUNT(texts); i++)
        wp_texts_free(texts[i]);
    for (size_t i = 0; i < WP_COUNT(maps); i++)
        wp_id_map_free(maps[i]);
    wp_symbols_free(&reader->symbols);
    wp_rccl_arguments_free(&reader->rccl);
    free(reader->correlations.items);
    free(reader->recent_sites);
    wp_intern_free(&reader->scanned_counters);
    wp_buffer_free(&reader->json);
    wp_arena_free(&reader->arena);
}

static wp_status visit_own(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    bool is_own = wp_span_equal(wp_db_text(row, wp_db_column_count(row) - 1), reader->guid);
    return is_own ? reader->visit(reader, row, err) : WP_OK;
}

/* Visits the rows of the reader's recording in the table whose name begins with `base`. */
static wp_status visit_rows(struct reader *reader, const char *base, const char *columns,
                            wp_row_visitor *visit, struct wp_error *err)
{
    bool is_shared = reader->guid.size > 0;
    const char *table = wp_arena_format(&reader->arena, "%s%s", base, reader->suffix);
    columns = is_shared ? wp_arena_format(&reader->arena, "%s guid", columns) : columns;
    WP_TRY(wp_arena_status(&reader->arena, err));
    reader->visit = visit;
    return wp_database_scan(reader->database, table, columns, is_shared ? visit_own : visit, reader,
                            err);
}

static wp_status note_row(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    (void)err;
    ((struct reader *)user_data)->has_rows = row->is_last = true;
    return WP_OK;
}

static wp_status has_rows(struct reader *reader, const char *base, bool *answer,
                          struct wp_error *err)
{
    reader->has_rows = false;
    WP_TRY(visit_rows(reader, base, "id", note_row, err));
    *answer = reader->has_rows;
    return WP_OK;
}

static wp_status list_guid(void *guids, struct wp_db_row *row, struct wp_error *err)
{
    return wp_intern_add(guids, wp_db_text(row, 0)) == WP_NONE ? wp_fail_memory(err) : WP_OK;
}

/* Counts the recordings, and aims the reader at the one that it is to read. */
static wp_status find_part(struct reader *reader, size_t *count, struct wp_error *err)
{
    struct wp_database *database = reader->database;
    wp_status status = WP_OK;
    *count = 0;
    reader->suffix = "";
    for (size_t t = 0; status == WP_OK && t < database->tables.count; t++) {
        struct wp_span suffix = wp_span_of(database->tables.items[t]);
        if (!wp_span_take_prefix(&suffix, DISPATCH_TABLE))
            continue;
        struct wp_intern guids = {0};
        const char *table = wp_arena_format(&reader->arena, "rocpd_info_process%s", suffix.data);
        WP_TRY(wp_arena_status(&reader->arena, err));
        status = wp_database_scan(database, table, "guid", list_guid, &guids, err);
        size_t found = WP_MAX(guids.keys.count, 1);
        if (reader->part - *count < found) {
            reader->suffix = suffix.data;
            reader->guid = found > 1 ? guids.keys.items[reader->part - *count] : reader->guid;
        }
        wp_arena_adopt(&reader->arena, &guids.storage);
        wp_intern_free(&guids);
        *count += found;
    }
    return status;
}

/* Returns a column of JSON with the padding that the parser needs. It lasts until the next call. */
static struct wp_span json_of(struct reader *reader, const struct wp_db_row *row, size_t column)
{
    wp_buffer_truncate(&reader->json, 0);
    wp_buffer_add(&reader->json, wp_db_text(row, column));
    struct wp_span json = wp_json_pad(&reader->json);
    reader->state->batch.failed |= reader->json.failed;
    return json;
}

static wp_status read_string(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    return wp_texts_add_row(&((struct reader *)user_data)->strings, row, err);
}

static wp_status read_counter_name(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    return wp_texts_add_row(&((struct reader *)user_data)->counters, row, err);
}

static wp_status read_host(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    return wp_read_state_fact(((struct reader *)user_data)->state, "hostname", wp_db_text(row, 0),
                              err);
}

/* The process table also has the whole environment, secrets included, which is never fetched. */
static wp_status read_command(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    return wp_read_state_fact(((struct reader *)user_data)->state, "command", wp_db_text(row, 0),
                              err);
}

static wp_status read_agent(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    static const char *const keys[] = {"logical_index", "type", "name", "product_name"};
    struct reader *reader = user_data;
    struct wp_read_state *state = reader->state;
    struct wp_agent agent = {0};
    size_t logical = WP_COUNT(keys) + 1;
    if (wp_wants_logical_nodes(state) && wp_db_small(row, logical) != WP_NONE) {
        WP_TRY_ALLOC(
            wp_id_map_add(&reader->logical_nodes, wp_db_id(row, 0), wp_db_small(row, logical)),
            err);
        WP_TRY(wp_agent_take(&agent, WP_AGENT_LOGICAL_NODE, wp_db_text(row, logical),
                             &state->scratch, err));
    }
    for (size_t c = 0; c < WP_COUNT(keys); c++)
        WP_TRY(wp_agent_set(&agent, wp_span_of(keys[c]), wp_db_text(row, c), &state->scratch, err));
    WP_TRY(
        wp_agent_from_json(&agent, json_of(user_data, row, WP_COUNT(keys)), &state->scratch, err));
    return wp_agents_add(&state->agents, &agent, err);
}

static uint32_t node_of(const struct reader *reader, const struct wp_db_row *row, size_t column)
{
    uint32_t agent = wp_db_small(row, column);
    return reader->logical_nodes.count > 0 ? wp_id_map_find(&reader->logical_nodes, agent) : agent;
}

static wp_status read_symbol(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_span name = wp_db_text(row, 1);
    struct wp_register_counts registers = {wp_db_small(row, 3), wp_db_small(row, 4),
                                           wp_db_small(row, 5)};
    return wp_symbols_add(&reader->symbols, wp_db_id(row, 0),
                          name.size > 0 ? name : wp_db_text(row, 2), registers, err);
}

/* The column correlation_id is the user's. It is stack_id that ties a call to its GPU events. */
static wp_status read_event(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    static const struct wp_json_field fields[] = {WP_JSON_FIELD("message", 0), {0}};
    struct reader *reader = user_data;
    uint64_t id = wp_db_id(row, 0);
    uint64_t correlation = wp_db_id(row, 1);
    if (!reader->stack_ids.statement)
        WP_TRY_ALLOC(wp_id_map_add(&reader->event_ids, id, (uint32_t)reader->correlations.count) &&
                         WP_PUSH(&reader->correlations, correlation == 0 ? WP_NO_ID : correlation),
                     err);
    struct wp_span category = wp_text_of(&reader->strings, wp_db_id(row, 2));
    if (wp_span_starts_with(category, "RCCL_"))
        WP_TRY_ALLOC(wp_id_map_add(&reader->rccl_events, id, 0), err);
    if (!wp_span_take_prefix(&category, "MARKER_") && !wp_is_no_call(category))
        return WP_OK;
    WP_TRY_ALLOC(wp_id_map_add(&reader->markers, id,
                               wp_span_take_prefix(&category, "CORE") ? RANGE : IGNORED),
                 err);
    struct wp_span message = {0};
    struct wp_json json = wp_json_over(json_of(reader, row, 3));
    wp_json_pick(&json, fields, &message);
    return wp_texts_add(&reader->messages, id, wp_json_text(message, &reader->state->batch.scratch),
                        err);
}

/* The row's columns must begin with the start, the end and the event's id. */
WP_ALWAYS_INLINE wp_status take_event(const struct reader *reader, const struct wp_db_row *row,
                                      struct wp_event *event, struct wp_error *err)
{
    *event = wp_db_event(row, 0);
    if (reader->stack_ids.statement) {
        WP_TRY(wp_db_look_up(&reader->stack_ids, wp_db_id(row, 2), &event->correlation, err));
        event->correlation = event->correlation == 0 ? WP_NO_ID : event->correlation;
        return WP_OK;
    }
    uint32_t known = reader->event_ids.count > 0
                         ? wp_id_map_find(&reader->event_ids, wp_db_id(row, 2))
                         : WP_NONE;
    event->correlation = known == WP_NONE ? WP_NO_ID : reader->correlations.items[known];
    return WP_OK;
}

static uint32_t new_site(struct reader *reader, const struct wp_db_row *row)
{
    struct wp_event event = WP_UNKNOWN_EVENT;
    event.gpu = node_of(reader, row, AGENT);
    event.stream = wp_db_small(row, STREAM);
    uint64_t kernel = wp_db_id(row, KERNEL);
    struct wp_register_counts registers = wp_registers_of(&reader->symbols, kernel);
    struct wp_launch_config launch = {.scratch_bytes = wp_db_small(row, SCRATCH),
                                      .lds_bytes = wp_db_small(row, LDS),
                                      .workgroup = wp_narrow(wp_db_product(row, WORKGROUP)),
                                      .grid = wp_db_product(row, GRID),
                                      .vgprs = registers.vgprs,
                                      .agprs = registers.agprs,
                                      .sgprs = registers.sgprs,
                                      .wave_size = WP_NONE};
    if (wp_wants_kernel_ids(reader->state))
        launch.kernel_id = kernel;
    if (wp_wants_dimensions(reader->state))
        launch.dimensions = wp_db_dimensions(row, GRID, WORKGROUP);
    return wp_batch_site(&reader->state->batch, wp_text_of(&reader->symbols.names, kernel), &launch,
                         &event);
}

/* Finds the site by the row's numbers, which is quicker than by its kernel's name. */
static uint32_t site_of(struct reader *reader, const struct wp_db_row *row)
{
    uint64_t numbers[SITE_COLUMNS];
    uint64_t hash = 0;
    for (size_t c = 0; c < SITE_COLUMNS; c++) {
        numbers[c] = wp_db_id(row, AGENT + c);
        hash = hash * 33 + numbers[c];
    }
    struct recent_site *recent =
        &reader->recent_sites[hash * 0x9e3779b97f4a7c15U >> (64 - RECENT_SITE_BITS)];
    if (!recent->is_set || memcmp(recent->numbers, numbers, sizeof numbers) != 0) {
        *recent = (struct recent_site){.site = new_site(reader, row), .is_set = true};
        memcpy(recent->numbers, numbers, sizeof numbers);
    }
    return recent->site;
}

static wp_status read_dispatch(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_event event;
    WP_TRY(take_event(reader, row, &event, err));
    wp_batch_kernel_at(&reader->state->batch, site_of(reader, row), wp_db_id(row, DISPATCH_ID),
                       &event);
    if (reader->has_counters &&
        !wp_id_map_add(&reader->dispatch_of, wp_db_id(row, 2), (uint32_t)reader->dispatch_count++))
        return wp_fail_memory(err);
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status read_dispatches(struct reader *reader, struct wp_error *err)
{
    reader->recent_sites = calloc((size_t)1 << RECENT_SITE_BITS, sizeof *reader->recent_sites);
    WP_TRY_ALLOC(reader->recent_sites, err);
    return visit_rows(reader, DISPATCH_TABLE, DISPATCH_COLUMNS, read_dispatch, err);
}

static wp_status read_value(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_read_state *state = reader->state;
    uint32_t dispatch = wp_id_map_find(&reader->dispatch_of, wp_db_id(row, 0));
    struct wp_span name = wp_text_of(&reader->counters, wp_db_id(row, 1));
    double value = wp_db_real(row, 2);
    /* Where no values are wanted, it is enough to know that there are some. */
    row->is_last = !wp_wants_counters(state) && ++reader->value_count > SCANNED_VALUES;
    return dispatch == WP_NONE || name.size == 0 || isnan(value)
               ? WP_OK
               : wp_read_state_count(state, dispatch, name, value, err);
}

static wp_status read_argument(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    uint64_t event = wp_db_id(row, 0);
    return wp_id_map_find(&reader->rccl_events, event) == WP_NONE
               ? WP_OK
               : wp_hold_rccl_argument(&reader->rccl, event, wp_db_text(row, 1), wp_db_text(row, 2),
                                       err);
}

static wp_status read_region(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_batch *batch = &reader->state->batch;
    struct wp_event event;
    WP_TRY(take_event(reader, row, &event, err));
    event.thread = wp_db_id(row, 3);
    struct wp_span name = wp_text_of(&reader->strings, wp_db_id(row, 4));
    uint32_t marker = wp_id_map_find(&reader->markers, wp_db_id(row, 2));
    struct wp_span message = wp_text_of(&reader->messages, wp_db_id(row, 2));
    if (marker == WP_NONE && reader->rccl_events.count > 0)
        wp_batch_rccl_arguments(batch, &reader->rccl, wp_db_id(row, 2));
    if (marker == WP_NONE)
        wp_batch_call(batch, name, &event);
    else if (marker == RANGE)
        wp_batch_correlated_scope(batch, message.size > 0 ? message : name,
                                  wp_scope_of_roctx_call(name), &event);
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status read_copy(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_event event;
    WP_TRY(take_event(reader, row, &event, err));
    event.stream = wp_db_small(row, 3);
    wp_batch_copy_between(
        &reader->state->batch, wp_copy_kind_of(wp_text_of(&reader->strings, wp_db_id(row, 4))),
        wp_db_id(row, 5), node_of(reader, row, 6), node_of(reader, row, 7), event);
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status read_allocation(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_event event = wp_db_event(row, 0);
    char operation[64];
    (void)snprintf(operation, sizeof operation, "%.20s %.20s", wp_db_text(row, 2).data,
                   wp_db_text(row, 3).data);
    wp_batch_memory_operation(&reader->state->batch, wp_span_of(operation), wp_db_id(row, 4),
                              &event);
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status read_activity(struct reader *reader, struct wp_error *err)
{
    bool has_regions;
    WP_TRY(visit_rows(reader, "rocpd_string", "!id !string", read_string, err));
    WP_TRY(has_rows(reader, "rocpd_region", &has_regions, err));
    const char *events = wp_arena_format(&reader->arena, "rocpd_event%s", reader->suffix);
    WP_TRY(wp_arena_status(&reader->arena, err));
    if (has_regions && reader->state->sieve)
        WP_TRY(wp_db_lookup_open(reader->database, events, "id stack_id", &reader->stack_ids, err));
    if (has_regions)
        WP_TRY(
            visit_rows(reader, "rocpd_event", "!id stack_id category_id extdata", read_event, err));
    if (reader->rccl_events.count > 0)
        WP_TRY(visit_rows(reader, "rocpd_arg", "event_id name value", read_argument, err));
    WP_TRY(
        visit_rows(reader, "rocpd_region", "!start !end event_id tid name_id", read_region, err));
    WP_TRY(visit_rows(reader, "rocpd_memory_copy",
                      "!start !end event_id stream_id name_id size src_agent_id dst_agent_id",
                      read_copy, err));
    return visit_rows(reader, "rocpd_memory_allocate", "!start !end level type size",
                      read_allocation, err);
}

static wp_status read_tables(void *user_data, struct wp_database *database, struct wp_error *err)
{
    struct reader *reader = user_data;
    size_t count;
    reader->database = database;
    WP_TRY(find_part(reader, &count, err));
    WP_TRY(visit_rows(reader, "rocpd_info_node", "hostname", read_host, err));
    WP_TRY(visit_rows(reader, "rocpd_info_process", "command", read_command, err));
    WP_TRY(visit_rows(reader, "rocpd_info_agent", "id type name product_name extdata logical_index",
                      read_agent, err));
    WP_TRY(visit_rows(reader, "rocpd_info_kernel_symbol",
                      "!id display_name kernel_name arch_vgpr_count accum_vgpr_count sgpr_count",
                      read_symbol, err));
    if (reader->state->wants_activity)
        WP_TRY(read_activity(reader, err));
    WP_TRY(has_rows(reader, "rocpd_pmc_event", &reader->has_counters, err));
    WP_TRY(read_dispatches(reader, err));
    WP_TRY(wp_flush_batch(reader->state, &reader->state->batch, err));
    WP_TRY(visit_rows(reader, "rocpd_info_pmc", "!id !name", read_counter_name, err));
    return visit_rows(reader, "rocpd_pmc_event", "!event_id !pmc_id !value", read_value, err);
}

static wp_status read_database(void *user_data, struct wp_database *database, struct wp_error *err)
{
    wp_status status = read_tables(user_data, database, err);
    wp_db_lookup_close(&((struct reader *)user_data)->stack_ids);
    return status;
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.state = state, .part = part};
    wp_status status = wp_with_database(state, file, read_database, &reader, err);
    free_reader(&reader);
    return status;
}

static wp_status scan_value(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    row->is_last = ++reader->value_count == SCANNED_VALUES;
    struct wp_span name = wp_text_of(&reader->counters, wp_db_id(row, 0));
    /* The driver's events have values in the same table, and make no run one with counters. */
    if (wp_span_take_prefix(&name, WP_DRIVER_EVENT_PREFIX))
        return WP_OK;
    return wp_intern_add(&reader->scanned_counters, name) == WP_NONE ? wp_fail_memory(err) : WP_OK;
}

static wp_status scan_dispatch(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct wp_file *file = ((struct reader *)user_data)->file;
    (void)err;
    file->guid = wp_db_text(row, 0).size > 0 ? wp_hash(wp_db_text(row, 0)) : 0;
    file->first_gpu = wp_db_small(row, 1);
    row->is_last = true;
    return WP_OK;
}

static wp_status scan_header(struct wp_file *file, struct wp_database *database,
                             struct wp_error *err)
{
    struct reader reader = {.file = file, .database = database};
    wp_status status = find_part(&reader, &file->part_count, err);
    if (status == WP_OK)
        status = visit_rows(&reader, DISPATCH_TABLE, "guid agent_id", scan_dispatch, err);
    if (status == WP_OK)
        status = visit_rows(&reader, "rocpd_info_pmc", "id name", read_counter_name, err);
    if (status == WP_OK)
        status = visit_rows(&reader, "rocpd_pmc_event", "pmc_id", scan_value, err);
    for (size_t i = 0; i < reader.scanned_counters.keys.count; i++)
        file->counters += wp_hash(reader.scanned_counters.keys.items[i]);
    free_reader(&reader);
    return status;
}

const struct wp_reader wp_rocpd_reader = {
    .name = "rocpd database",
    .format_class = WP_CLASS_DATABASE,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS,
    .tables = DISPATCH_TABLE,
    .read = read_file,
    .scan_header = scan_header,
};
