/* The driver's events, by which a GPU wakes the threads that wait for it. */
#ifndef NULL_GPU_EVENTS_H
#define NULL_GPU_EVENTS_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>

/* These return 0 or an errno. */
int create_event(struct kfd_ioctl_create_event_args *request);
int destroy_event(uint32_t id);
int set_event(uint32_t id);
int reset_event(uint32_t id);
int wait_for_events(struct kfd_ioctl_wait_events_args *request);

/* For a forked child, which has none of its parent's objects. */
void forget_events(void);

#endif
