#include "report/views/inspection.h"

#include <inttypes.h>

#include "base/text/utf8.h"
#include "binary/code/code_reader.h"
#include "report/cells.h"
#include "report/number_format.h"
#include "report/sentences.h"
#include "report/views/code/figures.h"
#include "report/views/findings.h"

enum {
    IF_USED = 1 << 16,
    MAX_CAUSES = 3,
    KERNELS_BESIDE_CAUSES = 3, /* on a first screen with that many causes */
    MAX_SOURCE_WIDTH = 100,
    LIMITER_SETS = 2 * WP_LIMIT_BARRIERS,
};

static const char *count_text(const struct wp_view *view, size_t count, const char *one,
                              const char *many)
{
    return wp_doc_printf(view->doc, "%s %s",
                         wp_doc_number(view->doc, view->style, WP_AS_COUNT, (double)count, NULL),
                         wp_plural(count, one, many));
}

static bool has_finding(const struct wp_inspection *inspection, const struct wp_gpu_at_hand *gpu)
{
    for (size_t i = 0; i < inspection->target_findings.count; i++)
        if (inspection->target_findings.items[i].target == gpu->target)
            return true;
    return false;
}

static const char *describe_gpus(struct wp_document *doc, const struct wp_inspection *inspection)
{
    struct wp_buffer text = {0};
    for (size_t g = 0; g < inspection->gpu_count; g++) {
        const struct wp_gpu_at_hand *gpu = &inspection->gpus[g];
        wp_buffer_join(&text, "; ", gpu->target);
        if (gpu->fit >= WP_FITS_AS_GENERIC)
            wp_buffer_printf(&text, ", which runs the code for %s", gpu->code);
        else if (inspection->binary.has_spirv)
            wp_buffer_puts(&text, ", for which the runtime must compile the SPIR-V");
        else if (has_finding(inspection, gpu) && gpu->fit < WP_FITS_WITH_XNACK)
            wp_buffer_puts(&text, ", which cannot run it");
    }
    return wp_doc_take(doc, &text);
}

