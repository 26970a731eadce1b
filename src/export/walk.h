/* The one walk over a profile's events, which drives every exporter. */
#ifndef WP_EXPORT_WALK_H
#define WP_EXPORT_WALK_H

#include "export/plugin_profile.h"

struct wp_walk {
    const struct wp_export *export;
    const struct wp_plugin_profile *shown;
    struct wp_exported_series *series;
    const struct waveprof_plugin *plugin;
    struct waveprof_host *host;
    void *state;
};

/* Hands each selected event to the plugin. Returns 0, or the result of a callback that failed. */
int wp_walk(const struct wp_walk *walk);

/*
 * For a plugin that takes one kind of event, in the order of the profile: hands it the block that
 * begins at `*next`, and moves that on. `*has_more` tells whether another follows.
 */
int wp_walk_block(const struct wp_walk *walk, uint32_t *next, bool *has_more);

#endif
