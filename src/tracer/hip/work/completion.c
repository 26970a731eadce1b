#include "tracer/hip/work/completion.h"

#include "tracer/core/file.h"
#include "tracer/core/lock.h"
#include "tracer/core/process.h"
#include "tracer/hip/work/borrowed.h"
#include "tracer/hip/work/lane.h"
#include "tracer/hip/work/relay.h"
#include "tracer/hip/work/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    INTERVAL_NS = 5 * 1000 * 1000,
    /* Waking the thread costs a launch a system call, so it stays up through short breaks. */
    IDLE_ROUNDS = 40,
    /* Room for work that has completed since the last round. */
    UNCOLLECTED = 8192,
    LAST_WAIT_NS = 1000 * 1000 * 1000,
    LAST_PAUSE_NS = 200 * 1000,
};

static struct completion {
    struct wp_lane *_Atomic lanes;
    pthread_mutex_t lanes_lock;
    pthread_mutex_t round_lock; /* held while the thread may be in the runtime */
    atomic_bool is_up, has_exited;
    int idle_rounds;
    pthread_mutex_t copies_lock; /* makes all who copy one thread for the lane */
    struct wp_lane *copies;
} state;

void wp_collect_completed(void)
{
    wp_relay_completed();
    for (struct wp_lane *lane = state.lanes; lane; lane = lane->next)
        wp_lane_collect(lane);
}

bool wp_is_work_pending(void)
{
    for (const struct wp_lane *lane = state.lanes; lane; lane = lane->next)
        if (!wp_lane_is_empty(lane))
            return true;
    return false;
}

/* Set by each launch, since the program's own waits may collect all before the thread looks. */
static atomic_bool was_busy;

static int64_t look(void)
{
    bool is_busy = atomic_exchange(&was_busy, false);
    (void)pthread_mutex_lock(&state.round_lock);
    bool may_call_runtime = state.is_up && !state.has_exited;
    if (may_call_runtime)
        wp_collect_completed();
    (void)pthread_mutex_unlock(&state.round_lock);

    if (is_busy || wp_is_work_pending())
        state.idle_rounds = 0;
    else if (state.idle_rounds < IDLE_ROUNDS)
        state.idle_rounds++;
    return may_call_runtime && state.idle_rounds < IDLE_ROUNDS ? INTERVAL_NS : 0;
}

static struct wp_worker worker = {.look = look};

void wp_completion_await(struct wp_lane *lane, struct wp_pending_work *pending)
{
    wp_lane_add(lane, pending);
    if (!atomic_load_explicit(&was_busy, memory_order_relaxed))
        was_busy = true;
    if (!state.has_exited)
        wp_worker_wake(&worker);
}

static struct wp_lane *unused_lane(void)
{
    struct wp_lane *lane = state.lanes;
    while (lane && lane->is_in_use)
        lane = lane->next;
    if (!lane && (lane = aligned_alloc(_Alignof(struct wp_lane), sizeof *lane))) {
        *lane = (struct wp_lane){.next = state.lanes, .lock = PTHREAD_MUTEX_INITIALIZER};
        state.lanes = lane;
    }
    return lane;
}

/* Without its thread the tracer still works, since the program's own waits collect. */
struct wp_lane *wp_completion_open_lane(wp_hsa_agent agent, uint32_t queue_size)
{
    (void)pthread_mutex_lock(&state.lanes_lock);
    struct wp_lane *lane = state.is_up ? unused_lane() : NULL;
    if (lane) {
        lane->is_in_use = true;
        lane->agent = agent;
        lane->enough = (size_t)queue_size + UNCOLLECTED;
        (void)wp_worker_start(&worker);
    }
    (void)pthread_mutex_unlock(&state.lanes_lock);
    return lane;
}

void wp_completion_close_lane(struct wp_lane *lane)
{
    wp_relay_completed();
    if (!wp_lane_clear(lane, state.has_exited ? WP_TRACE_UNFINISHED : WP_TRACE_NO_TIMES))
        return;
    (void)pthread_mutex_lock(&state.lanes_lock);
    lane->is_in_use = false;
    (void)pthread_mutex_unlock(&state.lanes_lock);
}

