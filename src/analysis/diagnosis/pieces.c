#include "analysis/diagnosis/pieces.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/thresholds.h"
#include "analysis/timeline/steady.h"

enum {
    BLOCK_EVENTS = 1024,
    MOST_BLOCKS = 192
};

/* One GPU during the sweep. A reach is the latest end of the events seen so far. */
struct gpu_state {
    uint32_t gpu, burst;
    int64_t reach_ns, kernels_reach_ns;
    uint32_t furthest; /* the piece whose kernel reaches furthest */
};

struct blocked {
    int64_t start_ns, end_ns;
    double earlier_ns; /* the length of those before it */
};

struct sweep {
    struct wp_pieces *pieces;
    const struct wp_profile *profile;
    struct wp_arena *arena;
    uint8_t *traits;   /* by kernel */
    uint32_t *of_call; /* the piece of each call of an operator, plus 1 */
    bool *is_running;  /* by queue: its last event belongs to a piece */
    WP_ARRAY(struct gpu_state) gpus;
    WP_ARRAY(struct blocked) blocked; /* when a thread of the rank was in a call that waits */
    /* Only one block of events in `stride` is taken. The times are of kernels. */
    size_t stride, position;
    double taken_ns, skipped_ns;
};

static bool has_any(const char *name, size_t size, const char *words)
{
    struct wp_span rest = wp_span_of(words);
    for (struct wp_span word; wp_span_next_word(&rest, " ", &word);)
        if (memmem(name, size, word.data, word.size))
            return true;
    return false;
}

static uint8_t traits_of(const struct wp_profile *profile, uint32_t kernel)
{
    enum {
        HEAD_BYTES = 512
    };
    struct wp_span name = profile->kernels.keys.items[kernel];
    size_t size = WP_MIN(name.size, HEAD_BYTES);
    enum wp_work_class work_class = wp_class_of_kernel(profile, kernel);
    if (work_class < WP_CLASS_CONVOLUTION || work_class > WP_CLASS_COPY)
        return 0;
    if (has_any(name.data, size, "softmax SoftMax Softmax soft_max"))
        return has_any(name.data, size, "LogSoftMax log_softmax topk top_k") ? 0 : WP_IS_SOFTMAX;
    if (has_any(name.data, size, "batched_transpose transpose_NCHW transpose_CNHW ToNhwc ToNchw"))
        return WP_IS_LAYOUT;
    return has_any(name.data, size, "at::native:: _ZN2at6native") ? WP_IS_EAGER : 0;
}

static bool tells_its_work(const struct wp_profile *profile)
{
    return wp_has_operators(profile) || wp_states_any_cost(&profile->attributes);
}

bool wp_may_have_pieces(const struct wp_kernel_stats *kernels, const struct wp_profile *profile)
{
    double percent = 0;
    for (size_t r = 0; r < kernels->count; r++)
        percent += traits_of(profile, kernels->rows[r].kernel) ? kernels->rows[r].percent : 0;
    return percent >= WP_LIMIT(CHAIN_SHARE) || tells_its_work(profile);
}

bool wp_rank_may_have_pieces(const struct wp_selection *selection, struct wp_arena *arena)
{
    const struct wp_profile *profile = selection->profile;
    if (tells_its_work(profile))
        return true;
    double *times_ns = WP_NEW(arena, double, profile->kernels.keys.count);
    double total_ns = 0;
    double telling_ns = 0;
    for (size_t i = 0; times_ns && i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        double time_ns = profile->dispatches.duration_ns[d];
        times_ns[wp_launch_config_of(profile, d)->kernel] += time_ns > 0 ? time_ns : 0;
    }
    for (uint32_t k = 0; times_ns && k < profile->kernels.keys.count; k++) {
        total_ns += times_ns[k];
        telling_ns += traits_of(profile, k) ? times_ns[k] : 0;
    }
    return telling_ns > 0 && telling_ns >= WP_SHARE(CHAIN_SHARE) * total_ns;
}

