/* The host CPU's threads and vector instructions. No choice made here changes any result. */
#ifndef WP_BASE_HOST_CPU_H
#define WP_BASE_HOST_CPU_H

#include <stddef.h>

#include "base/error.h"

enum wp_simd {
    WP_SIMD_PORTABLE,
    WP_SIMD_AVX2,
    WP_SIMD_AVX512, /* with the byte permutations of Ice Lake and Zen 4 */
};

enum {
    WP_MAX_THREADS = 256,
    /*
     * The bytes of padding that end a struct of which each thread has one in an array. Without
     * them two threads share a cache line, which has made reading a quarter slower.
     */
    WP_THREADS_APART = 128,
};

struct wp_host_cpu {
    size_t threads; /* 1 to WP_MAX_THREADS */
    enum wp_simd simd;
};

/* Counts the cores that this process may run on, and finds the widest vectors that they have. */
struct wp_host_cpu wp_host_cpu_detect(void);

/* Runs task `index`. No two calls at a time have the same `worker`, which is below `threads`. */
typedef wp_status wp_task(void *user_data, size_t worker, size_t index, struct wp_error *err);

/* Runs tasks 0 to count - 1. Of several failures, the one with the lowest index is reported. */
wp_status wp_parallel_for(size_t threads, size_t count, wp_task *task, void *user_data,
                          struct wp_error *err);

/*
 * Runs tasks as wp_parallel_for does, and follows each with `finish` on the same worker. The calls
 * of `finish` come one at a time and in the order of the tasks, so they may add to a shared result.
 */
wp_status wp_parallel_in_order(size_t threads, size_t count, wp_task *task, wp_task *finish,
                               void *user_data, struct wp_error *err);

#define WP_ALWAYS_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)
#define WP_X86 1
#define WP_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define WP_AVX512                                                                  \
    __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul,avx512f,avx512bw,avx512dq," \
                          "avx512vl,avx512vbmi,avx512vbmi2")))
#else
#define WP_X86 0
#define WP_AVX2
#define WP_AVX512
#endif

/*
 * Compiles the inline function `name_body` once for each instruction set, and defines
 * `name(simd, ...)` to call the right copy. The compiler does the vectorising.
 */
#define WP_UNPACK(...) __VA_ARGS__
#define WP_FOR_EACH_SIMD(name, parameters, arguments)         \
    WP_AVX512 static void name##_avx512 parameters            \
    {                                                         \
        name##_body arguments;                                \
    }                                                         \
    WP_AVX2 static void name##_avx2 parameters                \
    {                                                         \
        name##_body arguments;                                \
    }                                                         \
    static void name(enum wp_simd simd, WP_UNPACK parameters) \
    {                                                         \
        if (simd == WP_SIMD_AVX512)                           \
            name##_avx512 arguments;                          \
        else if (simd == WP_SIMD_AVX2)                        \
            name##_avx2 arguments;                            \
        else                                                  \
            name##_body arguments;                            \
    }

#endif
