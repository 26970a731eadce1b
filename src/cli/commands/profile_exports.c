#include "cli/commands/profile_exports.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "cli/console.h"
#include "cli/output.h"
#include "collect/folder.h"
#include "export/plugins.h"

wp_status check_plugins(struct cli *cli, struct wp_error *err)
{
    const wp_strings *names = &cli->options->export.plugins;
    struct wp_found_plugin found;
    for (size_t i = 0; i < names->count; i++)
        WP_TRY(wp_plugin_find(names->items[i], &cli->arena, &found, err));
    return WP_OK;
}

/*
 * Claims a file name in the profile's directory. An export from before --resume may be replaced,
 * but no other file of that name.
 */
static wp_status claim(const struct wp_folder *folder, const char *name, const char **path,
                       struct wp_error *err)
{
    struct wp_manifest manifest;
    WP_TRY(wp_folder_claim(folder, name, path, err));
    if (*path)
        return WP_OK;
    *path = wp_arena_format(folder->arena, "%s/%s", folder->top, name);
    WP_TRY(wp_arena_status(folder->arena, err));
    WP_TRY(wp_read_manifest(folder->top, folder->arena, &manifest, err));
    for (size_t i = 0; i < manifest.additions.count; i++)
        if (strcmp(manifest.additions.items[i], name) == 0)
            return WP_OK;
    return wp_fail(err, WP_ERR_IO, "%s is not waveprof's, and will not be written over", *path);
}

/*
 * Chooses where a plugin's export goes. A manifest accounts only for single files, so a directory
 * of them goes beside the profile.
 */
static wp_status choose_path(struct wp_arena *arena, const char *directory,
                             const struct wp_found_plugin *found, const char **path,
                             struct wp_error *err)
{
    const struct waveprof_plugin *plugin = found->plugin;
    const char *extension = plugin->extension ? plugin->extension : "";
    /* A loaded plugin may have the extension of another, so its file also has its name. */
    const char *name = found->path ? wp_arena_format(arena, "export-%s%s", plugin->name, extension)
                                   : wp_arena_format(arena, "export%s", extension);
    WP_TRY(wp_arena_status(arena, err));
    if (plugin->output != WAVEPROF_WRITES_DIRECTORY)
        return claim(&(struct wp_folder){directory, directory, NULL, -1, arena}, name, path, err);
    char absolute[PATH_MAX];
    if (!realpath(directory, absolute))
        return wp_fail(err, WP_ERR_IO, "cannot find %s: %s", directory, strerror(errno));
    *path = wp_arena_format(arena, "%s.%s", absolute, name);
    return wp_arena_status(arena, err);
}

static wp_status export_one(struct cli *own, const char *directory, const char *plugin_name,
                            struct wp_error *err)
{
    struct wp_found_plugin found;
    struct wp_prepared_export prepared;
    const char *path;
    WP_TRY(wp_plugin_find(plugin_name, &own->arena, &found, err));
    WP_TRY(prepare_export(own, found.plugin, 0, &prepared, err));
    own->doc.notes.count = 0; /* the summary has the notes on the data */
    WP_TRY(choose_path(&own->arena, directory, &found, &path, err));
    WP_TRY(write_export(own, &prepared.export, found.plugin, path, err));
    if (!own->options->output.is_quiet)
        print_aside("waveprof: ", wp_doc_printf(&own->doc, "Exported to %s", path));
    print_notes(own);
    return WP_OK;
}

void export_collected(struct cli *cli, const char *directory)
{
    /* An export has the whole profile, whatever chose the kernels to count. */
    const struct options *given = cli->options;
    struct options options = default_options();
    options.inputs[options.input_count++].paths = (wp_strings){&directory, 1, 1};
    options.settings.cpu = given->settings.cpu;
    options.settings.join = given->settings.join;
    options.output.format = WP_FORMAT_TEXT;
    options.output.name_level = given->output.name_level;
    options.output.is_quiet = given->output.is_quiet;

    /* Each plugin needs other parts of the profile, and so reads it anew. */
    for (size_t i = 0; i < given->export.plugins.count; i++) {
        struct cli own = {0};
        struct wp_error err;
        if (cli_start(&own, &options, "export", &err) != WP_OK ||
            export_one(&own, directory, given->export.plugins.items[i], &err) != WP_OK) {
            print_aside("warning: ", err.message);
            cli->exit_status = cli->exit_status != 0 ? cli->exit_status : EXIT_FAILURE;
        }
        cli_free(&own);
    }
}