/* Returns the dispatch's piece, which may be new, with the dispatch added. */
static struct wp_piece *take_dispatch(struct sweep *sweep, uint32_t dispatch, uint32_t burst)
{
    struct wp_pieces *all = sweep->pieces;
    const struct wp_operators *operators = all->operators;
    const struct wp_dispatches *dispatches = &sweep->profile->dispatches;
    const struct wp_operator_call *call = wp_call_of_dispatch(operators, dispatch);
    uint32_t own = 0;
    uint32_t *known = call ? &sweep->of_call[call - operators->calls] : &own;
    uint32_t queue = dispatches->queue[dispatch];
    /* The replays of a graph share the calls of its capture. */
    bool is_new_replay =
        *known > 0 && call && call->repeats > 1 && dispatches->call &&
        dispatches->call[dispatch] != dispatches->call[all->items[*known - 1].dispatch];
    if (*known == 0 || is_new_replay) {
        all->items[all->count] =
            (struct wp_piece){.row = &operators->rows[wp_row_of_dispatch(operators, dispatch)],
                              .scope = call ? call->scope : WP_NONE,
                              .dispatch = dispatch,
                              .queue = queue,
                              .burst = burst,
                              .starts_run = !sweep->is_running[queue],
                              .calls = wp_dispatch_weight(dispatches, dispatch),
                              .subject = WP_NONE};
        *known = (uint32_t)++all->count;
    }
    struct wp_piece *piece = &all->items[*known - 1];
    double time_ns = WP_MAX(dispatches->duration_ns[dispatch], 0);
    uint8_t traits = sweep->traits[wp_launch_config_of(sweep->profile, dispatch)->kernel];
    if (time_ns >= dispatches->duration_ns[piece->dispatch]) {
        piece->dispatch = dispatch;
        piece->traits = traits;
    }
    /* A call that the window cuts has a part of its cost. */
    double part = call && call->gpu_ns > 0 ? time_ns / call->gpu_ns : NAN;
    piece->flops += call ? part * call->flops : NAN;
    piece->bytes += call ? part * call->bytes : NAN;
    piece->time_ns += time_ns;
    piece->share_ns += time_ns;
    piece->layout_ns += traits & WP_IS_LAYOUT ? time_ns : 0;
    return piece;
}

static bool start_burst(struct sweep *sweep, struct gpu_state *gpu, int64_t start_ns)
{
    gpu->burst = (uint32_t)sweep->pieces->bursts.count;
    return WP_ARENA_PUSH(sweep->arena, &sweep->pieces->bursts,
                         (struct wp_burst){start_ns, start_ns, .slack_ns = INFINITY});
}

/* Finds or adds the GPU of an event. If adding fails, so does the arena, and this gives NULL. */
static struct gpu_state *gpu_of(struct sweep *sweep, struct wp_gpu_event event)
{
    struct gpu_state fresh = {.gpu = wp_queue_at(sweep->profile, event.queue)->gpu,
                              .reach_ns = event.start_ns,
                              .kernels_reach_ns = event.start_ns};
    for (size_t i = 0; i < sweep->gpus.count; i++)
        if (sweep->gpus.items[i].gpu == fresh.gpu)
            return &sweep->gpus.items[i];
    return start_burst(sweep, &fresh, event.start_ns) &&
                   WP_ARENA_PUSH(sweep->arena, &sweep->gpus, fresh)
               ? &sweep->gpus.items[sweep->gpus.count - 1]
               : NULL;
}

/* A launch that finds the queue full blocks too, and so does a copy from pageable memory. */
static bool blocks(const struct wp_call *call)
{
    double time_ns = (double)(call->end_ns - call->start_ns);
    return call->kind == WP_CALL_WAIT ||
           time_ns >= (wp_is_launch(call) ? WP_NS(LONG_GAP) : WP_NS(SHORT_KERNEL));
}

static void find_blocked(struct sweep *sweep)
{
    const struct wp_activity *activity = &sweep->profile->activity;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        if (blocks(call))
            (void)WP_ARENA_PUSH(sweep->arena, &sweep->blocked,
                                (struct blocked){call->start_ns, call->end_ns, 0});
    }
    struct blocked *items = sweep->blocked.items;
    wp_sort(items, sweep->blocked.count, sizeof *items, wp_by_start);
    for (size_t i = 1; i < sweep->blocked.count; i++) {
        const struct blocked *last = &items[i - 1];
        items[i].start_ns = WP_MAX(items[i].start_ns, last->end_ns);
        items[i].end_ns = WP_MAX(items[i].end_ns, last->end_ns);
        items[i].earlier_ns = last->earlier_ns + (double)(last->end_ns - last->start_ns);
    }
}

static double blocked_before(const struct sweep *sweep, int64_t time_ns)
{
    size_t begun =
        wp_begun_by(sweep->blocked.items, sweep->blocked.count, sizeof(struct blocked), time_ns);
    if (begun == 0)
        return 0;
    const struct blocked *last = &sweep->blocked.items[begun - 1];
    return last->earlier_ns + (double)(WP_MIN(last->end_ns, time_ns) - last->start_ns);
}

