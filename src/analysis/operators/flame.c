#include "analysis/operators/flame.h"

#include <math.h>

#include "base/id_map.h"

enum {
    BY_MODULE,
    BY_LINE
};

struct place {
    enum wp_flame_kind kind;
    uint32_t parent, subject, depth;
    double gpu_ns, launches, own_ns;
};

/* A subject is a function, a kernel, or the number of a name. */
struct builder {
    const struct wp_operators *operators;
    const struct wp_host *host;
    struct wp_arena scratch;
    struct wp_id_map known[WP_FLAME_SMALLER]; /* for each kind, from a parent and a subject */
    struct wp_intern names;
    WP_ARRAY(struct place) places; /* the two roots come first */
    uint32_t *of_module, *of_frame, *name_of_row;
    double *function_ns;
    bool has_origins, is_too_deep;
};

/* Once the scratch arena has failed, this gives the parent. */
static uint32_t place_in(struct builder *builder, uint32_t parent, enum wp_flame_kind kind,
                         uint32_t subject)
{
    uint64_t key = (uint64_t)parent << 32 | subject;
    uint32_t place = wp_id_map_find(&builder->known[kind], key);
    if (place != WP_NONE)
        return builder->scratch.failed ? parent : place;
    place = (uint32_t)builder->places.count;
    struct place fresh = {kind, parent, subject, .depth = builder->places.items[parent].depth + 1};
    builder->scratch.failed |= !wp_id_map_add(&builder->known[kind], key, place) ||
                               !WP_ARENA_PUSH(&builder->scratch, &builder->places, fresh);
    return builder->scratch.failed ? parent : place;
}

static uint32_t nested_in(struct builder *builder, uint32_t parent, enum wp_flame_kind kind,
                          uint32_t subject)
{
    const struct place *outer = &builder->places.items[parent];
    builder->is_too_deep |= outer->depth >= WP_FLAME_DEPTH;
    return place_in(builder, outer->depth < WP_FLAME_DEPTH ? parent : outer->parent, kind, subject);
}

static uint32_t number_of_name(struct builder *builder, const char *name)
{
    uint32_t number = wp_intern_add(&builder->names, wp_span_of(name ? name : ""));
    builder->scratch.failed |= number == WP_NONE;
    return number;
}

static void place_code(struct builder *builder)
{
    const struct wp_host *host = builder->host;
    for (uint32_t m = 0; m < host->modules.count; m++) {
        uint32_t outer = host->modules.items[m].outer;
        builder->of_module[m] = nested_in(
            builder, outer == WP_NONE ? BY_MODULE : builder->of_module[outer], WP_FLAME_MODULE,
            number_of_name(builder, wp_module_class(host, m, &builder->scratch)));
    }
    for (size_t i = 0; i < host->frames.count; i++) {
        uint32_t frame = host->frames.order[i];
        uint32_t outer = host->frames.outer[frame];
        uint32_t function = host->profile->activity.frames.items[frame].name;
        uint32_t caller = outer == WP_NONE ? BY_LINE : builder->of_frame[outer];
        builder->of_frame[frame] = host->functions.items[function].is_users
                                       ? nested_in(builder, caller, WP_FLAME_FUNCTION, function)
                                       : caller;
    }
    for (size_t r = 0; r < builder->operators->count; r++)
        builder->name_of_row[r] = number_of_name(builder, builder->operators->rows[r].name);
}

/* Returns the place of the user's innermost function at a moment, if it is the one wanted. */
static uint32_t running(const struct builder *builder, uint32_t thread, int64_t time_ns,
                        uint32_t function)
{
    uint32_t frame = wp_nesting_at(&builder->host->frames, thread, time_ns).event;
    uint32_t place = frame == WP_NONE ? BY_LINE : builder->of_frame[frame];
    return place != BY_LINE && builder->places.items[place].subject == function ? place : WP_NONE;
}

