/* What changed between two profiles. */
#ifndef WP_SHOW_DIFF_H
#define WP_SHOW_DIFF_H

#include "show/showing.h"

struct wp_diff_outcome {
    struct wp_difference difference;
    bool has_only_traces; /* a side has a thread trace and no times, so `difference` is not set */
    bool fails_gate;
};

/* Parses the value of --fail-over. */
wp_status wp_parse_threshold(const char *value, double *percent, struct wp_error *err);

/* Returns what both sides must be opened with. `metrics` is NULL if no tables will be shown. */
struct wp_needs wp_diff_needs(const struct wp_choice *metrics);

/* Compares the two open sessions. `runs` is as wp_session_difference takes it. */
wp_status wp_show_diff(struct wp_showing *showing, const struct wp_runs *runs,
                       struct wp_diff_outcome *outcome, struct wp_error *err);

#endif
