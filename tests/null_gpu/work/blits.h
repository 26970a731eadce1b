/* The kernels with which the runtime copies and fills. The null GPU does their work for them. */
#ifndef NULL_GPU_BLITS_H
#define NULL_GPU_BLITS_H

#include <stdint.h>

#include "packets.h"
#include "transfer.h"

typedef struct transfer blit_function(const struct dispatch_packet *packet, const char *arguments);

/* Returns NULL for a kernel that moves no bytes. HSA's own kernels have the name "". */
blit_function *find_blit(uint64_t kernel_object, const char *name);

#endif
