#include "analysis/audit/audit.h"

#include <math.h>

#include "analysis/thresholds.h"

enum {
    DISPATCHES_FOR_A_THREAD = 20000
};

static const struct {
    const char *why_no_verdict, *mark;
} DOUBTS[] = {
    [WP_NO_DOUBT] = {NULL, NULL},
    [WP_DOUBT_NOT_COUNTED] = {"not counted",
                              "doubtful: some counters of these dispatches did not count"},
    [WP_DOUBT_OTHER_GPU] = {"other GPU", "doubtful: it ran on another model of GPU"},
    [WP_DOUBT_IMPLAUSIBLE] = {"implausible", "doubtful: its counters failed the audit"},
    [WP_DOUBT_OUTLIERS] = {"outliers", "doubtful: its counters failed the audit"},
    [WP_DOUBT_FEW_CYCLES] = {"implausible", "doubtful: its cycles are far too few for its time"},
    [WP_DOUBT_DEAD_COUNTER] = {NULL, "doubtful: some counters of these dispatches did not count"},
    [WP_DOUBT_FALSE_CYCLES] = {NULL, "doubtful: its cycles are far more than its time holds"},
    [WP_DOUBT_OF_SOME] = {NULL, "doubtful: it includes dispatches whose counters are out of line"},
};

const char *wp_doubt_mark(enum wp_doubt doubt)
{
    return DOUBTS[doubt].mark;
}

const char *wp_why_no_verdict(enum wp_doubt doubt)
{
    return DOUBTS[doubt].why_no_verdict;
}

wp_status wp_audit_counters(const struct wp_catalogue *formulas, enum wp_input_set inputs,
                            struct wp_intern *counters, struct wp_error *err)
{
    WP_TRY(wp_input_counters(formulas, inputs, counters, err));
    WP_TRY(wp_checked_counters(&formulas->checks, counters, err));
    return wp_compared_counters(counters, err);
}

enum wp_doubt wp_doubt_on(const struct wp_value_marks *marks, wp_basis basis)
{
    for (enum wp_doubt doubt = 0; basis & WP_ON_COUNTERS && doubt < WP_DOUBTS; doubt++)
        if (marks->doubted[doubt] & basis)
            return doubt;
    return WP_NO_DOUBT;
}

struct wp_value_marks wp_screening_marks(const struct wp_screening *screening,
                                         const struct wp_selection *part)
{
    struct wp_dead_counters dead = wp_dead_counters(&screening->zeros, part);
    struct wp_value_marks marks = {
        .doubted[WP_DOUBT_NOT_COUNTED] = dead.is_vital ? WP_ON_COUNTERS : 0,
        .doubted[WP_DOUBT_DEAD_COUNTER] = dead.in_many | screening->zeros.of_blocks,
        .counted_nothing = dead.counted_nothing};
    /* Where the dispatch as a whole is in doubt, no one counter is known to be the false one. */
    marks.uncounted = dead.is_vital && !dead.counted_nothing ? 0 : dead.in_all;
    for (size_t i = 0; screening->outliers && i < part->count; i++) {
        if (screening->outliers[wp_selected(part, i)].counter) {
            marks.doubted[WP_DOUBT_OUTLIERS] = WP_ON_COUNTERS;
            break;
        }
    }
    for (size_t i = 0; part->profile->is_other_queue && i < part->count; i++)
        if (wp_is_on_other_gpu(part->profile, wp_selected(part, i)))
            marks.doubted[WP_DOUBT_OTHER_GPU] = WP_ON_COUNTERS;
    return marks;
}

/* One kernel that is being audited. */
struct subject {
    const struct wp_device *device;
    const struct wp_screening *screening;
    const wp_basis *bases;           /* of the inputs */
    const struct wp_selection *part; /* its selected dispatches */
    struct wp_selection sound;       /* those of them that its inputs are over */
    struct wp_kernel_audit *kernel;
    struct wp_launch_faults *faults;
    struct wp_rule_inputs *inputs;
};

/* Empties the inputs that have a trait. An input that is NaN makes every comparison false, and so
 * silences the rules that use it. */
static void distrust(struct wp_rule_inputs *inputs, enum wp_input_trait trait)
{
    for (enum wp_rule_input i = 0; i < WP_RULE_INPUTS; i++)
        if (wp_input_has(i, trait))
            inputs->of[i] = NAN;
}

static void distrust_all(struct wp_rule_inputs *inputs)
{
    for (size_t i = 0; i < WP_RULE_INPUTS; i++)
        inputs->of[i] = NAN;
}

static void distrust_basis(const struct subject *subject, wp_basis basis)
{
    for (size_t i = 0; i < WP_RULE_INPUTS; i++)
        if (subject->bases[i] & basis)
            subject->inputs->of[i] = NAN;
}

