#include "session/excerpts.h"

#include "session/results.h"

wp_status wp_session_excerpts(struct wp_session *session, struct wp_arena *arena,
                              struct wp_excerpts *excerpts, struct wp_error *err)
{
    const struct wp_kernel_stats *kernels;
    const struct wp_diagnosis *diagnosis;
    WP_TRY(wp_session_kernels(session, WP_BY_KERNEL, &kernels, err));
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    return wp_excerpts_of_run(session->profile, kernels, diagnosis,
                              &session->settings.source_directories, arena, excerpts, err);
}
