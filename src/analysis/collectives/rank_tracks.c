#include "analysis/collectives/rank_tracks.h"

enum {
    OWN_TRACKS = 8, /* each may also cut a shared track in two */
    SHARED_TRACKS = WP_MOST_RANK_TRACKS - 2 * OWN_TRACKS,
    TAKEN = 1 /* the key of a call that is drawn; no cost gives it */
};

/* The latest track is marked if the others waited so much longer for it than for the next. */
static const double CLEARLY_LATEST = 1.25;

struct gpu_place {
    int64_t origin_ns; /* of its rank */
    size_t first_share;
    double late_start_ns;
    double shift_ns; /* from its rank's time to the job's */
    uint32_t track;
    bool is_set, has_own_track;
};

/* A share that both clocks know ties a group's clock to the job's. */
struct group_clock {
    const struct wp_share *tie;
    double tie_ns;
    size_t first_call;
};

struct layout {
    const struct wp_collectives *all;
    struct wp_arena *arena, scratch;
    struct gpu_place *gpus;
    struct group_clock *groups;
    uint32_t *queue; /* of the GPUs whose clocks are set */
    size_t queued;
    size_t drawn[WP_MOST_RANK_TRACKS]; /* the blocks of each track */
    struct wp_rank_tracks *result;
};

static struct gpu_place *place_of(const struct layout *layout, const struct wp_share *share)
{
    return &layout->gpus[share->gpu - layout->all->gpus.items];
}

static int64_t own_start_ns(const struct layout *layout, const struct wp_share *share)
{
    return (int64_t)((uint64_t)share->part->start_ns -
                     (uint64_t)place_of(layout, share)->origin_ns);
}

static struct group_clock *clock_of(const struct layout *layout, const struct wp_share *share)
{
    return &layout->groups[layout->all->items[share->collective].group];
}

static double job_start_ns(const struct layout *layout, const struct wp_share *share)
{
    const struct group_clock *clock = clock_of(layout, share);
    return clock->tie_ns + (double)(int64_t)((uint64_t)share->group_start_ns -
                                             (uint64_t)clock->tie->group_start_ns);
}

static void set_gpu(struct layout *layout, struct gpu_place *gpu, double shift_ns)
{
    if (gpu->is_set)
        return;
    gpu->is_set = true;
    gpu->shift_ns = shift_ns;
    layout->queue[layout->queued++] = (uint32_t)(gpu - layout->gpus);
}

static void set_group(struct layout *layout, const struct wp_share *tie)
{
    const struct wp_collectives *all = layout->all;
    const struct wp_share *shares = all->matching.shares;
    struct group_clock *clock = clock_of(layout, tie);
    if (clock->tie)
        return;
    clock->tie = tie;
    clock->tie_ns = (double)own_start_ns(layout, tie) + place_of(layout, tie)->shift_ns;
    size_t count = all->groups[clock - layout->groups].matched->slots.count;
    for (size_t c = clock->first_call; c < clock->first_call + count; c++)
        for (uint32_t s = all->items[c].first_share; s != WP_NONE; s = shares[s].next)
            set_gpu(layout, place_of(layout, &shares[s]),
                    job_start_ns(layout, &shares[s]) - (double)own_start_ns(layout, &shares[s]));
}

/* A GPU that meets none of those before it starts at its own origin, as on the timeline. */
static void set_clocks(struct layout *layout, const struct wp_profile *profile)
{
    const struct wp_collectives *all = layout->all;
    for (size_t c = all->count; c-- > 0;)
        layout->groups[all->items[c].group].first_call = c;
    for (size_t g = 0, share = 0; g < all->gpus.count; share += all->gpus.items[g++].parts.count) {
        const struct wp_rank *rank =
            &profile->ranks.items[wp_rank_index(profile, all->gpus.items[g].rank)];
        int64_t end_ns;
        layout->gpus[g].first_share = share;
        if (!wp_rank_span(profile, rank, &layout->gpus[g].origin_ns, &end_ns))
            layout->gpus[g].origin_ns = 0;
    }
    for (size_t g = 0, done = 0; g < all->gpus.count; g++)
        for (set_gpu(layout, &layout->gpus[g], 0); done < layout->queued; done++) {
            uint32_t gpu = layout->queue[done];
            for (size_t p = 0; p < all->gpus.items[gpu].parts.count; p++)
                set_group(layout, &all->matching.shares[layout->gpus[gpu].first_share + p]);
        }
}

