/* Times are nanoseconds of CLOCK_MONOTONIC_RAW. Each GPU counts ticks from an origin of its own. */
#ifndef NULL_GPU_CLOCK_H
#define NULL_GPU_CLOCK_H

#include <linux/kfd_ioctl.h>
#include <stdint.h>
#include <time.h>

enum {
    NS_PER_TICK = 10,
    NS_PER_SECOND = 1000000000
};

/* The time of the latest tick. */
uint64_t now_ns(void);

uint64_t ticks_at(int gpu, uint64_t ns);

/* A deadline for pthread_cond_clockwait with CLOCK_MONOTONIC. */
struct timespec deadline_in(uint64_t ns);

void read_clock_counters(int gpu, struct kfd_ioctl_get_clock_counters_args *counters);

#endif
