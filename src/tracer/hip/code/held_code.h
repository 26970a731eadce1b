/*
 * Holds on to a code object from when it is loaded until it first runs, since the program may free
 * its own copy at once. The caller makes sure that only one thread at a time is in here.
 */
#ifndef WP_TRACER_HIP_CODE_HELD_CODE_H
#define WP_TRACER_HIP_CODE_HELD_CODE_H

#include "tracer/hip/code/digest.h"

struct wp_held_code;

/* Equal content gives the same object, as for each of several GPUs. NULL if memory is short. */
struct wp_held_code *wp_code_hold(const char *bytes, size_t size,
                                  const struct wp_content_name *name);
void wp_code_release(struct wp_held_code *code);

/* Returns the code object's number in the records. The first call puts it into the directory. */
uint32_t wp_code_keep(struct wp_held_code *code);

/* Removes from the disk what has not run. */
void wp_held_code_finish(void);
void wp_held_code_after_fork(void);

#endif