static void add_facts(const struct wp_view *view, const struct wp_inspection *inspection)
{
    struct wp_document *doc = view->doc;
    const struct wp_binary *binary = &inspection->binary;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "binary", NULL);
    wp_doc_line(doc, facts, "Binary",
                wp_doc_printf(doc, "%s: %s, %s", inspection->path,
                              count_text(view, binary->object_count, "code object", "code objects"),
                              count_text(view, inspection->names.keys.count, "kernel", "kernels")));
    const struct {
        struct wp_column column;
        struct wp_cell cell;
    } rows[] = {
        {{"path", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL}, wp_cell_text(inspection->path)},
        {{"code_objects", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
         wp_cell_number((double)binary->object_count)},
        {{"targets", "Targets", WP_AS_PROSE, 0, NULL},
         wp_cell_text(wp_binary_list(&binary->targets, &doc->arena))},
        {{"uncompiled", "Uncompiled", WP_AS_PROSE, 0, NULL},
         wp_cell_text(wp_binary_list(&binary->uncompiled, &doc->arena))},
        {{"gpu", "GPU", WP_AS_PROSE, 0, NULL}, wp_cell_text(describe_gpus(doc, inspection))},
        {{"rows_read", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
         wp_cell_number((double)inspection->coverage.read)},
        {{"disassembler", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
         wp_cell_text(inspection->coverage.disassembler)}};
    for (size_t i = 0; i < WP_COUNT(rows); i++)
        wp_doc_fact(doc, facts, rows[i].column, rows[i].cell);
}

/* Gives "The instructions", and where those are not all, of how many rows. */
static const char *instructions_text(const struct wp_view *view,
                                     const struct wp_inspection *inspection, size_t rows)
{
    if (rows == inspection->count)
        return "The instructions";
    return wp_doc_printf(view->doc, "The instructions of %s of %s",
                         wp_doc_number(view->doc, view->style, WP_AS_COUNT, (double)rows, NULL),
                         count_text(view, inspection->count, "row", "rows"));
}

static void note_coverage(const struct wp_view *view, const struct wp_inspection *inspection)
{
    struct wp_document *doc = view->doc;
    const struct wp_code_coverage *coverage = &inspection->coverage;
    size_t without = coverage->without_disassembler;
    /* With no disassembler at all, it would not help to ask for more. */
    bool has_none = without > 0 && coverage->read + coverage->damaged == 0;
    if (without > 0)
        wp_doc_note(doc, WP_NOTE_UNJUDGED_CODE,
                    wp_doc_printf(
                        doc, "%s were not judged: %s.",
                        instructions_text(view, inspection, has_none ? inspection->count : without),
                        coverage->why_no_disassembler));
    if (coverage->damaged > 0)
        wp_doc_note(doc, WP_NOTE_UNJUDGED_CODE,
                    wp_doc_printf(doc, "%s were not judged. In #%u, %s.",
                                  instructions_text(view, inspection, coverage->damaged),
                                  inspection->kernel_order[coverage->damaged_name],
                                  coverage->why_damaged));
    if (coverage->left_for_later > 0 && !has_none)
        wp_doc_note(doc, WP_NOTE_UNJUDGED_CODE,
                    wp_doc_printf(doc,
                                  "%s were not judged, to save time; -k and --arch choose among "
                                  "them, and --all-code reads all.",
                                  instructions_text(view, inspection, coverage->left_for_later)));
    wp_note_newer_source(doc, coverage->newer_source);
    if (coverage->lacks & WP_CODE_LACKS_LINE_LIBRARY)
        wp_doc_note(doc, WP_NOTE_NO_LINES,
                    "The code has source lines, but reading them takes libdw.so.1; install libdw1 "
                    "or elfutils-libs.");
    if (coverage->lacks & WP_CODE_LACKS_SOUND_LINES)
        wp_doc_note(doc, WP_NOTE_NO_LINES,
                    "The debug information of a code object is damaged, or of a kind that libdw "
                    "cannot read, so its source lines are left out.");
    if (coverage->lacks & WP_CODE_LACKS_WAVE64_MASKS)
        wp_doc_note(doc, WP_NOTE_WAVE_SIZE_ASSUMED,
                    "comgr shows only the lower register of each lane mask in wave64 code for "
                    "RDNA; with LLVM's own library installed, both are shown.");
}

struct listed_finding {
    const struct wp_inspected *row;
    const struct wp_rule *rule;
};

struct rule_set {
    uint64_t rules;
    const char *ids;
};

/* What the rows for programs are made from. */
struct listing {
    const struct wp_inspection *inspection;
    struct wp_wording wording;
    const struct wp_cell *names;
    const char *limiters[LIMITER_SETS];
    WP_ARRAY(struct rule_set) rule_sets; /* the few that occur */
    WP_ARRAY(struct listed_finding) findings;
};

/* Returns NULL for a set that is not listed, as the empty one is not. */
static const char *rules_text(const struct listing *listing, uint64_t rules)
{
    for (size_t i = 0; i < listing->rule_sets.count; i++)
        if (listing->rule_sets.items[i].rules == rules)
            return listing->rule_sets.items[i].ids;
    return NULL;
}

static void list_rule_sets(struct wp_document *doc, struct listing *listing)
{
    for (size_t r = 0; r < listing->inspection->count && !doc->arena.failed; r++) {
        uint64_t rules = listing->inspection->rows[r].rules;
        if (rules == 0 || rules_text(listing, rules))
            continue;
        struct wp_buffer ids = {0};
        for (uint64_t rest = rules; rest; rest &= rest - 1)
            wp_buffer_join(&ids, " ", wp_first_rule(rest)->id);
        struct rule_set set = {rules, wp_doc_take(doc, &ids)};
        (void)WP_ARENA_PUSH(&doc->arena, &listing->rule_sets, set);
    }
}

static const char *const OCCUPANCY_KEYS[] = {
    "workgroup",      "waves_per_simd",      "occupancy_percent", "limiter", "next_registers",
    "next_lds_bytes", "next_waves_per_simd", "findings",          "symbol",  "code_read"};

static void make_kernel(const void *user_data, size_t index, struct wp_arena *arena,
                        struct wp_cell *cells)
{
    (void)arena;
    const struct listing *listing = user_data;
    const struct wp_inspected *row = &listing->inspection->rows[index];
    const struct wp_occupancy *now = &row->assessment->occupancy;
    bool fits = now->groups > 0;
    *cells++ = listing->names[row->name];
    *cells++ = wp_cell_text(row->target);
    for (size_t f = 0; f < WP_CODE_FIELDS; f++)
        *cells++ = wp_cell_of_uint(wp_code_field_value(row->assessment->code, f));
    const struct wp_cell rest[WP_COUNT(OCCUPANCY_KEYS)] = {
        wp_cell_of_step(row->assessment->workgroup),
        wp_cell_number_if(fits, now->waves_per_simd),
        wp_cell_number_if(fits, now->percent),
        wp_cell_text(listing->limiters[now->limiters]),
        wp_cell_of_step(now->next_registers),
        wp_cell_of_step(now->next_lds_bytes),
        wp_cell_number_if(fits, now->next_waves_per_simd),
        wp_cell_text(rules_text(listing, row->rules)),
        wp_cell_text(wp_intern_text(&listing->inspection->binary.symbols, row->symbol)),
        wp_cell_number(row->reading ? 1 : 0)};
    memcpy(cells, rest, sizeof rest);
}

static const struct wp_column FINDING_COLUMNS[] = {{"rule", "", WP_AS_TEXT, 0, NULL},
                                                   {"kernel", "", WP_AS_KERNEL, 0, NULL},
                                                   {"arch", "", WP_AS_TEXT, 0, NULL},
                                                   {"evidence", "", WP_AS_PROSE, 0, NULL},
                                                   {"advice", "", WP_AS_PROSE, 0, NULL},
                                                   {"file", "", WP_AS_TEXT, 0, NULL},
                                                   {"line", "", WP_AS_ID, 0, NULL},
                                                   {"source", "", WP_AS_CODE, 0, NULL},
                                                   {"instruction", "", WP_AS_CODE, 0, NULL},
                                                   {"offset", "", WP_AS_ID, 0, NULL},
                                                   {"values", "", WP_AS_JSON, WP_JSON_ONLY, NULL}};

static void fill_finding(struct wp_wording wording, const struct wp_finding *finding,
                         struct wp_cell kernel, const char *target, struct wp_cell *cells)
{
    const struct wp_cell all[WP_COUNT(FINDING_COLUMNS)] = {
        wp_cell_text(finding->rule->id),
        kernel,
        wp_cell_text(target),
        wp_cell_text(wp_evidence_text(wording, finding)),
        wp_cell_text(wp_advice_text(wording, finding)),
        wp_cell_text(finding->file),
        wp_cell_of_step(finding->line),
        wp_cell_text(finding->source),
        wp_cell_text(finding->instruction),
        wp_cell_number_if(finding->instruction, (double)finding->offset),
        wp_cell_text(wp_values_json(finding, wording.arena))};
    memcpy(cells, all, sizeof all);
}

static void make_finding(const void *user_data, size_t index, struct wp_arena *arena,
                         struct wp_cell *cells)
{
    const struct listing *listing = user_data;
    struct listed_finding listed = listing->findings.items[index];
    struct wp_finding finding = wp_code_finding(listed.row, listed.rule, arena);
    struct wp_wording wording = listing->wording;
    wording.arena = arena;
    fill_finding(wording, &finding, listing->names[listed.row->name], listed.row->target, cells);
}

static void add_plain_column(struct wp_document *doc, struct wp_section *table, const char *key)
{
    wp_doc_column(doc, table, (struct wp_column){key, "", WP_AS_TEXT, 0, NULL});
}

static void list_kernels(struct wp_document *doc, struct listing *listing)
{
    for (unsigned set = 1; set < LIMITER_SETS; set++)
        listing->limiters[set] = wp_limiters_text(doc, set);
    list_rule_sets(doc, listing);
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "kernels", NULL);
    wp_doc_column(doc, table, (struct wp_column){"name", "", WP_AS_KERNEL, 0, NULL});
    add_plain_column(doc, table, "arch");
    for (size_t f = 0; f < WP_CODE_FIELDS; f++)
        add_plain_column(doc, table, wp_code_fields[f].name);
    for (size_t k = 0; k < WP_COUNT(OCCUPANCY_KEYS); k++)
        add_plain_column(doc, table, OCCUPANCY_KEYS[k]);
    table->maker = (struct wp_row_maker){make_kernel, listing, listing->inspection->count, NULL};
    doc->csv_section = table;
}

static void list_findings(const struct wp_view *view, struct listing *listing)
{
    struct wp_document *doc = view->doc;
    const struct wp_inspection *inspection = listing->inspection;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "findings", NULL);
    wp_doc_columns(doc, table, FINDING_COLUMNS, WP_COUNT(FINDING_COLUMNS));
    for (size_t i = 0; i < inspection->target_findings.count; i++) {
        const struct wp_target_finding *found = &inspection->target_findings.items[i];
        struct wp_cell cells[WP_COUNT(FINDING_COLUMNS)];
        fill_finding(listing->wording, &found->finding, wp_cell_text(NULL), found->target, cells);
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        if (view->style->format == WP_FORMAT_CSV)
            wp_doc_note(doc, WP_NOTE_NO_CODE, wp_evidence_text(listing->wording, &found->finding));
    }
    for (size_t r = 0; r < inspection->count; r++) {
        const struct wp_inspected *row = &inspection->rows[r];
        for (size_t f = 0; f < wp_finding_count(row); f++)
            (void)WP_ARENA_PUSH(&doc->arena, &listing->findings,
                                (struct listed_finding){row, wp_row_rule(row, f)});
    }
    table->maker = (struct wp_row_maker){make_finding, listing, listing->findings.count, NULL};
}

