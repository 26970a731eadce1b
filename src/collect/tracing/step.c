#include "collect/tracing/step.h"

#include "collect/collectors/tracers/choice.h"
#include "collect/collectors/tracers/silence.h"
#include "collect/doctor/doctor.h"

/* Keeps the first check of a requirement that is at least so bad, unless there is one already. */
static wp_status look_for(const struct wp_doctor_input *input, enum wp_requirement requirement,
                          enum wp_health least, struct wp_arena *arena, const char **obstacle,
                          struct wp_error *err)
{
    struct wp_doctor_report report;
    WP_TRY(wp_run_checks(input, requirement, arena, &report, err));
    for (size_t i = 0; i < report.count && !*obstacle; i++)
        if (report.checks[i].health >= least)
            *obstacle = wp_arena_format(arena, "An obstacle for HIP: %s. Remedy: %s",
                                        report.checks[i].found, report.checks[i].remedy);
    return WP_OK;
}

/* The checks before the run were left out if the program might have needed no AMD GPU. */
static wp_status find_obstacle(const struct wp_tracer_step *step, const char **obstacle,
                               struct wp_error *err)
{
    const struct wp_environment *environment = step->environment;
    struct wp_topology topology;
    struct wp_doctor_input input = {.installation = &environment->installation,
                                    .topology = &topology,
                                    .program = environment->program,
                                    .program_files = &environment->program_files};
    if (step->request->launcher)
        return WP_OK;
    WP_TRY(wp_read_topology(NULL, step->request->catalogue->hardware, step->arena, &topology, err));
    WP_TRY(look_for(&input, WP_REQUIRES_AMD_GPU, WP_DOUBTFUL, step->arena, obstacle, err));
    return look_for(&input, WP_REQUIRES_HSA_RUNTIME, WP_BROKEN, step->arena, obstacle, err);
}

static wp_status review(struct wp_tracer_step *step, const char *directory, const wp_strings *files,
                        struct wp_error *err)
{
    struct wp_installation *installation = &step->environment->installation;
    struct wp_silence silence = {.installation = installation,
                                 .survey = wp_survey_records(directory, files),
                                 .has_window = wp_has_window(&step->manifest->window),
                                 .has_selected_regions =
                                     step->request->tracing.has_selected_regions};
    wp_settle_tracer(&silence.survey, installation);
    step->silence = NULL;
    if (silence.survey.hip.has_kernel || silence.survey.opencl.has_kernel)
        return WP_OK;
    WP_TRY(find_obstacle(step, &silence.obstacle, err));
    step->silence = wp_explain_silence(&silence, step->arena);
    return wp_arena_status(step->arena, err);
}

wp_status wp_review_traced_run(struct wp_tracer_step *step, const struct wp_run *run,
                               struct wp_error *err)
{
    struct wp_environment *environment = step->environment;
    const struct wp_collector *expected = environment->installation.collector;
    if (environment->installation.tracer_count == 0)
        return WP_OK;
    WP_TRY(review(step, step->folder->own, &run->files, err));
    step->manifest->collector = environment->installation.name;
    return environment->installation.collector == expected
               ? WP_OK
               : wp_find_gpus_of_run(step->request, step->arena, environment, err);
}

wp_status wp_review_traced_job(struct wp_tracer_step *step, struct wp_error *err)
{
    struct wp_folder whole = *step->folder;
    whole.own = whole.top;
    struct wp_manifest job;
    wp_strings files = {0};
    if (step->environment->installation.tracer_count == 0)
        return WP_OK;
    WP_TRY(wp_read_manifest(whole.top, step->arena, &job, err));
    WP_TRY(wp_folder_list_run(&whole, &job, step->manifest->runs.items->name, step->arena, &files,
                              err));
    WP_TRY(review(step, whole.top, &files, err));
    job.collector = step->environment->installation.name;
    return wp_folder_save_top(&whole, &job, err);
}
