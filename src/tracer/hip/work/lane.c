#include "tracer/hip/work/lane.h"

#include "tracer/core/file.h"
#include "tracer/core/lock.h"
#include "tracer/hip/work/borrowed.h"
#include "tracer/hip/work/relay.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Such a signal takes none of the driver's 4,096 events, and raises no interrupt. */
    SIGNAL_FOR_GPUS_ONLY = 1,
    /* Work starts in order, so none has completed behind this many that have not. */
    MOST_RUNNING = 256,
    SLAB_SIZE = 64,
    /* Memory is asked for this many pendings before it is needed. */
    LOOKAHEAD = 4,
};

/* Pendings lie side by side, and not scattered among what the runtime allocates for each launch. */
struct wp_pending_slab {
    struct wp_pending_slab *next;
    size_t count;
    struct wp_pending_work pendings[SLAB_SIZE];
};

/*
 * Another tool may wrap what the tracer calls, and come back into the tracer from there. So may a
 * signal's handler that calls exit.
 */
static _Thread_local bool is_collecting;

static struct wp_hsa_signal *make_signal(void)
{
    struct wp_hsa_signal *signal;
    wp_hsa_status status = wp_hsa.amd_signal_create(1, 0, NULL, SIGNAL_FOR_GPUS_ONLY, &signal);
    return status == WP_HSA_SUCCESS ? signal : NULL;
}

static struct wp_pending_slab *slab_with_room(struct wp_lane *lane)
{
    struct wp_pending_slab *slab = lane->slabs;
    if (slab && slab->count < SLAB_SIZE)
        return slab;
    slab = aligned_alloc(_Alignof(struct wp_pending_slab), sizeof *slab);
    if (slab) {
        slab->next = lane->slabs;
        slab->count = 0;
        lane->slabs = slab;
    }
    return slab;
}

static struct wp_pending_work *make_pending(struct wp_lane *lane)
{
    int saved_errno = errno;
    struct wp_pending_slab *slab = slab_with_room(lane);
    struct wp_pending_work *pending = NULL;
    struct wp_hsa_signal *own = slab ? make_signal() : NULL;
    if (own) {
        pending = &slab->pendings[slab->count++];
        *pending = (struct wp_pending_work){.own = own};
        lane->made_count++;
    }
    errno = saved_errno;
    return pending;
}

/* Asks for the part that every use of a pending needs. */
static void prefetch(const struct wp_pending_work *pending)
{
    for (size_t at = 0; pending && at < offsetof(struct wp_pending_work, theirs);
         at += WP_CACHE_LINE)
        wp_prefetch(pending, at);
}

struct wp_pending_work *wp_lane_take(struct wp_lane *lane)
{
    if (!lane->spare && !lane->returned && lane->made_count >= lane->enough)
        wp_lane_collect(lane);
    if (!lane->spare && lane->returned)
        lane->spare = atomic_exchange(&lane->returned, NULL);
    struct wp_pending_work *pending = lane->spare;
    if (!pending)
        return make_pending(lane);
    lane->spare = pending->next;
    prefetch(pending->next);
    return pending;
}

void wp_lane_put_back(struct wp_lane *lane, struct wp_pending_work *pending)
{
    pending->next = lane->spare;
    lane->spare = pending;
}

bool wp_lane_choose_signal(const struct wp_lane *lane, struct wp_pending_work *pending,
                           struct wp_hsa_signal **signal, bool may_replace)
{
    pending->use = WP_OWN_SIGNAL;
    if (*signal) {
        pending->theirs = *signal;
        pending->agent = lane->agent;
        atomic_store_explicit(&pending->is_settled, false, memory_order_relaxed);
        pending->use = WP_BORROWED_SIGNAL;
        if (wp_borrow(pending))
            return true;
        pending->use = WP_RELAYED_SIGNAL;
        if (!may_replace || !wp_relay_add(pending)) {
            wp_borrowed_give_back(*signal); /* its times would be overwritten unnoticed */
            return false;
        }
    }
    *signal = pending->own;
    return true;
}

