/* The names of counters, as users write them and as each architecture has them. */
#include <stdlib.h>

#include "base/buffer.h"
#include "checks.h"

static void names_and_numbers_are_those_of_the_architecture(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS_END; target++) {
        struct wp_plan plan = plan_set(target->name, WP_SET_FULL);
        for (const struct wp_term *term = glossary.terms; term < glossary.terms + glossary.count;
             term++) {
            const char *event = event_of(term, target);
            size_t pass;
            const struct wp_planned_counter *counter =
                find(&plan, wp_span_of(term->name), ~0U, &pass);
            bool has_few_events =
                target >= TARGETS + CDNA_TARGETS && strcmp(target->name, "gfx1151") != 0;
            if (event && has_few_events && !strstr(term->name, "ACCUM_PREV"))
                assert_non_null(counter);
            if (!counter || strcmp(counter->name, term->name) != 0 || !term->events)
                continue;
            char *end = NULL;
            assert_int_equal(counter->event, strtoul(event ? event : "-2", &end, 10));
            assert_int_equal(counter->is_stock,
                             *end != '*' && strcmp(target->name, "gfx1151") != 0);
        }
    }
    assert_string_equal(names_of(must_plan(named("gfx908", NULL, "TCC_EA0_RDREQ TCC_EA_ATOMIC"))),
                        "TCC_EA0_ATOMIC TCC_EA_RDREQ");
    struct wp_plan plan = plan_set("gfx90a:sramecc+:xnack-", WP_SET_FULL);
    assert_true(must_find(&plan, "TCC_EA_WRREQ")->has_instances);
    assert_false(must_find(&plan, "SQC_DCACHE_REQ")->has_instances);
    assert_string_equal(must_find(&plan, "SQC_DCACHE_REQ")->block, "SQ");
    assert_int_equal(must_find(&plan, "SQC_ICACHE_INFLIGHT_LEVEL")->event, 336);
}

static void counters_are_taken_in_any_spelling(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"gfx942", "tcc_hit_SUM,TCC_HIT[3] TCC_HIT[4], TCC_HIT", "TCC_HIT TCC_HIT[]"},
        {"gfx942", "TCC_EA_RDREQ_sum sq_level_waves_accum", "SQ_LEVEL_WAVES_ACCUM TCC_EA0_RDREQ"},
        {"gfx942", "SQ_LEVEL_WAVES SQ_LEVEL_WAVES_ACCUM", "SQ_LEVEL_WAVES SQ_LEVEL_WAVES_ACCUM"},
        {"gfx942", "SQ_IFETCH_LEVEL SQ_ACCUM_PREV_HIRES SQ_IFETCH",
         "SQ_IFETCH SQ_IFETCH_LEVEL_ACCUM"},
        {"gfx950", "TCP_UTCL1_STALL_INFLIGHT_MAX", "TCP_UTCL1_STALL_INFLIGHT_MAX"},
        {"gfx90a", "FETCH_SIZE", "TCC_EA_RDREQ TCC_EA_RDREQ_32B"},
        {"gfx942", "FetchSize", "TCC_BUBBLE TCC_EA0_RDREQ TCC_EA0_RDREQ_32B"},
        {"gfx942", "valubusy L2CacheHit", "GRBM_GUI_ACTIVE SQ_ACTIVE_INST_VALU TCC_HIT TCC_MISS"},
        {"gfx1100", "L2CacheHit", "GL2C_HIT GL2C_MISS"},
        {"gfx90a", "MemUnitBusy", "GRBM_GUI_ACTIVE TA_TA_BUSY"},
        {"gfx1200", "gl2c_ea_rdreq_256b_sum", "GL2C_EA_RDREQ_256B"},
        {"gfx942", " , ", ""}};
    for (size_t i = 0; i < WP_COUNT(cases); i++)
        assert_string_equal(names_of(must_plan(named(cases[i][0], NULL, cases[i][1]))),
                            cases[i][2]);
}

