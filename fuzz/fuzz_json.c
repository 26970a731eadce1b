/* JSON in memory: walking, skipping and picking must agree on where a value ends. */
#include <stdlib.h>

#include "base/json/habits.h"
#include "support.h"

static void walk(struct wp_json *json, struct wp_buffer *scratch)
{
    char first = wp_json_peek(json);
    if (first == '{' || first == '[') {
        struct wp_span key;
        wp_json_enter(json, first);
        while (first == '{' ? wp_json_member(json, &key) : wp_json_item(json))
            walk(json, scratch);
        return;
    }
    struct wp_span value = wp_json_value(json);
    CHECK(wp_json_text(value, scratch).size <= value.size);
    (void)wp_json_uint(value, 0);
}

static void check_same_end(const struct wp_json *a, const struct wp_json *b)
{
    CHECK(!a->fault == !b->fault);
    CHECK(a->fault ? a->fault_at == b->fault_at : a->at == b->at && b->depth == 0);
}

/* Reads a value from each opening brace, so that later ones meet the habits of earlier ones. */
static void check_habits(const char *text, size_t size, const struct wp_json_field *fields,
                         enum wp_simd simd)
{
    struct wp_json_habits *habits = wp_json_habits_new(simd);
    size_t left = habits ? 64 : 0;
    for (const char *at = text; left > 0 && (at = strchr(at, '{')); at += --left % 2 == 0) {
        struct wp_json plain = wp_json_over(wp_span_between(at, text + size));
        struct wp_json learning = plain;
        struct wp_span expected[2] = {{0}};
        struct wp_span found[2];
        struct wp_json_picked picked;
        wp_json_pick(&plain, fields, expected);
        wp_json_pick_by_habit(&learning, habits, fields, found, 2, &picked);
        check_same_end(&plain, &learning);
        CHECK(memcmp(found, expected, sizeof found) == 0);
        for (size_t i = 0; i < 2; i++) {
            CHECK(found[i].size == 0 || picked.filled >> i & 1);
            CHECK(found[i].size == 0 || found[i].data[0] != '"' || picked.has_escapes ||
                  !wp_span_has(found[i], "\\"));
        }
    }
    free(habits);
}

void fuzz(struct wp_span input)
{
    static const struct wp_json_field inner[] = {WP_JSON_FIELD("handle", 1), {0}};
    static const struct wp_json_field fields[] = {
        WP_JSON_FIELD("name", 0), WP_JSON_OBJECT("id", 1, inner), {0}};
    char *text = padded_copy(input, WP_JSON_PADDING);
    struct wp_json skipped = wp_json_over((struct wp_span){text, input.size});
    struct wp_json walked = skipped;
    struct wp_json picked = skipped;
    struct wp_span slots[2] = {{0}};
    struct wp_buffer scratch = {0};

    (void)wp_json_value(&skipped);
    walk(&walked, &scratch);
    wp_json_pick(&picked, fields, slots);

    CHECK((skipped.fault ? skipped.fault_at : skipped.at) <= skipped.end);
    check_same_end(&skipped, &walked);
    check_same_end(&skipped, &picked);
    for (size_t i = 0; i < 2; i++)
        CHECK(slots[i].size == 0 ||
              (slots[i].data >= text && slots[i].data + slots[i].size <= skipped.end));
    check_habits(text, input.size, fields, WP_SIMD_PORTABLE);
    check_habits(text, input.size, fields, wp_host_cpu_detect().simd);
    wp_buffer_free(&scratch);
    free(text);
}
