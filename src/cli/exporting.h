/* What export, query, profile and list share of exporters. */
#ifndef WP_CLI_EXPORTING_H
#define WP_CLI_EXPORTING_H

#include "cli/context.h"
#include "export/export.h"

/* Reads the one profile, with what the plugin needs. `export` borrows the context and `metrics`. */
wp_status load_for_export(struct context *context, const struct waveprof_plugin *plugin,
                          struct wp_choice *metrics, struct wp_export *export,
                          struct wp_error *err);

/* wp_export, which also removes its temporary files if a signal ends the program. */
wp_status export_guarded(const struct context *context, const struct wp_export *export,
                         const struct waveprof_plugin *plugin, const char *path,
                         struct wp_error *err);

/* Before the profiled program runs: fails unless each --plugin loads. */
wp_status check_plugins(struct context *context, struct wp_error *err);
/* Afterwards. A failure is a warning and an exit status, so that it does not cost the report. */
void export_collected(struct context *context, const char *directory);

wp_status list_plugins(struct context *context, struct wp_error *err);

#endif
