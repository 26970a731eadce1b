#include "read/layouts/agreement.h"

#include <stdlib.h>

#include "names/kernel_name.h"
#include "read/sink/batch_flush.h"

enum {
    COMPARED_DISPATCHES = 16,
    ROUNDING_NS = 1000, /* some formats have whole microseconds */
    CHUNK = 256 << 10
};

wp_status wp_fail_disagreeing(const char *path, const char *other, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_FORMAT,
                   "%s and %s are named like one recording, but hold 2 runs; name the one to read",
                   path, other);
}

wp_status wp_note_other_kernels(struct wp_profile *profile, const struct wp_file *file,
                                const struct wp_file *read, struct wp_error *err)
{
    return wp_profile_note(profile, err, WP_NOTE_UNREAD_FILE,
                           "%s has other kernels than %s, and was left out.", file->name,
                           read->name);
}

wp_status wp_take_glimpse(const struct wp_file *file, size_t part,
                          const struct wp_read_options *options, struct wp_glimpse *glimpse,
                          struct wp_error *err)
{
    struct wp_read_state *state = &glimpse->state;
    *glimpse = (struct wp_glimpse){.options = {.cpu = options->cpu, .hardware = options->hardware},
                                   .state = {.options = &glimpse->options,
                                             .threads = 1,
                                             .stops_at_first_kernels = true,
                                             .path = file->path}};
    WP_TRY(wp_profile_new(&state->profile, err));
    if (file->pipe)
        return WP_OK;
    struct wp_file copy = *file; /* a reader notes in it what it has seen */
    wp_status status = file->reader->read(state, &copy, part, err);
    if (status == WP_OK)
        status = wp_flush_batch(state, &state->batch, err);
    if (status != WP_OK && status != WP_ERR_ENOUGH)
        return status == WP_ERR_MEMORY ? status : WP_OK;
    glimpse->kernels = state->passes.count > 0      ? &state->passes.items->records
                       : state->summaries.count > 0 ? &state->summaries
                                                    : &state->open.records;
    return WP_OK;
}

void wp_glimpse_free(struct wp_glimpse *glimpse)
{
    wp_read_state_free(&glimpse->state);
    wp_profile_free(glimpse->state.profile);
}

