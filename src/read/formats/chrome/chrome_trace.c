/* Reads a Chrome trace as a whole: its devices, its events on all cores, and its flows. */
#include <stdlib.h>

#include "base/id_map.h"
#include "base/order.h"
#include "base/text/number.h"
#include "read/formats/chrome/chrome_event.h"
#include "read/formats/rocm/rocprofv1.h"

#include "base/json/records.h"
#include "read/sink/batch_flush.h"
#include "read/sink/sieve.h"

struct reader {
    struct wp_read_state *state;
    struct wp_chrome_events *workers;
    struct wp_chrome_events all; /* what the workers have found so far; its batch is not used */
    struct wp_chrome_fields fields;
    uint64_t last_agent;
    bool has_pytorch_keys;
};

static wp_status read_event(void *user_data, size_t worker, struct wp_json_stream *stream,
                            struct wp_error *err)
{
    return wp_chrome_read_event(&((struct reader *)user_data)->workers[worker], stream, err);
}

static void discard_events(void *user_data, size_t worker)
{
    struct wp_chrome_events *events = &((struct reader *)user_data)->workers[worker];
    wp_batch_empty(&events->batch);
    events->flows.count = events->edges.count = events->foreign = events->mended = 0;
    events->tools = 0;
    events->clock_ns = 0;
    events->is_nvidia = false;
}

static wp_status keep_events(void *user_data, size_t worker, struct wp_error *err)
{
    struct reader *reader = user_data;
    struct wp_chrome_events *events = &reader->workers[worker];
    struct wp_chrome_events *all = &reader->all;
    for (size_t i = 0; i < events->edges.count; i++)
        if (events->edges.items[i].scope != WP_NONE)
            events->edges.items[i].scope += (uint32_t)reader->state->profile->activity.scopes.count;
    WP_TRY(wp_flush_batch(reader->state, &events->batch, err));
    if (!WP_APPEND(&all->flows, &events->flows) || !WP_APPEND(&all->edges, &events->edges))
        return wp_fail_memory(err);
    all->tools |= events->tools;
    all->foreign += events->foreign;
    all->mended += events->mended;
    all->is_nvidia |= events->is_nvidia;
    all->clock_ns = all->clock_ns != 0 ? all->clock_ns : events->clock_ns;
    discard_events(reader, worker);
    return WP_OK;
}

static wp_status read_events(struct reader *reader, struct wp_json_stream *stream,
                             struct wp_error *err)
{
    struct wp_json_job job = {.user_data = reader,
                              .threads = reader->state->threads,
                              .read = read_event,
                              .keep = keep_events,
                              .discard = discard_events};
    return wp_stream_records(stream, &job, err);
}

static wp_status read_device(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    struct wp_read_state *state = ((struct reader *)user_data)->state;
    struct wp_agent agent = {0};
    WP_TRY(wp_stream_value(stream, &key, err));
    WP_TRY(wp_agent_from_json(&agent, key, &state->scratch, err));
    return wp_agents_add(&state->agents, &agent, err);
}

/* rocprof v1 adds what rocminfo prints, under keys such as Agent3.ComputeUnit. */
static wp_status read_other_datum(void *user_data, struct wp_json_stream *stream,
                                  struct wp_span key, struct wp_error *err)
{
    struct reader *reader = user_data;
    wp_agents *agents = &reader->state->agents;
    const char *dot = wp_span_take_prefix(&key, "Agent") ? memchr(key.data, '.', key.size) : NULL;
    uint64_t number;
    char name[40];
    if (!dot || !wp_parse_digits(wp_span_between(key.data, dot), &number))
        return wp_stream_skip(stream, err);
    size_t size = WP_MIN((size_t)(key.data + key.size - dot), sizeof name);
    memcpy(name, dot, size);
    WP_TRY(wp_stream_value(stream, &key, err));
    if (agents->count == 0 || number != reader->last_agent)
        WP_TRY(wp_agents_add(agents, &(struct wp_agent){0}, err));
    reader->last_agent = number;
    return wp_agent_set(&agents->items[agents->count - 1], (struct wp_span){name, size},
                        wp_json_bare(key), &reader->state->scratch, err);
}

