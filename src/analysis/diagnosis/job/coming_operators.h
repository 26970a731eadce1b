/* Operators that another thread is still finding, while the timeline is judged without them. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_COMING_OPERATORS_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_COMING_OPERATORS_H

#include "analysis/diagnosis/pieces.h"

struct wp_coming_operators {
    /* Waits for their pieces, which lead to them. It may be called again, and then gives the same.
     */
    wp_status (*await)(void *user_data, struct wp_pieces *pieces, struct wp_error *err);
    void *user_data;
};

#endif