/* Returns how long the GPU was idle before an event because the host had not yet launched it. */
static double starving_ns(const struct sweep *sweep, const struct wp_gpu_events *events, size_t at,
                          const struct gpu_state *gpu)
{
    const struct wp_profile *profile = sweep->profile;
    uint32_t call = wp_gpu_events_call(events, at);
    double gap_ns = (double)(events->order[at].key - gpu->reach_ns);
    return call != WP_NONE && gap_ns > WP_NS(LAUNCH_LATENCY) &&
                   profile->activity.calls.items[call].start_ns > gpu->reach_ns
               ? gap_ns
               : 0;
}

static void share_time(struct wp_piece *piece, double shared_ns)
{
    piece->share_ns = fmax(piece->share_ns - shared_ns / 2, piece->time_ns / 2);
}

static void take_event(struct sweep *sweep, const struct wp_gpu_events *events, size_t at)
{
    struct wp_pieces *all = sweep->pieces;
    struct wp_gpu_event event = wp_gpu_event_at(events, at);
    struct gpu_state *gpu = gpu_of(sweep, event);
    if (!gpu)
        return;
    double starved_ns = starving_ns(sweep, events, at, gpu);
    if (starved_ns > 0) {
        struct wp_burst *burst = &all->bursts.items[gpu->burst];
        burst->slack_ns =
            blocked_before(sweep, gpu->reach_ns) - blocked_before(sweep, burst->start_ns);
        if (!start_burst(sweep, gpu, event.start_ns))
            return;
    }
    bool is_kernel = event.use <= WP_USE_COMMUNICATION;
    bool is_long_gap = (double)(event.start_ns - gpu->reach_ns) > WP_NS(LONG_GAP);
    gpu->reach_ns = WP_MAX(gpu->reach_ns, event.end_ns);
    sweep->is_running[event.queue] &= !is_long_gap && event.use < WP_USE_FILTERED;
    if (!is_kernel)
        return;
    struct wp_piece *piece = take_dispatch(sweep, wp_gpu_events_dispatch(events, at), gpu->burst);
    sweep->is_running[event.queue] = true;
    piece->starved_ns += is_long_gap ? 0 : starved_ns;
    if (event.start_ns < gpu->kernels_reach_ns) {
        double shared_ns = (double)(WP_MIN(event.end_ns, gpu->kernels_reach_ns) - event.start_ns);
        share_time(piece, shared_ns);
        share_time(&all->items[gpu->furthest], shared_ns);
    }
    if (event.end_ns > gpu->kernels_reach_ns) {
        gpu->kernels_reach_ns = event.end_ns;
        gpu->furthest = (uint32_t)(piece - all->items);
    }
}

static void take_or_skip(struct sweep *sweep, const struct wp_gpu_events *events, size_t at)
{
    struct wp_gpu_event event = wp_gpu_event_at(events, at);
    double time_ns =
        event.use <= WP_USE_COMMUNICATION ? (double)(event.end_ns - event.start_ns) : 0;
    if (sweep->position < BLOCK_EVENTS) {
        sweep->taken_ns += time_ns;
        take_event(sweep, events, at);
    } else {
        sweep->skipped_ns += time_ns;
        sweep->is_running[event.queue] = false;
        sweep->gpus.count = 0;
    }
    if (++sweep->position == sweep->stride * BLOCK_EVENTS)
        sweep->position = 0;
}

/* Lets the pieces stand for the skipped work too. */
static void scale_up(struct wp_pieces *all, double factor)
{
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        one->calls *= factor;
        one->share_ns *= factor;
        one->starved_ns *= factor;
    }
    for (size_t b = 0; b < all->bursts.count; b++)
        all->bursts.items[b].slack_ns *= factor;
}

static wp_status sweep_rank(struct sweep *sweep, struct wp_gpu_events *events, struct wp_error *err)
{
    const struct wp_rank *rank = sweep->profile->ranks.items;
    WP_TRY(wp_gpu_events_load_rank(events, rank, err));
    find_blocked(sweep);
    for (size_t p = 0; p <= rank->later_processes.count; p++) {
        struct wp_gpu_events own = wp_gpu_events_of_process(events, p);
        struct wp_steady steady;
        WP_TRY(wp_steady_part(&own, &steady, err));
        sweep->gpus.count = 0;
        for (size_t i = steady.first; i < steady.end && !sweep->arena->failed; i++)
            take_or_skip(sweep, &own, i);
    }
    return wp_arena_status(sweep->arena, err);
}

/* Without a timeline, nothing is known to follow anything, and all time counts. */
static void take_all(struct sweep *sweep)
{
    const struct wp_selection *selection = sweep->pieces->operators->selection;
    struct gpu_state gpu;
    if (start_burst(sweep, &gpu, 0))
        for (size_t i = 0; i < selection->count; i++)
            (void)take_dispatch(sweep, (uint32_t)wp_selected(selection, i), gpu.burst);
}

