#include "report/views/collectives.h"

#include "report/cells.h"
#include "report/number_format.h"

enum {
    KEPT = WP_OPTIONAL | WP_LAST_TO_GO,
    MOST_LINKS = 4,
    BRIEF_GPUS = 4
};

static const char *group_label(struct wp_arena *arena, const struct wp_rank_group *group)
{
    const struct wp_matched_group *matched = group->matched;
    const struct wp_group_facts *facts = &matched->facts;
    if (facts->sender != WP_NONE)
        return wp_arena_format(arena, "%s%s%u to %u", facts->name ? facts->name : "",
                               facts->name ? ": " : "", facts->sender, facts->receiver);
    if (facts->name && facts->role && facts->role[0] && strcmp(facts->role, "undefined") != 0)
        return wp_arena_format(arena, "%.12s (%.32s)", facts->name, facts->role);
    if (facts->name)
        return wp_arena_format(arena, "%.12s", facts->name);
    const char *stream = matched->first_gpu->series.count > 1 && facts->stream != WP_NONE
                             ? wp_arena_format(arena, ", stream %u", facts->stream)
                             : "";
    if (matched->first_gpu->rank == matched->last_gpu->rank)
        return wp_arena_format(arena, "rank %u%s", matched->first_gpu->rank, stream);
    return wp_arena_format(arena, "ranks %u%s%u%s", matched->first_gpu->rank,
                           matched->gpu_count > 2 ? ".." : "+", matched->last_gpu->rank, stream);
}

static bool is_one_rank(const struct wp_collectives *all)
{
    return all->gpus.items->rank == all->gpus.items[all->gpus.count - 1].rank;
}

/* The selected collectives, for the rows that are made as they are written. */
struct listing {
    const struct wp_collectives *all;
    uint32_t *indices;
};

static const struct wp_column CALL_COLUMNS[] = {
    {"kind", "", WP_AS_TEXT, 0, NULL},
    {"bytes", "", WP_AS_BYTES, 0, NULL},
    {"ranks", "", WP_AS_COUNT, 0, NULL},
    {"ranks_seen", "", WP_AS_COUNT, 0, NULL},
    {"transfer_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"wait_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"late_rank", "", WP_AS_ID, 0, NULL},
    {"late_gpu", "", WP_AS_ID, 0, NULL},
    {"algorithm_gbs", "", WP_AS_MEASURE, 0, NULL},
    {"bus_gbs", "", WP_AS_MEASURE, 0, NULL},
    {"link_gbs", "", WP_AS_MEASURE, 0, NULL},
    {"expected_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"group", "", WP_AS_ID, 0, NULL},
    {"group_name", "", WP_AS_TEXT, 0, NULL},
    {"number", "", WP_AS_ID, 0, NULL},
};

static void make_call(const void *user_data, size_t row, struct wp_arena *arena,
                      struct wp_cell *cells)
{
    const struct listing *listing = user_data;
    const struct wp_collective *own = &listing->all->items[listing->indices[row]];
    const struct wp_share *shares = listing->all->matching.shares;
    const struct wp_rank_group *group = &listing->all->groups[own->group];
    int64_t number = shares[own->first_share].part->number;
    const struct wp_share *last = wp_late_share(listing->all, own);
    const struct wp_gpu_parts *late = last ? last->gpu : NULL;
    const struct wp_cell made[WP_COUNT(CALL_COLUMNS)] = {
        wp_cell_text(wp_collective_kind_name(own->kind)),
        wp_cell_number(own->bytes),
        wp_cell_number(group->size),
        wp_cell_number((double)own->share_count),
        wp_cell_number(own->transfer_ns),
        wp_cell_number(own->wait_ns),
        wp_cell_of_uint(late ? late->rank : WP_NONE),
        wp_cell_of_uint(late ? late->gpu : WP_NONE),
        wp_cell_number(own->algorithm_gbs),
        wp_cell_number(own->bus_gbs),
        wp_cell_number(own->link_gbs),
        wp_cell_number(own->expected_ns),
        wp_cell_number(own->group),
        wp_cell_text(group->matched->facts.name),
        wp_cell_number_if(number >= 0, (double)number)};
    (void)arena;
    memcpy(cells, made, sizeof made);
}

static void list_calls(struct wp_document *doc, const struct wp_collectives *all)
{
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "collectives", NULL);
    struct listing *listing = WP_NEW(&doc->arena, struct listing, 1);
    uint32_t *indices = WP_NEW(&doc->arena, uint32_t, all->count);
    wp_doc_columns(doc, table, CALL_COLUMNS, WP_COUNT(CALL_COLUMNS));
    if (!listing || !indices)
        return;
    *listing = (struct listing){all, indices};
    table->maker = (struct wp_row_maker){make_call, listing, 0, NULL};
    for (uint32_t i = 0; i < all->count; i++)
        if (all->items[i].row != WP_NONE)
            indices[table->maker.count++] = i;
    doc->csv_section = table;
}

