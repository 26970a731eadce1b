#include "report/pages/links/links.h"

#include "report/pages/findings.h"
#include "report/pages/job/flame.h"
#include "report/pages/links/evidence.h"
#include "report/pages/links/held.h"
#include "report/pages/model/finding_rows.h"

struct linker {
    struct wp_document *doc;
    const struct wp_profile *profile;
    const struct wp_diagnosis *diagnosis;
    const struct wp_flame *flame;
    const struct wp_stanza *evidence; /* all of data/evidence.txt */
    struct wp_held_pages pages;
    struct wp_section *links;

    const struct wp_finding *finding;
    size_t number;
    const char *kernel_path;        /* NULL if the finding is about no kernel */
    struct wp_section *kernel_page; /* its first section, or NULL */
};

static const char *path_of_kernel(const struct linker *linker, uint32_t kernel)
{
    return wp_doc_printf(linker->doc, "kernel/%u", linker->profile->kernel_order[kernel]);
}

/* `keys` is empty or ends in an ampersand. */
static void add_link(const struct linker *linker, const char *label, const char *path,
                     const char *keys)
{
    const struct wp_cell cells[] = {
        wp_cell_number((double)linker->number),
        wp_cell_text(wp_doc_printf(linker->doc, "#%s?%sfinding=%zu", path, keys, linker->number)),
        wp_cell_text(label)};
    (void)wp_doc_cells(linker->doc, linker->links, cells, WP_COUNT(cells));
}

/* Adds a link to the rows with these ids, if there are any, and frees the list. */
static void link_to_rows(const struct linker *linker, const char *label, const char *path,
                         struct wp_buffer *ids)
{
    if (ids->size > 0 || ids->failed)
        add_link(linker, label, path,
                 wp_doc_printf(linker->doc, "row=%s&", wp_doc_take(linker->doc, ids)));
}

/* Adds a row's id to a list. A row that has none gets one from its table and its place in it. */
static void list_row(struct wp_document *doc, const struct wp_section *table, struct wp_row *row,
                     struct wp_buffer *ids)
{
    if (!row->id)
        row->id = wp_doc_printf(doc, "%s-%td", table->key ? table->key : "channels",
                                row - table->rows.items);
    wp_buffer_join(ids, ",", row->id);
}

static wp_listed_items listed_under(const struct linker *linker, const char *key)
{
    return wp_listed_under(linker->evidence, linker->finding, key, &linker->doc->arena);
}

static void list_metrics(struct wp_document *doc, struct wp_section *table, wp_listed_items metrics,
                         struct wp_buffer *ids)
{
    for (size_t r = 0; r < table->rows.count; r++)
        if (wp_is_listed_metric(metrics, table, &table->rows.items[r]))
            list_row(doc, table, &table->rows.items[r], ids);
}

static void link_to_metrics(const struct linker *linker)
{
    wp_listed_items metrics = listed_under(linker, "metrics");
    struct wp_section *glance = wp_section_on_page(linker->kernel_page, "speed_of_light");
    struct wp_buffer ids = {0};
    for (struct wp_section *table = linker->kernel_page; table; table = wp_next_on_page(table))
        if (table != glance)
            list_metrics(linker->doc, table, metrics, &ids);
    /* More kernels have a speed of light than have the tables, which repeat it. */
    if (ids.size == 0 && glance)
        list_metrics(linker->doc, glance, metrics, &ids);
    link_to_rows(linker, "Metrics", linker->kernel_path, &ids);
}

static void link_to_counter(const struct linker *linker)
{
    const struct wp_section *table = wp_section_on_page(linker->kernel_page, "counters");
    struct wp_row *row = wp_row_with_text(table, wp_text_named(linker->finding, "counter"));
    struct wp_buffer ids = {0};
    if (row)
        list_row(linker->doc, table, row, &ids);
    link_to_rows(linker, "Counter", linker->kernel_path, &ids);
}

/* The kernel's page shows its row of the list as tiles, each known by its column's key. */
static void link_to_launch(const struct linker *linker)
{
    wp_listed_items keys = listed_under(linker, "launch");
    const struct wp_section *list = wp_first_on_page(&linker->pages, "kernels");
    if (keys.count == 0 || !linker->kernel_path)
        return;
    const struct wp_row *row =
        wp_row_with_text(list, wp_intern_text(&linker->profile->kernels, linker->finding->kernel));
    struct wp_buffer ids = {0};
    for (size_t k = 0; row && k < keys.count; k++)
        if (wp_filled_cell(list, row, keys.items[k]))
            wp_buffer_printf(&ids, "%s%.*s", ids.size > 0 ? "," : "", WP_SPAN_ARGS(keys.items[k]));
    link_to_rows(linker, "Launch details", linker->kernel_path, &ids);
}

