/*
 * A step or a time must have the same figures whether the rest is dropped while reading or not. No
 * damaged trace need keep that promise, so each byte of the input is one act of a made-up program.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis.h"
#include "session/results.h"
#include "support.h"

/* The first bytes of the input. */
struct plan {
    uint8_t flags, from, length;
};

enum {
    BY_TIME = 1,
    GPU_FIRST = 2, /* in the file */
    LOSES_CALLS = 4
};

/* Times are microseconds. */
struct program {
    struct wp_buffer host, gpu;
    bool loses_calls;
    int64_t now, free[2];
    int64_t loop_start, engine_start; /* 0 outside such a marker */
    unsigned id, loops;
};

static void write_event(struct wp_buffer *to, const char *category, const char *name, int64_t start,
                        int64_t end, unsigned id, unsigned stream)
{
    wp_buffer_printf(
        to,
        ",{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":1,\"tid\":1,\"ts\":%" PRId64
        ",\"dur\":%" PRId64 ",\"args\":{\"correlation\":%u,\"device\":0,\"stream\":%u}}",
        category, name, start, end - start, id, stream);
}

static void call(struct program *program, const char *name, int64_t until)
{
    int64_t start = program->now + 1;
    program->now = WP_MAX(until, start + 3) + 1;
    write_event(&program->host, "cuda_runtime", name, start, program->now - 1, ++program->id, 0);
}

static void run(struct program *program, bool is_copy, unsigned stream, unsigned size)
{
    int64_t start = WP_MAX(program->now, program->free[stream] + 1);
    program->free[stream] = start + 2 + (int64_t)size * size;
    write_event(&program->gpu, is_copy ? "gpu_memcpy" : "kernel",
                is_copy    ? "Memcpy HtoD"
                : size % 2 ? "add"
                           : "gemm",
                start, program->free[stream], program->id, stream);
}

static void launch(struct program *program, unsigned stream, unsigned size)
{
    call(program, "hipLaunchKernel", 0);
    run(program, false, stream, size);
}

/* Begins a marker, or ends the one that has begun. */
static void mark(struct program *program, int64_t *start, const char *name)
{
    if (*start > 0)
        write_event(&program->host, "user_annotation", name, *start, ++program->now, 0, 0);
    *start = *start > 0 ? 0 : ++program->now;
}

static void act(struct program *program, unsigned kind, unsigned size)
{
    char name[32];
    int64_t start = 0;
    switch (kind) {
    case 0:
        call(program, "hipMemcpyAsync", 0);
        run(program, true, size % 2, size);
        break;
    case 1: /* of the size 0, it has lost its kernels */
        call(program, "hipGraphLaunch", 0);
        for (unsigned i = 0; i < size; i++)
            run(program, false, 0, i);
        break;
    case 2: /* it has lost its kernel */
        call(program, "hipLaunchKernel", 0);
        break;
    case 3:
        call(program, "hipDeviceSynchronize", WP_MAX(program->free[0], program->free[1]));
        break;
    case 4:
        program->now += 1 << (size + size / 4);
        break;
    case 5:
        (void)snprintf(name, sizeof name, "ProfilerStep#%u", program->loops++ / 2);
        mark(program, &program->loop_start, name);
        break;
    case 6:
        mark(program, &program->engine_start, size % 2 ? "step[DECODE bs=4]" : "step[IDLE]");
        break;
    case 7:
        mark(program, &start, NULL);
        launch(program, 0, size);
        mark(program, &start, "Optimizer.step#SGD.step");
        break;
    default:
        if (kind == 15 && program->loses_calls) {
            program->id++;
            run(program, false, 0, size);
        } else {
            launch(program, kind % 2, size);
        }
    }
}

