#include "session/samples.h"

#include "base/io/directory.h"
#include "gpu/target_facts.h"
#include "model/selection.h"

enum {
    MAX_SHOWN_COMMAND = 300
};

wp_status wp_check_has_samples(const struct wp_profile *profile, struct wp_error *err)
{
    if (profile->samples.counts.count > 0 || profile->thread_traces.list.count > 0)
        return WP_OK;
    const char *cause = wp_profile_note_on(profile, WP_NOTE_UNREADABLE_FILE);
    if (cause)
        return wp_fail(err, WP_ERR_EMPTY, "no PC samples were read from %s: %s", profile->path,
                       cause);
    for (size_t i = 0; i < profile->files.count; i++)
        if (wp_span_has(wp_path_name(profile->files.items[i]), "pc_sampling_"))
            return wp_fail(err, WP_ERR_EMPTY,
                           "no PC samples go with the kernels in %s: %s has none, or is of another "
                           "process; then name that file",
                           profile->path, profile->files.items[i]);

    struct wp_span target = wp_span_of(profile->system.target);
    /* Stochastic sampling came with ROCm 7. */
    bool is_stochastic = wp_target_has_trait(target, WP_HAS_STOCHASTIC_SAMPLING) &&
                         !wp_starts_with(wp_system_fact(&profile->system, "rocm_version"), "6.");
    const char *method = is_stochastic ? "stochastic" : "host_trap";
    const char *command = wp_system_fact(&profile->system, "command");
    wp_error_set(err,
                 "%s has no PC samples; build with -g, and record them with `waveprof profile "
                 "%s--pc-sampling-method %s -- %s`",
                 profile->path, wp_option_for_rocprofv3(profile), method,
                 command[0] && strlen(command) < MAX_SHOWN_COMMAND ? command : "APP");
    if (!wp_target_has_trait(target, WP_HAS_HOST_TRAP_SAMPLING))
        wp_error_append(err, ", which needs an AMD GPU that can sample, such as an MI200 or MI300");
    if (wp_target_has_trait(target, WP_HAS_THREAD_TRACE))
        wp_error_append(err,
                        ". With ROCm 7, --thread-trace in its place follows one kernel exactly");
    return WP_ERR_EMPTY;
}
