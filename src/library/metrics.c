/* One metric of an open profile, with the marks that `waveprof metrics` gives it. */
#include <stdlib.h>

#include "base/text/spelling.h"
#include "library/reading.h"
#include "report/metric_cells.h"

enum {
    STATISTICS = WAVEPROF_PERCENT_OF_PEAK + 1
};

struct waveprof_metric {
    struct wp_document doc; /* for its arena */
    const char *unit;
    struct wp_cell cells[STATISTICS];
};

static wp_status check_table(const struct wp_catalogue *catalogue, const char *id,
                             struct wp_error *err)
{
    for (const struct wp_metric_table *table = catalogue->tables; table; table = table->next)
        if (strcmp(table->id, id) == 0)
            return wp_is_per_channel(table)
                       ? wp_fail(err, WP_ERR_USAGE, "table %s has a row for each channel", id)
                       : WP_OK;
    return wp_fail(err, WP_ERR_USAGE,
                   "there is no table \"%.60s\"; `waveprof list tables` shows them", id);
}

static wp_status compute_table(struct waveprof *wp, size_t kernel, const char *id,
                               struct wp_arena *arena, struct wp_tables *tables)
{
    struct wp_error *err = &wp->error;
    struct wp_choice choice = {.words = &id, .count = 1};
    WP_TRY(wp_metric_catalogue(&wp->opened.catalogues, &choice.catalogue, err));
    WP_TRY(check_table(choice.catalogue, id, err));
    struct wp_session *session;
    const struct wp_kernel_stats *kernels;
    WP_TRY(wp_with_every_counter(wp, &session, err));
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &kernels, err));
    const struct wp_selection *dispatches =
        kernel == WAVEPROF_NO_KERNEL ? &session->selection : &kernels->rows[kernel].dispatches;
    WP_TRY(wp_session_metric_tables(
        session, (struct wp_table_request){dispatches, &choice, wp->settings.normalization}, arena,
        tables, err));
    if (tables->count == 0 || tables->items->member_count != 1)
        return wp_fail(err, WP_ERR_USAGE, "table %s needs one kernel to be chosen", id);
    return WP_OK;
}

static wp_status take_row(struct waveprof *wp, const struct wp_metric_values *row,
                          struct waveprof_metric *metric)
{
    const enum wp_statistic statistics[STATISTICS] = {
        [WAVEPROF_VALUE] = wp_main_statistic(row->metric->table),
        [WAVEPROF_LEAST] = WP_STAT_MIN,
        [WAVEPROF_GREATEST] = WP_STAT_MAX,
        [WAVEPROF_PEAK] = WP_STAT_PEAK,
        [WAVEPROF_PERCENT_OF_PEAK] = WP_STAT_PERCENT_OF_PEAK,
    };
    /* The texts are copied, since the metric may outlive the profile. */
    struct wp_document *doc = &metric->doc;
    metric->unit = wp_doc_printf(
        doc, "%s",
        wp_normalized(&doc->arena, row->metric->description.unit, wp->settings.normalization));
    for (size_t i = 0; i < STATISTICS; i++) {
        struct wp_cell cell = wp_cell_of_value(row->metric, row->values, statistics[i]);
        if (isnan(cell.number) && !cell.note)
            cell.note = "its table does not show this";
        cell.note = cell.note ? wp_doc_printf(doc, "%s", cell.note) : NULL;
        metric->cells[i] = cell;
    }
    return wp_arena_status(&doc->arena, &wp->error);
}

static wp_status compute(struct waveprof *wp, size_t kernel, const char *id, const char *name,
                         struct wp_arena *scratch, struct waveprof_metric *metric)
{
    const struct wp_opened *opened = &wp->opened;
    struct wp_error *err = &wp->error;
    struct wp_tables tables;
    WP_TRY(wp_check_open(wp));
    if (!id || !name)
        return wp_fail(err, WP_ERR_USAGE, "a metric needs its table and its name");
    if (kernel != WAVEPROF_NO_KERNEL && kernel >= opened->kernels.count)
        return wp_fail(err, WP_ERR_USAGE, "there is no kernel %zu: the profile has %zu", kernel,
                       opened->kernels.count);
    if (opened->kernels.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "no kernel was recorded, so there are no metrics");
    if (opened->is_made_of_digests)
        return wp_fail_without_events("a metric", err);
    WP_TRY(compute_table(wp, kernel, id, scratch, &tables));
    struct wp_suggestions close = {.typed = wp_span_of(name)};
    for (size_t i = 0; i < tables.items->metric_count; i++) {
        const struct wp_metric_values *row = &tables.items->metrics[i];
        if (wp_same_term(close.typed, wp_span_of(row->metric->name)))
            return take_row(wp, row, metric);
        wp_suggestions_offer(&close, wp_span_of(row->metric->name));
    }
    wp_error_set(err, "table %s has no metric \"%.80s\" on this GPU", id, name);
    wp_suggestions_tell(&close, "", err);
    return WP_ERR_EMPTY;
}

enum waveprof_status waveprof_metric_new(struct waveprof *wp, size_t kernel, const char *table,
                                         const char *name, struct waveprof_metric **metric)
{
    struct wp_arena scratch = {0};
    wp_enter_library(wp);
    *metric = calloc(1, sizeof **metric);
    wp_status status =
        *metric ? compute(wp, kernel, table, name, &scratch, *metric) : wp_fail_memory(&wp->error);
    wp_arena_free(&scratch);
    if (status != WP_OK) {
        waveprof_metric_free(*metric);
        *metric = NULL;
    }
    return wp_leave_library(wp, status);
}

void waveprof_metric_free(struct waveprof_metric *metric)
{
    if (metric)
        wp_doc_free(&metric->doc);
    free(metric);
}

double waveprof_metric_value(const struct waveprof_metric *metric,
                             enum waveprof_statistic statistic)
{
    return (size_t)statistic < STATISTICS ? metric->cells[statistic].number : NAN;
}

const char *waveprof_metric_note(const struct waveprof_metric *metric,
                                 enum waveprof_statistic statistic)
{
    return (size_t)statistic < STATISTICS ? metric->cells[statistic].note : NULL;
}

const char *waveprof_metric_unit(const struct waveprof_metric *metric)
{
    return metric->unit;
}
