/*
 * The two clocks are compared from time to time, and a time between two comparisons is
 * interpolated. That follows any drift. In a suspend only one of them stops, and the lead jumps.
 */
#include "tracer/hip/runtime/system_clock.h"

#include "tracer/core/clock.h"
#include "tracer/core/lock.h"
#include "tracer/hip/runtime/hsa.h"

#include <stdlib.h>

enum {
    INFO_TIMESTAMP = 2,
    INFO_FREQUENCY = 3,
    READINGS = 5,
    /* A drift of 500 in a million, which is the most that NTP applies, is 5 us in this time. */
    LONGEST_EXTRAPOLATION_NS = 10 * 1000 * 1000,
    /* More than this share of the time is no drift: the kernel can slew by a tenth at most. */
    LEAST_JUMP_PERCENT = 12,
    KEPT = 256,
    NS_PER_SECOND = 1000 * 1000 * 1000,
};

struct comparison {
    int64_t system_ns, lead_ns; /* our clock is that far ahead */
};

static struct {
    pthread_mutex_t lock;
    uint64_t ticks_per_second, whole_ns_per_tick; /* the latter is 0 if it is no whole number */
    struct comparison history[KEPT];
    uint64_t count;
} clocks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int64_t ns_of_ticks(uint64_t ticks)
{
    if (clocks.whole_ns_per_tick)
        return (int64_t)(ticks * clocks.whole_ns_per_tick);
    return (int64_t)(ticks / clocks.ticks_per_second * NS_PER_SECOND +
                     ticks % clocks.ticks_per_second * NS_PER_SECOND / clocks.ticks_per_second);
}

static struct comparison *past(uint64_t steps)
{
    return &clocks.history[(clocks.count - 1 - steps) % KEPT];
}

/*
 * Each reading of the system clock lies between two of ours, which bounds the lead. While the last
 * lead is within those bounds it stands, so that the noise of reading moves no kernel.
 */
static bool compare(void)
{
    int64_t least_ns = INT64_MIN, most_ns = INT64_MAX, system_ns = 0;
    for (int reading = 0; reading < READINGS; reading++) {
        uint64_t ticks;
        int64_t before_ns = wp_now_ns();
        if (wp_hsa.system_get_info(INFO_TIMESTAMP, &ticks) != WP_HSA_SUCCESS)
            return false;
        int64_t after_ns = wp_now_ns();
        system_ns = ns_of_ticks(ticks);
        if (before_ns - system_ns > least_ns)
            least_ns = before_ns - system_ns;
        if (after_ns - system_ns < most_ns)
            most_ns = after_ns - system_ns;
    }
    int64_t lead_ns = least_ns + (most_ns - least_ns) / 2;
    if (clocks.count > 0 && past(0)->lead_ns >= least_ns && past(0)->lead_ns <= most_ns)
        lead_ns = past(0)->lead_ns;
    if (clocks.count > 1 && past(1)->lead_ns == lead_ns && past(0)->lead_ns == lead_ns)
        clocks.count--;
    clocks.history[clocks.count++ % KEPT] = (struct comparison){system_ns, lead_ns};
    return true;
}

bool wp_system_clock_start(void)
{
    uint64_t frequency = 0;
    if (wp_hsa.system_get_info(INFO_FREQUENCY, &frequency) != WP_HSA_SUCCESS || frequency == 0)
        return false;
    clocks.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    clocks.ticks_per_second = frequency;
    clocks.whole_ns_per_tick = NS_PER_SECOND % frequency == 0 ? NS_PER_SECOND / frequency : 0;
    clocks.count = 0;
    return compare();
}

static int64_t lead_at(int64_t system_ns)
{
    uint64_t steps = 0, kept = clocks.count < KEPT ? clocks.count : KEPT;
    while (steps + 1 < kept && past(steps)->system_ns > system_ns)
        steps++;
    const struct comparison *before = past(steps), *after = past(steps > 0 ? steps - 1 : 0);
    if (before->lead_ns == after->lead_ns || system_ns <= before->system_ns)
        return before->lead_ns;
    double share =
        (double)(system_ns - before->system_ns) / (double)(after->system_ns - before->system_ns);
    if (llabs(after->lead_ns - before->lead_ns) >
        (after->system_ns - before->system_ns) / 100 * LEAST_JUMP_PERCENT)
        return share < 0.5 ? before->lead_ns : after->lead_ns;
    return before->lead_ns + (int64_t)(share * (double)(after->lead_ns - before->lead_ns));
}

struct wp_work_time wp_work_time_of_system_ns(uint64_t start_ns, uint64_t end_ns)
{
    wp_lock_eagerly(&clocks.lock);
    if ((int64_t)end_ns - past(0)->system_ns > LONGEST_EXTRAPOLATION_NS)
        (void)compare();
    struct wp_work_time time = {(int64_t)start_ns + lead_at((int64_t)start_ns),
                                (int64_t)end_ns + lead_at((int64_t)end_ns)};
    (void)pthread_mutex_unlock(&clocks.lock);
    if (time.end_ns < time.start_ns)
        time.end_ns = time.start_ns;
    return time;
}

struct wp_work_time wp_work_time_of_ticks(uint64_t start, uint64_t end)
{
    return wp_work_time_of_system_ns((uint64_t)ns_of_ticks(start), (uint64_t)ns_of_ticks(end));
}
