/* The header of a counter table: which column is what. */
#include "read/counter_table.h"

#include <stdio.h>
#include <stdlib.h>

/* Every generation's names for a column. Letter case does not matter. */
static const struct {
    const char *name;
    enum wp_table_field field; /* WP_FIELD_COUNT: not a counter, and of no use here */
} COLUMNS[] = {
    {"Dispatch_ID", WP_FIELD_ID},
    {"Index", WP_FIELD_ID},
    {"Kernel_Name", WP_FIELD_KERNEL},
    {"KernelName", WP_FIELD_KERNEL},
    {"GPU_ID", WP_FIELD_GPU},
    {"gpu-id", WP_FIELD_GPU},
    {"Agent_Id", WP_FIELD_GPU},
    {"Stream_Id", WP_FIELD_STREAM},
    {"GUID", WP_FIELD_GUID},
    {"PID", WP_FIELD_PID},
    {"Process_Id", WP_FIELD_PID},
    {"Grid_Size", WP_FIELD_GRID},
    {"grd", WP_FIELD_GRID},
    {"Workgroup_Size", WP_FIELD_WORKGROUP},
    {"wgr", WP_FIELD_WORKGROUP},
    {"LDS_Per_Workgroup", WP_FIELD_LDS},
    {"LDS_Block_Size", WP_FIELD_LDS},
    {"lds", WP_FIELD_LDS},
    {"Scratch_Per_Workitem", WP_FIELD_SCRATCH},
    {"Scratch_Size", WP_FIELD_SCRATCH},
    {"scr", WP_FIELD_SCRATCH},
    {"Arch_VGPR", WP_FIELD_VGPRS},
    {"VGPR_Count", WP_FIELD_VGPRS},
    {"vgpr", WP_FIELD_VGPRS},
    {"Accum_VGPR", WP_FIELD_AGPRS},
    {"Accum_VGPR_Count", WP_FIELD_AGPRS},
    {"SGPR", WP_FIELD_SGPRS},
    {"SGPR_Count", WP_FIELD_SGPRS},
    {"Wave_Size", WP_FIELD_WAVE_SIZE},
    {"Start_Timestamp", WP_FIELD_START},
    {"BeginNs", WP_FIELD_START},
    {"End_Timestamp", WP_FIELD_END},
    {"EndNs", WP_FIELD_END},
    {"Counter_Name", WP_FIELD_COUNTER_NAME},
    {"Counter_Value", WP_FIELD_COUNTER_VALUE},
    {"Correlation_ID", WP_FIELD_COUNT},
    {"Kernel_ID", WP_FIELD_COUNT},
    {"Queue_ID", WP_FIELD_COUNT},
    {"Queue_Index", WP_FIELD_COUNT},
    {"TID", WP_FIELD_COUNT},
    {"Thread_Id", WP_FIELD_COUNT},
    {"XCC_Index", WP_FIELD_COUNT},
    {"Node", WP_FIELD_COUNT},
    {"DispatchNs", WP_FIELD_COUNT},
    {"CompleteNs", WP_FIELD_COUNT},
    {"DurationNs", WP_FIELD_COUNT},
    {"fbar", WP_FIELD_COUNT},
    {"sig", WP_FIELD_COUNT},
    {"obj", WP_FIELD_COUNT},
};

static char fold(char c)
{
    return (char)(c == '-' || c == ' ' ? '_' : wp_to_lower(c));
}

/* An index into COLUMNS, or their count. */
static size_t known_column(struct wp_span name)
{
    size_t i = name.size > 0 && name.data[name.size - 1] != ']' ? 0 : WP_COUNT(COLUMNS);
    for (; i < WP_COUNT(COLUMNS); i++) {
        size_t at = 0;
        while (at < name.size && COLUMNS[i].name[at] &&
               fold(name.data[at]) == fold(COLUMNS[i].name[at]))
            at++;
        if (at == name.size && !COLUMNS[i].name[at])
            break;
    }
    return i;
}

static bool is_kernel_column(struct wp_span name)
{
    size_t known = known_column(name);
    return known < WP_COUNT(COLUMNS) && COLUMNS[known].field == WP_FIELD_KERNEL;
}

/* Joining passes leaves numbered copies of a column: obj_1, Wave_Size_12. */
static struct wp_span without_copy_number(struct wp_span name)
{
    size_t size = name.size;
    while (size > 0 && wp_is_digit(name.data[size - 1]))
        size--;
    return size > 0 && size < name.size && name.data[size - 1] == '_'
               ? (struct wp_span){name.data, size - 1}
               : name;
}

struct wp_span wp_table_counter_name(const struct wp_counter_table *table, struct wp_span recorded,
                                     char (*room)[WP_MAX_COUNTER_NAME + 8])
{
    if (!wp_span_is_nocase(without_copy_number(recorded), "SQ_ACCUM_PREV_HIRES"))
        return recorded;
    /* This is the sum of whichever level counter its pass measured. Only a file's name tells. */
    (*room)[0] = '\0';
    if (table->file->level)
        (void)snprintf(*room, sizeof *room, "%.*s_ACCUM", WP_MAX_COUNTER_NAME, table->file->level);
    return wp_span_of(*room);
}

