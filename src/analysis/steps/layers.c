#include "analysis/steps/layers.h"

#include "analysis/timeline/phases.h"

/*
 * What lies before or after the layers may begin like one, as a final norm does, but has far less
 * GPU time than the one in the middle. `times_ns` has space for each repeat, and is zeroed.
 */
static size_t count_layers(const struct wp_gpu_events *own, const struct wp_phase *phase,
                           double *times_ns)
{
    for (size_t at = 0, begun = 0; at < own->count; at++) {
        struct wp_gpu_event event = wp_gpu_event_at(own, at);
        while (begun < phase->step_count &&
               phase->step_starts_ns[begun] <= (double)(event.start_ns - own->order->key))
            begun++;
        /* The repeats may begin in the middle of a layer, whose start then makes up for the last.
         */
        times_ns[begun > 0 ? begun - 1 : phase->step_count - 1] +=
            (double)(event.end_ns - event.start_ns);
    }
    double usual_ns = times_ns[phase->step_count / 2];
    return phase->step_count - (2 * times_ns[0] < usual_ns ? 1 : 0) -
           (2 * times_ns[phase->step_count - 1] < usual_ns ? 1 : 0);
}

enum {
    SMALL_PART = 5
};

static double span_of(const struct wp_gpu_events *own)
{
    return (double)(wp_gpu_event_at(own, own->count - 1).end_ns - own->order->key);
}

/* `own` holds the kernels of one step. */
static wp_status find_in_step(const struct wp_gpu_events *own, struct wp_lifetime *room,
                              struct wp_arena *scratch, struct wp_layers *layers,
                              struct wp_error *err)
{
    struct wp_phase phase;
    WP_TRY(wp_find_repeats(own, room, scratch, &phase, err));
    /* An optimizer's loop over the parameters repeats too, but is a small part of the step. */
    if (phase.step_count == 0 ||
        SMALL_PART * (double)phase.step_count * phase.step_ns < span_of(own))
        return WP_OK;
    double *times_ns = WP_NEW(scratch, double, phase.step_count);
    WP_TRY_ALLOC(times_ns, err);
    *layers =
        (struct wp_layers){count_layers(own, &phase, times_ns), phase.step_kernels, phase.step_ns};
    return WP_OK;
}

static wp_status find_in_rank(const struct wp_gpu_events *events, bool wants_all,
                              struct wp_arena *scratch, struct wp_steps *steps,
                              struct wp_error *err)
{
    struct list {
        WP_ARRAY(struct wp_keyed) order;
        bool is_median;
    } *lists = WP_NEW(scratch, struct list, steps->count);
    struct wp_lifetime *room = wp_room_for_repeats(events->selection->profile, scratch);
    WP_TRY_ALLOC(lists && room, err);
    for (size_t k = 0; k < WP_STEP_KINDS; k++)
        lists[steps->kinds[k].median_step].is_median |= steps->kinds[k].count > 0;
    for (size_t g = 0; g < steps->group_count; g++)
        lists[steps->groups[g].median_step].is_median = true;
    for (size_t i = 0; i < events->count; i++) {
        uint32_t dispatch = wp_gpu_events_dispatch(events, i);
        uint32_t step = dispatch == WP_NONE ? WP_NONE : steps->of_dispatch[dispatch];
        if (step != WP_NONE && (wants_all || lists[step].is_median))
            WP_TRY_ALLOC(WP_ARENA_PUSH(scratch, &lists[step].order, events->order[i]), err);
    }
    struct wp_gpu_events own = *events;
    own.is_selected = NULL;
    for (size_t s = 0; s < steps->count; s++) {
        own.order = lists[s].order.items;
        own.count = lists[s].order.count;
        if (own.count > 0)
            WP_TRY(find_in_step(&own, room, scratch, &steps->items[s].layers, err));
    }
    return WP_OK;
}

wp_status wp_find_layers(struct wp_gpu_events *events, bool wants_all, struct wp_steps *steps,
                         struct wp_error *err)
{
    const struct wp_rank *rank = &events->selection->profile->ranks.items[steps->parts->rank];
    if (events->rank != rank)
        WP_TRY(wp_gpu_events_load_rank(events, rank, err));
    struct wp_arena scratch = {0};
    wp_status status = find_in_rank(events, wants_all, &scratch, steps, err);
    wp_arena_free(&scratch);
    return status;
}
