#include "report/views/diff/code_changes.h"

#include <inttypes.h>

#include "report/cells.h"
#include "report/sentences.h"
#include "report/views/code/figures.h"

enum {
    LOOPS_OF_A_KERNEL = 3,
    NOT_SIZED = WP_SIZED_TRAFFIC
};

/* What people see of a stretch of code, in this order. */
static const struct {
    const char *words;
    enum wp_code_figure figure;
    unsigned sized;   /* the enum wp_sized_traffic by which it is shown */
    bool is_of_brief; /* it is shown of a kernel whose loops are shown too, and of a single loop */
} SHOWN[] = {
    {"instructions", WP_FIGURE_INSTRUCTIONS, NOT_SIZED, true},
    {"loads", WP_FIGURE_LOADS, WP_SIZED_LOADS, false},
    {"stores", WP_FIGURE_STORES, WP_SIZED_STORES, false},
    {"waits for loads", WP_FIGURE_LOAD_WAITS, NOT_SIZED, false},
    {"loads in flight", WP_FIGURE_LOADS_IN_FLIGHT, NOT_SIZED, false},
    {"scratch loads", WP_FIGURE_SCRATCH_LOADS, NOT_SIZED, true},
    {"scratch stores", WP_FIGURE_SCRATCH_STORES, NOT_SIZED, true},
    {"atomics", WP_FIGURE_ATOMICS, NOT_SIZED, false},
    {"scalar loads", WP_FIGURE_SCALAR_LOADS, NOT_SIZED, false},
    {"LDS accesses", WP_FIGURE_LDS, WP_SIZED_LDS, false},
    {"shuffles", WP_FIGURE_SHUFFLES, NOT_SIZED, false},
    {"barriers", WP_FIGURE_BARRIERS, NOT_SIZED, false},
    {"matrix", WP_FIGURE_MATRIX, NOT_SIZED, false},
    {"VALU", WP_FIGURE_VALU, NOT_SIZED, false},
    {"transcendental", WP_FIGURE_TRANSCENDENTAL, NOT_SIZED, false},
    {"FP64", WP_FIGURE_FP64, NOT_SIZED, false},
    {"SALU", WP_FIGURE_SALU, NOT_SIZED, false},
    {"branches", WP_FIGURE_BRANCHES, NOT_SIZED, false},
    {"all waits", WP_FIGURE_WAITS, NOT_SIZED, false},
};

const char *wp_changed_kernel_text(struct wp_document *doc, const struct wp_binary_diff *diff,
                                   const struct wp_changed_code *change)
{
    const struct wp_inspected *newer = change->sides[WP_AFTER];
    return wp_doc_printf(doc, "#%u %.200s, on %s",
                         diff->base->kernel_order[change->sides[WP_BEFORE]->name],
                         wp_intern_text(&diff->newer->names, newer->name), newer->target);
}

static const char *place_of(struct wp_document *doc, const struct wp_loop_figures *loop)
{
    const char *place = wp_place_text(doc, loop->line.file, loop->line.number);
    return place ? place : wp_doc_printf(doc, "0x%" PRIx64, loop->offset);
}

const char *wp_loop_pair_text(struct wp_document *doc, const struct wp_loop_pair *loop)
{
    const struct wp_loop_figures *base = loop->sides[WP_BEFORE], *newer = loop->sides[WP_AFTER];
    if (!base || !newer)
        return wp_doc_printf(doc, "%s loop %s", base ? "former" : "new",
                             place_of(doc, base ? base : newer));
    const char *before = place_of(doc, base), *after = place_of(doc, newer);
    if (strcmp(before, after) == 0)
        return wp_doc_printf(doc, "loop %s", before);
    const char *colon = strrchr(after, ':');
    bool has_same_file = colon && strncmp(before, after, (size_t)(colon - after) + 1) == 0;
    return wp_doc_printf(doc, "loop %s→%s", before, has_same_file ? colon + 1 : after);
}

static const char *figure_text(struct wp_document *doc, const struct wp_code_figures *figures,
                               size_t shown)
{
    if (!figures)
        return NULL;
    uint32_t count = figures->of[SHOWN[shown].figure];
    const char *widths =
        SHOWN[shown].sized == NOT_SIZED
            ? NULL
            : wp_widths_text(figures->by_width[SHOWN[shown].sized], "×", &doc->arena);
    if (SHOWN[shown].figure == WP_FIGURE_MATRIX && figures->matrix_instruction)
        return wp_doc_printf(doc, "%u, as %s", count, figures->matrix_instruction);
    return widths ? widths : wp_doc_printf(doc, "%u", count);
}

