/* The AMDGPU kernels in a program, a library, an object file, a bundle or a code object. */
#ifndef WP_BINARY_BINARY_H
#define WP_BINARY_BINARY_H

#include "binary/bytes.h"
#include "gpu/kernel_code.h"

struct wp_binary_kernel {
    uint32_t symbol, target;
    struct wp_kernel_code code;
};

/* Where a code object lies, so that its code can be read later. */
struct wp_object_place {
    uint32_t path;
    struct wp_span memory; /* the whole file, which is borrowed, if it was given as memory */
    uint64_t offset, size; /* in the file, or in what its compressed bundle unpacks to */
    uint32_t packings;     /* the compressed bundles around it */
    uint64_t packed_offset, unpacked_size; /* of the outermost */
    bool has_lines;
};

/* Returns the bytes of code that take as long to read as the code object takes to open. */
uint64_t wp_cost_of_opening(const struct wp_object_place *object);

struct wp_kernel_place {
    uint32_t object;     /* the first that has it; WP_NONE if it has only its resources */
    uint32_t code_bytes; /* without the functions that it calls; a guess if no symbol tells */
};

/* Starts out as {0}, and may gather several files. */
struct wp_binary {
    struct wp_intern symbols; /* mangled, and without .kd */
    struct wp_intern targets; /* of all code objects, read or not */
    /* A kernel that several code objects have alike is here once. */
    struct wp_intern kernels;
    WP_ARRAY(struct wp_kernel_place) kernel_places; /* numbered like the kernels */
    WP_ARRAY(struct wp_object_place) objects;       /* those that kernels were taken from */
    struct wp_intern paths;
    size_t object_count;
    struct wp_intern uncompiled; /* what has no registers yet, such as "LLVM bitcode for gfx90a" */
    bool has_spirv, has_cuda;
    bool lacks_contents; /* its section of GPU code was emptied, as in a file of debug symbols */
    size_t fault_count;  /* of parts that could not be read */
    struct wp_error first_fault;
};

/* Limits what is read. Either function may be NULL. */
struct wp_binary_filter {
    bool (*wants_target)(void *user_data, const char *target);
    bool (*has_enough)(void *user_data); /* asked before each part */
    void *user_data;
};

/* Whether the file's first bytes are those of a kind that wp_binary_read takes. */
bool wp_is_binary(const char *path);

/*
 * Adds the kernels of a file. `filter` may be NULL. A file without GPU code is no failure, and nor
 * is one with damaged parts if another part is sound.
 */
wp_status wp_binary_read(struct wp_binary *binary, const char *path,
                         const struct wp_binary_filter *filter, struct wp_error *err);
/* Does as wp_binary_read with bytes that are open already. Messages call them by `path`. */
wp_status wp_binary_read_bytes(struct wp_binary *binary, const char *path, struct wp_bytes bytes,
                               const struct wp_binary_filter *filter, struct wp_error *err);
/* Does as wp_binary_read for some kernels only, which must all have the same path. */
wp_status wp_read_kept_kernels(struct wp_binary *binary, const struct wp_kept_kernel *kernels,
                               size_t count, const struct wp_binary_filter *filter,
                               struct wp_error *err);
/* Adds one kernel, unless the binary has one that is alike. */
wp_status wp_binary_add(struct wp_binary *binary, struct wp_span symbol, const char *target,
                        const struct wp_kernel_code *code, struct wp_error *err);
void wp_binary_free(struct wp_binary *binary);

/* Fails with the likely cause if the binary has no code object. */
wp_status wp_binary_check_code(const struct wp_binary *binary, const char *path,
                               struct wp_error *err);
/* Says in the arena what was left out as damaged. Returns NULL if nothing was. */
const char *wp_binary_damage(const struct wp_binary *binary, struct wp_arena *arena);
/* Lists the first few keys, such as the targets, between commas, in the arena. */
const char *wp_binary_list(const struct wp_intern *names, struct wp_arena *arena);

static inline const struct wp_binary_kernel *wp_binary_kernel(const struct wp_binary *binary,
                                                              size_t kernel)
{
    return wp_intern_object(&binary->kernels, kernel);
}

#endif
