/* What a plugin sees of a profile before its events, and what those events point to. */
#ifndef WP_EXPORT_PLUGIN_PROFILE_H
#define WP_EXPORT_PLUGIN_PROFILE_H

#include "analysis/host/host.h"
#include "export/schema.h"
#include "export/series.h"

/* Each array is numbered as in the model. */
struct wp_plugin_profile {
    struct waveprof_profile profile; /* first, so that a built-in plugin can reach the rest */
    const struct wp_export *export;
    struct waveprof_rank *ranks;
    struct waveprof_launch *launches;
    struct wp_shown_frame *frames;
    struct waveprof_place *queues;                              /* with no call, frame or range */
    const struct waveprof_attribute_set *const *attribute_sets; /* NULL where not exported */
    const char **shapes;                                        /* of the operators' rows */
    const char **hot_labels;            /* of the kernels in the profile of the hotspots */
    const struct wp_stretch *stretches; /* of each thread; NULL without memory events */
    const struct wp_host *host;         /* NULL unless frames or origins are needed */
    const char **module_paths;          /* NULL unless origins are needed */
};

/* Fills in all but the attributes. The result lives in the arena. */
wp_status wp_plugin_profile_of(const struct wp_export *export, uint64_t needs,
                               const struct wp_exported_series *series, struct wp_arena *arena,
                               struct wp_plugin_profile *shown, struct wp_error *err);

#endif
