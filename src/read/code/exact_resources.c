#include "read/code/exact_resources.h"

#include "base/io/directory.h"
#include "read/code/code_match.h"
#include "read/code/kept_code.h"
#include "store/kernel_resources.h"

enum {
    LDS_ROUNDING = 512 /* profilers round LDS up to this many bytes */
};

/* Returns a launch's LDS in all, given the static part `fixed` that the compiler states. */
static uint32_t exact_lds(const struct wp_launch_config *launch, uint32_t fixed)
{
    uint32_t recorded = launch->lds_bytes;
    if (recorded == WP_NONE || recorded == (fixed + LDS_ROUNDING - 1) / LDS_ROUNDING * LDS_ROUNDING)
        return fixed;
    /* Less than the static part can only be the dynamic one, as the launch call had it. */
    return recorded < fixed ? recorded + fixed : recorded;
}

static struct wp_launch_config made_exact(struct wp_launch_config launch,
                                          const struct wp_kernel_code *code)
{
    bool keeps_stack = code->has_dynamic_stack && launch.scratch_bytes != WP_NONE &&
                       launch.scratch_bytes > code->scratch_bytes;
    launch.lds_bytes = exact_lds(&launch, code->lds_bytes);
    launch.scratch_bytes = keeps_stack ? launch.scratch_bytes : code->scratch_bytes;
    launch.vgprs = code->vgprs;
    launch.agprs = code->agprs;
    launch.sgprs = code->sgprs;
    launch.wave_size = code->wave_size;
    return launch;
}

static struct wp_launch_config with_match(void *user_data, struct wp_launch_config launch)
{
    const struct wp_code_matcher *matcher = user_data;
    const struct wp_code_match *match = &matcher->matches[launch.kernel];
    return match->state == WP_MATCH_FOUND && !wp_code_of(matcher->profile, launch.kernel)
               ? made_exact(launch, &match->code)
               : launch;
}

static const char *own_text(struct wp_profile *profile, const char *text)
{
    return text ? wp_arena_text(&profile->arena, wp_span_of(text)) : NULL;
}

/* Notes where the kernels were found. A later file replaces an earlier one, but not its digest. */
static wp_status note_files(const struct wp_code_matcher *matcher, struct wp_profile *profile,
                            struct wp_error *err)
{
    size_t count = profile->kernels.keys.count;
    struct wp_code_file *files = WP_NEW(&profile->arena, struct wp_code_file, count);
    WP_TRY_ALLOC(files, err);
    if (profile->code_files)
        memcpy(files, profile->code_files, count * sizeof *files);
    for (size_t k = 0; k < count; k++) {
        const struct wp_code_file *found = &matcher->matches[k].file;
        if (matcher->matches[k].state == WP_MATCH_FOUND && found->path)
            files[k] = (struct wp_code_file){own_text(profile, found->path),
                                             own_text(profile, found->symbol),
                                             own_text(profile, found->target),
                                             files[k].digest ? files[k].digest : found->digest};
    }
    profile->code_files = files;
    return wp_arena_status(&profile->arena, err);
}

/* Puts the resources of the kernels that were found into the profile. */
static wp_status apply(struct wp_code_matcher *matcher, const struct wp_read_options *options,
                       struct wp_profile *profile, struct wp_error *err)
{
    size_t count = profile->kernels.keys.count;
    size_t counts[WP_MATCH_STATES];
    wp_matcher_count(matcher, counts);
    if (counts[WP_MATCH_FOUND] == 0)
        return WP_OK;
    struct wp_kernel_code *codes = WP_NEW(&profile->arena, struct wp_kernel_code, count);
    WP_TRY_ALLOC(codes, err);
    WP_TRY(wp_rewrite_launches(profile, with_match, matcher, err));
    for (uint32_t k = 0; k < count; k++) {
        if (wp_code_of(profile, k))
            codes[k] = profile->kernel_codes[k];
        else if (matcher->matches[k].state == WP_MATCH_FOUND)
            codes[k] = matcher->matches[k].code;
    }
    profile->kernel_codes = codes;
    WP_TRY(note_files(matcher, profile, err));
    if (profile->system.target[0])
        return WP_OK;
    WP_TRY(wp_system_add_fact(&profile->system, wp_span_of("gpu_arch"), wp_span_of(matcher->gpu),
                              &profile->arena, err));
    wp_system_settle(&profile->system, options->hardware, options->check_system);
    return WP_OK;
}

