/* The events of a trace other than dispatches: host calls, scopes, copies and allocations. */
#ifndef WP_MODEL_ACTIVITY_H
#define WP_MODEL_ACTIVITY_H

#include "base/intern.h"
#include "model/dispatches.h"

#define WP_NO_BYTES UINT64_MAX

/* A thread on the host. The ids serve only to tell threads apart. */
struct wp_thread {
    uint64_t process, thread;
    uint64_t rank;
};

enum wp_call_kind {
    WP_CALL_OTHER,
    WP_CALL_LAUNCH,
    WP_CALL_GRAPH_LAUNCH,
    WP_CALL_BEGIN_CAPTURE,
    WP_CALL_END_CAPTURE,
    WP_CALL_WAIT,
    WP_CALL_LIBRARY, /* a call of a library such as RCCL, which makes runtime calls of their own */
};

/* A call of a runtime on the host. */
struct wp_call {
    int64_t start_ns, end_ns;
    uint32_t name, thread;
    uint32_t range_stack;     /* the scopes that were open when it was made, or WP_NONE */
    uint32_t scope;           /* the innermost of those scopes, or WP_NONE */
    uint32_t attributes;      /* a set in the profile's table */
    uint8_t kind;             /* an enum wp_call_kind */
    bool is_nested : 1;       /* made by another call, which gets the credit for its work */
    bool has_work : 1;        /* a kernel or a copy is linked to it */
    bool is_captured : 1;     /* a launch that only added a node to a graph */
    bool is_missing_work : 1; /* a launch that was not captured, and no kernel can be its */
    bool has_failed : 1;      /* it did nothing, and so has no kind; only our HIP tracer tells */
    /* Where events were dropped while reading: it stands for so many GPU events of its step. */
    uint16_t work_of_step;
};

static inline bool wp_is_launch(const struct wp_call *call)
{
    return call->kind == WP_CALL_LAUNCH || call->kind == WP_CALL_GRAPH_LAUNCH;
}

enum wp_scope_kind {
    WP_SCOPE_RANGE,         /* a marker range of ROCTx, NVTX or PyTorch, on one thread */
    WP_SCOPE_PROCESS_RANGE, /* a marker range that holds for all threads of its process */
    WP_SCOPE_OPERATOR,      /* an operator of PyTorch */
    WP_SCOPE_KINDS,
};

/* One instance of a range or an operator: an interval on the host that calls are made in. */
struct wp_scope {
    int64_t start_ns, end_ns;
    uint32_t name, thread;
    uint32_t kind;        /* an enum wp_scope_kind */
    uint32_t range_stack; /* the scopes that were open when it began, itself included; or WP_NONE */
    uint32_t outer;       /* the innermost scope that it began in, or WP_NONE */
    uint32_t attributes;  /* a set in the profile's table */
};

/*
 * The names of the scopes that are open at some moment: the innermost, and the stack around it.
 * Stacks are interned, so all instances of an operator inside equal names share one. They serve to
 * add up by name; an event's `scope` leads to the instance.
 */
struct wp_range_stack {
    uint32_t outer; /* a lower number, or WP_NONE */
    uint32_t name;
    uint32_t kind; /* as wp_stack_kind gives it */
};

/* In a range stack, a range of the whole process is a range like any other. */
static inline enum wp_scope_kind wp_stack_kind(const struct wp_scope *scope)
{
    return scope->kind == WP_SCOPE_PROCESS_RANGE ? WP_SCOPE_RANGE : (enum wp_scope_kind)scope->kind;
}

/*
 * One call of a Python function or of a module. Frames are no scopes: they are many more, and
 * nothing is linked to them. Their times say how they nest.
 */
struct wp_python_frame {
    int64_t start_ns, end_ns;
    uint32_t name; /* among the frames' names; like "net.py(12): forward" or "nn.Module: Net_0" */
    uint32_t thread;
};

enum wp_copy_kind {
    WP_COPY_OTHER,
    WP_COPY_TO_DEVICE,
    WP_COPY_TO_HOST,
    WP_COPY_ON_DEVICE,
    WP_COPY_ON_HOST,
    WP_COPY_PEER,
    WP_COPY_FILL,
    WP_COPY_MAP, /* OpenCL's mapping moves bytes only if the device has its own memory */
    WP_COPY_UNMAP,
    WP_COPY_KINDS,
};

