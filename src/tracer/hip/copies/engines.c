#include "tracer/hip/copies/engines.h"

#include "tracer/hip/copies/pieces.h"
#include "tracer/hip/copies/request.h"
#include "tracer/hip/runtime/callers.h"
#include "tracer/hip/runtime/devices.h"
#include "tracer/hip/work/completion.h"

#include <errno.h>
#include <stdatomic.h>

enum {
    RECTANGLE_TO_DEVICE = 1,
    RECTANGLE_TO_HOST = 2,
};

static struct wp_hsa_functions next;

/* Whether the program has turned the profiling of copies on, and whether the tracer has. */
static atomic_bool program_profiles, tracer_profiles;

/* The runtime has one switch, which must stay on for the tracer. */
static wp_hsa_status enable_profiling(bool enable)
{
    wp_hsa_status status = enable ? next.amd_profiling_async_copy_enable(true) : WP_HSA_SUCCESS;
    if (status == WP_HSA_SUCCESS)
        atomic_store(&program_profiles, enable);
    return status;
}

/*
 * An agent only chooses the engine, so it counts only for an address whose GPU the runtime does not
 * know. Even then it may just be the GPU of the other side: OpenMP names that for locked memory.
 */
static struct wp_memory_place place_of(struct wp_memory_place known, uint32_t device,
                                       struct wp_memory_place other)
{
    bool tells = known.kind == WP_ON_DEVICE ? known.device == WP_NO_DEVICE
                                            : known.kind == WP_PAGEABLE && device != WP_NO_DEVICE &&
                                                  device != other.device;
    return tells ? (struct wp_memory_place){WP_ON_DEVICE, device} : known;
}

struct copy {
    const void *to, *from;
    uint32_t to_device, from_device;
    uint64_t bytes;
    struct wp_work work;
    struct wp_pending_work *pending;
    bool is_recorded;
};

static void begin(struct copy *copy, struct wp_hsa_signal **signal)
{
    if (!copy->bytes || !*signal || !wp_call_is_in_window(&wp_current_call) ||
        wp_opencl_makes_copy())
        return;
    int saved_errno = errno;
    struct wp_memory_place from = wp_place_of(copy->from);
    struct wp_memory_place to = wp_place_of(copy->to);
    struct wp_copy_piece piece = {
        .bytes = copy->bytes,
        .has_places = true,
        .from = place_of(from, copy->from_device, to),
        .to = place_of(to, copy->to_device, from),
    };
    copy->work = (struct wp_work){.call = *wp_call_of_new_work(), .device = WP_NO_DEVICE};
    if (piece.from.kind != WP_ON_DEVICE && piece.to.kind != WP_ON_DEVICE)
        copy->work.device = copy->from_device != WP_NO_DEVICE ? copy->from_device : copy->to_device;
    copy->is_recorded = wp_piece_describe(&piece, &copy->work);
    if (copy->is_recorded) {
        if (!atomic_load(&tracer_profiles))
            atomic_store(&tracer_profiles,
                         next.amd_profiling_async_copy_enable(true) == WP_HSA_SUCCESS);
        copy->pending = wp_copy_timing_begin(&copy->work, signal, !atomic_load(&program_profiles));
    }
    errno = saved_errno;
}

static wp_hsa_status end(const struct copy *copy, wp_hsa_status status)
{
    int saved_errno = errno;
    wp_copy_timing_end(copy->pending, status == WP_HSA_SUCCESS);
    if (copy->is_recorded && status == WP_HSA_SUCCESS)
        wp_copy_request_count(&copy->work);
    errno = saved_errno;
    return status;
}

static struct copy linear(void *to, wp_hsa_agent to_agent, const void *from,
                          wp_hsa_agent from_agent, size_t bytes)
{
    return (struct copy){to, from, wp_device_of_agent(to_agent), wp_device_of_agent(from_agent),
                         .bytes = bytes};
}

static wp_hsa_status copy_linear(void *to, wp_hsa_agent to_agent, const void *from,
                                 wp_hsa_agent from_agent, size_t bytes, uint32_t dependency_count,
                                 struct wp_hsa_signal *const *dependencies,
                                 struct wp_hsa_signal *completion)
{
    struct copy copy = linear(to, to_agent, from, from_agent, bytes);
    begin(&copy, &completion);
    return end(&copy, next.amd_memory_async_copy(to, to_agent, from, from_agent, bytes,
                                                 dependency_count, dependencies, completion));
}