static void check_dead(const struct subject *subject)
{
    struct wp_kernel_audit *kernel = subject->kernel;
    struct wp_rule_inputs *inputs = subject->inputs;
    struct wp_dead_counters kept = wp_dead_counters(&subject->screening->zeros, &subject->sound);
    kernel->dead = wp_dead_counters(&subject->screening->zeros, subject->part);
    kernel->are_dead_left_out = kept.dead == 0;
    distrust_basis(subject, kept.in_many | subject->screening->zeros.of_blocks);
    if (!kept.is_vital)
        return;
    for (size_t i = 0; i < WP_RULE_INPUTS; i++)
        if (inputs->of[i] == 0)
            inputs->of[i] = NAN;
    if (kept.dead < kept.counted)
        distrust(inputs, WP_IS_RATE);
}

static double strangeness(struct wp_outlier outlier)
{
    return outlier.counter ? fabs(log((double)outlier.factor)) : 0;
}

static void check_outliers(const struct subject *subject)
{
    const struct wp_outlier *outliers = subject->screening->outliers;
    const struct wp_selection *part = subject->part;
    struct wp_launch_faults *faults = subject->faults;
    double most = 0;
    for (size_t i = 0; outliers && i < part->count; i++) {
        struct wp_outlier outlier = outliers[part->dispatches[i]];
        faults->outliers.count += outlier.counter ? 1 : 0;
        double own = strangeness(outlier);
        if (own > most) {
            most = own;
            faults->outliers.worst = outlier;
            faults->outliers.worst_id = part->profile->dispatches.id[part->dispatches[i]];
        }
    }
    faults->outliers.dispatch_count = part->count;
    faults->outliers.are_left_out = !subject->kernel->marks.doubted[WP_DOUBT_OUTLIERS];
    if (!faults->outliers.are_left_out)
        distrust_all(subject->inputs);
}

static double mean_duration_ns(const struct wp_selection *part)
{
    double sum_ns = 0;
    double count = 0;
    for (size_t i = 0; i < part->count; i++) {
        double duration_ns = part->profile->dispatches.duration_ns[part->dispatches[i]];
        sum_ns += isnan(duration_ns) ? 0 : duration_ns;
        count += isnan(duration_ns) ? 0 : 1;
    }
    return sum_ns / count;
}

/* Too many cycles come from counting that outlasts the kernel. With too few, the time may as well
 * be the false one. */
static void check_clock(const struct subject *subject)
{
    struct wp_kernel_audit *kernel = subject->kernel;
    kernel->clock_mhz = subject->inputs->of[WP_CLOCK_MHZ];
    kernel->top_clock_share =
        kernel->clock_mhz / subject->device->profile->system.constants[WP_MAX_SCLK].value;
    if (kernel->top_clock_share > WP_LIMIT(FALSE_CLOCK))
        kernel->marks.doubted[WP_DOUBT_FALSE_CYCLES] = WP_ON_CYCLES;
    if (kernel->top_clock_share < WP_SHARE(UNDER_CLOCK) &&
        mean_duration_ns(&subject->sound) >= WP_NS(SHORT_KERNEL)) {
        kernel->marks.doubted[WP_DOUBT_FEW_CYCLES] = WP_ON_CYCLES | WP_ON_TIME;
        distrust_basis(subject, WP_ON_CYCLES | WP_ON_TIME);
    }
}

static void check_peaks(const struct wp_device *device, struct wp_kernel_audit *kernel,
                        struct wp_rule_inputs *inputs)
{
    const struct wp_system_constant *constants = device->profile->system.constants;
    const struct wp_core *core = device->core;
    double *of = inputs->of;
    /* RDNA, and CDNA from its third generation on, have dual issue. */
    bool is_recent = core && (core->wave_size == 32 || !isnan(core->rates[WP_MATRIX_FP8]));
    double traffic = (of[WP_READ_GBS] + fmax(of[WP_WRITE_GBS], 0)) / constants[WP_HBM_BW].value;
    if (traffic >
        WP_SHARE(OVER_PEAK) * (device->has_infinity_cache ? WP_LIMIT(CACHED_OVER_MEMORY) : 1)) {
        kernel->marks.doubted[WP_DOUBT_IMPLAUSIBLE] = WP_ON_COUNTERS;
        kernel->over_peak[WP_MEMORY_USE] = traffic;
        distrust(inputs, WP_IS_OF_TRAFFIC);
    }
    for (size_t r = 0; r < WP_UTILIZATIONS; r++) {
        double issues = r == WP_VALU_USE && is_recent ? 2 : 1;
        if (r == WP_MEMORY_USE || !(of[r] > WP_SHARE(OVER_PEAK) * issues))
            continue;
        kernel->marks.doubted[WP_DOUBT_IMPLAUSIBLE] = WP_ON_COUNTERS;
        kernel->over_peak[r] = of[r];
        of[r] = NAN;
    }
}

