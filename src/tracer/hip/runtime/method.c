#include "tracer/hip/runtime/method.h"

#include "tracer/core/description.h"
#include "tracer/core/file.h"
#include "tracer/core/loaded_objects.h"
#include "tracer/hip/runtime/current_call.h"
#include "tracer/hip/runtime/hsa.h"

#include <stdlib.h>
#include <string.h>

void wp_record_refusal(const char *reason)
{
    struct wp_key_lines out = {0};
    wp_describe_text(&out, WP_HIP_REFUSAL_KEY, reason);
    wp_description_write(&out, WP_TRACE_RUNTIME, 0);
    wp_file_append_loss(WP_TRACE_UNSUPPORTED, 1);
}

/* HIP is still starting and cannot be asked for its version, but its file's name has that. */
static void describe_hip(struct wp_key_lines *out)
{
    struct wp_loaded_object hip;
    char *path =
        wp_find_objects_named(WP_HIP_LIBRARY, 0, &hip) > 0 ? realpath(hip.path, NULL) : NULL;
    if (path)
        wp_describe_text(out, "library", strrchr(path, '/') + 1);
    free(path);
}

static void record_choice(enum wp_hip_method method)
{
    struct wp_key_lines out = {0};
    wp_describe_text(&out, "method", wp_hip_method_name(method));
    describe_hip(&out);
    wp_describe_number(&out, "table_major", wp_hsa_version.major);
    wp_describe_number(&out, "table_step", wp_hsa_version.step);
    wp_describe_number(&out, "table_slots", wp_hsa_version.slots);
    wp_description_write(&out, WP_TRACE_RUNTIME, 0);
}

enum wp_hip_method wp_choose_method(void *root)
{
    const char *forced = secure_getenv(WP_HIP_METHOD_VARIABLE);
    const struct wp_hip_runtime *runtime =
        wp_hsa_read_tables(root)
            ? wp_hip_runtime_of_table(wp_hsa_version.major, wp_hsa_version.step,
                                      wp_hsa_version.slots)
            : &wp_hip_runtimes[WP_HIP_RUNTIME_COUNT - 1];
    enum wp_hip_method method = wp_hip_method_for(runtime, forced);
    record_choice(method);
    if (method == WP_HIP_REFUSE)
        wp_record_refusal(forced && *forced && wp_hip_method_named(forced) == WP_HIP_REFUSE
                              ? WP_HIP_METHOD_VARIABLE " is not " WP_HIP_METHOD_NAMES
                              : runtime->reason);
    return method;
}
