/* What a user is told when a profile does not fit into memory. */
#ifndef WP_SESSION_OUT_OF_MEMORY_H
#define WP_SESSION_OUT_OF_MEMORY_H

#include "session/settings.h"

/* Completes the message of a WP_ERR_MEMORY with the input and the options that help. Allocates
 * nothing. */
void wp_explain_lack_of_memory(const struct wp_input *input, struct wp_error *err);

#endif