static void list_all(const struct wp_view *view, const struct wp_inspection *inspection,
                     bool is_about_mix)
{
    struct listing *listing = WP_NEW(&view->doc->arena, struct listing, 1);
    if (!listing)
        return;
    listing->inspection = inspection;
    listing->wording = wp_doc_wording(view->doc, view->style);
    listing->names = wp_name_cells(view->doc, &inspection->names);
    list_kernels(view->doc, listing);
    list_findings(view, listing);
    struct wp_section *mix = wp_list_code_figures(view->doc, inspection, listing->names);
    if (is_about_mix)
        view->doc->csv_section = mix;
}

static const struct wp_column COLUMNS[] = {
    {"", "#", WP_AS_ID, 0, NULL},
    {"", "Arch", WP_AS_TEXT, IF_USED, NULL},
    {"", "VGPR", WP_AS_ID, 0, NULL},
    {"", "AGPR", WP_AS_ID, IF_USED, NULL},
    {"", "SGPR", WP_AS_ID, WP_OPTIONAL, NULL},
    {"", "LDS", WP_AS_BYTES, 0, NULL},
    {"", "Scratch", WP_AS_BYTES, 0, NULL},
    {"", "Spills", WP_AS_ID, IF_USED, NULL},
    {"", "Wave", WP_AS_ID, WP_OPTIONAL, NULL},
    {"", "Bound", WP_AS_ID, WP_OPTIONAL, NULL},
    {"", "Occ %", WP_AS_ID, 0, NULL},
    {"", "Limit", WP_AS_TEXT, IF_USED, NULL},
    {"", "Kernel", WP_AS_KERNEL, 0, NULL},
};

