/*
 * The file that the tracer writes, one for each process. docs/tracer-records.md is the format, and
 * every later release must read what this one writes. All numbers are little-endian.
 */
#ifndef WP_STORE_TRACER_RECORD_H
#define WP_STORE_TRACER_RECORD_H

#include <stdint.h>

#define WP_TRACE_MAGIC "waveprof records" /* without its 0 */
#define WP_TRACE_ENDING ".wpr"
#define WP_TRACE_DIRECTORY_VARIABLE "WAVEPROF_TRACE_DIRECTORY"
/* BEGIN:END, in nanoseconds since 1970, so that it holds for all processes on all machines. */
#define WP_TRACE_WINDOW_VARIABLE "WAVEPROF_TRACE_WINDOW"
/* If it is set, the HIP tracer records nothing before the first roctxProfilerResume. */
#define WP_TRACE_PAUSED_VARIABLE "WAVEPROF_TRACE_PAUSED"
/* An empty file in that directory, made by any process that has the library at all. */
#define WP_TRACE_LOADED_FILE ".loaded"
/* A folder in that directory, with the code objects that ran. Each is named for its content. */
#define WP_TRACE_CODE_DIRECTORY "code"
#define WP_TRACE_CODE_ENDING ".co"
/* A hidden file there that is not whole yet, or has not run. Only a killed process leaves any. */
#define WP_TRACE_DRAFT_ENDING ".draft"
#define WP_TRACE_UNKNOWN UINT32_MAX

enum {
    WP_TRACE_VERSION = 2,
    WP_TRACE_FIRST_HEADER_SIZE = 96, /* version 1 has no `api` */
    WP_TRACE_LONGEST_TEXT = 1 << 16
};

enum wp_trace_api {
    WP_TRACE_OPENCL,
    WP_TRACE_HIP,
};

struct wp_trace_header {
    char magic[16];
    uint32_t version, size; /* of this header */
    uint32_t process, parent;
    char host[64]; /* filled up with 0 */
    uint32_t api, unused;
};

enum wp_trace_kind {
    WP_TRACE_NAME = 1,
    WP_TRACE_DEVICE,
    WP_TRACE_CALL,
    WP_TRACE_KERNEL,
    WP_TRACE_TRANSFER,
    WP_TRACE_LOSS,
    WP_TRACE_EXIT, /* the process reached its exit handlers; records may still follow */
    /* The rest are HIP's. It writes no WP_TRACE_KERNEL and no WP_TRACE_TRANSFER. */
    WP_TRACE_RUNTIME,
    WP_TRACE_CODE,
    WP_TRACE_SYMBOL,
    WP_TRACE_DISPATCH,
    WP_TRACE_MOVE,
    WP_TRACE_ALLOCATION,
    WP_TRACE_FREE,
    WP_TRACE_PUSH,
    WP_TRACE_POP,
    WP_TRACE_START,
    WP_TRACE_STOP,
    WP_TRACE_MARK,
    WP_TRACE_THREAD_NAME,
};

/* Begins every record. The tracer stores it last and atomically, so a size of 0 marks the end. */
struct wp_trace_head {
    uint32_t size; /* of the whole record; a multiple of 8 */
    uint16_t kind, flags;
};

/*
 * The text follows: a name, or lines of KEY=VALUE for a device, the runtime or a code object. Names
 * and devices are each numbered from 0 in the order of the file. They and code objects come before
 * any record that refers to them. The runtime has the number 0, and its keys may be spread over
 * several records. docs/tracer-records.md lists the keys.
 */
struct wp_trace_text {
    struct wp_trace_head head;
    uint32_t number, length;
};

enum wp_trace_call_flag {
    WP_TRACE_BLOCKS = 1,   /* the call was asked to wait for the device */
    WP_TRACE_CAPTURED = 2, /* it only added a node to a graph */
};

/* Host times are of CLOCK_MONOTONIC_RAW. */
struct wp_trace_call {
    struct wp_trace_head head;
    int64_t start_ns, end_ns;
    uint64_t command; /* OpenCL: that of the command that it enqueued. HIP: its own. From 1, or 0 */
    uint64_t bytes;   /* OpenCL: that it allocated. HIP: that it was asked to copy or fill. Or 0 */
    uint32_t name, thread;
    int32_t status; /* 0 if it succeeded, or if that is not known */
    uint32_t unused;
};

/* Written when the command has completed, which may be before its call's record. */
struct wp_trace_command {
    struct wp_trace_head head;
    uint64_t number;
    int64_t called_ns, returned_ns;      /* its call, on the host's clock; the second may be 0 */
    int64_t queued_ns, start_ns, end_ns; /* on the device's clock */
    uint32_t device, queue;
};

enum wp_trace_kernel_flag {
    WP_TRACE_REPLAY = 1, /* a whole command buffer, named for the kernels in it, with no sizes */
};

struct wp_trace_kernel {
    struct wp_trace_command command;
    uint64_t global[3];
    uint32_t local[3]; /* 0 where the runtime chose */
    uint32_t name;
    uint32_t local_bytes, private_bytes; /* or WP_TRACE_UNKNOWN */
};

enum wp_trace_transfer_kind {
    WP_TRACE_WRITE,
    WP_TRACE_READ,
    WP_TRACE_COPY,
    WP_TRACE_FILL,
    WP_TRACE_MAP,
    WP_TRACE_UNMAP,
    WP_TRACE_OTHER_TRANSFER, /* a migration, or a copy of shared memory */
};