static void link_to_part(const struct linker *linker, const char *label, const char *key)
{
    if (wp_section_on_page(linker->kernel_page, key))
        add_link(linker, label, linker->kernel_path, wp_doc_printf(linker->doc, "part=%s&", key));
}

static void link_to_occupancy(const struct linker *linker)
{
    if (listed_under(linker, "occupancy").count > 0)
        link_to_part(linker, "Occupancy", "occupancy");
}

static void link_to_code(const struct linker *linker)
{
    uint32_t kernel = linker->finding->kernel;
    if (kernel == WP_NONE)
        return;
    const char *path =
        wp_doc_printf(linker->doc, "source/%u", linker->profile->kernel_order[kernel]);
    const struct wp_section *marks =
        wp_section_on_page(wp_first_on_page(&linker->pages, path), "marks");
    for (size_t r = 0; marks && r < marks->rows.count; r++) {
        const struct wp_row *mark = &marks->rows.items[r];
        const struct wp_cell *keys = wp_filled_cell(marks, mark, wp_span_of("keys"));
        if (mark->finding == linker->finding && keys) {
            add_link(linker, "Source", path, keys->text);
            return;
        }
    }
    link_to_part(linker, "Instructions", "hotspots");
}

static void link_to_operator(const struct linker *linker)
{
    uint32_t row = wp_operator_row_of_finding(linker->diagnosis, linker->finding);
    if (row != WP_NONE && wp_first_on_page(&linker->pages, "operators"))
        add_link(linker, "Operator", "operators", wp_doc_printf(linker->doc, "row=%u&", row));
}

static bool has_bands(const struct linker *linker, struct wp_section *timeline)
{
    const char *id = wp_doc_printf(linker->doc, "%zu", linker->number);
    const struct wp_section *bands = wp_section_on_page(timeline, "finding");
    while (bands && !wp_text_equal(bands->id, id))
        bands = wp_section_on_page(wp_next_on_page(bands), "finding");
    return bands != NULL;
}

/* A run of operators is the same each time, and its kernels can be read only from near. */
static void link_to_bands(const struct linker *linker)
{
    if (linker->finding->intervals.kinds != 0 &&
        has_bands(linker, wp_first_on_page(&linker->pages, "timeline")))
        add_link(linker, "Timeline", "timeline", linker->finding->operator_row ? "band=0&" : "");
}

static bool has_track(const struct wp_section *tracks, uint32_t rank)
{
    for (size_t r = 0; tracks && r < tracks->rows.count; r++) {
        const struct wp_row *track = &tracks->rows.items[r];
        const struct wp_cell *first = wp_filled_cell(tracks, track, wp_span_of("rank"));
        const struct wp_cell *last = wp_filled_cell(tracks, track, wp_span_of("last_rank"));
        if (first && last && first->number <= rank && rank <= last->number)
            return true;
    }
    return false;
}

static void link_to_collectives(const struct linker *linker)
{
    const struct wp_finding *finding = linker->finding;
    struct wp_section *first = wp_first_on_page(&linker->pages, "collectives");
    const struct wp_section *likes = wp_section_on_page(first, "like_calls");
    if (!finding->rule->is_of_collectives || !likes)
        return;
    if (finding->collective_row < likes->rows.count)
        add_link(linker, "Collective", "collectives",
                 wp_doc_printf(linker->doc, "row=%u&", finding->collective_row));
    else if (has_track(wp_section_on_page(first, "rank_tracks"), finding->rank))
        add_link(linker, "Late rank", "collectives",
                 wp_doc_printf(linker->doc, "rank=%u&", finding->rank));
    else
        add_link(linker, "Collectives", "collectives", "");
}

/* A finding on a late rank may name the kernel that takes longer there. */
static void link_to_named_kernel(const struct linker *linker)
{
    const struct wp_finding_value *index =
        wp_finding_value(linker->finding, wp_span_of("kernel_index"));
    const char *path = index ? wp_doc_printf(linker->doc, "kernel/%.0f", index->number) : NULL;
    if (path && wp_holds_page(&linker->pages, path))
        add_link(linker, "Kernel", path, "row=total_ns,min_ns,max_ns&");
}

