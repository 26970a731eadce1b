/* Plans have the counters that the formulas read, and those of a ratio in one pass. */
#include "base/buffer.h"
#include "checks.h"
#include "model/profile.h"

/* What a formula finds in a plan. */
struct feeding {
    uint32_t passes; /* a bit for each pass that the formula reads */
    size_t counters;
    bool is_starved, has_level_sum;
};

static void feed(const struct wp_plan *plan, wp_arch_set arch, const struct wp_formula *formula,
                 struct feeding *fed);

static void feed_variants(const struct wp_plan *plan, wp_arch_set arch,
                          const struct wp_variant *variants, struct feeding *fed)
{
    const struct wp_variant *variant = wp_variant_for(variants, arch);
    fed->is_starved |= !variant || !variant->formula;
    feed(plan, arch, variant ? variant->formula : NULL, fed);
}

static void feed(const struct wp_plan *plan, wp_arch_set arch, const struct wp_formula *formula,
                 struct feeding *fed)
{
    if (!formula || formula->operation == WP_OP_ROOF)
        return;
    if (formula->operation == WP_OP_EITHER || formula->operation == WP_OP_OPTIONAL) {
        struct feeding trial = {0};
        feed(plan, arch, formula->left, &trial);
        feed(plan, arch, trial.is_starved ? formula->right : formula->left, fed);
        return;
    }
    feed(plan, arch, formula->left, fed);
    feed(plan, arch, formula->right, fed);
    if (formula->variable)
        feed_variants(plan, arch, formula->variable->value, fed);
    struct wp_span name = formula->name;
    if (name.size == 0 || !wp_is_counter_name(name))
        return;
    for (size_t field = 0; field < WP_LAUNCH_FIELD_COUNT; field++)
        if (wp_span_is(name, wp_launch_field_names[field]))
            return;
    bool is_level_sum = wp_span_take_suffix(&name, "_ACCUM");
    (void)wp_span_take_suffix(&name, "_sum");
    bool is_by_channel = (formula->operation != WP_OP_NAME || formula->index != WP_NONE) &&
                         starts_with(name.data, "TCC_");
    unsigned form = is_by_channel ? WP_WANTED_CHANNELS : WP_WANTED_TOTAL;
    size_t pass;
    fed->is_starved |= !find(plan, name, is_level_sum ? WP_WANTED_LEVEL_SUM : form, &pass);
    fed->passes |= 1U << pass;
    fed->counters++;
    fed->has_level_sum |= is_level_sum;
}

static wp_arch_set arch_of(const struct target *target)
{
    return wp_hardware_arch_set(&hardware, wp_span_of(target->name));
}

static struct feeding feeding_of(const struct wp_plan *plan, const struct target *target,
                                 const struct wp_metric *metric)
{
    struct feeding fed = {.is_starved = !(metric->archs & arch_of(target))};
    feed_variants(plan, arch_of(target), metric->value, &fed);
    return fed;
}

static const struct wp_metric *next_metric(const struct wp_metric *metric)
{
    if (metric && metric->next)
        return metric->next;
    const struct wp_metric_table *table = metric ? metric->table->next : catalogue.tables;
    while (table && !table->metrics)
        table = table->next;
    return table ? table->metrics : NULL;
}

/* It takes long to make, and is asked for many times in a row. */
static struct wp_plan full_plan(const struct target *target)
{
    static const char *planned;
    static struct wp_plan plan;
    if (planned != target->name)
        plan = plan_set(target->name, WP_SET_FULL);
    planned = target->name;
    return plan;
}

/* The plan feeds whatever a full one does, in a table or in those rows of it that are listed. */
static void assert_feeds(const struct wp_plan *plan, const struct target *target, const char *table,
                         const char *rows)
{
    struct wp_plan full = full_plan(target);
    for (const struct wp_metric *metric = next_metric(NULL); metric; metric = next_metric(metric))
        if (strcmp(metric->table->id, table) == 0 && (!rows || strstr(rows, metric->name)) &&
            feeding_of(plan, target, metric).is_starved &&
            !feeding_of(&full, target, metric).is_starved)
            fail_msg("%s: %s is not fed", target->name, metric->name);
}

#define VERDICT_BUT_L2 \
    "read rate, write rate, L1 use, LDS use, VALU use, matrix use, SALU use, clock, wait share"
static const char VERDICT[] = VERDICT_BUT_L2 ", L2 use";

static void a_full_set_feeds_every_formula(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS + CDNA_TARGETS; target++) {
        struct wp_plan plan = plan_set(target->name, WP_SET_FULL);
        for (const struct wp_metric *metric = next_metric(NULL); metric;
             metric = next_metric(metric)) {
            const struct wp_variant *variant = wp_variant_for(metric->value, arch_of(target));
            if (!(metric->archs & arch_of(target)) || !variant || !variant->formula)
                continue;
            /* gfx908 cannot count by type, and MI300 cannot time its L1 cache. */
            bool is_excused =
                (target == TARGETS && metric->table->panel == 1000) ||
                (strcmp(target->column, "gfx942") == 0 && strstr(variant->text, "LATENCY"));
            if (feeding_of(&plan, target, metric).is_starved && !is_excused)
                fail_msg("%s: %s %s is not fed", target->name, metric->table->id, metric->name);
        }
    }
}

