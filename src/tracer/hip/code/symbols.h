/* Knows which kernel a dispatch runs, and keeps the code objects that ran. */
#ifndef WP_TRACER_HIP_CODE_SYMBOLS_H
#define WP_TRACER_HIP_CODE_SYMBOLS_H

#include <stdint.h>

/* Wraps the runtime's loading and unloading of code. It is called within OnLoad. */
void wp_symbols_start(void);

/*
 * Returns the `symbol` of a dispatch's record, for the kernel object in its packet. Call it before
 * the packet can have completed, since the address may then be another kernel's, and only for a
 * dispatch that will be recorded. A kernel's first launch writes its records; the others take no
 * lock. An address that is not known gets a symbol too. For HIP's own kernels, see
 * runtime_kernels.h.
 */
uint32_t wp_symbol_of_kernel_object(uint64_t kernel_object);

/* Does the same where only the kernel's name is known. It is too slow for a launch's path. */
uint32_t wp_symbol_named(const char *name);

#endif
