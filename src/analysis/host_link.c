#include "analysis/host_link.h"

#include "gpu/nvidia.h"
#include "gpu/target_facts.h"

/* Each generation of PCIe doubles the rate, and so do twice the lanes. */
static const double SLOWEST_GBS = 2;
static const double PCIE3_GBS = 16;
static const double PCIE4_GBS = 32;
static const double PCIE5_GBS = 64;
/* The rest of a link's rate goes to its protocol. */
static const double PAYLOAD_SHARE = 0.92;

enum {
    TELLING_BYTES = 16 << 20, /* a copy this large reaches its link's rate */
    TELLING_COPIES = 3
};

struct wp_link_evidence wp_link_evidence_of(const struct wp_activity *activity)
{
    struct wp_link_evidence evidence = {0};
    for (size_t i = 0; i < activity->copies.count; i++) {
        const struct wp_copy *copy = &activity->copies.items[i];
        if (!wp_is_host_copy(copy) || copy->bytes == WP_NO_BYTES || copy->bytes < TELLING_BYTES ||
            copy->start_ns == WP_NO_TIME || copy->end_ns <= copy->start_ns)
            continue;
        evidence.best_gbs =
            fmax(evidence.best_gbs, (double)copy->bytes / (double)(copy->end_ns - copy->start_ns));
        evidence.pinned_copies += copy->is_pinned ? 1 : 0;
    }
    return evidence;
}

/* Returns the slowest link within a range that can carry a rate. */
static double link_for(double rate_gbs, double from_gbs, double to_gbs)
{
    double gbs = from_gbs;
    while (gbs < to_gbs && rate_gbs > PAYLOAD_SHARE * gbs)
        gbs *= 2;
    return fmin(gbs, to_gbs);
}

/* Gives NaN for a rate that the tables lack. */
static struct wp_host_link link_of_gpu(const struct wp_system *system,
                                       const struct wp_hardware *hardware)
{
    if (wp_system_is_foreign(system)) {
        struct wp_nvidia_gpu gpu = wp_nvidia_gpu_of(hardware, system);
        return (struct wp_host_link){gpu.link_gbs, gpu.least_link_gbs, WP_LINK_OF_GPU};
    }
    struct wp_span target = wp_span_of(system->target);
    return (struct wp_host_link){wp_target_number(target, WP_LINK_GBS),
                                 wp_target_number(target, WP_LEAST_LINK_GBS), WP_LINK_OF_GPU};
}

struct wp_host_link wp_host_link_by(struct wp_link_evidence evidence,
                                    const struct wp_profile *profile,
                                    const struct wp_hardware *hardware)
{
    struct wp_host_link link = link_of_gpu(&profile->system, hardware);
    if (isnan(link.gbs)) {
        /* Nearly every GPU that ROCm supports has at least PCIe 4. */
        double least_gbs = wp_system_is_foreign(&profile->system) ? PCIE3_GBS : PCIE4_GBS;
        link.gbs = link_for(evidence.best_gbs, least_gbs, PCIE5_GBS);
        link.origin = WP_LINK_GUESSED;
    }
    double shown_gbs = link_for(evidence.best_gbs, SLOWEST_GBS, link.gbs);
    if (evidence.pinned_copies >= TELLING_COPIES && shown_gbs < link.gbs) {
        link.gbs = shown_gbs;
        link.origin = WP_LINK_OF_PINNED_COPIES;
    }
    link.least_gbs = link_for(evidence.best_gbs, fmin(link.least_gbs, link.gbs), link.gbs);
    return link;
}

struct wp_host_link wp_host_link_of(const struct wp_profile *profile,
                                    const struct wp_hardware *hardware)
{
    return wp_host_link_by(wp_link_evidence_of(&profile->activity), profile, hardware);
}

bool wp_is_pageable(const struct wp_profile *profile, const struct wp_copy *copy)
{
    const struct wp_attribute *memory =
        wp_attribute_find(&profile->attributes, copy->attributes, WP_KEY_HOST_MEMORY);
    return memory && strcmp(wp_attribute_text(&profile->attributes, memory), WP_PAGEABLE) == 0;
}
