#include "analysis/collectives/recorded.h"

#include <stdlib.h>

#include "analysis/costs/arguments.h"
#include "base/text/number.h"

enum {
    NEAR_SCOPES = 4, /* PyTorch puts a range and up to three operators around a collective */
    FAR_SCOPES = 64,
    MOST_COMMUNICATORS = 64
};

static const struct wp_collective_arguments UNKNOWN = {
    .bytes = NAN, .group = {.size = WP_NONE, .sender = WP_NONE, .receiver = WP_NONE}, .number = -1};

static const char *text_of(const struct wp_profile *profile, uint32_t set,
                           enum wp_attribute_key key)
{
    const struct wp_attribute *found = wp_attribute_find(&profile->attributes, set, key);
    return found ? wp_attribute_text(&profile->attributes, found) : NULL;
}

/* Returns -1 if the set lacks it. */
static int64_t number_of(const struct wp_profile *profile, uint32_t set, enum wp_attribute_key key)
{
    const struct wp_attribute *found = wp_attribute_find(&profile->attributes, set, key);
    return found ? WP_MAX(found->integer, -1) : -1;
}

static enum wp_collective_kind kind_of_name(struct wp_argument_finder *finder, uint32_t name)
{
    uint8_t *known = &finder->kinds_of_names[name];
    if (*known == 0)
        *known =
            (uint8_t)(1 + wp_collective_kind_of(finder->profile->activity.names.keys.items[name]));
    return (enum wp_collective_kind)(*known - 1);
}

static void take_pair(struct wp_group_facts *group, int64_t own, int64_t peer, bool is_sending)
{
    if (group->sender != WP_NONE || own < 0 || peer < 0 || own >= WP_NONE || peer >= WP_NONE)
        return;
    group->sender = (uint32_t)(is_sending ? own : peer);
    group->receiver = (uint32_t)(is_sending ? peer : own);
}

/* Fills in what is still unknown from the attributes of a kernel, an operator or a call. */
static void take_attributes(const struct wp_profile *profile, uint32_t set, uint32_t rank,
                            struct wp_collective_arguments *into)
{
    struct wp_group_facts *group = &into->group;
    const char *name = text_of(profile, set, WP_KEY_COLLECTIVE);
    const char *type = text_of(profile, set, WP_KEY_COLLECTIVE_DTYPE);
    int64_t size = number_of(profile, set, WP_KEY_COLLECTIVE_GROUP_SIZE);
    int64_t elements = WP_MAX(number_of(profile, set, WP_KEY_COLLECTIVE_IN_ELEMENTS),
                              number_of(profile, set, WP_KEY_COLLECTIVE_OUT_ELEMENTS));
    if (name && into->kind == WP_UNKNOWN_COLLECTIVE)
        into->kind = wp_collective_kind_of(wp_span_of(name));
    /* The end of a coalesced range and a barrier are recorded with no elements. */
    if (isnan(into->bytes) && type && elements > 0)
        into->bytes = (double)elements * wp_type_size(wp_type_named(wp_span_of(type)));
    if (!group->name) {
        group->name = text_of(profile, set, WP_KEY_COLLECTIVE_GROUP);
        group->role = text_of(profile, set, WP_KEY_COLLECTIVE_GROUP_ROLE);
    }
    const char *ranks = text_of(profile, set, WP_KEY_COLLECTIVE_GROUP_RANKS);
    if (!group->ranks && ranks && strpbrk(ranks, "0123456789"))
        group->ranks = ranks;
    if (group->size == WP_NONE && size > 0 && size < WP_NONE)
        group->size = (uint32_t)size;
    if (into->number < 0)
        into->number = number_of(profile, set, WP_KEY_COLLECTIVE_NUMBER);
    if (!name || into->kind != WP_SEND_RECV || group->sender != WP_NONE)
        return;
    bool is_sending = strstr(name, "send") != NULL;
    take_pair(group, rank, number_of(profile, set, WP_KEY_COLLECTIVE_PEER), is_sending);
    if (group->sender != WP_NONE)
        group->own_end = is_sending ? WP_OWN_SENDER : WP_OWN_RECEIVER;
}

/* Tells whether the input of a call is only one rank's piece of the whole. */
static bool is_piece_given(enum wp_collective_kind kind)
{
    return kind == WP_ALL_GATHER || kind == WP_GATHER;
}

static struct wp_tensor_sizes sizes_of(struct wp_argument_finder *finder, uint32_t set)
{
    struct wp_tensor_sizes *sizes = &finder->sizes[set];
    if (sizes->is_parsed)
        return *sizes;
    struct wp_buffer scratch = {0};
    struct wp_arguments inputs;
    bool has_shapes =
        wp_arguments_parse(&finder->profile->attributes, set, WP_TYPE_UNKNOWN, &scratch, &inputs);
    for (size_t i = 0; has_shapes && i < inputs.count && sizes->count < WP_COUNT(sizes->bytes); i++)
        if (wp_has_tensors(&inputs.items[i]))
            sizes->bytes[sizes->count++] = wp_argument_bytes(&inputs.items[i]);
    sizes->is_parsed = true;
    finder->arena->failed |= scratch.failed;
    wp_buffer_free(&scratch);
    return *sizes;
}

