/* Reads a code object as the runtime has loaded it, so that no name comes from the tracer. */
#ifndef NULL_GPU_CODE_OBJECT_H
#define NULL_GPU_CODE_OBJECT_H

#include <stdint.h>

/* How many arguments of each kind a kernel's source gives it. */
struct signature {
    unsigned pointers, values;
};

/* Returns the kernel's symbol without ".kd", to be freed; "" if it is in no code object. */
char *name_of_kernel(uint64_t kernel_object);

struct signature signature_of_kernel(uint64_t kernel_object, const char *name);

#endif
