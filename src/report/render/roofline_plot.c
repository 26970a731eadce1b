#include "report/render/roofline_plot.h"

#include <math.h>

/* These lengths are in decades. */
static const double MARGIN = 0.3;
static const double HEADROOM = 0.12;
static const double MIN_SLOPE = 1.5;
static const double MIN_FLAT = 0.8;

static struct wp_plot_roof roof_of(struct wp_renderer *renderer, const struct wp_section *section,
                                   const struct wp_row *row)
{
    const struct wp_cell *cells = row->cells;
    struct wp_plot_roof roof = {.name = cells[WP_ROOF_NAME].text,
                                .origin = cells[WP_ROOF_ORIGIN].text,
                                .is_memory = !wp_cell_is_empty(&cells[WP_ROOF_LEVEL]),
                                .is_known = !wp_cell_is_empty(&cells[WP_ROOF_VALUE]),
                                .height = log10(cells[WP_ROOF_VALUE].number)};
    struct wp_buffer label = {0};
    wp_buffer_puts(&label, roof.name);
    if (roof.is_known)
        wp_buffer_printf(&label, " %s %s", wp_shown_text(renderer, section, row, WP_ROOF_VALUE),
                         wp_shown_text(renderer, section, row, WP_ROOF_UNIT));
    roof.label = wp_arena_take(&renderer->arena, &label);
    roof.is_measured = cells[WP_ROOF_IS_MEASURED].number > 0;
    roof.level = roof.is_memory ? (size_t)cells[WP_ROOF_LEVEL].number : 0;
    return roof;
}

static struct wp_plot_point point_of(struct wp_renderer *renderer, const struct wp_section *section,
                                     const struct wp_row *row, size_t name_width)
{
    const struct wp_cell *cells = row->cells;
    struct wp_plot_point point = {
        .at = {log10(cells[WP_POINT_INTENSITY].number), log10(cells[WP_POINT_RATE].number)},
        .level = (size_t)cells[WP_POINT_LEVEL].number,
        .series = (size_t)cells[WP_POINT_TAG].number,
        .description = cells[WP_POINT_DESCRIPTION].text,
        .numbers = cells[WP_POINT_NUMBERS].text,
        .bound = cells[WP_POINT_BOUND].text,
        .caveat = cells[WP_POINT_RATE].note,
        .reached_percent = cells[WP_POINT_REACHED].number,
        .use_percent = cells[WP_POINT_USE].number,
        .reached = wp_shown_text(renderer, section, row, WP_POINT_REACHED),
        .use = wp_shown_text(renderer, section, row, WP_POINT_USE),
        .is_main = cells[WP_POINT_IS_MAIN].number > 0,
        .is_doubtful = cells[WP_POINT_RATE].note != NULL};
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "%s%s", cells[WP_POINT_TAG].text, point.is_doubtful ? "!" : "");
    point.tag = wp_arena_take(&renderer->arena, &text);
    if (cells[WP_POINT_KERNEL].text) {
        struct wp_buffer name = {0};
        wp_buffer_printf(&name, "%s %s", point.tag,
                         wp_kernel_label(renderer, &cells[WP_POINT_KERNEL], name_width));
        point.name = wp_printable(renderer, wp_arena_take(&renderer->arena, &name));
    }
    return point;
}

/* The range of heights of one kind of roof. With no such roof it is NaN, which fmin and fmax skip.
 */
struct heights {
    double min, max;
};

static struct heights heights_of(const struct wp_plot *plot, bool of_memory)
{
    struct heights heights = {NAN, NAN};
    for (const struct wp_plot_roof *roof = plot->roofs; roof < plot->roofs + plot->roof_count;
         roof++)
        if (roof->is_memory == of_memory)
            heights =
                (struct heights){fmin(heights.min, roof->height), fmax(heights.max, roof->height)};
    return heights;
}

static void take_in(struct wp_plot *plot, struct wp_plot_position low, struct wp_plot_position high)
{
    plot->low = (struct wp_plot_position){fmin(plot->low.x, low.x), fmin(plot->low.y, low.y)};
    plot->high = (struct wp_plot_position){fmax(plot->high.x, high.x), fmax(plot->high.y, high.y)};
}

/* Chooses axes that show every point and every ridge, with some of the roof on either side. */
static void fit_axes(struct wp_plot *plot, struct heights slopes, struct heights flats)
{
    plot->low =
        (struct wp_plot_position){flats.min - slopes.max - MIN_SLOPE, flats.min - MIN_SLOPE};
    plot->high = (struct wp_plot_position){flats.max - slopes.min + MIN_FLAT, flats.max + HEADROOM};
    for (size_t i = 0; i < plot->point_count; i++) {
        struct wp_plot_position at = plot->points[i].at;
        take_in(plot, (struct wp_plot_position){at.x - MARGIN, at.y - MARGIN},
                (struct wp_plot_position){at.x + MARGIN, at.y + HEADROOM});
    }
    if (isnan(plot->low.x))
        take_in(plot, (struct wp_plot_position){-1, NAN}, (struct wp_plot_position){1, NAN});
    if (isnan(flats.max))
        take_in(plot, (struct wp_plot_position){plot->low.x - 1, plot->low.x + slopes.min},
                (struct wp_plot_position){plot->high.x + 1, plot->high.x + slopes.max});
    if (isnan(plot->low.y))
        take_in(plot, (struct wp_plot_position){NAN, 1}, (struct wp_plot_position){NAN, 4});
    /* A scale takes two ticks to read. */
    plot->low.y = fmin(plot->low.y, floor(plot->high.y) - 1 - HEADROOM);
}