/* A function that was not running at the launch has no known callers. */
static uint32_t place_of_line(struct builder *builder, const struct wp_gpu_work *work,
                              uint32_t function)
{
    const struct wp_activity *activity = &builder->host->profile->activity;
    uint32_t place = WP_NONE;
    if (function == WP_NONE)
        return place_in(builder, BY_LINE, WP_FLAME_UNKNOWN, number_of_name(builder, "(no line)"));
    if (work->call != WP_NONE) {
        const struct wp_call *call = &activity->calls.items[work->call];
        place = running(builder, call->thread, call->start_ns + (call->end_ns - call->start_ns) / 2,
                        function);
    }
    if (place == WP_NONE && work->scope != WP_NONE) {
        const struct wp_scope *scope = &activity->scopes.items[work->scope];
        place = running(builder, scope->thread, scope->start_ns, function);
    }
    if (place != WP_NONE)
        return place;
    bool is_backward =
        work->scope != WP_NONE && builder->host->backward_scopes[work->scope] != WP_NONE;
    place = is_backward ? place_in(builder, BY_LINE, WP_FLAME_BACKWARD,
                                   number_of_name(builder, "(backward pass)"))
                        : BY_LINE;
    return place_in(builder, place, WP_FLAME_FUNCTION, function);
}

static void add_below(struct builder *builder, uint32_t place, const struct wp_gpu_work *work,
                      uint32_t row)
{
    if (builder->operators->rows[row].scope != WP_NONE)
        place = place_in(builder, place, WP_FLAME_OPERATOR, builder->name_of_row[row]);
    place = work->dispatch != WP_NONE
                ? place_in(builder, place, WP_FLAME_KERNEL, work->kernel)
                : place_in(builder, place, WP_FLAME_COPY,
                           number_of_name(builder, wp_copy_work_name(work->copy_kind)));
    builder->places.items[place].gpu_ns += work->time_ns;
    builder->places.items[place].launches += work->launches;
}

static void add_work(struct builder *builder, struct wp_gpu_work work, uint32_t row)
{
    if (!(work.time_ns > 0))
        return;
    struct wp_code_origin origin = work.dispatch != WP_NONE
                                       ? wp_origin_of_dispatch(builder->host, work.dispatch)
                                       : wp_origin_of_call(builder->host, work.call);
    builder->has_origins |= origin.module != WP_NONE || origin.function != WP_NONE;
    if (origin.function != WP_NONE)
        builder->function_ns[origin.function] += work.time_ns;
    add_below(builder, place_of_line(builder, &work, origin.function), &work, row);
    if (builder->host->modules.count == 0)
        return;
    uint32_t place = origin.module != WP_NONE ? builder->of_module[origin.module]
                                              : place_in(builder, BY_MODULE, WP_FLAME_UNKNOWN,
                                                         number_of_name(builder, "(no module)"));
    builder->places.items[place].own_ns += work.time_ns;
    if (origin.function != WP_NONE)
        place = place_in(builder, place, WP_FLAME_FUNCTION, origin.function);
    add_below(builder, place, &work, row);
}

static void add_up(struct builder *builder)
{
    const struct wp_operators *operators = builder->operators;
    const struct wp_selection *selection = operators->selection;
    const struct wp_profile *profile = selection->profile;
    for (size_t i = 0; i < selection->count; i++) {
        size_t at = wp_selected(selection, i);
        add_work(builder, wp_work_of_dispatch(profile, at), wp_row_of_dispatch(operators, at));
    }
    for (size_t c = 0; c < profile->activity.copies.count; c++)
        if (wp_counts_copy(selection, c))
            add_work(builder, wp_work_of_copy(profile, c), wp_row_of_copy(operators, c));
    struct place *places = builder->places.items;
    for (size_t p = builder->places.count - 1; p > BY_LINE; p--) {
        places[places[p].parent].gpu_ns += places[p].gpu_ns;
        places[places[p].parent].launches += places[p].launches;
    }
}

static struct wp_flame_node node_of(const struct builder *builder, const struct place *place,
                                    uint32_t parent, struct wp_arena *arena)
{
    struct wp_flame_node node = {place->kind,
                                 parent,
                                 .kernel = WP_NONE,
                                 .gpu_ns = place->gpu_ns,
                                 .launches = place->launches,
                                 .own_ns = place->kind == WP_FLAME_MODULE ? place->own_ns : NAN};
    if (place->kind == WP_FLAME_FUNCTION) {
        node.name = wp_function_label(builder->host, place->subject, arena);
        node.function = wp_function_at(builder->host, place->subject);
        node.own_ns = builder->function_ns[place->subject];
    } else if (place->kind == WP_FLAME_KERNEL) {
        node.kernel = place->subject;
    } else if (parent != WP_NONE) {
        node.name = wp_arena_text(arena, builder->names.keys.items[place->subject]);
    }
    return node;
}

