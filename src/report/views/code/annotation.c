#include "report/views/code/annotation.h"

#include <inttypes.h>

#include "binary/code/code_reader.h"
#include "report/cells.h"
#include "report/sentences.h"
#include "report/views/code/figures.h"

enum {
    DEEPEST_DRAWN = 6
};

static const struct {
    const char *key, *one, *many;
} AWAITED[WP_WAIT_KINDS] = {
    [WP_WAITS_FOR_LDS] = {"lds", "LDS access", "LDS accesses"},
    [WP_WAITS_FOR_SCALAR] = {"scalar_load", "scalar load", "scalar loads"},
    [WP_WAITS_FOR_STORE] = {"store", "store", "stores"},
    [WP_WAITS_FOR_LOAD] = {"load", "load", "loads"},
};

static bool points_at(const struct wp_finding *finding, const struct wp_annotated *noted)
{
    return finding->instruction && finding->offset == noted->offset;
}

/* Draws a line for each loop around the instruction. `innermost` takes the place of the last. */
static const char *loop_lines(struct wp_document *doc, const struct wp_annotated *noted,
                              const char *innermost)
{
    if (noted->depth == 0)
        return NULL;
    struct wp_buffer lines = {0};
    wp_buffer_repeat(&lines, "│", WP_MIN(noted->depth, DEEPEST_DRAWN) - 1);
    wp_buffer_puts(&lines, innermost);
    return wp_doc_take(doc, &lines);
}

static void add_remark(struct wp_document *doc, struct wp_section *table, const char *lines,
                       const char *text)
{
    const struct wp_cell cells[] = {wp_cell_text(NULL), wp_cell_text(NULL), wp_cell_text(lines),
                                    wp_cell_text(text)};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static const char *inlined_from(const struct wp_annotated *noted)
{
    return wp_same_line(noted->line, noted->own_line) ? NULL : noted->line.file;
}

static const char *source_text(struct wp_document *doc, const struct wp_annotated *noted,
                               bool is_new_line)
{
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "// %s",
                     wp_place_text(doc, noted->own_line.file, noted->own_line.number));
    if (inlined_from(noted))
        wp_buffer_printf(&text, ", in %s",
                         wp_place_text(doc, noted->line.file, noted->line.number));
    if (noted->source && is_new_line)
        wp_buffer_printf(&text, ": %s", noted->source);
    return wp_doc_take(doc, &text);
}

static const char *commented_text(struct wp_document *doc, const struct wp_annotated *noted)
{
    if (noted->callee)
        return wp_doc_printf(doc, "%s  ; calls %.200s", noted->text, noted->callee);
    if (noted->target_block != WP_NONE)
        return wp_doc_printf(doc, "%s  ; to B%u", noted->text, noted->target_block);
    if (noted->wait_kind == WP_WAITS_FOR_NOTHING)
        return noted->text;
    return wp_doc_printf(
        doc, "%s  ; awaits %u %s%s", noted->text, noted->awaited,
        wp_plural(noted->awaited, AWAITED[noted->wait_kind].one, AWAITED[noted->wait_kind].many),
        noted->in_flight ? wp_doc_printf(doc, ", leaves %u in flight", noted->in_flight) : "");
}