/* Adds a row. Only the first of those about one place names it. */
static struct wp_row *add_row(struct wp_document *doc, struct wp_section *table, const char **where,
                              const char *what, const char *base, const char *newer)
{
    const struct wp_cell cells[] = {wp_cell_text(*where), wp_cell_text(what), wp_cell_text(base),
                                    wp_cell_text(newer)};
    *where = NULL;
    return wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static void show_figures(struct wp_document *doc, struct wp_section *table, const char **where,
                         const struct wp_code_figures *base, const struct wp_code_figures *newer,
                         bool is_brief)
{
    for (size_t s = 0; s < WP_COUNT(SHOWN); s++) {
        const char *before = figure_text(doc, base, s), *after = figure_text(doc, newer, s);
        /* The other waits follow from the accesses, and are shown only if nothing else is. */
        bool is_wanted = SHOWN[s].figure == WP_FIGURE_WAITS ? *where && !is_brief
                                                            : SHOWN[s].is_of_brief || !is_brief;
        if (is_wanted && strcmp(before ? before : "0", after ? after : "0") != 0)
            add_row(doc, table, where, SHOWN[s].words, before, after);
    }
}

static void show_loop(struct wp_document *doc, struct wp_section *table,
                      const struct wp_loop_pair *loop)
{
    const struct wp_loop_figures *base = loop->sides[WP_BEFORE], *newer = loop->sides[WP_AFTER];
    const char *where = wp_loop_pair_text(doc, loop);
    if (base && newer && islessgreater(loop->work_ratio, 1)) {
        add_row(doc, table, &where, "work in a turn", "1",
                wp_doc_printf(doc, "%.3g", loop->work_ratio));
        add_row(doc, table, &where, "instructions for equal work",
                figure_text(doc, &base->figures, 0),
                wp_doc_printf(doc, "%.1f",
                              newer->figures.of[WP_FIGURE_INSTRUCTIONS] / loop->work_ratio));
    }
    show_figures(doc, table, &where, base ? &base->figures : NULL, newer ? &newer->figures : NULL,
                 !base || !newer);
}

static void show_findings(const struct wp_view *view, const struct wp_changed_code *change,
                          struct wp_section *facts)
{
    struct wp_document *doc = view->doc;
    for (size_t side = WP_SIDES; side-- > 0;) {
        const struct wp_kernel_reading *reading = change->sides[side]->reading;
        for (size_t f = 0; f < reading->finding_count; f++) {
            const struct wp_finding *finding = &reading->findings[f];
            if (!wp_is_only_on(change, side, finding->rule))
                continue;
            const char *place = wp_place_text(doc, finding->file, finding->line);
            const char *what = place ? wp_doc_printf(doc, "%s at %s", finding->rule->id, place)
                                     : finding->rule->id;
            if (side == WP_AFTER)
                what = wp_doc_printf(doc, "%s: %s", what,
                                     wp_evidence_text(wp_doc_wording(doc, view->style), finding));
            wp_doc_line(doc, facts, side == WP_AFTER ? "New finding" : "Finding gone", what);
        }
    }
}

/* Returns the table of its figures, or NULL if none changed. */
static struct wp_section *show_kernel(const struct wp_view *view,
                                      const struct wp_code_changes *changes,
                                      const struct wp_changed_code *change)
{
    static const struct wp_column columns[] = {{"", "Code", WP_AS_TEXT, 0, NULL},
                                               {"", "Changed", WP_AS_TEXT, 0, NULL},
                                               {"", "Base", WP_AS_ID, 0, NULL},
                                               {"", "New", WP_AS_ID, 0, NULL}};
    struct wp_document *doc = view->doc;
    const char *title = wp_changed_kernel_text(doc, changes->diff, change);
    const struct wp_code_figures *base = &wp_figures_on(change, WP_BEFORE)->figures;
    const struct wp_code_figures *newer = &wp_figures_on(change, WP_AFTER)->figures;
    bool has_figures = change->changed_loops > 0 || !wp_same_figures(base, newer);
    if (!has_figures || change->only_on[WP_BEFORE] || change->only_on[WP_AFTER]) {
        struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, title);
        title = NULL;
        show_findings(view, change, facts);
        wp_doc_line(doc, facts, "Mix", has_figures ? NULL : "the same, though the bytes differ");
    }
    if (!has_figures)
        return NULL;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, title);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    size_t most = view->max_rows ? LOOPS_OF_A_KERNEL : SIZE_MAX, loops = 0;
    bool has_pair = false;
    for (const struct wp_loop_pair *loop = change->loops; loop < change->loops + change->loop_count;
         loop++) {
        if (wp_loop_has_changed(loop) && loops++ < most) {
            show_loop(doc, table, loop);
            has_pair |= loop->sides[WP_BEFORE] && loop->sides[WP_AFTER];
        }
    }
    const char *where = "whole kernel";
    show_figures(doc, table, &where, base, newer, has_pair && view->is_brief);
    if (loops > most)
        table->footer = wp_doc_printf(doc, "--max-stat-num 0 shows %zu more %s.", loops - most,
                                      wp_plural(loops - most, "loop", "loops"));
    return table;
}

