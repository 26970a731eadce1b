/* The state of one run of a command: what it has opened, and the document that it fills. */
#ifndef WP_CLI_CLI_H
#define WP_CLI_CLI_H

#include "analysis/diagnosis/inspection.h"
#include "cli/options.h"
#include "show/exporting.h"

enum {
    EXIT_USAGE = 2,
    EXIT_REGRESSION = 3
};

/* Starts out as {0}, and must not move once it has started. */
struct cli {
    const struct options *options;
    struct wp_arena arena;
    struct wp_catalogues catalogues;
    struct wp_session sessions[MAX_PROFILES];
    size_t session_count;
    struct wp_inspection binaries[WP_SIDES];

    struct wp_document doc;
    struct wp_style style;
    struct wp_presentation presentation; /* of those two */
    struct wp_showing showing;           /* of all the above */

    /* A command sets these. */
    bool is_silent;       /* it has no document to write */
    bool has_notes_first; /* its output is short enough to keep them in sight */
    int exit_status;      /* other than 0 for a command that shows a result and yet must fail */
};

/* Sets up the state for the command of this name. Call cli_free even after a failure. */
wp_status cli_start(struct cli *cli, const struct options *options, const char *command,
                    struct wp_error *err);
void cli_free(struct cli *cli);

/* Opens the session after the last of `cli->sessions`, but does not count it. */
wp_status read_session(struct cli *cli, const struct wp_settings *settings,
                       const struct wp_input *input, struct wp_needs needs, struct wp_error *err);
/* Opens the next of `cli->sessions`, and gives its notes to the document. */
wp_status open_session(struct cli *cli, const struct wp_settings *settings,
                       const struct wp_input *input, struct wp_needs needs, struct wp_error *err);
/* Opens a session for each input of the command line. Fails if there is none. */
wp_status open_inputs(struct cli *cli, struct wp_needs needs, struct wp_error *err);

/* Opens the one profile as wp_prepare_export does, and adds the plugin's options. */
wp_status prepare_export(struct cli *cli, const struct waveprof_plugin *plugin, unsigned more_needs,
                         struct wp_prepared_export *prepared, struct wp_error *err);

/* Gives the architectures that `name` or --arch stands for; else the profile's; else all. */
wp_status chosen_archs(struct cli *cli, const char *name, wp_arch_set *archs, struct wp_error *err);
/* Sets up the reference for the open profile, if there is one, and for `arch` as chosen_archs does.
 */
wp_status open_reference(struct cli *cli, const struct wp_view *view, const char *arch,
                         struct wp_reference *reference, struct wp_error *err);

#endif
