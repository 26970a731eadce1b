#include "read/processes/reading.h"

#include <inttypes.h>
#include <stdlib.h>

#include "read/join/last_times.h"
#include "read/join/stretched_times.h"
#include "read/processes/opencl_devices.h"
#include "read/processes/split.h"

/* Notes the set of kernels that the records have. The runtime's own are in every program. */
static wp_status describe_kernels(struct wp_read_state *state, const bool *has_config,
                                  struct wp_process_work *work, struct wp_error *err)
{
    const struct wp_profile *profile = state->profile;
    bool *is_seen = WP_NEW(&state->scratch, bool, profile->kernels.keys.count);
    WP_TRY_ALLOC(is_seen, err);
    for (size_t c = 0; c < profile->launch_configs.keys.count; c++) {
        uint32_t kernel = wp_launch_config_at(profile, c)->kernel;
        const char *name = wp_intern_text(&profile->kernels, kernel);
        if (!has_config[c] || is_seen[kernel] || wp_starts_with(name, WP_RUNTIME_KERNEL_PREFIX))
            continue;
        is_seen[kernel] = true;
        work->kernels += wp_hash(profile->kernels.keys.items[kernel]);
    }
    return WP_OK;
}

/* Joining mixes the times of several runs, so this looks at the passes before that. */
static wp_status describe_work(struct wp_read_state *state, struct wp_process_work *work,
                               struct wp_error *err)
{
    *work = (struct wp_process_work){WP_NO_TIME, WP_NO_TIME, .first_gpu = WP_NONE};
    if (state->passes.count == 0 || state->passes.items->records.count == 0)
        return WP_OK;
    const struct wp_dispatches *records = &state->passes.items->records;
    bool *has_config = WP_NEW(&state->scratch, bool, state->profile->launch_configs.keys.count);
    WP_TRY_ALLOC(has_config, err);
    int64_t start_ns = INT64_MAX;
    for (size_t r = 0; r < records->count; r++) {
        has_config[records->config[r]] = true;
        /* Converted files start every dispatch at 0, which says nothing about when it ran. */
        if (records->start_ns[r] == WP_NO_TIME || records->start_ns[r] == 0)
            continue;
        start_ns = WP_MIN(start_ns, records->start_ns[r]);
        work->end_ns = WP_MAX(work->end_ns, wp_dispatch_end(records, r));
    }
    work->start_ns = start_ns == INT64_MAX ? WP_NO_TIME : start_ns;
    work->first_gpu = wp_queue_at(state->profile, records->queue[0])->gpu;
    return describe_kernels(state, has_config, work, err);
}

struct finishing {
    struct wp_read_state *states;
    struct wp_recorded_process *processes; /* numbered like the states */
    wp_process_finisher *finish;
    const void *user_data;
    bool has_company; /* else nothing asks when the process ran */
};

static wp_status finish_process(void *user_data, size_t worker, size_t index, struct wp_error *err)
{
    const struct finishing *finishing = user_data;
    struct wp_read_state *state = &finishing->states[index];
    struct wp_recorded_process *process = &finishing->processes[index];
    (void)worker;
    for (size_t p = 0; p < state->passes.count; p++) {
        free(state->passes.items[p].records.process);
        state->passes.items[p].records.process = NULL;
        /* A false end would make the process seem to run beside those that followed it. */
        WP_TRY(wp_drop_stretched_times(state, &state->passes.items[p], err));
    }
    WP_TRY(wp_check_last_times(state, err));
    process->work.start_ns = WP_NO_TIME;
    if (finishing->has_company)
        WP_TRY(describe_work(state, &process->work, err));
    WP_TRY(finishing->finish(finishing->user_data, state, &process->rank, err));
    const char *host = wp_system_fact(&process->profile->system, "hostname");
    process->rank.host = host[0] ? host : process->rank.host;
    return wp_list_traced_devices(state, process, err);
}

static wp_status name_process(const struct wp_process_tag *tag, struct wp_recorded_process *process,
                              struct wp_error *err)
{
    struct wp_arena *arena = &process->profile->arena;
    if (tag->rank != WP_NONE)
        process->rank.number = tag->rank;
    if (tag->label.size > 0)
        process->rank.name = wp_arena_text(arena, tag->label);
    else if (tag->id != UINT64_MAX)
        process->rank.name = wp_arena_format(arena, "process %" PRIu64, tag->id);
    return wp_arena_status(arena, err);
}

static wp_status finish_several(struct wp_read_state *whole, const struct wp_owners *owners,
                                struct wp_recorded_process model, struct finishing finishing,
                                struct wp_reading *reading, struct wp_error *err)
{
    struct wp_read_state *parts = WP_NEW(&whole->scratch, struct wp_read_state, owners->count);
    WP_TRY_ALLOC(parts && WP_RESERVE(&reading->processes, owners->count), err);
    wp_status status = wp_split_state(whole, owners, parts, err);
    for (size_t i = 0; i < owners->count && parts[i].profile; i++) {
        struct wp_recorded_process *process = &reading->processes.items[reading->processes.count++];
        *process = model;
        process->profile = parts[i].profile;
        parts[i].threads = WP_MAX(whole->threads / owners->count, 1);
        if (status == WP_OK)
            status = name_process(owners->tags[i], process, err);
    }
    wp_activity_free(&whole->profile->activity);
    whole->profile->activity = (struct wp_activity){0};
    finishing.states = parts;
    finishing.processes = reading->processes.items;
    finishing.has_company = true;
    if (status == WP_OK)
        status = wp_parallel_for(whole->threads, owners->count, finish_process, &finishing, err);
    for (size_t i = 0; i < owners->count; i++)
        wp_read_state_free(&parts[i]);
    return status;
}

wp_status wp_finish_reading(struct wp_read_state *state, struct wp_recorded_process model,
                            wp_process_finisher *finish, const void *user_data,
                            struct wp_reading *reading, struct wp_error *err)
{
    struct finishing finishing = {
        .states = state, .finish = finish, .user_data = user_data, .has_company = !state->is_alone};
    struct wp_owners owners;
    model.sieve = state->sieve;
    reading->common = state->profile;
    WP_TRY(wp_find_owners(state, &owners, err));
    if (owners.count > 1)
        return finish_several(state, &owners, model, finishing, reading, err);
    model.profile = state->profile;
    WP_TRY_ALLOC(WP_PUSH(&reading->processes, model), err);
    reading->common = NULL;
    finishing.processes = reading->processes.items;
    return finish_process(&finishing, 0, 0, err);
}

void wp_reading_free(struct wp_reading *reading)
{
    for (size_t i = 0; i < reading->processes.count; i++)
        wp_profile_free(reading->processes.items[i].profile);
    free(reading->processes.items);
    wp_profile_free(reading->common);
    *reading = (struct wp_reading){0};
}
