/* How long collectives run with no other kernel beside them, within the GPUs' steady work. */
#ifndef WP_ANALYSIS_DIAGNOSIS_EXPOSURE_H
#define WP_ANALYSIS_DIAGNOSIS_EXPOSURE_H

#include "analysis/collectives/lateness.h"
#include "analysis/diagnosis/rule_context.h"

/* Gives the steady work of each GPU that has collectives, in their order; NULL without memory. */
const struct wp_gpu_stretch *wp_steady_stretches(const struct wp_rule_context *context);

/* Writes the tallies of a rank's GPUs, each over its steady work. The arena is for scratch. */
wp_status wp_write_tallies(const struct wp_selection *selection, const struct wp_host *host,
                           const struct wp_timeline_totals *totals, struct wp_arena *arena,
                           struct wp_digest_stream *stream, struct wp_error *err);
/*
 * Gives the tallies of steady stretches, from the events or else from the ranks' digests. Returns
 * false after a failure, which the context keeps.
 */
bool wp_tallies_to_compare(struct wp_rule_context *context, const struct wp_gpu_stretch *stretches,
                           size_t count, struct wp_gpu_tally *tallies);
/* Does as wp_count_exchanges, in either way. */
double wp_exchanges_of(struct wp_rule_context *context, const struct wp_gpu_parts *gpu);

/* Tells whether a share is selected, and lies in its GPU's steady work. */
bool wp_is_steady_share(const struct wp_collectives *all, const struct wp_gpu_stretch *steady,
                        const struct wp_share *share);

/* The exposed times of a collective, over its steady shares. */
struct wp_exposure {
    double shares, wait_ns, late_start_ns, transfer_ns;
};

struct wp_exposure wp_exposure_of(const struct wp_collectives *all,
                                  const struct wp_gpu_stretch *steady,
                                  const struct wp_collective *own);

/*
 * Marks for a finding so much of a share's exposed time: the last of its wait, or else the last of
 * all. That is the part which a fix takes away.
 */
void wp_mark_exposed(const struct wp_rule_context *context, struct wp_finding *finding,
                     const struct wp_share *share, bool is_wait, double time_ns);

/*
 * Tells whether a call is a send or a receive between two ranks. An all-to-all runs in the same
 * kernel, and without operators shows only by having more ranks.
 */
static inline bool wp_is_between_two(const struct wp_collective *own)
{
    return own->kind == WP_SEND_RECV && own->share_count <= 2;
}

#endif
