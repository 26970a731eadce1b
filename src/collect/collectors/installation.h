/* The collector that is used on this machine, and the ROCm that it belongs to. */
#ifndef WP_COLLECT_COLLECTORS_INSTALLATION_H
#define WP_COLLECT_COLLECTORS_INSTALLATION_H

#include "collect/stock/stock.h"

/* The root of the ROCm that pip installs, in a directory of Python's packages. */
#define WP_ROCM_WHEEL "_rocm_sdk_core"

struct wp_collector;

struct wp_installation {
    const char *rocm_path, *rocm_version; /* "" where not found */

    const struct wp_collector *collector; /* NULL if none was found, or it cannot be used */
    const char *path;    /* absolute, of its program or library; NULL if there is none */
    const char *name;    /* the collector's, or "" */
    const char *version; /* as the collector tells it, or "" */
    const char *help;    /* all that --help printed */
    bool is_named;       /* by --collector or ROCPROF, and not merely found */
    const char *failure; /* why the collector cannot be used, if that is why the search failed */
    struct wp_stock stock;

    /* Those of waveprof's own tracers that go into the program. */
    struct {
        const struct wp_collector *collector;
        const char *path;
    } tracers[2];
    size_t tracer_count;
};

/* Tells whether the collector's help has this option as a whole word. */
bool wp_help_lists(const struct wp_installation *installation, const char *option);

/* Returns the version that the text begins with, such as 6.0.2-115; "" if it begins otherwise. */
const char *wp_version_in(struct wp_arena *arena, struct wp_span text);

/* Tells whether a version such as 6.2.4-120 is known, and comes before major.minor. */
bool wp_version_is_before(const char *version, unsigned major, unsigned minor);

#endif
