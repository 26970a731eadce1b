/* Where the HSA runtime enters the tracer: it calls OnLoad within hsa_init. */
#include "tracer/core/process.h"
#include "tracer/hip/activity/activity.h"
#include "tracer/hip/activity/watch.h"
#include "tracer/hip/code/symbols.h"
#include "tracer/hip/copies/blits.h"
#include "tracer/hip/copies/engines.h"
#include "tracer/hip/copies/request.h"
#include "tracer/hip/queues/interception.h"
#include "tracer/hip/runtime/devices.h"
#include "tracer/hip/runtime/method.h"
#include "tracer/hip/runtime/system_clock.h"
#include "tracer/hip/work/completion.h"
#include "tracer/hip/work/waits.h"

#include <errno.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED bool OnLoad(void *root, uint64_t version, uint64_t failure_count,
                     const char *const *failures);
EXPORTED void OnUnload(void);

static bool is_loaded;

static void stop_method(void)
{
    wp_copy_requests_stop();
    wp_activity_stop();
    wp_interception_stop();
}

static void after_fork(void)
{
    stop_method();
    wp_watch_after_fork();
    wp_completion_after_fork();
    wp_hip_devices_after_fork();
}

static void start_method(enum wp_hip_method method)
{
    if (method == WP_HIP_INTERCEPT) {
        wp_interception_start();
        wp_blits_start_counting();
    } else {
        wp_activity_start(method);
    }
    if (method == WP_HIP_CALLBACK)
        wp_watch_start();
    if (method != WP_HIP_RECORDS) {
        wp_engines_start();
        wp_copy_requests_start();
    }
}

static size_t finish(void)
{
    wp_watch_finish();
    return wp_completion_count_unfinished();
}

static void start(void *root)
{
    static struct wp_front_end front_end = {.after_fork = after_fork, .finish = finish};
    static bool has_joined;
    if (!has_joined)
        wp_process_add_front_end(&front_end);
    has_joined = true;

    enum wp_hip_method method = wp_choose_method(root);
    if (method == WP_HIP_REFUSE)
        return;
    if (!wp_system_clock_start()) {
        wp_record_refusal("it does not tell its time");
        return;
    }
    wp_hip_devices_start();
    wp_symbols_start();
    wp_completion_start();
    wp_waits_wrap();
    start_method(method);
}

/* The library may be named twice, and must then not wrap its own wrappers. */
bool OnLoad(void *root, uint64_t version, uint64_t failure_count, const char *const *failures)
{
    (void)version;
    (void)failure_count;
    (void)failures;
    int saved_errno = errno;
    if (!is_loaded && wp_process_is_traced()) {
        is_loaded = true;
        start(root);
    }
    errno = saved_errno;
    return true;
}

/* The runtime calls this within the last hsa_shut_down, and then takes the wrappers out. */
void OnUnload(void)
{
    int saved_errno = errno;
    if (is_loaded) {
        stop_method();
        wp_completion_stop();
    }
    is_loaded = false;
    errno = saved_errno;
}

/* This leaves the mark that tells a program which never starts HIP from one without the tracer. */
__attribute__((constructor)) static void enter_process(void)
{
    int saved_errno = errno;
    (void)wp_process_is_traced();
    errno = saved_errno;
}
