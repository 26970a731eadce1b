#include "read/code/kept_code.h"

#include "base/id_map.h"
#include "base/io/directory.h"
#include "binary/binary.h"
#include "gpu/target.h"
#include "names/kernel_name.h"

/* What is found out about one of the profile's kept kernels. */
struct found {
    const char *target; /* NULL if its code could not be read */
    uint32_t version;
    double time_ns;
};

struct taking {
    struct wp_profile *profile;
    struct wp_arena arena;
    struct wp_id_map entries;  /* from a kernel's id to its place among the kept kernels */
    struct found *found;       /* numbered like them */
    struct wp_intern versions; /* each a struct wp_kernel_code */
    const char *unread;        /* the first file that gave less than it should */
};

static int by_path_and_id(const void *left, const void *right)
{
    const struct wp_kept_kernel *a = left;
    const struct wp_kept_kernel *b = right;
    int order = strcmp(wp_path_name(a->path).data, wp_path_name(b->path).data);
    order = order ? order : WP_ORDER(a->id, b->id);
    return order ? order : strcmp(a->path, b->path);
}

/* Ranks with directories of their own have equal files. One that is there serves for all. */
static wp_status drop_repeats(struct taking *taking, struct wp_error *err)
{
    struct wp_profile *profile = taking->profile;
    struct wp_kept_kernel *all = profile->kept_kernels.items;
    size_t count = profile->kept_kernels.count;
    uint32_t kept = 0;
    wp_sort(all, count, sizeof *all, by_path_and_id);
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *path = all[first].path;
        struct wp_span name = wp_path_name(path);
        bool is_there = wp_path_is_file(path);
        for (; end < count && wp_span_equal(wp_path_name(all[end].path), name); end++)
            if (!is_there && wp_path_is_file(all[end].path)) {
                path = all[end].path;
                is_there = true;
            }
        for (size_t i = first; i < end; i++) {
            if (wp_id_map_find(&taking->entries, all[i].id) != WP_NONE)
                continue;
            WP_TRY_ALLOC(wp_id_map_add(&taking->entries, all[i].id, kept), err);
            all[kept++] = (struct wp_kept_kernel){all[i].id, path, all[i].symbol};
        }
    }
    profile->kept_kernels.count = kept;
    return WP_OK;
}

static wp_status read_file(struct taking *taking, struct wp_slice entries, struct wp_binary *binary,
                           struct wp_error *err)
{
    struct wp_profile *profile = taking->profile;
    const struct wp_kept_kernel *kept = &profile->kept_kernels.items[entries.first];
    WP_TRY_ALLOC(WP_PUSH(&profile->files, kept->path), err);
    if (wp_path_is_file(kept->path) &&
        wp_read_kept_kernels(binary, kept, entries.count, NULL, err) == WP_ERR_MEMORY)
        return WP_ERR_MEMORY;
    uint32_t *kernel_of_symbol = WP_NEW(&taking->arena, uint32_t, binary->symbols.keys.count);
    WP_TRY_ALLOC(kernel_of_symbol, err);
    for (uint32_t k = 0; k < binary->kernels.keys.count; k++)
        kernel_of_symbol[wp_binary_kernel(binary, k)->symbol] = k;
    for (size_t i = 0; i < entries.count; i++) {
        uint32_t symbol = wp_intern_find(&binary->symbols, wp_span_of(kept[i].symbol));
        struct found *found = &taking->found[entries.first + i];
        if (symbol == WP_NONE || binary->kernels.keys.count == 0) {
            taking->unread = taking->unread ? taking->unread : kept->path;
            continue;
        }
        const struct wp_binary_kernel *kernel = wp_binary_kernel(binary, kernel_of_symbol[symbol]);
        found->version = wp_intern_add(&taking->versions, WP_BYTES_OF(kernel->code));
        found->target = wp_arena_copy(&profile->arena, binary->targets.keys.items[kernel->target]);
        WP_TRY_ALLOC(found->version != WP_NONE && found->target, err);
    }
    return WP_OK;
}

static wp_status read_files(struct taking *taking, struct wp_error *err)
{
    const struct wp_kept_kernel *all = taking->profile->kept_kernels.items;
    size_t count = taking->profile->kept_kernels.count;
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct wp_binary binary = {0};
        while (end < count && all[end].path == all[first].path)
            end++;
        wp_status status = read_file(taking, (struct wp_slice){first, end - first}, &binary, err);
        wp_binary_free(&binary);
        WP_TRY(status);
    }
    return WP_OK;
}

/* Returns the place of the kept kernel that a launch ran, or WP_NONE if its code is not at hand. */
static uint32_t entry_of(const struct taking *taking, const struct wp_launch_config *launch)
{
    uint32_t entry = wp_id_map_find(&taking->entries, launch->kernel_id);
    return entry != WP_NONE && taking->found[entry].target ? entry : WP_NONE;
}

static wp_status add_up_times(struct taking *taking, struct wp_error *err)
{
    const struct wp_profile *profile = taking->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    double *times_ns = WP_NEW(&taking->arena, double, profile->launch_configs.keys.count);
    WP_TRY_ALLOC(times_ns, err);
    for (size_t d = 0; d < all->count; d++)
        times_ns[all->config[d]] += all->duration_ns[d] > 0 ? all->duration_ns[d] : 0;
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++) {
        uint32_t entry = entry_of(taking, wp_launch_config_at(profile, l));
        if (entry != WP_NONE)
            taking->found[entry].time_ns += times_ns[l];
    }
    return WP_OK;
}

