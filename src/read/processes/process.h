/* A process whose files have been read, joined and linked. It is not yet known to be a rank. */
#ifndef WP_READ_PROCESSES_PROCESS_H
#define WP_READ_PROCESSES_PROCESS_H

#include "read/layouts/recordings.h"

/* What decides whether two processes ran side by side. All of it is from the first pass. */
struct wp_process_work {
    int64_t start_ns, end_ns; /* of its kernels; WP_NO_TIME if none has a time */
    uint64_t kernels;         /* a hash of the set of their names */
    uint32_t first_gpu;
};

struct wp_traced_device {
    uint32_t number;
    const char *address; /* on the PCI bus; it may be empty */
};

/* All {0} unless the process came as a digest. Its profile then has only notes and a system. */
struct wp_process_digest {
    bool has_kernels, has_operators, communicates;
    struct wp_span skeleton, sums; /* both are still packed */
};

struct wp_recorded_process {
    struct wp_profile *profile; /* holds only this process */
    struct wp_rank rank;        /* its number is the one that was stated for it, or WP_NONE */
    const char *path;           /* of its main file */
    /* Equal for the processes of a file that counts time from its own origin; else NULL. */
    const void *own_clock;
    struct wp_process_work work;
    const struct wp_traced_device *devices; /* only waveprof's own tracers list them */
    size_t device_count;
    struct wp_process_digest digest;
    struct wp_sieve *sieve; /* that its files went through; or NULL */
    uint32_t final_rank;    /* once the ranks are settled; WP_NONE if it has none */
};

/* What came of one set of files: mostly one process. Starts out as {0}. */
struct wp_reading {
    WP_ARRAY(struct wp_recorded_process) processes;
    /* If there are several, this has the notes that are about all of them. Else it is NULL. */
    struct wp_profile *common;
};

#endif
