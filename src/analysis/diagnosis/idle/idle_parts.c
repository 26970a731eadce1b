#include "analysis/diagnosis/idle/idle_parts.h"

#include <stdlib.h>

#include "analysis/thresholds.h"

/* The cutting of one GPU's gaps. */
struct cutter {
    struct wp_idle_parts *idle;
    const struct wp_activity *activity;
    struct wp_gap_totals *totals;
    struct wp_arena *arena;
    wp_doings doings;
    uint32_t launchers[2]; /* the last two threads that launched work, the latest first */
    uint32_t director;     /* the thread that has ranges of the whole process, or WP_NONE */
    int64_t lead_ns;       /* how far the host would be ahead by now, had it never waited */
};

static const struct wp_call *call_at(const struct wp_activity *activity, uint32_t call)
{
    return call == WP_NONE ? NULL : &activity->calls.items[call];
}

static bool is_long(int64_t time_ns)
{
    return (double)time_ns > WP_NS(LONG_GAP);
}

/* An asynchronous copy blocks too if its host memory is pageable, and is slow then. */
static bool blocks(const struct wp_activity *activity, const struct wp_call *call,
                   enum wp_call_role role)
{
    return role == WP_CALL_ROLE_BLOCKS ||
           (!call->is_nested && is_long(call->end_ns - call->start_ns) &&
            wp_span_has(activity->names.keys.items[call->name], "Memcpy"));
}

/*
 * A wait has stalled the GPU if a gap begins while it waits or just after, and the work that ends
 * the gap is launched only afterwards.
 */
static void take_wait(struct cutter *cutter, uint32_t index, wp_gaps *gaps)
{
    const struct wp_call *call = &cutter->activity->calls.items[index];
    for (size_t g = wp_gap_after(gaps, call->end_ns);
         g < gaps->count && !is_long(gaps->items[g].start_ns - call->end_ns); g++) {
        struct wp_gap *gap = &gaps->items[g];
        const struct wp_call *next = call_at(cutter->activity, gap->call);
        if (gap->start_ns < call->start_ns || (next && next->start_ns < call->end_ns))
            continue;
        int64_t time_ns = call->end_ns - call->start_ns;
        const struct wp_host *host = cutter->idle->threads.host;
        struct wp_doing wait = {
            time_ns, wp_nesting_at(&host->frames, call->thread, call->start_ns + time_ns / 2).event,
            call->scope, index};
        cutter->totals->stalls += gap->blocked_ns == 0 ? 1 : 0;
        gap->blocked_ns = wp_add_waits(gap->blocked_ns, time_ns);
        (void)WP_ARENA_PUSH(cutter->arena, &cutter->idle->waits, wait);
        return;
    }
}

static void take_calls(struct cutter *cutter, struct wp_slice calls, wp_gaps *gaps)
{
    for (size_t i = calls.first; i < calls.first + calls.count; i++) {
        const struct wp_call *call = &cutter->activity->calls.items[i];
        if (call->end_ns < gaps->items->start_ns ||
            call->start_ns > gaps->items[gaps->count - 1].end_ns)
            continue;
        enum wp_call_role role = wp_role_of_call(cutter->activity, call);
        cutter->totals->allocations += role == WP_CALL_ROLE_ALLOCATES ? 1 : 0;
        cutter->totals->frees += role == WP_CALL_ROLE_FREES ? 1 : 0;
        if (blocks(cutter->activity, call, role))
            take_wait(cutter, (uint32_t)i, gaps);
    }
}

/* The parts of a gap come in the order of time. Returns false when memory runs out. */
static bool push_part(struct wp_idle_parts *idle, struct wp_idle_part part)
{
    if (idle->log) {
        int64_t end_ns = idle->cut_so_far.items[part.gap].end_ns += part.doing.time_ns;
        if (!WP_PUSH(&idle->part_ends_ns, end_ns))
            return false;
    }
    return WP_PUSH(&idle->parts, part);
}

