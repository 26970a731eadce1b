#include "library/reading.h"

#include <sys/stat.h>

#include "base/io/directory.h"

/* Events cost little more with all their attributes, and far more if they are read twice. */
static struct wp_needs needs_of_handle(bool has_every_counter)
{
    return (struct wp_needs){.set = WP_NEEDS_ACTIVITY | WP_NEEDS_DIAGNOSIS | WP_NEEDS_GLANCE |
                                    WP_NEEDS_OPERATORS | WP_NEEDS_SAMPLES | WP_NEEDS_THREAD_TRACES |
                                    (has_every_counter ? WP_NEEDS_EVERY_COUNTER : 0U),
                             .attributes = WP_REQUEST_ALL_KEYS | WP_REQUEST_DIMENSIONS};
}

static bool can_be_read_again(const wp_strings *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!wp_path_is_file(paths->items[i]) && !wp_path_is_directory(paths->items[i]))
            return false;
    return true;
}

/* Returns a number that changes when one of the files is replaced, written to or removed. */
static uint64_t stamp_of(const wp_strings *files)
{
    uint64_t stamp = 0;
    for (size_t i = 0; i < files->count; i++) {
        struct stat file;
        if (stat(files->items[i], &file) != 0)
            file = (struct stat){0};
        const uint64_t facts[] = {file.st_ino, (uint64_t)file.st_size,
                                  (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec};
        for (size_t f = 0; f < WP_COUNT(facts); f++)
            stamp = (stamp ^ facts[f]) * 0x100000001b3U;
    }
    return stamp;
}

wp_status wp_read_first(struct waveprof *wp, const struct wp_input *input,
                        struct wp_opening opening)
{
    struct wp_opened *opened = &wp->opened;
    bool has_every_counter = opening.is_eager || !can_be_read_again(&input->paths);
    struct wp_session_request request = {.catalogues = &opened->catalogues,
                                         .settings = &wp->settings,
                                         .input = input,
                                         .needs = needs_of_handle(has_every_counter),
                                         .groups_ranges = true,
                                         .task_runner = opening.runner};
    request.needs.sums = opening.is_job ? WP_ALL_SUMS : 0;
    WP_TRY(wp_session_open(&opened->session, &request, &wp->error));
    struct wp_profile *profile = opened->session.profile;
    opened->is_job = opening.is_job;
    opened->is_made_of_digests = wp_is_skeleton(profile);
    opened->grouped_names = profile->shown_names;
    profile->shown_names = NULL;
    opened->lacks_counters = !has_every_counter && profile->passes.count > 0;
    opened->stamp = stamp_of(&profile->files);
    return WP_OK;
}

static wp_status fail_changed(const struct waveprof *wp, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_IO,
                   "%.500s has changed or gone since it was opened, and this needs more of it; "
                   "open it again",
                   wp->opened.session.input.paths.items[0]);
}

wp_status wp_read_again(struct waveprof *wp, struct wp_needs needs, struct wp_session *session,
                        struct wp_error *err)
{
    struct wp_opened *opened = &wp->opened;
    struct wp_session_request request = {.catalogues = &opened->catalogues,
                                         .settings = &wp->settings,
                                         .input = &opened->session.input,
                                         .needs = needs};
    if (stamp_of(&opened->session.profile->files) != opened->stamp)
        return fail_changed(wp, err);
    return wp_session_open(session, &request, err);
}

/* A directory may have gained files. */
static bool is_same_profile(const struct wp_profile *one, const struct wp_profile *other)
{
    return one->files.count == other->files.count &&
           one->dispatches.count == other->dispatches.count &&
           one->kernels.keys.count == other->kernels.keys.count &&
           one->activity.names.keys.count == other->activity.names.keys.count;
}

wp_status wp_with_every_counter(struct waveprof *wp, struct wp_session **session,
                                struct wp_error *err)
{
    struct wp_opened *opened = &wp->opened;
    *session = opened->lacks_counters ? &opened->counted : &opened->session;
    if (!opened->lacks_counters || opened->counted.profile)
        return WP_OK;
    wp_status status = wp_read_again(wp, needs_of_handle(true), *session, err);
    if (status == WP_OK && !is_same_profile(opened->session.profile, (*session)->profile))
        status = fail_changed(wp, err);
    if (status != WP_OK)
        wp_session_close(*session);
    return status;
}

static struct wp_needs needs_with(enum wp_need further)
{
    struct wp_needs needs = needs_of_handle(false);
    needs.set |= further;
    return needs;
}

/* Opens a further session, unless it is open. */
static wp_status open_with(struct waveprof *wp, struct wp_needs needs, struct wp_session *session,
                           struct wp_error *err)
{
    if (session->profile)
        return WP_OK;
    wp_status status = wp_read_again(wp, needs, session, err);
    if (status != WP_OK)
        wp_session_close(session);
    return status;
}

wp_status wp_with_all_collectives(struct waveprof *wp, struct wp_session **session,
                                  struct wp_error *err)
{
    struct wp_opened *opened = &wp->opened;
    bool lacks_some = wp_profile_note_on(opened->session.profile, WP_NOTE_UNREAD_RANKS);
    struct wp_needs of_digests = {WP_NEEDS_ACTIVITY | WP_NEEDS_COLLECTIVES,
                                  .sums = WP_SUM_COLLECTIVES};
    *session = lacks_some ? &opened->matched : &opened->session;
    return open_with(wp, opened->is_job ? of_digests : needs_with(WP_NEEDS_COLLECTIVES), *session,
                     err);
}

wp_status wp_with_all_steps(struct waveprof *wp, struct wp_session **session, struct wp_error *err)
{
    struct wp_opened *opened = &wp->opened;
    *session = opened->session.profile->lacks_steps ? &opened->stepped : &opened->session;
    WP_TRY(open_with(wp, needs_with(WP_NEEDS_STEPS), *session, err));
    if (!(*session)->profile->lacks_steps)
        return WP_OK;
    wp_session_close(*session);
    return wp_fail_memory(err);
}
