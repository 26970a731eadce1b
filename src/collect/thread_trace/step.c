#include "collect/thread_trace/step.h"

#include <math.h>
#include <stdlib.h>

#include "base/io/directory.h"
#include "base/text/secrets.h"
#include "base/text/shell.h"
#include "collect/collectors/collector.h"
#include "collect/gpu_choice.h"
#include "collect/launches/filter_check.h"
#include "read/formats/thread_trace/files.h"
#include "read/formats/thread_trace/side_files.h"
#include "read/formats/thread_trace/waves.h"

#define RUN_NAME "thread_trace"

/* Returns the filters that choose the kernel: those just given, or else the profile's. */
static struct wp_counter_request filters_of(const struct wp_collect_request *request,
                                            const struct wp_manifest *manifest)
{
    struct wp_counter_request filters = wp_names_launches(&request->counter_request)
                                            ? request->counter_request
                                            : manifest->counter_request;
    filters.device = manifest->counter_request.device;
    return filters;
}

static const char *key_of(const struct wp_traced_launches *traced,
                          const struct wp_collect_request *request,
                          const struct wp_manifest *manifest, struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    wp_strings typed = wp_typed_options(&request->tracing, true, arena);
    wp_strings masked = wp_mask_words(&typed, arena);
    const char *launches =
        wp_launch_subset_key(&traced->subset, manifest->counter_request.device, arena);
    wp_buffer_puts(&text, launches ? launches : "");
    wp_buffer_puts(&text, masked.count > 0 ? "; with" : "");
    wp_add_shell_words(&text, masked.items, masked.count);
    return wp_arena_take(arena, &text);
}

/* An earlier thread trace will do if it is of the same launches, has waves and is still there. */
wp_status wp_plan_thread_trace(struct wp_thread_trace_step *step, const struct wp_profile *trace,
                               const struct wp_intern *names, struct wp_error *err)
{
    if (!step->is_due)
        return WP_OK;
    const struct wp_manifest *manifest = step->manifest;
    struct wp_counter_request filters = filters_of(step->request, manifest);
    const struct wp_run *earlier = wp_find_run(manifest, RUN_NAME);
    WP_TRY(wp_check_traced_target(wp_gpu_fact(manifest, "gpu_arch"), err));
    WP_TRY(wp_choose_traced_launches(trace, names, &filters, step->arena, &step->traced, err));
    step->key = key_of(&step->traced, step->request, manifest, step->arena);
    step->is_due = !earlier || earlier->problem || !wp_text_equal(earlier->subset, step->key) ||
                   earlier->files.count == 0 ||
                   !wp_path_exists(wp_arena_format(step->arena, "%s/%s", step->folder->own,
                                                   earlier->files.items[0]));
    return wp_arena_status(step->arena, err);
}

wp_status wp_make_way_for_thread_trace(const struct wp_thread_trace_step *step,
                                       struct wp_error *err)
{
    struct wp_manifest *manifest = step->manifest;
    const struct wp_run *earlier = wp_find_run(manifest, RUN_NAME);
    if (!step->is_due || !earlier)
        return WP_OK;
    size_t index = (size_t)(earlier - manifest->runs.items);
    WP_TRY(wp_folder_set_run_aside(step->folder, manifest, RUN_NAME, err));
    memmove(manifest->runs.items + index, earlier + 1,
            (--manifest->runs.count - index) * sizeof *earlier);
    wp_tell(step->messages, false, "The earlier thread trace is set aside in %s/%s.",
            step->folder->own, WP_UNFINISHED_DIRECTORY);
    return WP_OK;
}

const char *wp_describe_traced_launches(const struct wp_traced_launches *traced,
                                        struct wp_arena *arena)
{
    const struct wp_launch_subset *subset = &traced->subset;
    struct wp_span numbers = wp_span_of(subset->iterations);
    (void)(wp_span_take_prefix(&numbers, "[") && wp_span_take_suffix(&numbers, "]"));
    return wp_arena_format(arena, "%s %.*s of %.200s, which has %s%.0f %% of the kernels' time",
                           subset->launch_count == 1 ? "launch" : "launches", WP_SPAN_ARGS(numbers),
                           traced->name, subset->share < 0.01 ? "under " : "",
                           fmax(100 * subset->share, 1));
}

