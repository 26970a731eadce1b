#include "model/filter.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text/number.h"
#include "base/text/pattern.h"
#include "base/text/spelling.h"
#include "model/filter_activity.h"
#include "names/ggml_types.h"
#include "names/kernel_labels.h"

/* A number that each dispatch has. */
struct property {
    const char *option, *noun;
    /* Returns UINT64_MAX if it was not recorded. NULL for the id, which no queue has. */
    uint64_t (*of_queue)(const struct wp_queue *queue);
};

static uint64_t widen(uint32_t number)
{
    return number == WP_NONE ? UINT64_MAX : number;
}

static uint64_t gpu_of(const struct wp_queue *queue)
{
    return widen(queue->gpu);
}

static uint64_t stream_of(const struct wp_queue *queue)
{
    return widen(queue->stream);
}

static uint64_t rank_of(const struct wp_queue *queue)
{
    return queue->rank;
}

static uint64_t value_of(const struct property *property, const struct wp_profile *profile,
                         size_t dispatch)
{
    return property->of_queue ? property->of_queue(wp_queue_of(profile, dispatch))
                              : profile->dispatches.id[dispatch];
}

static const struct property DISPATCH_ID = {"-d", "dispatch id", NULL};
static const struct property GPU = {"--gpu-id", "GPU id", gpu_of};
static const struct property STREAM = {"--stream", "stream", stream_of};
static const struct property RANK = {"--rank", "rank", rank_of};

static bool parse_interval(struct wp_span text, struct wp_interval *interval)
{
    *interval = (struct wp_interval){0, UINT64_MAX - 1};
    text = wp_span_trim(text);
    if (wp_span_take_prefix(&text, ">")) {
        bool is_inclusive = wp_span_take_prefix(&text, "=");
        bool is_number = wp_parse_digits(wp_span_trim(text), &interval->first);
        interval->first += is_inclusive ? 0 : 1;
        return is_number;
    }
    size_t size = 0;
    while (size < text.size && wp_is_digit(text.data[size]))
        size++;
    struct wp_span rest = {text.data + size, text.size - size};
    if (!wp_parse_digits((struct wp_span){text.data, size}, &interval->first))
        return false;
    if (rest.size == 0) {
        interval->last = interval->first;
        return true;
    }
    if (!wp_span_take_prefix(&rest, "-") && !wp_span_take_prefix(&rest, ":"))
        return false;
    return rest.size == 0 ||
           (wp_parse_digits(rest, &interval->last) && interval->last >= interval->first);
}

wp_status wp_parse_intervals(const wp_strings *typed, wp_interval_set *set, struct wp_error *err)
{
    for (size_t i = 0; i < typed->count; i++) {
        struct wp_span rest = wp_span_of(typed->items[i]);
        for (struct wp_span word; wp_span_next_word(&rest, ",", &word);) {
            struct wp_interval interval;
            if (!parse_interval(word, &interval))
                return wp_fail(err, WP_ERR_USAGE, "\"%.*s\" is no number", WP_SPAN_BRIEF(word));
            WP_TRY_ALLOC(WP_PUSH(set, interval), err);
        }
    }
    wp_interval_set_join(set);
    return WP_OK;
}

/* Adds the ranks that have this name or run on this host. */
static wp_status add_ranks_named(struct wp_filter_state *state, struct wp_span name,
                                 struct wp_error *err)
{
    for (size_t r = 0; r < state->profile->ranks.count; r++) {
        const struct wp_rank *rank = &state->profile->ranks.items[r];
        if (wp_span_is(name, rank->name) || (rank->host && wp_span_is(name, rank->host)))
            WP_TRY_ALLOC(
                WP_PUSH(&state->intervals, (struct wp_interval){rank->number, rank->number}), err);
    }
    return WP_OK;
}

static bool contains(struct wp_interval interval, uint64_t value)
{
    return value >= interval.first && value <= interval.last;
}

