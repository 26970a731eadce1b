/*
 * How kernels can be timed in each release of AMD's HSA runtime. The tracer decides by the table
 * of functions that the runtime hands it, and the collector by the library's file. This has no
 * source file, since the tracer links to nothing of ours.
 */
#ifndef WP_STORE_HIP_RUNTIMES_H
#define WP_STORE_HIP_RUNTIMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Set to a method's name, it replaces the usual method where that one can work. */
#define WP_HIP_METHOD_VARIABLE "WAVEPROF_HIP_METHOD"
#define WP_HIP_METHOD_NAMES "intercept, callback or records"
/* In the runtime's record, it has the reason why the tracer left the process alone. */
#define WP_HIP_REFUSAL_KEY "refusal"

/* The last two need HIP's activity callback, which a plain HSA program does not have. */
enum wp_hip_method {
    WP_HIP_REFUSE = 0,
    WP_HIP_INTERCEPT = 1, /* the runtime's intercept queues */
    WP_HIP_CALLBACK = 2,  /* HIP gives each packet a signal, and the tracer reads the packets */
    WP_HIP_RECORDS = 4,   /* only what HIP reports to the callback */
};

struct wp_hip_runtime {
    const char *name;
    /* The first version of AMD's table of functions that belongs to this row. */
    uint32_t major, step, slots;
    const char *symbol; /* libhsa-runtime64 exports it from this row on; NULL if none tells */
    enum wp_hip_method method;
    unsigned possible;  /* the methods that may be forced, as a mask */
    const char *reason; /* why a method is avoided; it can follow "because" */
};

/*
 * Oldest first. The step is 0 in ROCm 6.0, 1 in 6.1, 4 in 6.3 and 7 in 7.0, and 7.2 has the
 * functions of step 8. A file's name does not help: 7.1 and 7.2 are both libhsa-runtime64.so.1.18,
 * and only AMD's own packages add the release.
 *
 * Intercept queues began to pass packets in batches shortly before 7.1, which may have that change.
 * A batch that wraps around the ring was first passed in place, which the tracer allows for. Only
 * after 7.1.1 was it copied into a buffer of 256 packets, which it can overflow. The mend changed
 * no version, so no later runtime is intercepted unless asked.
 */
static const struct wp_hip_runtime wp_hip_runtimes[] = {
    {"a ROCm before 5.0", 0, 0, 0, NULL, WP_HIP_REFUSE, 0,
     "its table of functions is older than any that the tracer knows"},
    {"ROCm 5.0 to 6.1", 1, 0, 48, "hsa_amd_queue_cu_get_mask", WP_HIP_INTERCEPT, WP_HIP_INTERCEPT,
     "the tracer uses the activity callback only from ROCm 6.2"},
    {"ROCm 6.2 to 7.1", 2, 0x02, 69, "hsa_amd_queue_get_info", WP_HIP_INTERCEPT,
     WP_HIP_INTERCEPT | WP_HIP_CALLBACK | WP_HIP_RECORDS, ""},
    {"ROCm 7.2 or later", 2, 0x08, 76, "hsa_amd_ais_file_read", WP_HIP_CALLBACK,
     WP_HIP_INTERCEPT | WP_HIP_CALLBACK | WP_HIP_RECORDS, ""},
    /* HIP also puts its rings into VRAM, from which packets cannot be read back reliably. */
    {"ROCm 10", 2, 0x10, 87, "hsa_amd_queue_create", WP_HIP_RECORDS,
     WP_HIP_CALLBACK | WP_HIP_RECORDS,
     "HIP makes its queues in a way that interception does not see"},
    {"a newer ROCm", 2, 0x15, 87, NULL, WP_HIP_REFUSE, WP_HIP_RECORDS,
     "its table of functions is newer than any that the tracer knows"},
    {"a newer ROCm", 3, 0, 0, NULL, WP_HIP_REFUSE, 0,
     "its table of functions has a layout that the tracer does not know"},
};

enum {
    WP_HIP_RUNTIME_COUNT = sizeof wp_hip_runtimes / sizeof wp_hip_runtimes[0]
};

/* A table that is shorter than its version promises has an unknown layout. */
static inline const struct wp_hip_runtime *wp_hip_runtime_of_table(uint32_t major, uint32_t step,
                                                                   size_t slots)
{
    const struct wp_hip_runtime *row = &wp_hip_runtimes[WP_HIP_RUNTIME_COUNT - 1];
    while (row->major > major || (row->major == major && row->step > step))
        row--;
    if (slots >= row->slots)
        return row;
    return &wp_hip_runtimes[major < 2 ? 0 : WP_HIP_RUNTIME_COUNT - 1];
}

/*
 * Judges a libhsa-runtime64 by the whole names that it exports. A file cannot show that it is
 * newer than the last row with a symbol; the tracer finds that out, and leaves a record.
 */
static inline const struct wp_hip_runtime *
wp_hip_runtime_of_library(bool (*exports)(const char *symbol, void *library), void *library)
{
    const struct wp_hip_runtime *row = &wp_hip_runtimes[WP_HIP_RUNTIME_COUNT - 1];
    while (row > wp_hip_runtimes && !(row->symbol && exports(row->symbol, library)))
        row--;
    return row;
}

static inline const char *wp_hip_method_name(enum wp_hip_method method)
{
    static const char *const NAMES[] = {[WP_HIP_REFUSE] = "none",
                                        [WP_HIP_INTERCEPT] = "intercept",
                                        [WP_HIP_CALLBACK] = "callback",
                                        [WP_HIP_RECORDS] = "records"};
    return NAMES[method];
}

/* Returns WP_HIP_REFUSE for a word that names no method. */
static inline enum wp_hip_method wp_hip_method_named(const char *word)
{
    enum wp_hip_method method = WP_HIP_RECORDS;
    while (method && strcmp(word, wp_hip_method_name(method)) != 0)
        method /= 2;
    return method;
}

/* `forced` is the value of WP_HIP_METHOD_VARIABLE, and may be NULL or empty. */
static inline enum wp_hip_method wp_hip_method_for(const struct wp_hip_runtime *runtime,
                                                   const char *forced)
{
    if (!forced || !*forced)
        return runtime->method;
    return (enum wp_hip_method)(wp_hip_method_named(forced) & runtime->possible);
}

#endif
