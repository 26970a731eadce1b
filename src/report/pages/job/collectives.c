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

static const char *lane_label(struct wp_document *doc, const struct wp_collectives *all,
                              const struct wp_rank_lane *lane)
{
    const struct wp_gpu_parts *own = lane->first;
    if (own->rank != lane->last->rank)
        return wp_doc_printf(doc, "Ranks %u–%u", own->rank, lane->last->rank);
    if (lane->gpu_count > 1)
        return wp_doc_printf(doc, "Rank %u, GPUs %u–%u", own->rank, own->gpu, lane->last->gpu);
    bool has_siblings = (own > all->gpus.items && own[-1].rank == own->rank) ||
                        (own + 1 < all->gpus.items + all->gpus.count && own[1].rank == own->rank);
    return has_siblings ? wp_doc_printf(doc, "Rank %u, GPU %u", own->rank, own->gpu)
                        : wp_doc_printf(doc, "Rank %u", own->rank);
}

static void add_lanes(const struct wp_view *view, const struct wp_collectives *all,
                      const struct wp_lanes *lanes)
{
    static const struct wp_column columns[] = {
        {"label", "", WP_AS_TEXT, 0, NULL},       {"rank", "", WP_AS_ID, 0, NULL},
        {"last_rank", "", WP_AS_ID, 0, NULL},     {"gpu", "", WP_AS_ID, 0, NULL},
        {"gpus", "", WP_AS_COUNT, 0, NULL},       {"matched", "", WP_AS_COUNT, 0, NULL},
        {"late_count", "", WP_AS_COUNT, 0, NULL}, {"caused_wait_ns", "", WP_AS_TIME_NS, 0, NULL},
        {"wait_ns", "", WP_AS_TIME_NS, 0, NULL},  {"late_start_ns", "", WP_AS_TIME_NS, 0, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "lanes", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < lanes->lanes.count; i++) {
        const struct wp_rank_lane *lane = &lanes->lanes.items[i];
        const struct wp_cell cells[] = {wp_cell_text(lane_label(doc, all, lane)),
                                        wp_cell_number(lane->first->rank),
                                        wp_cell_number(lane->last->rank),
                                        wp_cell_of_uint(lane->first->gpu),
                                        wp_cell_number((double)lane->gpu_count),
                                        wp_cell_number((double)lane->matched),
                                        wp_cell_number((double)lane->late_count),
                                        wp_cell_number(lane->caused_ns),
                                        wp_cell_number_if(lane->matched > 0, lane->wait_ns),
                                        wp_cell_number(lane->late_start_ns)};
        wp_doc_cells(doc, table, cells, WP_COUNT(cells))->trend =
            lane->is_latest ? WP_WORSE : WP_NEITHER;
        if (lane->gpu_count > 1)
            table->footer = "The ranks that were waited for longest have a lane each. The others "
                            "share lanes, which show their mean; `--rank` chooses some.";
    }
    if (lanes->omitted_calls > 0)
        table->caption = wp_doc_printf(
            doc,
            "Each lane has its costliest calls: %s are drawn, and %s more are only in the tables. "
            "A report made "
            "with `--step` or `--time` shows a part in full.",
            wp_doc_number(doc, view->style, WP_AS_COUNT, (double)lanes->calls.count, NULL),
            wp_doc_number(doc, view->style, WP_AS_COUNT, (double)lanes->omitted_calls, NULL));
}

static double *add_series(struct wp_document *doc, const char *key, size_t count)
{
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_SERIES, key, NULL);
    double *numbers = WP_NEW(&doc->arena, double, count);
    section->series = numbers;
    section->series_count = numbers ? count : 0;
    return numbers;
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
                      const struct wp_lanes *lanes)
{
    double *series = add_series(doc, "calls", NUMBERS_OF_A_CALL * lanes->calls.count);
    for (size_t c = 0; series && c < lanes->calls.count; c++) {
        const struct wp_lane_call *call = &lanes->calls.items[c];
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
            index_or_unknown(call->late_lane),
            call->shown->gpu->rank,
            part->dispatch == WP_NONE ? -1 : (double)profile->dispatches.id[part->dispatch],
            (double)call->shown_ns,
            (double)(part->end_ns - part->start_ns)};
        memcpy(series + NUMBERS_OF_A_CALL * c, numbers, sizeof numbers);
    }
}

static void add_blocks(struct wp_document *doc, const struct wp_lanes *lanes)
{
    double *series = add_series(doc, "blocks", NUMBERS_OF_A_BLOCK * lanes->blocks.count);
    for (size_t b = 0; series && b < lanes->blocks.count; b++) {
        const struct wp_lane_block *block = &lanes->blocks.items[b];
        const double numbers[NUMBERS_OF_A_BLOCK] = {block->call,
                                                    block->lane,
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
    struct wp_lanes lanes;
    WP_TRY(wp_session_collectives(session, &all, err));
    if (all->row_count == 0)
        return WP_OK;
    WP_TRY(wp_session_lanes(session, &doc->arena, &lanes, err));
    struct wp_view view = {doc, presentation->style,
                           .max_rows = presentation->max_rows == 0 ? 0 : TABLE_ROWS};
    (void)wp_start_page(doc, "collectives", "Collectives");
    add_tables(&view, all);
    add_lanes(&view, all, &lanes);
    add_calls(doc, session->profile, &lanes);
    add_blocks(doc, &lanes);
    return WP_OK;
}
