#include "report/pages/model/steps.h"

#include "report/cells.h"
#include "report/pages/model/tallies.h"
#include "report/pages/page.h"
#include "report/views/steps.h"
#include "report/views/timeline.h"

/* These bound the size of the file. */
enum {
    USUAL_STEPS = 1000,
    USUAL_GROUPS = 20,
    KERNELS_OF_A_STEP = 5,
    ROWS_OF_RANKS = 8000
};

struct step_page {
    struct wp_view view;
    const struct wp_profile *profile;
    const struct wp_steps *steps;
    struct wp_step_details details;
    bool *is_wanted; /* by step */
    size_t wanted_count;
};

static int by_falling_excess(const void *left, const void *right)
{
    const struct wp_job_step *a = *(const struct wp_job_step *const *)left;
    const struct wp_job_step *b = *(const struct wp_job_step *const *)right;
    int order = WP_ORDER(b->times.wall_ns - b->usual_ns, a->times.wall_ns - a->usual_ns);
    return order ? order : WP_ORDER(a, b);
}

/* Up to half of the places go to the slowest of the slow steps, and the rest to the first. */
static wp_status choose_steps(struct step_page *page, struct wp_error *err)
{
    const struct wp_steps *steps = page->steps;
    struct wp_arena *arena = &page->view.doc->arena;
    WP_ARRAY(const struct wp_job_step *) slow = {0};
    WP_TRY_ALLOC(page->is_wanted = WP_NEW(arena, bool, steps->count), err);
    page->wanted_count = wp_rows_shown(&page->view, steps->selected_count);
    for (size_t s = 0; s < steps->count; s++)
        if (steps->items[s].is_slow)
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &slow, &steps->items[s]), err);
    wp_sort((void *)slow.items, slow.count, sizeof(struct wp_job_step *), by_falling_excess);
    size_t count = 0;
    for (; count < WP_MIN(slow.count, page->wanted_count / 2); count++)
        page->is_wanted[slow.items[count] - steps->items] = true;
    for (size_t s = 0; count < page->wanted_count; s++) {
        count += steps->items[s].is_selected && !page->is_wanted[s] ? 1 : 0;
        page->is_wanted[s] |= steps->items[s].is_selected;
    }
    return WP_OK;
}

/* The columns that end a row of a step and of a rank alike. */
static void add_span_columns(struct wp_document *doc, struct wp_section *table)
{
    static const struct wp_column columns[] = {{"from_ns", "", WP_AS_TIME_NS, 0, NULL},
                                               {"wall_ns", "Wall", WP_AS_TIME_NS, 0, NULL}};
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (enum wp_time_use use = 0; use < WP_USES; use++)
        wp_doc_column(doc, table, wp_time_use_column(use));
}

static void put_span(const struct step_page *page, size_t part, struct wp_section *table, size_t at)
{
    struct wp_document *doc = page->view.doc;
    const struct wp_step_times *times = &page->steps->parts[part].times;
    wp_doc_put(doc, table, &at, wp_cell_number(times->from_ns));
    wp_doc_put(doc, table, &at, wp_cell_number(times->wall_ns));
    for (size_t use = 0; use < WP_USES; use++) {
        double time_ns = page->details.splits[part].uses_ns[use];
        wp_doc_put(doc, table, &at, wp_cell_number_if(time_ns > 0, time_ns));
    }
}

static const struct wp_column STEP_COLUMNS[] = {
    {"index", "", WP_AS_ID, 0, NULL},
    {"step", "Step", WP_AS_ID, 0, NULL},
    {"phase", "Phase", WP_AS_ID, 0, NULL},
    {"kind", "Kind", WP_AS_TEXT, 0, NULL},
    {"name", "Marker", WP_AS_TEXT, 0, NULL},
    {"batch", "Batch", WP_AS_COUNT, 0, NULL},
    {"tokens", "Tokens", WP_AS_COUNT, 0, NULL},
    {"tokens_per_s", "Tokens/s", WP_AS_COUNT, 0, NULL},
    {"usual_ns", "Like steps take", WP_AS_TIME_NS, 0, NULL},
    {"gpu_ns", "GPU time", WP_AS_TIME_NS, 0, NULL},
    {"host_ns", "Host time", WP_AS_TIME_NS, 0, NULL},
    {"kernels", "Kernel launches", WP_AS_COUNT, 0, NULL},
    {"rank", "Slowest rank", WP_AS_ID, 0, NULL},
    /* Each of these two is a sentence if it holds, and else empty. */
    {"slow", "", WP_AS_PROSE, 0, NULL},
    {"warm_up", "", WP_AS_PROSE, 0, NULL},
    {"options", "", WP_AS_CODE, 0, NULL},
};