/* Gives the time for which the GPU works. */
static const char *write_trace(struct plan plan, struct wp_span acts, int64_t *length)
{
    struct program program = {.loses_calls = plan.flags & LOSES_CALLS, .now = 1000};
    for (size_t i = 0; i < acts.size; i++)
        act(&program, (uint8_t)acts.data[i] % 16, (uint8_t)acts.data[i] / 16);
    struct wp_buffer text = {0};
    wp_buffer_puts(&text, "{\"traceEvents\":[{\"ph\":\"M\"}");
    wp_buffer_puts(&text, wp_buffer_text(plan.flags & GPU_FIRST ? &program.gpu : &program.host));
    wp_buffer_puts(&text, wp_buffer_text(plan.flags & GPU_FIRST ? &program.host : &program.gpu));
    wp_buffer_puts(&text, "]}");
    const char *path = write_scratch("trace.json", wp_buffer_span(&text));
    *length = WP_MAX(WP_MAX(program.free[0], program.free[1]) - 1000, 1);
    wp_buffer_free(&text);
    wp_buffer_free(&program.host);
    wp_buffer_free(&program.gpu);
    return path;
}

static void record_session(struct wp_session *session, struct wp_buffer *to)
{
    const struct wp_dispatches *all = &session->profile->dispatches;
    const struct wp_steps *steps;
    struct wp_arena arena = {0};
    struct wp_timeline timeline;
    struct wp_error err;
    CHECK(wp_session_steps(session, &steps, &err) == WP_OK);
    CHECK(wp_timeline(&session->selection, &arena, &timeline, &err) == WP_OK);
    for (size_t i = 0; i < session->selection.count; i++) {
        size_t d = wp_selected(&session->selection, i);
        wp_buffer_printf(to, "dispatch %" PRIu64 " at %" PRId64 " of step %u\n", all->id[d],
                         all->start_ns[d], steps->count > 0 ? steps->of_dispatch[d] + 1 : 0);
    }
    for (const struct wp_job_step *step = steps->items; step < steps->items + steps->count; step++)
        if (step->is_selected)
            wp_buffer_printf(to, "step %u from %.0f: wall %.0f, idle %.0f, GPU %.0f, host %.0f\n",
                             step->number, step->times.from_ns, step->times.wall_ns,
                             step->times.idle_ns, step->times.gpu_ns, step->times.host_ns);
    for (size_t i = 0; i < timeline.count; i++)
        for (size_t use = 0; use < WP_USES; use++)
            wp_buffer_printf(to, "use %zu: %.0f\n", use, timeline.splits[i].uses_ns[use]);
    wp_arena_free(&arena);
}

static struct wp_buffer record_reading(const struct wp_session_request *request,
                                       const char *sifts_from)
{
    struct wp_buffer record = {0};
    struct wp_session session;
    struct wp_error err;
    CHECK(setenv("WAVEPROF_SIFT_FROM", sifts_from, 1) == 0);
    if (wp_session_open(&session, request, &err) == WP_OK)
        record_session(&session, &record);
    else
        wp_buffer_puts(&record, err.message);
    wp_session_close(&session);
    return record;
}

void fuzz(struct wp_span input)
{
    struct plan plan;
    if (input.size < sizeof plan)
        return;
    memcpy(&plan, input.data, sizeof plan);
    int64_t length;
    const char *path = write_trace(
        plan, wp_span_between(input.data + sizeof plan, input.data + input.size), &length);
    char time[64];
    const char *times[] = {time};
    int64_t from = length * plan.from / 256;
    (void)snprintf(time, sizeof time, "%" PRId64 "-%" PRId64 "us", from,
                   from + 1 + length * plan.length / 1024);
    struct wp_input chosen = {{&path, 1, 1}, .filter.times = {times, plan.flags & BY_TIME, 1}};
    struct wp_settings settings = wp_default_settings();
    settings.cpu.threads = 1;
    settings.step = plan.flags & BY_TIME ? 0 : 1 + plan.from % 16;
    struct wp_session_request request = {built_in_catalogues(), &settings, &chosen,
                                         .needs.set = WP_NEEDS_ACTIVITY | WP_NEEDS_STEPS};
    struct wp_buffer whole = record_reading(&request, "1000000000000");
    struct wp_buffer sifted = record_reading(&request, "0");
    check_same(&whole, &sifted);
    wp_buffer_free(&whole);
    wp_buffer_free(&sifted);
}
