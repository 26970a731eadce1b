/* Says why a run under waveprof's own tracers has recorded no kernel. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_SILENCE_H
#define WP_COLLECT_COLLECTORS_TRACERS_SILENCE_H

#include "collect/collectors/installation.h"
#include "collect/collectors/tracers/survey.h"

struct wp_silence {
    const struct wp_installation *installation;
    struct wp_record_survey survey;
    bool has_window, has_selected_regions;
    const char *obstacle; /* what keeps a program here from using an AMD GPU; or NULL */
};

/* Returns one or more sentences, without the last full stop. */
const char *wp_explain_silence(const struct wp_silence *silence, struct wp_arena *arena);

#endif
