#include "checks.h"

#include "base/buffer.h"

struct wp_arena arena;
struct wp_hardware hardware;
struct wp_catalogue catalogue;
struct wp_glossary glossary;

const struct wp_counting ABLE = {true, true, true, false, 0};
const struct wp_counting OLD = {true, true, false, true, 0};

const struct target TARGETS[TARGET_COUNT] = {
    {"gfx908", "gfx908", 10},  {"gfx90a", "gfx90a", 13},  {"gfx940", "gfx942", 13},
    {"gfx941", "gfx942", 13},  {"gfx942", "gfx942", 13},  {"gfx950", "gfx950", 15},
    {"gfx906", "gfx906", 3},   {"gfx1010", "gfx1030", 4}, {"gfx1030", "gfx1030", 4},
    {"gfx1100", "gfx1100", 4}, {"gfx1151", "gfx1151", 9}, {"gfx1201", "gfx1200", 3}};

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const struct {
    const char *prefix;
    size_t slots;
} LIMITS[BLOCKS] = {{"SQ_", 8},   {"SQC_", 16}, {"TA_", 2},   {"TD_", 2},  {"TCP_", 4},
                    {"TCC_", 4},  {"CPC_", 2},  {"CPF_", 2},  {"SPI_", 6}, {"GRBM_", 2},
                    {"GL2C_", 4}, {"TCA_", 4},  {"GL1C_", 4}, {"GCEA_", 2}};

void add_load(struct load *load, const char *target, const struct wp_planned_counter *counter)
{
    size_t block = 0;
    while (block + 1 < WP_COUNT(LIMITS) && !starts_with(counter->name, LIMITS[block].prefix))
        block++;
    assert_true(starts_with(counter->name, LIMITS[block].prefix));
    bool is_level = counter->forms & WP_WANTED_LEVEL_SUM;
    load->used[block == 1 && !starts_with(target, "gfx12") ? 0 : block] += is_level ? 2 : 1;
    load->levels += is_level;
}

size_t passes_for(const struct load *load, const struct wp_plan_request *request)
{
    size_t passes = request->counting.has_one_level_a_pass ? load->levels : 0;
    for (size_t b = 0; b < WP_COUNT(LIMITS); b++)
        passes = WP_MAX(passes, (load->used[b] + LIMITS[b].slots - 1) / LIMITS[b].slots);
    return passes;
}

/* TCC_EA_X and TCC_EA0_X name one event. */
static bool is_same_event(struct wp_span a, struct wp_span b)
{
    bool is_fabric = wp_span_take_prefix(&a, "TCC_EA0_") || wp_span_take_prefix(&a, "TCC_EA_");
    return is_fabric ==
               (wp_span_take_prefix(&b, "TCC_EA0_") || wp_span_take_prefix(&b, "TCC_EA_")) &&
           wp_span_equal(a, b);
}

const struct wp_planned_counter *find(const struct wp_plan *plan, struct wp_span name,
                                      unsigned forms, size_t *pass)
{
    for (*pass = 0; *pass < plan->count; ++*pass)
        for (size_t i = 0; i < plan->passes[*pass].count; i++) {
            const struct wp_planned_counter *counter = &plan->passes[*pass].counters[i];
            if (counter->forms & forms && is_same_event(name, wp_span_of(counter->name)))
                return counter;
        }
    return NULL;
}

const struct wp_planned_counter *must_find(const struct wp_plan *plan, const char *name)
{
    size_t pass;
    const struct wp_planned_counter *counter = find(plan, wp_span_of(name), ~0U, &pass);
    assert_string_equal(counter ? counter->name : "nothing", name);
    return counter;
}

static void check_counter(const struct wp_plan_request *request, const struct wp_plan *plan,
                          const struct wp_planned_counter *counter)
{
    assert_in_range(counter->forms, 1, WP_WANTED_LEVEL_SUM);
    assert_true(counter->is_stock || request->counting.has_definitions);
    assert_true(counter->is_stock || counter->event != WP_NONE);
    assert_true(!(counter->forms & WP_WANTED_CHANNELS) || request->counting.has_channels);
    assert_true(counter->forms != WP_WANTED_LEVEL_SUM || request->counting.has_level_sums);
    size_t pass;
    unsigned alike = counter->forms == WP_WANTED_LEVEL_SUM ? counter->forms : 3;
    assert_ptr_equal(find(plan, wp_span_of(counter->name), alike, &pass), counter);
}