static bool may_be_warm_up(const struct wp_piece *piece)
{
    return piece->time_ns > WP_NS(WARM_UP) && wp_has_exact_cost(piece);
}

struct timed {
    uint32_t row, piece;
    double time_ns;
};

static int by_row_and_time(const void *left, const void *right)
{
    const struct timed *a = left;
    const struct timed *b = right;
    return a->row != b->row ? WP_ORDER(a->row, b->row) : WP_ORDER(a->time_ns, b->time_ns);
}

/* A call that loads or tunes its kernels counts only for as long as the usual one. */
static void trim_row(struct wp_pieces *all, const struct timed *times, size_t count)
{
    const struct wp_piece *usual = &all->items[times[(count - 1) / 2].piece];
    for (size_t i = 0; count > 2 && i < count; i++) {
        struct wp_piece *piece = &all->items[times[i].piece];
        if (!wp_has_exact_cost(piece) || piece->flops > 2 * usual->flops ||
            piece->bytes > 2 * usual->bytes ||
            piece->time_ns <=
                fmax(WP_LIMIT(WARM_UP_FACTOR) * usual->time_ns, usual->time_ns + WP_NS(WARM_UP)))
            continue;
        piece->time_ns = usual->time_ns;
        piece->share_ns = usual->share_ns;
        piece->layout_ns = usual->layout_ns;
    }
}

/* Sorts only the rows that have a call which is long enough, as most have none. */
static wp_status trim_warm_ups(struct wp_pieces *all, struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_operator_row *rows = all->operators->rows;
    bool *is_suspect = WP_NEW(arena, bool, all->operators->count);
    WP_TRY_ALLOC(is_suspect, err);
    for (size_t i = 0; i < all->count; i++)
        is_suspect[all->items[i].row - rows] |= may_be_warm_up(&all->items[i]);
    WP_ARRAY(struct timed) times = {0};
    for (uint32_t i = 0; i < all->count; i++) {
        uint32_t row = (uint32_t)(all->items[i].row - rows);
        if (is_suspect[row])
            arena->failed |= !WP_PUSH(&times, (struct timed){row, i, all->items[i].time_ns});
    }
    wp_sort(times.items, times.count, sizeof *times.items, by_row_and_time);
    for (size_t first = 0, end = 0; first < times.count; first = end) {
        while (end < times.count && times.items[end].row == times.items[first].row)
            end++;
        trim_row(all, times.items + first, end - first);
    }
    free(times.items);
    return wp_arena_status(arena, err);
}

/* Keeps the order of time within each queue. The pieces are large, so they swap their places. */
static wp_status sort_by_queue(struct wp_pieces *all, size_t queue_count, struct wp_arena *arena,
                               struct wp_error *err)
{
    if (queue_count < 2)
        return WP_OK;
    uint32_t *starts = WP_NEW(arena, uint32_t, queue_count + 1);
    uint32_t *places = WP_NEW(arena, uint32_t, all->count);
    WP_TRY_ALLOC(starts && places, err);
    for (size_t i = 0; i < all->count; i++)
        starts[all->items[i].queue + 1]++;
    for (size_t q = 0; q < queue_count; q++)
        starts[q + 1] += starts[q];
    for (size_t i = 0; i < all->count; i++)
        places[i] = starts[all->items[i].queue]++;
    for (size_t i = 0; i < all->count; i++) {
        for (uint32_t place = places[i]; place != i; place = places[i]) {
            struct wp_piece displaced = all->items[place];
            all->items[place] = all->items[i];
            all->items[i] = displaced;
            places[i] = places[place];
            places[place] = place;
        }
    }
    return WP_OK;
}

static wp_status finish(struct wp_pieces *all, size_t queue_count, struct wp_arena *arena,
                        struct wp_error *err)
{
    if (all->operators->call_count > 0)
        WP_TRY(trim_warm_ups(all, arena, err));
    for (struct wp_piece *one = all->items; one < all->items + all->count; one++) {
        one->layout_ns *= one->time_ns > 0 ? one->share_ns / one->time_ns : 0;
        all->share_ns += one->row->work_class == WP_CLASS_COMMUNICATION ? 0 : one->share_ns;
    }
    return sort_by_queue(all, queue_count, arena, err);
}

static bool has_shapes(const struct wp_operators *operators)
{
    for (size_t r = 0; r < operators->count; r++)
        if (operators->rows[r].input_dims || operators->rows[r].cost.is_stated)
            return true;
    return false;
}

