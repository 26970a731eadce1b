#include "collect/collectors/tracers/opencl.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/io/directory.h"
#include "collect/collectors/tracers/tracer.h"
#include "collect/process/runtimes.h"
#include "store/record_stream.h"

#define FOR_HIP "use --collector hip"

static wp_status check_program(const char *program, const struct wp_intern *files,
                               const char **warning, struct wp_error *err)
{
    unsigned runtimes = wp_runtimes_of(program, files);
    if (runtimes == WP_USES_HIP)
        return wp_fail(
            err, WP_ERR_EMPTY,
            "%s is or starts a HIP program, and the collector opencl sees only OpenCL; " FOR_HIP,
            program);
    if (runtimes & WP_USES_HIP)
        *warning = "The program uses HIP too, whose kernels only --collector hip would see.";
    return WP_OK;
}

static void ask_to_load(const char *library, struct wp_invocation *invocation)
{
    wp_pass_on_list(invocation, "OPENCL_LAYERS", getenv("OPENCL_LAYERS"), ":", library);
}

/* Tells whether a file is of a process that bypassed the tracer, which leaves just one record. */
static bool was_bypassed(const char *directory, const char *file)
{
    char path[PATH_MAX];
    struct wp_record_stream stream = {0};
    struct wp_span record = {0};
    struct wp_trace_loss loss = {0};
    struct wp_error ignored; /* it only chooses a message */
    (void)snprintf(path, sizeof path, "%s/%s", directory, file);
    if (wp_source_open(path, &stream.source, &ignored) == WP_OK &&
        wp_record_stream_start(&stream, &ignored) == WP_OK &&
        wp_record_stream_next(&stream, &record, &ignored) == WP_OK && record.size >= sizeof loss)
        memcpy(&loss, record.data, sizeof loss);
    wp_record_stream_close(&stream);
    return loss.head.kind == WP_TRACE_LOSS && loss.cause == WP_TRACE_BYPASSED;
}

static const char *explain_silence(const char *directory, const wp_strings *files)
{
    bool was_loaded = false;
    for (size_t i = 0; i < files->count; i++) {
        struct wp_span name = wp_path_name(files->items[i]);
        if (wp_span_take_suffix(&name, WP_TRACE_ENDING))
            return was_bypassed(directory, files->items[i])
                       ? "The program had an OpenCL loader, but no call reached the tracer. If it "
                         "opens the loader by itself, that must have layers, as ocl-icd 2.3 has"
                       : "The program used OpenCL, but launched no kernel";
        was_loaded |= wp_span_is(name, WP_TRACE_LOADED_FILE);
    }
    return was_loaded ? "The program made no OpenCL call, so it launched no kernel that the "
                        "collector opencl can see. For HIP, " FOR_HIP
                      : "The tracer was never loaded: the program is linked statically, is "
                        "setuid, or is for another architecture";
}

const struct wp_collector wp_opencl_tracer = {
    WP_TRACER_MEMBERS,
    .name = "opencl",
    .library = "libwaveprof-opencl.so",
    .requirements = WP_REQUIRES_OPENCL_DRIVER,
    .numbers_own_devices = true,
    .ask_to_load = ask_to_load,
    .check_program = check_program,
    .explain_silence = explain_silence,
};
