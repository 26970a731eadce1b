#include "report/pages/job/collectives.h"

#include "report/cells.h"
#include "report/number_format.h"
#include "report/pages/page.h"
#include "report/views/collectives.h"

enum {
    TABLE_ROWS = 500,
    NUMBERS_OF_A_CALL = 15,
    NUMBERS_OF_A_BLOCK = 6
};

/* The notes are about these tables, so they stand with them and not in the summary. */
static void add_tables(const struct wp_view *view, const struct wp_collectives *all)
{
    struct wp_document *doc = view->doc;
    size_t earlier = doc->notes.count;
    wp_view_collectives(view, all);
    for (size_t n = earlier; n < doc->notes.count; n++)
        wp_doc_section(doc, WP_SECTION_HEADING, "note", NULL)->caption = doc->notes.items[n].text;
    doc->notes.count = earlier;

    struct wp_section *kinds = wp_doc_section(doc, WP_SECTION_TABLE, "kinds", NULL);
    wp_doc_column(doc, kinds, (struct wp_column){"kind", "", WP_AS_TEXT, 0, NULL});
    for (enum wp_collective_kind kind = 0; kind < WP_COLLECTIVE_KINDS; kind++) {
        struct wp_cell name = wp_cell_text(
            kind == WP_UNKNOWN_COLLECTIVE ? "collective" : wp_collective_kind_name(kind));
        (void)wp_doc_cells(doc, kinds, &name, 1);
    }
}

static const char *track_label(struct wp_document *doc, const struct wp_collectives *all,
                               const struct wp_collective_track *track)
{
    const struct wp_gpu_parts *own = track->first;
    if (own->rank != track->last->rank)
        return wp_doc_printf(doc, "Ranks %u–%u", own->rank, track->last->rank);
    if (track->gpu_count > 1)
        return wp_doc_printf(doc, "Rank %u, GPUs %u–%u", own->rank, own->gpu, track->last->gpu);
    bool has_siblings = (own > all->gpus.items && own[-1].rank == own->rank) ||
                        (own + 1 < all->gpus.items + all->gpus.count && own[1].rank == own->rank);
    return has_siblings ? wp_doc_printf(doc, "Rank %u, GPU %u", own->rank, own->gpu)
                        : wp_doc_printf(doc, "Rank %u", own->rank);
}

