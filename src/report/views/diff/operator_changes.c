#include "report/views/diff/operator_changes.h"

#include "analysis/diff/model/operator_changes.h"
#include "base/order.h"
#include "base/text/utf8.h"
#include "report/number_format.h"
#include "report/views/diff/operator_labels.h"
#include "report/views/operators/operators.h"
#include "report/views/operators/rows.h"

/* Shares of the GPU's time: what is worth a line, and what operators must have to lead. */
static const double LEAST_SHARE = 0.01;
static const double LEADING_SHARE = 0.1;

static double change_of(const double times_ns[WP_SIDES])
{
    return times_ns[WP_AFTER] - times_ns[WP_BEFORE];
}

static const char *number_text(const struct wp_view *view, enum wp_quantity quantity, double value)
{
    return wp_doc_number(view->doc, view->style, quantity, value, NULL);
}

/* The number, which a report sorts by, is the last rate of the text. */
static struct wp_cell rates_cell(const struct wp_view *view,
                                 const struct wp_operator_change *change)
{
    const struct wp_operator_row *row = change->rows[wp_naming_side(change)].items[0];
    bool is_of_flops =
        change->way == WP_OPERATORS_BY_SIZE && !isnan(change->at_base_pace_ns)
            ? change->is_in_flops
            : row->rates.gflops > 0 && wp_class_uses_matrix_cores(row->work_class) &&
                  (row->rates.bound != WP_BOUND_MEMORY || row->work_class == WP_CLASS_ATTENTION);
    struct wp_buffer text = {0};
    for (size_t side = 0; side < WP_SIDES; side++)
        if (change->rows[side].count > 0 &&
            !(wp_rate_of_rows(&change->rows[side], is_of_flops) > 0))
            return wp_cell_text(NULL);
    for (size_t side = 0; side < WP_SIDES; side++) {
        double rate = wp_rate_of_rows(&change->rows[side], is_of_flops);
        struct wp_cell cell = wp_rate_cell(view, rate, false);
        if (rate > 0)
            wp_buffer_join(&text, " → ",
                           cell.text ? cell.text : number_text(view, WP_AS_MEASURE, cell.number));
    }
    wp_buffer_puts(&text, is_of_flops ? " TFLOP/s" : " TB/s");
    struct wp_cell rates = wp_cell_text(wp_doc_take(view->doc, &text));
    rates.number = wp_rate_of_rows(&change->rows[wp_naming_side(change)], is_of_flops);
    return rates;
}

/* Returns what the compared times are divided by, so that people see those of one step. */
static double steps_of(const struct wp_difference *difference)
{
    return difference->steps.is_weighted ? fmax(difference->steps.compared_count, 1) : 1;
}

static const char *time_text(const struct wp_view *view, const struct wp_difference *difference,
                             enum wp_quantity quantity, double time_ns)
{
    return number_text(view, quantity, time_ns / steps_of(difference));
}

static double orphan_share(const struct wp_operators *operators)
{
    double orphan_ns = 0;
    for (size_t cause = 0; cause < WP_ORPHAN_CAUSES; cause++)
        orphan_ns += operators->orphan_ns[cause];
    return orphan_ns / operators->total_ns;
}

bool wp_are_operators_worth_showing(const struct wp_difference *difference)
{
    return difference->operators.count > 0 &&
           (difference->steps.is_weighted ||
            fmax(orphan_share(difference->sides[WP_BEFORE].operators),
                 orphan_share(difference->sides[WP_AFTER].operators)) < 1 - LEADING_SHARE);
}

static bool matters(const struct wp_difference *difference, double time_ns)
{
    const double *totals_ns = difference->operators.totals_ns;
    return time_ns > LEAST_SHARE * fmin(totals_ns[WP_BEFORE], totals_ns[WP_AFTER]);
}

static const char *describe_loss(const struct wp_view *view, const struct wp_difference *difference,
                                 const struct wp_operator_change *change)
{
    struct wp_document *doc = view->doc;
    const double *times_ns = change->like.times_ns;
    const char *verdict = wp_operator_change_word(change);
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "%s: ", wp_operator_change_label(view, difference, change));
    if (change->like.counts[WP_BEFORE] > 0)
        wp_buffer_printf(&text, "%s → ",
                         time_text(view, difference, WP_AS_TIME_NS, times_ns[WP_BEFORE]));
    wp_buffer_printf(&text, "%s%s", time_text(view, difference, WP_AS_TIME_NS, times_ns[WP_AFTER]),
                     difference->steps.is_weighted ? " a step" : "");
    double factor = times_ns[WP_AFTER] / change->at_base_pace_ns;
    if (change->like.noise.judgement == WP_SIGNIFICANT && factor > 1)
        wp_buffer_printf(&text, ", %.*f× as long for %s", factor < 10 ? 2 : 0, factor,
                         change->way == WP_OPERATORS_BY_SIZE ? "the same work" : "each call");
    else
        wp_buffer_printf(&text, " (%s)", verdict);
    return wp_doc_take(doc, &text);
}

