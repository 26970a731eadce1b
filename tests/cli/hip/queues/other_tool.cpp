// Another tool in HSA_TOOLS_LIB. With OTHER_TOOL=intercepts it makes intercept queues of its own,
// and otherwise it passes the request on. It prints what it sees.
#define AMD_INTERNAL_BUILD
#include <hsa_api_trace.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

static CoreApiTable core;
static AmdExtTable amd;

static void handle(const void *packets, uint64_t count, uint64_t, void *,
                   hsa_amd_queue_intercept_packet_writer writer)
{
    if (*static_cast<const uint8_t *>(packets) == HSA_PACKET_TYPE_KERNEL_DISPATCH)
        puts("dispatch");
    writer(packets, count);
}

static hsa_status_t create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                           void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                           uint32_t scratch, uint32_t lds, hsa_queue_t **queue)
{
    puts("queue");
    if (strcmp(getenv("OTHER_TOOL"), "intercepts") != 0)
        return core.hsa_queue_create_fn(agent, size, type, callback, data, scratch, lds, queue);
    amd.hsa_amd_queue_intercept_create_fn(agent, size, type, callback, data, scratch, lds, queue);
    return amd.hsa_amd_queue_intercept_register_fn(*queue, handle, nullptr);
}

extern "C" bool OnLoad(HsaApiTable *table, uint64_t, uint64_t, const char *const *)
{
    core = *table->core_;
    amd = *table->amd_ext_;
    table->core_->hsa_queue_create_fn = create;
    return true;
}
