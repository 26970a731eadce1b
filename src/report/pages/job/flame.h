/* The report's flame graph of GPU time. */
#ifndef WP_REPORT_PAGES_JOB_FLAME_H
#define WP_REPORT_PAGES_JOB_FLAME_H

#include "report/pages/presentation.h"
#include "session/results.h"

/* Adds the page, unless no work has a module or a line. "frames" has a row for each node. */
wp_status wp_add_flame_page(const struct wp_presentation *presentation, struct wp_session *session,
                            struct wp_error *err);

/* Returns the N of `#flame?node=N`, or WP_NONE. It takes the result of wp_session_flame. */
static inline uint32_t wp_flame_node_of_finding(const struct wp_flame *flame,
                                                const struct wp_finding *finding)
{
    return wp_flame_node_at(flame, finding->file, finding->line, finding->operator_name);
}

#endif
