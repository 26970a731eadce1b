/*
 * libwaveprof reads any profile that the waveprof program reads, and gives its kernels, dispatches,
 * metrics, operators, steps, collectives and findings, the tables of `waveprof query`, and what the
 * commands show. It needs C99 or C++. It never prints, exits or changes an input.
 *
 * One thread at a time may use a `struct waveprof`; different ones share nothing. Text that they
 * give lasts until waveprof_free. It comes from the profile, and may hold any bytes but NUL.
 * An index past the end, or a member of an enum that this version lacks, gives what is unknown.
 *
 * Compatibility: a later version only adds functions, options and members of enums.
 */
#ifndef WAVEPROF_WAVEPROF_H
#define WAVEPROF_WAVEPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

/* What was not recorded is this in an int64_t, NaN in a double, and NULL in a pointer. */
#define WAVEPROF_UNKNOWN INT64_MIN
/* In place of a kernel's index: the profile as a whole. */
#define WAVEPROF_NO_KERNEL SIZE_MAX

enum waveprof_status {
    WAVEPROF_OK = 0,
    WAVEPROF_ERROR_MEMORY = 1,
    WAVEPROF_ERROR_IO = 2,
    WAVEPROF_ERROR_FORMAT = 3, /* the input is damaged, or no profile */
    WAVEPROF_ERROR_LIMIT = 4,  /* it passes a documented limit */
    WAVEPROF_ERROR_EMPTY = 5,  /* nothing was recorded, or nothing was selected */
    WAVEPROF_ERROR_USAGE = 6   /* the request makes no sense, whatever the input */
};

/* Such as "0.2.0". */
const char *waveprof_version(void);

/* Opening: waveprof_new, any number of waveprof_set, and waveprof_open. */

struct waveprof;

struct waveprof *waveprof_new(void);     /* NULL when memory runs out */
void waveprof_free(struct waveprof *wp); /* accepts NULL */

/* Why the latest call that gives a status failed, as a sentence. It lasts until the next such. */
const char *waveprof_error(const struct waveprof *wp);

/*
 * Sets an option of the command line, named without its dashes, as in ("gpu", "MI300X"). Those of
 * the first two lines may be repeated.
 *
 *     kernel kernel-regex dispatch gpu-id stream rank range time binary
 *     metrics-file names-file operators-file source
 *     gpu specs-correction system normal-unit average threads
 *     phase step join-type device footprint link network
 */
enum waveprof_status waveprof_set(struct waveprof *wp, const char *option, const char *value);

/* Reads a file or a directory. After a failure it may be tried again; after a success, not. */
enum waveprof_status waveprof_open(struct waveprof *wp, const char *path);
/*
 * Reads several files or directories as one profile, as a command does. Of a profile's counters it
 * reads only those of the findings and the first screen. The first call that needs more reads the
 * files again, and fails if they have changed. What comes through a pipe is read whole at once.
 */
enum waveprof_status waveprof_open_paths(struct waveprof *wp, const char *const *paths,
                                         size_t count);

/* What a reader of the figures should know, such as a file that was cut short. */
size_t waveprof_note_count(const struct waveprof *wp);
const char *waveprof_note(const struct waveprof *wp, size_t note);

/* Kernels, by falling total time. They and their figures are those that the filters let through. */

enum waveprof_kernel_figure {
    WAVEPROF_LAUNCHES = 0,
    WAVEPROF_TOTAL_NS = 1,
    WAVEPROF_MEAN_NS = 2,
    WAVEPROF_MEDIAN_NS = 3,
    WAVEPROF_MIN_NS = 4,
    WAVEPROF_MAX_NS = 5,
    WAVEPROF_PERCENT_OF_TIME = 6,
    WAVEPROF_OCCUPANCY_PERCENT = 7 /* the least that its launches allow */
};

size_t waveprof_kernel_count(const struct waveprof *wp);
const char *waveprof_kernel_name(const struct waveprof *wp, size_t kernel); /* whole, demangled */
double waveprof_kernel_figure(const struct waveprof *wp, size_t kernel,
                              enum waveprof_kernel_figure figure);

/* Dispatches, rank by rank. In a file of statistics, one stands for many and has their total time.
 */

