#include "collect/run_reader.h"

#include "collect/collectors/collector.h"
#include "read/read.h"
#include "read/roles.h"

wp_status wp_read_run(const struct wp_run_reader *reader, const char *name,
                      struct wp_intern *recorded_names, struct wp_profile **profile,
                      struct wp_error *err)
{
    struct wp_read_options options = {.cpu = reader->cpu,
                                      .hardware = reader->hardware,
                                      .attributes = recorded_names ? WP_REQUEST_KERNEL_IDS : 0,
                                      .check_system = true,
                                      .roofs_device = WP_NONE,
                                      .only_run = name,
                                      .recorded_names = recorded_names};
    wp_status status = wp_read_profile(name ? &reader->folder->own : &reader->folder->top, 1,
                                       &options, profile, err);
    if (status == WP_OK)
        status = wp_load_roles(*profile, reader->name_files, false, err);
    if (*profile && (status != WP_OK || (*profile)->dispatches.count == 0)) {
        wp_profile_free(*profile);
        *profile = NULL;
    }
    return status == WP_ERR_EMPTY ? WP_OK : status;
}

const char *wp_damage_of(const struct wp_run_reader *reader, const struct wp_profile *profile)
{
    const struct wp_collector *collector = reader->installation->collector;
    bool may_be_cut = collector && collector->writes_as_it_goes;
    const char *damage =
        wp_profile_note_on(profile, may_be_cut ? WP_NOTE_NO_SPACE : WP_NOTE_CUT_SHORT);
    /* A collector ends every line, so a file of its own that lacks the last break was cut. */
    if (!damage)
        damage = wp_profile_note_on(profile, WP_NOTE_NO_LAST_LINE_BREAK);
    return damage ? damage : wp_profile_note_on(profile, WP_NOTE_UNREADABLE_FILE);
}
