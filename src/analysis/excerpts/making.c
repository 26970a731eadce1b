#include "analysis/excerpts/making.h"

#include <stdlib.h>

#include "analysis/excerpts/spots.h"
#include "names/kernel_name.h"

enum {
    LINES_AROUND = 5,
    LINES_AROUND_IN_A_LIBRARY = 1,
    MAX_LINES_WITH_CONTEXT = 500 /* with more, the lines around them are left out */
};

struct making {
    struct wp_excerpt *excerpt;
    struct wp_spots spots;
    struct wp_arena *arena;
    struct wp_arena scratch;
    uint32_t *loop_numbers; /* in the excerpt, by those of the spots */
};

static const char *copy_of(struct making *making, const char *text)
{
    return wp_arena_text(making->arena, wp_span_of(text));
}

/* On RDNA the time at a barrier counts as latency and not as a stall, so its class must tell. */
static void add_weight(struct wp_excerpt_weight *sum, const struct wp_instruction *row)
{
    const struct wp_measured *counts = row->measured;
    bool waits = row->op.class == WP_INST_WAIT || row->op.class == WP_INST_BARRIER;
    wp_measured_add(&sum->counts, counts);
    sum->stalled +=
        waits ? counts->latency_cycles : fmin(counts->stall_cycles, counts->latency_cycles);
    sum->stalled += wp_stochastic_samples(counts) - counts->states[WP_WAVE_ISSUED];
    sum->instructions++;
}

static int by_place(const void *left, const void *right)
{
    return wp_compare_lines(*(const struct wp_line *)left, *(const struct wp_line *)right);
}

static uint32_t line_number(const struct wp_excerpt *excerpt, struct wp_line place)
{
    if (!place.file || excerpt->lines.count == 0)
        return WP_NONE;
    const struct wp_excerpt_line *line =
        bsearch(&place, excerpt->lines.items, excerpt->lines.count, sizeof *line, by_place);
    return line ? (uint32_t)(line - excerpt->lines.items) : WP_NONE;
}

/* Numbers the loops that have a kept instruction, and those around them. */
static void choose_loops(struct making *making)
{
    const struct wp_spots *spots = &making->spots;
    uint32_t *numbers = making->loop_numbers;
    for (const struct wp_spot *spot = spots->items; spot < spots->items + spots->count; spot++)
        for (uint32_t l = spot->loop; spot->is_kept && l != WP_NONE && !numbers[l];
             l = spots->loops.items[l].parent)
            numbers[l] = 1;
    for (uint32_t l = 0, count = 0; l < spots->loops.count; l++)
        numbers[l] = numbers[l] ? count++ : WP_NONE;
}

/* Gives the lines that the kept instructions, their loops and the marks name, each once. */
static size_t list_named_lines(const struct making *making, struct wp_line *places)
{
    const struct wp_spots *spots = &making->spots;
    size_t count = 0;
    for (size_t i = 0; i < spots->count; i++)
        if (spots->items[i].is_kept)
            places[count++] = spots->items[i].line;
    for (size_t l = 0; l < spots->loops.count; l++)
        if (making->loop_numbers[l] != WP_NONE)
            places[count++] = spots->loops.items[l].loop->line;
    for (size_t m = 0; m < making->excerpt->marks.count; m++)
        places[count++] = making->excerpt->marks.items[m].place;
    wp_sort(places, count, sizeof *places, by_place);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (places[i].file && places[i].number > 0 &&
            (distinct == 0 || by_place(&places[i], &places[distinct - 1]) != 0))
            places[distinct++] = places[i];
    return distinct;
}

static wp_status add_lines(struct making *making, struct wp_error *err)
{
    struct wp_excerpt *excerpt = making->excerpt;
    struct wp_line *places =
        WP_NEW(&making->scratch, struct wp_line,
               making->spots.kept + making->spots.loops.count + excerpt->marks.count);
    WP_TRY_ALLOC(places, err);
    size_t count = list_named_lines(making, places);
    const char *file = NULL;
    uint64_t next = 1;
    uint32_t around = 0;
    for (const struct wp_line *place = places; place < places + count; place++) {
        if (!file || strcmp(file, place->file) != 0) {
            file = copy_of(making, place->file);
            WP_TRY_ALLOC(file, err);
            next = 1;
            around =
                wp_is_library_header(wp_span_of(file)) ? LINES_AROUND_IN_A_LIBRARY : LINES_AROUND;
            around = count > MAX_LINES_WITH_CONTEXT ? 0 : around;
        }
        uint64_t last = WP_MIN((uint64_t)place->number + around, UINT32_MAX);
        for (next = WP_MAX(next, place->number - WP_MIN(place->number, around)); next <= last;
             next++)
            WP_TRY_ALLOC(WP_ARENA_PUSH(making->arena, &excerpt->lines,
                                       (struct wp_excerpt_line){.place = {file, (uint32_t)next}}),
                         err);
    }
    return WP_OK;
}

static wp_status add_loops(struct making *making, struct wp_error *err)
{
    for (size_t l = 0; l < making->spots.loops.count; l++) {
        struct wp_spotted_loop own = making->spots.loops.items[l];
        struct wp_excerpt_loop loop = {
            .parent = own.parent == WP_NONE ? WP_NONE : making->loop_numbers[own.parent],
            .line = line_number(making->excerpt, own.loop->line),
            .trips = own.loop->trips,
            .instructions = own.loop->row_count,
            .is_hot = own.loop->is_hot};
        if (making->loop_numbers[l] != WP_NONE)
            WP_TRY_ALLOC(WP_ARENA_PUSH(making->arena, &making->excerpt->loops, loop), err);
    }
    return WP_OK;
}

