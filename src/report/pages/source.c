#include "report/pages/source.h"

#include <inttypes.h>

#include "report/cells.h"
#include "report/number_format.h"
#include "report/sentences.h"
#include "report/views/hotspots.h"
#include "report/views/hotspots/traced.h"

static const char *const BASES[] = {
    [WP_OF_TRACE] = "Thread trace", [WP_OF_SAMPLES] = "PC samples", [WP_OF_CODE] = "Code for "};

static const char *const KINDS[WP_INST_CLASSES] = {
    [WP_INST_VALU] = "vector arithmetic",
    [WP_INST_TRANSCENDENTAL] = "transcendental function",
    [WP_INST_SALU] = "scalar arithmetic, once for the wave",
    [WP_INST_MATRIX] = "matrix instruction (CUDA: tensor core)",
    [WP_INST_LOAD] = "load; its time in memory shows at its wait",
    [WP_INST_STORE] = "store",
    [WP_INST_ATOMIC] = "atomic",
    [WP_INST_SCALAR_LOAD] = "scalar load, once for the wave",
    [WP_INST_LDS] = "LDS access (CUDA: shared memory)",
    [WP_INST_SHUFFLE] = "shuffle between lanes",
    [WP_INST_SCRATCH] = "scratch access (CUDA: local memory)",
    [WP_INST_WAIT] = "wait for earlier instructions",
    [WP_INST_BARRIER] = "barrier (CUDA: __syncthreads)",
    [WP_INST_BRANCH] = "branch",
    [WP_INST_NOP] = "no-op or hint",
    [WP_INST_MESSAGE] = "message, or the end of the wave"};

struct sheet {
    const struct wp_view *view;
    struct wp_document *doc;
    const struct wp_excerpt *excerpt;
};

static const char *count_text(const struct sheet *sheet, double count)
{
    return wp_doc_number(sheet->doc, sheet->view->style, WP_AS_COUNT, round(count), NULL);
}

static const char *counted(const struct sheet *sheet, double count, const char *one,
                           const char *many)
{
    return wp_doc_printf(sheet->doc, "%s %s", count_text(sheet, count),
                         round(count) == 1 ? one : many);
}

/* Further digits would only make the file larger. */
static struct wp_cell share_cell(const struct sheet *sheet, double heat)
{
    double all = wp_heat(&sheet->excerpt->all.counts);
    return wp_cell_number_if(heat > 0, round(1e7 * heat / all) / 1e5);
}

static const char *share_text(const struct sheet *sheet, double heat)
{
    return wp_doc_printf(sheet->doc, "%s of the kernel's %s",
                         wp_doc_number(sheet->doc, sheet->view->style, WP_AS_PERCENT,
                                       100 * heat / wp_heat(&sheet->excerpt->all.counts), NULL),
                         sheet->excerpt->basis == WP_OF_TRACE ? "cycles" : "samples");
}

static bool tells_stalls(const struct wp_excerpt *excerpt)
{
    return excerpt->basis == WP_OF_TRACE || wp_stochastic_samples(&excerpt->all.counts) > 0;
}

/* Host-trap samples do not say whether a wave stalled, so all of them shade their row. */
static struct wp_cell shade_cell(const struct sheet *sheet, const struct wp_excerpt_weight *weight)
{
    return share_cell(sheet,
                      tells_stalls(sheet->excerpt) ? weight->stalled : wp_heat(&weight->counts));
}

static void describe_samples(const struct sheet *sheet, const struct wp_measured *counts,
                             struct wp_buffer *text)
{
    const char *stalls = wp_describe_stalls(sheet->view, counts);
    wp_buffer_printf(text, " (%s)", count_text(sheet, counts->samples));
    if (stalls)
        wp_buffer_printf(text, ". Stalled by: %s", stalls);
    if (counts->masked > 0)
        wp_buffer_printf(text, ". %.0f", wp_active_lanes(counts));
    if (counts->masked > 0 && sheet->excerpt->wave_size > 0)
        wp_buffer_printf(text, " of %u", sheet->excerpt->wave_size);
    wp_buffer_puts(text, counts->masked > 0 ? " lanes active" : "");
}