static void announce(const struct wp_traced_launches *traced, const struct wp_messages *messages)
{
    const char *others = "-k names another";
    if (traced->rival_count > 0)
        others = wp_arena_format(messages->arena, "it takes only one of the %zu selected kernels",
                                 traced->rival_count + 1);
    wp_tell(messages, false, "The thread trace will follow %s; %s.",
            wp_describe_traced_launches(traced, messages->arena), others);
    if (traced->may_fill_buffer)
        wp_tell(messages, true,
                "A launch takes %.0f ms, so its thread trace may fill the buffer and lack the end, "
                "and take long to decode. A smaller input avoids that.",
                traced->duration_ns / 1e6);
}

wp_status wp_add_thread_trace_run(const struct wp_thread_trace_step *step, struct wp_error *err)
{
    if (!step->is_due)
        return WP_OK;
    announce(&step->traced, step->messages);
    struct wp_run run = wp_planned_run(RUN_NAME, WP_RUN_THREAD_TRACE);
    run.subset = step->key;
    WP_TRY_ALLOC(WP_ARENA_PUSH(step->arena, &step->manifest->runs, run), err);
    return WP_OK;
}

static const char *explain_empty(const struct wp_traced_launches *traced, uint32_t busiest_cu,
                                 struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, "no wave ran on a traced CU, so the thread trace is empty. ");
    if (!isnan(traced->workgroups))
        wp_buffer_printf(&text, "A launch has %.0f workgroup%s. ", traced->workgroups,
                         traced->workgroups == 1 ? "" : "s");
    wp_buffer_printf(
        &text, "%s: add --resume --collector-option=--att-target-cu=%u, or launch more workgroups",
        busiest_cu == WP_NONE ? "Try another CU" : "Waves ran on another CU",
        busiest_cu == WP_NONE ? (traced->takes_first_cu ? 1U : 0U) : busiest_cu);
    return wp_arena_take(arena, &text);
}

/* The names of the files tell enough, and spare reading what may be gigabytes twice. */
wp_status wp_verify_thread_trace(const struct wp_thread_trace_step *step, struct wp_run *run,
                                 int *exit_status, struct wp_error *err)
{
    const struct wp_traced_launches *traced = &step->traced;
    struct wp_arena *arena = step->arena;
    bool has_raw = false;
    bool is_decoded = false;
    uint32_t cu = WP_NONE;
    for (size_t i = 0; i < run->files.count; i++) {
        const char *file = run->files.items[i];
        if (wp_is_wave_file(wp_path_name(file).data))
            return WP_OK;
        has_raw |= wp_is_raw_trace(file);
        is_decoded |= strstr(file, "ui_output_") != NULL;
        if (cu == WP_NONE && wp_span_is(wp_path_name(file), "occupancy.json") &&
            wp_read_busiest_cu(wp_arena_format(arena, "%s/%s", step->folder->own, file), &cu,
                               err) == WP_ERR_MEMORY)
            return WP_ERR_MEMORY;
    }
    if (is_decoded)
        run->problem = explain_empty(traced, cu, arena);
    else if (has_raw)
        run->problem = "the decoder made nothing of the thread trace; see rocprofv3's messages, "
                       "and install the decoder's release that goes with this ROCm";
    else
        run->problem = wp_arena_format(
            arena,
            "no thread trace arrived of %s. Either this run launched it less often, and -d can "
            "name an earlier launch, or rocprofv3's messages tell why",
            wp_describe_traced_launches(traced, arena));
    wp_tell(step->messages, true, "In %s, %s. All else is kept.", run->name, run->problem);
    *exit_status = EXIT_FAILURE;
    return wp_arena_status(arena, err);
}
