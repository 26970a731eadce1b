#include "collect/collectors/tracers/hip.h"

#include <stdlib.h>

#include "collect/collectors/tracers/tracer.h"
#include "collect/process/runtimes.h"

static bool exports(const char *symbol, void *names)
{
    struct wp_span table = wp_buffer_span(names);
    return memmem(table.data, table.size, symbol, strlen(symbol) + 1) != NULL;
}

static const struct wp_hip_runtime *runtime_in(const char *library)
{
    struct wp_buffer names = {0};
    wp_add_linked_names(library, &names);
    const struct wp_hip_runtime *runtime =
        !names.failed && names.size > 0 && exports("hsa_init", &names)
            ? wp_hip_runtime_of_library(exports, &names)
            : NULL;
    wp_buffer_free(&names);
    return runtime;
}

wp_status wp_choose_hip_timing(const char *library, bool has_hip, struct wp_hip_timing *timing,
                               struct wp_error *err)
{
    const char *forced = getenv(WP_HIP_METHOD_VARIABLE);
    *timing = (struct wp_hip_timing){.runtime = library ? runtime_in(library) : NULL};
    if (forced && forced[0] && wp_hip_method_named(forced) == WP_HIP_REFUSE)
        return wp_fail(err, WP_ERR_USAGE,
                       WP_HIP_METHOD_VARIABLE " takes " WP_HIP_METHOD_NAMES ", not \"%.60s\"",
                       forced);
    const struct wp_hip_runtime *runtime = timing->runtime;
    if (!runtime)
        return WP_OK;
    timing->method = wp_hip_method_for(runtime, forced);
    if (timing->method == WP_HIP_REFUSE)
        return wp_fail(err, WP_ERR_EMPTY,
                       "the collector hip cannot trace %s (%.500s)%s%s, because %s", runtime->name,
                       library,
                       runtime->method == WP_HIP_REFUSE ? "" : " with " WP_HIP_METHOD_VARIABLE "=",
                       runtime->method == WP_HIP_REFUSE ? "" : forced, runtime->reason);
    if (timing->method != WP_HIP_INTERCEPT && !has_hip)
        return wp_fail(err, WP_ERR_EMPTY,
                       "on %s (%.500s) the collector hip takes its times from HIP, and the program "
                       "uses HSA without HIP",
                       runtime->name, library);
    return WP_OK;
}

wp_status wp_check_hip_runtime(const char *program, const struct wp_intern *files,
                               struct wp_error *err)
{
    struct wp_hip_timing ignored;
    struct wp_error cause;
    unsigned runtimes = wp_runtimes_of(program, files);
    bool is_used = runtimes & (WP_USES_HIP | WP_USES_HSA);
    wp_status status =
        wp_choose_hip_timing(is_used ? wp_library_among(files, WP_HSA_LIBRARY) : NULL,
                             runtimes & WP_USES_HIP, &ignored, &cause);
    return status == WP_OK ? WP_OK
                           : wp_fail(err, status, "%s%s", cause.message,
                                     status == WP_ERR_EMPTY ? "; " WP_USE_ROCPROFV3 : "");
}

static wp_status check_program(const char *program, const struct wp_intern *files,
                               struct wp_arena *arena, const char **warning, struct wp_error *err)
{
    (void)arena;
    if (wp_runtimes_of(program, files) & WP_USES_OPENCL)
        *warning = "The program uses OpenCL, whose calls the collector hip does not see. Its "
                   "kernels are recorded only where they run on ROCm.";
    return wp_check_hip_runtime(program, files, err);
}

/*
 * The runtime cuts its list of tools at spaces, and honours quotes and backslashes. Ours comes
 * first, so that the user's own tools lie above it and still see every call of the program.
 */
static void ask_to_load(const char *library, struct wp_invocation *invocation)
{
    struct wp_buffer escaped = {0};
    for (const char *at = library; *at; at++)
        wp_buffer_printf(&escaped, "%s%c", strchr(" \"\\", *at) ? "\\" : "", *at);
    wp_pass_on_list(invocation, "HSA_TOOLS_LIB", wp_arena_take(invocation->arena, &escaped), " ",
                    getenv("HSA_TOOLS_LIB"));
    /* Otherwise no tool is loaded beside a client of rocprofiler-sdk, which PyTorch can be. */
    WP_PASS_ON(invocation, "HSA_TOOLS_ROCPROFILER_V1_TOOLS=1");
}

const struct wp_collector wp_hip_tracer = {
    WP_TRACER_MEMBERS,
    .name = "hip",
    .library = "libwaveprof-hip.so",
    .can_begin_paused = true,
    .requirements = WP_REQUIRES_AMD_GPU | WP_REQUIRES_HSA_RUNTIME,
    .check_program = check_program,
    .ask_to_load = ask_to_load,
};