wp_status wp_pieces_of(const struct wp_operators *operators, struct wp_arena *arena,
                       struct wp_pieces *pieces, struct wp_error *err)
{
    *pieces = (struct wp_pieces){operators, .items = NULL};
    if (!operators)
        return WP_OK;
    const struct wp_selection *selection = operators->selection;
    const struct wp_profile *profile = selection->profile;
    size_t kernel_count = profile->kernels.keys.count;
    pieces->items = WP_NEW(arena, struct wp_piece, selection->count);
    pieces->claimed_ns = WP_NEW(arena, double, kernel_count);
    /* Room that is never used costs no memory, but each list that is outgrown does. */
    pieces->bursts.capacity = selection->count;
    pieces->bursts.items = WP_NEW(arena, struct wp_burst, pieces->bursts.capacity);
    struct sweep sweep = {pieces,
                          profile,
                          arena,
                          .traits = WP_NEW(arena, uint8_t, kernel_count),
                          .of_call = WP_NEW(arena, uint32_t, operators->call_count),
                          .is_running = WP_NEW(arena, bool, profile->queues.keys.count)};
    WP_TRY(wp_arena_status(arena, err));
    sweep.stride = has_shapes(operators) ? 1 : selection->count / BLOCK_EVENTS / MOST_BLOCKS + 1;
    for (uint32_t k = 0; k < kernel_count; k++)
        sweep.traits[k] = traits_of(profile, k);
    if (wp_has_timeline(profile)) {
        struct wp_gpu_events events;
        wp_status status = wp_gpu_events_start(selection, arena, &events, err);
        if (status == WP_OK)
            status = sweep_rank(&sweep, &events, err);
        wp_gpu_events_free(&events);
        WP_TRY(status);
        if (sweep.skipped_ns > 0 && sweep.taken_ns > 0)
            scale_up(pieces, 1 + sweep.skipped_ns / sweep.taken_ns);
    } else {
        take_all(&sweep);
    }
    WP_TRY(finish(pieces, profile->queues.keys.count, arena, err));
    return wp_arena_status(arena, err);
}

bool wp_is_inside(const struct wp_pieces *pieces, const struct wp_piece *piece, const char *prefix)
{
    enum {
        MAX_LEVELS = 8
    };
    const struct wp_activity *activity = &pieces->operators->selection->profile->activity;
    uint32_t at = piece->scope;
    for (int level = 0; at != WP_NONE && level < MAX_LEVELS; level++) {
        const struct wp_scope *scope = &activity->scopes.items[at];
        struct wp_span name = activity->names.keys.items[scope->name];
        if (wp_span_take_prefix(&name, prefix))
            return true;
        at = scope->outer;
    }
    return false;
}

void wp_settle_savings(struct wp_pieces *pieces, double least_share, struct wp_gain *gains)
{
    double total_ns = 0;
    struct wp_burst *bursts = pieces->bursts.items;
    struct wp_piece *end = pieces->items + pieces->count;
    for (size_t b = 0; b < pieces->bursts.count; b++)
        bursts[b].saving_ns = 0;
    struct wp_piece *first = end;
    for (struct wp_piece *one = pieces->items; one < end; one++) {
        if (one->subject == WP_NONE)
            continue;
        first = WP_MIN(first, one);
        bursts[one->burst].saving_ns += one->saving_ns;
        total_ns += one->saving_ns;
    }
    for (struct wp_piece *one = first; one < end; one++) {
        uint32_t subject = one->subject;
        one->subject = WP_NONE;
        if (subject == WP_NONE)
            continue;
        const struct wp_burst *burst = &bursts[one->burst];
        double shown_ns = burst->saving_ns > burst->slack_ns
                              ? one->saving_ns * burst->slack_ns / burst->saving_ns
                              : one->saving_ns;
        struct wp_gain *gain = &gains[subject];
        gain->time_ns += one->share_ns;
        gain->gpu_ns += one->saving_ns;
        gain->bound_ns += shown_ns + (one->saves_launch ? one->starved_ns : 0);
        gain->hidden_ns += one->saving_ns - shown_ns;
        gain->calls += one->calls;
        if (!gain->worst || one->saving_ns > gain->worst->saving_ns)
            gain->worst = one;
        gain->is_unclaimed = total_ns < least_share * pieces->share_ns;
        if (gain->is_unclaimed)
            continue;
        pieces->claimed_ns[wp_launch_of(pieces, one)->kernel] +=
            one->is_claimed ? 0 : one->share_ns;
        one->is_claimed = true;
    }
}
