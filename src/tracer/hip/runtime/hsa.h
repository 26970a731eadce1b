/*
 * The part of the HSA runtime that the tracer uses. The runtime hands its tools a table of its
 * functions, through which every call of the program goes.
 */
#ifndef WP_TRACER_HIP_RUNTIME_HSA_H
#define WP_TRACER_HIP_RUNTIME_HSA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* AMD's handles are structs of one 64-bit word, which are passed just as that word is. */
typedef uint64_t wp_hsa_agent, wp_hsa_executable, wp_hsa_symbol;
typedef uint32_t wp_hsa_status;

enum {
    WP_HSA_SUCCESS = 0,
    WP_HSA_LESS = 2, /* the condition by which HIP waits for a signal */
};

/* A signal's handle is the address of this. The GPU writes the ticks, and then the value. */
struct wp_hsa_signal {
    int64_t kind;
    _Atomic int64_t value;
    uint64_t mailbox;
    uint32_t event, reserved;
    _Atomic uint64_t start_tick, end_tick;
};

struct wp_hsa_queue {
    uint32_t type, features;
    void *ring;
    struct wp_hsa_signal *doorbell;
    uint32_t size, reserved; /* in packets; a power of 2 */
    uint64_t id;
};

/* In ticks of the runtime's system clock. */
struct wp_hsa_times {
    uint64_t start, end;
};

struct wp_hsa_pointer {
    uint32_t size, type; /* the size is that of this struct */
    void *device_base, *host_base;
    size_t bytes;
    void *user_data;
    wp_hsa_agent owner;
};

typedef void wp_hsa_queue_callback(wp_hsa_status, struct wp_hsa_queue *, void *data);
typedef wp_hsa_status wp_hsa_queue_maker(wp_hsa_agent, uint32_t size, uint32_t type,
                                         wp_hsa_queue_callback *, void *data, uint32_t private_size,
                                         uint32_t group_size, struct wp_hsa_queue **);
typedef void wp_hsa_packet_writer(const void *packets, uint64_t count);
typedef void wp_hsa_packet_handler(const void *packets, uint64_t count, uint64_t first_index,
                                   void *data, wp_hsa_packet_writer *);
typedef bool wp_hsa_signal_handler(int64_t value, void *data);
typedef uint64_t wp_hsa_index_adder(const struct wp_hsa_queue *, uint64_t count);
typedef int64_t wp_hsa_signal_loader(struct wp_hsa_signal *);
typedef void wp_hsa_signal_changer(struct wp_hsa_signal *, int64_t value);
typedef int64_t wp_hsa_signal_waiter(struct wp_hsa_signal *, uint32_t condition, int64_t value,
                                     uint64_t timeout, uint32_t hint);

/*
 * Each is named as AMD names it, less `hsa_`. To use another, add it here, and its slot in hsa.c.
 * One that the runtime is too old to have is NULL.
 */
struct wp_hsa_functions {
    wp_hsa_status (*system_get_info)(uint32_t attribute, void *value);
    wp_hsa_status (*system_get_major_extension_table)(uint16_t extension, uint16_t major,
                                                      size_t size, void *table);
    wp_hsa_status (*iterate_agents)(wp_hsa_status (*)(wp_hsa_agent, void *), void *data);
    wp_hsa_status (*agent_get_info)(wp_hsa_agent, uint32_t attribute, void *value);
    wp_hsa_status (*agent_iterate_regions)(wp_hsa_agent, wp_hsa_status (*)(uint64_t, void *),
                                           void *data);
    wp_hsa_status (*region_get_info)(uint64_t region, uint32_t attribute, void *value);

    wp_hsa_queue_maker *queue_create, *amd_queue_intercept_create;
    wp_hsa_status (*amd_queue_intercept_register)(struct wp_hsa_queue *, wp_hsa_packet_handler *,
                                                  void *data);
    wp_hsa_status (*queue_destroy)(struct wp_hsa_queue *);
    uint64_t (*queue_load_write_index_relaxed)(const struct wp_hsa_queue *);
    uint64_t (*queue_load_read_index_relaxed)(const struct wp_hsa_queue *);
    wp_hsa_status (*amd_queue_get_info)(const struct wp_hsa_queue *, uint32_t attribute,
                                        void *value);
    wp_hsa_index_adder *queue_add_write_index_scacq_screl, *queue_add_write_index_scacquire,
        *queue_add_write_index_relaxed, *queue_add_write_index_screlease;

