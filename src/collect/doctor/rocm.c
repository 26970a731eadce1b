#include "collect/doctor/rocm.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "collect/collectors/collector.h"
#include "gpu/probe.h"
#include "gpu/target_facts.h"

/* The first release with rocprofv3, and the version of the SDK in it. */
#define MIN_ROCM 6, 2
#define MIN_SDK 0, 4
#define MIN_ROCM_TEXT "ROCm 6.2 or later"
#define MIN_ROCM_FOR_RECENT_GPUS 7, 0

/*
 * Tells whether ROCM_PATH means the ROCm at `root`. It may also be the directory around its core,
 * or one of the wheels beside it.
 */
static bool means_root(struct wp_arena *arena, const char *chosen, const char *root)
{
    chosen = wp_resolve_path(arena, chosen);
    root = wp_resolve_path(arena, root);
    const char *parent = wp_parent_directory(arena, root);
    struct wp_span name = wp_path_name(root);
    if (wp_span_is(name, WP_ROCM_WHEEL))
        return strcmp(wp_parent_directory(arena, chosen), parent) == 0;
    return strcmp(chosen, root) == 0 ||
           (wp_span_take_prefix(&name, "core") && strcmp(chosen, parent) == 0);
}

struct wp_check wp_check_rocm(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_installation *installation = input->installation;
    const char *root = installation->rocm_path;
    const char *version = installation->rocm_version;
    const char *chosen = getenv("ROCM_PATH");
    const char *found = "no ROCm under ROCM_PATH or /opt/rocm*";
    if (version[0])
        found = wp_arena_format(arena, "ROCm %s%s%s", version, root[0] ? " in " : "", root);
    else if (root[0])
        found = wp_arena_format(arena, "%s has no .info/version that tells its version", root);
    if (chosen && chosen[0] && !wp_path_is_directory(chosen))
        return wp_fault(
            WP_DOUBTFUL,
            wp_arena_format(arena, "ROCM_PATH is %s, which is no directory; %s", chosen, found),
            "the root of " MIN_ROCM_TEXT, "`unset ROCM_PATH`, or " WP_CHOOSE_ROCM);
    if (!version[0] || wp_version_is_before(version, MIN_ROCM))
        return wp_fault(WP_DOUBTFUL, found, MIN_ROCM_TEXT,
                        "`sudo apt install rocm` (or dnf, zypper) from AMD's repository; if it is "
                        "here already, " WP_CHOOSE_ROCM);
    if (chosen && chosen[0] && !installation->is_named && !means_root(arena, chosen, root))
        return wp_fault(WP_DOUBTFUL,
                        wp_arena_format(arena, "the collector belongs to %s, but ROCM_PATH is %s",
                                        found, chosen),
                        "one ROCm for the program and the collector",
                        wp_arena_format(arena, "`%s%s`, or name a collector with --collector",
                                        root[0] ? "export ROCM_PATH=" : "unset ROCM_PATH",
                                        root[0] ? wp_shell_word(arena, root) : ""));
    return wp_healthy(found);
}

struct wp_check wp_check_collector(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_installation *installation = input->installation;
    const char *needed = "rocprofv3, of " MIN_ROCM_TEXT;
    if (installation->failure)
        return wp_fault(WP_BROKEN, installation->failure,
                        "a rocprofv3, rocprofv2 or rocprof that answers --help",
                        "name another with `--collector PATH`, or " WP_GET_ROCPROFV3);
    if (!installation->path)
        return wp_fault(WP_BROKEN,
                        "no rocprofv3, rocprofv2 or rocprof under ROCM_PATH, on PATH or under "
                        "/opt/rocm*",
                        needed, WP_GET_ROCPROFV3);
    const char *found = wp_arena_format(arena, "%s%s%s at %s", installation->name,
                                        installation->version[0] ? " " : "", installation->version,
                                        installation->path);
    if (installation->collector->is_deprecated)
        return wp_fault(WP_DOUBTFUL, wp_arena_format(arena, "%s, which is deprecated", found),
                        needed, WP_GET_ROCPROFV3);
    if (wp_version_is_before(installation->version, MIN_SDK))
        return wp_fault(WP_DOUBTFUL, found, "rocprofv3 0.4 or later, of " MIN_ROCM_TEXT,
                        WP_GET_ROCPROFV3);
    return wp_healthy(found);
}