struct listed_part {
    const struct wp_changed_code *kernel;
    const struct wp_loop_pair *loop; /* NULL for the whole kernel */
};

struct listed_parts {
    WP_ARRAY(struct listed_part) parts;
    const struct wp_cell *names;
};

static const struct wp_column PART_COLUMNS[] = {{"kernel", "", WP_AS_KERNEL, 0, NULL},
                                                {"arch", "", WP_AS_TEXT, 0, NULL},
                                                {"scope", "", WP_AS_TEXT, 0, NULL},
                                                {"change", "", WP_AS_TEXT, 0, NULL},
                                                {"work_ratio", "", WP_AS_TEXT, 0, NULL}};
static const char *const PLACE_KEYS[] = {"function", "offset", "file", "line"};

static const char *change_key(const struct wp_code_figures *const figures[WP_SIDES])
{
    if (!figures[WP_BEFORE] || !figures[WP_AFTER])
        return figures[WP_AFTER] ? "came" : "went";
    return wp_same_figures(figures[WP_BEFORE], figures[WP_AFTER]) ? "same" : "changed";
}

static void make_part(const void *user_data, size_t index, struct wp_arena *arena,
                      struct wp_cell *cells)
{
    const struct listed_parts *listed = user_data;
    struct listed_part part = listed->parts.items[index];
    const struct wp_code_figures *figures[WP_SIDES];
    for (size_t side = 0; side < WP_SIDES; side++) {
        const struct wp_loop_figures *loop = part.loop ? part.loop->sides[side] : NULL;
        figures[side] = loop        ? &loop->figures
                        : part.loop ? NULL
                                    : &wp_figures_on(part.kernel, side)->figures;
        const struct wp_cell place[WP_COUNT(PLACE_KEYS)] = {
            wp_cell_text(loop ? loop->function : NULL),
            wp_cell_number(loop ? (double)loop->offset : NAN),
            wp_cell_text(loop ? loop->line.file : NULL),
            wp_cell_of_step(loop ? loop->line.number : 0)};
        struct wp_cell *cell = cells + WP_COUNT(PART_COLUMNS) + side;
        for (size_t c = 0; c < WP_COUNT(place); c++)
            cell[c * WP_SIDES] = place[c];
        for (size_t c = 0; c < WP_FIGURE_CELLS; c++)
            cell[(WP_COUNT(place) + c) * WP_SIDES] =
                figures[side] ? wp_figure_cell(figures[side], c, arena) : wp_cell_text(NULL);
    }
    const struct wp_inspected *newer = part.kernel->sides[WP_AFTER];
    const struct wp_cell leading[WP_COUNT(PART_COLUMNS)] = {
        listed->names[newer->name], wp_cell_text(newer->target),
        wp_cell_text(part.loop ? "loop" : "kernel"), wp_cell_text(change_key(figures)),
        wp_cell_number(part.loop ? part.loop->work_ratio : NAN)};
    memcpy(cells, leading, sizeof leading);
}

static struct wp_section *list_parts(struct wp_document *doc, const struct wp_code_changes *changes,
                                     const struct wp_cell *names)
{
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "mix", NULL);
    struct listed_parts *listed = WP_NEW(&doc->arena, struct listed_parts, 1);
    if (!listed)
        return table;
    listed->names = names;
    for (const struct wp_changed_code *kernel = changes->kernels;
         kernel < changes->kernels + changes->count; kernel++)
        for (size_t l = 0; l <= kernel->loop_count; l++)
            (void)WP_ARENA_PUSH(&doc->arena, &listed->parts,
                                (struct listed_part){kernel, l ? &kernel->loops[l - 1] : NULL});
    wp_doc_columns(doc, table, PART_COLUMNS, WP_COUNT(PART_COLUMNS));
    for (size_t c = 0; c < WP_SIDES * (WP_COUNT(PLACE_KEYS) + WP_FIGURE_CELLS); c++) {
        size_t field = c / WP_SIDES;
        const char *key = wp_doc_printf(doc, "%s_%s", c % WP_SIDES ? "new" : "base",
                                        field < WP_COUNT(PLACE_KEYS)
                                            ? PLACE_KEYS[field]
                                            : wp_figure_key(field - WP_COUNT(PLACE_KEYS)));
        wp_doc_column(doc, table, (struct wp_column){key, "", WP_AS_TEXT, 0, NULL});
    }
    table->maker = (struct wp_row_maker){make_part, listed, listed->parts.count, NULL};
    return table;
}

