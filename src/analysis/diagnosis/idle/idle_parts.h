/* In a trace with operators: the gaps, cut into parts by what the launching thread did in them. */
#ifndef WP_ANALYSIS_DIAGNOSIS_IDLE_IDLE_PARTS_H
#define WP_ANALYSIS_DIAGNOSIS_IDLE_IDLE_PARTS_H

#include "analysis/diagnosis/distractions.h"
#include "analysis/diagnosis/gaps.h"
#include "analysis/host/doings.h"

enum wp_idle_kind {
    WP_IDLE_DISPATCHING, /* the host is on its way from one launch to the next */
    WP_IDLE_TASK,        /* it is at a task that data/host.txt knows */
    WP_IDLE_WORKING,     /* it is at other work of its own */
    WP_IDLE_ALLOCATING,
    WP_IDLE_QUEUED, /* the work had been launched, and yet it did not begin for long */
};

struct wp_idle_part {
    struct wp_doing doing;
    int64_t hidden_ns; /* what would have run beside the GPU's work, had the host never waited */
    const struct wp_host_meaning *task; /* or NULL */
    uint32_t gap;                       /* its number among those of all GPUs */
    enum wp_idle_kind kind : 8;
};

/* A short gap with nothing but dispatching. Most are such, and few runs need their many parts. */
struct wp_plain_gap {
    int64_t from_ns;
    uint32_t host_ns, rest_ns; /* until its launch returned, and from there to its end */
    struct wp_turns turns;
    uint32_t gap;
};

struct wp_idle_parts {
    struct wp_threads threads;
    wp_distractions distractions;
    WP_ARRAY(struct wp_idle_part) parts;      /* those of one gap stand together */
    WP_ARRAY(struct wp_plain_gap) plain_gaps; /* these have no parts yet */
    double plain_ns;
    wp_doings waits; /* the blocking calls that left the GPU without work */
    uint32_t gap_count;
    /* The gaps with nothing but dispatching: from launch to launch, and the work before them. */
    struct wp_sum launch_intervals;
    double launched_ns;
    /* These are only filled if there is a log. */
    struct wp_interval_log *log;
    WP_ARRAY(struct wp_gpu_interval) cut_so_far; /* of each gap, by its number */
    WP_ARRAY(int64_t) part_ends_ns;
};

/* `idle` starts out as {0}. Free it after a failure too. */
wp_status wp_idle_parts_start(const struct wp_host *host, struct wp_arena *arena,
                              struct wp_idle_parts *idle, struct wp_error *err);

/*
 * Does for such a trace what wp_explain_gaps does for others. Only the short gaps that the host had
 * no part in stay in `totals`, as unexplained. A lack of memory fails the arena.
 */
void wp_cut_gaps(struct wp_idle_parts *idle, struct wp_host_events host, wp_gaps *gaps,
                 struct wp_gap_totals *totals, struct wp_arena *arena);

/* Cuts the plain gaps into parts too. A lack of memory fails the arena. */
void wp_cut_plain_gaps(struct wp_idle_parts *idle, struct wp_arena *arena);

/*
 * Logs a stretch of a part, counted from its start, and adds that to a set. Nothing else may be
 * logged while a set grows.
 */
void wp_log_idle_part(const struct wp_idle_parts *idle, const struct wp_idle_part *part,
                      int64_t from_ns, int64_t to_ns, struct wp_interval_set *set);

/* The parts can be millions, and so are not in the arena. Keeps the threads. Accepts NULL. */
void wp_idle_parts_free(struct wp_idle_parts *idle);

/* Tells whether the host spends most of a gap at known tasks. */
bool wp_is_gap_of_task(const struct wp_idle_parts *idle, struct wp_gap gap, struct wp_arena *arena);

#endif