static wp_hsa_status
copy_on_engine(void *to, wp_hsa_agent to_agent, const void *from, wp_hsa_agent from_agent,
               size_t bytes, uint32_t dependency_count, struct wp_hsa_signal *const *dependencies,
               struct wp_hsa_signal *completion, uint32_t engine, bool force_sdma)
{
    struct copy copy = linear(to, to_agent, from, from_agent, bytes);
    begin(&copy, &completion);
    return end(&copy, next.amd_memory_async_copy_on_engine(to, to_agent, from, from_agent, bytes,
                                                           dependency_count, dependencies,
                                                           completion, engine, force_sdma));
}

/* The description of each side begins with its address. The range's width is in bytes. */
static wp_hsa_status copy_rectangle(const void *to, const uint32_t to_offset[3], const void *from,
                                    const uint32_t from_offset[3], const uint32_t range[3],
                                    wp_hsa_agent agent, uint32_t direction,
                                    uint32_t dependency_count,
                                    struct wp_hsa_signal *const *dependencies,
                                    struct wp_hsa_signal *completion)
{
    struct copy copy = {0};
    if (to && from && range) {
        uint32_t device = wp_device_of_agent(agent);
        copy.to = *(const void *const *)to;
        copy.from = *(const void *const *)from;
        copy.to_device = direction == RECTANGLE_TO_HOST ? WP_NO_DEVICE : device;
        copy.from_device = direction == RECTANGLE_TO_DEVICE ? WP_NO_DEVICE : device;
        copy.bytes = (uint64_t)range[0] * range[1] * range[2];
    }
    begin(&copy, &completion);
    return end(&copy, next.amd_memory_async_copy_rect(to, to_offset, from, from_offset, range,
                                                      agent, direction, dependency_count,
                                                      dependencies, completion));
}

/*
 * The runtime keeps the signal of a blocking copy or fill to itself, so it gets the times of the
 * call. HIP uses these only for its own ends, and the CPU does those within the host.
 */
static wp_hsa_status record_blocking(const void *to, const void *from, uint64_t bytes,
                                     int64_t start_ns, wp_hsa_status status)
{
    struct wp_work_time time = {start_ns, wp_now_ns()};
    struct wp_work work = {.call = wp_current_call, .device = WP_NO_DEVICE};
    if (status != WP_HSA_SUCCESS || !bytes || work.call.number ||
        !wp_call_is_in_window(&work.call) || wp_opencl_makes_copy())
        return status;
    int saved_errno = errno;
    struct wp_copy_piece piece = {bytes, !from, true, wp_place_of(from), wp_place_of(to)};
    if ((piece.from.kind == WP_ON_DEVICE || piece.to.kind == WP_ON_DEVICE) &&
        wp_piece_describe(&piece, &work))
        work.write(&work, time);
    errno = saved_errno;
    return status;
}

static wp_hsa_status copy_blocking(void *to, const void *from, size_t bytes)
{
    int64_t start_ns = wp_now_ns();
    return record_blocking(to, from, bytes, start_ns, next.memory_copy(to, from, bytes));
}

static wp_hsa_status fill_blocking(void *to, uint32_t word, size_t count)
{
    int64_t start_ns = wp_now_ns();
    return record_blocking(to, NULL, count * sizeof word, start_ns,
                           next.amd_memory_fill(to, word, count));
}

void wp_engines_start(void)
{
    atomic_store(&program_profiles, false);
    atomic_store(&tracer_profiles, false);
    WP_HSA_WRAP(next, amd_profiling_async_copy_enable, enable_profiling);
    WP_HSA_WRAP(next, memory_copy, copy_blocking);
    WP_HSA_WRAP(next, amd_memory_fill, fill_blocking);
    WP_HSA_WRAP(next, amd_memory_async_copy, copy_linear);
    WP_HSA_WRAP(next, amd_memory_async_copy_on_engine, copy_on_engine);
    WP_HSA_WRAP(next, amd_memory_async_copy_rect, copy_rectangle);
}