/*
 * Takes the size from an operator's shapes. Of two tensors the larger is the whole, and one of the
 * same size is the result or a residual. Further ones are weights, or buffers to work in.
 */
static void take_shapes(struct wp_argument_finder *finder, uint32_t set,
                        struct wp_collective_arguments *into)
{
    struct wp_tensor_sizes tensors = sizes_of(finder, set);
    const double *sizes = tensors.bytes;
    if (tensors.count == 0)
        return;
    bool has_two = tensors.count > 1 && !isnan(sizes[0] + sizes[1]) && into->kind != WP_ALL_REDUCE;
    into->bytes = has_two ? fmax(sizes[0], sizes[1]) : sizes[0];
    into->is_per_rank = is_piece_given(into->kind) && (!has_two || sizes[0] == sizes[1]);
}

/* Reads "nccl:send 0->1" and "nccl:recv 1<-0", whose ranks count within the group. */
static void take_named_pair(struct wp_span name, struct wp_group_facts *group)
{
    struct wp_span words[3];
    uint64_t own, peer;
    bool is_sending = wp_span_has(name, "->");
    for (size_t i = 0; i < WP_COUNT(words); i++)
        if (!wp_span_next_word(&name, " <->", &words[i]))
            return;
    if (wp_parse_digits(words[1], &own) && wp_parse_digits(words[2], &peer))
        take_pair(group, (int64_t)own, (int64_t)peer, is_sending);
}

/* A range of the user's may hold many collectives, whatever it is called. */
static bool may_be_one_collective(const struct wp_profile *profile, const struct wp_scope *scope)
{
    struct wp_span name = profile->activity.names.keys.items[scope->name];
    return wp_span_starts_with(name, "nccl:") ||
           (scope->kind == WP_SCOPE_OPERATOR && !wp_span_starts_with(name, "autograd::"));
}

bool wp_may_tell_of_collective(struct wp_span scope)
{
    /* Even without its arguments, this operator counts among the near scopes. */
    return wp_span_is(scope, "record_param_comms") ||
           wp_collective_kind_of(scope) != WP_UNKNOWN_COLLECTIVE;
}

static void take_scopes(struct wp_argument_finder *finder, uint32_t innermost, uint32_t rank,
                        struct wp_collective_arguments *into)
{
    const struct wp_profile *profile = finder->profile;
    const struct wp_scope *scopes = profile->activity.scopes.items;
    const struct wp_scope *named[NEAR_SCOPES];
    size_t count = 0;
    uint32_t at = innermost;
    for (size_t depth = 0; at != WP_NONE && depth < NEAR_SCOPES; depth++, at = scopes[at].outer) {
        const struct wp_scope *scope = &scopes[at];
        bool has_arguments = text_of(profile, scope->attributes, WP_KEY_COLLECTIVE) != NULL;
        if (has_arguments)
            take_attributes(profile, scope->attributes, rank, into);
        else if (may_be_one_collective(profile, scope) &&
                 kind_of_name(finder, scope->name) != WP_UNKNOWN_COLLECTIVE)
            named[count++] = scope;
        else
            continue;
        into->owner = depth == 0 ? 2 * (uint64_t)at + 1 : into->owner;
    }
    if (count > 0 && into->kind == WP_UNKNOWN_COLLECTIVE)
        into->kind = kind_of_name(finder, named[0]->name);
    bool is_stated = !isnan(into->bytes);
    for (size_t i = 0; i < count && kind_of_name(finder, named[i]->name) == into->kind; i++) {
        struct wp_span name = profile->activity.names.keys.items[named[i]->name];
        struct wp_collective_arguments shaped = {into->kind, .bytes = NAN};
        if (into->kind == WP_SEND_RECV)
            take_named_pair(name, &into->group);
        if (is_stated || into->kind == WP_BARRIER)
            continue;
        /* The range has only the input, and the operator around it may have the output too. */
        take_shapes(finder, named[i]->attributes, &shaped);
        if (!isnan(shaped.bytes) && !(shaped.bytes <= into->bytes)) {
            into->bytes = shaped.bytes;
            into->is_per_rank = shaped.is_per_rank;
        }
    }
}

