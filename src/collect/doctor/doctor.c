#include "collect/doctor/doctor.h"

#include "collect/collectors/collector.h"
#include "collect/doctor/attach.h"
#include "collect/doctor/hip.h"
#include "collect/doctor/machine.h"
#include "collect/doctor/opencl.h"
#include "collect/doctor/pytorch.h"
#include "collect/doctor/rocm.h"
#include "collect/doctor/thread_trace.h"

static const struct {
    const char *name;
    unsigned requirements; /* of which one is enough */
    struct wp_check (*run)(const struct wp_doctor_input *input, struct wp_arena *arena);
} CHECKS[] = {
    {"driver", WP_REQUIRES_AMD_GPU, wp_check_driver},
    {"gpus", WP_REQUIRES_AMD_GPU, wp_check_gpus},
    {"permissions", WP_REQUIRES_AMD_GPU, wp_check_permissions},
    {"rocm", WP_REQUIRES_ROCM, wp_check_rocm},
    {"collector", WP_REQUIRES_ROCM, wp_check_collector},
    {"collector", WP_REQUIRES_HSA_RUNTIME, wp_check_own_collector},
    {"hip", WP_REQUIRES_HSA_RUNTIME, wp_check_hip},
    {"support", WP_REQUIRES_HSA_RUNTIME, wp_check_hip_support},
    {"support", WP_REQUIRES_ROCM, wp_check_support},
    {"counters", WP_REQUIRES_ROCM, wp_check_counters},
    {"pytorch", WP_REQUIRES_ROCM, wp_check_pytorch},
    {"power", WP_REQUIRES_ROCM, wp_check_power},
    {"attach", WP_REQUIRES_ROCM | WP_REQUIRES_HSA_RUNTIME, wp_check_attach},
    {"thread-trace", WP_REQUIRES_ROCM, wp_check_thread_trace},
    {"opencl", WP_REQUIRES_OPENCL_DRIVER, wp_check_opencl},
};

wp_status wp_run_checks(const struct wp_doctor_input *input, unsigned requirements,
                        struct wp_arena *arena, struct wp_doctor_report *report,
                        struct wp_error *err)
{
    struct wp_check *checks = WP_NEW(arena, struct wp_check, WP_COUNT(CHECKS));
    *report = (struct wp_doctor_report){checks, 0};
    WP_TRY_ALLOC(checks, err);
    for (size_t i = 0; i < WP_COUNT(CHECKS); i++) {
        if (!(requirements & CHECKS[i].requirements))
            continue;
        struct wp_check check = CHECKS[i].run(input, arena);
        check.name = CHECKS[i].name;
        if (check.found)
            checks[report->count++] = check;
    }
    return wp_arena_status(arena, err);
}

wp_status wp_run_doctor(const struct wp_doctor_input *input, struct wp_arena *arena,
                        struct wp_doctor_report *report, struct wp_error *err)
{
    return wp_run_checks(input, wp_requirements_of(input->installation), arena, report, err);
}

enum wp_health wp_worst_health(const struct wp_doctor_report *report)
{
    enum wp_health worst = WP_HEALTHY;
    for (size_t i = 0; i < report->count; i++)
        worst = WP_MAX(worst, report->checks[i].health);
    return worst;
}
