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

/* Steps are numbered, so all of their ranges are needed. */
static bool marks_steps(const void *known, struct wp_span name)
{
    return wp_known_marker(known, name).role != WP_MARKS_PART;
}

/* Samples are matched to dispatches of any time. */
static bool has_samples(const struct wp_profile *profile)
{
    return profile->sampled_run || profile->samples.counts.count > 0 ||
           wp_profile_note_on(profile, WP_NOTE_SAMPLES_UNATTRIBUTED);
}

static wp_status note_cut_steps(struct wp_profile *profile, struct wp_error *err)
{
    return wp_profile_note(profile, err, WP_NOTE_HIDDEN,
                           "The steps around the selection are too long to keep in memory, so "
                           "their times and layers are those of the part that was read.");
}

/* Steps that only have their ends marked are told apart by counting the calls between those. */
static bool has_countable_steps(const struct wp_profile *profile)
{
    const struct wp_activity *activity = &profile->activity;
    for (size_t i = 0; profile->markers && i < activity->scopes.count; i++) {
        uint32_t name = activity->scopes.items[i].name;
        if (wp_marks_step(profile, name) ||
            (profile->markers[name].role == WP_MARKS_END && activity->calls.count > 0))
            return true;
    }
    return false;
}

static wp_status note_dropping(struct wp_profile *profile, bool misnumbers_steps,
                               struct wp_error *err)
{
    if (profile->dropped_dispatches == 0)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_PARTLY_KEPT,
                           "Only what the filters need was kept in memory, so other notes count "
                           "and cover only that part.%s",
                           misnumbers_steps ? " Unmarked steps are found only there." : "");
}

static wp_status survey_and_read(const struct request *request, struct wp_sieves *sieves,
                                 struct wp_error *err)
{
    struct wp_read_options options = request->options;
    options.sieves = sieves;
    struct wp_read_options light = options;
    light.is_survey = true;
    light.counters = NULL;
    light.attributes = 0;
    light.binaries.count = 0;
    WP_TRY(read_with(request, &light, err));
    struct wp_profile *survey = *request->profile;
    if (has_samples(survey))
        return WP_ERR_ENOUGH;
    WP_TRY(wp_load_roles(survey, options.name_files, false, err));
    bool has_steps = has_countable_steps(survey);
    if (request->purpose.needs_repeats && !has_steps)
        return WP_ERR_ENOUGH;
    enum wp_mesh_width width = options.wants_activity ? WP_WITH_ACTIVITY : WP_ONLY_DISPATCHES;
    if (options.wants_activity && request->purpose.may_show_steps)
        width = WP_WITH_STEPS;
    /* For a filter that is wrong, landmarks are enough to let wp_select say why. */
    if (wp_set_meshes(survey, request->purpose.filter, width, sieves, err) == WP_ERR_MEMORY)
        return WP_ERR_MEMORY;
    sieves->has_surveyed = true;
    WP_TRY(read_with(request, &options, err));
    if (sieves->cuts_steps)
        WP_TRY(note_cut_steps(*request->profile, err));
    return note_dropping(*request->profile, width == WP_WITH_STEPS && !has_steps, err);
}

/* What ran beside a kernel decides whether the GPU was idle, so only times can narrow a timeline.
 */
static bool can_be_sifted(const struct request *request)
{
    const struct wp_filter *filter = request->purpose.filter;
    if (request->purpose.needs_all_events || request->options.samples == WP_WANTS_ONLY_SAMPLES)
        return false;
    if (request->options.wants_activity)
        return filter->times.count + filter->ranges.count > 0;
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

static wp_status read_sifted(const struct request *request, struct wp_sieves *sieves,
                             struct wp_error *err)
{
    struct wp_read_options options = request->options;
    options.sieves = sieves;
    wp_status status = read_with(request, &options, err);
    if (status != WP_ERR_ENOUGH || !sieves->is_on)
        return status;
    struct wp_arena arena = {0};
    struct wp_known_names known = {0};
    sieves->keeps_scopes = marks_steps;
    sieves->user_data = &known;
    status = wp_known_names_load(options.name_files, &arena, &known, err);
    if (status == WP_OK)
        status = survey_and_read(request, sieves, err);
    wp_arena_free(&arena);
    sieves->user_data = NULL;
    return status == WP_ERR_ENOUGH ? read_with(request, &request->options, err) : status;
}

static wp_status read_with_sieves(const struct request *request, struct wp_error *err)
{
    struct wp_sieves sieves = {.least_bytes = least_sifted_bytes(),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    wp_status status = read_sifted(request, &sieves, err);
    wp_sieves_free(&sieves);
    return status;
}

static wp_status read_events(const struct request *request, struct wp_error *err)
{
    if (!can_be_sifted(request))
        return read_with(request, &request->options, err);
    wp_status status = read_with_sieves(request, err);
    if (status != WP_ERR_MEMORY || !request->purpose.may_show_steps)
        return status;
    /* One step can be most of a trace. */
    struct request narrower = *request;
    narrower.purpose.may_show_steps = false;
    WP_TRY(read_with_sieves(&narrower, err));
    if ((*request->profile)->dropped_dispatches == 0 || !(*request->profile)->activity.scopes.count)
        return WP_OK;
    return note_cut_steps(*request->profile, err);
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
