#include "model/profile.h"

#include <math.h>
#include <stdlib.h>

#include "model/counters/counter_name.h"

const char *const wp_launch_field_names[WP_LAUNCH_FIELD_COUNT] = {
    [WP_GRID_SIZE] = "Grid_Size",
    [WP_WORKGROUP_SIZE] = "Workgroup_Size",
    [WP_ARCH_VGPR] = "Arch_VGPR",
    [WP_ACCUM_VGPR] = "Accum_VGPR",
    [WP_SGPR] = "SGPR",
    [WP_LDS_PER_WORKGROUP] = "LDS_Per_Workgroup",
    [WP_SCRATCH_PER_WORKITEM] = "Scratch_Per_Workitem",
};

const char *const wp_model_facts[WP_MODEL_FACTS] = {"gpu_arch", "cu_per_gpu", "gpu_chip_id"};

wp_status wp_profile_new(struct wp_profile **profile, struct wp_error *err)
{
    *profile = calloc(1, sizeof **profile);
    WP_TRY_ALLOC(*profile, err);
    return WP_OK;
}

void wp_profile_free(struct wp_profile *profile)
{
    if (!profile)
        return;
    wp_system_free(&profile->system);
    for (size_t i = 0; i < profile->used_gpus.count; i++)
        wp_system_free(&profile->used_gpus.items[i].system);
    free(profile->used_gpus.items);
    free(profile->roofs.items);
    free(profile->ranks.items);
    wp_intern_free(&profile->kernels);
    wp_intern_free(&profile->launch_configs);
    wp_intern_free(&profile->queues);
    wp_dispatches_free(&profile->dispatches);
    wp_activity_free(&profile->activity);
    wp_attributes_free(&profile->attributes);
    free(profile->digests.sums.items);
    wp_intern_free(&profile->digests.texts);
    wp_intern_free(&profile->digests.communicating_kernels);
    wp_intern_free(&profile->digests.other_kernels);
    wp_intern_free(&profile->digests.range_names);
    wp_intern_free(&profile->digests.recorded_launches);
    wp_samples_free(&profile->samples);
    wp_profile_free(profile->sampled_run);
    wp_thread_traces_free(&profile->thread_traces);
    free((void *)profile->saved_code.items);
    free(profile->kept_kernels.items);
    for (size_t i = 0; i < profile->passes.count; i++)
        wp_store_free(&profile->passes.items[i].store);
    free(profile->passes.items);
    wp_intern_free(&profile->counter_keys);
    free(profile->counters.items);
    wp_intern_free(&profile->instanced_keys);
    for (size_t i = 0; i < profile->instances.count; i++)
        free(profile->instances.items[i].items);
    free(profile->instances.items);
    free(profile->notes.items);
    free((void *)profile->files.items);
    free((void *)profile->definition_files.items);
    wp_arena_free(&profile->arena);
    free(profile);
}

bool wp_rank_span(const struct wp_profile *profile, const struct wp_rank *rank, int64_t *start_ns,
                  int64_t *end_ns)
{
    const struct wp_dispatches *all = &profile->dispatches;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (size_t d = rank->dispatches.first; d < rank->dispatches.first + rank->dispatches.count;
         d++) {
        if (all->start_ns[d] == WP_NO_TIME)
            continue;
        first = WP_MIN(first, all->start_ns[d]);
        last = WP_MAX(last, wp_dispatch_end(all, d));
    }
    for (size_t i = 0; i < rank->copies.count; i++) {
        const struct wp_copy *copy = &profile->activity.copies.items[rank->copies.first + i];
        first = WP_MIN(first, copy->start_ns);
        last = WP_MAX(last, copy->end_ns);
    }
    *start_ns = first;
    *end_ns = last;
    return first <= last;
}

