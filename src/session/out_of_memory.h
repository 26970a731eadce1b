/* What a user is told when a profile does not fit into memory. */
#ifndef WP_SESSION_OUT_OF_MEMORY_H
#define WP_SESSION_OUT_OF_MEMORY_H

#include "base/error.h"
#include "read/sink/narrowing_facts.h"

/*
 * Completes the message of a WP_ERR_MEMORY with the input and the options that help. Allocates
 * nothing.
 */
void wp_explain_lack_of_memory(struct wp_narrowing_facts *facts, struct wp_error *err);

#endif
