#include "tui/keys.h"

#include "names/kernel_name.h"
#include "tui/cursor.h"

enum {
    CONTROL_U = 0x15,
    SIDEWAYS_STEP = 20,
    MAX_SEARCH_BYTES = 200,

    ON_FINDINGS = 1 << WP_SCREEN_FINDINGS,
    ON_KERNELS = 1 << WP_SCREEN_KERNELS,
    ON_METRICS = 1 << WP_SCREEN_METRICS,
    ON_KERNEL = 1 << WP_SCREEN_KERNEL,
    ON_CONTENTS = 1 << WP_SCREEN_CONTENTS,
    ON_OPERATORS = 1 << WP_SCREEN_OPERATORS,
    ON_TABS = (1 << WP_TAB_COUNT) - 1,
    ON_FIRST_TABS = ON_FINDINGS | ON_KERNELS | ON_METRICS,
    ON_TABLES = ON_METRICS | ON_KERNEL,
    ON_ALL = (1 << (WP_SCREEN_CONTENTS + 1)) - 1,
    /* These go by where the screen is, and not by its kind. */
    ON_BOTTOM = ON_ALL + 1,
    ON_OPENED = ON_BOTTOM << 1,
};

/* `key_index` tells which of the keys of its binding was pressed. */
typedef void action(struct wp_tui *tui, struct wp_screen *screen, size_t key_index);

/* Keys that go back and forth come in pairs, the one that goes back first. */
static ptrdiff_t direction(size_t key_index)
{
    return key_index % 2 ? 1 : -1;
}

static void move(struct wp_screen *screen, ptrdiff_t lines)
{
    struct wp_viewport *viewport = &screen->list.viewport;
    if (screen->list.table)
        viewport->cursor = wp_stepped(viewport->cursor, lines, viewport->count);
    else
        wp_page_move(&screen->page, lines);
}

static void move_line(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)tui;
    move(screen, direction(key_index));
}

static void move_page(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    struct wp_viewport *viewport = wp_viewport_of(screen);
    size_t height = screen->list.table ? wp_list_rows_in(tui->body_height) : tui->body_height;
    ptrdiff_t lines = direction(key_index) * (ptrdiff_t)WP_MAX(wp_less(height, 1), 1);
    viewport->top = wp_stepped(viewport->top, lines, viewport->count);
    move(screen, lines);
}

static void move_to_end(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)tui;
    move(screen, direction(key_index) * (ptrdiff_t)wp_viewport_of(screen)->count);
}

static void move_sideways(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    struct wp_kernel_pane *list = &screen->list;
    ptrdiff_t step = (ptrdiff_t)WP_MIN(SIDEWAYS_STEP, WP_MAX(tui->style.width, 1));
    if (list->table)
        list->chosen = wp_stepped(list->chosen, direction(key_index), list->columns.count);
    else
        screen->page.left = wp_stepped(screen->page.left, direction(key_index) * step, SIZE_MAX);
}

static void switch_tab(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)screen;
    while (tui->depth > 0)
        wp_screen_close(tui);
    do
        tui->tab = (tui->tab + (direction(key_index) > 0 ? 1 : WP_TAB_COUNT - 1)) % WP_TAB_COUNT;
    while (!wp_is_offered(tui, tui->tab));
}

static void explain(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)key_index;
    wp_screen_open(tui, wp_explanation_at_cursor(screen));
}

static void show_roofline(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    enum wp_screen_kind kind = screen->request.kind;
    (void)key_index;
    if (kind != WP_SCREEN_ROOFLINE && kind != WP_SCREEN_OPERATOR_ROOFLINE)
        wp_screen_open(tui, (struct wp_request){.kind = kind == WP_SCREEN_OPERATORS
                                                            ? WP_SCREEN_OPERATOR_ROOFLINE
                                                            : WP_SCREEN_ROOFLINE});
}

static void open_row(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    struct wp_subject subject = wp_subject_at_cursor(screen);
    const char *own = screen->request.subject.kernel;
    const struct wp_request *lead = wp_lead_at_cursor(screen);
    if (screen->request.kind == WP_SCREEN_CONTENTS) {
        struct wp_screen *below = wp_screen_at(tui, tui->depth - 1);
        wp_page_go_to(&below->page, wp_section_at_cursor(screen, &below->doc));
        wp_screen_close(tui);
    } else if (lead) {
        wp_screen_open(tui, *lead);
    } else if (subject.row || (subject.kernel && !(own && strcmp(own, subject.kernel) == 0))) {
        wp_screen_open(tui, (struct wp_request){.kind = WP_SCREEN_KERNEL, .subject = subject});
    } else if (!screen->list.table) {
        explain(tui, screen, key_index);
    }
}

static void follow_search(struct wp_tui *tui, struct wp_screen *screen)
{
    const char *text = wp_buffer_text(&screen->sought);
    if (screen->list.table) {
        wp_list_filter(&screen->list, text);
        return;
    }
    screen->page.viewport.cursor = wp_stepped(tui->search_start, 0, screen->page.viewport.count);
    if (text[0] && !wp_page_find(&screen->page, text, tui->search_start, true))
        wp_error_set(&tui->message, "Not found");
}

