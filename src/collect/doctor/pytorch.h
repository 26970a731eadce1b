/*
 * The doctor's check for the ROCm that PyTorch's wheels bundle. With two copies in one process, the
 * collector may watch the idle one. The check only looks at files, as importing torch takes
 * seconds.
 */
#ifndef WP_COLLECT_DOCTOR_PYTORCH_H
#define WP_COLLECT_DOCTOR_PYTORCH_H

#include "collect/doctor/check.h"

/* Returns the lib directory of the torch that a program, or else python3, would import; or NULL. */
const char *wp_find_torch_libraries(const char *program, struct wp_arena *arena);

struct wp_check wp_check_pytorch(const struct wp_doctor_input *input, struct wp_arena *arena);

#endif
