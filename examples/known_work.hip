// Work whose launches, waves and bytes are known, for scripts/check-hardware.
// With the argument "abort" it aborts after its last kernel.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

constexpr unsigned COPIED_FLOATS = 1u << 27; // 512 MiB, more than any cache holds
constexpr unsigned WORKGROUP = 256;

__global__ void copy_floats(float *to, const float *from)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = from[i];
}

template <typename T, int STEPS> __global__ void iterate(T *values)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    T x = values[i];
    for (int step = 0; step < STEPS; step++)
        x = x * x + T(0.25);
    values[i] = x;
}

static void must(hipError_t status)
{
    if (status == hipSuccess)
        return;
    std::fprintf(stderr, "known_work: %s\n", hipGetErrorString(status));
    std::exit(1);
}

int main(int argc, char **argv)
{
    float *from, *to;
    must(hipMalloc(&from, COPIED_FLOATS * sizeof(float)));
    must(hipMalloc(&to, COPIED_FLOATS * sizeof(float)));
    must(hipMemset(from, 0, COPIED_FLOATS * sizeof(float)));
    for (int i = 0; i < 30; i++) {
        copy_floats<<<COPIED_FLOATS / WORKGROUP, WORKGROUP>>>(to, from);
        iterate<float, 4096><<<(1u << 22) / WORKGROUP, WORKGROUP>>>(to);
    }
    must(hipGetLastError());
    must(hipDeviceSynchronize());
    if (argc > 1 && std::strcmp(argv[1], "abort") == 0)
        std::abort();
    return 0;
}
