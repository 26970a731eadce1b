#include "tracer/hip/calls/libraries.h"

#include "tracer/core/loaded_objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Code that was generated at run time is in no object, and gets a route for each page. */
    PAGE = 4096,
    MAX_ROUTES = 256,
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

static void *find_in(const struct wp_hook *hook, const struct wp_loaded_object *object)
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
    struct wp_loaded_object object;
    return wp_find_object_at(address, &object) ? find_in(hook, &object) : NULL;
}

static bool hold(const struct wp_loaded_object *object)
{
    return dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

bool wp_hold_library(const struct wp_hook *hook, const void *address)
{
    struct wp_loaded_object object;
    return wp_find_object_at(address, &object) && wp_object_is_named(object.path, hook->library) &&
           hold(&object);
}

/*
 * The linker looks in the global scope as it was when the caller was loaded, and then in the
 * caller's own. The caller is opened only if that can matter: it may be in its destructor, and
 * opening it then would run its constructors again.
 */
static void *choose(const struct wp_hook *hook, const struct wp_loaded_object *caller)
{
    struct wp_loaded_object library;
    void *global = wp_next_dlsym()(RTLD_NEXT, hook->symbol), *own = NULL;
    size_t count = wp_find_objects_named(hook->library, 0, &library);

    if (count == 1)
        return global ? global : find_in(hook, &library);
    if (global && (count == 0 || !caller ||
                   (wp_find_object_at(global, &library) && library.position < caller->position)))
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
    struct wp_loaded_object object;
    struct wp_route route = {.start = (uintptr_t)caller / PAGE * PAGE, .size = PAGE};
    bool is_in_object = wp_find_object_at(caller, &object);

    if (is_in_object)
        route = (struct wp_route){.start = object.start, .size = object.size};
    route.target = choose(hook, is_in_object ? &object : NULL);
    if (route.target) {
        /* A route must not outlive its target. */
        if (wp_find_object_at(route.target, &object))
            (void)hold(&object);
        remember(hook, route);
    }
    (void)dlerror();
    errno = saved_errno;
    return route.target;
}
