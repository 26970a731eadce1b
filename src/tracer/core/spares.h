/*
 * Keeps blocks of one size for use again. One thread often takes what another gives back, and the
 * C library would make them meet at the lock of the program's heap.
 */
#ifndef WP_TRACER_CORE_SPARES_H
#define WP_TRACER_CORE_SPARES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* The first member of a block. */
struct wp_spare {
    struct wp_spare *next;
};

/* It is empty when zeroed. Neither function waits for another thread. */
struct wp_spares {
    struct wp_spare *_Atomic first;
    atomic_size_t count;
    atomic_bool is_taking;
};

/* Gives a block that is not cleared, or NULL if memory has run out. */
void *wp_spares_take(struct wp_spares *spares, size_t size);

/* Takes back a list of blocks. Those beyond some thousands are freed. */
void wp_spares_give(struct wp_spares *spares, struct wp_spare *list);

#endif
