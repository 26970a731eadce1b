#include "report/views/hotspots.h"

#include <inttypes.h>

#include "report/number_format.h"
#include "report/views/finding_location.h"
#include "report/views/hotspots/lists.h"
#include "report/views/hotspots/tables.h"
#include "report/views/hotspots/traced.h"

enum {
    WIDTH_FOR_TWO_STALLS = 120,
    MIN_STALL_PERCENT = 10
};

static const char *count_text(const struct wp_view *view, double count)
{
    return wp_doc_number(view->doc, view->style, WP_AS_COUNT, count, NULL);
}

static double state_percent(const struct wp_measured *counts, enum wp_wave_state state)
{
    double told = wp_stochastic_samples(counts);
    return told > 0 ? 100 * counts->states[state] / told : NAN;
}

static const char *method_of(const struct wp_measured *counts)
{
    double told = wp_stochastic_samples(counts);
    if (told == 0)
        return "host-trap";
    return told == counts->samples ? "stochastic" : "host-trap and stochastic";
}

const char *wp_describe_stalls(const struct wp_view *view, const struct wp_measured *counts)
{
    bool is_tight = view->is_brief && view->style->width < WIDTH_FOR_TWO_STALLS;
    struct wp_measured rest = *counts;
    struct wp_buffer text = {0};
    for (size_t i = 0; i < (is_tight ? 1U : 2U); i++) {
        enum wp_wave_state commonest = WP_STALL_UNKNOWN;
        for (enum wp_wave_state stall = commonest; stall < WP_WAVE_STATES; stall++)
            commonest = rest.states[stall] > rest.states[commonest] ? stall : commonest;
        double percent = state_percent(counts, commonest);
        if (rest.states[commonest] == 0 || (i > 0 && percent < MIN_STALL_PERCENT))
            break;
        wp_buffer_printf(&text, "%s%s %.0f %%", i > 0 ? ", " : "", wp_stall_names[commonest].words,
                         percent);
        rest.states[commonest] = 0;
    }
    return text.size || text.failed ? wp_doc_take(view->doc, &text) : NULL;
}