static void start_search(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)key_index;
    tui->is_typing = true;
    tui->search_start = screen->page.viewport.cursor;
    wp_buffer_free(&screen->sought);
    follow_search(tui, screen);
}

static void search_again(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    const struct wp_viewport *viewport = &screen->page.viewport;
    bool is_forward = direction(key_index) > 0;
    if (screen->sought.size == 0)
        wp_error_set(&tui->message, "Search with / first.");
    else if (screen->list.table)
        move(screen, direction(key_index));
    else if (!wp_page_find(&screen->page, wp_buffer_text(&screen->sought),
                           viewport->cursor + (is_forward ? 1 : viewport->count - 1), is_forward))
        wp_error_set(&tui->message, "Not found");
}

static void go_back(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    if (tui->depth > 0) {
        wp_screen_close(tui);
        return;
    }
    start_search(tui, screen, key_index);
    tui->is_typing = false;
}

static void sort(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)key_index;
    if (screen->list.table)
        wp_list_sort(&screen->list);
    else
        wp_error_set(&tui->message, "The list of kernels can be sorted; Tab leads there.");
}

static void set_name_level(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    static const char *const meanings[] = {"as short as tells them apart",
                                           "level 1, the bare function",
                                           "level 2, with template arguments",
                                           "level 3, with two levels of template arguments",
                                           "level 4, with three levels of template arguments",
                                           "level 5, whole"};
    (void)screen;
    tui->style.name_level = (int)key_index;
    wp_error_set(&tui->message, "Names: %s", meanings[key_index]);
}

static void show_name(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    struct wp_subject subject = wp_subject_at_cursor(screen);
    (void)key_index;
    subject = subject.kernel ? subject : screen->request.subject;
    if (screen->request.kind == WP_SCREEN_NAME)
        wp_screen_close(tui);
    else if (subject.kernel)
        wp_screen_open(tui, (struct wp_request){.kind = WP_SCREEN_NAME, .subject = subject});
    else
        wp_error_set(&tui->message, "The cursor is not on a kernel.");
}

static void jump(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)tui;
    wp_page_jump(&screen->page, direction(key_index) > 0);
}

static void show_contents(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)key_index;
    if (screen->request.kind == WP_SCREEN_CONTENTS)
        wp_screen_close(tui);
    else if (screen->list.table)
        wp_error_set(&tui->message, "Enter opens this kernel's tables.");
    else
        wp_screen_open(tui, (struct wp_request){.kind = WP_SCREEN_CONTENTS});
}

static void next_normalization(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    static const char *const names[WP_NORMALIZATIONS] = {"kernel", "wave", "cycle", "second"};
    (void)screen;
    (void)key_index;
    tui->normalization = (enum wp_normalization)((tui->normalization + 1) % WP_NORMALIZATIONS);
    wp_error_set(&tui->message, "Counts in metric tables are per %s.", names[tui->normalization]);
}

static void describe_keys(struct wp_document *doc);

static void show_help(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)key_index;
    if (screen->request.kind == WP_SCREEN_HELP)
        wp_screen_close(tui);
    else
        wp_screen_open_help(tui, describe_keys);
}

static void quit(struct wp_tui *tui, struct wp_screen *screen, size_t key_index)
{
    (void)screen;
    (void)key_index;
    tui->is_done = true;
}

/* Hints stand in this order, so those that must never give way come first. */
/* clang-format off */
static const struct binding {
    uint32_t keys[WP_NAME_LEVEL_WHOLE + 1];
    action *act;
    const char *names, *help;
    const char *hint; /* begins with the key */
    unsigned hinted;  /* on these screens */
} BINDINGS[] = {
    {{'?'}, show_help, "?", "this help", "? help", ON_ALL},
    {{'q'}, quit, "q", "quit", "q quit", ON_ALL},
    {{WP_KEY_BACK_TAB, '\t'}, switch_tab, "Tab Shift-Tab", "the next or the previous screen of the first line", "Tab next", ON_BOTTOM},
    {{WP_KEY_ENTER}, open_row, "Enter", "open a finding's evidence or a row; else explain", "Enter open", (ON_TABS & ~ON_METRICS) | ON_CONTENTS},
    {{WP_KEY_ESCAPE, WP_KEY_BACKSPACE}, go_back, "Esc Backspace", "go back, or end a search", "Esc back", ON_OPENED},
    {{WP_KEY_UP, WP_KEY_DOWN, 'k', 'j'}, move_line, "↑ ↓ k j", "a line up or down", NULL, 0},
    {{WP_KEY_PAGE_UP, WP_KEY_PAGE_DOWN, 'b', ' '}, move_page, "PgUp PgDn b Space", "a page up or down", NULL, 0},
    {{WP_KEY_HOME, WP_KEY_END, 'g', 'G'}, move_to_end, "Home End g G", "the first or the last line", NULL, 0},
    {{WP_KEY_LEFT, WP_KEY_RIGHT, 'h', 'l'}, move_sideways, "← → h l", "choose a column of the kernels; elsewhere, scroll", "←→ column", ON_KERNELS},
    {{'s'}, sort, "s", "sort by the chosen column; again, the other way", "s sort", ON_KERNELS},
    {{'/'}, start_search, "/", "search; the list of kernels keeps only what matches", "/ search", ON_ALL},
    {{'N', 'n'}, search_again, "n N", "the next or the previous match", NULL, 0},
    {{'e'}, explain, "e", "explain the metric, counter, rule or column", "e explain", ON_FIRST_TABS | ON_KERNEL},
    {{'t'}, show_contents, "t", "list the tables, to go to one", "t tables", ON_TABLES},
    {{'u'}, next_normalization, "u", "counts per kernel, wave, cycle or second", "u unit", ON_TABLES},
    {{'[', ']'}, jump, "[ ]", "the previous or the next table", "[] jump", ON_KERNEL | (ON_TABS & ~ON_KERNELS)},
    {{'0', '1', '2', '3', '4', '5'}, set_name_level, "1 to 5, 0", "names from bare to whole; 0 is automatic", "0-5 names", ON_KERNELS},
    {{'w'}, show_name, "w", "the kernel's whole name", "w name", ON_KERNELS | ON_KERNEL},
    {{'r'}, show_roofline, "r", "the roofline of the hottest kernels or operators", "r roofline", ON_FIRST_TABS | ON_OPERATORS},
};
/* clang-format on */