static struct wp_cell limit_cell(struct wp_document *doc, const struct wp_assessment *assessment)
{
    const struct wp_occupancy *now = &assessment->occupancy;
    if (now->groups == 0 || now->percent == 100)
        return wp_cell_text(NULL);
    return wp_cell_text(now->limiters & (WP_LIMIT_SLOTS | WP_LIMIT_BARRIERS)
                            ? "WG size"
                            : wp_limiters_text(doc, now->limiters));
}

/*
 * Shortens a target such as gfx90a:sramecc+:xnack- to gfx90a, unless the binary has other code for
 * that processor.
 */
static const char *short_target(struct wp_document *doc, const struct wp_intern *targets,
                                const char *target)
{
    struct wp_span processor = wp_target_processor(target);
    size_t alike = 0;
    for (size_t t = 0; t < targets->keys.count; t++)
        alike += wp_span_equal(wp_target_processor(wp_intern_text(targets, t)), processor) ? 1 : 0;
    return alike > 1 || !target[processor.size]
               ? target
               : wp_doc_printf(doc, "%.*s", WP_SPAN_ARGS(processor));
}

static const char *note_on_occupancy(const struct wp_assessment *assessment)
{
    if (!assessment->core)
        return "the resources of this architecture are not known";
    if (assessment->occupancy.groups == 0)
        return "no such workgroup fits on this architecture";
    return assessment->occupancy.registers > assessment->code->registers
               ? "it was compiled for no more waves, and is given registers that it does not use"
               : NULL;
}