static struct wp_section *view_lines(const struct wp_view *view, const struct wp_hot_kernel *kernel)
{
    enum {
        NUMBERS_WIDTH = 34
    };
    struct wp_document *doc = view->doc;
    size_t count = wp_rows_shown(view, kernel->line_count);
    struct wp_line_extent extent = wp_line_extent(doc, kernel->lines, count);
    const struct wp_offer offers[] = {{{"", "Share", WP_AS_SHARE, 0, NULL}, true},
                                      {{"", "Samples", WP_AS_COUNT, 0, NULL}, true},
                                      {{"", "Line", WP_AS_TEXT, 0, NULL}, true},
                                      {{"", "Source", WP_AS_CODE, 0, NULL}, extent.has_source}};
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    for (const struct wp_hot_line *line = kernel->lines; line < kernel->lines + count; line++) {
        const struct wp_cell cells[] = {
            wp_cell_number(100 * line->counts.samples / kernel->counts.samples),
            wp_cell_number(line->counts.samples),
            wp_cell_text(line->file ? wp_line_label(doc, line) : "(no line)"),
            wp_cell_text(
                wp_shortened_code(view, line->source, NUMBERS_WIDTH + extent.widest_label))};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
    return table;
}

static const char *lanes_text(struct wp_document *doc, const struct wp_measured *counts,
                              uint32_t wave_size)
{
    if (counts->masked > 0 && wave_size == 0)
        return wp_doc_printf(doc, "%2.0f", wp_active_lanes(counts));
    return counts->masked > 0 ? wp_doc_printf(doc, "%2.0f/%u", wp_active_lanes(counts), wave_size)
                              : NULL;
}

/* Returns the width of the columns before the instruction, in a table without offsets. */
static size_t width_before_code(const struct wp_view *view, const struct wp_hot_kernel *kernel,
                                size_t count)
{
    enum {
        NUMBERS_WIDTH = 31
    };
    size_t widest_stalls = 0;
    size_t widest_line = 0;
    for (size_t i = 0; i < count; i++) {
        const char *stalls = wp_describe_stalls(view, &kernel->instructions[i].counts);
        const char *line = wp_line_label(view->doc, kernel->instructions[i].line);
        widest_stalls = WP_MAX(widest_stalls, stalls ? strlen(stalls) : 0);
        widest_line = WP_MAX(widest_line, line ? strlen(line) : 0);
    }
    return NUMBERS_WIDTH + widest_stalls + widest_line;
}

static struct wp_section *view_instructions(const struct wp_view *view,
                                            const struct wp_hot_kernel *kernel, bool has_lines,
                                            bool has_offsets, bool is_in_code_order)
{
    struct wp_document *doc = view->doc;
    size_t count = wp_rows_shown(view, kernel->instruction_count);
    size_t taken = view->is_brief ? width_before_code(view, kernel, count) : 0;
    bool has_states = wp_stochastic_samples(&kernel->counts) > 0;
    const struct wp_offer offers[] = {
        {{"", "Share", WP_AS_PERCENT, 0, NULL}, true},
        {{"", "Samples", WP_AS_COUNT, 0, NULL},
         !has_lines || view->style->format != WP_FORMAT_TEXT},
        {{"", "Lanes", WP_AS_TEXT, 0, NULL}, kernel->counts.masked > 0},
        {{"", "Issued", WP_AS_TEXT, 0, NULL}, has_states},
        {{"", "Stalls", WP_AS_PROSE, 0, NULL}, has_states},
        {{"", "Line", WP_AS_TEXT, 0, NULL}, has_lines},
        {{"", "Offset", WP_AS_TEXT, WP_OPTIONAL, NULL}, has_offsets},
        {{"", "Instruction", WP_AS_CODE, 0, NULL}, true}};
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    const struct wp_hot_instruction **order =
        wp_order_instructions(doc, kernel, count, is_in_code_order);
    for (size_t i = 0; order && i < count; i++) {
        const struct wp_measured *counts = &order[i]->counts;
        const char *code = order[i]->text[0] ? order[i]->text : "(not decoded)";
        const char *issued =
            wp_stochastic_samples(counts) > 0
                ? wp_doc_printf(doc, "%4.0f %%", state_percent(counts, WP_WAVE_ISSUED))
                : NULL;
        const char *offset = order[i]->offset == WP_NO_OFFSET
                                 ? NULL
                                 : wp_doc_printf(doc, "0x%" PRIx64, order[i]->offset);
        const struct wp_cell cells[] = {
            wp_cell_number(100 * counts->samples / kernel->counts.samples),
            wp_cell_number(counts->samples),
            wp_cell_text(lanes_text(doc, counts, kernel->wave_size)),
            wp_cell_text(issued),
            wp_cell_text(wp_describe_stalls(view, counts)),
            wp_cell_text(wp_line_label(doc, order[i]->line)),
            wp_cell_text(offset),
            wp_cell_text(view->is_brief ? wp_shortened_code(view, code, taken) : code)};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
    return table;
}

static const char *describe_kernel(const struct wp_view *view, const struct wp_hotspots *hotspots,
                                   const struct wp_hot_kernel *kernel)
{
    const struct wp_measured *counts = &kernel->counts;
    const char *stalls = wp_describe_stalls(view, counts);
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "%s %s", count_text(view, counts->samples),
                     wp_plural((size_t)counts->samples, "sample", "samples"));
    if (counts->samples < hotspots->recorded)
        wp_buffer_printf(&text, " (%.0f %%)", 100 * counts->samples / hotspots->recorded);
    if (counts->samples < WP_ENOUGH_SAMPLES)
        wp_buffer_puts(&text, ", too few to trust");
    if (counts->masked > 0 && kernel->wave_size == 0)
        wp_buffer_printf(&text, "; %.0f lanes", wp_active_lanes(counts));
    else if (counts->masked > 0)
        wp_buffer_printf(&text, "; %.0f/%u lanes", wp_active_lanes(counts), kernel->wave_size);
    if (wp_stochastic_samples(counts) > 0)
        wp_buffer_printf(&text, "; issued %.0f %%%s%s", state_percent(counts, WP_WAVE_ISSUED),
                         stalls ? ", " : "", stalls ? stalls : "");
    return wp_doc_take(view->doc, &text);
}

/* Adds the tables of one kernel, and returns the first. */
static struct wp_section *view_kernel(const struct wp_view *view,
                                      const struct wp_hotspots *hotspots,
                                      const struct wp_hot_kernel *kernel, bool is_in_code_order)
{
    bool has_lines = kernel->line_count > 1 || kernel->lines->file;
    struct wp_section *first = has_lines ? view_lines(view, kernel) : NULL;
    struct wp_section *second = view_instructions(
        view, kernel, has_lines, hotspots->has_offsets && !view->is_brief, is_in_code_order);
    first = first ? first : second;
    first->caption = describe_kernel(view, hotspots, kernel);
    return first;
}

void wp_view_kernel_hotspots(const struct wp_view *view, const struct wp_hotspots *hotspots,
                             uint32_t kernel_index)
{
    const struct wp_hot_kernel *traced = wp_traced_kernel(hotspots, kernel_index);
    const struct wp_hot_kernel *kernel = wp_sampled_kernel(hotspots, kernel_index);
    if (traced)
        wp_view_traced_kernel(view, hotspots, traced, "Thread trace", false);
    if (!kernel)
        return;
    struct wp_document *doc = view->doc;
    view_kernel(view, hotspots, kernel, false)->title = "Hottest source lines";
    if (doc->arena.failed)
        return;
    doc->last->title = "Hottest instructions";
    wp_tell_of_rest(doc, doc->last, kernel);
}

static void view_kernels(const struct wp_view *view, const struct wp_hotspots *hotspots,
                         bool is_in_code_order)
{
    struct wp_document *doc = view->doc;
    const char *const *labels = wp_hot_labels(view, hotspots);
    if (!labels)
        return;
    size_t count = wp_rows_shown(view, hotspots->count);
    for (const struct wp_hot_kernel *kernel = hotspots->kernels; kernel < hotspots->kernels + count;
         kernel++) {
        struct wp_section *first = view_kernel(view, hotspots, kernel, is_in_code_order);
        first->title = wp_doc_printf(doc, "#%u %s", kernel->top_index, labels[kernel->kernel]);
        if (view->style->format == WP_FORMAT_HTML)
            wp_tell_of_rest(doc, doc->last, kernel);
    }
    wp_view_other_kernels(doc, hotspots->kernels, count, hotspots->count, labels,
                          hotspots->recorded);
}

static void note_share(const struct wp_view *view, const struct wp_hotspots *hotspots,
                       enum wp_note_kind kind, double count, const char *what)
{
    if (count == hotspots->counts.samples)
        wp_doc_note(view->doc, kind, wp_doc_printf(view->doc, "The samples have no %s.", what));
    else if (count > 0)
        wp_doc_note(view->doc, kind,
                    wp_doc_printf(view->doc, "%s of %s samples have no %s.",
                                  count_text(view, count),
                                  count_text(view, hotspots->counts.samples), what));
}

/* Counts the samples that had skidded, and were put back on their waits. */
static double moved_samples(const struct wp_hotspots *hotspots)
{
    double moved = 0;
    for (size_t r = 0; r < hotspots->listing.rows.count; r++)
        moved += fmax(hotspots->listing.rows.items[r].measured->moved_samples, 0);
    return moved;
}

static void note_sample_limits(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    struct wp_document *doc = view->doc;
    const struct wp_measured *counts = &hotspots->counts;
    double max_samples = hotspots->kernels->counts.samples;
    if (max_samples < WP_ENOUGH_SAMPLES)
        wp_doc_note(doc, WP_NOTE_FEW_SAMPLES,
                    wp_doc_printf(doc,
                                  "No kernel has more than %.0f %s, so shares can be off by "
                                  "%.0f points. A shorter --pc-sampling-interval or a longer run "
                                  "gives more.",
                                  max_samples, wp_plural((size_t)max_samples, "sample", "samples"),
                                  98 / sqrt(max_samples)));
    if (moved_samples(hotspots) > 0)
        wp_doc_note(doc, WP_NOTE_HOST_TRAP,
                    wp_doc_printf(doc,
                                  "%s host-trap samples had skidded past a wait. They were put "
                                  "back on it, and on its load's line where that is known; json "
                                  "has the recorded_samples.",
                                  count_text(view, moved_samples(hotspots))));
    else if (counts->states[WP_WAVE_UNTOLD] > 0)
        wp_doc_note(
            doc, WP_NOTE_HOST_TRAP,
            "Host-trap samples skid, so the cost may be that of an instruction just before. "
            "They have no stall reasons; stochastic ones do, on gfx942 and later.");
    note_share(view, hotspots, WP_NOTE_NO_INSTRUCTION, hotspots->without_instruction,
               "instruction: the profiler did not decode the code that they hit");
    note_share(view, hotspots, WP_NOTE_NO_LINES, hotspots->without_line,
               "source line; build with -g, or with -gline-tables-only");
    note_share(view, hotspots, WP_NOTE_NO_MASKS, counts->samples - counts->masked,
               "exact exec mask, and so no active lanes; a spreadsheet rounds masks");
    if (hotspots->lacks_wave_size && counts->masked > 0)
        wp_doc_note(doc, WP_NOTE_WAVE_SIZE_ASSUMED,
                    "Waves may have 32 or 64 lanes here; --gpu MODEL names the GPU.");
}

void wp_note_hotspot_limits(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    struct wp_document *doc = view->doc;
    if (hotspots->count > 0)
        note_sample_limits(view, hotspots);
    wp_note_trace_limits(view, hotspots);
    if (hotspots->why_undecoded)
        wp_doc_note(doc, WP_NOTE_NO_CODE,
                    wp_doc_printf(doc,
                                  "The kernels' code objects add no instructions or lines: %s.",
                                  hotspots->why_undecoded));
    if (hotspots->has_other_code)
        wp_doc_note(doc, WP_NOTE_BINARY_CONTRADICTS,
                    "The binary has other instructions than those that ran, so its lines were not "
                    "used; build it with the same options, and -gline-tables-only.");
    if (hotspots->missing_count > 0)
        wp_doc_note(
            doc, WP_NOTE_NO_SOURCE,
            wp_doc_printf(doc, "No source text for %.300s%s; --source DIR says where to look.",
                          hotspots->first_missing,
                          hotspots->missing_count > 1
                              ? wp_doc_printf(doc, " and %zu more", hotspots->missing_count - 1)
                              : ""));
}

/*
 * Says how many kernels have samples. The unknown kernel is not counted, since it may stand for any
 * number of kernels.
 */
static const char *describe_spread(struct wp_document *doc, const struct wp_hotspots *hotspots)
{
    uint32_t unknown = wp_intern_find(&hotspots->profile->kernels, wp_span_of(WP_UNKNOWN_KERNEL));
    size_t known = 0;
    for (size_t k = 0; k < hotspots->count; k++)
        known += hotspots->kernels[k].kernel != unknown ? 1 : 0;
    if (known == 0)
        return "unknown kernels";
    return wp_doc_printf(doc, "%zu %s%s", known, wp_plural(known, "kernel", "kernels"),
                         known < hotspots->count ? " and unknown ones" : "");
}

void wp_view_sample_count(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    struct wp_document *doc = view->doc;
    double count = hotspots->counts.samples;
    if (wp_is_for_people(view->style)) {
        wp_doc_line(
            doc, wp_brief_facts(view), "Samples",
            wp_doc_printf(doc, "%s%s%s %s, in %s", count_text(view, count),
                          count < hotspots->recorded ? " of " : "",
                          count < hotspots->recorded ? count_text(view, hotspots->recorded) : "",
                          method_of(&hotspots->counts), describe_spread(doc, hotspots)));
        return;
    }
    const struct {
        const char *key;
        struct wp_cell cell;
    } facts[] = {{"method", wp_cell_text(method_of(&hotspots->counts))},
                 {"recorded", wp_cell_number(hotspots->recorded)},
                 {"selected", wp_cell_number(count)},
                 {"moved", wp_cell_number(moved_samples(hotspots))},
                 {"without_instruction", wp_cell_number(hotspots->without_instruction)},
                 {"without_line", wp_cell_number(hotspots->without_line)}};
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_FACTS, "samples", NULL);
    for (size_t i = 0; i < WP_COUNT(facts); i++)
        wp_doc_fact(doc, section, (struct wp_column){facts[i].key, "", WP_AS_TEXT, 0, NULL},
                    facts[i].cell);
}

