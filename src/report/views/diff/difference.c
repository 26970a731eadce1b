/* Shows a comparison of two profiles to people. */
#include "report/views/diff/difference.h"

#include <math.h>

#include "report/number_format.h"
#include "report/sentences.h"
#include "report/views/diff/difference_data.h"
#include "report/views/diff/operator_changes.h"
#include "report/views/diff/outcome.h"
#include "report/views/diff/step_changes.h"

enum {
    MAX_DETAILED = 3,
    MAX_LISTED = 4
};

static void add_findings(const struct wp_view *view, struct wp_section *facts,
                         const wp_finding_changes *changes)
{
    struct wp_buffer lost = {0};
    for (size_t f = 0; f < changes->count; f++) {
        const struct wp_finding_change *change = &changes->items[f];
        if (change->is_lost)
            wp_buffer_join(&lost, ", ", change->finding->rule->id);
        else
            wp_doc_line(view->doc, facts, change->was_unchecked ? "Found" : "New finding",
                        wp_doc_printf(view->doc, "%s: %s", change->finding->rule->id,
                                      wp_evidence_text(wp_doc_wording(view->doc, view->style),
                                                       change->finding)));
    }
    if (lost.size > 0 || lost.failed)
        wp_doc_line(view->doc, facts, "Finding gone", wp_doc_take(view->doc, &lost));
}

static struct wp_row *add_line(const struct wp_view *view, struct wp_section *table,
                               const double times_ns[WP_SIDES], double change_ns,
                               const char *verdict, const char *way, struct wp_cell what)
{
    const struct wp_cell cells[] = {wp_cell_number(times_ns[WP_BEFORE]),
                                    wp_cell_number(times_ns[WP_AFTER]),
                                    wp_cell_number(change_ns),
                                    wp_cell_number(wp_percent_change(times_ns)),
                                    wp_cell_text(verdict),
                                    wp_cell_text(way),
                                    what};
    return wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
}

/* In a report, a match's row has the number of its page for an id. */
static const char *page_of(const struct wp_view *view, size_t match)
{
    return view->style->format == WP_FORMAT_HTML ? wp_doc_printf(view->doc, "%zu", match) : NULL;
}

static double change_of(const double times_ns[WP_SIDES])
{
    return times_ns[WP_AFTER] - times_ns[WP_BEFORE];
}

/* Adds the parts whose change is larger than `min_ns` and that are not added yet, largest first. */
static void add_parts(const struct wp_view *view, struct wp_section *table,
                      const struct wp_difference *difference, double min_ns,
                      bool is_added[WP_PARTS])
{
    static const char *const names[WP_PARTS] = {
        "(copies)", "(idle)", "(kernels that were not recorded)", "(less what ran side by side)",
        "(waiting for other ranks)"};
    for (;;) {
        size_t largest = WP_PARTS;
        for (size_t p = 0; p < WP_PARTS; p++)
            if (!is_added[p] && fabs(change_of(difference->parts_ns[p])) > min_ns &&
                (largest == WP_PARTS || fabs(change_of(difference->parts_ns[p])) >
                                            fabs(change_of(difference->parts_ns[largest]))))
                largest = p;
        if (largest == WP_PARTS)
            return;
        is_added[largest] = true;
        const double *times_ns = difference->parts_ns[largest];
        add_line(view, table, times_ns, change_of(times_ns), NULL, NULL,
                 wp_cell_text(names[largest]));
    }
}

