#include "tracer/hip/work/waits.h"

#include "tracer/core/lock.h"
#include "tracer/hip/work/borrowed.h"
#include "tracer/hip/work/completion.h"
#include "tracer/hip/work/handlers.h"
#include "tracer/hip/work/relay.h"

enum {
    HINT_SPIN = 1,
    /* Some microseconds. Looking more often would take memory from threads that are launching. */
    SPINS_PER_COLLECTION = 256,
};

static struct wp_hsa_functions next;

static int64_t after_load(int64_t value)
{
    if (value < 1)
        wp_collect_completed();
    return value;
}

static int64_t load_relaxed(struct wp_hsa_signal *signal)
{
    return after_load(next.signal_load_relaxed(signal));
}

static int64_t load_scacquire(struct wp_hsa_signal *signal)
{
    return after_load(next.signal_load_scacquire(signal));
}

/*
 * HIP mostly waits by spinning. Records that are written meanwhile cost nothing, whereas afterwards
 * the GPU would stand idle for them.
 */
static void collect_while_spinning(const struct wp_hsa_signal *signal, uint32_t condition,
                                   int64_t value, uint64_t timeout, uint32_t hint)
{
    if (!signal || condition != WP_HSA_LESS || timeout != UINT64_MAX || hint != HINT_SPIN)
        return;
    for (unsigned spins = 0; signal->value >= value; spins++) {
        if (spins % SPINS_PER_COLLECTION == 0) {
            wp_collect_completed();
            if (!wp_is_work_pending())
                return;
        }
        wp_spin_once();
    }
}

static int64_t after_wait(int64_t value)
{
    wp_collect_completed();
    return value;
}

static int64_t wait_relaxed(struct wp_hsa_signal *signal, uint32_t condition, int64_t value,
                            uint64_t timeout, uint32_t hint)
{
    collect_while_spinning(signal, condition, value, timeout, hint);
    return after_wait(next.signal_wait_relaxed(signal, condition, value, timeout, hint));
}

static int64_t wait_scacquire(struct wp_hsa_signal *signal, uint32_t condition, int64_t value,
                              uint64_t timeout, uint32_t hint)
{
    collect_while_spinning(signal, condition, value, timeout, hint);
    return after_wait(next.signal_wait_scacquire(signal, condition, value, timeout, hint));
}

static uint32_t wait_any(uint32_t count, struct wp_hsa_signal **signals, uint32_t *conditions,
                         int64_t *values, uint64_t timeout, uint32_t hint, int64_t *value)
{
    return (uint32_t)after_wait(
        next.amd_signal_wait_any(count, signals, conditions, values, timeout, hint, value));
}

/* A program that stores into a signal is about to use it again. */
#define DEFINE_STORE(name)                                        \
    static void name(struct wp_hsa_signal *signal, int64_t value) \
    {                                                             \
        (void)wp_borrowed_check_signal(signal);                   \
        next.signal_##name(signal, value);                        \
    }

DEFINE_STORE(store_relaxed)
DEFINE_STORE(store_screlease)
DEFINE_STORE(silent_store_relaxed)
DEFINE_STORE(silent_store_screlease)

static wp_hsa_status destroy(struct wp_hsa_signal *signal)
{
    wp_relay_forget_signal(signal);
    wp_borrowed_give_back(signal);
    return next.signal_destroy(signal);
}

void wp_waits_wrap(void)
{
    WP_HSA_WRAP(next, signal_load_relaxed, load_relaxed);
    WP_HSA_WRAP(next, signal_load_scacquire, load_scacquire);
    WP_HSA_WRAP(next, signal_wait_relaxed, wait_relaxed);
    WP_HSA_WRAP(next, signal_wait_scacquire, wait_scacquire);
    WP_HSA_WRAP(next, amd_signal_wait_any, wait_any);
    WP_HSA_WRAP(next, signal_store_relaxed, store_relaxed);
    WP_HSA_WRAP(next, signal_store_screlease, store_screlease);
    WP_HSA_WRAP(next, signal_silent_store_relaxed, silent_store_relaxed);
    WP_HSA_WRAP(next, signal_silent_store_screlease, silent_store_screlease);
    WP_HSA_WRAP(next, signal_destroy, destroy);
    wp_handlers_wrap();
}