void wp_lane_release_signal(struct wp_pending_work *pending)
{
    if (pending->use == WP_BORROWED_SIGNAL)
        wp_borrowed_abandon(pending);
    else if (pending->use == WP_RELAYED_SIGNAL && !pending->is_settled)
        wp_relay_abandon(pending);
}

static void push(struct wp_pending_work *_Atomic *stack, struct wp_pending_work *first,
                 struct wp_pending_work *last)
{
    last->next = atomic_load_explicit(stack, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(stack, &last->next, first))
        continue;
}

void wp_lane_add(struct wp_lane *lane, struct wp_pending_work *pending)
{
    if (!pending->is_ordered && !lane->has_unordered)
        lane->has_unordered = true;
    push(&lane->added, pending, pending);
}

/* The lane must never look empty while it is not, so `oldest` is set before `added` is cleared. */
static void take_added(struct wp_lane *lane)
{
    struct wp_pending_work *some = lane->added, *first = NULL;
    if (!some)
        return;
    if (!lane->newest)
        lane->oldest = some;
    struct wp_pending_work *last = atomic_exchange(&lane->added, NULL);
    for (struct wp_pending_work *pending = last, *earlier; pending; pending = earlier) {
        earlier = pending->next;
        pending->next = first;
        first = pending;
    }
    if (lane->newest)
        lane->newest->next = first;
    else
        lane->oldest = first;
    lane->newest = last;
}

static bool has_completed(struct wp_pending_work *pending)
{
    if (pending->use != WP_BORROWED_SIGNAL)
        return pending->own->value < 1 && (pending->use == WP_OWN_SIGNAL || pending->is_settled);
    if (!pending->is_settled)
        (void)wp_borrowed_check_signal(pending->theirs);
    return pending->is_settled;
}

/*
 * The runtime converts only the ticks in a signal, and reads three places in memory to find them.
 * With the same signal each time, those are in the cache.
 */
static struct wp_hsa_times times_in_own_signal(struct wp_lane *lane,
                                               struct wp_pending_work *pending)
{
    struct wp_hsa_signal *signal = pending->own;
    if (!pending->is_copy && (lane->converter || (lane->converter = make_signal()))) {
        atomic_store_explicit(&lane->converter->start_tick, signal->start_tick,
                              memory_order_relaxed);
        atomic_store_explicit(&lane->converter->end_tick, signal->end_tick, memory_order_relaxed);
        signal = lane->converter;
    }
    return wp_times_in_signal(signal, lane->agent, pending->is_copy);
}

/* Returns false if the work had no times. */
static bool write_record(struct wp_lane *lane, struct wp_pending_work *pending)
{
    if (!pending->work.write)
        return true;
    struct wp_hsa_times times =
        pending->use == WP_BORROWED_SIGNAL ? pending->times : times_in_own_signal(lane, pending);
    if (times.start != 0)
        pending->work.write(&pending->work, wp_work_time_of_ticks(times.start, times.end));
    return times.start != 0;
}

static void rearm(struct wp_hsa_signal *signal)
{
    atomic_store_explicit(&signal->start_tick, 0, memory_order_relaxed);
    atomic_store_explicit(&signal->end_tick, 0, memory_order_relaxed);
    atomic_store_explicit(&signal->value, 1, memory_order_relaxed);
}

static const struct wp_pending_work *look_ahead(const struct wp_pending_work *pending)
{
    if (!pending)
        return NULL;
    if (pending->use == WP_BORROWED_SIGNAL)
        __builtin_prefetch(pending->theirs);
    else
        wp_prefetch(pending->own, 0);
    prefetch(pending->next);
    return pending->next;
}

