#include "collect/collectors/tracers/tracer.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/io/directory.h"
#include "store/tracer_record.h"

wp_status wp_check_tracer_options(const struct wp_installation *installation,
                                  const struct wp_tracing *tracing, struct wp_error *err)
{
    struct wp_tracing rest = *tracing;
    rest.has_selected_regions &= !installation->collector->can_begin_paused;
    const char *option = wp_rocprofv3_option_in(&rest);
    if (!option && tracing->others.count > 0)
        option = "--collector-option";
    return option ? wp_fail(err, WP_ERR_USAGE, "%s needs rocprofv3, and the collector is %s",
                            option, installation->name)
                  : WP_OK;
}

void wp_pass_on_list(struct wp_invocation *invocation, const char *variable, const char *first,
                     const char *separator, const char *second)
{
    first = first ? first : "";
    second = second ? second : "";
    WP_PASS_ON(invocation, wp_arena_format(invocation->arena, "%s=%s%s%s", variable, first,
                                           first[0] && second[0] ? separator : "", second));
}

/* Adds to the end of a variable's list, so that the user's own items come first. */
static void extend(struct wp_invocation *invocation, const char *variable, const char *items)
{
    if (items[0])
        wp_pass_on_list(invocation, variable, getenv(variable), ":", items);
}

/* A user may preload HIP in place of a wheel's. Its calls would then bypass a later library. */
static void preload(struct wp_invocation *invocation, const char *libraries)
{
    const char *own = getenv("LD_PRELOAD");
    if (own && (strstr(own, "libamdhip64") || strstr(own, "roctx")))
        wp_pass_on_list(invocation, "LD_PRELOAD", libraries, ":", own);
    else
        extend(invocation, "LD_PRELOAD", libraries);
}

static void ask_for_window(const struct wp_window *window, struct wp_invocation *invocation)
{
    struct timespec now;
    if (!wp_has_window(window) || clock_gettime(CLOCK_REALTIME, &now) != 0)
        return;
    double begin = (double)now.tv_sec + (double)now.tv_nsec / 1e9 + fmax(window->delay_seconds, 0);
    double end = begin + fmin(window->duration_seconds, WP_LONGEST_WINDOW_SECONDS);
    WP_PASS_ON(invocation, wp_arena_format(invocation->arena, WP_TRACE_WINDOW_VARIABLE "=%.0f:%.0f",
                                           begin * 1e9, end * 1e9));
    invocation->timer = WP_TIMER_OF_RUN;
}

/*
 * Each runtime is asked to load its tracer. The libraries are preloaded too, for what no runtime
 * tells them of: ROCTx's ranges, and the calls of an OpenCL loader that has no layers.
 */
void wp_prepare_tracers(const struct wp_run_spec *spec, struct wp_invocation *invocation)
{
    struct wp_buffer libraries = {0};
    struct wp_buffer directories = {0};
    WP_PASS_ON(invocation, WP_ENV, WP_TRACE_DIRECTORY_VARIABLE "=" WP_OUTPUT);
    ask_for_window(&spec->window, invocation);
    if (spec->tracing->has_selected_regions)
        WP_PASS_ON(invocation, WP_TRACE_PAUSED_VARIABLE "=1");
    for (size_t i = 0; i < spec->installation->tracer_count; i++) {
        const char *path = spec->installation->tracers[i].path;
        bool has_space = strchr(path, ' ') != NULL; /* a space separates names in LD_PRELOAD */
        spec->installation->tracers[i].collector->ask_to_load(path, invocation);
        wp_buffer_join(&libraries, ":", has_space ? wp_path_name(path).data : path);
        if (has_space)
            wp_buffer_join(&directories, ":",
                           wp_arena_text(invocation->arena, wp_path_parent(path)));
    }
    preload(invocation, wp_arena_take(invocation->arena, &libraries));
    extend(invocation, "LD_LIBRARY_PATH", wp_arena_take(invocation->arena, &directories));
    /* AddressSanitizer refuses to start behind any preloaded library. */
    extend(invocation, "ASAN_OPTIONS", "verify_asan_link_order=0");
    wp_end_variables(invocation, spec->command->items[0]);
}

bool wp_tracer_takes_path(const char *path)
{
    (void)path;
    return true;
}
