#include "read/sink/batch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/counters/counter_name.h"
#include "read/sink/operator_marks.h"

enum {
    MAX_OPERATION_NAME = 32
};

wp_status wp_sites_add(struct wp_sites *sites, struct wp_span kernel, struct wp_site site,
                       uint32_t *number, struct wp_error *err)
{
    site.config.kernel = wp_intern_add(&sites->kernels, kernel);
    WP_TRY_ALLOC(site.config.kernel != WP_NONE, err);
    *number = wp_intern_add(&sites->sites, WP_BYTES_OF(site));
    WP_TRY_ALLOC(*number != WP_NONE, err);
    return WP_OK;
}

void wp_sites_free(struct wp_sites *sites)
{
    wp_intern_free(&sites->kernels);
    wp_intern_free(&sites->sites);
    wp_process_table_free(&sites->processes);
    free(sites->process_numbers.items);
    free(sites->kernel_numbers.items);
    free(sites->numbers.items);
}

static bool is_timed(const struct wp_event *event)
{
    return event->start_ns != WP_NO_TIME && event->end_ns >= event->start_ns &&
           event->end_ns < WP_LATEST_NS &&
           wp_is_usable_time(event->start_ns, (double)(event->end_ns - event->start_ns) + 1);
}

static bool check_time(struct wp_batch *batch, const struct wp_event *event)
{
    bool has_time = is_timed(event);
    batch->untimed += has_time ? 0 : 1;
    return has_time;
}

static bool check_name(struct wp_batch *batch, struct wp_span name)
{
    batch->has_long_name |= name.size > WP_MAX_KERNEL_NAME;
    return !batch->has_long_name;
}

void wp_batch_attribute_integer(struct wp_batch *batch, enum wp_attribute_key key, int64_t value)
{
    char text[24];
    if (batch->attributes.unwanted & WP_REQUEST(key))
        return;
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    wp_batch_attribute(batch, key, wp_span_of(text));
}

/* Returns the set of the attributes given so far, and forgets them. Every function that adds an
 * event calls this first, even if it then leaves the event out. */
static uint32_t take_attributes(struct wp_batch *batch)
{
    return batch->attributes.pending.size > 0 ? wp_batch_attributes_take(&batch->attributes)
                                              : WP_NO_ATTRIBUTES;
}

uint32_t wp_batch_process(struct wp_batch *batch, struct wp_process_tag tag)
{
    if (batch->last_process != WP_UNKNOWN_PROCESS) {
        const struct wp_process_tag *last =
            wp_process_at(&batch->sites.processes, batch->last_process);
        if (last->id == tag.id && last->rank == tag.rank && wp_span_equal(last->label, tag.label))
            return batch->last_process;
    }
    uint32_t index = wp_process_table_add(&batch->sites.processes, tag);
    batch->failed |= index == WP_NONE;
    batch->last_process = index == WP_NONE ? WP_UNKNOWN_PROCESS : index;
    return batch->last_process;
}

_Static_assert(sizeof(struct wp_site) == 80, "is_at_site must compare a new member too");

/* Compares member by member, as they were just written. Wider loads would have to wait for them. */
static bool is_at_site(const struct wp_site *site, uint32_t kernel,
                       const struct wp_launch_config *launch, const struct wp_event *event)
{
    const struct wp_launch_config *own = &site->config;
    for (size_t i = 0; i < 2; i++)
        if (own->dimensions.grid[i] != launch->dimensions.grid[i] ||
            own->dimensions.workgroup[i] != launch->dimensions.workgroup[i])
            return false;
    return own->kernel == kernel && own->grid == launch->grid &&
           own->workgroup == launch->workgroup && own->lds_bytes == launch->lds_bytes &&
           own->scratch_bytes == launch->scratch_bytes && own->vgprs == launch->vgprs &&
           own->agprs == launch->agprs && own->sgprs == launch->sgprs &&
           own->wave_size == launch->wave_size && own->kernel_id == launch->kernel_id &&
           site->gpu == event->gpu && site->stream == event->stream &&
           site->process == event->process_index;
}

