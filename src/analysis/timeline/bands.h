/* A set of intervals as bands to draw behind the tracks, with a bound on their number. */
#ifndef WP_ANALYSIS_TIMELINE_BANDS_H
#define WP_ANALYSIS_TIMELINE_BANDS_H

#include "analysis/timeline/intervals.h"
#include "analysis/timeline/tracks.h"

/* One interval, or several that together are no longer than the grain. Those that touch are one. */
struct wp_band {
    int64_t start_ns, end_ns; /* as the tracks count */
    int64_t covered_ns;
    uint32_t count;
};

struct wp_gpu_bands {
    const struct wp_track *track; /* the first of the GPU */
    struct wp_band *items;        /* by their starts */
    size_t count;
};

struct wp_bands {
    struct wp_gpu_bands *gpus; /* those that have a track */
    size_t gpu_count;
    size_t count;
    int64_t grain_ns; /* 0 where every interval has its own band */
};

struct wp_band_request {
    const struct wp_profile *profile;
    const struct wp_tracks *tracks;
    const struct wp_interval_log *log;
    struct wp_interval_set set;
    size_t max_bands; /* a GPU with intervals gets a band even beyond this */
};

/* The bands live in the arena. */
wp_status wp_bands(const struct wp_band_request *request, struct wp_arena *arena,
                   struct wp_bands *bands, struct wp_error *err);

#endif
