/* What lies behind some rows of operators: their kernels, modules and lines, and an example. */
#ifndef WP_ANALYSIS_OPERATORS_ROW_DETAILS_H
#define WP_ANALYSIS_OPERATORS_ROW_DETAILS_H

#include "analysis/host/host.h"
#include "analysis/operators/operators.h"
#include "analysis/tally.h"

enum wp_row_aspect {
    WP_ROW_KERNELS, /* WP_NONE stands for copies and fills */
    WP_ROW_MODULES, /* one module stands for all with its path of classes */
    WP_ROW_LINES,   /* functions of the host */
    WP_ROW_ASPECTS
};

/* A row's longest kernel or copy that is on the timeline. */
struct wp_row_example {
    const struct wp_rank *rank; /* NULL if it has none */
    uint32_t dispatch;          /* WP_NONE for a copy */
    double from_ns, time_ns;    /* from the rank's first GPU event */
};

struct wp_row_details {
    const struct wp_host *host;
    const char **module_paths;
    struct wp_tally_list parts[WP_ROW_ASPECTS]; /* their wholes are rows */
    struct wp_row_example *examples;            /* by row */
};

struct wp_row_request {
    const bool *is_wanted; /* by row */
    size_t most_parts;     /* of each row and aspect */
};

/* The result lives in the arena. */
wp_status wp_row_details(const struct wp_operators *operators, const struct wp_host *host,
                         struct wp_row_request request, struct wp_arena *arena,
                         struct wp_row_details *details, struct wp_error *err);

#endif
