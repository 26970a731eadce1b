#include "model/activity.h"

#include <stdlib.h>

void wp_activity_free(struct wp_activity *activity)
{
    wp_intern_free(&activity->names);
    wp_intern_free(&activity->frame_names);
    wp_intern_free(&activity->threads);
    wp_intern_free(&activity->range_stacks);
    free(activity->calls.items);
    free(activity->scopes.items);
    free(activity->frames.items);
    free(activity->copies.items);
    free(activity->allocations.items);
    free(activity->memory_events.items);
    free(activity->unrecorded_intervals.items);
    free(activity->call_summaries.items);
    free(activity->copy_summaries.items);
    *activity = (struct wp_activity){0};
}

size_t wp_activity_count(const struct wp_activity *activity)
{
    return activity->calls.count + activity->scopes.count + activity->copies.count +
           activity->allocations.count + activity->call_summaries.count +
           activity->copy_summaries.count;
}

void wp_mark_range_names(const struct wp_activity *activity, bool *is_range)
{
    for (size_t i = 0; i < activity->scopes.count; i++)
        if (activity->scopes.items[i].kind != WP_SCOPE_OPERATOR)
            is_range[activity->scopes.items[i].name] = true;
}

void wp_innermost_names(const struct wp_activity *activity, enum wp_scope_kind kind,
                        uint32_t *names)
{
    for (uint32_t s = 0; s < activity->range_stacks.keys.count; s++) {
        const struct wp_range_stack *stack = wp_range_stack_at(activity, s);
        if (stack->kind == kind)
            names[s] = stack->name;
        else
            names[s] = stack->outer == WP_NONE ? WP_NONE : names[stack->outer];
    }
}

enum wp_call_kind wp_call_kind_of(struct wp_span name)
{
    static const struct {
        const char *part;
        enum wp_call_kind kind;
    } parts[] = {
        {"GraphLaunch", WP_CALL_GRAPH_LAUNCH},
        {"StreamBeginCapture", WP_CALL_BEGIN_CAPTURE},
        {"StreamEndCapture", WP_CALL_END_CAPTURE},
        {"LaunchKernel", WP_CALL_LAUNCH},
        {"LaunchCooperativeKernel", WP_CALL_LAUNCH},
        {"LaunchMultiKernel", WP_CALL_LAUNCH},
        {"LaunchByPtr", WP_CALL_LAUNCH},
        {"Synchronize", WP_CALL_WAIT},
    };
    if (wp_span_starts_with(name, "nccl") || wp_span_starts_with(name, "mscc") ||
        wp_span_starts_with(name, "roc"))
        return WP_CALL_LIBRARY;
    for (size_t i = 0; i < WP_COUNT(parts); i++)
        if (wp_span_has(name, parts[i].part))
            return parts[i].kind;
    return WP_CALL_OTHER;
}

enum wp_copy_kind wp_copy_kind_of(struct wp_span name)
{
    /* The spellings are in lower case, and have nothing between their words. */
    static const struct {
        const char *spellings;
        enum wp_copy_kind kind;
    } kinds[] = {
        {"fillbuffer fillimage memset", WP_COPY_FILL},
        {"hosttodevice htod hosttoarray htoa", WP_COPY_TO_DEVICE},
        {"devicetohost dtoh arraytohost atoh", WP_COPY_TO_HOST},
        {"peertopeer ptop", WP_COPY_PEER},
        {"devicetodevice dtod arraytoarray arraytodevice devicetoarray", WP_COPY_ON_DEVICE},
        {"hosttohost htoh", WP_COPY_ON_HOST},
    };
    char letters[64];
    struct wp_span plain = {letters, 0};
    for (size_t i = 0; i < name.size && plain.size < sizeof letters; i++)
        if (wp_is_word_char(name.data[i]) && name.data[i] != '_')
            letters[plain.size++] = wp_to_lower(name.data[i]);
    for (size_t i = 0; i < WP_COUNT(kinds); i++) {
        struct wp_span rest = wp_span_of(kinds[i].spellings);
        for (struct wp_span word; wp_span_next_word(&rest, " ", &word);)
            if (memmem(plain.data, plain.size, word.data, word.size))
                return kinds[i].kind;
    }
    return WP_COPY_KINDS;
}

enum wp_kernel_kind wp_kernel_kind_of(const char *name)
{
    struct wp_span rest = wp_span_of(name);
    if (!wp_span_take_prefix(&rest, WP_RUNTIME_KERNEL_PREFIX))
        return WP_KERNEL_COMPUTE;
    if (wp_span_starts_with(rest, "copy"))
        return WP_KERNEL_COPY;
    return wp_span_starts_with(rest, "fill") ? WP_KERNEL_FILL : WP_KERNEL_COMPUTE;
}

bool wp_is_named_for_matrices(const char *name)
{
    struct wp_span head = {name, strcspn(name, "(")};
    struct wp_span rest =
        wp_span_of("Cijk_ gemm Gemm matmul mul_mat_q mma attn attention fmha flash_fwd nvjet_");
    for (struct wp_span word; wp_span_next_word(&rest, " ", &word);)
        if (memmem(head.data, head.size, word.data, word.size))
            return true;
    return false;
}
