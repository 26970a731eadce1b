#include "export/walk.h"

#include <stdlib.h>

#include "analysis/audit/marks.h"
#include "base/order.h"
#include "model/activity_words.h"
#include "model/public_numbers.h"

/* The events of one kind. */
struct kind {
    size_t count;
    const bool *kept; /* NULL if all are */
    int64_t (*start_ns)(const struct wp_walk *walk, size_t event);
    int64_t (*end_ns)(const struct wp_walk *walk, size_t event); /* NULL if they do not nest */
    int (*visit)(const struct wp_walk *walk, const uint32_t *events, size_t count);
};

static const struct wp_activity *activity_of(const struct wp_walk *walk)
{
    return &walk->export->selection->profile->activity;
}

/* Returns the index of a scope if the export has it. */
static int64_t exported_range(const struct wp_walk *walk, uint32_t scope)
{
    const struct wp_kept_events *kept = walk->export->selection->kept;
    return scope != WP_NONE && (!kept || kept->scopes[scope]) ? scope : WAVEPROF_UNKNOWN;
}

static struct wp_shown_place place_of(const struct wp_walk *walk, uint32_t queue, uint32_t call,
                                      uint32_t range_stack)
{
    const struct wp_kept_events *kept = walk->export->selection->kept;
    struct wp_shown_place place = {.shown = walk->shown->queues[queue],
                                   .operator_id = WAVEPROF_UNKNOWN,
                                   .step_id = WAVEPROF_UNKNOWN,
                                   .line = WAVEPROF_UNKNOWN};
    if (call != WP_NONE && (!kept || kept->calls[call]))
        place.shown.call = call;
    if (range_stack != WP_NONE)
        place.shown.frame = &walk->shown->frames[range_stack].shown;
    return place;
}

static int64_t known_line(const struct wp_function *function)
{
    return function->line > 0 ? function->line : WAVEPROF_UNKNOWN;
}

static void put_operator(const struct wp_operators *operators, uint32_t row,
                         struct wp_shown_place *place)
{
    if (row >= operators->count)
        return;
    place->operator_id = row;
    place->work_class = wp_class_name(operators->rows[row].work_class);
}

static void put_step(const struct wp_steps *steps, uint32_t step, struct wp_shown_place *place)
{
    if (step != WP_NONE && steps->items[step].is_selected)
        place->step_id = (int64_t)step + 1;
}

static void put_origin(const struct wp_plugin_profile *shown, struct wp_code_origin origin,
                       struct wp_shown_place *place)
{
    const struct wp_function *function = wp_function_at(shown->host, origin.function);
    if (origin.module != WP_NONE) {
        place->module = shown->module_paths[origin.module];
        place->module_instance = wp_module_name(shown->host, origin.module);
    }
    if (function) {
        place->function = function->name;
        place->file = function->file;
        place->line = known_line(function);
    }
}

static struct wp_shown_place place_of_dispatch(const struct wp_walk *walk, uint32_t dispatch)
{
    const struct wp_export *export = walk->export;
    const struct wp_dispatches *all = &export->selection->profile->dispatches;
    struct wp_shown_place place =
        place_of(walk, all->queue[dispatch], all->call ? all->call[dispatch] : WP_NONE,
                 all->range_stack ? all->range_stack[dispatch] : WP_NONE);
    if (all->scope)
        place.shown.range = exported_range(walk, all->scope[dispatch]);
    if (export->operators)
        put_operator(export->operators, wp_row_of_dispatch(export->operators, dispatch), &place);
    if (export->steps && export->steps->of_dispatch)
        put_step(export->steps, export->steps->of_dispatch[dispatch], &place);
    if (walk->shown->module_paths)
        put_origin(walk->shown, wp_origin_of_dispatch(walk->shown->host, dispatch), &place);
    return place;
}

static struct wp_shown_place place_of_copy(const struct wp_walk *walk, uint32_t copy)
{
    const struct wp_export *export = walk->export;
    const struct wp_copy *own = &activity_of(walk)->copies.items[copy];
    struct wp_shown_place place = place_of(walk, own->queue, own->call, own->range_stack);
    place.shown.range = exported_range(walk, own->scope);
    if (export->operators && wp_counts_copy(export->selection, copy))
        put_operator(export->operators, wp_row_of_copy(export->operators, copy), &place);
    if (export->steps && export->steps->of_copy)
        put_step(export->steps, export->steps->of_copy[copy], &place);
    if (walk->shown->module_paths)
        put_origin(walk->shown, wp_origin_of_call(walk->shown->host, own->call), &place);
    return place;
}