static void add_kernel(struct wp_document *doc, struct wp_section *table,
                       const struct wp_inspection *inspection, const struct wp_inspected *row,
                       const char *arch)
{
    const struct wp_assessment *assessment = row->assessment;
    const struct wp_kernel_code *code = assessment->code;
    struct wp_cell scratch = wp_cell_number(code->scratch_bytes);
    struct wp_cell spills = wp_cell_of_uint(code->vgpr_spills);
    struct wp_cell occupancy =
        wp_cell_number(assessment->occupancy.groups ? assessment->occupancy.percent : NAN);
    scratch.note = code->has_dynamic_stack ? "and a stack that grows as it runs" : NULL;
    spills.note = spills.number > wp_code_spills(code) ? "into AGPRs, which costs little" : NULL;
    occupancy.note = note_on_occupancy(assessment);
    const struct wp_cell cells[WP_COUNT(COLUMNS)] = {
        wp_cell_number(inspection->kernel_order[row->name]),
        wp_cell_text(arch),
        wp_cell_number(code->vgprs),
        wp_cell_of_uint(code->agprs),
        wp_cell_number(code->sgprs),
        wp_cell_number(code->lds_bytes),
        scratch,
        spills,
        wp_cell_number(code->wave_size),
        wp_cell_number(code->required_workgroup ? code->required_workgroup : code->launch_bound),
        occupancy,
        limit_cell(doc, assessment),
        wp_cell_of_name(doc, inspection->names.keys.items[row->name])};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

/*
 * Shows the table of kernels, and that of their instructions. Where not all rows fit, each kernel
 * is shown only by its worst row.
 */
static void show_kernels(const struct wp_view *view, const struct wp_inspection *inspection,
                         size_t count)
{
    struct wp_document *doc = view->doc;
    bool *is_shown = WP_NEW(&doc->arena, bool, inspection->names.keys.count);
    size_t max_rows = wp_rows_shown(view, count);
    const struct wp_inspected **shown = WP_NEW(&doc->arena, const struct wp_inspected *, max_rows);
    const char **arches = WP_NEW(&doc->arena, const char *, max_rows);
    size_t shown_count = 0;
    if (!is_shown || !shown || !arches)
        return;
    bool has_targets = false;
    bool has_kernels = false;
    for (size_t r = 0; r < count; r++) {
        has_targets |= inspection->rows[r].target != inspection->rows->target;
        has_kernels |= inspection->rows[r].name != inspection->rows->name;
    }
    /* A label has only the other rows to differ from, and so would not tell which this is. */
    if (!has_kernels && inspection->names.keys.count > 1)
        wp_doc_line(doc, wp_brief_facts(view), "Kernel",
                    wp_intern_text(&inspection->names, inspection->rows->name));
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, COLUMNS, WP_COUNT(COLUMNS));
    for (size_t r = 0; r < count && shown_count < max_rows; r++) {
        const struct wp_inspected *row = &inspection->rows[r];
        if (max_rows < count && has_kernels && is_shown[row->name])
            continue;
        is_shown[row->name] = true;
        if (has_targets)
            arches[shown_count] = short_target(doc, &inspection->binary.targets, row->target);
        add_kernel(doc, table, inspection, row, arches[shown_count]);
        if (view->style->format == WP_FORMAT_HTML && !doc->arena.failed) {
            table->rows.items[shown_count].id = row->target;
            table->rows.items[shown_count].kernel = wp_intern_text(&inspection->names, row->name);
        }
        shown[shown_count++] = row;
    }
    wp_hide_unused_columns(table, IF_USED);
    struct wp_buffer text = {0};
    if (table->rows.count < count)
        wp_buffer_printf(&text, "The worst of %s%s; --max-stat-num 0 shows all. ",
                         count_text(view, count, "row", "rows"),
                         has_targets && has_kernels ? ", one for a kernel" : "");
    if (!has_targets && inspection->binary.targets.keys.count > 1)
        wp_buffer_printf(&text, "All for %s. ", inspection->rows->target);
    if (count < inspection->count)
        wp_buffer_puts(&text, "--arch all adds the code for other GPUs. ");
    if (inspection->workgroup)
        wp_buffer_printf(&text,
                         "Occ is the occupancy with workgroups of %u, or of the launch Bound if "
                         "less, and no dynamic LDS.",
                         inspection->workgroup);
    else
        wp_buffer_puts(&text, "Occ is the occupancy with the best workgroup up to the launch "
                              "Bound, and no dynamic LDS.");
    table->footer = wp_doc_take(doc, &text);
    wp_show_code_figures(view, inspection, shown, arches, shown_count);
}

