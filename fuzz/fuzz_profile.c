/* A profile of any format, from its bytes to the report: one file, or the tables of one process. */
#include "analysis.h"
#include "support.h"

void fuzz(struct wp_span input)
{
    static const char *const names[] = {"1_kernel_trace.csv",       "1_hip_api_trace.csv",
                                        "1_marker_api_trace.csv",   "1_memory_copy_trace.csv",
                                        "1_counter_collection.csv", "1_agent_info.csv"};
    size_t count = write_pieces(input, names, WP_COUNT(names));
    struct wp_profile *profile =
        read_profile(scratch_path(count > 1 ? "." : names[0]), glance(), input.size);
    if (profile)
        analyze(profile, glance(), input.size);
    wp_profile_free(profile);
}