static wp_status audit_kernel(struct subject *subject, struct wp_arena *scratch,
                              struct wp_error *err)
{
    struct wp_kernel_audit *kernel = subject->kernel;
    WP_TRY(wp_sound_part(subject->screening, subject->part, scratch, &subject->sound, err));
    kernel->marks = wp_screening_marks(subject->screening, &subject->sound);
    if (kernel->marks.doubted[WP_DOUBT_OTHER_GPU]) {
        kernel->doubt = WP_DOUBT_OTHER_GPU;
        return WP_OK;
    }
    check_dead(subject);
    check_outliers(subject);
    check_clock(subject);
    check_peaks(subject->device, kernel, subject->inputs);
    if (subject->faults->waves.is_found) {
        kernel->marks.doubted[WP_DOUBT_IMPLAUSIBLE] = WP_ON_COUNTERS;
        distrust(subject->inputs, WP_IS_OF_WAVES);
    }
    kernel->doubt = wp_doubt_on(&kernel->marks, ~(wp_basis)0);
    return WP_OK;
}

/* What the audits of all kernels share. Each changes only what is its own kernel's. */
struct kernel_job {
    const struct wp_device *device;
    const struct wp_audit *audit;
    const struct wp_wrong_waves *waves;
    wp_basis bases[WP_RULE_INPUTS];
    struct wp_groups groups;
};

static wp_status audit_group(void *user_data, size_t worker, size_t group, struct wp_error *err)
{
    const struct kernel_job *job = user_data;
    const struct wp_audit *audit = job->audit;
    const struct wp_selection *part = &job->groups.parts[group];
    uint32_t k = wp_launch_config_of(part->profile, part->dispatches[0])->kernel;
    struct subject subject = {.device = job->device,
                              .screening = &audit->screening,
                              .bases = job->bases,
                              .part = part,
                              .kernel = &audit->kernels[k],
                              .faults = &audit->launches[k],
                              .inputs = &audit->inputs[k]};
    (void)worker;
    subject.faults->waves = job->waves[k];
    subject.kernel->has_counters = wp_any_has_counters(part);
    struct wp_arena scratch = {0};
    wp_status status = subject.kernel->has_counters ? audit_kernel(&subject, &scratch, err) : WP_OK;
    wp_arena_free(&scratch);
    return status;
}

static wp_status audit_kernels(const struct wp_selection *selection,
                               const struct wp_audit_options *options, struct wp_arena *scratch,
                               struct wp_audit *audit, struct wp_error *err)
{
    size_t kernel_count = selection->profile->kernels.keys.count;
    const struct wp_device *device = options->device;
    struct wp_wrong_waves *waves = WP_NEW(scratch, struct wp_wrong_waves, kernel_count);
    WP_TRY_ALLOC(waves, err);
    struct kernel_job job = {.device = device, .audit = audit, .waves = waves};
    struct wp_selection sound;
    WP_TRY(wp_sound_part(&audit->screening, selection, scratch, &sound, err));
    WP_TRY(wp_compute_inputs(&sound, device, options->formulas, options->inputs, options->cpu,
                             audit->inputs, job.bases, err));
    WP_TRY(wp_find_wrong_waves(&sound, device, options->cpu, waves, err));
    size_t threads = WP_MIN(options->cpu.threads, selection->count / DISPATCHES_FOR_A_THREAD + 1);
    WP_TRY(wp_group_on_threads(selection, WP_BY_KERNEL, threads, scratch, &job.groups, err));
    WP_TRY(wp_parallel_for(threads, job.groups.count, audit_group, &job, err));
    for (size_t k = 0; k < kernel_count; k++)
        audit->has_doubts |= audit->kernels[k].doubt != WP_NO_DOUBT;
    return WP_OK;
}

static bool has_work(const struct wp_selection *selection, const struct wp_audit_options *options)
{
    return selection->profile->passes.count > 0 && !options->device->is_foreign &&
           selection->count > 0;
}

wp_status wp_begin_audit(const struct wp_selection *selection,
                         const struct wp_audit_options *options, struct wp_arena *arena,
                         struct wp_audit *audit, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    size_t kernel_count = profile->kernels.keys.count;
    *audit = (struct wp_audit){.profile = profile,
                               .kernels = WP_NEW(arena, struct wp_kernel_audit, kernel_count),
                               .launches = WP_NEW(arena, struct wp_launch_faults, kernel_count),
                               .inputs = WP_NEW(arena, struct wp_rule_inputs, kernel_count)};
    WP_TRY_ALLOC(audit->kernels && audit->launches && audit->inputs, err);
    for (size_t k = 0; k < kernel_count; k++)
        distrust_all(&audit->inputs[k]);
    if (!has_work(selection, options))
        return WP_OK;
    return wp_screen(options->device, &options->formulas->checks, options->cpu, arena,
                     &audit->screening, err);
}

wp_status wp_finish_audit(const struct wp_selection *selection,
                          const struct wp_audit_options *options, struct wp_audit *audit,
                          struct wp_error *err)
{
    if (!has_work(selection, options))
        return WP_OK;
    struct wp_arena scratch = {0};
    wp_status status = audit_kernels(selection, options, &scratch, audit, err);
    wp_arena_free(&scratch);
    return status;
}

wp_status wp_audit(const struct wp_selection *selection, const struct wp_audit_options *options,
                   struct wp_arena *arena, struct wp_audit *audit, struct wp_error *err)
{
    WP_TRY(wp_begin_audit(selection, options, arena, audit, err));
    return wp_finish_audit(selection, options, audit, err);
}
