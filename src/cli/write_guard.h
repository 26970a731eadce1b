/* Writing that a signal ends leaves no temporary file, and an exporter that crashes is named. */
#ifndef WP_CLI_WRITE_GUARD_H
#define WP_CLI_WRITE_GUARD_H

#include "export/destination.h"

/* Guards one destination at a time. `exporter` is the name of the one that writes to it, or NULL.
 */
void start_guard(const struct wp_destination *destination, const char *exporter);
/* Removes the temporary file, if there is one, for a process that ends at once. */
void abandon_guarded(void);
/* Closes the destination, and ends the guard. */
void close_guarded(struct wp_destination *destination);

#endif