    wp_hsa_status (*amd_signal_create)(int64_t value, uint32_t consumer_count,
                                       const wp_hsa_agent *consumers, uint64_t attributes,
                                       struct wp_hsa_signal **);
    wp_hsa_status (*signal_destroy)(struct wp_hsa_signal *);
    wp_hsa_signal_loader *signal_load_relaxed, *signal_load_scacquire;
    wp_hsa_signal_changer *signal_store_relaxed, *signal_store_screlease,
        *signal_silent_store_relaxed, *signal_silent_store_screlease, *signal_subtract_screlease;
    wp_hsa_signal_waiter *signal_wait_relaxed, *signal_wait_scacquire;
    uint32_t (*amd_signal_wait_any)(uint32_t count, struct wp_hsa_signal **, uint32_t *conditions,
                                    int64_t *values, uint64_t timeout, uint32_t hint,
                                    int64_t *value);
    wp_hsa_status (*amd_signal_async_handler)(struct wp_hsa_signal *, uint32_t condition,
                                              int64_t value, wp_hsa_signal_handler *, void *data);

    wp_hsa_status (*amd_profiling_set_profiler_enabled)(struct wp_hsa_queue *, int enable);
    wp_hsa_status (*amd_profiling_async_copy_enable)(bool enable);
    wp_hsa_status (*amd_profiling_get_dispatch_time)(wp_hsa_agent, struct wp_hsa_signal *,
                                                     struct wp_hsa_times *);
    wp_hsa_status (*amd_profiling_get_async_copy_time)(struct wp_hsa_signal *,
                                                       struct wp_hsa_times *);

    wp_hsa_status (*memory_copy)(void *to, const void *from, size_t bytes);
    wp_hsa_status (*amd_memory_fill)(void *to, uint32_t word, size_t count);
    wp_hsa_status (*amd_memory_async_copy)(void *to, wp_hsa_agent to_agent, const void *from,
                                           wp_hsa_agent from_agent, size_t bytes,
                                           uint32_t dependency_count,
                                           struct wp_hsa_signal *const *dependencies,
                                           struct wp_hsa_signal *completion);
    wp_hsa_status (*amd_memory_async_copy_on_engine)(void *to, wp_hsa_agent to_agent,
                                                     const void *from, wp_hsa_agent from_agent,
                                                     size_t bytes, uint32_t dependency_count,
                                                     struct wp_hsa_signal *const *dependencies,
                                                     struct wp_hsa_signal *completion,
                                                     uint32_t engine, bool force_sdma);
    wp_hsa_status (*amd_memory_async_copy_rect)(const void *to, const uint32_t to_offset[3],
                                                const void *from, const uint32_t from_offset[3],
                                                const uint32_t range[3], wp_hsa_agent,
                                                uint32_t direction, uint32_t dependency_count,
                                                struct wp_hsa_signal *const *dependencies,
                                                struct wp_hsa_signal *completion);
    wp_hsa_status (*amd_pointer_info)(const void *address, struct wp_hsa_pointer *,
                                      void *(*allocate)(size_t), uint32_t *agent_count,
                                      wp_hsa_agent **agents);

    wp_hsa_status (*executable_load_agent_code_object)(wp_hsa_executable, wp_hsa_agent,
                                                       uint64_t reader, const char *options,
                                                       uint64_t *loaded);
    wp_hsa_status (*executable_load_code_object)(wp_hsa_executable, wp_hsa_agent, uint64_t object,
                                                 const char *options);
    wp_hsa_status (*executable_freeze)(wp_hsa_executable, const char *options);
    wp_hsa_status (*executable_destroy)(wp_hsa_executable);
    wp_hsa_status (*executable_iterate_symbols)(
        wp_hsa_executable, wp_hsa_status (*)(wp_hsa_executable, wp_hsa_symbol, void *), void *data);
    wp_hsa_status (*executable_symbol_get_info)(wp_hsa_symbol, uint32_t attribute, void *value);
};

/* The functions as they were before the tracer wrapped any. Its own calls go to these. */
extern struct wp_hsa_functions wp_hsa;

/* Of the table of AMD's extensions, which is what tells one release of the runtime from another. */
extern struct wp_hsa_version {
    uint32_t major, step, slots;
} wp_hsa_version;

/* Fills both from what OnLoad was given. Returns false if the layout is not a known one. */
bool wp_hsa_read_tables(void *root);

typedef void wp_any_function(void);
wp_any_function *wp_hsa_replace(size_t member_offset, wp_any_function *wrapper);

/*
 * Sends the program's calls of a function to a wrapper, and sets `next.name` to what the wrapper
 * must call, which may be another wrapper. If the runtime lacks the function, that is NULL and
 * nothing is wrapped. It is only for use within OnLoad, and lasts until the runtime shuts down.
 */
#define WP_HSA_WRAP(next, name, wrapper)                    \
    ((next).name = (wrapper),                               \
     (next).name = (__typeof__((next).name))wp_hsa_replace( \
         offsetof(struct wp_hsa_functions, name), (wp_any_function *)(next).name))

#endif