static void add_split(const struct wp_view *view, const struct wp_difference *difference,
                      size_t shown)
{
    static const char *const ways[] = {
        [WP_MATCH_USER] = "--pair", [WP_MATCH_IDENTITY] = "identity",
        [WP_MATCH_NAME] = "name",   [WP_MATCH_OPERATOR] = "operator",
        [WP_MATCH_RANGE] = "range", [WP_MATCH_LEFTOVER] = "leftover"};
    static const struct wp_column columns[] = {
        {"base", "Base", WP_AS_TIME_NS, 0, NULL},         {"new", "New", WP_AS_TIME_NS, 0, NULL},
        {"change", "Change", WP_AS_TIME_CHANGE, 0, NULL}, {"percent", "", WP_AS_CHANGE, 0, NULL},
        {"verdict", "Verdict", WP_AS_TEXT, 0, NULL},      {"matched", "Match", WP_AS_TEXT, 0, NULL},
        {"kernel", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL,
                       difference->operators.count > 0 ? "Kernels of the whole runs" : NULL);
    bool is_added[WP_PARTS] = {false};
    double rest_ns[WP_SIDES] = {0};
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < difference->count; i++) {
        const struct wp_kernel_change *change = &difference->changes[i];
        const struct wp_kernel_row *row = wp_shown_row(change);
        for (size_t side = 0; i >= shown && side < WP_SIDES; side++)
            rest_ns[side] += fmax(change->times_ns[side], 0);
        if (i >= shown)
            continue;
        add_parts(view, table, difference, fabs(change->part_ns), is_added);
        const wp_kernel_rows *rows = change->match->rows;
        const char *way = ways[change->match->way];
        if (rows[WP_BEFORE].count + rows[WP_AFTER].count > 2)
            way =
                wp_doc_printf(doc, "%s %zu:%zu", way, rows[WP_BEFORE].count, rows[WP_AFTER].count);
        struct wp_row *added =
            add_line(view, table, change->times_ns, change->part_ns, wp_change_word(change), way,
                     wp_cell_kernel(doc, row->dispatches.profile, row->kernel));
        added->id = page_of(view, i);
        if (change->is_longer_each && change->part_ns <= 0)
            added->trend = change->may_lack_work ? WP_WORSE : added->trend;
        else if (change->match->way != WP_MATCH_NONE && change->noise.judgement == WP_SIGNIFICANT)
            added->trend = change->part_ns > 0 ? WP_WORSE : WP_BETTER;
    }
    add_parts(view, table, difference, 0, is_added);
    if (shown < difference->count)
        add_line(view, table, rest_ns, change_of(rest_ns), NULL, NULL,
                 wp_cell_text(wp_doc_printf(doc, "(%zu more; --max-stat-num 0 shows all)",
                                            difference->count - shown)))
            ->id = view->style->format == WP_FORMAT_HTML ? "rest" : NULL;
}

static void add_strays(const struct wp_view *view, const struct wp_difference *difference,
                       size_t shown)
{
    for (size_t side = WP_SIDES; side-- > 0;) {
        struct wp_buffer text = {0};
        size_t count = 0;
        for (size_t i = shown; i < difference->count; i++) {
            const struct wp_kernel_change *change = &difference->changes[i];
            if (change->match->rows[1 - side].count == 0 && count++ < MAX_LISTED)
                wp_buffer_join(&text, ", ",
                               wp_compared_label(view, difference, wp_shown_row(change)));
        }
        if (count > MAX_LISTED)
            wp_buffer_printf(&text, " and %zu more", count - MAX_LISTED);
        if (count > 0)
            wp_doc_line(view->doc, wp_brief_facts(view),
                        side == WP_AFTER ? "Also came" : "Also went",
                        wp_doc_take(view->doc, &text));
    }
}

static const char *trait_text(const struct wp_view *view, const struct wp_trait *trait, size_t side)
{
    enum wp_quantity quantity = trait->is_metric ? WP_AS_MEASURE : WP_AS_COUNT;
    if (trait->scale == WP_TRAIT_BYTES)
        quantity = WP_AS_BYTES;
    else if (trait->scale == WP_TRAIT_PERCENT)
        quantity = WP_AS_PERCENT;
    const char *unit = quantity == WP_AS_MEASURE ? trait->unit : NULL;
    const char *lowest = wp_doc_number(view->doc, view->style, quantity, trait->values[side], unit);
    return trait->highest[side] == trait->values[side]
               ? lowest
               : wp_doc_printf(
                     view->doc, "%s–%s", lowest,
                     wp_doc_number(view->doc, view->style, quantity, trait->highest[side], unit));
}

static void add_traits(const struct wp_view *view, struct wp_section *facts,
                       const struct wp_kernel_change *change, bool are_metrics)
{
    struct wp_buffer text = {0};
    const struct wp_trait *last = NULL;
    for (size_t t = 0; t < change->traits.count; t++) {
        const struct wp_trait *trait = &change->traits.items[t];
        if (trait->is_metric != are_metrics)
            continue;
        wp_buffer_printf(&text, "%s%s %s → %s%s", last ? "; " : "", trait->name,
                         trait_text(view, trait, WP_BEFORE), trait_text(view, trait, WP_AFTER),
                         trait->scale == WP_TRAIT_PERCENT ? trait->unit + 1 : "");
        last = trait;
    }
    /* All metrics of a kernel have the same mark. */
    for (size_t side = 0; last && side < WP_SIDES; side++)
        if (last->doubts[side])
            wp_buffer_printf(&text, ". The %s values are %s", side == WP_BEFORE ? "base's" : "new",
                             last->doubts[side]);
    if (text.size > 0 || text.failed)
        wp_doc_line(view->doc, facts, are_metrics ? "Metrics" : "Launch",
                    wp_doc_take(view->doc, &text));
}

