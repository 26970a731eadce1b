#include "collect/doctor/hip.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "base/io/source.h"
#include "collect/collectors/tracers/hip.h"
#include "collect/doctor/pytorch.h"
#include "collect/process/runtimes.h"
#include "gpu/probe.h"
#include "store/hip_version.h"

/* Every runtime that can be traced knows this target. */
#define OLD_TARGET "gfx1030"

enum {
    LARGEST_RUNTIME = 256 << 20
};

struct wp_check wp_check_own_collector(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_installation *installation = input->installation;
    return wp_healthy(
        wp_arena_format(arena, "waveprof's own tracer %s%s; rocprofv3 would add " WP_ROCPROFV3_ADDS,
                        installation->path,
                        installation->is_named ? "" : ", since no collector of ROCm's is here"));
}

static const char *runtime_under(struct wp_arena *arena, const char *prefix)
{
    static const char *const patterns[] = {"lib/" WP_HSA_LIBRARY "*", "lib64/" WP_HSA_LIBRARY "*",
                                           "lib/*-linux-gnu/" WP_HSA_LIBRARY "*"};
    const char *found = NULL;
    for (size_t i = 0; prefix && prefix[0] && !found && i < WP_COUNT(patterns); i++)
        found = wp_first_match(arena, wp_span_of(prefix), patterns[i]);
    return found;
}

/* Returns the runtime that the program links to, or else the likeliest one; NULL for none. */
static const char *find_runtime(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const char *found = wp_library_among(input->program_files, WP_HSA_LIBRARY);
    const char *torch = found ? NULL : wp_find_torch_libraries(input->program, arena);
    if (torch)
        found = wp_first_match(arena, wp_span_of(torch), WP_HSA_LIBRARY "*");
    if (torch && !found)
        found = runtime_under(arena, wp_arena_format(arena, "%s/../../" WP_ROCM_WHEEL, torch));
    const char *list = getenv("LD_LIBRARY_PATH");
    struct wp_span rest = wp_span_of(list ? list : "");
    for (struct wp_span entry; !found && wp_span_next_word(&rest, ":", &entry);)
        found = wp_first_match(arena, entry, WP_HSA_LIBRARY "*");
    const char *const prefixes[] = {getenv("CONDA_PREFIX"), input->installation->rocm_path,
                                    wp_arena_format(arena, "%s/usr/local", wp_sysroot()),
                                    wp_arena_format(arena, "%s/usr", wp_sysroot())};
    for (size_t i = 0; !found && i < WP_COUNT(prefixes); i++)
        found = runtime_under(arena, prefixes[i]);
    return found ? wp_resolve_path(arena, found) : NULL;
}

/* Names the program's HIP, or else the one beside the runtime. Failing that, the runtime's row. */
static const char *name_release(const struct wp_doctor_input *input, const char *library,
                                const struct wp_hip_runtime *runtime, struct wp_arena *arena)
{
    const char *hip = wp_library_among(input->program_files, WP_HIP_VERSIONED_FILE);
    if (!hip)
        hip = wp_first_match(arena, wp_path_parent(library), WP_HIP_VERSIONED_FILE "*.*");
    struct wp_span version = wp_hip_version_of(hip ? hip : "");
    return version.size > 0 ? wp_arena_format(arena, "with HIP %.*s", WP_SPAN_ARGS(version))
                            : wp_arena_format(arena, "which is of %s", runtime->name);
}

struct wp_check wp_check_hip(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    /* By then the collector has judged the runtime that is certain, and no other matters. */
    if (input->is_before_run)
        return WP_NO_CHECK;
    const char *library = find_runtime(input, arena);
    unsigned runtimes = wp_runtimes_of(input->program ? input->program : "", input->program_files);
    bool is_plain_hsa = (runtimes & (WP_USES_HIP | WP_USES_HSA)) == WP_USES_HSA;
    struct wp_hip_timing timing;
    struct wp_error cause;
    if (wp_choose_hip_timing(library, !is_plain_hsa, &timing, &cause) != WP_OK) {
        bool is_forced = !timing.runtime || timing.method != timing.runtime->method;
        return wp_fault(WP_BROKEN, wp_arena_format(arena, "%s", cause.message),
                        "a runtime that can be traced safely",
                        is_forced ? "`unset " WP_HIP_METHOD_VARIABLE "`" : WP_USE_ROCPROFV3);
    }
    if (!timing.runtime)
        return wp_fault(
            WP_DOUBTFUL,
            library ? wp_arena_format(arena, "%s is no HSA runtime that can be read", library)
                    : "no " WP_HSA_LIBRARY " in the program, in PyTorch, or among the "
                      "installed libraries",
            "HIP's runtime, unless the program brings its own",
            "install your distribution's ROCm, or a PyTorch wheel for ROCm; "
            "`waveprof doctor PROGRAM` looks at one program");
    return wp_healthy(wp_arena_format(
        arena, "%s, %s, is traced %s", library, name_release(input, library, timing.runtime, arena),
        timing.method == WP_HIP_INTERCEPT ? "by intercepting its queues"
                                          : "through HIP's activity callback"));
}

/* A runtime has the name of each target that it knows. */
struct wp_check wp_check_hip_support(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_topology *topology = input->topology;
    const char *pretence = getenv("HSA_OVERRIDE_GFX_VERSION");
    if (input->is_before_run || (pretence && pretence[0]))
        return WP_NO_CHECK;
    const char *library = find_runtime(input, arena);
    struct wp_buffer bytes = {0};
    struct wp_error ignored; /* the check `hip` tells of it */
    bool has_names = library &&
                     wp_read_text_file(library, LARGEST_RUNTIME, &bytes, &ignored) == WP_OK &&
                     wp_span_has(wp_buffer_span(&bytes), OLD_TARGET);
    const char *unknown = NULL;
    bool has_known = false;
    for (size_t i = 0; has_names && i < topology->count; i++) {
        const struct wp_node_gpu *gpu = &topology->gpus[i];
        if (gpu->is_visible && wp_span_has(wp_buffer_span(&bytes), gpu->target))
            has_known = true;
        else if (gpu->is_visible)
            unknown = gpu->target;
    }
    wp_buffer_free(&bytes);
    if (!unknown)
        return WP_NO_CHECK;
    return wp_fault(
        has_known ? WP_DOUBTFUL : WP_BROKEN,
        wp_arena_format(arena, "%s is older than %s, and will not list that GPU", library, unknown),
        "a runtime that knows the GPU", "install a newer ROCm, or a PyTorch wheel that brings one");
}
