#include "collect/collectors/collector.h"

#include "gpu/target_facts.h"

unsigned wp_requirements_of(const struct wp_installation *installation)
{
    const struct wp_collector *collector = installation->collector;
    return collector ? collector->requirements : WP_REQUIRES_AMD_GPU | WP_REQUIRES_ROCM;
}

bool wp_collector_offers(const struct wp_installation *installation, const char *option)
{
    const char *certain = installation->collector->certain_option;
    return wp_help_lists(installation, option) ||
           (certain && !wp_help_lists(installation, certain));
}

void wp_pass_on_offered(struct wp_invocation *invocation, const struct wp_run_spec *spec,
                        const char *options)
{
    struct wp_span rest = wp_span_of(options);
    for (struct wp_span word; wp_span_next_word(&rest, " ", &word);) {
        const char *option = wp_arena_text(invocation->arena, word);
        if (wp_collector_offers(spec->installation, option))
            WP_PASS_ON(invocation, option);
    }
}

const char *wp_rocprofv3_option_in(const struct wp_tracing *tracing)
{
    if (tracing->has_kokkos)
        return "--kokkos-trace";
    if (tracing->has_selected_regions)
        return "--selected-regions";
    return tracing->pc_method ? "PC sampling" : NULL;
}

wp_strings wp_typed_options(const struct wp_tracing *tracing, bool for_thread_trace,
                            struct wp_arena *arena)
{
    wp_strings options = {0};
    bool is_for_thread_trace = false;
    for (size_t i = 0; i < tracing->others.count; i++) {
        const char *word = tracing->others.items[i];
        struct wp_span name = {word, strcspn(word, "=")};
        if (word[0] == '-')
            is_for_thread_trace = wp_starts_with(word, "--att-") ||
                                  wp_words_have("--att --advanced-thread-trace", name);
        if (is_for_thread_trace == for_thread_trace)
            (void)WP_ARENA_PUSH(arena, &options, word);
    }
    return options;
}

wp_status wp_check_thread_tracer(const struct wp_installation *installation,
                                 const struct wp_tracing *tracing, struct wp_arena *arena,
                                 struct wp_error *err)
{
    if (installation->collector->check_thread_trace)
        return installation->collector->check_thread_trace(installation, tracing, arena, err);
    return wp_fail(err, WP_ERR_USAGE,
                   "--thread-trace needs rocprofv3 of ROCm 7.0 or later, and the collector is %s; "
                   "`waveprof inspect APP` reads the code without a trace",
                   installation->name);
}

wp_status wp_check_traced_target(const char *target, struct wp_error *err)
{
    if (!target[0] || wp_target_has_trait(wp_span_of(target), WP_HAS_THREAD_TRACE))
        return WP_OK;
    return wp_fail(
        err, WP_ERR_USAGE,
        "--thread-trace needs rocprofv3 on an MI200, a Radeon of RDNA or a later GPU, and "
        "this is %.40s; `waveprof inspect APP` reads the code without a trace",
        target);
}
