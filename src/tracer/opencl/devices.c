#include "tracer/opencl/devices.h"

#include "tracer/core/description.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Vendors' queries, which not every release of the headers has. */
enum {
    WARP_SIZE_NV = 0x4003,
    PCI_BUS_NV = 0x4008,
    PCI_SLOT_NV = 0x4009,
    PCI_DOMAIN_NV = 0x400a,
    TOPOLOGY_AMD = 0x4037,
    BOARD_NAME_AMD = 0x4038,
    WAVEFRONT_WIDTH_AMD = 0x4043,
    PCI_BUS_INFO_KHR = 0x410f,
    TOPOLOGY_IS_PCIE_AMD = 1,
};

enum {
    LONGEST_VALUE = 512,
    MAX_PLATFORMS = 64,
    DEEPEST_PARTITION = 16,
};

struct pci_address {
    cl_uint domain, bus, device, function;
};

static struct devices {
    pthread_mutex_t lock;
    cl_device_id *roots; /* by number */
    uint32_t count;
} devices = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool ask(cl_device_id device, cl_device_info what, size_t size, void *value)
{
    return wp_next->clGetDeviceInfo(device, what, size, value, NULL) == CL_SUCCESS;
}

static void add_text(struct wp_key_lines *out, const char *key, cl_device_id device,
                     cl_device_info what)
{
    char value[LONGEST_VALUE] = "";
    if (ask(device, what, sizeof value - 1, value))
        wp_describe_text(out, key, value);
}

static void add_uint(struct wp_key_lines *out, const char *key, cl_device_id device,
                     cl_device_info what)
{
    cl_uint value;
    if (ask(device, what, sizeof value, &value))
        wp_describe_number(out, key, value);
}

static void add_ulong(struct wp_key_lines *out, const char *key, cl_device_id device,
                      cl_device_info what)
{
    cl_ulong value;
    if (ask(device, what, sizeof value, &value))
        wp_describe_number(out, key, value);
}

cl_device_id *wp_platform_devices(cl_platform_id platform, cl_uint *count)
{
    cl_device_id *list = NULL;
    if (wp_next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, count) == CL_SUCCESS &&
        *count > 0)
        list = calloc(*count, sizeof(cl_device_id));
    if (list &&
        wp_next->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, *count, list, NULL) == CL_SUCCESS)
        return list;
    free(list);
    *count = 0;
    return NULL;
}

/*
 * Adds the device's index over all platforms. The search stops at the device, so as not to start
 * the runtimes that come after its own.
 */
static void add_index(struct wp_key_lines *out, cl_device_id device)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count, index = 0;
    bool found = false;

    if (wp_next->clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS && !found; p++) {
        cl_uint count;
        cl_device_id *list = wp_platform_devices(platforms[p], &count);
        for (cl_uint d = 0; d < count && !found; d++) {
            found = list[d] == device;
            index += !found;
        }
        free(list);
    }
    if (found)
        wp_describe_number(out, "index", index);
}

static void add_platform(struct wp_key_lines *out, cl_device_id device)
{
    cl_platform_id platform;
    char name[LONGEST_VALUE] = "";
    if (ask(device, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform) &&
        wp_next->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name - 1, name, NULL) ==
            CL_SUCCESS)
        wp_describe_text(out, "platform", name);
}

static const char *type_name(cl_device_id device)
{
    cl_device_type type = 0;
    (void)ask(device, CL_DEVICE_TYPE, sizeof type, &type);
    if (type & CL_DEVICE_TYPE_GPU)
        return "gpu";
    if (type & CL_DEVICE_TYPE_CPU)
        return "cpu";
    return type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator" : "other";
}

static bool ask_amd_address(cl_device_id device, struct pci_address *address)
{
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology;
    if (!ask(device, TOPOLOGY_AMD, sizeof topology, &topology) ||
        topology.type != TOPOLOGY_IS_PCIE_AMD)
        return false;
    *address = (struct pci_address){0, topology.bus, topology.device, topology.function};
    return true;
}

static bool ask_nvidia_address(cl_device_id device, struct pci_address *address)
{
    cl_uint domain = 0, bus, slot;
    if (!ask(device, PCI_BUS_NV, sizeof bus, &bus) || !ask(device, PCI_SLOT_NV, sizeof slot, &slot))
        return false;
    (void)ask(device, PCI_DOMAIN_NV, sizeof domain, &domain);
    *address = (struct pci_address){domain, bus, slot >> 3, slot & 7};
    return true;
}

