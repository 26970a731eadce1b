/* The functions of libdrm that the runtime calls. The real ones would need the graphics driver. */
#include "libdrm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base.h"
#include "clock.h"
#include "memory.h"
#include "settings.h"

struct device {
    int file;
};

struct gpu_info {
    uint32_t chip[3], family;
    uint32_t unused[14];
    uint32_t counter_khz;
    uint32_t rest[85];
};

/* A buffer is known by the handle of its allocation, in place of a pointer. */
struct import {
    uint64_t buffer, size;
};

enum {
    FAMILY_ARCTIC_ISLANDS = 141,
    OPERATION_MAP = 1
};

EXPORTED int drmOpenRender(int minor);
EXPORTED int drmClose(int file);
EXPORTED int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor,
                                      struct device **device);
EXPORTED int amdgpu_device_deinitialize(struct device *device);
EXPORTED int amdgpu_device_get_fd(const struct device *device);
EXPORTED const char *amdgpu_get_marketing_name(const struct device *device);
EXPORTED int amdgpu_query_gpu_info(const struct device *device, struct gpu_info *info);
EXPORTED int amdgpu_bo_import(const struct device *device, int kind, int file,
                              struct import *import);
EXPORTED int amdgpu_bo_export(uint64_t buffer, int kind, uint32_t *handle);
EXPORTED int amdgpu_bo_va_op(uint64_t buffer, uint64_t offset, uint64_t size, uint64_t address,
                             uint64_t flags, uint32_t operation);
EXPORTED int amdgpu_bo_free(uint64_t buffer);
EXPORTED int drmCommandWriteRead(int file, unsigned long command, void *data, unsigned long size);

int drmOpenRender(int minor)
{
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
    return open(path, O_RDWR | O_CLOEXEC);
}

int drmClose(int file)
{
    return close(file);
}

int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor, struct device **device)
{
    *major = 3;
    *minor = 57;
    *device = allocate(1, sizeof **device);
    (*device)->file = fcntl(file, F_DUPFD_CLOEXEC, 0);
    return 0;
}

int amdgpu_device_deinitialize(struct device *device)
{
    (void)close(device->file);
    free(device);
    return 0;
}

int amdgpu_device_get_fd(const struct device *device)
{
    return device->file;
}

const char *amdgpu_get_marketing_name(const struct device *device)
{
    (void)device;
    return settings()->model;
}

int amdgpu_query_gpu_info(const struct device *device, struct gpu_info *info)
{
    (void)device;
    *info =
        (struct gpu_info){.family = FAMILY_ARCTIC_ISLANDS, .counter_khz = 1000000 / NS_PER_TICK};
    return 0;
}

int export_buffer(uint64_t handle, int *file)
{
    *file = memfd_create("null-gpu", MFD_CLOEXEC);
    return *file >= 0 && pwrite(*file, &handle, sizeof handle, 0) == sizeof handle ? 0 : errno;
}

int amdgpu_bo_import(const struct device *device, int kind, int file, struct import *import)
{
    (void)device, (void)kind;
    *import = (struct import){0};
    return pread(file, &import->buffer, sizeof import->buffer, 0) > 0 ? 0 : -EINVAL;
}

int amdgpu_bo_export(uint64_t buffer, int kind, uint32_t *handle)
{
    (void)kind;
    *handle = (uint32_t)buffer;
    return 0;
}

int amdgpu_bo_va_op(uint64_t buffer, uint64_t offset, uint64_t size, uint64_t address,
                    uint64_t flags, uint32_t operation)
{
    (void)flags;
    return -(operation == OPERATION_MAP ? map_view(buffer, offset, size, address)
                                        : unmap_view(address));
}

int amdgpu_bo_free(uint64_t buffer)
{
    (void)buffer;
    return 0;
}

/* The runtime asks only for a buffer's offset in the device file, and any will do. */
int drmCommandWriteRead(int file, unsigned long command, void *data, unsigned long size)
{
    (void)file, (void)command;
    memset(data, 0, size);
    return 0;
}
