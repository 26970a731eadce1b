/* The run that takes a thread trace: whether it is due, what is said of it, and what came of it. */
#ifndef WP_COLLECT_THREAD_TRACE_STEP_H
#define WP_COLLECT_THREAD_TRACE_STEP_H

#include "collect/folder.h"
#include "collect/launches/traced_launches.h"
#include "collect/messages.h"
#include "collect/request.h"

struct wp_thread_trace_step {
    const struct wp_collect_request *request;
    const struct wp_folder *folder;
    struct wp_manifest *manifest;
    const struct wp_messages *messages;
    struct wp_arena *arena;

    bool is_due; /* it was asked for, and the profile does not have it yet */
    struct wp_traced_launches traced;
    const char *key; /* the launches and the user's options for them, as the manifest keeps that */
};

/* These three follow each other, and do nothing unless a thread trace is due. */

/* Chooses the launches from the plain trace, and finds out whether an earlier run will do. */
wp_status wp_plan_thread_trace(struct wp_thread_trace_step *step, const struct wp_profile *trace,
                               const struct wp_intern *names, struct wp_error *err);
/* A profile has one thread trace, so this sets an earlier one aside. */
wp_status wp_make_way_for_thread_trace(const struct wp_thread_trace_step *step,
                                       struct wp_error *err);
wp_status wp_add_thread_trace_run(const struct wp_thread_trace_step *step, struct wp_error *err);

/*
 * Gives a finished run a problem, with the remedy, if no wave was traced in it. That spoils nothing
 * else, so it sets `exit_status` and is no error.
 */
wp_status wp_verify_thread_trace(const struct wp_thread_trace_step *step, struct wp_run *run,
                                 int *exit_status, struct wp_error *err);

/* Returns words such as "launch 6 of gemm, which has 90 % of the kernels' time". */
const char *wp_describe_traced_launches(const struct wp_traced_launches *traced,
                                        struct wp_arena *arena);

#endif
