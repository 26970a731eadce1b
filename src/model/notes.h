/* Notes: what a reader of the results should know about the data, or about what was shown. */
#ifndef WP_MODEL_NOTES_H
#define WP_MODEL_NOTES_H

#include "base/span.h"

/* Code that reacts to notes goes by their kind or by these traits, and never by their text. */
enum wp_note_trait {
    WP_LOSES_KERNELS = 1,    /* kernels ran that the trace lacks */
    WP_IS_DAMAGE = 2,        /* a file has lost records or times */
    WP_ENDS_EARLY = 4,       /* the recording stops before the program's work did */
    WP_BEARS_ON_SAMPLES = 8, /* it is shown even if it comes from a separate run of PC samples */
    WP_IS_DERIVED = 16,      /* every reading works it out again, so a stored copy is ignored */
    WP_IS_OF_THREAD_TRACE = 32,
};

/* Name, topic and traits. Exports store the topic and json shows it, so it never changes. */
/* clang-format off */
#define WP_NOTE_KINDS(X) \
    /* From reading a profile. */ \
    X(APPROXIMATE_TIMES,     "approximate-times",      0) \
    X(BINARY,                "binary",                 0) \
    X(BINARY_AMBIGUOUS,      "binary-ambiguous",       0) \
    X(BINARY_CONTRADICTS,    "binary-contradicts",     0) \
    X(BINARY_UNMATCHED,      "binary-unmatched",       0) \
    X(CHILD_PROCESSES,       "child-processes",        0) \
    X(CONTRADICTED_TIMES,    "contradicted-times",     0) \
    X(CUT_SHORT,             "cut-short",              WP_IS_DAMAGE | WP_ENDS_EARLY | WP_BEARS_ON_SAMPLES) \
    X(DAMAGED,               "damaged",                0) \
    X(DIFFERENT_COMMANDS,    "different-commands",     0) \
    X(DIFFERENT_GPUS,        "different-gpus",         0) \
    X(DISPUTED_TIMES,        "disputed-times",         0) \
    X(DOUBTFUL_TIME,         "doubtful-time",          0) \
    X(EARLIER_WORK,          "earlier-work",           WP_IS_DERIVED) \
    X(EMPTY_RANK,            "empty-rank",             0) \
    X(FAILED_CALLS,          "failed-calls",           0) \
    X(FILTERED_EXPORT,       "filtered-export",        0) \
    X(GPUS_UNIFIED,          "gpus-unified",           0) \
    X(HOSTS_BY_DIRECTORY,    "hosts-by-directory",     0) \
    X(IMPOSSIBLE_SIZES,      "impossible-sizes",       0) \
    X(IMPOSSIBLE_TIMES,      "impossible-times",       WP_IS_DAMAGE) \
    X(IMPOSSIBLE_VALUES,     "impossible-values",      0) \
    X(JOINED_CAPTURE,        "joined-capture",         0) \
    X(JOINED_PASSES,         "joined-passes",          0) \
    X(KERNEL_NUMBERS,        "kernel-numbers",         WP_IS_DERIVED) \
    X(KERNEL_VERSIONS,       "kernel-versions",        0) \
    X(KERNELS_BESIDE,        "kernels-beside",         0) \
    X(L2_TRAFFIC,            "l2-traffic",             WP_IS_DERIVED) \
    X(MISSING_CALLS,         "missing-calls",          0) \
    X(MISSING_CHANNELS,      "missing-channels",       WP_IS_DERIVED) \
    X(MISSING_DISPATCHES,    "missing-dispatches",     WP_LOSES_KERNELS) \
    X(MISSING_GRAPH_KERNELS, "missing-graph-kernels",  WP_LOSES_KERNELS) \
    X(MISSING_KERNELS,       "missing-kernels",        0) \
    X(MISSING_RANKS,         "missing-ranks",          0) \
    X(MISSING_RUN,           "missing-run",            WP_BEARS_ON_SAMPLES) \
    X(MIXED_PROCESSES,       "mixed-processes",        0) \
    X(MORE_NOTES,            "more-notes",             0) \
    X(NO_LAST_LINE_BREAK,    "no-last-line-break",     WP_BEARS_ON_SAMPLES) \
    X(NO_SPACE,              "no-space",               WP_ENDS_EARLY) \
    X(NO_TIMELINE,           "no-timeline",            0) \
    X(OTHER_GPU,             "other-gpu",              0) \
    X(PARTLY_KEPT,           "partly-kept",            0) \
    X(PATHS_AS_RANKS,        "paths-as-ranks",         0) \
    X(RANGES_BY_TIME,        "ranges-by-time",         0) \
    X(READ_WHOLE,            "read-whole",             WP_IS_DERIVED) \
    X(RENUMBERED_RANKS,      "renumbered-ranks",       0) \
    X(REPEATED_COUNTER,      "repeated-counter",       0) \
    X(RUN_PROBLEM,           "run-problem",            0) \
    X(SAMPLED,               "sampled",                0) \
    X(SAMPLES_ONLY,          "samples-only",           WP_BEARS_ON_SAMPLES) \
    X(SAMPLES_UNATTRIBUTED,  "samples-unattributed",   WP_BEARS_ON_SAMPLES) \
    X(SINGLE_RUN,            "single-run",             0) \
    X(WINDOW,                "window",                 0) \
    X(STORED_CODE,           "stored-code",            0) \
    X(SUCCESSIVE_PROCESSES,  "successive-processes",   0) \
    X(SUMMARY_ONLY,          "summary-only",           0) \
    X(SUMMARY_ROWS,          "summary-rows",           WP_BEARS_ON_SAMPLES) \
    X(SYSTEM_ASSUMED,        "system-assumed",         WP_IS_DERIVED) \
    X(SYSTEM_CORRECTED,      "system-corrected",       WP_IS_DERIVED) \
    X(TRACE_CUT_SHORT,       "thread-trace-cut-short", WP_IS_OF_THREAD_TRACE) \
    X(TRACE_LACKS_WAVES,     "thread-trace-waves",     WP_IS_OF_THREAD_TRACE) \
    X(TRACE_LEFT_OUT,        "thread-trace-left-out",  WP_IS_OF_THREAD_TRACE) \
    X(TRACE_UNSTITCHED,      "thread-trace-gaps",      WP_IS_OF_THREAD_TRACE) \
    X(UNCLOSED_RANGES,       "unclosed-ranges",        0) \
    X(UNFINISHED_PROFILE,    "unfinished-profile",     0) \
    X(UNFINISHED_RUN,        "unfinished-run",         WP_ENDS_EARLY) \
    X(UNFIT_CAPTURE,         "unfit-capture",          0) \
    X(UNMATCHED_DISPATCHES,  "unmatched-dispatches",   0) \
    X(UNREAD_FILE,           "unread-file",            0) \
    X(UNREAD_RANKS,          "unread-ranks",           0) \
    X(UNREAD_RUN,            "unread-run",             0) \
    X(UNREADABLE_FILE,       "unreadable-file",        WP_BEARS_ON_SAMPLES) \
    X(UNTIMED_COMMANDS,      "untimed-commands",       0) \
    X(UNTRACED_DISPATCHES,   "untraced-dispatches",    0) \
    X(UNTRACED_PROCESS,      "untraced-process",       0) \
    X(UNUSABLE_TIMES,        "unusable-times",         WP_IS_DAMAGE) \
    /* From commands and views. */ \
    X(CACHE,                 "cache",                  0) \
    X(COLLECTIVES,           "collectives",            0) \
    X(DEAD_COUNTERS,         "dead-counters",          0) \
    X(DEVICE,                "device",                 0) \
    X(DEVICES,               "devices",                0) \
    X(DOUBTFUL_COUNTERS,     "doubtful-counters",      0) \
    X(EARLIER_PROFILE,       "earlier-profile",        0) \
    X(EXPORT,                "export",                 0) \
    X(FEW_SAMPLES,           "few-samples",            0) \
    X(HIDDEN,                "hidden",                 0) \
    X(HOST_TRAP,             "host-trap",              0) \
    X(HOTSPOTS,              "hotspots",               0) \
    X(MISSING_COUNTERS,      "missing-counters",       0) \
    X(NEWER_SOURCE,          "newer-source",           0) \
    X(NO_CODE,               "no-code",                0) \
    X(NO_COUNTERS,           "no-counters",            0) \
    X(NO_INSTRUCTION,        "no-instruction",         0) \
    X(NO_LINES,              "no-lines",               0) \
    X(NO_MASKS,              "no-masks",               0) \
    X(NO_METRICS,            "no-metrics",             0) \
    X(NO_ROOF,               "no-roof",                0) \
    X(NO_SOURCE,             "no-source",              0) \
    X(PLAN,                  "plan",                   0) \
    X(ROOFLINE_OPTIONS,      "roofline-options",       0) \
    X(ROOFS,                 "roofs",                  0) \
    X(UNCOMPILED,            "uncompiled",             0) \
    X(UNJUDGED_CODE,         "unjudged-code",          0) \
    X(UNMARKED_STEPS,        "unmarked-steps",         0) \
    X(UNREADABLE,            "unreadable",             0) \
    X(WAVE_SIZE_ASSUMED,     "wave-size-assumed",      0)
/* clang-format on */

enum wp_note_kind {
    WP_NOTE_UNKNOWN, /* from the export of a later release */
#define WP_AS_NOTE_KIND(name, topic, traits) WP_NOTE_##name,
    WP_NOTE_KINDS(WP_AS_NOTE_KIND)
#undef WP_AS_NOTE_KIND
};

struct wp_note {
    enum wp_note_kind kind;
    const char *topic; /* that of the kind; for an unknown kind, as it was stored */
    const char *text;
};

/* The note borrows the text. */
struct wp_note wp_note_of(enum wp_note_kind kind, const char *text);
/* Rebuilds a note from an export. The note borrows both texts. */
struct wp_note wp_stored_note(const char *topic, const char *text);
bool wp_note_has(const struct wp_note *note, enum wp_note_trait trait);

/* Tells whether the program may have run kernels that the profile lacks, or has without times. */
static inline bool wp_note_tells_of_lost_work(const struct wp_note *note)
{
    return wp_note_has(note, WP_LOSES_KERNELS) || wp_note_has(note, WP_IS_DAMAGE) ||
           wp_note_has(note, WP_ENDS_EARLY) || note->kind == WP_NOTE_NO_LAST_LINE_BREAK;
}

#endif
