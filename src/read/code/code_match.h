/* Finds a profile's kernels in binaries, and checks that the code there can be what ran. */
#ifndef WP_READ_CODE_CODE_MATCH_H
#define WP_READ_CODE_CODE_MATCH_H

#include "binary/binary.h"
#include "gpu/target.h"
#include "model/profile.h"
#include "store/kernel_resources.h"

enum wp_match_state {
    WP_MATCH_ABSENT,
    WP_MATCH_CONTRADICTED, /* the kernel is in a binary, but that code cannot be what ran */
    WP_MATCH_AMBIGUOUS,    /* several versions may be what ran, and they differ */
    WP_MATCH_FOUND,
    WP_MATCH_STATES
};

struct wp_code_match {
    enum wp_match_state state;
    enum wp_fit fit;
    struct wp_code_file file; /* without a digest */
    uint32_t candidate;       /* its number in the binary that it was found in */
    struct wp_kernel_code code;
    const char *contradiction; /* a phrase for messages */
    bool is_wanted; /* false for the runtime's kernels, which no file of the program has */
};

struct wp_code_matcher {
    const struct wp_profile *profile;
    const struct wp_hardware *hardware;
    const char *gpu;               /* the target; "" while nothing has told it */
    struct wp_code_match *matches; /* by kernel */

    struct wp_arena arena;
    struct wp_intern keys;  /* the kernels' names without spaces */
    struct wp_intern words; /* the identifiers of their functions */
    uint32_t *kernel_of_key;
    uint32_t *first_launch, *next_launch; /* a linked list of each kernel's launch configs */
};

/* Prepares to match the kernels of a finished profile. Free the matcher even after a failure. */
wp_status wp_matcher_begin(struct wp_code_matcher *matcher, const struct wp_profile *profile,
                           const struct wp_hardware *hardware, struct wp_error *err);
void wp_matcher_free(struct wp_code_matcher *matcher);

/* For a wp_binary_filter whose user_data is a matcher, or begins with one. */
bool wp_matcher_wants_target(void *matcher, const char *target);
/*
 * Matches the binary's kernels. If the GPU is unknown and the binary has one processor, takes
 * that.
 */
wp_status wp_matcher_offer(struct wp_code_matcher *matcher, const struct wp_binary *binary,
                           struct wp_error *err);
/* Counts the wanted kernels in each state. */
void wp_matcher_count(const struct wp_code_matcher *matcher, size_t counts[WP_MATCH_STATES]);
/* Returns a sentence on the contradicted kernels, of which there must be at least one. */
const char *wp_matcher_contradiction(const struct wp_code_matcher *matcher, struct wp_arena *arena);
/* Lists the kernels that were found, for storing. The list lasts as long as the matcher. */
wp_status wp_matcher_list_found(struct wp_code_matcher *matcher, struct wp_stored_kernel **kernels,
                                size_t *count, struct wp_error *err);

#endif
