/* The life of a handle: its settings, and opening a profile in it. */
#include <stdlib.h>

#include "library/reading.h"

const char *waveprof_version(void)
{
    return WAVEPROF_VERSION;
}

struct waveprof *waveprof_new(void)
{
    struct waveprof *wp = calloc(1, sizeof *wp);
    if (!wp)
        return NULL;
    wp->settings = wp_default_settings();
    wp->plain_locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (wp->plain_locale)
        return wp;
    free(wp);
    return NULL;
}

static void close_profile(struct wp_opened *opened)
{
    wp_session_close(&opened->counted);
    wp_session_close(&opened->matched);
    wp_session_close(&opened->stepped);
    wp_session_close(&opened->session);
    wp_catalogues_close(&opened->catalogues);
    wp_arena_free(&opened->arena);
    *opened = (struct wp_opened){0};
}

void waveprof_free(struct waveprof *wp)
{
    if (!wp)
        return;
    close_profile(&wp->opened);
    freelocale(wp->plain_locale);
    wp_digester_free(&wp->digester);
    wp_buffer_free(&wp->digest);
    wp_arena_free(&wp->arena);
    free(wp);
}

const char *waveprof_error(const struct waveprof *wp)
{
    return wp->error.message;
}

static wp_status set(struct waveprof *wp, const char *option, const char *given)
{
    struct wp_error *err = &wp->error;
    if (wp->opened.session.profile)
        return wp_fail(err, WP_ERR_USAGE, "options must be set before the profile is opened");
    if (!option || !given || !given[0])
        return wp_fail(err, WP_ERR_USAGE, "an option needs a name, and a value that is not empty");
    const struct wp_setting *setting = wp_setting_named(wp_span_of(option));
    if (!setting)
        return wp_fail(err, WP_ERR_USAGE, "there is no option \"%.60s\"; waveprof.h lists them",
                       option);
    const char *value = wp_arena_copy(&wp->arena, wp_span_of(given));
    WP_TRY_ALLOC(value, err);
    return wp_apply_setting((struct wp_settings_target){&wp->settings, &wp->input, &wp->arena},
                            setting, wp_span_of(option), value, err);
}

enum waveprof_status waveprof_set(struct waveprof *wp, const char *option, const char *value)
{
    wp_enter_library(wp);
    return wp_leave_library(wp, set(wp, option, value));
}

static wp_status list_kernels(struct wp_opened *opened, struct wp_error *err)
{
    const struct wp_kernel_stats *kernels;
    WP_TRY(wp_session_kernels(&opened->session, WP_BY_KERNEL, &kernels, err));
    size_t kernel_count = opened->session.profile->kernels.keys.count;
    opened->kernels = *kernels;
    opened->row_of_kernel = WP_NEW(&opened->arena, size_t, kernel_count);
    WP_TRY_ALLOC(opened->row_of_kernel, err);
    for (size_t kernel = 0; kernel < kernel_count; kernel++)
        opened->row_of_kernel[kernel] = WAVEPROF_NO_KERNEL;
    for (size_t row = 0; row < kernels->count; row++)
        opened->row_of_kernel[kernels->rows[row].kernel] = row;
    return WP_OK;
}

static wp_status open_profile(struct waveprof *wp, const char *const *paths, size_t count,
                              struct wp_opening opening)
{
    struct wp_opened *opened = &wp->opened;
    struct wp_error *err = &wp->error;
    struct wp_input input = wp->input;
    input.facts = &opened->facts;
    if (!paths || count == 0)
        return wp_fail(err, WP_ERR_USAGE, "no path is given");
    for (size_t i = 0; i < count; i++) {
        if (!paths[i])
            return wp_fail(err, WP_ERR_USAGE, "no path is given");
        const char *path = wp_arena_copy(&opened->arena, wp_span_of(paths[i]));
        WP_TRY_ALLOC(path && WP_ARENA_PUSH(&opened->arena, &input.paths, path), err);
    }
    const struct wp_catalogue *metrics; /* a fault in the user's own must show at once */
    WP_TRY(wp_catalogues_open(&opened->catalogues, &wp->settings, err));
    WP_TRY(wp_metric_catalogue(&opened->catalogues, &metrics, err));
    WP_TRY(wp_read_first(wp, &input, opening));
    return list_kernels(opened, err);
}

enum waveprof_status wp_open_once(struct waveprof *wp, const char *const *paths, size_t count,
                                  struct wp_opening opening)
{
    wp_enter_library(wp);
    if (wp->opened.session.profile)
        return wp_leave_library(wp, wp_fail(&wp->error, WP_ERR_USAGE, "a profile is open already"));
    enum waveprof_status status = wp_leave_library(wp, open_profile(wp, paths, count, opening));
    if (status != WAVEPROF_OK)
        close_profile(&wp->opened);
    return status;
}

enum waveprof_status waveprof_open(struct waveprof *wp, const char *path)
{
    return wp_open_once(wp, &path, 1, (struct wp_opening){.is_eager = true});
}

enum waveprof_status waveprof_open_paths(struct waveprof *wp, const char *const *paths,
                                         size_t count)
{
    return wp_open_once(wp, paths, count, (struct wp_opening){0});
}

size_t waveprof_note_count(const struct waveprof *wp)
{
    const struct wp_profile *profile = wp->opened.session.profile;
    return profile ? profile->notes.count : 0;
}

const char *waveprof_note(const struct waveprof *wp, size_t note)
{
    return note < waveprof_note_count(wp) ? wp->opened.session.profile->notes.items[note].text
                                          : NULL;
}
