/*
 * An excerpt is as much of a kernel as a page can hold: its instructions in the order of the code,
 * with their source lines, their loops, what their waits await, and the findings that name them.
 */
#ifndef WP_ANALYSIS_EXCERPTS_EXCERPT_H
#define WP_ANALYSIS_EXCERPTS_EXCERPT_H

#include "analysis/diagnosis/finding.h"
#include "analysis/hotspots/hot_code.h"

enum wp_excerpt_basis {
    WP_OF_TRACE,
    WP_OF_SAMPLES,
    WP_OF_CODE, /* nothing was measured */
};

/* What was measured of some instructions. */
struct wp_excerpt_weight {
    struct wp_measured counts;
    double stalled; /* of the cycles or samples, those in which the wave could not go on */
    uint32_t instructions;
};

/* Rows, lines and loops are numbered within their excerpt. Any such number may be WP_NONE. */
struct wp_excerpt_row {
    uint64_t offset;             /* or WP_NO_OFFSET */
    const char *text;            /* "" if it was not decoded */
    const char *function;        /* on the first row of each that the kernel calls; else NULL */
    struct wp_line inlined_from; /* without a file, unless it differs from the row's line */
    enum wp_inst_class class;
    uint32_t line, loop, target;
    struct wp_excerpt_weight own, left_out_before;

    /* Of a wait. The likeliest cause of its stall is first, and the lead is that one's or NaN. */
    uint32_t *awaited;
    uint32_t awaited_count, more_awaited;
    double lead_instructions, lead_cycles;
};

struct wp_excerpt_line {
    struct wp_line place;
    const char *text;                /* with its indentation; NULL if it was not found */
    struct wp_excerpt_weight weight; /* also of the instructions that were left out */
};

struct wp_excerpt_loop {
    uint32_t parent, line;
    double trips; /* turns for each entry; NaN without a trace */
    double heat;  /* with the loops in it */
    uint32_t instructions;
    bool is_hot;
};

/* The place that a finding names. */
struct wp_excerpt_mark {
    const struct wp_finding *finding;
    struct wp_line place;
    uint64_t offset;
    const char *instruction;
    uint32_t row, line; /* wp_excerpt_of sets these */
};

struct wp_excerpt {
    uint32_t number;  /* that -k knows the kernel by */
    uint32_t ordinal; /* among the excerpts of that number, from 0; only the first has marks */
    const struct wp_hot_kernel *hot; /* what was measured; or NULL */
    enum wp_excerpt_basis basis;
    struct wp_span name; /* whole */
    const char *target;  /* or NULL */
    uint32_t wave_size;
    bool is_in_code_order; /* samples without offsets are not; the hottest then come first */
    bool is_whole;         /* every instruction was known, and so the loops are */
    struct wp_excerpt_weight all, left_out, left_out_at_end;
    WP_ARRAY(struct wp_excerpt_row) rows;
    WP_ARRAY(struct wp_excerpt_line) lines; /* by file and number, with some around them */
    WP_ARRAY(struct wp_excerpt_loop) loops; /* each before those in it */
    WP_ARRAY(struct wp_excerpt_mark) marks;
};

#endif
