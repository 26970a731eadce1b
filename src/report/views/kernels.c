#include "report/views/kernels.h"

#include <math.h>

#include "report/cells.h"
#include "report/number_format.h"
#include "report/sentences.h"

enum {
    BOTH_HALVES = WP_REPEATED | WP_FOR_PEOPLE,
    RESOURCE = WP_SECOND_HALF | WP_OPTIONAL,
    DERIVED = WP_SECOND_HALF | WP_FOR_PEOPLE,
    NAMES_SHAPE = WP_NAMES_ROW,
    OF_VERDICT = 1 << 16
};

/* Each column has the least detail at which people see it. Programs always get all columns. */
static const struct {
    struct wp_column column;
    enum wp_kernel_detail detail;
} KERNEL_COLUMNS[] = {
    {{"name", "", WP_AS_KERNEL, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_NAMES},
    {{"", "#", WP_AS_ID, BOTH_HALVES | WP_COLUMN_KERNEL_INDEX, NULL}, WP_KERNELS_NAMES},
    {{"count", "Count", WP_AS_COUNT, WP_OPTIONAL, NULL}, WP_KERNELS_BRIEF},
    {{"total_ns", "Total", WP_AS_TIME_NS, 0, NULL}, WP_KERNELS_BRIEF},
    {{"mean_ns", "Mean", WP_AS_TIME_NS, WP_OPTIONAL, NULL}, WP_KERNELS_BRIEF},
    {{"median_ns", "Median", WP_AS_TIME_NS, WP_OPTIONAL, NULL}, WP_KERNELS_FULL},
    {{"min_ns", "Min", WP_AS_TIME_NS, WP_OPTIONAL, NULL}, WP_KERNELS_FULL},
    {{"max_ns", "Max", WP_AS_TIME_NS, WP_OPTIONAL, NULL}, WP_KERNELS_FULL},
    {{"percent", "Share", WP_AS_PERCENT, 0, NULL}, WP_KERNELS_BRIEF},
    {{"grid", "Grid", WP_AS_COUNT, WP_SECOND_HALF | NAMES_SHAPE, NULL}, WP_KERNELS_FULL},
    {{"workgroup", "WG", WP_AS_ID, WP_SECOND_HALF | NAMES_SHAPE, NULL}, WP_KERNELS_FULL},
    {{"vgprs", "VGPR", WP_AS_ID, WP_SECOND_HALF | WP_LAST_TO_GO, NULL}, WP_KERNELS_FULL},
    {{"agprs", "AGPR", WP_AS_ID, RESOURCE, NULL}, WP_KERNELS_FULL},
    {{"sgprs", "SGPR", WP_AS_ID, RESOURCE, NULL}, WP_KERNELS_FULL},
    {{"lds_bytes", "LDS", WP_AS_BYTES, WP_SECOND_HALF | WP_COLUMN_LDS, NULL}, WP_KERNELS_FULL},
    {{"scratch_bytes", "Scratch", WP_AS_BYTES, WP_SECOND_HALF, NULL}, WP_KERNELS_FULL},
    {{"grid_max", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"workgroup_max", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"lds_bytes_max", "", WP_AS_BYTES, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"index", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"occupancy_percent", "", WP_AS_PERCENT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"occupancy_percent_max", "", WP_AS_PERCENT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"waves_per_simd", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"limiter", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"next_registers", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"next_lds_bytes", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"next_waves_per_simd", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"vgpr_spills", "Spills", WP_AS_ID, RESOURCE, NULL}, WP_KERNELS_FULL},
    {{"launch_bound", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL}, WP_KERNELS_FULL},
    {{"", "Occ %", WP_AS_ID, DERIVED | WP_COLUMN_OCCUPANCY, NULL}, WP_KERNELS_FULL},
    {{"", "Limit", WP_AS_PROSE, DERIVED | WP_COLUMN_OCCUPANCY_LIMIT, NULL}, WP_KERNELS_FULL},
    {{"verdict", "", WP_AS_TEXT, WP_FOR_PROGRAMS | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"verdict_evidence", "", WP_AS_PROSE, WP_FOR_PROGRAMS | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"verdict_advice", "", WP_AS_PROSE, WP_FOR_PROGRAMS | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"verdict_bound_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"bound_by", "", WP_AS_TEXT, WP_FOR_PROGRAMS | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"", "Bound by", WP_AS_TEXT, WP_FOR_PEOPLE | OF_VERDICT, NULL}, WP_KERNELS_BRIEF},
    {{"", "Kernel", WP_AS_KERNEL, BOTH_HALVES, NULL}, WP_KERNELS_NAMES},
};

static struct wp_cell time_cell(double value)
{
    struct wp_cell cell = wp_cell_number(value);
    cell.note = isnan(value) ? "no usable timestamps" : NULL;
    return cell;
}

static struct wp_cell detail_cell(const struct wp_kernel_row *row, double value)
{
    struct wp_cell cell = time_cell(value);
    cell.note = cell.note && !isnan(row->total_ns) ? "only totals were recorded" : cell.note;
    return cell;
}

static struct wp_cell extent_cell(struct wp_extent extent)
{
    struct wp_cell cell = wp_cell_number(extent.min);
    cell.up_to = extent.max > extent.min ? extent.max : NAN;
    cell.note = isnan(extent.min) ? "not recorded" : NULL;
    return cell;
}

static struct wp_cell name_cell(struct wp_document *doc, const struct wp_kernel_row *row)
{
    return row->range ? wp_cell_text(row->range)
                      : wp_cell_kernel(doc, row->dispatches.profile, row->kernel);
}

static struct wp_cell index_cell(const struct wp_kernel_row *row)
{
    return wp_cell_number(row->range ? NAN
                                     : (double)row->dispatches.profile->kernel_order[row->kernel]);
}

/* Adapts a column to named groups, which have plain names and no index in the top list. */
static struct wp_column fitted(struct wp_column column, const struct wp_kernel_stats *stats)
{
    if (wp_has_named_groups(stats->by) && column.quantity == WP_AS_KERNEL) {
        column.quantity = WP_AS_TEXT;
        column.heading = wp_grouping_heading(stats->by);
        column.flags |= WP_COLUMN_RANGE;
    }
    if (wp_has_named_groups(stats->by) && wp_column_role(&column) == WP_COLUMN_KERNEL_INDEX)
        column.flags |= WP_FOR_PROGRAMS;
    return column;
}

/* Hides from people a column that no kernel fills, such as the registers in most PyTorch traces. */
static void hide_unrecorded(struct wp_section *table)
{
    for (size_t c = 0; c < table->columns.count; c++) {
        size_t r = 0;
        while (r < table->rows.count && wp_cell_is_empty(&table->rows.items[r].cells[c]))
            r++;
        if (r == table->rows.count && (KERNEL_COLUMNS[c].detail == WP_KERNELS_FULL ||
                                       KERNEL_COLUMNS[c].column.flags & OF_VERDICT))
            table->columns.items[c].flags |= WP_FOR_PROGRAMS;
    }
}

static struct wp_cell limit_cell(const struct wp_view *view, const struct wp_occupancy *lowest)
{
    struct wp_buffer text = {0};
    if (lowest->groups == 0 || lowest->percent == 100 || !wp_is_for_people(view->style))
        return wp_cell_text(NULL);
    if (lowest->next_registers > 0)
        wp_buffer_printf(&text, "VGPR>%u", lowest->next_registers);
    if (lowest->next_sgprs > 0)
        wp_buffer_printf(&text, "%sSGPR>%u", text.size ? " " : "", lowest->next_sgprs);
    if (lowest->next_lds_bytes > 0)
        wp_buffer_printf(&text, "%sLDS>%gK", text.size ? " " : "", lowest->next_lds_bytes / 1024.0);
    wp_buffer_puts(&text, text.size ? "" : "WG size");
    return wp_cell_text(wp_doc_take(view->doc, &text));
}

static struct wp_cell caveated(struct wp_cell cell, const char *caveat)
{
    cell.note = wp_cell_is_empty(&cell) ? cell.note : caveat;
    return cell;
}

static void add_kernel(const struct wp_view *view, struct wp_section *table,
                       const struct wp_device *device, const struct wp_kernel_row *row,
                       struct wp_verdict verdict)
{
    struct wp_cell kind = wp_cell_text(wp_verdict_value(verdict.kind));
    kind.note = wp_why_no_verdict(verdict.doubt);
    struct wp_document *doc = view->doc;
    struct wp_wording wording = {0};
    if (verdict.finding)
        wording = wp_doc_wording(doc, view->style);
    const struct wp_occupancy *lowest = &row->lowest;
    bool fits = lowest->groups > 0;
    struct wp_cell occupancy = extent_cell(row->occupancy_percent);
    occupancy.note = NULL;
    occupancy.is_rough = device->assumed ||
                         wp_register_quality_of(device, row->kernel) == WP_REGISTERS_LACK_AGPRS ||
                         isnan(row->launch[WP_WORKGROUP_SIZE].min);
    const struct wp_kernel_code *code =
        row->range ? NULL : wp_code_of(device->profile, row->kernel);
    struct wp_cell name = name_cell(doc, row);
    struct wp_cell index = index_cell(row);
    const char *limiters =
        fits && !wp_is_for_people(view->style) ? wp_limiters_text(doc, lowest->limiters) : NULL;
    struct wp_cell bound = wp_cell_text(
        verdict.kind == WP_VERDICT_UNDETERMINED ? kind.note : wp_verdict_name(verdict.kind));
    bound.note = view->style->format == WP_FORMAT_HTML ? verdict.why_none : NULL;
    const struct wp_cell cells[WP_COUNT(KERNEL_COLUMNS)] = {
        name,
        index,
        wp_cell_number(row->count),
        time_cell(row->total_ns),
        time_cell(row->mean_ns),
        detail_cell(row, row->median_ns),
        detail_cell(row, row->min_ns),
        detail_cell(row, row->max_ns),
        time_cell(row->percent),
        extent_cell(row->launch[WP_GRID_SIZE]),
        extent_cell(row->launch[WP_WORKGROUP_SIZE]),
        caveated(extent_cell(row->launch[WP_ARCH_VGPR]),
                 wp_register_caveat(device, row->kernel, row->launch[WP_ARCH_VGPR].min,
                                    row->launch[WP_ACCUM_VGPR].max)),
        extent_cell(row->launch[WP_ACCUM_VGPR]),
        extent_cell(row->launch[WP_SGPR]),
        extent_cell(row->launch[WP_LDS_PER_WORKGROUP]),
        extent_cell(row->launch[WP_SCRATCH_PER_WORKITEM]),
        wp_cell_number(row->launch[WP_GRID_SIZE].max),
        wp_cell_number(row->launch[WP_WORKGROUP_SIZE].max),
        wp_cell_number(row->launch[WP_LDS_PER_WORKGROUP].max),
        index,
        wp_cell_number(row->occupancy_percent.min),
        wp_cell_number(row->occupancy_percent.max),
        wp_cell_number_if(fits, lowest->waves_per_simd),
        wp_cell_text(limiters),
        wp_cell_of_step(lowest->next_registers),
        wp_cell_of_step(lowest->next_lds_bytes),
        wp_cell_number_if(fits, lowest->next_waves_per_simd),
        wp_cell_of_uint(code ? code->vgpr_spills : WP_NONE),
        wp_cell_number(code ? (double)code->launch_bound : NAN),
        occupancy,
        limit_cell(view, lowest),
        kind,
        wp_cell_text(wp_evidence_text(wording, verdict.finding)),
        wp_cell_text(wp_verdict_advice(wording, &verdict)),
        wp_cell_number(verdict.bound_ns),
        wp_cell_text(wp_bound_by_value(verdict.kind)),
        bound,
        name,
    };
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

/* Gives the table a footer that counts the kernels beyond the first `shown`, if there are any. */
static void describe_rest(const struct wp_view *view, const struct wp_kernel_stats *stats,
                          size_t shown, const char *how_to_see, struct wp_section *table)
{
    if (shown == stats->count)
        return;
    double percent = 0;
    for (size_t i = shown; i < stats->count; i++)
        percent += fmax(stats->rows[i].percent, 0);
    table->left_out = wp_doc_printf(view->doc, "and %zu more", stats->count - shown);
    if (!isnan(stats->total_ns))
        table->left_out =
            wp_doc_printf(view->doc, "%s with %s of the time", table->left_out,
                          wp_doc_number(view->doc, view->style, WP_AS_PERCENT, percent, NULL));
    table->footer = wp_doc_printf(view->doc, "%s; %s", table->left_out, how_to_see);
}

static const char *with_legend(struct wp_document *doc, const struct wp_kernel_stats *stats,
                               size_t shown, const char *footer)
{
    bool has_launches = false;
    bool has_occupancy = false;
    bool has_code = false;
    bool has_unsized = false;
    for (size_t i = 0; i < shown; i++) {
        has_launches |= !isnan(stats->rows[i].launch[WP_GRID_SIZE].min);
        has_code |= wp_code_of(stats->device->profile, stats->rows[i].kernel) != NULL;
        has_unsized |=
            stats->rows[i].lowest.groups > 0 && isnan(stats->rows[i].launch[WP_WORKGROUP_SIZE].min);
        has_occupancy |= stats->rows[i].lowest.groups > 0;
    }
    if (!has_launches && !has_code)
        return footer;
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, footer ? footer : "");
    wp_buffer_join(&text, ". ",
                   "Grid and WG (workgroup) count work-items. LDS is for a workgroup, scratch for "
                   "a work-item.");
    if (has_occupancy)
        wp_buffer_puts(&text, " Occ is the occupancy that these allow; where a Limit is shown, "
                              "getting down to it would raise that.");
    if (has_occupancy && stats->rows->dispatches.profile->has_static_lds_only)
        wp_buffer_puts(&text, " The profiler left out dynamic LDS.");
    if (has_unsized)
        wp_buffer_puts(&text, " Where no WG was recorded, it is that of the best size.");
    if (has_code)
        wp_buffer_puts(&text, " Kernels that show Spills have the exact figures of their binary.");
    if (has_occupancy && stats->device->assumed)
        wp_buffer_printf(&text, " It assumes %s; --gpu names the GPU.", stats->device->assumed);
    return wp_doc_take(doc, &text);
}

void wp_view_kernels(const struct wp_view *view, const struct wp_kernel_stats *stats,
                     enum wp_kernel_detail detail, const struct wp_verdict *verdicts)
{
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "kernels", NULL);
    for (size_t c = 0; c < WP_COUNT(KERNEL_COLUMNS); c++) {
        struct wp_column column = KERNEL_COLUMNS[c].column;
        if (stats->by == WP_BY_SHAPE && column.flags & NAMES_SHAPE)
            column.flags = WP_REPEATED;
        else if (KERNEL_COLUMNS[c].detail > detail)
            column.flags |= WP_FOR_PROGRAMS;
        if (column.flags & OF_VERDICT && !verdicts)
            column.flags |= WP_FOR_PEOPLE | WP_FOR_PROGRAMS;
        if (column.quantity == WP_AS_PERCENT && detail == WP_KERNELS_BRIEF &&
            view->style->width >= 100)
            column.quantity = WP_AS_SHARE;
        wp_doc_column(doc, table, fitted(column, stats));
    }
    size_t shown = wp_rows_shown(view, stats->count);
    for (size_t i = 0; i < shown; i++)
        add_kernel(view, table, stats->device, &stats->rows[i],
                   verdicts && !wp_has_named_groups(stats->by)
                       ? verdicts[stats->rows[i].kernel]
                       : (struct wp_verdict){.bound_ns = NAN});
    hide_unrecorded(table);
    describe_rest(view, stats, shown,
                  detail == WP_KERNELS_BRIEF ? "`waveprof kernels` lists all"
                                             : "--max-stat-num 0 shows all",
                  table);
    if (detail == WP_KERNELS_FULL)
        table->footer = with_legend(doc, stats, shown, table->footer);
    doc->csv_section = table;
}

void wp_view_launch_shapes(const struct wp_view *view, const struct wp_kernel_stats *shapes,
                           bool is_one_kernel)
{
    wp_view_kernels(view, shapes, WP_KERNELS_FULL, NULL);
    if (view->doc->arena.failed)
        return;
    struct wp_section *table = view->doc->last;
    table->key = "shapes";
    table->title = "Launch shapes, and their shares of this time";
    for (size_t c = 0; is_one_kernel && c < table->columns.count; c++) {
        struct wp_column *column = &table->columns.items[c];
        if (column->quantity == WP_AS_KERNEL || wp_column_role(column) == WP_COLUMN_KERNEL_INDEX)
            column->flags |= WP_FOR_PROGRAMS;
    }
}

void wp_view_top_kernels(const struct wp_view *view, const struct wp_kernel_stats *stats)
{
    static const struct wp_column columns[] = {
        {"Kernel_Name", "", WP_AS_KERNEL, WP_FOR_PROGRAMS | WP_NAMES_ROW, NULL},
        {"", "#", WP_AS_ID, WP_FOR_PEOPLE | WP_COLUMN_KERNEL_INDEX, NULL},
        {"Count", "Count", WP_AS_COUNT, 0, NULL},
        {"Sum(ns)", "Sum", WP_AS_TIME_NS, 0, NULL},
        {"Mean(ns)", "Mean", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"Median(ns)", "Median", WP_AS_TIME_NS, WP_OPTIONAL, NULL},
        {"Pct", "Pct", WP_AS_PERCENT, 0, NULL},
        {"", "Kernel", WP_AS_KERNEL, WP_FOR_PEOPLE, NULL},
    };
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_numbered_table(doc, "0.1", "Top Kernels");
    for (size_t c = 0; c < WP_COUNT(columns); c++)
        wp_doc_column(doc, table, fitted(columns[c], stats));
    size_t shown = wp_rows_shown(view, stats->count);
    for (const struct wp_kernel_row *row = stats->rows; row < stats->rows + shown; row++) {
        struct wp_cell name = name_cell(doc, row);
        const struct wp_cell cells[] = {name,
                                        index_cell(row),
                                        wp_cell_number(row->count),
                                        time_cell(row->total_ns),
                                        time_cell(row->mean_ns),
                                        detail_cell(row, row->median_ns),
                                        time_cell(row->percent),
                                        name};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    describe_rest(view, stats, shown, "--max-stat-num 0 shows all", table);
}

void wp_view_dispatches(const struct wp_view *view, const struct wp_selection *selection)
{
    const struct wp_profile *profile = selection->profile;
    unsigned rank_flags = profile->ranks.count > 1 ? 0 : WP_FOR_PEOPLE | WP_FOR_PROGRAMS;
    const struct wp_column columns[] = {
        {"Dispatch_ID", "Dispatch", WP_AS_ID, WP_NAMES_ROW, NULL},
        {"Kernel_Name", "", WP_AS_KERNEL, WP_FOR_PROGRAMS, NULL},
        {"GPU_ID", "GPU", WP_AS_ID, 0, NULL},
        {"Rank", "Rank", WP_AS_ID, rank_flags, NULL},
        {"Duration(ns)", "Time", WP_AS_TIME_NS, 0, NULL},
        {"", "Kernel", WP_AS_KERNEL, WP_FOR_PEOPLE, NULL},
    };
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_numbered_table(doc, "0.2", "Dispatch List");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    size_t shown = wp_rows_shown(view, selection->count);
    for (size_t i = 0; i < shown; i++) {
        size_t dispatch = wp_selected(selection, i);
        const struct wp_queue *queue = wp_queue_of(profile, dispatch);
        struct wp_cell name =
            wp_cell_kernel(doc, profile, wp_launch_config_of(profile, dispatch)->kernel);
        const struct wp_cell cells[] = {
            wp_cell_number(profile->dispatches.id[dispatch] == WP_NO_ID
                               ? NAN
                               : (double)profile->dispatches.id[dispatch]),
            name,
            wp_cell_number(queue->gpu == WP_NONE ? NAN : (double)queue->gpu),
            wp_cell_number(queue->rank),
            time_cell(profile->dispatches.duration_ns[dispatch]),
            name};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    if (shown < selection->count)
        table->footer = wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all",
                                      selection->count - shown);
}
