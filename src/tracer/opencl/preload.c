#include "tracer/opencl/preload.h"

#include "tracer/core/file.h"
#include "tracer/core/loaded_objects.h"
#include "tracer/opencl/front_end.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct routes {
    cl_icd_dispatch loader;
    bool is_traced;
};

static struct routes *_Atomic found_routes;

/* Opens the library that gives `scope` its OpenCL. It stays open, since its functions are kept. */
static void *open_provider(void *scope)
{
    Dl_info found;
    void *function = dlsym(scope, "clGetPlatformIDs");
    if (!function || !dladdr(function, &found))
        return NULL;
    return dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* Python's wheels bring loaders under other names, and some programs link a runtime directly. */
static void *open_any_provider(void)
{
    struct wp_loaded_object library;
    for (size_t index = 1; wp_find_objects_named("", index, &library) > index; index++) {
        void *object = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
        if (!object)
            continue;
        void *provider = open_provider(object);
        (void)dlclose(object);
        if (provider)
            return provider;
    }
    return NULL;
}

static void *open_loader(void)
{
    void *loader = open_provider(RTLD_NEXT);
    if (!loader)
        loader = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return loader ? loader : open_any_provider();
}

/* Another preloaded tool may lie between this library and the loader. */
static void *find_function(void *loader, const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return function ? function : dlsym(loader, name);
}

/*
 * This takes no lock: a library's constructor may call OpenCL while it holds the dynamic linker's.
 */
static struct routes *find_routes(void)
{
    void *loader = open_loader();
    struct routes *routes = loader ? calloc(1, sizeof *routes) : NULL, *earlier = NULL;
    if (!routes)
        return NULL;
#define FIND(name) routes->loader.name = (__typeof__(name) *)find_function(loader, #name);
    WP_HOOKED_FUNCTIONS(FIND)
    WP_USED_FUNCTIONS(FIND)

    routes->is_traced = wp_opencl_is_traced();
    if (routes->is_traced) {
        const cl_icd_dispatch *unset = NULL;
        atomic_compare_exchange_strong(&wp_next, &unset, &routes->loader);
        wp_file_begin();
    }
    if (atomic_compare_exchange_strong(&found_routes, &earlier, routes))
        return routes;
    if (wp_next != &routes->loader)
        free(routes);
    return earlier;
}

struct wp_preload_route wp_preload_route(void)
{
    static const cl_icd_dispatch nowhere;

    const struct routes *routes = found_routes;
    if (!routes) {
        int saved_errno = errno;
        routes = find_routes();
        (void)dlerror();
        errno = saved_errno;
    }
    if (!routes)
        return (struct wp_preload_route){&nowhere, false};
    return (struct wp_preload_route){&routes->loader, routes->is_traced && !wp_layer_is_active()};
}
