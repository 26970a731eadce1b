#include "read/formats/readers.h"

#include "base/csv/csv.h"
#include "base/io/directory.h"
#include "read/formats/common/json_file.h"

/*
 * Each reader is a line in one of three lists, according to how its files are recognised. Every
 * reader of a list is tried, from the top, and the first that fits is taken. The order matters only
 * where two can fit one file: then the one that asks more of the file must stand above the other.
 */

/* clang-format off */

/* SQLite databases, recognised by their `tables`. */
#define DATABASE_READERS(READER) \
    READER(wp_exported_database_reader) \
    READER(wp_rocpd_reader) \
    READER(wp_rpd_reader) \
    READER(wp_nsys_database_reader) \
    READER(wp_rocprofv1_database_reader) \
    READER(wp_compute_database_reader)

/* Files that a `probe` recognises. They are tried before CSV, unless they have WP_YIELDS_TO_CSV. */
#define PROBED_READERS(READER) \
    READER(wp_opencl_records_reader) \
    READER(wp_hip_records_reader) \
    READER(wp_rocprofv3_json_reader) \
    READER(wp_thread_trace_code_reader) \
    READER(wp_exported_chrome_reader) \
    READER(wp_xla_viewer_trace_reader) \
    READER(wp_chrome_trace_reader) \
    READER(wp_nsys_report_reader) \
    READER(wp_ncu_report_reader) \
    READER(wp_xplane_reader) \
    READER(wp_exported_perfetto_reader) \
    READER(wp_perfetto_reader) \
    READER(wp_proton_reader) \
    READER(wp_hatchet_reader) \
    READER(wp_compressed_reader) \
    READER(wp_archive_reader) \
    READER(wp_rocpd_summary_json_reader) \
    READER(wp_rocpd_summary_text_reader) \
    READER(wp_rocprofv2_text_reader) \
    READER(wp_vulkan_log_reader) \
    READER(wp_rocminfo_reader)

/* CSV files, recognised by their `columns`. */
#define CSV_READERS(READER) \
    READER(wp_ncu_csv_reader) \
    READER(wp_nsys_gpu_trace_reader) \
    READER(wp_nsys_api_trace_reader) \
    READER(wp_nsys_ranges_reader) \
    READER(wp_nsys_summary_reader) \
    READER(wp_rocprofv3_kernels_reader) \
    READER(wp_rocprofv3_counters_reader) \
    READER(wp_rocprofv3_untimed_counters_reader) \
    READER(wp_rocprofv3_calls_reader) \
    READER(wp_rocprofv3_copies_reader) \
    READER(wp_rocprofv3_allocations_reader) \
    READER(wp_rocprofv3_agents_reader) \
    READER(wp_rocprofv3_samples_reader) \
    READER(wp_thread_trace_table_reader) \
    READER(wp_rocprofv2_calls_reader) \
    READER(wp_rocprofv2_operations_reader) \
    READER(wp_rocprofv2_copies_reader) \
    READER(wp_rocprofv2_ranges_reader) \
    READER(wp_rocprofv2_counters_reader) \
    READER(wp_rocprofv1_counters_reader) \
    READER(wp_rocprof_statistics_reader) \
    READER(wp_rocprofv3_summary_reader) \
    READER(wp_rocpd_summary_csv_reader)

#define DECLARE(reader) extern const struct wp_reader reader;
#define ADDRESS(reader) &(reader),

DATABASE_READERS(DECLARE)
PROBED_READERS(DECLARE)
CSV_READERS(DECLARE)

/* This reader asks only for a column of kernel names, and so comes after all of the list. */
DECLARE(wp_counter_table_reader)

static const struct wp_reader *const DATABASES[] = {DATABASE_READERS(ADDRESS)};
static const struct wp_reader *const PROBED[] = {PROBED_READERS(ADDRESS)};
static const struct wp_reader *const CSV[] = {CSV_READERS(ADDRESS) &wp_counter_table_reader};
static const struct wp_reader *const ALL[] = {
    DATABASE_READERS(ADDRESS) PROBED_READERS(ADDRESS) CSV_READERS(ADDRESS) &wp_counter_table_reader};

/* clang-format on */

