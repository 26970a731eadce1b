#include "report/views/diff/step_changes.h"

#include "report/cells.h"
#include "report/number_format.h"
#include "report/views/diff/verdict_words.h"

enum {
    BRIEF_GROUPS = 4
};

static double mean_of(const struct wp_step_change *change, size_t side, double sum)
{
    return sum / change->sums[side].count;
}

static double tokens_per_s(const struct wp_step_sums *sums)
{
    return 1e9 * sums->tokens / sums->time_ns;
}

static const char *verdict_of(const struct wp_step_change *change)
{
    if (change->likeness == WP_STEPS_CUT)
        return "cut off";
    if (change->noise.judgement != WP_NOT_COMPARABLE)
        return wp_judgement_word(change->noise.judgement, change->percent);
    if (change->counts[WP_BEFORE] > 0 && change->counts[WP_AFTER] > 0)
        return "other size";
    return change->counts[WP_AFTER] > 0 ? "came" : "went";
}

/* Words a figure of both sides, or of the one that has it. Returns NULL if neither does. */
static const char *pair_text(const struct wp_view *view, enum wp_quantity quantity, double before,
                             double after)
{
    if (!isfinite(before) && !isfinite(after))
        return NULL;
    const char *first =
        wp_doc_number(view->doc, view->style, quantity, isfinite(before) ? before : after, NULL);
    const char *second =
        wp_doc_number(view->doc, view->style, quantity, isfinite(after) ? after : before, NULL);
    return strcmp(first, second) == 0 ? first : wp_doc_printf(view->doc, "%s → %s", first, second);
}

const char *wp_step_change_label(const struct wp_view *view, const struct wp_step_change *change)
{
    static const char *const endings[] = {[WP_STEPS_ALIKE] = "",
                                          [WP_STEPS_FIRST] = ", the first",
                                          [WP_STEPS_CUT] = ", the last",
                                          [WP_STEPS_UNLIKE] = ""};
    const struct wp_step_sums *sums = change->sums;
    const char *batch =
        pair_text(view, WP_AS_COUNT, round(mean_of(change, WP_BEFORE, sums[WP_BEFORE].batch)),
                  round(mean_of(change, WP_AFTER, sums[WP_AFTER].batch)));
    const char *tokens =
        pair_text(view, WP_AS_COUNT, round(mean_of(change, WP_BEFORE, sums[WP_BEFORE].tokens)),
                  round(mean_of(change, WP_AFTER, sums[WP_AFTER].tokens)));
    const char *about = change->has_sizes ? "~" : "";
    struct wp_buffer text = {0};
    wp_buffer_puts(&text,
                   change->kind == WP_STEP_OTHER ? "step" : wp_step_kind_words[change->kind]);
    if (batch)
        wp_buffer_printf(&text, ", batch %s%s", about, batch);
    if (tokens && (!batch || strcmp(tokens, batch) != 0))
        wp_buffer_printf(&text, ", %s%s tokens", about, tokens);
    wp_buffer_puts(&text, endings[change->likeness]);
    return wp_doc_take(view->doc, &text);
}

static void add_line(const struct wp_view *view, struct wp_section *table,
                     const struct wp_step_change *change, const char *label)
{
    const struct wp_step_sums *before = &change->sums[WP_BEFORE];
    const struct wp_step_sums *after = &change->sums[WP_AFTER];
    const double times_ns[] = {wp_step_mean_ns(change, WP_BEFORE),
                               wp_step_mean_ns(change, WP_AFTER)};
    const struct wp_cell cells[] = {
        wp_cell_number(times_ns[WP_BEFORE]),
        wp_cell_number(times_ns[WP_AFTER]),
        wp_cell_number(wp_percent_change(times_ns)),
        wp_cell_text(verdict_of(change)),
        wp_cell_text(
            pair_text(view, WP_AS_COUNT, change->counts[WP_BEFORE], change->counts[WP_AFTER])),
        wp_cell_text(pair_text(view, WP_AS_TIME_NS, before->idle_ns / before->count,
                               after->idle_ns / after->count)),
        wp_cell_text(
            pair_text(view, WP_AS_COUNT, round(tokens_per_s(before)), round(tokens_per_s(after)))),
        wp_cell_text(label)};
    struct wp_row *row = wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    if (change->noise.judgement == WP_SIGNIFICANT)
        row->trend = change->percent > 0 ? WP_WORSE : WP_BETTER;
}

static double time_of(const struct wp_step_change *change)
{
    return fmax(change->sums[WP_BEFORE].time_ns, change->sums[WP_AFTER].time_ns);
}

static bool is_slower(const struct wp_step_change *change)
{
    return change->noise.judgement == WP_SIGNIFICANT && change->percent > 0;
}

static int by_falling_interest(const void *left, const void *right)
{
    const struct wp_step_change *a = *(const struct wp_step_change *const *)left;
    const struct wp_step_change *b = *(const struct wp_step_change *const *)right;
    int order = WP_ORDER(is_slower(b), is_slower(a));
    order = order ? order : WP_ORDER(time_of(b), time_of(a));
    return order ? order : WP_ORDER(a, b);
}

