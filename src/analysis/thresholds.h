/* Every number that decides whether a rule fires. `waveprof explain RULE` shows a rule's own. */
#ifndef WP_ANALYSIS_THRESHOLDS_H
#define WP_ANALYSIS_THRESHOLDS_H

/* Name, value, the rules that it belongs to, and its meaning. Shares are in per cent. */
/* clang-format off */
#define WP_THRESHOLDS(X) \
    X(WORTH_SHOWING,       1,    "",                    "findings under # % of the time are hidden") \
    X(LEAST_LOSS_US,       50,   "",                    "and so are those on the timeline that lose under # us in all") \
    X(OVER_PEAK,           105,  "data.implausible",    "over # % of a theoretical peak") \
    X(OVER_CLOCK,          110,  "data.implausible",    "cycles over time above # % of the top clock") \
    X(FALSE_CLOCK,         2,    "data.implausible",    "from # times that clock, what rests on cycles is marked") \
    X(UNDER_CLOCK,         15,   "data.implausible data.outlier", "cycles over time below # % of the top clock, in a kernel that is not short") \
    X(WAVES_OFF,           5,    "data.implausible",    "waves over # % off the grid") \
    X(CACHED_OVER_MEMORY,  3.3,  "data.implausible",    "fabric traffic may reach # times the memory's peak behind an Infinity Cache") \
    X(OUTLIER_FACTOR,      10,   "data.outlier",        "a count of # times the median of identical launches") \
    X(OUTLIER_TIME,        2,    "data.outlier",        "in under # times their median time") \
    X(OUTLIER_LAUNCHES,    3,    "data.outlier",        "among at least # launches") \
    X(RARE_OUTLIERS,       25,   "data.outlier",        "they are left out of the averages if they are one, or at most # % of those launches") \
    X(WITNESSED,           100,  "data.dead-counters",  "a counter cannot be 0 if one that it follows has # events") \
    X(TAINTING,            10,   "data.dead-counters",  "values over several kernels are marked once # % of them are faulty") \
    X(EDGE_WORK,           10,   "time.warm-up",        "start-up and shutdown each hold at most # % of the kernels and of their time") \
    X(EDGE_GAP_FACTOR,     3,    "time.warm-up",        "and end at a gap of # times those that recur") \
    X(WARM_UP_FACTOR,      3,    "time.warm-up",        "a first launch or its call takes # times the later median") \
    X(WARM_UP_US,          1000, "time.warm-up",        "and # us more") \
    X(WARM_UP_LAUNCHES,    5,    "time.warm-up",        "among at least # launches of one shape") \
    X(WARM_UP_REPEATS,     2,    "time.warm-up",        "unless # later ones take half as long as the first, or more") \
    X(WARM_UP_MAJORITY,    50,   "",                    "a first launch is a warm-up if over # % of the later ones are far shorter") \
    X(REPEATED_LAUNCHES,   2,    "",                    "from # launches for each kernel, a wait for a first launch may be a warm-up") \
    X(PAUSE_US,            10000, "time.idle-gap",      "a gap over # us") \
    X(PAUSE_FACTOR,        10,   "time.idle-gap",       "and # times those that recur is a pause, and is set apart") \
    X(PHASE_SHARE,         10,   "",                    "a phase has kernels of its own with # % of the time") \
    X(PHASE_LAUNCHES,      10,   "",                    "in at least # launches") \
    X(STEP_COVER,          50,   "",                    "repeating steps hold # % of a phase's kernels") \
    X(MANY_KERNELS,        100,  "time.launch-bound",   "at least # kernels") \
    X(SHORT_KERNEL_US,     10,   "time.launch-bound launch.grid-small launch.tail bound.latency mem.narrow-access exec.matrix-starved", "a kernel under # us is short") \
    X(MAJORITY,            50,   "time.launch-bound",   "most kernels means over # %") \
    X(LAUNCH_GAPS,         20,   "time.launch-bound",   "gaps take # % of the time that waits and allocations leave, where most kernels are short") \
    X(LAUNCH_GAPS_LONGER,  33,   "time.launch-bound",   "or # % where they are not") \
    X(LONG_GAP_US,         100,  "time.idle-gap time.launch-bound", "a gap over # us is too long for a launch") \
    X(IDLE_SHARE,          10,   "time.idle-gap",       "long gaps take # % of the time") \
    X(IDLE_GAPS,           3,    "time.idle-gap",       "there are at least #") \
    X(HOST_COVER,          3,    "time.idle-gap",       "a call or range is named if it covers 1/# of the long gaps") \
    X(STALLS,              10,   "time.sync-stall",     "at least # blocking calls empty the GPU") \
    X(STALL_SHARE,         5,    "time.sync-stall",     "for # % of the time") \
    X(MODEL_STALLS,        2,    "time.sync-stall",     "in a trace with operators, # at one place in the program are enough") \
    X(DISPATCH_GAP_US,     1000, "time.host-bound time.idle-gap", "up to # us between two launches are dispatching") \
    X(DISPATCH_STEP_US,    500,  "time.host-bound time.idle-gap", "unless the host stays in one place for over # us") \
    X(DISPATCH_SHARE,      15,   "time.host-bound",     "such gaps take # % of the time") \
    X(DISPATCH_GAPS,       10,   "time.host-bound",     "there are at least #") \
    X(CAUSE_SHARE,         5,    "time.idle-gap",       "in a trace with operators, one task, function or range is a finding from # %") \
    X(EDGE_SHARE,          10,   "time.idle-gap time.seen-once", "before the GPU's first work or after its last, the host takes # % of the marked steps") \
    X(SEEN_ONCE,           25,   "time.idle-gap",       "such a cause was seen once, and ranks as no more than # % of the steady work") \
    X(ONE_RANK,            75,   "time.host-bound time.idle-gap time.sync-stall", "a rank is named if it has # % of the time") \
    X(OFFERED_IDLE,        20,   "time.host-bound time.idle-gap", "in a job, the mean of all ranks counts, and a rank tells the place from # % of a threshold") \
    X(FREQUENT_WAITS,      25,   "time.host-bound",     "waits are blamed if # % of the gaps follow one") \
    X(REST_US,             50000, "",                   "a server's wait for requests is set apart from # us") \
    X(RESTING,             10,   "",                    "a server waits for requests throughout a gap if it is seen to for # % of it") \
    X(NAMED_GAPS,          2,    "time.idle-gap",       "in # gaps, or in one if it is a known task") \
    X(EXPOSED_COPIES,      10,   "time.copy-exposed",   "copies with no kernel beside them take # % of the time") \
    X(MIN_COPIES,          3,    "time.copy-exposed",   "there are at least #") \
    X(LARGE_COPY_KIB,      1024, "time.copy-pageable",  "host copies of # KiB or more") \
    X(SLOW_LINK,           50,   "time.copy-pageable",  "reach under # % of the link's rate") \
    X(SLOW_PAGEABLE,       80,   "time.copy-pageable",  "or under # %, if the trace says that their memory is pageable") \
    X(STAGING_GBS,         1,    "time.copy-pageable",  "the wait for pinning or staging counts for as long as their bytes take at # GB/s") \
    X(SMALL_COPY_KIB,      64,   "time.copy-small",     "copies under # KiB") \
    X(SMALL_COPIES,        100,  "time.copy-small",     "at least # of them") \
    X(SMALL_COPY_SHARE,    5,    "time.copy-small",     "take # % of the time") \
    X(APU_COPIES,          5,    "time.apu-copy",       "host copies take # % of the time") \
    X(FULL_MEMORY,         85,   "mem.allocator-retries", "tensors fill the memory from # % of it on") \
    X(OWN_MEMORY,          75,   "mem.allocator-retries", "something else holds memory if they fill what PyTorch has, and that is under # % of the GPU's") \
    X(ALLOCATIONS,         10,   "time.alloc-in-loop",  "at least # allocations and as many frees") \
    X(ALLOCATION_SHARE,    2,    "time.alloc-in-loop",  "leave the GPU idle for # % of the time") \
    X(LATE_RANK,           5,    "time.rank-imbalance", "ranks wait in collectives, with no kernel beside them, for over # % of the time") \
    X(JITTER,              8,    "time.rank-imbalance", "or # % if the late rank changes") \
    X(LATE_OF_TWO,         75,   "time.rank-imbalance", "a rank is named if it causes # % of the wait") \
    X(LATE_OF_MANY,        35,   "time.rank-imbalance", "or among many ranks # %") \
    X(SLOW_STAGE,          10,   "time.rank-imbalance", "in sends and receives, the others wait # % of the time longer than the slowest stage") \
    X(SAME_ROLE,           10,   "time.rank-imbalance", "and spends # % of its kernels' time in kernels that the others run too") \
    X(LATE_FUNCTION,       25,   "",                    "a function is named if it holds # % of what the late rank idles longer") \
    X(IMBALANCE,           10,   "time.rank-imbalance", "without collectives, the busiest rank computes # % longer than the mean") \
    X(COMMON_WORK,         50,   "time.rank-imbalance", "and spends over # % of that in kernels that all ranks run") \
    X(WHOLE_RECORDING,     98,   "time.rank-imbalance", "a damaged rank with under # % of the launches is left out, and one with as little time and fewer steps counts by the step") \
    X(SLOWER_KERNEL,       5,    "",                    "a kernel is slower on the busiest rank if it takes # % longer than the mean") \
    X(EXPOSED_COMM,        10,   "time.comm-exposed",   "communication with no kernel beside it takes # % of the time") \
    X(MIN_COMPUTE,         5,    "time.comm-exposed",   "other kernels take # %, or it is a communication benchmark") \
    X(SMALL_MESSAGE_KIB,   1024, "comm.slow time.comm-exposed", "a message under # KiB is small, and is judged by its latency") \
    X(LINK_LATENCY_US,     30,   "comm.slow",           "a collective should take its bytes at the link's rate, and # us") \
    X(NETWORK_LATENCY_US,  100,  "comm.slow",           "or # us across hosts") \
    X(SLOW_TRANSFER,       3,    "comm.slow",           "it is slow if it takes # times that") \
    X(SLOW_LATENCY,        5,    "comm.slow",           "or # times, for a small message") \
    X(SLOW_COLLECTIVES,    5,    "comm.slow",           "the excess, with no kernel beside it, takes over # % of the time") \
    X(SMALL_COLLECTIVES,   20,   "time.comm-exposed",   "merging is advised from # small messages, if they take most of that") \
    X(LAUNCH_LATENCY_US,   5,    "op.unfused-attention op.slow-shape", "each call is allowed # us beyond its work") \
    X(HIDDEN_SAVING,       80,   "",                    "a finding mentions the host if the run would gain under # % of what the GPU does") \
    X(WORTH_HIDDEN,        5,    "",                    "a finding that the host hides is shown if the GPU would save # % of the time") \
    X(FUSED_RATE,          50,   "op.unfused-attention op.slow-shape", "good attention and convolution reach # % of the rate of good products") \
    X(SOFTMAX_SHARE,       20,   "op.unfused-attention", "without operators, the softmax takes # % of the time of the two products") \
    X(CHAIN_LENGTH,        3,    "op.elementwise-chain", "at least # operators in a row") \
    X(CHAIN_SHARE,         3,    "op.elementwise-chain op.needless-copy", "all together could save # % of the kernels' time") \
    X(OFFERED_SAVING,      90,   "op.unfused-attention op.elementwise-chain op.needless-copy op.sampling op.slow-shape", "in a job, the ranks that have # % of a threshold must reach it together, and the others then add their part") \
    X(LEAST_PART,          0.5,  "op.unfused-attention op.elementwise-chain op.needless-copy", "each that is named could save # % of the kernels' time") \
    X(FUSED_OPTIMIZER,     40,   "op.elementwise-chain", "a fused optimizer moves # % of the bytes") \
    X(VOCABULARY,          16000, "op.sampling",        "the rows that are sorted have at least # numbers") \
    X(SAMPLING_SHARE,      3,    "op.sampling",         "that takes # % of the kernels' time") \
    X(SMALL_CALL_US,       20,   "op.slow-shape",       "a call takes at least # us") \
    X(WIDE_PRODUCTS,       50,   "op.slow-shape",       "products in FP32 are held against 16 bits if they take # % of the time, or others are in 16 bits") \
    X(YARDSTICK_US,        30,   "op.slow-shape",       "a yardstick takes at least # us for a call") \
    X(SLOW_PRODUCT,        80,   "op.slow-shape",       "a product that is bound by arithmetic has under # % of the best one's rate") \
    X(LARGE_TILE,          256,  "op.slow-shape",       "less is asked of one whose result has fewer tiles of # by as many than the GPU has units") \
    X(SLOW_SKINNY,         85,   "op.slow-shape",       "one with few rows has under # % of the bandwidth") \
    X(SKINNY_ROWS,         64,   "op.slow-shape",       "few means at most #") \
    X(FAR_OFF,             50,   "op.slow-shape",       "any product has under # % of what good libraries reach") \
    X(SLOW_OTHER,          33,   "op.slow-shape",       "another operator has under # % of its yardstick") \
    X(SLOW_IN_ATTENTION,   20,   "op.slow-shape",       "a product of an unfused attention has under # %") \
    X(MILDLY_SLOW,         3,    "op.slow-shape",       "those with over half of their yardstick must together lose # % of the kernels' time") \
    X(ALONE,               95,   "",                    "a call ran alone if its share of the wall time is # % of its own") \
    X(USUAL_RIDGE,         200,  "op.slow-shape",       "on a GPU with no known roofs, arithmetic bounds from # FLOPs for a byte") \
    X(ALIGNED_SIZE,        8,    "op.slow-shape",       "padding is advised for a size that is no multiple of #") \
    X(LIBRARY_IDLE,        33,   "launch.grid-small op.slow-shape", "a library's kernel leaves # % of the GPU idle") \
    X(EXPLAINED_KERNEL,    50,   "",                    "findings on operators explain those on a library's kernel if they cover # % of its time") \
    X(UNJUDGED,            33,   "",                    "a run is not called healthy if # % of it could not be judged") \
    X(UNJUDGED_PART,       10,   "",                    "a reason for that is given from # %") \
    X(OVERLAPPED,          50,   "launch.grid-small launch.tail", "other kernels run beside it for under # % of its time") \
    X(TAIL_LOSS,           20,   "launch.tail",         "the last round wastes # % of the time") \
    X(TAIL_GROUPS,         8,    "launch.tail",         "at most # workgroups fit on a CU; more do not run in rounds") \
    X(LANE_FILL,           90,   "launch.partial-wave", "a workgroup fills under # % of its waves' lanes") \
    X(MIN_SCRATCH,         64,   "launch.scratch launch.no-bounds", "at least # bytes for a work-item, unless the registers are at their cap") \
    X(SCRATCH_STALL,       64,   "launch.scratch launch.no-bounds", "with the binary at hand, an access costs at most # vector instructions") \
    X(COLD_BRANCH,         10,   "launch.scratch launch.no-bounds", "and a branch outside all loops is taken by # % of the waves") \
    X(GUESS_MARGIN,        2,    "",                    "a pattern in code saves at most # times what is likely") \
    X(BOUNDED_WORKGROUP,   512,  "launch.no-bounds",    "no launch has over # work-items") \
    X(LOW_OCCUPANCY,       50,   "launch.vgpr-limited launch.lds-limited", "under # % of 8 waves on a SIMD (16 on RDNA); or just that, if counters show it waiting") \
    X(NEAR_STEP,           90,   "launch.vgpr-limited launch.lds-limited", "the next step is near if it leaves # % of the registers or the LDS") \
    X(BUSY,                60,   "bound.memory bound.cache bound.lds bound.compute bound.latency launch.vgpr-limited launch.lds-limited mem.no-reuse exec.matrix-starved", "a resource is busy from # %") \
    X(SATURATED,           80,   "bound.memory bound.compute mem.narrow-access", "and saturated from # %") \
    X(MANY_READS,          3.5,  "bound.memory",        "it may read data again if it reads # times what it writes") \
    X(FEW_READS,           5,    "bound.memory",        "it is a fill if its reads are under # % of its writes") \
    X(LEAST_REMEDY,        10,   "",                    "a verdict gives the advice of a finding that could save # % of the kernel's time") \
    X(FETCHED_OPERANDS,    10,   "",                    "arithmetic may suit the matrix cores if the L1 and the LDS are # % busy together") \
    X(LIBRARY_FACTOR,      5,    "",                    "a library's kernel comes before the user's own if it weighs # times as much") \
    X(BALANCED,            10,   "bound.compute",       "balanced if memory is within # points") \
    X(WAITING,             50,   "bound.latency",       "waves are starved if they wait for # % of their time") \
    X(EXPLAINED_WAIT,      25,   "bound.latency",       "it is a finding unless another one could save # % as much") \
    X(ACTIVE_LANES,        75,   "exec.divergence",     "under # % of the filled lanes are active") \
    X(DIVERGENT_VALU,      20,   "exec.divergence",     "the vector ALU is # % busy") \
    X(ISSUE_WAITING,       20,   "bound.latency",       "a Radeon that counts no cycles of its ALU may hide a busy one if waves wait to issue for # % of their time") \
    X(SLOW_INSTRUCTION,    3,    "bound.compute",       "a Radeon's vector instructions are slow ones from # cycles each") \
    X(FEW_PAIRS,           20,   "bound.compute",       "dual issue is little used under # % of them") \
    X(MIN_FP64,            1,    "exec.fp64",           "FP64 is from # %") \
    X(MAX_FP64,            50,   "exec.fp64",           "to # % of the float instructions") \
    X(DENSE_VALU,          60,   "exec.matrix-unused",  "the vector ALU is # % busy") \
    X(DENSE_FMA,           50,   "exec.matrix-unused",  "over # % of its instructions are FMAs") \
    X(DENSE_LOADS,         1,    "exec.matrix-unused",  "with # LDS access for each hundred of them, as tiles need and a chain in registers does not") \
    X(MAIN_TYPE,           50,   "exec.matrix-unused",  "FP16 or FP64 sets the rates if it has over # % of the FMAs") \
    X(TOKEN_MATRIX,        1,    "exec.matrix-starved", "the matrix cores are at least # % busy, but not busy") \
    X(LDS_PER_PRODUCT,     4,    "exec.matrix-starved", "the layout is blamed from # LDS instructions for each matrix instruction, or one if all are shuffles") \
    X(FEEDER_BUSY,         40,   "exec.matrix-starved", "the LDS, a cache or vector work other than on floats is blamed from # %, if it is busier than they are") \
    X(WAITING_MATRIX,      33,   "exec.matrix-starved", "waiting is blamed if they are under # % busy") \
    X(BEHIND_WAITS,        10,   "exec.matrix-starved", "and no other finding could save # % of the kernel's time") \
    X(REUSED_HITS,         60,   "exec.matrix-starved", "if memory is the busiest and the L2 hits under # %, the product has few rows and is left alone") \
    X(ICACHE_MISSES,       5,    "exec.icache",         "over # % of look-ups miss") \
    X(ICACHE_KERNEL_US,    50,   "exec.icache",         "in a kernel of # us or more") \
    X(BYTES_PER_LOAD,      2,    "mem.uncoalesced",     "a load asks the L2 for # times what a wave's lanes need at 16 bytes each") \
    X(LINES,               50,   "mem.uncoalesced",     "or on a Radeon, it takes a cache line for # % of its lanes") \
    X(LOOKUPS,             32,   "mem.uncoalesced",     "or an instruction takes # look-ups in the L1") \
    X(LOADED_PATH,         20,   "mem.uncoalesced",     "and the L1, the L2 or memory is # % busy") \
    X(NARROW_LOOKUPS,      8,    "mem.narrow-access",   "an access takes at most # look-ups in the L1") \
    X(NARROW_ACCESSES,     75,   "mem.narrow-access",   "# % of the accesses have at most 4 bytes for each lane") \
    X(NARROW_PACE,         30,   "mem.narrow-access",   "at 4 bytes for each lane they would keep memory # % busy") \
    X(NARROW_GUESSED,      50,   "mem.narrow-access",   "or # %, where only the bytes for each work-item are known") \
    X(NARROW_INPUTS,       3,    "mem.narrow-access",   "and it reads at most # times what it writes") \
    X(ADDRESS_WORK,        24,   "mem.narrow-access",   "up to # vector instructions for each access count as part of it, unless they are on floats") \
    X(MORE_SPECIFIC,       33,   "mem.no-reuse mem.narrow-access exec.matrix-starved", "it gives way to another finding that could save # % as much") \
    X(BEST_RATE,           110,  "mem.narrow-access mem.low-hit", "a good kernel may reach # % of what memory sustains") \
    X(MANY_HITS,           75,   "mem.no-reuse mem.uncoalesced", "the L2 hits # %, where a stream gets at most half") \
    X(RELOADS,             8,    "mem.no-reuse",        "or the L1 delivers # times the traffic to memory") \
    X(WORDS_OF_A_LINE,     32,   "mem.no-reuse mem.uncoalesced", "if accesses were not counted, up to # requests for a line may come from scattered lanes") \
    X(IDLE_VALU,           30,   "mem.no-reuse",        "a product whose caches are not known to be busy gets a hint if its vector ALU is under # % busy") \
    X(FLAT_LDS,            20,   "mem.flat-lds",        "such accesses keep the address unit # % busy, or have as much of the cost in code") \
    X(CONFLICTS,           20,   "mem.lds-conflict",    "conflicts take # % of the LDS's active cycles") \
    X(LDS_BUSY,            10,   "mem.lds-conflict",    "the LDS is # % busy; or if that is not known, conflicts take as much of the time") \
    X(REREADS,             1.5,  "mem.low-hit",         "a launch reads # times its --footprint, or a stencil so many times what it writes") \
    X(WIDEST_STENCIL,      32,   "mem.low-hit",         "without a footprint, at most # times") \
    X(REREAD_MEMORY,       50,   "mem.low-hit",         "and memory is # % busy") \
    X(HALO,                12,   "mem.low-hit",         "a stencil may read # % more than a whole number of arrays") \
    X(SAME_OUTPUT,         5,    "mem.low-hit",         "a kernel of a like name is its yardstick if it writes as much, within # %") \
    X(MAJOR_WAITS,         10,   "code.memory-wait code.barrier-wait mem.narrow-access mem.atomics", "in a thread trace or PC samples, the waits, or the stalls of 4-byte accesses, take # % of the waves' time") \
    X(MINOR_WAITS,         5,    "code.memory-wait mem.narrow-access mem.lds-conflict launch.scratch", "measured stalls of one cause count from # % of the waves' time") \
    X(COSTLY_WAIT,         10,   "code.memory-wait",    "so little counts only if one wait has # % of all stalls") \
    X(BUSY_SIMD,           80,   "code.memory-wait code.barrier-wait code.lds-wait code.dependent-chain", "many waves hide each other's waits if they keep the SIMD # % busy") \
    X(STREAMING,           70,   "code.memory-wait mem.narrow-access", "waves that spend # % of their time on memory may be at its full rate, which only counters tell") \
    X(FULL_RATE,           1.5,  "code.memory-wait",    "many such waves with 16-byte accesses are left alone if each SIMD moves # bytes a cycle") \
    X(CACHED_RATE,         3.5,  "code.memory-wait",    "and at most #, beyond which the data must come from a cache") \
    X(QUEUED_ACCESSES,     20,   "code.memory-wait",    "without counters, it is a hint if wide accesses cannot issue for # % of the time") \
    X(PILED_SAMPLES,       50,   "code.memory-wait",    "or if one brief instruction has over # % of the host traps") \
    X(FEW_WAVES,           2,    "code.memory-wait",    "more waves are advised only up to # on a SIMD") \
    X(ONE_WAIT,            60,   "code.memory-wait",    "outside loops, loads follow one another if no wait has # % of the waiting") \
    X(NARROW_WORDS,        25,   "mem.narrow-access",   "4-byte accesses and the waits for them outside loops take # %") \
    X(UNEVEN_WORK,         30,   "code.barrier-wait",   "waits for memory explain a barrier if they take # % of the time before it, and skipped code if it comes to as much of the barrier's") \
    X(SOME_WAVES,          75,   "code.barrier-wait",   "code is skipped if at most # % of the waves run it") \
    X(SHORT_STRETCH,       500,  "code.barrier-wait",   "barriers are frequent if under # cycles lie between them") \
    X(LDS_WAITS,           15,   "code.lds-wait",       "stalls and waits for the LDS take # % of the waves' time") \
    X(LDS_LATENCY,         128,  "mem.lds-conflict",    "in a thread trace, a wait may take # cycles beyond what the bytes of all waves need") \
    X(IDLE_MATRIX,         50,   "exec.matrix-starved", "in a thread trace, the matrix cores are under # % busy even if all waves that fit are there") \
    X(FEEDING,             20,   "exec.matrix-starved", "and bringing operands, or else vector arithmetic, takes # % of the loop") \
    X(CHAINED,             30,   "code.dependent-chain", "dependent arithmetic in loops is held up for # % of the waves' time") \
    X(HOT_CHANNEL,         2,    "mem.channel-imbalance", "one channel has # times the mean requests") \
    X(CHANNEL_REQUESTS,    1000, "mem.channel-imbalance", "the mean is at least #") \
    X(CHANNEL_BUSY,        50,   "mem.channel-imbalance", "that channel is # % busy") \
    X(ATOMICS,             10,   "mem.atomics",         "atomics are # % of the L2's requests") \
    X(FAR_ATOMICS,         1,    "mem.atomics",         "or those that leave it are # %") \
    X(FEW_ATOMICS,         100,  "mem.atomics",         "in a short kernel, # atomics are enough") \
    X(CONTENDED,           2,    "mem.atomics",         "unless they are known to take under # times as long as reads") \
    X(UNCACHED,            10,   "mem.uncached",        "uncached reads are # % of the fabric's") \
    X(REMOTE,              5,    "mem.remote",          "over # % of the fabric's requests are not for local memory") \
    X(MIN_REQUESTS,        10000, "mem.atomics mem.uncached mem.remote", "a launch makes # requests, more than its arguments and signals explain") \
    X(MIN_EVENTS,          1000, "exec.fp64 exec.icache mem.uncoalesced mem.low-hit mem.atomics mem.uncached mem.remote", "it happens at least # times in a launch") \
    X(EMPTY_LAUNCH_US,     1,    "exec.divergence exec.fp64 mem.uncoalesced mem.lds-conflict mem.atomics", "no fix brings a launch under # us") \
    X(OUTLASTED_US,        100,  "exec.divergence exec.fp64 mem.lds-conflict", "in a kernel under # us, cycles beyond its time are taken out of the utilisations") \
    X(GUESSED_TURNS,       16,   "exec.fp64 mem.narrow-access code.slow-division code.memory-wait launch.scratch", "in code alone, a loop is taken to have # turns") \
    X(STRAY_FP64_COST,     2,    "exec.fp64",           "in code, FP64 has # % of the cost") \
    X(DIVISION_COST,       10,   "code.slow-division",  "divisions have # % of the cost") \
    X(DOUBLE_DIVISIONS,    25,   "code.slow-division",  "or # %, if they are of doubles and their divisors change") \
    X(UNROLLED_DIVISIONS,  8,    "code.slow-division",  "# of them outside loops count as an unrolled loop") \
    X(SHORT_ACCESS_BYTES,  2,    "mem.narrow-access",   "in code, accesses of at most # bytes") \
    X(SHORT_TRAFFIC,       30,   "mem.narrow-access",   "have over # % of the bytes loaded, or of those stored") \
    X(SHORT_ACCESSES,      45,   "mem.narrow-access",   "are # % of all accesses") \
    X(SHORT_ACCESS_COST,   10,   "mem.narrow-access",   "and have # % of the cost") \
    X(SERIAL_COST,         30,   "code.memory-wait",    "in code, a loop with one load under way has # % of the cost") \
    X(LONE_LOAD_BYTES,     8,    "code.memory-wait",    "that load, or the pair of a dot product, has at most # bytes, unless it is one of a chain or of several") \
    X(WORK_OF_A_LOAD,      16,   "code.memory-wait",    "and comes with at most # vector instructions") \
    X(WORK_OF_A_LINK,      32,   "code.memory-wait",    "or with #, in a chain") \
    X(LOADS_OF_A_LINK,     3,    "code.memory-wait",    "a loop that follows one chain has at most # loads") \
    X(UNROLLED_LOADS,      8,    "code.memory-wait",    "# such loads outside loops count as an unrolled loop") \
    X(FEEDS_OF_A_PRODUCT,  4,    "exec.matrix-starved", "in code, the main loop has # shuffles or LDS instructions for each matrix instruction") \
    X(SLOWEST_ACCESS_US,   1,    "launch.scratch launch.no-bounds exec.icache mem.low-hit mem.atomics mem.uncached", "each access costs at most # us")
/* clang-format on */

#define WP_AS_ENUM(name, value, rules, meaning) WP_THRESHOLD_##name,
enum wp_threshold_name {
    WP_THRESHOLDS(WP_AS_ENUM) WP_THRESHOLD_COUNT
};

struct wp_threshold {
    double value;
    const char *rules;   /* separated by spaces */
    const char *meaning; /* with one # for the value */
};

extern const struct wp_threshold wp_thresholds[WP_THRESHOLD_COUNT];

#define WP_LIMIT(name) (wp_thresholds[WP_THRESHOLD_##name].value)
#define WP_SHARE(name) (WP_LIMIT(name) / 100)
#define WP_NS(name) (WP_LIMIT(name##_US) * 1000)

#endif
