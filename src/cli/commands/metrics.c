/* waveprof metrics: the metric tables, and saving each to a file of its own. */
#include "show/metrics.h"

#include <errno.h>

#include "base/io/writing.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "report/pages/audit_notes.h"

/*
 * Returns the path of a table's file. The name is the one that rocprof-compute gives, so that
 * scripts find it.
 */
static const char *file_name_for(struct wp_document *doc, const char *directory,
                                 const struct wp_section *table)
{
    struct wp_buffer name = {0};
    wp_buffer_printf(&name, "%s/%s_", directory, table->id);
    for (const char *c = table->file_title ? table->file_title : table->title; *c; c++)
        wp_buffer_putc(&name, (char)(*c == '/' || (unsigned char)*c <= ' ' ? '_' : *c));
    wp_buffer_puts(&name, ".csv");
    return wp_doc_take(doc, &name);
}

static wp_status write_tables(const struct cli *cli, struct wp_document *doc,
                              const struct wp_style *style, struct wp_error *err)
{
    const char *directory = cli->options->tables.directory;
    if (!wp_make_directories(directory))
        return wp_fail(err, WP_ERR_IO, "cannot create %s: %s", directory, strerror(errno));
    for (const struct wp_section *table = doc->first; table; table = table->next) {
        if (!table->id)
            continue;
        const char *path = file_name_for(doc, directory, table);
        WP_TRY(wp_arena_status(&doc->arena, err));
        doc->csv_section = table;
        WP_TRY(write_document(cli, doc, style, path, err));
    }
    return wp_arena_status(&doc->arena, err);
}

static wp_status save_tables(const struct cli *cli, const struct wp_metric_results *results,
                             struct wp_error *err)
{
    struct wp_document doc = {0};
    struct wp_style style = {.format = WP_FORMAT_CSV, .name_level = cli->style.name_level};
    struct wp_view view = {.doc = &doc, .style = &style};
    wp_doc_add_profile(&doc, cli->sessions->profile, "");
    wp_view_saved_tables(&cli->showing, &view, results);
    wp_status status = write_tables(cli, &doc, &style, err);
    wp_doc_free(&doc);
    return status;
}

wp_status run_metrics(struct cli *cli, struct wp_error *err)
{
    struct wp_metric_results results;
    WP_TRY(wp_show_metrics(&cli->showing, &results, err));
    if (!cli->options->tables.directory)
        return WP_OK;
    /* The saved tables keep rocprof-compute's columns, and so have none for a mark. */
    if (results.has_metrics)
        WP_TRY(wp_note_marks(&cli->presentation, cli->sessions, err));
    return save_tables(cli, &results, err);
}
