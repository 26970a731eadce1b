/* The file in which a collected profile keeps the compiler's figures of its kernels. */
#ifndef WP_READ_STORED_CODE_H
#define WP_READ_STORED_CODE_H

#include "base/buffer.h"
#include "read/code_match.h"

#define WP_STORED_CODE_NAME "kernel_resources.json"

/* Those that were found. */
void wp_add_stored_code(struct wp_buffer *out, const struct wp_code_matcher *matcher);
/* Adds them as if they came from a binary. */
wp_status wp_read_stored_code(const char *path, struct wp_binary *binary, struct wp_error *err);

#endif