static wp_status take_stored(struct wp_code_matcher *matcher, struct wp_binary *binary,
                             const char *path, const struct wp_read_options *options,
                             struct wp_profile *profile, struct wp_error *err)
{
    WP_TRY_ALLOC(WP_PUSH(&profile->files, path), err);
    wp_code_files files = {0};
    wp_status status = wp_read_kernel_resources(path, binary, &files, &matcher->arena, err);
    if (status != WP_OK) {
        struct wp_error cause = *err;
        return status == WP_ERR_MEMORY
                   ? status
                   : wp_profile_note(
                         profile, err, WP_NOTE_STORED_CODE,
                         "%s was left out, so registers are as the profiler recorded them: %s.",
                         path, cause.message);
    }
    WP_TRY(wp_matcher_offer(matcher, binary, err));
    for (size_t k = 0; k < profile->kernels.keys.count; k++) {
        struct wp_code_match *match = &matcher->matches[k];
        if (match->state != WP_MATCH_FOUND)
            continue;
        match->file.path = files.items[match->candidate].path;
        match->file.digest = files.items[match->candidate].digest;
    }
    return apply(matcher, options, profile, err);
}

/* Holds a binary's resources against the stored ones. Stored resources are of the build that ran,
 * so a binary that differs at all is another build. */
static void check_against_stored(struct wp_code_matcher *matcher)
{
    for (uint32_t k = 0; k < matcher->profile->kernels.keys.count; k++) {
        const struct wp_kernel_code *stored = wp_code_of(matcher->profile, k);
        struct wp_code_match *match = &matcher->matches[k];
        if (stored && match->state == WP_MATCH_FOUND &&
            memcmp(stored, &match->code, sizeof *stored) != 0) {
            match->state = WP_MATCH_CONTRADICTED;
            match->contradiction = "had other figures when it was profiled";
        }
    }
}

static wp_status note_no_match(const struct wp_code_matcher *matcher,
                               const struct wp_binary *binary, const char *files,
                               struct wp_profile *profile, struct wp_error *err)
{
    const char *targets = wp_binary_list(&binary->targets, &profile->arena);
    WP_TRY(wp_arena_status(&profile->arena, err));
    if (wp_system_is_foreign(&profile->system))
        return wp_profile_note(profile, err, WP_NOTE_BINARY_UNMATCHED,
                               "%s was not used: the profile is of no AMD GPU.", files);
    if (!matcher->gpu[0])
        return wp_profile_note(profile, err, WP_NOTE_BINARY_UNMATCHED,
                               "%s was not used: its code is for %s, and the profile does not name "
                               "its GPU; --gpu does.",
                               files, targets);
    if (binary->kernels.keys.count == 0)
        return wp_profile_note(profile, err, WP_NOTE_BINARY_UNMATCHED,
                               "%s was not used: its code is for %s, and the profile is of %s.",
                               files, targets, matcher->gpu);
    return wp_profile_note(profile, err, WP_NOTE_BINARY_UNMATCHED,
                           "%s has none of the profile's kernels; they may be in a library, which "
                           "takes a --binary of its own.",
                           files);
}

