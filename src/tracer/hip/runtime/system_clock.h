/* Relates the runtime's system clock, in which it gives all times, to the clock of wp_now_ns. */
#ifndef WP_TRACER_HIP_RUNTIME_SYSTEM_CLOCK_H
#define WP_TRACER_HIP_RUNTIME_SYSTEM_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* It is called within OnLoad. Returns false if the runtime does not tell its time. */
bool wp_system_clock_start(void);

/*
 * Gives a stretch of the past in our time. Any thread may call these while the runtime is up. Now
 * and then they compare the clocks again, which takes system calls.
 */
struct wp_work_time {
    int64_t start_ns, end_ns;
};
struct wp_work_time wp_work_time_of_ticks(uint64_t start, uint64_t end);
/* For HIP's activity records, whose ticks HIP has already turned into nanoseconds. */
struct wp_work_time wp_work_time_of_system_ns(uint64_t start_ns, uint64_t end_ns);

#endif
