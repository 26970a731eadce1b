#include "tracer/opencl/pending.h"

#include "tracer/core/call_record.h"
#include "tracer/core/file.h"
#include "tracer/core/lock.h"
#include "tracer/core/spares.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum {
    STALL_NS = 50 * 1000 * 1000,
    /* Keeps memory bounded even if the poller is starved, or could not be started. */
    COLLECT_EVERY = 4096,
};

struct command {
    struct wp_spare done; /* links those that are settled */
    struct command *earlier, *later;
    cl_event event, opening;
    cl_command_queue queue;
    bool out_of_order;
    union wp_command_record record;
};

/* One queue's commands, in the order in which their calls began. A backlog is never empty. */
struct backlog {
    struct command *first, *last;
    int64_t progress_ns; /* 0 if it has advanced since the poller last looked */
};

struct collection {
    enum wp_pending_question question;
    cl_command_queue finished;
    struct wp_spare *done;
    size_t done_count, untimed_count;
};

static struct pending {
    struct command *_Atomic arrivals; /* newest first; adding one never waits for a collection */
    _Atomic uint64_t last_number, settled_count;
    atomic_uint releasing_threads;
    atomic_bool failures_expected;
    struct wp_spares spares;
    pthread_mutex_t lock; /* guards the backlogs */
    struct backlog *backlogs;
    size_t backlog_count, backlog_capacity;
} pending = {.lock = PTHREAD_MUTEX_INITIALIZER};

size_t wp_pending_count(void)
{
    uint64_t settled = pending.settled_count;
    return (size_t)(pending.last_number - settled);
}

void wp_pending_expect_failures(void)
{
    pending.failures_expected = true;
}

static struct backlog *backlog_for(const struct command *command)
{
    for (size_t i = 0; i < pending.backlog_count; i++)
        if (pending.backlogs[i].first->record.command.queue == command->record.command.queue)
            return &pending.backlogs[i];
    if (pending.backlog_count == pending.backlog_capacity) {
        size_t capacity = 2 * pending.backlog_capacity + 4;
        struct backlog *backlogs = reallocarray(pending.backlogs, capacity, sizeof *backlogs);
        if (!backlogs)
            return NULL;
        pending.backlogs = backlogs;
        pending.backlog_capacity = capacity;
    }
    pending.backlogs[pending.backlog_count] =
        (struct backlog){.progress_ns = command->record.command.returned_ns};
    return &pending.backlogs[pending.backlog_count++];
}

static void insert(struct backlog *backlog, struct command *command)
{
    struct command *earlier = backlog->last, *later = NULL;
    while (earlier && earlier->record.command.called_ns > command->record.command.called_ns) {
        later = earlier;
        earlier = earlier->earlier;
    }
    command->earlier = earlier;
    command->later = later;
    *(earlier ? &earlier->later : &backlog->first) = command;
    *(later ? &later->earlier : &backlog->last) = command;
}

static void take_out(struct backlog *backlog, const struct command *command)
{
    *(command->earlier ? &command->earlier->later : &backlog->first) = command->later;
    *(command->later ? &command->later->earlier : &backlog->last) = command->earlier;
}

static void mark_done(struct collection *collection, struct command *command)
{
    command->done.next = collection->done;
    collection->done = &command->done;
    collection->done_count++;
}

static void sort_arrivals(struct collection *collection)
{
    struct command *oldest = NULL;
    for (struct command *at = atomic_exchange(&pending.arrivals, NULL); at; at = at->earlier) {
        at->later = oldest;
        oldest = at;
    }
    while (oldest) {
        struct command *command = oldest;
        oldest = command->later;
        struct backlog *backlog = backlog_for(command);
        if (backlog) {
            insert(backlog, command);
        } else {
            wp_file_append_loss(WP_TRACE_NO_MEMORY, 1);
            mark_done(collection, command);
        }
    }
}

