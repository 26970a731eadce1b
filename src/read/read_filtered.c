#include "read/read_filtered.h"

#include <stdlib.h>

#include "base/text/number.h"
#include "read/known_names.h"
#include "read/narrowing/chosen_ranks.h"
#include "read/narrowing/meshes.h"
#include "read/read.h"
#include "read/roles.h"

/* Reading less than this whole takes a few tens of megabytes, and half the time. */
static const uint64_t LEAST_SIFTED_BYTES = 64 << 20;

enum {
    /* The kernels and copies of one process that are kept only for steps that nobody asks for. */
    MAX_FOR_STEPS = 100000,
    MAX_READINGS = 3 /* after the survey */
};

enum step_fate {
    STEPS_KEPT,
    STEPS_NOT_WANTED,
    STEPS_UNMARKED,
    STEPS_TOO_LONG,
    STEPS_OUT_OF_MEMORY,
};

struct request {
    wp_strings paths;
    struct wp_read_options options;
    struct wp_reading_purpose purpose;
    struct wp_profile **profile;
};

static wp_status read_with(const struct request *request, const struct wp_read_options *options,
                           struct wp_error *err)
{
    wp_profile_free(*request->profile);
    *request->profile = NULL;
    return wp_read_profile(request->paths.items, request->paths.count, options, request->profile,
                           err);
}

/* Samples are matched to dispatches of any time. */
static bool has_samples(const struct wp_profile *profile)
{
    return profile->sampled_run || profile->samples.counts.count > 0 ||
           wp_profile_note_on(profile, WP_NOTE_SAMPLES_UNATTRIBUTED);
}

/* The readings of a job that is large enough to be sifted. */
struct sifted {
    const struct request *request;
    struct wp_sieves sieves;
    struct wp_known_names known;
    wp_step_stretches steps; /* of the last reading */
    enum step_fate fate;
};

static enum wp_name_role role_of_scope(const void *user_data, struct wp_span name)
{
    const struct sifted *sifted = user_data;
    if (wp_known_marker(&sifted->known, name).role != WP_MARKS_PART)
        return WP_NAMES_MARKER;
    return sifted->sieves.keeps_collectives &&
                   (sifted->request->purpose.names_collective(name) ||
                    wp_known_name(&sifted->known, WP_NAME_OF_LAUNCHER, name))
               ? WP_NAMES_COLLECTIVE
               : WP_NAMES_ANYTHING;
}

static enum wp_name_role role_of_kernel(const void *user_data, struct wp_span name)
{
    const struct sifted *sifted = user_data;
    const struct wp_name_pattern *pattern =
        sifted->request->purpose.matches_collectives
            ? wp_known_name(&sifted->known, WP_NAME_OF_KERNEL, name)
            : NULL;
    return pattern && !pattern->is_computation ? WP_NAMES_COLLECTIVE : WP_NAMES_ANYTHING;
}

static bool has_several_gpus(const struct wp_profile *profile)
{
    bool has_several = profile->ranks.count > 1;
    for (size_t q = 1; q < profile->queues.keys.count; q++)
        has_several |= wp_queue_at(profile, q)->gpu != wp_queue_at(profile, 0)->gpu;
    return has_several;
}

static bool has_collectives_to_match(const struct wp_profile *survey,
                                     const struct wp_sieves *sieves)
{
    for (size_t i = 0; i < sieves->list.count; i++)
        if (sieves->list.items[i]->collective_outline.event_count > 0)
            return has_several_gpus(survey);
    return false;
}

/* The sieves know a collective only by the name of its kernel. */
static bool lacks_collectives(const struct sifted *sifted)
{
    const struct wp_profile *profile = *sifted->request->profile;
    if (!sifted->request->purpose.matches_collectives || !has_several_gpus(profile))
        return false;
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        if (profile->kernel_kinds[k] == WP_KERNEL_COMMUNICATION &&
            role_of_kernel(sifted, profile->kernels.keys.items[k]) != WP_NAMES_COLLECTIVE)
            return true;
    return false;
}

/*
 * Tells whether the sieves can leave a sign of each marked step's work. Steps that only have their
 * ends marked are told apart by counting what the calls between those launched.
 */
