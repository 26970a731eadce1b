#include "analysis/operators/services.h"

#include <stdlib.h>

#include "names/kernel_library.h"

wp_status wp_add_served_time(struct wp_served_sums *sums, struct wp_served_time more,
                             struct wp_error *err)
{
    const uint32_t key[] = {more.kernel, more.row};
    uint32_t number = wp_intern_add(&sums->keys, WP_BYTES_OF(key));
    WP_TRY_ALLOC(number != WP_NONE, err);
    if (number == sums->times.count) {
        WP_TRY_ALLOC(WP_PUSH(&sums->times, more), err);
    } else if (more.time_ns > 0) {
        sums->times.items[number].time_ns += more.time_ns;
        sums->times.items[number].last = more.last;
    }
    return WP_OK;
}

wp_status wp_add_served_dispatches(struct wp_served_sums *sums,
                                   const struct wp_operators *operators, const bool *is_wanted,
                                   struct wp_error *err)
{
    const struct wp_selection *selection = operators->selection;
    const struct wp_profile *profile = selection->profile;
    for (size_t i = 0; operators->call_count > 0 && i < selection->count; i++) {
        size_t dispatch = wp_selected(selection, i);
        uint32_t kernel = wp_launch_config_of(profile, dispatch)->kernel;
        const struct wp_operator_call *call = wp_call_of_dispatch(operators, dispatch);
        if ((is_wanted && !is_wanted[kernel]) || !call || call->scope == WP_NONE)
            continue;
        /* A kernel that only helps its operator, such as a transpose, does not serve it. */
        double time_ns = WP_MAX(profile->dispatches.duration_ns[dispatch], 0);
        if (2 * time_ns * call->repeats >= call->gpu_ns ||
            wp_class_uses_matrix_cores(wp_class_of_kernel(profile, kernel)))
            WP_TRY(wp_add_served_time(sums, (struct wp_served_time){kernel, call->row, time_ns, i},
                                      err));
    }
    return WP_OK;
}

void wp_served_sums_free(struct wp_served_sums *sums)
{
    wp_intern_free(&sums->keys);
    free(sums->times.items);
}

static void take_times(const wp_served_times *times, const bool *is_wanted,
                       struct wp_service *services)
{
    for (size_t i = 0; i < times->count; i++) {
        struct wp_served_time own = times->items[i];
        struct wp_service *service = &services[own.kernel];
        if (!is_wanted[own.kernel])
            continue;
        service->served_ns += own.time_ns;
        service->row_count++;
        if (own.time_ns > service->longest.time_ns ||
            (own.time_ns == service->longest.time_ns && own.last < service->longest.last))
            service->longest = own;
    }
}

static bool has_obscure_name(const struct wp_profile *profile, uint32_t kernel)
{
    enum wp_work_class work_class = wp_class_of_kernel(profile, kernel);
    return work_class != WP_CLASS_COMMUNICATION &&
           (wp_class_uses_matrix_cores(work_class) ||
            wp_is_of_library(wp_intern_text(&profile->kernels, kernel)));
}

wp_status wp_find_services(const struct wp_operators *operators, struct wp_arena *arena,
                           const struct wp_service **result, struct wp_error *err)
{
    const struct wp_selection *selection = operators->selection;
    const struct wp_profile *profile = selection->profile;
    struct wp_service *services = WP_NEW(arena, struct wp_service, profile->kernels.keys.count);
    bool *is_wanted = WP_NEW(arena, bool, profile->kernels.keys.count);
    WP_TRY_ALLOC(services && is_wanted, err);
    *result = services;
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++)
        is_wanted[k] = has_obscure_name(profile, k);
    for (size_t i = 0; i < selection->count; i++) {
        size_t dispatch = wp_selected(selection, i);
        services[wp_launch_config_of(profile, dispatch)->kernel].total_ns +=
            WP_MAX(profile->dispatches.duration_ns[dispatch], 0);
    }
    struct wp_served_sums sums = {0};
    wp_status status =
        operators->served ? WP_OK : wp_add_served_dispatches(&sums, operators, is_wanted, err);
    take_times(operators->served ? operators->served : &sums.times, is_wanted, services);
    wp_served_sums_free(&sums);
    return status;
}
