#include "analysis/diagnosis/rules/binary/hot_code.h"

#include "analysis/diagnosis/rules/binary/joining.h"
#include "analysis/hotspots/source_text.h"

enum {
    MAX_KERNELS = 8
};

struct chosen {
    struct wp_rule_context *context;
    uint32_t kernels[MAX_KERNELS];
};

/* A thread trace has the instructions already. */
static bool is_worth_reading(const struct wp_rule_context *context,
                             const struct wp_hotspots *hotspots, uint32_t kernel)
{
    const struct wp_profile *profile = context->profile;
    double time_ns = context->kernels[kernel].time_ns;
    return time_ns > 0 && time_ns >= WP_SHARE(WORTH_SHOWING) * context->totals.window_ns &&
           wp_has_own_code(profile, kernel) &&
           !(hotspots && wp_traced_kernel(hotspots, profile->kernel_order[kernel]));
}

/* Lists the hottest first, and returns their count. */
static size_t choose_kernels(const struct wp_rule_context *context,
                             const struct wp_hotspots *hotspots, uint32_t *kernels)
{
    size_t count = 0;
    for (uint32_t k = 0; k < context->profile->kernels.keys.count; k++) {
        if (!is_worth_reading(context, hotspots, k))
            continue;
        size_t at = count;
        count = WP_MIN(count + 1, MAX_KERNELS);
        for (; at > 0 && context->kernels[kernels[at - 1]].time_ns < context->kernels[k].time_ns;
             at--)
            if (at < MAX_KERNELS)
                kernels[at] = kernels[at - 1];
        if (at < MAX_KERNELS)
            kernels[at] = k;
    }
    return count;
}

static wp_status visit(void *user_data, size_t worker, size_t index,
                       const struct wp_listing *listing, const struct wp_code_result *result,
                       struct wp_error *err)
{
    const struct chosen *chosen = user_data;
    (void)worker;
    (void)result;
    return wp_join_code(chosen->context, chosen->kernels[index], listing, err);
}

static wp_status find_sources(struct wp_rule_context *context, const wp_strings *directories,
                              struct wp_error *err)
{
    struct wp_source_search search = {.directories = directories};
    for (size_t i = 0; i < context->findings.count; i++) {
        struct wp_finding *finding = &context->findings.items[i];
        if (finding->instruction && !finding->source)
            WP_TRY(wp_want_source_text(&search, finding->file, finding->line, &finding->source,
                                       context->arena, err));
    }
    return wp_find_source_texts(&search, context->arena, err);
}

wp_status wp_judge_hot_code(struct wp_rule_context *context, const struct wp_hotspots *hotspots,
                            const wp_strings *source_directories, struct wp_unread_code *unread,
                            struct wp_error *err)
{
    const struct wp_code_file *files = context->profile->code_files;
    struct chosen chosen = {.context = context};
    size_t count =
        files && context->device->core ? choose_kernels(context, hotspots, chosen.kernels) : 0;
    if (count == 0)
        return WP_OK;
    struct wp_code_request request = {context->profile, chosen.kernels, count, visit, &chosen};
    WP_TRY(wp_read_code_that_ran(&request, context->arena, unread, err));
    return find_sources(context, source_directories, err);
}
