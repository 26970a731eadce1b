/* The copy or fill that a thread's HIP call asks for. The runtime may do it in many pieces. */
#ifndef WP_TRACER_HIP_COPIES_REQUEST_H
#define WP_TRACER_HIP_COPIES_REQUEST_H

#include "tracer/hip/work/work.h"

/* The first five are the values of hipMemcpyKind. */
enum wp_request_kind {
    WP_HOST_TO_HOST,
    WP_HOST_TO_DEVICE,
    WP_DEVICE_TO_HOST,
    WP_DEVICE_TO_DEVICE,
    WP_BY_ADDRESSES,
    WP_FILL,
};

struct wp_copy_request {
    const void *to, *from; /* NULL for a symbol or an array, which lie on the device */
    uint64_t bytes;        /* of all rows together; 0 if the arguments are not known */
    uint32_t kind;
    bool has_rows;
};

/* It is called within OnLoad, and only if all pieces will be counted. */
void wp_copy_requests_start(void);
void wp_copy_requests_stop(void);

/* Call it on entry to each HIP call that copies or fills, once wp_current_call is set. */
void wp_copy_request_begin(const struct wp_copy_request *request);

/* Takes a piece off what is left of the thread's request. */
void wp_copy_request_count(const struct wp_work *piece);

/*
 * Call it as that call returns, before wp_current_call is cleared. What no device was given is
 * recorded as done by the CPU, unless the call failed or was only captured into a graph.
 */
void wp_copy_request_end(bool was_carried_out);

#endif
