#include "clock.h"

#include "base.h"

static uint64_t read_ns(clockid_t clock)
{
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        give_up("cannot read clock %d", (int)clock);
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

uint64_t now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC_RAW) / NS_PER_TICK * NS_PER_TICK;
}

uint64_t ticks_at(int gpu, uint64_t ns)
{
    return ns / NS_PER_TICK + (uint64_t)(gpu + 1) * UINT64_C(7000000000000);
}

struct timespec deadline_in(uint64_t ns)
{
    ns += read_ns(CLOCK_MONOTONIC);
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/*
 * The driver's system clock is CLOCK_BOOTTIME. The runtime converts every time by these pairs of
 * readings, so the closest of several is taken: this thread may lose its core between two.
 */
void read_clock_counters(int gpu, struct kfd_ioctl_get_clock_counters_args *counters)
{
    uint64_t closest = NEVER;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = read_ns(CLOCK_MONOTONIC_RAW);
        uint64_t system = read_ns(CLOCK_BOOTTIME);
        uint64_t spread = read_ns(CLOCK_MONOTONIC_RAW) - before;
        if (spread >= closest)
            continue;
        closest = spread;
        uint64_t raw = before + spread / 2;
        counters->gpu_clock_counter = gpu == HOST ? 0 : ticks_at(gpu, raw);
        counters->cpu_clock_counter = raw - raw % NS_PER_TICK;
        counters->system_clock_counter = system - raw % NS_PER_TICK;
    }
    counters->system_clock_freq = NS_PER_SECOND;
}