static void add_part(struct cutter *cutter, struct wp_doing doing, enum wp_idle_kind kind,
                     const struct wp_host_meaning *task)
{
    struct wp_idle_part part = {doing,
                                kind == WP_IDLE_QUEUED ? 0 : WP_MIN(doing.time_ns, cutter->lead_ns),
                                task, cutter->idle->gap_count, .kind = kind};
    cutter->lead_ns -= part.hidden_ns;
    cutter->arena->failed |= !push_part(cutter->idle, part);
}

static bool allocates(const struct wp_activity *activity, struct wp_doing doing)
{
    return doing.call != WP_NONE && wp_manages_memory(activity, call_at(activity, doing.call));
}

/* A server that polls for requests goes through its other tasks too, and so rests in all. */
static const struct wp_host_meaning *rest_in(const struct wp_threads *threads,
                                             const wp_doings *doings, int64_t length_ns)
{
    double rest_ns = 0;
    for (size_t i = 0; i < doings->count; i++) {
        const struct wp_host_meaning *task = wp_task_of(threads, doings->items[i], true);
        rest_ns += task && task->is_rest ? (double)doings->items[i].time_ns : 0;
        if (rest_ns > WP_SHARE(RESTING) * (double)length_ns)
            return task;
    }
    return NULL;
}

/* Adds the parts of the host's time in one gap. Returns whether it was all dispatching. */
static bool add_doings(struct cutter *cutter, int64_t host_ns)
{
    struct wp_idle_parts *idle = cutter->idle;
    size_t first = idle->parts.count;
    double other_ns = 0;
    bool is_long_gap = (double)host_ns > WP_NS(DISPATCH_GAP);
    const struct wp_host_meaning *rest =
        is_long_gap ? rest_in(&idle->threads, &cutter->doings, host_ns) : NULL;
    for (size_t i = 0; i < cutter->doings.count; i++) {
        struct wp_doing doing = cutter->doings.items[i];
        const struct wp_host_meaning *task =
            rest ? rest : wp_task_of(&idle->threads, doing, is_long_gap);
        enum wp_idle_kind kind = task && !task->is_dispatching        ? WP_IDLE_TASK
                                 : allocates(cutter->activity, doing) ? WP_IDLE_ALLOCATING
                                 : task                               ? WP_IDLE_DISPATCHING
                                                                      : WP_IDLE_WORKING;
        other_ns += kind == WP_IDLE_WORKING ? (double)doing.time_ns : 0;
        add_part(cutter, doing, kind, task);
    }
    bool is_all_dispatching = true;
    for (size_t i = first; i < idle->parts.count; i++) {
        struct wp_idle_part *part = &idle->parts.items[i];
        if (part->kind == WP_IDLE_WORKING && other_ns <= WP_NS(DISPATCH_GAP) &&
            (double)part->doing.time_ns <= WP_NS(DISPATCH_STEP))
            part->kind = WP_IDLE_DISPATCHING;
        is_all_dispatching &= part->kind == WP_IDLE_DISPATCHING;
    }
    return is_all_dispatching;
}

static void take_launcher(struct cutter *cutter, const struct wp_call *call)
{
    if (call && call->thread != cutter->launchers[0]) {
        cutter->launchers[1] = cutter->launchers[0];
        cutter->launchers[0] = call->thread;
    }
}

static struct wp_turns take_turns(struct cutter *cutter, const struct wp_call *earlier,
                                  const struct wp_call *launch)
{
    take_launcher(cutter, earlier);
    take_launcher(cutter, launch);
    /* With several GPUs, JAX has a pool of threads launch what Python's thread asks for. */
    if (cutter->director != WP_NONE && cutter->director != launch->thread)
        return (struct wp_turns){launch->thread, cutter->director, false};
    return (struct wp_turns){launch->thread, cutter->launchers[1],
                             earlier && earlier->thread != launch->thread};
}

/* Tells without following any thread that the host only dispatches in a gap. */
static bool is_plain(const struct cutter *cutter, int64_t from_ns, int64_t host_ns,
                     int64_t length_ns)
{
    return cutter->lead_ns == 0 && host_ns > 0 && !is_long(length_ns - host_ns) &&
           (double)length_ns <= WP_NS(DISPATCH_STEP) &&
           !wp_is_distracted(&cutter->idle->distractions, from_ns, from_ns + host_ns);
}