/*
 * Fails unless some dispatch has a value in the interval, so that a typing error does not pass
 * unnoticed.
 */
static wp_status check_exists(const struct wp_profile *profile, const struct property *property,
                              struct wp_span typed, struct wp_interval wanted, struct wp_error *err)
{
    struct wp_interval present = {UINT64_MAX, 0};
    for (size_t d = 0; d < profile->dispatches.count; d++) {
        uint64_t value = value_of(property, profile, d);
        if (contains(wanted, value))
            return WP_OK;
        if (value != UINT64_MAX)
            present =
                (struct wp_interval){WP_MIN(present.first, value), WP_MAX(present.last, value)};
    }
    if (present.first == UINT64_MAX)
        wp_error_set(err, "this profile records no %ss", property->noun);
    else if (present.first == present.last)
        wp_error_set(err, "the only %s is %" PRIu64, property->noun, present.first);
    else if (wanted.first > wanted.last)
        wp_error_set(err,
                     "no %s or host has that name; the %ss lie between %" PRIu64 " and %" PRIu64,
                     property->noun, property->noun, present.first, present.last);
    else
        wp_error_set(err, "the %ss lie between %" PRIu64 " and %" PRIu64 "%s", property->noun,
                     present.first, present.last,
                     contains(present, wanted.first) ? ", but no dispatch was recorded there" : "");
    wp_error_prefix(err, "%s %.*s selects nothing: ", property->option, WP_SPAN_BRIEF(typed));
    return WP_ERR_EMPTY;
}

static wp_status add_interval(struct wp_filter_state *state, const struct property *property,
                              struct wp_span typed, struct wp_error *err)
{
    struct wp_interval interval;
    if (!parse_interval(typed, &interval)) {
        if (property != &RANK)
            return wp_fail(err, WP_ERR_USAGE,
                           "%s takes numbers and ranges such as 3 or 2-5, not \"%.*s\"",
                           property->option, WP_SPAN_BRIEF(typed));
        size_t before = state->intervals.count;
        WP_TRY(add_ranks_named(state, typed, err));
        if (state->intervals.count > before)
            return WP_OK;
        interval = (struct wp_interval){1, 0};
    }
    WP_TRY(check_exists(state->profile, property, typed, interval, err));
    return WP_PUSH(&state->intervals, interval) ? WP_OK : wp_fail_memory(err);
}

static bool is_wanted(const struct wp_filter_state *state, uint64_t value)
{
    for (size_t i = 0; i < state->intervals.count; i++)
        if (contains(state->intervals.items[i], value))
            return true;
    return false;
}

static wp_status keep_numbers(struct wp_filter_state *state, const struct property *property,
                              const wp_strings *typed, struct wp_error *err)
{
    if (typed->count == 0)
        return WP_OK;
    state->intervals.count = 0;
    for (size_t i = 0; i < typed->count; i++) {
        struct wp_span rest = wp_span_of(typed->items[i]);
        for (struct wp_span word; wp_span_next_word(&rest, ",", &word);)
            WP_TRY(add_interval(state, property, word, err));
    }
    const struct wp_profile *profile = state->profile;
    for (size_t queue = 0; property->of_queue && queue < profile->queues.keys.count; queue++)
        state->is_queue_out[queue] |=
            !is_wanted(state, property->of_queue(wp_queue_at(profile, queue)));
    for (size_t r = 0; property == &RANK && r < profile->ranks.count; r++)
        state->is_rank_out[r] = !is_wanted(state, profile->ranks.items[r].number);
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++) {
        uint32_t dispatch = state->kept[i];
        if (property->of_queue ? !state->is_queue_out[profile->dispatches.queue[dispatch]]
                               : is_wanted(state, profile->dispatches.id[dispatch]))
            state->kept[kept++] = dispatch;
    }
    state->count = kept;
    return WP_OK;
}

