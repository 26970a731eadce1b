/* The screen of collectives, which begins with a picture of who came last, and when. */
#include "report/views/collectives.h"
#include "tui/profile_screens.h"

enum {
    COLLECTIVE_ROWS = 1000,
    DRAWN_GPUS = 8,
    NUMBERS_WIDTH = 36, /* of the columns before the picture */
    WIDEST_PLACE = 4,
    FEWEST_PLACES = 8,
    MOST_PLACES = 120
};

/* Neighbouring calls share a place in the picture, if there are more calls than places. */
struct picture {
    const struct wp_collectives *all;
    uint32_t group;
    size_t places, columns; /* the second is the width of a place */
    double *caused_ns;      /* by GPU, and then by place */
    double most_ns, total_ns;
    struct wp_keyed *order; /* the GPUs, the latest first */
};

static bool is_drawn(const struct picture *picture, const struct wp_collective *call)
{
    return call->group == picture->group && call->row != WP_NONE;
}

/* The calls of different groups have no common order, so one group is drawn. */
static uint32_t group_that_waits_most(const struct wp_collectives *all)
{
    const struct wp_collective_row *most = all->rows;
    for (const struct wp_collective_row *row = all->rows; row < all->rows + all->row_count; row++)
        most = row->wait_ns > fmax(most->wait_ns, 0) ? row : most;
    return most->group;
}

static void add_up(struct picture *picture, struct wp_arena *arena)
{
    const struct wp_collectives *all = picture->all;
    size_t calls = all->groups[picture->group].selected;
    size_t seen = 0;
    picture->columns = WP_MIN(WP_MAX(picture->places / calls, 1), WIDEST_PLACE);
    picture->places = WP_MIN(picture->places, calls);
    picture->caused_ns = WP_NEW(arena, double, picture->places * all->gpus.count);
    picture->order = WP_NEW(arena, struct wp_keyed, all->gpus.count);
    if (arena->failed)
        return;
    for (uint32_t g = 0; g < all->gpus.count; g++)
        picture->order[g].index = g;
    for (const struct wp_collective *call = all->items; call < all->items + all->count; call++) {
        if (!is_drawn(picture, call))
            continue;
        size_t place = seen++ * picture->places / calls;
        const struct wp_share *late = wp_late_share(all, call);
        if (!late)
            continue;
        double *caused_ns =
            &picture->caused_ns[(size_t)(late->gpu - all->gpus.items) * picture->places + place];
        *caused_ns += call->wait_ns;
        picture->most_ns = fmax(picture->most_ns, *caused_ns);
        picture->total_ns += call->wait_ns;
    }
}

static double caused_by(const struct picture *picture, size_t gpu)
{
    double sum_ns = 0;
    for (size_t place = 0; place < picture->places; place++)
        sum_ns += picture->caused_ns[gpu * picture->places + place];
    return sum_ns;
}

static const char *draw_gpu(struct wp_document *doc, const struct picture *picture, size_t gpu)
{
    static const char *const heights[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    struct wp_buffer line = {0};
    for (size_t place = 0; place < picture->places; place++) {
        double share = picture->caused_ns[gpu * picture->places + place] / picture->most_ns;
        wp_buffer_repeat(&line, heights[(size_t)fmin(ceil(8 * share), 8)], picture->columns);
    }
    return wp_doc_take(doc, &line);
}

/* Returns NULL if nobody waited. */
static struct wp_section *view_picture(const struct wp_making *making,
                                       const struct wp_collectives *all, uint32_t group)
{
    struct wp_document *doc = making->doc;
    bool is_one_rank = all->gpus.items->rank == all->gpus.items[all->gpus.count - 1].rank;
    const struct wp_column columns[] = {
        {"", is_one_rank ? "GPU" : "Rank", WP_AS_ID, 0, NULL},
        {"", "Wait it caused", WP_AS_SHARE, 0, NULL},
        {"", "From the first call to the last", WP_AS_TEXT, 0, NULL}};
    size_t width = WP_MAX(making->style.width, NUMBERS_WIDTH + FEWEST_PLACES) - NUMBERS_WIDTH;
    struct picture picture = {all, group, .places = WP_MIN(width, MOST_PLACES)};
    add_up(&picture, &doc->arena);
    if (doc->arena.failed || !(picture.total_ns > 0))
        return NULL;
    for (size_t g = 0; g < all->gpus.count; g++)
        picture.order[g].key = -(int64_t)fmin(caused_by(&picture, g), (double)WP_LATEST_NS);
    doc->arena.failed |= !wp_sort_keyed(picture.order, all->gpus.count);
    struct wp_section *table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL, "Whom the others waited for, and when");
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < WP_MIN(all->gpus.count, DRAWN_GPUS); i++) {
        size_t g = picture.order[i].index;
        const struct wp_cell cells[] = {
            wp_cell_number(is_one_rank ? all->gpus.items[g].gpu : all->gpus.items[g].rank),
            wp_cell_number(100 * caused_by(&picture, g) / picture.total_ns),
            wp_cell_text(draw_gpu(doc, &picture, g))};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    if (all->matching.groups.count > 1)
        table->caption =
            wp_doc_printf(doc, "In the %zu calls of one group.", all->groups[group].selected);
    if (all->gpus.count > DRAWN_GPUS)
        table->footer = wp_doc_printf(doc, "and %zu more", all->gpus.count - DRAWN_GPUS);
    return table;
}

static void start_on_rank(const struct wp_making *making, const struct wp_section *table)
{
    for (size_t r = table ? table->rows.count : 0; r-- > 0;)
        if (table->rows.items[r].cells->number == making->request->finding->rank)
            making->filling->start = (struct wp_row_place){table, r};
}

wp_status wp_make_collectives(const struct wp_making *making, struct wp_session *session,
                              struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    const struct wp_finding *finding = making->request->finding;
    size_t item = making->request->item;
    const struct wp_collectives *all;
    struct wp_view view = wp_view_of(&making->presentation, COLLECTIVE_ROWS);
    WP_TRY(wp_session_collectives(session, &all, err));
    if (all->row_count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "No collective is selected.");
    view.max_rows = view.max_rows ? WP_MAX(view.max_rows, item) : 0;
    wp_view_collectives(&view, all);
    WP_TRY(wp_arena_status(&doc->arena, err));
    struct wp_section *calls = doc->first->next;
    struct wp_section *ranks = wp_section_with_key(doc, "ranks");
    wp_move_after(doc, ranks, doc->first);
    struct wp_section *picture = view_picture(
        making, all, item > 0 ? all->rows[item - 1].group : group_that_waits_most(all));
    wp_move_after(doc, picture, doc->first);
    wp_view_notes(doc, doc->last);
    making->filling->title = "Collectives";
    making->filling->follows_width = true;
    if (item > 0) {
        making->filling->start = (struct wp_row_place){calls, item - 1};
    } else if (finding) {
        start_on_rank(making, ranks);
        start_on_rank(making, picture);
    }
    return WP_OK;
}