static wp_status note_matches(const struct wp_code_matcher *matcher, const struct wp_binary *binary,
                              const char *files, struct wp_profile *profile, struct wp_error *err)
{
    size_t counts[WP_MATCH_STATES];
    wp_matcher_count(matcher, counts);
    size_t named =
        counts[WP_MATCH_FOUND] + counts[WP_MATCH_AMBIGUOUS] + counts[WP_MATCH_CONTRADICTED];
    size_t all = named + counts[WP_MATCH_ABSENT];
    if (named == 0)
        return note_no_match(matcher, binary, files, profile, err);
    if (counts[WP_MATCH_FOUND] > 0)
        WP_TRY(wp_profile_note(
            profile, err, WP_NOTE_BINARY,
            "Registers, LDS and scratch of %zu of %zu kernel%s come from the code for %s in %s%s.",
            counts[WP_MATCH_FOUND], all, all == 1 ? "" : "s", matcher->gpu, files,
            profile->system.target[0] ? "" : ", which is taken to be the GPU's"));
    if (counts[WP_MATCH_AMBIGUOUS] > 0)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_BINARY_AMBIGUOUS,
                               "In %s, several kernels with different figures fit %zu of the "
                               "profile's; those keep what was recorded.",
                               files, counts[WP_MATCH_AMBIGUOUS]));
    if (counts[WP_MATCH_CONTRADICTED] == 0)
        return WP_OK;
    const char *contradiction = wp_matcher_contradiction(matcher, &profile->arena);
    WP_TRY(wp_arena_status(&profile->arena, err));
    return wp_profile_note(profile, err, WP_NOTE_BINARY_CONTRADICTS,
                           "%s is probably another build than the one that ran: "
                           "%s. The profile's figures stand where they differ.",
                           files, contradiction);
}

static wp_status read_binary(struct wp_code_matcher *matcher, struct wp_binary *binary,
                             const char *path, struct wp_profile *profile, struct wp_error *err)
{
    size_t objects = binary->object_count;
    const char *own = wp_arena_copy(&profile->arena, wp_span_of(path));
    WP_TRY_ALLOC(own && WP_PUSH(&profile->files, own), err);
    WP_TRY(wp_binary_read(binary, path,
                          &(struct wp_binary_filter){wp_matcher_wants_target, NULL, matcher}, err));
    if (binary->object_count > objects)
        return WP_OK;
    return wp_profile_note(profile, err, WP_NOTE_BINARY_UNMATCHED,
                           "%s was not used: it has no %sAMDGPU code.", path,
                           binary->uncompiled.keys.count > 0 ? "compiled " : "");
}

static wp_status take_given(struct wp_code_matcher *matcher, struct wp_binary *binary,
                            const struct wp_read_options *options, struct wp_profile *profile,
                            struct wp_error *err)
{
    const wp_strings *paths = &options->binaries;
    for (size_t i = 0; i < paths->count; i++)
        WP_TRY(read_binary(matcher, binary, paths->items[i], profile, err));
    const char *damage = wp_binary_damage(binary, &matcher->arena);
    const char *files =
        paths->count == 1
            ? paths->items[0]
            : wp_arena_format(&matcher->arena, "the set of %zu binaries", paths->count);
    WP_TRY(wp_arena_status(&matcher->arena, err));
    if (damage)
        WP_TRY(wp_profile_note(profile, err, WP_NOTE_DAMAGED, "%s", damage));
    if (binary->object_count == 0)
        return WP_OK;
    if (!wp_system_is_foreign(&profile->system))
        WP_TRY(wp_matcher_offer(matcher, binary, err));
    check_against_stored(matcher);
    WP_TRY(note_matches(matcher, binary, files, profile, err));
    return apply(matcher, options, profile, err);
}

/* Nobody asked for these files, so one that is damaged is passed over. */
static wp_status take_saved(struct wp_code_matcher *matcher, struct wp_binary *binary,
                            const struct wp_read_options *options, struct wp_profile *profile,
                            struct wp_error *err)
{
    const struct wp_binary_filter filter = {wp_matcher_wants_target, NULL, matcher};
    for (size_t i = 0; i < profile->saved_code.count; i++)
        if (wp_binary_read(binary, profile->saved_code.items[i], &filter, err) == WP_ERR_MEMORY)
            return WP_ERR_MEMORY;
    WP_TRY(wp_matcher_offer(matcher, binary, err));
    return apply(matcher, options, profile, err);
}

