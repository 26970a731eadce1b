#include "collect/preflight.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "base/text/secrets.h"
#include "collect/collectors/collector.h"
#include "collect/collectors/search.h"
#include "collect/collectors/table.h"
#include "collect/collectors/tracers/choice.h"
#include "collect/collectors/tracers/hip.h"
#include "collect/doctor/doctor.h"
#include "collect/gpu_choice.h"
#include "collect/passes.h"
#include "collect/process/command.h"
#include "collect/process/command_digest.h"
#include "collect/process/program_files.h"
#include "collect/process/runtimes.h"
#include "model/filter.h"
#include "model/selection.h"

static wp_status find_program(const wp_strings *command, struct wp_arena *arena,
                              struct wp_environment *environment, struct wp_error *err)
{
    const char *name = command->items[0];
    WP_TRY(wp_find_program(name, arena, &environment->program, err));
    if (!environment->program) {
        const char *cause =
            strchr(name, '/') ? "it is not executable" : "it is not on PATH; put ./ before it";
        return wp_fail(err, WP_ERR_IO, "cannot run \"%.200s\": %s",
                       wp_mask_line(wp_span_of(name), arena),
                       wp_path_is_file(name) ? cause : "there is no such program");
    }
    if (wp_is_rank(environment->placement))
        return WP_OK;
    return wp_find_program_files(environment->program, command, &environment->program_files, err);
}

/*
 * Runs the doctor. With a collector that was named, or ranks that run elsewhere, a broken check
 * does not stop the run.
 */
static wp_status check_machine(const struct wp_environment *environment, bool wants_counters,
                               bool has_launcher, const struct wp_messages *messages,
                               struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_installation *installation = &environment->installation;
    struct wp_doctor_input input = {.installation = installation,
                                    .topology = &environment->topology,
                                    .program = environment->program,
                                    .program_files = &environment->program_files,
                                    .wants_counters = wants_counters,
                                    .is_before_run = true};
    struct wp_doctor_report report;
    WP_TRY(wp_run_doctor(&input, arena, &report, err));
    bool is_excused = installation->is_named || has_launcher;
    for (size_t i = 0; i < report.count; i++) {
        const struct wp_check *check = &report.checks[i];
        if (check->health == WP_BROKEN && !is_excused)
            return wp_fail(err, WP_ERR_IO,
                           "cannot collect here: %s. Needed: %s. Remedy: %s. `waveprof doctor` has "
                           "all checks",
                           check->found, check->needed, check->remedy);
    }
    bool sees_no_gpu =
        environment->topology.count == 0 && wp_requirements_of(installation) & WP_REQUIRES_AMD_GPU;
    if (sees_no_gpu && !has_launcher)
        wp_tell(messages, true,
                "No AMD GPU is visible here; %s runs all the same, as you named it.",
                installation->name);
    for (size_t i = 0; i < report.count && !sees_no_gpu && !has_launcher; i++)
        if (report.checks[i].health != WP_HEALTHY)
            wp_tell(messages, true, "Found: %s. Needed: %s. Remedy: %s.", report.checks[i].found,
                    report.checks[i].needed, report.checks[i].remedy);
    return WP_OK;
}

/*
 * Lists the visible GPUs for --resume. Without the driver's files, the variables that pick a GPU
 * must do to tell a change.
 */
static wp_status list_devices(const struct wp_topology *topology, struct wp_arena *arena,
                              wp_strings *devices, struct wp_error *err)
{
    static const char *const variables[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                            "CUDA_VISIBLE_DEVICES"};
    for (size_t i = 0; i < topology->count; i++)
        if (topology->gpus[i].is_visible)
            WP_TRY_ALLOC(WP_ARENA_PUSH(arena, devices, topology->gpus[i].identity), err);
    for (size_t i = 0; topology->count == 0 && i < WP_COUNT(variables); i++) {
        const char *value = getenv(variables[i]);
        if (!value)
            continue;
        const char *text = wp_arena_format(arena, "%s=%s", variables[i], value);
        WP_TRY_ALLOC(WP_ARENA_PUSH(arena, devices, text), err);
    }
    return wp_arena_status(arena, err);
}

static const char *name_job(const char *program, uint32_t rank_count, struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    wp_add_job_identity(&text);
    /*
     * The ranks of one job may run different programs, so only a nameless job goes by its program.
     */
    if (text.size == 0)
        wp_buffer_printf(&text, "%u ranks of %.*s", rank_count,
                         WP_SPAN_BRIEF(wp_path_name(program)));
    return wp_arena_take(arena, &text);
}

