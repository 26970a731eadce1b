/* Tells which GPU runtimes a program's files show that it uses. */
#ifndef WP_COLLECT_PROCESS_RUNTIMES_H
#define WP_COLLECT_PROCESS_RUNTIMES_H

#include "base/buffer.h"
#include "base/intern.h"

#define WP_HSA_LIBRARY "libhsa-runtime64.so"

enum wp_runtime {
    WP_USES_HIP = 1,
    WP_USES_OPENCL = 2,
    WP_USES_HSA = 4, /* by itself: MPI and other libraries bring that runtime along unused */
};

/* Returns a set of enum wp_runtime. `files` are the paths of the program's known libraries. */
unsigned wp_runtimes_of(const char *program, const struct wp_intern *files);

/* Returns the first of the files whose name begins in this way, or NULL. */
const char *wp_library_among(const struct wp_intern *files, const char *name);

/*
 * Adds the names, each ended by a 0, of an ELF file's sections, of its dynamic symbols, and of the
 * libraries that it needs, installed or not. A script adds nothing, and neither does a damaged
 * file.
 */
void wp_add_linked_names(const char *path, struct wp_buffer *names);

#endif
