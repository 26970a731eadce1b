#include "report/views/activity.h"

#include <math.h>

#include "analysis/thresholds.h"
#include "base/text/utf8.h"
#include "report/cells.h"
#include "report/number_format.h"

static const double NOTICEABLE = 0.01; /* of the GPU time */

static const char *number_text(const struct wp_view *view, enum wp_quantity quantity, double value)
{
    return wp_doc_number(view->doc, view->style, quantity, value, NULL);
}

/* Programs get every table, so that they need not ask whether it is there. */
static struct wp_section *start_table(const struct wp_view *view, const char *key, size_t row_count,
                                      const struct wp_column *columns, size_t column_count)
{
    if (row_count == 0 && wp_is_for_people(view->style))
        return NULL;
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, key, NULL);
    wp_doc_columns(view->doc, table, columns, column_count);
    return table;
}

/* Returns a cell that people see as empty for 0, so that a column of zeros is left out. */
static struct wp_cell unless_zero(const struct wp_view *view, double value)
{
    return wp_cell_number(value == 0 && wp_is_for_people(view->style) ? NAN : value);
}

/* Returns a name that is cut, in a terminal, to leave the numbers their room. */
static struct wp_cell name_for_people(const struct wp_view *view, const char *name)
{
    enum {
        NUMBERS_WIDTH = 42,
        MIN_NAME_WIDTH = 30
    };
    size_t name_width = WP_MAX(view->style->width, NUMBERS_WIDTH + MIN_NAME_WIDTH) - NUMBERS_WIDTH;
    if (view->style->format != WP_FORMAT_TEXT || wp_utf8_width(wp_span_of(name)) <= name_width)
        return wp_cell_text(name);
    return wp_cell_text(wp_doc_printf(
        view->doc, "%.*s…", WP_SPAN_ARGS(wp_utf8_head(wp_span_of(name), name_width - 1))));
}

static double time_of(struct wp_caused caused)
{
    return caused.kernels_ns + caused.copies_ns;
}