enum origin {
    STORED,
    SAVED,
    GIVEN,
};

static wp_status take(enum origin origin, const char *stored, const struct wp_read_options *options,
                      struct wp_profile *profile, struct wp_error *err)
{
    struct wp_code_matcher matcher;
    struct wp_binary binary = {0};
    wp_status status = wp_matcher_begin(&matcher, profile, options->hardware, err);
    if (status == WP_OK && origin == STORED)
        status = take_stored(&matcher, &binary, stored, options, profile, err);
    else if (status == WP_OK)
        status =
            (origin == SAVED ? take_saved : take_given)(&matcher, &binary, options, profile, err);
    wp_binary_free(&binary);
    wp_matcher_free(&matcher);
    return status;
}

static wp_status keep_recorded_launches(struct wp_profile *profile, struct wp_error *err)
{
    struct wp_digests *digests = &profile->digests;
    const struct wp_intern *launches = &profile->launch_configs;
    digests->launch_of_recorded = WP_NEW(&profile->arena, uint32_t, launches->keys.count);
    WP_TRY_ALLOC(digests->launch_of_recorded, err);
    for (uint32_t l = 0; l < launches->keys.count; l++) {
        digests->launch_of_recorded[l] = l;
        WP_TRY_ALLOC(wp_intern_add(&digests->recorded_launches, launches->keys.items[l]) == l, err);
    }
    return WP_OK;
}

wp_status wp_join_like_launches(struct wp_profile *profile, struct wp_error *err)
{
    struct wp_intern unlike = {0};
    size_t count = profile->kept_kernels.count > 0 ? profile->launch_configs.keys.count : 0;
    bool is_sound = true;
    for (size_t l = 0; is_sound && l < count; l++) {
        struct wp_launch_config launch = *wp_launch_config_at(profile, l);
        launch.kernel_id = 0;
        is_sound = wp_intern_add(&unlike, WP_BYTES_OF(launch)) != WP_NONE;
    }
    bool has_likes = unlike.keys.count < count;
    wp_intern_free(&unlike);
    WP_TRY_ALLOC(is_sound, err);
    if (!has_likes)
        return WP_OK;
    WP_TRY(keep_recorded_launches(profile, err));
    return wp_take_kept_code(profile, err);
}

static wp_status take_all(const char *directory, const struct wp_read_options *options,
                          struct wp_profile *profile, struct wp_error *err)
{
    const char *stored =
        directory ? wp_arena_format(&profile->arena, "%s/" WP_KERNEL_RESOURCES_NAME, directory)
                  : "";
    WP_TRY(wp_arena_status(&profile->arena, err));
    if (profile->kept_kernels.count > 0 && !options->only_run)
        WP_TRY(wp_take_kept_code(profile, err));
    if (directory && !options->only_run && wp_path_is_file(stored))
        WP_TRY(take(STORED, stored, options, profile, err));
    if (profile->saved_code.count > 0 && profile->dispatches.count > 0 && !options->only_run &&
        !wp_system_is_foreign(&profile->system))
        WP_TRY(take(SAVED, NULL, options, profile, err));
    return options->binaries.count > 0 ? take(GIVEN, NULL, options, profile, err) : WP_OK;
}

wp_status wp_take_exact_resources(const char *directory, const struct wp_read_options *options,
                                  struct wp_profile *profile, struct wp_error *err)
{
    if (!wp_is_skeleton(profile))
        return take_all(directory, options, profile, err);
    bool lacks_target = !profile->system.target[0];
    WP_TRY(keep_recorded_launches(profile, err));
    WP_TRY(take_all(directory, options, profile, err));
    return lacks_target && profile->system.target[0]
               ? wp_fail(err, WP_ERR_UNAVAILABLE, "the ranks were judged without knowing the GPU")
               : WP_OK;
}