/* Finds text in a label, although a narrow column drops spaces and cuts it with an ellipsis. */
static bool has_cut_text(const char *label, struct wp_span text)
{
    for (const char *at = label; text.size > 0; at++) {
        struct wp_span rest = text;
        const char *next = at;
        while (rest.size > 0 && !wp_span_starts_with(rest, "…")) {
            next += strspn(next, " ");
            if (rest.data[0] != ' ' && rest.data[0] != *next)
                break;
            next += rest.data[0] != ' ' ? 1 : 0;
            rest = (struct wp_span){rest.data + 1, rest.size - 1};
        }
        if (rest.size == 0 || wp_span_take_prefix(&rest, "…"))
            return has_cut_text(next, rest);
        if (*at == '\0')
            return false;
    }
    return true;
}

/*
 * Marks the kernels by their short labels. A label that the user copied from the screen need not be
 * part of the name.
 */
static wp_status mark_by_label(const struct wp_kernel_list *list, const char *text, bool *marks,
                               struct wp_error *err)
{
    const struct wp_intern *kernels = list->names;
    const char **labels = WP_NEW(list->arena, const char *, kernels->keys.count);
    if (!labels)
        return wp_fail_memory(err);
    WP_TRY(wp_kernel_labels(kernels->keys.items, kernels->keys.count, WP_NAME_LEVEL_AUTO, 0,
                            list->arena, labels, err));
    struct wp_suggestions close = {.typed = wp_span_of(text)};
    bool found = false;
    for (size_t k = 0; k < kernels->keys.count; k++) {
        if (has_cut_text(labels[k], wp_span_of(text)))
            found = marks[k] = true;
        wp_suggestions_offer(&close, (struct wp_span){labels[k], strcspn(labels[k], "<( ")});
    }
    if (found)
        return WP_OK;
    wp_error_set(err, "no kernel named \"%.200s\"", text);
    wp_suggestions_tell(&close, list->hint, err);
    return WP_ERR_EMPTY;
}

/* Marks the kernels of a quantisation such as Q5_K, whether they give it by number or by name. */
static wp_status mark_by_quantisation(const struct wp_kernel_list *list, const char *text,
                                      bool *marks, bool *found, struct wp_error *err)
{
    wp_ggml_types types = {0};
    WP_TRY(wp_ggml_types_load(&types, list->arena, err));
    const struct wp_ggml_type *type = wp_ggml_type_named(&types, wp_span_of(text));
    if (!type || type->block_values == 1)
        return WP_OK;
    struct wp_buffer spelt = {0};
    for (size_t k = 0; k < list->names->keys.count; k++) {
        wp_buffer_truncate(&spelt, 0);
        (void)wp_spell_ggml_types(&types, list->names->keys.items[k], &spelt);
        if (strcasestr(wp_buffer_text(&spelt), text))
            *found = marks[k] = true;
    }
    bool has_failed = spelt.failed;
    wp_buffer_free(&spelt);
    return has_failed ? wp_fail_memory(err) : WP_OK;
}

static wp_status mark_by_name(const struct wp_kernel_list *list, const char *text, bool *marks,
                              struct wp_error *err)
{
    size_t count = list->names->keys.count;
    uint64_t number;
    bool is_number = wp_parse_digits(wp_span_of(text), &number);
    if (is_number && number >= count)
        return wp_fail(err, WP_ERR_EMPTY, "-k %s selects nothing: the top list runs from 0 to %zu",
                       text, count - 1);

    /* A name pasted from a profiler's file may be mangled or decorated. */
    struct wp_buffer normalized = {0};
    wp_kernel_name_normalize(wp_span_of(text), &normalized);
    const char *pasted = wp_arena_take(list->arena, &normalized);
    WP_TRY(wp_arena_status(list->arena, err));
    bool found = false;
    for (size_t k = 0; k < count; k++) {
        const char *name = wp_intern_text(list->names, k);
        if (is_number ? list->numbers[k] == number
                      : strstr(name, text) || strcmp(name, pasted) == 0)
            found = marks[k] = true;
    }
    WP_TRY(mark_by_quantisation(list, text, marks, &found, err));
    return found ? WP_OK : mark_by_label(list, text, marks, err);
}