static int64_t dispatch_start(const struct wp_walk *walk, size_t event)
{
    const struct wp_selection *selection = walk->export->selection;
    return selection->profile->dispatches.start_ns[wp_selected(selection, event)];
}

/* Empties those metrics of a dispatch that were not counted. Returns their marks, or NULL. */
static const char *const *mark_metrics(const struct wp_walk *walk, uint32_t dispatch,
                                       double *values)
{
    const struct wp_audit *audit = walk->export->audit;
    const struct wp_exported_series *series = walk->series;
    if (!audit->has_doubts && !audit->screening.is_set_aside)
        return NULL;
    struct wp_value_marks marks =
        wp_marks_over(audit, &(struct wp_selection){audit->profile, &dispatch, 1, NULL});
    bool has_any = false;
    for (size_t i = 0; i < series->metrics.count; i++) {
        wp_basis basis = series->graph.nodes.items[series->nodes.items[i]].basis;
        if (wp_why_uncounted(audit, &marks, basis, values[i] == 0))
            values[i] = NAN;
        series->notes[i] = wp_doubt_mark(wp_doubt_on(&marks, basis));
        has_any |= series->notes[i] != NULL;
    }
    return has_any ? series->notes : NULL;
}

static int visit_dispatches(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    const struct wp_selection *selection = walk->export->selection;
    const struct wp_dispatches *all = &selection->profile->dispatches;
    const struct waveprof_profile *profile = &walk->shown->profile;
    uint32_t dispatches[WP_BLOCK] = {0};
    for (size_t i = 0; i < count; i++)
        dispatches[i] = (uint32_t)wp_selected(selection, events[i]);
    wp_series_load(walk->series, walk->export, dispatches, count);
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        uint32_t d = dispatches[i];
        bool is_total = all->totals && all->totals[d].count > 0;
        struct wp_shown_place place = place_of_dispatch(walk, d);
        double *values =
            walk->series->values + i * (profile->counter_count + profile->metric_count);
        struct waveprof_dispatch dispatch = {.index = d,
                                             .id = wp_known_large(all->id[d]),
                                             .launch = &walk->shown->launches[all->config[d]],
                                             .place = &place.shown,
                                             .start_ns = all->start_ns[d],
                                             .duration_ns = all->duration_ns[d],
                                             .count = wp_dispatch_weight(all, d),
                                             .min_ns = is_total ? all->totals[d].min_ns : NAN,
                                             .max_ns = is_total ? all->totals[d].max_ns : NAN,
                                             .counters = values,
                                             .metrics = values + profile->counter_count};
        if (all->attributes)
            dispatch.attributes = walk->shown->attribute_sets[all->attributes[d]];
        if (walk->export->audit && profile->metric_count > 0)
            dispatch.metric_notes = mark_metrics(walk, d, values + profile->counter_count);
        result = walk->plugin->dispatch(walk->state, &dispatch);
    }
    return result;
}

static int64_t copy_start(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->copies.items[event].start_ns;
}

static int visit_copies(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct wp_copy *own = &activity_of(walk)->copies.items[events[i]];
        struct wp_shown_place place = place_of_copy(walk, events[i]);
        struct waveprof_copy copy = {.kind = wp_copy_words[own->kind],
                                     .place = &place.shown,
                                     .start_ns = own->start_ns,
                                     .end_ns = own->end_ns,
                                     .bytes = wp_known_large(own->bytes),
                                     .is_pinned = own->is_pinned,
                                     .attributes = walk->shown->attribute_sets[own->attributes]};
        result = walk->plugin->copy(walk->state, &copy);
    }
    return result;
}

/* A thread that has a name in place of a number gets a hash as its id, which may lose a bit here.
 */
static struct waveprof_span span_on(const struct wp_walk *walk, uint32_t thread)
{
    const struct wp_profile *profile = walk->export->selection->profile;
    const struct wp_thread *own = wp_intern_object(&profile->activity.threads, thread);
    return (struct waveprof_span){
        .rank = &walk->shown->ranks[wp_rank_index(profile, (uint32_t)own->rank)],
        .process =
            own->process == WP_NO_ID ? WAVEPROF_UNKNOWN : (int64_t)(own->process & INT64_MAX),
        .thread = own->thread == WP_NO_ID ? WAVEPROF_UNKNOWN : (int64_t)(own->thread & INT64_MAX)};
}

