/*
 * Times work by the program's own signal. The packet then reaches the GPU untouched, so the program
 * sees its signal fall, and its times, exactly as without the tracer. The times must be read before
 * the signal is used again. Nothing here waits for the file.
 */
#ifndef WP_TRACER_HIP_WORK_BORROWED_H
#define WP_TRACER_HIP_WORK_BORROWED_H

#include "tracer/hip/work/pending.h"

/* Borrows `pending->theirs`. Returns false if that may also count other work. */
bool wp_borrow(struct wp_pending_work *pending);

/* Settles any completed work that has this signal. Returns true if some is still waiting for it. */
bool wp_borrowed_check_signal(struct wp_hsa_signal *signal);

/* Settles such work in any case, if need be without times. */
void wp_borrowed_give_back(struct wp_hsa_signal *signal);
void wp_borrowed_abandon(struct wp_pending_work *pending);

/* Writes other work's ticks into a signal, without their being taken for the borrower's. */
void wp_borrowed_overwrite_ticks(struct wp_hsa_signal *signal, const struct wp_hsa_signal *from);

void wp_borrowed_after_fork(void);

#endif
