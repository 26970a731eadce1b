/*
 * The log: a line of JSON for each thing that happened, in a file for each process. A line is
 * written before the program can learn of its work's end, so the log is whole after kill -9.
 */
#ifndef NULL_GPU_LOG_H
#define NULL_GPU_LOG_H

#include <stdint.h>

#include "packets.h"
#include "transfer.h"

/* Where and when some work ran. */
struct run {
    int gpu;
    unsigned queue; /* counts the queues that the process has ever made, from 1 */
    uint64_t start_ns, end_ns;
};

enum driver_object {
    ALLOCATIONS,
    ALLOCATED_BYTES,
    EVENTS,
    QUEUES,
    DRIVER_OBJECT_KINDS
};

/* Starts this process's log, with no objects alive. */
void start_log(void);

void log_dispatch(const struct run *run, const char *name, const struct dispatch_packet *packet);
void log_barrier(const struct run *run);

/* `name` is that of the kernel which did the work, or "". */
void log_transfer(const struct run *run, const char *engine, const char *name,
                  const struct transfer *transfer);

void log_objects(enum driver_object kind, int64_t change);

#endif
