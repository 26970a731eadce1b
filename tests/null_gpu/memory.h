/* The driver's allocations, and the GPU's view of the process's memory. */
#ifndef NULL_GPU_MEMORY_H
#define NULL_GPU_MEMORY_H

#include <linux/kfd_ioctl.h>
#include <stdbool.h>
#include <stdint.h>

/* What lies at an address of the GPU's. */
struct place {
    char *data;             /* where the null GPU can reach it */
    int owner;              /* a GPU, or HOST */
    uint64_t before, after; /* the allocation's bytes on each side; both 0 outside any */
    bool is_view;
};

/* An address outside every allocation is the host's own, as with shared virtual memory. */
struct place locate(uint64_t address);

/* These return 0 or an errno. */
int allocate_memory(int gpu, struct kfd_ioctl_alloc_memory_of_gpu_args *request);
int free_memory(uint64_t handle, uint64_t *address);

/* Shows a part of an allocation at an address too, and ends that. They return 0 or an errno. */
int map_view(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address);
int unmap_view(uint64_t address);

/* Backs an allocation that the CPU has no access to with memory at another address. */
void hide_from_cpu(uint64_t address);

/*
 * Takes the pages of a small allocation at once, as the driver does. Else the first copy into it
 * would end long after its time, while all GPUs stand still.
 */
void commit_vram(uint64_t address);

uint64_t available_vram(int gpu);

/* For a forked child, which has none of its parent's objects. */
void forget_memory(void);

#endif
