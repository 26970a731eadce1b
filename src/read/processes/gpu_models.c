#include "read/processes/gpu_models.h"

#include <math.h>

#include "read/sink/read_notes.h"

bool wp_are_different_models(const struct wp_system *a, const struct wp_system *b)
{
    const char *cus[] = {wp_system_fact(a, "cu_per_gpu"), wp_system_fact(b, "cu_per_gpu")};
    return cus[0][0] && cus[1][0] &&
           (strcmp(cus[0], cus[1]) != 0 ||
            strcmp(wp_system_fact(a, "gpu_arch"), wp_system_fact(b, "gpu_arch")) != 0);
}

/* Returns NULL if the GPU is not described. */
static struct wp_system *system_of(const struct wp_profile *profile, uint32_t rank, uint32_t gpu)
{
    for (size_t i = profile->used_gpus.count; i-- > 0;)
        if (profile->used_gpus.items[i].rank == rank && profile->used_gpus.items[i].gpu == gpu)
            return &profile->used_gpus.items[i].system;
    return NULL;
}

static bool copy_system(const struct wp_system *from, struct wp_system *to)
{
    *to = wp_system_without_facts(from);
    return WP_APPEND(&to->facts, &from->facts);
}

/* Returns the profile's own copy of the system, or NULL when memory runs out. */
static struct wp_system *add_gpu(struct wp_profile *profile, uint32_t rank, uint32_t gpu,
                                 const struct wp_system *system)
{
    if (!WP_PUSH(&profile->used_gpus, (struct wp_used_gpu){.rank = rank, .gpu = gpu}))
        return NULL;
    struct wp_system *own = &profile->used_gpus.items[profile->used_gpus.count - 1].system;
    return copy_system(system, own) ? own : NULL;
}

wp_status wp_describe_used_gpus(struct wp_read_state *state, struct wp_error *err)
{
    struct wp_profile *profile = state->profile;
    for (size_t queue = 0; queue < profile->queues.keys.count; queue++) {
        uint32_t gpu = wp_queue_at(profile, queue)->gpu;
        if (system_of(profile, 0, gpu))
            continue;
        struct wp_system *system = add_gpu(profile, 0, gpu, &profile->system);
        WP_TRY_ALLOC(system, err);
        WP_TRY(wp_agent_describe(wp_agent_of_gpu(&state->agents, gpu, state->gpus_are_ordinals),
                                 system, &profile->arena, err));
    }
    return WP_OK;
}

wp_status wp_take_used_gpus(struct wp_profile *job, const struct wp_profile *process, uint32_t rank,
                            struct wp_error *err)
{
    for (size_t queue = 0; queue < process->queues.keys.count; queue++) {
        uint32_t gpu = wp_queue_at(process, queue)->gpu;
        const struct wp_system *own = system_of(process, 0, gpu);
        if (!system_of(job, rank, gpu))
            WP_TRY_ALLOC(add_gpu(job, rank, gpu, own ? own : &process->system), err);
    }
    return WP_OK;
}

wp_status wp_settle_used_gpus(struct wp_profile *profile, const struct wp_read_options *options,
                              struct wp_error *err)
{
    for (size_t i = 0; i < profile->used_gpus.count; i++) {
        struct wp_system *system = &profile->used_gpus.items[i].system;
        if (options->system_corrections)
            WP_TRY(wp_system_override(system, options->system_corrections, &profile->arena, err));
        wp_system_settle(system, options->hardware, options->check_system);
    }
    return WP_OK;
}

/* The selected work on one queue. */
struct load {
    const struct wp_system *system; /* NULL if the queue has none, or its GPU is not described */
    double time_ns;
};

static const struct wp_system *busiest_model(const struct load *loads, size_t count)
{
    const struct wp_system *busiest = NULL;
    double most_ns = -1;
    for (size_t q = 0; q < count; q++) {
        const struct wp_system *system = loads[q].system;
        if (!system || (busiest && !wp_are_different_models(system, busiest)))
            continue;
        double time_ns = 0;
        for (size_t other = q; other < count; other++)
            if (loads[other].system && !wp_are_different_models(system, loads[other].system))
                time_ns += loads[other].time_ns;
        busiest = time_ns > most_ns ? system : busiest;
        most_ns = fmax(most_ns, time_ns);
    }
    return busiest;
}

