#include "analysis/excerpts/spots.h"

#include "isa/skid.h"

/* How many instructions on either side of one are kept with it. */
enum {
    AROUND_A_MARK = 12,
    AROUND_A_HOT_SPOT = 3
};

int wp_compare_lines(struct wp_line a, struct wp_line b)
{
    int order = a.file == b.file ? 0 : strcmp(a.file ? a.file : "", b.file ? b.file : "");
    return order ? order : WP_ORDER(a.number, b.number);
}

/* Without measurements, the deepest of the hot loops are the best guess. */
static double rank_in_flow(const struct wp_flow *flow, uint32_t loop)
{
    if (loop == WP_NONE)
        return 0;
    return flow->loops[loop].is_hot ? 1 + flow->loops[loop].depth : 1;
}

static wp_status add_function(struct wp_spots *spots, uint32_t function, struct wp_excerpt *excerpt,
                              struct wp_arena *scratch, struct wp_error *err)
{
    struct wp_flow *flow = WP_NEW(scratch, struct wp_flow, 1);
    struct wp_waits waits;
    WP_TRY_ALLOC(flow, err);
    WP_TRY(wp_flow_of(spots->listing, function, scratch, flow, err));
    WP_TRY(wp_waits_of(flow, scratch, &waits, err));
    excerpt->is_whole &= flow->function->is_whole;
    uint32_t first_loop = (uint32_t)spots->loops.count;
    for (uint32_t l = 0; l < flow->loop_count; l++) {
        const struct wp_loop *loop = &flow->loops[l];
        uint32_t parent = loop->parent == WP_NONE ? WP_NONE : first_loop + loop->parent;
        WP_TRY_ALLOC(WP_ARENA_PUSH(scratch, &spots->loops, (struct wp_spotted_loop){loop, parent}),
                     err);
    }
    uint32_t first = flow->function->first_row;
    for (uint32_t r = first; r < first + flow->function->row_count; r++) {
        const struct wp_instruction *row = &spots->listing->rows.items[r];
        uint32_t loop = wp_loop_of(flow, r);
        excerpt->is_in_code_order &= row->offset != WP_NO_OFFSET;
        spots->items[spots->count++] = (struct wp_spot){
            row,
            excerpt->basis == WP_OF_SAMPLES ? row->line : row->own_line,
            loop == WP_NONE ? WP_NONE : first_loop + loop,
            excerpt->basis == WP_OF_CODE ? rank_in_flow(flow, loop) : wp_heat(row->measured),
            .wait = row->op.awaits ? wp_wait_at(&waits, r) : NULL,
            .number = WP_NONE};
    }
    return WP_OK;
}

static int highest_rank_first(const void *left, const void *right)
{
    const struct wp_spot *a = left;
    const struct wp_spot *b = right;
    int order = WP_ORDER(b->rank, a->rank);
    return order ? order : WP_ORDER(a->row, b->row);
}

/* The lines are those of `waveprof hotspots`, which counts a wait's skid for its load. */
static void add_measurements(struct wp_spots *spots, const struct wp_hot_kernel *hot)
{
    for (size_t i = 0; i < hot->instruction_count; i++) {
        const struct wp_hot_instruction *instruction = &hot->instructions[i];
        spots->of_row[instruction->row]->line =
            (struct wp_line){instruction->line->file, instruction->line->number};
    }
    for (size_t i = 0; i < hot->wait_count; i++)
        spots->of_row[hot->waits[i].instruction->row]->traced_wait = &hot->waits[i];
}

wp_status wp_spots_of(const struct wp_listing *listing, const struct wp_hot_kernel *hot,
                      struct wp_arena *scratch, struct wp_excerpt *excerpt, struct wp_spots *spots,
                      struct wp_error *err)
{
    size_t functions = hot ? hot->functions.count : listing->functions.count;
    size_t rows = 0;
    for (size_t f = 0; f < functions; f++)
        rows += listing->functions.items[hot ? hot->functions.items[f] : f].row_count;
    *spots = (struct wp_spots){listing, WP_NEW(scratch, struct wp_spot, rows),
                               .of_row = WP_NEW(scratch, struct wp_spot *, listing->rows.count)};
    WP_TRY_ALLOC(spots->items && spots->of_row, err);
    excerpt->is_whole = excerpt->is_in_code_order = true;
    for (uint32_t f = 0; f < functions; f++)
        WP_TRY(add_function(spots, hot ? hot->functions.items[f] : f, excerpt, scratch, err));
    if (!excerpt->is_in_code_order)
        wp_sort(spots->items, spots->count, sizeof *spots->items, highest_rank_first);
    for (struct wp_spot *spot = spots->items; spot < spots->items + spots->count; spot++)
        spots->of_row[spot->row - listing->rows.items] = spot;
    if (hot)
        add_measurements(spots, hot);
    return WP_OK;
}