static void describe_keys(struct wp_document *doc)
{
    static const struct wp_column columns[] = {{"", "Keys", WP_AS_TEXT, 0, NULL},
                                               {"", "Action", WP_AS_PROSE, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, NULL, NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < WP_COUNT(BINDINGS); i++) {
        const struct wp_cell cells[] = {wp_cell_text(BINDINGS[i].names),
                                        wp_cell_text(BINDINGS[i].help)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    table->footer = "Among the kernels, * marks a figure with a note and – one that is missing. "
                    "Choose its column to see why.";
}

static bool leads_somewhere(const struct wp_tui *tui, const struct binding *binding)
{
    if (binding->act == switch_tab)
        return (tui->source.screens & ON_TABS & ~(unsigned)ON_FINDINGS) != 0;
    return binding->act != show_roofline || wp_is_offered(tui, WP_SCREEN_ROOFLINE);
}

void wp_draw_hints(struct wp_tui *tui, struct wp_pen pen)
{
    unsigned screen =
        1U << wp_top_screen(tui)->request.kind | (tui->depth > 0 ? ON_OPENED : ON_BOTTOM);
    for (const struct binding *binding = BINDINGS; binding < BINDINGS + WP_COUNT(BINDINGS);
         binding++) {
        if (!(binding->hinted & screen) || !leads_somewhere(tui, binding))
            continue;
        struct wp_span hint = wp_span_of(binding->hint);
        size_t start = pen.x;
        if (start + wp_utf8_width(hint) > pen.end)
            break;
        (void)wp_pen_write(&pen, hint);
        hint.size = strcspn(hint.data, " ");
        wp_frame_mark(pen.frame, pen.y, start, wp_utf8_width(hint), WP_LOOK_BOLD | WP_LOOK_ACCENT);
        pen.x += 2;
    }
}

/* Takes a key while a search is typed. Returns false if the key is to have its usual action too. */
static bool type(struct wp_tui *tui, struct wp_screen *screen, uint32_t key)
{
    struct wp_buffer *text = &screen->sought;
    tui->is_typing = key != WP_KEY_ENTER && key != WP_KEY_ESCAPE && key != '\t' && key < WP_KEY_UP;
    if (key == WP_KEY_ESCAPE || key == CONTROL_U) {
        wp_buffer_free(text);
    } else if (!tui->is_typing) {
        return key == WP_KEY_ENTER;
    } else if (key == WP_KEY_BACKSPACE) {
        struct wp_span rest = wp_buffer_span(text);
        size_t kept = 0;
        for (; rest.size > 0; (void)wp_utf8_take(&rest))
            kept = text->size - rest.size;
        tui->is_typing = text->size > 0;
        wp_buffer_truncate(text, kept);
    } else if (!wp_utf8_is_control(key) && text->size < MAX_SEARCH_BYTES) {
        wp_utf8_put(text, key);
    }
    follow_search(tui, screen);
    return true;
}

wp_status wp_tui_press(struct wp_tui *tui, uint32_t key, struct wp_error *err)
{
    WP_TRY(wp_screen_refresh(tui, err));
    struct wp_screen *screen = wp_top_screen(tui);
    tui->message.message[0] = '\0';
    if (key == 0 || (tui->is_typing && type(tui, screen, key)))
        return screen->sought.failed ? wp_fail_memory(err) : WP_OK;
    for (size_t i = 0; i < WP_COUNT(BINDINGS); i++)
        for (size_t key_index = 0; key_index < WP_COUNT(BINDINGS[i].keys); key_index++)
            if (BINDINGS[i].keys[key_index] == key)
                BINDINGS[i].act(tui, screen, key_index);
    return WP_OK;
}