static void add_strays(const struct wp_view *view, struct wp_section *facts,
                       const struct wp_difference *difference)
{
    const struct wp_operator_changes *changes = &difference->operators;
    double apart_ns[WP_SIDES] = {0};
    struct wp_buffer text = {0};
    for (size_t side = 0; side < WP_SIDES; side++) {
        size_t listed = 0;
        for (size_t c = 0; c < WP_CLASSES; c++) {
            apart_ns[side] += changes->apart_ns[c][side];
            if (!matters(difference, changes->apart_ns[c][side]))
                continue;
            wp_buffer_printf(
                &text, "%s%s %s", listed++ > 0 ? ", " : "", wp_class_name((enum wp_work_class)c),
                time_text(view, difference, WP_AS_TIME_NS, changes->apart_ns[c][side]));
        }
        if (listed > 0)
            wp_buffer_puts(&text, side == WP_BEFORE ? " went; " : " came; ");
    }
    const char *classes = wp_doc_take(view->doc, &text);
    if (classes[0])
        wp_doc_line(
            view->doc, facts, "Unmatched",
            wp_doc_printf(view->doc, "%snet %s", classes,
                          time_text(view, difference, WP_AS_TIME_CHANGE, change_of(apart_ns))));
}

static void add_limits(const struct wp_view *view, struct wp_section *facts,
                       const struct wp_difference *difference)
{
    struct wp_document *doc = view->doc;
    const struct wp_operator_changes *changes = &difference->operators;
    double resized_ns = 0;
    for (size_t i = 0; i < changes->count; i++)
        if (changes->items[i].way == WP_OPERATORS_BY_SIZE)
            resized_ns += changes->items[i].like.times_ns[WP_AFTER];
    if (resized_ns > LEADING_SHARE * changes->totals_ns[WP_AFTER])
        wp_doc_line(doc, facts, "Sizes",
                    wp_doc_printf(doc,
                                  "%.0f %% of the new GPU time has other shapes, as with another "
                                  "batch size or length, and is compared by its rates",
                                  fmin(100 * resized_ns / changes->totals_ns[WP_AFTER], 100)));
    double shapeless[WP_SIDES];
    double orphans[WP_SIDES];
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_operators *operators = difference->sides[side].operators;
        shapeless[side] = wp_is_of_pytorch(operators->selection->profile)
                              ? operators->shapeless_ns / operators->total_ns
                              : 0;
        orphans[side] = orphan_share(operators);
    }
    if (fmax(shapeless[WP_BEFORE], shapeless[WP_AFTER]) > LEADING_SHARE)
        wp_doc_line(doc, facts, "No shapes",
                    wp_doc_printf(doc,
                                  "%.0f %% of the base and %.0f %% of the new run; an operator's "
                                  "shapes are added up there. Profile with record_shapes=True",
                                  100 * shapeless[WP_BEFORE], 100 * shapeless[WP_AFTER]));
    if (fmax(orphans[WP_BEFORE], orphans[WP_AFTER]) > LEADING_SHARE)
        wp_doc_line(
            doc, facts, "No operator",
            wp_doc_printf(doc, "%.0f %% of the base and %.0f %% of the new run; kernels stand in",
                          100 * orphans[WP_BEFORE], 100 * orphans[WP_AFTER]));
}

void wp_add_operator_outcome(const struct wp_view *view, struct wp_section *facts,
                             const struct wp_difference *difference)
{
    const struct wp_operator_change *worst = difference->operators.items;
    if (matters(difference, worst->loss_ns))
        wp_doc_line(view->doc, facts, "Worst", describe_loss(view, difference, worst));
    add_strays(view, facts, difference);
    add_limits(view, facts, difference);
}

/* The number, which a report sorts by, is the last count of the text. */
static struct wp_cell calls_cell(const struct wp_view *view, const struct wp_difference *difference,
                                 const struct wp_operator_change *change)
{
    struct wp_buffer text = {0};
    double last = NAN;
    for (size_t side = wp_has_other_calls(change) ? 0 : WP_AFTER; side < WP_SIDES; side++) {
        double calls = change->like.counts[side] / steps_of(difference);
        last = calls > 0 ? calls : last;
        bool is_whole = calls >= 10 || fabs(calls - round(calls)) < 1e-6;
        if (calls > 0)
            wp_buffer_join(&text, " → ",
                           is_whole ? number_text(view, WP_AS_COUNT, round(calls))
                                    : wp_doc_printf(view->doc, "%.2g", calls));
    }
    struct wp_cell cell = wp_cell_text(wp_doc_take(view->doc, &text));
    cell.number = last;
    return cell;
}

