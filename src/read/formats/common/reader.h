/*
 * What a format gives the rest of read/: a struct wp_reader, which says how to recognise a file
 * and how to read it. A new format is a file that defines one, and a line in formats/readers.c.
 */
#ifndef WP_READ_FORMATS_COMMON_READER_H
#define WP_READ_FORMATS_COMMON_READER_H

#include "base/sqlite/database.h"
#include "model/selection.h"
#include "read/sink/read_state.h"

/*
 * A profiler often writes one run in several formats. The run is read in the first of these
 * classes that has kernels.
 */
enum wp_format_class {
    WP_CLASS_DATABASE,
    WP_CLASS_RECORDS,     /* rocprofv3's JSON, and the records of our tracer */
    WP_CLASS_TABLES,      /* a file for each kind of event */
    WP_CLASS_PROTOBUF,    /* Perfetto's and XLA's traces */
    WP_CLASS_CHROME_JSON, /* written for a trace viewer */
    WP_CLASS_SUMMARY,
    WP_RUN_CLASSES,        /* the classes above each hold a run */
    WP_CLASS_SAMPLES,      /* a table of PC samples, which adds to a run of any class */
    WP_CLASS_THREAD_TRACE, /* it stands apart from all recordings */
    WP_CLASS_SYSTEM,       /* a description of the machine */
    WP_CLASS_FOREIGN,      /* recognised, but never part of a recording */
};

enum wp_reader_trait {
    WP_HAS_KERNELS = 1,
    WP_PER_PROCESS = 2, /* the tool names its files after their processes */
    WP_SPANS_RUN = 4,   /* the file's events go on for as long as kernels do */
    WP_LACKS_TIMES = 8,
    WP_IS_PLAIN_TABLE = 16, /* the file could be a pass of a workload */
    WP_IS_REPORT = 32,      /* titles and other text stand between the rows */
    WP_IS_COUNTER_TABLE = 64,
    WP_MAY_BE_IDLE = 128,   /* a process with no kernels leaves a file too; scan_header tells */
    WP_YIELDS_TO_CSV = 256, /* what the probe looks for may also stand above a CSV header */
    WP_IDS_RISE = 512, /* its events and the kernels draw their correlation ids from one counter */
    WP_MOVES_TIMES = 1024,   /* the tool shortens kernels that overlap, for a viewer's sake */
    WP_PER_HOST = 2048,      /* a directory has one run, with a file named after each host */
    WP_IS_BY_PRODUCT = 4096, /* it repeats a file beside it, so leaving it out needs no note */
};

/* Tells whether a file has PC samples, as far as reading it for its kernels has shown. */
enum wp_file_samples {
    WP_SAMPLES_UNSEEN,
    WP_SAMPLES_ABSENT,
    WP_SAMPLES_SEEN,
};

/* A file, and what is known of it before it is read in full. */
struct wp_file {
    const char *path, *name;
    const struct wp_reader *reader; /* NULL if the format is unknown */
    struct wp_source *pipe;         /* kept open after the first look, if it cannot be reopened */
    bool is_named;                  /* by the user, and not merely found */
    bool is_empty;                  /* once it is unpacked */
    bool is_packed;                 /* with gzip or zstd */
    bool is_presumed;               /* it was not opened, but is taken to be like another */

    /* The reader's scan_head and scan_header fill these in. */
    uint32_t stated_rank, stated_rank_count; /* or WP_NONE */
    uint32_t first_gpu;                      /* or WP_NONE */
    uint64_t guid;         /* a hash of the id that rocprofv3 gave the recording; 0 for none */
    size_t part_count;     /* the processes that are read from the file one by one; mostly 1 */
    uint64_t counters;     /* a hash of the set of counters; 0 for none */
    uint64_t first_kernel; /* a hash of the first kernel's name; or 0 */
    bool gpus_are_ordinals, is_idle, is_scanned;

    enum wp_file_samples samples;
    const char *level; /* the counter that SQ_ACCUM_PREV_HIRES adds up here, if that is known */
};

struct wp_sample_owners;

struct wp_reader {
    const char *name; /* as users see it */
    enum wp_format_class format_class;
    unsigned traits;

    /* One of these three recognises the format. A file's name never does. */
    const char *tables; /* beginnings of a database's table names, separated by "|" */
    bool (*probe)(struct wp_span head);
    const char *columns; /* that a CSV header needs, separated by ","; other spellings by "|" */

    /* Adds the file's events to the state. The caller ends the pass. */
    wp_status (*read)(struct wp_read_state *state, struct wp_file *file, size_t part,
                      struct wp_error *err);

    /* The members from here on are optional. */

    /* Fills in what the file's first bytes state. It is called for pipes too, but no database. */
    void (*scan_head)(struct wp_file *file, struct wp_span head);
    /* Fills in what the first records tell. Without a `database`, it opens the file itself. */
    wp_status (*scan_header)(struct wp_file *file, struct wp_database *database,
                             struct wp_error *err);
    /* Gives a time all through which the process was at work, if that is quickly told. */
    wp_status (*scan_time)(const struct wp_file *file, struct wp_stretch *time,
                           struct wp_error *err);
    /* Adds the file's PC samples to `samples`, once the dispatches that own them are known. */
    wp_status (*read_samples)(struct wp_read_state *state, struct wp_file *file,
                              const struct wp_sample_owners *owners, struct wp_samples *samples,
                              struct wp_error *err);

    /* For WP_CLASS_FOREIGN: how to get a readable file. */
    const char *advice;
    /* For WP_CLASS_FOREIGN: endings of file names, which only choose the advice for a refusal. */
    const char *endings;
    /* For WP_CLASS_FOREIGN: reads a file that is a whole profile, if it is the only path given. */
    wp_status (*read_whole)(struct wp_file *file, const struct wp_read_options *options,
                            struct wp_profile *profile, struct wp_error *err);
};

static inline bool wp_is_database(const struct wp_file *file)
{
    return file->reader->tables != NULL;
}

#endif
