/* waveprof list: the metrics, counters, terms, rules, operators, GPUs and plugins that we know. */
#include "base/io/directory.h"
#include "base/text/spelling.h"
#include "cli/commands/commands.h"
#include "export/plugins.h"

static const char *const LISTS[] = {
    [WP_LIST_METRICS] = "metrics",     [WP_LIST_TABLES] = "tables", [WP_LIST_COUNTERS] = "counters",
    [WP_LIST_TERMS] = "terms",         [WP_LIST_GPUS] = "gpus",     [WP_LIST_RULES] = "rules",
    [WP_LIST_OPERATORS] = "operators",
};

/* The words are the name of a list, and then an architecture or a profile. */
wp_status settle_list(struct options *options, struct wp_error *err)
{
    struct list_options *list = &options->list;
    const wp_strings *words = &options->words;
    if (options->tables.metric_list) { /* --list-metrics of another command leads here */
        *list = (struct list_options){WP_LIST_METRICS, .arch = options->tables.metric_list};
        return take_paths(options, 0, err);
    }
    const char *typed = words->count > 0 ? words->items[0] : "";
    list->lists_plugins = strcmp(typed, "plugins") == 0;
    if (list->lists_plugins)
        return WP_OK;
    struct wp_suggestions close = {.typed = wp_span_of(typed)};
    wp_suggestions_offer(&close, wp_span_of("plugins"));
    for (size_t i = 0; i < WP_COUNT(LISTS); i++) {
        wp_suggestions_offer(&close, wp_span_of(LISTS[i]));
        if (strcmp(typed, LISTS[i]) != 0)
            continue;
        list->what = (enum wp_list)i;
        list->arch = words->count == 2 && !wp_path_exists(words->items[1]) ? words->items[1] : NULL;
        return take_paths(options, list->arch ? 2 : 1, err);
    }
    wp_error_set(err,
                 "list takes metrics, tables, counters, terms, rules, operators, gpus or plugins");
    wp_suggestions_tell(&close, "", err);
    return WP_ERR_USAGE;
}

static void add_plugin(struct wp_document *doc, struct wp_section *table,
                       struct wp_found_plugin *found)
{
    struct wp_error fault;
    const char *problem = NULL;
    if (found->is_hidden)
        problem = wp_doc_printf(doc, "%s is hidden by an earlier one of its name", found->path);
    else if (wp_plugin_load(found, &fault) != WP_OK)
        problem = wp_doc_printf(doc, "%s", fault.message);

    const char *summary = problem ? NULL : found->plugin->summary;
    const char *for_people = summary;
    if (problem)
        for_people = wp_doc_printf(doc, "nothing: %s", problem);
    else if (found->path)
        for_people = wp_doc_printf(doc, "%s (%s)", summary ? summary : "", found->path);
    const struct wp_cell cells[] = {
        wp_cell_text(found->name), wp_cell_text(summary),
        wp_cell_text(found->path), wp_cell_number(problem ? NAN : (double)found->plugin->version),
        wp_cell_text(problem),     wp_cell_text(for_people)};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static wp_status list_plugins(struct cli *cli, struct wp_error *err)
{
    static const struct wp_column columns[] = {
        {"name", "Name", WP_AS_TEXT, 0, NULL},
        {"summary", "", WP_AS_PROSE, WP_FOR_PROGRAMS, NULL},
        {"path", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"version", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL},
        {"problem", "", WP_AS_PROSE, WP_FOR_PROGRAMS, NULL},
        {"", "Writes", WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
    };
    struct wp_document *doc = &cli->doc;
    wp_found_plugins all;
    WP_TRY(wp_plugins_list(&cli->arena, &all, err));
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "plugins", NULL);
    doc->csv_section = table;
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < all.count; i++)
        add_plugin(doc, table, &all.items[i]);
    return WP_OK;
}

wp_status run_list(struct cli *cli, struct wp_error *err)
{
    const struct options *options = cli->options;
    const char *arch = options->list.arch;
    bool names_arch = arch && arch[0];
    if (options->list.lists_plugins)
        return list_plugins(cli, err);
    if (options->input_count > 0 && !names_arch)
        WP_TRY(open_inputs(cli, (struct wp_needs){0}, err));

    struct wp_view view = wp_view_of(&cli->presentation, 0);
    struct wp_choice choice;
    struct wp_reference reference;
    WP_TRY(wp_shown_metrics(&cli->showing, &choice, err));
    WP_TRY(open_reference(cli, &view, arch, &reference, err));
    WP_TRY(wp_choice_check(&choice, reference.archs, names_arch ? arch : "that GPU", err));
    return wp_view_list(&reference, options->list.what, &choice, options->output.gives_details,
                        err);
}
