#include "analysis/diagnosis/rule_table.h"

#include "analysis/diagnosis/rules/code/patterns/pattern_rules.h"
#include "analysis/diagnosis/rules/code_rules.h"
#include "analysis/diagnosis/rules/collective_rules.h"
#include "analysis/diagnosis/rules/counters/counter_rules.h"
#include "analysis/diagnosis/rules/counters/general_rules.h"
#include "analysis/diagnosis/rules/data_rules.h"
#include "analysis/diagnosis/rules/host_rules.h"
#include "analysis/diagnosis/rules/launch_rules.h"
#include "analysis/diagnosis/rules/measured/measured_rules.h"
#include "analysis/diagnosis/rules/operators/operator_rules.h"
#include "analysis/diagnosis/rules/rank_rules.h"
#include "analysis/diagnosis/rules/time_rules.h"
#include "analysis/diagnosis/rules/verdicts/verdict.h"

enum {
    BUT_VALU = WP_ALL_RESOURCES & ~(1 << WP_VALU_USE),
    BUT_LDS = WP_ALL_RESOURCES & ~(1 << WP_LDS_USE),
    BUT_MEMORY_PATH = WP_ALL_RESOURCES & ~WP_MEMORY_PATH,
};

/* Each row begins with the id and what the rule needs. */
/* clang-format off */
const struct wp_rule wp_rules[] = {
    {"data.system-mismatch",  WP_FROM_RECORDS,   WP_CAUSE_DATA, .run = wp_check_system},
    {"data.incomplete",       WP_FROM_RECORDS,   WP_CAUSE_DATA, .run = wp_check_records},
    {"data.dead-counters",    WP_FROM_COUNTERS,  WP_CAUSE_DATA, .kernel = wp_check_dead_counters},
    {"data.implausible",      WP_FROM_COUNTERS,  WP_CAUSE_DATA, .kernel = wp_check_peaks, .launch_faults = wp_check_waves},
    {"data.outlier",          WP_FROM_COUNTERS,  WP_CAUSE_DATA, .launch_faults = wp_check_outliers},

    /* These run from the most specific to the most general: each leaves the time that it does not
     * explain to those after it. */
    {"mem.allocator-retries", WP_FROM_CALLS,     .rank = wp_check_retries},
    {"time.alloc-in-loop",    WP_FROM_CALLS,     .rank = wp_check_model_allocations, .run = wp_check_allocations},
    {"time.sync-stall",       WP_FROM_CALLS,     .rank = wp_check_model_stalls, .run = wp_check_stalls},
    {"time.host-bound",       WP_FROM_CALLS,     .rank = wp_check_dispatching},
    {"time.launch-bound",     WP_FROM_TIMELINE,  .run = wp_check_launch_gaps},
    {"time.idle-gap",         WP_FROM_TIMELINE,  .rank = wp_check_idle_host, .run = wp_check_idle_gaps, .has_separate_causes = true},
    {"time.apu-copy",         WP_FROM_TIMELINE,  .run = wp_check_apu_copies},
    {"time.copy-pageable",    WP_FROM_TIMELINE,  .run = wp_check_pageable_copies},
    {"time.copy-small",       WP_FROM_TIMELINE,  .run = wp_check_small_copies},
    {"time.copy-exposed",     WP_FROM_TIMELINE,  .run = wp_check_exposed_copies},
    {"time.shared-gpu",       WP_FROM_TIMELINE,  .run = wp_check_shared_gpus},
    {"time.rank-imbalance",   WP_FROM_TIMELINE,  .run = wp_check_late_ranks, .is_of_collectives = true},
    {"comm.slow",             WP_FROM_TIMELINE,  .run = wp_check_slow_links, .is_of_collectives = true},
    {"time.comm-exposed",     WP_FROM_TIMELINE,  .run = wp_check_communication, .is_of_collectives = true},
    {"time.seen-once",        WP_FROM_CALLS,     WP_CAUSE_SET_APART, .rank = wp_check_step_edges, .has_separate_causes = true},
    {"time.warm-up",          WP_FROM_TIMELINE,  WP_CAUSE_SET_APART, .run = wp_check_warm_up},

    /* Each of these leaves the operators that it does not claim to those after it. */
    {"op.unfused-attention",  WP_FROM_OPERATORS, .rank = wp_check_attention},
    {"op.elementwise-chain",  WP_FROM_OPERATORS, .rank = wp_check_chains},
    {"op.needless-copy",      WP_FROM_OPERATORS, .rank = wp_check_needless_copies},
    {"op.sampling",           WP_FROM_OPERATORS, .rank = wp_check_sampling},
    {"op.slow-shape",         WP_FROM_OPERATORS, .rank = wp_check_slow_shapes},

    /* `inspect` lists the rules that have a check of code in this order, the gravest first. They
     * stand together, at most 64 of them. */
    {"binary.no-code",        WP_FROM_BINARY,    .target = wp_check_target},
    {"launch.no-bounds",      WP_FROM_REGISTERS, .shape = wp_check_bounds, .code = wp_check_code_bounds, .listing = wp_find_scratch_traffic, .unchanged = WP_ARITHMETIC | 1 << WP_LDS_USE, .instructions = WP_AT_SCRATCH},
    {"launch.scratch",        WP_FROM_SCRATCH,   .shape = wp_check_scratch, .code = wp_check_code_scratch, .listing = wp_find_scratch_traffic, .measured = wp_measure_scratch, .unchanged = WP_ARITHMETIC | 1 << WP_LDS_USE, .instructions = WP_AT_SCRATCH},
    {"launch.vgpr-limited",   WP_FROM_REGISTERS, .shape = wp_check_vgprs, .code = wp_check_code_vgprs, .unchanged = WP_ALL_RESOURCES, .spares_matrix_code = true},
    {"launch.lds-limited",    WP_FROM_REGISTERS, .shape = wp_check_lds, .code = wp_check_code_lds, .unchanged = WP_ALL_RESOURCES, .spares_matrix_code = true, .instructions = WP_AT_LDS},
    {"launch.partial-wave",   WP_FROM_GRID,      .shape = wp_check_partial_wave, .code = wp_check_code_partial_wave, .unchanged = 1 << WP_MEMORY_USE | 1 << WP_L2_USE},
    {"launch.grid-small",     WP_FROM_GRID,      .shape = wp_check_small_grid, .unchanged = WP_ALL_RESOURCES, .is_for_callers = true},
    {"launch.tail",           WP_FROM_REGISTERS, .shape = wp_check_tail, .unchanged = WP_ALL_RESOURCES, .is_for_callers = true},

    {"exec.divergence",       WP_FROM_COUNTERS,  .kernel = wp_check_divergence, .unchanged = BUT_VALU, .instructions = WP_AT_LOST_LANES},
    {"exec.fp64",             WP_FROM_COUNTERS,  .kernel = wp_check_fp64, .listing = wp_find_stray_doubles, .unchanged = BUT_VALU, .instructions = WP_AT_FP64},
    {"exec.matrix-unused",    WP_FROM_COUNTERS,  .kernel = wp_check_unused_matrix_cores, .unchanged = 1 << WP_MEMORY_USE, .is_for_callers = true},
    {"exec.icache",           WP_FROM_COUNTERS,  .kernel = wp_check_instruction_cache, .unchanged = WP_ALL_RESOURCES},
    {"code.slow-division",    WP_FROM_BINARY,    .listing = wp_find_slow_divisions, .unchanged = BUT_VALU},
    {"code.cas-loop",         WP_FROM_BINARY,    .listing = wp_find_swap_loops, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_ATOMIC},
    {"code.memory-wait",      WP_FROM_BINARY,    .listing = wp_find_serial_loads, .measured = wp_measure_memory_waits, .unchanged = WP_ALL_RESOURCES, .instructions = WP_AT_MEMORY},
    {"code.barrier-wait",     WP_FROM_MEASURED,  .measured = wp_measure_barriers, .unchanged = WP_ALL_RESOURCES},
    {"code.lds-wait",         WP_FROM_MEASURED,  .measured = wp_measure_lds_waits, .unchanged = BUT_LDS, .instructions = WP_AT_LDS},
    {"code.dependent-chain",  WP_FROM_MEASURED,  .measured = wp_measure_chains, .unchanged = WP_ALL_RESOURCES},
    {"mem.uncoalesced",       WP_FROM_COUNTERS,  .kernel = wp_check_coalescing, .run = wp_suspect_scattering, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_MEMORY},
    {"mem.lds-conflict",      WP_FROM_COUNTERS,  .kernel = wp_check_conflicts, .measured = wp_measure_conflicts, .unchanged = BUT_LDS, .instructions = WP_AT_LDS},
    {"mem.flat-lds",          WP_FROM_COUNTERS,  .kernel = wp_check_flat_lds, .listing = wp_find_flat_lds, .unchanged = 1 << WP_MATRIX_USE | 1 << WP_MEMORY_USE},
    {"mem.channel-imbalance", WP_FROM_COUNTERS,  .kernel = wp_check_channels, .unchanged = WP_ALL_RESOURCES, .instructions = WP_AT_MEMORY, .is_for_callers = true},
    {"mem.atomics",           WP_FROM_COUNTERS,  .kernel = wp_check_atomics, .measured = wp_measure_atomics, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_ATOMIC | WP_AT_MEMORY},
    {"mem.uncached",          WP_FROM_COUNTERS,  .kernel = wp_check_uncached, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_MEMORY, .is_for_callers = true},
    {"mem.remote",            WP_FROM_COUNTERS,  .kernel = wp_check_remote, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_MEMORY, .is_for_callers = true},

    /* The last three of these give way to the findings before them. */
    {"mem.low-hit",           WP_FROM_COUNTERS,  .run = wp_check_rereading, .unchanged = BUT_MEMORY_PATH, .instructions = WP_AT_MEMORY},
    {"mem.no-reuse",          WP_FROM_COUNTERS,  .run = wp_check_reuse, .unchanged = 1 << WP_MATRIX_USE, .instructions = WP_AT_MEMORY},
    {"mem.narrow-access",     WP_FROM_COUNTERS,  .run = wp_check_access_width, .listing = wp_find_narrow_accesses, .measured = wp_measure_narrow_accesses, .unchanged = 1 << WP_MATRIX_USE, .instructions = WP_AT_MEMORY},
    {"exec.matrix-starved",   WP_FROM_COUNTERS,  .run = wp_check_matrix_feeding, .listing = wp_find_matrix_feeding, .measured = wp_measure_matrix_cores, .unchanged = 1 << WP_MATRIX_USE},

    /* Verdicts. The last is also a finding where no rule above tells why a kernel waits. */
    {"bound.memory",          WP_FROM_COUNTERS,  .verdict = wp_check_memory_bound, .verdict_kind = WP_VERDICT_MEMORY, .instructions = WP_AT_MEMORY},
    {"bound.cache",           WP_FROM_COUNTERS,  .verdict = wp_check_cache_bound, .verdict_kind = WP_VERDICT_CACHE, .instructions = WP_AT_MEMORY},
    {"bound.lds",             WP_FROM_COUNTERS,  .verdict = wp_check_lds_bound, .verdict_kind = WP_VERDICT_LDS, .instructions = WP_AT_LDS},
    {"bound.compute",         WP_FROM_COUNTERS,  .verdict = wp_check_compute_bound, .verdict_kind = WP_VERDICT_COMPUTE},
    {"bound.latency",         WP_FROM_COUNTERS,  .verdict = wp_check_latency_bound, .verdict_kind = WP_VERDICT_LATENCY, .run = wp_check_unexplained_waits},
};
/* clang-format on */

const size_t wp_rule_count = WP_COUNT(wp_rules);

const struct wp_rule *wp_first_code_rule(void)
{
    const struct wp_rule *rule = wp_rules;
    while (!rule->code)
        rule++;
    return rule;
}
