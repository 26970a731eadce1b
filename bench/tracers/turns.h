/* A program's side of turns.py: it works only while it has the turn. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static inline int64_t now_ns(void)
{
    struct timespec now = {0, 0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/*
 * Reports the launches of the turn that ends, its duration, and how much of that was spent in the
 * calls that count, if the program has timed them. Then it waits for the next turn.
 */
static inline void pass_turn(int64_t launches, int64_t in_calls_ns)
{
    static int64_t start_ns;
    const int64_t report[] = {launches, now_ns() - start_ns, in_calls_ns};
    const char *number = getenv("TURNS_SOCKET");
    char go;

    if (number) {
        int socket = (int)strtol(number, NULL, 10);
        if (write(socket, report, sizeof report) != (ssize_t)sizeof report ||
            read(socket, &go, 1) != 1)
            _exit(1);
    }
    start_ns = now_ns();
}

#endif
