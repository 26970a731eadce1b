/*
 * SQLite's own file layer either ignores a write-ahead log or creates a file beside it, and it
 * fills a page that is cut off with zeros. This layer shows SQLite the database and its log, and
 * has no way to write, lock or delete anything.
 */
#include "base/sqlite/database_file.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/io/directory.h"

enum {
    HEADER_SIZE = 100,
    LARGEST_PAGE = 65536,
    SMALLEST_USABLE_SIZE = 480,
    UTF_8 = 1
};

/* The contents of the database or of its log. A missing log is all 0, and so is empty. */
struct contents {
    struct wp_source *source;
    uint64_t size;     /* as SQLite is told: for a cut database, what its header claims */
    bool is_in_memory; /* because the source cannot seek */
    struct wp_buffer memory;
};

struct wp_database_file {
    sqlite3_vfs system;
    char system_name[40];
    struct contents database, log;
    bool is_cut_short;
    struct wp_db_paging paging;
};

struct handle {
    sqlite3_file base;
    const struct contents *contents;
};

/* Bytes that are not all there read as zeros, which SQLite takes for a damaged page. */
static wp_status read_bytes(const struct contents *contents, uint64_t offset, void *into,
                            size_t size, struct wp_error *err)
{
    size_t got = 0;
    if (contents->source && !contents->is_in_memory) {
        WP_TRY(wp_source_read_at(contents->source, offset, into, size, &got, err));
    } else if (offset + size <= contents->memory.size) {
        memcpy(into, wp_buffer_text(&contents->memory) + offset, size);
        got = size;
    }
    /* Half a page would pass for a whole one with rows of zeros. */
    if (got < size)
        memset(into, 0, size);
    return WP_OK;
}

static int handle_read(sqlite3_file *handle, void *into, int size, sqlite3_int64 offset)
{
    struct wp_error ignored; /* SQLite has its own words for it */
    wp_status status = read_bytes(((struct handle *)handle)->contents, (uint64_t)offset, into,
                                  (size_t)size, &ignored);
    return status == WP_OK ? SQLITE_OK : SQLITE_IOERR_READ;
}

static int handle_size(sqlite3_file *handle, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((struct handle *)handle)->contents->size;
    return SQLITE_OK;
}

static int refuse_write(sqlite3_file *handle, const void *bytes, int size, sqlite3_int64 offset)
{
    (void)handle, (void)bytes, (void)size, (void)offset;
    return SQLITE_READONLY;
}

static int refuse_truncate(sqlite3_file *handle, sqlite3_int64 size)
{
    (void)handle, (void)size;
    return SQLITE_READONLY;
}

static int refuse_delete(sqlite3_vfs *system, const char *name, int syncs_directory)
{
    (void)system, (void)name, (void)syncs_directory;
    return SQLITE_READONLY;
}

static int handle_close(sqlite3_file *handle)
{
    (void)handle;
    return SQLITE_OK;
}

/* Stands for locking, unlocking and syncing. */
static int handle_nothing(sqlite3_file *handle, int argument)
{
    (void)handle, (void)argument;
    return SQLITE_OK;
}

