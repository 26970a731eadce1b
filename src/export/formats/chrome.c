/*
 * The export in Chrome's trace JSON. An event's category is a table of the schema and its arguments
 * are a row, so that waveprof can read it back. Rows that cannot be drawn are metadata, which
 * viewers pass over.
 */
#include <math.h>
#include <stdlib.h>

#include "base/json/writer.h"
#include "base/text/number.h"
#include "export/builtin.h"
#include "export/formats/drawing.h"
#include "export/schema.h"

struct chrome {
    struct wp_drawing drawing;
    struct wp_buffer text;
    struct wp_json_writer json; /* into `text` */
    /* Many events repeat these, so each is turned into JSON only once. */
    const char **kernel_names, **attribute_sets;
    size_t call_field, range_field, operator_field; /* in a dispatch's row */
};

static struct wp_json_writer *open_event(struct chrome *chrome, const char *phase,
                                         struct wp_drawn_track track)
{
    struct wp_json_writer *json = &chrome->json;
    wp_json_break(json, "\n");
    wp_json_open(json, '{');
    wp_json_string(wp_json_key(json, "ph"), phase);
    wp_json_integer(wp_json_key(json, "pid"), track.group);
    wp_json_integer(wp_json_key(json, "tid"), track.number);
    return json;
}

static int close_event(struct chrome *chrome)
{
    wp_json_close(&chrome->json);
    return wp_write_text(chrome->drawing.host, 0, &chrome->text);
}

static void add_microseconds(struct wp_json_writer *json, int64_t time_ns)
{
    const char fraction[] = {'.', (char)('0' + time_ns / 100 % 10), (char)('0' + time_ns / 10 % 10),
                             (char)('0' + time_ns % 10)};
    struct wp_buffer *out = wp_json_literal(json);
    wp_add_integer(out, time_ns / 1000);
    wp_buffer_add(out, (struct wp_span){fraction, sizeof fraction});
}

/*
 * Viewers add "ts" and "dur" as doubles. If the sum passes the start of the next slice by one bit,
 * DevTools takes the two to overlap and drops one. Such a duration gets the digits that make it
 * fit.
 */
static void add_duration(struct wp_json_writer *json, const struct wp_slice_drawn *slice)
{
    int64_t length_ns = slice->end_ns - slice->start_ns;
    double start_us = (double)slice->start_ns / 1000;
    double end_us = (double)slice->end_ns / 1000;
    if (start_us + (double)length_ns / 1000 == end_us) {
        add_microseconds(json, length_ns);
        return;
    }
    double length_us = end_us - start_us;
    wp_json_number(json, start_us + length_us > end_us ? nextafter(length_us, 0) : length_us);
}

static void add_datum(struct wp_json_writer *json, enum wp_field_type type, union wp_datum datum)
{
    if (type == WP_INTEGER)
        wp_json_integer(json, datum.integer);
    else if (type == WP_REAL)
        wp_json_number(json, datum.real);
    else
        wp_json_string(json, datum.text);
}

static void add_row(struct chrome *chrome, enum wp_table_id table, const union wp_datum *row,
                    const struct waveprof_attribute_set *attributes)
{
    struct wp_json_writer *json = &chrome->json;
    const struct wp_field *fields = wp_schema[table].fields;
    wp_json_string(wp_json_key(json, "cat"), wp_schema[table].name);
    wp_json_open(wp_json_key(json, "args"), '{');
    for (size_t f = 0; fields[f].name; f++)
        if (!(fields[f].flags & (WP_IS_LOOKED_UP | WP_IS_LINK | WP_ALL_RESULTS)) &&
            wp_datum_is_known(fields[f].type, row[f]))
            add_datum(wp_json_key(json, fields[f].name), fields[f].type, row[f]);
    /* No nesting shows the range of a dispatch that has no call, nor a graph's operator. */
    if (table == WP_TABLE_DISPATCHES && wp_datum_is_known(WP_INTEGER, row[chrome->range_field]) &&
        (!wp_datum_is_known(WP_INTEGER, row[chrome->call_field]) ||
         wp_datum_is_known(WP_TEXT, row[chrome->operator_field])))
        add_datum(wp_json_key(json, "range_id"), WP_INTEGER, row[chrome->range_field]);
    if (attributes)
        wp_buffer_puts(wp_json_literal(wp_json_key(json, "attributes")),
                       chrome->attribute_sets[attributes->index]);
    wp_json_close(json);
}

static struct wp_json_writer *open_metadata(struct chrome *chrome, struct wp_drawn_track track,
                                            const char *name)
{
    struct wp_json_writer *json = open_event(chrome, "M", track);
    wp_json_integer(wp_json_key(json, "ts"), 0);
    wp_json_string(wp_json_key(json, "name"), name);
    return json;
}