static wp_status read_member(void *user_data, struct wp_json_stream *stream, struct wp_span key,
                             struct wp_error *err)
{
    struct reader *reader = user_data;
    reader->has_pytorch_keys |=
        wp_span_is(key, "schemaVersion") || wp_span_is(key, "deviceProperties");
    if (wp_span_is(key, "traceEvents"))
        return read_events(reader, stream, err);
    if (wp_span_is(key, "deviceProperties"))
        return wp_stream_each(stream, read_device, reader, err);
    if (wp_span_is(key, "otherData"))
        return wp_stream_each(stream, read_other_datum, reader, err);
    reader->all.is_nvidia |= wp_span_is(key, "cupti_version");
    if (!wp_span_is(key, "host_name"))
        return wp_stream_skip(stream, err);
    WP_TRY(wp_stream_value(stream, &key, err));
    return wp_read_state_fact(reader->state, "hostname", wp_json_bare(key), err);
}

static wp_status read_document(void *user_data, struct wp_json_stream *stream, struct wp_error *err)
{
    char first;
    WP_TRY(wp_stream_peek(stream, &first, err));
    return first == '[' ? read_events(user_data, stream, err)
                        : wp_stream_each(stream, read_member, user_data, err);
}

static bool causes_gpu_event(struct wp_span call)
{
    return wp_span_has(call, "Launch") || wp_span_has(call, "Memcpy") ||
           wp_span_has(call, "Memset");
}

/* Maps each flow to the call that it starts in, which is exact only to the microsecond. */
static wp_status map_flow_starts(const struct reader *reader, const struct wp_keyed *calls,
                                 const struct wp_keyed *flows, struct wp_id_map *call_of_flow,
                                 struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    const struct wp_activity *activity = &state->profile->activity;
    bool is_rocprof = reader->all.tools & WP_CHROME_ROCPROF;
    uint32_t *latest = WP_NEW(&state->scratch, uint32_t, activity->threads.keys.count);
    WP_TRY_ALLOC(latest, err);
    memset(latest, 0xff, activity->threads.keys.count * sizeof *latest);
    for (size_t f = 0, next = 0; f < reader->all.flows.count; f++) {
        const struct wp_chrome_flow *flow = &reader->all.flows.items[flows[f].index];
        int64_t time_ns = flow->time_ns + (is_rocprof ? reader->all.clock_ns : 1);
        for (; next < activity->calls.count && calls[next].key < time_ns; next++) {
            const struct wp_call *call = &activity->calls.items[calls[next].index];
            if (causes_gpu_event(activity->names.keys.items[call->name]))
                latest[call->thread] = calls[next].index;
        }
        struct wp_thread wanted = {is_rocprof ? 0 : flow->process, flow->thread, 0};
        uint32_t thread =
            flow->is_start ? wp_intern_find(&activity->threads, WP_BYTES_OF(wanted)) : WP_NONE;
        if (thread != WP_NONE && latest[thread] != WP_NONE)
            WP_TRY_ALLOC(wp_id_map_add(call_of_flow, flow->id, latest[thread]), err);
    }
    return WP_OK;
}

static void follow(const struct wp_read_state *state, const struct wp_id_map *call_of_target,
                   uint64_t *correlations, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t call = wp_id_map_find(call_of_target, correlations[i]);
        correlations[i] = call == WP_NONE ? WP_NO_ID : state->call_correlations.items[call];
    }
}

