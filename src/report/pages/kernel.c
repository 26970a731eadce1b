#include "report/pages/kernel.h"

#include <math.h>

#include "analysis/histogram.h"
#include "analysis/occupancy_curve.h"
#include "report/sentences.h"
#include "report/views/occupancy.h"

struct wp_section *wp_start_kernel_page(struct wp_document *doc, size_t number,
                                        const struct wp_kernel_row *row)
{
    struct wp_section *page = wp_start_page(doc, "kernel", NULL);
    struct wp_cell name = wp_cell_kernel(doc, row->dispatches.profile, row->kernel);
    page->id = wp_doc_printf(doc, "%zu", number);
    wp_doc_column(doc, page, (struct wp_column){"kernel", "", WP_AS_KERNEL, 0, NULL});
    (void)wp_doc_cells(doc, page, &name, 1);
    return page;
}

void wp_view_verdict(const struct wp_view *view, const struct wp_verdict *verdict)
{
    if (!verdict->finding && !verdict->why_none)
        return;
    struct wp_document *doc = view->doc;
    struct wp_wording wording = wp_doc_wording(doc, view->style);
    struct wp_section *facts =
        wp_doc_section(doc, WP_SECTION_FACTS, "verdict",
                       verdict->kind == WP_VERDICT_UNDETERMINED
                           ? "No verdict"
                           : wp_doc_printf(doc, "Bound by %s", wp_verdict_name(verdict->kind)));
    wp_doc_line(doc, facts, "Why", verdict->finding ? NULL : verdict->why_none);
    wp_doc_line(doc, facts, "Evidence", wp_evidence_text(wording, verdict->finding));
    wp_doc_line(doc, facts, "Advice", wp_verdict_advice(wording, verdict));
}

void wp_view_histogram(const struct wp_view *view, const char *title,
                       const struct wp_kernel_row *row, struct wp_extent range_ns)
{
    struct wp_histogram histogram = wp_histogram(&row->dispatches, range_ns.min, range_ns.max);
    if (histogram.total == 0)
        return;
    double *series = wp_doc_series(view->doc, "histogram", title, 2 + WP_BINS);
    if (!series)
        return;
    series[0] = fmax(rint(histogram.edges_ns[0]), 1);
    series[1] = ceil(histogram.edges_ns[WP_BINS]);
    memcpy(series + 2, histogram.counts, sizeof histogram.counts);
}

static const char *curve_title(const struct wp_core *core, enum wp_resource resource)
{
    static const char *const registers[] = {
        [WP_AGPRS_NONE] = "Vector registers (VGPRs)",
        [WP_AGPRS_SEPARATE] = "Vector registers: VGPRs or AGPRs, whichever are more",
        [WP_AGPRS_SHARED] = "Vector registers: VGPRs and AGPRs count together"};
    return resource == WP_RESOURCE_LDS ? "LDS of a workgroup" : registers[core->agprs];
}

static bool holds(const struct wp_occupancy_curve *curve, size_t step, double amount)
{
    return step < curve->count && amount <= curve->steps[step].up_to &&
           (step == 0 || amount > curve->steps[step - 1].up_to);
}

static void add_curve(struct wp_document *doc, const struct wp_core *core, struct wp_demand demand,
                      enum wp_resource resource)
{
    bool is_lds = resource == WP_RESOURCE_LDS;
    enum wp_quantity quantity = is_lds ? WP_AS_BYTES : WP_AS_COUNT;
    const struct wp_column columns[] = {{"up_to", "Up to", quantity, 0, NULL},
                                        {"waves", "Waves on a SIMD", WP_AS_MEASURE, 0, NULL},
                                        {"slots", "Of", WP_AS_COUNT, 0, NULL},
                                        {"own", "This kernel", quantity, 0, NULL},
                                        {"next", "Next step", quantity, 0, NULL}};
    struct wp_occupancy now = wp_occupancy(core, demand);
    struct wp_demand drawn = demand;
    bool is_one_of_several = wp_lower_other_limits(core, &drawn, resource);
    struct wp_occupancy_curve curve = wp_occupancy_curve(core, drawn, resource);
    if (curve.count == 0)
        return;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "curve", curve_title(core, resource));
    double own = is_lds ? demand.lds_bytes : now.registers;
    if (!is_lds && core->agprs != WP_AGPRS_NONE)
        table->caption = "AGPRs are registers for the results of matrix instructions.";
    if (is_one_of_several || holds(&curve, 0, own))
        table->footer = wp_doc_printf(
            doc, "%s no wave%s.", is_lds ? "Less LDS alone adds" : "Fewer registers alone add",
            is_one_of_several ? ", so this is drawn with the other limits at their next step" : "");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t s = 0; s < curve.count; s++) {
        const struct wp_cell cells[] = {
            wp_cell_number(curve.steps[s].up_to), wp_cell_number(curve.steps[s].waves_per_simd),
            wp_cell_number(now.slots), wp_cell_number(holds(&curve, s, own) ? own : NAN),
            wp_cell_number(holds(&curve, s + 1, own) ? (double)curve.steps[s].up_to : NAN)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

void wp_view_occupancy_curves(const struct wp_view *view, const struct wp_device *device,
                              const struct wp_kernel_row *row)
{
    struct wp_document *doc = view->doc;
    const struct wp_profile *profile = row->dispatches.profile;
    const char *target = device->assumed ? device->assumed : profile->system.target;
    struct wp_demand demand;
    if (!wp_lowest_demand(device, row, &demand))
        return;
    wp_view_occupancy(view, target ? target : "this GPU", device->core, demand);
    if (doc->arena.failed)
        return;
    struct wp_section *facts = doc->last;
    facts->key = "occupancy";
    facts->title = "Occupancy that the launch allows";
    if (row->occupancy_percent.max > row->occupancy_percent.min)
        facts->caption = "Its launches differ; this is the one that allows the least.";
    wp_doc_line(doc, facts, "Assumed", device->assumed);
    wp_doc_line(doc, facts, "Registers",
                wp_register_caveat(device, row->kernel, row->launch[WP_ARCH_VGPR].min,
                                   row->launch[WP_ACCUM_VGPR].max));
    wp_doc_line(doc, facts, "LDS",
                profile->has_static_lds_only ? "the profiler left out dynamic LDS" : NULL);
    for (enum wp_resource resource = 0; resource < WP_RESOURCES; resource++)
        add_curve(doc, device->core, demand, resource);
}

void wp_view_panels(const struct wp_view *view, const struct wp_catalogue *catalogue,
                    const struct wp_arch *arch)
{
    static const struct wp_column columns[] = {{"number", "", WP_AS_ID, 0, NULL},
                                               {"title", "", WP_AS_TEXT, 0, NULL},
                                               {"about", "", WP_AS_PROSE, 0, NULL}};
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, "panels", NULL);
    table->id = arch ? arch->name : NULL; /* whose ids the metrics have */
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    for (const struct wp_panel *panel = catalogue->panels; panel; panel = panel->next) {
        if (!(panel->archs & (arch ? arch->bit : WP_UNKNOWN_ARCH)))
            continue;
        const struct wp_cell cells[] = {wp_cell_number(panel->number), wp_cell_text(panel->title),
                                        wp_cell_text(panel->about)};
        (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    }
}
