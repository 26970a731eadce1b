/* The table from the ids of records to indices. */
#include "base/id_map.h"
#include "testing.h"

static void an_empty_map_finds_nothing(void **state)
{
    (void)state;
    struct wp_id_map map = {0};
    assert_int_equal(wp_id_map_find(&map, 0), WP_NONE);
    assert_true(wp_id_map_add(&map, 0, 0));
    assert_int_equal(wp_id_map_find(&map, 0), 0);
    wp_id_map_free(&map);
    assert_int_equal(wp_id_map_find(&map, 0), WP_NONE);
}

static void the_first_value_for_an_id_stands(void **state)
{
    (void)state;
    struct wp_id_map map = {0};
    assert_true(wp_id_map_add(&map, UINT64_MAX, WP_NONE - 1));
    assert_true(wp_id_map_add(&map, UINT64_MAX, 2));
    assert_int_equal(wp_id_map_find(&map, UINT64_MAX), WP_NONE - 1);
    assert_int_equal(map.count, 1);
    wp_id_map_free(&map);
}

/* Ids that count up, that are addresses, and that differ only in their upper half. */
static void a_map_agrees_with_an_array_while_it_grows(void **state)
{
    (void)state;
    enum {
        IDS = 5000
    };
    static const uint64_t strides[] = {1, 16, 4096, 1ULL << 32, 1ULL << 50, 0x9e3779b97f4a7c15U};
    static uint32_t expected[IDS];
    uint64_t seed = 1;
    for (size_t s = 0; s < WP_COUNT(strides); s++) {
        struct wp_id_map map = {0};
        size_t count = 0;
        for (size_t i = 0; i < IDS; i++)
            expected[i] = WP_NONE;
        for (uint32_t value = 0; value < IDS; value++) {
            uint64_t i = random_below(&seed, IDS);
            assert_int_equal(wp_id_map_find(&map, i * strides[s]), expected[i]);
            assert_true(wp_id_map_add(&map, i * strides[s], value));
            if (expected[i] == WP_NONE) {
                expected[i] = value;
                count++;
            }
        }
        assert_int_equal(map.count, count);
        for (size_t i = 0; i < IDS; i++)
            assert_int_equal(wp_id_map_find(&map, i * strides[s]), expected[i]);
        wp_id_map_free(&map);
    }
}

static void reserved_space_is_enough(void **state)
{
    (void)state;
    struct wp_id_map map = {0};
    assert_true(wp_id_map_reserve(&map, 1024));
    size_t slot_count = map.slot_count;
    for (uint32_t id = 0; id < 1024; id++)
        assert_true(wp_id_map_add(&map, id, id));
    assert_int_equal(map.slot_count, slot_count);
    wp_id_map_free(&map);
}

/* Close ids get a list and far ones a hash table, and any other id may still be added. */
static void expected_ids_and_others_are_found(void **state)
{
    (void)state;
    static const uint64_t sets[][4] = {
        {7, 9, UINT64_MAX, 8},
        {0, 1ULL << 40, 5, UINT64_MAX - 1},
        {UINT64_MAX - 3, UINT64_MAX - 1, UINT64_MAX, UINT64_MAX - 2}};
    for (size_t s = 0; s < WP_COUNT(sets); s++) {
        struct wp_id_map map = {0};
        assert_true(wp_id_map_expect(&map, sets[s], 4));
        assert_int_equal(map.list != NULL, s != 1);
        assert_int_equal(wp_id_map_find(&map, sets[s][1]), WP_NONE);
        for (uint32_t i = 0; i < 8; i++)
            assert_true(wp_id_map_add(&map, sets[s][i % 4], i));
        for (uint32_t id = 10; id < 200; id++)
            assert_true(wp_id_map_add(&map, id, id));
        for (uint32_t i = 0; i < 4; i++)
            assert_int_equal(wp_id_map_find(&map, sets[s][i]), i);
        assert_int_equal(wp_id_map_find(&map, 10), 10);
        assert_int_equal(wp_id_map_find(&map, 6), WP_NONE);
        assert_int_equal(map.count, 194);
        wp_id_map_free(&map);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_finds_nothing),
        cmocka_unit_test(the_first_value_for_an_id_stands),
        cmocka_unit_test(a_map_agrees_with_an_array_while_it_grows),
        cmocka_unit_test(reserved_space_is_enough),
        cmocka_unit_test(expected_ids_and_others_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