static void link_row(struct making *making, const struct wp_spot *spot, struct wp_excerpt_row *row)
{
    const struct wp_spots *spots = &making->spots;
    const struct wp_spot *target =
        spot->row->target == WP_NONE ? NULL : spots->of_row[spot->row->target];
    struct wp_awaited_spots awaited = wp_awaited_at(spots, spot);
    bool has_likeliest = awaited.count > 0 && awaited.items[0]->is_kept;
    row->target = target ? target->number : WP_NONE;
    row->lead_instructions = has_likeliest ? awaited.lead_instructions : NAN;
    row->lead_cycles = has_likeliest ? awaited.lead_cycles : NAN;
    row->more_awaited = awaited.more;
    row->awaited = WP_NEW(making->arena, uint32_t, awaited.count);
    for (uint32_t i = 0; row->awaited && i < awaited.count; i++)
        if (awaited.items[i]->is_kept)
            row->awaited[row->awaited_count++] = awaited.items[i]->number;
        else
            row->more_awaited++;
}

static const char *function_name(struct making *making, uint32_t function)
{
    struct wp_buffer name = {0};
    wp_kernel_name_normalize(wp_span_of(making->spots.listing->functions.items[function].symbol),
                             &name);
    return wp_arena_take(making->arena, &name);
}

static struct wp_excerpt_row row_of(struct making *making, const struct wp_spot *spot)
{
    const struct wp_instruction *own = spot->row;
    struct wp_excerpt_row row = {.offset = own->offset,
                                 .text = copy_of(making, own->text),
                                 .class = (enum wp_inst_class)own->op.class,
                                 .line = line_number(making->excerpt, spot->line),
                                 .loop = spot->loop == WP_NONE ? WP_NONE
                                                               : making->loop_numbers[spot->loop]};
    if (making->excerpt->basis != WP_OF_SAMPLES && own->line.file &&
        !wp_same_line(own->line, own->own_line))
        row.inlined_from = (struct wp_line){copy_of(making, own->line.file), own->line.number};
    add_weight(&row.own, own);
    link_row(making, spot, &row);
    return row;
}

static void weigh(struct making *making, const struct wp_spot *spot)
{
    struct wp_excerpt *excerpt = making->excerpt;
    uint32_t line = line_number(excerpt, spot->line);
    add_weight(&excerpt->all, spot->row);
    if (line != WP_NONE)
        add_weight(&excerpt->lines.items[line].weight, spot->row);
    for (uint32_t l = spot->loop; l != WP_NONE; l = making->spots.loops.items[l].parent)
        if (making->loop_numbers[l] != WP_NONE)
            excerpt->loops.items[making->loop_numbers[l]].heat += wp_heat(spot->row->measured);
    if (spot->is_kept)
        return;
    add_weight(&excerpt->left_out, spot->row);
    add_weight(&excerpt->left_out_at_end, spot->row);
}

static wp_status add_rows(struct making *making, struct wp_error *err)
{
    struct wp_excerpt *excerpt = making->excerpt;
    const struct wp_spots *spots = &making->spots;
    for (uint32_t i = 0, kept = 0; i < spots->count; i++)
        spots->items[i].number = spots->items[i].is_kept ? kept++ : WP_NONE;
    uint32_t function = spots->count > 0 ? spots->items->row->function : 0;
    for (const struct wp_spot *spot = spots->items; spot < spots->items + spots->count; spot++) {
        weigh(making, spot);
        if (!spot->is_kept)
            continue;
        struct wp_excerpt_row row = row_of(making, spot);
        if (spot->row->function != function && excerpt->is_in_code_order)
            row.function = function_name(making, function = spot->row->function);
        row.left_out_before = excerpt->left_out_at_end;
        excerpt->left_out_at_end = (struct wp_excerpt_weight){0};
        WP_TRY_ALLOC(WP_ARENA_PUSH(making->arena, &excerpt->rows, row), err);
    }
    return wp_arena_status(making->arena, err);
}

static wp_status make(struct making *making, size_t max_rows, struct wp_error *err)
{
    struct wp_excerpt *excerpt = making->excerpt;
    WP_TRY(wp_choose_spots(&making->spots, excerpt, max_rows, &making->scratch, err));
    making->loop_numbers = WP_NEW(&making->scratch, uint32_t, making->spots.loops.count);
    WP_TRY_ALLOC(making->loop_numbers, err);
    choose_loops(making);
    WP_TRY(add_lines(making, err));
    WP_TRY(add_loops(making, err));
    WP_TRY(add_rows(making, err));
    for (size_t m = 0; m < excerpt->marks.count; m++) {
        struct wp_excerpt_mark *mark = &excerpt->marks.items[m];
        const struct wp_spot *spot = wp_marked_spot(&making->spots, mark);
        mark->row = spot ? spot->number : WP_NONE;
        mark->line = line_number(excerpt, mark->place);
    }
    return WP_OK;
}

wp_status wp_excerpt_of(const struct wp_listing *listing, const struct wp_hot_kernel *hot,
                        size_t max_rows, struct wp_arena *arena, struct wp_excerpt *excerpt,
                        struct wp_error *err)
{
    struct making making = {.excerpt = excerpt, .arena = arena};
    excerpt->basis = WP_OF_CODE;
    excerpt->hot = hot;
    if (hot) {
        excerpt->basis = hot->counts.samples > 0 ? WP_OF_SAMPLES : WP_OF_TRACE;
        excerpt->wave_size = hot->wave_size;
    }
    wp_status status = wp_spots_of(listing, hot, &making.scratch, excerpt, &making.spots, err);
    if (status == WP_OK)
        status = make(&making, max_rows, err);
    wp_arena_free(&making.scratch);
    return status;
}
