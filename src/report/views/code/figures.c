#include "report/views/code/figures.h"

#include <inttypes.h>

#include "report/cells.h"

enum {
    IF_USED = 1 << 16,
    BRIEF_LOOPS = 2,
    LOOPS_OF_A_KERNEL = 4,
};

void wp_note_newer_source(struct wp_document *doc, const char *file)
{
    if (file)
        wp_doc_note(doc, WP_NOTE_NEWER_SOURCE,
                    wp_doc_printf(doc, "%s is newer than the binary, so lines may have moved.",
                                  wp_place_text(doc, file, 0)));
}

const char *wp_widths_text(const uint32_t by_width[WP_WIDTHS], const char *times,
                           struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    for (size_t w = WP_WIDTHS; w-- > 0;)
        if (by_width[w] > 0)
            wp_buffer_printf(&text, "%s%u%s%uB", text.size ? " " : "", by_width[w], times,
                             wp_width_bytes[w]);
    return text.size || text.failed ? wp_arena_take(arena, &text) : NULL;
}

static const struct wp_column COLUMNS[] = {
    {"", "#", WP_AS_ID, 0, NULL},
    {"", "Arch", WP_AS_TEXT, IF_USED, NULL},
    {"", "Code", WP_AS_TEXT, 0, NULL},
    {"", "Instr", WP_AS_ID, 0, NULL},
    {"", "VALU", WP_AS_ID, 0, NULL},
    {"", "FP64", WP_AS_ID, IF_USED, NULL},
    {"", "SALU", WP_AS_ID, WP_OPTIONAL | WP_FOR_PEOPLE, NULL},
    {"", "Matrix", WP_AS_ID, IF_USED, NULL},
    {"", "Loads", WP_AS_TEXT, IF_USED, NULL},
    {"", "Stores", WP_AS_TEXT, IF_USED, NULL},
    {"", "Atomic", WP_AS_ID, IF_USED | WP_OPTIONAL, NULL},
    {"", "LDS", WP_AS_ID, IF_USED | WP_OPTIONAL, NULL},
    {"", "Scratch", WP_AS_ID, IF_USED, NULL},
    {"", "Waits", WP_AS_ID, IF_USED, NULL},
    {"", "In flight", WP_AS_ID, IF_USED, NULL},
};

static void show_part(struct wp_document *doc, struct wp_section *table, struct wp_cell number,
                      const char *arch, const char *what, const struct wp_code_figures *figures)
{
    const uint32_t *of = figures->of;
    struct wp_cell matrix = wp_cell_number(of[WP_FIGURE_MATRIX]);
    matrix.note = figures->matrix_instruction;
    const struct wp_cell cells[WP_COUNT(COLUMNS)] = {
        number,
        wp_cell_text(arch),
        wp_cell_text(what),
        wp_cell_number(of[WP_FIGURE_INSTRUCTIONS]),
        wp_cell_number(of[WP_FIGURE_VALU] + of[WP_FIGURE_TRANSCENDENTAL]),
        wp_cell_number(of[WP_FIGURE_FP64]),
        wp_cell_number(of[WP_FIGURE_SALU]),
        matrix,
        wp_cell_text(wp_widths_text(figures->by_width[WP_SIZED_LOADS], "×", &doc->arena)),
        wp_cell_text(wp_widths_text(figures->by_width[WP_SIZED_STORES], "×", &doc->arena)),
        wp_cell_number(of[WP_FIGURE_ATOMICS]),
        wp_cell_number(of[WP_FIGURE_LDS]),
        wp_cell_number(of[WP_FIGURE_SCRATCH_LOADS] + of[WP_FIGURE_SCRATCH_STORES]),
        wp_cell_number(of[WP_FIGURE_LOAD_WAITS]),
        wp_cell_of_step(of[WP_FIGURE_LOADS_IN_FLIGHT])};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static const char *loop_text(struct wp_document *doc, const struct wp_loop_figures *loop)
{
    const char *place = wp_place_text(doc, loop->line.file, loop->line.number);
    return place ? wp_doc_printf(doc, "loop %s", place)
                 : wp_doc_printf(doc, "loop 0x%" PRIx64, loop->offset);
}

static bool has_any(const struct wp_inspected *const *rows, size_t count, bool needs_loop)
{
    for (size_t r = 0; r < count; r++)
        if (rows[r]->reading && (!needs_loop || rows[r]->reading->figures->hot_loop_count > 0))
            return true;
    return false;
}

static bool is_repeat(const struct wp_inspected *const *rows, size_t row)
{
    for (size_t r = 0; r < row; r++)
        if (rows[r]->reading && rows[r]->name == rows[row]->name)
            return true;
    return false;
}

void wp_show_code_figures(const struct wp_view *view, const struct wp_inspection *inspection,
                          const struct wp_inspected *const *rows, const char *const *arches,
                          size_t count)
{
    struct wp_document *doc = view->doc;
    if (!has_any(rows, count, view->is_brief))
        return;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, view->is_brief ? NULL : "Instructions");
    wp_doc_columns(doc, table, COLUMNS, WP_COUNT(COLUMNS));
    size_t left_out = 0;
    for (size_t r = 0; r < count && !(view->is_brief && table->rows.count == BRIEF_LOOPS); r++) {
        if (!rows[r]->reading || (view->is_brief && is_repeat(rows, r)))
            continue;
        const struct wp_kernel_figures *kernel = rows[r]->reading->figures;
        struct wp_cell number = wp_cell_number(inspection->kernel_order[rows[r]->name]);
        size_t most = view->is_brief ? 1 : view->max_rows ? LOOPS_OF_A_KERNEL : SIZE_MAX;
        size_t loops = WP_MIN(kernel->hot_loop_count, most);
        if (!view->is_brief)
            show_part(doc, table, number, arches[r], "kernel", &kernel->figures);
        for (size_t l = 0; l < loops; l++)
            show_part(doc, table, view->is_brief ? number : wp_cell_text(NULL), NULL,
                      loop_text(doc, &kernel->hot_loops[l]), &kernel->hot_loops[l].figures);
        left_out += kernel->hot_loop_count - loops;
    }
    wp_hide_unused_columns(table, IF_USED);
    if (view->is_brief) {
        table->footer = "One turn of the hottest loop. --mix shows more, and explains the columns.";
        return;
    }
    table->footer = wp_doc_printf(
        doc,
        "Each instruction counts once, so a loop's row is one turn. 2×16B is two accesses of 16 "
        "bytes for each lane. Waits are those for loads, of which at most so many are In flight.%s",
        left_out == 0 ? ""
                      : wp_doc_printf(doc, " --max-stat-num 0 shows %zu more %s.", left_out,
                                      wp_plural(left_out, "loop", "loops")));
}

