/*
 * Usage: swarm [slow|mended] [FRAMES [STEPS]]
 * Particles drift through a field of forces, and the host draws each frame. Both modes compute the
 * same pictures; the slow one has three common faults, which waveprof names.
 */
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    PARTICLES = 256,
    WORKGROUP = 256,
    USUAL_STEPS = 32, /* between two frames */
    FIELD_SIDE = 512,
    PICTURE_SIDE = 192,
    BRUSH = 12,
    USUAL_FRAMES = 1000,
    MOST = 100000
};

/* It reads only a corner of the field, since cache misses make a CPU device's times erratic. */
static const char *SOURCE =
    "kernel void advance(global uint *places, global const uint *field, int steps)\n"
    "{\n"
    "    uint place = places[get_global_id(0)];\n"
    "    for (int step = 0; step < steps; step++) {\n"
    "        uint force = field[place >> 22];\n"
    "        for (int i = 0; i < 4; i++)\n"
    "            place = (place ^ place >> 15) * 1664525u + force;\n"
    "    }\n"
    "    places[get_global_id(0)] = place;\n"
    "}\n";

struct swarm {
    cl_context context;
    cl_command_queue queue;
    cl_kernel advance;
    cl_mem places;
    cl_uint *field;
    cl_uint (*frames)[PARTICLES];
    int frame_count, steps;
    uint32_t checksum;
};

static void must(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    (void)fprintf(stderr, "swarm: %s failed with OpenCL's error %d\n", what, status);
    exit(1);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    must(memory ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating");
    return memory;
}

static cl_mem upload(const struct swarm *swarm, cl_uint *values, size_t count)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(swarm->context, CL_MEM_COPY_HOST_PTR, count * sizeof *values,
                                   values, &status);
    must(status, "creating a buffer");
    return buffer;
}

static void advance(const struct swarm *swarm, cl_mem field, cl_int steps)
{
    const size_t global = PARTICLES;
    const size_t local = WORKGROUP;
    must(clSetKernelArg(swarm->advance, 0, sizeof(cl_mem), &swarm->places), "an argument");
    must(clSetKernelArg(swarm->advance, 1, sizeof(cl_mem), &field), "an argument");
    must(clSetKernelArg(swarm->advance, 2, sizeof steps, &steps), "an argument");
    must(clEnqueueNDRangeKernel(swarm->queue, swarm->advance, 1, NULL, &global, &local, 0, NULL,
                                NULL),
         "a launch");
}

static void read_frame(const struct swarm *swarm, int frame, cl_bool blocks, cl_event *event)
{
    must(clEnqueueReadBuffer(swarm->queue, swarm->places, blocks, 0, sizeof *swarm->frames,
                             swarm->frames[frame], 0, NULL, event),
         "a read");
}

static void draw(struct swarm *swarm, int frame)
{
    static uint8_t picture[PICTURE_SIDE][PICTURE_SIDE];
    for (size_t p = 0; p < PARTICLES; p++) {
        cl_uint place = swarm->frames[frame][p];
        for (cl_uint y = 0; y < BRUSH; y++)
            for (cl_uint x = 0; x < BRUSH; x++)
                picture[((place >> 24) + y) % PICTURE_SIDE][((place >> 16) + x) % PICTURE_SIDE]++;
    }
    for (size_t y = 0; y < PICTURE_SIDE; y++)
        for (size_t x = 0; x < PICTURE_SIDE; x++)
            swarm->checksum = swarm->checksum * 31 + picture[y][x];
}

static void run_slow(struct swarm *swarm)
{
    for (int frame = 0; frame < swarm->frame_count; frame++) {
        /* Fault 1: a new buffer for a field that never changes. */
        cl_mem field = upload(swarm, swarm->field, (size_t)FIELD_SIDE * FIELD_SIDE);
        /* Fault 2: a launch for each tiny step. */
        for (int step = 0; step < swarm->steps; step++)
            advance(swarm, field, 1);
        /* Fault 3: the device has nothing to do while the host draws. */
        read_frame(swarm, frame, CL_TRUE, NULL);
        draw(swarm, frame);
        must(clReleaseMemObject(field), "releasing a buffer");
    }
}