static bool has_countable_steps(const struct wp_profile *profile)
{
    const struct wp_activity *activity = &profile->activity;
    bool has_calls = false;
    for (size_t i = 0; !has_calls && i < activity->calls.count; i++)
        has_calls = profile->is_survey || activity->calls.items[i].work_of_step > 0;
    bool has_markers = false;
    for (size_t i = 0; profile->markers && i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        /* Without calls, a kernel goes by its operator, which is dropped. */
        if (!has_calls && scope->kind == WP_SCOPE_OPERATOR)
            return false;
        has_markers |= wp_marks_step(profile, scope->name) ||
                       (has_calls && profile->markers[scope->name].role == WP_MARKS_END);
    }
    return has_markers;
}

/* Lists the steps of the last reading. Fails with WP_ERR_ENOUGH if they take a whole one. */
static wp_status list_steps(struct sifted *sifted, struct wp_error *err)
{
    const struct wp_reading_purpose *purpose = &sifted->request->purpose;
    const struct wp_profile *profile = *sifted->request->profile;
    sifted->steps.count = 0;
    if (sifted->fate != STEPS_KEPT)
        return WP_OK;
    if (has_countable_steps(profile))
        WP_TRY(purpose->stretch_steps(purpose, profile, &sifted->steps, err));
    if (sifted->steps.count > 0)
        return WP_OK;
    sifted->fate = STEPS_UNMARKED;
    return purpose->needs_steps ? WP_ERR_ENOUGH : WP_OK;
}

static bool has_chosen_steps(const struct sifted *sifted)
{
    const struct wp_profile *profile = *sifted->request->profile;
    for (size_t s = 0; s < sifted->steps.count; s++) {
        const struct wp_step_stretch *step = &sifted->steps.items[s];
        struct wp_stretch kept = profile->kept_times[step->rank];
        if (step->is_chosen &&
            (step->needed.start_ns < kept.start_ns || step->needed.end_ns > kept.end_ns))
            return false;
    }
    return true;
}

static wp_status set_meshes(struct sifted *sifted, struct wp_error *err)
{
    const struct wp_profile *profile = *sifted->request->profile;
    size_t for_steps;
    WP_TRY(wp_set_meshes(profile, &sifted->steps, &sifted->sieves, &for_steps, err));
    if (for_steps <= MAX_FOR_STEPS || sifted->request->purpose.needs_steps)
        return WP_OK;
    sifted->fate = STEPS_TOO_LONG;
    sifted->steps.count = 0;
    return wp_set_meshes(profile, &sifted->steps, &sifted->sieves, &for_steps, err);
}

/* A survey can only guess which steps had work. Where it was wrong, the next reading knows. */
static wp_status read_times(struct sifted *sifted, const struct wp_read_options *options,
                            struct wp_error *err)
{
    const struct request *request = sifted->request;
    WP_TRY(list_steps(sifted, err));
    WP_TRY(wp_choose_asked_steps(*request->profile, &sifted->sieves, &sifted->steps, err));
    for (size_t reading = 0; reading < MAX_READINGS; reading++) {
        WP_TRY(set_meshes(sifted, err));
        WP_TRY(read_with(request, options, err));
        WP_TRY(wp_set_kept_times(&sifted->sieves, *request->profile, err));
        WP_TRY(wp_find_kinds_and_markers(*request->profile, &sifted->known, err));
        if (lacks_collectives(sifted))
            break;
        WP_TRY(list_steps(sifted, err));
        if (has_chosen_steps(sifted))
            return WP_OK;
    }
    return WP_ERR_ENOUGH;
}

static wp_status note_dropping(struct wp_profile *profile, enum step_fate fate,
                               struct wp_error *err)
{
    static const char *const of_steps[] = {
        [STEPS_KEPT] = "",
        [STEPS_NOT_WANTED] = "",
        [STEPS_UNMARKED] = " Steps were not looked for; `waveprof steps` reads all to find them.",
        [STEPS_TOO_LONG] = " Steps are left out for their length; `waveprof steps` has them.",
        [STEPS_OUT_OF_MEMORY] = " Steps are left out, as memory does not hold them."};
    profile->lacks_steps = fate != STEPS_KEPT;
    if (profile->dropped_dispatches == 0 && !of_steps[fate][0])
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_PARTLY_KEPT,
                           "Only what the filters need was kept in memory, so other notes count "
                           "and cover only that part.%s",
                           of_steps[fate]);
}