static wp_status describe_command(const struct wp_collect_request *request, struct wp_arena *arena,
                                  struct wp_manifest *manifest, struct wp_error *err)
{
    const char *launcher = request->launcher;
    manifest->command = wp_mask_words(&request->command, arena);
    manifest->launcher = launcher ? wp_mask_line(wp_span_of(launcher), arena) : NULL;
    WP_TRY(wp_arena_status(arena, err));
    bool has_secret = launcher && strcmp(launcher, manifest->launcher) != 0;
    for (size_t i = 0; i < request->command.count; i++)
        has_secret |= strcmp(request->command.items[i], manifest->command.items[i]) != 0;
    return has_secret ? wp_digest_command(&request->command, launcher, NULL, arena,
                                          &manifest->command_digest, err)
                      : WP_OK;
}

static wp_status fill_manifest(const struct wp_collect_request *request,
                               const struct wp_environment *environment, struct wp_arena *arena,
                               struct wp_manifest *manifest, struct wp_error *err)
{
    char started[32] = "";
    char host[HOST_NAME_MAX + 1] = "";
    char directory[PATH_MAX] = "";
    struct tm moment;
    if (gmtime_r(&environment->began, &moment))
        (void)strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", &moment);
    (void)gethostname(host, sizeof host - 1);
    manifest->waveprof_version = request->version;
    manifest->started = wp_arena_text(arena, wp_span_of(started));
    manifest->host = wp_arena_text(arena, wp_span_of(host));
    manifest->directory =
        wp_arena_text(arena, wp_span_of(getcwd(directory, sizeof directory) ? directory : ""));
    WP_TRY(describe_command(request, arena, manifest, err));
    manifest->collector = environment->installation.name;
    manifest->collector_version = environment->installation.version;
    manifest->rocm_version = environment->installation.rocm_version;
    if (wp_is_rank(environment->placement)) {
        struct wp_placement placement = environment->placement;
        manifest->job = name_job(manifest->command.items[0], placement.rank_count, arena);
        manifest->rank = placement.rank;
        manifest->rank_count = placement.rank_count == WP_NONE ? NAN : (double)placement.rank_count;
    }
    WP_TRY(list_devices(&environment->topology, arena, &manifest->devices, err));
    return wp_expect_gpu(manifest, &environment->topology, request->target, request->model, arena,
                         err);
}

static bool is_usual(const struct wp_counter_request *counter_request)
{
    return counter_request->blocks.count + counter_request->counters.count == 0 &&
           (!counter_request->set || strcmp(counter_request->set, "default") == 0);
}

/* With no counters to be had, the usual set is the trace. */
static wp_status limit_to_trace(const struct wp_installation *installation,
                                struct wp_counter_request *counter_request, struct wp_error *err)
{
    if (!is_usual(counter_request) && wp_requests_counters(counter_request))
        return wp_fail(err, WP_ERR_EMPTY,
                       "the collector %s has no hardware counters; rocprofv3 has, on an AMD GPU. "
                       "%s, or leave out --set, -b and --pmc",
                       installation->name,
                       installation->is_named ? "Use --collector rocprofv3"
                                              : "Install it, as `waveprof doctor` says");
    counter_request->set = "trace";
    return WP_OK;
}

static wp_status check_collector(const struct wp_environment *environment,
                                 const struct wp_tracing *tracing,
                                 const struct wp_messages *messages, struct wp_error *err)
{
    const struct wp_collector *collector = environment->installation.collector;
    const char *warning = NULL;
    WP_TRY(collector->check(&environment->installation, tracing, err));
    if (collector->check_program && environment->program)
        WP_TRY(collector->check_program(environment->program, &environment->program_files,
                                        messages->arena, &warning, err));
    if (warning)
        wp_tell(messages, true, "%s", warning);
    return WP_OK;
}

static wp_status check_thread_trace(const struct wp_installation *installation,
                                    const struct wp_tracing *tracing,
                                    const struct wp_manifest *manifest,
                                    const struct wp_messages *messages, struct wp_arena *arena,
                                    struct wp_error *err)
{
    if (!tracing->has_thread_trace) {
        if (wp_typed_options(tracing, true, arena).count > 0)
            wp_tell(messages, true,
                    "rocprofv3's --att options go with --thread-trace. Without it they go to the "
                    "run that times the kernels, and waveprof reads no thread trace from that.");
        return WP_OK;
    }
    WP_TRY(wp_check_traced_target(wp_gpu_fact(manifest, "gpu_arch"), err));
    return installation->collector ? wp_check_thread_tracer(installation, tracing, arena, err)
                                   : WP_OK;
}