/* Names the inputs of the rules that a full set feeds and this plan does not. */
static const char *unfed_inputs(const struct wp_plan *plan, const struct target *target)
{
    struct wp_plan full = full_plan(target);
    struct wp_buffer names = {0};
    for (const struct wp_metric *metric = next_metric(NULL); metric; metric = next_metric(metric))
        if (strcmp(metric->table->id, "1000.1") == 0 &&
            feeding_of(plan, target, metric).is_starved &&
            !feeding_of(&full, target, metric).is_starved)
            wp_buffer_join(&names, ", ", metric->name);
    return wp_arena_take(&arena, &names);
}

/* The exceptions are those of data/default-set.txt and of the manual. */
static const char *excused_inputs(const char *target)
{
    static const char *const excused[][2] = {
        {"gfx908", "address unit use"},
        {"gfx90a", "fetch wait share, time in flat accesses to the LDS"},
        {"gfx94", "fetch wait share"},
        {"gfx950", "instruction misses, missed fetches, fetch wait share"}};
    for (size_t i = 0; i < WP_COUNT(excused); i++)
        if (starts_with(target, excused[i][0]))
            return excused[i][1];
    return "";
}

static void the_default_set_feeds_the_analysis_in_four_passes(void **state)
{
    (void)state;
    for (const struct wp_arch *arch = hardware.archs; arch < hardware.archs + hardware.arch_count;
         arch++) {
        const struct target target = {.name = arch->prefix ? arch->prefix : arch->name};
        struct wp_plan plan = plan_set(target.name, WP_SET_DEFAULT);
        assert_in_range(plan.count, 1, 4);
        assert_feeds(&plan, &target, "91.1", NULL);
        assert_feeds(&plan, &target, "1001.1", NULL);
        assert_string_equal(unfed_inputs(&plan, &target), excused_inputs(target.name));
        if (strcmp(target.name, "gfx950") == 0)
            assert_contains(notes_of(plan), "no room for exec.icache;");
        else
            assert_null(strstr(notes_of(plan), "no room"));
    }
}

static void the_first_two_passes_give_the_verdict(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS_END; target++) {
        for (enum wp_counter_set set = WP_SET_DEFAULT; set <= WP_SET_FULL; set += 2) {
            struct wp_plan plan = plan_set(target->name, set);
            plan.count = WP_MIN(plan.count, 2);
            /* On gfx906, the eight counters of traffic take all of the L2's slots in these. */
            bool has_room = strcmp(target->name, "gfx906") != 0;
            assert_feeds(&plan, target, "1000.1", has_room ? VERDICT : VERDICT_BUT_L2);
            must_find(&plan, "SQ_WAVES");
        }
    }
}

static void the_roofline_can_be_had_alone_or_left_out(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS_END; target++) {
        struct wp_plan alone = plan_set(target->name, WP_SET_ROOFLINE);
        assert_in_range(alone.count, 1, 3);
        assert_feeds(&alone, target, "1001.1", NULL);
        assert_null(strstr(names_of(alone), "TCC_HIT"));

        struct wp_plan without = must_plan((struct wp_plan_request){
            target->name, WP_SET_DEFAULT, .omits_roofline = true, .counting = ABLE});
        assert_in_range(without.count, 1, 3);
        assert_feeds(&without, target, "1000.1", VERDICT);
        assert_feeds(&without, target, "1000.1", "active lanes, FP64 share, L2 hits");
        assert_null(strstr(names_of(without), "MOPS"));
    }
    must_refuse((struct wp_plan_request){"gfx942", WP_SET_ROOFLINE, .omits_roofline = true},
                WP_ERR_USAGE, "--no-roof");
}

static int compare_counters(const void *a, const void *b)
{
    return strcmp(((const struct wp_planned_counter *)a)->name,
                  ((const struct wp_planned_counter *)b)->name);
}

/* Plans the counters of `plan` again, each in the first pass that has a free slot. */
static struct wp_plan first_fit(const struct wp_plan *plan, const char *target)
{
    enum {
        PASSES = 20,
        WIDTH = 40
    };
    struct wp_planned_counter all[PASSES * WIDTH];
    size_t count = 0;
    for (size_t p = 0; p < plan->count; p++)
        for (size_t i = 0; i < plan->passes[p].count; i++)
            all[count++] = plan->passes[p].counters[i];
    wp_sort(all, count, sizeof *all, compare_counters);
    struct wp_planned_pass *passes = WP_NEW(&arena, struct wp_planned_pass, PASSES);
    struct wp_planned_counter *seats = WP_NEW(&arena, struct wp_planned_counter, WP_COUNT(all));
    struct load loads[PASSES] = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t p = 0; p < PASSES; p++) {
            struct load load = loads[p];
            add_load(&load, target, &all[i]);
            if (passes_for(&load, &(struct wp_plan_request){0}) > 1)
                continue;
            loads[p] = load;
            passes[p].counters = &seats[p * WIDTH];
            seats[p * WIDTH + passes[p].count++] = all[i];
            break;
        }
    }
    return (struct wp_plan){passes, .count = PASSES};
}