static wp_status survey_and_read(struct sifted *sifted, struct wp_error *err)
{
    const struct request *request = sifted->request;
    struct wp_read_options options = request->options;
    options.sieves = &sifted->sieves;
    struct wp_read_options light = options;
    light.is_survey = true;
    light.counters = NULL;
    light.attributes = 0;
    light.binaries.count = 0;
    WP_TRY(read_with(request, &light, err));
    struct wp_profile *survey = *request->profile;
    if (has_samples(survey))
        return WP_ERR_ENOUGH;
    survey->is_survey = true;
    WP_TRY(wp_set_kept_times(&sifted->sieves, survey, err));
    WP_TRY(wp_find_roles(survey, &sifted->known, err));
    enum wp_sieve_aim aim = options.wants_activity ? WP_AIM_AT_TIMES : WP_AIM_AT_DISPATCHES;
    aim = request->purpose.step > 0 ? WP_AIM_AT_STEPS : aim;
    /* For a filter that is wrong, landmarks are enough to let wp_select say why. */
    if (wp_aim_sieves(survey, request->purpose.filter, aim, &sifted->sieves, err) == WP_ERR_MEMORY)
        return WP_ERR_MEMORY;
    sifted->sieves.has_surveyed = true;
    sifted->sieves.keeps_collectives = has_collectives_to_match(survey, &sifted->sieves);
    WP_TRY(aim == WP_AIM_AT_DISPATCHES ? read_with(request, &options, err)
                                       : read_times(sifted, &options, err));
    return note_dropping(*request->profile, sifted->fate, err);
}

/* What ran beside a kernel decides whether the GPU was idle, so only times can narrow a timeline.
 */
static bool can_be_sifted(const struct request *request)
{
    const struct wp_filter *filter = request->purpose.filter;
    if (request->purpose.needs_all_events || request->options.samples == WP_WANTS_ONLY_SAMPLES)
        return false;
    if (request->options.wants_activity)
        return filter->times.count + filter->ranges.count + request->purpose.step > 0;
    return filter->kernels.count + filter->kernel_patterns.count + filter->dispatch_ids.count +
               filter->gpus.count + filter->streams.count >
           0;
}

static uint64_t least_sifted_bytes(void)
{
    const char *given = getenv("WAVEPROF_SIFT_FROM");
    uint64_t bytes;
    return given && wp_parse_digits(wp_span_of(given), &bytes) ? bytes : LEAST_SIFTED_BYTES;
}

static wp_status read_sifted(struct sifted *sifted, struct wp_error *err)
{
    const struct request *request = sifted->request;
    struct wp_read_options options = request->options;
    options.sieves = &sifted->sieves;
    wp_status status = read_with(request, &options, err);
    if (status != WP_ERR_ENOUGH || !sifted->sieves.is_on)
        return status;
    struct wp_arena arena = {0};
    status = wp_known_names_load(options.name_files, &arena, &sifted->known, err);
    if (status == WP_OK)
        status = survey_and_read(sifted, err);
    wp_arena_free(&arena);
    return status;
}

/* `fate` is that of the steps; it comes in as what is intended. */
static wp_status read_with_sieves(const struct request *request, enum step_fate *fate,
                                  struct wp_error *err)
{
    struct sifted sifted = {request,
                            {.role_of_scope = role_of_scope,
                             .role_of_kernel = role_of_kernel,
                             .user_data = &sifted,
                             .lock = PTHREAD_MUTEX_INITIALIZER},
                            .fate = *fate};
    wp_status status = read_sifted(&sifted, err);
    bool must_read_whole = status == WP_ERR_ENOUGH && sifted.sieves.is_on;
    if (must_read_whole)
        wp_add_narrowing_facts(request->options.facts,
                               sifted.fate == STEPS_UNMARKED && request->purpose.needs_steps
                                   ? WP_STEPS_TAKE_ALL
                                   : WP_ANYTHING_TAKES_ALL);
    *fate = sifted.sieves.has_surveyed && !must_read_whole ? sifted.fate : STEPS_NOT_WANTED;
    wp_sieves_free(&sifted.sieves);
    free(sifted.steps.items);
    return must_read_whole ? read_with(request, &request->options, err) : status;
}