/* No frame is wider than its parent, and the sort is stable, so each follows its parent. */
static void keep_widest(struct builder *builder, struct wp_arena *arena, struct wp_flame *flame)
{
    size_t count = builder->places.count;
    const struct place *places = builder->places.items;
    struct wp_keyed *order = WP_NEW(&builder->scratch, struct wp_keyed, count);
    uint32_t *numbers = WP_NEW(&builder->scratch, uint32_t, count);
    uint32_t *smaller = WP_NEW(&builder->scratch, uint32_t, WP_FLAME_FRAMES);
    flame->nodes = WP_NEW(arena, struct wp_flame_node, 2 * WP_MIN(count, WP_FLAME_FRAMES));
    if (!order || !numbers || !smaller || !flame->nodes)
        return;
    for (uint32_t p = 0; p < count; p++)
        order[p] =
            (struct wp_keyed){-(int64_t)ceil(fmin(places[p].gpu_ns, (double)WP_LATEST_NS)), p};
    builder->scratch.failed |= !wp_sort_keyed(order, count);
    for (size_t i = 0; i < count && order[i].key < 0 && !builder->scratch.failed; i++) {
        const struct place *place = &places[order[i].index];
        uint32_t parent = place->parent == WP_NONE ? WP_NONE : numbers[place->parent];
        numbers[order[i].index] = i < WP_FLAME_FRAMES ? (uint32_t)i : WP_NONE;
        if (i < WP_FLAME_FRAMES) {
            flame->nodes[flame->count++] = node_of(builder, place, parent, arena);
        } else if (parent != WP_NONE) {
            if (smaller[parent] == 0) {
                smaller[parent] = (uint32_t)flame->count;
                flame->nodes[flame->count++] = (struct wp_flame_node){
                    WP_FLAME_SMALLER, parent, .kernel = WP_NONE, .own_ns = NAN};
            }
            flame->nodes[smaller[parent]].merged++;
            flame->nodes[smaller[parent]].gpu_ns += place->gpu_ns;
            flame->nodes[smaller[parent]].launches += place->launches;
        }
    }
}

wp_status wp_flame_of(const struct wp_operators *operators, const struct wp_host *host,
                      struct wp_arena *arena, struct wp_flame *flame, struct wp_error *err)
{
    *flame = (struct wp_flame){0};
    if (!host->has_stacks)
        return WP_OK;
    struct builder builder = {operators, .host = host};
    struct wp_arena *scratch = &builder.scratch;
    builder.of_module = WP_NEW(scratch, uint32_t, host->modules.count);
    builder.of_frame = WP_NEW(scratch, uint32_t, host->profile->activity.frames.count);
    builder.name_of_row = WP_NEW(scratch, uint32_t, operators->count);
    builder.function_ns = WP_NEW(scratch, double, host->functions.count);
    for (enum wp_flame_kind kind = WP_FLAME_ALL_MODULES; kind <= WP_FLAME_ALL_LINES; kind++)
        scratch->failed |=
            !WP_ARENA_PUSH(scratch, &builder.places, (struct place){kind, .parent = WP_NONE});
    if (!scratch->failed) {
        place_code(&builder);
        add_up(&builder);
    }
    if (!scratch->failed && builder.has_origins)
        keep_widest(&builder, arena, flame);
    flame->is_too_deep = builder.is_too_deep;
    arena->failed |= scratch->failed;
    for (size_t kind = 0; kind < WP_COUNT(builder.known); kind++)
        wp_id_map_free(&builder.known[kind]);
    wp_intern_free(&builder.names);
    wp_arena_free(scratch);
    return wp_arena_status(arena, err);
}

static bool is_call_of(const struct wp_flame *flame, uint32_t node, const char *file, uint32_t line)
{
    const struct wp_function *function = flame->nodes[node].function;
    if (!function || !function->file || function->line != line ||
        !wp_text_equal(function->file, file))
        return false;
    while (flame->nodes[node].parent != WP_NONE)
        node = flame->nodes[node].parent;
    return flame->nodes[node].kind == WP_FLAME_ALL_LINES;
}

uint32_t wp_flame_node_at(const struct wp_flame *flame, const char *file, uint32_t line,
                          const char *operator_name)
{
    uint32_t widest = WP_NONE;
    for (uint32_t n = 0; file && n < flame->count; n++) {
        const struct wp_flame_node *node = &flame->nodes[n];
        if (node->kind == WP_FLAME_OPERATOR && operator_name &&
            wp_text_equal(node->name, operator_name) && is_call_of(flame, node->parent, file, line))
            return n;
        if (widest == WP_NONE && is_call_of(flame, n, file, line))
            widest = n;
    }
    return widest;
}
