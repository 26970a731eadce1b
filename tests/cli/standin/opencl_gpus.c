/*
 * An OpenCL layer that makes PoCL's devices answer as ROCm's do, so that kernels of a GPU's shape
 * run on the CPU.
 *
 *   STANDIN_GPUS    "NAME,BOARD,PCI ADDRESS;..." for the devices in turn; "-" leaves one as it is.
 *                   Without a domain, the address is told only through AMD's own query, and
 *                   the device lacks FP64
 *   STANDIN_MEMORY  their memory in MiB
 *   STANDIN_FAULT   "results" or "times" to falsify those; "buffers" to refuse large ones;
 *                   "build" to refuse every program, after adding its options to ./options
 */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../opencl/answer.h"

static const cl_icd_dispatch *real;
static cl_icd_dispatch own;

static int has_fault(const char *name)
{
    const char *fault = getenv("STANDIN_FAULT");
    return fault && strcmp(fault, name) == 0;
}

#define ANSWER(type, ...) answer(&(type){__VA_ARGS__}, sizeof(type), capacity, out, size_out)
#define ANSWER_TEXT(text) answer(text, strlen(text) + 1, capacity, out, size_out)

static const char *description_of(cl_device_id device)
{
    cl_platform_id platform;
    cl_device_id all[16];
    cl_uint count = 0;
    real->clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    real->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 16, all, &count);
    const char *rest = getenv("STANDIN_GPUS");
    for (cl_uint i = 0; rest && i < count && all[i] != device; i++)
        rest = strchr(rest, ';') ? strchr(rest, ';') + 1 : NULL;
    return rest ? rest : "";
}

static cl_int device_info(cl_device_id device, cl_device_info query, size_t capacity, void *out,
                          size_t *size_out)
{
    char name[100], board[100], address[20];
    if (sscanf(description_of(device), "%99[^,;],%99[^,;],%19[^;]", name, board, address) != 3)
        return real->clGetDeviceInfo(device, query, capacity, out, size_out);
    cl_device_pci_bus_info_khr pci = {0};
    int has_domain = strlen(address) > strlen("03:00.0");
    if (has_domain)
        sscanf(address, "%x:", &pci.pci_domain);
    sscanf(address + (has_domain ? 5 : 0), "%x:%x.%x", &pci.pci_bus, &pci.pci_device,
           &pci.pci_function);
    const unsigned char topology[24] = {1, [21] = pci.pci_bus, pci.pci_device, pci.pci_function};
    const char *memory_mib = getenv("STANDIN_MEMORY");
    switch (query) {
    case CL_DEVICE_NAME:
        return ANSWER_TEXT(name);
    case 0x4038: /* CL_DEVICE_BOARD_NAME_AMD */
        return ANSWER_TEXT(board);
    case 0x4037: /* CL_DEVICE_TOPOLOGY_AMD */
        return answer(topology, sizeof topology, capacity, out, size_out);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        return answer(&pci, sizeof pci, capacity, out, size_out);
    case CL_DEVICE_EXTENSIONS:
        return ANSWER_TEXT(has_domain           ? "cl_khr_fp64 cl_khr_pci_bus_info"
                           : has_fault("build") ? "cl_khr_fp64 cl_khr_fp16"
                                                : "");
    case CL_DEVICE_TYPE:
        return ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        return ANSWER(cl_uint, 1);
    case CL_DEVICE_LOCAL_MEM_TYPE:
        return ANSWER(cl_device_local_mem_type, CL_LOCAL);
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: /* PoCL would answer with the host's last cache. */
        return ANSWER(cl_ulong, 16 << 10);
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(cl_ulong, (memory_mib ? strtoul(memory_mib, NULL, 10) : 512) << 20);
    default:
        return real->clGetDeviceInfo(device, query, capacity, out, size_out);
    }
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    if (!has_fault("build"))
        return real->clBuildProgram(program, count, devices, options, notify, data);
    FILE *file = fopen("options", "a");
    if (file) {
        fprintf(file, "%s\n", options);
        fclose(file);
    }
    return CL_COMPILER_NOT_AVAILABLE;
}

static cl_mem make_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                          cl_int *code)
{
    if (!has_fault("buffers") || size < 64 << 20)
        return real->clCreateBuffer(context, flags, size, host, code);
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NULL;
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                          size_t size, void *out, cl_uint count, const cl_event *after,
                          cl_event *event)
{
    cl_int code =
        real->clEnqueueReadBuffer(queue, buffer, blocks, offset, size, out, count, after, event);
    if (has_fault("results"))
        ((char *)out)[size - 1] ^= 1;
    return code;
}

static cl_int event_time(cl_event event, cl_profiling_info query, size_t capacity, void *out,
                         size_t *size_out)
{
    return has_fault("times")
               ? ANSWER(cl_ulong, query == CL_PROFILING_COMMAND_END ? 1ULL << 40 : 0)
               : real->clGetEventProfilingInfo(event, query, capacity, out, size_out);
}

cl_int clGetLayerInfo(cl_layer_info query, size_t capacity, void *out, size_t *size_out)
{
    return query == CL_LAYER_API_VERSION ? ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100)
                                         : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **layer)
{
    real = target;
    own.clGetDeviceInfo = device_info;
    own.clBuildProgram = build;
    own.clCreateBuffer = make_buffer;
    own.clEnqueueReadBuffer = read_buffer;
    own.clGetEventProfilingInfo = event_time;
    *count_out = count < sizeof own / sizeof(void *) ? count : sizeof own / sizeof(void *);
    *layer = &own;
    return CL_SUCCESS;
}
