#include "report/pages/job/flame.h"

#include "report/cells.h"
#include "report/number_format.h"
#include "report/pages/page.h"

static const char *name_of(const struct wp_view *view, const struct wp_flame_node *node)
{
    if (node->kind != WP_FLAME_SMALLER)
        return node->parent == WP_NONE ? "All GPU time" : node->name;
    return wp_doc_printf(
        view->doc, "%s smaller %s",
        wp_doc_number(view->doc, view->style, WP_AS_COUNT, (double)node->merged, NULL),
        wp_plural(node->merged, "frame", "frames"));
}

wp_status wp_add_flame_page(const struct wp_presentation *presentation, struct wp_session *session,
                            struct wp_error *err)
{
    static const struct wp_column columns[] = {
        {"parent", "", WP_AS_ID, 0, NULL},      {"kind", "", WP_AS_ID, 0, NULL},
        {"name", "", WP_AS_TEXT, 0, NULL},      {"kernel", "", WP_AS_KERNEL, 0, NULL},
        {"gpu_ns", "", WP_AS_TIME_NS, 0, NULL}, {"share", "", WP_AS_PERCENT, 0, NULL},
        {"own_ns", "", WP_AS_TIME_NS, 0, NULL}, {"launches", "", WP_AS_COUNT, 0, NULL},
        {"file", "", WP_AS_TEXT, 0, NULL},      {"line", "", WP_AS_ID, 0, NULL}};
    struct wp_document *doc = presentation->doc;
    struct wp_view view = wp_view_of(presentation, 0);
    const struct wp_flame *flame;
    WP_TRY(wp_session_flame(session, &flame, err));
    if (flame->count == 0)
        return WP_OK;
    (void)wp_start_page(doc, "flame", "Flame graph");
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "frames", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t n = 0; n < flame->count; n++) {
        const struct wp_flame_node *node = &flame->nodes[n];
        const struct wp_function *function = node->function;
        const struct wp_cell cells[] = {
            wp_cell_of_uint(node->parent),
            wp_cell_number(node->kind),
            wp_cell_text(name_of(&view, node)),
            node->kernel == WP_NONE ? wp_cell_text(NULL)
                                    : wp_cell_kernel(doc, session->profile, node->kernel),
            wp_cell_number(node->gpu_ns),
            wp_cell_number(100 * node->gpu_ns / flame->nodes->gpu_ns),
            wp_cell_number(node->own_ns),
            wp_cell_number(node->launches),
            wp_cell_text(function ? function->file : NULL),
            wp_cell_of_uint(function && function->line > 0 ? function->line : WP_NONE)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    if (flame->count > WP_FLAME_FRAMES)
        table->footer = wp_doc_printf(
            doc,
            "Beyond the widest %s frames, the smaller ones below each frame are merged. `waveprof "
            "operators --by module` and `--by line` list every module and line.",
            wp_doc_number(doc, view.style, WP_AS_COUNT, WP_FLAME_FRAMES, NULL));
    if (flame->is_too_deep)
        table->footer = wp_doc_printf(
            doc, "Beyond a depth of %d, a module or a function takes the place of its caller.%s%s",
            WP_FLAME_DEPTH, table->footer ? " " : "", table->footer ? table->footer : "");
    return WP_OK;
}
