/*
 * An HSA tool that records nothing, and so shows what AMD's means of tracing cost by themselves.
 * FLOOR chooses one:
 *
 *   queue     the runtime's intercept queue, which passes each packet on as it is
 *   activity  HIP's callback, which is given the times of each kernel; from HIP 5.3
 */
#include "tracer/hip/runtime/hsa.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    ACTIVITY_DOMAIN = 2,
    KERNEL_OPERATION = 0,
};

typedef int activity_callback(uint32_t domain, uint32_t operation, void *data);

bool OnLoad(void *root, uint64_t version, uint64_t failure_count, const char *const *failures);

static void pass_on(const void *packets, uint64_t count, uint64_t first_index, void *data,
                    wp_hsa_packet_writer *write)
{
    (void)first_index;
    (void)data;
    write(packets, count);
}

static wp_hsa_status create_queue(wp_hsa_agent agent, uint32_t size, uint32_t type,
                                  wp_hsa_queue_callback *callback, void *data,
                                  uint32_t private_size, uint32_t group_size,
                                  struct wp_hsa_queue **queue)
{
    if (wp_hsa.amd_queue_intercept_create(agent, size, type, callback, data, private_size,
                                          group_size, queue) != WP_HSA_SUCCESS ||
        wp_hsa.amd_queue_intercept_register(*queue, pass_on, NULL) != WP_HSA_SUCCESS)
        abort();
    return WP_HSA_SUCCESS;
}

static int want_kernels(uint32_t domain, uint32_t operation, void *data)
{
    (void)data;
    return domain == ACTIVITY_DOMAIN && operation == KERNEL_OPERATION ? 0 : -1;
}

bool OnLoad(void *root, uint64_t version, uint64_t failure_count, const char *const *failures)
{
    static struct wp_hsa_functions next;
    const char *floor = getenv("FLOOR");
    void *subscribe = dlsym(RTLD_DEFAULT, "hipRegisterTracerCallback");

    (void)version;
    (void)failure_count;
    (void)failures;
    if (floor && strcmp(floor, "queue") == 0 && wp_hsa_read_tables(root))
        WP_HSA_WRAP(next, queue_create, create_queue);
    else if (floor && strcmp(floor, "activity") == 0 && subscribe)
        ((void (*)(activity_callback *))subscribe)(want_kernels);
    else
        abort();
    return true;
}