/*
 * A plan for a GPU or for chosen counters is about those, whether or not their collector is here.
 * That for a program is about what would happen to it.
 */
static bool plans_own_trace(const struct wp_collect_request *request,
                            const struct wp_topology *topology)
{
    return !request->target && (topology->count == 0 || (request->command.count > 0 &&
                                                         is_usual(&request->counter_request)));
}

static wp_status find_collector(const char *named, struct wp_arena *arena,
                                struct wp_installation *installation, struct wp_error *err)
{
    wp_status status = wp_find_installation(named, arena, installation, err);
    const struct wp_collector *known = named ? wp_collector_named(named) : NULL;
    if (status == WP_ERR_IO && !installation->path && known && !known->library)
        wp_error_append(err, "; `waveprof doctor` tells how to install rocprofv3");
    return status;
}

static wp_status take_tracers(const struct wp_collect_request *request, struct wp_arena *arena,
                              struct wp_environment *environment, struct wp_error *err)
{
    const char *program = environment->program;
    if (!program && request->command.count > 0)
        WP_TRY(wp_find_program(request->command.items[0], arena, &program, err));
    unsigned runtimes = wp_runtimes_of(program ? program : "", &environment->program_files);
    /* Only HIP's tracer can begin paused, and the other would record all the time. */
    if (request->tracing.has_selected_regions && runtimes != WP_USES_OPENCL)
        return wp_take_tracer(&wp_hip_tracer, arena, &environment->installation, err);
    return wp_take_tracers_for(runtimes, arena, &environment->installation, err);
}

static void forget_unused_gpus(const struct wp_collect_request *request,
                               struct wp_environment *environment)
{
    const struct wp_collector *collector = environment->installation.collector;
    if (request->launcher || (collector && collector->numbers_own_devices))
        environment->topology.count = 0;
}

wp_status wp_find_gpus_of_run(const struct wp_collect_request *request, struct wp_arena *arena,
                              struct wp_environment *environment, struct wp_error *err)
{
    WP_TRY(
        wp_read_topology(NULL, request->catalogue->hardware, arena, &environment->topology, err));
    forget_unused_gpus(request, environment);
    return WP_OK;
}

wp_status wp_preflight(const struct wp_collect_request *request, bool will_run,
                       const struct wp_messages *messages, struct wp_arena *arena,
                       struct wp_environment *environment, struct wp_manifest *manifest,
                       struct wp_error *err)
{
    struct wp_installation *installation = &environment->installation;
    struct wp_topology *topology = &environment->topology;
    environment->began = time(NULL);
    *manifest = wp_empty_manifest();
    manifest->counter_request = request->counter_request;
    for (size_t i = 0; i < request->counter_request.kernel_patterns.count; i++)
        WP_TRY(wp_check_kernel_pattern(request->counter_request.kernel_patterns.items[i], err));
    if (request->window.pid > 0)
        wp_add_loaded_libraries((pid_t)request->window.pid, &environment->program_files);
    else if (will_run)
        WP_TRY(find_program(&request->command, arena, environment, err));
    /* A plan for a GPU that is named is for some other machine, whose collector may be newer. */
    if (will_run || request->collector || getenv("ROCPROF") || !request->target)
        WP_TRY(find_collector(request->collector, arena, installation, err));
    WP_TRY(wp_read_topology(NULL, request->catalogue->hardware, arena, topology, err));
    if (!installation->path && (will_run || plans_own_trace(request, topology)))
        WP_TRY(take_tracers(request, arena, environment, err));
    if (!will_run && installation->tracer_count > 0 && !installation->is_named &&
        topology->count > 0)
        wp_tell(messages, false,
                "No collector of ROCm's is here, so waveprof would only trace, by itself. --arch "
                "shows the passes that rocprofv3 would make.");
    const struct wp_collector *collector = installation->collector;
    if (collector)
        WP_TRY(check_collector(environment, &request->tracing, messages, err));
    if (collector && !collector->counting)
        WP_TRY(limit_to_trace(installation, &manifest->counter_request, err));
    if (will_run)
        WP_TRY(check_machine(environment, wp_requests_counters(&manifest->counter_request),
                             request->launcher != NULL, messages, arena, err));
    if (environment->program && !wp_is_rank(environment->placement))
        WP_TRY(wp_add_indirect_files(&request->command, &environment->program_files, err));
    forget_unused_gpus(request, environment);
    WP_TRY(fill_manifest(request, environment, arena, manifest, err));
    return check_thread_trace(installation, &request->tracing, manifest, messages, arena, err);
}
