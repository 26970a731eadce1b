/* The terminal UI on made-up documents, with no terminal. */
#include <stdlib.h>

#include "failing_allocator.h"
#include "testing.h"
#include "tui/draw.h"
#include "tui/keys.h"
#include "tui/tui.h"

static const char *const NAMES[] = {
    "void zeta<int, pair<float, 2>>(int*)",
    "alpha(double*)",
    "\x1b[2Jrude\n\xff\x07",
    "行列積e\xcc\x81(float*)",
    "Beta",
};
static const double TOTALS[] = {5e6, 4e6, 3e6, 2e6, 1e6};
static const double COUNTS[] = {3, 100, NAN, 20, 7};

enum {
    USUAL_TABS = 1 << WP_SCREEN_KERNELS | 1 << WP_SCREEN_METRICS
};

struct fixture {
    struct wp_tui *tui;
    struct wp_frame frame;
    struct wp_buffer text;
    size_t kernel_count, fills;
    char long_name[3000];
};

static struct wp_cell kernel_cell(struct wp_document *doc, const char *name)
{
    uint32_t id = wp_intern_add(&doc->kernels, wp_span_of(name));
    doc->arena.failed |= id == WP_NONE;
    return (struct wp_cell){.text = name, .number = id, .up_to = NAN};
}

static void list_kernels(const struct fixture *fixture, struct wp_document *doc)
{
    static const struct wp_column columns[] = {
        {"", "#", WP_AS_ID, WP_COLUMN_KERNEL_INDEX, NULL},
        {"count", "Count", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"total_ns", "Total", WP_AS_TIME_NS, 0, NULL},
        {"grid", "Grid", WP_AS_COUNT, WP_SECOND_HALF, NULL},
        {"", "Kernel", WP_AS_KERNEL, 0, NULL},
    };
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "kernels", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < fixture->kernel_count; i++) {
        bool is_listed = i < WP_COUNT(NAMES);
        const char *name =
            is_listed ? NAMES[i] : wp_doc_printf(doc, "k%zu%s", i, fixture->long_name);
        struct wp_cell cells[] = {wp_cell_number((double)i),
                                  wp_cell_number(is_listed ? COUNTS[i] : 1),
                                  wp_cell_number(is_listed ? TOTALS[i] : 1),
                                  wp_cell_number(123456789), kernel_cell(doc, name)};
        cells[1].note = isnan(cells[1].number) ? "not recorded" : NULL;
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

static void list_metrics(const struct wp_request *request, struct wp_document *doc)
{
    static const struct wp_column columns[] = {{"", "Metric", WP_AS_PROSE, WP_NAMES_ROW, NULL},
                                               {"", "Avg", WP_AS_COUNT, 0, NULL}};
    wp_doc_line(doc, wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL), "Of",
                request->subject.kernel);
    for (int t = 1; t <= 3; t++) {
        struct wp_section *table =
            wp_doc_numbered_table(doc, wp_doc_printf(doc, "%d.1", t), "Rates");
        wp_doc_columns(doc, table, columns, WP_COUNT(columns));
        for (int m = 0; m < 15; m++) {
            const struct wp_cell cells[] = {
                wp_cell_text(
                    wp_doc_printf(doc, "rate %d-%d of a name that wraps when narrow", t, m)),
                wp_cell_number(1000 + request->normalization)};
            wp_doc_cells(doc, table, cells, WP_COUNT(cells))->id =
                wp_doc_printf(doc, "%d.1.%d", t, m);
        }
    }
}

static wp_status fill(void *user_data, const struct wp_request *request, struct wp_document *doc,
                      struct wp_filling *filling, struct wp_error *err)
{
    struct fixture *fixture = user_data;
    fixture->fills++;
    filling->title = "title";
    if (request->kind == WP_SCREEN_FINDINGS) {
        struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, "Findings");
        wp_doc_line(doc, facts, "Cause 1", "the grid is small");
        if (doc->arena.failed)
            return wp_fail_memory(err);
        facts->rows.items->term = "launch.grid-small";
        facts->rows.items->kernel = NAMES[1];
        wp_doc_line(doc, facts, "Cause 2", "a rate is low");
        (void)WP_ARENA_PUSH(&doc->arena, &filling->leads,
                            (struct wp_lead){{facts, 1}, {.kind = WP_SCREEN_METRICS, .item = 14}});
    } else if (request->kind == WP_SCREEN_EXPLANATION) {
        if (!request->terms[0])
            return wp_fail(err, WP_ERR_EMPTY, "no such term");
        wp_doc_line(doc, wp_doc_section(doc, WP_SECTION_FACTS, NULL, NULL), "About",
                    request->terms[0]);
    } else if (fixture->kernel_count == 0) {
        return wp_fail(err, WP_ERR_EMPTY, "no kernel ran");
    } else if (request->kind == WP_SCREEN_KERNELS) {
        list_kernels(fixture, doc);
        filling->list = doc->first;
    } else {
        list_metrics(request, doc);
        if (request->item > 0 && !doc->arena.failed) {
            filling->banner = "the rate is too low";
            filling->start = (struct wp_row_place){doc->last, request->item - 1};
        }
    }
    return WP_OK;
}

