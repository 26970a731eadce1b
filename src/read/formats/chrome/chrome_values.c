#include "read/formats/chrome/chrome_values.h"

int64_t wp_any_chrome_ns(struct wp_span value)
{
    static const uint64_t scales[] = {1000, 100, 10, 1};
    struct wp_span text = wp_json_bare(value);
    if (text.size == 0)
        return WP_NO_TIME;
    uint64_t microseconds;
    uint64_t fraction = 0;
    size_t decimals = 0;
    size_t at = wp_take_padded_digits(text.data, &microseconds);
    if (at > 0 && text.data[at] == '.') {
        decimals = wp_take_padded_digits(text.data + at + 1, &fraction);
        at += 1 + decimals;
    }
    if (at == text.size && microseconds < WP_LATEST_NS / 1000) {
        for (; decimals > 3; decimals--)
            fraction = (fraction + (decimals == 4 ? 5 : 0)) / 10;
        return (int64_t)(microseconds * 1000 + fraction * scales[decimals]);
    }
    double real;
    bool is_time = wp_parse_real(text, ',', &real) == WP_PARSED && fabs(real) < 4e15;
    return is_time ? llround(real * 1000) : WP_NO_TIME;
}

uint64_t wp_any_chrome_id(struct wp_span value)
{
    uint64_t number;
    value = wp_json_bare(value);
    return wp_parse_digits(value, &number) ? number : wp_hash(value);
}

uint64_t wp_chrome_size(struct wp_span value)
{
    if (value.size < 3 || value.data[0] != '[')
        return UINT64_MAX;
    uint64_t product = 1;
    const char *at = value.data + 1;
    for (;;) {
        while (wp_is_space(*at))
            at++;
        uint64_t word = wp_digit_word(at);
        uint64_t others = wp_non_digits(word);
        size_t size = others ? (size_t)__builtin_ctzll(others) / 8 : 0;
        const char *next = at + size;
        while (*next != ',' && wp_is_space(*next))
            next++;
        if (size == 0 || (*next != ',' && *next != ']'))
            break;
        product = wp_product(product, wp_join_digits(word << (64 - 8 * size)), 1);
        if (*next == ']' || memcmp(next, ", 1, 1]", 7) == 0)
            return product == 0 ? UINT64_MAX : product;
        at = next + 1;
    }
    struct wp_json json = {.at = at, .end = value.data + value.size, .is_first = true};
    while (wp_json_item(&json))
        product = wp_product(product, wp_chrome_uint(wp_json_value(&json)), 1);
    return product == 0 ? UINT64_MAX : product;
}

static bool parts_numbers(char c)
{
    return c == ',' || c == '[' || c == ']' || wp_is_space(c);
}

void wp_chrome_x_and_y(struct wp_span list, uint64_t xy[2])
{
    size_t at = 0;
    for (size_t i = 0; i < 2; i++) {
        while (at < list.size && parts_numbers(list.data[at]))
            at++;
        size_t start = at;
        while (at < list.size && !parts_numbers(list.data[at]))
            at++;
        if (at > start)
            xy[i] = wp_chrome_uint((struct wp_span){list.data + start, at - start});
    }
}
