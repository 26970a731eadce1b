/* Evaluates data/roofline.txt for each kernel or dispatch, and sets aside what was not counted. */
#include "analysis/roofline/roofline.h"

#include <math.h>

#include "analysis/audit/marks.h"

/* These are the ids of the panel and the tables in data/roofline.txt. */
static const char *const PANEL = "1001";
static const char *const RATES = "1001.1";
static const char *const PEAKS = "1001.2";

static const char READS_ALONE[] = "its memory traffic is the reads alone: writes were not counted";

/* Instructions are taken to be slow ones if they have this many cycles each. */
static const double SLOW_CYCLES = 1.25;
/* A matrix instruction of gfx908 takes 8 to 64 cycles, where a vector instruction takes 4. */
static const double QUICKEST_MATRIX = 2, SLOWEST_MATRIX = 16;

struct roofline_job {
    const struct wp_selection *selection;
    const struct wp_roofline_options *options;
    struct wp_arena *arena;
    struct wp_roofline *roofline;
    const struct wp_missing *unmeasurable, *no_hbm_counters;
};

wp_status wp_roofline_counters(const struct wp_catalogue *formulas, struct wp_intern *counters,
                               struct wp_error *err)
{
    return wp_choice_counters(&(struct wp_choice){formulas, &PANEL, .count = 1}, counters, err);
}

static wp_status evaluate(const struct roofline_job *job, const struct wp_selection *part,
                          const char *id, struct wp_arena *arena,
                          const struct wp_table_values **table, struct wp_error *err)
{
    struct wp_metric_options options = {.cpu = job->options->cpu};
    struct wp_tables tables;
    options.cpu.threads = part->count > 1 ? options.cpu.threads : 1;
    WP_TRY(wp_audited_values(job->options->audit, part,
                             &(struct wp_choice){job->options->formulas, &id, .count = 1}, &options,
                             arena, &tables, err));
    *table = tables.count > 0 ? tables.items : NULL;
    return WP_OK;
}

/*
 * Copies a reason into the arena, since its table may live in a scratch arena. Of a list of
 * counters it keeps only the first, which is enough to tell what was left out.
 */
static const struct wp_missing *brief_reason(struct wp_arena *arena, const struct wp_missing *why)
{
    if (!why->detail)
        return why;
    const char *detail = why->detail;
    if (why->input_count > 1)
        detail = wp_arena_format(arena, "%.*s and others", WP_SPAN_ARGS(why->first_input));
    return wp_missing_with(arena, why->reason, wp_span_of(detail));
}

/* Returns the audit's doubt as the reason why there is no value. */
static const struct wp_missing *doubted(struct wp_arena *arena, const char *doubt)
{
    return wp_missing_with(arena, WP_MISSING_DOUBTED, wp_span_of(doubt));
}

static double take_rate(struct roofline_job *job, const struct wp_table_values *table,
                        size_t member, const char *name, struct wp_roofline_entry *entry,
                        const struct wp_missing **why_empty)
{
    const struct wp_value *values = wp_values_named(table, name);
    double rate = values ? values[member].of[WP_STAT_AVERAGE] : NAN;
    entry->is_estimate |= values && values[member].is_estimate;
    if (values && !isnan(rate) && !entry->doubt)
        entry->doubt = values[member].doubt;
    if (isnan(rate) && !*why_empty)
        *why_empty = values && values[member].why_empty
                         ? brief_reason(job->arena, values[member].why_empty)
                         : job->unmeasurable;
    /* A difference of counters from two runs can fall below 0. */
    return rate < 0 ? 0 : rate;
}

/* Does as take_rate, but a rate in doubt is none, and so casts no doubt on the others. */
static double take_sound_rate(struct roofline_job *job, const struct wp_table_values *table,
                              size_t member, const char *name, struct wp_roofline_entry *entry,
                              const struct wp_missing **why_empty)
{
    const struct wp_value *values = wp_values_named(table, name);
    if (!values || !values[member].doubt || isnan(values[member].of[WP_STAT_AVERAGE]))
        return take_rate(job, table, member, name, entry, why_empty);
    *why_empty = doubted(job->arena, values[member].doubt);
    return NAN;
}