static void start(struct fixture *fixture, size_t kernel_count)
{
    struct wp_style style = {.decimals = WP_DECIMALS_FITTING, .width = 80};
    struct wp_error err;
    *fixture = (struct fixture){.kernel_count = kernel_count};
    memset(fixture->long_name, 'x', sizeof fixture->long_name - 1);
    assert_int_equal(wp_tui_open((struct wp_tui_source){fill, fixture, USUAL_TABS}, &style,
                                 WP_PER_KERNEL, &fixture->tui, &err),
                     WP_OK);
}

static void finish(struct fixture *fixture)
{
    wp_tui_close(fixture->tui);
    free(fixture->frame.glyphs.items);
    wp_buffer_free(&fixture->text);
}

static void press(struct fixture *fixture, uint32_t key)
{
    struct wp_error err;
    assert_int_equal(wp_tui_press(fixture->tui, key, &err), WP_OK);
}

/* Returns the picture as text, with => before the cursor's line, and checks its invariants. */
static const char *look(struct fixture *fixture, size_t width, size_t height)
{
    struct wp_error err;
    assert_int_equal(wp_tui_draw(fixture->tui, width, height, &fixture->frame, &err), WP_OK);
    assert_int_equal(fixture->frame.glyphs.count, width * height);
    wp_buffer_truncate(&fixture->text, 0);
    for (size_t y = 0; y < height && width > 0; y++) {
        const struct wp_glyph *line = &fixture->frame.glyphs.items[y * width];
        if (line[0].look & line[width - 1].look & WP_LOOK_REVERSE)
            wp_buffer_puts(&fixture->text, "=>");
        size_t start = fixture->text.size;
        for (size_t x = 0; x < width; x++) {
            if (line[x].character == 0)
                continue;
            assert_false(wp_utf8_is_control(line[x].character));
            wp_utf8_put(&fixture->text, line[x].character);
        }
        assert_int_equal(wp_utf8_width(wp_span_of(wp_buffer_text(&fixture->text) + start)), width);
        wp_buffer_putc(&fixture->text, '\n');
    }
    return wp_buffer_text(&fixture->text);
}

static const char *after(struct fixture *fixture, const char *keys)
{
    for (struct wp_span rest = wp_span_of(keys); rest.size > 0;)
        press(fixture, wp_utf8_take(&rest));
    return look(fixture, 80, 24);
}

static void expect(struct fixture *fixture, const char *keys, const char *part)
{
    const char *screen = after(fixture, keys);
    assert_contains(screen, part);
}

/* Returns the kernels' numbers from top to bottom. */
static void expect_order(struct fixture *fixture, const char *keys, const char *wanted)
{
    char order[8] = "";
    size_t count = 0;
    for (const char *at = after(fixture, keys); (at = strchr(at, '\n')) && count < 7;) {
        at += strspn(at + 1, "=> ") + 1;
        if (wp_is_digit(at[0]) && at[1] == ' ')
            order[count++] = at[0];
    }
    assert_string_equal(order, wanted);
}

static void a_finding_leads_to_its_kernel_and_its_rule(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect(&fixture, "e", "no such term");
    expect(&fixture, "j\n", "Of  alpha(double*)");
    expect(&fixture, "\x1b", "=>  Cause 1");
    expect(&fixture, "e", "About  launch.grid-small");
    finish(&fixture);
}

static void a_row_leads_to_a_row_under_its_banner_and_headings(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect(&fixture, "G\n", "rate 3-13");
    const char *screen = look(&fixture, 80, 16);
    assert_contains(screen, "│ the rate is too low");
    assert_contains(screen, "Metric  ");
    assert_contains(screen, "=>  rate 3-13");
    assert_null(strstr(screen, "rate 3-0 "));
    expect(&fixture, "\x1b", "=>  Cause 2");
    finish(&fixture);
}

static void kernels_sort_by_any_column_with_the_unknown_last(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect_order(&fixture, "\t", "01234");
    expect_order(&fixture, "s", "43210");
    expect_order(&fixture, "ls", "13402");
    expect_order(&fixture, "s", "04312");
    expect(&fixture, "G", "Count: not recorded");
    expect_order(&fixture, "hhs/ta\n", "40");
    expect(&fixture, "\n", "Of  Beta");
    finish(&fixture);
}

static void search_looks_at_whole_names_in_any_case(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect_order(&fixture, "\t/FLOAT", "03");
    expect(&fixture, "q行", "No name has this text");
    assert_false(wp_tui_is_done(fixture.tui));
    expect_order(&fixture, "\x7f\x7f\n", "03");
    expect_order(&fixture, "\x1b", "01234");
    finish(&fixture);
}

static void names_follow_the_level_and_stay_text(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect(&fixture, "\t1", "0  zeta  ");
    expect(&fixture, "5", "1  alpha(double*)");
    expect(&fixture, "jjw", "\\x1b[2Jrude\\x0a\xef\xbf\xbd\\x07");
    finish(&fixture);
}