struct listed_part {
    const struct wp_inspected *row;
    const struct wp_loop_figures *loop; /* NULL for the whole kernel */
};

struct listed_parts {
    WP_ARRAY(struct listed_part) parts;
    const struct wp_cell *names;
};

static const struct wp_column LEADING[] = {
    {"kernel", "", WP_AS_KERNEL, 0, NULL}, {"arch", "", WP_AS_TEXT, 0, NULL},
    {"scope", "", WP_AS_TEXT, 0, NULL},    {"function", "", WP_AS_TEXT, 0, NULL},
    {"offset", "", WP_AS_ID, 0, NULL},     {"file", "", WP_AS_TEXT, 0, NULL},
    {"line", "", WP_AS_ID, 0, NULL},       {"depth", "", WP_AS_ID, 0, NULL},
    {"code_bytes", "", WP_AS_ID, 0, NULL}, {"blocks", "", WP_AS_ID, 0, NULL},
    {"loops", "", WP_AS_ID, 0, NULL},      {"called_functions", "", WP_AS_ID, 0, NULL}};

static const char *const FIGURE_KEYS[WP_FIGURES] = {
#define KEY(name, key) key,
    WP_CODE_FIGURES(KEY)
#undef KEY
};

static const char *const TEXT_KEYS[WP_SIZED_TRAFFIC + 1] = {"load_widths", "store_widths",
                                                            "lds_widths", "matrix_instruction"};

const char *wp_figure_key(size_t cell)
{
    return cell < WP_FIGURES ? FIGURE_KEYS[cell] : TEXT_KEYS[cell - WP_FIGURES];
}

struct wp_cell wp_figure_cell(const struct wp_code_figures *figures, size_t cell,
                              struct wp_arena *arena)
{
    if (cell < WP_FIGURES)
        return wp_cell_number(figures->of[cell]);
    return wp_cell_text(cell - WP_FIGURES < WP_SIZED_TRAFFIC
                            ? wp_widths_text(figures->by_width[cell - WP_FIGURES], "x", arena)
                            : figures->matrix_instruction);
}

static void make_part(const void *user_data, size_t index, struct wp_arena *arena,
                      struct wp_cell *cells)
{
    static const struct wp_loop_figures no_loop;
    const struct listed_parts *listed = user_data;
    struct listed_part part = listed->parts.items[index];
    const struct wp_kernel_figures *kernel = part.row->reading->figures;
    const struct wp_loop_figures *loop = part.loop ? part.loop : &no_loop;
    const struct wp_code_figures *figures = part.loop ? &loop->figures : &kernel->figures;
    const struct wp_cell leading[WP_COUNT(LEADING)] = {
        listed->names[part.row->name],
        wp_cell_text(part.row->target),
        wp_cell_text(part.loop ? "loop" : "kernel"),
        wp_cell_text(loop->function),
        wp_cell_number_if(part.loop, (double)loop->offset),
        wp_cell_text(loop->line.file),
        wp_cell_of_step(loop->line.number),
        wp_cell_of_step(loop->depth),
        wp_cell_number_if(!part.loop, kernel->code_bytes),
        wp_cell_number_if(!part.loop, kernel->blocks),
        wp_cell_number_if(!part.loop, kernel->loops),
        wp_cell_number_if(!part.loop, kernel->called_functions)};
    memcpy(cells, leading, sizeof leading);
    cells += WP_COUNT(leading);
    for (size_t c = 0; c < WP_FIGURE_CELLS; c++)
        cells[c] = wp_figure_cell(figures, c, arena);
}

struct wp_section *wp_list_code_figures(struct wp_document *doc,
                                        const struct wp_inspection *inspection,
                                        const struct wp_cell *names)
{
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "mix", NULL);
    struct listed_parts *listed = WP_NEW(&doc->arena, struct listed_parts, 1);
    if (!listed)
        return table;
    listed->names = names;
    for (const struct wp_inspected *row = inspection->rows;
         row < inspection->rows + inspection->count; row++) {
        const struct wp_kernel_figures *kernel = row->reading ? row->reading->figures : NULL;
        for (size_t l = 0; kernel && l <= kernel->hot_loop_count; l++)
            (void)WP_ARENA_PUSH(&doc->arena, &listed->parts,
                                (struct listed_part){row, l ? &kernel->hot_loops[l - 1] : NULL});
    }
    wp_doc_columns(doc, table, LEADING, WP_COUNT(LEADING));
    for (size_t c = 0; c < WP_FIGURE_CELLS; c++)
        wp_doc_column(doc, table, (struct wp_column){wp_figure_key(c), "", WP_AS_TEXT, 0, NULL});
    table->maker = (struct wp_row_maker){make_part, listed, listed->parts.count, NULL};
    return table;
}
