/* What the tests that fail each allocation share. */
#ifndef WP_TESTS_MEMORY_FAILING_H
#define WP_TESTS_MEMORY_FAILING_H

#include "metrics/catalogue.h"
#include "report/style.h"
#include "testing.h"

extern struct wp_hardware hardware;
extern struct wp_catalogue catalogue;

/* Counts allocations from 0 again, and fails that one. Returns the one that was doomed before. */
size_t doom(size_t allocation);
/* Fails no more, and returns how many allocations were tried. */
size_t spare(void);
/*
 * Runs the work once for each of its allocations, which must each end it with WP_ERR_MEMORY. Of
 * those that one place makes again and again, it takes the first few and the last.
 */
void expect_only_lack_of_memory(wp_status (*work)(size_t variety, struct wp_error *err),
                                size_t variety);

/* Writes the profiles that the tests name into the working directory. */
void write_inputs(void);

enum stage {
    READING,
    EVALUATING,
    RENDERING,
    STAGES
};

/* `block` chooses the metrics of a workload, and is NULL for a trace. */
void fail_each_allocation(const char *path, const char *block, enum stage stage,
                          enum wp_format format);
/* Leaves each export in a file that has the name of its format. */
void fail_each_export(const char *path, const char *block);

int run_tests_of_workloads(void);
int run_tests_of_traces(void);
int run_tests_of_binaries(void);

#endif
