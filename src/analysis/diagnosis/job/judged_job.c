#include "analysis/diagnosis/job/judged_job.h"

#include <stdlib.h>

#include "analysis/diagnosis/job/added_totals.h"

/* Lengthens an array to so many items, with zeroed ones. False when memory runs out. */
#define EXTEND(array, needed)                                                                     \
    ((array)->count >= (needed) ||                                                                \
     (WP_RESERVE(array, needed) && (memset((array)->items + (array)->count, 0,                    \
                                           ((needed) - (array)->count) * sizeof *(array)->items), \
                                    (array)->count = (needed))))

wp_status wp_judged_job_new(struct wp_judged_job **job, struct wp_error *err)
{
    *job = calloc(1, sizeof **job);
    WP_TRY_ALLOC(*job, err);
    return WP_OK;
}

static void free_ranks(struct wp_ranks_added *added)
{
    free(added->launches.items);
    free(added->kernels.items);
    free(added->names.items);
    wp_intern_free(&added->name_keys);
    wp_unjudged_sums_free(&added->unjudged);
    wp_idle_sums_free(&added->idle);
    wp_pool_free(&added->pool);
}

void wp_judged_job_free(struct wp_judged_job *job)
{
    if (!job)
        return;
    free_ranks(&job->timed);
    free_ranks(&job->untimed);
    free(job->subjects.items);
    wp_arena_free(&job->arena);
    free(job);
}

static wp_status add_names(struct wp_ranks_added *added, const struct wp_gap_totals *gaps,
                           struct wp_error *err)
{
    for (size_t i = 0; i < gaps->name_count; i++) {
        const struct wp_host_totals *own = &gaps->names[i];
        size_t number = wp_intern_add(&added->name_keys, wp_span_of(own->name));
        WP_TRY_ALLOC(number != WP_NONE && EXTEND(&added->names, number + 1), err);
        wp_add_host_totals(&added->names.items[number], own);
    }
    return WP_OK;
}

static wp_status add_lists(struct wp_ranks_added *added, const struct wp_profile *profile,
                           const struct wp_judged_rank *rank, struct wp_error *err)
{
    WP_TRY_ALLOC(EXTEND(&added->launches, profile->launch_configs.keys.count) &&
                     EXTEND(&added->kernels, profile->kernels.keys.count),
                 err);
    for (size_t i = 0; i < rank->launches.count; i++) {
        const struct wp_launch_total *own = &rank->launches.items[i];
        struct wp_launch_time *sum = &added->launches.items[own->launch];
        sum->count += own->time.count;
        sum->total_ns += own->time.total_ns;
        sum->overlapped_ns += own->time.overlapped_ns;
        if (!rank->has_pieces)
            added->kernels.items[wp_launch_config_at(profile, own->launch)->kernel].unlisted_ns +=
                wp_wall_share_ns(&own->time);
    }
    for (size_t i = 0; i < rank->kernels.count; i++) {
        const struct wp_judged_kernel *own = &rank->kernels.items[i];
        added->kernels.items[own->kernel].warm_up_ns += own->warm_up_ns;
        added->kernels.items[own->kernel].claimed_ns += own->claimed_ns;
    }
    return add_names(added, &rank->totals.gaps, err);
}

wp_status wp_take_judged_rank(struct wp_judged_job *job, const struct wp_profile *profile,
                              const struct wp_judged_rank *rank, struct wp_error *err)
{
    struct wp_ranks_added *added = rank->totals.has_timeline ? &job->timed : &job->untimed;
    wp_add_trace_facts(&job->facts, rank->facts);
    wp_add_host_facts(&job->host, rank->host);
    WP_TRY_ALLOC(EXTEND(&job->subjects, profile->kernels.keys.count), err);
    wp_add_subjects(job->subjects.items, &rank->subjects, rank->number);
    wp_add_totals(&added->totals, &rank->totals, &job->arena);
    WP_TRY(add_lists(added, profile, rank, err));
    added->has_pieces |= rank->has_pieces;
    added->pieces_ns += rank->pieces_ns;
    WP_TRY(wp_add_unjudged(&added->unjudged, &rank->unjudged, err));
    WP_TRY(wp_add_idle_accounts(&added->idle, &rank->accounts, err));
    for (size_t i = 0; i < rank->findings.count; i++)
        WP_TRY(wp_pool_add(&added->pool, &rank->findings.items[i], rank->number, err));
    return wp_arena_status(&job->arena, err);
}

wp_status wp_start_with_job(const struct wp_judged_job *job, struct wp_interval_log *log,
                            struct wp_rule_context *context, struct wp_error *err)
{
    const struct wp_ranks_added *added = wp_ranks_that_count(job);
    const struct wp_profile *profile = context->profile;
    struct wp_arena *arena = context->arena;
    struct wp_timeline_totals *totals = &context->totals;
    size_t kernel_count = profile->kernels.keys.count;
    wp_add_totals(totals, &added->totals, arena);
    totals->launches = WP_NEW(arena, struct wp_launch_time, profile->launch_configs.keys.count);
    totals->warm_up_ns = WP_NEW(arena, double, kernel_count);
    double *claimed_ns = WP_NEW(arena, double, kernel_count);
    double *unlisted_ns = WP_NEW(arena, double, kernel_count);
    WP_TRY(wp_arena_status(arena, err));
    for (size_t l = 0; l < added->launches.count; l++)
        totals->launches[l] = added->launches.items[l];
    for (size_t k = 0; k < added->kernels.count; k++) {
        totals->warm_up_ns[k] = added->kernels.items[k].warm_up_ns;
        claimed_ns[k] = added->kernels.items[k].claimed_ns;
        unlisted_ns[k] = added->kernels.items[k].unlisted_ns;
    }
    totals->gaps.names = added->names.items;
    totals->gaps.name_count = added->names.count;
    totals->gaps.log = log;
    wp_finish_totals(totals, profile);
    context->facts = job->facts;
    context->claimed_ns = added->has_pieces ? claimed_ns : NULL;
    context->unlisted_ns = unlisted_ns;
    struct wp_idle_accounts accounts = added->idle.accounts;
    accounts.items = WP_NEW(arena, struct wp_idle_account, accounts.count);
    WP_TRY(wp_arena_status(arena, err));
    for (size_t i = 0; i < accounts.count; i++)
        accounts.items[i] = added->idle.accounts.items[i];
    wp_share_out_idle_time(&accounts);
    wp_add_pooled(&added->pool, &accounts, added->pieces_ns, context);
    return wp_arena_status(arena, err);
}