static int write_undrawn(struct chrome *chrome, enum wp_table_id table, const union wp_datum *row,
                         const struct waveprof_attribute_set *attributes)
{
    (void)open_metadata(chrome, (struct wp_drawn_track){0, 0}, "waveprof");
    add_row(chrome, table, row, attributes);
    return close_event(chrome);
}

static int write_profile_row(void *state, enum wp_table_id table, const union wp_datum *row)
{
    bool is_left_out = table == WP_TABLE_COUNTER_NAMES || table == WP_TABLE_METRIC_NAMES ||
                       table == WP_TABLE_ATTRIBUTES;
    return is_left_out ? 0 : write_undrawn(state, table, row, NULL);
}

static int write_untimed(void *canvas, const struct waveprof_dispatch *dispatch)
{
    union wp_datum row[WP_MAX_FIELDS];
    wp_dispatch_row(dispatch, row);
    return write_undrawn(canvas, WP_TABLE_DISPATCHES, row, dispatch->attributes);
}

static int write_name(struct chrome *chrome, struct wp_drawn_track track, const char *what,
                      const char *name)
{
    struct wp_json_writer *json = open_metadata(chrome, track, what);
    wp_json_string(wp_json_key(json, "cat"), "__metadata");
    wp_json_open(wp_json_key(json, "args"), '{');
    wp_json_string(wp_json_key(json, "name"), name);
    wp_json_close(json);
    return close_event(chrome);
}

static int write_group(void *canvas, uint32_t group, const char *name,
                       const struct waveprof_rank *rank)
{
    (void)rank;
    return write_name(canvas, (struct wp_drawn_track){group, 0}, "process_name", name);
}

static int write_track(void *canvas, struct wp_drawn_track track, const char *name,
                       bool has_samples)
{
    return has_samples ? 0 : write_name(canvas, track, "thread_name", name);
}

static int write_flows(struct chrome *chrome, const struct wp_slice_drawn *slice)
{
    bool is_start = slice->kind == WP_SLICE_CALL;
    for (uint64_t i = 0; i < slice->flow_count; i++) {
        struct wp_json_writer *json = open_event(chrome, is_start ? "s" : "f", slice->track);
        add_microseconds(wp_json_key(json, "ts"), slice->start_ns);
        if (!is_start)
            wp_json_string(wp_json_key(json, "bp"), "e");
        wp_json_string(wp_json_key(json, "name"), "launch");
        wp_json_string(wp_json_key(json, "cat"), "flow");
        wp_json_integer(wp_json_key(json, "id"), (int64_t)(slice->first_flow + i));
        if (close_event(chrome) != 0)
            return -1;
    }
    return 0;
}

static int write_slice(void *canvas, const struct wp_slice_drawn *slice)
{
    static const enum wp_table_id tables[] = {WP_TABLE_DISPATCHES, WP_TABLE_COPIES,
                                              WP_TABLE_CALLS,      WP_TABLE_RANGES,
                                              WP_TABLE_FRAMES,     WP_TABLE_MEMORY_EVENTS};
    struct chrome *chrome = canvas;
    union wp_datum row[WP_MAX_FIELDS];
    const struct waveprof_attribute_set *attributes = NULL;
    struct wp_json_writer *json = open_event(chrome, "X", slice->track);
    add_microseconds(wp_json_key(json, "ts"), slice->start_ns);
    add_duration(wp_json_key(json, "dur"), slice);
    (void)wp_json_key(json, "name");
    if (slice->kind != WP_SLICE_KERNEL)
        wp_json_string(json, slice->name);
    if (slice->kind == WP_SLICE_KERNEL) {
        const struct waveprof_dispatch *dispatch = slice->event;
        wp_buffer_puts(wp_json_literal(json),
                       chrome->kernel_names[dispatch->launch->kernel->index]);
        wp_dispatch_row(dispatch, row);
        attributes = dispatch->attributes;
    } else if (slice->kind == WP_SLICE_COPY) {
        const struct waveprof_copy *copy = slice->event;
        wp_copy_row(copy, row);
        attributes = copy->attributes;
    } else if (slice->kind == WP_SLICE_FRAME) {
        wp_frame_row(slice->event, row);
    } else if (slice->kind == WP_SLICE_MEMORY) {
        wp_memory_event_row(slice->event, row);
    } else {
        const struct waveprof_span *span = slice->event;
        wp_span_row(span, row);
        attributes = span->attributes;
    }
    add_row(chrome, tables[slice->kind], row, attributes);
    return close_event(chrome) || write_flows(chrome, slice);
}

