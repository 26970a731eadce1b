/* HIP and OpenCL submit from threads of their own, so only the stack tells who is calling. */
#include "tracer/hip/runtime/callers.h"

#include "tracer/core/loaded_objects.h"
#include "tracer/hip/runtime/current_call.h"

#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>

enum {
    DEEPEST_CALLER = 16 /* there may be other tools between it and the tracer */
};

/* The runtime is never unloaded once it has started HSA. */
static atomic_uintptr_t known_start, known_end;

static bool is_called_from(uintptr_t start, uintptr_t end)
{
    void *frames[DEEPEST_CALLER];
    int saved_errno = errno;
    int count = backtrace(frames, DEEPEST_CALLER);
    errno = saved_errno;
    for (int i = 0; i < count; i++)
        if ((uintptr_t)frames[i] >= start && (uintptr_t)frames[i] < end)
            return true;
    return false;
}

bool wp_hip_makes_queue(void)
{
    struct wp_loaded_object hip;
    for (size_t skipped = 0; wp_find_objects_named(WP_HIP_LIBRARY, skipped, &hip) > skipped;
         skipped++)
        if (is_called_from(hip.start, hip.start + hip.size))
            return true;
    return false;
}

bool wp_opencl_makes_queue(void)
{
    struct wp_loaded_object runtime;
    if (wp_find_objects_named("libamdocl", 0, &runtime) == 0 ||
        wp_find_objects_named("libwaveprof-opencl.so", 0, NULL) == 0 ||
        !is_called_from(runtime.start, runtime.start + runtime.size))
        return false;
    atomic_store(&known_start, runtime.start);
    atomic_store(&known_end, runtime.start + runtime.size);
    return true;
}

bool wp_opencl_makes_copy(void)
{
    uintptr_t end = atomic_load(&known_end);
    return end && is_called_from(atomic_load(&known_start), end);
}
