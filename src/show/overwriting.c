#include "show/overwriting.h"

#include <sys/stat.h>

#include "export/replacing.h"
#include "read/is_recording.h"

static bool is_among(const struct stat *file, const wp_strings *paths)
{
    struct stat other;
    for (size_t i = 0; i < paths->count; i++)
        if (stat(paths->items[i], &other) == 0 && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return true;
    return false;
}

static bool is_input(struct wp_read_files inputs, const struct stat *file)
{
    for (size_t i = 0; i < inputs.session_count; i++)
        if (is_among(file, &inputs.sessions[i].profile->files) ||
            is_among(file, &inputs.sessions[i].profile->definition_files))
            return true;
    for (size_t i = 0; i < inputs.other_count; i++)
        if (is_among(file, &inputs.others[i]))
            return true;
    return is_among(file, &inputs.settings->metric_files) ||
           is_among(file, &inputs.settings->name_files) ||
           is_among(file, &inputs.settings->operator_files);
}

wp_status wp_check_replaceable(struct wp_read_files inputs, const char *path, bool may_be_roofs,
                               struct wp_error *err)
{
    struct stat file;
    const char *kind = NULL;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return WP_OK;
    if (is_input(inputs, &file))
        return wp_fail(err, WP_ERR_USAGE, "%s is an input, and will not be written over", path);
    if (!wp_is_marked_as_output(path))
        WP_TRY(wp_kind_of_recording(path, &kind, err));
    if (!kind || (may_be_roofs && kind == WP_RECORDED_ROOFS))
        return WP_OK;
    return wp_fail(
        err, WP_ERR_USAGE,
        "%s looks like a recording (%s), and will not be written over; name another file", path,
        kind);
}
