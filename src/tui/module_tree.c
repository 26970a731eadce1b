/* GPU time by module and by Python line: the report's flame graphs, as trees. */
#include "report/cells.h"
#include "report/pages/job/flame.h"
#include "tui/profile_screens.h"

enum {
    NUMBERS_WIDTH = 28, /* with a short bar */
    LEAST_NAME_WIDTH = 30
};

/* An operator's kernels, and frames with less of the screen's time, show when it is opened. */
static const double LEAST_SHARE = 0.01;

struct tree {
    const struct wp_making *making;
    const struct wp_profile *profile;
    const struct wp_flame *flame;
    uint32_t *first_child, *next_sibling; /* by falling time */
    bool *is_on_way;                      /* to the frame that the cursor starts on */
    uint32_t root, start;
    struct wp_section *table;
};

static const char *name_of(const struct tree *tree, const struct wp_flame_node *node)
{
    struct wp_document *doc = tree->making->doc;
    if (node->kind == WP_FLAME_KERNEL && node->kernel != WP_NONE)
        return wp_doc_printf(
            doc, "#%u %s", tree->profile->kernel_order[node->kernel],
            wp_doc_label(doc, tree->making->style.name_level, tree->profile, node->kernel));
    return node->name ? node->name : "all";
}

static bool is_shown(const struct tree *tree, uint32_t number)
{
    const struct wp_flame_node *nodes = tree->flame->nodes;
    bool is_below_operator = nodes[number].kind == WP_FLAME_KERNEL &&
                             nodes[nodes[number].parent].kind == WP_FLAME_OPERATOR;
    return nodes[number].parent == tree->root || tree->is_on_way[number] ||
           (!is_below_operator && nodes[number].gpu_ns >= LEAST_SHARE * nodes[tree->root].gpu_ns);
}

/* A deep frame gives up indentation before it gives up its name. */
static const char *line_of(const struct tree *tree, uint32_t number, size_t depth)
{
    struct wp_document *doc = tree->making->doc;
    size_t width =
        WP_MAX(tree->making->style.width, NUMBERS_WIDTH + LEAST_NAME_WIDTH) - NUMBERS_WIDTH;
    size_t indent = WP_MIN(depth, width - LEAST_NAME_WIDTH);
    bool hides_some = false;
    for (uint32_t child = tree->first_child[number]; child != WP_NONE;
         child = tree->next_sibling[child])
        hides_some |= !is_shown(tree, child);
    struct wp_buffer line = {0};
    wp_buffer_repeat(&line, "│", indent);
    wp_buffer_printf(&line, "%s %s", hides_some ? "+" : "-",
                     name_of(tree, &tree->flame->nodes[number]));
    return wp_cut_text(doc, wp_doc_take(doc, &line), width);
}

static void add_frame(const struct tree *tree, uint32_t number, size_t depth)
{
    const struct wp_making *making = tree->making;
    const struct wp_flame_node *node = &tree->flame->nodes[number];
    size_t row = tree->table->rows.count;
    const struct wp_cell cells[] = {
        wp_cell_number(node->gpu_ns),
        wp_cell_number(100 * node->gpu_ns / tree->flame->nodes[tree->root].gpu_ns),
        wp_cell_text(line_of(tree, number, depth))};
    (void)wp_doc_cells(making->doc, tree->table, cells, WP_COUNT(cells));
    if (number == tree->start)
        making->filling->start = (struct wp_row_place){tree->table, row};
    if (node->kernel != WP_NONE)
        wp_add_lead(making, tree->table, row,
                    wp_request_of_kernel(WP_SCREEN_KERNEL, tree->profile, node->kernel));
    else if (number + 1 != making->request->item)
        wp_add_lead(making, tree->table, row,
                    (struct wp_request){.kind = WP_SCREEN_MODULES, .item = (size_t)number + 1});
}

static uint32_t first_shown(const struct tree *tree, uint32_t number)
{
    while (number != WP_NONE && !is_shown(tree, number))
        number = tree->next_sibling[number];
    return number;
}

static void view_tree(struct tree *tree, uint32_t root)
{
    static const struct wp_column columns[] = {
        {"", "GPU time", WP_AS_TIME_NS, 0, NULL},
        {"", "Share", WP_AS_SHARE, 0, NULL},
        {"", "Enter opens a row; + has more inside", WP_AS_TEXT, 0, NULL}};
    struct wp_document *doc = tree->making->doc;
    enum wp_flame_kind kind = tree->flame->nodes[root].kind;
    tree->root = root;
    tree->table =
        wp_doc_section(doc, WP_SECTION_TABLE, NULL,
                       kind == WP_FLAME_ALL_MODULES ? "By module"
                       : kind == WP_FLAME_ALL_LINES ? "By Python line"
                                                    : name_of(tree, &tree->flame->nodes[root]));
    wp_doc_columns(doc, tree->table, columns, WP_COUNT(columns));
    size_t depth = 0;
    for (uint32_t at = root; at != WP_NONE;) {
        add_frame(tree, at, depth++);
        uint32_t next = first_shown(tree, tree->first_child[at]);
        for (; next == WP_NONE && at != root; at = tree->flame->nodes[at].parent, depth--)
            next = first_shown(tree, tree->next_sibling[at]);
        at = next;
    }
}

wp_status wp_make_modules(const struct wp_making *making, struct wp_session *session,
                          struct wp_error *err)
{
    struct wp_arena *arena = &making->doc->arena;
    const struct wp_request *request = making->request;
    struct tree tree = {making, session->profile, .start = WP_NONE};
    const struct wp_finding *finding = request->finding;
    WP_TRY(wp_session_flame(session, &tree.flame, err));
    const struct wp_flame_node *nodes = tree.flame->nodes;
    size_t count = tree.flame->count;
    if (count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "No selected work has a module or a Python line.");
    tree.first_child = WP_NEW(arena, uint32_t, count);
    tree.next_sibling = WP_NEW(arena, uint32_t, count);
    tree.is_on_way = WP_NEW(arena, bool, count);
    WP_TRY(wp_arena_status(arena, err));
    for (size_t n = 0; n < count; n++)
        tree.first_child[n] = tree.next_sibling[n] = WP_NONE;
    for (uint32_t n = (uint32_t)count; n-- > 0;) {
        if (nodes[n].parent == WP_NONE)
            continue;
        tree.next_sibling[n] = tree.first_child[nodes[n].parent];
        tree.first_child[nodes[n].parent] = n;
    }
    making->filling->title = "Modules";
    making->filling->follows_width = true;
    if (request->item > 0) {
        making->filling->title = name_of(&tree, &nodes[request->item - 1]);
        view_tree(&tree, (uint32_t)request->item - 1);
        return WP_OK;
    }
    if (finding)
        tree.start = wp_flame_node_of_finding(tree.flame, finding);
    for (uint32_t n = tree.start; n != WP_NONE; n = nodes[n].parent)
        tree.is_on_way[n] = true;
    for (uint32_t n = 0; n < count; n++)
        if (nodes[n].parent == WP_NONE)
            view_tree(&tree, n);
    return WP_OK;
}
