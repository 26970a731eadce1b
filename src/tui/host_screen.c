/* The evidence of a finding on time: the intervals that it adds up, and what the host did. */
#include "analysis/timeline/bands.h"
#include "report/cells.h"
#include "report/pages/links/evidence.h"
#include "report/views/activity.h"
#include "tui/profile_screens.h"

enum {
    HOST_ROWS = 1000,
    LISTED_INTERVALS = 50,
    TRACK_SOURCES = 1000,
    TRACK_BLOCKS = 1000 /* only the tracks' GPUs and clocks are used */
};

struct interval {
    const struct wp_track *track;
    struct wp_band band;
    size_t next; /* the dispatch that follows it on its GPU, or SIZE_MAX */
};

struct longest {
    struct interval items[LISTED_INTERVALS];
    size_t count;
};

static void keep_if_long(struct longest *longest, struct interval interval)
{
    size_t at = longest->count;
    longest->count = WP_MIN(at + 1, LISTED_INTERVALS);
    for (; at > 0 && longest->items[at - 1].band.covered_ns < interval.band.covered_ns; at--)
        if (at < LISTED_INTERVALS)
            longest->items[at] = longest->items[at - 1];
    if (at < LISTED_INTERVALS)
        longest->items[at] = interval;
}

static void find_next(const struct wp_selection *selection, struct interval *interval)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_queue *gpu = wp_queue_at(profile, interval->track->source);
    int64_t end_ns = interval->band.end_ns + interval->track->origin_ns;
    int64_t best_ns = INT64_MAX;
    for (size_t i = 0; i < selection->count; i++) {
        size_t at = wp_selected(selection, i);
        int64_t start_ns = profile->dispatches.start_ns[at];
        if (start_ns < end_ns || start_ns >= best_ns ||
            wp_queue_of(profile, at)->rank != gpu->rank ||
            wp_queue_of(profile, at)->gpu != gpu->gpu)
            continue;
        best_ns = start_ns;
        interval->next = at;
    }
}

static wp_status view_intervals(const struct wp_making *making, struct wp_session *session,
                                struct wp_error *err)
{
    static const struct wp_column columns[] = {{"", "Length", WP_AS_TIME_NS, 0, NULL},
                                               {"", "Rank", WP_AS_ID, 0, NULL},
                                               {"", "Begins at", WP_AS_MEASURE, 0, NULL},
                                               {"", "Next kernel", WP_AS_KERNEL, 0, NULL}};
    struct wp_document *doc = making->doc;
    const struct wp_profile *profile = session->profile;
    const struct wp_diagnosis *diagnosis;
    struct wp_tracks tracks;
    struct wp_bands bands;
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    WP_TRY(wp_tracks(&session->selection, (struct wp_track_limits){TRACK_SOURCES, TRACK_BLOCKS},
                     &doc->arena, &tracks, err));
    struct wp_band_request request = {profile, &tracks, &diagnosis->intervals,
                                      making->request->finding->intervals, SIZE_MAX};
    WP_TRY(wp_bands(&request, &doc->arena, &bands, err));
    struct longest longest = {0};
    for (const struct wp_gpu_bands *gpu = bands.gpus; gpu < bands.gpus + bands.gpu_count; gpu++)
        for (size_t b = 0; b < gpu->count; b++)
            keep_if_long(&longest, (struct interval){gpu->track, gpu->items[b], SIZE_MAX});
    if (longest.count == 0)
        return WP_OK;
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, "The times that it adds up, the longest first");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (struct interval *at = longest.items; at < longest.items + longest.count; at++) {
        find_next(&session->selection, at);
        const struct wp_cell cells[] = {
            wp_cell_number((double)at->band.covered_ns),
            wp_cell_number_if(profile->ranks.count > 1,
                              wp_queue_at(profile, at->track->source)->rank),
            wp_cell_text(wp_doc_printf(doc, "%.3f ms", (double)at->band.start_ns / 1e6)),
            at->next == SIZE_MAX
                ? wp_cell_text(NULL)
                : wp_cell_kernel(doc, profile, wp_launch_config_of(profile, at->next)->kernel)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_empty_columns(table);
    if (bands.count > longest.count)
        table->footer = wp_doc_printf(doc, "and %zu shorter ones", bands.count - longest.count);
    making->filling->start = (struct wp_row_place){table, 0};
    return WP_OK;
}

wp_status wp_make_host(const struct wp_making *making, struct wp_session *session,
                       struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    const struct wp_finding *finding = making->request->finding;
    struct wp_view view = {doc, &making->style, .max_rows = HOST_ROWS};
    struct wp_activity_stats stats;
    if (finding->intervals.kinds != 0)
        WP_TRY(view_intervals(making, session, err));
    WP_TRY(wp_activity_stats(&session->selection, &doc->arena, &stats, err));
    wp_view_activity(&view, &stats);
    if (!doc->first)
        return wp_fail(err, WP_ERR_EMPTY, "There are no host calls, ranges or copies to show.");
    struct wp_section *table = doc->first;
    const struct wp_row *row = wp_host_row_of(finding, &table);
    wp_mark_row(making, table, row);
    if (!making->filling->start.section)
        making->filling->start.section = wp_section_with_key(doc, "copies");
    making->filling->title = "Times";
    return WP_OK;
}