/* Returns the part that a plugin's calls and ranges have in common. */
static struct waveprof_span span_of(const struct wp_walk *walk, uint32_t event, uint32_t name,
                                    uint32_t thread)
{
    struct waveprof_span span = span_on(walk, thread);
    span.index = event;
    span.name = wp_intern_text(&activity_of(walk)->names, name);
    return span;
}

static int64_t call_start(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->calls.items[event].start_ns;
}

static int64_t call_end(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->calls.items[event].end_ns;
}

static int visit_calls(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct wp_call *call = &activity_of(walk)->calls.items[events[i]];
        struct waveprof_span span = span_of(walk, events[i], call->name, call->thread);
        span.kind = wp_call_words[call->kind];
        span.start_ns = call->start_ns;
        span.end_ns = call->end_ns;
        span.range = exported_range(walk, call->scope);
        span.attributes = walk->shown->attribute_sets[call->attributes];
        result = walk->plugin->call(walk->state, &span);
    }
    return result;
}

static int64_t range_start(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->scopes.items[event].start_ns;
}

static int64_t range_end(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->scopes.items[event].end_ns;
}

static int visit_ranges(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct wp_scope *scope = &activity_of(walk)->scopes.items[events[i]];
        struct waveprof_span span = span_of(walk, events[i], scope->name, scope->thread);
        span.kind = wp_scope_words[scope->kind];
        span.start_ns = scope->start_ns;
        span.end_ns = scope->end_ns;
        span.range = exported_range(walk, scope->outer);
        span.attributes = walk->shown->attribute_sets[scope->attributes];
        result = walk->plugin->range(walk->state, &span);
    }
    return result;
}

static int64_t frame_start(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->frames.items[event].start_ns;
}

static int64_t frame_end(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->frames.items[event].end_ns;
}

static int visit_frame(const struct wp_walk *walk, uint32_t event)
{
    const struct wp_python_frame *own = &activity_of(walk)->frames.items[event];
    const struct wp_function *function = wp_function_at(walk->shown->host, own->name);
    const struct wp_kept_events *kept = walk->export->selection->kept;
    uint32_t outer = walk->shown->host->frames.outer[event];
    struct waveprof_span on = span_on(walk, own->thread);
    struct waveprof_python_frame frame = {
        .index = event,
        .name = wp_intern_text(&activity_of(walk)->frame_names, own->name),
        .rank = on.rank,
        .process = on.process,
        .thread = on.thread,
        .start_ns = own->start_ns,
        .end_ns = own->end_ns,
        .outer = outer != WP_NONE && (!kept || kept->frames[outer]) ? outer : WAVEPROF_UNKNOWN,
        .function = function->name,
        .file = function->file,
        .line = known_line(function),
        .is_module = function->is_module};
    return walk->plugin->python_frame(walk->state, &frame);
}

static int visit_frames(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++)
        result = visit_frame(walk, events[i]);
    return result;
}

static int64_t memory_event_time(const struct wp_walk *walk, size_t event)
{
    return activity_of(walk)->memory_events.items[event].time_ns;
}

static int visit_memory_events(const struct wp_walk *walk, const uint32_t *events, size_t count)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        const struct wp_memory_event *own = &activity_of(walk)->memory_events.items[events[i]];
        if (!wp_meets_stretch(walk->shown->stretches[own->thread], own->time_ns, own->time_ns))
            continue;
        struct waveprof_span on = span_on(walk, own->thread);
        struct waveprof_memory_event event = {
            .rank = on.rank,
            .process = on.process,
            .thread = on.thread,
            .gpu = wp_known_small(own->gpu),
            .time_ns = own->time_ns,
            .allocated_bytes = wp_known_large(own->allocated_bytes),
            .reserved_bytes = wp_known_large(own->reserved_bytes),
            .refused_bytes =
                own->refused_bytes > 0 ? wp_known_large(own->refused_bytes) : WAVEPROF_UNKNOWN};
        result = walk->plugin->memory_event(walk->state, &event);
    }
    return result;
}

static bool is_in_time_order(const struct wp_walk *walk, const struct kind *kind)
{
    int64_t last_ns = kind->start_ns(walk, 0);
    for (size_t i = 1; i < kind->count; i++) {
        int64_t start_ns = kind->start_ns(walk, i);
        if (start_ns < last_ns || (start_ns == last_ns && kind->end_ns))
            return false;
        last_ns = start_ns;
    }
    return true;
}

