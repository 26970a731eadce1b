/* Chooses how the runtime is traced, and says so in the records. */
#ifndef WP_TRACER_HIP_RUNTIME_METHOD_H
#define WP_TRACER_HIP_RUNTIME_METHOD_H

#include "store/hip_runtimes.h"

/* Reads the tables that OnLoad was given. After WP_HIP_REFUSE, nothing of them may be used. */
enum wp_hip_method wp_choose_method(void *root);

/* Records that kernels run untraced. The reason can follow "because". */
void wp_record_refusal(const char *reason);

#endif
