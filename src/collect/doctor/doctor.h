/* Checks whether collecting will work on this machine. */
#ifndef WP_COLLECT_DOCTOR_DOCTOR_H
#define WP_COLLECT_DOCTOR_DOCTOR_H

#include "collect/doctor/check.h"

struct wp_doctor_report {
    const struct wp_check *checks;
    size_t count;
};

/* Runs the checks of the collector's requirements. The report lives in the arena. */
wp_status wp_run_doctor(const struct wp_doctor_input *input, struct wp_arena *arena,
                        struct wp_doctor_report *report, struct wp_error *err);

/* Runs those of any requirements, which are a set of enum wp_requirement. */
wp_status wp_run_checks(const struct wp_doctor_input *input, unsigned requirements,
                        struct wp_arena *arena, struct wp_doctor_report *report,
                        struct wp_error *err);

enum wp_health wp_worst_health(const struct wp_doctor_report *report);

#endif
