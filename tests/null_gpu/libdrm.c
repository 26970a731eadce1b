/* The functions of libdrm that the runtime calls. The real ones would need the graphics driver. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base.h"
#include "clock.h"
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

enum {
    FAMILY_ARCTIC_ISLANDS = 141
};

EXPORTED int drmOpenRender(int minor);
EXPORTED int drmClose(int file);
EXPORTED int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor,
                                      struct device **device);
EXPORTED int amdgpu_device_deinitialize(struct device *device);
EXPORTED int amdgpu_device_get_fd(const struct device *device);
EXPORTED const char *amdgpu_get_marketing_name(const struct device *device);
EXPORTED int amdgpu_query_gpu_info(const struct device *device, struct gpu_info *info);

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
