#include "cli/inspecting.h"

#include "gpu/gpu_names.h"
#include "gpu/topology.h"

/* A binary may be for a target that waveprof knows nothing of, so any such name is taken as typed.
 */
static wp_status find_target(const struct cli *cli, const char *typed, const char **target,
                             struct wp_error *err)
{
    *target = typed;
    return strncmp(typed, "gfx", strlen("gfx")) == 0
               ? WP_OK
               : wp_target_of_gpu(&cli->catalogues.hardware, typed, target, err);
}

static wp_status add_own_gpus(struct cli *cli, wp_strings *gpus, struct wp_error *err)
{
    struct wp_topology topology;
    WP_TRY(wp_read_topology(NULL, &cli->catalogues.hardware, &cli->arena, &topology, err));
    for (size_t g = 0; g < topology.count; g++) {
        const char *target = wp_target_of_node(&topology.gpus[g], &cli->arena);
        bool is_new = topology.gpus[g].is_visible && target[0];
        for (size_t i = 0; i < gpus->count; i++)
            is_new &= strcmp(gpus->items[i], target) != 0;
        if (is_new)
            WP_TRY_ALLOC(WP_ARENA_PUSH(&cli->arena, gpus, target), err);
    }
    return wp_arena_status(&cli->arena, err);
}

static wp_status make_request(struct cli *cli, bool uses_local_gpus,
                              struct wp_inspection_request *request, struct wp_error *err)
{
    const struct options *options = cli->options;
    const char *gpu = options->settings.gpu;
    *request = (struct wp_inspection_request){.hardware = &cli->catalogues.hardware,
                                              .cpu = options->settings.cpu,
                                              .is_only_for_gpus = gpu && !options->arch,
                                              .workgroup = (uint32_t)WP_MAX(options->workgroup, 0)};
    if (options->arch && strcmp(options->arch, "all") != 0)
        WP_TRY(find_target(cli, options->arch, &request->arch, err));
    if (!gpu)
        return uses_local_gpus && !request->arch ? add_own_gpus(cli, &request->gpus, err) : WP_OK;
    const char *target;
    WP_TRY(find_target(cli, gpu, &target, err));
    WP_TRY_ALLOC(WP_ARENA_PUSH(&cli->arena, &request->gpus, target), err);
    return WP_OK;
}

static void note_uncompiled(struct wp_document *doc, const struct wp_inspection *inspection)
{
    const char *text =
        inspection->binary.has_spirv
            ? wp_doc_printf(doc,
                            "The SPIR-V in %s has no registers until the runtime compiles it; "
                            "build with --offload-arch=TARGET to see them.",
                            inspection->path)
            : wp_doc_printf(doc,
                            "The bitcode in %s has no registers until it is linked; inspect the "
                            "program or the library that it goes into.",
                            inspection->path);
    wp_doc_note(doc, WP_NOTE_UNCOMPILED, text);
}

/* Gives a profile's kernels the numbers that they have in every other command. */
static wp_status number_as_in(const struct wp_profile *profile, struct wp_inspection *inspection,
                              struct wp_error *err)
{
    const struct wp_intern *ran = &profile->kernels;
    struct wp_intern *names = &inspection->names;
    for (size_t k = 0; k < ran->keys.count; k++)
        WP_TRY_ALLOC(wp_intern_add(names, ran->keys.items[k]) != WP_NONE, err);
    inspection->kernel_order = WP_NEW(&inspection->arena, uint32_t, names->keys.count);
    WP_TRY_ALLOC(inspection->kernel_order, err);
    uint32_t next = (uint32_t)ran->keys.count;
    for (size_t n = 0; n < names->keys.count; n++) {
        uint32_t kernel = wp_intern_find(ran, names->keys.items[n]);
        inspection->kernel_order[n] = kernel == WP_NONE ? next++ : profile->kernel_order[kernel];
    }
    return WP_OK;
}

wp_status load_binary(struct cli *cli, const char *path, const struct wp_profile *profile,
                      bool uses_local_gpus, struct wp_inspection *inspection, struct wp_error *err)
{
    const struct wp_binary *binary = &inspection->binary;
    struct wp_inspection_request request;
    WP_TRY(make_request(cli, uses_local_gpus, &request, err));
    if (profile) {
        request.kept = profile->kept_kernels.items;
        request.kept_count = profile->kept_kernels.count;
    }
    WP_TRY(wp_inspect(path, &request, inspection, err));
    if (profile)
        WP_TRY(number_as_in(profile, inspection, err));
    const char *damage = wp_binary_damage(binary, &cli->arena);
    const char *targets = wp_binary_list(&binary->targets, &cli->arena);
    WP_TRY(wp_arena_status(&cli->arena, err));
    if (damage)
        wp_doc_note(&cli->doc, WP_NOTE_DAMAGED, damage);
    if (inspection->count == 0 && binary->object_count > 0)
        return request.arch ? wp_fail(err, WP_ERR_EMPTY,
                                      "%.500s has no kernels for %.60s; its code is for %.900s",
                                      path, request.arch, targets)
                            : wp_fail(err, WP_ERR_EMPTY,
                                      "%.500s has code for %.900s, but no kernels", path, targets);
    if (binary->uncompiled.keys.count > 0)
        note_uncompiled(&cli->doc, inspection);
    return WP_OK;
}