static bool is_in_one_pass(struct feeding fed)
{
    return (fed.passes & (fed.passes - 1)) == 0;
}

static void ratios_stay_in_one_pass(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS + CDNA_TARGETS; target++) {
        for (enum wp_counter_set set = WP_SET_DEFAULT; set <= WP_SET_FULL; set += 2) {
            struct wp_plan plan = plan_set(target->name, set);
            struct wp_plan plain = first_fit(&plan, target->name);
            size_t several = 0;
            size_t whole = 0;
            size_t whole_by_luck = 0;
            for (const struct wp_metric *metric = next_metric(NULL); metric;
                 metric = next_metric(metric)) {
                struct feeding fed = feeding_of(&plan, target, metric);
                if (fed.is_starved || fed.counters < 2)
                    continue;
                several++;
                whole += is_in_one_pass(fed);
                whole_by_luck += is_in_one_pass(feeding_of(&plain, target, metric));
                if (!is_in_one_pass(fed) &&
                    (fed.has_level_sum || strcmp(metric->name, "L2 hits") == 0 ||
                     strcmp(metric->name, "conflict share") == 0))
                    fail_msg("%s: %s is split", target->name, metric->name);
            }
            print_message("%s, %zu passes: %zu of %zu metrics in one pass; first fit has %zu\n",
                          target->name, plan.count, whole, several, whole_by_luck);
            assert_true(4 * whole > 5 * whole_by_luck);
        }
    }
}

static void blocks_collect_what_they_name(void **state)
{
    (void)state;
    const char *l2 = names_of(must_plan(named("gfx942", "17", NULL)));
    assert_string_equal(names_of(must_plan(named("gfx942", "l2", NULL))), l2);
    assert_null(strstr(l2, "TCP_"));
    assert_null(strstr(l2, "[]"));
    assert_contains(names_of(must_plan(named("gfx942", "TCC", NULL))), "TCC_HIT TCC_HIT[]");
    assert_string_equal(names_of(must_plan(named("gfx90a", "VmemLatency", NULL))),
                        "SQ_INSTS_VMEM SQ_INST_LEVEL_VMEM_ACCUM");
    assert_string_equal(names_of(must_plan(named("gfx90a", "18.3", NULL))),
                        "GRBM_GUI_ACTIVE SQ_WAVES TCC_REQ[]");
    assert_int_equal(must_plan(named("gfx942", "0", NULL)).count, 0);
    assert_int_equal(must_plan(named("gfx942", "1", NULL)).count, 0);
    assert_int_equal(plan_set("gfx942", WP_SET_TRACE).count, 0);
    for (const struct wp_metric_table *table = catalogue.tables; table->panel < 1000;
         table = table->next) {
        /* Some tables of channels are listed with no values. */
        const struct wp_variant *first =
            wp_variant_for(table->metrics->value, arch_of(&TARGETS[1]));
        if (!(table->archs & arch_of(&TARGETS[1])) || (wp_is_per_channel(table) && !first->formula))
            continue;
        struct wp_plan plan = must_plan(named("gfx90a", table->id, NULL));
        assert_feeds(&plan, &TARGETS[1], table->id, NULL);
    }

    must_refuse(named("gfx942", "1000", NULL), WP_ERR_USAGE, "no such table");
    must_refuse(named("gfx942", "1001.1", NULL), WP_ERR_USAGE, "no such table");
    must_refuse(named("gfx942", "conflict share", NULL), WP_ERR_USAGE, "no such table");
    must_refuse(named("gfx942", "wavefrnt", NULL), WP_ERR_USAGE, "\"wavefront\"");
    must_refuse(named("gfx1100", "16", NULL), WP_ERR_UNAVAILABLE, "gfx1100");
    must_refuse(named("gfx906", "cpc", NULL), WP_ERR_EMPTY, "lacks the counters");
}

int run_tests_of_feeding(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_set_feeds_every_formula),
        cmocka_unit_test(the_default_set_feeds_the_analysis_in_four_passes),
        cmocka_unit_test(the_first_two_passes_give_the_verdict),
        cmocka_unit_test(the_roofline_can_be_had_alone_or_left_out),
        cmocka_unit_test(ratios_stay_in_one_pass),
        cmocka_unit_test(blocks_collect_what_they_name),
    };
    return cmocka_run_group_tests_name("feeding", tests, NULL, NULL);
}
