/* What options there are. */
#ifndef WP_CLI_OPTION_TABLE_H
#define WP_CLI_OPTION_TABLE_H

#include "cli/options.h"

#define LIST_WORDS "metrics|tables|counters|terms|rules|gpus|plugins"
#define LEVEL_WORDS "auto|ALL|HBM|L2|vL1D|LDS"
#define DATA_TYPE_WORDS "auto|FP4|FP6|FP8|FP16|BF16|FP32|FP64|I8|I32|I64"

enum option_type {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_ARCH,   /* text that may be left out */
    OPTION_NUMBER, /* from `least` to `most` */
    OPTION_WORD,   /* one of those in `value` */
    OPTION_WORDS,  /* any of them, in either case */
    OPTION_LIST,
    OPTION_FILTER, /* a list in the filter of the latest -p */
    OPTION_BINARY, /* likewise, beside that filter */
    OPTION_PATH,
};

struct option {
    const char *names; /* help shows those before a bar */
    const char *value;
    enum option_type type;
    unsigned offset; /* in struct options, or in struct wp_filter */
    unsigned commands;
    int least, most;
    bool takes_several; /* as in -b 2 5 7.1 */
    const char *help;   /* NULL to leave it out */
};

/* An option of another profiler that waveprof lacks. */
struct foreign_option {
    const char *names, *advice;
};

extern const struct option OPTIONS[];
extern const size_t OPTION_COUNT;
extern const struct foreign_option FOREIGN_OPTIONS[];
extern const size_t FOREIGN_OPTION_COUNT;

/* Of several rows with the name, the one for this command, or else any. NULL if there is none. */
const struct option *find_option(unsigned command, struct wp_span name);

static inline struct wp_span shown_names(const struct option *option)
{
    return (struct wp_span){option->names, strcspn(option->names, "|")};
}

#endif