static const char *describe_weight(const struct sheet *sheet,
                                   const struct wp_excerpt_weight *weight)
{
    const struct wp_measured *counts = &weight->counts;
    double heat = wp_heat(counts);
    if (sheet->excerpt->basis == WP_OF_CODE || weight->instructions == 0)
        return NULL;
    if (heat == 0)
        return sheet->excerpt->basis == WP_OF_SAMPLES ? "No sample fell here."
               : counts->hits > 0                     ? "It took no cycles of its own."
                                                      : "No traced wave ran this.";
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, share_text(sheet, heat));
    if (sheet->excerpt->basis == WP_OF_SAMPLES)
        describe_samples(sheet, counts, &text);
    else if (weight->instructions == 1 && counts->hits > 0)
        wp_buffer_printf(&text, ". Ran %s, for %s each: %s stalled, %s idle before it",
                         counted(sheet, counts->hits, "time", "times"),
                         counted(sheet, heat / counts->hits, "cycle", "cycles"),
                         count_text(sheet, weight->stalled / counts->hits),
                         count_text(sheet, counts->idle_cycles / counts->hits));
    else
        wp_buffer_printf(&text, "; %.0f %% of that is stalled", 100 * weight->stalled / heat);
    wp_buffer_putc(&text, '.');
    return wp_doc_take(sheet->doc, &text);
}

static const char *describe_gap(const struct sheet *sheet, const struct wp_excerpt_weight *gap)
{
    double heat = wp_heat(&gap->counts);
    if (gap->instructions == 0)
        return NULL;
    return wp_doc_printf(sheet->doc, "%s left out%s%s",
                         counted(sheet, gap->instructions, "instruction", "instructions"),
                         heat > 0 ? ", with " : "", heat > 0 ? share_text(sheet, heat) : "");
}

static const char *describe_lead(const struct sheet *sheet, const struct wp_excerpt_row *row)
{
    if (isnan(row->lead_instructions))
        return NULL;
    if (round(row->lead_instructions) == 0)
        return "issued just before";
    return wp_doc_printf(sheet->doc, "issued %s%s earlier",
                         counted(sheet, row->lead_instructions, "instruction", "instructions"),
                         row->lead_cycles >= 1
                             ? wp_doc_printf(sheet->doc, " (about %s)",
                                             counted(sheet, row->lead_cycles, "cycle", "cycles"))
                             : "");
}

/* The script takes numbers and texts as they come, so a column needs only its key. */
struct field {
    const char *key;
    enum wp_quantity quantity;
    struct wp_cell cell;
};

static struct field text_field(const char *key, const char *text)
{
    return (struct field){key, WP_AS_TEXT, wp_cell_text(text)};
}

static struct field index_field(const char *key, uint32_t index)
{
    return (struct field){key, WP_AS_ID, wp_cell_of_uint(index)};
}

static struct wp_row *add_fields(struct wp_document *doc, struct wp_section *table,
                                 const struct field *fields, size_t count)
{
    for (size_t i = 0; table->rows.count == 0 && i < count; i++)
        wp_doc_column(doc, table,
                      (struct wp_column){fields[i].key, "", fields[i].quantity, 0, NULL});
    struct wp_row *row = wp_doc_row(doc, table);
    for (size_t i = 0, at = 0; i < count; i++)
        wp_doc_put(doc, table, &at, fields[i].cell);
    return row;
}

static const char *line_label(const struct sheet *sheet, uint32_t line)
{
    if (line == WP_NONE)
        return NULL;
    struct wp_line place = sheet->excerpt->lines.items[line].place;
    return wp_place_text(sheet->doc, place.file, place.number);
}

static void add_lines(const struct sheet *sheet)
{
    struct wp_section *table = wp_doc_section(sheet->doc, WP_SECTION_TABLE, "lines", NULL);
    for (uint32_t i = 0; i < sheet->excerpt->lines.count; i++) {
        const struct wp_excerpt_line *line = &sheet->excerpt->lines.items[i];
        const struct field fields[] = {
            text_field("file", line->place.file),
            index_field("number", line->place.number),
            text_field("text", line->text),
            index_field("found", line->text ? 1 : 0),
            index_field("instructions", line->weight.instructions),
            {"share", WP_AS_PERCENT, share_cell(sheet, wp_heat(&line->weight.counts))},
            {"shade", WP_AS_PERCENT, shade_cell(sheet, &line->weight)},
            text_field("figures", describe_weight(sheet, &line->weight))};
        (void)add_fields(sheet->doc, table, fields, WP_COUNT(fields));
    }
}

