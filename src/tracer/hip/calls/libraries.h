/* Finds the real functions among the loaded libraries. All of this is slow, and changes dlerror. */
#ifndef WP_TRACER_HIP_CALLS_LIBRARIES_H
#define WP_TRACER_HIP_CALLS_LIBRARIES_H

#include "tracer/hip/calls/hook.h"

#include <stdbool.h>

typedef void *wp_dlsym_function(void *handle, const char *symbol);

/* The dlsym that the program would have called. It may be asked for before any constructor. */
wp_dlsym_function *wp_next_dlsym(void);

bool wp_is_in_tracer(const void *address);

/* What the code at this address would be bound to without the tracer, or NULL. */
void *wp_find_target(const struct wp_hook *hook, const void *caller);

/* Looks in the object that holds this address, and in the libraries that it needs. */
void *wp_find_beside(const struct wp_hook *hook, const void *address);

/* Keeps the hook's library loaded from now on. Returns false if the address is not in one. */
bool wp_hold_library(const struct wp_hook *hook, const void *address);

#endif
