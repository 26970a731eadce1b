/*
 * Parses the values of an event of a Chrome trace. They lie in the stream's window, and the parsers
 * may read into its padding.
 */
#ifndef WP_READ_FORMATS_CHROME_CHROME_VALUES_H
#define WP_READ_FORMATS_CHROME_CHROME_VALUES_H

#include <math.h>

#include "base/text/number.h"
#include "read/formats/chrome/chrome_fields.h"

#define WP_IS(span, literal) \
    ((span).size == sizeof(literal) - 1 && memcmp((span).data, literal, sizeof(literal) - 1) == 0)

/* Parses microseconds with integers, as a double cannot hold nanoseconds since 1970. */
int64_t wp_any_chrome_ns(struct wp_span value);
uint64_t wp_any_chrome_id(struct wp_span value);
/* Returns the product of a list such as [256, 1, 1], or UINT64_MAX. */
uint64_t wp_chrome_size(struct wp_span value);
/* Takes the first two numbers of a list, as far as it has them. */
void wp_chrome_x_and_y(struct wp_span list, uint64_t xy[2]);

/* Takes the usual form itself: up to 15 digits, a point, and up to three more. */
WP_ALWAYS_INLINE int64_t wp_chrome_ns(struct wp_span value)
{
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    if (value.size < 3)
        return wp_any_chrome_ns(value);
    const char *at = value.data;
    uint64_t word = wp_digit_word(at);
    uint64_t leading = 0;
    if (wp_non_digits(word) == 0) {
        leading = wp_join_digits(word);
        word = wp_digit_word(at += 8);
    }
    uint64_t others = wp_non_digits(word);
    size_t digits = others ? (size_t)__builtin_ctzll(others) / 8 : 7;
    const char *point = at + digits;
    size_t decimals = (size_t)(value.data + value.size - point) - 1;
    if (*point != '.' || decimals - 1 > 2 || point == value.data)
        return wp_any_chrome_ns(value);
    uint64_t fraction = wp_digit_word(point + 1) & (((uint64_t)1 << 8 * decimals) - 1);
    if (wp_non_digits(fraction) != 0)
        return wp_any_chrome_ns(value);
    uint64_t microseconds = leading * tens[digits] + wp_join_digits(word << 8 << (56 - 8 * digits));
    return (int64_t)(microseconds * 1000 + (fraction & 0xff) * 100 + (fraction >> 8 & 0xff) * 10 +
                     (fraction >> 16));
}

WP_ALWAYS_INLINE bool wp_is_plain_number(struct wp_span value, uint64_t *number)
{
    return value.size - 1 < 8 && wp_parse_eight_digits(value.data, value.size, number);
}

/* Returns the id of a process or a thread. One that has a name instead is known by its hash. */
WP_ALWAYS_INLINE uint64_t wp_chrome_id(struct wp_span value)
{
    uint64_t number;
    return wp_is_plain_number(value, &number) ? number : wp_any_chrome_id(value);
}

/* Returns UINT64_MAX for a value that is absent or no unsigned integer. */
WP_ALWAYS_INLINE uint64_t wp_chrome_uint(struct wp_span value)
{
    uint64_t number;
    if (wp_is_plain_number(value, &number))
        return number;
    return value.size > 0 ? wp_json_uint(value, UINT64_MAX) : UINT64_MAX;
}

/* Takes the times and the correlation id. */
WP_ALWAYS_INLINE struct wp_event wp_chrome_event_of(const struct wp_span *slots)
{
    struct wp_event event = WP_UNKNOWN_EVENT;
    int64_t duration_ns = wp_chrome_ns(slots[WP_SLOT_DURATION]);
    event.start_ns = wp_chrome_ns(slots[WP_SLOT_TIME]);
    if (event.start_ns != WP_NO_TIME && duration_ns >= 0)
        event.end_ns = event.start_ns + duration_ns;
    event.correlation = wp_chrome_uint(slots[WP_SLOT_CORRELATION]);
    return event;
}

WP_ALWAYS_INLINE struct wp_event wp_chrome_slice(const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_event_of(slots);
    event.process = wp_chrome_id(slots[WP_SLOT_PROCESS]);
    event.thread = wp_chrome_id(slots[WP_SLOT_THREAD]);
    return event;
}

/* A slice that was still open has no duration, one of -1, or its end at 0. */
WP_ALWAYS_INLINE struct wp_event wp_chrome_scope(const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_slice(slots);
    if (event.end_ns != WP_NO_TIME || event.start_ns == WP_NO_TIME ||
        slots[WP_SLOT_DURATION].size == 0 || WP_IS(slots[WP_SLOT_DURATION], "null"))
        return event;
    int64_t duration_ns = wp_chrome_ns(slots[WP_SLOT_DURATION]);
    /* A negative number is parsed as a double, which is not exact to the nanosecond. */
    if (duration_ns != -1000 && fabs((double)duration_ns + (double)event.start_ns) > 1000)
        event.start_ns = WP_NO_TIME;
    return event;
}

/* Unless the arguments name them, the process and the thread stand for the GPU and the stream. */
WP_ALWAYS_INLINE struct wp_event wp_chrome_gpu_event(const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_event_of(slots);
    event.gpu = wp_narrow(slots[WP_SLOT_DEVICE].size > 0 ? wp_chrome_uint(slots[WP_SLOT_DEVICE])
                                                         : wp_chrome_id(slots[WP_SLOT_PROCESS]));
    event.stream = wp_narrow(slots[WP_SLOT_STREAM].size > 0 ? wp_chrome_uint(slots[WP_SLOT_STREAM])
                                                            : wp_chrome_id(slots[WP_SLOT_THREAD]));
    return event;
}

#endif
