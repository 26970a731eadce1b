#include "collect/collectors/tracers/hip.h"

#include <stdlib.h>

#include "collect/collectors/tracers/tracer.h"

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
    .requirements = WP_REQUIRES_AMD_GPU,
    .ask_to_load = ask_to_load,
};
