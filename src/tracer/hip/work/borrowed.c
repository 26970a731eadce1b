#include "tracer/hip/work/borrowed.h"

#include "tracer/core/lock.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    /* The runtime keeps its signals in arrays, this far apart, so neighbours never collide. */
    SIGNAL_STRIDE = 128,
    BUCKETS = 1 << 13,
    LOCKS = 64,
};

/* A bucket's chain is linked by `next_theirs`, and its head may be read without the lock. */
static struct wp_pending_work *_Atomic buckets[BUCKETS];

/* Holding a signal's lock keeps the program from destroying it while we read it. */
static struct {
    _Alignas(64) pthread_mutex_t mutex;
} locks[LOCKS];

static size_t bucket_of(const struct wp_hsa_signal *signal)
{
    return (uintptr_t)signal / SIGNAL_STRIDE % BUCKETS;
}

static pthread_mutex_t *lock_of(const struct wp_hsa_signal *signal)
{
    return &locks[bucket_of(signal) % LOCKS].mutex;
}

static void lock(const struct wp_hsa_signal *signal)
{
    wp_lock_eagerly(lock_of(signal));
}

static void unlock(const struct wp_hsa_signal *signal)
{
    (void)pthread_mutex_unlock(lock_of(signal));
}

static struct wp_pending_work *_Atomic *link_to(const struct wp_hsa_signal *signal)
{
    struct wp_pending_work *_Atomic *link = &buckets[bucket_of(signal)];
    while (*link && (*link)->theirs != signal)
        link = &(*link)->next_theirs;
    return link;
}

static bool has_new_ticks(const struct wp_pending_work *pending)
{
    uint64_t end = pending->theirs->end_tick, start = pending->theirs->start_tick;
    return end != pending->old_end_tick && start != pending->old_start_tick && start != 0 &&
           start <= end;
}

/*
 * The ticks tell of a packet's completion even if the program has raised the value since. Returns
 * true if work is still waiting for the signal.
 */
static bool settle(struct wp_hsa_signal *signal, bool in_any_case)
{
    struct wp_pending_work *_Atomic *link = link_to(signal), *pending = *link;
    if (!pending)
        return false;
    bool has_fallen = signal->value < 1;
    bool has_times =
        pending->is_copy || pending->may_have_begun ? has_fallen : has_new_ticks(pending);
    if (!has_fallen && !has_times && !in_any_case)
        return true;

    int saved_errno = errno;
    pending->times = has_times ? wp_times_in_signal(signal, pending->agent, pending->is_copy)
                               : (struct wp_hsa_times){0};
    errno = saved_errno;
    *link = pending->next_theirs;
    pending->is_settled = true;
    return false;
}

static bool may_be_borrowed(const struct wp_hsa_signal *signal)
{
    return atomic_load_explicit(&buckets[bucket_of(signal)], memory_order_acquire) != NULL;
}

static void note_ticks(struct wp_pending_work *pending)
{
    pending->old_start_tick = pending->theirs->start_tick;
    pending->old_end_tick = pending->theirs->end_tick;
}

bool wp_borrow(struct wp_pending_work *pending)
{
    struct wp_hsa_signal *signal = pending->theirs;
    lock(signal);
    int64_t value = signal->value;
    bool is_free =
        !settle(signal, false) && (value == 1 || (value == 0 && pending->may_have_begun));
    if (is_free) {
        note_ticks(pending);
        pending->next_theirs = buckets[bucket_of(signal)];
        buckets[bucket_of(signal)] = pending;
    }
    unlock(signal);
    return is_free;
}

/* It runs at exit, which a signal's handler may have called while the lock was held. */
bool wp_borrowed_check_signal(struct wp_hsa_signal *signal)
{
    if (!may_be_borrowed(signal))
        return false;
    if (!wp_lock_patiently(lock_of(signal)))
        return true;
    bool is_awaited = settle(signal, false);
    unlock(signal);
    return is_awaited;
}

void wp_borrowed_give_back(struct wp_hsa_signal *signal)
{
    if (!may_be_borrowed(signal))
        return;
    lock(signal);
    (void)settle(signal, true);
    unlock(signal);
}

void wp_borrowed_abandon(struct wp_pending_work *pending)
{
    lock(pending->theirs);
    if (!pending->is_settled)
        (void)settle(pending->theirs, true);
    unlock(pending->theirs);
}

void wp_borrowed_overwrite_ticks(struct wp_hsa_signal *signal, const struct wp_hsa_signal *from)
{
    lock(signal);
    bool is_awaited = settle(signal, false);
    signal->start_tick = from->start_tick;
    signal->end_tick = from->end_tick;
    if (is_awaited)
        note_ticks(*link_to(signal));
    unlock(signal);
}

void wp_borrowed_after_fork(void)
{
    memset(buckets, 0, sizeof buckets);
    memset(locks, 0, sizeof locks);
}
