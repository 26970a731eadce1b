#include "collect/collectors/tracers/code_folder.h"

#include <stdio.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "store/manifest.h"
#include "store/tracer_record.h"

static const char *parent_of(const char *path, struct wp_arena *arena)
{
    return wp_arena_text(arena, wp_path_parent(path));
}

/* The path is like TOP/rank_3/trace/code/NAME, and an equal name stands for equal content. */
static void share_with_first_rank(const char *path, struct wp_arena *arena)
{
    const char *own = parent_of(parent_of(parent_of(path, arena), arena), arena);
    uint32_t rank;
    if (!wp_is_rank_directory(wp_arena_text(arena, wp_path_name(own)), &rank) || rank == 0)
        return;
    const char *first = wp_arena_format(arena, "%s/" WP_RANK_PREFIX "0%s", parent_of(own, arena),
                                        path + strlen(own));
    const char *draft =
        wp_arena_format(arena, "%s/.link" WP_TRACE_DRAFT_ENDING, parent_of(path, arena));
    if (arena->failed || link(first, draft) != 0)
        return;
    (void)rename(draft, path);
    (void)unlink(draft); /* it stays if both were one file already */
}

void wp_tidy_code_folders(const char *base, wp_strings *files, struct wp_arena *arena)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = wp_arena_format(arena, "%s/%s", base, files->items[i]);
        struct wp_span name = wp_path_name(path);
        bool is_inside = wp_span_is(wp_path_name(parent_of(path, arena)), WP_TRACE_CODE_DIRECTORY);
        if (is_inside && wp_span_take_suffix(&name, WP_TRACE_CODE_ENDING))
            share_with_first_rank(path, arena);
        else if (is_inside && wp_span_take_suffix(&name, WP_TRACE_DRAFT_ENDING) &&
                 unlink(path) == 0)
            continue;
        files->items[kept++] = files->items[i];
    }
    files->count = kept;
}