/* Lists the kernels by their bare names, since formats differ in how much of a name they keep. */
static wp_status list_names(struct wp_named_kernels kernels, struct wp_intern *names,
                            struct wp_error *err)
{
    const struct wp_profile *profile = kernels.profile;
    bool *is_seen = calloc(profile->launch_configs.keys.count + 1, sizeof *is_seen);
    struct wp_buffer bare = {0};
    bool is_sound = is_seen != NULL;
    for (size_t d = 0; is_sound && d < kernels.dispatches->count; d++) {
        uint32_t config = kernels.dispatches->config[d];
        if (is_seen[config])
            continue;
        is_seen[config] = true;
        struct wp_span name =
            profile->kernels.keys.items[wp_launch_config_at(profile, config)->kernel];
        if (wp_starts_with(name.data, WP_RUNTIME_KERNEL_PREFIX))
            continue;
        wp_buffer_truncate(&bare, 0);
        wp_kernel_name_at_level(name, WP_NAME_LEVEL_BARE, &bare);
        is_sound = !bare.failed && wp_intern_add(names, wp_buffer_span(&bare)) != WP_NONE;
    }
    wp_buffer_free(&bare);
    free(is_seen);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

wp_status wp_count_shared_kernels(struct wp_named_kernels some, struct wp_named_kernels all,
                                  struct wp_shared_kernels *counts, struct wp_error *err)
{
    struct wp_intern own = {0};
    struct wp_intern known = {0};
    wp_status status = list_names(some, &own, err);
    if (status == WP_OK)
        status = list_names(all, &known, err);
    *counts = (struct wp_shared_kernels){.count = own.keys.count};
    for (size_t i = 0; i < own.keys.count; i++)
        counts->shared += wp_intern_find(&known, own.keys.items[i]) != WP_NONE ? 1 : 0;
    wp_intern_free(&own);
    wp_intern_free(&known);
    return status;
}

enum sighting {
    FOUND,
    ABSENT,
    PAST_THE_END, /* as where the file that was read is cut short */
};

/* With `is_exact`, looks for a dispatch of the same times, and else for one on either side. */
static enum sighting look_for(const struct wp_dispatches *all, int64_t start_ns, double duration_ns,
                              bool is_exact)
{
    bool has_earlier = false;
    bool has_later = false;
    for (size_t d = 0; d < all->count; d++) {
        if (all->start_ns[d] == WP_NO_TIME)
            continue;
        int64_t offset_ns = all->start_ns[d] - start_ns;
        has_earlier |= offset_ns <= ROUNDING_NS;
        has_later |= offset_ns >= -ROUNDING_NS;
        if (is_exact ? llabs(offset_ns) <= ROUNDING_NS &&
                           fabs(all->duration_ns[d] - duration_ns) <= 2 * ROUNDING_NS
                     : has_earlier && has_later)
            return FOUND;
    }
    return has_later ? ABSENT : PAST_THE_END;
}

static bool has_times(const struct wp_dispatches *all)
{
    for (size_t d = 0; d < all->count; d++)
        if (all->start_ns[d] != WP_NO_TIME)
            return true;
    return false;
}

static bool times_agree(struct wp_named_kernels some, const struct wp_dispatches *all,
                        bool goes_by_span)
{
    const struct wp_dispatches *own = some.dispatches;
    size_t sightings[PAST_THE_END + 1] = {0};
    if (!has_times(own) || !has_times(all))
        return true;
    for (size_t d = 0, compared = 0; d < own->count && compared < COMPARED_DISPATCHES; d++) {
        if (own->start_ns[d] == WP_NO_TIME)
            continue;
        /* rocprof v1 lists a kernel without sizes beside the one that it counted, at other times.
         */
        bool is_exact =
            !goes_by_span && wp_launch_config_at(some.profile, own->config[d])->grid != WP_NO_GRID;
        sightings[look_for(all, own->start_ns[d], own->duration_ns[d], is_exact)]++;
        compared++;
    }
    return sightings[FOUND] > sightings[ABSENT];
}

/* Tells whether the first dispatch is there to the nanosecond, as it is in no other run. */
static bool has_same_first(const struct wp_dispatches *some, const struct wp_dispatches *all)
{
    for (size_t d = 0; some->start_ns[0] > 0 && d < all->count; d++)
        if (all->start_ns[d] == some->start_ns[0] && all->duration_ns[d] == some->duration_ns[0])
            return all->id[d] == some->id[0];
    return false;
}

static wp_status check_glimpse(const struct wp_read_state *state, size_t first_pass,
                               struct wp_named_kernels some, bool goes_by_span, bool *agrees,
                               struct wp_error *err)
{
    *agrees = some.dispatches->count == 0;
    for (size_t p = first_pass; p < state->passes.count && !*agrees; p++) {
        struct wp_named_kernels all = {state->profile, &state->passes.items[p].records};
        struct wp_shared_kernels counts;
        WP_TRY(wp_count_shared_kernels(some, all, &counts, err));
        /* rocprofv3 can rename kernels after their ranges, and does so only in some formats. */
        bool is_same_work =
            counts.shared > 0 || counts.count == 0 ||
            (state->passes.items[p].has_own_ids && has_same_first(some.dispatches, all.dispatches));
        *agrees = is_same_work && times_agree(some, all.dispatches, goes_by_span);
    }
    return WP_OK;
}

wp_status wp_check_other_formats(const struct wp_read_state *state,
                                 const struct wp_recording *recording, const struct wp_file *read,
                                 size_t first_pass, struct wp_error *err)
{
    /* A file with other processes in it would show them, and not this one. */
    if (first_pass == state->passes.count || read->part_count > 1)
        return WP_OK;
    for (size_t i = 0; i < recording->files.count; i++) {
        struct wp_file *file = recording->files.items[i];
        /* Beside a named file, another format serves only for its PC samples. */
        bool is_beside = read->is_named && !file->is_named;
        if (is_beside && state->options->samples == WP_WANTS_NO_SAMPLES)
            continue;
        enum wp_format_class own = file->reader->format_class;
        if (file == read || !wp_has_kernels(file) || own < read->reader->format_class ||
            (own == read->reader->format_class && own == WP_CLASS_TABLES))
            continue;
        struct wp_glimpse glimpse;
        bool agrees = true;
        wp_status status = wp_take_glimpse(file, 0, state->options, &glimpse, err);
        /* A sieve leaves the span of the kernels, but not each of them. */
        bool goes_by_span = file->reader->traits & WP_MOVES_TIMES || state->sieve;
        if (status == WP_OK && glimpse.kernels)
            status =
                check_glimpse(state, first_pass,
                              (struct wp_named_kernels){glimpse.state.profile, glimpse.kernels},
                              goes_by_span, &agrees, err);
        wp_glimpse_free(&glimpse);
        WP_TRY(status);
        if (agrees)
            continue;
        /* Statistics are only written along with a trace, so they cannot be of the later run. */
        if (own != WP_CLASS_SUMMARY && !is_beside)
            return wp_fail_disagreeing(read->path, file->path, err);
        file->samples = WP_SAMPLES_ABSENT;
        WP_TRY(wp_note_other_kernels(state->profile, file, read, err));
    }
    return WP_OK;
}

/* One of two files that are read side by side. */
struct side {
    struct wp_source *source;
    char *chunk;
    struct wp_span rest; /* of the chunk; empty at the end of the file */
};

/* Reads both to their first difference, or to the end of one. */
static wp_status read_to_difference(struct side *sides, struct wp_error *err)
{
    for (;;) {
        for (struct side *side = sides; side < sides + 2; side++) {
            if (side->rest.size > 0)
                continue;
            side->rest.data = side->chunk;
            WP_TRY(wp_source_read(side->source, side->chunk, CHUNK, &side->rest.size, err));
        }
        size_t size = WP_MIN(sides[0].rest.size, sides[1].rest.size);
        if (size == 0 || memcmp(sides[0].rest.data, sides[1].rest.data, size) != 0)
            return WP_OK;
        for (struct side *side = sides; side < sides + 2; side++)
            side->rest = (struct wp_span){side->rest.data + size, side->rest.size - size};
    }
}

wp_status wp_choose_twin(const char *path, const char *twin, const char **chosen,
                         struct wp_error *err)
{
    char *chunks = malloc((size_t)2 * CHUNK);
    WP_TRY_ALLOC(chunks, err);
    struct side sides[2] = {{.chunk = chunks}, {.chunk = chunks + CHUNK}};
    wp_status status = wp_source_open(path, &sides[0].source, err);
    if (status == WP_OK)
        status = wp_source_open(twin, &sides[1].source, err);
    if (status == WP_OK)
        status = read_to_difference(sides, err);
    wp_source_close(sides[0].source);
    wp_source_close(sides[1].source);
    free(chunks);
    *chosen = status == WP_OK && sides[1].rest.size > 0 ? twin : path;
    /* A twin that cannot be read is no rival. Damage to the chosen file shows when that is read. */
    if (status != WP_OK)
        return status == WP_ERR_MEMORY ? status : WP_OK;
    return sides[0].rest.size > 0 && sides[1].rest.size > 0 ? wp_fail_disagreeing(path, twin, err)
                                                            : WP_OK;
}