static bool ask_time(cl_event event, cl_profiling_info what, int64_t *ns)
{
    return wp_next->clGetEventProfilingInfo(event, what, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static void start_at_opening(cl_event opening, struct wp_trace_command *record)
{
    int64_t queued_ns, end_ns;
    if (ask_time(opening, CL_PROFILING_COMMAND_END, &end_ns) && end_ns < record->start_ns &&
        ask_time(opening, CL_PROFILING_COMMAND_QUEUED, &queued_ns)) {
        record->queued_ns = queued_ns;
        record->start_ns = end_ns;
    }
}

static bool write_if_timed(struct command *command)
{
    struct wp_trace_command *record = &command->record.command;
    if (!ask_time(command->event, CL_PROFILING_COMMAND_END, &record->end_ns) || !record->end_ns ||
        !ask_time(command->event, CL_PROFILING_COMMAND_START, &record->start_ns) ||
        !ask_time(command->event, CL_PROFILING_COMMAND_QUEUED, &record->queued_ns))
        return false;
    if (command->opening)
        start_at_opening(command->opening, record);
    wp_file_append(&record->head);
    return true;
}

/* Writes or gives up a command that has ended. Returns false while it may still be running. */
static bool settle(struct collection *collection, struct command *command, bool ask_status)
{
    cl_int status = CL_QUEUED;

    if (write_if_timed(command))
        return true;
    if (!ask_status)
        return false;
    if (wp_next->clGetEventInfo(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                &status, NULL) == CL_SUCCESS &&
        status > CL_COMPLETE)
        return false;
    if (status != CL_COMPLETE || !write_if_timed(command)) {
        collection->untimed_count++;
        wp_pending_expect_failures();
    }
    return true;
}

static void collect_backlog(struct collection *collection, struct backlog *backlog)
{
    bool ask_status = collection->question == WP_ASK_STATUS || pending.failures_expected ||
                      backlog->first->queue == collection->finished;
    if (collection->question == WP_ASK_STATUS_IF_STALLED) {
        int64_t now_ns = wp_now_ns();
        if (!backlog->progress_ns)
            backlog->progress_ns = now_ns;
        ask_status |= now_ns - backlog->progress_ns > STALL_NS;
    }

    /* In an in-order queue, whatever was enqueued after an unfinished command is unfinished too. */
    int64_t horizon_ns = INT64_MAX;
    const struct command *first = backlog->first;
    for (struct command *at = backlog->first, *later; at; at = later) {
        const struct wp_trace_command *record = &at->record.command;
        later = at->later;
        if (record->called_ns > horizon_ns)
            break;
        if (settle(collection, at, ask_status)) {
            take_out(backlog, at);
            mark_done(collection, at);
        } else if (!at->out_of_order && record->returned_ns < horizon_ns) {
            horizon_ns = record->returned_ns;
        }
    }
    if (backlog->first != first)
        backlog->progress_ns = 0;
}

/*
 * Call this without the lock: an event's last release may run the program's destructor callbacks.
 */
static void release(struct wp_spare *done)
{
    for (const struct wp_spare *at = done; at; at = at->next) {
        const struct command *command = (const struct command *)at;
        (void)wp_next->clReleaseEvent(command->event);
        if (command->opening)
            (void)wp_next->clReleaseEvent(command->opening);
    }
    wp_spares_give(&pending.spares, done);
}

static void collect_and_unlock(struct collection *collection)
{
    sort_arrivals(collection);
    for (size_t i = pending.backlog_count; i-- > 0;) {
        collect_backlog(collection, &pending.backlogs[i]);
        if (!pending.backlogs[i].first)
            pending.backlogs[i] = pending.backlogs[--pending.backlog_count];
    }
    if (collection->untimed_count > 0)
        wp_file_append_loss(WP_TRACE_NO_TIMES, collection->untimed_count);
    pending.settled_count += collection->done_count;
    pending.releasing_threads++;
    (void)pthread_mutex_unlock(&pending.lock);
    release(collection->done);
    pending.releasing_threads--;
}

static void collect(struct collection *collection)
{
    if (wp_pending_count() == 0 || wp_thread_is_busy)
        return;
    int saved_errno = errno;
    wp_thread_is_busy = true;
    if (wp_lock_patiently(&pending.lock))
        collect_and_unlock(collection);
    wp_thread_is_busy = false;
    errno = saved_errno;
}

void wp_pending_collect_all(enum wp_pending_question question)
{
    collect(&(struct collection){.question = question});
}

void wp_pending_collect_finished(cl_command_queue finished)
{
    collect(&(struct collection){.question = WP_ASK_TIMES, .finished = finished});
}

bool wp_pending_add(struct wp_trace_call *call, cl_event event, cl_event opening,
                    const struct wp_queue_facts *queue, const union wp_command_record *record)
{
    struct command *command = wp_spares_take(&pending.spares, sizeof *command);
    if (!command)
        return false;
    call->command = ++pending.last_number;
    command->event = event;
    command->opening = opening;
    command->queue = queue->handle;
    command->out_of_order = queue->out_of_order;
    command->record = *record;
    command->record.command = (struct wp_trace_command){.head = record->command.head,
                                                        .number = call->command,
                                                        .called_ns = call->start_ns,
                                                        .returned_ns = call->end_ns,
                                                        .device = queue->device_number,
                                                        .queue = queue->number};
    command->earlier = pending.arrivals;
    while (!atomic_compare_exchange_weak(&pending.arrivals, &command->earlier, command))
        continue;

    if (call->command % COLLECT_EVERY == 0 && pthread_mutex_trylock(&pending.lock) == 0)
        collect_and_unlock(&(struct collection){.question = WP_ASK_TIMES});
    return true;
}

static bool holds(cl_event event)
{
    for (const struct command *at = pending.arrivals; at; at = at->earlier)
        if (at->event == event)
            return true;
    for (size_t i = 0; i < pending.backlog_count; i++)
        for (const struct command *at = pending.backlogs[i].last; at; at = at->earlier)
            if (at->event == event)
                return true;
    return false;
}

cl_int wp_pending_ask_references(cl_event event, size_t capacity, void *value, size_t *size)
{
    bool locked = wp_lock_patiently(&pending.lock);

    /* A reference that another thread is about to release is in no backlog, but still counts. */
    for (int64_t start_ns = wp_now_ns();
         pending.releasing_threads > 0 && wp_now_ns() - start_ns < STALL_NS;)
        (void)sched_yield();
    cl_int status = wp_next->clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, capacity, value, size);
    if (!locked)
        return status;
    if (status == CL_SUCCESS && value && holds(event)) {
        cl_uint count;
        memcpy(&count, value, sizeof count);
        count--;
        memcpy(value, &count, sizeof count);
    }
    (void)pthread_mutex_unlock(&pending.lock);
    return status;
}

void wp_pending_after_fork(void)
{
    pending = (struct pending){.lock = PTHREAD_MUTEX_INITIALIZER};
}
