/* waveprof profile: collects, and then analyses. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "base/text/number.h"
#include "base/text/shell.h"
#include "cli/commands/commands.h"
#include "cli/commands/profile_exports.h"
#include "cli/console.h"
#include "cli/output.h"
#include "collect/collect.h"
#include "gpu/gpu_names.h"
#include "report/pages/summary.h"
#include "show/commands.h"

#define EXAMPLE "`waveprof profile -- ./app ARGUMENTS`"

static void print_message(void *cli, bool is_warning, const char *text)
{
    if (text && (is_warning || !((const struct cli *)cli)->options->output.is_quiet))
        print_aside(is_warning ? "warning: " : "waveprof: ", text);
}

/* Turns an option's -1, for a number that was not given, into a request's NaN. */
static double given(int number)
{
    return number < 0 ? NAN : (double)number;
}

/* Takes seconds, or a number with s, m or h. Gives NaN for an option that was not given. */
static wp_status parse_time(const char *option, const char *typed, bool may_be_zero,
                            double *seconds, struct wp_error *err)
{
    *seconds = NAN;
    if (!typed)
        return WP_OK;
    struct wp_span text = wp_span_of(typed);
    double unit = 1;
    if (wp_span_take_suffix(&text, "h"))
        unit = 3600;
    else if (wp_span_take_suffix(&text, "m"))
        unit = 60;
    else
        (void)wp_span_take_suffix(&text, "s");
    if (wp_parse_real(text, ',', seconds) != WP_PARSED ||
        !(*seconds > 0 || (may_be_zero && *seconds == 0)))
        return wp_fail(err, WP_ERR_USAGE, "%s takes a time such as 90 or 5m, not \"%.60s\"", option,
                       typed);
    *seconds = fmin(*seconds * unit, WP_LONGEST_WINDOW_SECONDS);
    return WP_OK;
}

static wp_status take_window(struct cli *cli, struct wp_collect_request *request,
                             struct wp_error *err)
{
    const struct collecting_options *own = &cli->options->collecting;
    struct wp_window *window = &request->window;
    WP_TRY(parse_time("--delay", own->delay, true, &window->delay_seconds, err));
    WP_TRY(parse_time("--duration", own->duration, false, &window->duration_seconds, err));
    window->pid = own->pid > 0 ? (double)own->pid : NAN;
    window->ends_program = own->duration && !own->keeps_running && own->pid == 0;
    if (own->keeps_running && !own->duration)
        return wp_fail(err, WP_ERR_USAGE, "--keep-running goes with --duration");
    if (own->pid == 0)
        return WP_OK;
    if (request->command.count > 0 || own->launcher)
        return wp_fail(err, WP_ERR_USAGE, "--pid starts nothing, so leave out %s",
                       own->launcher ? "--launcher" : "the program");
    return wp_command_of_process(own->pid, &cli->arena, &request->command, err);
}

static wp_status find_directory(struct cli *cli, struct wp_collect_request *request,
                                struct wp_error *err)
{
    const struct options *options = cli->options;
    const char *name = options->collecting.name;
    if (options->input_count > 1)
        return wp_fail(err, WP_ERR_USAGE, "a profile goes to one place; give -p once");
    if (name && (strchr(name, '/') || name[0] == '.'))
        return wp_fail(err, WP_ERR_USAGE, "-n takes a plain name, not \"%.200s\"; -p takes a path",
                       name);
    const char *program = request->command.count > 0 ? request->command.items[0] : "";
    /* A process may have put its whole command line, secrets and all, into its first word. */
    if (request->window.pid > 0)
        program = wp_arena_text(&cli->arena, (struct wp_span){program, strcspn(program, " ")});
    struct wp_span own = name ? wp_span_of(name) : wp_path_name(program);
    request->directory = options->input_count > 0
                             ? options->inputs->paths.items[0]
                             : wp_arena_format(&cli->arena, "workloads/%.*s", WP_SPAN_ARGS(own));
    return wp_arena_status(&cli->arena, err);
}

static wp_status name_gpu(struct cli *cli, struct wp_collect_request *request, struct wp_error *err)
{
    const struct options *options = cli->options;
    const char *gpu = options->settings.gpu ? options->settings.gpu : options->arch;
    const char *target;
    if (!gpu)
        return WP_OK;
    WP_TRY(wp_target_of_gpu(&cli->catalogues.hardware, gpu, &target, err));
    request->model = target == gpu ? NULL : gpu;
    request->target = wp_arena_text(&cli->arena, (struct wp_span){target, strcspn(target, ":")});
    return wp_arena_status(&cli->arena, err);
}

