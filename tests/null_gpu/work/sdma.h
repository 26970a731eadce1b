/* A queue of a copy engine. */
#ifndef NULL_GPU_SDMA_H
#define NULL_GPU_SDMA_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

struct sdma_queue;

/* The result is freed with free(). */
struct sdma_queue *open_sdma_queue(int gpu, unsigned number,
                                   const struct kfd_ioctl_create_queue_args *request);

/* Works like advance_aql_queue. */
uint64_t advance_sdma_queue(struct sdma_queue *queue);

#endif