void wp_view_step_changes(const struct wp_view *view, const struct wp_difference *difference)
{
    const struct wp_column columns[] = {{"base",
                                         difference->is_of_wall_time ? "Base step" : "Base, on GPU",
                                         WP_AS_TIME_NS, 0, NULL},
                                        {"new", "New", WP_AS_TIME_NS, 0, NULL},
                                        {"percent", "", WP_AS_CHANGE, 0, NULL},
                                        {"verdict", "Verdict", WP_AS_TEXT, 0, NULL},
                                        {"count", "Steps", WP_AS_TEXT, 0, NULL},
                                        {"idle", "Idle", WP_AS_TEXT, WP_LAST_TO_GO, NULL},
                                        {"rate", "Tokens/s", WP_AS_TEXT, WP_LAST_TO_GO, NULL},
                                        {"steps", "Kind", WP_AS_PROSE, 0, NULL}};
    struct wp_document *doc = view->doc;
    const struct wp_step_changes *steps = &difference->steps;
    const struct wp_step_change **order =
        WP_NEW(&doc->arena, const struct wp_step_change *, steps->count);
    if (steps->count == 0 || !order)
        return;
    for (size_t i = 0; i < steps->count; i++)
        order[i] = &steps->groups[i];
    wp_sort((void *)order, steps->count, sizeof(const struct wp_step_change *),
            by_falling_interest);
    size_t shown =
        view->is_brief ? WP_MIN(steps->count, BRIEF_GROUPS) : wp_rows_shown(view, steps->count);
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t kind = 0; shown < steps->count && kind < WP_STEP_KINDS; kind++)
        if (steps->kinds[kind].counts[WP_AFTER] > 0)
            add_line(view, table, &steps->kinds[kind],
                     wp_doc_printf(doc, "all %s", wp_step_kind_words[kind]));
    for (size_t i = 0; i < shown; i++)
        add_line(view, table, order[i], wp_step_change_label(view, order[i]));
    wp_hide_empty_columns(table);
    if (shown < steps->count)
        table->footer =
            wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all", steps->count - shown);
}

static void list_change(struct wp_document *doc, struct wp_section *table,
                        const struct wp_step_change *change)
{
    static const char *const likenesses[] = {[WP_STEPS_ALIKE] = "alike",
                                             [WP_STEPS_FIRST] = "first",
                                             [WP_STEPS_CUT] = "cut",
                                             [WP_STEPS_UNLIKE] = "unlike"};
    size_t at = 0;
    (void)wp_doc_row(doc, table);
    wp_doc_put(doc, table, &at, wp_cell_text(wp_step_kind_words[change->kind]));
    wp_doc_put(doc, table, &at, wp_cell_text(likenesses[change->likeness]));
    wp_doc_put(doc, table, &at, wp_cell_text(verdict_of(change)));
    wp_doc_put(doc, table, &at, wp_cell_flag(change->noise.judgement == WP_SIGNIFICANT));
    wp_doc_put(doc, table, &at, wp_cell_number(change->percent));
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_step_sums *sums = &change->sums[side];
        const double figures[] = {sums->batch, sums->tokens, sums->time_ns, sums->idle_ns,
                                  sums->gpu_ns};
        wp_doc_put(doc, table, &at, wp_cell_number(change->counts[side]));
        for (size_t i = 0; i < WP_COUNT(figures); i++)
            wp_doc_put(doc, table, &at, wp_cell_number(mean_of(change, side, figures[i])));
        wp_doc_put(doc, table, &at, wp_cell_number(tokens_per_s(sums)));
    }
}

static struct wp_section *add_list(struct wp_document *doc, const char *key)
{
    static const struct wp_column columns[] = {{"kind", "", WP_AS_TEXT, 0, NULL},
                                               {"likeness", "", WP_AS_TEXT, 0, NULL},
                                               {"verdict", "", WP_AS_TEXT, 0, NULL},
                                               {"significant", "", WP_AS_FLAG, 0, NULL},
                                               {"change_percent", "", WP_AS_MEASURE, 0, NULL}};
    static const char *const figures[] = {"count",   "batch",  "tokens",      "ns",
                                          "idle_ns", "gpu_ns", "tokens_per_s"};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, key, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    wp_add_columns_of_sides(doc, table, figures, WP_COUNT(figures), WP_AS_MEASURE);
    return table;
}

void wp_list_step_changes(const struct wp_view *view, const struct wp_difference *difference)
{
    const struct wp_step_changes *steps = &difference->steps;
    struct wp_section *table = add_list(view->doc, "steps");
    for (size_t i = 0; i < steps->count; i++)
        list_change(view->doc, table, &steps->groups[i]);
    table = add_list(view->doc, "step_kinds");
    for (size_t kind = 0; kind < WP_STEP_KINDS; kind++)
        if (steps->kinds[kind].counts[WP_AFTER] > 0)
            list_change(view->doc, table, &steps->kinds[kind]);
}
