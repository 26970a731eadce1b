/* Reads a binary as the options say, for `inspect` and `diff`. */
#ifndef WP_CLI_INSPECTING_H
#define WP_CLI_INSPECTING_H

#include "cli/cli.h"

/*
 * Notes what could not be read. With `uses_local_gpus`, the GPUs of this machine count as those
 * that are to run it, unless the user names one. `profile` is NULL unless the path is that of
 * a profile with kept code.
 */
wp_status load_binary(struct cli *cli, const char *path, const struct wp_profile *profile,
                      bool uses_local_gpus, struct wp_inspection *inspection, struct wp_error *err);

#endif
