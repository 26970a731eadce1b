#include "tracer/hip/activity/activity.h"

#include "tracer/core/loaded_objects.h"
#include "tracer/hip/activity/records.h"
#include "tracer/hip/runtime/callers.h"
#include "tracer/hip/runtime/current_call.h"
#include "tracer/hip/runtime/hsa.h"
#include "tracer/hip/runtime/method.h"
#include "tracer/hip/work/handlers.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

enum {
    ACTIVITY_DOMAIN = 2,
    WANTED = 0,
    UNWANTED = -1,
    /* In place of a record, it says that one will come. */
    PROMISE = 1,
    MOST_LIBRARIES = 4,
};

typedef int callback(uint32_t domain, uint32_t operation, void *data);

static struct wp_hsa_functions next;
static _Atomic enum wp_hip_method method;
static atomic_bool has_hip, has_missed_hip;

/* Without data, HIP asks whether the operation is wanted. It does so within the program's call. */
static int report(uint32_t domain, uint32_t operation, void *data)
{
    if (domain != ACTIVITY_DOMAIN || operation > WP_ACTIVITY_COPY || method == WP_HIP_REFUSE)
        return UNWANTED;
    if (!data) {
        wp_handlers_await_at_thread_exit();
        return wp_call_is_in_window(&wp_current_call) ? WANTED : UNWANTED;
    }
    if (method == WP_HIP_RECORDS && (uintptr_t)data != PROMISE) {
        int saved_errno = errno;
        wp_activity_record_write(data);
        errno = saved_errno;
    }
    return WANTED;
}

static void register_in(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void (*enter)(callback *) = library ? __extension__(void (*)(callback *))
                                              dlsym(library, "hipRegisterTracerCallback")
                                        : NULL;
    if (enter) {
        enter(report);
        has_hip = true;
    } else {
        (void)dlerror(); /* the program must not find our error */
    }
    if (library)
        (void)dlclose(library);
}

/* A wheel's copy of HIP may be loaded beside the system's, and neither need be global. */
static void register_callback(void)
{
    struct wp_loaded_object hip;
    for (size_t i = 0; i < MOST_LIBRARIES && wp_find_objects_named(WP_HIP_LIBRARY, i, &hip) > i;
         i++)
        register_in(hip.path);
}

/*
 * HIP may be opened after another library has started HSA. It loads code before any launch. So does
 * ROCm's OpenCL, which is noticed here since no queue's making is seen.
 */
static wp_hsa_status freeze(wp_hsa_executable executable, const char *options)
{
    int saved_errno = errno;
    if (!has_hip)
        register_callback();
    if (!wp_opencl_makes_queue() && !has_hip && !atomic_exchange(&has_missed_hip, true))
        wp_record_refusal("there the tracer needs HIP, and the program uses HSA without it");
    errno = saved_errno;
    return next.executable_freeze(executable, options);
}

void wp_activity_start(enum wp_hip_method chosen)
{
    method = chosen;
    has_hip = false;
    wp_handlers_follow(true);
    register_callback();
    WP_HSA_WRAP(next, executable_freeze, freeze);
}

void wp_activity_stop(void)
{
    method = WP_HIP_REFUSE;
    wp_handlers_follow(false);
}
