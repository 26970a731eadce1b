/* The process's queues and their doorbells, and the one thread that plays all of its GPUs. */
#ifndef NULL_GPU_QUEUES_H
#define NULL_GPU_QUEUES_H

#include <linux/kfd_ioctl.h>
#include <stddef.h>
#include <stdint.h>

/* These return 0 or an errno. */
int create_queue(int gpu, struct kfd_ioctl_create_queue_args *request);
int destroy_queue(uint32_t id);

/* Takes note of a mapping of the device file, if its offset is that of a GPU's doorbells. */
void note_doorbells(uint64_t offset, void *mapping, size_t size);

/* The memory at this address is being freed, and may be such a mapping. */
void drop_doorbells(uint64_t address);

/* Someone has begun to wait, so work has probably been queued. */
void wake_gpus(void);

/* For a forked child, which has none of its parent's objects. */
void forget_queues(void);

#endif