static int write_sample(void *canvas, struct wp_drawn_track track, const char *name,
                        int64_t time_ns, double value)
{
    struct wp_json_writer *json = open_event(canvas, "C", (struct wp_drawn_track){track.group, 0});
    add_microseconds(wp_json_key(json, "ts"), time_ns);
    wp_json_string(wp_json_key(json, "name"), name);
    wp_json_string(wp_json_key(json, "cat"), "sample");
    wp_json_open(wp_json_key(json, "args"), '{');
    wp_json_number(wp_json_key(json, "value"), value);
    wp_json_close(json);
    return close_event(canvas);
}

/*
 * Returns the attributes as a JSON object. A list is written as a string: it comes from the
 * profile, and may not be valid JSON.
 */
static const char *attributes_as_json(const struct waveprof_attribute_set *set,
                                      struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    struct wp_json_writer json = {.out = &text, .is_compact = true};
    wp_json_open(&json, '{');
    for (size_t i = 0; i < set->count; i++) {
        const struct waveprof_attribute *attribute = set->attributes[i];
        if (attribute->integer == WAVEPROF_UNKNOWN)
            wp_json_string(wp_json_key(&json, attribute->key), attribute->text);
        else
            wp_json_integer(wp_json_key(&json, attribute->key), attribute->integer);
    }
    wp_json_close(&json);
    return wp_arena_take(arena, &text);
}

/* The drawing's arena remembers a failure. */
static void prepare_repeated_values(struct chrome *chrome, const struct waveprof_profile *profile)
{
    struct wp_arena *arena = &chrome->drawing.arena;
    chrome->kernel_names = WP_NEW(arena, const char *, profile->kernel_count);
    chrome->attribute_sets = WP_NEW(arena, const char *, profile->attribute_set_count);
    for (size_t i = 0; chrome->kernel_names && i < profile->kernel_count; i++) {
        struct wp_buffer name = {0};
        wp_json_string(&(struct wp_json_writer){.out = &name}, profile->kernels[i]->label);
        chrome->kernel_names[i] = wp_arena_take(arena, &name);
    }
    for (size_t i = 0; chrome->attribute_sets && i < profile->attribute_set_count; i++)
        chrome->attribute_sets[i] = attributes_as_json(profile->attribute_sets[i], arena);
}

static size_t dispatch_field(const char *name)
{
    size_t f = 0;
    while (strcmp(wp_schema[WP_TABLE_DISPATCHES].fields[f].name, name) != 0)
        f++;
    return f;
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    static const struct wp_canvas canvas = {.group = write_group,
                                            .track = write_track,
                                            .slice = write_slice,
                                            .sample = write_sample,
                                            .untimed = write_untimed};
    struct chrome *chrome = *state = calloc(1, sizeof *chrome);
    if (!chrome)
        return host->fail(host, NULL);
    if (wp_drawing_begin(&chrome->drawing, &canvas, host, profile) != 0)
        return -1;
    prepare_repeated_values(chrome, profile);
    chrome->call_field = dispatch_field("call");
    chrome->operator_field = dispatch_field("operator");
    chrome->range_field = dispatch_field("range_id");
    if (chrome->drawing.arena.failed)
        return host->fail(host, NULL);
    chrome->json = (struct wp_json_writer){.out = &chrome->text, .is_compact = true};
    wp_json_open(&chrome->json, '{');
    /* Some viewers know the format only by this first key. */
    wp_json_open(wp_json_key(&chrome->json, "traceEvents"), '[');
    return wp_profile_rows(profile, write_profile_row, chrome);
}

static int finish(void *state)
{
    struct chrome *chrome = state;
    if (wp_drawing_finish(&chrome->drawing) != 0)
        return -1;
    wp_json_break(&chrome->json, "\n");
    wp_json_close(&chrome->json);
    wp_json_string(wp_json_key(&chrome->json, "displayTimeUnit"), "ns");
    wp_json_close(&chrome->json);
    wp_buffer_putc(&chrome->text, '\n');
    return wp_write_text(chrome->drawing.host, 0, &chrome->text);
}

static void release(void *state)
{
    struct chrome *chrome = state;
    wp_drawing_free(&chrome->drawing);
    wp_buffer_free(&chrome->text);
    free(chrome);
}

const struct waveprof_plugin wp_chrome_plugin = {
    .version = WAVEPROF_PLUGIN_VERSION,
    .needs = WP_DRAWING_NEEDS | WAVEPROF_NEEDS_FRAMES | WAVEPROF_NEEDS_ATTRIBUTES,
    .name = "chrome",
    .summary = "a timeline in Chrome's trace JSON, which waveprof can read back",
    .extension = ".json",
    .begin = begin,
    .dispatch = wp_draw_dispatch,
    .copy = wp_draw_copy,
    .call = wp_draw_call,
    .range = wp_draw_range,
    .finish = finish,
    .release = release,
    .python_frame = wp_draw_frame,
    .memory_event = wp_draw_memory_event,
};
