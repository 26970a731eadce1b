/*
 * Usage: allreduce [IDLE_RANK]
 * Every rank but one, by default the last, launches kernels around three calls of MPI_Allreduce.
 * It hangs or fails unless all ranks of a job run it together, once. Build it with mpicc.
 */
#include "gpu.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long idle = argc > 1 ? strtol(argv[1], NULL, 10) : size - 1;

    for (int step = 1; step <= 3; step++) {
        int part = step * (rank + 1), sum = 0;
        if (rank != idle)
            gpu_launch("partial_sum(double*, int)", 100000L * (rank + 1), 1L << 20, 0);
        MPI_Allreduce(&part, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (sum != step * size * (size + 1) / 2) {
            fprintf(stderr, "rank %d: wrong sum %d\n", rank, sum);
            MPI_Abort(MPI_COMM_WORLD, 1);
        }
        if (rank != idle)
            gpu_launch("scale(double*, double)", 20000, 1L << 16, 0);
    }
    printf("rank %d of %d: sums are right\n", rank, size);
    MPI_Finalize();
    return 0;
}
