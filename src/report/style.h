/* How a document is to be written: its format, and the choices that concern people. */
#ifndef WP_REPORT_STYLE_H
#define WP_REPORT_STYLE_H

#include <stdbool.h>
#include <stddef.h>

enum wp_format {
    WP_FORMAT_TEXT,
    WP_FORMAT_CSV,
    WP_FORMAT_JSON,
    WP_FORMAT_MARKDOWN,
    WP_FORMAT_SVG,
    WP_FORMAT_HTML
};

enum wp_time_unit {
    WP_TIME_FITTING, /* whichever suits the value */
    WP_TIME_NS,
    WP_TIME_US,
    WP_TIME_MS,
    WP_TIME_S
};

enum {
    WP_DECIMALS_FITTING = -1,
    /* The columns of text. */
    WP_USUAL_WIDTH = 100,
    WP_MIN_WIDTH = 40,
    WP_MAX_WIDTH = 1000
};

struct wp_style {
    enum wp_format format;
    int name_level; /* of kernels */
    /* The rest is for people only. With a fixed number of decimals, measures keep their units. */
    int decimals;
    enum wp_time_unit time_unit;
    size_t width;
    bool has_colour;
};

static inline bool wp_is_for_people(const struct wp_style *style)
{
    return style->format != WP_FORMAT_CSV && style->format != WP_FORMAT_JSON;
}

#endif