/* Gives the lanes of vector instructions, or of their cycles where those tell more. */
static double take_lanes(struct roofline_job *job, const struct wp_table_values *table,
                         size_t member, struct wp_roofline_entry *entry,
                         const struct wp_missing **why_empty)
{
    const struct wp_missing *unused = NULL;
    double lanes = take_sound_rate(job, table, member, "VALU", entry, why_empty);
    double cycles = take_sound_rate(job, table, member, "VALU cycles", entry, &unused);
    double matrix = take_sound_rate(job, table, member, "matrix instructions", entry, &unused);
    double matrix_percent = 100 * matrix / job->roofline->roofs[WP_ROOF_VALU].value;
    entry->least_matrix_percent = QUICKEST_MATRIX * matrix_percent;
    entry->most_matrix_percent = SLOWEST_MATRIX * matrix_percent;
    entry->basis = WP_BY_INSTRUCTIONS;
    bool is_uncollected = wp_missing_has(*why_empty, WP_IS_UNCOLLECTED);
    if (!(cycles > SLOW_CYCLES * lanes || (is_uncollected && cycles > 0)))
        return lanes;
    entry->basis = WP_BY_CYCLES;
    *why_empty = NULL;
    return cycles;
}

static double take_roof_rate(struct roofline_job *job, const struct wp_table_values *table,
                             size_t member, size_t roof, struct wp_roofline_entry *entry,
                             const struct wp_missing **why_empty)
{
    if (!job->roofline->is_of_instructions || roof == WP_ROOF_HBM)
        return take_rate(job, table, member, wp_roof_name(roof), entry, why_empty);
    if (roof == WP_ROOF_VALU)
        return take_lanes(job, table, member, entry, why_empty);
    return take_sound_rate(job, table, member, wp_roof_name(roof), entry, why_empty);
}

/* As for the verdict, reads alone stand for the traffic where writes were not counted. */
static double take_writes(struct roofline_job *job, const struct wp_table_values *table,
                          size_t member, struct wp_roofline_entry *entry)
{
    const struct wp_missing *why_empty = NULL;
    double rate = take_rate(job, table, member, "HBM writes", entry, &why_empty);
    if (why_empty && !entry->doubt)
        entry->doubt = READS_ALONE;
    return why_empty ? 0 : rate;
}

/* Sets the verdict. Returns why the zeros of the entry mean nothing, or NULL. */
static const struct wp_missing *judge_counters(struct roofline_job *job,
                                               const struct wp_selection *part,
                                               struct wp_roofline_entry *entry)
{
    entry->verdict = job->roofline->is_by_dispatch ? WP_VERDICT_UNDETERMINED
                                                   : job->options->verdicts[entry->kernel].kind;
    if (!job->roofline->is_by_dispatch)
        entry->why_no_verdict = job->options->verdicts[entry->kernel].why_none;
    const struct wp_audit *audit = job->options->audit;
    struct wp_dead_counters dead = wp_dead_counters(&audit->screening.zeros, part);
    if (!dead.is_vital || (part->count > 1 && audit->kernels[entry->kernel].are_dead_left_out))
        return NULL;
    entry->doubt = wp_doubt_mark(WP_DOUBT_NOT_COUNTED);
    const char *counter = wp_arena_format(job->arena, "%.60s", dead.counter);
    return wp_missing_with(job->arena, WP_MISSING_DEAD_COUNTER, wp_span_of(counter));
}

