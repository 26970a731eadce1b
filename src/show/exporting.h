/* Opens a profile for an exporter, and computes the results that it asks for. */
#ifndef WP_SHOW_EXPORTING_H
#define WP_SHOW_EXPORTING_H

#include "export/export.h"
#include "show/showing.h"

/* An export and what it borrows. It must not move once it is filled in. */
struct wp_prepared_export {
    struct wp_choice metrics;
    struct wp_export export;
};

/* Opens the one profile with what the plugin needs, and with `more_needs`. */
wp_status wp_prepare_export(struct wp_showing *showing, const struct waveprof_plugin *plugin,
                            unsigned more_needs, struct wp_prepared_export *prepared,
                            struct wp_error *err);

/* Adds a copy of the text to the notes of a document. An export's callback has this form. */
void wp_note_on_export(void *doc, const char *text);

#endif