/* Returns NULL for a finding that points at no instruction. */
static const char *location_text(struct wp_document *doc, const struct wp_finding *finding)
{
    if (!finding->instruction)
        return NULL;
    const char *place = wp_place_text(doc, finding->file, finding->line);
    struct wp_span code = wp_span_of(finding->source ? finding->source : finding->instruction);
    struct wp_span shown = wp_utf8_head(code, MAX_SOURCE_WIDTH);
    return place ? wp_doc_printf(doc, "%s: %.*s%s", place, WP_SPAN_ARGS(shown),
                                 shown.size < code.size ? "…" : "")
                 : wp_doc_printf(doc, "0x%" PRIx64 " (-g gives lines): %s", finding->offset,
                                 finding->instruction);
}

static void show_cause(const struct wp_view *view, const struct wp_inspection *inspection,
                       const struct wp_code_cause *cause, size_t number, struct wp_section *facts)
{
    struct wp_document *doc = view->doc;
    const struct wp_inspected *row = cause->worst;
    const char *label = wp_finding_label(doc, &inspection->names, row->name);
    struct wp_wording wording = wp_doc_wording(doc, view->style);
    struct wp_finding finding = wp_code_finding(row, cause->rule, &doc->arena);
    struct wp_span processor = wp_target_processor(row->target);
    bool is_only = wp_span_is(processor, cause->targets);
    size_t first_row = facts->rows.count;
    wp_doc_line(doc, facts, wp_doc_printf(doc, "Cause %zu", number),
                wp_doc_printf(doc, "%s: %s, on %s", cause->rule->id,
                              count_text(view, cause->kernel_count, "kernel", "kernels"),
                              cause->targets));
    wp_doc_line(doc, facts, "",
                wp_doc_printf(doc, "#%u %s%s%.*s: %s", inspection->kernel_order[row->name], label,
                              is_only ? "" : " on ", is_only ? 0 : (int)processor.size,
                              processor.data, wp_evidence_text(wording, &finding)));
    wp_doc_line(doc, facts, "  Where", location_text(doc, &finding));
    wp_doc_line(doc, facts, "  Fix", wp_advice_text(wording, &finding));
    struct wp_finding *kept = WP_NEW(&doc->arena, struct wp_finding, 1);
    for (size_t r = first_row; kept && r < facts->rows.count; r++) {
        *kept = finding;
        facts->rows.items[r].finding = kept;
        facts->rows.items[r].term = cause->rule->id;
        facts->rows.items[r].id = row->target;
        facts->rows.items[r].kernel = wp_intern_text(&inspection->names, row->name);
    }
}