enum waveprof_dispatch_figure {
    WAVEPROF_DISPATCH_ID = 0, /* as recorded; not unique over ranks */
    WAVEPROF_START_NS = 1,    /* on the clock of its host */
    WAVEPROF_RANK = 2,
    WAVEPROF_GPU = 3,
    WAVEPROF_STREAM = 4,
    WAVEPROF_GRID = 5, /* in work-items, as the workgroup is */
    WAVEPROF_WORKGROUP = 6,
    WAVEPROF_LDS_BYTES = 7,     /* of a workgroup */
    WAVEPROF_SCRATCH_BYTES = 8, /* of a work-item */
    WAVEPROF_VGPRS = 9,
    WAVEPROF_AGPRS = 10,
    WAVEPROF_SGPRS = 11,
    /* The indexes of its operator and its step, once those have been found. */
    WAVEPROF_DISPATCH_OPERATOR = 12,
    WAVEPROF_DISPATCH_STEP = 13
};

size_t waveprof_dispatch_count(const struct waveprof *wp);
size_t waveprof_dispatch_kernel(const struct waveprof *wp, size_t dispatch);
/* It has a fraction where a profiler averaged its passes. */
double waveprof_dispatch_duration_ns(const struct waveprof *wp, size_t dispatch);
int64_t waveprof_dispatch_figure(const struct waveprof *wp, size_t dispatch,
                                 enum waveprof_dispatch_figure figure);

/* Metrics. */

struct waveprof_metric;

/* A metric has those that its table shows. */
enum waveprof_statistic {
    WAVEPROF_VALUE = 0, /* the average; in a table of quartiles, the median */
    WAVEPROF_LEAST = 1,
    WAVEPROF_GREATEST = 2,
    WAVEPROF_PEAK = 3,
    WAVEPROF_PERCENT_OF_PEAK = 4
};

/*
 * Computes a metric for one kernel, or with WAVEPROF_NO_KERNEL for all. `table` and `name` are as
 * `waveprof list metrics` shows them, such as "17.1" and "Hit Rate"; tables with a row for each
 * channel are refused. A lack of counters is no failure: the value is NaN, and its note says why.
 * `*metric` is NULL after a failure. Otherwise it and its text last until waveprof_metric_free.
 */
enum waveprof_status waveprof_metric_new(struct waveprof *wp, size_t kernel, const char *table,
                                         const char *name, struct waveprof_metric **metric);
void waveprof_metric_free(struct waveprof_metric *metric); /* accepts NULL */

double waveprof_metric_value(const struct waveprof_metric *metric,
                             enum waveprof_statistic statistic);
/* Why the value is missing, an estimate, or not to be trusted; else NULL. */
const char *waveprof_metric_note(const struct waveprof_metric *metric,
                                 enum waveprof_statistic statistic);
const char *waveprof_metric_unit(const struct waveprof_metric *metric);

/*
 * Operators, steps and collectives. Each list is empty before its waveprof_find_*, and then has the
 * rows of the command of its name. `waveprof query --schema` explains the texts and the figures.
 */

enum waveprof_operator_text {
    WAVEPROF_OPERATOR_NAME = 0, /* without an operator, that of the kernel or the kind of copy */
    WAVEPROF_OPERATOR_INPUT_DIMS = 1, /* JSON, as the types are */
    WAVEPROF_OPERATOR_INPUT_TYPES = 2,
    WAVEPROF_OPERATOR_SHAPE = 3,
    WAVEPROF_OPERATOR_CLASS = 4,
    WAVEPROF_OPERATOR_PART = 5,
    WAVEPROF_OPERATOR_BASIS = 6, /* how far the FLOPs and the bytes can be trusted */
    WAVEPROF_OPERATOR_BOUND = 7
};

enum waveprof_operator_figure {
    WAVEPROF_OPERATOR_CALLS = 0,
    WAVEPROF_OPERATOR_GPU_NS = 1, /* of all its calls, as the next two are */
    WAVEPROF_OPERATOR_FLOPS = 2,
    WAVEPROF_OPERATOR_BYTES = 3,
    WAVEPROF_OPERATOR_GFLOPS = 4,
    WAVEPROF_OPERATOR_GBS = 5,
    WAVEPROF_OPERATOR_ROOF_PERCENT = 6,
    WAVEPROF_OPERATOR_ATTAINABLE_NS = 7
};

