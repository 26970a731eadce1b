/* Plans take the fewest passes, also where some were collected before. */
#include "base/buffer.h"
#include "checks.h"

static void a_full_set_meets_the_lower_bound(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS_END; target++)
        assert_int_equal(plan_set(target->name, WP_SET_FULL).count, target->full_passes);
}

/* After any number of passes, the rest brings just what is missing, in no more passes. */
static void check_resumption(struct wp_plan_request request, size_t done, struct wp_plan plan)
{
    struct wp_intern collected = {0};
    add_names(&collected, plan.passes, done);
    request.collected = &collected;
    struct wp_plan rest = must_plan(request);
    assert_true(rest.count <= plan.count - done);
    struct wp_plan expected = {plan.passes + done, .count = plan.count - done};
    assert_string_equal(names_of(rest), names_of(expected));
    wp_intern_free(&collected);
}

static void resuming_adds_only_what_is_missing(void **state)
{
    (void)state;
    static const char *const targets[] = {"gfx90a", "gfx950", "gfx1100"};
    for (size_t t = 0; t < WP_COUNT(targets); t++) {
        for (enum wp_counter_set set = WP_SET_DEFAULT; set <= WP_SET_FULL; set += 2) {
            struct wp_plan_request request = {targets[t], set, .counting = t == 0 ? OLD : ABLE};
            struct wp_plan plan = must_plan(request);
            for (size_t done = 0; done <= plan.count; done++)
                check_resumption(request, done, plan);
        }
    }
}

static void a_shallow_profile_can_be_deepened(void **state)
{
    (void)state;
    for (const struct target *target = TARGETS; target < TARGETS_END; target++) {
        struct wp_plan shallow = plan_set(target->name, WP_SET_DEFAULT);
        struct wp_intern names = {0};
        add_names(&names, shallow.passes, shallow.count);
        struct wp_plan rest = must_plan((struct wp_plan_request){
            target->name, WP_SET_FULL, .counting = ABLE, .collected = &names});
        add_names(&names, rest.passes, rest.count);
        assert_string_equal(sorted(&names), names_of(plan_set(target->name, WP_SET_FULL)));
    }
}

/* Every other request is of SQ counters alone, many of them both plain and summed. */
static const char *random_names(uint64_t *seed, const struct target *target,
                                struct wp_intern *names)
{
    bool is_crowded = random_below(seed, 2);
    uint64_t rarity = 2 + random_below(seed, 30);
    struct wp_buffer typed = {0};
    for (const struct wp_term *term = glossary.terms; term < glossary.terms + glossary.count;
         term++) {
        bool is_sq = starts_with(term->name, "SQ");
        if (!event_of(term, target) || strstr(term->name, "ACCUM") ||
            strstr(term->name, "TCC_EA") || (is_crowded && !is_sq) ||
            random_below(seed, rarity) > 0)
            continue;
        uint64_t forms = is_crowded ? 1 + random_below(seed, 3) : 1;
        for (uint64_t form = 1; form <= 2; form++) {
            const char *name =
                wp_arena_format(&arena, "%s%s", term->name, form == 2 ? "_ACCUM" : "");
            if (forms & form && wp_intern_add(names, wp_span_of(name)) != WP_NONE)
                wp_buffer_join(&typed, ",", name);
        }
    }
    return wp_arena_take(&arena, &typed);
}

static void random_requests_take_the_fewest_passes(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 300; round++) {
        const struct target *target = &TARGETS[random_below(&seed, WP_COUNT(TARGETS))];
        struct wp_intern names = {0};
        struct wp_plan_request request =
            named(target->name, NULL, random_names(&seed, target, &names));
        /* Such collectors need an event to add up levels with, which only CDNA has. */
        request.counting.has_one_level_a_pass =
            random_below(&seed, 4) == 0 && target < TARGETS + CDNA_TARGETS;
        struct wp_plan plan = must_plan(request);
        assert_string_equal(names_of(plan), sorted(&names));
        check_resumption(request, random_below(&seed, plan.count + 1), plan);
    }
}

static void planning_twice_gives_the_same(void **state)
{
    (void)state;
    struct wp_plan one = plan_set("gfx950", WP_SET_FULL);
    struct wp_plan other = plan_set("gfx950", WP_SET_FULL);
    for (size_t p = 0; p < one.count; p++)
        assert_string_equal(names_of((struct wp_plan){one.passes + p, .count = 1}),
                            names_of((struct wp_plan){other.passes + p, .count = 1}));
}

int run_tests_of_passes(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_set_meets_the_lower_bound),
        cmocka_unit_test(resuming_adds_only_what_is_missing),
        cmocka_unit_test(a_shallow_profile_can_be_deepened),
        cmocka_unit_test(random_requests_take_the_fewest_passes),
        cmocka_unit_test(planning_twice_gives_the_same),
    };
    return cmocka_run_group_tests_name("passes", tests, NULL, NULL);
}