static void find_ends(const struct wp_plot *plot, struct heights slopes, struct heights flats,
                      struct wp_plot_roof *roof)
{
    if (roof->is_memory) {
        double from = fmax(plot->low.x, plot->low.y - roof->height);
        double to = fmin(plot->high.x, fmin(flats.max, plot->high.y) - roof->height);
        roof->from = (struct wp_plot_position){from, from + roof->height};
        roof->to = (struct wp_plot_position){to, to + roof->height};
    } else {
        roof->from =
            (struct wp_plot_position){fmax(plot->low.x, roof->height - slopes.max), roof->height};
        roof->to = (struct wp_plot_position){plot->high.x, roof->height};
    }
}

void wp_plot_of(struct wp_renderer *renderer, const struct wp_section *roofs, size_t name_width,
                struct wp_plot *plot)
{
    const struct wp_section *points = roofs->next;
    *plot = (struct wp_plot){
        .roofs = WP_NEW(&renderer->arena, struct wp_plot_roof, roofs->rows.count),
        .points = WP_NEW(&renderer->arena, struct wp_plot_point, points->rows.count),
        .roof_count = roofs->rows.count,
        .point_count = points->rows.count,
        .x_unit = points->columns.items[WP_POINT_INTENSITY].heading,
        .y_unit = points->columns.items[WP_POINT_RATE].heading};
    if (!plot->roofs || !plot->points)
        return;
    for (size_t i = 0; i < plot->roof_count; i++)
        plot->roofs[i] = roof_of(renderer, roofs, &roofs->rows.items[i]);
    for (size_t i = 0; i < plot->point_count; i++) {
        plot->points[i] = point_of(renderer, points, &points->rows.items[i], name_width);
        plot->has_doubts |= plot->points[i].is_doubtful;
    }
    struct heights slopes = heights_of(plot, true);
    struct heights flats = heights_of(plot, false);
    fit_axes(plot, slopes, flats);
    for (size_t i = 0; i < plot->roof_count; i++)
        find_ends(plot, slopes, flats, &plot->roofs[i]);
}

struct wp_plot_position wp_plot_fraction(const struct wp_plot *plot,
                                         struct wp_plot_position position)
{
    double x = (position.x - plot->low.x) / (plot->high.x - plot->low.x);
    double y = (position.y - plot->low.y) / (plot->high.y - plot->low.y);
    return (struct wp_plot_position){fmin(fmax(x, 0), 1), fmin(fmax(y, 0), 1)};
}

int wp_plot_tick_step(double low, double high, double max_ticks)
{
    return (int)fmax(ceil((high - low) / max_ticks), 1);
}

const char *wp_plot_tick_text(struct wp_renderer *renderer, int exponent)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    struct wp_buffer text = {0};
    if (exponent < -3 || exponent >= 3 * (int)WP_COUNT(prefixes))
        wp_buffer_printf(&text, "1e%d", exponent);
    else if (exponent < 0)
        wp_buffer_printf(&text, "0.%0*d", -exponent, 1);
    else
        wp_buffer_printf(&text, "1%.*s%s", exponent % 3, "00", prefixes[exponent / 3]);
    return wp_arena_take(&renderer->arena, &text);
}

void wp_add_roof_columns(struct wp_document *doc, struct wp_section *roofs)
{
    static const struct wp_column columns[WP_ROOF_COLUMNS] = {
        {"name", "Roof", WP_AS_TEXT, 0, NULL},
        {"value", "Peak", WP_AS_MEASURE, 0, NULL},
        {"unit", "Unit", WP_AS_UNIT, 0, NULL},
        {"origin", "Origin", WP_AS_TEXT, 0, NULL},
        {"level", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL},
        {"is_measured", "", WP_AS_ID, WP_HIDDEN, NULL},
    };
    wp_doc_columns(doc, roofs, columns, WP_COUNT(columns));
}

struct wp_section *wp_start_points(struct wp_document *doc, const char *operation,
                                   enum wp_quantity name_type)
{
    const struct wp_column columns[WP_POINT_COLUMNS] = {
        {"tag", "", WP_AS_TEXT, 0, NULL},
        {"kernel", "", name_type, 0, NULL},
        {"level", "", WP_AS_ID, 0, NULL},
        {"intensity", wp_doc_printf(doc, "%s/byte", operation), WP_AS_MEASURE, 0, NULL},
        {"rate", wp_doc_printf(doc, "%s/s", operation), WP_AS_MEASURE, 0, NULL},
        {"is_main", "", WP_AS_ID, 0, NULL},
        {"description", "", WP_AS_PROSE, 0, NULL},
        {"numbers", "", WP_AS_PROSE, 0, NULL},
        {"bound", "", WP_AS_TEXT, 0, NULL},
        {"reached", "", WP_AS_PERCENT, 0, NULL},
        {"use", "", WP_AS_PERCENT, 0, NULL},
    };
    struct wp_section *points = wp_doc_section(doc, WP_SECTION_POINTS, NULL, NULL);
    wp_doc_columns(doc, points, columns, WP_COUNT(columns));
    return points;
}
