#include "collect/collectors/tracers/choice.h"

#include "base/io/directory.h"
#include "collect/collectors/tracers/hip.h"
#include "collect/collectors/tracers/opencl.h"
#include "collect/collectors/tracers/tracer.h"
#include "collect/process/runtimes.h"
#include "gpu/probe.h"

#define BOTH "hip+opencl"

/* A program that also has OpenCL may never use HIP, so it gets a warning and no refusal. */
static wp_status check_program(const char *program, const struct wp_intern *files,
                               struct wp_arena *arena, const char **warning, struct wp_error *err)
{
    wp_status status = wp_check_hip_runtime(program, files, err);
    if (status != WP_ERR_EMPTY || !(wp_runtimes_of(program, files) & WP_USES_OPENCL))
        return status;
    *warning = wp_arena_format(arena, "Only OpenCL will be traced: %s.", err->message);
    return WP_OK;
}

/* Stands for the two while the program's files leave it open. It needs nothing of the machine. */
static const struct wp_collector either_tracer = {
    WP_TRACER_MEMBERS,
    .name = "hip or opencl",
    .numbers_own_devices = true,
    .check_program = check_program,
};

/* A tracer's library lies beside this program, or in ../lib/waveprof. */
static wp_status add_tracer(const struct wp_collector *tracer, struct wp_arena *arena,
                            struct wp_installation *installation, struct wp_error *err)
{
    static const char *const directories[] = {"", "/../lib/waveprof", "/../lib64/waveprof"};
    const char *own = wp_parent_directory(arena, wp_resolve_path(arena, "/proc/self/exe"));
    for (size_t i = 0; i < WP_COUNT(directories); i++) {
        const char *path = wp_resolve_path(
            arena, wp_arena_format(arena, "%s%s/%s", own, directories[i], tracer->library));
        WP_TRY(wp_arena_status(arena, err));
        if (!wp_path_is_file(path))
            continue;
        if (strchr(path, ':'))
            return wp_fail(err, WP_ERR_IO, "%s cannot be loaded from a path with a colon in it",
                           path);
        installation->tracers[installation->tracer_count].collector = tracer;
        installation->tracers[installation->tracer_count++].path = path;
        return WP_OK;
    }
    return wp_fail(err, WP_ERR_IO,
                   "the collector %s needs %s, which is not in %s or ../lib/waveprof; it is built "
                   "with waveprof",
                   tracer->name, tracer->library, own);
}

static void go_by(const struct wp_collector *collector, struct wp_installation *installation)
{
    installation->collector = collector;
    installation->name = collector->name;
    installation->path = installation->tracers[0].path;
    for (size_t i = 0; i < installation->tracer_count; i++)
        if (installation->tracers[i].collector == collector)
            installation->path = installation->tracers[i].path;
}

wp_status wp_take_tracer(const struct wp_collector *tracer, struct wp_arena *arena,
                         struct wp_installation *installation, struct wp_error *err)
{
    WP_TRY(add_tracer(tracer, arena, installation, err));
    go_by(tracer, installation);
    return WP_OK;
}

wp_status wp_take_tracers_for(unsigned runtimes, struct wp_arena *arena,
                              struct wp_installation *installation, struct wp_error *err)
{
    bool uses_opencl = runtimes & WP_USES_OPENCL;
    bool is_open = uses_opencl == ((runtimes & (WP_USES_HIP | WP_USES_HSA)) != 0);
    bool expects_opencl = uses_opencl && !is_open;
    WP_TRY(wp_take_tracer(expects_opencl ? &wp_opencl_tracer : &wp_hip_tracer, arena, installation,
                          err));
    /* The library that is not expected to record may have been left out of a package. */
    wp_status status =
        add_tracer(expects_opencl ? &wp_hip_tracer : &wp_opencl_tracer, arena, installation, err);
    if (status == WP_OK && is_open)
        go_by(&either_tracer, installation);
    return status == WP_ERR_MEMORY ? status : WP_OK;
}

/* Many a library starts a runtime just to look at the devices, so kernels count for more. */
void wp_settle_tracer(const struct wp_record_survey *survey, struct wp_installation *installation)
{
    bool has_kernel = survey->hip.has_kernel || survey->opencl.has_kernel;
    bool has_hip = has_kernel ? survey->hip.has_kernel : survey->hip.has_started;
    bool has_opencl = has_kernel ? survey->opencl.has_kernel : survey->opencl.has_started;
    if (has_hip != has_opencl) {
        go_by(has_hip ? &wp_hip_tracer : &wp_opencl_tracer, installation);
    } else if (has_kernel) {
        go_by(&either_tracer, installation);
        installation->name = BOTH;
    }
}

bool wp_may_be_named(const struct wp_installation *installation, const char *name)
{
    bool is_own = installation->tracer_count > 1 &&
                  (strcmp(name, BOTH) == 0 || strcmp(name, either_tracer.name) == 0);
    for (size_t i = 0; i < installation->tracer_count; i++)
        is_own |= strcmp(name, installation->tracers[i].collector->name) == 0;
    return is_own || strcmp(name, installation->name) == 0;
}
