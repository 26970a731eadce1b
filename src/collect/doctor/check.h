/* What each of the doctor's checks is given, and what it returns. */
#ifndef WP_COLLECT_DOCTOR_CHECK_H
#define WP_COLLECT_DOCTOR_CHECK_H

#include "base/intern.h"
#include "collect/collectors/installation.h"
#include "gpu/topology.h"

enum wp_health {
    WP_HEALTHY,
    WP_DOUBTFUL, /* collecting may work, or work in part */
    WP_BROKEN,
};

struct wp_check {
    const char *name; /* a stable word, such as "driver" */
    enum wp_health health;
    const char *found;
    const char *needed, *remedy; /* NULL if healthy */
};

struct wp_doctor_input {
    const struct wp_installation *installation;
    const struct wp_topology *topology;
    const char *program;                   /* the path of the program to be profiled, or NULL */
    const struct wp_intern *program_files; /* empty if there is no program */
    bool wants_counters;
    int pid;            /* of the process to attach to, or 0 */
    bool is_before_run; /* so only faults are of interest */
};

/* The result of a check that does not apply, or that an earlier failure makes pointless. */
#define WP_NO_CHECK ((struct wp_check){0})

/* These two make a check's result, all but its name. */
struct wp_check wp_healthy(const char *found);
struct wp_check wp_fault(enum wp_health health, const char *found, const char *needed,
                         const char *remedy);

/* Returns the text as one word of a shell command, for a remedy. */
const char *wp_shell_word(struct wp_arena *arena, const char *text);

#endif
