/* The copies and fills that HIP does with kernels of its own, which it calls blits. */
#ifndef WP_TRACER_HIP_COPIES_BLITS_H
#define WP_TRACER_HIP_COPIES_BLITS_H

#include "tracer/hip/code/runtime_kernels.h"
#include "tracer/hip/work/work.h"

/*
 * Turns a dispatch of such a kernel into a copy. The work's call, device and queue must be set.
 * `arguments` is their address in the packet, or 0. Returns false if it is nothing that the program
 * asked for, and so is not to be timed.
 */
bool wp_blit_describe(enum wp_runtime_kernel kernel, uint64_t arguments, struct wp_work *work);

/*
 * An intercepted packet may be described late, on another thread. This has each blit taken off its
 * request in time. It is called within OnLoad.
 */
void wp_blits_start_counting(void);

#endif
