/* A job is read through digests by handing out a task for each of its processes. */
#ifndef WP_READ_SINK_TASKS_H
#define WP_READ_SINK_TASKS_H

#include "base/buffer.h"

struct wp_job_task {
    struct wp_span order; /* names the files and says how to read them, for any machine */
    const char *path;     /* of the main file */
    uint64_t text_size;   /* a guess at the bytes of its files once they are unpacked */

    /* Whoever runs the task fills in one of these. With a failure, the process is left out. */
    struct wp_buffer digest, failure;
};

struct wp_job_tasks {
    struct wp_job_task *items;
    size_t count;
};

/* `run` may be called a second time, for some of the processes. */
struct wp_task_runner {
    wp_status (*run)(void *user_data, struct wp_job_tasks *tasks, struct wp_error *err);
    void *user_data;
    const char *directory;   /* this process's own, if the tasks run in others; else NULL */
    struct wp_span preamble; /* begins each order */
    bool judges;             /* the digests are to have findings */
    bool keeps_ranks_apart;  /* a choice of ranks can be applied to what the digests give */
};

#endif
