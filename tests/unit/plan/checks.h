/* What the tests of plans share. The hardware's limits are worked out again here, in other ways. */
#ifndef WP_TESTS_PLAN_CHECKS_H
#define WP_TESTS_PLAN_CHECKS_H

#include "collect/plan/plan.h"
#include "metrics/glossary.h"
#include "testing.h"

extern struct wp_arena arena;
extern struct wp_hardware hardware;
extern struct wp_catalogue catalogue;
extern struct wp_glossary glossary;

extern const struct wp_counting ABLE, OLD;

enum {
    CDNA_TARGETS = 6, /* which come first */
    TARGET_COUNT = 12,
    BLOCKS = 14
};

extern const struct target {
    const char *name, *column; /* of the event numbers */
    size_t full_passes;
} TARGETS[TARGET_COUNT];
#define TARGETS_END (TARGETS + TARGET_COUNT)

struct load {
    size_t used[BLOCKS];
    size_t levels;
};

void add_load(struct load *load, const char *target, const struct wp_planned_counter *counter);
size_t passes_for(const struct load *load, const struct wp_plan_request *request);

struct wp_plan_request named(const char *target, const char *block, const char *counters);
/* Every plan of these tests must fit the hardware, repeat nothing, and be as short as can be. */
struct wp_plan must_plan(struct wp_plan_request request);
struct wp_plan plan_set(const char *target, enum wp_counter_set set);
void must_refuse(struct wp_plan_request request, wp_status status, const char *part);

const struct wp_planned_counter *find(const struct wp_plan *plan, struct wp_span name,
                                      unsigned forms, size_t *pass);
const struct wp_planned_counter *must_find(const struct wp_plan *plan, const char *name);
/* Returns a counter's event number, such as "42*"; NULL if it has no event there. */
const char *event_of(const struct wp_term *term, const struct target *target);

bool starts_with(const char *text, const char *prefix);
void add_names(struct wp_intern *names, const struct wp_planned_pass *passes, size_t count);
/* Returns the names in order as one text, and frees the table. */
const char *sorted(struct wp_intern *names);
const char *names_of(struct wp_plan plan);
const char *notes_of(struct wp_plan plan);

int run_tests_of_feeding(void);
int run_tests_of_names(void);
int run_tests_of_passes(void);

#endif
