#include "report/views/hotspots/traced.h"

#include <inttypes.h>

#include "report/cells.h"
#include "report/number_format.h"
#include "report/views/finding_location.h"
#include "report/views/hotspots/tables.h"

enum {
    MAX_NAMED_DISPATCHES = 4,
    MAX_CLASSES = 5,
    ROWS_OF_ONE_SCREEN = 10,
    MAX_LOOPS_OR_WAITS = 5, /* unless more rows than those are asked for */
    MIN_CLASS_PERCENT = 3,
    MIN_COSTLY_PERCENT = 1
};

struct shown {
    const struct wp_view *view;
    struct wp_document *doc;
    const struct wp_listing *listing;
    const struct wp_hot_kernel *kernel;
    bool has_lines;
};

static struct shown shown_of(const struct wp_view *view, const struct wp_hotspots *hotspots,
                             const struct wp_hot_kernel *kernel)
{
    return (struct shown){view, view->doc, &hotspots->listing, kernel,
                          kernel->line_count > 1 || kernel->lines->file};
}

static const char *count_text(const struct wp_view *view, double count)
{
    return wp_doc_number(view->doc, view->style, WP_AS_COUNT, round(count), NULL);
}

static double percent_of(const struct shown *shown, double cycles)
{
    return cycles > 0 ? 100 * cycles / wp_traced_cycles(&shown->kernel->counts) : 0;
}

static struct wp_cell share_cell(const struct shown *shown, const struct wp_measured *counts)
{
    return wp_cell_number(percent_of(shown, wp_traced_cycles(counts)));
}

static struct wp_cell mean_cell(double sum, double count)
{
    return wp_cell_number(count > 0 ? round(sum / count) : NAN);
}

static const char *offset_text(struct wp_document *doc, uint64_t offset)
{
    return wp_doc_printf(doc, "0x%" PRIx64, offset);
}

/* Names the line of an instruction, or else its offset. */
static const char *place_of(const struct shown *shown, const struct wp_hot_instruction *instruction)
{
    const char *label = wp_line_label(shown->doc, instruction->line);
    return label ? label : offset_text(shown->doc, instruction->offset);
}

void wp_name_traced_dispatches(struct wp_buffer *text, const struct wp_hot_kernel *kernel)
{
    size_t count = kernel->dispatch_ids.count;
    bool are_named = count <= MAX_NAMED_DISPATCHES;
    for (size_t i = 0; i < count; i++)
        are_named &= kernel->dispatch_ids.items[i] != WP_NO_ID;
    if (!are_named && count > 1)
        wp_buffer_printf(text, ", from %zu dispatches", count);
    for (size_t i = 0; are_named && i < count; i++)
        wp_buffer_printf(text, "%s%" PRIu64,
                         i > 0 ? ", " : wp_plural(count, ", from dispatch ", ", from dispatches "),
                         kernel->dispatch_ids.items[i]);
}

static const char *describe_waves(const struct shown *shown)
{
    const struct wp_hot_kernel *kernel = shown->kernel;
    double waves = kernel->wave_count > 0 ? kernel->wave_count : 1;
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, kernel->wave_count > 0 ? count_text(shown->view, waves) : "some");
    wp_name_traced_dispatches(&text, kernel);
    wp_buffer_printf(&text, "; %s %s instructions in %s cycles",
                     kernel->wave_count > 0 ? "each runs" : "together they run",
                     count_text(shown->view, kernel->counts.hits / waves),
                     count_text(shown->view, wp_traced_cycles(&kernel->counts) / waves));
    if (kernel->waves.simd_cycles > 0)
        wp_buffer_printf(&text, "; %.1f at a time on a SIMD",
                         kernel->waves.cycles / kernel->waves.simd_cycles);
    return wp_doc_take(shown->doc, &text);
}

/* Names the largest of some parts with their shares of all. It uses the parts up. */
static const char *describe_parts(struct wp_document *doc, double *parts, const char *const *names,
                                  size_t count, double min_percent)
{
    struct wp_buffer text = {0};
    double all = 0;
    for (size_t i = 0; i < count; i++)
        all += parts[i];
    for (size_t named = 0; named < MAX_CLASSES; named++) {
        size_t largest = 0;
        for (size_t i = 1; i < count; i++)
            largest = parts[i] > parts[largest] ? i : largest;
        if (!(100 * parts[largest] / all >= min_percent))
            break;
        wp_buffer_printf(&text, "%s%s %.0f %%", named > 0 ? ", " : "", names[largest],
                         100 * parts[largest] / all);
        parts[largest] = 0;
    }
    return text.size || text.failed ? wp_doc_take(doc, &text) : NULL;
}

