/*
 * What the terminal UI shows of a profile, a comparison or a binary. Each screen's document is made
 * when it opens. A source borrows its contents.
 */
#ifndef WP_TUI_CONTENTS_H
#define WP_TUI_CONTENTS_H

#include "analysis/diagnosis/inspection.h"
#include "analysis/diff/code/code_changes.h"
#include "report/pages/summary.h"
#include "report/reference/reference.h"
#include "tui/tui.h"

struct wp_tui_contents {
    struct wp_presentation presentation; /* each screen replaces its document */
    struct wp_reference reference;       /* and its view */
    /* The notes that the first screen shows, besides those of the analysis. */
    const struct wp_note *notes;
    size_t note_count;

    struct wp_session *session; /* of a comparison, the base and then the new one */
    struct wp_choice metrics;
    bool expands_channels;
    unsigned screens; /* those that the profile has data for */
    const struct wp_difference *difference;
    const struct wp_code_changes *code; /* of two binaries */
    /* The first screen of a comparison, which takes over its sections and its memory. */
    struct wp_document *outcome;

    const struct wp_inspection *binary;
    const struct wp_settings *settings;
    unsigned binary_choices; /* of enum wp_inspection_choice */
};

/* Returns what the session of a profile must be opened with. */
struct wp_needs wp_tui_needs(const struct wp_presentation *presentation);

/* It offers only the screens for which the profile has data. */
wp_status wp_source_of_profile(struct wp_tui_contents *contents, struct wp_tui_source *source,
                               struct wp_error *err);
/* With neither a difference nor code, as for two thread traces, it shows only the outcome. */
struct wp_tui_source wp_source_of_comparison(struct wp_tui_contents *contents);
struct wp_tui_source wp_source_of_binary(struct wp_tui_contents *contents);

#endif
