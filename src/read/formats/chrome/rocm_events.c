#include "read/formats/chrome/rocm_events.h"

#include "read/formats/chrome/chrome_values.h"
#include "read/formats/common/dispatch_fields.h"
#include "read/formats/rocm/rocprofv1.h"
#include "read/formats/rocm/rpd.h"

/* The tracks of rocprof v1, which it writes as processes. */
enum {
    MARKER_TRACK,
    COPY_TRACK,
    HIP_TRACK,
    FIRST_GPU_TRACK = 6,
    FIRST_BARRIER_TRACK = 518
};

/* Makes up a correlation id for a call that has none in the file. */
static uint64_t own_correlation(struct wp_span name, const struct wp_event *call)
{
    return wp_hash(name) ^ wp_flow_target(call->thread, call->start_ns);
}

static void add_rocprof_kernel(struct wp_batch *batch, struct wp_span arguments)
{
    struct wp_named_dispatch dispatch;
    struct wp_json json = wp_json_over(arguments);
    wp_named_dispatch_start(&dispatch);
    wp_json_enter(&json, '{');
    for (struct wp_span key; wp_json_member(&json, &key);) {
        enum wp_table_field field = wp_field_named(key);
        struct wp_span value = wp_json_value(&json);
        value =
            field == WP_FIELD_KERNEL ? wp_json_text(value, &batch->scratch) : wp_json_bare(value);
        if (field != WP_FIELD_PID) /* which here can be the number of a track */
            wp_named_dispatch_set(&dispatch, batch, field, key, value);
    }
    wp_named_dispatch_add(&dispatch, batch);
}

/* The arguments of rocprof's slices repeat its database's row, which has the exact times. */
void wp_add_rocprof_slice(struct wp_chrome_events *events, const struct wp_span *slots)
{
    enum {
        END,
        GPU,
        QUEUE,
        CALL_ARGUMENTS,
        KERNEL,
        OWN_SLOTS
    };
    static const struct wp_json_field fields[] = {
        WP_JSON_FIELD("EndNs", END),         WP_JSON_FIELD("dev-id", GPU),
        WP_JSON_FIELD("queue-id", QUEUE),    WP_JSON_FIELD("args", CALL_ARGUMENTS),
        WP_JSON_FIELD("KernelName", KERNEL), {0}};
    struct wp_batch *batch = &events->batch;
    struct wp_span own[OWN_SLOTS] = {{0}};
    struct wp_json json = wp_json_over(slots[WP_SLOT_ARGUMENTS]);
    wp_json_pick(&json, fields, own);
    uint64_t track = wp_chrome_id(slots[WP_SLOT_PROCESS]);
    int64_t shown_ns = wp_chrome_ns(slots[WP_SLOT_TIME]);
    struct wp_event event = {.start_ns = wp_time_from(wp_chrome_uint(slots[WP_SLOT_BEGIN_NS])),
                             .end_ns = wp_time_from(wp_chrome_uint(own[END])),
                             .correlation = wp_flow_target(track, shown_ns),
                             .thread = wp_chrome_id(slots[WP_SLOT_THREAD]),
                             .gpu = wp_narrow(wp_chrome_uint(own[GPU])),
                             .stream = wp_narrow(wp_chrome_uint(own[QUEUE]))};
    if (events->clock_ns == 0 && event.start_ns != WP_NO_TIME && shown_ns >= 0)
        events->clock_ns = event.start_ns - shown_ns;
    struct wp_span name = wp_json_text(slots[WP_SLOT_NAME], &batch->scratch);
    if (own[KERNEL].size > 0) {
        add_rocprof_kernel(batch, slots[WP_SLOT_ARGUMENTS]);
    } else if (track == MARKER_TRACK) {
        wp_batch_scope(batch, name, WP_SCOPE_RANGE, &event);
    } else if (track == COPY_TRACK) {
        wp_batch_copy(batch, wp_copy_kind_of(name), WP_NO_BYTES, &event);
    } else if (track < FIRST_GPU_TRACK) {
        event.correlation = track == HIP_TRACK ? own_correlation(name, &event) : WP_NO_ID;
        wp_add_rocprofv1_call(batch, name, wp_json_bare(own[CALL_ARGUMENTS]), &event);
    } else if (track < FIRST_BARRIER_TRACK) {
        wp_batch_operation(batch, name, &WP_UNKNOWN_LAUNCH_CONFIG, &event);
    }
}

/* rocmProfileData writes the type of a GPU event as its description. */
void wp_add_rpd_slice(struct wp_batch *batch, const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_gpu_event(slots);
    event.process = wp_chrome_id(slots[WP_SLOT_PROCESS]);
    event.thread = wp_chrome_id(slots[WP_SLOT_THREAD]);
    struct wp_span type = wp_json_bare(slots[WP_SLOT_DESCRIPTION]);
    bool is_range = WP_IS(wp_json_bare(slots[WP_SLOT_NAME]), "UserMarker");
    struct wp_span name =
        wp_json_text(slots[is_range ? WP_SLOT_DESCRIPTION : WP_SLOT_NAME], &batch->scratch);
    if (WP_IS(type, "KernelExecution") || WP_IS(type, "Task") || wp_is_copy_operation(type)) {
        event.correlation = wp_flow_target(event.process, event.start_ns);
        wp_batch_operation(batch, name, &WP_UNKNOWN_LAUNCH_CONFIG, &event);
    } else if (is_range || WP_IS(type, "UserMarker")) {
        event = wp_chrome_scope(slots);
        wp_batch_scope(batch, name, WP_SCOPE_RANGE, &event);
    } else if (!wp_is_bookkeeping(type) && !wp_is_rpd_overhead(name)) {
        event.correlation = own_correlation(name, &event);
        wp_batch_call(batch, name, &event);
    }
}

void wp_add_chrome_flow(struct wp_chrome_events *events, const struct wp_span *slots, bool is_start)
{
    struct wp_span category = wp_json_bare(slots[WP_SLOT_CATEGORY]);
    if (!WP_IS(category, "DataFlow") && !WP_IS(category, "api_op"))
        return;
    struct wp_chrome_flow flow = {.time_ns = wp_chrome_ns(slots[WP_SLOT_TIME]),
                                  .id = wp_chrome_id(slots[WP_SLOT_ID]),
                                  .process = wp_chrome_id(slots[WP_SLOT_PROCESS]),
                                  .thread = wp_chrome_id(slots[WP_SLOT_THREAD]),
                                  .is_start = is_start};
    events->batch.failed |= flow.time_ns >= 0 && !WP_PUSH(&events->flows, flow);
}