static void list_findings(const struct wp_view *view, const struct wp_code_changes *changes,
                          const struct wp_cell *names)
{
    static const struct wp_column columns[] = {
        {"change", "", WP_AS_TEXT, 0, NULL},      {"rule", "", WP_AS_TEXT, 0, NULL},
        {"kernel", "", WP_AS_KERNEL, 0, NULL},    {"arch", "", WP_AS_TEXT, 0, NULL},
        {"file", "", WP_AS_TEXT, 0, NULL},        {"line", "", WP_AS_ID, 0, NULL},
        {"instruction", "", WP_AS_CODE, 0, NULL}, {"evidence", "", WP_AS_PROSE, 0, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "findings", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; names && i < changes->count * WP_SIDES; i++) {
        const struct wp_changed_code *change = &changes->kernels[i / WP_SIDES];
        size_t side = i % WP_SIDES;
        const struct wp_kernel_reading *reading = change->sides[side]->reading;
        for (const struct wp_finding *finding = reading->findings;
             finding < reading->findings + reading->finding_count; finding++) {
            if (!wp_is_only_on(change, side, finding->rule))
                continue;
            const struct wp_cell cells[WP_COUNT(columns)] = {
                wp_cell_text(side == WP_AFTER ? "came" : "went"),
                wp_cell_text(finding->rule->id),
                names[change->sides[WP_AFTER]->name],
                wp_cell_text(change->sides[WP_AFTER]->target),
                wp_cell_text(finding->file),
                wp_cell_of_step(finding->line),
                wp_cell_text(finding->instruction),
                wp_cell_text(wp_evidence_text(wp_doc_wording(doc, view->style), finding))};
            (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        }
    }
}

static void note_unread(struct wp_document *doc, const struct wp_code_changes *changes)
{
    for (size_t side = WP_SIDES; side-- > 0;) {
        const struct wp_code_coverage *coverage = &changes->coverage[side];
        const char *why =
            coverage->why_no_disassembler ? coverage->why_no_disassembler
            : coverage->why_damaged       ? coverage->why_damaged
            : coverage->left_for_later > 0
                ? "that would take long; -k and --arch choose, and --all-code reads all"
                : NULL;
        if (!why)
            continue;
        wp_doc_note(doc, WP_NOTE_UNJUDGED_CODE,
                    wp_doc_printf(doc, "%s changed instructions in %s were not read: %s.",
                                  coverage->read > 0 ? "Some" : "The",
                                  wp_binary_on(changes->diff, side)->path, why));
        return;
    }
}

void wp_view_code_changes(const struct wp_view *view, const struct wp_code_changes *changes,
                          const struct wp_changed_code *const *shown, size_t count,
                          bool is_about_mix)
{
    struct wp_document *doc = view->doc;
    note_unread(doc, changes);
    if (!wp_is_for_people(view->style)) {
        const struct wp_cell *names = wp_name_cells(doc, &changes->diff->newer->names);
        struct wp_section *parts = list_parts(doc, changes, names);
        doc->csv_section = is_about_mix ? parts : doc->csv_section;
        list_findings(view, changes, names);
        return;
    }
    struct wp_section *last = NULL;
    for (size_t k = 0; k < count; k++) {
        struct wp_section *table = show_kernel(view, changes, shown[k]);
        last = table ? table : last;
    }
    if (last)
        last->footer = wp_doc_printf(
            doc,
            "%s%sEach instruction counts once, so a loop's rows are of one turn. 2×16B is two "
            "accesses of 16 bytes for each lane.",
            last->footer ? last->footer : "", last->footer ? " " : "");
}

void wp_view_unshown_code(const struct wp_view *view, const struct wp_code_changes *changes,
                          size_t count)
{
    struct wp_document *doc = view->doc;
    size_t changed = changes->kernel_counts[WP_OTHER_MIX];
    if (changed > count && wp_is_for_people(view->style))
        wp_doc_line(
            doc, wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL), "Also",
            wp_doc_printf(doc,
                          "the mix of %zu more %s changed; -k chooses, and --max-stat-num 0 "
                          "shows all",
                          changed - count, wp_plural(changed - count, "kernel", "kernels")));
}
