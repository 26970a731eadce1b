/* Shows in the terminal UI what a command has opened, until the user quits. */
#ifndef WP_CLI_COMMANDS_BROWSING_H
#define WP_CLI_COMMANDS_BROWSING_H

#include "analysis/diff/code/code_changes.h"
#include "cli/cli.h"

/* Fails, before anything is read, if the options or the terminal do not suit the terminal UI. */
wp_status check_browsing(const struct options *options, struct wp_error *err);

/* Opens the one input too. */
wp_status browse_profile(struct cli *cli, struct wp_error *err);
/* The first screen is the command's document. Either kind of difference may be NULL, or both. */
wp_status browse_comparison(struct cli *cli, const struct wp_difference *difference,
                            const struct wp_code_changes *code, struct wp_error *err);
wp_status browse_binary(struct cli *cli, struct wp_error *err);

#endif