static wp_status add_counter(struct wp_counter_table *table, size_t column, struct wp_arena *arena,
                             struct wp_error *err)
{
    const struct wp_csv *csv = table->csv;
    char room[WP_MAX_COUNTER_NAME + 8];
    struct wp_span name = wp_table_counter_name(table, wp_span_of(csv->columns[column]), &room);
    if (name.size > WP_MAX_COUNTER_NAME)
        return wp_fail(err, WP_ERR_LIMIT,
                       "%s:%zu: the name of column %zu is longer than the limit of %d bytes",
                       csv->path, csv->header_line, column + 1, WP_MAX_COUNTER_NAME);
    if (name.size == 0)
        return WP_OK;
    struct wp_pass_counter *counter = &table->counters[table->counter_count++];
    *counter = (struct wp_pass_counter){wp_arena_copy(arena, name), WP_NONE};
    if (table->wanted && wp_counter_set_has(table->wanted, name)) {
        counter->column = (uint32_t)table->wanted_count;
        table->wanted_columns[table->wanted_count++] = (uint32_t)column;
        table->numeric_columns[column / 16] |= (uint16_t)(1U << column % 16);
    }
    return counter->name ? WP_OK : wp_fail_memory(err);
}

static void find_common_runs(struct wp_counter_table *table)
{
    char order[WP_FIELD_COUNT + 1] = {table->csv->separator};
    size_t count = 1;
    struct wp_column_run *run = NULL;
    for (uint32_t column = 0; column < table->csv->column_count; column++) {
        for (size_t f = 0; f < WP_FIELD_ID; f++) {
            if (table->fields[f] != column)
                continue;
            if (!run || run->end != column) {
                run = &table->common_runs[table->common_run_count++];
                run->first = column;
            }
            run->end = column + 1;
            order[count++] = (char)f;
        }
    }
    table->layout = wp_hash((struct wp_span){order, count});
}

static wp_status map_columns(struct wp_counter_table *table, struct wp_arena *arena,
                             struct wp_error *err)
{
    const struct wp_csv *csv = table->csv;
    table->counters = WP_NEW(arena, struct wp_pass_counter, csv->column_count);
    table->wanted_columns = WP_NEW(arena, uint32_t, csv->column_count);
    table->numeric_columns = WP_NEW(arena, uint16_t, csv->column_count / 16 + 1);
    table->textual_columns = WP_NEW(arena, uint16_t, csv->column_count / 16 + 1);
    if (!table->counters || !table->wanted_columns || !table->numeric_columns ||
        !table->textual_columns)
        return wp_fail_memory(err);
    for (size_t i = 0; i < csv->column_count; i++) {
        struct wp_span name = wp_span_of(csv->columns[i]);
        struct wp_span original = without_copy_number(name);
        size_t known = known_column(original);
        if (known == WP_COUNT(COLUMNS))
            WP_TRY(add_counter(table, i, arena, err));
        else if (original.size == name.size && COLUMNS[known].field != WP_FIELD_COUNT &&
                 table->fields[COLUMNS[known].field] == WP_NONE)
            table->fields[COLUMNS[known].field] = (uint32_t)i;
    }

    for (size_t f = 0; f < WP_FIELD_COUNT; f++)
        if (table->fields[f] != WP_NONE)
            table->textual_columns[table->fields[f] / 16] |=
                (uint16_t)(1U << table->fields[f] % 16);

    find_common_runs(table);
    table->is_long = table->fields[WP_FIELD_COUNTER_NAME] != WP_NONE;
    if (table->is_long != (table->fields[WP_FIELD_COUNTER_VALUE] != WP_NONE))
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s:%zu: the header has only one of Counter_Name and Counter_Value",
                       csv->path, csv->header_line);
    if (table->is_long && table->fields[WP_FIELD_ID] == WP_NONE)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s:%zu: the header has no Dispatch_ID to tell whose counters these are",
                       csv->path, csv->header_line);
    return WP_OK;
}

wp_status wp_table_open(struct wp_reading *reading, const struct wp_pass_file *file,
                        struct wp_counter_table *table, struct wp_error *err)
{
    static const struct wp_csv_layout layout = {is_kernel_column, "Kernel_Name"};
    table->file = file;
    table->wanted = reading->options->counters;
    memset(table->fields, 0xff, sizeof table->fields);
    WP_TRY(wp_csv_open(file->path, &layout, reading->options->machine.simd, &table->csv, err));
    WP_TRY(map_columns(table, &reading->scratch, err));
    table->parts = WP_NEW(&reading->scratch, struct wp_table_part, table->csv->part_count);
    if (!table->parts)
        return wp_fail_memory(err);
    table->part_count = table->csv->part_count;
    return WP_OK;
}

struct wp_raw_pass wp_table_empty_pass(const struct wp_counter_table *table)
{
    struct wp_raw_pass pass = {
        .name = table->file->name,
        .role = table->file->role,
        .has_gpus = table->fields[WP_FIELD_GPU] != WP_NONE,
        .has_grids = table->fields[WP_FIELD_GRID] != WP_NONE,
        .has_times =
            table->fields[WP_FIELD_START] != WP_NONE && table->fields[WP_FIELD_END] != WP_NONE,
    };
    for (size_t i = 0; i < table->part_count; i++)
        pass.has_rounded_times |= table->parts[i].has_rounded_times;
    return pass;
}

void wp_table_clear_parts(struct wp_counter_table *table)
{
    for (size_t i = 0; i < table->part_count; i++) {
        struct wp_table_part *part = &table->parts[i];
        wp_store_free(&part->store);
        free(part->runs.items);
        free(part->values.items);
        wp_intern_free(&part->counter_names);
        free(part->counters.items);
        *part = (struct wp_table_part){0};
    }
}

void wp_table_close(struct wp_counter_table *table)
{
    wp_table_clear_parts(table);
    wp_csv_close(table->csv);
    *table = (struct wp_counter_table){0};
}
