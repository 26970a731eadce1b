#include "collect/collectors/search.h"

#include <stdlib.h>

#include "base/io/directory.h"
#include "collect/collectors/collector_detect.h"
#include "collect/collectors/table.h"
#include "collect/collectors/tracers/choice.h"
#include "collect/process/command.h"
#include "gpu/probe.h"

struct search {
    struct wp_arena *arena;
    const char *chosen_root; /* ROCM_PATH, or NULL */
    wp_strings usual_roots;  /* under /opt */
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static wp_status add_root(struct search *search, const char *path, struct wp_error *err)
{
    if (wp_path_is_directory(path))
        WP_TRY_ALLOC(WP_ARENA_PUSH(search->arena, &search->usual_roots, path), err);
    return WP_OK;
}

/* Adds each entry whose name is `stem` and a version, the newest first. */
static wp_status add_versions(struct search *search, const char *directory, const char *stem,
                              struct wp_error *err)
{
    struct wp_directory list;
    wp_status status = wp_directory_list(directory, search->arena, &list, err);
    if (status != WP_OK)
        return status == WP_ERR_MEMORY ? status : WP_OK;
    /* The list is sorted with its numbers as numbers. */
    for (size_t i = list.count; i-- > 0;) {
        const struct wp_directory_entry *entry = &list.entries[i];
        struct wp_span rest = wp_span_of(entry->name);
        if (wp_span_take_prefix(&rest, stem) && wp_is_digit(rest.data[0]))
            WP_TRY(add_root(search, entry->path, err));
    }
    return WP_OK;
}

/* The packages that followed ROCm 7.2 install into /opt/rocm/core-VERSION. */
static wp_status find_usual_roots(struct search *search, struct wp_error *err)
{
    const char *opt = wp_arena_format(search->arena, "%s/opt", wp_sysroot());
    const char *plain = wp_arena_format(search->arena, "%s/rocm", opt);
    WP_TRY(add_root(search, plain, err));
    WP_TRY(add_root(search, wp_arena_format(search->arena, "%s/core", plain), err));
    WP_TRY(add_versions(search, plain, "core-", err));
    return add_versions(search, opt, "rocm-", err);
}

static wp_status find_under(struct search *search, const char *root, const char *name,
                            const char **path, struct wp_error *err)
{
    return wp_find_program(wp_arena_format(search->arena, "%s/bin/%s", root, name), search->arena,
                           path, err);
}

/* Looks for a program under ROCM_PATH, on PATH, and under the usual roots, in that order. */
static wp_status find_program(struct search *search, const char *name, const char **path,
                              struct wp_error *err)
{