static bool is_beyond_old_collectors(const struct wp_node_gpu *gpu)
{
    return wp_target_has_trait(wp_span_of(gpu->target), WP_NEEDS_ROCPROFV3);
}

struct wp_check wp_check_support(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_installation *installation = input->installation;
    const struct wp_topology *topology = input->topology;
    if (!installation->path || installation->failure)
        return WP_NO_CHECK;
    const struct wp_node_gpu *recent = NULL;
    const struct wp_node_gpu *unknown = NULL;
    bool has_others = false;
    for (size_t i = 0; i < topology->count; i++) {
        const struct wp_node_gpu *gpu = &topology->gpus[i];
        if (!gpu->is_visible)
            continue;
        recent = is_beyond_old_collectors(gpu) ? gpu : recent;
        has_others |= !is_beyond_old_collectors(gpu);
        unknown = gpu->system.arch ? unknown : gpu;
    }
    const char *needed = "rocprofv3, of ROCm 7.0 or later";
    if (recent && installation->collector->is_deprecated)
        return wp_fault(
            has_others ? WP_DOUBTFUL : WP_BROKEN,
            wp_arena_format(arena, "%s does not support %s", installation->name, recent->target),
            needed, installation->is_named ? "`--collector rocprofv3`" : WP_GET_ROCPROFV3);
    if (recent && wp_version_is_before(installation->rocm_version, MIN_ROCM_FOR_RECENT_GPUS))
        return wp_fault(WP_DOUBTFUL,
                        wp_arena_format(arena, "ROCm %s is older than its support of %s",
                                        installation->rocm_version, recent->target),
                        needed, WP_GET_ROCPROFV3);
    if (unknown && input->wants_counters)
        return wp_fault(WP_DOUBTFUL,
                        wp_arena_format(arena, "waveprof knows no counters of node %u (%s)",
                                        unknown->node,
                                        unknown->target[0] ? unknown->target : "no architecture"),
                        "for counters, an architecture in `waveprof list gpus`",
                        "`waveprof profile --set trace` needs none");
    return WP_NO_CHECK;
}

struct wp_check wp_check_counters(const struct wp_doctor_input *input, struct wp_arena *arena)
{
    const struct wp_stock *stock = &input->installation->stock;
    if (!input->wants_counters || !stock->path)
        return WP_NO_CHECK;
    if (stock->failure)
        return wp_fault(WP_DOUBTFUL, stock->failure, "the collector's counter definitions",
                        getenv(WP_METRICS_VARIABLE) ? "`unset " WP_METRICS_VARIABLE "`"
                                                    : "install the collector again");
    struct wp_buffer text = {0};
    wp_strings seen = {0};
    bool has_any = false;
    for (size_t i = 0; i < input->topology->count; i++) {
        const struct wp_node_gpu *gpu = &input->topology->gpus[i];
        if (!gpu->is_visible || !gpu->target[0] || wp_strings_have(&seen, gpu->target))
            continue;
        (void)WP_ARENA_PUSH(arena, &seen, gpu->target);
        const struct wp_stock_target *own = wp_stock_of(stock, gpu->target);
        has_any |= own != NULL;
        wp_buffer_join(&text, ", ",
                       wp_arena_format(arena, "%s for %s", own ? "definitions" : "no definitions",
                                       gpu->target));
    }
    const char *found =
        wp_arena_format(arena, "%s in %s", wp_arena_take(arena, &text), stock->path);
    if (seen.count == 0)
        return WP_NO_CHECK;
    return has_any ? wp_healthy(found)
                   : wp_fault(WP_DOUBTFUL, found, "for counters, a ROCm that supports this GPU",
                              "`waveprof profile --set trace` needs none; or install a newer ROCm");
}
