/*
 * The screens of a profile that have files of their own. In each, the request's `item` is a row,
 * a step or a frame, and the cursor starts on the evidence of the request's finding.
 */
#ifndef WP_TUI_PROFILE_SCREENS_H
#define WP_TUI_PROFILE_SCREENS_H

#include "tui/making.h"

typedef wp_status wp_screen_maker(const struct wp_making *making, struct wp_session *session,
                                  struct wp_error *err);

wp_screen_maker wp_make_operators, wp_make_operator_roofline, wp_make_steps, wp_make_collectives,
    wp_make_modules, wp_make_source, wp_make_host;

/* Makes each finding of the document lead to what it rests on, in one of these screens. */
wp_status wp_lead_findings(const struct wp_making *making, struct wp_session *session,
                           unsigned screens, struct wp_error *err);
/* Returns the row of a kernel's launch shapes that a finding or NULL is about, from 1; or 0. */
size_t wp_shape_of_finding(const struct wp_kernel_stats *shapes, const struct wp_finding *finding);
/* On a kernel's screen, starts on the metric, counter or shape that the finding rests on. */
wp_status wp_start_on_figure(const struct wp_making *making, const struct wp_section *launches,
                             size_t shape, struct wp_error *err);

/* Returns the request for the screen of a kernel, which may be WP_NONE for no kernel. */
static inline struct wp_request
wp_request_of_kernel(enum wp_screen_kind kind, const struct wp_profile *profile, uint32_t kernel)
{
    return (struct wp_request){
        .kind = kind,
        .subject.kernel = kernel == WP_NONE ? NULL : wp_intern_text(&profile->kernels, kernel)};
}

#endif