static void mention_cause(const struct wp_view *view, const struct wp_inspection *inspection,
                          const struct wp_code_cause *cause, struct wp_buffer *text)
{
    struct wp_finding worst = wp_code_finding(cause->worst, cause->rule, &view->doc->arena);
    wp_buffer_join(text, ", ", cause->rule->id);
    wp_buffer_printf(text, " in %s", count_text(view, cause->kernel_count, "kernel", "kernels"));
    const char *place = wp_place_text(view->doc, worst.file, worst.line);
    wp_buffer_printf(text, " (#%u%s%s)", inspection->kernel_order[cause->worst->name],
                     place ? ", " : "", place ? place : "");
}

static void show_findings(const struct wp_view *view, const struct wp_inspection *inspection,
                          wp_code_causes causes, size_t most_in_full)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, "Findings");
    size_t shown = 0;
    for (size_t i = 0; i < inspection->target_findings.count; i++) {
        const struct wp_finding *finding = &inspection->target_findings.items[i].finding;
        struct wp_wording wording = wp_doc_wording(doc, view->style);
        wp_doc_line(
            doc, facts, wp_doc_printf(doc, "Cause %zu", ++shown),
            wp_doc_printf(doc, "%s: %s", finding->rule->id, wp_evidence_text(wording, finding)));
        wp_doc_line(doc, facts, "  Fix", wp_advice_text(wording, finding));
    }
    struct wp_buffer rest = {0};
    for (size_t c = 0; c < causes.count; c++) {
        if (shown < most_in_full || !view->is_brief)
            show_cause(view, inspection, &causes.items[c], ++shown, facts);
        else
            mention_cause(view, inspection, &causes.items[c], &rest);
    }
    wp_doc_line(doc, facts, "Also", wp_doc_take(doc, &rest));
    if (shown == 0)
        wp_doc_line(doc, facts, "Causes",
                    inspection->coverage.read > 0 ? "none that shows without a run"
                                                  : "none that shows in the resources");
}

void wp_view_inspection(const struct wp_view *view, const struct wp_inspection *inspection,
                        unsigned choices)
{
    add_facts(view, inspection);
    note_coverage(view, inspection);
    if (!wp_is_for_people(view->style)) {
        list_all(view, inspection, choices & WP_INSPECT_MIX);
        return;
    }
    size_t count = 0;
    while (count < inspection->count && inspection->rows[count].is_at_hand)
        count++;
    count = count == 0 || choices & WP_INSPECT_EVERY_TARGET ? inspection->count : count;
    if (count == 0)
        return;
    wp_code_causes causes;
    wp_gather_code_causes(inspection, count, &view->doc->arena, &causes);
    /* Causes in the code take more lines, so to fit one screen there are fewer rows and causes. */
    bool is_full = view->is_brief && inspection->coverage.read > 0 && causes.count >= MAX_CAUSES;
    struct wp_view shown = *view;
    shown.max_rows = is_full ? WP_MIN(view->max_rows, KERNELS_BESIDE_CAUSES) : view->max_rows;
    show_kernels(&shown, inspection, count);
    show_findings(view, inspection, causes, is_full ? MAX_CAUSES - 1 : MAX_CAUSES);
}
