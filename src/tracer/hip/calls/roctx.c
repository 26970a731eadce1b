/*
 * Only libroctx64 has versions for its symbols, so these hooks have none. A program that has only a
 * weak reference to ROCTx, and no library, therefore gets here too.
 */
#include "tracer/hip/calls/roctx.h"

#include "tracer/hip/calls/markers.h"
#include "tracer/hip/runtime/current_call.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Another tool's hook may be the target, and may itself have found the function through dlsym. */
static _Thread_local bool is_in_roctx;

/* Another library's constructor may run before the one below, and resume. */
static atomic_bool has_program_chosen;

static void set_paused(bool is_paused)
{
    has_program_chosen = true;
    wp_is_paused = is_paused;
}

__attribute__((constructor)) static void begin_paused_if_asked(void)
{
    if (!has_program_chosen && secure_getenv(WP_TRACE_PAUSED_VARIABLE))
        wp_is_paused = true;
}

#define HOOK(name, type, action, result, ...)                         \
    __attribute__((visibility("default")))                            \
    type wp_linked_##name(WP_PARAMETERS(__VA_ARGS__)) __asm__(#name); \
    WP_DEFINE_HOOK(                                                   \
        name, #name, "roctx", type,                                   \
        {                                                             \
            bool was_in_roctx = is_in_roctx;                          \
            is_in_roctx = true;                                       \
            result(type, target, WP_ARGUMENTS(__VA_ARGS__));          \
            is_in_roctx = was_in_roctx;                               \
            if (target && !was_in_roctx)                              \
                action;                                               \
            RETURN_##result;                                          \
        },                                                            \
        __VA_ARGS__)

#define VALUE(type, target, ...) type value = target ? target(__VA_ARGS__) : 0
#define RETURN_VALUE return value
#define NO_VALUE(type, target, ...) target ? target(__VA_ARGS__) : (void)0
#define RETURN_NO_VALUE return

HOOK(roctxRangePushA, int, wp_marker_push(text), VALUE, (const char *, text))
HOOK(roctxRangePop, int, wp_marker_pop(), VALUE, (void, ))
HOOK(roctxRangeStartA, uint64_t, wp_marker_start(text, value), VALUE, (const char *, text))
HOOK(roctxRangeStop, void, wp_marker_stop(range), NO_VALUE, (uint64_t, range))
HOOK(roctxMarkA, void, wp_marker_mark(text), NO_VALUE, (const char *, text))
HOOK(roctxNameOsThread, int, wp_marker_name_thread(text), VALUE, (const char *, text))
/* As in rocprofv3, these hold for the whole process, whichever thread they name. */
HOOK(roctxProfilerPause, int, set_paused(true), VALUE, (uint64_t, thread))
HOOK(roctxProfilerResume, int, set_paused(false), VALUE, (uint64_t, thread))

struct wp_hook *const wp_roctx_hooks[] = {
    &hook_roctxRangePushA,    &hook_roctxRangePop,       &hook_roctxRangeStartA,
    &hook_roctxRangeStop,     &hook_roctxMarkA,          &hook_roctxNameOsThread,
    &hook_roctxProfilerPause, &hook_roctxProfilerResume, NULL};
