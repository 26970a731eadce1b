#include "tracer/hip/calls/libraries.h"

#include "tracer/core/loaded_objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Code that was generated at run time is in no object, and gets a route for each page. */
    PAGE = 4096,
};

wp_dlsym_function *wp_next_dlsym(void)
{
#ifdef __x86_64__
    static void *_Atomic known;
    if (!known) {
        /* Only libc's has a version. Another preloaded library may have one that comes first. */
        void *libc = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
        known = libc ? (__extension__(wp_dlsym_function *) libc)(RTLD_NEXT, "dlsym")
                     : dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5"); /* libc lies ahead of this */
    }
    return __extension__(wp_dlsym_function *) known;
#else
    return dlsym;
#endif
}

static const char mark_of_tracer;

/* An address in no object counts as the program's. */
static size_t position_of(const void *address)
{
    struct wp_loaded_object object;
    return wp_find_object_at(address, &object) ? object.position : 0;
}

bool wp_is_in_tracer(const void *address)
{
    return position_of(address) == position_of(&mark_of_tracer);
}

static struct wp_route for_all(void *target)
{
    return (struct wp_route){.size = UINTPTR_MAX, .target = target};
}

/* A function that lies ahead of the hook has had its turn, and has passed the call on. */
static void *find_in(const struct wp_hook *hook, const struct wp_loaded_object *object)
{
    void *handle = *object->path ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *found = wp_next_dlsym()(handle, hook->symbol);
    (void)dlclose(handle);
    return position_of(found) > position_of(&mark_of_tracer) ? found : NULL;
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
static struct wp_route choose(const struct wp_hook *hook, const void *address)
{
    struct wp_loaded_object caller, library;
    struct wp_route route = {.start = (uintptr_t)address / PAGE * PAGE, .size = PAGE};
    void *global = wp_next_dlsym()(RTLD_NEXT, hook->symbol);
    size_t count = wp_find_objects_named(hook->library, 0, &library);
    if (global && count <= 1)
        return for_all(global);

    if (wp_find_object_at(address, &caller)) {
        route = (struct wp_route){.start = caller.start, .size = caller.size};
        if (count != 1 && (!global || position_of(global) >= caller.position))
            route.target = find_in(hook, &caller);
    }
    if (!route.target)
        route.target = global || count == 0 ? global : find_in(hook, &library);
    return route;
}

void *wp_find_target(const struct wp_hook *hook, const void *caller)
{
    return choose(hook, caller).target;
}

/* The target's library is held, since the route must not outlive it. */
static void remember(struct wp_hook *hook, struct wp_route wanted)
{
    struct wp_loaded_object object;
    struct wp_route *route = wanted.target ? malloc(sizeof *route) : NULL;
    if (!route)
        return;
    if (wp_find_object_at(wanted.target, &object))
        (void)hold(&object);
    *route = wanted;
    while (!atomic_compare_exchange_weak(&hook->routes, &route->next, route))
        continue;
}

void *wp_hook_add_route(struct wp_hook *hook, const void *caller)
{
    int saved_errno = errno;
    struct wp_route route = choose(hook, caller);
    remember(hook, route);
    (void)dlerror();
    errno = saved_errno;
    return route.target;
}

void wp_hooks_route_linked(struct wp_hook *const *hooks)
{
    if (wp_find_objects_named(hooks[0]->library, 0, NULL) == 0)
        return;
    for (; *hooks; hooks++)
        remember(*hooks, for_all(wp_next_dlsym()(RTLD_NEXT, (*hooks)->symbol)));
    (void)dlerror();
}
