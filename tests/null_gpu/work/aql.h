/* A queue of AQL packets. */
#ifndef NULL_GPU_AQL_H
#define NULL_GPU_AQL_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

#define DOORBELL_UNRUNG UINT64_MAX

struct aql_queue;

struct aql_queue *open_aql_queue(int gpu, unsigned number,
                                 const struct kfd_ioctl_create_queue_args *request);
void close_aql_queue(struct aql_queue *queue);

/*
 * Does what is due, without waiting, and puts the doorbell back to unrung. Returns when there is
 * more to do: 0 after any progress, and NEVER if that depends on others.
 */
uint64_t advance_aql_queue(struct aql_queue *queue, _Atomic uint64_t *doorbell);

#endif