static double mean_late_start_ns(const struct wp_collectives *all, const struct wp_collective *own)
{
    const struct wp_share *shares = all->matching.shares;
    double sum_ns = 0;
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next)
        sum_ns += shares[s].late_start_ns;
    return sum_ns / (double)own->share_count;
}

static void give_own_tracks(struct layout *layout)
{
    const struct wp_collectives *all = layout->all;
    const struct wp_gpu_waits *waits = all->waits;
    for (const struct wp_collective *own = all->items; own < all->items + all->count; own++)
        if (own->row != WP_NONE && wp_late_share(all, own))
            place_of(layout, wp_late_share(all, own))->late_start_ns +=
                mean_late_start_ns(all, own);
    for (size_t given = 0; given < OWN_TRACKS; given++) {
        size_t latest = 0;
        double most_ns = 0;
        for (size_t g = 0; g < all->gpus.count; g++)
            if (!layout->gpus[g].has_own_track && waits[g].count > 0 &&
                waits[g].caused_ns > most_ns)
                most_ns = waits[latest = g].caused_ns;
        layout->gpus[latest].has_own_track |= most_ns > 0;
    }
}

static void add_tracks(struct layout *layout)
{
    const struct wp_collectives *all = layout->all;
    struct wp_rank_tracks *result = layout->result;
    size_t count = 0;
    for (size_t g = 0; g < all->gpus.count; g++)
        count += all->waits[g].count > 0 ? 1 : 0;
    size_t width = count <= WP_MOST_RANK_TRACKS ? 1 : (count + SHARED_TRACKS - 1) / SHARED_TRACKS;
    give_own_tracks(layout);
    bool follows_own = false;
    for (size_t g = 0, seen = 0; g < all->gpus.count; g++) {
        const struct wp_gpu_waits *waits = &all->waits[g];
        struct gpu_place *gpu = &layout->gpus[g];
        gpu->track = WP_NONE;
        if (waits->count == 0)
            continue;
        if ((seen++ % width == 0 || gpu->has_own_track || follows_own) &&
            !WP_ARENA_PUSH(layout->arena, &result->tracks,
                           (struct wp_collective_track){.first = &all->gpus.items[g]}))
            return;
        follows_own = gpu->has_own_track;
        gpu->track = (uint32_t)result->tracks.count - 1;
        struct wp_collective_track *track = &result->tracks.items[gpu->track];
        track->last = &all->gpus.items[g];
        track->gpu_count++;
        track->matched += waits->matched;
        track->late_count += waits->late_count;
        track->caused_ns += (waits->caused_ns - track->caused_ns) / (double)track->gpu_count;
        track->late_start_ns +=
            (gpu->late_start_ns - track->late_start_ns) / (double)track->gpu_count;
        track->wait_ns += (waits->wait_ns - track->wait_ns) / (double)track->gpu_count;
    }
}

/* A wait that only comes from the traces' beginnings is no rank's fault. */
static void mark_latest(struct wp_rank_tracks *result)
{
    struct wp_collective_track *latest = NULL;
    double most_ns = 0, next_ns = 0;
    for (size_t i = 0; i < result->tracks.count; i++) {
        struct wp_collective_track *track = &result->tracks.items[i];
        double own_ns = track->caused_ns - track->late_start_ns;
        next_ns = fmax(next_ns, fmin(own_ns, most_ns));
        latest = own_ns > most_ns ? track : latest;
        most_ns = fmax(own_ns, most_ns);
    }
    if (latest && most_ns >= 1)
        latest->is_latest = most_ns > CLEARLY_LATEST * next_ns;
}

static void add_share(struct wp_drawn_block *block, const struct wp_share *share, double start_ns)
{
    double count = ++block->shares;
    double length_ns = (double)(share->part->end_ns - share->part->start_ns);
    block->start_ns += (start_ns - block->start_ns) / count;
    block->length_ns += (length_ns - block->length_ns) / count;
    block->wait_ns += (share->wait_ns - block->wait_ns) / count;
    block->late_start_ns += (share->late_start_ns - block->late_start_ns) / count;
}

