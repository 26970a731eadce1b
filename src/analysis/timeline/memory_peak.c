#include "analysis/timeline/memory_peak.h"

#include "base/text/number.h"

static bool is_within(const struct wp_stretch *stretches, const struct wp_memory_event *event)
{
    return wp_meets_stretch(stretches[event->thread], event->time_ns, event->time_ns);
}

static bool is_higher(const struct wp_memory_event *event, const struct wp_memory_event *top)
{
    return !top || event->allocated_bytes > top->allocated_bytes ||
           (event->allocated_bytes == top->allocated_bytes && event->time_ns < top->time_ns);
}

static void locate(const struct wp_profile *profile, const struct wp_memory_event *event,
                   struct wp_memory_peak *peak)
{
    const struct wp_activity *activity = &profile->activity;
    const struct wp_scope *outermost[2] = {NULL, NULL}; /* a range and an operator */
    for (size_t i = 0; i < activity->scopes.count; i++) {
        const struct wp_scope *scope = &activity->scopes.items[i];
        bool is_operator = scope->kind == WP_SCOPE_OPERATOR;
        /* The backward pass has a thread of its own, inside the main thread's step. */
        if (scope->start_ns > event->time_ns || scope->end_ns < event->time_ns ||
            (is_operator ? scope->thread != event->thread
                         : wp_rank_of_thread(activity, scope->thread) != peak->rank))
            continue;
        const struct wp_scope **known = &outermost[is_operator];
        if (!*known || scope->end_ns - scope->start_ns > (*known)->end_ns - (*known)->start_ns)
            *known = scope;
    }
    peak->range = outermost[0] ? wp_intern_text(&activity->names, outermost[0]->name) : NULL;
    peak->operator_name =
        outermost[1] ? wp_intern_text(&activity->names, outermost[1]->name) : NULL;
    /* Autograd wraps each backward operator in one that only prefixes its name. */
    const char *colon = peak->operator_name ? strstr(peak->operator_name, ": ") : NULL;
    peak->operator_name = colon ? colon + 2 : peak->operator_name;
}

wp_status wp_memory_peak(const struct wp_selection *selection, struct wp_arena *arena,
                         struct wp_memory_peak *peak, struct wp_error *err)
{
    const struct wp_profile *profile = selection->profile;
    const struct wp_activity *activity = &profile->activity;
    *peak = WP_NO_MEMORY_PEAK;
    if (activity->memory_events.count == 0)
        return WP_OK;
    const struct wp_memory_event *first = activity->memory_events.items;
    const struct wp_memory_event *end = first + activity->memory_events.count;
    const struct wp_stretch *stretches = wp_selected_stretches(selection, arena);
    WP_TRY_ALLOC(stretches, err);
    const struct wp_memory_event *top = NULL;
    for (const struct wp_memory_event *event = first; event < end; event++)
        top = is_within(stretches, event) && is_higher(event, top) ? event : top;
    if (!top)
        return WP_OK;
    peak->allocated_bytes = (double)top->allocated_bytes;
    peak->rank = wp_rank_of_thread(activity, top->thread);
    peak->time_ns = top->time_ns;
    peak->refusals = 0;
    for (const struct wp_memory_event *event = first; event < end; event++) {
        if (!is_within(stretches, event))
            continue;
        if (event->gpu == top->gpu && wp_rank_of_thread(activity, event->thread) == peak->rank)
            peak->reserved_bytes = fmax(peak->reserved_bytes, (double)event->reserved_bytes);
        if (event->refused_bytes > 0) {
            peak->refusals++;
            peak->refused_bytes = fmax(peak->refused_bytes, (double)event->refused_bytes);
        }
    }
    wp_find_capacity(&profile->system, peak);
    locate(profile, top, peak);
    return WP_OK;
}

void wp_find_capacity(const struct wp_system *system, struct wp_memory_peak *peak)
{
    uint64_t capacity;
    bool is_known =
        wp_parse_digits(wp_span_of(wp_system_fact(system, "gpu_memory_bytes")), &capacity) &&
        (double)capacity >= peak->allocated_bytes;
    peak->capacity_bytes = is_known ? (double)capacity : NAN;
}

void wp_carry_memory_peak(struct wp_digest_stream *stream, struct wp_memory_peak *peak)
{
    wp_carry_double(stream, &peak->allocated_bytes);
    if (isnan(peak->allocated_bytes))
        return;
    wp_carry_double(stream, &peak->reserved_bytes);
    wp_carry_rank(stream, &peak->rank);
    wp_carry_text(stream, &peak->operator_name);
    wp_carry_text(stream, &peak->range);
    wp_carry_double(stream, &peak->refusals);
    wp_carry_double(stream, &peak->refused_bytes);
    wp_carry_time(stream, &peak->time_ns);
    wp_require(stream, peak->refusals >= 0 && peak->refusals < WP_NONE);
}

void wp_add_memory_peak(struct wp_memory_peak *sum, struct wp_memory_peak more)
{
    if (isnan(more.allocated_bytes))
        return;
    double refusals = fmax(sum->refusals, 0) + more.refusals;
    double refused_bytes = fmax(sum->refused_bytes, more.refused_bytes);
    if (!(sum->allocated_bytes >= more.allocated_bytes) ||
        (sum->allocated_bytes == more.allocated_bytes && more.time_ns < sum->time_ns))
        *sum = more;
    sum->refusals = refusals;
    sum->refused_bytes = refused_bytes;
}