static wp_status compile(const char *text, struct wp_pattern *pattern, struct wp_error *err)
{
    wp_status status = wp_pattern_compile(text, pattern, err);
    if (status != WP_ERR_USAGE)
        return status;
    struct wp_error reason = *err;
    return wp_fail(err, WP_ERR_USAGE, "--kernel-regex \"%.200s\": %.200s; -k takes literal text",
                   text, reason.message);
}

wp_status wp_check_kernel_pattern(const char *pattern, struct wp_error *err)
{
    struct wp_pattern regex;
    WP_TRY(compile(pattern, &regex, err));
    wp_pattern_free(&regex);
    return WP_OK;
}

static wp_status mark_by_pattern(const struct wp_kernel_list *list, const char *pattern,
                                 bool *marks, struct wp_error *err)
{
    struct wp_pattern regex;
    WP_TRY(compile(pattern, &regex, err));
    bool found = false;
    wp_status status = WP_OK;
    for (size_t k = 0; status == WP_OK && k < list->names->keys.count; k++) {
        bool matches = false;
        status = wp_pattern_find(&regex, wp_intern_text(list->names, k), &matches, err);
        found |= matches;
        marks[k] |= matches;
    }
    wp_pattern_free(&regex);
    WP_TRY(status);
    return found
               ? WP_OK
               : wp_fail(err, WP_ERR_EMPTY, "no kernel matches \"%.200s\"%s", pattern, list->hint);
}

static wp_status mark_by_whole_name(const struct wp_kernel_list *list, const char *number,
                                    const char *name, bool *marks, struct wp_error *err)
{
    uint32_t kernel = wp_intern_find(list->names, wp_span_of(name));
    if (kernel == WP_NONE)
        return wp_fail(err, WP_ERR_EMPTY,
                       "no kernel named \"%.200s\", which is -k %s in the first profile", name,
                       number);
    marks[kernel] = true;
    return WP_OK;
}

wp_status wp_tie_kernel_numbers(const struct wp_profile *profile, struct wp_arena *arena,
                                struct wp_filter *filter, struct wp_error *err)
{
    if (filter->whole_names || filter->kernels.count == 0)
        return WP_OK;
    const char **names = WP_NEW(arena, const char *, filter->kernels.count);
    for (size_t i = 0; names && i < filter->kernels.count; i++) {
        uint64_t number;
        bool is_number = wp_parse_digits(wp_span_of(filter->kernels.items[i]), &number);
        for (size_t k = 0; is_number && k < profile->kernels.keys.count; k++)
            if (profile->kernel_order[k] == number)
                names[i] = wp_arena_text(arena, profile->kernels.keys.items[k]);
    }
    filter->whole_names = names;
    return wp_arena_status(arena, err);
}

wp_status wp_mark_kernels(const struct wp_kernel_list *list, const struct wp_filter *filter,
                          bool *marks, struct wp_error *err)
{
    for (size_t i = 0; i < filter->kernels.count; i++)
        if (filter->whole_names && filter->whole_names[i])
            WP_TRY(mark_by_whole_name(list, filter->kernels.items[i], filter->whole_names[i], marks,
                                      err));
        else
            WP_TRY(mark_by_name(list, filter->kernels.items[i], marks, err));
    for (size_t i = 0; i < filter->kernel_patterns.count; i++)
        WP_TRY(mark_by_pattern(list, filter->kernel_patterns.items[i], marks, err));
    return WP_OK;
}