static void add_step(const struct step_page *page, size_t part, struct wp_section *table)
{
    const struct wp_view *view = &page->view;
    uint32_t index = page->steps->parts[part].step;
    const struct wp_job_step *step = &page->steps->items[index];
    const char *warm_up = step->compiles
                              ? "It is warm-up, in which the host compiles; findings leave it out."
                              : "It is warm-up, before the steady work; findings leave it out.";
    const struct wp_cell cells[WP_COUNT(STEP_COLUMNS)] = {
        wp_cell_number(index),
        wp_cell_number(step->number),
        wp_step_phase_cell(view, page->steps, step->phase),
        wp_step_kind_cell(view, page->steps, step->marker.kind),
        wp_cell_text(step->name),
        wp_cell_of_uint(step->marker.batch),
        wp_cell_of_uint(step->marker.tokens),
        wp_cell_number(round(wp_tokens_per_s(step))),
        wp_cell_number(step->usual_ns),
        wp_cell_number(step->times.gpu_ns),
        wp_cell_number(step->times.host_ns),
        wp_cell_number(step->times.kernel_count),
        wp_cell_number_if(page->profile->ranks.count > 1, step->rank),
        wp_cell_text(step->is_slow ? wp_doc_printf(view->doc, "It %s.",
                                                   wp_slow_step_text(view, page->profile, step))
                                   : NULL),
        wp_cell_text(page->details.splits[part].is_warm_up ? warm_up : NULL),
        wp_cell_text(wp_step_options(view, page->steps, step)),
    };
    (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
    put_span(page, part, table, WP_COUNT(cells));
}

static bool is_shown(const struct step_page *page, const struct wp_rank_step *part)
{
    return part->is_selected && part->step != WP_NONE && page->is_wanted[part->step];
}

static bool is_slowest(const struct step_page *page, const struct wp_rank_step *part)
{
    const struct wp_job_step *step = &page->steps->items[part->step];
    return page->profile->ranks.items[part->rank].number == step->rank &&
           part->times.wall_ns == step->times.wall_ns;
}

static wp_status list_steps(const struct step_page *page, struct wp_error *err)
{
    struct wp_document *doc = page->view.doc;
    const struct wp_steps *steps = page->steps;
    size_t *slowest_parts = WP_NEW(&doc->arena, size_t, steps->count);
    WP_TRY_ALLOC(slowest_parts, err);
    for (size_t p = 0; p < steps->part_count; p++)
        if (is_shown(page, &steps->parts[p]) && is_slowest(page, &steps->parts[p]))
            slowest_parts[steps->parts[p].step] = p;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "steps", NULL);
    wp_doc_columns(doc, table, STEP_COLUMNS, WP_COUNT(STEP_COLUMNS));
    add_span_columns(doc, table);
    for (size_t s = 0; s < steps->count; s++)
        if (page->is_wanted[s])
            add_step(page, slowest_parts[s], table);
    table->caption = steps->are_marked ? NULL : wp_unmarked_steps_text;
    if (page->wanted_count < steps->selected_count)
        table->footer = wp_doc_printf(doc,
                                      "These are %zu of %zu steps: the first, and the slowest of "
                                      "the slow. `--max-stat-num 0` or `waveprof steps` lists all.",
                                      page->wanted_count, steps->selected_count);
    return WP_OK;
}

static void list_ranks(const struct step_page *page)
{
    static const struct wp_column columns[] = {{"whole", "", WP_AS_ID, 0, NULL},
                                               {"rank", "Rank", WP_AS_ID, 0, NULL}};
    struct wp_document *doc = page->view.doc;
    const struct wp_steps *steps = page->steps;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "step_ranks", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    add_span_columns(doc, table);
    size_t most = WP_MAX(ROWS_OF_RANKS / page->wanted_count, (size_t)2);
    size_t begun = 0; /* how many selected ranks have come so far */
    for (size_t p = 0, last_rank = SIZE_MAX; p < steps->part_count; p++) {
        const struct wp_rank_step *part = &steps->parts[p];
        if (!is_shown(page, part))
            continue;
        begun += part->rank != last_rank ? 1 : 0;
        last_rank = part->rank;
        if (begun > most && !is_slowest(page, part))
            continue;
        const struct wp_cell cells[] = {
            wp_cell_number(part->step),
            wp_cell_number(page->profile->ranks.items[part->rank].number)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        put_span(page, p, table, WP_COUNT(cells));
    }
    if (begun > most)
        table->footer = wp_doc_printf(
            doc, "These are the first %zu of %zu ranks, and the slowest; `--step` gives more.",
            most, begun);
}

static void list_kernels(const struct step_page *page)
{
    struct wp_document *doc = page->view.doc;
    struct wp_section *table = wp_start_tally_table(
        doc, "step_kernels",
        (struct wp_column){"name", "Kernels with the most time", WP_AS_KERNEL, 0, NULL});
    for (size_t i = 0; i < page->details.kernels.count; i++) {
        const struct wp_tally_item *item = &page->details.kernels.items[i];
        wp_add_tally_row(doc, table, item, wp_cell_kernel(doc, page->profile, item->part),
                         page->steps->items[item->whole].times.gpu_ns);
    }
}

wp_status wp_view_steps_page(const struct wp_presentation *presentation, struct wp_session *session,
                             struct wp_error *err)
{
    struct step_page page = {wp_view_of(presentation, USUAL_STEPS / 2),
                             .profile = session->profile};
    WP_TRY(wp_session_steps(session, &page.steps, err));
    if (page.steps->count == 0 || page.steps->selected_count == 0)
        return WP_OK;
    WP_TRY(choose_steps(&page, err));
    WP_TRY(wp_session_step_details(session,
                                   (struct wp_step_request){page.is_wanted, KERNELS_OF_A_STEP},
                                   &presentation->doc->arena, &page.details, err));
    struct wp_view of_groups = wp_view_of(presentation, USUAL_GROUPS / 2);
    (void)wp_start_page(presentation->doc, "steps", "Steps");
    wp_view_step_groups(&of_groups, page.steps);
    wp_view_work_outside_steps(&page.view, page.steps);
    WP_TRY(list_steps(&page, err));
    if (page.profile->ranks.count > 1)
        list_ranks(&page);
    list_kernels(&page);
    return WP_OK;
}
