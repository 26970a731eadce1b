/* Books the idle parts of one rank to their accounts, and shares those out as if it were alone. */
#ifndef WP_ANALYSIS_DIAGNOSIS_RULES_IDLE_BOOKING_H
#define WP_ANALYSIS_DIAGNOSIS_RULES_IDLE_BOOKING_H

#include "analysis/diagnosis/rule_context.h"

/*
 * Fills the context's longest waits, and its accounts with what the parts have left. There is one
 * for each of the first sorts, then one for each task, and then one for each function, range or
 * operator that has a part. After a failure of the arena there are none.
 */
void wp_book_idle_time(struct wp_rule_context *context);

static inline size_t wp_account_of_task(const struct wp_host_meaning *task)
{
    return WP_SORT_ROUTINE + (size_t)task->number;
}

/* Returns the number of the first account of a function, range or operator. */
static inline size_t wp_first_worker(const struct wp_rule_context *context)
{
    return WP_SORT_ROUTINE + context->host->names.meanings[WP_ASK_TASK].count;
}

/* Returns the number of the account of a part of the host's own work. */
size_t wp_account_of_work(const struct wp_rule_context *context, struct wp_doing doing);

static inline size_t wp_account_of(const struct wp_rule_context *context,
                                   const struct wp_idle_part *part)
{
    switch (part->kind) {
    case WP_IDLE_DISPATCHING:
        return WP_SORT_DISPATCHING;
    case WP_IDLE_TASK:
        return wp_account_of_task(part->task);
    case WP_IDLE_WORKING:
        return wp_account_of_work(context, part->doing);
    case WP_IDLE_ALLOCATING:
        return (double)part->doing.time_ns > WP_NS(DISPATCH_STEP) ? WP_SORT_ALLOCATING
                                                                  : WP_SORT_BRIEF_ALLOCATING;
    default:
        return WP_SORT_QUEUED;
    }
}

#endif