struct wp_copy {
    int64_t start_ns, end_ns;
    uint64_t bytes; /* or WP_NO_BYTES */
    uint32_t kind, queue;
    uint32_t call, range_stack, scope; /* as in struct wp_dispatches */
    uint32_t attributes;               /* a set in the profile's table */
    bool is_pinned;                    /* its host memory is known to be pinned */
};

struct wp_allocation {
    int64_t start_ns, end_ns;
    uint64_t bytes;      /* or WP_NO_BYTES */
    uint32_t attributes; /* a set in the profile's table */
    uint32_t rank;
    bool is_scratch;
};

/* PyTorch's caching allocator has handed out or taken back a block of a GPU, or has failed to. */
struct wp_memory_event {
    int64_t time_ns;
    /* Afterwards: what tensors hold, and what the allocator holds for them and in its cache. */
    uint64_t allocated_bytes, reserved_bytes;
    uint64_t refused_bytes; /* of a request that failed for good; else 0 */
    uint32_t thread, gpu;
};

_Static_assert(offsetof(struct wp_call, start_ns) == 0 && offsetof(struct wp_scope, start_ns) == 0,
               "wp_order_of sorts events by their first member");
_Static_assert(sizeof(struct wp_thread) == 24 && sizeof(struct wp_range_stack) == 12,
               "interned structs must have no padding");

/* The time in which kernels must have run that were not recorded. */
struct wp_unrecorded_interval {
    int64_t start_ns, end_ns;
    uint32_t call; /* the launch of their graph, or WP_NONE */
    uint32_t queue;
};

/* A row of a file of statistics. */
struct wp_summary_row {
    struct wp_totals totals;
    uint32_t subject; /* the name of a call, or the kind of a copy */
    uint32_t rank;
};

/* Starts out as {0}. Events are grouped by rank, and otherwise in no order. */
struct wp_activity {
    struct wp_intern names; /* of calls, ranges and operators */
    struct wp_intern frame_names, threads, range_stacks;
    WP_ARRAY(struct wp_call) calls;
    WP_ARRAY(struct wp_scope) scopes;
    WP_ARRAY(struct wp_python_frame) frames; /* only with WP_REQUEST_FRAMES */
    WP_ARRAY(struct wp_copy) copies;
    WP_ARRAY(struct wp_allocation) allocations;
    WP_ARRAY(struct wp_memory_event) memory_events; /* only with WP_REQUEST_MEMORY */
    WP_ARRAY(struct wp_unrecorded_interval) unrecorded_intervals;
    WP_ARRAY(struct wp_summary_row) call_summaries, copy_summaries;
};

void wp_activity_free(struct wp_activity *activity);
/* Counts the events of all kinds, which tells whether reading a file added any. */
size_t wp_activity_count(const struct wp_activity *activity);

static inline const struct wp_range_stack *wp_range_stack_at(const struct wp_activity *activity,
                                                             uint32_t range_stack)
{
    return wp_intern_object(&activity->range_stacks, range_stack);
}

/* Marks the names that ranges have, and not only operators or calls. */
void wp_mark_range_names(const struct wp_activity *activity, bool *is_range);

/* Gives each range stack the name of its innermost scope of this kind, or WP_NONE. */
void wp_innermost_names(const struct wp_activity *activity, enum wp_scope_kind kind,
                        uint32_t *names);

static inline uint32_t wp_rank_of_thread(const struct wp_activity *activity, uint32_t thread)
{
    return (uint32_t)((const struct wp_thread *)wp_intern_object(&activity->threads, thread))->rank;
}

/* Classifies a call by its name. */
enum wp_call_kind wp_call_kind_of(struct wp_span name);
/* Classifies a copy by any profiler's name for it. Returns WP_COPY_KINDS for another name. */
enum wp_copy_kind wp_copy_kind_of(struct wp_span name);

/* The names of the HIP runtime's own kernels begin with this. */
#define WP_RUNTIME_KERNEL_PREFIX "__amd_rocclr_"

enum wp_kernel_kind {
    WP_KERNEL_COMPUTE,
    WP_KERNEL_COMMUNICATION, /* a collective between GPUs */
    WP_KERNEL_COPY,          /* a copy that the runtime does with a kernel */
    WP_KERNEL_FILL,
};

/* Tells the runtime's copies and fills from the rest, among which read/roles.h finds communication.
 */
enum wp_kernel_kind wp_kernel_kind_of(const char *name);
/* Returns whether a kernel's name suggests a matrix product or attention. */
bool wp_is_named_for_matrices(const char *name);

#endif