static void view_calls(const struct wp_view *view, const struct wp_host_rows *rows)
{
    static const struct wp_column columns[] = {
        {"name", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"count", "Count", WP_AS_COUNT, 0, NULL},
        {"total_ns", "Total", WP_AS_TIME_NS, 0, NULL},
        {"mean_ns", "Mean", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"min_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"max_ns", "Max", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"nested_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"kernels", "Kernels", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"gpu_ns", "GPU time", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"", "Host call", WP_AS_TEXT, WP_FOR_PEOPLE, NULL},
    };
    struct wp_section *table = start_table(view, "calls", rows->count, columns, WP_COUNT(columns));
    if (!table)
        return;
    for (const struct wp_host_row *row = rows->items;
         row < rows->items + wp_rows_shown(view, rows->count); row++) {
        const struct wp_cell cells[] = {wp_cell_text(row->name),
                                        wp_cell_number(row->totals.count),
                                        wp_cell_number(row->totals.total_ns),
                                        wp_cell_number(row->totals.total_ns / row->totals.count),
                                        wp_cell_number(row->totals.min_ns),
                                        wp_cell_number(row->totals.max_ns),
                                        wp_cell_number(row->nested_ns),
                                        unless_zero(view, row->caused.kernel_count),
                                        unless_zero(view, time_of(row->caused)),
                                        wp_cell_text(row->name)};
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_empty_columns(table);
}

static void view_copies(const struct wp_view *view, const struct wp_activity_stats *stats)
{
    static const struct wp_column columns[] = {
        {"kind", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"count", "Count", WP_AS_COUNT, 0, NULL},
        {"total_ns", "Total", WP_AS_TIME_NS, 0, NULL},
        {"mean_ns", "Mean", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"bytes", "Size", WP_AS_BYTES, 0, NULL},
        {"gb_per_s", "GB/s", WP_AS_MEASURE, WP_OPTIONAL, NULL},
        {"", "Copy", WP_AS_TEXT, WP_FOR_PEOPLE, NULL},
    };
    struct wp_section *table =
        start_table(view, "copies", stats->copy_count, columns, WP_COUNT(columns));
    if (!table)
        return;
    for (const struct wp_copy_row *row = stats->copies;
         row < stats->copies + wp_rows_shown(view, stats->copy_count); row++) {
        /* The time of a small copy is all fixed cost, and its rate says nothing. */
        bool has_rate =
            !wp_is_for_people(view->style) || row->bytes / row->totals.count >= 64 * 1024;
        const struct wp_cell cells[] = {wp_cell_text(row->key),
                                        wp_cell_number(row->totals.count),
                                        wp_cell_number(row->totals.total_ns),
                                        wp_cell_number(row->totals.total_ns / row->totals.count),
                                        wp_cell_number(row->bytes),
                                        wp_cell_number(has_rate ? row->bytes_per_ns : NAN),
                                        wp_cell_text(row->name)};
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_empty_columns(table);
}

/*
 * People see the GPU time of all that a range launched, but for an operator only the time that no
 * operator inside it caused.
 */
static struct wp_section *view_scopes(const struct wp_view *view, const struct wp_host_rows *rows,
                                      double gpu_ns, bool are_operators)
{
    const char *heading = are_operators ? "Operator" : "Range";
    const struct wp_column columns[] = {
        {"name", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"count", "Count", WP_AS_COUNT, 0, NULL},
        {"gpu_ns", "GPU time", WP_AS_TIME_NS, are_operators ? WP_FOR_PROGRAMS : 0, NULL},
        {"own_gpu_ns", "GPU time", WP_AS_TIME_NS, are_operators ? 0 : WP_FOR_PROGRAMS, NULL},
        {"", "Share", WP_AS_PERCENT, WP_FOR_PEOPLE, NULL},
        {"kernels", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        {"kernels_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"copies_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"host_ns", "Host time", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"", heading, WP_AS_TEXT, WP_FOR_PEOPLE, NULL},
    };
    size_t count = rows->count;
    while (wp_is_for_people(view->style) && gpu_ns > 0 && count > 0 &&
           (are_operators ? rows->items[count - 1].own_ns
                          : time_of(rows->items[count - 1].caused)) == 0)
        count--;
    struct wp_section *table = start_table(view, are_operators ? "operators" : "ranges", count,
                                           columns, WP_COUNT(columns));
    if (!table)
        return NULL;
    for (const struct wp_host_row *row = rows->items;
         row < rows->items + wp_rows_shown(view, count); row++) {
        const struct wp_cell cells[] = {
            wp_cell_text(row->name),
            wp_cell_number(row->totals.count),
            unless_zero(view, time_of(row->caused)),
            unless_zero(view, row->own_ns),
            wp_cell_number(100 * (are_operators ? row->own_ns : time_of(row->caused)) / gpu_ns),
            wp_cell_number(row->caused.kernel_count),
            wp_cell_number(row->caused.kernels_ns),
            wp_cell_number(row->caused.copies_ns),
            wp_cell_number(row->totals.total_ns),
            name_for_people(view, row->name)};
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_empty_columns(table);
    return table;
}

static const char *describe_graphs(const struct wp_view *view, const struct wp_graph_stats *graphs)
{
    struct wp_buffer text = {0};
    if (graphs->launches > 0)
        wp_buffer_printf(&text, "%s %s", number_text(view, WP_AS_COUNT, (double)graphs->launches),
                         wp_plural(graphs->launches, "launch", "launches"));
    if (graphs->caused.kernel_count > 0)
        wp_buffer_printf(&text, " with %s kernels that took %s",
                         number_text(view, WP_AS_COUNT, graphs->caused.kernel_count),
                         number_text(view, WP_AS_TIME_NS, graphs->caused.kernels_ns));
    if (graphs->empty_launches > 0)
        wp_buffer_printf(&text, "; the kernels of %zu are missing", graphs->empty_launches);
    if (graphs->captured_calls > 0)
        wp_buffer_printf(&text, "%s%s launch %s only captured", text.size > 0 ? "; " : "",
                         number_text(view, WP_AS_COUNT, (double)graphs->captured_calls),
                         wp_plural(graphs->captured_calls, "call was", "calls were"));
    return wp_doc_take(view->doc, &text);
}

static const char *describe_allocations(const struct wp_view *view,
                                        const struct wp_allocation_stats *stats)
{
    if (stats->count == 0)
        return NULL;
    return wp_doc_printf(
        view->doc, "%s %s%s%s took %s", number_text(view, WP_AS_COUNT, (double)stats->count),
        wp_plural(stats->count, "allocation", "allocations"), isnan(stats->bytes) ? "" : " for ",
        isnan(stats->bytes) ? "" : number_text(view, WP_AS_BYTES, stats->bytes),
        number_text(view, WP_AS_TIME_NS, stats->total_ns));
}

static const char *describe_peak(const struct wp_view *view, const struct wp_memory_peak *peak)
{
    if (isnan(peak->allocated_bytes))
        return NULL;
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "peak %s in tensors, %s reserved",
                     number_text(view, WP_AS_BYTES, peak->allocated_bytes),
                     number_text(view, WP_AS_BYTES, peak->reserved_bytes));
    if (!isnan(peak->capacity_bytes))
        wp_buffer_printf(&text, " of %s", number_text(view, WP_AS_BYTES, peak->capacity_bytes));
    if (peak->operator_name)
        wp_buffer_printf(&text, ", at %.*s", WP_SPAN_BRIEF(wp_span_of(peak->operator_name)));
    if (peak->range && (!view->is_brief || !peak->operator_name))
        wp_buffer_printf(&text, "%s in %.*s", peak->operator_name ? "" : ",",
                         WP_SPAN_BRIEF(wp_span_of(peak->range)));
    if (peak->refusals > 0)
        wp_buffer_printf(&text, "; out of memory %s %s, asking for %s%s",
                         number_text(view, WP_AS_COUNT, peak->refusals),
                         wp_plural((size_t)peak->refusals, "time", "times"),
                         peak->refusals > 1 ? "up to " : "",
                         number_text(view, WP_AS_BYTES, peak->refused_bytes));
    return wp_doc_take(view->doc, &text);
}

static void view_facts(const struct wp_view *view, const struct wp_activity_stats *stats)
{
    const struct wp_graph_stats *graphs = &stats->graphs;
    const char *peak = describe_peak(view, &stats->peak); /* no format has both */
    const char *const lines[][2] = {
        {"Graphs", describe_graphs(view, graphs)},
        {"Memory", peak ? peak : describe_allocations(view, &stats->memory)},
        {"Scratch", describe_allocations(view, &stats->scratch)}};
    const struct {
        const char *key;
        double value;
    } data[] = {
        {"graph_launches", (double)graphs->launches},
        {"graph_kernels", graphs->caused.kernel_count},
        {"graph_kernels_ns", graphs->caused.kernels_ns},
        {"graph_launches_missing_kernels", (double)graphs->empty_launches},
        {"captured_launches", (double)graphs->captured_calls},
        {"allocations", (double)stats->memory.count},
        {"allocated_bytes", stats->memory.bytes},
        {"allocations_ns", stats->memory.total_ns},
        {"scratch_allocations", (double)stats->scratch.count},
        {"scratch_bytes", stats->scratch.bytes},
        {"scratch_allocations_ns", stats->scratch.total_ns},
        {"peak_allocated_bytes", stats->peak.allocated_bytes},
        {"peak_reserved_bytes", stats->peak.reserved_bytes},
        {"memory_capacity_bytes", stats->peak.capacity_bytes},
        {"out_of_memory_events", stats->peak.refusals},
    };
    if (wp_is_for_people(view->style) && !lines[0][1][0] && !lines[1][1] && !lines[2][1])
        return;
    struct wp_section *facts = view->is_brief
                                   ? wp_brief_facts(view)
                                   : wp_doc_section(view->doc, WP_SECTION_FACTS, "activity", NULL);
    for (size_t i = 0; i < WP_COUNT(lines); i++)
        wp_doc_fact(view->doc, facts,
                    (struct wp_column){"", lines[i][0], WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
                    wp_cell_text(lines[i][1]));
    for (size_t i = 0; i < WP_COUNT(data); i++)
        wp_doc_fact(view->doc, facts,
                    (struct wp_column){data[i].key, "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
                    wp_cell_number(data[i].value));
}

/* Adds an entry if it is the first of the line or if it fits, and says whether it did. */
static bool add_entry(const struct wp_view *view, struct wp_buffer *line, const char *name,
                      const char *numbers)
{
    enum {
        LABEL_WIDTH = 11
    };
    const char *entry =
        wp_doc_printf(view->doc, "%s %s", name_for_people(view, name).text, numbers);
    bool fits = line->size == 0 || LABEL_WIDTH + wp_utf8_width(wp_buffer_span(line)) + 2 +
                                           wp_utf8_width(wp_span_of(entry)) <=
                                       view->style->width;
    if (fits)
        wp_buffer_join(line, ", ", entry);
    return fits;
}

static void end_line(const struct wp_view *view, const char *label, struct wp_buffer *line)
{
    if (line->size > 0 || line->failed)
        wp_doc_line(view->doc, wp_brief_facts(view), label, wp_doc_take(view->doc, line));
}

static void describe_ranges(const struct wp_view *view, const struct wp_host_rows *rows)
{
    struct wp_buffer line = {0};
    for (const struct wp_host_row *row = rows->items; row < rows->items + rows->count; row++) {
        double gpu_ns = time_of(row->caused);
        const char *time =
            wp_doc_printf(view->doc, "%s%s", number_text(view, WP_AS_TIME_NS, gpu_ns),
                          row == rows->items ? " on the GPU" : "");
        if (gpu_ns == 0 || !add_entry(view, &line, row->name, time))
            break;
    }
    end_line(view, "Ranges", &line);
}

static const char *describe_call_time(const struct wp_view *view, const struct wp_host_row *row)
{
    const char *time = number_text(view, WP_AS_TIME_NS, row->totals.total_ns);
    if (row->start_up_ns < WP_NS(WARM_UP) || 2 * row->start_up_ns < row->totals.total_ns)
        return time;
    return wp_doc_printf(view->doc, "%s (%sstart-up)", time,
                         row->start_up_ns < (1 - NOTICEABLE) * row->totals.total_ns ? "mostly "
                                                                                    : "");
}

static void describe_activity(const struct wp_view *view, const struct wp_activity_stats *stats)
{
    struct wp_buffer line = {0};
    const struct wp_host_rows *calls = &stats->calls;
    for (const struct wp_host_row *row = calls->items; row < calls->items + calls->count; row++)
        if (!add_entry(view, &line, row->name, describe_call_time(view, row)))
            break;
    end_line(view, "Calls", &line);
    for (const struct wp_copy_row *row = stats->copies; row < stats->copies + stats->copy_count;
         row++)
        if (!add_entry(view, &line, row->name,
                       number_text(view, WP_AS_TIME_NS, row->totals.total_ns)))
            break;
    end_line(view, "Copies", &line);
    describe_ranges(view, &stats->ranges);
}

static const char *describe_unlinked(const struct wp_view *view,
                                     const struct wp_activity_stats *stats)
{
    if (!(stats->unlinked_ns > NOTICEABLE * stats->gpu_ns && stats->unlinked_ns < stats->gpu_ns))
        return NULL;
    return wp_doc_printf(
        view->doc, "%s of the GPU time has no recorded call, and so no range",
        number_text(view, WP_AS_PERCENT, 100 * stats->unlinked_ns / stats->gpu_ns));
}

static void view_tables(const struct wp_view *view, const struct wp_activity_stats *stats)
{
    view_calls(view, &stats->calls);
    view_copies(view, stats);
    struct wp_section *ranges = view_scopes(view, &stats->ranges, stats->gpu_ns, false);
    struct wp_section *operators = view_scopes(view, &stats->operators, stats->gpu_ns, true);
    struct wp_section *last = operators ? operators : ranges;
    if (last)
        last->footer = describe_unlinked(view, stats);
    if (ranges && !last->footer && stats->outside_ranges_ns > NOTICEABLE * stats->gpu_ns)
        ranges->footer = wp_doc_printf(
            view->doc, "%s of the GPU time is in no range",
            number_text(view, WP_AS_PERCENT, 100 * stats->outside_ranges_ns / stats->gpu_ns));
}

void wp_view_activity(const struct wp_view *view, const struct wp_activity_stats *stats)
{
    (view->is_brief ? describe_activity : view_tables)(view, stats);
    if (view->is_brief && stats->ranges.count + stats->operators.count > 0)
        wp_doc_line(view->doc, wp_brief_facts(view), "", describe_unlinked(view, stats));
    view_facts(view, stats);
}
