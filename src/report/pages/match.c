#include "report/pages/match.h"

#include <math.h>

#include "report/number_format.h"
#include "report/pages/kernel.h"
#include "report/sentences.h"
#include "report/views/diff/difference.h"
#include "report/views/diff/difference_data.h"
#include "report/views/diff/outcome.h"

enum {
    MAX_MEMBERS = 200 /* of one side */
};

static const char *const SIDE_NAMES[WP_SIDES] = {"Base", "New"};

static struct wp_cell worded(const struct wp_view *view, enum wp_quantity quantity,
                             struct wp_extent extent)
{
    struct wp_document *doc = view->doc;
    if (isnan(extent.min))
        return wp_cell_text(NULL);
    const char *lowest = wp_doc_number(doc, view->style, quantity, extent.min, NULL);
    return wp_cell_text(
        extent.max > extent.min
            ? wp_doc_printf(doc, "%s–%s", lowest,
                            wp_doc_number(doc, view->style, quantity, extent.max, NULL))
            : lowest);
}

static void add_pair(const struct wp_view *view, struct wp_section *table, const char *name,
                     enum wp_quantity quantity, const struct wp_extent sides[WP_SIDES])
{
    const double values[WP_SIDES] = {sides[WP_BEFORE].min, sides[WP_AFTER].min};
    bool varies =
        sides[WP_BEFORE].max > values[WP_BEFORE] || sides[WP_AFTER].max > values[WP_AFTER];
    double change = varies ? NAN : wp_percent_change(values);
    const struct wp_cell cells[] = {wp_cell_text(name), worded(view, quantity, sides[WP_BEFORE]),
                                    worded(view, quantity, sides[WP_AFTER]),
                                    wp_cell_number(change == 0 ? NAN : change)};
    if (!isnan(values[WP_BEFORE]) || !isnan(values[WP_AFTER]))
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
}

static struct wp_section *add_sides(const struct wp_view *view,
                                    const struct wp_match_side match[WP_SIDES])
{
#define AT(field) offsetof(struct wp_kernel_row, field)
    static const struct {
        const char *name;
        size_t offset;
        enum wp_quantity quantity;
        bool is_extent;
    } fields[] = {{"Launches", AT(count), WP_AS_COUNT, false},
                  {"Total", AT(total_ns), WP_AS_TIME_NS, false},
                  {"Mean", AT(mean_ns), WP_AS_TIME_NS, false},
                  {"Median", AT(median_ns), WP_AS_TIME_NS, false},
                  {"Min", AT(min_ns), WP_AS_TIME_NS, false},
                  {"Max", AT(max_ns), WP_AS_TIME_NS, false},
                  {"Grid", AT(launch[WP_GRID_SIZE]), WP_AS_COUNT, true},
                  {"Workgroup", AT(launch[WP_WORKGROUP_SIZE]), WP_AS_COUNT, true},
                  {"VGPRs", AT(launch[WP_ARCH_VGPR]), WP_AS_COUNT, true},
                  {"LDS", AT(launch[WP_LDS_PER_WORKGROUP]), WP_AS_BYTES, true},
                  {"Scratch", AT(launch[WP_SCRATCH_PER_WORKITEM]), WP_AS_BYTES, true},
                  {"Occupancy", AT(occupancy_percent), WP_AS_PERCENT, true}};
#undef AT
    static const struct wp_column columns[] = {{"", "", WP_AS_TEXT, 0, NULL},
                                               {"", "Base", WP_AS_MEASURE, 0, NULL},
                                               {"", "New", WP_AS_MEASURE, 0, NULL},
                                               {"", "Change", WP_AS_CHANGE, 0, NULL}};
    struct wp_section *table =
        wp_doc_section(view->doc, WP_SECTION_TABLE, "sides", "Time and launch");
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    for (size_t f = 0; f < WP_COUNT(fields); f++) {
        struct wp_extent sides[WP_SIDES] = {{NAN, NAN}, {NAN, NAN}};
        for (size_t side = 0; side < WP_SIDES; side++)
            if (match[side].whole)
                memcpy(&sides[side], (const char *)match[side].whole + fields[f].offset,
                       fields[f].is_extent ? sizeof(struct wp_extent) : sizeof(double));
        add_pair(view, table, fields[f].name, fields[f].quantity, sides);
    }
    return table;
}

