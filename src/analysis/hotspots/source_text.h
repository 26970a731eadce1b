/* Finds the text of source lines, under some directories or else where they were built. */
#ifndef WP_ANALYSIS_HOTSPOTS_SOURCE_TEXT_H
#define WP_ANALYSIS_HOTSPOTS_SOURCE_TEXT_H

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"

struct wp_wanted_line {
    const char *file;
    uint32_t number;
    const char **text;
};

/* Set what is wanted of the first five, and leave the rest 0. */
struct wp_source_search {
    const wp_strings *directories;
    int64_t written_s; /* of what names the lines; 0 if not known */
    /* Returns the path of a copy that is to be preferred to a file, or NULL. */
    const char *(*copy_of)(const void *user_data, const char *file);
    const void *user_data;
    bool keeps_indentation;

    WP_ARRAY(struct wp_wanted_line) lines;
    /* The files that were not found, and those that have changed since. */
    size_t missing_count, newer_count;
    const char *first_missing, *first_newer;
};

/* Notes a line in the scratch, unless it has no file or no number. */
wp_status wp_want_source_text(struct wp_source_search *search, const char *file, uint32_t number,
                              const char **text, struct wp_arena *scratch, struct wp_error *err);
/* Sets the text of each line that is found. It lives in the arena. */
wp_status wp_find_source_texts(struct wp_source_search *search, struct wp_arena *arena,
                               struct wp_error *err);

#endif