void wp_view_hotspots(const struct wp_view *view, const struct wp_hotspots *hotspots,
                      bool is_in_code_order)
{
    if (hotspots->count > 0)
        wp_view_sample_count(view, hotspots);
    wp_note_hotspot_limits(view, hotspots);
    wp_note_newer_sources(view->doc, hotspots);
    if (!wp_is_for_people(view->style)) {
        wp_list_hotspots(view->doc, hotspots, is_in_code_order);
        return;
    }
    if (hotspots->traced_count > 0) {
        wp_view_traces(view, hotspots);
        wp_view_traced_kernels(view, hotspots, is_in_code_order);
    }
    if (hotspots->count > 0)
        view_kernels(view, hotspots, is_in_code_order);
}

void wp_view_sampled_kernels(const struct wp_view *view, const struct wp_hotspots *hotspots)
{
    struct wp_document *doc = view->doc;
    const struct wp_offer offers[] = {{{"", "Samples", WP_AS_COUNT, WP_OPTIONAL, NULL}, true},
                                      {{"", "Share", WP_AS_SHARE, 0, NULL}, true},
                                      {{"", "Stalls", WP_AS_TEXT, WP_OPTIONAL, NULL},
                                       wp_stochastic_samples(&hotspots->counts) > 0},
                                      {{"", "Hottest line", WP_AS_TEXT, 0, NULL},
                                       hotspots->without_line < hotspots->counts.samples},
                                      {{"", "Kernel", WP_AS_KERNEL, 0, NULL}, true}};
    struct wp_section *table = wp_start_offers(doc, offers, WP_COUNT(offers));
    size_t count = wp_rows_shown(view, hotspots->count);
    table->title =
        wp_doc_printf(doc, "PC samples: %s %s", count_text(view, hotspots->counts.samples),
                      method_of(&hotspots->counts));
    table->caption = "A kernel's name leads to its lines and instructions.";
    for (const struct wp_hot_kernel *kernel = hotspots->kernels; kernel < hotspots->kernels + count;
         kernel++) {
        const struct wp_cell cells[] = {
            wp_cell_number(kernel->counts.samples),
            wp_cell_number(100 * kernel->counts.samples / hotspots->recorded),
            wp_cell_text(wp_describe_stalls(view, &kernel->counts)),
            wp_cell_text(wp_line_label(doc, kernel->lines)),
            wp_cell_kernel(doc, hotspots->profile, kernel->kernel)};
        wp_add_offered(doc, table, offers, cells, WP_COUNT(cells));
    }
    if (count < hotspots->count)
        table->footer = wp_doc_printf(doc, "and %zu more", hotspots->count - count);
}
