#include "tracer/opencl/front_end.h"

#include "tracer/core/file.h"
#include "tracer/core/loaded_objects.h"
#include "tracer/core/process.h"
#include "tracer/opencl/devices.h"
#include "tracer/opencl/pending.h"
#include "tracer/opencl/poller.h"
#include "tracer/opencl/queue_table.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

static void after_fork(void)
{
    wp_devices_after_fork();
    wp_pending_after_fork();
    wp_poller_after_fork();
    wp_queues_after_fork();
}

static size_t finish(void)
{
    bool was_bypassed = !wp_next && wp_find_objects_named("libOpenCL", 0, NULL) > 0;
    if (was_bypassed)
        wp_file_append_loss(WP_TRACE_BYPASSED, 1);
    return wp_pending_count();
}

static void join_core(void)
{
    static struct wp_front_end front_end = {.after_fork = after_fork, .finish = finish};
    wp_process_add_front_end(&front_end);
}

bool wp_opencl_is_traced(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, join_core) == 0 && wp_process_is_traced();
}

__attribute__((constructor)) static void start(void)
{
    int saved_errno = errno;
    (void)wp_opencl_is_traced();
    errno = saved_errno;
}
