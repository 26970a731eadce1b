/*
 * What a trace says of the collective that a kernel belongs to. That may stand on the kernel, on
 * the operators around its launch, in their shapes, or on a call of RCCL.
 */
#ifndef WP_ANALYSIS_COLLECTIVES_RECORDED_H
#define WP_ANALYSIS_COLLECTIVES_RECORDED_H

#include "analysis/collectives/kinds.h"
#include "model/profile.h"

/* The attributes that a profile should be read with. */
#define WP_REQUEST_COLLECTIVES                                                              \
    (WP_REQUEST(WP_KEY_COLLECTIVE) | WP_REQUEST(WP_KEY_COLLECTIVE_IN_ELEMENTS) |            \
     WP_REQUEST(WP_KEY_COLLECTIVE_OUT_ELEMENTS) | WP_REQUEST(WP_KEY_COLLECTIVE_DTYPE) |     \
     WP_REQUEST(WP_KEY_COLLECTIVE_GROUP) | WP_REQUEST(WP_KEY_COLLECTIVE_GROUP_ROLE) |       \
     WP_REQUEST(WP_KEY_COLLECTIVE_GROUP_RANKS) | WP_REQUEST(WP_KEY_COLLECTIVE_GROUP_SIZE) | \
     WP_REQUEST(WP_KEY_COLLECTIVE_NUMBER) | WP_REQUEST(WP_KEY_COLLECTIVE_PEER) |            \
     WP_REQUEST(WP_KEY_COMMUNICATOR) | WP_REQUEST(WP_KEY_INPUT_DIMS) |                      \
     WP_REQUEST(WP_KEY_INPUT_TYPES))

/* The end of a pair that has the number of the rank itself, as the trace names only its peer. */
enum wp_own_end {
    WP_OWN_NO_END,
    WP_OWN_SENDER,
    WP_OWN_RECEIVER,
    WP_OWN_ENDS
};

/* A group as one rank knows it. What was not recorded is NULL or WP_NONE. */
struct wp_group_facts {
    const char *name, *role; /* such as "3" and "TENSOR_MODEL_PARALLEL_GROUP" */
    const char *ranks;       /* a list, whose middle PyTorch leaves out if it is long */
    uint32_t size;
    uint32_t stream;           /* of its first kernel */
    uint32_t sender, receiver; /* for a pair within the group */
    enum wp_own_end own_end;
};

struct wp_collective_arguments {
    enum wp_collective_kind kind;
    double bytes;     /* or NaN */
    bool is_per_rank; /* the bytes are for each rank of the group */
    struct wp_group_facts group;
    const char *communicator; /* means something only within a process; or NULL */
    int64_t number;           /* its place among the group's collectives, or -1 */
    uint64_t step;            /* a hash of the marked step's name, or 0 */
    uint64_t owner;           /* is equal for the kernels of one collective; 0 if not known */
};

/* A call of RCCL that launches a collective: one by itself, or the end of a group of calls. */
struct wp_rccl_call {
    const struct wp_call *call;
    uint32_t rank;
    struct wp_collective_arguments arguments;
};

/* The first two tensors of an operator. */
struct wp_tensor_sizes {
    double bytes[2];
    uint8_t count;
    bool is_parsed;
};

struct wp_argument_finder {
    const struct wp_profile *profile;
    struct wp_arena *arena;
    struct wp_tensor_sizes *sizes;              /* by set of attributes */
    uint8_t *kinds_of_names, *kinds_of_kernels; /* one more than the kind; 0 until asked for */
    WP_ARRAY(struct wp_rccl_call) rccl_calls;   /* by rank, thread and start */
};

/* The finder lives in the arena, which fails if a later question runs out of memory. */
wp_status wp_argument_finder(const struct wp_profile *profile, struct wp_arena *arena,
                             struct wp_argument_finder *finder, struct wp_error *err);

/* Returns the index of the first of `rccl_calls` whose rank has at least this number. */
size_t wp_first_rccl_call(const struct wp_argument_finder *finder, uint32_t rank);

/* The dispatch must be one of communication. The texts are the profile's. */
struct wp_collective_arguments wp_collective_of(struct wp_argument_finder *finder, size_t dispatch);

/* Tells whether a scope of this name may be one of those that a collective's facts come from. */
bool wp_may_tell_of_collective(struct wp_span scope);

#endif
