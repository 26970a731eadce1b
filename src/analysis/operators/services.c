#include "analysis/operators/services.h"

#include <math.h>
#include <stdlib.h>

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
        double time_ns = fmax(profile->dispatches.duration_ns[dispatch], 0);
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

wp_status wp_find_services(const struct wp_operators *operators, const bool *is_wanted,
                           struct wp_service *services, struct wp_error *err)
{
    const struct wp_selection *selection = operators->selection;
    const struct wp_profile *profile = selection->profile;
    for (size_t i = 0; i < selection->count; i++) {
        size_t dispatch = wp_selected(selection, i);
        services[wp_launch_config_of(profile, dispatch)->kernel].total_ns +=
            fmax(profile->dispatches.duration_ns[dispatch], 0);
    }
    struct wp_served_sums sums = {0};
    wp_status status =
        operators->served ? WP_OK : wp_add_served_dispatches(&sums, operators, is_wanted, err);
    take_times(operators->served ? operators->served : &sums.times, is_wanted, services);
    wp_served_sums_free(&sums);
    return status;
}