static char *ask_extensions(cl_device_id device)
{
    size_t size;
    if (wp_next->clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size) != CL_SUCCESS)
        return NULL;
    char *extensions = calloc(size + 1, 1);
    if (extensions)
        (void)ask(device, CL_DEVICE_EXTENSIONS, size, extensions);
    return extensions;
}

/* Only what the device offers is asked for: some runtimes print, or abort, at an unknown query. */
static void add_vendor_facts(struct wp_key_lines *out, cl_device_id device)
{
    char *extensions = ask_extensions(device);
    if (!extensions)
        return;
    bool amd = strstr(extensions, "cl_amd_device_attribute_query");
    bool nvidia = strstr(extensions, "cl_nv_device_attribute_query");
    bool standard_address = strstr(extensions, "cl_khr_pci_bus_info");
    free(extensions);

    if (amd)
        add_text(out, "board", device, BOARD_NAME_AMD);
    if (amd || nvidia)
        add_uint(out, "wave_size", device, amd ? WAVEFRONT_WIDTH_AMD : WARP_SIZE_NV);

    struct pci_address address;
    if ((standard_address && ask(device, PCI_BUS_INFO_KHR, sizeof address, &address)) ||
        (amd && ask_amd_address(device, &address)) ||
        (nvidia && ask_nvidia_address(device, &address))) {
        char text[40];
        (void)snprintf(text, sizeof text, "%04x:%02x:%02x.%x", address.domain, address.bus,
                       address.device, address.function);
        wp_describe_text(out, "pci", text);
    }
}

static void write_record(cl_device_id device, uint32_t number)
{
    struct wp_key_lines out = {0};

    add_index(&out, device);
    add_text(&out, "name", device, CL_DEVICE_NAME);
    add_text(&out, "vendor", device, CL_DEVICE_VENDOR);
    add_uint(&out, "vendor_id", device, CL_DEVICE_VENDOR_ID);
    wp_describe_text(&out, "type", type_name(device));
    add_platform(&out, device);
    add_text(&out, "driver", device, CL_DRIVER_VERSION);
    add_text(&out, "version", device, CL_DEVICE_VERSION);
    add_uint(&out, "compute_units", device, CL_DEVICE_MAX_COMPUTE_UNITS);
    add_uint(&out, "clock_mhz", device, CL_DEVICE_MAX_CLOCK_FREQUENCY);
    add_ulong(&out, "global_memory", device, CL_DEVICE_GLOBAL_MEM_SIZE);
    add_ulong(&out, "local_memory", device, CL_DEVICE_LOCAL_MEM_SIZE);
    add_uint(&out, "unified_memory", device, CL_DEVICE_HOST_UNIFIED_MEMORY);
    add_vendor_facts(&out, device);
    wp_description_write(&out, WP_TRACE_DEVICE, number);
}

static cl_device_id root_of(cl_device_id device)
{
    for (int depth = 0; depth < DEEPEST_PARTITION; depth++) {
        cl_device_id parent = NULL;
        if (!ask(device, CL_DEVICE_PARENT_DEVICE, sizeof(cl_device_id), &parent) || !parent)
            break;
        device = parent;
    }
    return device;
}

static uint32_t find_or_add(cl_device_id root)
{
    for (uint32_t number = 0; number < devices.count; number++)
        if (devices.roots[number] == root)
            return number;
    cl_device_id *roots = reallocarray(devices.roots, devices.count + 1, sizeof(cl_device_id));
    if (!roots)
        return WP_TRACE_UNKNOWN;
    devices.roots = roots;
    roots[devices.count] = root;
    write_record(root, devices.count);
    return devices.count++;
}

uint32_t wp_device_number(cl_device_id device)
{
    cl_device_id root = root_of(device);
    (void)pthread_mutex_lock(&devices.lock);
    uint32_t number = find_or_add(root);
    (void)pthread_mutex_unlock(&devices.lock);
    return number;
}

void wp_devices_after_fork(void)
{
    devices = (struct devices){.lock = PTHREAD_MUTEX_INITIALIZER};
}
