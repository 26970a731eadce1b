#include "collect/kernel_resources.h"

#include <stddef.h>

#include "base/io/directory.h"
#include "base/io/files.h"
#include "binary/code/digest.h"
#include "collect/gpu_choice.h"
#include "collect/process/fingerprint.h"
#include "collect/process/process.h"
#include "names/kernel_library.h"
#include "read/code/code_match.h"
#include "store/kernel_resources.h"

enum {
    MAX_SECONDS = 5 /* kernels that were compiled as the program ran are in none of its files */
};

struct search {
    struct wp_code_matcher matcher;
    const struct wp_intern *files;
    const struct wp_messages *messages;
    double deadline;
};

_Static_assert(offsetof(struct search, matcher) == 0,
               "wp_matcher_wants_target is given the search");

static bool is_late(void *search)
{
    return wp_seconds_now() > ((const struct search *)search)->deadline;
}

static bool wants_none(void *user_data, const char *target)
{
    (void)user_data, (void)target;
    return false;
}

static bool has_code(void *binary)
{
    return ((const struct wp_binary *)binary)->object_count > 0;
}

/* Returns the index of the first file with AMDGPU code, or the number of files. */
static size_t find_code(const struct wp_intern *files)
{
    size_t f = 0;
    for (; f < files->keys.count; f++) {
        struct wp_binary binary = {0};
        struct wp_error ignored; /* a script is no binary */
        (void)wp_binary_read(&binary, wp_intern_text(files, f),
                             &(struct wp_binary_filter){wants_none, has_code, &binary}, &ignored);
        bool is_found = has_code(&binary);
        wp_binary_free(&binary);
        if (is_found)
            break;
    }
    return f;
}

/*
 * Tells whether a kernel is yet to be found. rocBLAS's Tensile kernels do not count, since the
 * runtime loads them from files of their own.
 */
static bool is_any_missing(const struct wp_code_matcher *matcher)
{
    for (size_t k = 0; k < matcher->profile->kernels.keys.count; k++)
        if (matcher->matches[k].is_wanted && matcher->matches[k].state < WP_MATCH_AMBIGUOUS &&
            !wp_starts_with(wp_intern_text(&matcher->profile->kernels, k), "Cijk_"))
            return true;
    return false;
}

/* Notes what code the user's own kernels in this file have, so that it can be trusted later. */
static wp_status take_digests(struct search *search, const struct wp_binary *binary,
                              const char *path, struct wp_error *err)
{
    const struct wp_intern *kernels = &search->matcher.profile->kernels;
    uint64_t *of_object = WP_NEW(&search->matcher.arena, uint64_t, binary->objects.count);
    WP_TRY_ALLOC(of_object, err);
    for (uint32_t k = 0; k < kernels->keys.count && !is_late(search); k++) {
        struct wp_code_match *match = &search->matcher.matches[k];
        if (match->state != WP_MATCH_FOUND || !match->file.path ||
            strcmp(match->file.path, path) != 0 || wp_is_of_library(wp_intern_text(kernels, k)))
            continue;
        uint64_t *digest = &of_object[binary->kernel_places.items[match->candidate].object];
        if (*digest == 0)
            WP_TRY(wp_code_digest(binary, match->candidate, digest, err));
        match->file.digest = *digest;
    }
    return WP_OK;
}

