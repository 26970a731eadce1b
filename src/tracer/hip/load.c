/* Where the HSA runtime enters the tracer: it calls OnLoad within hsa_init. */
#include "tracer/core/loaded_objects.h"
#include "tracer/core/process.h"
#include "tracer/hip/activity/activity.h"
#include "tracer/hip/activity/watch.h"
#include "tracer/hip/calls/functions.h"
#include "tracer/hip/calls/libraries.h"
#include "tracer/hip/calls/roctx.h"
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

#include <dlfcn.h>
#include <errno.h>

/*
 * The runtime declares bool OnLoad(void *root, ...) and void OnUnload(void). Other libraries have
 * functions of these names, whose calls get here too, so each has room for their arguments.
 */
typedef uintptr_t entry(void *, void *, void *, void *, void *, void *);
__attribute__((visibility("default"))) entry OnLoad, OnUnload;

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

/* Returns NULL if the call is meant for the tracer. */
static entry *find_namesake(const char *symbol, const void *caller)
{
    int saved_errno = errno;
    struct wp_loaded_object object;
    if (wp_find_object_at(caller, &object) && wp_object_is_named(object.path, "libhsa-runtime64"))
        return NULL;
    void *found = wp_find_target(&(struct wp_hook){.symbol = symbol, .library = symbol}, caller);
    (void)dlerror();
    errno = saved_errno;
    return __extension__(entry *) found;
}

/* The library may be named twice, and must then not wrap its own wrappers. */
uintptr_t OnLoad(void *root, void *b, void *c, void *d, void *e, void *f)
{
    entry *namesake = find_namesake("OnLoad", __builtin_return_address(0));
    if (namesake)
        return namesake(root, b, c, d, e, f);
    int saved_errno = errno;
    if (!is_loaded && wp_process_is_traced()) {
        is_loaded = true;
        start(root);
    }
    errno = saved_errno;
    return true;
}

/* The runtime calls this within the last hsa_shut_down, and then takes the wrappers out. */
uintptr_t OnUnload(void *a, void *b, void *c, void *d, void *e, void *f)
{
    entry *namesake = find_namesake("OnUnload", __builtin_return_address(0));
    if (namesake)
        return namesake(a, b, c, d, e, f);
    int saved_errno = errno;
    if (is_loaded) {
        stop_method();
        wp_completion_stop();
    }
    is_loaded = false;
    errno = saved_errno;
    return 0;
}

/* This leaves the mark that tells a program which never starts HIP from one without the tracer. */
__attribute__((constructor)) static void enter_process(void)
{
    int saved_errno = errno;
    (void)wp_process_is_traced();
    wp_hooks_route_linked(wp_hip_hooks);
    wp_hooks_route_linked(wp_roctx_hooks);
    errno = saved_errno;
}