static void add_call(struct layout *layout, const struct wp_collective *own)
{
    const struct wp_share *shares = layout->all->matching.shares;
    struct wp_rank_tracks *result = layout->result;
    struct wp_drawn_block blocks[WP_MOST_RANK_TRACKS] = {0};
    struct wp_drawn_call call = {own, .late_start_ns = mean_late_start_ns(layout->all, own)};
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next) {
        call.longest_wait_ns = fmax(call.longest_wait_ns, shares[s].wait_ns);
        if (!shares[s].part->is_selected)
            continue;
        call.shown = call.shown ? call.shown : &shares[s];
        add_share(&blocks[place_of(layout, &shares[s])->track], &shares[s],
                  job_start_ns(layout, &shares[s]));
    }
    if (!call.shown)
        return;
    call.late = wp_late_share(layout->all, own);
    call.late_track = call.late ? place_of(layout, call.late)->track : WP_NONE;
    call.shown = call.late && call.late->part->is_selected ? call.late : call.shown;
    call.shown_ns = own_start_ns(layout, call.shown);
    for (uint32_t track = 0; track < result->tracks.count; track++) {
        blocks[track].call = (uint32_t)result->calls.count;
        blocks[track].track = track;
        layout->drawn[track] += blocks[track].shares > 0 ? 1 : 0;
        if (blocks[track].shares > 0)
            (void)WP_ARENA_PUSH(layout->arena, &result->blocks, blocks[track]);
    }
    (void)WP_ARENA_PUSH(layout->arena, &result->calls, call);
}

static bool has_room(const struct wp_rank_tracks *tracks)
{
    return tracks->calls.count < WP_MOST_DRAWN_CALLS &&
           tracks->blocks.count + tracks->tracks.count <= WP_MOST_DRAWN_BLOCKS;
}

static bool has_sparse_track(const struct layout *layout, const struct wp_collective *own)
{
    const struct wp_share *shares = layout->all->matching.shares;
    for (uint32_t s = own->first_share; s != WP_NONE; s = shares[s].next)
        if (shares[s].part->is_selected && layout->drawn[place_of(layout, &shares[s])->track] <
                                               WP_MOST_DRAWN_CALLS / layout->result->tracks.count)
            return true;
    return false;
}

static void add_calls(struct layout *layout)
{
    const struct wp_collectives *all = layout->all;
    struct wp_rank_tracks *result = layout->result;
    struct wp_keyed *order = WP_NEW(&layout->scratch, struct wp_keyed, all->count);
    size_t count = 0;
    for (uint32_t c = 0; order && c < all->count; c++) {
        const struct wp_collective *own = &all->items[c];
        double cost_ns = fmin(own->transfer_ns + fmax(own->wait_ns, 0), (double)WP_LATEST_NS);
        if (own->row != WP_NONE && !isnan(own->transfer_ns))
            order[count++] = (struct wp_keyed){-(int64_t)cost_ns, c};
    }
    layout->scratch.failed |= !wp_sort_keyed(order, count);
    /* Each track first gets its own costliest, so that none looks idle for having cheaper calls. */
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < count && has_room(result); i++) {
            const struct wp_collective *own = &all->items[order[i].index];
            if (order[i].key == TAKEN || (round == 0 && !has_sparse_track(layout, own)))
                continue;
            order[i].key = TAKEN;
            add_call(layout, own);
        }
    result->omitted_calls = count - result->calls.count;
}

wp_status wp_rank_tracks_of(const struct wp_collectives *all, const struct wp_profile *profile,
                            struct wp_arena *arena, struct wp_rank_tracks *tracks,
                            struct wp_error *err)
{
    struct layout layout = {all, arena, .result = tracks};
    *tracks = (struct wp_rank_tracks){0};
    layout.gpus = WP_NEW(&layout.scratch, struct gpu_place, all->gpus.count);
    layout.groups = WP_NEW(&layout.scratch, struct group_clock, all->matching.groups.count);
    layout.queue = WP_NEW(&layout.scratch, uint32_t, all->gpus.count);
    if (layout.gpus && layout.groups && layout.queue) {
        set_clocks(&layout, profile);
        add_tracks(&layout);
        mark_latest(tracks);
        if (!arena->failed)
            add_calls(&layout);
    }
    arena->failed |= layout.scratch.failed;
    wp_arena_free(&layout.scratch);
    return wp_arena_status(arena, err);
}
