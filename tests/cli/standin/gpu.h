/* What gpu.py is to a Python program, for a C program that does not fork. */
#ifndef STANDIN_GPU_H
#define STANDIN_GPU_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static FILE *gpu_spool;

static void gpu_end(void)
{
    fputs("{\"kind\": \"end\", \"signal\": 0}\n", gpu_spool);
    fclose(gpu_spool);
}

/* The name must need no escaping in JSON. The grid is in work-items. */
static void gpu_launch(const char *name, long ns, long grid, int gpu)
{
    static int launches;
    const char *spool = getenv("STANDIN_SPOOL");
    char path[4096], gate[4096];
    if (!spool)
        return;
    if (!gpu_spool) {
        snprintf(path, sizeof path, "%s/%ld.jsonl", spool, (long)getpid());
        gpu_spool = fopen(path, "a");
        if (!gpu_spool)
            return;
        fprintf(gpu_spool, "{\"kind\": \"begin\", \"ppid\": %ld}\n", (long)getppid());
        atexit(gpu_end);
    }
    fprintf(gpu_spool,
            "{\"kind\": \"launch\", \"name\": \"%s\", \"ns\": %ld, \"grid\": %ld, \"gpu\": %d}\n",
            name, ns, grid, gpu);
    fflush(gpu_spool);

    /* While the gate stands, the collector may want to abort us at this very dispatch. */
    snprintf(gate, sizeof gate, "%s/gate", spool);
    snprintf(path, sizeof path, "%s/%ld.%d.go", spool, (long)getpid(), ++launches);
    for (int i = 0; i < 20000 && access(gate, F_OK) == 0 && access(path, F_OK) != 0; i++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

#endif
