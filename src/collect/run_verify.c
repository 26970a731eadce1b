#include "collect/run_verify.h"

#include "base/text/short_list.h"
#include "collect/collectors/collector.h"
#include "collect/gpu_choice.h"
#include "model/counters/counter_name.h"

enum {
    MAX_NAMED = 4
};

static bool has_column(const struct wp_profile *profile, struct wp_span name, const char *suffix)
{
    struct wp_counter_key key;
    return wp_intern_find(&profile->counter_keys, wp_counter_key(name, suffix, &key)) != WP_NONE;
}

/* Lists the run's counters that did not arrive, and describes them in `problem`. */
static void find_missing(const struct wp_profile *profile, struct wp_arena *arena,
                         struct wp_run *run, struct wp_buffer *problem)
{
    for (size_t c = 0; c < run->counters.count; c++) {
        struct wp_span name = wp_span_of(run->counters.items[c]);
        bool is_there = wp_span_take_suffix(&name, "[]")
                            ? has_column(profile, name, "[0]")
                            : has_column(profile, name, "") || has_column(profile, name, "_sum");
        if (!is_there)
            (void)WP_ARENA_PUSH(arena, &run->missing, run->counters.items[c]);
    }
    if (run->missing.count == 0)
        return;
    struct wp_short_list list = {.max_shown = MAX_NAMED};
    for (size_t i = 0; i < run->missing.count; i++)
        (void)wp_short_list_add(&list, run->missing.items[i]);
    const char *names = wp_short_list_finish(&list, arena);
    wp_buffer_printf(problem, "the collector did not deliver %s%s", names,
                     run->rotates ? "; a group needs a launch to be counted in" : "");
}

static bool is_all_on_trust(const struct wp_run_spec *spec)
{
    for (size_t c = 0; c < spec->groups->count; c++)
        if (spec->groups->counters[c].event != WP_NONE)
            return false;
    return true;
}

static wp_status fail_run(const struct wp_run_verifier *verifier, struct wp_run *run,
                          const char *problem, const char *advice, struct wp_error *err)
{
    run->state = WP_RUN_FAILED;
    run->problem = problem;
    return wp_fail(err, WP_ERR_EMPTY, "%s/%s: %s. %s", verifier->reader->folder->own, run->name,
                   run->problem, advice);
}

static wp_status plan_again(const struct wp_run_verifier *verifier, struct wp_run *run,
                            struct wp_error *err)
{
    WP_TRY(wp_folder_set_run_aside(verifier->reader->folder, verifier->manifest, run->name, err));
    run->state = WP_RUN_PLANNED;
    run->files.count = run->missing.count = 0;
    run->has_trace_ids = false;
    return WP_OK;
}

/* Fails, and moves a run whose counters must not stand beside the earlier ones. */
static wp_status set_aside(const struct wp_run_verifier *verifier, struct wp_run *run,
                           const char *cause, const char *advice, struct wp_error *err)
{
    WP_TRY(wp_arena_status(verifier->arena, err));
    WP_TRY(plan_again(verifier, run, err));
    return wp_fail(err, WP_ERR_FORMAT, "%s; what %s recorded is set aside in %s/%s%s", cause,
                   run->name, verifier->reader->folder->own, WP_UNFINISHED_DIRECTORY, advice);
}

static wp_status check_gpu(const struct wp_run_verifier *verifier, const struct wp_profile *profile,
                           struct wp_run *run, struct wp_error *err)
{
    const char *other;
    WP_TRY(wp_find_other_gpu(verifier->manifest, verifier->reader->hardware, profile,
                             verifier->arena, &other, err));
    return other ? set_aside(verifier, run, other, "", err) : WP_OK;
}

static bool lists_every_launch(const struct wp_run_spec *spec, const struct wp_run *run)
{
    bool lists_all = spec->installation->collector->lists_every_dispatch;
    for (size_t i = 0; i < run->files.count; i++)
        lists_all |= strstr(run->files.items[i], "kernel_trace") != NULL;
    return lists_all;
}

/*
 * Checks that a pass has counted the launches that it was asked for. If it did the trace's work and
 * counted others, the collector numbers launches that the trace lacks. The pass is then planned
 * again, without the list of numbers.
 */
static wp_status check_subset(const struct wp_run_verifier *verifier,
                              const struct wp_run_spec *spec,
                              const struct wp_invocation *invocation,
                              const struct wp_profile *profile, struct wp_run *run,
                              struct wp_error *err)
{
    bool lists_all = lists_every_launch(spec, run);
    if (!lists_all && spec->tracing->has_selected_regions)
        return set_aside(verifier, run,
                         "the collector traced no launch in the selected regions while it counted, "
                         "so nothing tells which launches the counters are of",
                         ". Leave out --selected-regions, or take --set trace", err);
    size_t missed = 0;
    if (lists_all && invocation->filters_launches && profile->passes.count > 0)
        WP_TRY(wp_count_missed(&verifier->subset->wanted, profile, &missed, err));
    if (missed == 0)
        return WP_OK;
    struct wp_launch_counts own = {0};
    struct wp_buffer difference = {0};
    wp_status status = wp_count_launches(profile, &own, err);
    if (status == WP_OK)
        wp_compare_launches(verifier->traced, &own, true, &difference);
    wp_launch_counts_free(&own);
    bool is_same_work = !wp_arena_take(verifier->arena, &difference)[0];
    WP_TRY(status);
    WP_TRY(wp_arena_status(verifier->arena, err));
    if (!is_same_work)
        return WP_OK;
    wp_tell(verifier->messages, true,
            "%s missed %zu of the %zu chosen launches, as happens where the collector counts on "
            "while the program has paused it. It is made again, and from now on every launch of "
            "the chosen kernels is counted.",
            run->name, missed, verifier->subset->wanted.count);
    verifier->subset->is_misnumbered = true;
    return plan_again(verifier, run, err);
}

