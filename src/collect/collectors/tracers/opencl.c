#include "collect/collectors/tracers/opencl.h"

#include <stdlib.h>

#include "collect/collectors/tracers/tracer.h"
#include "collect/process/runtimes.h"

static wp_status check_program(const char *program, const struct wp_intern *files,
                               struct wp_arena *arena, const char **warning, struct wp_error *err)
{
    (void)arena;
    unsigned runtimes = wp_runtimes_of(program, files);
    if (runtimes & WP_USES_HIP && !(runtimes & WP_USES_OPENCL))
        return wp_fail(err, WP_ERR_EMPTY,
                       "%s is or starts a HIP program, and the collector opencl sees only OpenCL; "
                       "use --collector hip, or rocprofv3",
                       program);
    if (runtimes & WP_USES_HIP)
        *warning = "The program uses HIP too, whose kernels the collector opencl does not see.";
    return WP_OK;
}

static void ask_to_load(const char *library, struct wp_invocation *invocation)
{
    wp_pass_on_list(invocation, "OPENCL_LAYERS", getenv("OPENCL_LAYERS"), ":", library);
}

const struct wp_collector wp_opencl_tracer = {
    WP_TRACER_MEMBERS,
    .name = "opencl",
    .library = "libwaveprof-opencl.so",
    .requirements = WP_REQUIRES_OPENCL_DRIVER,
    .numbers_own_devices = true,
    .ask_to_load = ask_to_load,
    .check_program = check_program,
};