/* Adds the parts of a gap that is not plain. Returns whether the host's were all dispatching. */
static bool add_parts(struct cutter *cutter, const struct wp_turns *turns, int64_t from_ns,
                      int64_t host_ns, int64_t length_ns)
{
    struct wp_doing rest = {length_ns - host_ns, WP_NONE, WP_NONE, WP_NONE};
    cutter->doings.count = 0;
    if (turns)
        cutter->arena->failed |= !wp_follow_thread(&cutter->idle->threads, *turns, from_ns,
                                                   from_ns + host_ns, &cutter->doings);
    else
        cutter->arena->failed |=
            !WP_PUSH(&cutter->doings, (struct wp_doing){host_ns, WP_NONE, WP_NONE, WP_NONE});
    /* The short way from a launch to its work belongs to the launch. */
    if (!is_long(rest.time_ns) && cutter->doings.count > 0) {
        cutter->doings.items[cutter->doings.count - 1].time_ns += rest.time_ns;
        rest.time_ns = 0;
    }
    bool is_dispatching = add_doings(cutter, host_ns) && host_ns > 0;
    if (rest.time_ns > 0)
        add_part(cutter, rest, WP_IDLE_QUEUED, NULL);
    return is_dispatching;
}

static void cut_gap(struct cutter *cutter, struct wp_gap gap)
{
    struct wp_idle_parts *idle = cutter->idle;
    const struct wp_call *next = call_at(cutter->activity, gap.call);
    const struct wp_call *earlier = call_at(cutter->activity, gap.earlier_call);
    /* Work cannot begin before its launch, so there the two clocks differ. */
    int64_t skew_ns = next ? WP_MAX(next->start_ns - gap.end_ns, 0) : 0;
    int64_t from_ns = gap.start_ns + skew_ns;
    int64_t length_ns = gap.end_ns - gap.start_ns;
    int64_t host_ns = next ? WP_MAX(WP_MIN(next->end_ns - from_ns, length_ns), 0) : length_ns;
    cutter->lead_ns = wp_add_waits(cutter->lead_ns, gap.blocked_ns);
    /* A graph's kernels may begin while its launch goes on. */
    bool is_within_launch = !next || next == earlier || host_ns == 0;
    if (is_within_launch && !is_long(length_ns)) {
        wp_add_to(&cutter->totals->sums[WP_GAP_UNEXPLAINED][WP_SHORT_GAPS], (double)length_ns, 0);
        wp_log_gap(cutter->totals, gap.start_ns, gap.end_ns, WP_GAP_UNEXPLAINED, WP_SHORT_GAPS);
        return;
    }
    struct wp_gpu_interval uncut = {gap.start_ns, gap.start_ns, cutter->totals->queue, 0};
    if (idle->log && !WP_PUSH(&idle->cut_so_far, uncut)) {
        cutter->arena->failed = true;
        return;
    }
    const struct wp_call *launch = next ? next : earlier;
    struct wp_turns turns = launch ? take_turns(cutter, earlier, launch) : (struct wp_turns){0};
    bool is_dispatching = true;
    if (launch && is_plain(cutter, from_ns, host_ns, length_ns)) {
        struct wp_plain_gap plain = {from_ns, (uint32_t)host_ns, (uint32_t)(length_ns - host_ns),
                                     turns, idle->gap_count};
        idle->plain_ns += (double)length_ns;
        cutter->arena->failed |= !WP_PUSH(&idle->plain_gaps, plain);
    } else {
        is_dispatching = add_parts(cutter, launch ? &turns : NULL, from_ns, host_ns, length_ns);
    }
    if (is_dispatching && gap.blocked_ns == 0 && next && earlier &&
        next->end_ns > earlier->end_ns) {
        wp_add_to(&idle->launch_intervals, (double)(next->end_ns - earlier->end_ns), 0);
        idle->launched_ns += (double)gap.earlier_work_ns;
    }
    idle->gap_count++;
}

