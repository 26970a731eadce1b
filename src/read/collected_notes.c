#include "read/collected_notes.h"

#include <math.h>

#include "base/text/secrets.h"
#include "base/text/shell.h"

enum {
    MAX_NOTES = 3
};

static wp_status add_fact(struct wp_profile *profile, const char *key, const char *value,
                          struct wp_error *err)
{
    return value && value[0] ? wp_system_add_fact(&profile->system, wp_span_of(key),
                                                  wp_span_of(value), &profile->arena, err)
                             : WP_OK;
}

wp_status wp_add_gpu_facts(const struct wp_manifest_fact *facts, size_t count,
                           struct wp_profile *profile, struct wp_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const char *recorded = wp_system_fact(&profile->system, facts[i].key);
        if (wp_words_have("gpu_arch cu_per_gpu", wp_span_of(facts[i].key)) && recorded[0] &&
            strcmp(recorded, facts[i].value) != 0)
            return WP_OK;
    }
    for (size_t i = 0; i < count; i++)
        WP_TRY(add_fact(profile, facts[i].key, facts[i].value, err));
    return WP_OK;
}

/* Adds the manifest's facts about the run and the GPU. */
static wp_status add_facts(const struct wp_manifest *manifest, struct wp_profile *profile,
                           struct wp_error *err)
{
    struct wp_buffer text = {0};
    wp_strings words = wp_mask_words(&manifest->command, &profile->arena);
    wp_add_shell_words(&text, words.items, words.count);
    const char *command = wp_arena_take(&profile->arena, &text);
    WP_TRY(wp_arena_status(&profile->arena, err));
    /* The collector's files have the command of one process, and without its quotes. */
    for (size_t i = 0; command[0] && i < profile->system.facts.count; i++)
        if (strcmp(profile->system.facts.items[i].key, "command") == 0)
            profile->system.facts.items[i].value = command;
    WP_TRY(add_fact(profile, "command", command, err));
    WP_TRY(add_fact(profile, "rocm_version", manifest->rocm_version, err));
    WP_TRY(add_fact(profile, "timestamp", manifest->started, err));
    return wp_add_gpu_facts(manifest->gpu.items, manifest->gpu.count, profile, err);
}

/* What the runs that have been noted add up to. */
struct run_totals {
    struct wp_profile *profile;
    size_t notes, planned;
    bool has_subset, has_trace, has_counters, rotates;
};

static wp_status note_run(struct run_totals *totals, const char *prefix, const struct wp_run *run,
                          struct wp_error *err)
{
    struct wp_profile *profile = totals->profile;
    totals->planned += run->state == WP_RUN_PLANNED ? 1 : 0;
    if (run->state == WP_RUN_PLANNED)
        return WP_OK;
    if (run->kind == WP_RUN_OF_LATER_KIND && totals->notes++ < MAX_NOTES)
        return wp_profile_note(
            profile, err, WP_NOTE_UNREAD_RUN,
            "%sThe run %s is of a kind that this waveprof does not know, and is left out.", prefix,
            run->name);
    totals->has_subset |= run->kind == WP_RUN_COUNTERS && run->subset;
    totals->rotates |= run->rotates;
    totals->has_trace |= run->kind == WP_RUN_TRACE;
    totals->has_counters |= run->kind == WP_RUN_COUNTERS;
    if ((run->state == WP_RUN_DONE && !run->problem) || totals->notes++ >= MAX_NOTES)
        return WP_OK;
    if (run->state == WP_RUN_DONE)
        return wp_profile_note(profile, err, WP_NOTE_RUN_PROBLEM, "%sIn %s, %.600s.", prefix,
                               run->name, run->problem);
    const char *ending = wp_run_ending(run, &profile->arena);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_UNFINISHED_RUN,
                           "%sThe run %s%s%.600s; what it recorded is included.", prefix, ending,
                           run->problem ? ": " : "", run->problem ? run->problem : "");
}

/* Says how many of the dispatches have counters, if only some have. */
static wp_status note_launch_subset(struct wp_profile *profile, struct wp_error *err)
{
    const struct wp_dispatches *all = &profile->dispatches;
    double *kernels_ns = WP_NEW(&profile->arena, double, profile->kernels.keys.count);
    bool *is_counted = WP_NEW(&profile->arena, bool, profile->kernels.keys.count);
    WP_TRY_ALLOC(kernels_ns && is_counted, err);
    size_t counted = 0;
    for (size_t d = 0; d < all->count; d++) {
        uint32_t kernel = wp_launch_config_of(profile, d)->kernel;
        bool has_counters = wp_has_counters(profile, d);
        kernels_ns[kernel] += fmax(all->duration_ns[d], 0);
        is_counted[kernel] |= has_counters;
        counted += has_counters ? 1 : 0;
    }
    double times_ns[2] = {0};
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        times_ns[is_counted[k]] += kernels_ns[k];
    if (counted == all->count || counted == 0)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_SAMPLED,
                           "Counters are of %zu of %zu launches, from kernels with %.0f %% of the "
                           "time. Figures for the other launches are extrapolated, and marked ~.",
                           counted, all->count,
                           100 * times_ns[1] / fmax(times_ns[0] + times_ns[1], 1));
}

