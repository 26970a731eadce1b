/* Records a loop that does nothing but ask whether work has completed, as one call that waits. */
#ifndef WP_TRACER_HIP_CALLS_POLLS_H
#define WP_TRACER_HIP_CALLS_POLLS_H

#include "store/tracer_record.h"
#include "tracer/core/names.h"

/* Takes a query that has its times and status. `last_call` is the thread's last numbered call. */
void wp_polls_add(const struct wp_trace_call *query, struct wp_fixed_name *name,
                  uint64_t last_call);

#endif
