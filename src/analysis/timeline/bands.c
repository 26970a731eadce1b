#include "analysis/timeline/bands.h"

#include <stdlib.h>

#include "base/order.h"

struct banding {
    const struct wp_band_request *request;
    struct wp_bands *bands;
    uint32_t *gpu_of_queue; /* an index among the bands' GPUs, or WP_NONE */
    struct wp_band *lasts;  /* by GPU: the band that is still growing */
    WP_ARRAY(struct wp_keyed) order;
};

static uint32_t find_gpu(const struct banding *banding, uint32_t queue)
{
    const struct wp_profile *profile = banding->request->profile;
    const struct wp_queue *wanted = wp_queue_at(profile, queue);
    for (uint32_t g = 0; g < banding->bands->gpu_count; g++) {
        const struct wp_queue *own = wp_queue_at(profile, banding->bands->gpus[g].track->source);
        if (own->rank == wanted->rank && own->gpu == wanted->gpu)
            return g;
    }
    return WP_NONE;
}

static void list_gpus(struct banding *banding)
{
    const struct wp_tracks *tracks = banding->request->tracks;
    struct wp_bands *bands = banding->bands;
    for (const struct wp_track *track = tracks->items; track < tracks->items + tracks->count;
         track++)
        if (wp_is_gpu_track(track->kind) && find_gpu(banding, track->source) == WP_NONE)
            bands->gpus[bands->gpu_count++] = (struct wp_gpu_bands){.track = track};
    for (uint32_t q = 0; q < banding->request->profile->queues.keys.count; q++)
        banding->gpu_of_queue[q] = find_gpu(banding, q);
}

static wp_status order_intervals(struct banding *banding, struct wp_error *err)
{
    const struct wp_interval_log *log = banding->request->log;
    struct wp_interval_set set = banding->request->set;
    for (size_t i = set.first; i < (set.end > 0 ? set.end : log->intervals.count); i++) {
        const struct wp_gpu_interval *interval = &log->intervals.items[i];
        if (interval->kinds & set.kinds && interval->queue != WP_NONE &&
            banding->gpu_of_queue[interval->queue] != WP_NONE)
            WP_TRY_ALLOC(
                WP_PUSH(&banding->order, (struct wp_keyed){interval->start_ns, (uint32_t)i}), err);
    }
    WP_TRY_ALLOC(wp_sort_keyed(banding->order.items, banding->order.count), err);
    return WP_OK;
}

/* Counts the bands, and fills those of each GPU that has room for them. */
static void merge_intervals(struct banding *banding)
{
    struct wp_bands *bands = banding->bands;
    bands->count = 0;
    for (size_t g = 0; g < bands->gpu_count; g++)
        bands->gpus[g].count = 0;
    for (size_t i = 0; i < banding->order.count; i++) {
        const struct wp_gpu_interval *interval =
            &banding->request->log->intervals.items[banding->order.items[i].index];
        uint32_t g = banding->gpu_of_queue[interval->queue];
        struct wp_gpu_bands *gpu = &bands->gpus[g];
        struct wp_band *last = &banding->lasts[g];
        int64_t start_ns = interval->start_ns - gpu->track->origin_ns;
        int64_t end_ns = interval->end_ns - gpu->track->origin_ns;
        if (gpu->count == 0 ||
            (start_ns > last->end_ns && end_ns - last->start_ns > bands->grain_ns)) {
            *last = (struct wp_band){start_ns, start_ns, .count = 1};
            gpu->count++;
            bands->count++;
        }
        last->count += start_ns > last->end_ns ? 1 : 0;
        last->covered_ns += WP_MAX(end_ns - WP_MAX(start_ns, last->end_ns), 0);
        last->end_ns = WP_MAX(last->end_ns, end_ns);
        if (gpu->items)
            gpu->items[gpu->count - 1] = *last;
    }
}

static wp_status make_bands(struct banding *banding, struct wp_arena *arena, struct wp_error *err)
{
    enum {
        FINEST_GRAIN_NS = 10000
    };
    struct wp_bands *bands = banding->bands;
    size_t max_bands = WP_MAX(banding->request->max_bands, bands->gpu_count);
    WP_TRY(order_intervals(banding, err));
    merge_intervals(banding);
    while (bands->count > max_bands && bands->grain_ns < WP_LATEST_NS / 4) {
        /* Bands fall about as the grain grows, so this takes few turns. */
        size_t factor = WP_MIN(bands->count / max_bands + 1, 4);
        bands->grain_ns = WP_MAX(bands->grain_ns * (int64_t)factor, FINEST_GRAIN_NS);
        merge_intervals(banding);
    }
    for (size_t g = 0; g < bands->gpu_count; g++)
        bands->gpus[g].items = WP_NEW(arena, struct wp_band, bands->gpus[g].count);
    merge_intervals(banding);
    return wp_arena_status(arena, err);
}

wp_status wp_bands(const struct wp_band_request *request, struct wp_arena *arena,
                   struct wp_bands *bands, struct wp_error *err)
{
    *bands = (struct wp_bands){.gpus = WP_NEW(arena, struct wp_gpu_bands, request->tracks->count)};
    struct banding banding = {.request = request,
                              .bands = bands,
                              .gpu_of_queue =
                                  WP_NEW(arena, uint32_t, request->profile->queues.keys.count),
                              .lasts = WP_NEW(arena, struct wp_band, request->tracks->count)};
    WP_TRY_ALLOC(bands->gpus && banding.gpu_of_queue && banding.lasts, err);
    list_gpus(&banding);
    wp_status status = make_bands(&banding, arena, err);
    free(banding.order.items);
    return status;
}