static struct wp_cell offset_cell(struct wp_document *doc, uint64_t offset)
{
    if (offset == WP_NO_OFFSET)
        return wp_cell_text(NULL);
    return wp_cell_text(wp_doc_printf(doc, "0x%" PRIx64, offset));
}

static const char *awaited_text(struct wp_document *doc, const struct wp_excerpt_row *row)
{
    struct wp_buffer text = {0};
    for (uint32_t i = 0; i < row->awaited_count; i++)
        wp_buffer_printf(&text, "%s%u", i > 0 ? " " : "", row->awaited[i]);
    return row->awaited_count > 0 ? wp_doc_take(doc, &text) : NULL;
}

static void add_instructions(const struct sheet *sheet)
{
    struct wp_document *doc = sheet->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "instructions", NULL);
    table->footer = describe_gap(sheet, &sheet->excerpt->left_out_at_end);
    if (!sheet->excerpt->is_in_code_order)
        table->caption = "Only sampled instructions, the hottest first: CSV has no offsets. With "
                         "rocprofv3's JSON and `--binary`, the page has their order and the loops.";
    else if (!sheet->excerpt->is_whole)
        table->caption = "Only measured instructions; `--binary FILE` adds the rest and the loops.";
    for (size_t i = 0; i < sheet->excerpt->rows.count; i++) {
        const struct wp_excerpt_row *row = &sheet->excerpt->rows.items[i];
        const struct field fields[] = {
            {"offset", WP_AS_TEXT, offset_cell(doc, row->offset)},
            text_field("text", row->text[0] ? row->text : "(not decoded)"),
            text_field("kind", KINDS[row->class]),
            text_field("function", row->function),
            text_field("inlined",
                       wp_place_text(doc, row->inlined_from.file, row->inlined_from.number)),
            index_field("line", row->line),
            index_field("loop", row->loop),
            index_field("target", row->target),
            {"share", WP_AS_PERCENT, share_cell(sheet, wp_heat(&row->own.counts))},
            {"shade", WP_AS_PERCENT, shade_cell(sheet, &row->own)},
            text_field("figures", describe_weight(sheet, &row->own)),
            text_field("gap", describe_gap(sheet, &row->left_out_before)),
            text_field("awaited", awaited_text(doc, row)),
            index_field("more_awaited", row->more_awaited > 0 ? row->more_awaited : WP_NONE),
            text_field("lead", describe_lead(sheet, row))};
        (void)add_fields(doc, table, fields, WP_COUNT(fields));
    }
}

static void add_loops(const struct sheet *sheet)
{
    struct wp_section *table = wp_doc_section(sheet->doc, WP_SECTION_TABLE, "loops", NULL);
    for (size_t i = 0; i < sheet->excerpt->loops.count; i++) {
        const struct wp_excerpt_loop *loop = &sheet->excerpt->loops.items[i];
        struct wp_buffer text = {0};
        wp_buffer_puts(&text, counted(sheet, loop->instructions, "instruction", "instructions"));
        if (!isnan(loop->trips))
            wp_buffer_join(&text, ", ", counted(sheet, loop->trips, "trip", "trips"));
        if (loop->heat > 0)
            wp_buffer_join(&text, ", ", share_text(sheet, loop->heat));
        const struct field fields[] = {index_field("parent", loop->parent),
                                       index_field("line", loop->line),
                                       index_field("hot", loop->is_hot ? 1 : 0),
                                       {"share", WP_AS_PERCENT, share_cell(sheet, loop->heat)},
                                       text_field("figures", wp_doc_take(sheet->doc, &text))};
        (void)add_fields(sheet->doc, table, fields, WP_COUNT(fields));
    }
}

/* Gives the keys of the address that picks a mark; NULL if the page has no place for it. */
static const char *keys_of_mark(const struct sheet *sheet, const struct wp_excerpt_mark *mark)
{
    if (mark->row == WP_NONE)
        return mark->line == WP_NONE ? NULL
                                     : wp_doc_printf(sheet->doc, "line=%u&", mark->place.number);
    uint64_t offset = sheet->excerpt->rows.items[mark->row].offset;
    return offset == WP_NO_OFFSET ? wp_doc_printf(sheet->doc, "row=%u&", mark->row)
                                  : wp_doc_printf(sheet->doc, "offset=0x%" PRIx64 "&", offset);
}

