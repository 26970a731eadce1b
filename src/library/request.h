/* One call for a table or a document: its options, and the sessions that it borrows from handles.
 */
#ifndef WP_LIBRARY_REQUEST_H
#define WP_LIBRARY_REQUEST_H

#include "library/handle.h"
#include "show/showing.h"

/* What a request is for. */
struct wp_purpose {
    const char *name;      /* of the command */
    const char *options;   /* the names of those that it takes, with spaces between them */
    const char *formats;   /* the words of its option "format", as in "text|json" */
    enum wp_format format; /* where none is given */
    bool groups_operators; /* "by" is about operators, and not about kernels */
};

/* Starts out as {0}, and must not move once it has started. */
struct wp_library_request {
    struct wp_showing showing;
    struct wp_document doc;
    struct wp_style style;
    struct wp_presentation presentation;
    struct wp_arena arena;

    bool may_lack_steps; /* they only fill a column, which is not worth reading all for */

    struct waveprof *handles[WP_SIDES];
    size_t handle_count;
    struct wp_session sessions[WP_SIDES];
    struct wp_session *lenders[WP_SIDES]; /* NULL for a session that is the request's own */
};

/*
 * Sets a request up for open handles; `second` is NULL but for a diff. It borrows the options, and
 * leaves its errors in `first`. End it even after a failure.
 */
wp_status wp_start_request(struct wp_library_request *request, const struct wp_purpose *purpose,
                           struct waveprof *first, struct waveprof *second,
                           const char *const *options);
void wp_end_request(struct wp_library_request *request);

#endif