static uint64_t step_around(const struct wp_profile *profile, uint32_t at)
{
    const struct wp_scope *scopes = profile->activity.scopes.items;
    for (size_t depth = 0; profile->markers && at != WP_NONE && depth < FAR_SCOPES; depth++) {
        /* Only PyTorch's own steps have numbers that all ranks share. */
        struct wp_span name = profile->activity.names.keys.items[scopes[at].name];
        if (profile->markers[scopes[at].name].role == WP_MARKS_LOOP)
            return wp_stable_hash(name);
        at = scopes[at].outer;
    }
    return 0;
}

static int by_place(const void *left, const void *right)
{
    const struct wp_rccl_call *a = left;
    const struct wp_rccl_call *b = right;
    int order = WP_ORDER(a->rank, b->rank);
    order = order ? order : WP_ORDER(a->call->thread, b->call->thread);
    order = order ? order : WP_ORDER(a->call->start_ns, b->call->start_ns);
    return order ? order : WP_ORDER(b->call->end_ns, a->call->end_ns);
}

static struct wp_collective_arguments arguments_of_call(struct wp_argument_finder *finder,
                                                        const struct wp_rccl_call *own)
{
    struct wp_collective_arguments found = UNKNOWN;
    found.kind = kind_of_name(finder, own->call->name);
    take_attributes(finder->profile, own->call->attributes, own->rank, &found);
    found.communicator = text_of(finder->profile, own->call->attributes, WP_KEY_COMMUNICATOR);
    found.is_per_rank = found.kind == WP_ALL_GATHER || found.kind == WP_REDUCE_SCATTER ||
                        wp_may_be_uneven(found.kind);
    return found;
}

/* The calls between ncclGroupStart and ncclGroupEnd, which are launched as one. */
struct call_group {
    size_t depth, calls;
    struct wp_collective_arguments sum;
    /* A thread that drives several GPUs calls once for each, with the communicator of each. */
    const char *communicators[MOST_COMMUNICATORS];
    size_t communicator_count;
};

static void add_to_group(struct call_group *group, struct wp_collective_arguments own)
{
    size_t known = 0;
    while (known < group->communicator_count && group->communicators[known] != own.communicator)
        known++;
    if (known == group->communicator_count && known < MOST_COMMUNICATORS)
        group->communicators[group->communicator_count++] = own.communicator;
    if (group->calls++ == 0) {
        group->sum = own;
        return;
    }
    group->sum.kind = group->sum.kind == own.kind ? own.kind : WP_UNKNOWN_COLLECTIVE;
    /* What goes out and what comes in take different links, so their sum would say nothing. */
    bool adds_up = group->sum.kind != WP_UNKNOWN_COLLECTIVE && own.kind != WP_SEND_RECV;
    group->sum.bytes = adds_up ? group->sum.bytes + own.bytes : NAN;
}

/* Takes the next call of a thread. Returns whether it launches a collective. */
static bool take_rccl_call(struct wp_argument_finder *finder, struct call_group *group,
                           struct wp_rccl_call *own)
{
    const char *name = wp_intern_text(&finder->profile->activity.names, own->call->name);
    if (strcmp(name, "ncclGroupStart") == 0) {
        if (group->depth++ == 0)
            group->calls = group->communicator_count = 0;
        return false;
    }
    if (strcmp(name, "ncclGroupEnd") == 0) {
        if (group->depth == 0 || --group->depth > 0 || group->calls == 0)
            return false;
        own->arguments = group->sum;
        own->arguments.bytes /= (double)group->communicator_count;
        if (group->communicator_count > 1)
            own->arguments.communicator = NULL;
        return true;
    }
    own->arguments = arguments_of_call(finder, own);
    if (group->depth > 0)
        add_to_group(group, own->arguments);
    return group->depth == 0;
}

static wp_status find_rccl_calls(struct wp_argument_finder *finder, struct wp_arena *arena,
                                 struct wp_error *err)
{
    const struct wp_activity *activity = &finder->profile->activity;
    for (size_t i = 0; i < activity->calls.count; i++) {
        const struct wp_call *call = &activity->calls.items[i];
        const char *name =
            call->kind == WP_CALL_LIBRARY ? wp_intern_text(&activity->names, call->name) : "";
        if (!wp_starts_with(name, "nccl") ||
            (kind_of_name(finder, call->name) == WP_UNKNOWN_COLLECTIVE &&
             strcmp(name, "ncclGroupStart") != 0 && strcmp(name, "ncclGroupEnd") != 0))
            continue;
        struct wp_rccl_call own = {call, wp_rank_of_thread(activity, call->thread), UNKNOWN};
        WP_TRY_ALLOC(WP_ARENA_PUSH(arena, &finder->rccl_calls, own), err);
    }
    struct wp_rccl_call *calls = finder->rccl_calls.items;
    wp_sort(calls, finder->rccl_calls.count, sizeof *calls, by_place);
    struct call_group group = {0};
    const struct wp_call *last = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < finder->rccl_calls.count; i++) {
        const struct wp_call *call = calls[i].call;
        /* RCCL builds some collectives from others, and those calls are traced too. */
        if (last && last->thread == call->thread && call->start_ns < last->end_ns)
            continue;
        group.depth = last && last->thread == call->thread ? group.depth : 0;
        last = call;
        if (take_rccl_call(finder, &group, &calls[i]))
            calls[kept++] = calls[i];
    }
    finder->rccl_calls.count = kept;
    return WP_OK;
}