static const char *list_rows(const struct wp_view *view, const struct wp_difference *difference,
                             const wp_kernel_rows *rows, size_t first)
{
    struct wp_buffer text = {0};
    for (size_t r = first; r < WP_MIN(rows->count, MAX_LISTED); r++)
        wp_buffer_join(&text, ", ", wp_compared_label(view, difference, rows->items[r]));
    if (rows->count > MAX_LISTED)
        wp_buffer_printf(&text, " and %zu more", rows->count - MAX_LISTED);
    return wp_doc_take(view->doc, &text);
}

static bool is_renamed(const struct wp_match *match)
{
    return match->way != WP_MATCH_NONE && match->way != WP_MATCH_IDENTITY;
}

const char *wp_why_matched(struct wp_document *doc, const struct wp_match *match)
{
    static const char *const ways[] = {[WP_MATCH_USER] = "as you paired them",
                                       [WP_MATCH_NAME] = "by its bare name",
                                       [WP_MATCH_OPERATOR] = "as both serve ",
                                       [WP_MATCH_RANGE] = "as both run in ",
                                       [WP_MATCH_LEFTOVER] = "as only these two were left"};
    return is_renamed(match)
               ? wp_doc_printf(doc, "%s%s", ways[match->way], match->through ? match->through : "")
               : NULL;
}

static void add_details(const struct wp_view *view, const struct wp_difference *difference,
                        const struct wp_kernel_change *change)
{
    struct wp_document *doc = view->doc;
    const struct wp_match *match = change->match;
    struct wp_section *facts = wp_doc_section(
        doc, WP_SECTION_FACTS, NULL,
        wp_doc_printf(doc, "%s: %s", wp_compared_label(view, difference, wp_shown_row(change)),
                      wp_doc_number(doc, view->style, WP_AS_TIME_CHANGE, change->part_ns, NULL)));
    if (match->rows[WP_AFTER].count > 1)
        wp_doc_line(doc, facts, "With", list_rows(view, difference, &match->rows[WP_AFTER], 1));
    if (is_renamed(match))
        wp_doc_line(doc, facts, "Was",
                    wp_doc_printf(doc, "%s, %s",
                                  list_rows(view, difference, &match->rows[WP_BEFORE], 0),
                                  wp_why_matched(doc, match)));
    add_traits(view, facts, change, false);
    add_traits(view, facts, change, true);
    add_findings(view, facts, &change->findings);
}

static double excess_of(const struct wp_kernel_change *change)
{
    return change->times_ns[WP_AFTER] - change->expected_ns;
}

static int by_falling_excess(const void *left, const void *right)
{
    const struct wp_kernel_change *a = *(const struct wp_kernel_change *const *)left;
    const struct wp_kernel_change *b = *(const struct wp_kernel_change *const *)right;
    return excess_of(a) != excess_of(b) ? WP_ORDER(excess_of(b), excess_of(a)) : WP_ORDER(a, b);
}

static const char *describe_peaks(struct wp_document *doc, const struct wp_difference *difference)
{
    struct wp_buffer text = {0};
    if (!isnan(difference->bandwidth_ratio))
        wp_buffer_printf(&text, "%.2f× the memory bandwidth", difference->bandwidth_ratio);
    if (!isnan(difference->matrix_ratio))
        wp_buffer_printf(&text, "%s%.2f× the FP16 matrix rate", text.size > 0 ? " and " : "",
                         difference->matrix_ratio);
    const char *ratios = wp_doc_take(doc, &text);
    return ratios[0] ? wp_doc_printf(doc, "the new GPU has %s, by the data sheets", ratios)
                     : "the GPUs differ, and their peaks are not both known";
}

static void add_shortfalls(const struct wp_view *view, const struct wp_difference *difference)
{
    static const struct wp_column columns[] = {{"expected", "Expected", WP_AS_TIME_NS, 0, NULL},
                                               {"new", "New", WP_AS_TIME_NS, 0, NULL},
                                               {"loss", "Loses", WP_AS_TIME_NS, 0, NULL},
                                               {"peak", "By the peak of", WP_AS_TEXT, 0, NULL},
                                               {"kernel", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = view->doc;
    WP_ARRAY(const struct wp_kernel_change *) losers = {0};
    for (const struct wp_kernel_change *change = difference->changes;
         change < difference->changes + difference->count; change++)
        if (excess_of(change) >= 0.01 * difference->totals_ns[WP_AFTER])
            (void)WP_ARENA_PUSH(&doc->arena, &losers, change);
    if (losers.count == 0)
        return;
    wp_sort((void *)losers.items, losers.count, sizeof(const struct wp_kernel_change *),
            by_falling_excess);
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, "Where it falls short of the peaks' ratio");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < wp_rows_shown(view, losers.count); i++) {
        const struct wp_kernel_change *change = losers.items[i];
        const struct wp_kernel_row *row = wp_shown_row(change);
        const struct wp_cell cells[] = {
            wp_cell_number(change->expected_ns), wp_cell_number(change->times_ns[WP_AFTER]),
            wp_cell_number(excess_of(change)),
            wp_cell_text(change->is_of_matrices ? "matrices" : "memory"),
            wp_cell_kernel(doc, row->dispatches.profile, row->kernel)};
        wp_doc_cells(doc, table, cells, WP_COUNT(cells))->id =
            page_of(view, (size_t)(change - difference->changes));
    }
}