struct wp_plan must_plan(struct wp_plan_request request)
{
    struct wp_plan plan;
    struct wp_error err;
    if (wp_plan(&request, &catalogue, &arena, &plan, &err) != WP_OK)
        fail_msg("%s: %s", request.target, err.message);
    struct load all = {0};
    size_t fewest = 0;
    for (size_t p = 0; p < plan.count; p++) {
        struct load load = {0};
        for (size_t i = 0; i < plan.passes[p].count; i++) {
            const struct wp_planned_counter *counter = &plan.passes[p].counters[i];
            check_counter(&request, &plan, counter);
            add_load(&load, request.target, counter);
            add_load(&all, request.target, counter);
            size_t other;
            if (counter->forms == WP_WANTED_LEVEL_SUM &&
                find(&plan, wp_span_of(counter->name), 3, &other)) {
                assert_int_not_equal(other, p);
                fewest = 2;
            }
        }
        assert_int_equal(passes_for(&load, &request), 1);
    }
    assert_int_equal(plan.count, WP_MAX(fewest, passes_for(&all, &request)));
    return plan;
}

struct wp_plan plan_set(const char *target, enum wp_counter_set set)
{
    return must_plan((struct wp_plan_request){target, set, .counting = ABLE});
}

static wp_strings list_of(const char *word)
{
    const char **items = WP_NEW(&arena, const char *, 1);
    assert_non_null(items);
    items[0] = word;
    return (wp_strings){items, word ? 1 : 0, 1};
}

struct wp_plan_request named(const char *target, const char *block, const char *counters)
{
    return (struct wp_plan_request){target, WP_SET_NAMED, list_of(block), list_of(counters),
                                    .counting = ABLE};
}

void add_names(struct wp_intern *names, const struct wp_planned_pass *passes, size_t count)
{
    for (const struct wp_planned_pass *pass = passes; pass < passes + count; pass++)
        for (size_t i = 0; i < pass->count; i++)
            for (unsigned form = 1; form <= WP_WANTED_LEVEL_SUM; form <<= 1)
                if (pass->counters[i].forms & form)
                    wp_intern_add(names,
                                  wp_span_of(wp_form_name(&pass->counters[i],
                                                          (enum wp_wanted_form)form, &arena)));
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(((const struct wp_span *)a)->data, ((const struct wp_span *)b)->data);
}

const char *sorted(struct wp_intern *names)
{
    struct wp_buffer text = {0};
    wp_sort(names->keys.items, names->keys.count, sizeof *names->keys.items, compare_texts);
    for (size_t i = 0; i < names->keys.count; i++)
        wp_buffer_join(&text, " ", wp_intern_text(names, i));
    wp_intern_free(names);
    return wp_arena_take(&arena, &text);
}

const char *names_of(struct wp_plan plan)
{
    struct wp_intern names = {0};
    add_names(&names, plan.passes, plan.count);
    return sorted(&names);
}

const char *notes_of(struct wp_plan plan)
{
    struct wp_buffer text = {0};
    for (size_t i = 0; i < plan.note_count; i++)
        wp_buffer_join(&text, "\n", plan.notes[i]);
    return wp_arena_take(&arena, &text);
}

void must_refuse(struct wp_plan_request request, wp_status status, const char *part)
{
    struct wp_plan plan;
    struct wp_error err = {""};
    assert_int_equal(wp_plan(&request, &catalogue, &arena, &plan, &err), status);
    assert_contains(err.message, part);
}

const char *event_of(const struct wp_term *term, const struct target *target)
{
    const char *at = term->events ? strstr(term->events, target->column) : NULL;
    return at ? at + strlen(target->column) + 1 : NULL;
}
