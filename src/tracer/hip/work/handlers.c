#include "tracer/hip/work/handlers.h"

#include "tracer/core/lock.h"
#include "tracer/hip/work/completion.h"
#include "tracer/hip/work/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/queue.h>

enum {
    STEP_OF_ROCM_7 = 7,
    PAUSE_NS = 20 * 1000,
    LONGEST_WAIT_NS = 1000 * 1000 * 1000,
};

struct handler {
    wp_hsa_signal_handler *function;
    void *data;
    /* The rest is 0 unless it is followed. The runtime keeps the signal until it has run. */
    const struct wp_hsa_signal *signal;
    uint64_t number;
    LIST_ENTRY(handler) link;
};

static struct wp_hsa_functions next;

static struct {
    pthread_mutex_t lock;
    LIST_HEAD(, handler) list;
    _Atomic uint64_t count;
    atomic_bool is_on;
} followed = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool runs_handlers;

static void follow(struct handler *handler, const struct wp_hsa_signal *signal)
{
    wp_lock_eagerly(&followed.lock);
    handler->signal = signal;
    handler->number = followed.count++;
    LIST_INSERT_HEAD(&followed.list, handler, link);
    (void)pthread_mutex_unlock(&followed.lock);
}

static void drop(struct handler *handler)
{
    if (handler->signal) {
        wp_lock_eagerly(&followed.lock);
        LIST_REMOVE(handler, link);
        (void)pthread_mutex_unlock(&followed.lock);
    }
    free(handler);
}

static bool handle(int64_t value, void *data)
{
    struct handler *handler = data;
    runs_handlers = true;
    wp_collect_completed();
    bool goes_on = handler->function(value, handler->data);
    if (!goes_on)
        drop(handler);
    return goes_on;
}

static wp_hsa_status add(struct wp_hsa_signal *signal, uint32_t condition, int64_t value,
                         wp_hsa_signal_handler *function, void *data)
{
    int saved_errno = errno;
    struct handler *handler = function ? malloc(sizeof *handler) : NULL;
    errno = saved_errno;
    if (!handler)
        return next.amd_signal_async_handler(signal, condition, value, function, data);
    *handler = (struct handler){.function = function, .data = data};
    if (followed.is_on && signal && condition == WP_HSA_LESS) {
        follow(handler, signal);
        wp_handlers_await_at_thread_exit();
    }
    wp_hsa_status status = next.amd_signal_async_handler(signal, condition, value, handle, handler);
    if (status != WP_HSA_SUCCESS)
        drop(handler);
    return status;
}

void wp_handlers_wrap(void)
{
    LIST_INIT(&followed.list); /* a runtime that was shut down has dropped its handlers */
    followed.is_on = wp_hsa_version.step >= STEP_OF_ROCM_7;
    WP_HSA_WRAP(next, amd_signal_async_handler, add);
}

void wp_handlers_follow(bool is_on)
{
    followed.is_on = is_on;
}

/* Later ones do not count, since other threads may add them without end. */
static bool is_any_due(uint64_t count)
{
    bool is_due = false;
    if (!wp_lock_patiently(&followed.lock))
        return false;
    for (const struct handler *each = LIST_FIRST(&followed.list); each && !is_due;
         each = LIST_NEXT(each, link))
        is_due = each->number < count && each->signal->value < 1;
    (void)pthread_mutex_unlock(&followed.lock);
    return is_due;
}

void wp_handlers_await(void)
{
    if (!followed.is_on || runs_handlers)
        return;
    int saved_errno = errno;
    uint64_t count = followed.count;
    int64_t deadline_ns = wp_now_ns() + LONGEST_WAIT_NS;
    while (followed.is_on && is_any_due(count) && wp_now_ns() < deadline_ns)
        wp_sleep_ns(PAUSE_NS);
    errno = saved_errno;
}

static void await_at_exit(void *unused)
{
    (void)unused;
    wp_handlers_await();
}

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): these are how C++ ends a thread's variables. */
extern int __cxa_thread_atexit_impl(void (*)(void *), void *data, void *library);
extern void *__dso_handle;
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

/* HIP's own destructor has been registered by now, and so runs after this one. */
void wp_handlers_await_at_thread_exit(void)
{
    static _Thread_local bool is_registered;
    if (is_registered)
        return;
    int saved_errno = errno;
    is_registered = true;
    (void)__cxa_thread_atexit_impl(await_at_exit, NULL, &__dso_handle);
    errno = saved_errno;
}
