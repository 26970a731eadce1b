/* A kernel's instructions in the order of its code, each beside its source line and its stalls. */
#include "report/cells.h"
#include "report/views/hotspots.h"
#include "session/excerpts.h"
#include "tui/profile_screens.h"

enum {
    NUMBERS_WIDTH = 30,
    LEAST_SOURCE_WIDTH = 20,
    MOST_SOURCE_WIDTH = 70,
    HOT_PLACES = 5,
    DEEPEST_DRAWN = 4
};

struct lister {
    const struct wp_making *making;
    const struct wp_excerpt *excerpt;
    size_t source_width;
    double most_heat; /* of an instruction */
};

/* A file is named where it begins, or where its text is missing. */
static const char *source_of(const struct lister *lister, uint32_t number, bool names_file)
{
    struct wp_document *doc = lister->making->doc;
    const struct wp_excerpt_line *line =
        number == WP_NONE ? NULL : &lister->excerpt->lines.items[number];
    if (!line || !line->place.file)
        return NULL;
    struct wp_span code = wp_span_trim(wp_span_of(line->text ? line->text : ""));
    const char *place = names_file || !line->text
                            ? wp_place_text(doc, line->place.file, line->place.number)
                            : wp_doc_printf(doc, "%u", line->place.number);
    return wp_cut_text(doc, wp_doc_printf(doc, "%s %.*s", place, WP_SPAN_ARGS(code)),
                       lister->source_width);
}

/* Gives the share of the time that is stalled and, of samples, the commonest reason. */
static const char *stall_of(struct wp_document *doc, const struct wp_excerpt_weight *weight)
{
    const struct wp_measured *counts = &weight->counts;
    if (!(weight->stalled > 0))
        return NULL;
    enum wp_wave_state commonest = WP_STALL_UNKNOWN;
    for (enum wp_wave_state stall = commonest; stall < WP_WAVE_STATES; stall++)
        commonest = counts->states[stall] > counts->states[commonest] ? stall : commonest;
    return wp_doc_printf(doc, "%3.0f %%%s%s", 100 * weight->stalled / wp_heat(counts),
                         counts->states[commonest] > 0 ? " " : "",
                         counts->states[commonest] > 0 ? wp_stall_names[commonest].words : "");
}

/* No instruction has much of a long kernel's time, so the hottest one fills the bar. */
static const char *bar_of(const struct lister *lister, double heat)
{
    static const char *const bars[] = {NULL, "▌", "█", "█▌", "██", "██▌", "███"};
    return heat > 0 ? bars[lround(fmin(heat / lister->most_heat, 1) * 6)] : NULL;
}

