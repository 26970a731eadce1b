#include "tracer/hip/calls/libraries.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Code that was generated at run time is in no object, and gets a route for each page. */
    PAGE = 4096,
    MAX_ROUTES = 256,
};

struct object {
    uintptr_t start, size;
    size_t position; /* in the order of loading */
    char path[PATH_MAX];
};

/* It asks for the object that holds an address, or else for the first of the hook's libraries. */
struct search {
    const struct wp_hook *hook;
    const void *address;
    struct object *object;
    size_t position, count;
};

wp_dlsym_function *wp_next_dlsym(void)
{
#ifdef __x86_64__
    static void *_Atomic known;
    if (!known) {
        /* Only libc's has a version. Another preloaded library may have one that comes first. */
        void *libc = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        known = (__extension__(wp_dlsym_function *) libc)(RTLD_NEXT, "dlsym");
    }
    return __extension__(wp_dlsym_function *) known;
#else
    return dlsym;
#endif
}

static bool is_library_of(const struct wp_hook *hook, const char *path)
{
    const char *slash = strrchr(path, '/');
    return strstr(slash ? slash : path, hook->library) != NULL;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    uintptr_t start = UINTPTR_MAX, end = 0, address = (uintptr_t)search->address;
    size_t length = strlen(info->dlpi_name);
    (void)size;

    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD) {
            uintptr_t first = info->dlpi_addr + part->p_vaddr;
            start = first < start ? first : start;
            end = first + part->p_memsz > end ? first + part->p_memsz : end;
        }
    bool matches = search->hook ? is_library_of(search->hook, info->dlpi_name)
                                : address >= start && address < end;
    if (matches && length < PATH_MAX && search->count++ == 0) {
        search->object->start = start;
        search->object->size = end - start;
        search->object->position = search->position;
        memcpy(search->object->path, info->dlpi_name, length + 1);
    }
    search->position++;
    return 0;
}

/* dladdr would go through all of the object's symbols, and PyTorch has very many. */
static bool find_object(const void *address, struct object *object)
{
    struct search search = {.address = address, .object = object};
    (void)dl_iterate_phdr(visit, &search);
    return search.count > 0;
}

static size_t count_libraries(const struct wp_hook *hook, struct object *first)
{
    struct search search = {.hook = hook, .object = first};
    (void)dl_iterate_phdr(visit, &search);
    return search.count;
}

static void *find_in(const struct wp_hook *hook, const struct object *object)
{
    void *handle = *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *found = wp_next_dlsym()(handle, hook->symbol);
    (void)dlclose(handle);
    return (uintptr_t)found == (uintptr_t)hook->linked ? NULL : found;
}

void *wp_find_beside(const struct wp_hook *hook, const void *address)
{
    struct object object;
    return find_object(address, &object) ? find_in(hook, &object) : NULL;
}

static bool hold(const struct object *object)
{
    return dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

bool wp_hold_library(const struct wp_hook *hook, const void *address)
{
    struct object object;
    return find_object(address, &object) && is_library_of(hook, object.path) && hold(&object);
}

/*
 * The linker looks in the global scope as it was when the caller was loaded, and then in the
 * caller's own. The caller is opened only if that can matter: it may be in its destructor, and
 * opening it then would run its constructors again.
 */
static void *choose(const struct wp_hook *hook, const struct object *caller)
{
    struct object library;
    void *global = wp_next_dlsym()(RTLD_NEXT, hook->symbol), *own = NULL;
    size_t count = count_libraries(hook, &library);

    if (count == 1)
        return global ? global : find_in(hook, &library);
    if (global && (count == 0 || !caller ||
                   (find_object(global, &library) && library.position < caller->position)))
        return global;
    if (caller)
        own = find_in(hook, caller);
    if (own || global || count == 0)
        return own ? own : global;
    return find_in(hook, &library);
}

static void remember(struct wp_hook *hook, struct wp_route wanted)
{
    size_t count = 0;
    for (const struct wp_route *route = hook->routes; route; route = route->next)
        count++;
    struct wp_route *route = count < MAX_ROUTES ? malloc(sizeof *route) : NULL;
    if (!route)
        return;
    *route = wanted;
    while (!atomic_compare_exchange_weak(&hook->routes, &route->next, route))
        continue;
}

void *wp_hook_add_route(struct wp_hook *hook, const void *caller)
{
    int saved_errno = errno;
    struct object object;
    struct wp_route route = {.start = (uintptr_t)caller / PAGE * PAGE, .size = PAGE};
    bool is_in_object = find_object(caller, &object);

    if (is_in_object)
        route = (struct wp_route){.start = object.start, .size = object.size};
    route.target = choose(hook, is_in_object ? &object : NULL);
    if (route.target) {
        /* A route must not outlive its target. */
        if (find_object(route.target, &object))
            (void)hold(&object);
        remember(hook, route);
    }
    (void)dlerror();
    errno = saved_errno;
    return route.target;
}