static void add_marks(const struct sheet *sheet)
{
    struct wp_section *table = wp_doc_section(sheet->doc, WP_SECTION_TABLE, "marks", NULL);
    struct wp_wording wording = wp_doc_wording(sheet->doc, sheet->view->style);
    for (size_t i = 0; i < sheet->excerpt->marks.count; i++) {
        const struct wp_excerpt_mark *mark = &sheet->excerpt->marks.items[i];
        const struct field fields[] = {
            text_field("rule", mark->finding->rule->id),
            text_field("evidence", wp_evidence_text(wording, mark->finding)),
            index_field("instruction", mark->row), index_field("line", mark->line),
            text_field("keys", keys_of_mark(sheet, mark))};
        add_fields(sheet->doc, table, fields, WP_COUNT(fields))->finding = mark->finding;
    }
}

/* Tells the pages of one kernel apart. */
static const char *name_basis(const struct sheet *sheet)
{
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, BASES[sheet->excerpt->basis]);
    if (sheet->excerpt->basis == WP_OF_TRACE)
        wp_name_traced_dispatches(&text, sheet->excerpt->hot);
    if (sheet->excerpt->basis == WP_OF_CODE)
        wp_buffer_puts(&text, sheet->excerpt->target);
    return wp_doc_take(sheet->doc, &text);
}

static const char *describe_basis(const struct sheet *sheet)
{
    const struct wp_excerpt *excerpt = sheet->excerpt;
    double samples = excerpt->all.counts.samples;
    if (excerpt->basis == WP_OF_TRACE)
        return wp_doc_printf(sheet->doc, "%s. Shares are of the traced waves' cycles.",
                             name_basis(sheet));
    if (excerpt->basis == WP_OF_CODE)
        return wp_doc_printf(
            sheet->doc,
            "%s. Nothing is shaded, since that takes a thread trace or PC samples. "
            "`waveprof profile --thread-trace -- APP` shows where it stalls.",
            name_basis(sheet));
    return wp_doc_printf(sheet->doc, "%s%s.%s", counted(sheet, samples, "PC sample", "PC samples"),
                         samples < WP_ENOUGH_SAMPLES ? ", too few to trust" : "",
                         tells_stalls(excerpt) ? "" : " Host-trap samples do not tell stalls.");
}

static const char *describe_limit(const struct sheet *sheet)
{
    const struct wp_excerpt *excerpt = sheet->excerpt;
    bool is_measured = excerpt->basis != WP_OF_CODE;
    if (excerpt->left_out.instructions == 0)
        return NULL;
    return wp_doc_printf(sheet->doc, "%s; `waveprof %s -k %u %s` lists all.",
                         describe_gap(sheet, &excerpt->left_out),
                         is_measured ? "hotspots PATH" : "inspect PATH", excerpt->number,
                         is_measured ? "--format md" : "--isa");
}

static const char *page_id(const struct sheet *sheet)
{
    const struct wp_excerpt *excerpt = sheet->excerpt;
    return excerpt->ordinal == 0
               ? wp_doc_printf(sheet->doc, "%u", excerpt->number)
               : wp_doc_printf(sheet->doc, "%u.%u", excerpt->number, excerpt->ordinal + 1);
}

static void add_page(const struct sheet *sheet)
{
    const struct wp_excerpt *excerpt = sheet->excerpt;
    struct wp_section *page = wp_start_page(sheet->doc, "source", "Source");
    const char *rest = excerpt->basis == WP_OF_TRACE ? "executing or idle" : "issued";
    const char *shade = tells_stalls(excerpt) ? "stalled" : "samples";
    const struct field fields[] = {
        {"kernel", WP_AS_KERNEL, wp_cell_of_name(sheet->doc, excerpt->name)},
        index_field("number", excerpt->number),
        text_field("from", name_basis(sheet)),
        text_field("basis", describe_basis(sheet)),
        text_field("shade", excerpt->basis == WP_OF_CODE ? NULL : shade),
        text_field("rest", tells_stalls(excerpt) ? rest : NULL)};
    page->id = page_id(sheet);
    page->caption = describe_limit(sheet);
    (void)add_fields(sheet->doc, page, fields, WP_COUNT(fields));
    add_lines(sheet);
    add_instructions(sheet);
    add_loops(sheet);
    add_marks(sheet);
}

