/* Preloaded, it makes the disk seem full once a file would pass DISK_BYTES. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int posix_fallocate(int descriptor, off_t offset, off_t length)
{
    const char *bytes = getenv("DISK_BYTES");
    if (bytes && offset + length > strtol(bytes, NULL, 10))
        return errno = ENOSPC;
    return fallocate(descriptor, 0, offset, length) == 0 ? 0 : errno;
}
