#include "read/formats/rocm/rpd.h"

#include "read/formats/common/database_rows.h"
#include "read/sink/batch_flush.h"

struct reader {
    struct wp_read_state *state;
    struct wp_texts strings, arguments;
    struct wp_id_map counting_work_items; /* the calls whose grids are in work-items */
    struct wp_id_map calls;               /* from an operation to its call */
    struct wp_id_map processes;           /* from a call to its process, unless that is the first */
    uint32_t first_process;
    uint64_t schema;
    bool has_broken_grid;   /* some grid is no multiple of its workgroup */
    struct wp_id_map grids; /* the different ones, until then */
};

static wp_status read_metadata(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    (void)err;
    if (wp_span_is(wp_db_text(row, 0), "schema_version"))
        reader->schema = wp_db_uint(row, 1, 0);
    return WP_OK;
}

static uint32_t process_of(const struct reader *reader, uint64_t call)
{
    uint32_t process = wp_id_map_find(&reader->processes, call);
    return process == WP_NONE ? reader->first_process : process;
}

static wp_status read_call(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_batch *batch = &reader->state->batch;
    struct wp_event event = wp_db_event(row, 0);
    event.correlation = wp_db_id(row, 2);
    event.process = wp_db_id(row, 3);
    event.thread = wp_db_id(row, 4);
    event.process_index = wp_batch_process(batch, wp_process_with_id(event.process));
    if (reader->first_process == WP_UNKNOWN_PROCESS)
        reader->first_process = event.process_index;
    if (event.process_index != reader->first_process)
        WP_TRY_ALLOC(wp_id_map_add(&reader->processes, event.correlation, event.process_index),
                     err);
    struct wp_span name = wp_text_of(&reader->strings, wp_db_id(row, 5));
    if (wp_call_counts_work_items(name))
        WP_TRY_ALLOC(wp_id_map_add(&reader->counting_work_items, event.correlation, 0), err);
    if (!reader->state->wants_activity || wp_is_rpd_overhead(name))
        return WP_OK;
    if (wp_span_is(name, "UserMarker")) {
        const struct wp_texts *texts =
            reader->arguments.ids.count > 0 ? &reader->arguments : &reader->strings;
        wp_batch_scope(batch, wp_text_of(texts, wp_db_id(row, 6)), WP_SCOPE_RANGE, &event);
    } else if (name.size > 6 && memcmp(name.data, "aten::", 6) == 0) {
        wp_batch_scope(batch, name, WP_SCOPE_OPERATOR, &event);
    } else {
        wp_batch_call(batch, name, &event);
    }
    return wp_flush_batch_if_full(reader->state, err);
}

static wp_status read_launch(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_hint hint = {.correlation = wp_db_id(row, 0),
                           .bytes = WP_NO_BYTES,
                           .grid = wp_db_product(row, 1),
                           .workgroup = wp_narrow(wp_db_product(row, 4)),
                           .dimensions = wp_db_dimensions(row, 1, 4),
                           .process = process_of(reader, wp_db_id(row, 0))};
    if (hint.grid == 0 || hint.workgroup == 0) /* a call that has no shape of its own */
        return WP_OK;
    hint.grid_is_work_items =
        wp_id_map_find(&reader->counting_work_items, hint.correlation) != WP_NONE;
    if (!hint.grid_is_work_items && hint.workgroup > 1) {
        reader->has_broken_grid |= hint.grid % hint.workgroup != 0;
        if (!reader->has_broken_grid)
            WP_TRY_ALLOC(wp_id_map_add(&reader->grids, hint.grid, 0), err);
    }
    wp_batch_hint(&reader->state->batch, hint);
    return WP_OK;
}

static wp_status read_copy_size(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    (void)err;
    wp_batch_hint(&reader->state->batch,
                  (struct wp_hint){.correlation = wp_db_id(row, 0),
                                   .bytes = wp_db_id(row, 1),
                                   .grid = WP_NO_GRID,
                                   .workgroup = WP_NONE,
                                   .process = process_of(reader, wp_db_id(row, 0))});
    return WP_OK;
}