static void run_mended(struct swarm *swarm)
{
    cl_mem field = upload(swarm, swarm->field, (size_t)FIELD_SIDE * FIELD_SIDE);
    cl_event *arrivals = allocate((size_t)swarm->frame_count, sizeof(cl_event));
    for (int frame = 0; frame < swarm->frame_count; frame++) {
        advance(swarm, field, swarm->steps);
        read_frame(swarm, frame, CL_FALSE, &arrivals[frame]);
    }
    for (int frame = 0; frame < swarm->frame_count; frame++) {
        must(clWaitForEvents(1, &arrivals[frame]), "waiting");
        must(clReleaseEvent(arrivals[frame]), "releasing an event");
        draw(swarm, frame);
    }
    free((void *)arrivals);
    must(clReleaseMemObject(field), "releasing a buffer");
}

/* The first GPU, or else any device. */
static cl_device_id find_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device;
    (void)clGetPlatformIDs(16, platforms, &count);
    count = count < 16 ? count : 16;
    for (cl_uint i = 0; count > 0 && i < 2 * count; i++)
        if (clGetDeviceIDs(platforms[i % count],
                           i < count ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 1, &device,
                           NULL) == CL_SUCCESS)
            return device;
    (void)fputs("swarm: there is no OpenCL device; pocl-opencl-icd makes one of the CPU\n", stderr);
    exit(1);
}

static void set_up(struct swarm *swarm)
{
    cl_int status;
    cl_device_id device = find_device();
    swarm->context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status, "creating a context");
    swarm->queue = clCreateCommandQueue(swarm->context, device, 0, &status);
    must(status, "creating a queue");
    cl_program program = clCreateProgramWithSource(swarm->context, 1, &SOURCE, NULL, &status);
    must(status, "creating the program");
    must(clBuildProgram(program, 1, &device, "", NULL, NULL), "building the program");
    swarm->advance = clCreateKernel(program, "advance", &status);
    must(status, "creating the kernel");
    must(clReleaseProgram(program), "releasing the program");

    swarm->frames = allocate((size_t)swarm->frame_count, sizeof *swarm->frames);
    swarm->field = allocate((size_t)FIELD_SIDE * FIELD_SIDE, sizeof *swarm->field);
    for (cl_uint i = 0; i < FIELD_SIDE * FIELD_SIDE; i++)
        swarm->field[i] = i * i * 2654435761U + i;
    swarm->places = upload(swarm, swarm->field, PARTICLES);
    /* Some runtimes compile a kernel at its first launch. */
    advance(swarm, swarm->places, 0);
    must(clFinish(swarm->queue), "waiting");
}

static double seconds_now(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    static struct swarm swarm;
    const char *mode = argc > 1 ? argv[1] : "slow";
    long frames = argc > 2 ? strtol(argv[2], NULL, 10) : USUAL_FRAMES;
    long steps = argc > 3 ? strtol(argv[3], NULL, 10) : USUAL_STEPS;
    if (steps < 1 || steps > MOST || (strcmp(mode, "slow") != 0 && strcmp(mode, "mended") != 0) ||
        frames < 1 || frames > MOST) {
        (void)fputs("usage: swarm [slow|mended] [FRAMES [STEPS]]\n", stderr);
        return 2;
    }
    swarm.frame_count = (int)frames;
    swarm.steps = (int)steps;
    set_up(&swarm);
    double start = seconds_now();
    (strcmp(mode, "slow") == 0 ? run_slow : run_mended)(&swarm);
    return printf("%d frames in %.0f ms, checksum %08x\n", swarm.frame_count,
                  1000 * (seconds_now() - start), swarm.checksum) < 0;
}
