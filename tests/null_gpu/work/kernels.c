#include "work/kernels.h"

#include <stdlib.h>

#include "base.h"
#include "work/code_object.h"

enum {
    DESCRIPTOR_BYTES = 64
};

static struct kernel cache[1021];

const struct kernel *find_kernel(uint64_t object)
{
    struct kernel *kernel = &cache[object / DESCRIPTOR_BYTES % COUNT_OF(cache)];
    if (!kernel->name || kernel->object != object) {
        free(kernel->name);
        char *name = name_of_kernel(object);
        *kernel = (struct kernel){object, name, *name ? cost_by_name(name) : NULL,
                                  find_blit(object, name), find_stream_operation(name)};
    }
    return kernel;
}

void forget_kernels(void)
{
    for (size_t i = 0; i < COUNT_OF(cache); i++)
        cache[i].object = NEVER;
}
