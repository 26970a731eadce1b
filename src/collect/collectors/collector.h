/* What differs between collectors. Other code goes by these members, not by a collector's name. */
#ifndef WP_COLLECT_COLLECTORS_COLLECTOR_H
#define WP_COLLECT_COLLECTORS_COLLECTOR_H

#include "collect/collectors/invocation.h"
#include "collect/plan/request.h"
#include "collect/stock/stock_search.h"

/* What a collector needs of the machine. Each has its checks in the doctor. */
enum wp_requirement {
    WP_REQUIRES_AMD_GPU = 1,
    WP_REQUIRES_ROCM = 2, /* with one of its collectors */
    WP_REQUIRES_OPENCL_DRIVER = 4,
    WP_REQUIRES_HSA_RUNTIME = 8, /* from anywhere, such as a wheel */
};

struct wp_collector {
    const char *name;
    const char *aliases; /* other words for --collector, separated by spaces; or NULL */
    const char *library; /* the file of one of waveprof's own tracers; NULL for a program */
    /*
     * An option that every release lists, or NULL. Help without it is a wrapper's, and tells
     * nothing.
     */
    const char *certain_option;
    unsigned requirements;

    bool is_deprecated;
    bool may_end_help_with_1;
    bool numbers_own_devices;    /* its dispatches and --device do not go by the driver's GPUs */
    bool lists_every_dispatch;   /* in a run with counters too */
    bool skips_unknown_counters; /* with a warning, so a guess at the GPU does no harm */
    bool writes_as_it_goes;      /* so that a file which is cut short is no failure of its own */
    bool can_begin_paused;       /* a tracer of waveprof's, for --selected-regions */
    bool writes_only_at_exit;    /* so that a program which is told to end may leave nothing */

    /* Fails with WP_ERR_USAGE on an option that the collector lacks. */
    wp_status (*check)(const struct wp_installation *installation, const struct wp_tracing *tracing,
                       struct wp_error *err);
    /* Fills in the invocation for one run. */
    void (*prepare)(const struct wp_run_spec *spec, struct wp_invocation *invocation);
    /* Tells whether the collector takes this path as it stands. */
    bool (*takes_path)(const char *path);

    /* For a tracer of waveprof's: passes on the variables that make its runtime load it. */
    void (*ask_to_load)(const char *library, struct wp_invocation *invocation);

    /* Tells what the collector can count. NULL if it has no counters. */
    struct wp_counting (*counting)(const struct wp_installation *installation);
    /* Finds the counters that are installed with it. NULL if it has no counters. */
    wp_stock_finder *find_stock;
    /* Optional: tells whether groups of counters can take turns within one run. */
    bool (*can_rotate)(const struct wp_installation *installation);
    /* Optional: fails on a window that it cannot keep to, in a run that `counts` or only traces. */
    wp_status (*check_window)(const struct wp_installation *installation,
                              const struct wp_tracing *tracing, const struct wp_window *window,
                              bool counts, struct wp_error *err);
    /* Optional: fails, with the remedy, if this installation cannot take a thread trace. */
    wp_status (*check_thread_trace)(const struct wp_installation *installation,
                                    const struct wp_tracing *tracing, struct wp_arena *arena,
                                    struct wp_error *err);
    /* Optional: tells whether it can attach to a running process. */
    bool (*can_attach)(const struct wp_installation *installation);
    /* Optional: fails if the program's kernels would not be seen. `files` are its libraries. */
    wp_status (*check_program)(const char *program, const struct wp_intern *files,
                               struct wp_arena *arena, const char **warning, struct wp_error *err);
    /* Optional: lists the processes that ended without writing, from all that a run has left. */
    void (*find_lost)(const wp_strings *files, struct wp_arena *arena, wp_strings *pids);
};

/* Returns a set of enum wp_requirement. With no collector, those of ROCm's hold. */
unsigned wp_requirements_of(const struct wp_installation *installation);

/* Tells whether the installed release of the collector has an option. */
bool wp_collector_offers(const struct wp_installation *installation, const char *option);

/* Passes on those of the options, which are separated by spaces, that the collector has. */
void wp_pass_on_offered(struct wp_invocation *invocation, const struct wp_run_spec *spec,
                        const char *options);

/* Returns the name of a chosen option that only rocprofv3 has, or NULL. */
const char *wp_rocprofv3_option_in(const struct wp_tracing *tracing);

/* Returns the user's own options that are for a thread trace, or else all others. */
wp_strings wp_typed_options(const struct wp_tracing *tracing, bool for_thread_trace,
                            struct wp_arena *arena);

/* These two fail, with the remedy, where no thread trace can be taken. A target may be "". */
wp_status wp_check_thread_tracer(const struct wp_installation *installation,
                                 const struct wp_tracing *tracing, struct wp_arena *arena,
                                 struct wp_error *err);
wp_status wp_check_traced_target(const char *target, struct wp_error *err);

#endif
