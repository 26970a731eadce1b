/* The tables of `waveprof query`, as streams of Arrow's. */
#include "export/rows.h"
#include "library/arrow.h"
#include "library/request.h"
#include "show/exporting.h"

struct collector {
    struct wp_row_taker taker;
    struct waveprof_host *host;
    enum wp_table_id table;
    struct wp_batches *batches;
};

static int add_row(void *state, enum wp_table_id table, const union wp_datum *row)
{
    struct collector *collector = state;
    if (table != collector->table || wp_is_repeated_counter(&collector->taker, table, row))
        return 0;
    return wp_batches_add(collector->batches, row) ? 0
                                                   : collector->host->fail(collector->host, NULL);
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    struct collector *collector = *state;
    collector->host = host;
    return wp_begin_rows(&collector->taker, profile);
}

static const struct waveprof_plugin COLLECTOR = {.version = WAVEPROF_PLUGIN_VERSION,
                                                 .name = "arrow",
                                                 .begin = begin,
                                                 .dispatch = wp_take_dispatch,
                                                 WP_ROW_CALLBACKS};

static bool has_table(const struct waveprof *wp, enum wp_table_id table)
{
    return !wp->opened.is_made_of_digests || wp_schema[table].needs_no_events;
}

size_t waveprof_table_count(const struct waveprof *wp)
{
    size_t count = 0;
    for (enum wp_table_id table = 0; table < WP_TABLES; table++)
        count += has_table(wp, table) ? 1 : 0;
    return count;
}

const char *waveprof_table_name(const struct waveprof *wp, size_t table)
{
    for (enum wp_table_id each = 0; each < WP_TABLES; each++)
        if (has_table(wp, each) && table-- == 0)
            return wp_schema[each].name;
    return NULL;
}

static wp_status collect(struct waveprof *wp, struct wp_library_request *request, const char *name,
                         const char *const *options, struct collector *collector)
{
    static const struct wp_purpose purpose = {"a table", "block kernel-verbose",
                                              .format = WP_FORMAT_CSV};
    struct wp_error *err = &wp->error;
    WP_TRY(wp_start_request(request, &purpose, wp, NULL, options));
    WP_TRY(wp_table_named(name ? name : "", &collector->table, err));
    if (!has_table(wp, collector->table))
        return wp_fail_without_events(wp_doc_printf(&request->doc, "the table %s", name), err);
    request->may_lack_steps = wp_schema[collector->table].result != WP_RESULT_STEPS;
    collector->taker = (struct wp_row_taker){add_row, 1U << collector->table, NULL};
    WP_TRY_ALLOC(collector->batches = wp_batches_new(&wp_schema[collector->table]), err);

    struct waveprof_plugin plugin = wp_plugin_for_tables(COLLECTOR, collector->taker.tables);
    struct wp_prepared_export prepared;
    /* A profile of nothing but instructions has every table too. */
    unsigned needs = WP_NEEDS_ACTIVITY | WP_NEEDS_SAMPLES | WP_NEEDS_THREAD_TRACES;
    WP_TRY(wp_prepare_export(&request->showing, &plugin, needs, &prepared, err));
    WP_TRY(wp_export_into(&prepared.export, &plugin, collector, err));
    return wp_arena_status(&request->doc.arena, err);
}

enum waveprof_status waveprof_table(struct waveprof *wp, const char *name,
                                    const char *const *options, struct ArrowArrayStream *stream)
{
    struct wp_library_request request = {0};
    struct collector collector = {0};
    *stream = (struct ArrowArrayStream){0};
    wp_enter_library(wp);
    wp_status status = collect(wp, &request, name, options, &collector);
    wp_end_request(&request);
    if (status == WP_OK && !wp_batches_hand_over(collector.batches, stream))
        status = wp_fail_memory(&wp->error);
    if (status != WP_OK)
        wp_batches_free(collector.batches);
    return wp_leave_library(wp, status);
}
