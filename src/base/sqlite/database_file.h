/* The file under a database: all that SQLite gets to see of the file system. */
#ifndef WP_BASE_SQLITE_DATABASE_FILE_H
#define WP_BASE_SQLITE_DATABASE_FILE_H

#include "base/io/source.h"

enum {
    WP_MAX_UNPACKED_DATABASE_MIB = 2048 /* a compressed one has to be held in memory */
};

struct wp_database_file;

/* Borrows the source, and opens the log beside it. Close the file even after a failure. */
wp_status wp_database_file_open(struct wp_source *source, struct wp_database_file **file,
                                struct wp_error *err);
void wp_database_file_close(struct wp_database_file *file); /* accepts NULL */

/* Returns the name of the VFS through which SQLite reads the file. It has no shared memory. */
const char *wp_database_file_system(const struct wp_database_file *file);
bool wp_database_file_is_cut_short(const struct wp_database_file *file);

struct wp_db_paging {
    size_t page_size, usable_size;
    uint64_t page_count; /* 0 if only SQLite can read the pages, as when a log has newer ones */
};

struct wp_db_paging wp_database_file_paging(const struct wp_database_file *file);
/* Reads on any thread. Bytes that are not all there read as zeros. */
wp_status wp_database_file_read(const struct wp_database_file *file, uint64_t offset, void *into,
                                size_t size, struct wp_error *err);

#endif