/* Lists both sides' operators and their longest kernels, by which a report finds a table's row. */
static void add_names(struct wp_document *doc, const struct wp_difference *difference,
                      struct wp_section *names, const struct wp_operator_change *change,
                      size_t place)
{
    enum {
        MAX_ROWS = 10
    };
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_profile *profile = difference->sides[side].selection->profile;
        for (size_t r = 0; r < WP_MIN(change->rows[side].count, MAX_ROWS); r++) {
            const struct wp_operator_row *row = change->rows[side].items[r];
            const struct wp_cell cells[] = {wp_cell_number((double)place), wp_cell_text(row->name),
                                            row->kernel == WP_NONE
                                                ? wp_cell_text(NULL)
                                                : wp_cell_kernel(doc, profile, row->kernel)};
            (void)wp_doc_cells(doc, names, cells, WP_COUNT(cells));
        }
    }
}

/* Adds a row that begins with two times and their change. A side with no time stays empty. */
static struct wp_row *add_times(const struct wp_view *view, const struct wp_difference *difference,
                                struct wp_section *table, const double times_ns[WP_SIDES],
                                size_t *at)
{
    double steps = steps_of(difference);
    struct wp_row *row = wp_doc_row(view->doc, table);
    for (size_t side = 0; side < WP_SIDES; side++)
        wp_doc_put(view->doc, table, at,
                   wp_cell_number_if(times_ns[side] > 0, times_ns[side] / steps));
    wp_doc_put(view->doc, table, at, wp_cell_number(change_of(times_ns) / steps));
    return row;
}

static void add_change(const struct wp_view *view, const struct wp_difference *difference,
                       struct wp_section *table, const struct wp_operator_change *change)
{
    size_t at = 0;
    struct wp_row *row = add_times(view, difference, table, change->like.times_ns, &at);
    if (change->like.noise.judgement == WP_SIGNIFICANT && change->loss_ns != 0)
        row->trend = change->loss_ns > 0 ? WP_WORSE : WP_BETTER;
    const struct wp_cell cells[] = {
        wp_cell_text(wp_operator_change_word(change)), calls_cell(view, difference, change),
        rates_cell(view, change), wp_cell_text(wp_operator_change_label(view, difference, change))};
    for (size_t i = 0; i < WP_COUNT(cells); i++)
        wp_doc_put(view->doc, table, &at, cells[i]);
}

/* Losses get most of the rows, however large the gains are. The longest of the rest fill up. */
static bool *choose_rows(const struct wp_view *view, const struct wp_operator_changes *changes)
{
    size_t room = wp_rows_shown(view, changes->count);
    bool *is_shown = WP_NEW(&view->doc->arena, bool, changes->count);
    struct wp_keyed *order = WP_NEW(&view->doc->arena, struct wp_keyed, changes->count);
    if (!is_shown || !order)
        return NULL;
    size_t losses = 0;
    for (; losses < room - room / 3 &&
           changes->items[losses].loss_ns > LEAST_SHARE / 10 * changes->totals_ns[WP_AFTER];
         losses++)
        is_shown[losses] = true;
    size_t count = 0;
    for (size_t i = losses; i < changes->count; i++) {
        const struct wp_operator_change *change = &changes->items[i];
        const double *times_ns = change->like.times_ns;
        double size_ns = fmax(fabs(change->loss_ns), fabs(change_of(times_ns)));
        size_ns = fmax(size_ns, LEAST_SHARE * times_ns[WP_AFTER]);
        order[count++] = (struct wp_keyed){-(int64_t)fmin(size_ns, 1e18), (uint32_t)i};
    }
    view->doc->arena.failed |= !wp_sort_keyed(order, count);
    for (size_t i = 0; losses + i < room; i++)
        is_shown[order[i].index] = true;
    return is_shown;
}