static void add_members(const struct wp_view *view, const struct wp_match_side sides[WP_SIDES])
{
    static const struct wp_column columns[] = {{"side", "Side", WP_AS_TEXT, 0, NULL},
                                               {"total", "Total", WP_AS_TIME_NS, 0, NULL},
                                               {"count", "Launches", WP_AS_COUNT, 0, NULL},
                                               {"mean", "Mean", WP_AS_TIME_NS, 0, NULL},
                                               {"workgroup", "Workgroup", WP_AS_MEASURE, 0, NULL},
                                               {"kernel", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "members", "The kernels of this match");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t side = 0; side < WP_SIDES; side++) {
        const wp_kernel_rows *rows = &sides[side].kernels;
        for (size_t r = 0; r < WP_MIN(rows->count, MAX_MEMBERS); r++) {
            const struct wp_kernel_row *row = rows->items[r];
            const struct wp_cell cells[] = {
                wp_cell_text(SIDE_NAMES[side]),
                wp_cell_number(row->total_ns),
                wp_cell_number(row->count),
                wp_cell_number(row->mean_ns),
                worded(view, WP_AS_COUNT, row->launch[WP_WORKGROUP_SIZE]),
                wp_cell_kernel(doc, row->dispatches.profile, row->kernel)};
            wp_doc_cells(doc, table, cells, WP_COUNT(cells))->id =
                side == WP_BEFORE ? "base" : "new";
        }
        if (rows->count > MAX_MEMBERS)
            table->footer = wp_doc_printf(
                doc, "A side lists its hottest %d kernels; `--format json` has all.", MAX_MEMBERS);
    }
}

static void add_verdict(const struct wp_view *view, const struct wp_kernel_change *change)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_doc_section(
        doc, WP_SECTION_FACTS, "verdict",
        wp_doc_printf(doc, "%s: %s",
                      wp_doc_number(doc, view->style, WP_AS_TIME_CHANGE, change->part_ns, NULL),
                      change->match->way != WP_MATCH_NONE && change->noise.judgement == WP_TOO_FEW
                          ? "too few launches to tell from noise"
                          : wp_change_word(change)));
    wp_doc_line(doc, facts, "Matched", wp_why_matched(doc, change->match));
    for (size_t f = 0; f < change->findings.count; f++) {
        const struct wp_finding_change *found = &change->findings.items[f];
        const char *if_new = found->was_unchecked ? "Found" : "New finding";
        wp_doc_line(
            doc, facts, found->is_lost ? "Finding gone" : if_new,
            wp_doc_printf(doc, "%s: %s", found->finding->rule->id,
                          wp_evidence_text(wp_doc_wording(doc, view->style), found->finding)));
    }
}

/* Says whose launches the figures are of; NULL if that is just the one kernel's. */
static const char *describe_scope(struct wp_document *doc, const struct wp_difference *difference,
                                  const struct wp_match_side sides[WP_SIDES])
{
    struct wp_buffer text = {0};
    size_t before = sides[WP_BEFORE].kernels.count;
    size_t after = sides[WP_AFTER].kernels.count;
    if (before > 1 || after > 1)
        wp_buffer_printf(&text, "All kernels of a side together: %zu in the base, %zu in the new.",
                         before, after);
    if (wp_is_parallel(difference))
        wp_buffer_join(&text, " ",
                       "Each side is of one GPU or rank: where it takes longest, or for a "
                       "collective where it waits least.");
    return text.size > 0 || text.failed ? wp_doc_take(doc, &text) : NULL;
}

void wp_view_match(const struct wp_view *view, const struct wp_difference *difference,
                   const struct wp_kernel_change *change,
                   const struct wp_match_side sides[WP_SIDES])
{
    const struct wp_match *match = change->match;
    add_verdict(view, change);
    if (match->way != WP_MATCH_NONE &&
        (match->way != WP_MATCH_IDENTITY ||
         match->rows[WP_BEFORE].count + match->rows[WP_AFTER].count > 2))
        add_members(view, sides);
    add_sides(view, sides)->caption = describe_scope(view->doc, difference, sides);
}

void wp_view_match_page(const struct wp_view *view, const struct wp_difference *difference,
                        size_t number, const struct wp_match_side sides[WP_SIDES])
{
    struct wp_document *doc = view->doc;
    const struct wp_kernel_change *change = &difference->changes[number];
    (void)wp_start_kernel_page(doc, number, wp_shown_row(change));
    wp_view_match(view, difference, change, sides);
    struct wp_extent range_ns = {NAN, NAN};
    for (size_t side = 0; side < WP_SIDES; side++)
        if (sides[side].whole)
            range_ns = (struct wp_extent){fmin(range_ns.min, sides[side].whole->min_ns),
                                          fmax(range_ns.max, sides[side].whole->max_ns)};
    for (size_t side = 0; side < WP_SIDES; side++)
        if (sides[side].whole)
            wp_view_histogram(view, wp_doc_printf(doc, "%s: durations", SIDE_NAMES[side]),
                              sides[side].whole, range_ns);
}
