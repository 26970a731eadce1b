/* The folder of code objects that our HIP tracer leaves in a run's directory. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_CODE_FOLDER_H
#define WP_COLLECT_COLLECTORS_TRACERS_CODE_FOLDER_H

#include "base/intern.h"

/*
 * For a run whose processes have all ended. Removes the drafts that killed ones left, from `files`
 * too, and makes a rank's code a hard link to that of rank 0 where they are equal. The files' paths
 * are from `base` on. What cannot be done only costs space, so nothing fails.
 */
void wp_tidy_code_folders(const char *base, wp_strings *files, struct wp_arena *arena);

#endif
