/* waveprof export: a profile in another tool's format. */
#include <unistd.h>

#include "base/io/directory.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "export/builtin.h"
#include "export/plugins.h"
#include "export/schema.h"

struct exporter {
    const struct waveprof_plugin *plugin; /* an older one is shorter, and cannot be copied */
    const char *table;                    /* the only one to write; or NULL */
    struct waveprof_plugin narrowed;      /* to that table */
};

static bool is_csv_file(const char *path)
{
    const char *format = wp_format_of_path(path);
    return format && strcmp(format, "csv") == 0 && !wp_path_is_directory(path);
}

/*
 * Makes the csv export write one table as a stream, where a table is named or the output is no
 * directory.
 */
static wp_status narrow_to_table(struct cli *cli, const char *path, struct exporter *exporter,
                                 struct wp_error *err)
{
    const char *name = cli->options->export.table;
    if (!name && path && !is_csv_file(path))
        return WP_OK;
    if (!name) {
        name = cli->options->tables.blocks.count > 0 ? "metrics" : "dispatches";
        wp_note_on_export(&cli->doc,
                          wp_doc_printf(&cli->doc,
                                        "This is the table %s. --table names another, and -o DIR "
                                        "writes them all.",
                                        name));
    }
    enum wp_table_id table;
    WP_TRY(wp_table_named(name, &table, err));
    *exporter = (struct exporter){&exporter->narrowed, name,
                                  wp_plugin_for_tables(wp_csv_plugin, 1U << table)};
    exporter->narrowed.output = WAVEPROF_WRITES_STREAM;
    return WP_OK;
}

static wp_status choose_exporter(struct cli *cli, const char *path, struct exporter *exporter,
                                 struct wp_error *err)
{
    const struct export_options *asked = &cli->options->export;
    const char *name = asked->plugins.count > 0 ? asked->plugins.items[0] : NULL;
    if (!name && path)
        name = wp_format_of_path(path);
    if (name ? strcmp(name, "html") == 0
             : path && wp_span_ends_with_nocase(wp_span_of(path), ".html"))
        return wp_fail(err, WP_ERR_USAGE,
                       "`waveprof report PATH -o FILE.html` writes the HTML page");
    if (!name || asked->plugins.count > 1)
        return wp_fail(err, WP_ERR_USAGE,
                       "give one format with --to: perfetto, chrome, csv, sqlite, hatchet, or "
                       "another that `waveprof list plugins` shows");
    struct wp_found_plugin found;
    WP_TRY(wp_plugin_find(name, &cli->arena, &found, err));
    const struct waveprof_plugin *plugin = found.plugin;
    *exporter = (struct exporter){.plugin = plugin};
    if (plugin == &wp_csv_plugin)
        return narrow_to_table(cli, path, exporter, err);
    if (asked->table)
        return wp_fail(err, WP_ERR_USAGE, "--table goes only with --to csv");
    if (cli->options->tables.blocks.count > 0 && !(plugin->needs & WAVEPROF_NEEDS_METRICS))
        return wp_fail(err, WP_ERR_USAGE, "%.100s has no metrics for -b to choose", plugin->name);
    if (!path && (plugin->output != WAVEPROF_WRITES_STREAM || isatty(STDOUT_FILENO)))
        return wp_fail(err, WP_ERR_USAGE, "where to? Give a path, as in -o profile%.40s",
                       plugin->extension ? plugin->extension : "");
    return WP_OK;
}

/*
 * Adds table=NAME to the options. The csv exporter learns of its one table as any plugin would:
 * from an option.
 */
static wp_status add_table_option(struct wp_arena *arena, const char *table, wp_strings *options,
                                  struct wp_error *err)
{
    wp_strings all = {0};
    for (size_t i = 0; i < options->count; i++)
        (void)WP_ARENA_PUSH(arena, &all, options->items[i]);
    (void)WP_ARENA_PUSH(arena, &all, wp_arena_format(arena, "table=%s", table));
    *options = all;
    return wp_arena_status(arena, err);
}

wp_status run_export(struct cli *cli, struct wp_error *err)
{
    const char *path = output_path(cli->options);
    struct exporter exporter;
    struct wp_prepared_export prepared;
    WP_TRY(choose_exporter(cli, path, &exporter, err));
    /* The PC samples are read even if only to tell the user that they are left out. */
    WP_TRY(prepare_export(cli, exporter.plugin, WP_NEEDS_SAMPLES, &prepared, err));
    if (exporter.table)
        WP_TRY(add_table_option(&cli->arena, exporter.table, &prepared.export.options, err));
    WP_TRY(write_export(cli, &prepared.export, exporter.plugin, path, err));

    const struct wp_profile *profile = cli->sessions->profile;
    bool has_samples = profile->sampled_run || profile->samples.counts.count > 0;
    if (!prepared.export.hotspots && (has_samples || profile->thread_traces.are_present))
        wp_note_on_export(
            &cli->doc,
            wp_doc_printf(
                &cli->doc, "This export leaves out %s; `--to csv --table instructions` writes %s.",
                has_samples ? "the PC samples" : "the thread trace", has_samples ? "them" : "it"));
    cli->is_silent = true;
    print_notes(cli);
    return wp_arena_status(&cli->doc.arena, err);
}
