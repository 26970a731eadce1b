#include "tracer/hip/calls/functions.h"

#include "tracer/hip/calls/call.h"
#include "tracer/hip/calls/captures.h"
#include "tracer/hip/calls/parameters.h"
#include "tracer/hip/calls/streams.h"
#include "tracer/hip/work/handlers.h"

enum {
    HIP_NOT_INITIALIZED = 3,
    HIP_NOT_CAPTURING = 401,
    HIP_CAPTURE_INVALIDATED = 901,
    HIP_EVENT_IS_EXTERNAL = 1, /* the event is a node of the graph, and joins no streams */
};

/* The table's rows are made of these. Each describes the call before the real function runs. */
#define IS(trait) call.traits |= WP_HIP_##trait
#define OF(handle) call.stream = wp_stream_meant_by(handle, call.null_is_per_thread)
#define IN(stream) wp_hip_call_enqueues(&call, stream)
#define MOVE(...) IS(MOVES), call.request = ((struct wp_copy_request){__VA_ARGS__})
#define COPY(to, from, bytes, kind) MOVE(to, from, bytes, (uint32_t)(kind), false)
#define COPY_ROWS(to, from, bytes, kind) MOVE(to, from, bytes, (uint32_t)(kind), true)
#define COPY_3D(copy) IS(MOVES), call.request = request_3d(copy)
#define COPY_SOMETHING COPY_ROWS(NULL, NULL, 0, WP_BY_ADDRESSES)
#define FILL(to, bytes) COPY(to, NULL, bytes, WP_FILL)
#define FILL_ROWS(to, bytes) COPY_ROWS(to, NULL, bytes, WP_FILL)
#define FREE(address) wp_hip_call_frees(&call, address)
#define FREES_STREAMS wp_handlers_await()
#define NOTHING (void)0

/* And each of these describes it afterwards. */
#define IF_DONE(action) (call.status == WP_HIP_SUCCESS ? (void)(action) : (void)0)
#define AT(result) ((result) ? *(result) : 0) /* a request for 0 bytes may succeed without one */
#define GOT(address, bytes, kind) \
    IF_DONE(wp_hip_call_allocated(&call, address, bytes, WP_TRACE_##kind##_MEMORY))

/* The old way to launch takes two calls, of which the first has the stream. */
static _Thread_local const void *configured_stream;

static uint64_t volume(struct wp_hip_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

/* The width of an array is in elements, whose size only the runtime knows. */
static struct wp_copy_request request_3d(const struct wp_copy_3d *copy)
{
    if (!copy)
        return (struct wp_copy_request){.kind = WP_BY_ADDRESSES};
    return (struct wp_copy_request){
        .to = copy->to_array ? NULL : copy->to.address,
        .from = copy->from_array ? NULL : copy->from.address,
        .bytes = copy->to_array || copy->from_array ? 0 : volume(copy->extent),
        .kind = (uint32_t)copy->kind,
        .has_rows = true};
}

/* A capture that was invalidated ends too. One with a branch that has not joined goes on. */
static void end_capture(const struct wp_hip_call *call)
{
    if (call->status == WP_HIP_SUCCESS || call->status == HIP_CAPTURE_INVALIDATED ||
        call->status == HIP_NOT_CAPTURING)
        wp_capture_end(call->stream);
}

static void wait_for_event(struct wp_hip_call *call, const void *event, unsigned flags)
{
    if (!(flags & HIP_EVENT_IS_EXTERNAL))
        wp_capture_wait(call->stream, event);
    if (wp_is_capturing(call->stream))
        call->traits |= WP_HIP_CAPTURED;
}

#define HOOK(id, symbol, version, name, null_is_per_thread, before, after, ...)            \
    __attribute__((visibility("default"))) int wp_linked_##id(WP_PARAMETERS(__VA_ARGS__)); \
    WP_DEFINE_HOOK(                                                                        \
        id, symbol, WP_HIP_LIBRARY, int,                                                   \
        {                                                                                  \
            static struct wp_fixed_name fixed_name = {.text = #name};                      \
            struct wp_hip_call call;                                                       \
            if (!target)                                                                   \
                return HIP_NOT_INITIALIZED;                                                \
            if (!wp_hip_call_enter(&call, null_is_per_thread))                             \
                return target(WP_ARGUMENTS(__VA_ARGS__));                                  \
            before;                                                                        \
            wp_hip_call_start(&call);                                                      \
            wp_hip_call_stop(&call, target(WP_ARGUMENTS(__VA_ARGS__)));                    \
            after;                                                                         \
            wp_hip_call_leave(&call, &fixed_name);                                         \
            return call.status;                                                            \
        },                                                                                 \
        __VA_ARGS__)                                                                       \
    __asm__(".symver wp_linked_" #id ", " symbol "@hip_" #version);
#include "tracer/hip/calls/function_table.inc"
#undef HOOK

#define HOOK(id, ...) &hook_##id,
struct wp_hook *const wp_hip_hooks[] = {
#include "tracer/hip/calls/function_table.inc"
    NULL};
