/* What the commands do with a profile, for the targets that get as far as having one. */
#ifndef WP_FUZZ_ANALYSIS_H
#define WP_FUZZ_ANALYSIS_H

#include "metrics/choice.h"
#include "model/profile.h"
#include "session/catalogues.h"

const struct wp_hardware *known_hardware(void);
struct wp_catalogues *built_in_catalogues(void);
/* The built-in metrics of the first screen. */
const struct wp_choice *glance(void);

/* NULL if it is refused. `variant` is any number: it picks the options. */
struct wp_profile *read_profile(const char *path, const struct wp_choice *choice, size_t variant);
/* Selects, analyses and renders. */
void analyze(const struct wp_profile *profile, const struct wp_choice *choice, size_t variant);

#endif
