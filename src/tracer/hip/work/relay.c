#include "tracer/hip/work/relay.h"

#include "tracer/core/lock.h"
#include "tracer/hip/work/borrowed.h"
#include "tracer/hip/work/worker.h"

#include <errno.h>
#include <pthread.h>

/* A pause is a small share of the time since something last happened, so a long wait is cheap. */
enum {
    SHORTEST_PAUSE_NS = 5 * 1000,
    LONGEST_PAUSE_NS = 200 * 1000,
    WAIT_PER_PAUSE = 64,
};

static struct relays {
    pthread_mutex_t lock;
    struct wp_pending_work *_Atomic first, *_Atomic *end;
    _Atomic int64_t last_event_ns;
} relays = {.lock = PTHREAD_MUTEX_INITIALIZER, .end = &relays.first};

static int64_t look(void)
{
    wp_relay_completed();
    if (!relays.first)
        return 0;
    int64_t pause_ns = SHORTEST_PAUSE_NS + (wp_now_ns() - relays.last_event_ns) / WAIT_PER_PAUSE;
    return pause_ns < SHORTEST_PAUSE_NS  ? SHORTEST_PAUSE_NS
           : pause_ns > LONGEST_PAUSE_NS ? LONGEST_PAUSE_NS
                                         : pause_ns;
}

static struct wp_worker worker = {.look = look, .is_punctual = true};

bool wp_relay_add(struct wp_pending_work *pending)
{
    (void)pthread_mutex_lock(&relays.lock);
    bool has_thread = wp_worker_start(&worker);
    if (has_thread) {
        pending->next_theirs = NULL;
        relays.last_event_ns = wp_now_ns();
        *relays.end = pending;
        relays.end = &pending->next_theirs;
    }
    (void)pthread_mutex_unlock(&relays.lock);
    wp_worker_wake(&worker);
    return has_thread;
}

/* Settles and removes those for which `is_over` says so, and releases the lock. */
static void sweep(bool (*is_over)(struct wp_pending_work *, const void *), const void *data)
{
    int saved_errno = errno;
    struct wp_pending_work *_Atomic *link = &relays.first;
    for (struct wp_pending_work *pending = *link; pending; pending = *link) {
        if (is_over(pending, data)) {
            struct wp_pending_work *next = pending->next_theirs;
            pending->is_settled = true; /* before the list can look empty */
            *link = next;
        } else {
            link = &pending->next_theirs;
        }
    }
    relays.end = link;
    (void)pthread_mutex_unlock(&relays.lock);
    errno = saved_errno;
}

/*
 * Work may complete just after a sweep has passed it over. It must still go first, or its ticks
 * would be left in a signal that it shares with later work.
 */
static bool would_overtake(const struct wp_pending_work *pending)
{
    for (const struct wp_pending_work *earlier = relays.first; earlier != pending;
         earlier = earlier->next_theirs) {
        if (earlier->theirs == pending->theirs && earlier->own->value < 1)
            return true;
    }
    return false;
}

/*
 * The packet's own release fence came before our signal fell. Acquiring that, and releasing theirs,
 * hands the kernel's results on to whoever waits.
 */
static bool pass_on(struct wp_pending_work *pending, const void *unused)
{
    (void)unused;
    if (pending->own->value > 0 || would_overtake(pending))
        return false;
    if (!pending->is_copy)
        wp_borrowed_overwrite_ticks(pending->theirs, pending->own);
    wp_hsa.signal_subtract_screlease(pending->theirs, 1);
    relays.last_event_ns = wp_now_ns();
    return true;
}

void wp_relay_completed(void)
{
    if (relays.first && wp_lock_patiently(&relays.lock))
        sweep(pass_on, NULL);
}

static bool is_same(struct wp_pending_work *pending, const void *other)
{
    return pending == other;
}

void wp_relay_abandon(struct wp_pending_work *pending)
{
    if (pthread_mutex_lock(&relays.lock) == 0)
        sweep(is_same, pending);
}

static bool has_signal(struct wp_pending_work *pending, const void *signal)
{
    return pending->theirs == signal;
}

void wp_relay_forget_signal(const struct wp_hsa_signal *signal)
{
    if (relays.first && pthread_mutex_lock(&relays.lock) == 0)
        sweep(has_signal, signal);
}

void wp_relay_stop(void)
{
    wp_worker_stop(&worker);
}

void wp_relay_after_fork(void)
{
    relays = (struct relays){.lock = PTHREAD_MUTEX_INITIALIZER, .end = &relays.first};
    wp_worker_after_fork(&worker);
}