static void fill_entry(struct roofline_job *job, const struct wp_selection *part,
                       const struct wp_table_values *table, size_t member,
                       struct wp_roofline_entry *entry)
{
    double rates[WP_ROOFS];
    const struct wp_missing *why_empty[WP_ROOFS] = {0};
    const struct wp_missing *cause = NULL;
    if (!wp_any_has_counters(part))
        cause = wp_missing(WP_MISSING_COUNTERS);
    else if (!(entry->time_ns > 0))
        cause = wp_missing(WP_MISSING_TIMESTAMPS);
    const struct wp_missing *uncounted = judge_counters(job, part, entry);
    for (size_t r = 0; r < WP_ROOFS; r++) {
        rates[r] = take_roof_rate(job, table, member, r, entry, &why_empty[r]);
        if (r == WP_ROOF_HBM && !isnan(rates[r]))
            rates[r] += take_writes(job, table, member, entry);
        /* The formula names only the first of its alternatives. */
        if (r == WP_ROOF_HBM && wp_missing_reason(why_empty[r]) == WP_MISSING_INPUTS)
            why_empty[r] = job->no_hbm_counters;
        /* As in table 4.2, the narrowest types count only where the profile has them. */
        if (r == WP_ROOF_MATRIX_FP8 || r == WP_ROOF_MATRIX_F6F4)
            why_empty[r] = NULL;
        if (uncounted && (rates[r] == 0 || wp_missing_has(why_empty[r], WP_IS_UNCOUNTED))) {
            rates[r] = NAN;
            why_empty[r] = uncounted;
        }
        why_empty[r] = why_empty[r] && cause ? cause : why_empty[r];
    }
    wp_place_under_roofs(job->roofline, entry, rates, why_empty);
    /* Memory's traffic is shown even in doubt, but a stand-in for FLOPs gets no point from it. */
    if (job->roofline->is_of_instructions && entry->doubt && entry->doubt != READS_ALONE)
        entry->levels[WP_ROOF_HBM].intensity = NAN;
}

static wp_status make_entries(struct roofline_job *job, size_t candidates, struct wp_error *err)
{
    struct wp_roofline *roofline = job->roofline;
    size_t max_entries = job->options->max_entries;
    roofline->candidates = candidates;
    roofline->count = max_entries > 0 ? WP_MIN(max_entries, candidates) : candidates;
    roofline->entries = WP_NEW(job->arena, struct wp_roofline_entry, roofline->count);
    WP_TRY_ALLOC(roofline->entries, err);
    return WP_OK;
}

static wp_status place_kernels(struct roofline_job *job, const struct wp_kernel_stats *kernels,
                               const struct wp_table_values *rates, struct wp_error *err)
{
    struct wp_roofline *roofline = job->roofline;
    size_t *member_of = WP_NEW(job->arena, size_t, roofline->profile->kernels.keys.count);
    WP_TRY_ALLOC(member_of, err);
    for (size_t m = 0; m < rates->member_count; m++)
        member_of[rates->members[m]] = m + 1;
    /* A kernel that ran only on another model of GPU has no rates, and these are not its roofs. */
    size_t candidates = 0;
    for (size_t i = 0; i < kernels->count; i++)
        candidates += member_of[kernels->rows[i].kernel] > 0 ? 1 : 0;
    WP_TRY(make_entries(job, candidates, err));
    const struct wp_kernel_row *row = kernels->rows;
    for (size_t i = 0; i < roofline->count; i++, row++) {
        while (member_of[row->kernel] == 0)
            row++;
        roofline->entries[i] =
            (struct wp_roofline_entry){.kernel = row->kernel, .time_ns = row->total_ns};
        fill_entry(job, &row->dispatches, rates, member_of[row->kernel] - 1, &roofline->entries[i]);
    }
    return WP_OK;
}

struct timed_dispatch {
    double time_ns;
    uint32_t dispatch;
};

static int by_falling_time(const void *left, const void *right)
{
    const struct timed_dispatch *a = left;
    const struct timed_dispatch *b = right;
    int order = WP_ORDER(fmax(b->time_ns, 0), fmax(a->time_ns, 0));
    return order ? order : WP_ORDER(a->dispatch, b->dispatch);
}

