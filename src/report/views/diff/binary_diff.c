#include "report/views/diff/binary_diff.h"

#include "report/cells.h"
#include "report/number_format.h"

static const struct {
    const char *key, *words;
} CHANGES[WP_CODE_CHANGES] = {
    [WP_BEGAN_TO_SPILL] = {"began-to-spill", "began to spill"},
    [WP_SPILLS_MORE] = {"more-spills", "spilled more"},
    [WP_BEGAN_SCRATCH] = {"began-scratch", "took scratch"},
    [WP_MORE_SCRATCH] = {"more-scratch", "took more scratch"},
    [WP_LOST_OCCUPANCY] = {"lost-occupancy", "lost occupancy"},
    [WP_CODE_CAME] = {"came", "came"},
    [WP_CODE_WENT] = {"went", "went"},
    [WP_SPILLS_LESS] = {"fewer-spills", "spilled less"},
    [WP_LESS_SCRATCH] = {"less-scratch", "took less scratch"},
    [WP_GAINED_OCCUPANCY] = {"gained-occupancy", "gained occupancy"},
    [WP_OTHER_RESOURCES] = {"other", "changed in resources"},
    [WP_SAME_CODE] = {"same", "stayed the same"},
};

static const char *const STATE_KEYS[WP_CODE_STATES] = {[WP_SAME_BYTES] = "same",
                                                       [WP_SAME_MIX] = "same-mix",
                                                       [WP_OTHER_BYTES] = "unread",
                                                       [WP_OTHER_MIX] = "changed"};

struct listing {
    const struct wp_code_changes *code;
    const struct wp_binary_diff *diff;
    const struct wp_cell *base_names, *new_names;
};

static struct wp_cell field_cell(const struct wp_inspected *row, size_t field)
{
    return wp_cell_of_uint(row ? wp_code_field_value(row->assessment->code, field) : WP_NONE);
}

static const struct wp_column LEADING_COLUMNS[] = {{"base_name", "", WP_AS_KERNEL, 0, NULL},
                                                   {"new_name", "", WP_AS_KERNEL, 0, NULL},
                                                   {"arch", "", WP_AS_TEXT, 0, NULL},
                                                   {"change", "", WP_AS_TEXT, 0, NULL},
                                                   {"fails_gate", "", WP_AS_FLAG, 0, NULL},
                                                   {"workgroup", "", WP_AS_TEXT, 0, NULL},
                                                   {"base_waves_per_simd", "", WP_AS_TEXT, 0, NULL},
                                                   {"new_waves_per_simd", "", WP_AS_TEXT, 0, NULL}};

static const struct wp_column CODE_COLUMNS[] = {{"code_change", "", WP_AS_TEXT, 0, NULL},
                                                {"findings_went", "", WP_AS_TEXT, 0, NULL},
                                                {"findings_came", "", WP_AS_TEXT, 0, NULL}};

static struct wp_cell rules_cell(uint64_t rules, struct wp_arena *arena)
{
    struct wp_buffer ids = {0};
    for (uint64_t rest = rules; rest; rest &= rest - 1)
        wp_buffer_join(&ids, " ", wp_first_rule(rest)->id);
    return wp_cell_text(rules ? wp_arena_take(arena, &ids) : NULL);
}

static void make_pair(const void *user_data, size_t index, struct wp_arena *arena,
                      struct wp_cell *cells)
{
    const struct listing *listing = user_data;
    const struct wp_code_pair *pair = &listing->diff->pairs[index];
    const struct wp_inspected *either = pair->newer ? pair->newer : pair->base;
    const struct wp_cell empty = wp_cell_text(NULL);
    const char *target = either ? either->target : NULL;
    struct wp_cell gate =
        isnan(listing->diff->threshold_percent) ? empty : wp_cell_flag(pair->fails_gate);
    uint32_t workgroup = pair->workgroup ? pair->workgroup : listing->diff->newer->workgroup;
    const struct wp_cell leading[WP_COUNT(LEADING_COLUMNS)] = {
        pair->base ? listing->base_names[pair->base->name] : empty,
        pair->newer ? listing->new_names[pair->newer->name] : empty,
        wp_cell_text(target),
        wp_cell_text(CHANGES[pair->change].key),
        gate,
        wp_cell_of_step(workgroup),
        wp_cell_number(pair->base_waves),
        wp_cell_number(pair->new_waves)};
    memcpy(cells, leading, sizeof leading);
    cells += WP_COUNT(leading);
    for (size_t f = 0; f < WP_CODE_FIELDS; f++) {
        *cells++ = field_cell(pair->base, f);
        *cells++ = field_cell(pair->newer, f);
    }
    struct wp_pair_code code = listing->code->of_pair[index];
    *cells++ = wp_cell_text(STATE_KEYS[code.state]);
    for (size_t side = 0; side < WP_SIDES; side++)
        *cells++ = rules_cell(code.change ? code.change->only_on[side] : 0, arena);
}

