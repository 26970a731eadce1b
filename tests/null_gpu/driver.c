#include "driver.h"

#include <errno.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base.h"
#include "clock.h"
#include "events.h"
#include "libdrm.h"
#include "log.h"
#include "memory.h"
#include "queues.h"
#include "settings.h"

/* Older headers lack the later ones. */
enum request_number {
    GET_VERSION = 0x01,
    CREATE_QUEUE = 0x02,
    DESTROY_QUEUE = 0x03,
    SET_MEMORY_POLICY = 0x04,
    GET_CLOCK_COUNTERS = 0x05,
    UPDATE_QUEUE = 0x07,
    CREATE_EVENT = 0x08,
    DESTROY_EVENT = 0x09,
    SET_EVENT = 0x0a,
    RESET_EVENT = 0x0b,
    WAIT_EVENTS = 0x0c,
    SET_SCRATCH_BACKING_VA = 0x11,
    GET_TILE_CONFIG = 0x12,
    SET_TRAP_HANDLER = 0x13,
    GET_PROCESS_APERTURES_NEW = 0x14,
    ACQUIRE_VM = 0x15,
    ALLOC_MEMORY_OF_GPU = 0x16,
    FREE_MEMORY_OF_GPU = 0x17,
    MAP_MEMORY_TO_GPU = 0x18,
    UNMAP_MEMORY_FROM_GPU = 0x19,
    SET_CU_MASK = 0x1a,
    ALLOC_QUEUE_GWS = 0x1e,
    SVM = 0x20,
    SET_XNACK_MODE = 0x21,
    AVAILABLE_MEMORY = 0x23,
    EXPORT_DMABUF = 0x24,
    RUNTIME_ENABLE = 0x25,
    OLD_DEBUG_TRAP = 0x82
};

static _Atomic bool is_open;

/* The driver refuses a child that uses its parent's descriptor, but lets it open its own. */
static void leave_parent(void)
{
    is_open = false;
    forget_queues();
    forget_events();
    forget_memory();
}

static void watch_for_forks(void)
{
    if (pthread_atfork(NULL, NULL, leave_parent) != 0)
        give_up("out of memory");
}

void open_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    if (!atomic_exchange(&is_open, true))
        start_log();
}

static int gpu_with_id(uint32_t id)
{
    if (id - FIRST_GPU_ID >= (uint32_t)settings()->gpu_count)
        give_up("no GPU has the id %u", id);
    return (int)(id - FIRST_GPU_ID);
}

static int get_apertures(struct kfd_ioctl_get_process_apertures_new_args *request)
{
    struct kfd_process_device_apertures *all =
        pointer_to(request->kfd_process_device_apertures_ptr);
    uint32_t room = request->num_of_nodes, count = (uint32_t)settings()->gpu_count;
    request->num_of_nodes = room ? (uint32_t)lesser(room, count) : count;
    for (uint32_t gpu = 0; gpu < lesser(room, count); gpu++)
        all[gpu] =
            (struct kfd_process_device_apertures){.lds_base = UINT64_C(1) << 48,
                                                  .lds_limit = UINT64_C(1) << 48 | UINT32_MAX,
                                                  .scratch_base = UINT64_C(2) << 48,
                                                  .scratch_limit = UINT64_C(2) << 48 | UINT32_MAX,
                                                  .gpuvm_base = 0x10000,
                                                  .gpuvm_limit = (UINT64_C(1) << 47) - 1,
                                                  .gpu_id = FIRST_GPU_ID + gpu};
    return 0;
}

static int free_allocation(const struct kfd_ioctl_free_memory_of_gpu_args *request)
{
    uint64_t address;
    int problem = free_memory(request->handle, &address);
    if (!problem)
        drop_doorbells(address);
    return problem;
}

/* A negative mode asks for the current one, which is off and stays so. */
static int set_xnack_mode(int32_t *mode)
{
    if (*mode > 0)
        return EPERM;
    *mode = 0;
    return 0;
}

int answer_request(unsigned number, void *request)
{
    union {
        struct kfd_ioctl_get_version_args version;
        struct kfd_ioctl_create_queue_args queue;
        struct kfd_ioctl_get_clock_counters_args clocks;
        struct kfd_ioctl_get_tile_config_args tiles;
        struct kfd_ioctl_alloc_memory_of_gpu_args allocation;
        struct kfd_ioctl_map_memory_to_gpu_args mapping;
        struct {
            uint64_t bytes;
            uint32_t gpu_id;
        } available;
        struct {
            uint64_t handle;
            uint32_t flags;
            int file;
        } export;
        uint32_t id;
    } *as = request;

    if (!is_open)
        return EBADF;
    switch (number) {
    case GET_VERSION:
        as->version = (struct kfd_ioctl_get_version_args){1, 15};
        return 0;
    case GET_PROCESS_APERTURES_NEW:
        return get_apertures(request);
    case GET_TILE_CONFIG:
        as->tiles.num_tile_configs = as->tiles.num_macro_tile_configs = 0;
        return 0;
    case GET_CLOCK_COUNTERS:
        read_clock_counters(as->clocks.gpu_id ? gpu_with_id(as->clocks.gpu_id) : HOST, request);
        return 0;
    case SET_XNACK_MODE:
        return set_xnack_mode(request);
    case ALLOC_MEMORY_OF_GPU:
        return allocate_memory(gpu_with_id(as->allocation.gpu_id), request);
    case FREE_MEMORY_OF_GPU:
        return free_allocation(request);
    case MAP_MEMORY_TO_GPU:
    case UNMAP_MEMORY_FROM_GPU:
        as->mapping.n_success = as->mapping.n_devices;
        return 0;
    case AVAILABLE_MEMORY:
        as->available.bytes = available_vram(gpu_with_id(as->available.gpu_id));
        return 0;
    case EXPORT_DMABUF:
        return export_buffer(as->export.handle, &as->export.file);
    case CREATE_QUEUE:
        return create_queue(gpu_with_id(as->queue.gpu_id), request);
    case DESTROY_QUEUE:
        return destroy_queue(as->id);
    case CREATE_EVENT:
        return create_event(request);
    case DESTROY_EVENT:
        return destroy_event(as->id);
    case SET_EVENT:
        return set_event(as->id);
    case RESET_EVENT:
        return reset_event(as->id);
    case WAIT_EVENTS:
        wake_gpus();
        return wait_for_events(request);
    case ACQUIRE_VM:
    case ALLOC_QUEUE_GWS:
    case RUNTIME_ENABLE:
    case SET_CU_MASK:
    case SET_MEMORY_POLICY:
    case SET_SCRATCH_BACKING_VA:
    case SET_TRAP_HANDLER:
    case SVM:
    case UPDATE_QUEUE:
        return 0;
    case OLD_DEBUG_TRAP:
        return EINVAL;
    default:
        give_up("request 0x%02x to /dev/kfd is unknown; see <linux/kfd_ioctl.h>", number);
    }
}