static wp_status check_options(const struct options *options, struct wp_error *err)
{
    const struct collecting_options *own = &options->collecting;
    if (own->resumes && own->overwrites)
        return wp_fail(err, WP_ERR_USAGE, "give --resume or --overwrite, but not both");
    if (own->set == WP_SET_TRACE && options->tables.blocks.count + own->counters.count > 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "--set trace is one run with no counters; leave it out for -b or --pmc");
    if (options->tables.is_roofline_only && options->tables.omits_roofline)
        return wp_fail(err, WP_ERR_USAGE, "--no-roof leaves out all that was asked for");
    return WP_OK;
}

static struct wp_counter_request counter_request_of(const struct options *options)
{
    static const char *const sets[] = {"default", "trace", "full", "roofline"};
    const struct collecting_options *own = &options->collecting;
    const struct wp_filter *filter = &options->inputs->filter;
    int set = options->tables.is_roofline_only ? WP_SET_ROOFLINE : own->set;
    return (struct wp_counter_request){.set = set < 0 ? NULL : sets[set],
                                       .blocks = options->tables.blocks,
                                       .counters = own->counters,
                                       .kernels = filter->kernels,
                                       .kernel_patterns = filter->kernel_patterns,
                                       .dispatches = filter->dispatch_ids,
                                       .device = given(options->settings.roofs_device),
                                       .cover_percent = given(own->cover_percent),
                                       .launches = given(own->launches),
                                       .omits_roofline = options->tables.omits_roofline};
}

static wp_status make_request(struct cli *cli, struct wp_collect_request *request,
                              struct wp_error *err)
{
    const struct options *options = cli->options;
    const struct collecting_options *own = &options->collecting;
    bool prints_data = !wp_is_for_people(&cli->style) && !options->output.path;
    *request =
        (struct wp_collect_request){.command = options->words,
                                    .collector = own->collector,
                                    .launcher = own->launcher,
                                    .counter_request = counter_request_of(options),
                                    .tracing = own->tracing,
                                    .is_single_run = own->is_single_run,
                                    .resumes = own->resumes,
                                    .overwrites = own->overwrites,
                                    .is_quiet = options->output.is_quiet,
                                    .program_output = prints_data ? STDERR_FILENO : STDOUT_FILENO,
                                    .version = WAVEPROF_VERSION,
                                    .cpu = options->settings.cpu,
                                    .name_files = options->settings.name_files,
                                    .on_message = print_message,
                                    .user_data = cli};
    WP_TRY(parse_time("--timeout", own->timeout, false, &request->max_seconds, err));
    WP_TRY(take_window(cli, request, err));
    WP_TRY(name_gpu(cli, request, err));
    return wp_complete_catalogue(&cli->catalogues, &request->catalogue, err);
}

static const char *list_names(const struct cli *cli, struct wp_document *doc,
                              const struct wp_planned_pass *pass, uint32_t channels)
{
    struct wp_buffer text = {0};
    bool is_brief = wp_is_for_people(&cli->style);
    for (const struct wp_planned_counter *counter = pass->counters;
         counter < pass->counters + pass->count; counter++) {
        if (counter->forms & WP_WANTED_TOTAL)
            wp_buffer_join(&text, " ", counter->name);
        if (counter->forms & WP_WANTED_LEVEL_SUM)
            wp_buffer_join(&text, " ", wp_doc_printf(doc, "%s_ACCUM", counter->name));
        if (counter->forms & WP_WANTED_CHANNELS && is_brief)
            wp_buffer_join(&text, " ", wp_doc_printf(doc, "%s[*]", counter->name));
        for (uint32_t i = 0; counter->forms & WP_WANTED_CHANNELS && !is_brief && i < channels; i++)
            wp_buffer_join(&text, " ", wp_doc_printf(doc, "%s[%u]", counter->name, i));
    }
    return wp_doc_take(doc, &text);
}