static void list_pairs(struct wp_document *doc, const struct wp_code_changes *code)
{
    const struct wp_binary_diff *diff = code->diff;
    struct listing *listing = WP_NEW(&doc->arena, struct listing, 1);
    if (!listing)
        return;
    *listing = (struct listing){code, diff, wp_name_cells(doc, &diff->base->names),
                                wp_name_cells(doc, &diff->newer->names)};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "kernels", NULL);
    wp_doc_columns(doc, table, LEADING_COLUMNS, WP_COUNT(LEADING_COLUMNS));
    for (size_t i = 0; i < 2 * (size_t)WP_CODE_FIELDS; i++) {
        const char *key =
            wp_doc_printf(doc, "%s_%s", i % 2 ? "new" : "base", wp_code_fields[i / 2].name);
        wp_doc_column(doc, table, (struct wp_column){key, "", WP_AS_TEXT, 0, NULL});
    }
    wp_doc_columns(doc, table, CODE_COLUMNS, WP_COUNT(CODE_COLUMNS));
    table->maker = (struct wp_row_maker){make_pair, listing, diff->count, NULL};
    doc->csv_section = table;
}

static void add_count(const struct wp_view *view, struct wp_buffer *text, size_t count,
                      const char *words)
{
    if (count > 0)
        wp_buffer_printf(text, "%s%s %s", text->size ? ", " : "",
                         wp_doc_number(view->doc, view->style, WP_AS_COUNT, (double)count, NULL),
                         words);
}

static const char *count_changes(const struct wp_view *view, const struct wp_code_changes *code)
{
    const size_t *counts = code->diff->kernel_counts;
    struct wp_buffer text = {0};
    for (size_t c = 0; c < WP_SAME_CODE; c++)
        add_count(view, &text, counts[c], CHANGES[c].words);
    add_count(view, &text, code->changed_only_in_code, "changed only in instructions");
    add_count(view, &text, counts[WP_SAME_CODE] - code->changed_only_in_code,
              CHANGES[WP_SAME_CODE].words);
    return wp_doc_take(view->doc, &text);
}

static const char *describe_gate(struct wp_document *doc, const struct wp_binary_diff *diff)
{
    if (isnan(diff->threshold_percent))
        return NULL;
    const char *who =
        diff->failing_kernels == 0
            ? "passed: no kernel has"
            : wp_doc_printf(doc, "failed: %zu %s", diff->failing_kernels,
                            wp_plural(diff->failing_kernels, "kernel has", "kernels have"));
    return wp_doc_printf(doc, "%s over %g %% more spills or scratch, or fewer waves", who,
                         diff->threshold_percent);
}

static void add_facts(const struct wp_view *view, const struct wp_code_changes *code)
{
    const struct wp_binary_diff *diff = code->diff;
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "binaries", NULL);
    wp_doc_fact(doc, facts, (struct wp_column){"base", "Base", WP_AS_CODE, 0, NULL},
                wp_cell_text(diff->base->path));
    wp_doc_fact(doc, facts, (struct wp_column){"new", "New", WP_AS_CODE, 0, NULL},
                wp_cell_text(diff->newer->path));
    wp_doc_line(doc, facts, "Kernels", count_changes(view, code));
    wp_doc_line(doc, facts, "Gate", describe_gate(doc, diff));
    wp_doc_fact(
        doc, facts, (struct wp_column){"failing_kernels", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        wp_cell_number(isnan(diff->threshold_percent) ? NAN : (double)diff->failing_kernels));
}

/* Returns "64→96", or one number if it did not change or one side lacks it, or nothing for 0. */
static struct wp_cell step_cell(struct wp_document *doc, double base, double newer)
{
    if (islessgreater(base, newer))
        return wp_cell_text(wp_doc_printf(doc, "%.10g→%.10g", base, newer));
    return fmax(base, newer) > 0 ? wp_cell_text(wp_doc_printf(doc, "%.10g", fmax(base, newer)))
                                 : wp_cell_text(NULL);
}