static void wrong_counters_are_explained(void **state)
{
    (void)state;
    must_refuse(named("gfx942", NULL, "SQ_WAVS"), WP_ERR_USAGE, "did you mean \"SQ_WAVES\"");
    must_refuse(named("gfx942", NULL, "TCC_HITS_sum"), WP_ERR_USAGE, "\"TCC_HIT\"");
    must_refuse(named("gfx942", NULL, "VALUBsy"), WP_ERR_USAGE, "\"VALUBusy\"");
    must_refuse(named("gfx942", NULL, "XYZ_SOMETHING"), WP_ERR_USAGE, "no such counter");
    must_refuse(named("gfx942", NULL, "TCC"), WP_ERR_USAGE, "-b TCC");
    must_refuse(named("gfx942", NULL, "TCC_HIT[x]"), WP_ERR_USAGE, "is written like");
    must_refuse(named("gfx942", NULL, "[3]"), WP_ERR_USAGE, "is written like");
    must_refuse(named("gfx942", NULL, "TCC_HIT_ACCUM"), WP_ERR_USAGE, "only SQ");
    must_refuse(named("gfx942", NULL, "SQ_ACCUM_PREV_HIRES"), WP_ERR_USAGE, "name the sum");
    must_refuse(named("gfx942", NULL, "TCP_TCP_LATENCY"), WP_ERR_EMPTY,
                "only gfx908 gfx90a gfx950");
    must_refuse(named("gfx1100", NULL, "TCC_NOVEL_THING"), WP_ERR_EMPTY, "TCC block");
    must_refuse(named("gfx908", NULL, "MfmaUtil"), WP_ERR_EMPTY, "made of");

    struct wp_buffer many = {0};
    for (int i = 0; i < 1000; i++)
        wp_buffer_printf(&many, "SQ_NOVEL_%d ", i);
    must_refuse(named("gfx9999", NULL, wp_arena_take(&arena, &many)), WP_ERR_LIMIT, "too many");
}

static void an_unknown_name_is_taken_on_trust(void **state)
{
    (void)state;
    struct wp_plan plan = must_plan(named("gfx942", NULL, "SQ_WAVES TCP_NOVEL_THING_sum"));
    assert_int_equal(must_find(&plan, "TCP_NOVEL_THING")->event, WP_NONE);
    assert_contains(notes_of(plan), "on trust, with no known event number: TCP_NOVEL_THING.");
}

static void an_unknown_target_gets_only_what_is_named(void **state)
{
    (void)state;
    must_refuse((struct wp_plan_request){"gfx9999", .set = WP_SET_DEFAULT}, WP_ERR_EMPTY,
                "gfx9999");
    must_refuse(named("gfx9999", "17", NULL), WP_ERR_EMPTY, "gfx9999");
    assert_int_equal(plan_set("gfx9999", WP_SET_TRACE).count, 0);

    struct wp_plan_request request = named("gfx9999", NULL, "SQ_A SQ_B SQ_C sq_d SQC_E VALUBusy");
    struct wp_plan plan;
    struct wp_error err;
    assert_int_equal(wp_plan(&request, &catalogue, &arena, &plan, &err), WP_OK);
    assert_string_equal(names_of(plan), "SQC_E SQ_A SQ_B SQ_C SQ_D VALUBusy");
    assert_int_equal(plan.count, 3);
    assert_int_equal(plan.passes[0].count, 4);
}

static void what_a_collector_cannot_do_is_noted(void **state)
{
    (void)state;
    struct wp_plan plan = must_plan((struct wp_plan_request){"gfx942", .set = WP_SET_FULL});
    assert_contains(notes_of(plan), "no counter definitions: ");
    assert_contains(notes_of(plan), "SQ_LEVEL_WAVES_ACCUM");
    assert_contains(notes_of(plan), "channels apart: ");

    plan = must_plan((struct wp_plan_request){"gfx90a", WP_SET_FULL, .counting = OLD});
    assert_contains(names_of(plan), "SQ_INST_LEVEL_VMEM_ACCUM");
    assert_null(strstr(names_of(plan), "INFLIGHT"));

    struct wp_plan_request request = named("gfx942", "VmemLatency", NULL);
    request.counting.has_level_sums = false;
    plan = must_plan(request);
    assert_int_equal(plan.count, 0);
    assert_contains(notes_of(plan), "SQ_INST_LEVEL_VMEM_ACCUM");
}

int run_tests_of_names(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_numbers_are_those_of_the_architecture),
        cmocka_unit_test(counters_are_taken_in_any_spelling),
        cmocka_unit_test(wrong_counters_are_explained),
        cmocka_unit_test(an_unknown_name_is_taken_on_trust),
        cmocka_unit_test(an_unknown_target_gets_only_what_is_named),
        cmocka_unit_test(what_a_collector_cannot_do_is_noted),
    };
    return cmocka_run_group_tests_name("names", tests, NULL, NULL);
}
