/* The excerpts of a session's kernels. They take the same needs as its diagnosis. */
#ifndef WP_SESSION_EXCERPTS_H
#define WP_SESSION_EXCERPTS_H

#include "analysis/excerpts/excerpts.h"
#include "session/session.h"

wp_status wp_session_excerpts(struct wp_session *session, struct wp_arena *arena,
                              struct wp_excerpts *excerpts, struct wp_error *err);

#endif