/* A finding from a binary has that file's offsets, which samples need not share. */
struct wp_spot *wp_marked_spot(const struct wp_spots *spots, const struct wp_excerpt_mark *mark)
{
    struct wp_spot *of_line = NULL;
    for (struct wp_spot *spot = spots->items; spot < spots->items + spots->count; spot++) {
        bool is_on_line = wp_compare_lines(spot->line, mark->place) == 0;
        if (spot->row->offset == mark->offset &&
            wp_text_equal(spot->row->text, mark->instruction) &&
            (is_on_line || mark->offset != WP_NO_OFFSET))
            return spot;
        if (is_on_line && mark->place.file && (!of_line || spot->rank > of_line->rank))
            of_line = spot;
    }
    return of_line;
}

static void add_awaited(const struct wp_spots *spots, uint32_t row, struct wp_awaited_spots *all)
{
    struct wp_spot *spot = row == WP_NONE ? NULL : spots->of_row[row];
    for (uint32_t i = 0; i < all->count; i++)
        if (all->items[i] == spot)
            return;
    if (spot && all->count < WP_MAX_AWAITED)
        all->items[all->count++] = spot;
    else if (spot)
        all->more++;
}

struct wp_awaited_spots wp_awaited_at(const struct wp_spots *spots, const struct wp_spot *spot)
{
    struct wp_awaited_spots all = {.lead_instructions = NAN, .lead_cycles = NAN};
    const struct wp_instruction *row = spot->row;
    if (spot->traced_wait && spot->traced_wait->awaited_count > 0) {
        const struct wp_hot_awaited *awaited = spot->traced_wait->awaited;
        all.lead_instructions = awaited->lead_instructions;
        all.lead_cycles = awaited->lead_cycles;
        for (size_t i = 0; i < spot->traced_wait->awaited_count; i++)
            add_awaited(spots, awaited[i].instruction->row, &all);
    } else if (spot->wait && spot->wait->last) {
        all.lead_instructions = spot->wait->last->distance;
        add_awaited(spots, spot->wait->last->row, &all);
        for (uint32_t i = 0; i < spot->wait->awaited_count; i++)
            add_awaited(spots, spot->wait->awaited[i].row, &all);
    } else if (row->op.class == WP_INST_WAIT && row->op.awaits &&
               !spots->listing->functions.items[row->function].is_whole) {
        uint32_t wait = (uint32_t)(row - spots->listing->rows.items);
        add_awaited(spots, wp_sampled_load_of(spots->listing, wait), &all);
    }
    return all;
}

static void keep(struct wp_spots *spots, struct wp_spot *spot, size_t max_kept)
{
    if (!spot->is_kept && spots->kept < max_kept) {
        spot->is_kept = true;
        spots->kept++;
    }
}

static void keep_with_context(struct wp_spots *spots, struct wp_spot *spot, size_t around,
                              size_t max_kept)
{
    struct wp_awaited_spots awaited = wp_awaited_at(spots, spot);
    size_t at = (size_t)(spot - spots->items);
    keep(spots, spot, max_kept);
    for (uint32_t i = 0; i < awaited.count; i++)
        keep(spots, awaited.items[i], max_kept);
    for (size_t i = at - WP_MIN(at, around); i <= at + around && i < spots->count; i++)
        keep(spots, &spots->items[i], max_kept);
}

wp_status wp_choose_spots(struct wp_spots *spots, const struct wp_excerpt *excerpt, size_t max_kept,
                          struct wp_arena *scratch, struct wp_error *err)
{
    for (size_t i = 0; spots->count <= max_kept && i < spots->count; i++)
        keep(spots, &spots->items[i], max_kept);
    if (spots->kept == spots->count)
        return WP_OK;
    /* However many marks there are, each has its own instruction before any has its context. */
    for (int has_context = 0; has_context <= 1; has_context++) {
        for (size_t m = 0; m < excerpt->marks.count; m++) {
            struct wp_spot *spot = wp_marked_spot(spots, &excerpt->marks.items[m]);
            if (spot && has_context)
                keep_with_context(spots, spot, AROUND_A_MARK, max_kept);
            else if (spot)
                keep(spots, spot, max_kept);
        }
    }
    struct wp_spot *ranked = WP_NEW(scratch, struct wp_spot, spots->count);
    WP_TRY_ALLOC(ranked, err);
    memcpy(ranked, spots->items, spots->count * sizeof *ranked);
    wp_sort(ranked, spots->count, sizeof *ranked, highest_rank_first);
    for (size_t i = 0; i < spots->count && spots->kept < max_kept; i++)
        keep_with_context(spots, spots->of_row[ranked[i].row - spots->listing->rows.items],
                          AROUND_A_HOT_SPOT, max_kept);
    return WP_OK;
}
