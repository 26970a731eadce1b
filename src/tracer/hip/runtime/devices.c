#include "tracer/hip/runtime/devices.h"

#include "tracer/core/description.h"
#include "tracer/hip/runtime/driver_index.h"

#include <stdio.h>

enum {
    MOST_AGENTS = WP_MOST_DEVICES,
    TYPE_GPU = 1,
    AMD_VENDOR_ID = 0x1002,
    IS_APU = 1 << 1,
};

enum agent_attribute {
    NAME = 0,
    VENDOR = 1,
    WAVE_SIZE = 6,
    NODE = 16,
    TYPE = 17,
    CHIP_ID = 0xa000,
    COMPUTE_UNITS = 0xa002,
    CLOCK_MHZ = 0xa003,
    PCI_LOCATION = 0xa006,
    PRODUCT = 0xa009,
    WAVES_PER_CU = 0xa00a,
    SIMDS_PER_CU = 0xa00b,
    SHADER_ENGINES = 0xa00c,
    PCI_DOMAIN = 0xa00f,
    UUID = 0xa011,
    /* Older runtimes refuse these. */
    XCDS = 0xa111,
    MEMORY_PROPERTIES = 0xa114,
};

enum region_attribute {
    SEGMENT = 0,
    REGION_SIZE = 2,
    SEGMENT_GROUP = 3,
};

struct agent {
    wp_hsa_agent handle;
    uint32_t node, device;
    bool is_gpu;
};

/* The handles change when the runtime starts again, while a node keeps its device's number. */
static struct agent agents[MOST_AGENTS];
static uint32_t agent_count;
static uint32_t node_of_device[MOST_AGENTS], device_count;

static bool ask(wp_hsa_agent agent, enum agent_attribute attribute, void *value)
{
    return wp_hsa.agent_get_info(agent, attribute, value) == WP_HSA_SUCCESS;
}

static wp_hsa_status note_agent(wp_hsa_agent handle, void *unused)
{
    (void)unused;
    uint32_t node, type;
    if (agent_count < MOST_AGENTS && ask(handle, NODE, &node) && ask(handle, TYPE, &type))
        agents[agent_count++] = (struct agent){handle, node, WP_NO_DEVICE, type == TYPE_GPU};
    return WP_HSA_SUCCESS;
}

static bool has_gpu(uint32_t node)
{
    for (uint32_t a = 0; a < agent_count; a++)
        if (agents[a].is_gpu && agents[a].node == node)
            return true;
    return false;
}

/*
 * Counts the runtime's GPUs before this one. ROCR_VISIBLE_DEVICES hides and reorders GPUs, but each
 * keeps its node, and the CPUs' nodes are always shown.
 */
static uint32_t index_of(uint32_t node)
{
    uint32_t index = node;
    for (uint32_t a = 0; a < agent_count; a++)
        if (agents[a].node < node && !has_gpu(agents[a].node))
            index--;
    return index;
}

static void add_text(struct wp_key_lines *out, const char *key, wp_hsa_agent agent,
                     enum agent_attribute attribute)
{
    char value[64 + 1] = "";
    if (ask(agent, attribute, value))
        wp_describe_text(out, key, value);
}

static void add_number(struct wp_key_lines *out, const char *key, wp_hsa_agent agent,
                       enum agent_attribute attribute)
{
    uint32_t value = 0;
    if (ask(agent, attribute, &value))
        wp_describe_number(out, key, value);
}

static void add_place(struct wp_key_lines *out, const struct agent *agent)
{
    uint32_t index = index_of(agent->node), domain = 0, location = 0;
    char address[32];
    bool has_address =
        ask(agent->handle, PCI_DOMAIN, &domain) && ask(agent->handle, PCI_LOCATION, &location);
    wp_describe_number(out, "index",
                       has_address ? wp_driver_index(index, domain, location) : index);
    if (!has_address)
        return;
    (void)snprintf(address, sizeof address, "%04x:%02x:%02x.%x", domain, location >> 8 & 0xff,
                   location >> 3 & 0x1f, location & 7);
    wp_describe_text(out, "pci", address);
}

static wp_hsa_status add_lds_size(uint64_t region, void *out)
{
    uint32_t segment = 0;
    size_t size = 0;
    if (wp_hsa.region_get_info(region, SEGMENT, &segment) == WP_HSA_SUCCESS &&
        segment == SEGMENT_GROUP &&
        wp_hsa.region_get_info(region, REGION_SIZE, &size) == WP_HSA_SUCCESS)
        wp_describe_number(out, "local_memory", size);
    return WP_HSA_SUCCESS;
}

static void write_device(const struct agent *agent)
{
    struct wp_key_lines out = {0};
    add_place(&out, agent);
    wp_describe_number(&out, "node", agent->node);
    add_text(&out, "name", agent->handle, NAME);
    add_text(&out, "vendor", agent->handle, VENDOR);
    add_text(&out, "board", agent->handle, PRODUCT);
    wp_describe_text(&out, "type", "gpu");
    wp_describe_number(&out, "vendor_id", AMD_VENDOR_ID);
    add_number(&out, "chip_id", agent->handle, CHIP_ID);
    add_text(&out, "uuid", agent->handle, UUID);
    add_number(&out, "compute_units", agent->handle, COMPUTE_UNITS);
    add_number(&out, "simds_per_cu", agent->handle, SIMDS_PER_CU);
    add_number(&out, "waves_per_cu", agent->handle, WAVES_PER_CU);
    add_number(&out, "shader_engines", agent->handle, SHADER_ENGINES);
    add_number(&out, "xcds", agent->handle, XCDS);
    add_number(&out, "clock_mhz", agent->handle, CLOCK_MHZ);
    add_number(&out, "wave_size", agent->handle, WAVE_SIZE);
    (void)wp_hsa.agent_iterate_regions(agent->handle, add_lds_size, &out);
    uint8_t memory_properties[8] = {0};
    if (ask(agent->handle, MEMORY_PROPERTIES, memory_properties))
        wp_describe_number(&out, "unified_memory", (memory_properties[0] & IS_APU) != 0);
    wp_description_write(&out, WP_TRACE_DEVICE, agent->device);
}

void wp_hip_devices_start(void)
{
    agent_count = 0;
    (void)wp_hsa.iterate_agents(note_agent, NULL);
    for (struct agent *agent = agents; agent < agents + agent_count; agent++) {
        if (!agent->is_gpu)
            continue;
        agent->device = wp_device_of_node(agent->node);
        if (agent->device == WP_NO_DEVICE && device_count < MOST_AGENTS) {
            agent->device = device_count;
            node_of_device[device_count++] = agent->node;
            write_device(agent);
        }
    }
}

uint32_t wp_device_of_agent(wp_hsa_agent agent)
{
    for (uint32_t a = 0; a < agent_count; a++)
        if (agents[a].handle == agent)
            return agents[a].device;
    return WP_NO_DEVICE;
}

uint32_t wp_device_of_node(uint32_t node)
{
    for (uint32_t device = 0; device < device_count; device++)
        if (node_of_device[device] == node)
            return device;
    return WP_NO_DEVICE;
}

void wp_hip_devices_after_fork(void)
{
    agent_count = device_count = 0;
}
