#include "report/views/operators/roofs.h"

#include <math.h>

#include "report/number_format.h"
#include "report/render/roofline_plot.h"

enum {
    MEMORY = WP_ARITHMETICS,
    LINK
};

static unsigned roofs_over(struct wp_operator_choice choice)
{
    unsigned used = 0;
    for (size_t i = 0; i < choice.count; i++) {
        const struct wp_operator_row *row = wp_chosen_row(choice, i);
        if (row->rates.bound == WP_BOUND_UNKNOWN)
            continue;
        used |= 1U << (row->part == WP_PART_HOST_COPY ? LINK : MEMORY);
        used |= row->rates.arithmetic < WP_ARITHMETICS ? 1U << row->rates.arithmetic : 0;
    }
    return used;
}

struct named_peak {
    const char *name, *unit;
    const struct wp_peak *peak;
};

static struct named_peak peak_at(const struct wp_peaks *peaks, unsigned roof)
{
    if (roof == MEMORY)
        return (struct named_peak){"Memory", "GB/s", &peaks->memory};
    if (roof == LINK)
        return (struct named_peak){"Host link", "GB/s", &peaks->link};
    return (struct named_peak){wp_arithmetic_name(roof), "GFLOP/s", &peaks->arithmetic[roof]};
}

static void add_roof(const struct wp_view *view, struct named_peak roof, bool is_memory,
                     struct wp_section *table)
{
    const struct wp_peak *peak = roof.peak;
    const struct wp_cell cells[] = {
        wp_cell_text(roof.name),
        wp_cell_number(peak->value),
        wp_cell_text(NULL),
        wp_cell_text(peak->origin),
        wp_cell_number(is_memory ? 0 : NAN),
        wp_cell_number(peak->is_measured ? 1 : 0),
        wp_cell_number(peak->attainable),
        wp_cell_text(wp_is_for_people(view->style)
                         ? wp_doc_printf(view->doc, "%s (%s)",
                                         wp_doc_number(view->doc, view->style, WP_AS_MEASURE,
                                                       peak->attainable, roof.unit),
                                         peak->attainable_origin)
                         : peak->attainable_origin)};
    wp_doc_cells(view->doc, table, cells, WP_COUNT(cells))->unit = roof.unit;
}

struct wp_section *wp_view_operator_roofs(const struct wp_view *view,
                                          struct wp_operator_choice choice, bool is_plot)
{
    static const struct wp_column further[] = {
        {"attainable", "", WP_AS_MEASURE, WP_FOR_PROGRAMS, NULL},
        {"attainable_origin", "Attainable", WP_AS_TEXT, 0, NULL},
    };
    const struct wp_peaks *peaks = &choice.operators->peaks;
    unsigned shown = wp_is_for_people(view->style) ? roofs_over(choice) : ~0U;
    if (shown == 0 && !is_plot)
        return NULL;
    shown = is_plot ? (shown | 1U << MEMORY) & ~(1U << LINK) : shown;
    struct wp_section *table =
        wp_doc_section(view->doc, is_plot ? WP_SECTION_ROOFS : WP_SECTION_TABLE, "roofs", NULL);
    wp_add_roof_columns(view->doc, table);
    wp_doc_columns(view->doc, table, further, WP_COUNT(further));
    for (unsigned i = 0; i <= LINK; i++) {
        unsigned roof = i == 0 ? MEMORY : i == LINK ? LINK : i - 1;
        if (shown & 1U << roof && !isnan(peak_at(peaks, roof).peak->value))
            add_roof(view, peak_at(peaks, roof), roof == MEMORY, table);
    }
    if (peaks->assumed_chip)
        table->footer = wp_doc_printf(
            view->doc, "The profile does not name its GPU, so these are of the %s; --gpu names it.",
            peaks->assumed_chip);
    return table;
}