static void add_operators(const struct wp_view *view, const struct wp_difference *difference)
{
    static const struct wp_column columns[] = {
        {"base", "Base", WP_AS_TIME_NS, 0, NULL},
        {"new", "New", WP_AS_TIME_NS, 0, NULL},
        {"change", "Change", WP_AS_TIME_CHANGE, 0, NULL},
        {"verdict", "Verdict", WP_AS_TEXT, 0, NULL},
        {"calls", "Calls", WP_AS_TEXT, WP_LAST_TO_GO, NULL},
        {"rate", "Rate", WP_AS_TEXT, WP_LAST_TO_GO, NULL},
        {"operator", "Operator and shape", WP_AS_PROSE, 0, NULL}};
    static const struct wp_column name_columns[] = {{"row", "", WP_AS_COUNT, 0, NULL},
                                                    {"name", "", WP_AS_TEXT, 0, NULL},
                                                    {"kernel", "", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = view->doc;
    const struct wp_operator_changes *changes = &difference->operators;
    const bool *is_shown = choose_rows(view, changes);
    /* A page names the order itself, as its reader can change it. */
    static const char *const titles[2][2] = {
        {"The largest loss first", "In one step, the largest loss first"},
        {"Operators", "Operators in one step"}};
    bool is_page = view->style->format == WP_FORMAT_HTML;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, titles[is_page][difference->steps.is_weighted]);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    struct wp_section *names =
        is_page ? wp_doc_section(doc, WP_SECTION_TABLE, "operator_names", NULL) : NULL;
    if (names)
        wp_doc_columns(doc, names, name_columns, WP_COUNT(name_columns));
    double rest_ns[WP_SIDES] = {0};
    size_t rest_count = 0;
    for (size_t i = 0; is_shown && i < changes->count; i++) {
        const struct wp_operator_change *change = &changes->items[i];
        if (change->like.counts[WP_BEFORE] + change->like.counts[WP_AFTER] == 0)
            continue;
        if (is_shown[i] && names)
            add_names(doc, difference, names, change, table->rows.count);
        if (is_shown[i])
            add_change(view, difference, table, change);
        rest_count += is_shown[i] ? 0 : 1;
        for (size_t side = 0; side < WP_SIDES && !is_shown[i]; side++)
            rest_ns[side] += change->like.times_ns[side];
    }
    wp_hide_empty_columns(table);
    if (rest_count > 0)
        table->footer = wp_doc_printf(
            doc, "and %zu more with %s; --max-stat-num 0 shows all, and the kernels", rest_count,
            time_text(view, difference, WP_AS_TIME_CHANGE, change_of(rest_ns)));
}

static void add_class(const struct wp_view *view, const struct wp_difference *difference,
                      struct wp_section *table, const double times_ns[WP_SIDES], const char *name)
{
    size_t at = 0;
    if (!matters(difference, fmax(times_ns[WP_BEFORE], times_ns[WP_AFTER])))
        return;
    (void)add_times(view, difference, table, times_ns, &at);
    wp_doc_put(view->doc, table, &at, wp_cell_number(wp_percent_change(times_ns)));
    wp_doc_put(view->doc, table, &at, wp_cell_text(name));
}

static void add_classes(const struct wp_view *view, const struct wp_difference *difference)
{
    static const struct wp_column columns[] = {{"base", "Base", WP_AS_TIME_NS, 0, NULL},
                                               {"new", "New", WP_AS_TIME_NS, 0, NULL},
                                               {"change", "Change", WP_AS_TIME_CHANGE, 0, NULL},
                                               {"percent", "", WP_AS_CHANGE, 0, NULL},
                                               {"class", "Class", WP_AS_TEXT, 0, NULL}};
    const struct wp_operator_changes *changes = &difference->operators;
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    bool is_added[WP_CLASSES] = {0};
    for (size_t place = 0; place < WP_CLASSES; place++) {
        size_t next = WP_CLASSES;
        for (size_t c = 0; c < WP_CLASSES; c++)
            if (!is_added[c] && (next == WP_CLASSES || change_of(changes->class_ns[c]) >
                                                           change_of(changes->class_ns[next])))
                next = c;
        is_added[next] = true;
        add_class(view, difference, table, changes->class_ns[next],
                  wp_class_name((enum wp_work_class)next));
    }
    if (difference->steps.is_weighted) {
        double idle_ns[WP_SIDES] = {0};
        for (size_t kind = 0; kind < WP_STEP_KINDS; kind++)
            for (size_t side = 0; side < WP_SIDES; side++)
                idle_ns[side] += difference->steps.kinds[kind].sums[side].idle_ns;
        add_class(view, difference, table, idle_ns, "(idle)");
        add_class(view, difference, table, difference->steps.outside_ns, "(outside all steps)");
        return;
    }
    add_class(view, difference, table, difference->parts_ns[WP_PART_IDLE], "(idle)");
    add_class(view, difference, table, difference->parts_ns[WP_PART_WAITING],
              "(waiting for other ranks)");
    add_class(view, difference, table, difference->parts_ns[WP_PART_UNKNOWN],
              "(kernels that were not recorded)");
}

void wp_view_operator_changes(const struct wp_view *view, const struct wp_difference *difference)
{
    add_operators(view, difference);
    add_classes(view, difference);
}