struct wp_trace_transfer {
    struct wp_trace_command command;
    uint64_t bytes; /* UINT64_MAX if not known */
    uint32_t kind, unused;
};

/* A kernel of a code object. Symbols are numbered like names, and written as they first run. */
struct wp_trace_symbol {
    struct wp_trace_head head;
    uint32_t number, name;
    uint32_t code;                     /* the code object's number, or WP_TRACE_UNKNOWN */
    uint32_t lds_bytes, scratch_bytes; /* the static sizes, or WP_TRACE_UNKNOWN */
    uint32_t unused;
};

enum wp_trace_work_flag {
    WP_TRACE_IN_GRAPH = 1,    /* it is part of a graph's replay */
    WP_TRACE_APPROXIMATE = 2, /* its times may be those of a neighbour */
    WP_TRACE_PINNED = 4,      /* a move's host memory is pinned */
    WP_TRACE_PAGEABLE = 8,    /* it is not; with neither flag, that is not known */
    WP_TRACE_BY_KERNEL = 16,  /* a kernel of the runtime did the move, and has no other record */
};

/* What HIP ran on a device. It is written once it has completed, maybe before its call's record. */
struct wp_trace_work {
    struct wp_trace_head head;
    uint64_t call;            /* the number of the call that made it, or 0 */
    int64_t start_ns, end_ns; /* on the host's clock */
    uint32_t device;
    uint32_t stream; /* 0 for the null stream, others from 1; or WP_TRACE_UNKNOWN */
};

struct wp_trace_dispatch {
    struct wp_trace_work work;
    uint32_t symbol;
    uint32_t grid[3];      /* in work-items; all 0 if not known */
    uint16_t workgroup[3]; /* likewise */
    uint16_t queue;        /* the hardware queue, from 0 as they are made; or UINT16_MAX */
    uint32_t lds_bytes, scratch_bytes; /* static and dynamic together, or WP_TRACE_UNKNOWN */
};

enum wp_trace_direction {
    WP_TRACE_SOME_DIRECTION, /* not known */
    WP_TRACE_TO_DEVICE,
    WP_TRACE_TO_HOST,
    WP_TRACE_ON_DEVICE,
    WP_TRACE_TO_PEER,
    WP_TRACE_ON_HOST,
    WP_TRACE_FILLING,
};

/* A copy or a fill. Between two GPUs, `work.device` is the source. */
struct wp_trace_move {
    struct wp_trace_work work;
    uint64_t bytes; /* UINT64_MAX if not known */
    uint32_t direction;
    uint32_t peer; /* the device that WP_TRACE_TO_PEER goes to; else WP_TRACE_UNKNOWN */
};

enum wp_trace_memory_kind {
    WP_TRACE_DEVICE_MEMORY,
    WP_TRACE_HOST_MEMORY,
    WP_TRACE_MANAGED_MEMORY,
    WP_TRACE_SOME_MEMORY, /* not known, as it may be for a free */
};

/* WP_TRACE_ALLOCATION or WP_TRACE_FREE. The times are its call's. */
struct wp_trace_memory {
    struct wp_trace_head head;
    uint64_t call;
    int64_t start_ns, end_ns;
    uint64_t address; /* 0 if not known */
    uint64_t bytes;   /* UINT64_MAX if not known */
    uint32_t kind, thread;
};

/*
 * One call of ROCTx, from WP_TRACE_PUSH to WP_TRACE_THREAD_NAME. The two ends of a range are
 * records of their own, so a range that is open when the process is killed is kept.
 */
struct wp_trace_marker {
    struct wp_trace_head head;
    int64_t time_ns;
    uint64_t range; /* pairs a stop with its start; else 0 */
    uint32_t name;  /* WP_TRACE_UNKNOWN for a pop or a stop */
    uint32_t thread;
};

enum wp_trace_loss_cause {
    WP_TRACE_NO_TIMES,    /* commands failed, or the runtime gave no times for them */
    WP_TRACE_NO_MEMORY,   /* commands ran untimed */
    WP_TRACE_NO_SPACE,    /* the file could not grow; nothing follows */
    WP_TRACE_BYPASSED,    /* the process had an OpenCL loader, but its calls went past the tracer */
    WP_TRACE_UNFINISHED,  /* commands had not completed when the process exited */
    WP_TRACE_UNSUPPORTED, /* the runtime is one that the tracer cannot safely trace */
    WP_TRACE_NO_CALLS,    /* in a process with HIP, a dispatch came from no known call */
    WP_TRACE_NO_COPIES,   /* copies ran untimed */
    WP_TRACE_NO_CODE,     /* code objects could not be kept */
    WP_TRACE_NO_QUEUES,   /* queues could not be intercepted, so their work ran untimed */
    WP_TRACE_LOSS_CAUSES,
};

struct wp_trace_loss {
    struct wp_trace_head head;
    uint32_t cause, count;
};

/* These structs are the bytes of the file, so no compiler may pad them. Fields may be appended. */
_Static_assert(sizeof(struct wp_trace_header) == 104, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_head) == 8, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_text) == 16, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_call) == 56, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_command) == 64, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_kernel) == 112, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_transfer) == 80, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_symbol) == 32, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_work) == 40, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_dispatch) == 72, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_move) == 56, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_memory) == 56, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_marker) == 32, "the size is part of the format");
_Static_assert(sizeof(struct wp_trace_loss) == 16, "the size is part of the format");

#endif
