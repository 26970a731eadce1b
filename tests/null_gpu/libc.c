/*
 * The functions of libc through which the runtime reaches the driver. Its files are led to those of
 * the made-up machine, where the devices are all one plain file, known by its inode.
 */
#undef _FORTIFY_SOURCE /* It would define some of these functions inline. */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base.h"
#include "driver.h"
#include "memory.h"
#include "queues.h"
#include "settings.h"

#define KFD "/dev/kfd"
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))
#define SAME_AS(function) __attribute__((alias(#function)))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

static const char *redirect(const char *path, char buffer[static PATH_MAX])
{
    static const char *const prefixes[] = {KFD, "/dev/dri/", "/dev/accel", "/sys/class/kfd",
                                           "/sys/devices/virtual/kfd"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) {
            (void)snprintf(buffer, PATH_MAX, "%s%s", settings()->root, path);
            return buffer;
        }
    }
    return path;
}

static struct stat device;

static void find_device(void)
{
    char path[PATH_MAX];
    /* A command that has lost the variables can still do all but use the GPU. */
    if (getenv("NULL_GPU_ROOT") && stat(redirect(KFD, path), &device) != 0)
        give_up("cannot find %s: %m", path);
}

static bool is_device(int file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct stat given;
    int saved = errno;
    bool is_same = fstat(file, &given) == 0 && S_ISREG(given.st_mode) && given.st_size == 0 &&
                   pthread_once(&once, find_device) == 0 && given.st_ino == device.st_ino &&
                   given.st_dev == device.st_dev;
    errno = saved;
    return is_same;
}

EXPORTED int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    char buffer[PATH_MAX];
    int file = openat(AT_FDCWD, redirect(path, buffer), flags, mode);
    if (file >= 0 && strcmp(path, KFD) == 0)
        open_driver();
    return file;
}

EXPORTED FILE *fopen(const char *path, const char *mode)
{
    char buffer[PATH_MAX];
    return NEXT(fopen)(redirect(path, buffer), mode);
}

EXPORTED DIR *opendir(const char *path)
{
    char buffer[PATH_MAX];
    return NEXT(opendir)(redirect(path, buffer));
}

EXPORTED int ioctl(int file, unsigned long code, ...)
{
    va_list rest;
    va_start(rest, code);
    void *request = va_arg(rest, void *);
    va_end(rest);
    if (!is_device(file))
        return (int)syscall(SYS_ioctl, file, code, request);
    int saved = errno;
    int problem = _IOC_TYPE(code) == 'K' ? answer_request(_IOC_NR(code), request) : EINVAL;
    errno = problem ? problem : saved;
    return problem ? -1 : 0;
}

/* Allocators call this before dlsym can work, so it goes straight to the kernel. */
static void *map(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return pointer_to((uint64_t)syscall(SYS_mmap, address, size, (long)protection, (long)flags,
                                        (long)file, offset));
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (flags & MAP_ANONYMOUS || !is_device(file))
        return map(address, size, protection, flags, file, offset);
    flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *mapping = map(address, size, protection, flags, -1, 0);
    if (mapping == MAP_FAILED)
        return mapping;
    if (protection == PROT_NONE)
        hide_from_cpu((uintptr_t)mapping);
    else
        note_doorbells((uint64_t)offset, mapping, size);
    commit_vram((uintptr_t)mapping);
    return mapping;
}

EXPORTED int open64(const char *path, int flags, ...) SAME_AS(open);
EXPORTED FILE *fopen64(const char *path, const char *mode) SAME_AS(fopen);
EXPORTED void *mmap64(void *address, size_t size, int protection, int flags, int file,
                      off64_t offset) SAME_AS(mmap);

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
