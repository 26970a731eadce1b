/* Kernel traces and counter files, which are read like the tables of a workload. */
#include "base/csv/csv.h"
#include "read/formats/common/dispatch_fields.h"
#include "read/formats/common/reader.h"
#include "read/formats/counter_table/read_parallel.h"
#include "read/formats/rocm/kernel_trace_time.h"

#define KERNEL_NAME "Kernel_Name|KernelName"

enum {
    SCANNED_ROWS = 5000
};

static wp_status read_as(struct wp_read_state *state, struct wp_file *file, enum wp_file_role role,
                         struct wp_error *err)
{
    struct wp_pass_file table = {.path = file->path,
                                 .name = file->name,
                                 .role = role,
                                 .level = file->level,
                                 .pipe = &file->pipe};
    state->gpus_are_ordinals |= file->gpus_are_ordinals;
    return wp_read_tables(state, &table, 1, err);
}

static wp_status read_kernel_trace(struct wp_read_state *state, struct wp_file *file, size_t part,
                                   struct wp_error *err)
{
    (void)part;
    return read_as(state, file, WP_FILE_TRACE, err);
}

static wp_status read_counter_table(struct wp_read_state *state, struct wp_file *file, size_t part,
                                    struct wp_error *err)
{
    (void)part;
    return read_as(state, file, WP_FILE_MERGED, err);
}

static void scan_first_row(struct wp_file *file, const struct wp_csv_cursor *cursor)
{
    size_t guid = wp_csv_column(cursor->csv, "Guid");
    size_t gpu = wp_csv_column(cursor->csv, "Agent_Id|GPU_ID");
    size_t kernel = wp_csv_column(cursor->csv, KERNEL_NAME);
    if (kernel != WP_CSV_NO_COLUMN)
        file->first_kernel = wp_hash(wp_span_unquoted(wp_csv_raw(&cursor->row, kernel)));
    if (guid != WP_CSV_NO_COLUMN)
        file->guid = wp_hash(wp_span_unquoted(wp_csv_raw(&cursor->row, guid)));
    struct wp_span rest =
        gpu != WP_CSV_NO_COLUMN ? wp_span_unquoted(wp_csv_raw(&cursor->row, gpu)) : wp_span_of("");
    uint64_t number;
    for (struct wp_span word; wp_span_next_word(&rest, " ", &word);)
        if (wp_parse_digits(word, &number))
            file->first_gpu = wp_narrow(number);
}

/* Collects the counters' names, from a wide table's header or from a long table's first rows. */
static wp_status scan_rows(struct wp_file *file, struct wp_csv *csv, struct wp_csv_cursor *cursor,
                           struct wp_intern *names, struct wp_error *err)
{
    size_t column = wp_csv_column(csv, "Counter_Name");
    bool is_wide = column == WP_CSV_NO_COLUMN && file->reader->traits & WP_IS_COUNTER_TABLE;
    for (size_t i = 0; is_wide && i < csv->column_count; i++) {
        struct wp_span name = wp_span_of(csv->columns[i]);
        if (wp_field_named(name) == WP_FIELD_UNKNOWN && wp_looks_like_counter(name))
            WP_TRY_ALLOC(wp_intern_add(names, name) != WP_NONE, err);
    }
    WP_TRY(wp_csv_begin(csv, 0, cursor, err));
    WP_TRY(wp_csv_next(cursor, err));
    if (cursor->row.count > 0)
        scan_first_row(file, cursor);
    for (size_t i = 0; column != WP_CSV_NO_COLUMN && cursor->row.count > 0 && i < SCANNED_ROWS;
         i++) {
        WP_TRY_ALLOC(wp_intern_add(names, wp_span_unquoted(wp_csv_raw(&cursor->row, column))) !=
                         WP_NONE,
                     err);
        WP_TRY(wp_csv_next(cursor, err));
    }
    return WP_OK;
}

static wp_status scan_header(struct wp_file *file, struct wp_database *database,
                             struct wp_error *err)
{
    struct wp_csv *csv;
    struct wp_csv_cursor cursor = {0};
    struct wp_intern names = {0};
    (void)database;
    WP_TRY(
        wp_csv_open(file->path, &(struct wp_csv_layout){KERNEL_NAME}, WP_SIMD_PORTABLE, &csv, err));
    wp_status status = scan_rows(file, csv, &cursor, &names, err);
    for (size_t i = 0; i < names.keys.count; i++)
        file->counters += wp_hash(names.keys.items[i]);
    wp_intern_free(&names);
    wp_csv_cursor_free(&cursor);
    wp_csv_close(csv);
    return status;
}

/* Finds how the file numbers its GPUs. An agent that is written "GPU 0" is numbered among the GPUs
 * alone. */
static void scan_head(struct wp_file *file, struct wp_span head)
{
    file->gpus_are_ordinals = wp_span_has(head, ",\"GPU ");
}

const struct wp_reader wp_rocprofv3_kernels_reader = {
    .name = "rocprofv3 CSV",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS,
    .columns = KERNEL_NAME ",Grid_Size_X|Kind,Start_Timestamp",
    .read = read_kernel_trace,
    .scan_time = wp_scan_kernel_trace_time,
    .scan_head = scan_head,
    .scan_header = scan_header,
};

const struct wp_reader wp_rocprofv3_counters_reader = {
    .name = "rocprofv3 CSV",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_IS_COUNTER_TABLE,
    .columns = KERNEL_NAME ",Agent_Id,Counter_Name,Start_Timestamp",
    .read = read_counter_table,
    .scan_head = scan_head,
    .scan_header = scan_header,
};

const struct wp_reader wp_rocprofv3_untimed_counters_reader = {
    .name = "rocprofv3 CSV",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_IS_COUNTER_TABLE | WP_LACKS_TIMES,
    .columns = KERNEL_NAME ",Agent_Id,Counter_Name",
    .read = read_counter_table,
    .scan_head = scan_head,
    .scan_header = scan_header,
};

const struct wp_reader wp_rocprofv2_counters_reader = {
    .name = "rocprofv2 CSV",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_IS_COUNTER_TABLE | WP_IS_PLAIN_TABLE,
    .columns = "Kernel_Name,Dispatch_ID,Queue_ID,TID",
    .read = read_counter_table,
    .scan_head = scan_head,
    .scan_header = scan_header,
};

const struct wp_reader wp_rocprofv1_counters_reader = {
    .name = "rocprof v1 CSV",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_IS_COUNTER_TABLE | WP_IS_PLAIN_TABLE,
    .columns = "KernelName,Index,queue-id",
    .read = read_counter_table,
    .scan_head = scan_head,
    .scan_header = scan_header,
};

const struct wp_reader wp_counter_table_reader = {
    .name = "counter table",
    .format_class = WP_CLASS_TABLES,
    .traits = WP_PER_PROCESS | WP_HAS_KERNELS | WP_IS_COUNTER_TABLE | WP_IS_PLAIN_TABLE,
    .columns = KERNEL_NAME,
    .read = read_counter_table,
    .scan_head = scan_head,
    .scan_header = scan_header,
};
