#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/write_guard.h"
#include "report/render/html.h"
#include "report/render/render.h"
#include "show/overwriting.h"

wp_status check_replaceable(const void *user_data, const char *path, struct wp_error *err)
{
    const struct cli *cli = user_data;
    const char *inspected[WP_COUNT(cli->binaries)];
    wp_strings binaries[1 + MAX_PROFILES] = {{inspected, 0, WP_COUNT(inspected)}};
    for (size_t i = 0; i < WP_COUNT(cli->binaries); i++)
        if (cli->binaries[i].path)
            inspected[binaries[0].count++] = cli->binaries[i].path;
    for (size_t i = 0; i < MAX_PROFILES; i++)
        binaries[1 + i] = cli->options->inputs[i].binaries;
    struct wp_read_files inputs = {&cli->options->settings, cli->sessions, cli->session_count,
                                   binaries, WP_COUNT(binaries)};
    /* `waveprof roofs -o` is there to replace a workload's roofs. */
    return wp_check_replaceable(inputs, path, cli->options->roofs.path != NULL, err);
}

static bool is_report(const char *path)
{
    char head[sizeof WP_HTML_SIGNATURE - 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool answer = read(fd, head, sizeof head) == (ssize_t)sizeof head &&
                  memcmp(head, WP_HTML_SIGNATURE, sizeof head) == 0;
    (void)close(fd);
    return answer;
}

wp_status check_implied_output(const struct options *options, struct wp_error *err)
{
    const char *path = options->output.path;
    struct stat file;
    if (!options->output.is_path_implied || (lstat(path, &file) != 0 && errno == ENOENT) ||
        is_report(path))
        return WP_OK;
    return wp_fail(
        err, WP_ERR_IO,
        "%s is there already, and is no report of waveprof's; name the file to write with -o",
        path);
}

static wp_status write_piece(void *destination, struct wp_span text, struct wp_error *err)
{
    return wp_destination_write(destination, 0, text, err);
}

wp_status write_document(const struct cli *cli, const struct wp_document *doc,
                         const struct wp_style *style, const char *path, struct wp_error *err)
{
    struct wp_destination destination = {path, STDOUT_FILENO, check_replaceable, .user_data = cli};
    start_guard(&destination, NULL);
    wp_status status = wp_destination_open(&destination, WAVEPROF_WRITES_STREAM, err);
    if (status == WP_OK)
        status = wp_render_to(doc, style, write_piece, &destination, err);
    if (status == WP_OK)
        status = wp_destination_commit(&destination, err);
    close_guarded(&destination);
    return status;
}

wp_status write_export(const struct cli *cli, const struct wp_export *export,
                       const struct waveprof_plugin *plugin, const char *path, struct wp_error *err)
{
    struct wp_destination destination = {path, STDOUT_FILENO, check_replaceable, .user_data = cli};
    start_guard(&destination, plugin->name);
    wp_status status = wp_export(export, plugin, &destination, err);
    close_guarded(&destination);
    return status;
}

void print_notes(const struct cli *cli)
{
    for (size_t i = 0; !cli->options->output.is_quiet && i < cli->doc.notes.count; i++)
        print_aside("note: ", cli->doc.notes.items[i].text);
}

wp_status emit(const struct cli *cli, struct wp_error *err)
{
    const struct output_options *output = &cli->options->output;
    if (cli->has_notes_first)
        print_notes(cli);
    WP_TRY(write_document(cli, &cli->doc, &cli->style, output_path(cli->options), err));
    if (!cli->has_notes_first)
        print_notes(cli);
    if (output->is_path_implied && !output->is_quiet)
        print_aside("", "Wrote " USUAL_REPORT "; open it in a browser.");
    return WP_OK;
}
