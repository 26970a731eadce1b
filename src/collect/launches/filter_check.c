#include "collect/launches/filter_check.h"

#include <math.h>

#include "base/order.h"
#include "model/filter.h"
#include "names/kernel_labels.h"

enum {
    MAX_LISTED = 5,
    LABEL_WIDTH = 120,
    LONGEST_COMPARED = 1000
};

/*
 * Tells whether a shell would turn the start of `text` into `typed` by removing at least one $word.
 */
static bool is_eaten_at(const char *text, const char *typed)
{
    bool has_lost = false;
    for (;; text++, typed++) {
        while (*text == '$' && *typed != '$') {
            has_lost = true;
            for (text++; wp_is_word_char(*text);)
                text++;
        }
        if (!*typed || *text != *typed)
            return !*typed && has_lost;
    }
}

/* Tells whether `typed` may be what a shell has left of a kernel's name. */
static bool has_lost_dollar(const struct wp_profile *trace, const char *typed)
{
    for (size_t k = 0; k < trace->kernels.keys.count; k++) {
        const char *name = wp_intern_text(&trace->kernels, k);
        for (const char *at = strchr(name, '$') ? name : ""; *at; at++)
            if (*at == *typed && is_eaten_at(at, typed))
                return true;
    }
    return false;
}

/* Returns the fewest edits that make `typed` a part of the name, in any letter case. */
static int64_t distance(const char *typed, const char *name)
{
    size_t size = strnlen(typed, LONGEST_COMPARED);
    size_t column[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= size; i++)
        column[i] = i;
    size_t best = size;
    for (size_t at = 0; name[at] && at < LONGEST_COMPARED; at++) {
        for (size_t i = 1, diagonal = 0; i <= size; i++) {
            size_t replaced = diagonal + (wp_to_lower(typed[i - 1]) != wp_to_lower(name[at]));
            diagonal = column[i];
            column[i] = WP_MIN(replaced, WP_MIN(column[i], column[i - 1]) + 1);
        }
        best = WP_MIN(best, column[size]);
    }
    return (int64_t)best;
}

static wp_status fail_name(const struct wp_profile *trace, const char *typed,
                           struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_intern *kernels = &trace->kernels;
    size_t count = kernels->keys.count;
    struct wp_keyed *order = WP_NEW(arena, struct wp_keyed, count);
    const char **labels = WP_NEW(arena, const char *, count);
    WP_TRY_ALLOC(order && labels, err);
    WP_TRY(wp_kernel_labels(kernels->keys.items, count, WP_NAME_LEVEL_AUTO, LABEL_WIDTH, arena,
                            labels, err));
    for (uint32_t k = 0; k < count; k++)
        order[trace->kernel_order[k]] =
            (struct wp_keyed){distance(typed, wp_intern_text(kernels, k)), k};
    WP_TRY_ALLOC(wp_sort_keyed(order, count), err);
    struct wp_buffer list = {0};
    for (size_t i = 0; i < WP_MIN(count, MAX_LISTED); i++)
        wp_buffer_printf(&list, "%s\"%s\"", i > 0 ? ", " : "", labels[order[i].index]);
    const char *closest = wp_arena_take(arena, &list);
    WP_TRY(wp_arena_status(arena, err));
    return wp_fail(err, WP_ERR_EMPTY, "no kernel named \"%.300s\"%s; the %s %s", typed,
                   has_lost_dollar(trace, typed) ? " (" WP_DOLLAR_ADVICE ")" : "",
                   count == 1 ? "only one is" : "closest are", closest);
}

static wp_status check_names(const struct wp_profile *trace, const wp_strings *typed,
                             struct wp_arena *arena, struct wp_error *err)
{
    for (size_t i = 0; i < typed->count; i++) {
        struct wp_selection ignored;
        wp_status status = wp_select(
            trace, &(struct wp_filter){.kernels = {&typed->items[i], 1, 1}}, arena, &ignored, err);
        if (status == WP_ERR_EMPTY && !wp_span_is_digits(wp_span_of(typed->items[i])))
            return fail_name(trace, typed->items[i], arena, err);
        WP_TRY(status);
    }
    return WP_OK;
}

/*
 * Finds the id that dispatches have for a --device, which counts the GPUs from 0. The id is WP_NONE
 * if the trace does not tell.
 */
static wp_status find_gpu(const struct wp_profile *trace, uint32_t device, struct wp_arena *arena,
                          uint32_t *gpu, struct wp_error *err)
{
    *gpu = WP_NONE;
    /* waveprof's own tracers record that very number, and know of no hidden GPU. */
    if (wp_is_own_trace(trace)) {
        for (size_t queue = 0; queue < trace->queues.keys.count; queue++)
            *gpu = wp_queue_at(trace, queue)->gpu == device ? device : *gpu;
        return *gpu != WP_NONE
                   ? WP_OK
                   : wp_fail(err, WP_ERR_EMPTY,
                             "--device %u selects nothing: the program used others, such as %u",
                             device, wp_queue_of(trace, 0)->gpu);
    }
    if (trace->gpus_of_host == 0)
        return WP_OK;
    if (device >= trace->gpus_of_host)
        return wp_fail(err, WP_ERR_EMPTY, "--device %u selects nothing: the GPUs are 0 to %u",
                       device, trace->gpus_of_host - 1);
    struct wp_buffer used = {0};
    for (uint32_t g = 0; g < trace->gpus_of_host; g++) {
        bool is_used = false;
        for (size_t queue = 0; queue < trace->queues.keys.count; queue++)
            is_used |= wp_queue_at(trace, queue)->gpu == trace->gpu_ids[g];
        if (is_used)
            wp_buffer_printf(&used, "%s%u", used.size > 0 ? ", " : "", g);
        *gpu = is_used && g == device ? trace->gpu_ids[g] : *gpu;
    }
    const char *list = wp_arena_take(arena, &used);
    WP_TRY(wp_arena_status(arena, err));
    /* If no GPU seems to be used, the dispatches' ids fit no agent, and tell nothing. */
    if (*gpu != WP_NONE || !list[0])
        return WP_OK;
    return wp_fail(err, WP_ERR_EMPTY,
                   "--device %u selects nothing: the program's kernels ran on %s", device, list);
}

wp_status wp_select_wanted(const struct wp_profile *trace,
                           const struct wp_counter_request *counter_request, struct wp_arena *arena,
                           struct wp_selection *selection, struct wp_error *err)
{
    struct wp_filter filter = {.kernels = counter_request->kernels,
                               .kernel_patterns = counter_request->kernel_patterns,
                               .dispatch_ids = counter_request->dispatches};
    uint32_t gpu = WP_NONE;
    WP_TRY(check_names(trace, &counter_request->kernels, arena, err));
    if (!isnan(counter_request->device))
        WP_TRY(find_gpu(trace, (uint32_t)counter_request->device, arena, &gpu, err));
    const char *id = wp_arena_format(arena, "%u", gpu);
    WP_TRY(wp_arena_status(arena, err));
    filter.gpus = (wp_strings){&id, gpu == WP_NONE ? 0 : 1, 1};
    return wp_select(trace, &filter, arena, selection, err);
}
