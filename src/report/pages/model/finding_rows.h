/* The rows of the page of operators that findings rest on. */
#ifndef WP_REPORT_PAGES_MODEL_FINDING_ROWS_H
#define WP_REPORT_PAGES_MODEL_FINDING_ROWS_H

#include "analysis/diagnosis/diagnosis.h"

/* Without operators or stated costs, the page would only repeat the list of kernels. */
static inline bool wp_has_operators_page(const struct wp_operators *operators)
{
    return operators && operators->call_count > 0;
}

/*
 * Returns the R of `#operators?row=R`, which is an index into the diagnosis's operators; or WP_NONE
 * if the finding rests on no row of that page. No limit cuts such a row from the page.
 */
uint32_t wp_operator_row_of_finding(const struct wp_diagnosis *diagnosis,
                                    const struct wp_finding *finding);

#endif
