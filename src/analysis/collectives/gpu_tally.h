/* What one GPU and its host did in a stretch of time, in a form that compares across ranks. */
#ifndef WP_ANALYSIS_COLLECTIVES_GPU_TALLY_H
#define WP_ANALYSIS_COLLECTIVES_GPU_TALLY_H

#include "analysis/collectives/parts.h"
#include "analysis/host/host.h"

/* A GPU, and the stretch of its time to look at. */
struct wp_gpu_stretch {
    const struct wp_gpu_parts *gpu;
    int64_t start_ns, end_ns;
};

/* The launches of one config and shape. */
struct wp_like_launches {
    uint32_t launch;
    const char *input_dims;    /* or NULL */
    const char *operator_name; /* of the last launch of its kernel; or NULL */
    double count, time_ns;
};

/* The GPU's idle time while the host was in the scopes of one name. */
struct wp_idle_scope {
    const char *name;
    double idle_ns;
    uint32_t height; /* the most scopes that lay inside it */
};

struct wp_idle_function {
    struct wp_named_origin origin;
    double idle_ns;
};

struct wp_gpu_tally {
    uint32_t gpu;
    double idle_ns, copies_ns;
    WP_ARRAY(struct wp_like_launches) launches;
    WP_ARRAY(struct wp_idle_scope) scopes;
    WP_ARRAY(struct wp_idle_function) functions;
    double exchanges_per_step; /* only in a digest; see wp_count_exchanges */
};

typedef WP_ARRAY(struct wp_gpu_tally) wp_gpu_tallies;

/*
 * Tallies all events in each stretch of steady work, selected or not. An empty stretch stands for
 * the GPU's whole time. The results live in the arena.
 */
wp_status wp_tally_gpus(const struct wp_selection *selection, const struct wp_host *host,
                        const struct wp_gpu_stretch *stretches, size_t count,
                        struct wp_arena *arena, struct wp_gpu_tally *tallies, struct wp_error *err);

/* Does as wp_exchanges_per_step for the large all-reduces of a GPU. */
double wp_count_exchanges(const struct wp_profile *profile, const struct wp_gpu_parts *gpu,
                          struct wp_arena *arena);

/* Carries those of one rank. */
void wp_carry_gpu_tallies(struct wp_digest_stream *stream, wp_gpu_tallies *tallies);

/* Gives again the tallies that were written for the rank of a number. The bytes go in the arena. */
struct wp_tally_source {
    wp_status (*bytes_of)(void *user_data, uint32_t rank, struct wp_arena *arena,
                          struct wp_span *bytes, struct wp_error *err);
    void *user_data;
};

/* The result lives in the arena. */
wp_status wp_read_gpu_tally(struct wp_tally_source source, const struct wp_profile *profile,
                            const struct wp_gpu_parts *gpu, struct wp_arena *arena,
                            struct wp_gpu_tally *tally, struct wp_error *err);

#endif