static void add_carry_overs(const struct wp_view *view, const struct wp_difference *difference)
{
    struct wp_section *facts = NULL;
    size_t count = 0;
    for (const struct wp_kernel_change *change = difference->changes;
         change < difference->changes + difference->count; change++) {
        if (!change->carried_over || (count++ >= MAX_DETAILED && view->max_rows > 0))
            continue;
        facts = facts ? facts
                      : wp_doc_section(view->doc, WP_SECTION_FACTS, NULL,
                                       "Launch shapes that were carried over");
        wp_doc_line(view->doc, facts, "Kernel",
                    wp_doc_printf(view->doc, "%s: %s",
                                  wp_compared_label(view, difference, wp_shown_row(change)),
                                  change->carried_over));
    }
    if (facts && count > facts->rows.count)
        facts->footer = wp_doc_printf(view->doc, "Likewise %zu more.", count - facts->rows.count);
}

static void add_kernels(const struct wp_view *view, const struct wp_difference *difference)
{
    size_t shown = wp_rows_shown(view, difference->count);
    shown += shown + 1 == difference->count ? 1 : 0;
    add_split(view, difference, shown);
    add_strays(view, difference, shown);
    add_shortfalls(view, difference);
    add_carry_overs(view, difference);
    for (size_t i = 0, detailed = 0; i < shown && (detailed < MAX_DETAILED || !view->is_brief);
         i++) {
        const struct wp_kernel_change *change = &difference->changes[i];
        bool matters =
            !view->is_brief || fmax(change->times_ns[WP_BEFORE], change->times_ns[WP_AFTER]) >=
                                   0.01 * difference->totals_ns[WP_BEFORE];
        if (matters &&
            (change->traits.count + change->findings.count > 0 || is_renamed(change->match))) {
            add_details(view, difference, change);
            detailed++;
        }
    }
}

/* Adds what the operators cannot tell: the kernels' new findings, and their launch shapes. */
static void add_news_of_kernels(const struct wp_view *view, const struct wp_difference *difference)
{
    for (size_t i = 0, count = 0; i < difference->count && count < MAX_DETAILED; i++) {
        const wp_finding_changes *findings = &difference->changes[i].findings;
        if (findings->count == 0 || findings->items[0].is_lost)
            continue;
        /* A finding about an operator names it, and one about a kernel does not. */
        const struct wp_kernel_row *row = wp_shown_row(&difference->changes[i]);
        if (findings->items[0].finding->rule->source != WP_FROM_OPERATORS)
            wp_doc_line(view->doc, wp_brief_facts(view), "Kernel",
                        wp_compared_label(view, difference, row));
        add_findings(view, wp_brief_facts(view), findings);
        count++;
    }
    add_carry_overs(view, difference);
}

void wp_view_difference(const struct wp_view *view, const struct wp_difference *difference,
                        double gate_percent, bool has_named_kernels)
{
    struct wp_document *doc = view->doc;
    if (!wp_is_for_people(view->style)) {
        wp_list_difference(view, difference, gate_percent);
        return;
    }
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL);
    wp_add_outcome(view, facts, difference, gate_percent);
    bool is_of_model = wp_are_operators_worth_showing(difference) && !has_named_kernels;
    if (is_of_model)
        wp_add_operator_outcome(view, facts, difference);
    if (difference->has_other_gpu)
        wp_doc_line(doc, facts, "Peaks", describe_peaks(doc, difference));
    add_findings(view, facts, &difference->findings);
    if (is_of_model)
        wp_view_operator_changes(view, difference);
    wp_view_step_changes(view, difference);
    /* The operators split the same time, and do it better. */
    if (is_of_model && view->is_brief && view->style->format != WP_FORMAT_HTML)
        add_news_of_kernels(view, difference);
    else
        add_kernels(view, difference);
}
