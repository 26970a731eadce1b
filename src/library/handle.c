#include "library/handle.h"

#include "session/out_of_memory.h"

void wp_enter_library(struct waveprof *wp)
{
    wp->callers_locale = uselocale(wp->plain_locale);
}

enum waveprof_status wp_leave_library(struct waveprof *wp, wp_status status)
{
    static const enum waveprof_status public_names[] = {
        [WP_OK] = WAVEPROF_OK,
        [WP_ERR_MEMORY] = WAVEPROF_ERROR_MEMORY,
        [WP_ERR_IO] = WAVEPROF_ERROR_IO,
        [WP_ERR_FORMAT] = WAVEPROF_ERROR_FORMAT,
        [WP_ERR_LIMIT] = WAVEPROF_ERROR_LIMIT,
        [WP_ERR_EMPTY] = WAVEPROF_ERROR_EMPTY,
        [WP_ERR_UNAVAILABLE] = WAVEPROF_ERROR_EMPTY,
        [WP_ERR_USAGE] = WAVEPROF_ERROR_USAGE,
    };
    (void)uselocale(wp->callers_locale);
    if (status == WP_ERR_MEMORY)
        wp_explain_lack_of_memory(&wp->opened.facts, &wp->error);
    if (status == WP_OK)
        wp->error.message[0] = '\0';
    return public_names[status];
}

wp_status wp_check_open(struct waveprof *wp)
{
    return wp->opened.session.profile ? WP_OK
                                      : wp_fail(&wp->error, WP_ERR_USAGE, "no profile is open");
}

wp_status wp_fail_without_events(const char *what, struct wp_error *err)
{
    return wp_fail(err, WP_ERR_UNAVAILABLE,
                   "%s needs single events, and a job that was read rank by rank has only their "
                   "sums; open it as a profile instead, whole or with the option rank",
                   what);
}

wp_status wp_keep_lists(struct waveprof *wp, struct wp_arena *arena)
{
    wp_status status = wp_arena_status(arena, &wp->error);
    if (status == WP_OK)
        wp_arena_adopt(&wp->opened.arena, arena);
    else
        wp_arena_free(arena);
    return status;
}