static wp_status check_counters(const struct wp_run_verifier *verifier,
                                const struct wp_run_spec *spec,
                                const struct wp_invocation *invocation,
                                const struct wp_profile *profile, struct wp_run *run,
                                struct wp_error *err)
{
    bool has_trace = verifier->traced->counts.count > 0;
    bool lists_all = lists_every_launch(spec, run);
    struct wp_launch_counts own = {0};
    struct wp_buffer text = {0};
    WP_TRY(has_trace
               ? check_gpu(verifier, profile, run, err)
               : wp_learn_gpu(verifier->manifest, verifier->topology, profile,
                              verifier->named_target, verifier->messages, verifier->arena, err));
    if (has_trace)
        WP_TRY(check_subset(verifier, spec, invocation, profile, run, err));
    if (run->state == WP_RUN_PLANNED)
        return WP_OK;
    find_missing(profile, verifier->arena, run, &text);
    wp_status status = has_trace ? wp_count_launches(profile, &own, err) : WP_OK;
    if (has_trace && status == WP_OK &&
        (lists_all || (!invocation->filters_launches && spec->device == WP_NONE)))
        wp_compare_launches(verifier->traced, &own, lists_all || !invocation->filters_kernels,
                            &text);
    /* This spares readers the run's own trace, which beside filtered counters is most of it. */
    run->has_trace_ids = has_trace && lists_all && status == WP_OK &&
                         (invocation->filters_kernels || invocation->filters_launches) &&
                         wp_has_same_ids(verifier->traced, &own);
    const char *contradiction =
        status == WP_OK ? wp_contradicting_duration(verifier->traced, &own, verifier->arena) : NULL;
    if (contradiction)
        wp_buffer_join(&text, "; ", contradiction);
    wp_launch_counts_free(&own);
    const char *problem = wp_arena_take(verifier->arena, &text);
    WP_TRY(status);
    WP_TRY(wp_arena_status(verifier->arena, err));
    if (contradiction && verifier->is_trace_old)
        return set_aside(verifier, run,
                         wp_arena_format(verifier->arena, "cannot resume %s: %s",
                                         verifier->reader->folder->top, contradiction),
                         ". The program or its data has changed; begin anew without --resume", err);
    /* With no trace before this run, the filters are yet to be checked, and may be the cause. */
    bool may_be_filtered = !has_trace && (invocation->filters_kernels || spec->device != WP_NONE);
    if (run->missing.count == run->counters.count && !may_be_filtered &&
        !(is_all_on_trust(spec) && verifier->manifest->runs.count > 2))
        return fail_run(verifier, run, problem,
                        "Its status was 0, but no counter arrived; see its messages above", err);
    run->problem = problem[0] ? problem : NULL;
    if (run->problem && !(may_be_filtered && run->missing.count == run->counters.count))
        wp_tell(verifier->messages, true, "In %s, %s.", run->name, problem);
    return WP_OK;
}

static wp_status check_pc_samples(const struct wp_run_verifier *verifier, struct wp_run *run,
                                  struct wp_error *err)
{
    for (size_t i = 0; i < run->files.count; i++)
        if (strstr(run->files.items[i], "pc_sampling"))
            return WP_OK;
    return fail_run(verifier, run, "no samples arrived",
                    "Try a shorter --pc-sampling-interval, or the other method", err);
}

/* Fails a run that recorded no kernel, unless it is one rank, which may have had nothing to do. */
static wp_status check_nothing(const struct wp_run_verifier *verifier, struct wp_run *run,
                               struct wp_error *err)
{
    if (verifier->manifest->job)
        return WP_OK;
    if (verifier->traced->counts.count > 0)
        return fail_run(verifier, run,
                        "the collector recorded no kernel, though the trace has some",
                        "Its status was 0; see its messages above", err);
    const char *cause = *verifier->silence;
    if (!cause && wp_has_window(&verifier->manifest->window))
        cause = "Either none ran during the recording, or the processes that ran them were killed "
                "or only forked, which loses rocprofv3's data";
    else if (!cause)
        cause = "Either the program launched no kernel, or it ended before the collector could "
                "write, as it does through _exit";
    return fail_run(verifier, run, "no kernel was recorded", cause, err);
}

wp_status wp_verify_run_output(const struct wp_run_verifier *verifier,
                               const struct wp_run_spec *spec,
                               const struct wp_invocation *invocation, struct wp_run *run,
                               const char **device, struct wp_error *err)
{
    if (run->kind == WP_RUN_PC_SAMPLES)
        return check_pc_samples(verifier, run, err);
    struct wp_profile *profile;
    /* The reader goes by the manifest on the disk, where this run is still under way. */
    wp_status status = wp_read_run(verifier->reader, run->name, NULL, &profile, err);
    if (status != WP_OK) {
        run->state = WP_RUN_FAILED;
        return status;
    }
    if (!profile)
        return check_nothing(verifier, run, err);
    const char *damage = wp_damage_of(verifier->reader, profile);
    const char *used = wp_device_of_run(verifier->topology, profile);
    if (!*device && used[0])
        *device = wp_arena_text(verifier->arena, wp_span_of(used));
    if (damage)
        status = fail_run(verifier, run, "a file of the collector's is incomplete", damage, err);
    else if (run->kind == WP_RUN_COUNTERS)
        status = check_counters(verifier, spec, invocation, profile, run, err);
    wp_profile_free(profile);
    return status;
}