static uint32_t director_of(struct wp_host_events host)
{
    for (size_t i = 0; i < host.scopes.count; i++) {
        const struct wp_scope *scope = &host.activity->scopes.items[host.scopes.first + i];
        if (scope->kind == WP_SCOPE_PROCESS_RANGE)
            return scope->thread;
    }
    return WP_NONE;
}

wp_status wp_idle_parts_start(const struct wp_host *host, struct wp_arena *arena,
                              struct wp_idle_parts *idle, struct wp_error *err)
{
    WP_TRY(wp_threads_of(host, arena, &idle->threads, err));
    return wp_find_distractions(host, &idle->distractions, err);
}

void wp_cut_gaps(struct wp_idle_parts *idle, struct wp_host_events host, wp_gaps *gaps,
                 struct wp_gap_totals *totals, struct wp_arena *arena)
{
    struct cutter cutter = {idle, host.activity, totals, arena, .launchers = {WP_NONE, WP_NONE}};
    if (gaps->count == 0)
        return;
    cutter.director = director_of(host);
    take_calls(&cutter, host.calls, gaps);
    for (size_t g = 0; g < gaps->count && !arena->failed; g++)
        cut_gap(&cutter, gaps->items[g]);
    free(cutter.doings.items);
}

void wp_cut_plain_gaps(struct wp_idle_parts *idle, struct wp_arena *arena)
{
    wp_doings doings = {0};
    for (size_t g = 0; g < idle->plain_gaps.count && !arena->failed; g++) {
        struct wp_plain_gap gap = idle->plain_gaps.items[g];
        doings.count = 0;
        arena->failed |= !wp_follow_thread(&idle->threads, gap.turns, gap.from_ns,
                                           gap.from_ns + gap.host_ns, &doings);
        for (size_t i = 0; i < doings.count; i++) {
            struct wp_idle_part part = {doings.items[i], 0,
                                        wp_task_of(&idle->threads, doings.items[i], false), gap.gap,
                                        .kind = WP_IDLE_DISPATCHING};
            part.doing.time_ns += i + 1 == doings.count ? gap.rest_ns : 0;
            arena->failed |= !push_part(idle, part);
        }
    }
    free(doings.items);
    idle->plain_gaps.count = 0;
    idle->plain_ns = 0;
}

void wp_log_idle_part(const struct wp_idle_parts *idle, const struct wp_idle_part *part,
                      int64_t from_ns, int64_t to_ns, struct wp_interval_set *set)
{
    if (!idle->log || idle->log->arena->failed)
        return;
    int64_t start_ns = idle->part_ends_ns.items[part - idle->parts.items] - part->doing.time_ns;
    wp_log_in_set(idle->log, set, idle->cut_so_far.items[part->gap].queue, start_ns + from_ns,
                  start_ns + to_ns);
}

void wp_idle_parts_free(struct wp_idle_parts *idle)
{
    if (!idle)
        return;
    free(idle->parts.items);
    free(idle->distractions.items);
    free(idle->plain_gaps.items);
    free(idle->cut_so_far.items);
    free(idle->part_ends_ns.items);
    *idle = (struct wp_idle_parts){.threads = idle->threads};
}

bool wp_is_gap_of_task(const struct wp_idle_parts *idle, struct wp_gap gap, struct wp_arena *arena)
{
    const struct wp_call *next = call_at(&idle->threads.host->profile->activity, gap.call);
    wp_doings doings = {0};
    int64_t tasks_ns = 0;
    arena->failed |=
        next && !wp_follow_thread(&idle->threads, (struct wp_turns){next->thread, WP_NONE, false},
                                  gap.start_ns, gap.end_ns, &doings);
    for (size_t i = 0; i < doings.count; i++) {
        const struct wp_host_meaning *task = wp_task_of(&idle->threads, doings.items[i], true);
        tasks_ns +=
            task && !task->is_dispatching && !task->is_routine ? doings.items[i].time_ns : 0;
    }
    free(doings.items);
    return tasks_ns > (gap.end_ns - gap.start_ns) / 2;
}
