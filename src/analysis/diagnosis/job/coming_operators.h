/* Operators that another thread is still finding, while the timeline is judged without them. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_COMING_OPERATORS_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_COMING_OPERATORS_H

#include "base/error.h"

struct wp_operators;

struct wp_coming_operators {
    /* Waits for them. It may be called again, and then gives the same. */
    wp_status (*await)(void *user_data, const struct wp_operators **operators,
                       struct wp_error *err);
    void *user_data;
};

/* Leaves `operators` as it is if `coming` is NULL. */
static inline wp_status wp_await_operators(const struct wp_coming_operators *coming,
                                           const struct wp_operators **operators,
                                           struct wp_error *err)
{
    return coming ? coming->await(coming->user_data, operators, err) : WP_OK;
}

#endif