static const char *describe_states(const struct shown *shown)
{
    static const char *const names[WP_TRACED_STATES] = {"idle", "executing", "waiting", "stalled"};
    double parts[WP_TRACED_STATES];
    memcpy(parts, shown->kernel->state_cycles, sizeof parts);
    return describe_parts(shown->doc, parts, names, WP_TRACED_STATES, 0.5);
}

const char *const wp_cycle_kind_names[WP_CYCLE_KINDS] = {
    [WP_INST_OTHER] = "other instructions",
    [WP_INST_VALU] = "vector ALU",
    [WP_INST_TRANSCENDENTAL] = "transcendentals",
    [WP_INST_SALU] = "scalar ALU",
    [WP_INST_MATRIX] = "matrix instructions",
    [WP_INST_LOAD] = "issuing loads",
    [WP_INST_STORE] = "issuing stores",
    [WP_INST_ATOMIC] = "issuing atomics",
    [WP_INST_SCALAR_LOAD] = "scalar loads",
    [WP_INST_LDS] = "LDS instructions",
    [WP_INST_SHUFFLE] = "shuffles",
    [WP_INST_SCRATCH] = "scratch",
    [WP_INST_WAIT] = "other waits",
    [WP_INST_BARRIER] = "barriers",
    [WP_INST_BRANCH] = "branches",
    [WP_INST_NOP] = "no-ops",
    [WP_INST_MESSAGE] = "ending the wave",
    [WP_INST_CLASSES + WP_WAITS_FOR_LDS] = "waits for LDS",
    [WP_INST_CLASSES + WP_WAITS_FOR_SCALAR] = "waits for scalar loads",
    [WP_INST_CLASSES + WP_WAITS_FOR_STORE] = "waits for stores",
    [WP_INST_CLASSES + WP_WAITS_FOR_LOAD] = "waits for loads"};

static const char *describe_classes(const struct shown *shown)
{
    double parts[WP_CYCLE_KINDS];
    wp_cycles_by_kind(shown->kernel, parts);
    return describe_parts(shown->doc, parts, wp_cycle_kind_names, WP_CYCLE_KINDS,
                          MIN_CLASS_PERCENT);
}

static void view_facts(const struct shown *shown, const char *title)
{
    struct wp_section *facts = wp_doc_section(shown->doc, WP_SECTION_FACTS, "hotspots", title);
    wp_doc_line(shown->doc, facts, "Waves", describe_waves(shown));
    wp_doc_line(shown->doc, facts, "States", describe_states(shown));
    wp_doc_line(shown->doc, facts, "Cycles", describe_classes(shown));
}

/* Returns how many of the loops or the waits may be shown, and the least share that they need. */
static size_t limit_side_table(const struct wp_view *view, size_t count, double *min_percent)
{
    *min_percent = view->max_rows > 0 ? MIN_COSTLY_PERCENT : 0;
    return view->max_rows > 0 && view->max_rows <= ROWS_OF_ONE_SCREEN
               ? WP_MIN(wp_rows_shown(view, count), MAX_LOOPS_OR_WAITS)
               : wp_rows_shown(view, count);
}

static const char *name_loop(const struct shown *shown, const struct wp_loop *loop)
{
    return wp_place_text(shown->doc, loop->line.file, loop->line.number);
}