enum waveprof_status waveprof_find_operators(struct waveprof *wp);
size_t waveprof_operator_count(const struct waveprof *wp);
const char *waveprof_operator_text(const struct waveprof *wp, size_t row,
                                   enum waveprof_operator_text text);
double waveprof_operator_figure(const struct waveprof *wp, size_t row,
                                enum waveprof_operator_figure figure);

enum waveprof_step_text {
    WAVEPROF_STEP_NAME = 0,
    WAVEPROF_STEP_KIND = 1
};

enum waveprof_step_figure {
    WAVEPROF_STEP_NUMBER = 0, /* as the option "step" takes it */
    WAVEPROF_STEP_PHASE = 1,
    WAVEPROF_STEP_RANK = 2, /* the slowest, whose figures these are */
    WAVEPROF_STEP_WALL_NS = 3,
    WAVEPROF_STEP_GPU_NS = 4,
    WAVEPROF_STEP_IDLE_NS = 5,
    WAVEPROF_STEP_KERNELS = 6,
    WAVEPROF_STEP_BATCH = 7,
    WAVEPROF_STEP_TOKENS = 8
};

enum waveprof_status waveprof_find_steps(struct waveprof *wp);
size_t waveprof_step_count(const struct waveprof *wp);
const char *waveprof_step_text(const struct waveprof *wp, size_t step,
                               enum waveprof_step_text text);
double waveprof_step_figure(const struct waveprof *wp, size_t step,
                            enum waveprof_step_figure figure);

enum waveprof_collective_text {
    WAVEPROF_COLLECTIVE_KIND = 0,
    WAVEPROF_COLLECTIVE_GROUP_NAME = 1
};

enum waveprof_collective_figure {
    WAVEPROF_COLLECTIVE_GROUP = 0,
    WAVEPROF_COLLECTIVE_RANKS = 1,
    WAVEPROF_COLLECTIVE_RANKS_SEEN = 2,
    WAVEPROF_COLLECTIVE_BYTES = 3,
    WAVEPROF_COLLECTIVE_TRANSFER_NS = 4,
    WAVEPROF_COLLECTIVE_WAIT_NS = 5, /* of the mean rank */
    WAVEPROF_COLLECTIVE_LATE_RANK = 6,
    WAVEPROF_COLLECTIVE_BUS_GBS = 7,
    WAVEPROF_COLLECTIVE_LINK_GBS = 8
};

enum waveprof_status waveprof_find_collectives(struct waveprof *wp);
size_t waveprof_collective_count(const struct waveprof *wp);
const char *waveprof_collective_text(const struct waveprof *wp, size_t collective,
                                     enum waveprof_collective_text text);
double waveprof_collective_figure(const struct waveprof *wp, size_t collective,
                                  enum waveprof_collective_figure figure);

/*
 * Findings, in the order of `waveprof analyze --format json`: faults of the data, causes of
 * slowness by falling gain, and time that is set apart. There are none before waveprof_diagnose.
 */

enum waveprof_finding_text {
    WAVEPROF_RULE = 0,      /* such as "launch.tail" */
    WAVEPROF_KIND = 1,      /* "data", "slowness" or "set-apart" */
    WAVEPROF_CERTAINTY = 2, /* of the bound: "measured", "estimate" or "hint" */
    WAVEPROF_EVIDENCE = 3,
    WAVEPROF_ADVICE = 4,
    /* What it is about, where that applies. */
    WAVEPROF_FINDING_OPERATOR = 5,
    WAVEPROF_FINDING_INPUT_DIMS = 6, /* JSON */
    WAVEPROF_FINDING_RANGE = 7,
    WAVEPROF_FINDING_FILE = 8,   /* of the kernel's source, or of the program on the host */
    WAVEPROF_FINDING_SOURCE = 9, /* the text of the kernel's line, if its file is at hand */
    WAVEPROF_FINDING_INSTRUCTION = 10
};

enum waveprof_finding_figure {
    WAVEPROF_FINDING_RANK = 0,
    WAVEPROF_FINDING_LINE = 1 /* in that file */
};

enum waveprof_status waveprof_diagnose(struct waveprof *wp);

size_t waveprof_finding_count(const struct waveprof *wp);
const char *waveprof_finding_text(const struct waveprof *wp, size_t finding,
                                  enum waveprof_finding_text text);