static void drop_notes(struct wp_profile *profile, enum wp_note_kind kind)
{
    size_t kept = 0;
    for (size_t n = 0; n < profile->notes.count; n++)
        if (profile->notes.items[n].kind != kind)
            profile->notes.items[kept++] = profile->notes.items[n];
    profile->notes.count = kept;
}

/* Drops all that was worked out for the other model: roofs, code, and notes on its description. */
static wp_status change_model(struct wp_profile *profile, const struct wp_system *system,
                              struct wp_error *err)
{
    drop_notes(profile, WP_NOTE_SYSTEM_ASSUMED);
    drop_notes(profile, WP_NOTE_SYSTEM_CORRECTED);
    profile->roofs.count = 0;
    if (strcmp(system->target, profile->system.target) != 0)
        profile->kernel_codes = NULL;
    const char *command = wp_system_fact(&profile->system, "command");
    wp_system_free(&profile->system);
    WP_TRY_ALLOC(copy_system(system, &profile->system), err);
    if (command[0])
        WP_TRY(wp_system_add_fact(&profile->system, wp_span_of("command"), wp_span_of(command),
                                  &profile->arena, err));
    return profile->passes.count > 0
               ? wp_note_system_changes(profile, "The description of the GPU", err)
               : WP_OK;
}

static const char *name_of(const struct wp_system *system)
{
    const char *model = wp_system_model(system);
    return model[0] ? model : wp_system_fact(system, "gpu_arch");
}

static wp_status mark_others(struct wp_profile *profile, const struct wp_selection *selection,
                             const struct load *loads, struct wp_error *err)
{
    bool *queues = WP_NEW(&profile->arena, bool, profile->queues.keys.count);
    bool *kernels = WP_NEW(&profile->arena, bool, profile->kernels.keys.count);
    WP_TRY_ALLOC(queues && kernels, err);
    size_t first = SIZE_MAX;
    for (size_t q = profile->queues.keys.count; q-- > 0;) {
        queues[q] = loads[q].system && wp_are_different_models(loads[q].system, &profile->system);
        first = queues[q] ? q : first;
    }
    if (first == SIZE_MAX)
        return WP_OK;
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        kernels[wp_launch_config_of(profile, d)->kernel] |= queues[profile->dispatches.queue[d]];
    }
    profile->is_other_queue = queues;
    profile->is_other_kernel = kernels;
    const struct wp_queue *other = wp_queue_at(profile, first);
    bool has_ranks = profile->ranks.count > 1;
    return wp_profile_note(profile, err, WP_NOTE_DIFFERENT_GPUS,
                           "Kernels ran on GPUs of different models. Metrics are of the %.60s, and "
                           "kernels that ran on another get no occupancy and no advice; %s %u "
                           "selects the %.60s.",
                           name_of(&profile->system), has_ranks ? "--rank" : "--gpu-id",
                           has_ranks ? other->rank : other->gpu, name_of(loads[first].system));
}

wp_status wp_choose_gpu_model(struct wp_profile *profile, const struct wp_selection *selection,
                              struct wp_error *err)
{
    if (profile->used_gpus.count == 0 || selection->count == 0)
        return WP_OK;
    drop_notes(profile, WP_NOTE_DIFFERENT_GPUS); /* an export has that of its own selection */
    const struct wp_dispatches *all = &profile->dispatches;
    struct load *loads = WP_NEW(&profile->arena, struct load, profile->queues.keys.count);
    WP_TRY_ALLOC(loads, err);
    for (size_t i = 0; i < selection->count; i++) {
        size_t d = wp_selected(selection, i);
        const struct wp_queue *queue = wp_queue_at(profile, all->queue[d]);
        struct load *load = &loads[all->queue[d]];
        if (!load->system)
            load->system = system_of(profile, queue->rank, queue->gpu);
        load->time_ns += fmax(all->duration_ns[d], 0);
    }
    const struct wp_system *busiest = busiest_model(loads, profile->queues.keys.count);
    if (busiest && wp_are_different_models(busiest, &profile->system))
        WP_TRY(change_model(profile, busiest, err));
    return mark_others(profile, selection, loads, err);
}