static wp_status show_plan(struct cli *cli, const struct wp_collect_request *request,
                           struct wp_error *err)
{
    static const struct wp_column columns[] = {{"pass", "Pass", WP_AS_ID, 0, NULL},
                                               {"counters", "Counters", WP_AS_PROSE, 0, NULL}};
    struct wp_document *doc = &cli->doc;
    struct wp_dry_run dry_run;
    WP_TRY(wp_dry_run(request, &cli->arena, &dry_run, err));
    const struct wp_plan *plan = &dry_run.plan;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "plan", NULL);
    wp_doc_fact(doc, facts, (struct wp_column){"arch", "GPU", WP_AS_TEXT, 0, NULL},
                wp_cell_text(dry_run.target));
    wp_doc_fact(doc, facts, (struct wp_column){"runs", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
                wp_cell_number((double)dry_run.run_count));
    const char *before = dry_run.has_trace ? "a trace, and " : "the trace is there, and lacks ";
    const char *runs = "1, in which these groups take turns";
    if (!dry_run.is_single_run)
        runs = wp_doc_printf(doc, "%zu: %s%zu counter %s%s", dry_run.run_count, before, plan->count,
                             wp_plural(plan->count, "pass", "passes"), dry_run.further_runs);
    wp_doc_line(doc, facts, "Runs", runs);
    if (dry_run.traced_launches)
        wp_doc_fact(doc, facts,
                    (struct wp_column){"thread_trace", "Thread trace", WP_AS_TEXT, 0, NULL},
                    wp_cell_text(dry_run.traced_launches));
    for (size_t i = 0; i < plan->note_count; i++)
        wp_doc_note(doc, WP_NOTE_PLAN, plan->notes[i]);
    if (plan->count == 0 && wp_is_for_people(&cli->style))
        return WP_OK;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "passes", NULL);
    table->are_rows_word_lists = true;
    doc->csv_section = table;
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t p = 0; p < plan->count; p++) {
        const struct wp_cell cells[] = {
            wp_cell_number((double)p + 1),
            wp_cell_text(list_names(cli, doc, &plan->passes[p], dry_run.channels))};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
    return WP_OK;
}

static void offer_comparison(struct cli *cli, const char *earlier, const char *newest)
{
    struct wp_buffer line = {0};
    wp_add_shell_words(&line, (const char *[]){"waveprof", "diff", earlier, newest}, 4);
    const char *offer =
        wp_doc_printf(&cli->doc, "To see what changed: %s", wp_doc_take(&cli->doc, &line));
    if (cli->is_silent)
        print_message(cli, false, offer);
    else
        wp_doc_note(&cli->doc, WP_NOTE_EARLIER_PROFILE, offer);
}

/* The runs may take hours, and their summary must then have somewhere to go. */
static wp_status check_output(struct cli *cli, const char *directory, struct wp_error *err)
{
    const char *path = output_path(cli->options);
    if (path)
        WP_TRY(check_replaceable(cli, path, err));
    if (!path || strncmp(path, directory, strlen(directory)) == 0)
        return WP_OK;
    const char *existing =
        wp_path_exists(path) ? path : wp_arena_text(&cli->arena, wp_path_parent(path));
    WP_TRY(wp_arena_status(&cli->arena, err));
    return access(existing, W_OK) == 0
               ? WP_OK
               : wp_fail(err, WP_ERR_IO, "cannot write %s: %s", path, strerror(errno));
}

/* Shows the new profile as `analyze` would, narrowed to what was counted. */
static wp_status show_collected(struct cli *cli, const char *directory,
                                const struct wp_collect_result *result, struct wp_error *err)
{
    struct wp_settings settings = cli->options->settings;
    struct wp_input input = {.filter = cli->options->inputs->filter};
    if (result->is_device_an_id && settings.roofs_device >= 0)
        (void)WP_ARENA_PUSH(&cli->arena, &input.filter.gpus,
                            wp_arena_format(&cli->arena, "%d", settings.roofs_device));
    /* A program that failed may never have reached the kernels that the filters name. */
    if (cli->exit_status != 0)
        input.filter = (struct wp_filter){0};
    (void)WP_ARENA_PUSH(&cli->arena, &input.paths, directory);
    WP_TRY(wp_arena_status(&cli->arena, err));
    settings.gpu = NULL; /* the manifest has it */
    settings.roofs_device = -1;
    WP_TRY(open_session(cli, &settings, &input, wp_summary_needs(&cli->presentation), err));
    cli->has_notes_first = true;
    return wp_show_summary(&cli->showing, err);
}

wp_status run_profile(struct cli *cli, struct wp_error *err)
{
    const struct options *options = cli->options;
    struct wp_collect_request request;
    struct wp_collect_result result;
    WP_TRY(check_options(options, err));
    WP_TRY(make_request(cli, &request, err));
    bool only_plans = options->collecting.only_plans;
    bool names_directory = options->collecting.name || options->input_count > 0;
    if (request.command.count == 0 && (!only_plans || (request.resumes && !names_directory)))
        return wp_fail(err, WP_ERR_USAGE, "which program? Put it after --, as in " EXAMPLE);
    if (!only_plans || request.resumes)
        WP_TRY(find_directory(cli, &request, err));
    if (only_plans)
        return show_plan(cli, &request, err);

    WP_TRY(check_output(cli, request.directory, err));
    WP_TRY(check_plugins(cli, err));
    WP_TRY(wp_collect(&request, &cli->arena, &result, err));
    cli->exit_status = result.exit_status;
    cli->is_silent = !result.can_be_shown;
    if (result.can_be_shown)
        export_collected(cli, request.directory);
    if (result.earlier)
        offer_comparison(cli, result.earlier, request.directory);
    return cli->is_silent ? WP_OK : show_collected(cli, request.directory, &result, err);
}
