/* waveprof doctor: whether collecting will work here. */
#include <stdlib.h>

#include "base/io/directory.h"
#include "base/text/secrets.h"
#include "cli/commands/commands.h"
#include "collect/collectors/collector.h"
#include "collect/collectors/search.h"
#include "collect/collectors/tracers/choice.h"
#include "collect/doctor/doctor.h"
#include "collect/doctor/hip.h"
#include "collect/doctor/rocm.h"
#include "collect/process/command.h"
#include "collect/process/program_files.h"
#include "collect/process/runtimes.h"

static const char *const HEALTH_WORDS[] = {
    [WP_HEALTHY] = "ok", [WP_DOUBTFUL] = "doubtful", [WP_BROKEN] = "broken"};

static void add_checks(struct wp_document *doc, const struct wp_doctor_report *report)
{
    static const struct wp_column columns[] = {
        {"name", "Check", WP_AS_TEXT, 0, NULL},
        {"health", "Result", WP_AS_TEXT, 0, NULL},
        {"found", "Found", WP_AS_PROSE, 0, NULL},
        {"needed", "", WP_AS_PROSE, WP_FOR_PROGRAMS, NULL},
        {"remedy", "", WP_AS_PROSE, WP_FOR_PROGRAMS, NULL},
    };
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "checks", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t i = 0; i < report->count; i++) {
        const struct wp_check *check = &report->checks[i];
        const struct wp_cell cells[] = {
            wp_cell_text(check->name), wp_cell_text(HEALTH_WORDS[check->health]),
            wp_cell_text(check->found), wp_cell_text(check->needed), wp_cell_text(check->remedy)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    doc->csv_section = table;
}

/* Returns the command that a remedy begins with, to be shown unwrapped; or NULL. */
static const char *leading_command(struct wp_document *doc, const char *remedy)
{
    const char *end = remedy[0] == '`' && remedy[1] != '-' ? strchr(remedy + 1, '`') : NULL;
    return end ? wp_doc_printf(doc, "%.*s", WP_SPAN_ARGS(wp_span_between(remedy + 1, end))) : NULL;
}

static void add_remedies(struct wp_document *doc, const struct wp_doctor_report *report,
                         enum wp_health health)
{
    for (size_t i = 0; i < report->count; i++) {
        const struct wp_check *check = &report->checks[i];
        if (check->health != health)
            continue;
        struct wp_section *facts =
            wp_doc_section(doc, WP_SECTION_FACTS, NULL,
                           wp_doc_printf(doc, "%s: %s", check->name, HEALTH_WORDS[health]));
        wp_doc_line(doc, facts, "Needed", check->needed);
        wp_doc_line(doc, facts, "Remedy", check->remedy);
        if (!doc->next_step && health == wp_worst_health(report))
            doc->next_step = leading_command(doc, check->remedy);
    }
}

static void add_summary(struct wp_document *doc, const struct wp_installation *installation,
                        enum wp_health health)
{
    static const char *const verdicts[] = {
        [WP_HEALTHY] = "nothing stands in the way of collecting",
        [WP_DOUBTFUL] = "collecting may work, or work in part",
        [WP_BROKEN] = "collecting cannot work here yet; analysing profiles needs none of this"};
    const char *const data[][2] = {
        {"health", HEALTH_WORDS[health]},
        {"rocm_path", installation->rocm_path},
        {"rocm_version", installation->rocm_version},
        {"collector", installation->name},
        {"collector_path", installation->path},
        {"collector_version", installation->version},
    };
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "summary", NULL);
    unsigned requirements = wp_requirements_of(installation);
    bool is_own_for_hip = requirements & WP_REQUIRES_HSA_RUNTIME;
    wp_doc_line(doc, facts, "Verdict",
                is_own_for_hip && health == WP_HEALTHY
                    ? "nothing stands in the way of tracing HIP programs"
                    : verdicts[health]);
    if (is_own_for_hip && !installation->is_named)
        wp_doc_line(doc, facts, "rocprofv3", "for " WP_ROCPROFV3_ADDS ": " WP_GET_ROCPROFV3);
    if (health == WP_BROKEN && requirements & WP_REQUIRES_AMD_GPU)
        wp_doc_line(doc, facts, "OpenCL",
                    "such programs need no ROCm collector; `waveprof doctor --collector opencl` "
                    "checks for them");
    for (size_t i = 0; i < WP_COUNT(data); i++)
        wp_doc_fact(doc, facts,
                    (struct wp_column){data[i][0], "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
                    wp_cell_text(data[i][1]));
}

/*
 * Finds the program that the first word names, if there is one. The program's arguments may follow
 * it, so that the command of a profile can be pasted.
 */
static wp_status find_program(struct cli *cli, const char **program, struct wp_error *err)
{
    if (cli->options->words.count == 0)
        return WP_OK;
    const char *name = cli->options->words.items[0];
    WP_TRY(wp_find_program(name, &cli->arena, program, err));
    if (*program)
        return WP_OK;
    /* A script need not be executable to tell its interpreter. */
    *program = name;
    return wp_path_is_file(name) ? WP_OK
                                 : wp_fail(err, WP_ERR_IO, "there is no program \"%.200s\"",
                                           wp_mask_line(wp_span_of(name), &cli->arena));
}

/*
 * Takes our tracer, as `profile` does where ROCm has no collector. Unless the program is known to
 * need only OpenCL, it is HIP's needs that are checked.
 */
static wp_status take_tracer(struct cli *cli, const struct wp_doctor_input *input,
                             struct wp_installation *installation, struct wp_error *err)
{
    unsigned runtimes = wp_runtimes_of(input->program ? input->program : "", input->program_files);
    wp_status status = wp_take_tracers_for(runtimes == WP_USES_OPENCL ? runtimes : WP_USES_HIP,
                                           &cli->arena, installation, err);
    if (status != WP_OK)
        installation->failure = wp_arena_format(&cli->arena, "%s", err->message);
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

static wp_status examine(struct cli *cli, struct wp_intern *program_files, struct wp_error *err)
{
    struct wp_arena *arena = &cli->arena;
    struct wp_installation installation;
    struct wp_topology topology;
    struct wp_doctor_report report;
    struct wp_doctor_input input = {.installation = &installation,
                                    .topology = &topology,
                                    .program_files = program_files,
                                    .wants_counters = true,
                                    .pid = cli->options->collecting.pid};
    WP_TRY(find_program(cli, &input.program, err));
    /* A collector that fails is one finding among the others. */
    wp_status status =
        wp_find_installation(cli->options->collecting.collector, arena, &installation, err);
    if (status == WP_ERR_MEMORY || status == WP_ERR_USAGE)
        return status;
    if (input.program && (!installation.path || installation.tracer_count > 0))
        WP_TRY(wp_find_program_files(input.program, &cli->options->words, program_files, err));
    if (status == WP_OK && !installation.path)
        WP_TRY(take_tracer(cli, &input, &installation, err));
    WP_TRY(wp_read_topology(NULL, &cli->catalogues.hardware, arena, &topology, err));
    WP_TRY(wp_run_doctor(&input, arena, &report, err));

    enum wp_health health = wp_worst_health(&report);
    add_checks(&cli->doc, &report);
    add_remedies(&cli->doc, &report, WP_BROKEN);
    add_remedies(&cli->doc, &report, WP_DOUBTFUL);
    add_summary(&cli->doc, &installation, health);
    cli->exit_status = health == WP_BROKEN ? EXIT_FAILURE : EXIT_SUCCESS;
    return WP_OK;
}

wp_status run_doctor(struct cli *cli, struct wp_error *err)
{
    struct wp_intern program_files = {0};
    wp_status status = examine(cli, &program_files, err);
    wp_intern_free(&program_files);
    return status;
}