static void add_to_list(const struct sheet *sheet, struct wp_section *table)
{
    const struct wp_excerpt *excerpt = sheet->excerpt;
    uint32_t hottest = WP_NONE;
    double max_heat = 0;
    for (uint32_t i = 0; i < excerpt->lines.count; i++) {
        double heat = wp_heat(&excerpt->lines.items[i].weight.counts);
        hottest = heat > max_heat ? i : hottest;
        max_heat = fmax(max_heat, heat);
    }
    const struct wp_cell cells[] = {
        wp_cell_number(excerpt->number),
        wp_cell_of_name(sheet->doc, excerpt->name),
        wp_cell_text(name_basis(sheet)),
        wp_cell_number(excerpt->all.instructions),
        wp_cell_text(line_label(sheet, hottest)),
        wp_cell_text(excerpt->marks.count > 0 ? excerpt->marks.items->finding->rule->id : NULL)};
    const char *address = wp_doc_printf(sheet->doc, "#source/%s", page_id(sheet));
    wp_doc_cells(sheet->doc, table, cells, WP_COUNT(cells))->id = address;
}

void wp_view_source_pages(const struct wp_view *view, const struct wp_excerpts *excerpts)
{
    static const struct wp_column columns[] = {
        {"number", "#", WP_AS_ID, 0, NULL},
        {"kernel", "Kernel", WP_AS_KERNEL, 0, NULL},
        {"basis", "Shows", WP_AS_TEXT, 0, NULL},
        {"instructions", "Instructions", WP_AS_COUNT, 0, NULL},
        {"line", "Hottest line", WP_AS_TEXT, 0, NULL},
        {"finding", "First finding", WP_AS_TEXT, 0, NULL}};
    struct wp_document *doc = view->doc;
    if (excerpts->list.count == 0)
        return;
    (void)wp_start_page(doc, "source", "Source");
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "sources", "Source beside instructions");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    if (excerpts->left_out > 0)
        table->footer =
            wp_doc_printf(doc, "and %zu more; `-k N` reports on any kernel", excerpts->left_out);
    for (size_t e = 0; e < excerpts->list.count; e++)
        add_to_list(&(struct sheet){view, doc, &excerpts->list.items[e]}, table);
    wp_hide_empty_columns(table);
    for (size_t e = 0; e < excerpts->list.count; e++)
        add_page(&(struct sheet){view, doc, &excerpts->list.items[e]});
}

static const char *address_of_row(const struct sheet *sheet, const struct wp_row *row)
{
    const char *keys = NULL;
    for (size_t i = 0; row->finding && !keys && i < sheet->excerpt->marks.count; i++)
        if (sheet->excerpt->marks.items[i].finding->rule == row->finding->rule)
            keys = keys_of_mark(sheet, &sheet->excerpt->marks.items[i]);
    return wp_doc_printf(sheet->doc, "#source/%s%s%.*s", page_id(sheet), keys ? "?" : "",
                         keys ? (int)strlen(keys) - 1 : 0, keys ? keys : "");
}

static const char *address_among(const struct wp_view *view, const struct wp_excerpts *excerpts,
                                 const struct wp_row *row)
{
    for (size_t e = 0; e < excerpts->list.count; e++) {
        const struct wp_excerpt *excerpt = &excerpts->list.items[e];
        if (wp_span_is(excerpt->name, row->kernel) && strcmp(excerpt->target, row->id) == 0)
            return address_of_row(&(struct sheet){view, view->doc, excerpt}, row);
    }
    return NULL;
}

void wp_link_rows_to_source(const struct wp_view *view, const struct wp_excerpts *excerpts)
{
    for (struct wp_section *section = view->doc->first; section; section = section->next)
        for (size_t r = 0; r < section->rows.count; r++) {
            struct wp_row *row = &section->rows.items[r];
            row->id = row->kernel && row->id ? address_among(view, excerpts, row) : NULL;
        }
}
