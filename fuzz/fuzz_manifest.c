/* A directory that waveprof collected: its manifest, a trace and a counter pass. */
#include <sys/stat.h>

#include "analysis.h"
#include "support.h"

void fuzz(struct wp_span input)
{
    static const char *const names[] = {"waveprof.json", "trace/1_kernel_trace.csv",
                                        "pass_1/2_counter_collection.csv"};
    (void)mkdir(scratch_path("trace"), 0700);
    (void)mkdir(scratch_path("pass_1"), 0700);
    (void)write_pieces(input, names, WP_COUNT(names));
    struct wp_profile *profile = read_profile(scratch_path("."), glance(), input.size);
    if (!profile)
        return;
    analyze(profile, glance(), input.size);
    wp_profile_free(profile);
}
