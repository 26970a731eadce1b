/* OpenCL submits from threads of its own, so only the stack tells who is calling. */
#include "tracer/hip/runtime/opencl_caller.h"

#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

enum {
    DEEPEST_CALLER = 16 /* there may be other tools between it and the tracer */
};

struct opencl_libraries {
    uintptr_t code_start, code_end; /* of the runtime; both 0 if it is not loaded */
    bool has_tracer;
};

/* The runtime is never unloaded once it has started HSA. */
static atomic_uintptr_t known_start, known_end;

static bool is_named(const struct dl_phdr_info *object, const char *start)
{
    return strncmp(basename(object->dlpi_name), start, strlen(start)) == 0;
}

static int note_library(struct dl_phdr_info *object, size_t size, void *user_data)
{
    (void)size;
    struct opencl_libraries *found = user_data;
    found->has_tracer |= is_named(object, "libwaveprof-opencl.so");
    for (size_t i = 0; is_named(object, "libamdocl") && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            found->code_start = object->dlpi_addr + segment->p_vaddr;
            found->code_end = found->code_start + segment->p_memsz;
        }
    }
    return 0;
}

static bool is_called_from(uintptr_t start, uintptr_t end)
{
    void *frames[DEEPEST_CALLER];
    int saved_errno = errno;
    int count = backtrace(frames, DEEPEST_CALLER);
    errno = saved_errno;
    for (int i = 0; i < count; i++)
        if ((uintptr_t)frames[i] >= start && (uintptr_t)frames[i] < end)
            return true;
    return false;
}

bool wp_opencl_makes_queue(void)
{
    struct opencl_libraries found = {0};
    (void)dl_iterate_phdr(note_library, &found);
    if (!found.has_tracer || !found.code_end || !is_called_from(found.code_start, found.code_end))
        return false;
    atomic_store(&known_start, found.code_start);
    atomic_store(&known_end, found.code_end);
    return true;
}

bool wp_opencl_makes_copy(void)
{
    uintptr_t end = atomic_load(&known_end);
    return end && is_called_from(atomic_load(&known_start), end);
}
