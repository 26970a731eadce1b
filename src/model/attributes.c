#include "model/attributes.h"

#include <stdlib.h>

#include "base/text/number.h"

_Static_assert(sizeof(struct wp_attribute) == 16, "sets are interned, so there must be no padding");

static const struct {
    const char *name;
    enum wp_attribute_type type;
} KEYS[] = {
#define AS_ROW(key, name, type) {name, WP_ATTRIBUTE_##type},
    WP_ATTRIBUTE_KEYS(AS_ROW)};

const char *wp_attribute_name(enum wp_attribute_key key)
{
    return KEYS[key].name;
}

enum wp_attribute_type wp_attribute_type(enum wp_attribute_key key)
{
    return KEYS[key].type;
}

enum wp_attribute_key wp_attribute_key_named(struct wp_span name)
{
    enum wp_attribute_key key = 0;
    while (key < WP_KEY_COUNT && !wp_span_is(name, KEYS[key].name))
        key++;
    return key;
}

static bool parse_integer(struct wp_span text, int64_t *integer)
{
    bool is_negative = wp_span_take_prefix(&text, "-");
    /* Tools that rewrite a trace through a table turn its integers into 8.0. */
    (void)wp_span_take_suffix(&text, ".0");
    uint64_t magnitude;
    if (!wp_parse_digits(text, &magnitude) || magnitude > INT64_MAX)
        return false;
    *integer = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

/*
 * Interns a value as a C string. JSON loses the white space outside its strings, so that a value is
 * the same however its file was indented.
 */
static wp_status add_text(struct wp_attributes *table, struct wp_span value, bool is_json,
                          uint32_t *number, struct wp_error *err)
{
    char usual[512];
    char *text = value.size <= sizeof usual ? usual : malloc(value.size);
    WP_TRY_ALLOC(text, err);
    size_t size = 0;
    bool is_in_string = false;
    bool is_escaped = false;
    for (size_t i = 0; i < value.size; i++) {
        char c = value.data[i];
        text[size] = (char)(c == '\0' ? '?' : c);
        size += !is_json || is_in_string || !wp_is_space(c) ? 1 : 0;
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
    }
    *number = wp_intern_add(&table->texts, (struct wp_span){text, size});
    if (text != usual)
        free(text);
    WP_TRY_ALLOC(*number != WP_NONE, err);
    return WP_OK;
}

static wp_status add_set(struct wp_attributes *table, const struct wp_attribute *items,
                         size_t count, uint32_t *set, struct wp_error *err)
{
    *set = WP_NO_ATTRIBUTES;
    if (count == 0)
        return WP_OK;
    uint32_t index =
        wp_intern_add(&table->sets, (struct wp_span){(const char *)items, count * sizeof *items});
    WP_TRY_ALLOC(index != WP_NONE, err);
    *set = index + 1;
    return WP_OK;
}

wp_status wp_attributes_add(struct wp_attributes *table, const struct wp_span values[WP_KEY_COUNT],
                            uint32_t *set, struct wp_error *err)
{
    struct wp_attribute items[WP_KEY_COUNT];
    size_t count = 0;
    for (uint32_t key = 0; key < WP_KEY_COUNT; key++) {
        struct wp_attribute item = {key, WP_NONE, 0};
        if (values[key].size == 0)
            continue;
        if (KEYS[key].type != WP_ATTRIBUTE_INTEGER)
            WP_TRY(
                add_text(table, values[key], KEYS[key].type == WP_ATTRIBUTE_JSON, &item.text, err));
        else if (!parse_integer(values[key], &item.integer))
            continue;
        items[count++] = item;
    }
    return add_set(table, items, count, set, err);
}

wp_status wp_attributes_copy(struct wp_attributes *table, const struct wp_attributes *from,
                             uint32_t from_set, uint32_t *set, struct wp_error *err)
{
    struct wp_attribute_set source = wp_attribute_set_at(from, from_set);
    struct wp_attribute items[WP_KEY_COUNT];
    for (size_t i = 0; i < source.count; i++) {
        items[i] = source.items[i];
        if (items[i].text == WP_NONE)
            continue;
        items[i].text = wp_intern_add(&table->texts, from->texts.keys.items[items[i].text]);
        WP_TRY_ALLOC(items[i].text != WP_NONE, err);
    }
    return add_set(table, items, source.count, set, err);
}

wp_status wp_attributes_extend(struct wp_attributes *table, uint32_t from_set,
                               enum wp_attribute_key key, struct wp_span text, uint32_t *set,
                               struct wp_error *err)
{
    *set = from_set;
    if (text.size == 0 || wp_attribute_find(table, from_set, key))
        return WP_OK;
    struct wp_attribute_set source = wp_attribute_set_at(table, from_set);
    struct wp_attribute items[WP_KEY_COUNT];
    size_t place = 0;
    for (size_t i = 0; i < source.count; i++) {
        place += source.items[i].key < key ? 1 : 0;
        items[source.items[i].key < key ? i : i + 1] = source.items[i];
    }
    items[place] = (struct wp_attribute){key, wp_intern_add(&table->texts, text), 0};
    WP_TRY_ALLOC(items[place].text != WP_NONE, err);
    return add_set(table, items, source.count + 1, set, err);
}

void wp_attributes_free(struct wp_attributes *table)
{
    wp_intern_free(&table->texts);
    wp_intern_free(&table->sets);
}

struct wp_attribute_set wp_attribute_set_at(const struct wp_attributes *table, uint32_t set)
{
    if (set == WP_NO_ATTRIBUTES)
        return (struct wp_attribute_set){NULL, 0};
    return (struct wp_attribute_set){wp_intern_object(&table->sets, set - 1),
                                     table->sets.keys.items[set - 1].size /
                                         sizeof(struct wp_attribute)};
}

const struct wp_attribute *wp_attribute_find(const struct wp_attributes *table, uint32_t set,
                                             enum wp_attribute_key key)
{
    struct wp_attribute_set attributes = wp_attribute_set_at(table, set);
    for (size_t i = 0; i < attributes.count; i++)
        if (attributes.items[i].key == key)
            return &attributes.items[i];
    return NULL;
}