uint32_t wp_batch_site(struct wp_batch *batch, struct wp_span name,
                       const struct wp_launch_config *launch, const struct wp_event *event)
{
    if (!check_name(batch, name))
        return 0;
    uint32_t kernel = wp_intern_add(&batch->sites.kernels, name);
    uint64_t mixed =
        ((launch->grid << 20) + ((uint64_t)event->stream << 12) + kernel) * 0x9e3779b97f4a7c15U;
    uint16_t *recent = &batch->recent_sites[mixed >> (64 - WP_RECENT_SITE_BITS)];
    if (*recent < batch->sites.sites.keys.count &&
        is_at_site(wp_intern_object(&batch->sites.sites, *recent), kernel, launch, event))
        return *recent;
    struct wp_site site = {*launch, event->gpu, event->stream, event->process_index};
    site.config.kernel = kernel;
    uint32_t number = wp_intern_add(&batch->sites.sites, WP_BYTES_OF(site));
    batch->failed |= kernel == WP_NONE || number == WP_NONE;
    *recent = (uint16_t)number;
    return batch->failed ? 0 : number;
}

void wp_batch_kernel_at(struct wp_batch *batch, uint32_t site, uint64_t id,
                        const struct wp_event *event)
{
    struct wp_kernel_attributes attributes = {(uint32_t)batch->records.count,
                                              take_attributes(batch)};
    if (batch->has_long_name)
        return;
    bool has_time = is_timed(event) && event->end_ns > event->start_ns;
    struct wp_record record = {.id = id,
                               .correlation = event->correlation,
                               .start_ns = has_time ? event->start_ns : WP_NO_TIME,
                               .duration_ns =
                                   has_time ? (double)(event->end_ns - event->start_ns) : NAN,
                               .site = site};
    batch->failed |= !WP_PUSH(&batch->records, record);
    if (attributes.set != WP_NO_ATTRIBUTES)
        batch->failed |= !WP_PUSH(&batch->kernel_attributes, attributes);
}

void wp_batch_counter(struct wp_batch *batch, struct wp_span name, double value)
{
    name.size = WP_MIN(name.size, WP_MAX_COUNTER_NAME);
    struct wp_batch_value added = {value, (uint32_t)batch->records.count,
                                   wp_intern_add(&batch->counter_names, name)};
    batch->failed |= added.name == WP_NONE || !WP_PUSH(&batch->values, added);
}

static uint32_t thread_of(struct wp_batch *batch, const struct wp_event *event)
{
    if (batch->threads.keys.count == 0 || batch->last_thread.process != event->process ||
        batch->last_thread.thread != event->thread ||
        batch->last_thread.rank != event->process_index) {
        /* Until ranks are settled, a thread has the index of its process in their place. */
        batch->last_thread =
            (struct wp_thread){event->process, event->thread, event->process_index};
        batch->last_thread_id = wp_intern_add(&batch->threads, WP_BYTES_OF(batch->last_thread));
    }
    return batch->last_thread_id;
}

void wp_batch_call(struct wp_batch *batch, struct wp_span name, const struct wp_event *event)
{
    wp_batch_call_of_kind(batch, name, WP_CALL_OTHER, event);
}

void wp_batch_call_of_kind(struct wp_batch *batch, struct wp_span name, enum wp_call_kind kind,
                           const struct wp_event *event)
{
    uint32_t attributes = take_attributes(batch);
    if (!check_time(batch, event) || !check_name(batch, name))
        return;
    uint32_t number = wp_intern_add(&batch->names, name);
    uint32_t thread = thread_of(batch, event);
    batch->failed |= number == WP_NONE || thread == WP_NONE ||
                     !WP_PUSH(&batch->calls, (struct wp_call){.start_ns = event->start_ns,
                                                              .end_ns = event->end_ns,
                                                              .name = number,
                                                              .thread = thread,
                                                              .range_stack = WP_NONE,
                                                              .scope = WP_NONE,
                                                              .attributes = attributes,
                                                              .kind = (uint8_t)kind}) ||
                     !WP_PUSH(&batch->call_correlations, event->correlation);
}

