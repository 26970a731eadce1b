/* Lists the readers of all formats, and finds the one for a file by what the file holds. */
#ifndef WP_READ_FORMATS_READERS_H
#define WP_READ_FORMATS_READERS_H

#include "read/formats/common/reader.h"

/* Fills in a file of which only the path and the name are set. Close its pipe when done. */
wp_status wp_identify(struct wp_file *file, struct wp_error *err);
/* Has the reader scan the first records, once. A damaged file fails later, when it is read. */
wp_status wp_scan_header(struct wp_file *file, struct wp_error *err);
/* Says why a file with no reader, or with a foreign one, cannot be read. */
wp_status wp_fail_unreadable(const struct wp_file *file, struct wp_error *err);

/* A reader's number holds only within one release. One that names no reader gives NULL. */
uint32_t wp_number_of_reader(const struct wp_reader *reader);
const struct wp_reader *wp_reader_numbered(uint32_t number);

#endif