static wp_status note_versions(struct wp_profile *profile, const bool *has_versions,
                               struct wp_error *err)
{
    size_t count = 0;
    size_t hottest = 0;
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        if (has_versions[k] &&
            (count++ == 0 || profile->kernel_order[k] < profile->kernel_order[hottest]))
            hottest = k;
    if (count == 0)
        return WP_OK;
    struct wp_buffer text = {0};
    wp_kernel_name_at_level(profile->kernels.keys.items[hottest], WP_NAME_LEVEL_BARE, &text);
    if (count > 1)
        wp_buffer_printf(&text, " and %zu more", count - 1);
    const char *names = wp_arena_take(&profile->arena, &text);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_KERNEL_VERSIONS,
                           "%s ran in several versions. Each launch has its own registers; spills "
                           "and instructions are of the version that took most time.",
                           names);
}

/* Gives each kernel the code that took most of its time on the GPU that the profile describes. */
static wp_status choose_versions(const struct taking *taking, struct wp_arena *arena,
                                 struct wp_error *err)
{
    struct wp_profile *profile = taking->profile;
    const char *gpu = profile->system.target;
    size_t count = profile->kernels.keys.count;
    struct wp_kernel_code *codes = WP_NEW(&profile->arena, struct wp_kernel_code, count);
    struct wp_code_file *files = WP_NEW(&profile->arena, struct wp_code_file, count);
    const struct found **best = WP_NEW(arena, const struct found *, count);
    bool *has_versions = WP_NEW(arena, bool, count);
    WP_TRY_ALLOC(codes && files && best && has_versions, err);
    for (size_t l = 0; l < profile->launch_configs.keys.count; l++) {
        uint32_t kernel = wp_launch_config_at(profile, l)->kernel;
        uint32_t entry = entry_of(taking, wp_launch_config_at(profile, l));
        const struct found *found = entry == WP_NONE ? NULL : &taking->found[entry];
        if (!found || (gpu[0] && wp_target_fit(found->target, gpu) <= WP_FITS_OTHER_MODE))
            continue;
        has_versions[kernel] |= best[kernel] && best[kernel]->version != found->version;
        if (best[kernel] && best[kernel]->time_ns >= found->time_ns)
            continue;
        const struct wp_kept_kernel *kept = &profile->kept_kernels.items[entry];
        best[kernel] = found;
        codes[kernel] = profile->kernel_versions[found->version];
        files[kernel] = (struct wp_code_file){kept->path, kept->symbol, found->target, 0};
    }
    profile->kernel_codes = codes;
    profile->code_files = files;
    return note_versions(profile, has_versions, err);
}

/* The packet gave LDS and scratch as they were. Launches whose code is alike become one. */
static struct wp_launch_config with_version(void *user_data, struct wp_launch_config launch)
{
    const struct taking *taking = user_data;
    uint32_t entry = entry_of(taking, &launch);
    launch.kernel_id = entry == WP_NONE ? 0 : taking->found[entry].version + (uint64_t)1;
    if (entry == WP_NONE)
        return launch;
    const struct wp_kernel_code *code = &taking->profile->kernel_versions[launch.kernel_id - 1];
    launch.vgprs = code->vgprs;
    launch.agprs = code->agprs;
    launch.sgprs = code->sgprs;
    launch.wave_size = code->wave_size;
    return launch;
}

static wp_status take(struct taking *taking, struct wp_error *err)
{
    struct wp_profile *profile = taking->profile;
    WP_TRY(drop_repeats(taking, err));
    taking->found = WP_NEW(&taking->arena, struct found, profile->kept_kernels.count);
    WP_TRY_ALLOC(taking->found, err);
    WP_TRY(read_files(taking, err));

    size_t count = taking->versions.keys.count;
    struct wp_kernel_code *versions = WP_NEW(&profile->arena, struct wp_kernel_code, count);
    WP_TRY_ALLOC(versions, err);
    for (size_t v = 0; v < count; v++)
        memcpy(&versions[v], wp_intern_object(&taking->versions, v), sizeof *versions);
    profile->kernel_versions = versions;
    WP_TRY(add_up_times(taking, err));
    WP_TRY(choose_versions(taking, &taking->arena, err));
    WP_TRY(wp_rewrite_launches(profile, with_version, taking, err));
    if (!taking->unread)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_STORED_CODE,
                           "%s is %s, so some kernels' registers are not known; --binary FILE "
                           "gives them.",
                           taking->unread,
                           wp_path_exists(taking->unread)
                               ? "damaged"
                               : "missing: it was not copied along, or the disk was too full");
}

wp_status wp_take_kept_code(struct wp_profile *profile, struct wp_error *err)
{
    struct taking taking = {.profile = profile};
    wp_status status = take(&taking, err);
    wp_id_map_free(&taking.entries);
    wp_intern_free(&taking.versions);
    wp_arena_free(&taking.arena);
    return status;
}
