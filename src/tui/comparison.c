/* The screens of a comparison: its outcome, the list of its matches, and each match. */
#include "report/pages/match.h"
#include "report/pages/report.h"
#include "report/views/diff/code_changes.h"
#include "report/views/diff/difference_data.h"
#include "report/views/diff/instruction_diff.h"
#include "report/views/diff/outcome.h"
#include "tui/contents.h"
#include "tui/making.h"

static void view_outcome(const struct wp_making *making, struct wp_document *outcome)
{
    struct wp_document *doc = making->doc;
    *doc = *outcome;
    *outcome = (struct wp_document){0};
    doc->next_step = NULL;
    wp_view_notes(doc, doc->last);
}

/* Returns the names of both sides, and then NULL. */
static const char **names_of(const struct wp_match *match, struct wp_arena *arena)
{
    const char **names =
        WP_NEW(arena, const char *, match->rows[WP_BEFORE].count + match->rows[WP_AFTER].count + 1);
    for (size_t side = 0, count = 0; names && side < WP_SIDES; side++)
        for (size_t r = 0; r < match->rows[side].count; r++)
            names[count++] = wp_name_of_row(match->rows[side].items[r]).data;
    return names;
}

static void view_matches(const struct wp_making *making, const struct wp_difference *difference)
{
    static const struct wp_column columns[] = {
        {"", "Change", WP_AS_TIME_CHANGE, 0, NULL}, {"", "%", WP_AS_CHANGE, 0, NULL},
        {"", "Verdict", WP_AS_TEXT, 0, NULL},       {"", "Base", WP_AS_TIME_NS, 0, NULL},
        {"", "New", WP_AS_TIME_NS, 0, NULL},        {"", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = making->doc;
    const char ***names = WP_NEW(&doc->arena, const char **, difference->count);
    if (!names)
        return;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < difference->count; i++) {
        const struct wp_kernel_change *change = &difference->changes[i];
        const struct wp_kernel_row *row = wp_shown_row(change);
        const struct wp_cell cells[] = {wp_cell_number(change->part_ns),
                                        wp_cell_number(wp_percent_change(change->times_ns)),
                                        wp_cell_text(wp_change_word(change)),
                                        wp_cell_number(change->times_ns[WP_BEFORE]),
                                        wp_cell_number(change->times_ns[WP_AFTER]),
                                        wp_cell_kernel(doc, row->dispatches.profile, row->kernel)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        names[i] = names_of(change->match, &doc->arena);
    }
    making->filling->list = table;
    making->filling->other_names = names;
}

/* Returns SIZE_MAX if no match goes by the name. */
static size_t find_match(const struct wp_difference *difference, struct wp_subject subject)
{
    for (size_t i = 0; subject.row == 0 && i < difference->count; i++) {
        const struct wp_kernel_row *row = wp_shown_row(&difference->changes[i]);
        if (wp_text_equal(wp_intern_text(&row->dispatches.profile->kernels, row->kernel),
                          subject.kernel))
            return i;
    }
    return subject.row > 0 ? subject.row - 1 : SIZE_MAX;
}

static wp_status view_match(const struct wp_making *making, const struct wp_tui_contents *contents,
                            struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    size_t number = contents->difference
                        ? find_match(contents->difference, making->request->subject)
                        : SIZE_MAX;
    if (number == SIZE_MAX)
        return wp_fail(err, WP_ERR_EMPTY, "There is no more to this row.");
    const struct wp_kernel_change *change = &contents->difference->changes[number];
    const struct wp_kernel_row *row = wp_shown_row(change);
    struct wp_view view = {doc, .style = &making->style};
    wp_doc_fact(doc, wp_brief_facts(&view),
                (struct wp_column){"", "Kernel", .quantity = WP_AS_KERNEL},
                wp_cell_kernel(doc, row->dispatches.profile, row->kernel));
    struct wp_match_side sides[WP_SIDES];
    WP_TRY(wp_sides_of_match(contents->difference, change, contents->settings->cpu, &doc->arena,
                             sides, err));
    wp_view_match(&view, contents->difference, change, sides);
    WP_TRY(wp_view_match_tables(&view, contents->session, sides, &contents->metrics,
                                making->request->normalization, err));
    making->filling->title = "Match";
    return WP_OK;
}

static void view_changed_kernels(const struct wp_making *making, const struct wp_code_changes *code)
{
    static const struct wp_column columns[] = {
        {"", "Place", WP_AS_ID, WP_COLUMN_KERNEL_INDEX, NULL},
        {"", "Target", WP_AS_TEXT, 0, NULL},
        {"", "Changed loops", WP_AS_COUNT, 0, NULL},
        {"", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = making->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < code->count; i++) {
        const struct wp_inspected *row = code->kernels[i].sides[WP_AFTER];
        const struct wp_cell cells[] = {
            wp_cell_number((double)i + 1), wp_cell_text(row->target),
            wp_cell_number((double)code->kernels[i].changed_loops),
            wp_cell_of_name(doc, code->diff->newer->names.keys.items[row->name])};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    making->filling->list = table;
}

static wp_status view_changed_code(const struct wp_making *making,
                                   const struct wp_code_changes *code, struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    struct wp_view view = {doc, .style = &making->style};
    WP_ARRAY(const struct wp_changed_code *) own = {0};
    for (const struct wp_changed_code *at = code->kernels; at < code->kernels + code->count; at++)
        if (wp_text_equal(wp_intern_text(&code->diff->newer->names, at->sides[WP_AFTER]->name),
                          making->request->subject.kernel))
            WP_TRY_ALLOC(WP_ARENA_PUSH(&doc->arena, &own, at), err);
    if (own.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "No change was found in this kernel's instructions.");
    wp_edited_parts parts = {0};
    WP_TRY(wp_diff_instructions(code->diff, own.items, own.count, &doc->arena, &parts, err));
    wp_view_code_changes(&view, code, own.items, own.count, false);
    wp_view_instruction_diff(&view, code->diff, &parts);
    making->filling->title = "Instructions";
    return WP_OK;
}

static wp_status fill(void *user_data, const struct wp_request *request, struct wp_document *doc,
                      struct wp_filling *filling, struct wp_error *err)
{
    const struct wp_tui_contents *contents = user_data;
    struct wp_making making;
    wp_making_start(&making, &contents->presentation, request, doc, filling);
    switch (request->kind) {
    case WP_SCREEN_FINDINGS:
        view_outcome(&making, contents->outcome);
        return WP_OK;
    case WP_SCREEN_KERNELS:
        if (contents->code)
            view_changed_kernels(&making, contents->code);
        else
            view_matches(&making, contents->difference);
        return WP_OK;
    case WP_SCREEN_KERNEL:
        return contents->code ? view_changed_code(&making, contents->code, err)
                              : view_match(&making, contents, err);
    case WP_SCREEN_EXPLANATION:
        return wp_view_explanation(&making, contents->reference, err);
    default:
        return wp_fail(err, WP_ERR_UNAVAILABLE, "A comparison has no such screen.");
    }
}

struct wp_tui_source wp_source_of_comparison(struct wp_tui_contents *contents)
{
    bool has_matches = contents->code ? contents->code->count > 0
                                      : contents->difference && contents->difference->count > 0;
    return (struct wp_tui_source){fill, contents, has_matches ? 1U << WP_SCREEN_KERNELS : 0};
}
