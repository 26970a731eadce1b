/* Every number that decides whether a rule fires. `waveprof explain RULE` shows a rule's own. */
#ifndef WP_ANALYSIS_THRESHOLDS_H
#define WP_ANALYSIS_THRESHOLDS_H

/* Name, value, the rules that it belongs to, and its meaning. Shares are in per cent. */
/* clang-format off */
#define WP_THRESHOLDS(X) \
    X(WORTH_SHOWING,       1,    "",                    "findings under %g %% of the time are hidden") \
    X(OVER_PEAK,           105,  "data.implausible",    "over %g %% of a theoretical peak") \
    X(OVER_CLOCK,          110,  "data.implausible",    "cycles over time above %g %% of the top clock") \
    X(WAVES_OFF,           5,    "data.implausible",    "waves over %g %% off the grid") \
    X(CACHED_OVER_MEMORY,  3.3,  "data.implausible",    "fabric traffic may reach %g times the memory's peak behind an Infinity Cache") \
    X(OUTLIER_FACTOR,      10,   "data.outlier",        "a count of %g times the median of identical launches") \
    X(OUTLIER_TIME,        2,    "data.outlier",        "in under %g times their median time") \
    X(OUTLIER_LAUNCHES,    3,    "data.outlier",        "among at least %g launches") \
    X(TAINTING,            10,   "data.outlier data.dead-counters", "a kernel's rates are set aside once %g %% of its counts are faulty") \
    X(EDGE_WORK,           10,   "time.warm-up",        "start-up and shutdown each hold at most %g %% of the kernels and of their time") \
    X(EDGE_GAP_FACTOR,     3,    "time.warm-up",        "and end at a gap of %g times those that recur") \
    X(WARM_UP_FACTOR,      3,    "time.warm-up",        "a first launch or its call takes %g times the later median") \
    X(WARM_UP_US,          1000, "time.warm-up",        "and %g us more") \
    X(WARM_UP_LAUNCHES,    5,    "time.warm-up",        "among at least %g launches of one shape") \
    X(PAUSE_US,            10000, "time.idle-gap",      "a gap over %g us") \
    X(PAUSE_FACTOR,        10,   "time.idle-gap",       "and %g times those that recur is a pause, and is set apart") \
    X(PHASE_SHARE,         10,   "",                    "a phase has kernels of its own with %g %% of the time") \
    X(PHASE_LAUNCHES,      10,   "",                    "in at least %g launches") \
    X(STEP_COVER,          50,   "",                    "repeating steps hold %g %% of a phase's kernels") \
    X(MANY_KERNELS,        100,  "time.launch-bound",   "at least %g kernels") \
    X(SHORT_KERNEL_US,     10,   "time.launch-bound launch.grid-small launch.tail bound.latency", "a kernel under %g us is short") \
    X(LAUNCH_GAPS,         20,   "time.launch-bound",   "gaps take %g %% of the time where most kernels are short") \
    X(LAUNCH_GAPS_LONGER,  33,   "time.launch-bound",   "or %g %% where they are not") \
    X(LONG_GAP_US,         100,  "time.idle-gap time.launch-bound", "a gap over %g us is too long for a launch") \
    X(IDLE_SHARE,          10,   "time.idle-gap",       "long gaps take %g %% of the time") \
    X(IDLE_GAPS,           3,    "time.idle-gap",       "there are at least %g") \
    X(STALLS,              10,   "time.sync-stall",     "at least %g blocking calls empty the GPU") \
    X(STALL_SHARE,         5,    "time.sync-stall",     "for %g %% of the time") \
    X(EXPOSED_COPIES,      10,   "time.copy-exposed",   "copies with no kernel beside them take %g %% of the time") \
    X(FEWEST_COPIES,       3,    "time.copy-exposed",   "there are at least %g") \
    X(LARGE_COPY_KIB,      1024, "time.copy-pageable",  "host copies of %g KiB or more") \
    X(SLOW_LINK,           50,   "time.copy-pageable",  "reach under %g %% of 32 GB/s") \
    X(SMALL_COPY_KIB,      64,   "time.copy-small",     "copies under %g KiB") \
    X(SMALL_COPIES,        100,  "time.copy-small",     "at least %g of them") \
    X(SMALL_COPY_SHARE,    5,    "time.copy-small",     "take %g %% of the time") \
    X(APU_COPIES,          5,    "time.apu-copy",       "host copies take %g %% of the time") \
    X(ALLOCATIONS,         10,   "time.alloc-in-loop",  "at least %g allocations and as many frees") \
    X(ALLOCATION_SHARE,    2,    "time.alloc-in-loop",  "leave the GPU idle for %g %% of the time") \
    X(IMBALANCE,           10,   "time.rank-imbalance", "the busiest rank computes %g %% longer than the mean") \
    X(EXPOSED_COMM,        10,   "time.comm-exposed",   "communication with no kernel beside it takes %g %% of the time") \
    X(LEAST_COMPUTE,       5,    "time.comm-exposed",   "other kernels take %g %%, or it is a communication benchmark") \
    X(OVERLAPPED,          50,   "launch.grid-small launch.tail", "other kernels run beside it for under %g %% of its time") \
    X(TAIL_LOSS,           20,   "launch.tail",         "the last round wastes %g %% of the time") \
    X(TAIL_GROUPS,         8,    "launch.tail",         "at most %g workgroups fit on a CU; more do not run in rounds") \
    X(LANE_FILL,           90,   "launch.partial-wave", "a workgroup fills under %g %% of its waves' lanes") \
    X(LEAST_SCRATCH,       64,   "launch.scratch launch.no-bounds", "at least %g bytes for a work-item, unless the registers are at their cap") \
    X(BOUNDED_WORKGROUP,   512,  "launch.no-bounds",    "no launch has over %g work-items") \
    X(LOW_OCCUPANCY,       50,   "launch.vgpr-limited launch.lds-limited", "under %g %% of 8 waves on a SIMD (16 on RDNA); or just that, if counters show it waiting") \
    X(BUSY,                60,   "bound.memory bound.cache bound.compute bound.latency launch.vgpr-limited launch.lds-limited", "a resource is busy from %g %%") \
    X(SATURATED,           80,   "bound.memory",        "and saturated from %g %%") \
    X(BALANCED,            10,   "bound.compute",       "balanced if memory is within %g points") \
    X(WAITING,             50,   "bound.latency",       "waves are starved if they wait for %g %% of their time") \
    X(ACTIVE_LANES,        75,   "exec.divergence",     "under %g %% of the filled lanes are active") \
    X(DIVERGENT_VALU,      20,   "exec.divergence",     "the vector ALU is %g %% busy") \
    X(FP64_LEAST,          1,    "exec.fp64",           "FP64 is from %g %%") \
    X(FP64_MOST,           50,   "exec.fp64",           "to %g %% of the float instructions") \
    X(DENSE_VALU,          60,   "exec.matrix-unused",  "the vector ALU is %g %% busy") \
    X(DENSE_FMA,           50,   "exec.matrix-unused",  "over %g %% of its instructions are FMAs") \
    X(DENSE_LOADS,         1,    "exec.matrix-unused",  "with %g LDS access for each hundred of them, as tiles need and a chain in registers does not") \
    X(ICACHE_MISSES,       5,    "exec.icache",         "over %g %% of look-ups miss") \
    X(ICACHE_KERNEL_US,    50,   "exec.icache",         "in a kernel of %g us or more") \
    X(BYTES_PER_LOAD,      2,    "mem.uncoalesced",     "a load asks the L2 for %g times what 64 lanes of 16 bytes need") \
    X(LOOKUPS,             32,   "mem.uncoalesced",     "or an instruction takes %g look-ups in the L1") \
    X(LOADED_PATH,         20,   "mem.uncoalesced",     "and the L1, the L2 or memory is %g %% busy") \
    X(CONFLICTS,           20,   "mem.lds-conflict",    "conflicts take %g %% of the LDS's active cycles") \
    X(LDS_BUSY,            10,   "mem.lds-conflict",    "the LDS is %g %% busy") \
    X(LOW_HITS,            50,   "mem.low-hit",         "L2 hits are under %g %%") \
    X(REREADS,             2,    "mem.low-hit",         "a launch reads %g times its --footprint") \
    X(HOT_CHANNEL,         2,    "mem.channel-imbalance", "one channel has %g times the mean requests") \
    X(CHANNEL_REQUESTS,    1000, "mem.channel-imbalance", "the mean is at least %g") \
    X(CHANNEL_BUSY,        50,   "mem.channel-imbalance", "that channel is %g %% busy") \
    X(ATOMICS,             10,   "mem.atomics",         "atomics are %g %% of the L2's requests") \
    X(FAR_ATOMICS,         1,    "mem.atomics",         "or those that leave it are %g %%") \
    X(UNCACHED,            10,   "mem.uncached",        "uncached reads are %g %% of the fabric's") \
    X(REMOTE,              5,    "mem.remote",          "over %g %% of the fabric's requests are not for local memory") \
    X(FEWEST_REQUESTS,     10000, "mem.atomics mem.uncached mem.remote", "a launch makes %g requests, more than its arguments and signals explain")
/* clang-format on */

#define WP_AS_ENUM(name, value, rules, meaning) WP_AT_##name,
enum wp_threshold_name {
    WP_THRESHOLDS(WP_AS_ENUM) WP_THRESHOLD_COUNT
};

struct wp_threshold {
    double value;
    const char *rules;   /* separated by spaces */
    const char *meaning; /* a format with one %g */
};

extern const struct wp_threshold wp_thresholds[WP_THRESHOLD_COUNT];

#define WP_LIMIT(name) (wp_thresholds[WP_AT_##name].value)
#define WP_SHARE(name) (WP_LIMIT(name) / 100)
#define WP_NS(name) (WP_LIMIT(name##_US) * 1000)

#endif
