/* Finds the program and the libraries that are loaded into the process. All of this is slow. */
#ifndef WP_TRACER_CORE_LOADED_OBJECTS_H
#define WP_TRACER_CORE_LOADED_OBJECTS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct wp_loaded_object {
    uintptr_t start, size;
    size_t position;     /* in the order of loading */
    char path[PATH_MAX]; /* empty for the program */
};

/* Returns false if no object holds the address. */
bool wp_find_object_at(const void *address, struct wp_loaded_object *object);

/*
 * Counts the objects that have `part` in their file's name. If there are more than `skipped`, the
 * next one is put into `object`, unless that is NULL.
 */
size_t wp_find_objects_named(const char *part, size_t skipped, struct wp_loaded_object *object);

bool wp_object_is_named(const char *path, const char *part);

#endif