    if (search->chosen_root)
        WP_TRY(find_under(search, search->chosen_root, name, path, err));
    if (!*path)
        WP_TRY(wp_find_program(name, search->arena, path, err));
    for (size_t i = 0; !*path && i < search->usual_roots.count; i++)
        WP_TRY(find_under(search, search->usual_roots.items[i], name, path, err));
    return WP_OK;
}

/* Finds the program that --collector or ROCPROF names. `known` is NULL if the table lacks it. */
static wp_status find_named(struct search *search, const char *named,
                            const struct wp_collector *known, bool is_option, const char **path,
                            struct wp_error *err)
{
    const char *by = is_option ? "--collector" : "ROCPROF";
    WP_TRY(known ? find_program(search, known->name, path, err)
                 : wp_find_program(named, search->arena, path, err));
    if (*path)
        return WP_OK;
    if (known)
        return wp_fail(err, WP_ERR_IO,
                       "%s asks for %s, which is not under ROCM_PATH, on PATH or under /opt/rocm*",
                       by, known->name);
    if (strchr(named, '/'))
        return wp_fail(err, WP_ERR_IO, "%s asks for %.500s, which %s", by, named,
                       wp_path_exists(named) ? "is not an executable file" : "does not exist");
    return wp_fail(
        err, is_option ? WP_ERR_USAGE : WP_ERR_IO,
        "%s takes rocprofv3, rocprofv2, rocprof, the path of one, hip or opencl, not \"%.60s\"", by,
        named);
}

static wp_status find_collector(struct search *search, const char *option,
                                struct wp_installation *installation, struct wp_error *err)
{
    const char *named = option ? option : variable("ROCPROF");
    const struct wp_collector *known = named ? wp_collector_named(named) : NULL;
    installation->is_named = named != NULL;
    if (known && known->library)
        return wp_take_tracer(known, search->arena, installation, err);
    if (named)
        WP_TRY(find_named(search, named, known, option != NULL, &installation->path, err));
    for (size_t i = 0; !installation->path && wp_collectors[i]; i++)
        if (!wp_collectors[i]->library)
            WP_TRY(find_program(search, wp_collectors[i]->name, &installation->path, err));
    return installation->path ? wp_detect_collector(search->arena, installation, err) : WP_OK;
}

static const char *version_under(struct wp_arena *arena, const char *root)
{
    static const char *const endings[] = {
        "", "-dev", "-hip-libraries", "-hiprt", "-hiprt-devel", "-hip-sdk", "-libs", "-utils"};
    const char *version = "";
    for (size_t i = 0; !version[0] && i < WP_COUNT(endings); i++)
        version = wp_version_in(
            arena, wp_span_of(wp_read_small_file(arena, "%s/.info/version%s", root, endings[i])));
    return version;
}

static bool take_root(struct wp_arena *arena, const char *root,
                      struct wp_installation *installation)
{
    const char *version = version_under(arena, root);
    if (version[0]) {
        installation->rocm_path = root;
        installation->rocm_version = version;
    }
    return version[0] != '\0';
}

/* Returns the directory above the collector's, or the wheel that a script of pip's starts it from.
 */
static const char *root_around(struct wp_arena *arena, const char *collector)
{
    const char *prefix = wp_parent_directory(arena, wp_parent_directory(arena, collector));
    const char *wheel =
        strstr(wp_read_small_file(arena, "%s", collector), "rocm_sdk_core._cli")
            ? wp_first_match(arena, wp_span_of(prefix), "lib*/python3*/*-packages/" WP_ROCM_WHEEL)
            : NULL;
    return wheel ? wheel : prefix;
}

static bool is_same_release(const char *a, const char *b)
{
    size_t size = strspn(a, "0123456789");
    size += a[size] == '.' ? 1 + strspn(a + size + 1, "0123456789") : 0;
    return strncmp(a, b, size) == 0 && !wp_is_digit(b[size]);
}

/* Finds ROCm. Where several are installed, the one that counts is the collector's own. */
static void find_rocm(struct search *search, struct wp_installation *installation)
{
    struct wp_arena *arena = search->arena;
    const char *told = installation->rocm_version;
    if (installation->path) {
        const char *paths[] = {wp_resolve_path(arena, installation->path), installation->path};
        for (size_t i = 0; i < WP_COUNT(paths); i++)
            if (take_root(arena, root_around(arena, paths[i]), installation))
                return;
    }
    if (search->chosen_root && wp_path_is_directory(search->chosen_root)) {
        installation->rocm_path = wp_arena_format(arena, "%s", search->chosen_root);
        (void)take_root(arena, installation->rocm_path, installation);
    } else if (search->usual_roots.count > 0) {
        installation->rocm_path = search->usual_roots.items[0];
        for (size_t i = 0; i < search->usual_roots.count; i++)
            if (take_root(arena, search->usual_roots.items[i], installation))
                break;
    }
    /* A collector that tells of another release does not belong to the ROCm that was found. */
    if (told[0] && !is_same_release(told, installation->rocm_version)) {
        installation->rocm_path = "";
        installation->rocm_version = told;
    }
}

/*
 * Looks only around the collector itself. A wrapper may start any ROCm, and the stock of another
 * one would be worse than none.
 */
static wp_status find_stock(struct wp_arena *arena, struct wp_installation *installation,
                            struct wp_error *err)
{
    const struct wp_collector *collector = installation->collector;
    if (!collector || !collector->find_stock)
        return WP_OK;
    const char *root = root_around(arena, wp_resolve_path(arena, installation->path));
    return collector->find_stock(root, arena, &installation->stock, err);
}

wp_status wp_find_installation(const char *named, struct wp_arena *arena,
                               struct wp_installation *installation, struct wp_error *err)
{
    struct search search = {.arena = arena, .chosen_root = variable("ROCM_PATH")};
    *installation = (struct wp_installation){
        .rocm_path = "", .rocm_version = "", .name = "", .version = "", .help = ""};
    wp_status status = find_usual_roots(&search, err);
    if (status == WP_OK)
        status = find_collector(&search, named, installation, err);
    if (status != WP_OK && status != WP_ERR_MEMORY && status != WP_ERR_USAGE)
        installation->failure = wp_arena_format(arena, "%s", err->message);
    find_rocm(&search, installation);
    if (status == WP_OK)
        status = find_stock(arena, installation, err);
    return arena->failed ? wp_fail_memory(err) : status;
}
