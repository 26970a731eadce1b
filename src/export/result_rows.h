/* The rows of the tables that hold results of analysis: operators, steps, collectives and
 * instructions. */
#ifndef WP_EXPORT_RESULT_ROWS_H
#define WP_EXPORT_RESULT_ROWS_H

#include "export/schema.h"

/* Gives the sink the rows of the results that the export has. Returns 0, or what stopped it. */
int wp_result_rows(const struct waveprof_profile *profile, wp_row_sink *sink, void *user_data);

#endif
