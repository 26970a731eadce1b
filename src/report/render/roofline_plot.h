/* Turns the two sections of a roofline into shapes on logarithmic axes, for any format to draw. */
#ifndef WP_REPORT_RENDER_ROOFLINE_PLOT_H
#define WP_REPORT_RENDER_ROOFLINE_PLOT_H

#include "report/render/renderer.h"

/* The columns of a section of kind WP_SECTION_ROOFS. */
enum wp_roof_column {
    WP_ROOF_NAME,
    WP_ROOF_VALUE,
    WP_ROOF_UNIT,
    WP_ROOF_ORIGIN,
    WP_ROOF_LEVEL, /* from 0 for HBM; empty for arithmetic */
    WP_ROOF_IS_MEASURED,
    WP_ROOF_COLUMNS
};

/* The columns of the WP_SECTION_POINTS that follows. The points of one tag are consecutive. */
enum wp_point_column {
    WP_POINT_TAG,    /* the number that the table gives the kernel or dispatch */
    WP_POINT_KERNEL, /* empty unless the name is to stand beside the point */
    WP_POINT_LEVEL,
    WP_POINT_INTENSITY,
    WP_POINT_RATE, /* has a note if the point is in doubt */
    WP_POINT_IS_MAIN,
    WP_POINT_DESCRIPTION,
    WP_POINT_NUMBERS, /* what bounds it at this level, in sentences */
    WP_POINT_BOUND,   /* the roof straight above it */
    WP_POINT_REACHED, /* the percentage of that roof */
    WP_POINT_USE,     /* the percentage of its level's bandwidth */
    WP_POINT_COLUMNS
};

void wp_add_roof_columns(struct wp_document *doc, struct wp_section *roofs);
/* Appends the section with its columns. `operation` is what is counted, such as "FLOP". */
struct wp_section *wp_start_points(struct wp_document *doc, const char *operation,
                                   enum wp_quantity name_type);

enum {
    WP_PLOT_LEVELS = 4
};

/* Coordinates are decimal logarithms: of operations for each byte, and of 10^9 a second. */
struct wp_plot_position {
    double x, y;
};

struct wp_plot_roof {
    const char *name, *origin;
    const char *label; /* the name with the value */
    bool is_memory, is_known, is_measured;
    size_t level;
    double height; /* at an intensity of 1 */
    struct wp_plot_position from, to;
};

struct wp_plot_point {
    struct wp_plot_position at;
    size_t level;
    size_t series;   /* numbers the tags from 0 */
    const char *tag; /* with "!" if it is in doubt */
    const char *name, *description, *numbers;
    const char *bound, *caveat;
    double reached_percent, use_percent;
    const char *reached, *use; /* those two as text */
    bool is_main;              /* this point stands for its series */
    bool is_doubtful;
};

struct wp_plot {
    struct wp_plot_roof *roofs;
    struct wp_plot_point *points;
    size_t roof_count, point_count;
    struct wp_plot_position low, high;
    const char *x_unit, *y_unit;
    bool has_doubts;
};

/* Makes the plot in the renderer's arena, with kernels' names cut to `name_width`. */
void wp_plot_of(struct wp_renderer *renderer, const struct wp_section *roofs, size_t name_width,
                struct wp_plot *plot);

/* Returns how far along each axis a position lies, from 0 to 1. */
struct wp_plot_position wp_plot_fraction(const struct wp_plot *plot,
                                         struct wp_plot_position position);

/* Returns the decades from one tick to the next, on an axis that has room for `max_ticks`. */
int wp_plot_tick_step(double low, double high, double max_ticks);
/* Returns the label of a power of ten, such as 0.01, 1, 100, 10k or 1T. */
const char *wp_plot_tick_text(struct wp_renderer *renderer, int exponent);

#endif