static wp_status place_dispatches(struct roofline_job *job, struct wp_error *err)
{
    const struct wp_selection *selection = job->selection;
    const struct wp_profile *profile = selection->profile;
    struct timed_dispatch *all = WP_NEW(job->arena, struct timed_dispatch, selection->count);
    WP_TRY_ALLOC(all, err);
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        all[i] = (struct timed_dispatch){profile->dispatches.duration_ns[d], (uint32_t)d};
    }
    wp_sort(all, selection->count, sizeof *all, by_falling_time);
    WP_TRY(make_entries(job, selection->count, err));
    for (size_t i = 0; i < job->roofline->count; i++) {
        struct wp_selection one = {profile, &all[i].dispatch, 1, NULL};
        struct wp_roofline_entry *entry = &job->roofline->entries[i];
        struct wp_arena scratch = {0};
        const struct wp_table_values *rates;
        *entry = (struct wp_roofline_entry){
            .kernel = wp_launch_config_of(profile, all[i].dispatch)->kernel,
            .dispatch = all[i].dispatch,
            .time_ns = all[i].time_ns};
        wp_status status = evaluate(job, &one, RATES, &scratch, &rates, err);
        if (status == WP_OK)
            fill_entry(job, &one, rates, 0, entry);
        wp_arena_free(&scratch);
        WP_TRY(status);
    }
    return WP_OK;
}

static bool has_any_rate(const struct wp_table_values *rates)
{
    for (size_t m = 0; rates && m < rates->metric_count; m++)
        for (size_t k = 0; k < rates->member_count; k++)
            if (!isnan(rates->metrics[m].values[k].of[WP_STAT_AVERAGE]) ||
                wp_missing_has(rates->metrics[m].values[k].why_empty, WP_IS_UNCOUNTED))
                return true;
    return false;
}

static wp_status fail_uncounted(const struct wp_selection *selection, const char *state,
                                struct wp_error *err)
{
    return wp_fail(err, WP_ERR_UNAVAILABLE,
                   "a roofline needs timed kernels with counters of arithmetic and of memory "
                   "traffic, and %s has %s. `waveprof profile %s-- APP` collects them",
                   selection->profile->path, state,
                   wp_any_has_counters(selection) ? ""
                                                  : wp_options_for_uncounted(selection->profile));
}

wp_status wp_check_roofline_counters(const struct wp_selection *selection,
                                     const struct wp_device *device, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    if (device->is_foreign)
        return wp_fail(err, WP_ERR_UNAVAILABLE,
                       "%s is from %s, and the roofline needs AMD's counters. `waveprof "
                       "profile -- APP` collects them on an AMD GPU",
                       profile->path,
                       device->api == WP_API_CUDA ? "an NVIDIA GPU"
                                                  : "a device that is no AMD GPU");
    if (!wp_any_has_counters(selection))
        return fail_uncounted(
            selection, profile->passes.count > 0 ? "none for these dispatches" : "no counters",
            err);
    return WP_OK;
}

wp_status wp_roofline(const struct wp_selection *selection, const struct wp_kernel_stats *kernels,
                      const struct wp_roofline_options *options, struct wp_arena *arena,
                      struct wp_roofline *roofline, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    struct roofline_job job = {
        .selection = selection, .options = options, .arena = arena, .roofline = roofline};
    *roofline = (struct wp_roofline){
        .profile = profile, .device = kernels->device, .is_by_dispatch = options->is_by_dispatch};

    const struct wp_table_values *rates;
    const struct wp_table_values *peaks;
    WP_TRY(evaluate(&job, selection, RATES, arena, &rates, err));
    if (!has_any_rate(rates))
        return fail_uncounted(
            selection, kernels->total_ns > 0 ? "only other counters" : "no usable timestamps", err);
    roofline->is_of_instructions = wp_values_named(rates, wp_roof_name(WP_ROOF_VALU)) != NULL;
    WP_TRY(evaluate(&job, selection, PEAKS, arena, &peaks, err));
    wp_find_roofs(profile, kernels->device, peaks, roofline->roofs);

    job.unmeasurable =
        wp_missing_with(arena, WP_MISSING_ON_GPU, wp_span_of(profile->system.target));
    job.no_hbm_counters =
        wp_missing_with(arena, WP_MISSING_INPUTS,
                        wp_span_of("the L2's requests to memory, or FETCH_SIZE and WRITE_SIZE"));
    WP_TRY(options->is_by_dispatch ? place_dispatches(&job, err)
                                   : place_kernels(&job, kernels, rates, err));
    return wp_arena_status(arena, err);
}
