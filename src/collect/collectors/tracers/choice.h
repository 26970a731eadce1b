/* Puts waveprof's own tracers into an installation, and tells afterwards which has recorded. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_CHOICE_H
#define WP_COLLECT_COLLECTORS_TRACERS_CHOICE_H

#include "collect/collectors/collector.h"
#include "collect/collectors/tracers/survey.h"

/* Makes this tracer the collector, with no other beside it. */
wp_status wp_take_tracer(const struct wp_collector *tracer, struct wp_arena *arena,
                         struct wp_installation *installation, struct wp_error *err);

/*
 * Takes both tracers, since any program may open a runtime late. `runtimes`, a set of enum
 * wp_runtime, decides only whose name and checks hold before the run.
 */
wp_status wp_take_tracers_for(unsigned runtimes, struct wp_arena *arena,
                              struct wp_installation *installation, struct wp_error *err);

/* Names the collector after the tracers that have recorded, if any has. */
void wp_settle_tracer(const struct wp_record_survey *survey, struct wp_installation *installation);

/* Tells whether this installation could have written a manifest with that collector's name. */
bool wp_may_be_named(const struct wp_installation *installation, const char *name);

#endif
