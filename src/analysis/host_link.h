/* The link between a profile's GPU and its host. */
#ifndef WP_ANALYSIS_HOST_LINK_H
#define WP_ANALYSIS_HOST_LINK_H

#include "model/profile.h"

enum wp_link_origin {
    WP_LINK_OF_GPU,
    WP_LINK_OF_PINNED_COPIES, /* they show that the host or the slot is slower than the GPU */
    WP_LINK_GUESSED,          /* the slowest that is likely, and that carries the copies */
};

/* Rates are in GB/s, in one direction. */
struct wp_host_link {
    double gbs;
    double least_gbs; /* on the oldest hosts that the GPU is often found in */
    enum wp_link_origin origin;
};

/* What the large copies to and from the host reach. Starts out as {0}. */
struct wp_link_evidence {
    double best_gbs;
    size_t pinned_copies;
};

struct wp_link_evidence wp_link_evidence_of(const struct wp_activity *activity);
struct wp_host_link wp_host_link_by(struct wp_link_evidence evidence,
                                    const struct wp_profile *profile,
                                    const struct wp_hardware *hardware);
/* Goes by the profile's own copies. */
struct wp_host_link wp_host_link_of(const struct wp_profile *profile,
                                    const struct wp_hardware *hardware);

static inline bool wp_is_host_copy(const struct wp_copy *copy)
{
    return copy->kind == WP_COPY_TO_DEVICE || copy->kind == WP_COPY_TO_HOST;
}

/* Tells whether the trace says that the host memory of a copy is pageable. */
bool wp_is_pageable(const struct wp_profile *profile, const struct wp_copy *copy);

#endif