static struct wp_section *start_table(struct wp_document *doc, const char *title)
{
    static const struct wp_column columns[] = {{"", "Share", WP_AS_PERCENT, 0, NULL},
                                               {"", "", WP_AS_TEXT, 0, NULL},
                                               {"", "Stalled", WP_AS_TEXT, 0, NULL},
                                               {"", "Source", WP_AS_TEXT, 0, NULL},
                                               {"", "Instruction", WP_AS_TEXT, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, title);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    return table;
}

static void add_row(const struct lister *lister, struct wp_section *table,
                    const struct wp_excerpt_weight *weight, const char *source, const char *code)
{
    struct wp_document *doc = lister->making->doc;
    double heat = wp_heat(&weight->counts);
    const struct wp_cell cells[] = {
        wp_cell_number_if(heat > 0, 100 * heat / wp_heat(&lister->excerpt->all.counts)),
        wp_cell_text(bar_of(lister, heat)), wp_cell_text(stall_of(doc, weight)),
        wp_cell_text(source), wp_cell_text(code)};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static void add_gap(const struct lister *lister, struct wp_section *table,
                    const struct wp_excerpt_weight *gap)
{
    if (gap->instructions > 0)
        add_row(lister, table, gap, NULL,
                wp_doc_printf(lister->making->doc, "(%u left out)", gap->instructions));
}

/* Draws a line for each loop around the instruction. */
static const char *code_of(const struct lister *lister, const struct wp_excerpt_row *row)
{
    struct wp_buffer text = {0};
    size_t depth = 0;
    for (uint32_t loop = row->loop; loop != WP_NONE;
         loop = lister->excerpt->loops.items[loop].parent)
        depth++;
    wp_buffer_repeat(&text, "│", WP_MIN(depth, DEEPEST_DRAWN));
    wp_buffer_puts(&text, row->text[0] ? row->text : "(not decoded)");
    return wp_doc_take(lister->making->doc, &text);
}

static double heat_of(const struct wp_excerpt *excerpt, size_t row)
{
    return wp_heat(&excerpt->rows.items[row].own.counts);
}

static void view_hottest(const struct lister *lister)
{
    const struct wp_making *making = lister->making;
    const struct wp_excerpt *excerpt = lister->excerpt;
    struct wp_keyed *order = WP_NEW(&making->doc->arena, struct wp_keyed, excerpt->rows.count);
    if (!order || excerpt->basis == WP_OF_CODE || !excerpt->is_in_code_order ||
        excerpt->rows.count <= 3 * (size_t)HOT_PLACES)
        return;
    for (uint32_t r = 0; r < excerpt->rows.count; r++)
        order[r] = (struct wp_keyed){-(int64_t)fmin(heat_of(excerpt, r), (double)WP_LATEST_NS), r};
    making->doc->arena.failed |= !wp_sort_keyed(order, excerpt->rows.count);
    struct wp_section *table = start_table(making->doc, "Hottest; Enter finds one in the code");
    for (size_t i = 0; i < HOT_PLACES && order[i].key < 0; i++) {
        const struct wp_excerpt_row *row = &excerpt->rows.items[order[i].index];
        add_row(lister, table, &row->own, source_of(lister, row->line, false), row->text);
        wp_add_lead(making, table, i,
                    (struct wp_request){.kind = WP_SCREEN_SOURCE,
                                        .subject.kernel = excerpt->name.data,
                                        .item = (size_t)order[i].index + 1});
    }
    wp_hide_empty_columns(table);
}

static void view_code(const struct lister *lister, size_t start)
{
    const struct wp_making *making = lister->making;
    const struct wp_excerpt *excerpt = lister->excerpt;
    struct wp_section *table = start_table(
        making->doc, excerpt->is_in_code_order ? "In the order of the code" : "The hottest first");
    const char *file = NULL;
    for (size_t r = 0; r < excerpt->rows.count; r++) {
        const struct wp_excerpt_row *row = &excerpt->rows.items[r];
        const char *own_file =
            row->line == WP_NONE ? NULL : excerpt->lines.items[row->line].place.file;
        bool is_new_line = r == 0 || r == start || row->line != row[-1].line;
        add_gap(lister, table, &row->left_out_before);
        if (row->function)
            add_row(lister, table, &(struct wp_excerpt_weight){0}, NULL,
                    wp_doc_printf(making->doc, "%.200s:", row->function));
        if (r == start)
            making->filling->start = (struct wp_row_place){table, table->rows.count};
        /* A wait leads to the access that it most likely stalls for. */
        if (row->awaited_count > 0 && row->awaited[0] != WP_NONE)
            wp_add_lead(making, table, table->rows.count,
                        (struct wp_request){.kind = WP_SCREEN_SOURCE,
                                            .subject.kernel = excerpt->name.data,
                                            .item = (size_t)row->awaited[0] + 1});
        add_row(lister, table, &row->own,
                is_new_line ? source_of(lister, row->line,
                                        own_file && !(file && wp_text_equal(own_file, file)))
                            : NULL,
                code_of(lister, row));
        file = own_file ? own_file : file;
    }
    add_gap(lister, table, &excerpt->left_out_at_end);
    wp_hide_empty_columns(table);
}

static const struct wp_excerpt_mark *mark_of(const struct wp_excerpt *excerpt,
                                             const struct wp_finding *finding)
{
    for (size_t m = 0; m < excerpt->marks.count; m++)
        if (excerpt->marks.items[m].finding == finding)
            return &excerpt->marks.items[m];
    return NULL;
}

static void view_excerpt(const struct wp_making *making, const struct wp_excerpt *excerpt)
{
    static const char *const bases[] = {[WP_OF_TRACE] = "of the cycles in the thread trace",
                                        [WP_OF_SAMPLES] = "of the PC samples",
                                        [WP_OF_CODE] = NULL};
    struct wp_document *doc = making->doc;
    const struct wp_excerpt_mark *mark = mark_of(excerpt, making->request->finding);
    size_t half = (WP_MAX(making->style.width, NUMBERS_WIDTH) - NUMBERS_WIDTH) / 2;
    struct lister lister = {making, excerpt,
                            WP_MIN(WP_MAX(half, LEAST_SOURCE_WIDTH), MOST_SOURCE_WIDTH), 0};
    for (size_t r = 0; r < excerpt->rows.count; r++)
        lister.most_heat = fmax(lister.most_heat, heat_of(excerpt, r));
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL);
    wp_doc_fact(doc, facts, (struct wp_column){"", "Kernel", .quantity = WP_AS_KERNEL},
                wp_cell_of_name(doc, excerpt->name));
    wp_doc_line(doc, facts, "Share", bases[excerpt->basis]);
    making->filling->title = wp_doc_printf(doc, "Source of #%u", excerpt->number);
    making->filling->follows_width = true;
    view_hottest(&lister);
    view_code(&lister, mark ? mark->row : making->request->item - 1);
}

static void list_excerpts(const struct wp_making *making, const struct wp_excerpts *excerpts)
{
    static const struct wp_column columns[] = {{"", "#", WP_AS_ID, WP_COLUMN_KERNEL_INDEX, NULL},
                                               {"", "Samples", WP_AS_COUNT, 0, NULL},
                                               {"", "Traced cycles", WP_AS_COUNT, 0, NULL},
                                               {"", "Stalled", WP_AS_TEXT, 0, NULL},
                                               {"", "Kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = making->doc;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, "Enter opens a kernel's source");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t e = 0; e < excerpts->list.count; e++) {
        const struct wp_excerpt *excerpt = &excerpts->list.items[e];
        double heat = wp_heat(&excerpt->all.counts);
        const struct wp_cell cells[] = {wp_cell_number(excerpt->number),
                                        wp_cell_number_if(excerpt->basis == WP_OF_SAMPLES, heat),
                                        wp_cell_number_if(excerpt->basis == WP_OF_TRACE, heat),
                                        wp_cell_text(stall_of(doc, &excerpt->all)),
                                        wp_cell_of_name(doc, excerpt->name)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        wp_add_lead(making, table, e,
                    (struct wp_request){.kind = WP_SCREEN_SOURCE,
                                        .subject.kernel = excerpt->name.data,
                                        .excerpt = e + 1});
    }
    wp_hide_empty_columns(table);
    if (excerpts->left_out > 0)
        table->footer = wp_doc_printf(doc, "and %zu more; -k chooses", excerpts->left_out);
}

/* A kernel with both a trace and samples has two. The request then tells which. */
static const struct wp_excerpt *chosen_excerpt(const struct wp_excerpts *excerpts,
                                               const struct wp_request *request)
{
    const struct wp_excerpt *chosen = NULL;
    if (request->excerpt > 0)
        return &excerpts->list.items[request->excerpt - 1];
    for (size_t e = excerpts->list.count; e-- > 0;) {
        const struct wp_excerpt *excerpt = &excerpts->list.items[e];
        if (mark_of(excerpt, request->finding))
            return excerpt;
        if (request->subject.kernel ? wp_span_is(excerpt->name, request->subject.kernel)
                                    : excerpts->list.count == 1)
            chosen = excerpt;
    }
    return chosen;
}

wp_status wp_make_source(const struct wp_making *making, struct wp_session *session,
                         struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    const struct wp_diagnosis *diagnosis;
    struct wp_excerpts excerpts;
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    WP_TRY(wp_session_excerpts(session, &doc->arena, &excerpts, err));
    if (!excerpts.list.items)
        return wp_fail(err, WP_ERR_EMPTY, "No kernel's instructions are at hand.");
    const struct wp_excerpt *excerpt = chosen_excerpt(&excerpts, making->request);
    if (!excerpt && making->request->subject.kernel)
        return wp_fail(err, WP_ERR_EMPTY, "This kernel's instructions are not at hand.");
    if (excerpt)
        view_excerpt(making, excerpt);
    else
        list_excerpts(making, &excerpts);
    for (size_t i = 0; excerpt && i < making->filling->leads.count; i++)
        making->filling->leads.items[i].to.excerpt = (size_t)(excerpt - excerpts.list.items) + 1;
    if (diagnosis->hotspots)
        wp_note_hotspot_limits(&(struct wp_view){doc, .style = &making->style},
                               diagnosis->hotspots);
    wp_view_notes(doc, doc->last);
    return WP_OK;
}
