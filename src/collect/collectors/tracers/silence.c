#include "collect/collectors/tracers/silence.h"

#include "collect/collectors/tracers/hip.h"
#include "collect/collectors/tracers/opencl.h"

static bool has_tracer(const struct wp_installation *installation,
                       const struct wp_collector *tracer)
{
    for (size_t i = 0; i < installation->tracer_count; i++)
        if (installation->tracers[i].collector == tracer)
            return true;
    return false;
}

/* Returns why work that the program did is missing; NULL if none is known to be. */
static const char *explain_loss(const struct wp_record_survey *survey, struct wp_arena *arena)
{
    struct wp_api_survey both = {.losses = survey->hip.losses | survey->opencl.losses};
    if (wp_has_loss(&survey->hip, WP_TRACE_UNSUPPORTED))
        return wp_arena_format(arena,
                               "The program's HSA runtime is one that the collector hip cannot "
                               "trace safely%s%s. The program ran untraced. For that runtime, %s",
                               survey->refusal[0] ? ", because " : "", survey->refusal,
                               WP_USE_ROCPROFV3);
    if (wp_has_loss(&both, WP_TRACE_NO_SPACE))
        return "The record file could not grow: the disk is full, or `ulimit -f` is too low";
    if (wp_has_loss(&both, WP_TRACE_UNFINISHED))
        return "The program ended before any kernel had finished; let it wait for the device first";
    if (wp_has_loss(&both, WP_TRACE_NO_TIMES))
        return "The program's commands failed, or the runtime gave no times for them";
    /* Calls are seen through LD_PRELOAD, and devices only through the runtime. */
    if (survey->hip.has_launch && !survey->hip.has_device)
        return "HIP launched kernels, but its runtime did not load the tracer. A script that sets "
               "HSA_TOOLS_LIB must keep what is in it, and another profiler may keep tools out";
    if (survey->hip.has_launch_and_exit)
        return "HIP launched kernels, but the collector hip saw no dispatch: this runtime, or "
               "another tool in the program, makes its queues in a way that the tracer does not "
               "follow. Leave out other tools, or " WP_USE_ROCPROFV3;
    if (survey->hip.has_launch)
        return "The program was cut short before any kernel had finished";
    return NULL;
}

static const char *explain_idleness(const struct wp_silence *silence, struct wp_arena *arena)
{
    const struct wp_record_survey *survey = &silence->survey;
    if (silence->has_selected_regions)
        return "No kernel was launched between roctxProfilerResume and roctxProfilerPause; leave "
               "out --selected-regions";
    if (silence->has_window)
        return "No kernel was launched during the recording; change --delay or --duration";
    /* OpenCL on ROCm starts HSA too. */
    if (!survey->hip.has_started || survey->opencl.has_started)
        return wp_arena_format(arena, "The program used OpenCL%s, but launched no kernel",
                               survey->hip.has_started ? " and the HSA runtime" : "");
    if (survey->hip.has_copy)
        return "The program started HIP or HSA and copied memory, but launched no kernel. "
               "`waveprof analyze` shows its copies all the same";
    return wp_arena_format(arena, "The program started HIP or HSA, but launched no kernel%s%s",
                           silence->obstacle ? ". " : "",
                           silence->obstacle ? silence->obstacle : "");
}

static const char *explain_absence(const struct wp_silence *silence, struct wp_arena *arena)
{
    if (!has_tracer(silence->installation, &wp_hip_tracer))
        return "The program made no OpenCL call, so it launched no kernel that the collector "
               "opencl can see. For HIP, use --collector hip";
    const char *cause = silence->obstacle;
    if (!cause)
        cause = "Either it made no HIP call, or the runtime did not start: `rocminfo` tells "
                "whether it supports this GPU. A script must pass on HSA_TOOLS_LIB and LD_PRELOAD";
    if (has_tracer(silence->installation, &wp_opencl_tracer))
        return wp_arena_format(arena, "The program made no OpenCL call, and HIP never started. %s",
                               cause);
    return wp_arena_format(arena, "HIP never started in the program. %s", cause);
}

const char *wp_explain_silence(const struct wp_silence *silence, struct wp_arena *arena)
{
    const struct wp_record_survey *survey = &silence->survey;
    const char *loss = explain_loss(survey, arena);
    if (loss)
        return loss;
    if (survey->hip.has_started || survey->opencl.has_started)
        return explain_idleness(silence, arena);
    if (wp_has_loss(&survey->opencl, WP_TRACE_BYPASSED))
        return "The program had an OpenCL loader, but no call reached the tracer. If it opens the "
               "loader by itself, that must have layers, as ocl-icd 2.3 has";
    if (survey->was_loaded)
        return explain_absence(silence, arena);
    return "The tracer was never loaded: the program is linked statically, is setuid, or is for "
           "another architecture";
}
