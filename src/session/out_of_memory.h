/* What a user is told when a profile does not fit into memory. */
#ifndef WP_SESSION_OUT_OF_MEMORY_H
#define WP_SESSION_OUT_OF_MEMORY_H

#include "read/sink/narrowing_facts.h"
#include "session/session.h"

/* Starts the facts of the session's input anew, if it has any, with what the session asks for. */
void wp_begin_narrowing_facts(const struct wp_session *session);

/*
 * Completes the message of a WP_ERR_MEMORY with the input and the options that help. Allocates
 * nothing.
 */
void wp_explain_lack_of_memory(struct wp_narrowing_facts *facts, struct wp_error *err);

#endif
