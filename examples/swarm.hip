// Usage: swarm-hip [slow|mended] [FRAMES [STEPS]]
// Build: hipcc -O2 -g swarm.hip -o swarm-hip
// Particles drift under constant forces and leave fading trails in a picture. Both modes compute
// the same; the slow one has five common faults, which waveprof names.
#include <hip/hip_runtime.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

constexpr unsigned BLOCK = 256;
constexpr unsigned PARTICLES = 768 * BLOCK;
constexpr unsigned PIXELS = 1 << 24;
constexpr size_t FORCES_BYTES = PARTICLES * sizeof(uint4);
constexpr long USUAL_FRAMES = 200;
constexpr long USUAL_STEPS = 64; // between two frames
constexpr long MOST = 100000;

__device__ uint32_t push(uint32_t place, uint32_t force)
{
    return (place ^ place >> 15) * 1664525u + force;
}

__global__ void advance(uint32_t *places, const uint4 *forces, int steps)
{
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    uint32_t place = places[i];
    uint4 force = forces[i];
    for (int step = 0; step < steps; step++)
        place = push(push(push(push(place, force.x), force.y), force.z), force.w);
    places[i] = place;
}

// Fault 5: each thread moves a single byte.
__global__ void fade(uint8_t *picture)
{
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    picture[i] = picture[i] / 2;
}

__global__ void fade(uint4 *picture)
{
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    picture[i] = picture[i] >> 1u & 0x7f7f7f7fu;
}

// Marks every particle in the picture, and notes where the first one is.
__global__ void plot(uint8_t *picture, const uint32_t *places, uint32_t *leader)
{
    unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    uint32_t place = places[i];
    picture[place % PIXELS] = 255;
    if (i == 0)
        *leader = place;
}

static void must(hipError_t status, const char *what)
{
    if (status == hipSuccess)
        return;
    fprintf(stderr, "swarm-hip: %s failed: %s\n", what, hipGetErrorString(status));
    exit(1);
}

template <typename T> static T *on_device(size_t count)
{
    T *memory;
    must(hipMalloc(&memory, count * sizeof(T)), "allocating");
    return memory;
}

template <typename T> static T *pinned(size_t count)
{
    T *memory;
    must(hipHostMalloc(&memory, count * sizeof(T)), "allocating pinned memory");
    return memory;
}

static void make_forces(uint4 *forces)
{
    for (uint32_t i = 0; i < PARTICLES; i++)
        forces[i] = make_uint4(i, i * i, i * 2654435761u, ~i);
}

struct Swarm {
    int frames, steps;
    uint32_t *places, *leaders; // on the device, as is the picture
    uint8_t *picture;
    std::vector<uint32_t> track; // the first particle's place in each frame
};

static void run_slow(Swarm &swarm)
{
    // Fault 1: this memory is pageable, so the runtime must pin or stage it for every copy.
    std::vector<uint4> host_forces(PARTICLES);
    make_forces(host_forces.data());
    for (int frame = 0; frame < swarm.frames; frame++) {
        // Fault 2: a new buffer for forces that never change.
        uint4 *forces = on_device<uint4>(PARTICLES);
        must(hipMemcpy(forces, host_forces.data(), FORCES_BYTES, hipMemcpyHostToDevice), "a copy");
        // Fault 3: a launch for each tiny step.
        for (int step = 0; step < swarm.steps; step++)
            advance<<<PARTICLES / BLOCK, BLOCK>>>(swarm.places, forces, 1);
        fade<<<PIXELS / BLOCK, BLOCK>>>(swarm.picture);
        plot<<<PARTICLES / BLOCK, BLOCK>>>(swarm.picture, swarm.places, swarm.leaders);
        // Fault 4: the host waits for one number, and the GPU then waits for the host.
        must(hipMemcpy(&swarm.track[frame], swarm.leaders, sizeof(uint32_t), hipMemcpyDeviceToHost),
             "a copy");
        must(hipFree(forces), "freeing");
    }
}

static void run_mended(Swarm &swarm)
{
    uint4 *host_forces = pinned<uint4>(PARTICLES);
    uint4 *forces = on_device<uint4>(PARTICLES);
    make_forces(host_forces);
    must(hipMemcpy(forces, host_forces, FORCES_BYTES, hipMemcpyHostToDevice), "a copy");
    for (int frame = 0; frame < swarm.frames; frame++) {
        advance<<<PARTICLES / BLOCK, BLOCK>>>(swarm.places, forces, swarm.steps);
        fade<<<PIXELS / sizeof(uint4) / BLOCK, BLOCK>>>(reinterpret_cast<uint4 *>(swarm.picture));
        plot<<<PARTICLES / BLOCK, BLOCK>>>(swarm.picture, swarm.places, swarm.leaders + frame);
    }
    must(hipMemcpy(swarm.track.data(), swarm.leaders, swarm.frames * sizeof(uint32_t),
                   hipMemcpyDeviceToHost),
         "a copy");
    must(hipFree(forces), "freeing");
    must(hipHostFree(host_forces), "freeing");
}

// Covers the track, and the start of the last picture.
static uint32_t checksum_of(const Swarm &swarm)
{
    std::vector<uint32_t> words(4096);
    must(hipMemcpy(words.data(), swarm.picture, words.size() * sizeof(uint32_t),
                   hipMemcpyDeviceToHost),
         "a copy");
    words.insert(words.end(), swarm.track.begin(), swarm.track.end());
    uint32_t checksum = 0;
    for (uint32_t word : words)
        checksum = checksum * 31 + word;
    return checksum;
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "slow";
    long frames = argc > 2 ? strtol(argv[2], nullptr, 10) : USUAL_FRAMES;
    long steps = argc > 3 ? strtol(argv[3], nullptr, 10) : USUAL_STEPS;
    bool is_slow = strcmp(mode, "slow") == 0;
    if ((!is_slow && strcmp(mode, "mended") != 0) || frames < 1 || frames > MOST || steps < 1 ||
        steps > MOST) {
        fputs("usage: swarm-hip [slow|mended] [FRAMES [STEPS]]\n", stderr);
        return 2;
    }
    Swarm swarm = {int(frames),
                   int(steps),
                   on_device<uint32_t>(PARTICLES),
                   on_device<uint32_t>(frames),
                   on_device<uint8_t>(PIXELS),
                   std::vector<uint32_t>(frames)};
    must(hipMemset(swarm.places, 0, PARTICLES * sizeof(uint32_t)), "clearing");
    must(hipMemset(swarm.picture, 0, PIXELS), "clearing");
    must(hipDeviceSynchronize(), "waiting");

    auto start = std::chrono::steady_clock::now();
    (is_slow ? run_slow : run_mended)(swarm);
    std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    must(hipGetLastError(), "a launch");
    printf("%d frames in %.0f ms, checksum %08x\n", swarm.frames, time.count(), checksum_of(swarm));
    must(hipFree(swarm.places), "freeing");
    must(hipFree(swarm.leaders), "freeing");
    must(hipFree(swarm.picture), "freeing");
}
