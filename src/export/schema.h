/*
 * The tables that the csv, sqlite and chrome exports share, and their rows. Columns and tables may
 * be added; none is ever removed, or changes its meaning.
 */
#ifndef WP_EXPORT_SCHEMA_H
#define WP_EXPORT_SCHEMA_H

#include <math.h>
#include <waveprof/plugin.h>

#include "base/buffer.h"

/* Every frame that a plugin is given begins one of these, so built-in ones need not walk outwards.
 */
struct wp_shown_frame {
    struct waveprof_frame shown;
    const char *range, *operator_name; /* the innermost, or NULL */
};

/* Every place likewise begins one of these. What was not asked for is unknown. */
struct wp_shown_place {
    struct waveprof_place shown;
    int64_t operator_id, step_id, line;
    const char *work_class, *module, *module_instance, *function, *file;
};

enum {
    WP_SCHEMA_VERSION = 1, /* raised only by a change that would mislead an older reader */
    WP_MAX_FIELDS = 48
};

enum wp_table_id {
    WP_TABLE_PROFILE,
    WP_TABLE_SYSTEM,
    WP_TABLE_ROOFS,
    WP_TABLE_NOTES,
    WP_TABLE_RANKS,
    WP_TABLE_KERNELS,
    WP_TABLE_COUNTER_NAMES,
    WP_TABLE_METRIC_NAMES,
    WP_TABLE_DISPATCHES,
    WP_TABLE_COPIES,
    WP_TABLE_CALLS,
    WP_TABLE_RANGES,
    WP_TABLE_COUNTERS, /* this and the next have a row for each value, and are wide in csv */
    WP_TABLE_METRICS,
    WP_TABLE_ATTRIBUTES,
    WP_TABLE_FRAMES,
    WP_TABLE_MEMORY_EVENTS,
    WP_TABLE_OPERATORS,
    WP_TABLE_STEPS,
    WP_TABLE_STEP_PARTS,
    WP_TABLE_COLLECTIVES,
    WP_TABLE_COLLECTIVE_PARTS,
    WP_TABLE_INSTRUCTIONS,
    WP_TABLES
};

enum wp_field_type {
    WP_INTEGER,
    WP_REAL,
    WP_TEXT
};

enum wp_field_flag {
    WP_IS_KEY = 1,
    WP_IS_LOOKED_UP = 2, /* another table has it, so it is stored only there */
    WP_IS_LINK = 4,      /* a Chrome trace leaves it out, and nests or inlines what it refers to */
    /* The result of analysis that a field, or a whole table, comes from. None is read back. */
    WP_RESULT_OPERATORS = 8,
    WP_RESULT_STEPS = 16,
    WP_RESULT_COLLECTIVES = 32,
    WP_RESULT_ORIGINS = 64,
    WP_RESULT_HOTSPOTS = 128,
    WP_ALL_RESULTS = WP_RESULT_OPERATORS | WP_RESULT_STEPS | WP_RESULT_COLLECTIVES |
                     WP_RESULT_ORIGINS | WP_RESULT_HOTSPOTS
};

/* A built-in plugin asks for results with needs that lie far above the public ones. */
#define WP_NEED_OF(results) ((uint64_t)(results) << 32)
#define WP_NEEDS_OF_ALL_TABLES                                                                 \
    (WAVEPROF_NEEDS_FRAMES | WAVEPROF_NEEDS_COUNTERS | WAVEPROF_NEEDS_METRICS |                \
     WAVEPROF_NEEDS_ATTRIBUTES | WAVEPROF_NEEDS_PYTHON_FRAMES | WAVEPROF_NEEDS_MEMORY_EVENTS | \
     WP_NEED_OF(WP_ALL_RESULTS))

struct wp_field {
    const char *name;
    enum wp_field_type type;
    unsigned flags;
    const char *meaning;
};

struct wp_table {
    const char *name;
    const struct wp_field *fields; /* ends in {0} */
    /* In SQL, a table with fields that are looked up is a view, which joins these two. */
    const char *stored_as;
    enum wp_table_id looks_in;
    unsigned result;      /* the one that its rows come from, or 0 */
    bool needs_no_events; /* the sums of a job's ranks are enough for it */
};

extern const struct wp_table wp_schema[WP_TABLES];
_Static_assert(WP_TABLES <= 32, "a set of tables has a bit for each");

size_t wp_field_count(const struct wp_table *table);
/* Finds a table. Its failure suggests names. */
wp_status wp_table_named(const char *name, enum wp_table_id *table, struct wp_error *err);

/* One value of a row. Unknown values are marked as in the plugin interface. */
union wp_datum {
    int64_t integer;
    double real;
    const char *text;
};

/* Takes one row. Returns 0, or anything else to stop. */
typedef int wp_row_sink(void *user_data, enum wp_table_id table, const union wp_datum *row);

/* Gives the sink the rows of all tables that are not about single events, nor results. */
int wp_profile_rows(const struct waveprof_profile *profile, wp_row_sink *sink, void *user_data);
/* These fill a row of WP_MAX_FIELDS values. */
void wp_dispatch_row(const struct waveprof_dispatch *dispatch, union wp_datum *row);
void wp_copy_row(const struct waveprof_copy *copy, union wp_datum *row);
/* A span is a call or a range. */
void wp_span_row(const struct waveprof_span *span, union wp_datum *row);
void wp_frame_row(const struct waveprof_python_frame *frame, union wp_datum *row);
void wp_memory_event_row(const struct waveprof_memory_event *event, union wp_datum *row);

/* Drops the fraction. What is NaN or too large becomes unknown. */
static inline int64_t wp_integer_of(double value)
{
    return fabs(value) < 0x1p62 ? (int64_t)value : WAVEPROF_UNKNOWN;
}

static inline bool wp_datum_is_known(enum wp_field_type type, union wp_datum datum)
{
    if (type == WP_INTEGER)
        return datum.integer != WAVEPROF_UNKNOWN;
    return type == WP_REAL ? isfinite(datum.real) != 0 : datum.text != NULL;
}

/*
 * Returns the plugin without the needs and callbacks that these tables can do without. `tables` has
 * a bit for each.
 */
struct waveprof_plugin wp_plugin_for_tables(struct waveprof_plugin plugin, unsigned tables);

#endif