wp_status wp_argument_finder(const struct wp_profile *profile, struct wp_arena *arena,
                             struct wp_argument_finder *finder, struct wp_error *err)
{
    *finder = (struct wp_argument_finder){
        profile, arena,
        .sizes =
            WP_NEW(arena, struct wp_tensor_sizes, wp_attribute_set_limit(&profile->attributes)),
        .kinds_of_names = WP_NEW(arena, uint8_t, profile->activity.names.keys.count),
        .kinds_of_kernels = WP_NEW(arena, uint8_t, profile->kernels.keys.count)};
    WP_TRY_ALLOC(finder->sizes && finder->kinds_of_names && finder->kinds_of_kernels, err);
    return find_rccl_calls(finder, arena, err);
}

/* Counts the calls of RCCL that are not after this one in their order. */
static size_t count_up_to(const struct wp_argument_finder *finder, const struct wp_call *call,
                          uint32_t rank)
{
    const struct wp_rccl_call wanted = {call, rank, UNKNOWN};
    size_t low = 0;
    size_t high = finder->rccl_calls.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool is_after = by_place(&finder->rccl_calls.items[middle], &wanted) > 0;
        high = is_after ? middle : high;
        low = is_after ? low : middle + 1;
    }
    return low;
}

size_t wp_first_rccl_call(const struct wp_argument_finder *finder, uint32_t rank)
{
    return count_up_to(finder, &(struct wp_call){.start_ns = WP_NO_TIME}, rank);
}

static void take_rccl_call_around(const struct wp_argument_finder *finder,
                                  const struct wp_call *launch, uint32_t rank,
                                  struct wp_collective_arguments *into)
{
    size_t count = count_up_to(finder, launch, rank);
    const struct wp_rccl_call *around = count > 0 ? &finder->rccl_calls.items[count - 1] : NULL;
    if (!around || around->call->thread != launch->thread || around->call->end_ns < launch->end_ns)
        return;
    *into = around->arguments;
    into->owner = 2 * (uint64_t)count;
}

/* The custom all-reduces of vLLM and SGLang have the size of the group among their templates. */
static uint32_t size_in_name(const char *kernel)
{
    const char *function = strstr(kernel, "cross_device_reduce_");
    const char *comma = function ? strchr(function, ',') : NULL;
    long size = comma && comma < strchrnul(function, '>') ? strtol(comma + 1, NULL, 10) : 0;
    return size > 1 && size <= 16 ? (uint32_t)size : WP_NONE;
}

struct wp_collective_arguments wp_collective_of(struct wp_argument_finder *finder, size_t dispatch)
{
    const struct wp_profile *profile = finder->profile;
    const struct wp_dispatches *all = &profile->dispatches;
    uint32_t rank = wp_queue_of(profile, dispatch)->rank;
    uint32_t kernel = wp_launch_config_of(profile, dispatch)->kernel;
    struct wp_span name = profile->kernels.keys.items[kernel];
    const struct wp_call *launch = all->call && all->call[dispatch] != WP_NONE
                                       ? &profile->activity.calls.items[all->call[dispatch]]
                                       : NULL;
    struct wp_collective_arguments found = UNKNOWN;
    if (launch)
        take_rccl_call_around(finder, launch, rank, &found);
    if (all->attributes && all->attributes[dispatch] != WP_NO_ATTRIBUTES)
        take_attributes(profile, all->attributes[dispatch], rank, &found);
    uint32_t scope = all->scope ? all->scope[dispatch] : WP_NONE;
    take_scopes(finder, scope, rank, &found);
    /* All replays of a graph share the operators of its capture, and the numbers they had then. */
    if (launch && launch->kind == WP_CALL_GRAPH_LAUNCH) {
        found.owner = 0;
        found.number = -1;
    }
    found.step = step_around(profile, scope);
    /* The name comes last: NCCL runs any collective in a kernel that is named for another. */
    uint8_t *known = &finder->kinds_of_kernels[kernel];
    if (*known == 0)
        *known = (uint8_t)(1 + wp_collective_kind_of(name));
    if (found.kind == WP_UNKNOWN_COLLECTIVE)
        found.kind = (enum wp_collective_kind)(*known - 1);
    if (found.group.size == WP_NONE)
        found.group.size = size_in_name(name.data);
    /* Sends and receives are numbered by each rank for itself. */
    found.number = found.kind == WP_SEND_RECV ? -1 : found.number;
    return found;
}
