/*
 * A hook stands between the program and one function of HIP or ROCTx. The library is preloaded, so
 * that the dynamic linker binds calls to the hook, and dlsym hands out the hook too.
 *
 * HIP's own callback is left to the timing of kernels. For calls, it tells neither a call's status
 * nor a per-thread null stream, its layout is generated anew for each release, and a process has
 * only one, which PyTorch's profiler takes. A function's parameters, by contrast, are fixed by its
 * symbol's version.
 */
#ifndef WP_TRACER_HIP_CALLS_HOOK_H
#define WP_TRACER_HIP_CALLS_HOOK_H

#include <stddef.h>
#include <stdint.h>

/* Where the calls from one loaded object, or from all, go. It never changes, and is never freed. */
struct wp_route {
    uintptr_t start, size;
    void *target;
    struct wp_route *next;
};

struct wp_hook {
    const char *symbol;
    const char *library; /* a part of the file name of each library that has the real function */
    void (*looked_up)(void); /* what dlsym gives */
    void *_Atomic looked_up_target;
    struct wp_route *_Atomic routes;
};

/*
 * Returns what the dynamic linker would have bound the caller to, or NULL. That depends on the
 * caller, since a process may have two runtimes, or both libraries of ROCTx. It keeps errno.
 */
void *wp_hook_add_route(struct wp_hook *hook, const void *caller);

/*
 * Routes all calls to the libraries that the program was linked with, if it has any. Its own calls
 * then never need the dynamic linker's lock, nor change dlerror. The list ends with NULL.
 */
void wp_hooks_route_linked(struct wp_hook *const *hooks);

static inline void *wp_hook_target(struct wp_hook *hook, const void *caller)
{
    for (const struct wp_route *route = hook->routes; route; route = route->next)
        if ((uintptr_t)caller - route->start < route->size)
            return route->target;
    return wp_hook_add_route(hook, caller);
}

/* WP_EACH applies a macro to each of up to 14 pairs in parentheses. */
#define WP_EACH_1(f, a) f a
#define WP_EACH_2(f, a, ...) f a, WP_EACH_1(f, __VA_ARGS__)
#define WP_EACH_3(f, a, ...) f a, WP_EACH_2(f, __VA_ARGS__)
#define WP_EACH_4(f, a, ...) f a, WP_EACH_3(f, __VA_ARGS__)
#define WP_EACH_5(f, a, ...) f a, WP_EACH_4(f, __VA_ARGS__)
#define WP_EACH_6(f, a, ...) f a, WP_EACH_5(f, __VA_ARGS__)
#define WP_EACH_7(f, a, ...) f a, WP_EACH_6(f, __VA_ARGS__)
#define WP_EACH_8(f, a, ...) f a, WP_EACH_7(f, __VA_ARGS__)
#define WP_EACH_9(f, a, ...) f a, WP_EACH_8(f, __VA_ARGS__)
#define WP_EACH_10(f, a, ...) f a, WP_EACH_9(f, __VA_ARGS__)
#define WP_EACH_11(f, a, ...) f a, WP_EACH_10(f, __VA_ARGS__)
#define WP_EACH_12(f, a, ...) f a, WP_EACH_11(f, __VA_ARGS__)
#define WP_EACH_13(f, a, ...) f a, WP_EACH_12(f, __VA_ARGS__)
#define WP_EACH_14(f, a, ...) f a, WP_EACH_13(f, __VA_ARGS__)
#define WP_EACH_FOR(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) WP_EACH_##count
#define WP_EACH(f, ...) \
    WP_EACH_FOR(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, __VA_ARGS__)

/* A parameter is written as (type, name), and the lack of any as (void, ). */
#define WP_PARAMETER(type, name) type name
#define WP_ARGUMENT(type, name) name
#define WP_PARAMETERS(...) WP_EACH(WP_PARAMETER, __VA_ARGS__)
#define WP_ARGUMENTS(...) WP_EACH(WP_ARGUMENT, __VA_ARGS__)

/*
 * Defines `hook_ID` and its two entries, of which `wp_linked_ID` is already declared with its
 * symbol. Each runs `body`, a block in which `target` is the real function or NULL.
 */
#define WP_DEFINE_HOOK(id, its_symbol, its_library, type, body, ...)                     \
    static __typeof__(wp_linked_##id) looked_up_##id;                                    \
    static struct wp_hook hook_##id = {.symbol = (its_symbol),                           \
                                       .library = (its_library),                         \
                                       .looked_up = (void (*)(void))looked_up_##id};     \
    type wp_linked_##id(WP_PARAMETERS(__VA_ARGS__))                                      \
    {                                                                                    \
        __typeof__(wp_linked_##id) *target = __extension__(__typeof__(wp_linked_##id) *) \
            wp_hook_target(&hook_##id, __builtin_return_address(0));                     \
        body                                                                             \
    }                                                                                    \
    static type looked_up_##id(WP_PARAMETERS(__VA_ARGS__))                               \
    {                                                                                    \
        __typeof__(wp_linked_##id) *target =                                             \
            __extension__(__typeof__(wp_linked_##id) *) hook_##id.looked_up_target;      \
        body                                                                             \
    }

#endif