/* How many bytes of a file are looked at. */
enum {
    FIRST_LOOK = 16 << 10,
    JSON_LOOK = 128 << 10, /* scan_head may need more than the probe did */
    LAST_LOOK = 1 << 20,   /* if the first look showed no format */
    HEADER_LOOK = 128 << 10
};

uint32_t wp_number_of_reader(const struct wp_reader *reader)
{
    uint32_t number = 0;
    while (number < WP_COUNT(ALL) && ALL[number] != reader)
        number++;
    return number;
}

const struct wp_reader *wp_reader_numbered(uint32_t number)
{
    return number < WP_COUNT(ALL) ? ALL[number] : NULL;
}

static bool line_has_column(struct wp_span line, struct wp_span names)
{
    for (struct wp_span name; wp_span_next_word(&names, "|", &name);) {
        struct wp_span rest = line;
        for (struct wp_span cell; wp_span_next_word(&rest, ",;\t|", &cell);)
            if (wp_csv_is_named(wp_span_trim(wp_span_unquoted(cell)), name))
                return true;
    }
    return false;
}

static bool line_has_columns(struct wp_span line, const char *columns)
{
    struct wp_span rest = wp_span_of(columns);
    for (struct wp_span names; wp_span_next_word(&rest, ",", &names);)
        if (!line_has_column(line, names))
            return false;
    return true;
}

static const struct wp_reader *reader_of_header(struct wp_span line)
{
    line.size = WP_MIN(line.size, HEADER_LOOK);
    struct wp_span rest = line;
    struct wp_span first;
    if (!wp_span_next_word(&rest, ",;\t|", &first) || rest.size == 0)
        return NULL;
    for (size_t i = 0; i < WP_COUNT(CSV); i++)
        if (line_has_columns(line, CSV[i]->columns))
            return CSV[i];
    return NULL;
}

/* Tries the probes of the readers with WP_YIELDS_TO_CSV, or else of those without it. */
static const struct wp_reader *reader_by_probe(struct wp_span head, bool yields_to_csv)
{
    for (size_t i = 0; i < WP_COUNT(PROBED); i++)
        if (((PROBED[i]->traits & WP_YIELDS_TO_CSV) != 0) == yields_to_csv &&
            PROBED[i]->probe(head))
            return PROBED[i];
    return NULL;
}

/* Searches the first lines for a CSV header. A line that is the text of another format is none. */
static const struct wp_reader *reader_of_csv(struct wp_span head)
{
    size_t lines = 0;
    for (struct wp_span line;
         lines++ < WP_CSV_MAX_LINES_ABOVE_HEADER && wp_span_next_word(&head, "\n", &line);) {
        const struct wp_reader *reader = reader_of_header(line);
        if (reader && !reader_by_probe(line, true))
            return reader;
    }
    return NULL;
}

static const struct wp_reader *reader_of_head(struct wp_span head)
{
    const struct wp_reader *reader = reader_by_probe(head, false);
    if (!reader && !wp_is_json(head))
        reader = reader_of_csv(head);
    if (!reader)
        reader = reader_by_probe(head, true);
    if (reader)
        return reader;
    struct wp_span json = wp_json_after_log(head);
    return json.data != head.data ? reader_by_probe(json, false) : NULL;
}

static const struct wp_reader *reader_of_tables(const struct wp_database *database)
{
    for (size_t i = 0; i < WP_COUNT(DATABASES); i++) {
        struct wp_span rest = wp_span_of(DATABASES[i]->tables);
        for (struct wp_span prefix; wp_span_next_word(&rest, "|", &prefix);)
            if (wp_database_table_like(database, prefix))
                return DATABASES[i];
    }
    return NULL;
}

static wp_status identify_database(struct wp_file *file, struct wp_source *source,
                                   struct wp_error *err)
{
    if (file->pipe)
        return wp_fail(err, WP_ERR_IO, "%s: a database cannot be read from a pipe", file->path);
    struct wp_database database = {0};
    wp_status status = wp_database_open(source, &database, err);
    if (status == WP_OK)
        file->reader = reader_of_tables(&database);
    if (file->reader && file->reader->scan_header)
        status = file->reader->scan_header(file, &database, err);
    wp_database_close(&database);
    return status;
}