static struct wp_section *begin_function(struct wp_document *doc, const char *title)
{
    static const struct wp_column columns[] = {{"", "Offset", WP_AS_TEXT, 0, NULL},
                                               {"", "Block", WP_AS_TEXT, 0, NULL},
                                               {"", "Loop", WP_AS_TEXT, 0, NULL},
                                               {"", "Instruction", WP_AS_CODE, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, title);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    return table;
}

/* `shown` is the last instruction above which a source line stands, or NULL. */
static void show_instruction(const struct wp_view *view, struct wp_section *table,
                             const struct wp_kernel_reading *reading,
                             const struct wp_annotated *noted, const struct wp_annotated **shown)
{
    struct wp_document *doc = view->doc;
    const char *lines = loop_lines(doc, noted, "│");
    if (noted->begins_loop)
        add_remark(doc, table, loop_lines(doc, noted, "┌"),
                   noted->is_in_hot_loop ? "// hot loop" : "// loop");
    bool is_new_line =
        !*shown || noted->begins_loop || !wp_same_line(noted->own_line, (*shown)->own_line);
    if (noted->own_line.file && (is_new_line || inlined_from(noted) != inlined_from(*shown))) {
        add_remark(doc, table, lines, source_text(doc, noted, is_new_line));
        *shown = noted;
    }
    const struct wp_cell cells[] = {
        wp_cell_text(wp_doc_printf(doc, "0x%" PRIx64, noted->offset)),
        wp_cell_text(noted->begins_block ? wp_doc_printf(doc, "B%u", noted->block) : NULL),
        wp_cell_text(noted->ends_turn ? loop_lines(doc, noted, "└") : lines),
        wp_cell_text(commented_text(doc, noted))};
    struct wp_row *row = wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    for (size_t f = 0; f < reading->finding_count; f++)
        if (points_at(&reading->findings[f], noted))
            row->finding = &reading->findings[f];
    for (size_t f = 0; f < reading->finding_count; f++) {
        const struct wp_finding *finding = &reading->findings[f];
        if (points_at(finding, noted))
            add_remark(doc, table, lines,
                       wp_doc_printf(doc, "^^^ %s: %s", finding->rule->id,
                                     wp_evidence_text(wp_doc_wording(doc, view->style), finding)));
    }
}

static void show_kernel(const struct wp_view *view, const struct wp_inspection *inspection,
                        const struct wp_annotated_kernel *kernel)
{
    struct wp_document *doc = view->doc;
    struct wp_section *table = NULL;
    const struct wp_annotated *shown = NULL;
    for (size_t i = 0; i < kernel->count; i++) {
        const struct wp_annotated *noted = &kernel->instructions[i];
        if (i == 0 || noted->function != noted[-1].function) {
            uint32_t number = inspection->kernel_order[kernel->row->name];
            table = begin_function(doc, i == 0 ? wp_doc_printf(doc, "#%u %.200s, on %s", number,
                                                               noted->function, kernel->row->target)
                                               : wp_doc_printf(doc, "%.200s, which #%u calls",
                                                               noted->function, number));
            shown = NULL;
        }
        show_instruction(view, table, kernel->row->reading, noted, &shown);
        if (i + 1 == kernel->count || noted[1].function != noted->function)
            wp_hide_empty_columns(table);
    }
}

struct listed_instruction {
    const struct wp_inspected *row;
    const struct wp_annotated *noted;
};

struct listed_instructions {
    WP_ARRAY(struct listed_instruction) all;
    const struct wp_cell *names;
};

static const struct wp_column COLUMNS[] = {
    {"kernel", "", WP_AS_KERNEL, 0, NULL},   {"arch", "", WP_AS_TEXT, 0, NULL},
    {"function", "", WP_AS_TEXT, 0, NULL},   {"offset", "", WP_AS_ID, 0, NULL},
    {"size", "", WP_AS_ID, 0, NULL},         {"instruction", "", WP_AS_CODE, 0, NULL},
    {"class", "", WP_AS_TEXT, 0, NULL},      {"file", "", WP_AS_TEXT, 0, NULL},
    {"line", "", WP_AS_ID, 0, NULL},         {"source", "", WP_AS_CODE, 0, NULL},
    {"inner_file", "", WP_AS_TEXT, 0, NULL}, {"inner_line", "", WP_AS_ID, 0, NULL},
    {"block", "", WP_AS_ID, 0, NULL},        {"loop", "", WP_AS_ID, 0, NULL},
    {"depth", "", WP_AS_ID, 0, NULL},        {"target_offset", "", WP_AS_ID, 0, NULL},
    {"waits_for", "", WP_AS_TEXT, 0, NULL},  {"awaited", "", WP_AS_ID, 0, NULL},
    {"in_flight", "", WP_AS_ID, 0, NULL},    {"distance", "", WP_AS_ID, 0, NULL},
    {"findings", "", WP_AS_TEXT, 0, NULL}};

static void make_instruction(const void *user_data, size_t index, struct wp_arena *arena,
                             struct wp_cell *cells)
{
    const struct listed_instructions *listed = user_data;
    const struct wp_inspected *row = listed->all.items[index].row;
    const struct wp_annotated *noted = listed->all.items[index].noted;
    bool waits = noted->wait_kind != WP_WAITS_FOR_NOTHING;
    struct wp_buffer rules = {0};
    for (size_t f = 0; f < row->reading->finding_count; f++)
        if (points_at(&row->reading->findings[f], noted))
            wp_buffer_join(&rules, " ", row->reading->findings[f].rule->id);
    const struct wp_cell all[WP_COUNT(COLUMNS)] = {
        listed->names[row->name],
        wp_cell_text(row->target),
        wp_cell_text(noted->function),
        wp_cell_number((double)noted->offset),
        wp_cell_number(noted->size),
        wp_cell_text(noted->text),
        wp_cell_text(wp_inst_class_keys[noted->class]),
        wp_cell_text(noted->own_line.file),
        wp_cell_of_step(noted->own_line.number),
        wp_cell_text(noted->source),
        wp_cell_text(noted->line.file),
        wp_cell_of_step(noted->line.number),
        wp_cell_of_uint(noted->block),
        wp_cell_of_uint(noted->loop),
        wp_cell_number(noted->depth),
        wp_cell_number_if(noted->target_offset != WP_NO_OFFSET, (double)noted->target_offset),
        wp_cell_text(AWAITED[noted->wait_kind].key),
        wp_cell_number_if(waits, noted->awaited),
        wp_cell_number_if(waits, noted->in_flight),
        wp_cell_number_if(waits, noted->distance),
        wp_cell_text(rules.size || rules.failed ? wp_arena_take(arena, &rules) : NULL)};
    memcpy(cells, all, sizeof all);
}

static void list_instructions(struct wp_document *doc, const struct wp_inspection *inspection,
                              const struct wp_annotated_code *annotation)
{
    struct listed_instructions *listed = WP_NEW(&doc->arena, struct listed_instructions, 1);
    if (!listed)
        return;
    listed->names = wp_name_cells(doc, &inspection->names);
    for (size_t k = 0; k < annotation->count; k++) {
        const struct wp_annotated_kernel *kernel = &annotation->kernels[k];
        for (size_t i = 0; i < kernel->count; i++)
            (void)WP_ARENA_PUSH(&doc->arena, &listed->all,
                                (struct listed_instruction){kernel->row, &kernel->instructions[i]});
    }
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "instructions", NULL);
    wp_doc_columns(doc, table, COLUMNS, WP_COUNT(COLUMNS));
    table->maker = (struct wp_row_maker){make_instruction, listed, listed->all.count, NULL};
    doc->csv_section = table;
}