static wp_status read_link(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    uint32_t call = wp_db_small(row, 1);
    if (call != WP_NONE)
        WP_TRY_ALLOC(wp_id_map_add(&reader->calls, wp_db_id(row, 0), call), err);
    return WP_OK;
}

static wp_status read_operation(void *user_data, struct wp_db_row *row, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_event event = wp_db_event(row, 0);
    uint32_t call = wp_id_map_find(&reader->calls, wp_db_id(row, 2));
    event.correlation = call == WP_NONE ? WP_NO_ID : call;
    event.process_index = call == WP_NONE ? WP_UNKNOWN_PROCESS : process_of(reader, call);
    event.gpu = wp_db_small(row, 3);
    event.stream = wp_db_small(row, 4);
    struct wp_span name = wp_text_of(&reader->strings, wp_db_id(row, 5));
    struct wp_span type = wp_text_of(&reader->strings, wp_db_id(row, 6));
    bool goes_by_type = name.size == 0 || wp_is_copy_operation(type) || wp_is_bookkeeping(type);
    wp_batch_operation(&reader->state->batch, goes_by_type ? type : name, &WP_UNKNOWN_LAUNCH_CONFIG,
                       &event);
    return wp_flush_batch_if_full(reader->state, err);
}

/*
 * rocmProfileData's newer tracer gives every grid in work-items, and the file does not say which
 * tracer wrote it. Several grids that are all multiples of their workgroups betray the newer one.
 */
static void settle_grid_unit(struct reader *reader)
{
    enum {
        FIRST_SCHEMA = 3,
        TELLING_GRIDS = 4
    };
    wp_hints *hints = &reader->state->batch.hints;
    if (reader->schema >= FIRST_SCHEMA && !reader->has_broken_grid &&
        reader->grids.count >= TELLING_GRIDS)
        for (size_t i = 0; i < hints->count; i++)
            hints->items[i].grid_is_work_items = true;
}

static wp_status read_tables(void *user_data, struct wp_database *database, struct wp_error *err)
{
    struct reader *reader = user_data;
    WP_TRY(wp_database_scan(database, "rocpd_metadata", "tag value", read_metadata, reader, err));
    WP_TRY(wp_database_scan(database, "rocpd_string", "!id !string", wp_texts_add_row,
                            &reader->strings, err));
    if (reader->state->wants_activity)
        WP_TRY(wp_database_scan(database, "rocpd_ustring", "!id !string", wp_texts_add_row,
                                &reader->arguments, err));
    WP_TRY(wp_database_scan(database, "rocpd_api", "!start !end !id pid tid !apiName_id args_id",
                            read_call, reader, err));
    WP_TRY(wp_database_scan(database, "rocpd_kernelapi",
                            "api_ptr_id gridX gridY gridZ workgroupX workgroupY workgroupZ",
                            read_launch, reader, err));
    settle_grid_unit(reader);
    WP_TRY(wp_database_scan(database, "rocpd_copyapi", "api_ptr_id size", read_copy_size, reader,
                            err));
    WP_TRY(wp_database_scan(database, "rocpd_api_ops", "op_id api_id", read_link, reader, err));
    return wp_database_scan(database, "rocpd_op",
                            "!start !end id gpuId queueId !description_id opType_id",
                            read_operation, reader, err);
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.state = state};
    (void)part;
    wp_status status = wp_with_database(state, file, read_tables, &reader, err);
    wp_texts_free(&reader.strings);
    wp_texts_free(&reader.arguments);
    wp_id_map_free(&reader.counting_work_items);
    wp_id_map_free(&reader.calls);
    wp_id_map_free(&reader.grids);
    wp_id_map_free(&reader.processes);
    return status;
}

const struct wp_reader wp_rpd_reader = {
    .name = "rocmProfileData",
    .format_class = WP_CLASS_DATABASE,
    .traits = WP_HAS_KERNELS,
    .tables = "rocpd_op",
    .read = read_file,
};
