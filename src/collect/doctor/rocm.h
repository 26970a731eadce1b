/* The doctor's checks of ROCm, its collector, and their support for the GPUs. */
#ifndef WP_COLLECT_DOCTOR_ROCM_H
#define WP_COLLECT_DOCTOR_ROCM_H

#include "collect/doctor/check.h"

#define WP_CHOOSE_ROCM "`export ROCM_PATH=/opt/rocm-VERSION` or `module load rocm`"
#define WP_GET_ROCPROFV3                                                                         \
    "`sudo apt install rocprofiler-sdk` (or dnf, zypper) from AMD's repository, where releases " \
    "after 7.2 call it amdrocm-profiler-base; if a newer ROCm is here already, " WP_CHOOSE_ROCM

struct wp_check wp_check_rocm(const struct wp_doctor_input *input, struct wp_arena *arena);
struct wp_check wp_check_collector(const struct wp_doctor_input *input, struct wp_arena *arena);
struct wp_check wp_check_support(const struct wp_doctor_input *input, struct wp_arena *arena);
struct wp_check wp_check_counters(const struct wp_doctor_input *input, struct wp_arena *arena);

#endif
