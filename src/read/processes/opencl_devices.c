#include "read/processes/opencl_devices.h"

#include <stdlib.h>

#include "model/selection.h"

wp_status wp_list_traced_devices(const struct wp_read_state *state,
                                 struct wp_recorded_process *process, struct wp_error *err)
{
    struct wp_profile *profile = process->profile;
    if (!wp_is_own_trace(profile) || !profile->gpu_ids)
        return WP_OK;
    size_t count = wp_gpu_count(&state->agents);
    struct wp_traced_device *devices = WP_NEW(&profile->arena, struct wp_traced_device, count);
    WP_TRY_ALLOC(devices, err);
    for (size_t i = 0; i < count; i++) {
        const char *address = state->agents.items[i].facts[WP_AGENT_PCI_ADDRESS];
        devices[i] = (struct wp_traced_device){
            profile->gpu_ids[i],
            wp_arena_text(&profile->arena, wp_span_of(address ? address : ""))};
    }
    process->devices = devices;
    process->device_count = count;
    return wp_arena_status(&profile->arena, err);
}

struct numbering {
    struct wp_intern addresses; /* of HIP's GPUs */
    WP_ARRAY(uint32_t) numbers; /* in the same order */
    uint32_t first_spare;       /* 0 if HIP recorded nothing */
};

static wp_status take_hips_gpus(const struct wp_recorded_process *process,
                                struct numbering *numbering, struct wp_error *err)
{
    for (size_t i = 0; i < process->device_count; i++) {
        struct wp_traced_device device = process->devices[i];
        uint32_t place = wp_intern_add(&numbering->addresses, wp_span_of(device.address));
        WP_TRY_ALLOC(place != WP_NONE, err);
        if (place == numbering->numbers.count)
            WP_TRY_ALLOC(WP_PUSH(&numbering->numbers, device.number), err);
        numbering->first_spare = WP_MAX(numbering->first_spare, device.number + 1);
    }
    return WP_OK;
}

static uint32_t number_for(const struct numbering *numbering,
                           const struct wp_recorded_process *process, uint32_t own)
{
    for (size_t i = 0; i < process->device_count; i++) {
        struct wp_span address = wp_span_of(process->devices[i].address);
        uint32_t place = wp_intern_find(&numbering->addresses, address);
        if (process->devices[i].number == own && address.size > 0 &&
            place < numbering->numbers.count)
            return numbering->numbers.items[place];
    }
    return wp_narrow((uint64_t)numbering->first_spare + own);
}

static wp_status renumber(const struct numbering *numbering, struct wp_recorded_process *process,
                          struct wp_error *err)
{
    struct wp_profile *profile = process->profile;
    struct wp_intern queues = {0};
    size_t count = profile->queues.keys.count;
    for (size_t q = 0; q < count; q++) {
        /* Two platforms may offer one GPU. The rank is not in use yet, and keeps the keys apart. */
        struct wp_queue queue = *wp_queue_at(profile, q);
        queue.rank = (uint32_t)q;
        queue.gpu = number_for(numbering, process, queue.gpu);
        if (wp_intern_add(&queues, WP_BYTES_OF(queue)) == WP_NONE)
            break;
    }
    bool is_whole = queues.keys.count == count;
    wp_intern_free(is_whole ? &profile->queues : &queues);
    WP_TRY_ALLOC(is_whole, err);
    profile->queues = queues;
    for (size_t i = 0; i < profile->used_gpus.count; i++)
        profile->used_gpus.items[i].gpu =
            number_for(numbering, process, profile->used_gpus.items[i].gpu);
    process->work.first_gpu = number_for(numbering, process, process->work.first_gpu);
    return WP_OK;
}

wp_status wp_renumber_opencl_devices(struct wp_recorded_process *const *processes, size_t count,
                                     struct wp_error *err)
{
    struct numbering numbering = {0};
    wp_status status = WP_OK;
    for (size_t p = 0; p < count && status == WP_OK; p++)
        if (!wp_system_runs_opencl(&processes[p]->profile->system))
            status = take_hips_gpus(processes[p], &numbering, err);
    for (size_t p = 0; p < count && status == WP_OK && numbering.first_spare > 0; p++)
        if (wp_system_runs_opencl(&processes[p]->profile->system))
            status = renumber(&numbering, processes[p], err);
    wp_intern_free(&numbering.addresses);
    free(numbering.numbers.items);
    return status;
}