int64_t waveprof_finding_figure(const struct waveprof *wp, size_t finding,
                                enum waveprof_finding_figure figure);
size_t waveprof_finding_kernel(const struct waveprof *wp, size_t finding);
/* The most time that a fix can save; NaN for a fault of the data, and in a profile without times.
 */
double waveprof_finding_bound_ns(const struct waveprof *wp, size_t finding);
/* The same as a share of the time; or without times, of the cycles, samples or traffic. */
double waveprof_finding_bound_percent(const struct waveprof *wp, size_t finding);

/* "memory", "cache", "compute", "latency" or "undetermined"; NULL before waveprof_diagnose. */
const char *waveprof_kernel_verdict(const struct waveprof *wp, size_t kernel);
/* The same, but "lds" where the verdict's "cache" is the LDS. */
const char *waveprof_kernel_bound_by(const struct waveprof *wp, size_t kernel);

/*
 * Tables: those of `waveprof query`, with the same columns and rows, such as "dispatches", "calls",
 * "copies", "ranges" and "instructions".
 */

struct ArrowArrayStream; /* waveprof/arrow.h defines it, as any Arrow library does */

/* These list the tables that the open profile can give; before one is open, all. */
size_t waveprof_table_count(const struct waveprof *wp);
const char *waveprof_table_name(const struct waveprof *wp, size_t table);

/*
 * Gives a table as a stream of record batches. A column is int64, float64 or utf8, and has nulls
 * for what is unknown. Bytes that are no UTF-8 become U+FFFD. The stream and its batches own their
 * data, so they may outlive `wp` and go to other threads. After a failure, `stream->release` is
 * NULL; otherwise the caller must call it.
 *
 * `options` is NULL, or names and values in turn with a NULL at the end. It takes:
 *
 *     block           the metrics in "metrics" and "metric_names"; may be repeated
 *     kernel-verbose  "1" to "5"; otherwise names are whole
 */
enum waveprof_status waveprof_table(struct waveprof *wp, const char *name,
                                    const char *const *options, struct ArrowArrayStream *stream);

/* Documents: what a command would write for this profile. */

struct waveprof_document;

/*
 * `command` is "analyze", "kernels", "metrics", "operators", "steps", "collectives", "hotspots" or
 * "report". "analyze" gives the first screen, and in json all findings with their values.
 *
 * `options` is NULL, or names and values in turn with a NULL at the end. They are the options of
 * that command which say what to show, named without their dashes. A flag has the value "1" or "0".
 *
 *     format   "text", "json", "csv", "md" or "html". A report is HTML, or in another the summary
 *     width    the columns of text, which has no colour; otherwise as in a file
 *     by max-stat-num kernel-verbose decimal time-unit details
 *     block (may be repeated) counters channels specs list-stats
 *
 * `*document` is NULL after a failure. Otherwise it lasts until waveprof_document_free.
 */
enum waveprof_status waveprof_show(struct waveprof *wp, const char *command,
                                   const char *const *options, struct waveprof_document **document);
/*
 * Compares two open profiles as `waveprof diff` does. It also takes the options "pair", which may
 * be repeated, and "fail-over". The message of a failure is that of `base`.
 */
enum waveprof_status waveprof_diff(struct waveprof *base, struct waveprof *changed,
                                   const char *const *options, struct waveprof_document **document);
void waveprof_document_free(struct waveprof_document *document); /* accepts NULL */

/* The text ends in a NUL, which the size leaves out. */
const char *waveprof_document_text(const struct waveprof_document *document);
size_t waveprof_document_size(const struct waveprof_document *document);
/* The notes that the command would print on standard error. */
size_t waveprof_document_note_count(const struct waveprof_document *document);
const char *waveprof_document_note(const struct waveprof_document *document, size_t note);
/* 1 if a diff fails its "fail-over", where the command exits with 3; else 0. */
int waveprof_document_fails(const struct waveprof_document *document);

/*
 * Writes text, such as a document's, as the option -o does. The file appears whole or not at all,
 * and replaces neither an input of `wp` nor any recording.
 */
enum waveprof_status waveprof_save(struct waveprof *wp, const char *path, const char *text,
                                   size_t size);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif

#endif
