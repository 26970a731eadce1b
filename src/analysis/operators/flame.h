/* GPU time as the frames of two flame graphs: one by module, and one by the user's Python calls. */
#ifndef WP_ANALYSIS_OPERATORS_FLAME_H
#define WP_ANALYSIS_OPERATORS_FLAME_H

#include "analysis/host/host.h"
#include "analysis/operators/operators.h"

enum {
    WP_FLAME_FRAMES = 3000, /* of both graphs together, without those that stand for smaller ones */
    WP_FLAME_DEPTH = 40 /* of modules or functions; a deeper one takes the place of its caller */
};

/* The script of the report has these in the same order. */
enum wp_flame_kind {
    WP_FLAME_ALL_MODULES, /* the two roots */
    WP_FLAME_ALL_LINES,
    WP_FLAME_MODULE,
    WP_FLAME_FUNCTION,
    WP_FLAME_OPERATOR,
    WP_FLAME_KERNEL,
    WP_FLAME_COPY,
    WP_FLAME_BACKWARD, /* holds the forward lines of what the backward pass launched */
    WP_FLAME_UNKNOWN,  /* holds the work that has no module, or no line */
    WP_FLAME_SMALLER,  /* stands for the smaller frames of its parent */
};

struct wp_flame_node {
    enum wp_flame_kind kind;
    uint32_t parent; /* a lower number, or WP_NONE */
    const char *name;
    const struct wp_function *function; /* or NULL */
    uint32_t kernel;                    /* or WP_NONE */
    size_t merged;                      /* how many frames it stands for, if for smaller ones */
    double gpu_ns, launches;
    /*
     * What wp_operator_groups gives the module or the function: without those inside it, and for a
     * function from all its callers. NaN for other kinds.
     */
    double own_ns;
};

struct wp_flame {
    struct wp_flame_node *nodes; /* by falling time; those for smaller frames come last */
    size_t count;                /* 0 if no work has a module or a line */
    bool is_too_deep;            /* the trace nests deeper than WP_FLAME_DEPTH */
};

/* The result lives in the arena, and borrows from the host and the operators. */
wp_status wp_flame_of(const struct wp_operators *operators, const struct wp_host *host,
                      struct wp_arena *arena, struct wp_flame *flame, struct wp_error *err);

/*
 * Returns the widest frame of a function among the Python calls, or that of an operator right below
 * it if there is one. The file and the operator may be NULL. Returns WP_NONE if there is no frame.
 */
uint32_t wp_flame_node_at(const struct wp_flame *flame, const char *file, uint32_t line,
                          const char *operator_name);

#endif
