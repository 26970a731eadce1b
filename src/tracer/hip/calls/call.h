/* One call of HIP, from its hook's entry to its records. */
#ifndef WP_TRACER_HIP_CALLS_CALL_H
#define WP_TRACER_HIP_CALLS_CALL_H

#include "store/tracer_record.h"
#include "tracer/core/names.h"
#include "tracer/hip/copies/request.h"

#include <stdbool.h>

enum {
    WP_HIP_SUCCESS = 0
};

enum wp_hip_trait {
    WP_HIP_REPLAYS = 1 << 0,
    WP_HIP_MOVES = 1 << 1,
    WP_HIP_BLOCKS = 1 << 2,    /* it is asked to wait for the device */
    WP_HIP_OBSERVES = 1 << 3,  /* it may wait, or tell the program that work has completed */
    WP_HIP_CAPTURED = 1 << 4,  /* if it succeeds, it has only added to a graph */
    WP_HIP_QUIET = 1 << 5,     /* it has no record and makes no work */
    WP_HIP_NO_STREAM = 1 << 6, /* its work may be in any stream */
    WP_HIP_ALLOCATES = 1 << 7,
    WP_HIP_FREES = 1 << 8,
    WP_HIP_POLLS = 1 << 9, /* it is quiet, but a loop of such calls is a wait */
};

struct wp_hip_call {
    unsigned traits;
    bool null_is_per_thread;
    const void *stream; /* as streams.h has it */
    int status, saved_errno;
    struct wp_trace_call record;
    struct wp_copy_request request; /* if it moves */
    struct wp_trace_memory memory;  /* if it allocates or frees */
};

/*
 * A hook calls these four in order: the second and third just around the real function, and between
 * the others whatever describes the call. The first returns false if the call is not to be traced.
 */
bool wp_hip_call_enter(struct wp_hip_call *call, bool null_is_per_thread);
void wp_hip_call_start(struct wp_hip_call *call);
void wp_hip_call_stop(struct wp_hip_call *call, int status);
void wp_hip_call_leave(struct wp_hip_call *call, struct wp_fixed_name *name);

/* The call puts something into this stream. */
void wp_hip_call_enqueues(struct wp_hip_call *call, const void *stream);

void wp_hip_call_frees(struct wp_hip_call *call, const void *address);
void wp_hip_call_allocated(struct wp_hip_call *call, const void *address, uint64_t bytes,
                           enum wp_trace_memory_kind kind);

#endif