static void view_loops(const struct shown *shown)
{
    struct wp_document *doc = shown->doc;
    const struct wp_hot_kernel *kernel = shown->kernel;
    const struct wp_instruction *rows = shown->listing->rows.items;
    const struct wp_offer offers[] = {
        {{"", "Share", WP_AS_SHARE, 0, NULL}, true},
        {{"", "Trips", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Cycles a turn", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Instructions a turn", WP_AS_COUNT, WP_OPTIONAL, NULL}, true},
        {{"", "Depth", WP_AS_COUNT, WP_OPTIONAL, NULL}, kernel->loop_count > 1},
        {{"", "Loop", WP_AS_TEXT, 0, NULL}, shown->has_lines},
        {{"", shown->has_lines ? "Offsets" : "Loop", WP_AS_TEXT, shown->has_lines ? WP_OPTIONAL : 0,
          NULL},
         true}};
    double min_percent;
    size_t count = limit_side_table(shown->view, kernel->loop_count, &min_percent);
    struct wp_section *table = NULL;
    for (const struct wp_hot_loop *hot = kernel->loops;
         hot < kernel->loops + count && percent_of(shown, wp_heat(&hot->counts)) >= min_percent;
         hot++) {
        const struct wp_loop *loop = hot->loop;
        const struct wp_cell cells[] = {
            share_cell(shown, &hot->counts),
            mean_cell(loop->trips, 1),
            mean_cell(wp_traced_cycles(&hot->counts), loop->turns),
            mean_cell(hot->counts.hits, loop->turns),
            wp_cell_number(loop->depth),
            wp_cell_text(name_loop(shown, loop)),
            wp_cell_text(wp_doc_printf(doc, "0x%" PRIx64 "-0x%" PRIx64,
                                       rows[loop->first_row].offset, rows[loop->last_row].offset))};
        table = table ? table : wp_start_offers(doc, offers, WP_COUNT(offers));
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
}

static void view_lines(const struct shown *shown)
{
    enum {
        NUMBERS_WIDTH = 34
    };
    struct wp_document *doc = shown->doc;
    const struct wp_hot_kernel *kernel = shown->kernel;
    size_t count = wp_rows_shown(shown->view, kernel->line_count);
    struct wp_line_extent extent = wp_line_extent(doc, kernel->lines, count);
    bool has_counts = !extent.has_source || shown->view->style->format != WP_FORMAT_TEXT;
    const struct wp_offer offers[] = {{{"", "Share", WP_AS_SHARE, 0, NULL}, true},
                                      {{"", "Hits", WP_AS_COUNT, WP_OPTIONAL, NULL}, has_counts},
                                      {{"", "Cycles", WP_AS_COUNT, WP_OPTIONAL, NULL}, has_counts},
                                      {{"", "Stalled", WP_AS_PERCENT, 0, NULL}, true},
                                      {{"", "Line", WP_AS_TEXT, 0, NULL}, true},
                                      {{"", "Source", WP_AS_CODE, 0, NULL}, extent.has_source}};
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    for (const struct wp_hot_line *line = kernel->lines; line < kernel->lines + count; line++) {
        double cycles = wp_traced_cycles(&line->counts);
        const struct wp_cell cells[] = {
            share_cell(shown, &line->counts),
            wp_cell_number(line->counts.hits),
            wp_cell_number(cycles),
            wp_cell_number(100 * line->counts.stall_cycles / cycles),
            wp_cell_text(line->file ? wp_line_label(doc, line) : "(no line)"),
            wp_cell_text(
                wp_shortened_code(shown->view, line->source, NUMBERS_WIDTH + extent.widest_label))};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
}

static void view_instructions(const struct shown *shown, bool is_in_code_order)
{
    enum {
        NUMBERS_WIDTH = 44
    };
    struct wp_document *doc = shown->doc;
    const struct wp_view *view = shown->view;
    size_t count = wp_rows_shown(view, shown->kernel->instruction_count);
    const struct wp_hot_instruction **order =
        wp_order_instructions(doc, shown->kernel, count, is_in_code_order);
    size_t widest = 0;
    for (size_t i = 0; order && view->is_brief && i < count; i++)
        widest = WP_MAX(widest, strlen(place_of(shown, order[i])));
    const struct wp_offer offers[] = {
        {{"", "Share", WP_AS_PERCENT, 0, NULL}, true},
        {{"", "Hits", WP_AS_COUNT, WP_OPTIONAL, NULL}, true},
        {{"", "Latency", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Stall", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Idle", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Line", WP_AS_TEXT, 0, NULL}, shown->has_lines},
        {{"", "Offset", WP_AS_TEXT, shown->has_lines ? WP_OPTIONAL : 0, NULL},
         !shown->has_lines || !view->is_brief},
        {{"", "Instruction", WP_AS_CODE, 0, NULL}, true}};
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    for (size_t i = 0; order && i < count; i++) {
        const struct wp_measured *counts = &order[i]->counts;
        const char *code = order[i]->text[0] ? order[i]->text : "(not decoded)";
        const struct wp_cell cells[] = {
            share_cell(shown, counts),
            wp_cell_number(counts->hits),
            mean_cell(counts->latency_cycles, counts->hits),
            mean_cell(counts->stall_cycles, counts->hits),
            mean_cell(counts->idle_cycles, counts->hits),
            wp_cell_text(wp_line_label(doc, order[i]->line)),
            wp_cell_text(offset_text(doc, order[i]->offset)),
            wp_cell_text(view->is_brief ? wp_shortened_code(view, code, NUMBERS_WIDTH + widest)
                                        : code)};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
    if (view->style->format != WP_FORMAT_TEXT)
        wp_tell_of_rest(doc, table, shown->kernel);
    if (!table->footer && !view->is_brief)
        table->footer = "Latency, stall and idle are the cycles of one hit.";
}

static const char *describe_awaited(const struct shown *shown, const struct wp_hot_wait *wait)
{
    if (wait->awaited_count == 0)
        return "nothing that the code shows";
    const struct wp_hot_awaited *last = wait->awaited;
    const char *text = last->instruction->text;
    const char *about = isnan(last->count) ? "~" : "";
    struct wp_buffer line = {0};
    wp_buffer_printf(&line, "%.*s at %s, issued ", (int)strcspn(text, " "), text,
                     place_of(shown, last->instruction));
    if (round(last->lead_instructions) == 0)
        wp_buffer_puts(&line, "just before");
    else
        wp_buffer_printf(
            &line, "%s %s", count_text(shown->view, last->lead_instructions),
            wp_plural((size_t)round(last->lead_instructions), "instruction", "instructions"));
    if (round(last->lead_instructions) > 0 && !isnan(last->lead_cycles))
        wp_buffer_printf(&line, " (%s%s %s)", about, count_text(shown->view, last->lead_cycles),
                         round(last->lead_cycles) == 1 ? "cycle" : "cycles");
    wp_buffer_puts(&line, round(last->lead_instructions) > 0 ? " earlier" : "");
    if (wait->awaited_count > 1)
        wp_buffer_printf(&line, "; and %zu more", wait->awaited_count - 1);
    return wp_doc_take(shown->doc, &line);
}

static void view_waits(const struct shown *shown)
{
    struct wp_document *doc = shown->doc;
    const struct wp_hot_kernel *kernel = shown->kernel;
    const struct wp_offer offers[] = {{{"", "Share", WP_AS_PERCENT, 0, NULL}, true},
                                      {{"", "Cycles", WP_AS_COUNT, 0, NULL}, true},
                                      {{"", "At", WP_AS_TEXT, 0, NULL}, true},
                                      {{"", "Wait", WP_AS_CODE, WP_OPTIONAL, NULL}, true},
                                      {{"", "Waits for", WP_AS_PROSE, 0, NULL}, true}};
    double min_percent;
    size_t count = limit_side_table(shown->view, kernel->wait_count, &min_percent);
    struct wp_section *table = NULL;
    for (const struct wp_hot_wait *wait = kernel->waits; wait < kernel->waits + count; wait++) {
        const struct wp_measured *counts = &wait->instruction->counts;
        if (percent_of(shown, wp_heat(counts)) < min_percent)
            break;
        const struct wp_cell cells[] = {
            share_cell(shown, counts), mean_cell(wp_traced_cycles(counts), counts->hits),
            wp_cell_text(place_of(shown, wait->instruction)), wp_cell_text(wait->instruction->text),
            wp_cell_text(describe_awaited(shown, wait))};
        table = table ? table : wp_start_offers(doc, offers, WP_COUNT(offers));
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
}

/* Where a format has headings, titles the table that was added after `before`, if any was. */
static void title_table(const struct shown *shown, const struct wp_section *before,
                        const char *title)
{
    if (shown->doc->last != before && shown->view->style->format != WP_FORMAT_TEXT)
        shown->doc->last->title = title;
}

void wp_view_traced_kernel(const struct wp_view *view, const struct wp_hotspots *hotspots,
                           const struct wp_hot_kernel *kernel, const char *title,
                           bool is_in_code_order)
{
    struct shown shown = shown_of(view, hotspots, kernel);
    view_facts(&shown, title);
    const struct wp_section *before = view->doc->last;
    if (!view->is_brief)
        view_loops(&shown);
    title_table(&shown, before, "Loops");
    before = view->doc->last;
    if (shown.has_lines)
        view_lines(&shown);
    title_table(&shown, before, "Source lines");
    before = view->doc->last;
    view_instructions(&shown, is_in_code_order);
    title_table(&shown, before, "Instructions");
    before = view->doc->last;
    if (!view->is_brief)
        view_waits(&shown);
    title_table(&shown, before, "Waits");
}

static const char *title_of(const struct wp_view *view, const struct wp_hot_kernel *kernel,
                            const char *const *labels)
{
    return wp_doc_printf(view->doc, "#%u %s", kernel->top_index, labels[kernel->kernel]);
}

void wp_view_traced_kernels(const struct wp_view *view, const struct wp_hotspots *hotspots,
                            bool is_in_code_order)
{
    const char *const *labels = wp_hot_labels(view, hotspots);
    size_t count = labels ? wp_rows_shown(view, hotspots->traced_count) : 0;
    for (size_t k = 0; k < count; k++)
        wp_view_traced_kernel(view, hotspots, &hotspots->traced[k],
                              title_of(view, &hotspots->traced[k], labels), is_in_code_order);
    if (labels)
        wp_view_other_kernels(view->doc, hotspots->traced, count, hotspots->traced_count, labels,
                              wp_heat_of_kernels(hotspots->traced, hotspots->traced_count));
}

void wp_view_traces(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    size_t runs = 0;
    for (size_t k = 0; k < hotspots->traced_count; k++)
        runs += hotspots->traced[k].dispatch_ids.count;
    wp_doc_line(view->doc, wp_brief_facts(view), "Traced",
                wp_doc_printf(view->doc, "%zu %s of %zu %s, on one CU of each traced shader engine",
                              runs, wp_plural(runs, "dispatch", "dispatches"),
                              hotspots->traced_count,
                              wp_plural(hotspots->traced_count, "kernel", "kernels")));
}

void wp_note_trace_limits(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    if (hotspots->traced_count == 0)
        return;
    if (!shown_of(view, hotspots, hotspots->traced).has_lines)
        wp_doc_note(view->doc, WP_NOTE_NO_LINES,
                    "The thread trace has no source lines; build with -g, or with "
                    "-gline-tables-only.");
    if (hotspots->has_unselected_traces)
        wp_doc_note(
            view->doc, WP_NOTE_HOTSPOTS,
            "The thread trace is of other dispatches of the kernel than the selected ones.");
}

static void view_kernel_list(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    static const struct wp_offer offers[] = {
        {{"", "#", WP_AS_ID, WP_COLUMN_KERNEL_INDEX, NULL}, true},
        {{"", "Share", WP_AS_SHARE, 0, NULL}, true},
        {{"", "Waves", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Cycles a wave", WP_AS_COUNT, 0, NULL}, true},
        {{"", "Waiting", WP_AS_PERCENT, WP_OPTIONAL, NULL}, true},
        {{"", "Kernel", WP_AS_KERNEL, 0, NULL}, true}};
    struct wp_document *doc = view->doc;
    double all = wp_heat_of_kernels(hotspots->traced, hotspots->traced_count);
    size_t count = wp_rows_shown(view, hotspots->traced_count);
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    table->title = "Traced kernels";
    for (const struct wp_hot_kernel *kernel = hotspots->traced; kernel < hotspots->traced + count;
         kernel++) {
        double cycles = wp_traced_cycles(&kernel->counts);
        const struct wp_cell cells[] = {
            wp_cell_number(kernel->top_index),
            wp_cell_number(100 * cycles / all),
            wp_cell_number(kernel->wave_count),
            mean_cell(cycles, kernel->wave_count),
            wp_cell_number(100 * fmin(kernel->state_cycles[WP_TRACED_WAITING] / cycles, 1)),
            wp_cell_kernel(doc, hotspots->profile, kernel->kernel)};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
    if (count < hotspots->traced_count)
        table->footer = wp_doc_printf(doc, "and %zu more", hotspots->traced_count - count);
}

void wp_view_trace_summary(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    const char *const *labels = hotspots->traced_count > 0 ? wp_hot_labels(view, hotspots) : NULL;
    if (!labels)
        return;
    bool are_alone = hotspots->traces->are_alone;
    /* On a page, a kernel's name leads to the rest. */
    if ((are_alone && hotspots->traced_count > 1) || view->style->format == WP_FORMAT_HTML)
        view_kernel_list(view, hotspots);
    struct wp_view brief = *view;
    struct shown shown = shown_of(&brief, hotspots, hotspots->traced);
    brief.is_brief = true;
    view_facts(&shown, wp_doc_printf(view->doc, "%s%s", are_alone ? "" : "Thread trace of ",
                                     title_of(view, hotspots->traced, labels)));
    const struct wp_section *before = view->doc->last;
    if (are_alone && shown.has_lines)
        view_lines(&shown);
    else if (are_alone)
        view_instructions(&shown, false);
    title_table(&shown, before, shown.has_lines ? "Source lines" : "Instructions");
}
