/* Hands a selection to an exporter, built in or loaded, and puts its output in place. */
#ifndef WP_EXPORT_EXPORT_H
#define WP_EXPORT_EXPORT_H

#include <waveprof/plugin.h>

#include "export/destination.h"
#include "export/request.h"

/* These three tell what a profile must be read with for a plugin. */
bool wp_plugin_needs_activity(const struct waveprof_plugin *plugin);
wp_attribute_request wp_plugin_attributes(const struct waveprof_plugin *plugin);
wp_status wp_plugin_counters(const struct waveprof_plugin *plugin, const struct wp_choice *metrics,
                             struct wp_intern *keys, struct wp_error *err);

/* Runs the plugin, and commits the destination if all went well. */
wp_status wp_export(const struct wp_export *export, const struct waveprof_plugin *plugin,
                    struct wp_destination *destination, struct wp_error *err);

/* Runs a plugin that writes no file. Its `begin` gets `state`, which stays the caller's. */
wp_status wp_export_into(const struct wp_export *export, const struct waveprof_plugin *plugin,
                         void *state, struct wp_error *err);

/*
 * The same, for a caller that takes the events at its own pace. The plugin takes one kind of event,
 * and has no `finish`. End the run even after a failure.
 */
struct wp_export_run;

wp_status wp_export_begin(const struct wp_export *export, const struct waveprof_plugin *plugin,
                          void *state, struct wp_export_run **run, struct wp_error *err);
/* Hands the plugin the next block of events. Returns 0, or the result of a callback that failed. */
int wp_export_block(struct wp_export_run *run, bool *has_more);
void wp_export_rewind(struct wp_export_run *run);
void wp_export_end(struct wp_export_run *run); /* accepts NULL */

#endif