static wp_status read_events(const struct request *request, struct wp_error *err)
{
    if (!can_be_sifted(request))
        return read_with(request, &request->options, err);
    enum step_fate fate = request->purpose.may_show_steps ? STEPS_KEPT : STEPS_NOT_WANTED;
    wp_status status = read_with_sieves(request, &fate, err);
    if (status != WP_ERR_MEMORY || fate != STEPS_KEPT || request->purpose.step > 0)
        return status;
    /* One step can be most of a trace. */
    fate = STEPS_OUT_OF_MEMORY;
    return read_with_sieves(request, &fate, err);
}

/* A chosen file may turn out to hold no kernels, or several ranks. */
static bool has_chosen_ranks(const struct wp_profile *profile, const struct wp_rank_choice *choice)
{
    bool has_all = profile->ranks.count == choice->numbers.count && profile->dispatches.count > 0;
    for (size_t i = 0; has_all && i < choice->numbers.count; i++)
        has_all = profile->ranks.items[wp_rank_index(profile, choice->numbers.items[i])].number ==
                  choice->numbers.items[i];
    return has_all;
}

static wp_status note_unread_ranks(struct wp_profile *profile, const struct wp_rank_choice *choice,
                                   struct wp_error *err)
{
    size_t count = choice->numbers.count;
    const char *read = count == 1
                           ? wp_arena_format(&profile->arena, "rank %u", choice->numbers.items[0])
                           : wp_arena_format(&profile->arena, "%zu ranks", count);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_UNREAD_RANKS,
                           "Only %s of %zu %s read, so imbalance, late ranks and waits for the "
                           "others are not judged; `waveprof collectives` with the same --rank "
                           "reads all.",
                           read, choice->job_size, count == 1 ? "was" : "were");
}

/* Fails with WP_ERR_ENOUGH if all ranks must be read after all. */
static wp_status read_ranks(struct request request, struct wp_rank_choice *choice,
                            struct wp_error *err)
{
    request.options.rank_choice = choice;
    wp_status status = read_events(&request, err);
    /* A refusal may be due to a file that was taken for what it is not. */
    if (status != WP_OK && status != WP_ERR_MEMORY && choice->has_presumed) {
        *choice = (struct wp_rank_choice){choice->typed, .numbers = choice->numbers};
        status = read_events(&request, err);
    }
    if (choice->job_size == 0 || status == WP_ERR_MEMORY)
        return status;
    if (status != WP_OK || !has_chosen_ranks(*request.profile, choice))
        return WP_ERR_ENOUGH;
    return request.purpose.is_diagnosis ? note_unread_ranks(*request.profile, choice, err) : WP_OK;
}

/* The number may come from a list of the whole job. */
static wp_status note_kernel_numbers(struct wp_profile *profile, const struct wp_filter *filter,
                                     struct wp_error *err)
{
    uint64_t number;
    for (size_t i = 0; !filter->whole_names && i < filter->kernels.count; i++)
        if (wp_parse_digits(wp_span_of(filter->kernels.items[i]), &number))
            return wp_profile_note(profile, err, WP_NOTE_KERNEL_NUMBERS,
                                   "With --rank, -k %s goes by the kernels of the chosen ranks; "
                                   "the whole job's list may give that number to another.",
                                   filter->kernels.items[i]);
    return WP_OK;
}

wp_status wp_read_filtered(wp_strings paths, const struct wp_read_options *options,
                           struct wp_reading_purpose purpose, struct wp_profile **profile,
                           struct wp_error *err)
{
    struct request request = {paths, *options, purpose, profile};
    struct wp_rank_choice choice = {&purpose.filter->ranks, .presumes = true};
    request.options.least_sifted_bytes = least_sifted_bytes();
    request.options.chosen_ranks = purpose.filter->ranks;
    *profile = NULL;
    wp_status status = choice.typed->count > 0 && !purpose.needs_all_ranks
                           ? read_ranks(request, &choice, err)
                           : WP_ERR_ENOUGH;
    free(choice.numbers.items);
    if (status == WP_ERR_ENOUGH)
        status = read_events(&request, err);
    if (status == WP_OK && choice.typed->count > 0 &&
        (choice.job_size > 0 || (*profile)->ranks.count > 1))
        status = note_kernel_numbers(*profile, purpose.filter, err);
    if (status != WP_OK) {
        wp_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}
