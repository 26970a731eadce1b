#include "analysis/diagnosis/rules/binary/code_that_ran.h"

#include "analysis/diagnosis/rule_context.h"
#include "base/io/directory.h"
#include "binary/code/digest.h"

/* The kernels of one file. */
struct reading {
    const struct wp_code_request *request;
    struct wp_arena *arena;
    struct wp_unread_code *unread;
    const char *path;
    size_t *chosen;      /* their places in the request */
    uint32_t *in_binary; /* and their numbers in the binary */
    size_t count;
};

bool wp_has_own_code(const struct wp_profile *profile, uint32_t kernel)
{
    return profile->code_files[kernel].path && wp_is_tunable_kernel(profile, kernel) &&
           !wp_is_library_kernel(profile, kernel) && !wp_ran_on_other_gpu(profile, kernel);
}

static const struct wp_code_file *file_of(const struct reading *reading, size_t index)
{
    return &reading->request->profile->code_files[reading->request->kernels[index]];
}

/* Only the first reason is kept, which is that of the hottest kernel's file. */
static void leave_unread(const struct reading *reading, enum wp_why_unread reason,
                         const char *detail)
{
    if (!reading->unread->path)
        *reading->unread = (struct wp_unread_code){
            reading->path, reason,
            detail ? wp_arena_text(reading->arena, wp_span_of(detail)) : NULL};
}

static bool wants_target(void *user_data, const char *target)
{
    const struct reading *reading = user_data;
    for (size_t i = 0; i < reading->count; i++)
        if (strcmp(file_of(reading, reading->chosen[i])->target, target) == 0)
            return true;
    return false;
}

/* Returns the binary's kernel that has the symbol, target and resources of one that ran. */
static uint32_t find_kernel(const struct wp_binary *binary, const struct wp_profile *profile,
                            uint32_t kernel)
{
    const struct wp_code_file *file = &profile->code_files[kernel];
    struct wp_binary_kernel wanted = {wp_intern_find(&binary->symbols, wp_span_of(file->symbol)),
                                      wp_intern_find(&binary->targets, wp_span_of(file->target)),
                                      *wp_code_of(profile, kernel)};
    return wp_intern_find(&binary->kernels, WP_BYTES_OF(wanted));
}

/* Keeps the kernels whose code is still the one that ran. */
static wp_status keep_unchanged(struct reading *reading, const struct wp_binary *binary,
                                struct wp_error *err)
{
    const struct wp_profile *profile = reading->request->profile;
    size_t kept = 0;
    for (size_t i = 0; i < reading->count; i++) {
        uint32_t kernel = reading->request->kernels[reading->chosen[i]];
        uint32_t found = find_kernel(binary, profile, kernel);
        uint64_t digest = 0;
        if (found != WP_NONE && profile->code_files[kernel].digest)
            WP_TRY(wp_code_digest(binary, found, &digest, err));
        if (found == WP_NONE || digest != profile->code_files[kernel].digest) {
            leave_unread(reading, WP_UNREAD_CHANGED, NULL);
            continue;
        }
        reading->chosen[kept] = reading->chosen[i];
        reading->in_binary[kept++] = found;
    }
    reading->count = kept;
    return WP_OK;
}

static wp_status visit(void *user_data, size_t worker, size_t index,
                       const struct wp_listing *listing, const struct wp_code_result *result,
                       struct wp_error *err)
{
    const struct reading *reading = user_data;
    if (result->outcome == WP_CODE_READ)
        return reading->request->visit(reading->request->user_data, worker, reading->chosen[index],
                                       listing, result, err);
    leave_unread(reading, WP_UNREAD_UNDECODED, result->why);
    return WP_OK;
}

static wp_status read_file(struct reading *reading, struct wp_binary *binary, struct wp_error *err)
{
    if (!wp_path_is_file(reading->path)) {
        leave_unread(reading, WP_UNREAD_GONE, NULL);
        return WP_OK;
    }
    WP_TRY(wp_binary_read(binary, reading->path,
                          &(struct wp_binary_filter){wants_target, NULL, reading}, err));
    WP_TRY(keep_unchanged(reading, binary, err));
    return wp_read_kernels(binary, reading->in_binary, reading->count, 1, visit, reading, err);
}

wp_status wp_read_code_that_ran(const struct wp_code_request *request, struct wp_arena *arena,
                                struct wp_unread_code *unread, struct wp_error *err)
{
    struct reading reading = {request, arena, unread,
                              .chosen = WP_NEW(arena, size_t, request->count),
                              .in_binary = WP_NEW(arena, uint32_t, request->count)};
    bool *is_done = WP_NEW(arena, bool, request->count);
    WP_TRY_ALLOC(reading.chosen && reading.in_binary && is_done, err);
    for (size_t first = 0; first < request->count; first++) {
        if (is_done[first])
            continue;
        reading.path = file_of(&reading, first)->path;
        reading.count = 0;
        for (size_t i = first; i < request->count; i++) {
            if (strcmp(file_of(&reading, i)->path, reading.path) != 0)
                continue;
            is_done[i] = true;
            reading.chosen[reading.count++] = i;
        }
        struct wp_binary binary = {0};
        wp_status status = read_file(&reading, &binary, err);
        wp_binary_free(&binary);
        if (status == WP_ERR_MEMORY)
            return status;
        if (status != WP_OK)
            leave_unread(&reading, WP_UNREAD_UNDECODED, err->message);
    }
    return WP_OK;
}
