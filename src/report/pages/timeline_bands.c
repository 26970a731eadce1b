#include "report/pages/timeline_bands.h"

#include "analysis/timeline/bands.h"
#include "report/number_format.h"
#include "report/pages/findings.h"

enum {
    MAX_BANDS_OF_A_KIND = 5000,
    MAX_BANDS_OF_FINDINGS = 120000,
};

/* Adds nothing if no interval of the set is on a GPU that has a track. */
static wp_status add_bands(const struct wp_view *view, const struct wp_band_request *request,
                           struct wp_section about, struct wp_error *err)
{
    struct wp_document *doc = view->doc;
    struct wp_bands bands;
    WP_TRY(wp_bands(request, &doc->arena, &bands, err));
    if (bands.count == 0)
        return WP_OK;
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_SERIES, about.key, about.title);
    size_t count = 2 * bands.gpu_count + 4 * bands.count;
    double *series = WP_NEW(&doc->arena, double, count);
    WP_TRY_ALLOC(series, err);
    section->series = series;
    section->series_count = count;
    for (const struct wp_gpu_bands *gpu = bands.gpus; gpu < bands.gpus + bands.gpu_count; gpu++) {
        *series++ = (double)(gpu->track - request->tracks->items);
        *series++ = (double)gpu->count;
        for (size_t b = 0; b < gpu->count; b++) {
            const struct wp_band *band = &gpu->items[b];
            *series++ = (double)(band->start_ns - (b > 0 ? band[-1].start_ns : 0));
            *series++ = (double)(band->end_ns - band->start_ns);
            *series++ = band->count;
            *series++ = band->count == 1 ? 0 : (double)band->covered_ns;
        }
    }
    section->id = about.id;
    section->caption = about.caption;
    if (request->set.is_sample)
        section->footer = "Of so long a trace, only evenly spread parts are marked; `--time "
                          "FROM-TO` shows a part in full.";
    else if (bands.grain_ns > 0)
        section->footer = wp_doc_printf(
            doc, "Those that fit within %s share a band; `--time FROM-TO` shows a part in full.",
            wp_doc_number(doc, view->style, WP_AS_TIME_NS, (double)bands.grain_ns, NULL));
    return WP_OK;
}

/* Adds the times that would otherwise look like any idle time. */
static wp_status add_special_times(const struct wp_view *view, struct wp_band_request request,
                                   struct wp_error *err)
{
    static const struct {
        unsigned kind;
        const char *key, *title, *caption;
    } times[] = {
        {WP_IN_START_UP, "apart", "Start-up",
         "It comes before the steady work, and no finding counts it."},
        {WP_IN_WARM_UP, "apart", "First launches",
         "A kernel's first launch loads or compiles it. No finding counts that time."},
        {WP_IN_SINGLE_PAUSE, "apart", "Single pauses",
         "A gap far longer than the others is not how the program runs, and no finding counts it."},
        {WP_IN_REST, "apart", "Waiting for requests",
         "The server had nothing to do, and no finding counts that time."},
        {WP_IN_SHUTDOWN, "apart", "Shutdown",
         "It comes after the steady work, and no finding counts it."},
        {WP_IN_UNRECORDED, "missing", "Missing kernels",
         "Kernels ran here that the trace does not have. The time is unknown, not idle."},
        {WP_IN_FILTERED, "filtered", "Filtered out",
         "The GPU was busy with work that the filters leave out."}};
    request.max_bands = MAX_BANDS_OF_A_KIND;
    for (size_t i = 0; i < WP_COUNT(times); i++) {
        request.set = (struct wp_interval_set){.kinds = times[i].kind};
        WP_TRY(add_bands(view, &request,
                         (struct wp_section){.key = times[i].key,
                                             .title = times[i].title,
                                             .caption = times[i].caption},
                         err));
    }
    return WP_OK;
}

static wp_status add_findings(const struct wp_view *view, const struct wp_diagnosis *diagnosis,
                              struct wp_band_request request, struct wp_error *err)
{
    const struct wp_finding *finding;
    size_t count = 0;
    for (size_t place = 0; (finding = wp_finding_at_place(diagnosis, place)); place++)
        count += finding->intervals.kinds != 0 ? 1 : 0;
    request.max_bands = MAX_BANDS_OF_FINDINGS / WP_MAX(count, 2);
    for (size_t place = 0; (finding = wp_finding_at_place(diagnosis, place)); place++) {
        request.set = finding->intervals;
        if (request.set.kinds != 0)
            WP_TRY(add_bands(
                view, &request,
                (struct wp_section){.key = "finding", .id = wp_doc_printf(view->doc, "%zu", place)},
                err));
    }
    return WP_OK;
}

wp_status wp_view_bands(const struct wp_view *view, const struct wp_diagnosis *diagnosis,
                        const struct wp_tracks *tracks, struct wp_error *err)
{
    struct wp_band_request request = {diagnosis->host->profile, tracks,
                                      .log = &diagnosis->intervals};
    WP_TRY(add_special_times(view, request, err));
    return add_findings(view, diagnosis, request, err);
}