/* Sorts events by their starts, the longer first. Returns 0, or -1 after telling the host why. */
static int sort_by_time(const struct wp_walk *walk, const struct kind *kind, struct wp_keyed *order)
{
    for (uint32_t i = 0; i < kind->count; i++)
        order[i] = (struct wp_keyed){kind->start_ns(walk, i), i};
    bool is_sorted = wp_sort_keyed(order, kind->count);
    for (size_t first = 0, end = 0; is_sorted && kind->end_ns && first < kind->count; first = end) {
        for (int64_t start_ns = order[first].key; end < kind->count && order[end].key == start_ns;
             end++)
            order[end].key = -kind->end_ns(walk, order[end].index);
        is_sorted = end - first == 1 || wp_sort_keyed(order + first, end - first);
    }
    return is_sorted ? 0 : walk->host->fail(walk->host, NULL);
}

/* `order` is NULL for that of the profile. */
static int visit_block(const struct wp_walk *walk, const struct kind *kind,
                       const struct wp_keyed *order, uint32_t *next)
{
    uint32_t events[WP_BLOCK];
    size_t count = 0;
    uint32_t at = *next;
    for (; count < WP_BLOCK && at < kind->count; at++) {
        events[count] = order ? order[at].index : at;
        count += !kind->kept || kind->kept[events[count]] ? 1 : 0;
    }
    *next = at;
    return count > 0 ? kind->visit(walk, events, count) : 0;
}

static int walk_kind(const struct wp_walk *walk, const struct kind *kind)
{
    struct wp_keyed *order = NULL;
    int result = 0;
    if (kind->count > 0 && walk->plugin->needs & WAVEPROF_NEEDS_TIME_ORDER &&
        !is_in_time_order(walk, kind)) {
        order = wp_alloc_large(kind->count, sizeof *order);
        result = order ? sort_by_time(walk, kind, order) : walk->host->fail(walk->host, NULL);
    }
    for (uint32_t next = 0; result == 0 && next < kind->count;)
        result = visit_block(walk, kind, order, &next);
    free(order);
    return result;
}

enum {
    KINDS = 6
};

/* A kind that the plugin does not take has no events. */
static void list_kinds(const struct wp_walk *walk, struct kind *listed)
{
    const struct waveprof_plugin *plugin = walk->plugin;
    const struct wp_activity *activity = activity_of(walk);
    const struct wp_selection *selection = walk->export->selection;
    struct wp_kept_events kept = selection->kept ? *selection->kept : (struct wp_kept_events){0};
    /* An older plugin ends before these callbacks. */
    bool takes_frames = plugin->needs & WAVEPROF_NEEDS_PYTHON_FRAMES && plugin->python_frame;
    bool takes_memory = plugin->needs & WAVEPROF_NEEDS_MEMORY_EVENTS && plugin->memory_event;
    const struct kind kinds[KINDS] = {
        {.count = plugin->dispatch ? selection->count : 0,
         .start_ns = dispatch_start,
         .visit = visit_dispatches},
        {.count = plugin->copy ? activity->copies.count : 0,
         .kept = kept.copies,
         .start_ns = copy_start,
         .visit = visit_copies},
        {.count = plugin->call ? activity->calls.count : 0,
         .kept = kept.calls,
         .start_ns = call_start,
         .end_ns = call_end,
         .visit = visit_calls},
        {.count = plugin->range ? activity->scopes.count : 0,
         .kept = kept.scopes,
         .start_ns = range_start,
         .end_ns = range_end,
         .visit = visit_ranges},
        {.count = takes_frames ? activity->frames.count : 0,
         .kept = kept.frames,
         .start_ns = frame_start,
         .end_ns = frame_end,
         .visit = visit_frames},
        {.count = takes_memory ? activity->memory_events.count : 0,
         .start_ns = memory_event_time,
         .visit = visit_memory_events},
    };
    memcpy(listed, kinds, sizeof kinds);
}

int wp_walk(const struct wp_walk *walk)
{
    struct kind kinds[KINDS];
    list_kinds(walk, kinds);
    int result = 0;
    for (size_t k = 0; result == 0 && k < KINDS; k++)
        result = walk_kind(walk, &kinds[k]);
    return result;
}

int wp_walk_block(const struct wp_walk *walk, uint32_t *next, bool *has_more)
{
    struct kind kinds[KINDS];
    list_kinds(walk, kinds);
    const struct kind *kind = kinds;
    while (kind->count == 0 && kind + 1 < kinds + KINDS)
        kind++;
    int result = visit_block(walk, kind, NULL, next);
    *has_more = *next < kind->count;
    return result;
}