static struct wp_pending_work *take_for_copy(void)
{
    (void)pthread_mutex_lock(&state.copies_lock);
    if (!state.copies)
        state.copies = wp_completion_open_lane(0, 0);
    struct wp_pending_work *pending = state.copies ? wp_lane_take(state.copies) : NULL;
    (void)pthread_mutex_unlock(&state.copies_lock);
    return pending;
}

static void put_back_for_copy(struct wp_pending_work *pending)
{
    (void)pthread_mutex_lock(&state.copies_lock);
    wp_lane_put_back(state.copies, pending);
    (void)pthread_mutex_unlock(&state.copies_lock);
}

struct wp_pending_work *wp_copy_timing_begin(const struct wp_work *work,
                                             struct wp_hsa_signal **signal, bool may_replace)
{
    if (!*signal) /* the runtime must still refuse it */
        return NULL;
    int saved_errno = errno;
    struct wp_pending_work *pending = take_for_copy();
    if (pending) {
        pending->work = *work;
        pending->is_copy = true;
        if (!wp_lane_choose_signal(state.copies, pending, signal, may_replace)) {
            put_back_for_copy(pending);
            pending = NULL;
        }
    }
    if (!pending)
        wp_file_append_loss(WP_TRACE_NO_COPIES, 1);
    errno = saved_errno;
    return pending;
}

void wp_copy_timing_end(struct wp_pending_work *pending, bool was_taken)
{
    if (pending && was_taken) {
        wp_completion_await(state.copies, pending);
    } else if (pending) {
        wp_lane_release_signal(pending);
        put_back_for_copy(pending);
    }
}

/* The thread leaves the runtime, and stays out if `is_up` or `has_exited` says so. */
static void wait_for_round(void)
{
    if (wp_lock_patiently(&state.round_lock))
        (void)pthread_mutex_unlock(&state.round_lock);
}

static void wait_for_last_work(void)
{
    int64_t deadline_ns = wp_now_ns() + LAST_WAIT_NS;
    for (wp_collect_completed(); wp_is_work_pending() && wp_now_ns() < deadline_ns;) {
        wp_sleep_ns(LAST_PAUSE_NS);
        wp_collect_completed();
    }
}

/*
 * The runtime was loaded before this was registered, so it is still whole. Later handlers may yet
 * launch kernels, which their own waits then collect.
 */
static void collect_at_exit(void)
{
    if (!wp_process_owns_trace() || !state.is_up)
        return;
    int saved_errno = errno;
    state.has_exited = true;
    wait_for_round();
    wait_for_last_work();
    errno = saved_errno;
}

void wp_completion_start(void)
{
    static bool has_exit_handler;
    if (!has_exit_handler)
        has_exit_handler = atexit(collect_at_exit) == 0;
    state.is_up = true;
}

void wp_completion_stop(void)
{
    if (!atomic_exchange(&state.is_up, false))
        return;
    wait_for_round();
    if (!state.has_exited)
        wait_for_last_work();
    for (struct wp_lane *lane = state.lanes; lane; lane = lane->next)
        lane->is_in_use = !wp_lane_clear(lane, WP_TRACE_UNFINISHED);
    state.copies = NULL;
    wp_relay_stop();
    wp_worker_stop(&worker);
}

/* The driver's memory, with every signal in it, is not even mapped in a child. */
void wp_completion_after_fork(void)
{
    memset(&state, 0, sizeof state);
    wp_worker_after_fork(&worker);
    wp_borrowed_after_fork();
    wp_relay_after_fork();
}

size_t wp_completion_count_unfinished(void)
{
    size_t count = 0;
    for (struct wp_lane *lane = state.lanes; lane; lane = lane->next)
        count += wp_lane_count_unfinished(lane);
    return count;
}