void wp_view_annotation(const struct wp_view *view, const struct wp_inspection *inspection,
                        const struct wp_annotated_code *annotation)
{
    struct wp_document *doc = view->doc;
    const struct wp_code_coverage *coverage = &inspection->coverage;
    if (coverage->with_lines == 0 && !(coverage->lacks & WP_CODE_LACKS_LINES))
        wp_doc_note(doc, WP_NOTE_NO_LINES,
                    "The code has no source lines; build with -g, or with -gline-tables-only.");
    if (annotation->missing_source)
        wp_doc_note(doc, WP_NOTE_NO_SOURCE,
                    wp_doc_printf(doc,
                                  "No source text for %.300s; --source DIR says where to look.",
                                  annotation->missing_source));
    if (!coverage->newer_source)
        wp_note_newer_source(doc, annotation->newer_source);
    if (annotation->left_out > 0)
        wp_doc_note(doc, WP_NOTE_HIDDEN,
                    wp_doc_printf(doc,
                                  "The instructions of %zu more %s not listed; -k and --arch "
                                  "choose, and --max-stat-num 0 shows all.",
                                  annotation->left_out,
                                  wp_plural(annotation->left_out, "row are", "rows are")));
    if (!wp_is_for_people(view->style))
        list_instructions(doc, inspection, annotation);
    for (size_t k = 0; wp_is_for_people(view->style) && k < annotation->count; k++)
        show_kernel(view, inspection, &annotation->kernels[k]);
}