static wp_status keep_kernels(struct wp_filter_state *state, const struct wp_filter *filter,
                              struct wp_error *err)
{
    if (filter->kernels.count + filter->kernel_patterns.count == 0)
        return WP_OK;
    bool *marks = WP_NEW(state->arena, bool, state->profile->kernels.keys.count);
    if (!marks)
        return wp_fail_memory(err);
    struct wp_kernel_list list = {&state->profile->kernels, state->profile->kernel_order,
                                  "; `waveprof kernels` lists them", state->arena};
    WP_TRY(wp_mark_kernels(&list, filter, marks, err));
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++)
        if (marks[wp_launch_config_of(state->profile, state->kept[i])->kernel])
            state->kept[kept++] = state->kept[i];
    state->count = kept;
    return WP_OK;
}

static wp_status apply_filters(struct wp_filter_state *state, const struct wp_filter *filter,
                               struct wp_error *err)
{
    const struct wp_profile *profile = state->profile;
    if (state->count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "the filters select nothing: %s has no kernels",
                       profile->path);
    state->kept = WP_NEW(state->arena, uint32_t, state->count);
    state->is_queue_out = WP_NEW(state->arena, bool, profile->queues.keys.count);
    state->is_rank_out = WP_NEW(state->arena, bool, profile->ranks.count);
    if (!state->kept || !state->is_queue_out || !state->is_rank_out)
        return wp_fail_memory(err);
    state->step = filter->step;
    state->count = 0;
    for (uint32_t d = 0; d < profile->dispatches.count; d++)
        if (!state->step || state->step->of_dispatch[d] == state->step->step)
            state->kept[state->count++] = d;
    WP_TRY(wp_filter_by_ranges(state, &filter->ranges, err));
    WP_TRY(wp_filter_by_times(state, &filter->times, err));
    WP_TRY(keep_kernels(state, filter, err));
    WP_TRY(keep_numbers(state, &DISPATCH_ID, &filter->dispatch_ids, err));
    WP_TRY(keep_numbers(state, &GPU, &filter->gpus, err));
    WP_TRY(keep_numbers(state, &STREAM, &filter->streams, err));
    WP_TRY(keep_numbers(state, &RANK, &filter->ranks, err));
    if (state->count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "no dispatch passes all of the filters at once");
    return WP_OK;
}

bool wp_filter_is_empty(const struct wp_filter *filter)
{
    return !filter->kernels.count && !filter->kernel_patterns.count &&
           !filter->dispatch_ids.count && !filter->gpus.count && !filter->streams.count &&
           !filter->ranks.count && !filter->ranges.count && !filter->times.count && !filter->step;
}

wp_status wp_select(const struct wp_profile *profile, const struct wp_filter *filter,
                    struct wp_arena *arena, struct wp_selection *selection, struct wp_error *err)
{
    struct wp_filter_state state = {
        .profile = profile, .arena = arena, .count = profile->dispatches.count};
    const struct wp_kept_events *events = NULL;
    state.names_kernels =
        filter->kernels.count + filter->kernel_patterns.count + filter->dispatch_ids.count > 0;
    state.names_queues = filter->gpus.count + filter->streams.count > 0;
    bool has_filters = !wp_filter_is_empty(filter);
    wp_status status = has_filters ? apply_filters(&state, filter, err) : WP_OK;
    if (has_filters && status == WP_OK)
        status = wp_filter_related_events(&state, &events, err);
    free(state.intervals.items);
    free(state.windows.items);
    bool has_all = state.count == profile->dispatches.count;
    *selection = (struct wp_selection){profile, has_all ? NULL : state.kept, state.count, events};
    return status;
}

void wp_filter_free(struct wp_filter *filter)
{
    const wp_strings *lists[] = {
        &filter->kernels, &filter->kernel_patterns, &filter->dispatch_ids, &filter->gpus,
        &filter->streams, &filter->ranks,           &filter->ranges,       &filter->times};
    for (size_t i = 0; i < WP_COUNT(lists); i++)
        free((void *)lists[i]->items);
    *filter = (struct wp_filter){0};
}