void wp_batch_scope(struct wp_batch *batch, struct wp_span name, enum wp_scope_kind kind,
                    const struct wp_event *event)
{
    struct wp_operator_mark mark;
    if (kind == WP_SCOPE_RANGE && wp_parse_operator_mark(name, &mark)) {
        name = mark.name;
        kind = mark.is_operator ? WP_SCOPE_OPERATOR : kind;
        if (mark.is_operator && mark.sizes.size > 0)
            wp_batch_attribute(batch, WP_KEY_INPUT_DIMS, mark.sizes);
    }
    uint32_t attributes = take_attributes(batch);
    struct wp_event timed = {.start_ns = event->start_ns, .end_ns = event->end_ns};
    bool is_unclosed = timed.end_ns == WP_NO_TIME || (timed.end_ns == 0 && timed.start_ns > 0);
    timed.end_ns = is_unclosed ? timed.start_ns : timed.end_ns;
    /* Some tracers give a mark a length of 1 ns. */
    if (!check_time(batch, &timed) || (!is_unclosed && timed.end_ns - timed.start_ns <= 1) ||
        !check_name(batch, name))
        return;
    struct wp_scope scope = {.start_ns = timed.start_ns,
                             .end_ns = timed.end_ns,
                             .name = wp_intern_add(&batch->names, name),
                             .thread = thread_of(batch, event),
                             .kind = kind,
                             .range_stack = WP_NONE,
                             .outer = WP_NONE,
                             .attributes = attributes};
    batch->failed |=
        scope.name == WP_NONE || scope.thread == WP_NONE || !WP_PUSH(&batch->scopes, scope);
}

void wp_batch_correlated_scope(struct wp_batch *batch, struct wp_span name, enum wp_scope_kind kind,
                               const struct wp_event *event)
{
    struct wp_scope_id id = {event->correlation, (uint32_t)batch->scopes.count};
    wp_batch_scope(batch, name, kind, event);
    if (batch->scopes.count > id.scope && id.correlation != WP_NO_ID)
        batch->failed |= !WP_PUSH(&batch->scope_ids, id);
}

void wp_batch_frame(struct wp_batch *batch, struct wp_span name, const struct wp_event *event)
{
    if (!is_timed(event) || event->end_ns == event->start_ns || !check_name(batch, name))
        return;
    struct wp_python_frame frame = {event->start_ns, event->end_ns,
                                    wp_intern_add(&batch->frame_names, name),
                                    thread_of(batch, event)};
    batch->failed |=
        frame.name == WP_NONE || frame.thread == WP_NONE || !WP_PUSH(&batch->frames, frame);
}

void wp_batch_memory_event(struct wp_batch *batch, struct wp_memory_event memory,
                           const struct wp_event *event)
{
    if (event->start_ns == WP_NO_TIME)
        return;
    memory.time_ns = event->start_ns;
    memory.thread = thread_of(batch, event);
    batch->failed |= memory.thread == WP_NONE || !WP_PUSH(&batch->memory_events, memory);
}

void wp_batch_copy(struct wp_batch *batch, enum wp_copy_kind kind, uint64_t bytes,
                   const struct wp_event *event)
{
    struct wp_batch_copy copy = {*event, bytes, kind == WP_COPY_KINDS ? WP_COPY_OTHER : kind,
                                 take_attributes(batch)};
    batch->failed |= check_time(batch, event) && !WP_PUSH(&batch->copies, copy);
}

void wp_batch_copy_between(struct wp_batch *batch, enum wp_copy_kind kind, uint64_t bytes,
                           uint32_t source, uint32_t destination, struct wp_event event)
{
    event.gpu = kind == WP_COPY_TO_DEVICE ? destination : source;
    if (kind == WP_COPY_ON_HOST)
        event.gpu = WP_NONE;
    bool is_peer = kind == WP_COPY_ON_DEVICE && source != destination && source != WP_NONE &&
                   destination != WP_NONE;
    wp_batch_copy(batch, is_peer ? WP_COPY_PEER : kind, bytes, &event);
}