enum {
    IF_USED = 1 << 16
};

static const struct wp_column COLUMNS[] = {{"", "Change", WP_AS_TEXT, 0, NULL},
                                           {"", "Arch", WP_AS_TEXT, 0, NULL},
                                           {"", "Registers", WP_AS_ID, WP_OPTIONAL, NULL},
                                           {"", "LDS B", WP_AS_ID, WP_OPTIONAL | IF_USED, NULL},
                                           {"", "Scratch B", WP_AS_ID, IF_USED, NULL},
                                           {"", "Spills", WP_AS_ID, IF_USED, NULL},
                                           {"", "Waves", WP_AS_ID, IF_USED, NULL},
                                           {"", "Kernel", WP_AS_KERNEL, 0, NULL}};

static void add_pair(struct wp_document *doc, struct wp_section *table,
                     const struct wp_binary_diff *diff, const struct wp_code_pair *pair)
{
    /* A side that is missing shows as one that did not change. */
    const struct wp_inspected *shown = pair->newer ? pair->newer : pair->base;
    const struct wp_kernel_code *newer = shown->assessment->code;
    const struct wp_kernel_code *base = pair->base ? pair->base->assessment->code : newer;
    struct wp_cell change = wp_cell_text(CHANGES[pair->change].words);
    struct wp_cell waves = step_cell(doc, pair->base_waves, pair->new_waves);
    change.note = pair->fails_gate ? "fails the gate" : NULL;
    waves.note =
        pair->workgroup
            ? "with workgroups of 256; it has no launch bound, and larger ones hide the change"
            : NULL;
    struct wp_cell scratch = step_cell(doc, base->scratch_bytes, newer->scratch_bytes);
    scratch.note = newer->has_dynamic_stack ? "and a stack that grows as it runs" : NULL;
    scratch.text = scratch.note && !scratch.text ? "0" : scratch.text;
    const struct wp_cell cells[WP_COUNT(COLUMNS)] = {
        change,
        wp_cell_text(shown->target),
        step_cell(doc, base->registers, newer->registers),
        step_cell(doc, base->lds_bytes, newer->lds_bytes),
        scratch,
        step_cell(doc, wp_code_spills(base), wp_code_spills(newer)),
        waves,
        wp_cell_of_name(doc,
                        (pair->newer ? diff->newer : diff->base)->names.keys.items[shown->name])};
    struct wp_row *row = wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    if (pair->change <= WP_LOST_OCCUPANCY)
        row->trend = WP_WORSE;
    else if (pair->change >= WP_SPILLS_LESS && pair->change <= WP_GAINED_OCCUPANCY)
        row->trend = WP_BETTER;
}

/* Shows the changed kernels. Where not all rows fit, each kernel is shown only by its worst row. */
static void show_pairs(const struct wp_view *view, const struct wp_binary_diff *diff)
{
    struct wp_document *doc = view->doc;
    bool lists_all = view->max_rows == 0 || view->style->format == WP_FORMAT_HTML;
    enum wp_code_change end = lists_all ? WP_SAME_CODE : WP_OTHER_RESOURCES;
    size_t count = 0;
    while (count < diff->count && diff->pairs[count].change < end)
        count++;
    if (count == 0)
        return;
    size_t max_rows = wp_rows_shown(view, count);
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, COLUMNS, WP_COUNT(COLUMNS));
    for (size_t p = 0; p < count && table->rows.count < max_rows; p++)
        if (max_rows == count || diff->is_worst_of_kernel[p])
            add_pair(doc, table, diff, &diff->pairs[p]);
    wp_hide_unused_columns(table, IF_USED);
    table->footer = wp_doc_printf(
        doc, "%sWaves are those that fit on a SIMD, with %s and no dynamic LDS.",
        max_rows == count
            ? ""
            : wp_doc_printf(doc,
                            "The worst of %zu rows, one for a kernel; --max-stat-num 0 shows all. ",
                            count),
        diff->newer->workgroup ? wp_doc_printf(doc, "workgroups of %u", diff->newer->workgroup)
                               : "the best workgroup that the kernel allows");
}

void wp_view_binary_diff(const struct wp_view *view, const struct wp_code_changes *code)
{
    add_facts(view, code);
    if (wp_is_for_people(view->style))
        show_pairs(view, code->diff);
    else
        list_pairs(view->doc, code);
}
