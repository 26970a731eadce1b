#include "events.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base.h"
#include "clock.h"
#include "log.h"

enum {
    SIGNAL_EVENTS = 4096, /* the driver's limit; the other kinds have the ids after these */
    ALL_EVENTS = SIGNAL_EVENTS + 256
};

#define EVENT_PAGE_OFFSET (UINT64_C(2) << 62)

struct event {
    uint64_t age; /* 0: no such event. It starts at 1, and grows each time that it is set. */
    uint64_t serial;
    unsigned waiters;
    bool is_set, resets_itself;
};

/* The layout since version 1.14 of the interface, which older headers lack. */
struct wait_entry {
    uint64_t last_age; /* of a signal event; 0 if the caller does not go by ages */
    uint64_t unused[4];
    uint32_t id, padding;
};

/* An event as it was when a wait began. */
struct watch {
    uint64_t age, serial;
    bool had_fired;
};

static struct events {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t last_serial;
    struct event by_id[ALL_EVENTS];
} events = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

void forget_events(void)
{
    events =
        (struct events){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

static struct event *find(uint32_t id)
{
    return id < ALL_EVENTS && events.by_id[id].age ? &events.by_id[id] : NULL;
}

int create_event(struct kfd_ioctl_create_event_args *request)
{
    bool has_slot = request->event_type == KFD_IOC_EVENT_SIGNAL ||
                    request->event_type == KFD_IOC_EVENT_DEBUG_EVENT;
    uint32_t id = has_slot ? 1 : SIGNAL_EVENTS, end = has_slot ? SIGNAL_EVENTS : ALL_EVENTS;
    pthread_mutex_lock(&events.lock);
    while (id < end && find(id))
        id++;
    if (id < end) {
        events.by_id[id] = (struct event){
            .age = 1, .serial = ++events.last_serial, .resets_itself = request->auto_reset};
        request->event_id = request->event_trigger_data = id;
        request->event_slot_index = has_slot ? id : 0;
        request->event_page_offset = has_slot ? EVENT_PAGE_OFFSET : 0;
        log_objects(EVENTS, 1);
    }
    pthread_mutex_unlock(&events.lock);
    return id < end ? 0 : ENOSPC;
}

static int change_event(uint32_t id, void (*change)(struct event *))
{
    pthread_mutex_lock(&events.lock);
    struct event *event = find(id);
    bool is_awaited = event && event->waiters;
    if (event)
        change(event);
    pthread_mutex_unlock(&events.lock);
    if (is_awaited)
        pthread_cond_broadcast(&events.changed);
    return event ? 0 : EINVAL;
}

static void destroy(struct event *event)
{
    *event = (struct event){0};
    log_objects(EVENTS, -1);
}

static void set(struct event *event)
{
    event->is_set = !event->resets_itself || !event->waiters;
    event->age++;
}

static void reset(struct event *event)
{
    event->is_set = false;
}

int destroy_event(uint32_t id)
{
    return change_event(id, destroy);
}

int set_event(uint32_t id)
{
    return change_event(id, set);
}

int reset_event(uint32_t id)
{
    return change_event(id, reset);
}

static bool goes_by_age(const struct wait_entry *entry)
{
    return entry->id < SIGNAL_EVENTS && entry->last_age;
}

static struct watch start_watching(const struct wait_entry *entry)
{
    struct event *event = find(entry->id);
    if (!event)
        return (struct watch){.serial = NEVER};
    struct watch watch = {event->age, event->serial,
                          event->is_set || (goes_by_age(entry) && entry->last_age != event->age)};
    event->is_set &= !event->resets_itself;
    event->waiters++;
    return watch;
}

/* Returns NULL once the event is destroyed, even if another has taken its id. */
static struct event *watched(const struct wait_entry *entry, const struct watch *watch)
{
    struct event *event = find(entry->id);
    return event && event->serial == watch->serial ? event : NULL;
}

static bool has_fired(const struct event *event, const struct watch *watch)
{
    return watch->had_fired || event->age != watch->age;
}

static uint32_t result_so_far(const struct kfd_ioctl_wait_events_args *request,
                              const struct watch *watches)
{
    const struct wait_entry *entries = pointer_to(request->events_ptr);
    uint32_t fired = 0;
    for (uint32_t i = 0; i < request->num_events; i++) {
        const struct event *event = watched(&entries[i], &watches[i]);
        if (!event)
            return KFD_IOC_WAIT_RESULT_FAIL;
        fired += has_fired(event, &watches[i]);
    }
    bool is_over = fired == request->num_events || (fired && !request->wait_for_all);
    return is_over ? KFD_IOC_WAIT_RESULT_COMPLETE : KFD_IOC_WAIT_RESULT_TIMEOUT;
}

int wait_for_events(struct kfd_ioctl_wait_events_args *request)
{
    struct wait_entry *entries = pointer_to(request->events_ptr);
    struct watch *watches = allocate(request->num_events, sizeof *watches);
    struct timespec deadline = deadline_in(request->timeout * UINT64_C(1000000));
    pthread_mutex_lock(&events.lock);
    for (uint32_t i = 0; i < request->num_events; i++)
        watches[i] = start_watching(&entries[i]);

    bool is_late = request->timeout == 0;
    while ((request->wait_result = result_so_far(request, watches)) ==
               KFD_IOC_WAIT_RESULT_TIMEOUT &&
           !is_late)
        is_late = pthread_cond_clockwait(&events.changed, &events.lock, CLOCK_MONOTONIC,
                                         &deadline) == ETIMEDOUT;

    for (uint32_t i = 0; i < request->num_events; i++) {
        struct event *event = watched(&entries[i], &watches[i]);
        if (!event)
            continue;
        event->waiters--;
        if (request->wait_result == KFD_IOC_WAIT_RESULT_COMPLETE && goes_by_age(&entries[i]) &&
            has_fired(event, &watches[i]))
            entries[i].last_age = event->age;
    }
    pthread_mutex_unlock(&events.lock);
    free(watches);
    return request->wait_result == KFD_IOC_WAIT_RESULT_FAIL ? EIO : 0;
}