void wp_batch_memory_operation(struct wp_batch *batch, struct wp_span operation, uint64_t bytes,
                               const struct wp_event *event)
{
    uint32_t attributes = take_attributes(batch);
    bool is_scratch = wp_span_has(operation, "SCRATCH");
    if (!wp_span_take_suffix(&operation, "ALLOC") && !wp_span_take_suffix(&operation, "ALLOCATE"))
        return;
    struct wp_allocation allocation = {.start_ns = event->start_ns,
                                       .end_ns = event->end_ns,
                                       .bytes = bytes,
                                       .attributes = attributes,
                                       .is_scratch = is_scratch};
    batch->failed |= check_time(batch, event) && !WP_PUSH(&batch->allocations, allocation);
}

void wp_batch_hint(struct wp_batch *batch, struct wp_hint hint)
{
    batch->failed |= hint.correlation != WP_NO_ID && !WP_PUSH(&batch->hints, hint);
}

bool wp_is_bookkeeping(struct wp_span operation)
{
    return operation.size <= MAX_OPERATION_NAME &&
           (wp_span_is(operation, "Unknown command type") ||
            wp_span_is(operation, "<barrier packet>") || wp_span_is(operation, "Marker") ||
            wp_span_is(operation, "Barrier") || wp_span_is(operation, "InternalMarker") ||
            wp_span_is(operation, "hcCommandMarker"));
}

/* Only whole names count, since a user's kernel may well be called CopyHostToDeviceFast. */
bool wp_is_copy_operation(struct wp_span operation)
{
    struct wp_span rest = operation;
    if (operation.size > MAX_OPERATION_NAME)
        return false;
    if (wp_span_take_prefix(&rest, "Copy") || wp_span_take_prefix(&rest, "Fill")) {
        (void)wp_span_take_suffix(&rest, "2D");
        return wp_words_have("HostToDevice DeviceToHost DeviceToDevice HostToHost Buffer Image "
                             "ImageToBuffer BufferToImage",
                             rest);
    }
    return wp_span_take_prefix(&rest, "hcMemcpy") || wp_span_take_prefix(&rest, "async-copy") ||
           wp_span_take_prefix(&rest, "MEMORY_COPY_");
}

void wp_batch_operation(struct wp_batch *batch, struct wp_span name,
                        const struct wp_launch_config *launch, const struct wp_event *event)
{
    if (wp_is_copy_operation(name))
        wp_batch_copy(batch, wp_copy_kind_of(name), WP_NO_BYTES, event);
    else if (!wp_is_bookkeeping(name))
        wp_batch_kernel_at(batch, wp_batch_site(batch, name, launch, event), WP_NO_ID, event);
    else
        wp_batch_attributes_drop(&batch->attributes);
}

bool wp_call_counts_work_items(struct wp_span name)
{
    return wp_span_is(name, "hipExtModuleLaunchKernel") ||
           wp_span_is(name, "hipHccModuleLaunchKernel");
}

void wp_batch_empty(struct wp_batch *batch)
{
    batch->records.count = batch->values.count = batch->calls.count = 0;
    batch->call_correlations.count = batch->scopes.count = batch->copies.count = 0;
    batch->allocations.count = batch->hints.count = batch->untimed = 0;
    batch->kernel_attributes.count = batch->scope_ids.count = 0;
    batch->frames.count = batch->memory_events.count = 0;
    wp_batch_attributes_drop(&batch->attributes);
    batch->has_long_name = false;
}

void wp_batch_free(struct wp_batch *batch)
{
    wp_sites_free(&batch->sites);
    wp_intern_free(&batch->names);
    wp_intern_free(&batch->frame_names);
    wp_intern_free(&batch->threads);
    wp_intern_free(&batch->counter_names);
    free(batch->known_names.items);
    free(batch->thread_numbers.items);
    wp_batch_attributes_free(&batch->attributes);
    free(batch->records.items);
    free(batch->kernel_attributes.items);
    free(batch->values.items);
    free(batch->calls.items);
    free(batch->call_correlations.items);
    free(batch->scopes.items);
    free(batch->scope_ids.items);
    free(batch->frames.items);
    free(batch->memory_events.items);
    free(batch->frame_numbers.items);
    free(batch->copies.items);
    free(batch->allocations.items);
    free(batch->hints.items);
    wp_buffer_free(&batch->scratch);
    *batch = (struct wp_batch){0};
}