/* Gives each kernel and copy the correlation of the call that its flow comes from. */
static wp_status follow_flows(struct reader *reader, struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    const struct wp_activity *activity = &state->profile->activity;
    const wp_flows *all = &reader->all.flows;
    struct wp_id_map call_of_flow = {0};
    struct wp_id_map call_of_target = {0};
    struct wp_keyed *calls =
        wp_order_of(activity->calls.items, activity->calls.count, sizeof(struct wp_call));
    struct wp_keyed *flows = wp_order_of(all->items, all->count, sizeof *all->items);
    wp_status status = calls && flows ? map_flow_starts(reader, calls, flows, &call_of_flow, err)
                                      : wp_fail_memory(err);
    for (size_t f = 0; status == WP_OK && f < all->count; f++) {
        const struct wp_chrome_flow *flow = &all->items[f];
        uint32_t call = flow->is_start ? WP_NONE : wp_id_map_find(&call_of_flow, flow->id);
        if (call != WP_NONE &&
            !wp_id_map_add(&call_of_target, wp_flow_target(flow->process, flow->time_ns), call))
            status = wp_fail_memory(err);
    }
    follow(state, &call_of_target, state->open.records.correlation, state->open.records.count);
    follow(state, &call_of_target, state->copy_correlations.items, state->copy_correlations.count);
    free(calls);
    free(flows);
    wp_id_map_free(&call_of_flow);
    wp_id_map_free(&call_of_target);
    return status;
}

/* Gives scopes their ends. An end belongs to the latest beginning of its thread that has none. */
static wp_status pair_edges(struct reader *reader, struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    const struct wp_edge *edges = reader->all.edges.items;
    size_t count = reader->all.edges.count;
    if (count == 0)
        return WP_OK;
    /* These hold an edge's index plus one: the latest of each thread, and the one below each. */
    uint32_t *latest = WP_NEW(&state->scratch, uint32_t, count);
    uint32_t *below = WP_NEW(&state->scratch, uint32_t, count);
    struct wp_keyed *order = wp_order_of(edges, count, sizeof *edges);
    struct wp_intern threads = {0};
    bool is_sound = latest && below && order;
    for (size_t i = 0; is_sound && i < count; i++) {
        const struct wp_edge *edge = &edges[order[i].index];
        struct wp_thread key = {edge->process, edge->thread, 0};
        uint32_t thread = wp_intern_add(&threads, WP_BYTES_OF(key));
        is_sound = thread != WP_NONE;
        if (is_sound && edge->is_start) {
            below[order[i].index] = latest[thread];
            latest[thread] = order[i].index + 1;
        } else if (is_sound && latest[thread] > 0) {
            const struct wp_edge *start = &edges[latest[thread] - 1];
            if (start->scope != WP_NONE)
                state->profile->activity.scopes.items[start->scope].end_ns =
                    WP_MAX(edge->time_ns, start->time_ns + 1);
            latest[thread] = below[latest[thread] - 1];
        }
    }
    wp_intern_free(&threads);
    free(order);
    return is_sound ? WP_OK : wp_fail_memory(err);
}

static wp_status finish(struct reader *reader, const struct wp_file *file, struct wp_error *err)
{
    struct wp_read_state *state = reader->state;
    const struct wp_activity *activity = &state->profile->activity;
    unsigned tools = reader->all.tools;
    if (tools == 0 && reader->all.foreign > 0)
        return wp_fail(
            err, WP_ERR_FORMAT,
            "%s is a Chrome trace, but not one of PyTorch, rocprof v1 or rocmProfileData: "
            "its events do not say which of them are kernels",
            file->path);
    WP_TRY(pair_edges(reader, err));
    if (reader->all.mended > 0)
        WP_TRY(wp_profile_note(state->profile, err, WP_NOTE_DAMAGED,
                               "%s: the arguments of %zu event%s are no valid JSON; the whole "
                               "ones among them were read.",
                               file->name, reader->all.mended, reader->all.mended == 1 ? "" : "s"));
    state->profile->may_swap_sizes = tools & WP_CHROME_PYTORCH && !reader->all.is_nvidia;
    if (reader->all.is_nvidia)
        WP_TRY(wp_read_state_fact(state, "gpu_vendor", wp_span_of("NVIDIA"), err));
    if (tools & WP_CHROME_ROCPROF)
        state->format = "rocprof v1 JSON";
    else if (tools & WP_CHROME_PYTORCH) /* other tools have a category "kernel" too */
        state->format =
            reader->has_pytorch_keys || activity->calls.count > 0 || activity->scopes.count > 0
                ? "PyTorch trace"
                : NULL;
    else if (tools & WP_CHROME_RPD)
        state->format = "rocmProfileData JSON";
    if (tools & WP_CHROME_PYTORCH)
        return WP_OK;
    /* Flows tie kernels to their calls only now, which is too late to drop either. */
    if (state->sieve)
        return wp_fail_unsiftable(state, err);
    WP_TRY(follow_flows(reader, err));
    return wp_drop_bare_kernels(state, err);
}

