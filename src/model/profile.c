#include "model/profile.h"

#include <math.h>
#include <stdlib.h>

#include "model/counter_name.h"

const char *const wp_launch_field_names[WP_LAUNCH_FIELD_COUNT] = {
    [WP_GRID_SIZE] = "Grid_Size",
    [WP_WORKGROUP_SIZE] = "Workgroup_Size",
    [WP_ARCH_VGPR] = "Arch_VGPR",
    [WP_ACCUM_VGPR] = "Accum_VGPR",
    [WP_SGPR] = "SGPR",
    [WP_LDS_PER_WORKGROUP] = "LDS_Per_Workgroup",
    [WP_SCRATCH_PER_WORKITEM] = "Scratch_Per_Workitem",
};

double wp_launch_figure(const struct wp_launch *launch, enum wp_launch_field field)
{
    if (field == WP_GRID_SIZE)
        return launch->grid == WP_NO_GRID ? NAN : (double)launch->grid;
    const uint32_t figures[WP_LAUNCH_FIELD_COUNT] = {
        [WP_WORKGROUP_SIZE] = launch->workgroup,
        [WP_ARCH_VGPR] = launch->vgprs,
        [WP_ACCUM_VGPR] = launch->agprs,
        [WP_SGPR] = launch->sgprs,
        [WP_LDS_PER_WORKGROUP] = launch->lds_bytes,
        [WP_SCRATCH_PER_WORKITEM] = launch->scratch_bytes,
    };
    return figures[field] == WP_NONE ? NAN : (double)figures[field];
}

struct wp_profile *wp_profile_new(void)
{
    return calloc(1, sizeof(struct wp_profile));
}

void wp_profile_free(struct wp_profile *profile)
{
    if (!profile)
        return;
    wp_system_free(&profile->system);
    free(profile->roofs.items);
    free(profile->ranks.items);
    wp_intern_free(&profile->kernels);
    wp_intern_free(&profile->launches);
    wp_intern_free(&profile->lanes);
    free(profile->dispatches.id);
    free(profile->dispatches.launch);
    free(profile->dispatches.lane);
    free(profile->dispatches.start_ns);
    free(profile->dispatches.duration_ns);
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

static void *resize(void *items, size_t count, size_t item_size, bool *failed)
{
    void *moved = realloc(items, (count + 1) * item_size);
    *failed |= !moved;
    return moved ? moved : items;
}

wp_status wp_profile_reserve(struct wp_profile *profile, size_t more, struct wp_error *err)
{
    struct wp_dispatches *all = &profile->dispatches;
    if (more >= INT32_MAX - all->count)
        return wp_fail(err, WP_ERR_LIMIT, "%s has more dispatches than the limit of %d",
                       profile->path, INT32_MAX);
    size_t count = all->count + more;
    bool failed = false;
    all->id = resize(all->id, count, sizeof *all->id, &failed);
    all->launch = resize(all->launch, count, sizeof *all->launch, &failed);
    all->lane = resize(all->lane, count, sizeof *all->lane, &failed);
    all->start_ns = resize(all->start_ns, count, sizeof *all->start_ns, &failed);
    all->duration_ns = resize(all->duration_ns, count, sizeof *all->duration_ns, &failed);
    return failed ? wp_fail_memory(err) : WP_OK;
}

/* False when memory runs out. */
static bool add_instance(struct wp_profile *profile, struct wp_span key, uint32_t counter)
{
    uint32_t instance = wp_counter_take_instance(&key);
    if (instance >= WP_MOST_INSTANCES)
        return true;
    uint32_t id = wp_intern_add(&profile->instanced_keys, key);
    if (id == WP_NONE ||
        (id == profile->instances.count && !WP_PUSH(&profile->instances, (struct wp_instances){0})))
        return false;
    struct wp_instances *instances = &profile->instances.items[id];
    while (instances->count <= instance)
        if (!WP_PUSH(instances, WP_NONE))
            return false;
    instances->items[instance] = counter;
    return true;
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
    if (!source || !add_instance(profile, profile->counter_keys.keys.items[id], id))
        return wp_fail_memory(err);
    *source = (struct wp_counter_source){pass, column, NULL};
    *(counter->last ? &counter->last->next : &counter->first) = source;
    counter->last = source;
    return WP_OK;
}

wp_status wp_profile_note(struct wp_profile *profile, struct wp_error *err, const char *topic,
                          const char *format, ...)
{
    va_list args;
    va_start(args, format);
    struct wp_note note = {topic, wp_arena_vprintf(&profile->arena, format, args)};
    va_end(args);
    return note.text && WP_PUSH(&profile->notes, note) ? WP_OK : wp_fail_memory(err);
}

struct kernel_total {
    double time_ns;
    uint32_t count, kernel;
};

static int by_falling_total(const void *left, const void *right)
{
    const struct kernel_total *a = left;
    const struct kernel_total *b = right;
    if (a->time_ns != b->time_ns)
        return WP_ORDER(b->time_ns, a->time_ns);
    return a->count != b->count ? WP_ORDER(b->count, a->count) : WP_ORDER(a->kernel, b->kernel);
}

/* Joining can leave names and launches that no dispatch has. Renumbers the rest, as they appear. */
static bool drop_unused(struct wp_profile *profile, struct wp_intern *kernels,
                        struct wp_intern *launches)
{
    uint32_t *renumbered = WP_NEW(&profile->arena, uint32_t, profile->launches.keys.count);
    if (!renumbered)
        return false;
    memset(renumbered, 0xff, profile->launches.keys.count * sizeof *renumbered);
    for (size_t d = 0; d < profile->dispatches.count; d++) {
        uint32_t *id = &renumbered[profile->dispatches.launch[d]];
        if (*id == WP_NONE) {
            struct wp_launch launch = *wp_launch_of(profile, d);
            launch.kernel = wp_intern_add(kernels, profile->kernels.keys.items[launch.kernel]);
            *id = wp_intern_add(launches, WP_BYTES_OF(launch));
            if (launch.kernel == WP_NONE || *id == WP_NONE)
                return false;
        }
        profile->dispatches.launch[d] = *id;
    }
    return true;
}

wp_status wp_profile_finish(struct wp_profile *profile, struct wp_error *err)
{
    struct wp_intern kernels = {0};
    struct wp_intern launches = {0};
    bool is_tidy = drop_unused(profile, &kernels, &launches);
    wp_intern_free(&profile->kernels);
    wp_intern_free(&profile->launches);
    profile->kernels = kernels;
    profile->launches = launches;
    if (!is_tidy)
        return wp_fail_memory(err);

    size_t count = profile->kernels.keys.count;
    struct kernel_total *totals = WP_NEW(&profile->arena, struct kernel_total, count);
    profile->kernel_places = WP_NEW(&profile->arena, uint32_t, count);
    if (!totals || !profile->kernel_places)
        return wp_fail_memory(err);
    for (size_t k = 0; k < count; k++)
        totals[k].kernel = (uint32_t)k;
    for (size_t d = 0; d < profile->dispatches.count; d++) {
        struct kernel_total *total = &totals[wp_launch_of(profile, d)->kernel];
        double duration_ns = profile->dispatches.duration_ns[d];
        total->time_ns += isnan(duration_ns) ? 0 : duration_ns;
        total->count++;
    }
    wp_sort(totals, count, sizeof *totals, by_falling_total);
    for (size_t place = 0; place < count; place++)
        profile->kernel_places[totals[place].kernel] = (uint32_t)place;
    return WP_OK;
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