static int handle_control(sqlite3_file *handle, int operation, void *argument)
{
    (void)handle, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

/* SQLITE_IOCAP_IMMUTABLE would make SQLite ignore the log. */
static int handle_traits(sqlite3_file *handle)
{
    (void)handle;
    return 0;
}

static int system_open(sqlite3_vfs *system, const char *name, sqlite3_file *handle, int flags,
                       int *granted)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = handle_close,
                                               .xRead = handle_read,
                                               .xWrite = refuse_write,
                                               .xTruncate = refuse_truncate,
                                               .xSync = handle_nothing,
                                               .xFileSize = handle_size,
                                               .xLock = handle_nothing,
                                               .xUnlock = handle_nothing,
                                               .xFileControl = handle_control,
                                               .xDeviceCharacteristics = handle_traits};
    const struct wp_database_file *file = system->pAppData;
    (void)name;
    handle->pMethods = NULL;
    if (!(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
        return SQLITE_CANTOPEN;
    *(struct handle *)handle =
        (struct handle){{&methods}, flags & SQLITE_OPEN_WAL ? &file->log : &file->database};
    if (granted)
        *granted = SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

/* Only the log is ever said to exist. A rollback journal could not be played back. */
static int system_access(sqlite3_vfs *system, const char *name, int flags, int *exists)
{
    const struct wp_database_file *file = system->pAppData;
    (void)flags;
    *exists = file->log.size > 0 && wp_span_ends_with_nocase(wp_span_of(name), "-wal");
    return SQLITE_OK;
}

/* SQLite sleeps to wait for another connection's lock, and there is none. */
static int system_sleep(sqlite3_vfs *system, int microseconds)
{
    (void)system;
    return microseconds;
}

static int system_path(sqlite3_vfs *system, const char *name, int size, char *path)
{
    (void)system;
    (void)snprintf(path, (size_t)size, "%s", name);
    return SQLITE_OK;
}

static wp_status open_log(struct wp_database_file *file, struct wp_error *err)
{
    struct wp_buffer path = {0};
    wp_buffer_printf(&path, "%s-wal", wp_source_path(file->database.source));
    wp_status status = path.failed ? wp_fail_memory(err) : WP_OK;
    if (status == WP_OK && wp_path_is_file(path.data))
        status = wp_source_open(path.data, &file->log.source, err);
    if (file->log.source && !wp_source_is_seekable(file->log.source, &file->log.size))
        file->log.size = 0;
    wp_buffer_free(&path);
    return status;
}

static uint32_t big_endian(const unsigned char *bytes)
{
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

static wp_status start(struct wp_database_file *file, struct wp_error *err)
{
    struct contents *database = &file->database;
    database->is_in_memory = !wp_source_is_seekable(database->source, &database->size);
    if (database->is_in_memory) {
        WP_TRY(wp_source_read_all(database->source, (size_t)WP_MAX_UNPACKED_DATABASE_MIB << 20,
                                  &database->memory, err));
        database->size = database->memory.size;
    }
    unsigned char header[HEADER_SIZE];
    WP_TRY(read_bytes(database, 0, header, sizeof header, err));
    size_t page_size = (size_t)header[16] << 8 | (size_t)header[17] << 16;
    if (page_size < 512 || page_size > LARGEST_PAGE || database->size < page_size)
        return wp_fail(err, WP_ERR_FORMAT,
                       "%s: the database is cut short or damaged in its first page",
                       wp_source_path(database->source));
    WP_TRY(open_log(file, err));
    /* After an interrupted checkpoint, the pages that the file lacks are still in the log. */
    uint64_t claimed_size = (uint64_t)big_endian(header + 28) * page_size;
    file->is_cut_short = claimed_size > database->size && file->log.size < page_size;
    size_t usable_size = page_size - header[20];
    if (file->log.size == 0 && big_endian(header + 56) == UTF_8 &&
        usable_size >= SMALLEST_USABLE_SIZE)
        file->paging = (struct wp_db_paging){page_size, usable_size,
                                             WP_MIN(database->size, claimed_size) / page_size};
    database->size = WP_MAX(database->size, claimed_size);
    return WP_OK;
}

wp_status wp_database_file_open(struct wp_source *source, struct wp_database_file **file,
                                struct wp_error *err)
{
    struct wp_database_file *opened = *file = calloc(1, sizeof **file);
    WP_TRY_ALLOC(opened, err);
    opened->database.source = source;
    WP_TRY(start(opened, err));
    (void)snprintf(opened->system_name, sizeof opened->system_name, "waveprof-%p", (void *)opened);
    opened->system = (sqlite3_vfs){.iVersion = 1,
                                   .szOsFile = sizeof(struct handle),
                                   .mxPathname = 64,
                                   .zName = opened->system_name,
                                   .pAppData = opened,
                                   .xOpen = system_open,
                                   .xDelete = refuse_delete,
                                   .xAccess = system_access,
                                   .xFullPathname = system_path,
                                   .xSleep = system_sleep};
    return sqlite3_vfs_register(&opened->system, 0) == SQLITE_OK ? WP_OK : wp_fail_memory(err);
}

void wp_database_file_close(struct wp_database_file *file)
{
    if (!file)
        return;
    if (file->system.zName)
        (void)sqlite3_vfs_unregister(&file->system);
    wp_source_close(file->log.source);
    wp_buffer_free(&file->database.memory);
    free(file);
}

const char *wp_database_file_system(const struct wp_database_file *file)
{
    return file->system_name;
}

bool wp_database_file_is_cut_short(const struct wp_database_file *file)
{
    return file->is_cut_short;
}

struct wp_db_paging wp_database_file_paging(const struct wp_database_file *file)
{
    return file->paging;
}

wp_status wp_database_file_read(const struct wp_database_file *file, uint64_t offset, void *into,
                                size_t size, struct wp_error *err)
{
    return read_bytes(&file->database, offset, into, size, err);
}