static wp_status read_file(struct wp_read_state *state, struct wp_file *file, size_t part,
                           struct wp_error *err)
{
    struct reader reader = {.state = state,
                            .workers = calloc(state->threads, sizeof *reader.workers)};
    (void)part;
    if (!reader.workers)
        return wp_fail_memory(err);
    state->always_has_calls = true;
    wp_chrome_choose_fields(&reader.fields, state->options);
    for (size_t w = 0; w < state->threads; w++)
        reader.workers[w].fields = &reader.fields;
    wp_status status = wp_with_json(state, file, read_document, &reader, err);
    if (status == WP_OK)
        status = finish(&reader, file, err);
    for (size_t w = 0; w < state->threads; w++) {
        wp_batch_free(&reader.workers[w].batch);
        free(reader.workers[w].flows.items);
        free(reader.workers[w].edges.items);
    }
    free(reader.workers);
    free(reader.all.flows.items);
    free(reader.all.edges.items);
    return status;
}

/* Looks for the phase of an event, which is one letter. */
static bool has_phase(struct wp_span head)
{
    const char *end = head.data + head.size;
    for (const char *at = head.data; (at = memmem(at, (size_t)(end - at), "\"ph\"", 4)); at++) {
        struct wp_span rest = wp_span_trim(wp_span_between(at + 4, end));
        if (!wp_span_take_prefix(&rest, ":"))
            continue;
        rest = wp_span_trim(rest);
        if (rest.size >= 3 && rest.data[0] == '"' && rest.data[2] == '"')
            return true;
    }
    return false;
}

static bool is_chrome_trace(struct wp_span head)
{
    return wp_is_json(head) && (wp_span_has(head, "\"traceEvents\"") || has_phase(head) ||
                                wp_span_has(head, "\"deviceProperties\""));
}

/* Returns the number after the key `name` in PyTorch's distributedInfo, or WP_NONE. */
static uint32_t stated_number(struct wp_span head, const char *name)
{
    const char *about = memmem(head.data, head.size, "\"distributedInfo\"", 17);
    const char *key =
        about ? memmem(about, (size_t)(head.data + head.size - about), name, strlen(name)) : NULL;
    if (!key)
        return WP_NONE;
    key += strlen(name);
    key += strspn(key, ": \t\r\n");
    return wp_narrow(wp_json_uint((struct wp_span){key, strspn(key, "0123456789")}, WP_NONE));
}

/* Finds the rank in the first bytes. PyTorch states its rank near the top, so files can be grouped
 * before they are read. */
static void scan_head(struct wp_file *file, struct wp_span head)
{
    file->stated_rank = stated_number(head, "\"rank\"");
    file->stated_rank_count = stated_number(head, "\"world_size\"");
}

const struct wp_reader wp_chrome_trace_reader = {
    .name = "Chrome trace",
    .format_class = WP_CLASS_CHROME_JSON,
    .traits = WP_HAS_KERNELS,
    .probe = is_chrome_trace,
    .read = read_file,
    .scan_head = scan_head,
};
