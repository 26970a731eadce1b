/* Arrays that grow. Each starts out as {0}; free its `items` when done. */
#ifndef WP_BASE_ARRAY_H
#define WP_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define WP_COUNT(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))
#define WP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WP_MAX(a, b) ((a) > (b) ? (a) : (b))
/* Gives -1, 0 or 1, as a comparison function returns. */
#define WP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#define WP_ARRAY(type)   \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

typedef WP_ARRAY(const char *) wp_strings;

/* Returns the moved items, or the old ones with `capacity` unchanged when memory runs out. */
void *wp_array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/*
 * WP_RESERVE and WP_PUSH evaluate `array` several times. When memory runs out they are false, and
 * leave the array as it was.
 */
#define WP_RESERVE(array, needed)                                                   \
    (((array)->capacity >= (needed) ||                                              \
      ((array)->items = wp_array_grow((array)->items, &(array)->capacity, (needed), \
                                      sizeof(__typeof__(*(array)->items))),         \
       (array)->capacity >= (needed))) &&                                           \
     (array)->items)
#define WP_PUSH(array, ...)                   \
    (WP_RESERVE(array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Moves all items of `from` to the end of `array`. False when memory runs out. */
#define WP_MOVE_ALL(array, from)                                               \
    ((from)->count == 0 ||                                                     \
     ((array)->count == 0 ? (free((void *)(array)->items), *(array) = *(from), \
                             memset((from), 0, sizeof *(from)), true)          \
                          : WP_APPEND((array), (from)) && ((from)->count = 0, true)))
/* Copies all items of `from` to the end of `array`. False when memory runs out. */
#define WP_APPEND(array, from)                                                           \
    ((from)->count == 0 || (WP_RESERVE(array, (array)->count + (from)->count) &&         \
                            (memcpy((array)->items + (array)->count, (from)->items,      \
                                    (from)->count * sizeof(__typeof__(*(from)->items))), \
                             (array)->count += (from)->count)))

/*
 * These do as malloc, calloc and realloc for `count` items, with huge pages if they are many. The
 * first two suit arrays that will not grow. Each gives NULL when memory runs out.
 */
void *wp_alloc_large(size_t count, size_t item_size);
void *wp_alloc_large_zeros(size_t count, size_t item_size);
void *wp_resize_large(void *items, size_t count, size_t item_size);

/* qsort that accepts an empty array with no storage. */
void wp_sort(void *items, size_t count, size_t item_size,
             int (*compare)(const void *, const void *));

/* Sorts in ascending order. No value may be NaN. */
void wp_sort_doubles(double *values, size_t count);

bool wp_strings_have(const wp_strings *list, const char *text);

#endif