/* `oldest` moves last, so that nobody finds the lane empty before the records are in the file. */
static void collect_locked(struct wp_lane *lane)
{
    struct wp_pending_work kept = {0}, *last_kept = &kept, *done = NULL, *last_done = NULL;
    size_t running_count = 0, lost_count = 0;
    uint64_t passed_index = lane->passed_index;

    lane->gate = NULL;
    take_added(lane);
    struct wp_pending_work *pending = lane->oldest;
    const struct wp_pending_work *ahead = pending;
    for (int step = 0; step < LOOKAHEAD; step++)
        ahead = look_ahead(ahead);
    for (struct wp_pending_work *next; pending; pending = next) {
        next = pending->next;
        ahead = look_ahead(ahead);
        if (!has_completed(pending)) {
            if ((running_count > 0 && pending->is_ordered) || ++running_count > MOST_RUNNING)
                break;
            last_kept = last_kept->next = pending;
            continue;
        }
        lost_count += !write_record(lane, pending);
        if (pending->index >= passed_index)
            passed_index = pending->index + 1;
        if (pending->use != WP_BORROWED_SIGNAL)
            rearm(pending->own);
        pending->next = NULL;
        last_done = *(last_done ? &last_done->next : &done) = pending;
    }
    if (lost_count > 0)
        wp_file_append_loss(WP_TRACE_NO_TIMES, lost_count);

    last_kept->next = pending;
    if (!pending)
        lane->newest = kept.next ? last_kept : NULL;
    lane->oldest = kept.next;
    lane->passed_index = passed_index;
    if (kept.next && kept.next->use != WP_BORROWED_SIGNAL)
        lane->gate = kept.next->own;
    if (done)
        push(&lane->returned, done, last_done);
}

static bool is_gated(const struct wp_lane *lane)
{
    const struct wp_hsa_signal *gate = lane->gate;
    return gate && !lane->has_unordered && gate->value > 0 && lane->gate == gate;
}

void wp_lane_collect(struct wp_lane *lane)
{
    if (wp_lane_is_empty(lane) || is_gated(lane) || is_collecting)
        return;
    int saved_errno = errno;
    is_collecting = true;
    if (wp_lock_patiently(&lane->lock)) {
        collect_locked(lane);
        (void)pthread_mutex_unlock(&lane->lock);
    }
    is_collecting = false;
    errno = saved_errno;
}

/* What is counted here will neither get a record nor be counted again. */
static size_t give_up_locked(struct wp_lane *lane)
{
    size_t count = 0;
    take_added(lane);
    for (struct wp_pending_work *pending = lane->oldest; pending; pending = pending->next) {
        count += pending->work.write != NULL;
        pending->work.write = NULL;
    }
    return count;
}

size_t wp_lane_count_unfinished(struct wp_lane *lane)
{
    if (wp_lane_is_empty(lane) || is_collecting || !wp_lock_patiently(&lane->lock))
        return 0;
    size_t count = give_up_locked(lane);
    (void)pthread_mutex_unlock(&lane->lock);
    return count;
}

static void destroy(struct wp_pending_slab *slab)
{
    for (struct wp_pending_slab *next; slab; slab = next) {
        next = slab->next;
        for (size_t p = 0; p < slab->count; p++)
            (void)wp_hsa.signal_destroy(slab->pendings[p].own);
        free(slab);
    }
}

bool wp_lane_clear(struct wp_lane *lane, enum wp_trace_loss_cause cause)
{
    if (is_collecting)
        return false;
    (void)pthread_mutex_lock(&lane->lock);
    is_collecting = true;
    collect_locked(lane);
    size_t lost_count = give_up_locked(lane);
    if (lost_count > 0)
        wp_file_append_loss(cause, lost_count);
    for (struct wp_pending_work *pending = lane->oldest; pending; pending = pending->next)
        wp_lane_release_signal(pending);

    lane->gate = NULL;
    lane->oldest = NULL;
    lane->returned = NULL;
    destroy(lane->slabs);
    lane->slabs = NULL;
    if (lane->converter)
        (void)wp_hsa.signal_destroy(lane->converter);
    lane->converter = NULL;
    lane->spare = lane->newest = NULL;
    lane->made_count = 0;
    lane->passed_index = 0;
    lane->has_unordered = false;
    is_collecting = false;
    (void)pthread_mutex_unlock(&lane->lock);
    return true;
}
