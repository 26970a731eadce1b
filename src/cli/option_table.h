/* The table of options, from which the parser, the help, the manual and completion all work. */
#ifndef WP_CLI_OPTION_TABLE_H
#define WP_CLI_OPTION_TABLE_H

#include "cli/options.h"

#define LIST_WORDS "metrics|tables|counters|terms|rules|gpus|plugins"
#define LEVEL_WORDS "auto|ALL|HBM|L2|vL1D|LDS|DRAM|GL0"
#define DATA_TYPE_WORDS "auto|FP4|FP6|FP8|FP16|BF16|FP32|FP64|I8|I32|I64"

enum option_type {
    OPTION_SETTING, /* the session's setting that has the option's first long name */
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_ARCH,   /* text that may be left out */
    OPTION_NUMBER, /* from `min` to `max` */
    OPTION_WORD,   /* one of the words in `value` */
    OPTION_WORDS,  /* any of those words, in either case */
    OPTION_LIST,
    OPTION_PATHS, /* a list that takes all words up to the next option */
    OPTION_PATH,  /* begins a new input */
};

struct option {
    const char *names; /* help shows those before a bar */
    const char *value; /* what help calls it; NULL for a flag */
    enum option_type type;
    unsigned offset;   /* in struct options */
    unsigned commands; /* a set of enum command_bit */
    int min, max;
    bool takes_several; /* as in -b 2 5 7.1 */
    const char *help;   /* NULL to leave the option out of the help */
};

/* An option of another profiler that waveprof lacks. */
struct foreign_option {
    const char *names, *advice;
};

extern const struct option OPTIONS[];
extern const size_t OPTION_COUNT;
extern const struct foreign_option FOREIGN_OPTIONS[];
extern const size_t FOREIGN_OPTION_COUNT;

/* Tells whether `name` is among the names of a row of either table. */
bool has_name(const char *names, struct wp_span name);

/* Of the rows with this name, returns the one for the command, or else any. NULL if there is none.
 */
const struct option *find_option(unsigned command, struct wp_span name);

const struct wp_setting *setting_of(const struct option *option);

static inline struct wp_span shown_names(const struct option *option)
{
    return (struct wp_span){option->names, strcspn(option->names, "|")};
}

#endif
