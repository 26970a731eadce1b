#include "report/views/diff/instruction_diff.h"

#include "report/cells.h"
#include "report/views/diff/code_changes.h"

enum {
    CONTEXT = 3 /* the kept instructions that are shown on either side of an edit */
};

static const char *const EDIT_KEYS[WP_EDITS] = {[WP_KEPT] = "same",
                                                [WP_OTHER_OPERANDS] = "operands",
                                                [WP_REMOVED] = "went",
                                                [WP_ADDED] = "came"};

static void show_row(struct wp_document *doc, struct wp_section *table,
                     const struct wp_annotated *base, const struct wp_annotated *newer)
{
    const struct wp_annotated *shown = newer ? newer : base;
    const char *mark = base && newer ? NULL : newer ? "+" : "-";
    const struct wp_cell cells[] = {wp_cell_of_step(base ? base->own_line.number : 0),
                                    wp_cell_of_step(newer ? newer->own_line.number : 0),
                                    wp_cell_text(mark), wp_cell_text(shown ? shown->text : NULL)};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

/* Shows the kept instructions from `first` on, and returns where they end. */
static size_t show_kept(const struct wp_view *view, struct wp_section *table,
                        const struct wp_edited_part *part, size_t first)
{
    size_t end = first;
    while (end < part->count && part->instructions[end].edit == WP_KEPT)
        end++;
    size_t before = first > 0 ? CONTEXT : 0, after = end < part->count ? CONTEXT : 0;
    for (size_t i = first; i < end; i++) {
        if (view->max_rows > 0 && i == first + before && i + after + CONTEXT < end) {
            const struct wp_cell none = wp_cell_text(NULL);
            const struct wp_cell cells[] = {
                none, none, none,
                wp_cell_text(wp_doc_printf(view->doc, "... %zu alike", end - after - i))};
            (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
            i = end - after - 1;
            continue;
        }
        const struct wp_annotated *const *sides = part->instructions[i].sides;
        show_row(view->doc, table, sides[WP_BEFORE], sides[WP_AFTER]);
    }
    return end;
}

/* Shows all that a run of edits removes, and then all that it adds. Returns where it ends. */
static size_t show_edits(struct wp_document *doc, struct wp_section *table,
                         const struct wp_edited_part *part, size_t first)
{
    size_t end = first;
    for (; end < part->count && part->instructions[end].edit != WP_KEPT; end++)
        if (part->instructions[end].sides[WP_BEFORE])
            show_row(doc, table, part->instructions[end].sides[WP_BEFORE], NULL);
    for (size_t i = first; i < end; i++)
        if (part->instructions[i].sides[WP_AFTER])
            show_row(doc, table, NULL, part->instructions[i].sides[WP_AFTER]);
    return end;
}

static struct wp_section *show_part(const struct wp_view *view, const struct wp_binary_diff *diff,
                                    const struct wp_edited_part *part)
{
    static const struct wp_column columns[] = {{"", "Base", WP_AS_ID, 0, NULL},
                                               {"", "New", WP_AS_ID, 0, NULL},
                                               {"", "", WP_AS_TEXT, 0, NULL},
                                               {"", "Instruction", WP_AS_CODE, 0, NULL}};
    struct wp_document *doc = view->doc;
    const char *title = wp_changed_kernel_text(doc, diff, part->kernel);
    if (part->kernel->loop_count > 0)
        title = wp_doc_printf(doc, "%s: %s", title,
                              part->loop ? wp_loop_pair_text(doc, part->loop)
                                         : "outside its hot loops");
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, title);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < part->count;)
        i = show_edits(doc, table, part, show_kept(view, table, part, i));
    wp_hide_empty_columns(table);
    return table;
}

struct listed_edit {
    const struct wp_edited_part *part;
    const struct wp_edited_instruction *edited;
};

struct listed_edits {
    WP_ARRAY(struct listed_edit) all;
    const struct wp_cell *names;
};

static const struct wp_column COLUMNS[] = {
    {"kernel", "", WP_AS_KERNEL, 0, NULL},       {"arch", "", WP_AS_TEXT, 0, NULL},
    {"change", "", WP_AS_TEXT, 0, NULL},         {"base_loop_offset", "", WP_AS_ID, 0, NULL},
    {"base_offset", "", WP_AS_ID, 0, NULL},      {"base_file", "", WP_AS_TEXT, 0, NULL},
    {"base_line", "", WP_AS_ID, 0, NULL},        {"base_instruction", "", WP_AS_CODE, 0, NULL},
    {"new_loop_offset", "", WP_AS_ID, 0, NULL},  {"new_offset", "", WP_AS_ID, 0, NULL},
    {"new_file", "", WP_AS_TEXT, 0, NULL},       {"new_line", "", WP_AS_ID, 0, NULL},
    {"new_instruction", "", WP_AS_CODE, 0, NULL}};

static void make_edit(const void *user_data, size_t index, struct wp_arena *arena,
                      struct wp_cell *cells)
{
    (void)arena;
    static const struct wp_annotated none;
    const struct listed_edits *listed = user_data;
    struct listed_edit edit = listed->all.items[index];
    const struct wp_inspected *newer = edit.part->kernel->sides[WP_AFTER];
    *cells++ = listed->names[newer->name];
    *cells++ = wp_cell_text(newer->target);
    *cells++ = wp_cell_text(EDIT_KEYS[edit.edited->edit]);
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_loop_figures *loop = edit.part->loop ? edit.part->loop->sides[side] : NULL;
        const struct wp_annotated *row =
            edit.edited->sides[side] ? edit.edited->sides[side] : &none;
        *cells++ = wp_cell_number(loop ? (double)loop->offset : NAN);
        *cells++ = wp_cell_number_if(row != &none, (double)row->offset);
        *cells++ = wp_cell_text(row->own_line.file);
        *cells++ = wp_cell_of_step(row->own_line.number);
        *cells++ = wp_cell_text(row->text);
    }
}

static void list_edits(struct wp_document *doc, const struct wp_binary_diff *diff,
                       const wp_edited_parts *parts)
{
    struct listed_edits *listed = WP_NEW(&doc->arena, struct listed_edits, 1);
    if (!listed)
        return;
    listed->names = wp_name_cells(doc, &diff->newer->names);
    for (size_t p = 0; p < parts->count; p++) {
        const struct wp_edited_part *part = &parts->items[p];
        for (size_t i = 0; i < part->count; i++)
            (void)WP_ARENA_PUSH(&doc->arena, &listed->all,
                                (struct listed_edit){part, &part->instructions[i]});
    }
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "instructions", NULL);
    wp_doc_columns(doc, table, COLUMNS, WP_COUNT(COLUMNS));
    table->maker = (struct wp_row_maker){make_edit, listed, listed->all.count, NULL};
    doc->csv_section = table;
}

void wp_view_instruction_diff(const struct wp_view *view, const struct wp_binary_diff *diff,
                              const wp_edited_parts *parts)
{
    if (!wp_is_for_people(view->style)) {
        list_edits(view->doc, diff, parts);
        return;
    }
    struct wp_section *last = NULL;
    for (size_t p = 0; p < parts->count; p++)
        if (parts->items[p].edit_count > 0)
            last = show_part(view, diff, &parts->items[p]);
    if (last)
        last->footer = "Base and New are lines of the source. An instruction without a "
                       "sign is in both, perhaps with other registers.";
    else
        wp_doc_line(view->doc, wp_brief_facts(view), "Listing",
                    parts->count > 0 ? "the instructions differ only in registers and addresses"
                                     : "none, since no kernel was read that differs");
}
