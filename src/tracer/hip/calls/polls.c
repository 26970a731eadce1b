#include "tracer/hip/calls/polls.h"

#include "tracer/core/call_record.h"
#include "tracer/core/file.h"
#include "tracer/hip/runtime/current_call.h"

enum {
    HIP_NOT_READY = 600,
    FEWEST_QUERIES = 8,     /* an allocator asks about a few events, and waits for none */
    LONGEST_GAP_NS = 20000, /* enough for a turn of a loop in Python */
};

static _Thread_local struct {
    int64_t start_ns, end_ns;
    uint64_t count, last_call;
    struct wp_fixed_name *name;
} loop;

static void end_loop(void)
{
    if (loop.count >= FEWEST_QUERIES && !wp_is_paused && wp_is_in_window(loop.start_ns)) {
        struct wp_trace_call record = {.head = {sizeof record, WP_TRACE_CALL, WP_TRACE_BLOCKS},
                                       .start_ns = loop.start_ns,
                                       .end_ns = loop.end_ns,
                                       .name = wp_fixed_name_number(loop.name),
                                       .thread = wp_thread_id()};
        wp_file_append(&record.head);
    }
    loop.count = 0;
}

void wp_polls_add(const struct wp_trace_call *query, struct wp_fixed_name *name, uint64_t last_call)
{
    if (last_call != loop.last_call || query->start_ns - loop.end_ns > LONGEST_GAP_NS)
        end_loop();
    if (loop.count++ == 0)
        loop.start_ns = query->start_ns;
    loop.end_ns = query->end_ns;
    loop.last_call = last_call;
    loop.name = name;
    if (query->status != HIP_NOT_READY)
        end_loop();
}
