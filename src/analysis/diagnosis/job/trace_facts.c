#include "analysis/diagnosis/job/trace_facts.h"

/* Launches at the edges of a recording lack their kernels as a matter of course. */
static bool has_lost_kernels(const struct wp_activity *activity)
{
    int64_t first_ns = INT64_MAX;
    bool lacks_work = false;
    int64_t last_ns = INT64_MIN;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        lacks_work |= call->is_missing_work;
        if (call->has_work) {
            first_ns = WP_MIN(first_ns, call->start_ns);
            last_ns = WP_MAX(last_ns, call->start_ns);
        }
    }
    for (size_t i = 0; lacks_work && i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (call->is_missing_work && call->start_ns > first_ns && call->start_ns < last_ns)
            return true;
    }
    return false;
}

struct wp_trace_facts wp_trace_facts_of(const struct wp_profile *profile)
{
    const struct wp_activity *activity = &profile->activity;
    struct wp_trace_facts facts = {.has_calls = activity->calls.count > 0,
                                   .lacks_copy_sizes = activity->copies.count > 0 &&
                                                       activity->copies.items->bytes == WP_NO_BYTES,
                                   .has_lost_kernels = has_lost_kernels(activity)};
    for (size_t n = 0; n < activity->names.keys.count; n++) {
        const char *name = wp_intern_text(&activity->names, n);
        facts.has_ddp |= wp_starts_with(name, "DistributedDataParallel") ||
                         wp_starts_with(name, "torch.distributed.ddp");
        facts.has_fsdp |=
            wp_starts_with(name, "FullyShardedDataParallel") || wp_starts_with(name, "FSDP::");
    }
    return facts;
}

void wp_add_trace_facts(struct wp_trace_facts *sum, struct wp_trace_facts own)
{
    sum->has_calls |= own.has_calls;
    sum->lacks_copy_sizes |= own.lacks_copy_sizes;
    sum->has_lost_kernels |= own.has_lost_kernels;
    sum->has_ddp |= own.has_ddp;
    sum->has_fsdp |= own.has_fsdp;
}

void wp_carry_trace_facts(struct wp_digest_stream *stream, struct wp_trace_facts *facts)
{
    wp_carry_bool(stream, &facts->has_calls);
    wp_carry_bool(stream, &facts->lacks_copy_sizes);
    wp_carry_bool(stream, &facts->has_lost_kernels);
    wp_carry_bool(stream, &facts->has_ddp);
    wp_carry_bool(stream, &facts->has_fsdp);
}
