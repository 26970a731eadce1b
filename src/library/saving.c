/* The one function that writes a file. */
#include "export/destination.h"
#include "library/handle.h"
#include "show/overwriting.h"

static wp_status check(const void *user_data, const char *path, struct wp_error *err)
{
    const struct waveprof *wp = user_data;
    const struct wp_session *session = &wp->opened.session;
    struct wp_read_files inputs = {&wp->settings, session, session->profile ? 1 : 0,
                                   &wp->input.binaries, 1};
    return wp_check_replaceable(inputs, path, false, err);
}

static wp_status save(struct wp_destination *destination, struct wp_span text, struct wp_error *err)
{
    if (!destination->path || !destination->path[0])
        return wp_fail(err, WP_ERR_USAGE, "no path is given");
    WP_TRY(wp_destination_open(destination, WAVEPROF_WRITES_STREAM, err));
    WP_TRY(wp_destination_write(destination, 0, text, err));
    return wp_destination_commit(destination, err);
}

enum waveprof_status waveprof_save(struct waveprof *wp, const char *path, const char *text,
                                   size_t size)
{
    struct wp_destination destination = {path, -1, check, .user_data = wp};
    wp_enter_library(wp);
    wp_status status = save(&destination, (struct wp_span){text, size}, &wp->error);
    wp_destination_close(&destination);
    return wp_leave_library(wp, status);
}