/* The file of a finding with an instruction is the kernel's source, and not Python. */
static void link_to_frame(const struct linker *linker)
{
    uint32_t node = !linker->finding->instruction
                        ? wp_flame_node_of_finding(linker->flame, linker->finding)
                        : WP_NONE;
    if (node != WP_NONE)
        add_link(linker, "Python line", "flame", wp_doc_printf(linker->doc, "node=%u&", node));
}

/* What was seen at the edge of a run's only step rests on that step. */
static void link_to_step(const struct linker *linker)
{
    const struct wp_section *steps =
        wp_section_on_page(wp_first_on_page(&linker->pages, "steps"), "steps");
    if (!wp_finding_value(linker->finding, wp_span_of("has_one_step")) || !steps ||
        steps->rows.count != 1)
        return;
    const struct wp_cell *step = wp_filled_cell(steps, steps->rows.items, wp_span_of("step"));
    if (step)
        add_link(linker, "Step", "steps", wp_doc_printf(linker->doc, "step=%.0f&", step->number));
}

static void link_to_host(const struct linker *linker)
{
    struct wp_section *first = wp_first_on_page(&linker->pages, "host");
    struct wp_section *table = first;
    struct wp_row *row = wp_host_row_of(linker->finding, &table);
    if (row) {
        struct wp_buffer ids = {0};
        list_row(linker->doc, table, row, &ids);
        link_to_rows(linker, "Host time", "host", &ids);
        return;
    }
    if (listed_under(linker, "copies").count > 0 && wp_section_on_page(first, "copies"))
        add_link(linker, "Copies", "host", "part=copies&");
}

/* A finding with no figures of its own in the report leads to its kernel, or to all the time. */
static void link_to_subject(const struct linker *linker)
{
    const struct wp_finding *finding = linker->finding;
    uint32_t kernel = finding->kernel == WP_NONE && finding->operator_row
                          ? finding->operator_row->kernel
                          : finding->kernel;
    const char *path = kernel == WP_NONE ? NULL : path_of_kernel(linker, kernel);
    if (path && wp_holds_page(&linker->pages, path))
        add_link(linker, "Kernel", path, "part=launch&");
    else if (!path && wp_first_on_page(&linker->pages, "timeline"))
        add_link(linker, "Timeline", "timeline", "");
}

static void link_finding(struct linker *linker)
{
    uint32_t kernel = linker->finding->kernel;
    size_t links_before = linker->links->rows.count;
    linker->kernel_path = NULL;
    linker->kernel_page = NULL;
    if (kernel != WP_NONE) {
        linker->kernel_path = path_of_kernel(linker, kernel);
        linker->kernel_page = wp_first_on_page(&linker->pages, linker->kernel_path);
    }
    link_to_code(linker);
    link_to_metrics(linker);
    link_to_counter(linker);
    link_to_launch(linker);
    link_to_occupancy(linker);
    link_to_operator(linker);
    link_to_collectives(linker);
    link_to_bands(linker);
    link_to_step(linker);
    link_to_frame(linker);
    link_to_named_kernel(linker);
    link_to_host(linker);
    if (linker->links->rows.count == links_before)
        link_to_subject(linker);
}

wp_status wp_link_findings(struct wp_document *doc, struct wp_session *session,
                           struct wp_error *err)
{
    static const struct wp_column columns[] = {{"finding", "", WP_AS_ID, 0, NULL},
                                               {"address", "", WP_AS_TEXT, 0, NULL},
                                               {"label", "", WP_AS_TEXT, 0, NULL}};
    struct linker linker = {doc, session->profile,
                            .links = wp_section_on_page(doc->first, "links")};
    WP_TRY(wp_arena_status(&doc->arena, err));
    WP_TRY(wp_session_diagnosis(session, &linker.diagnosis, err));
    WP_TRY(wp_session_flame(session, &linker.flame, err));
    WP_TRY(wp_read_evidence(&doc->arena, &linker.evidence, err));
    wp_doc_columns(doc, linker.links, columns, WP_COUNT(columns));
    wp_find_held_pages(doc, &linker.pages);
    for (; !doc->arena.failed &&
           (linker.finding = wp_finding_at_place(linker.diagnosis, linker.number));
         linker.number++)
        link_finding(&linker);
    wp_intern_free(&linker.pages.paths);
    return wp_arena_status(&doc->arena, err);
}