static void add_tracks(const struct wp_view *view, const struct wp_collectives *all,
                       const struct wp_rank_tracks *tracks)
{
    static const struct wp_column columns[] = {
        {"label", "", WP_AS_TEXT, 0, NULL},       {"rank", "", WP_AS_ID, 0, NULL},
        {"last_rank", "", WP_AS_ID, 0, NULL},     {"gpu", "", WP_AS_ID, 0, NULL},
        {"gpus", "", WP_AS_COUNT, 0, NULL},       {"matched", "", WP_AS_COUNT, 0, NULL},
        {"late_count", "", WP_AS_COUNT, 0, NULL}, {"caused_wait_ns", "", WP_AS_TIME_NS, 0, NULL},
        {"wait_ns", "", WP_AS_TIME_NS, 0, NULL},  {"late_start_ns", "", WP_AS_TIME_NS, 0, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "rank_tracks", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < tracks->tracks.count; i++) {
        const struct wp_collective_track *track = &tracks->tracks.items[i];
        const struct wp_cell cells[] = {wp_cell_text(track_label(doc, all, track)),
                                        wp_cell_number(track->first->rank),
                                        wp_cell_number(track->last->rank),
                                        wp_cell_of_uint(track->first->gpu),
                                        wp_cell_number((double)track->gpu_count),
                                        wp_cell_number((double)track->matched),
                                        wp_cell_number((double)track->late_count),
                                        wp_cell_number(track->caused_ns),
                                        wp_cell_number_if(track->matched > 0, track->wait_ns),
                                        wp_cell_number(track->late_start_ns)};
        wp_doc_cells(doc, table, cells, WP_COUNT(cells))->trend =
            track->is_latest ? WP_WORSE : WP_NEITHER;
        if (track->gpu_count > 1)
            table->footer = "The ranks that were waited for longest have a track each. The others "
                            "share tracks, which show their mean; `--rank` chooses some.";
    }
    if (tracks->omitted_calls > 0)
        table->caption = wp_doc_printf(
            doc,
            "Each track has its costliest calls: %s are drawn, and %s more are only in the tables. "
            "A report made "
            "with `--step` or `--time` shows a part in full.",
            wp_doc_number(doc, view->style, WP_AS_COUNT, (double)tracks->calls.count, NULL),
            wp_doc_number(doc, view->style, WP_AS_COUNT, (double)tracks->omitted_calls, NULL));
}

static double whole_or_unknown(double number)
{
    return isnan(number) ? -1 : round(number);
}

static double index_or_unknown(uint32_t index)
{
    return index == WP_NONE ? -1 : (double)index;
}

static void add_calls(struct wp_document *doc, const struct wp_profile *profile,
                      const struct wp_rank_tracks *tracks)
{
    double *series = wp_doc_series(doc, "calls", NULL, NUMBERS_OF_A_CALL * tracks->calls.count);
    for (size_t c = 0; series && c < tracks->calls.count; c++) {
        const struct wp_drawn_call *call = &tracks->calls.items[c];
        const struct wp_collective *own = call->collective;
        const struct wp_gpu_part *part = call->shown->part;
        const double numbers[NUMBERS_OF_A_CALL] = {
            own->kind,
            own->row,
            whole_or_unknown(own->bytes),
            (double)own->share_count,
            round(own->transfer_ns),
            whole_or_unknown(own->wait_ns),
            round(call->longest_wait_ns),
            round(call->late_start_ns),
            index_or_unknown(call->late ? call->late->gpu->rank : WP_NONE),
            index_or_unknown(call->late ? call->late->gpu->gpu : WP_NONE),
            index_or_unknown(call->late_track),
            call->shown->gpu->rank,
            part->dispatch == WP_NONE ? -1 : (double)profile->dispatches.id[part->dispatch],
            (double)call->shown_ns,
            (double)(part->end_ns - part->start_ns)};
        memcpy(series + NUMBERS_OF_A_CALL * c, numbers, sizeof numbers);
    }
}

static void add_blocks(struct wp_document *doc, const struct wp_rank_tracks *tracks)
{
    double *series = wp_doc_series(doc, "blocks", NULL, NUMBERS_OF_A_BLOCK * tracks->blocks.count);
    for (size_t b = 0; series && b < tracks->blocks.count; b++) {
        const struct wp_drawn_block *block = &tracks->blocks.items[b];
        const double numbers[NUMBERS_OF_A_BLOCK] = {block->call,
                                                    block->track,
                                                    round(block->start_ns),
                                                    round(block->length_ns),
                                                    round(block->wait_ns),
                                                    round(block->late_start_ns)};
        memcpy(series + NUMBERS_OF_A_BLOCK * b, numbers, sizeof numbers);
    }
}

wp_status wp_add_collectives_page(const struct wp_presentation *presentation,
                                  struct wp_session *session, struct wp_error *err)
{
    struct wp_document *doc = presentation->doc;
    const struct wp_collectives *all;
    struct wp_rank_tracks tracks;
    WP_TRY(wp_session_collectives(session, &all, err));
    if (all->row_count == 0)
        return WP_OK;
    WP_TRY(wp_session_rank_tracks(session, &doc->arena, &tracks, err));
    struct wp_view view = {doc, presentation->style,
                           .max_rows = presentation->max_rows == 0 ? 0 : TABLE_ROWS};
    (void)wp_start_page(doc, "collectives", "Collectives");
    add_tables(&view, all);
    add_tracks(&view, all, &tracks);
    add_calls(doc, session->profile, &tracks);
    add_blocks(doc, &tracks);
    return WP_OK;
}
