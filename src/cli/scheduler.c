#include "cli/scheduler.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/io/directory.h"

/*
 * The wheel's command passes its own path as the program's name. The installer has put a script
 * beside it that starts the right Python, in a virtual environment or not.
 */
wp_status hand_to_python(char **argv, struct wp_error *err)
{
    char script[PATH_MAX];
    int size = snprintf(script, sizeof script, "%.*s/python-waveprof",
                        WP_SPAN_ARGS(wp_path_parent(*argv)));
    if (**argv != '/' || size >= (int)sizeof script || !wp_path_is_file(script))
        return wp_fail(err, WP_ERR_USAGE,
                       "--scheduler takes the `waveprof` command of the Python package, with Dask: "
                       "`pip install WHEEL distributed`; without the option, this machine reads "
                       "the job");
    *argv = script;
    execv(script, argv);
    return wp_fail(err, WP_ERR_IO, "%s cannot start Python: %s; install the wheel again", script,
                   strerror(errno));
}