size_t wp_processes_before(const struct wp_rank *rank, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = rank->later_processes.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (rank->later_processes.starts_ns[middle] <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool wp_has_timeline(const struct wp_profile *profile)
{
    for (size_t r = 0; r < profile->ranks.count; r++)
        if (profile->ranks.items[r].has_timeline)
            return true;
    return false;
}

bool wp_launches_look_like_rdna(const struct wp_profile *profile)
{
    enum {
        RDNA_SGPRS = 128 /* as profilers report them, whatever the kernel uses */
    };
    for (size_t i = 0; i < profile->launch_configs.keys.count; i++) {
        const struct wp_launch_config *launch = wp_launch_config_at(profile, i);
        if (launch->wave_size == 32 || launch->sgprs == RDNA_SGPRS)
            return true;
    }
    return false;
}

size_t wp_rank_index(const struct wp_profile *profile, uint32_t number)
{
    size_t index = 0;
    for (size_t count = profile->ranks.count; count > 1; count -= count / 2)
        index += profile->ranks.items[index + count / 2].number <= number ? count / 2 : 0;
    return index;
}

/* If the key has the form NAME[n], lists the counter among the instances of NAME. */
static wp_status add_instance(struct wp_profile *profile, struct wp_span key, uint32_t counter,
                              struct wp_error *err)
{
    uint32_t instance = wp_counter_take_instance(&key);
    if (instance >= WP_MAX_INSTANCES)
        return WP_OK;
    uint32_t id = wp_intern_add(&profile->instanced_keys, key);
    WP_TRY_ALLOC(id != WP_NONE, err);
    if (id == profile->instances.count)
        WP_TRY_ALLOC(WP_PUSH(&profile->instances, (struct wp_instances){0}), err);
    struct wp_instances *instances = &profile->instances.items[id];
    while (instances->count <= instance)
        WP_TRY_ALLOC(WP_PUSH(instances, WP_NONE), err);
    instances->items[instance] = counter;
    return WP_OK;
}

wp_status wp_profile_add_counter(struct wp_profile *profile, struct wp_span name, uint32_t pass,
                                 uint32_t column, struct wp_error *err)
{
    struct wp_counter_key key;
    uint32_t id = wp_intern_add(&profile->counter_keys, wp_counter_key(name, "", &key));
    if (id == WP_NONE)
        return wp_fail_memory(err);
    if (id == profile->counters.count) {
        struct wp_counter added = {.name = wp_arena_copy(&profile->arena, name)};
        if (!added.name || !WP_PUSH(&profile->counters, added))
            return wp_fail_memory(err);
    }
    if (pass == WP_NONE)
        return WP_OK;

    struct wp_counter *counter = &profile->counters.items[id];
    struct wp_counter_source *source = WP_NEW(&profile->arena, struct wp_counter_source, 1);
    WP_TRY_ALLOC(source, err);
    WP_TRY(add_instance(profile, profile->counter_keys.keys.items[id], id, err));
    *source = (struct wp_counter_source){pass, column, NULL};
    *(counter->last ? &counter->last->next : &counter->first) = source;
    counter->last = source;
    return WP_OK;
}

wp_status wp_add_untimed_dispatch(struct wp_profile *profile, struct wp_span kernel, uint64_t id,
                                  uint32_t rank, struct wp_error *err)
{
    struct wp_dispatches *all = &profile->dispatches;
    struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
    struct wp_queue queue = {rank, WP_NONE, WP_NONE};
    WP_TRY(wp_dispatches_reserve(all, 1, 0, err));
    size_t d = all->count;
    launch.kernel = wp_intern_add(&profile->kernels, kernel);
    WP_TRY_ALLOC(launch.kernel != WP_NONE, err);
    all->config[d] = wp_intern_add(&profile->launch_configs, WP_BYTES_OF(launch));
    all->queue[d] = wp_intern_add(&profile->queues, WP_BYTES_OF(queue));
    WP_TRY_ALLOC(all->config[d] != WP_NONE && all->queue[d] != WP_NONE, err);
    all->id[d] = id;
    all->start_ns[d] = WP_NO_TIME;
    all->duration_ns[d] = NAN;
    if (all->correlation)
        all->correlation[d] = WP_NO_ID;
    if (all->totals)
        all->totals[d] = (struct wp_totals){0};
    all->count++;
    return WP_OK;
}

wp_status wp_rewrite_launches(struct wp_profile *profile,
                              struct wp_launch_config (*rewrite)(void *, struct wp_launch_config),
                              void *user_data, struct wp_error *err)
{
    size_t count = profile->launch_configs.keys.count;
    struct wp_intern launches = {0};
    uint32_t *numbers = calloc(count + 1, sizeof *numbers);
    bool is_sound = numbers != NULL;
    for (size_t l = 0; is_sound && l < count; l++) {
        struct wp_launch_config launch = rewrite(user_data, *wp_launch_config_at(profile, l));
        numbers[l] = wp_intern_add(&launches, WP_BYTES_OF(launch));
        is_sound = numbers[l] != WP_NONE;
    }
    for (size_t d = 0; is_sound && d < profile->dispatches.count; d++)
        profile->dispatches.config[d] = numbers[profile->dispatches.config[d]];
    uint32_t *of_recorded = profile->digests.launch_of_recorded;
    for (size_t l = 0; is_sound && l < profile->digests.recorded_launches.keys.count; l++)
        of_recorded[l] = numbers[of_recorded[l]];
    free(numbers);
    wp_intern_free(is_sound ? &profile->launch_configs : &launches);
    WP_TRY_ALLOC(is_sound, err);
    profile->launch_configs = launches;
    return WP_OK;
}

wp_status wp_profile_note(struct wp_profile *profile, struct wp_error *err, enum wp_note_kind kind,
                          const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct wp_note note = wp_note_of(kind, wp_arena_vformat(&profile->arena, format, args));
    va_end(args);
    WP_TRY(wp_arena_status(&profile->arena, err));
    WP_TRY_ALLOC(WP_PUSH(&profile->notes, note), err);
    return WP_OK;
}

struct kernel_total {
    double time_ns;
    uint32_t count, kernel;
    uint32_t first; /* its first dispatch, where the kernels are not in the order of those */
};

static void add_to_total(const struct wp_dispatches *all, bool is_skeleton, size_t d,
                         struct kernel_total *total)
{
    total->time_ns += isnan(all->duration_ns[d]) ? 0 : all->duration_ns[d];
    total->count += is_skeleton ? (uint32_t)wp_dispatch_weight(all, d) : 1;
}

static int by_falling_total(const void *left, const void *right)
{
    const struct kernel_total *a = left;
    const struct kernel_total *b = right;
    if (a->time_ns != b->time_ns)
        return WP_ORDER(b->time_ns, a->time_ns);
    if (a->count != b->count)
        return WP_ORDER(b->count, a->count);
    return a->first != b->first ? WP_ORDER(a->first, b->first) : WP_ORDER(a->kernel, b->kernel);
}

typedef WP_ARRAY(struct kernel_total) kernel_totals;

/* The kernels and launch configs that dispatches have, in new tables. */
struct compaction {
    struct wp_intern kernels, launch_configs;
    kernel_totals totals;
};

/* The new numbers of a launch config and its kernel. Both are 0 until a dispatch has it. */
struct new_numbers {
    uint32_t launch_plus_one, kernel;
};

static wp_status keep_launch(const struct wp_profile *profile, size_t old,
                             struct compaction *compacted, struct new_numbers *numbers,
                             struct wp_error *err)
{
    struct wp_launch_config launch = *wp_launch_config_at(profile, old);
    launch.kernel = wp_intern_add(&compacted->kernels, profile->kernels.keys.items[launch.kernel]);
    uint32_t number = wp_intern_add(&compacted->launch_configs, WP_BYTES_OF(launch));
    WP_TRY_ALLOC(launch.kernel != WP_NONE && number != WP_NONE, err);
    if (launch.kernel == compacted->totals.count)
        compacted->totals.items[compacted->totals.count++] =
            (struct kernel_total){.kernel = launch.kernel};
    *numbers = (struct new_numbers){number + 1, launch.kernel};
    return WP_OK;
}

/*
 * Joining can leave kernels and launch configs that no dispatch has. Renumbers the others as they
 * appear, and adds up each kernel's time.
 */
static wp_status compact_and_add_up(struct wp_profile *profile, struct compaction *compacted,
                                    struct wp_error *err)
{
    struct new_numbers *renumbered =
        WP_NEW(&profile->arena, struct new_numbers, profile->launch_configs.keys.count);
    WP_TRY_ALLOC(renumbered && WP_RESERVE(&compacted->totals, profile->kernels.keys.count + 1),
                 err);
    /* The compiler can keep copies in registers. */
    const struct wp_dispatches all = profile->dispatches;
    struct kernel_total *totals = compacted->totals.items;
    bool is_skeleton = wp_is_skeleton(profile);
    for (size_t d = 0; d < all.count; d++) {
        struct new_numbers *numbers = &renumbered[all.config[d]];
        if (numbers->launch_plus_one == 0)
            WP_TRY(keep_launch(profile, all.config[d], compacted, numbers, err));
        all.config[d] = numbers->launch_plus_one - 1;
        add_to_total(&all, is_skeleton, d, &totals[numbers->kernel]);
    }
    return WP_OK;
}

static wp_status rank_kernels(struct wp_profile *profile, kernel_totals *totals,
                              struct wp_error *err)
{
    profile->kernel_order = WP_NEW(&profile->arena, uint32_t, totals->count);
    WP_TRY_ALLOC(profile->kernel_order, err);
    wp_sort(totals->items, totals->count, sizeof *totals->items, by_falling_total);
    for (size_t i = 0; i < totals->count; i++)
        profile->kernel_order[totals->items[i].kernel] = (uint32_t)i;
    return WP_OK;
}

wp_status wp_rank_kernels_with(struct wp_profile *profile, const bool *is_rank_out,
                               const struct wp_totals *of_kernel, struct wp_error *err)
{
    const struct wp_dispatches *all = &profile->dispatches;
    size_t count = profile->kernels.keys.count;
    kernel_totals totals = {WP_NEW(&profile->arena, struct kernel_total, count), count, count};
    WP_TRY_ALLOC(totals.items, err);
    for (uint32_t k = 0; k < count; k++)
        totals.items[k] =
            (struct kernel_total){.time_ns = of_kernel[k].total_ns,
                                  .count = (uint32_t)fmin(of_kernel[k].count, INT32_MAX),
                                  .kernel = k,
                                  .first = WP_NONE};
    for (uint32_t d = 0; d < all->count; d++) {
        if (is_rank_out && is_rank_out[wp_rank_index(profile, wp_queue_of(profile, d)->rank)])
            continue;
        struct kernel_total *total = &totals.items[wp_launch_config_of(profile, d)->kernel];
        total->first = WP_MIN(total->first, d);
        add_to_total(all, wp_is_skeleton(profile), d, total);
    }
    return rank_kernels(profile, &totals, err);
}

static wp_status find_kinds(struct wp_profile *profile, struct wp_error *err)
{
    size_t count = profile->kernels.keys.count;
    WP_TRY_ALLOC(profile->kernel_kinds = WP_NEW(&profile->arena, uint8_t, count), err);
    for (size_t k = 0; k < count; k++)
        profile->kernel_kinds[k] = (uint8_t)wp_kernel_kind_of(wp_intern_text(&profile->kernels, k));
    return WP_OK;
}

wp_status wp_profile_finish(struct wp_profile *profile, struct wp_error *err)
{
    struct compaction compacted = {0};
    wp_status status = compact_and_add_up(profile, &compacted, err);
    wp_intern_free(&profile->kernels);
    wp_intern_free(&profile->launch_configs);
    profile->kernels = compacted.kernels;
    profile->launch_configs = compacted.launch_configs;
    if (status == WP_OK)
        status = rank_kernels(profile, &compacted.totals, err);
    free(compacted.totals.items);
    return status == WP_OK ? find_kinds(profile, err) : status;
}

uint32_t wp_profile_counter(const struct wp_profile *profile, struct wp_span name,
                            const char *suffix)
{
    struct wp_counter_key key;
    uint32_t id = wp_intern_find(&profile->counter_keys, wp_counter_key(name, suffix, &key));
    return id != WP_NONE && profile->counters.items[id].first ? id : WP_NONE;
}

const struct wp_instances *wp_profile_instances(const struct wp_profile *profile,
                                                struct wp_span name)
{
    static const struct wp_instances none;
    struct wp_counter_key key;
    uint32_t id = wp_intern_find(&profile->instanced_keys, wp_counter_key(name, "", &key));
    return id < profile->instances.count ? &profile->instances.items[id] : &none;
}

uint32_t wp_missing_channel(const struct wp_profile *profile, const struct wp_instances *channels)
{
    if (channels->count == 0)
        return WP_NONE;
    for (uint32_t channel = 0; channel < channels->count; channel++)
        if (channels->items[channel] == WP_NONE)
            return channel;
    /* A profile has all of the L2's channels, or those of one die with the other dies added in. */
    double all = profile->system.constants[WP_TOTAL_L2_CHAN].value;
    double count = (double)channels->count;
    const char *name = profile->counters.items[channels->items[0]].name;
    bool lacks_last = wp_starts_with(name, "TCC_") && count < all && fmod(all, count) != 0;
    return lacks_last ? (uint32_t)channels->count : WP_NONE;
}

bool wp_has_counters(const struct wp_profile *profile, size_t dispatch)
{
    for (size_t p = 0; p < profile->passes.count; p++) {
        const struct wp_pass *pass = &profile->passes.items[p];
        size_t at = dispatch - pass->first_dispatch;
        if (at < pass->dispatch_count && (!pass->rows || pass->rows[at] != WP_NONE))
            return true;
    }
    return false;
}

double wp_counter_total(const struct wp_profile *profile, const struct wp_counter_source *source)
{
    const struct wp_pass *pass = &profile->passes.items[source->pass];
    bool has_all = !pass->rows && pass->dispatch_count == profile->dispatches.count;
    double total = has_all ? pass->store.totals[source->column] : NAN;
    return total < 0x1p53 ? total : NAN;
}

double wp_profile_roof(const struct wp_profile *profile, struct wp_span name)
{
    for (size_t i = 0; i < profile->roofs.count; i++)
        if (wp_span_is_nocase(name, profile->roofs.items[i].name))
            return profile->roofs.items[i].value;
    return NAN;
}

const char *wp_profile_note_on(const struct wp_profile *profile, enum wp_note_kind kind)
{
    for (size_t i = 0; i < profile->notes.count; i++)
        if (profile->notes.items[i].kind == kind)
            return profile->notes.items[i].text;
    return NULL;
}

uint32_t wp_profile_counter_or_sum(const struct wp_profile *profile, struct wp_span name)
{
    uint32_t counter = wp_profile_counter(profile, name, "");
    return counter != WP_NONE ? counter : wp_profile_counter(profile, name, "_sum");
}

/* Finds the first event whose rank is not below `rank`. Each event has a thread at `offset`. */
static size_t first_of_rank(const struct wp_activity *activity, const void *events, size_t count,
                            size_t size, size_t offset, uint64_t rank)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        uint32_t thread;
        memcpy(&thread, (const char *)events + middle * size + offset, sizeof thread);
        if (wp_rank_of_thread(activity, thread) < rank)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static struct wp_slice slice_of_rank(const struct wp_activity *activity, const void *events,
                                     size_t count, size_t size, size_t offset, uint64_t rank)
{
    size_t first = first_of_rank(activity, events, count, size, offset, rank);
    return (struct wp_slice){first, first_of_rank(activity, events, count, size, offset, rank + 1) -
                                        first};
}

struct wp_slice wp_calls_of_rank(const struct wp_profile *profile, const struct wp_rank *rank)
{
    const struct wp_activity *all = &profile->activity;
    return slice_of_rank(all, all->calls.items, all->calls.count, sizeof(struct wp_call),
                         offsetof(struct wp_call, thread), rank->number);
}

struct wp_slice wp_scopes_of_rank(const struct wp_profile *profile, const struct wp_rank *rank)
{
    const struct wp_activity *all = &profile->activity;
    return slice_of_rank(all, all->scopes.items, all->scopes.count, sizeof(struct wp_scope),
                         offsetof(struct wp_scope, thread), rank->number);
}

uint32_t wp_dims_of_dispatch(const struct wp_profile *profile, size_t dispatch)
{
    uint32_t scope = profile->dispatches.scope ? profile->dispatches.scope[dispatch] : WP_NONE;
    if (scope == WP_NONE)
        return WP_NONE;
    const struct wp_attribute *dims = wp_attribute_find(
        &profile->attributes, profile->activity.scopes.items[scope].attributes, WP_KEY_INPUT_DIMS);
    return dims ? dims->text : WP_NONE;
}
