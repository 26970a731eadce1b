/* Reads the instructions of a run's kernels from their binaries, where those are at hand. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_BINARY_CODE_THAT_RAN_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_BINARY_CODE_THAT_RAN_H

#include "binary/code/code_reader.h"
#include "model/profile.h"

enum wp_why_unread {
    WP_UNREAD_GONE,
    WP_UNREAD_CHANGED,
    WP_UNREAD_UNDECODED,
};

/* A binary whose instructions could not be read. */
struct wp_unread_code {
    const char *path; /* NULL if there is none */
    enum wp_why_unread reason;
    const char *detail; /* of what was not decoded */
};

/* Tells whether a kernel is the user's to change, and has a binary. There must be code files. */
bool wp_has_own_code(const struct wp_profile *profile, uint32_t kernel);

struct wp_code_request {
    const struct wp_profile *profile;
    const uint32_t *kernels; /* each has a binary */
    size_t count;
    wp_code_visitor *visit; /* gets only code that was read, on one thread */
    void *user_data;
};

/*
 * A binary that cannot be read, or that has changed since the run, is no failure: `unread` then
 * tells of the first, with text in the arena. It forks.
 */
wp_status wp_read_code_that_ran(const struct wp_code_request *request, struct wp_arena *arena,
                                struct wp_unread_code *unread, struct wp_error *err);

#endif
