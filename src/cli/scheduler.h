/* --scheduler belongs to the Python package, which has Dask. This hands such a command to it. */
#ifndef WP_CLI_SCHEDULER_H
#define WP_CLI_SCHEDULER_H

#include "base/error.h"

/* Takes main's arguments. Replaces the process, and so returns only a failure. */
wp_status hand_to_python(char **argv, struct wp_error *err);

#endif