static void list_groups(struct wp_document *doc, const struct wp_collectives *all)
{
    static const struct wp_column columns[] = {
        {"group", "", WP_AS_ID, 0, NULL},         {"name", "", WP_AS_TEXT, 0, NULL},
        {"description", "", WP_AS_TEXT, 0, NULL}, {"members", "", WP_AS_TEXT, 0, NULL},
        {"ranks", "", WP_AS_COUNT, 0, NULL},      {"ranks_seen", "", WP_AS_COUNT, 0, NULL},
        {"first_rank", "", WP_AS_ID, 0, NULL},    {"collectives", "", WP_AS_COUNT, 0, NULL},
        {"spans_hosts", "", WP_AS_FLAG, 0, NULL}, {"link", "", WP_AS_TEXT, 0, NULL},
        {"link_gbs", "", WP_AS_MEASURE, 0, NULL}, {"link_origin", "", WP_AS_TEXT, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "groups", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (uint32_t g = 0; g < all->matching.groups.count; g++) {
        const struct wp_rank_group *group = &all->groups[g];
        const struct wp_group_facts *facts = &group->matched->facts;
        const struct wp_cell cells[] = {wp_cell_number(g),
                                        wp_cell_text(facts->name),
                                        wp_cell_text(facts->role),
                                        wp_cell_text(facts->ranks),
                                        wp_cell_number(group->size),
                                        wp_cell_number((double)group->matched->gpu_count),
                                        wp_cell_number(group->matched->first_gpu->rank),
                                        wp_cell_number((double)group->selected),
                                        wp_cell_flag(group->link.spans_hosts),
                                        wp_cell_text(group->link.name),
                                        wp_cell_number(group->link.gbs),
                                        wp_cell_text(group->link.origin)};
        if (group->selected > 0)
            (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

static const char *late_text(struct wp_document *doc, const struct wp_collectives *all,
                             const struct wp_collective_row *row)
{
    if (!row->late_gpu)
        return NULL;
    const char *who = is_one_rank(all) ? wp_doc_printf(doc, "GPU %u", row->late_gpu->gpu)
                                       : wp_doc_printf(doc, "%u", row->late_gpu->rank);
    return row->matched > 1
               ? wp_doc_printf(doc, "%s (%zu of %zu)", who, row->late_count, row->matched)
               : who;
}

static const char *link_share_text(const struct wp_view *view, const struct wp_collective_row *row)
{
    double percent = 100 * row->bus_bytes / row->transfer_ns / row->link_gbs;
    if (wp_is_small_message(row->bytes / (double)row->count))
        return "latency";
    return isfinite(percent) ? wp_doc_number(view->doc, view->style, WP_AS_PERCENT, percent, NULL)
                             : NULL;
}

static void view_rows(const struct wp_view *view, const struct wp_collectives *all)
{
    const struct wp_column columns[] = {
        {"", "Group", WP_AS_TEXT, all->matching.groups.count > 1 ? 0 : WP_HIDDEN, NULL},
        {"", "Kind", WP_AS_TEXT, 0, NULL},
        {"", "Ranks", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"", "Calls", WP_AS_COUNT, 0, NULL},
        {"", "Size", WP_AS_BYTES, KEPT, NULL},
        {"", "Transfer", WP_AS_TIME_NS, KEPT, NULL},
        {"", "Wait", WP_AS_TIME_NS, KEPT, NULL},
        {"", "Late rank", WP_AS_TEXT, KEPT, NULL},
        {"", "Alg GB/s", WP_AS_MEASURE, WP_OPTIONAL, NULL},
        {"", "Bus GB/s", WP_AS_MEASURE, KEPT, NULL},
        {"", "Of link", WP_AS_TEXT, WP_OPTIONAL, NULL}};
    struct wp_document *doc = view->doc;
    /* The reader of a page can change the order. */
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, "like_calls",
                       view->style->format == WP_FORMAT_HTML
                           ? "Like calls, with the mean of each"
                           : "Like calls, the costliest first, with the mean of each");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    size_t shown = wp_rows_shown(view, all->row_count);
    for (const struct wp_collective_row *row = all->rows; row < all->rows + shown; row++) {
        double count = (double)row->count;
        bool has_rate = !wp_is_small_message(row->bytes / count);
        const struct wp_cell cells[] = {
            wp_cell_text(group_label(&doc->arena, &all->groups[row->group])),
            wp_cell_text(wp_collective_kind_name(row->kind)),
            wp_cell_number(all->groups[row->group].size),
            wp_cell_number(count),
            wp_cell_number(row->bytes / count),
            wp_cell_number(row->transfer_ns / count),
            wp_cell_number(row->wait_ns / (double)row->matched),
            wp_cell_text(late_text(doc, all, row)),
            wp_cell_number_if(has_rate, row->bytes / row->transfer_ns),
            wp_cell_number_if(has_rate, row->bus_bytes / row->transfer_ns),
            wp_cell_text(link_share_text(view, row))};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    wp_hide_unused_columns(table, WP_OPTIONAL);
    /* These go only for being empty, and not for want of room. */
    for (size_t c = 0; c < table->columns.count; c++)
        if (table->columns.items[c].flags & WP_LAST_TO_GO)
            table->columns.items[c].flags &= ~(unsigned)KEPT;
    if (shown < all->row_count)
        table->footer =
            wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all", all->row_count - shown);
}

/* People see the GPUs that the others waited for longest. */
static void view_gpus(const struct wp_view *view, const struct wp_collectives *all)
{
    struct wp_document *doc = view->doc;
    bool is_for_people = wp_is_for_people(view->style);
    const struct wp_column columns[] = {
        {"rank", "Rank", WP_AS_ID, 0, NULL},
        {"gpu", "GPU", WP_AS_ID, is_one_rank(all) ? 0 : WP_FOR_PROGRAMS, NULL},
        {"collectives", "Calls", WP_AS_COUNT, 0, NULL},
        {"late_count", "Last in", WP_AS_COUNT, 0, NULL},
        {"caused_wait_ns", "Cost the mean rank", WP_AS_TIME_NS, 0, NULL},
        {"wait_ns", "Waited itself", WP_AS_TIME_NS, 0, NULL},
        {"exposed_wait_ns", "With no kernel beside", WP_AS_TIME_NS, WP_OPTIONAL, NULL}};
    struct wp_keyed *order = WP_NEW(&doc->arena, struct wp_keyed, all->gpus.count);
    size_t count = 0;
    for (uint32_t g = 0; order && g < all->gpus.count; g++)
        if (is_for_people ? all->waits[g].late_count > 0
                          : all->waits[g].count + all->waits[g].late_count > 0)
            order[count++] = (struct wp_keyed){
                is_for_people ? -(int64_t)fmin(all->waits[g].caused_ns, (double)WP_LATEST_NS) : 0,
                g};
    if (is_for_people && count == 0)
        return;
    doc->arena.failed |= !wp_sort_keyed(order, count);
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "ranks", "Who came last");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    size_t shown = wp_rows_shown(view, count);
    shown = is_for_people && view->is_brief ? WP_MIN(shown, BRIEF_GPUS) : shown;
    for (size_t i = 0; i < shown; i++) {
        const struct wp_gpu_waits *waits = &all->waits[order[i].index];
        const struct wp_gpu_parts *gpu = &all->gpus.items[order[i].index];
        bool is_known = waits->matched > 0;
        const struct wp_cell cells[] = {wp_cell_number(gpu->rank),
                                        wp_cell_of_uint(gpu->gpu),
                                        wp_cell_number((double)waits->count),
                                        wp_cell_number((double)waits->late_count),
                                        wp_cell_number(waits->caused_ns),
                                        wp_cell_number_if(is_known, waits->wait_ns),
                                        wp_cell_number_if(is_known, waits->exposed_wait_ns)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    if (shown < count)
        table->footer =
            wp_doc_printf(doc, "and %zu more; --max-stat-num 0 shows all", count - shown);
}

/* What holds for all selected collectives together. */
struct overview {
    size_t calls, groups, gpus;
    size_t alone, partial, unsized, untimed, unnamed;
    double busy_ns, wait_ns, late_start_ns; /* sums over the GPUs */
};

static struct overview overview_of(const struct wp_collectives *all)
{
    struct overview sum = {0};
    for (const struct wp_collective *own = all->items; own < all->items + all->count; own++) {
        if (own->row == WP_NONE)
            continue;
        sum.calls++;
        sum.unnamed += own->kind == WP_UNKNOWN_COLLECTIVE ? 1 : 0;
        sum.untimed += isnan(own->transfer_ns) ? 1 : 0;
        sum.alone += own->share_count == 1 && !own->is_complete && !isnan(own->transfer_ns) ? 1 : 0;
        sum.partial += own->share_count > 1 && !own->is_complete ? 1 : 0;
        sum.unsized += isnan(own->bytes) && own->kind != WP_BARRIER ? 1 : 0;
    }
    for (size_t g = 0; g < all->matching.groups.count; g++)
        sum.groups += all->groups[g].selected > 0 ? 1 : 0;
    for (size_t g = 0; g < all->gpus.count; g++)
        sum.gpus += all->waits[g].count > 0 ? 1 : 0;
    int64_t reach_ns = WP_NO_TIME;
    for (size_t s = 0; s < all->matching.share_count; s++) {
        const struct wp_share *share = &all->matching.shares[s];
        reach_ns = share->part == share->gpu->parts.items ? WP_NO_TIME : reach_ns;
        if (!share->part->is_selected)
            continue;
        double new_ns = (double)(share->part->end_ns - WP_MAX(reach_ns, share->part->start_ns));
        reach_ns = WP_MAX(reach_ns, share->part->end_ns);
        sum.busy_ns += fmin(fmax(new_ns, 0), share->part->busy_ns);
        sum.wait_ns += share->own_wait_ns;
        sum.late_start_ns += share->late_start_ns;
    }
    return sum;
}

static const char *mean_time(const struct wp_view *view, const struct overview *sum, double time_ns)
{
    return wp_doc_number(view->doc, view->style, WP_AS_TIME_NS, time_ns / (double)sum->gpus, NULL);
}

static void describe_links(const struct wp_view *view, const struct wp_collectives *all,
                           struct wp_section *facts)
{
    struct wp_document *doc = view->doc;
    const struct wp_peer_link *said[MOST_LINKS];
    size_t count = 0;
    for (size_t r = 0; r < all->row_count && count < MOST_LINKS; r++) {
        const struct wp_rank_group *group = &all->groups[all->rows[r].group];
        const struct wp_peer_link *link = &group->link;
        bool is_new = true;
        for (size_t i = 0; i < count; i++)
            is_new &= said[i]->origin != link->origin || fabs(said[i]->gbs - link->gbs) > 0;
        if (!is_new)
            continue;
        const char *among =
            isnan(group->size) ? "" : wp_doc_printf(doc, " among %.0f GPUs", group->size);
        wp_doc_line(doc, facts, count == 0 ? "Link" : "",
                    link->name ? wp_doc_printf(doc, "%s, %s%g GB/s%s (%s)", link->name,
                                               link->is_least ? "at least " : "", link->gbs, among,
                                               link->origin)
                               : wp_doc_printf(doc, "not known%s: %s", among, link->origin));
        said[count++] = link;
    }
}

static void describe(const struct wp_view *view, const struct wp_collectives *all,
                     const struct overview *sum)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_brief_facts(view);
    wp_doc_line(
        doc, facts, "Calls",
        wp_doc_printf(doc, "%s in %zu %s",
                      wp_doc_number(doc, view->style, WP_AS_COUNT, (double)sum->calls, NULL),
                      sum->groups, wp_plural(sum->groups, "group", "groups")));
    if (sum->untimed == sum->calls)
        return;
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "%s%s", mean_time(view, sum, sum->busy_ns),
                     sum->gpus > 1 ? " on the mean GPU" : "");
    if (sum->wait_ns > 0)
        wp_buffer_printf(&text, ", of which %s is waiting", mean_time(view, sum, sum->wait_ns));
    if (sum->late_start_ns > sum->wait_ns / 10)
        wp_buffer_printf(&text, "; %s of that only because the traces begin apart",
                         mean_time(view, sum, sum->late_start_ns));
    wp_doc_line(doc, facts, "Time", wp_doc_take(doc, &text));
    describe_links(view, all, facts);
}

static void add_notes(struct wp_document *doc, const struct overview *sum)
{
    if (sum->untimed > 0)
        wp_doc_note(doc, WP_NOTE_COLLECTIVES,
                    "The trace has RCCL's calls but no kernels, and so no times on the GPU; "
                    "rocprofv3 records them with --kernel-trace.");
    if (sum->alone > 0)
        wp_doc_note(
            doc, WP_NOTE_COLLECTIVES,
            wp_doc_printf(doc,
                          "%zu of %zu calls were found on one rank only. Their transfer "
                          "includes any wait, since from one rank a slow link and a late "
                          "peer look alike. Give the traces of all ranks, of the same steps.",
                          sum->alone, sum->calls));
    if (sum->partial > 0)
        wp_doc_note(
            doc, WP_NOTE_COLLECTIVES,
            wp_doc_printf(doc,
                          "%zu of %zu calls may lack some of their ranks. The late rank is "
                          "the last of those here, and the transfer may include waiting for "
                          "the others.",
                          sum->partial, sum->calls));
    if (sum->unnamed == sum->calls)
        wp_doc_note(doc, WP_NOTE_COLLECTIVES,
                    "The kernels' names do not tell the kind of collective. It takes rocprofv3's "
                    "--rccl-trace and --hip-runtime-trace, or PyTorch's CPU activity.");
    if (sum->unsized > 0)
        wp_doc_note(doc, WP_NOTE_COLLECTIVES,
                    wp_doc_printf(doc,
                                  "%zu of %zu calls have no size. PyTorch records it with "
                                  "record_shapes=True, and for a graph in a trace of its capture. "
                                  "Most releases of rocprofv3 do not; RCCL prints it with "
                                  "NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=COLL.",
                                  sum->unsized, sum->calls));
}

void wp_view_collectives(const struct wp_view *view, const struct wp_collectives *collectives)
{
    struct overview sum = overview_of(collectives);
    add_notes(view->doc, &sum);
    if (wp_is_for_people(view->style)) {
        describe(view, collectives, &sum);
        view_rows(view, collectives);
    } else {
        list_calls(view->doc, collectives);
        list_groups(view->doc, collectives);
    }
    view_gpus(view, collectives);
}
