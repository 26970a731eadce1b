/* What the collectors that are waveprof's own tracers have in common. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_TRACER_H
#define WP_COLLECT_COLLECTORS_TRACERS_TRACER_H

#include "collect/collectors/collector.h"

/* These three are members of their struct wp_collector. */
wp_status wp_check_tracer_options(const struct wp_installation *installation,
                                  const struct wp_tracing *tracing, struct wp_error *err);
void wp_prepare_tracers(const struct wp_run_spec *spec, struct wp_invocation *invocation);
bool wp_tracer_takes_path(const char *path);

#define WP_TRACER_MEMBERS                                                                       \
    .writes_as_it_goes = true, .check = wp_check_tracer_options, .prepare = wp_prepare_tracers, \
    .takes_path = wp_tracer_takes_path

/* Sets a variable to a list of the two parts, of which either may be NULL or "". */
void wp_pass_on_list(struct wp_invocation *invocation, const char *variable, const char *first,
                     const char *separator, const char *second);

#endif
