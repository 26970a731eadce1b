/* HIP's own kernels, most of which copy or fill. HIP calls those blits. */
#ifndef WP_TRACER_HIP_COPIES_BLITS_H
#define WP_TRACER_HIP_COPIES_BLITS_H

#include "tracer/hip/work/work.h"

struct wp_blit;

/* Gives NULL for a kernel of the program's. */
const struct wp_blit *wp_blit_named(const char *name);

/*
 * Turns a dispatch of such a kernel into a copy. The work's call, device and queue must be set, and
 * the packet's arguments must not have been used again. Returns false if it is nothing that the
 * program asked for, and so is not to be timed.
 */
bool wp_blit_describe(const struct wp_blit *blit, const struct wp_packet *packet,
                      struct wp_work *work);

#endif
