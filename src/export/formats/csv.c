/* The CSV export: a file for each table, or one table as a stream if the option `table` names it.
 */
#include <math.h>
#include <stdlib.h>

#include "base/csv/write.h"
#include "base/text/number.h"
#include "export/builtin.h"
#include "export/rows.h"

/* The fields of a dispatch that stand before its counters or metrics. */
static const char IDENTIFYING[] = "dispatch id kernel name rank gpu duration_ns";

struct csv {
    struct wp_row_taker taker;
    struct waveprof_host *host;
    int files[WP_TABLES]; /* -1 for the tables that are not wanted */
    uint64_t identifying; /* a bit for each field of IDENTIFYING */
    struct wp_buffer line;
};

/* Adds the values of the fields that have a bit in `chosen`, or their names if `row` is NULL. */
static void add_fields(struct wp_buffer *line, enum wp_table_id table, const union wp_datum *row,
                       uint64_t chosen)
{
    const struct wp_field *fields = wp_schema[table].fields;
    for (size_t f = 0; fields[f].name; f++) {
        if (!(chosen >> f & 1))
            continue;
        if (f > 0)
            wp_buffer_putc(line, ',');
        if (!row || fields[f].type == WP_TEXT)
            wp_csv_add_text(line, row ? row[f].text : fields[f].name);
        else if (fields[f].type == WP_INTEGER && wp_datum_is_known(WP_INTEGER, row[f]))
            wp_add_integer(line, row[f].integer);
        else if (fields[f].type == WP_REAL && wp_datum_is_known(WP_REAL, row[f]))
            wp_format_exact(line, row[f].real);
    }
}

static int end_line(struct csv *csv, enum wp_table_id table)
{
    wp_buffer_putc(&csv->line, '\n');
    return wp_write_text(csv->host, csv->files[table], &csv->line);
}

static int write_row(void *state, enum wp_table_id table, const union wp_datum *row)
{
    struct csv *csv = state;
    if (csv->files[table] < 0)
        return 0;
    add_fields(&csv->line, table, row, UINT64_MAX);
    return end_line(csv, table);
}

static bool is_ambiguous(const struct waveprof_series *const *all, size_t count, size_t which)
{
    for (size_t i = 0; all[which]->id && i < count; i++)
        if (i != which && strcmp(all[i]->name, all[which]->name) == 0)
            return true;
    return false;
}

/* Returns the first mark among a dispatch's metrics, or NULL. */
static const char *note_on_metrics(const struct waveprof_profile *profile,
                                   const struct waveprof_dispatch *dispatch)
{
    for (size_t i = 0; dispatch->metric_notes && i < profile->metric_count; i++)
        if (dispatch->metric_notes[i])
            return dispatch->metric_notes[i];
    return NULL;
}

/* Writes a dispatch's counters or metrics as one line, or the header if `row` is NULL. */
static int write_wide(struct csv *csv, enum wp_table_id table, const union wp_datum *row,
                      const struct waveprof_dispatch *dispatch)
{
    const struct waveprof_profile *profile = csv->taker.profile;
    bool is_counted = table == WP_TABLE_COUNTERS;
    const struct waveprof_series *const *all = is_counted ? profile->counters : profile->metrics;
    size_t count = is_counted ? profile->counter_count : profile->metric_count;
    if (csv->files[table] < 0 || (row && count == 0))
        return 0;
    const double *values = NULL;
    if (row)
        values = is_counted ? dispatch->counters : dispatch->metrics;
    add_fields(&csv->line, WP_TABLE_DISPATCHES, row, csv->identifying);
    for (size_t i = 0; i < count; i++) {
        if (all[i]->is_repeat)
            continue;
        wp_buffer_putc(&csv->line, ',');
        if (row && !isnan(values[i]))
            wp_format_exact(&csv->line, values[i]);
        if (row)
            continue;
        struct wp_buffer heading = {0};
        wp_buffer_puts(&heading, all[i]->name);
        if (is_ambiguous(all, count, i))
            wp_buffer_printf(&heading, " (%s)", all[i]->id);
        wp_csv_add_text(&csv->line, wp_buffer_text(&heading));
        csv->line.failed |= heading.failed;
        wp_buffer_free(&heading);
    }
    if (!is_counted) {
        wp_buffer_putc(&csv->line, ',');
        wp_csv_add_text(&csv->line, row ? note_on_metrics(profile, dispatch) : "note");
    }
    return end_line(csv, table);
}

static int open_table(struct csv *csv, enum wp_table_id table, const char *only)
{
    struct waveprof_host *host = csv->host;
    if (only) {
        csv->files[table] = strcmp(only, wp_schema[table].name) == 0 ? 0 : -1;
    } else {
        wp_buffer_printf(&csv->line, "%s.csv", wp_schema[table].name);
        csv->files[table] =
            csv->line.failed ? host->fail(host, NULL) : host->open(host, csv->line.data);
        wp_buffer_truncate(&csv->line, 0);
        if (csv->files[table] < 0)
            return -1;
    }
    bool is_wide = table == WP_TABLE_COUNTERS || table == WP_TABLE_METRICS;
    return is_wide ? write_wide(csv, table, NULL, NULL) : write_row(csv, table, NULL);
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    struct csv *csv = *state = calloc(1, sizeof *csv);
    if (!csv)
        return host->fail(host, NULL);
    csv->host = host;
    csv->taker = (struct wp_row_taker){.sink = write_row, .profile = profile};
    const struct wp_field *fields = wp_schema[WP_TABLE_DISPATCHES].fields;
    for (size_t f = 0; fields[f].name; f++)
        csv->identifying |=
            wp_words_have(IDENTIFYING, wp_span_of(fields[f].name)) ? (uint64_t)1 << f : 0;
    const char *only = host->option(host, "table");
    for (enum wp_table_id table = 0; table < WP_TABLES; table++)
        if (open_table(csv, table, only) != 0)
            return -1;
    return wp_begin_rows(&csv->taker, profile);
}

static int write_dispatch(void *state, const struct waveprof_dispatch *dispatch)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_dispatch_row(dispatch, row);
    return write_row(state, WP_TABLE_DISPATCHES, row) ||
           write_wide(state, WP_TABLE_COUNTERS, row, dispatch) ||
           write_wide(state, WP_TABLE_METRICS, row, dispatch);
}

static void release(void *state)
{
    wp_buffer_free(&((struct csv *)state)->line);
    free(state);
}

const struct waveprof_plugin wp_csv_plugin = {
    .version = WAVEPROF_PLUGIN_VERSION,
    .output = WAVEPROF_WRITES_DIRECTORY,
    .needs = WP_NEEDS_OF_ALL_TABLES,
    .name = "csv",
    .summary = "a directory of tables for pandas or a spreadsheet, with each dispatch's metrics",
    .extension = ".csv",
    .begin = begin,
    .dispatch = write_dispatch,
    .release = release,
    WP_ROW_CALLBACKS,
};
