#include "session/out_of_memory.h"

#include <string.h>

/* Returns how to read less of each rank, or NULL if there is no way. */
static const char *advice_on_events(unsigned facts)
{
    if (!(facts & WP_CAN_BE_SIFTED) || facts & WP_ANYTHING_TAKES_ALL)
        return NULL;
    if (facts & WP_HAS_ONLY_COUNTERS && !(facts & WP_SHOWS_ONLY_KERNELS))
        return "`waveprof kernels` and `waveprof metrics` read a part of it with -k or -d";
    if (facts & WP_HAS_ONLY_COUNTERS)
        return facts & WP_ASKS_KERNELS ? "choose fewer dispatches with -d"
                                       : "read a part of it with -k or -d";
    if (facts & WP_STEPS_TAKE_ALL)
        return "its steps can only be found among all kernels, but `waveprof analyze --time 0-1s` "
               "reads a part of it";
    if (facts & WP_ASKS_PHASE && !(facts & WP_SHOWS_STEPS))
        return "phases are found among all kernels, so give --time 0-1s in place of --phase";
    if (facts & WP_ASKS_STEP && !(facts & WP_ASKS_PHASE))
        return "`waveprof analyze --time 0-10ms` reads less than a step";
    if (facts & WP_SHOWS_STEPS)
        return facts & WP_ASKS_TIME
                   ? "`waveprof analyze` with that --time can do without whole steps"
                   : "if it marks its steps, read one with --step N alone";
    if (facts & WP_ASKS_TIME)
        return "try a shorter --time";
    return facts & WP_SHOWS_ONLY_KERNELS && !(facts & WP_ASKS_KERNELS)
               ? "read a part of it with --time 0-1s, -k or -d, or a marked step with --step N"
               : "read a part of it with --time 0-1s, or a marked step with --step N";
}

void wp_explain_lack_of_memory(struct wp_narrowing_facts *facts, struct wp_error *err)
{
    const char *path = facts->path;
    unsigned set = facts->set;
    if (!path)
        return;
    /* A failure in a reader names its file already. */
    if (!strstr(err->message, path))
        wp_error_prefix(err, "%.500s: ", path);
    const char *advice = advice_on_events(set);
    if (advice) {
        wp_error_append(err, "; ");
        wp_error_append(err, advice);
        wp_error_append(err,
                        set & WP_IS_TOO_SMALL_TO_SIFT ? ", with WAVEPROF_SIFT_FROM=0 set" : "");
    }
    if (set & WP_HOLDS_SEVERAL_RANKS && !(set & WP_SHOWS_ALL_RANKS))
        wp_error_append(err, "; --rank N reads one rank");
    else if (!advice)
        wp_error_append(err, "; it is read whole whatever the filters, so it needs more memory");
}
