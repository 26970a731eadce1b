/* The doctor's checks for the collector hip. */
#ifndef WP_COLLECT_DOCTOR_HIP_H
#define WP_COLLECT_DOCTOR_HIP_H

#include "collect/doctor/check.h"

#define WP_ROCPROFV3_ADDS "hardware counters, thread traces, PC sampling and attaching"

/* Tells which collector this is, and what rocprofv3 would add. It finds no fault. */
struct wp_check wp_check_own_collector(const struct wp_doctor_input *input, struct wp_arena *arena);

/* Finds the HSA runtime that the program would use, and tells how that is traced. */
struct wp_check wp_check_hip(const struct wp_doctor_input *input, struct wp_arena *arena);

/* Tells of GPUs that this runtime is too old for. It passes them over without a word. */
struct wp_check wp_check_hip_support(const struct wp_doctor_input *input, struct wp_arena *arena);

#endif