static wp_status note_window(const struct wp_window *window, struct wp_profile *profile,
                             struct wp_error *err)
{
    if (!wp_has_window(window))
        return WP_OK;
    struct wp_buffer text = {0};
    if (window->pid > 0)
        wp_buffer_printf(&text, ", attached to process %.0f", window->pid);
    else if (window->delay_seconds > 0)
        wp_buffer_printf(&text, ", from %g s on", window->delay_seconds);
    if (window->duration_seconds > 0)
        wp_buffer_printf(&text, ", for up to %g s", window->duration_seconds);
    const char *details = wp_arena_take(&profile->arena, &text);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(
        profile, err, WP_NOTE_WINDOW, "Only a window of time was recorded%s.%s", details,
        window->ends_program ? " If the program still ran then, waveprof ended it." : "");
}

static wp_status note_missing_ranks(double expected, const struct wp_collected_rank *ranks,
                                    size_t count, struct wp_profile *profile, struct wp_error *err)
{
    uint32_t *numbers = WP_NEW(&profile->arena, uint32_t, count);
    WP_TRY_ALLOC(numbers, err);
    for (size_t r = 0; r < count; r++)
        numbers[r] = ranks[r].number;
    const char *absent =
        wp_absent_ranks(numbers, count, (uint64_t)fmin(expected, WP_NONE), &profile->arena);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_MISSING_RANKS,
                           "Only %zu of the job's %.0f ranks have a directory here; %s.", count,
                           expected, absent);
}

/* Notes ranks that are missing or idle, and processes that the job did not count as ranks. */
static wp_status note_ranks(const struct wp_manifest *top, const struct wp_collected_rank *ranks,
                            size_t count, struct wp_profile *profile, struct wp_error *err)
{
    if (top->rank_count > (double)count && wp_has_rank_directories(top))
        WP_TRY(note_missing_ranks(top->rank_count, ranks, count, profile, err));
    size_t idle = 0;
    uint32_t first = 0;
    for (size_t r = 0, next = 0; r < count; r++) {
        while (next < profile->ranks.count && profile->ranks.items[next].number < ranks[r].number)
            next++;
        if ((next == profile->ranks.count ||
             profile->ranks.items[next].number != ranks[r].number) &&
            idle++ == 0)
            first = ranks[r].number;
    }
    if (idle > 0 && count > 1 && !wp_profile_note_on(profile, WP_NOTE_EMPTY_RANK))
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_EMPTY_RANK,
                               "No kernel was recorded for %zu of %zu ranks (the first is rank "
                               "%u), which are left out.",
                               idle, count, first));
    if (profile->ranks.count + idle <= count || profile->ranks.count < 2)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_CHILD_PROCESSES,
                           "%zu processes ran side by side; each counts as a rank%s.",
                           profile->ranks.count,
                           count > 1 ? ", and children are numbered after the job's own" : "");
}

wp_status wp_describe_collected(const struct wp_collected *collected, struct wp_profile *profile,
                                struct wp_error *err)
{
    const struct wp_manifest *top = &collected->top;
    const struct wp_collected_rank *ranks = collected->ranks.items;
    size_t count = collected->ranks.count;
    struct run_totals totals = {.profile = profile};
    bool are_apart = top->job && wp_has_rank_directories(top);
    WP_TRY(add_facts(&ranks->manifest, profile, err));
    for (size_t r = 0; r < (are_apart ? count : 1); r++) {
        const char *prefix =
            are_apart ? wp_arena_format(&profile->arena, "Rank %u: ", ranks[r].number) : "";
        WP_TRY(wp_arena_status(&profile->arena, err));
        for (size_t i = 0; i < ranks[r].manifest.runs.count; i++)
            WP_TRY(note_run(&totals, prefix, &ranks[r].manifest.runs.items[i], err));
    }
    if (totals.notes > MAX_NOTES)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_MORE_NOTES,
                               "%zu more runs had problems, which " WP_MANIFEST_NAME " lists.",
                               totals.notes - MAX_NOTES));
    if (totals.planned > 0)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_UNFINISHED_PROFILE,
                               "%zu planned run%s not made; the same `waveprof profile` with "
                               "--resume adds %s.",
                               totals.planned, totals.planned == 1 ? " was" : "s were",
                               totals.planned == 1 ? "it" : "them"));
    if (totals.has_counters && !totals.has_trace)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_SINGLE_RUN,
                               "The program ran only once, and counting made its kernels wait for "
                               "each other: there is no clean timeline.%s",
                               totals.rotates ? " Each launch has one group of counters." : ""));
    WP_TRY(note_window(&ranks->manifest.window, profile, err));
    if (totals.has_subset)
        WP_TRY(note_launch_subset(profile, err));
    return note_ranks(top, ranks, count, profile, err);
}