static void tables_are_made_only_when_opened_and_keep_the_cursor(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    (void)after(&fixture, "\tjjk");
    assert_int_equal(fixture.fills, 2);
    expect(&fixture, "\n]]", "=>2.1 Rates");
    expect(&fixture, "[", "=>1.1 Rates");
    expect(&fixture, "tG\n", "=>3.1 Rates");
    expect(&fixture, "/RATE 2-7\n", "=>  rate 2-7");
    assert_int_equal(fixture.fills, 3);
    expect(&fixture, "u", "=>  rate 2-7 of a name that wraps when narrow   1,001");
    for (size_t width = 20; width < 200; width += 7)
        for (size_t height = 1; height < 50; height += 5)
            assert_contains(look(&fixture, width, height), "=>  rate 2-7");
    expect(&fixture, "e", "About  2.1.7");
    finish(&fixture);
}

static void the_cursor_and_the_chosen_column_are_in_sight_at_any_size(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 60);
    (void)after(&fixture, "\tGlll");
    for (size_t width = 0; width < 130; width++) {
        for (size_t height = 0; height < 30; height += height < 10 ? 1 : 7) {
            const char *screen = look(&fixture, width, height);
            if (width >= 32 && height > 0) {
                assert_contains(screen, "=> 59  k59");
                assert_contains(screen, "123,456,789");
            }
        }
    }
    finish(&fixture);
}

static void help_fits_the_usual_terminal(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 5);
    expect(&fixture, "?", "this help");
    expect(&fixture, "", "to see why.");
    expect(&fixture, "?", "Cause 1");
    (void)after(&fixture, "q");
    assert_true(wp_tui_is_done(fixture.tui));
    finish(&fixture);
}

static void a_tab_with_nothing_says_why(void **state)
{
    struct fixture fixture;
    (void)state;
    start(&fixture, 0);
    expect(&fixture, "\t", "no kernel ran");
    finish(&fixture);
}

static void any_keys_at_any_sizes_give_a_whole_picture(void **state)
{
    static const char keys[] = "\t\n\n\n\x1b\x7f\x15?jjjkb gGhlls/nNetu[]012345wx\xe9";
    (void)state;
    for (uint64_t run = 1; run <= 24; run++) {
        struct fixture fixture;
        uint64_t seed = run * 0x9e3779b97f4a7c15U;
        size_t width = 80;
        size_t height = 24;
        start(&fixture, run % 8);
        for (int i = 0; i < 400; i++) {
            press(&fixture, random_below(&seed, 5)
                                ? (unsigned char)keys[random_below(&seed, sizeof keys)]
                                : WP_KEY_UP + (uint32_t)random_below(&seed, 8));
            if (random_below(&seed, 8) == 0) {
                width = random_below(&seed, random_below(&seed, 2) ? 12 : 160);
                height = random_below(&seed, random_below(&seed, 2) ? 6 : 40);
            }
            if (random_below(&seed, 4))
                (void)look(&fixture, width, height);
        }
        finish(&fixture);
    }
}

static wp_status visit_every_screen(struct fixture *fixture, struct wp_error *err)
{
    for (const char *key = "j\nut\n\t5/a\nw?"; *key; key++) {
        WP_TRY(wp_tui_press(fixture->tui, (uint32_t)*key, err));
        WP_TRY(wp_tui_draw(fixture->tui, 50, 8, &fixture->frame, err));
    }
    return WP_OK;
}

/* The sanitizer's run finds what leaks on the way out. */
static void any_allocation_may_fail(void **state)
{
    (void)state;
    for (size_t number = 0, made = 1; number < made; number++) {
        struct fixture fixture;
        struct wp_error err;
        start(&fixture, 2);
        allocations = 0;
        doomed = number;
        wp_status status = visit_every_screen(&fixture, &err);
        doomed = SIZE_MAX;
        made = allocations > number ? number + 2 : 0;
        assert_true(status == WP_OK || (status == WP_ERR_MEMORY && made > 0));
        finish(&fixture);
    }
}

static void drawing_has_stand_ins_in_ascii(void **state)
{
    struct wp_span rest = wp_span_of("┌─│█·…↑↓²⁷行a");
    (void)state;
    for (const char *wanted = "+-|#.~^v27?a"; *wanted; wanted++)
        assert_int_equal(wp_ascii_for(wp_utf8_take(&rest)), *wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_leads_to_its_kernel_and_its_rule),
        cmocka_unit_test(a_row_leads_to_a_row_under_its_banner_and_headings),
        cmocka_unit_test(kernels_sort_by_any_column_with_the_unknown_last),
        cmocka_unit_test(search_looks_at_whole_names_in_any_case),
        cmocka_unit_test(names_follow_the_level_and_stay_text),
        cmocka_unit_test(tables_are_made_only_when_opened_and_keep_the_cursor),
        cmocka_unit_test(the_cursor_and_the_chosen_column_are_in_sight_at_any_size),
        cmocka_unit_test(help_fits_the_usual_terminal),
        cmocka_unit_test(a_tab_with_nothing_says_why),
        cmocka_unit_test(any_keys_at_any_sizes_give_a_whole_picture),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(drawing_has_stand_ins_in_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
