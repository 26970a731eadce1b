/* The files of code objects in the trace directory, which all processes of a run share. */
#ifndef WP_TRACER_HIP_CODE_CODE_FILES_H
#define WP_TRACER_HIP_CODE_CODE_FILES_H

#include "tracer/hip/code/digest.h"

#include <stdbool.h>
#include <sys/types.h>

/* Where some bytes begin in a file. The path is NULL for none, and else must be freed. */
struct wp_file_position {
    char *path;
    off_t offset;
};

bool wp_code_file_exists(const struct wp_content_name *name);

/*
 * A file is first a draft, under a hidden name of this process's own. These two return that path,
 * which must be freed; or NULL if it would leave the records too little of the disk, or failed. A
 * copy fails too if the bytes are no longer those of the name.
 */
char *wp_code_draft_write(const char *bytes, size_t size);
char *wp_code_draft_copy(struct wp_file_position from, size_t size,
                         const struct wp_content_name *name);

/* Gives a draft its name in one step, or else removes it. */
bool wp_code_draft_publish(const char *draft, const struct wp_content_name *name);

/* Finds the file that some memory is a mapping of, if it is likely to last. */
struct wp_file_position wp_position_of_mapped(const char *bytes, size_t size);

#endif