static wp_status identify_source(struct wp_file *file, struct wp_source *source,
                                 struct wp_error *err)
{
    static const char sqlite_magic[] = "SQLite format 3"; /* with its NUL */
    struct wp_span head;
    WP_TRY(wp_source_peek(source, FIRST_LOOK, &head, err));
    file->is_empty = head.size == 0 && !wp_source_was_cut_short(source);
    if (head.size >= sizeof sqlite_magic &&
        memcmp(head.data, sqlite_magic, sizeof sqlite_magic) == 0)
        return identify_database(file, source, err);
    if (!wp_is_json(head)) {
        WP_TRY(wp_source_check_text(source, err));
        WP_TRY(wp_source_peek(source, FIRST_LOOK, &head, err));
    }
    file->reader = reader_of_head(head);
    if (!file->reader) {
        WP_TRY(wp_source_peek(source, LAST_LOOK, &head, err));
        file->reader = reader_of_head(head);
    } else if (wp_is_json(head)) {
        WP_TRY(wp_source_peek(source, JSON_LOOK, &head, err));
    }
    if (file->reader && file->reader->scan_head)
        file->reader->scan_head(file, head);
    return WP_OK;
}

wp_status wp_identify(struct wp_file *file, struct wp_error *err)
{
    struct wp_source *source;
    file->stated_rank = file->stated_rank_count = file->first_gpu = WP_NONE;
    file->part_count = 1;
    WP_TRY(wp_source_open(file->path, &source, err));
    file->pipe = wp_path_is_file(file->path) ? NULL : source;
    wp_status status = identify_source(file, source, err);
    file->is_packed = wp_source_is_packed(source);
    if (!file->pipe)
        wp_source_close(source);
    if (status == WP_OK && !file->pipe && file->reader && file->reader->traits & WP_MAY_BE_IDLE)
        status = file->reader->scan_header(file, NULL, err);
    return status;
}

wp_status wp_scan_header(struct wp_file *file, struct wp_error *err)
{
    /* Identifying the file has scanned it, if it is a database or may be idle. */
    if (file->is_scanned || file->pipe || !file->reader->scan_header || wp_is_database(file) ||
        file->reader->traits & WP_MAY_BE_IDLE)
        return WP_OK;
    file->is_scanned = true;
    return file->reader->scan_header(file, NULL, err) == WP_ERR_MEMORY ? WP_ERR_MEMORY : WP_OK;
}

/* Chooses a reader by the name alone. If a tool changes how its files begin, their endings still
 * choose the right advice. */
static const struct wp_reader *reader_by_ending(const char *name)
{
    const char *ending = strrchr(name, '.');
    for (size_t i = 0; ending && i < WP_COUNT(PROBED); i++)
        if (PROBED[i]->endings && wp_words_have(PROBED[i]->endings, wp_span_of(ending)))
            return PROBED[i];
    return NULL;
}

#define UNKNOWN " is not a profile that waveprof knows"

wp_status wp_fail_unreadable(const struct wp_file *file, struct wp_error *err)
{
    const struct wp_reader *reader = file->reader;
    if (reader && reader->read_whole)
        return wp_fail(err, WP_ERR_FORMAT, "%s is %s: %s", file->path, reader->name,
                       reader->advice);
    if (reader)
        return wp_fail(err, WP_ERR_FORMAT, "%s is %s, which waveprof cannot read: %s", file->path,
                       reader->name, reader->advice);
    if (file->is_empty)
        return wp_fail(err, WP_ERR_FORMAT, "%s is empty", file->path);
    reader = reader_by_ending(file->name);
    if (reader)
        return wp_fail(err, WP_ERR_FORMAT, "%s" UNKNOWN ". If it is %s, as its name suggests, %s",
                       file->path, reader->name, reader->advice);
    if (wp_span_has(wp_span_of(file->name), ".json"))
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s" UNKNOWN ": it is damaged, or nothing within the limit of %d MiB shows "
                       "it to be the JSON of rocprof or PyTorch",
                       file->path, LAST_LOOK >> 20);
    return wp_fail(err, WP_ERR_FORMAT,
                   "%s" UNKNOWN ": it is no trace of rocprof, PyTorch or Nsight, and has no header "
                   "line with a Kernel_Name column within the limit of %d lines and %d MiB",
                   file->path, WP_CSV_MAX_LINES_ABOVE_HEADER, LAST_LOOK >> 20);
}