static wp_status search_file(struct search *search, const char *path, struct wp_error *err)
{
    struct wp_binary binary = {0};
    wp_status status = wp_binary_read(
        &binary, path, &(struct wp_binary_filter){wp_matcher_wants_target, is_late, search}, err);
    if (status == WP_OK)
        status = wp_matcher_offer(&search->matcher, &binary, err);
    if (status == WP_OK)
        status = take_digests(search, &binary, path, err);
    wp_binary_free(&binary);
    if (status == WP_OK && is_late(search))
        wp_tell(search->messages, false,
                "The search for the kernels' exact registers ended after %d s, in %s; --binary "
                "FILE adds them later.",
                MAX_SECONDS, path);
    /* Other failures are expected: the files include scripts, and libraries that are gone. */
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

static wp_status store(const struct wp_folder *folder, struct search *search, size_t first,
                       struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_intern *files = search->files;
    size_t counts[WP_MATCH_STATES];
    const char *path;
    for (size_t f = first;
         f < files->keys.count && is_any_missing(&search->matcher) && !is_late(search); f++)
        WP_TRY(search_file(search, wp_intern_text(files, f), err));
    wp_matcher_count(&search->matcher, counts);
    if (counts[WP_MATCH_CONTRADICTED] > 0) {
        const char *contradiction = wp_matcher_contradiction(&search->matcher, arena);
        WP_TRY(wp_arena_status(arena, err));
        wp_tell(search->messages, true,
                "The program's files do not agree with its trace: %s. The trace's figures stand "
                "where they differ.",
                contradiction);
    }
    if (counts[WP_MATCH_FOUND] == 0)
        return WP_OK;
    WP_TRY(wp_folder_claim(folder, WP_KERNEL_RESOURCES_NAME, &path, err));
    struct wp_stored_kernel *kernels;
    size_t kernel_count;
    WP_TRY(wp_matcher_list_found(&search->matcher, &kernels, &kernel_count, err));
    struct wp_buffer text = {0};
    wp_add_kernel_resources(&text, kernels, kernel_count);
    wp_status status = path ? wp_replace_file(path, &text, err) : WP_OK;
    wp_buffer_free(&text);
    return status;
}

static wp_status keep(const struct wp_run_reader *reader, const struct wp_manifest *manifest,
                      const struct wp_intern *program_files, const struct wp_messages *messages,
                      struct wp_arena *arena, struct wp_error *err)
{
    const char *path = wp_arena_format(arena, "%s/" WP_KERNEL_RESOURCES_NAME, reader->folder->top);
    WP_TRY(wp_arena_status(arena, err));
    if (wp_path_exists(path) || manifest->runs.count == 0)
        return WP_OK;
    size_t first = find_code(program_files);
    if (first == program_files->keys.count)
        return WP_OK;
    const char *changed;
    WP_TRY(wp_find_changed_file(manifest, &(struct wp_intern){0}, arena, &changed, err));
    if (changed && wp_is_binary(changed))
        return wp_fail(err, WP_ERR_IO, "%.500s changed while the program ran", changed);
    struct wp_profile *trace = NULL;
    /* The first run has every kernel, but a rank's own has only that rank's. */
    WP_TRY(
        wp_read_run(reader, manifest->job ? NULL : manifest->runs.items->name, NULL, &trace, err));
    /* Our HIP tracer has kept the very code that ran. */
    if (!trace || wp_system_is_foreign(&trace->system) || trace->kept_kernels.count > 0) {
        wp_profile_free(trace);
        return WP_OK;
    }
    struct search search = {
        .files = program_files, .messages = messages, .deadline = wp_seconds_now() + MAX_SECONDS};
    wp_status status = wp_matcher_begin(&search.matcher, trace, reader->hardware, err);
    const char *expected = wp_gpu_fact(manifest, "gpu_arch");
    search.matcher.gpu = search.matcher.gpu[0] ? search.matcher.gpu : expected;
    if (status == WP_OK)
        status = store(reader->folder, &search, first, arena, err);
    wp_matcher_free(&search.matcher);
    wp_profile_free(trace);
    return status;
}

void wp_keep_kernel_resources(const struct wp_run_reader *reader,
                              const struct wp_manifest *manifest,
                              const struct wp_intern *program_files,
                              const struct wp_messages *messages, struct wp_arena *arena)
{
    struct wp_error err;
    if (keep(reader, manifest, program_files, messages, arena, &err) != WP_OK)
        wp_tell(messages, true, "The kernels' exact registers were not kept: %s.", err.message);
}
