#include "read/formats/chrome/pytorch_events.h"

#include "read/formats/chrome/chrome_values.h"

static struct wp_dimensions dimensions_of(const struct wp_chrome_events *events,
                                          const struct wp_span *slots)
{
    uint64_t sizes[2][2] = {{0, 1}, {0, 1}};
    if (events->fields->has_dimensions) {
        wp_chrome_x_and_y(slots[WP_SLOT_GRID], sizes[0]);
        wp_chrome_x_and_y(slots[WP_SLOT_BLOCK], sizes[1]);
    }
    return wp_dimensions_of(sizes[0][0], sizes[0][1], sizes[1][0], sizes[1][1]);
}

/* Takes what stands before the number in a process's name, if it has a number of its own. */
static struct wp_process_tag label_of(struct wp_span name)
{
    struct wp_process_tag tag = wp_process_with_id(UINT64_MAX);
    const char *end =
        name.size > 0 && name.data[0] == '[' ? memchr(name.data, ']', name.size) : NULL;
    struct wp_span label = end ? wp_span_between(name.data + 1, end) : name;
    size_t size = label.size;
    while (!end && label.size > 0 && wp_is_digit(label.data[label.size - 1]))
        label.size--;
    size_t numbers = 0;
    uint64_t number = 0;
    for (size_t at = 0; at < label.size && (end || label.size < size); at++) {
        if (!wp_is_digit(label.data[at]))
            continue;
        numbers += at == 0 || !wp_is_digit(label.data[at - 1]) ? 1 : 0;
        number = 10 * number + (uint64_t)(label.data[at] - '0');
    }
    tag.label = numbers > 0 ? label : tag.label;
    /* A label such as TP01-DP00 has no one number for the rank. */
    tag.rank = numbers == 1 ? wp_narrow(number) : WP_NONE;
    return tag;
}

/*
 * Tools that merge the traces of a job mark each event with its rank: SGLang in the name of the
 * process, as in "[TP01] 4242", and TraceLens in an argument.
 */
WP_ALWAYS_INLINE uint32_t process_of(struct wp_batch *batch, const struct wp_span *slots)
{
    if (slots[WP_SLOT_RANK].size > 0)
        return wp_batch_process(
            batch, (struct wp_process_tag){.id = UINT64_MAX,
                                           .rank = wp_narrow(wp_chrome_uint(slots[WP_SLOT_RANK]))});
    bool is_named = slots[WP_SLOT_PROCESS].size > 2 && slots[WP_SLOT_PROCESS].data[0] == '"';
    return is_named ? wp_batch_process(batch, label_of(wp_json_bare(slots[WP_SLOT_PROCESS])))
                    : WP_UNKNOWN_PROCESS;
}

/*
 * An operator's External id is also that of its kernels. A kernel of no operator has none, or 0, or
 * in some releases its own correlation id.
 */
static uint64_t external_id_of(const struct wp_span *slots, uint64_t correlation)
{
    uint64_t id = wp_chrome_uint(slots[WP_SLOT_EXTERNAL_ID]);
    return id == 0 || id == correlation ? WP_NO_ID : id | WP_SCOPE_ID_BIT;
}

WP_ALWAYS_INLINE struct wp_span text_of(struct wp_chrome_events *events, struct wp_span value)
{
    return events->picked.has_escapes || (value.size > 0 && value.data[0] != '"')
               ? wp_json_text(value, &events->batch.scratch)
               : wp_json_bare(value);
}

static void add_pytorch_kernel(struct wp_chrome_events *events, struct wp_span name,
                               const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_gpu_event(slots);
    event.process_index = process_of(&events->batch, slots);
    struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
    uint64_t block = wp_chrome_size(slots[WP_SLOT_BLOCK]);
    launch.workgroup = wp_narrow(block);
    launch.grid = wp_product(wp_chrome_size(slots[WP_SLOT_GRID]), block, 1);
    launch.dimensions = wp_in_work_items(dimensions_of(events, slots));
    launch.vgprs = wp_narrow(wp_chrome_uint(slots[WP_SLOT_REGISTERS]));
    launch.lds_bytes = wp_narrow(wp_chrome_uint(slots[WP_SLOT_SHARED]));
    uint64_t scope_id = external_id_of(slots, event.correlation);
    if (event.correlation == WP_NO_ID)
        event.correlation = scope_id;
    else if (scope_id != WP_NO_ID)
        wp_batch_hint(&events->batch, (struct wp_hint){.correlation = event.correlation,
                                                       .process = event.process_index,
                                                       .scope_id = scope_id});
    wp_batch_operation(&events->batch, name, &launch, &event);
}

static void add_pytorch_call(struct wp_chrome_events *events, struct wp_span name,
                             const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_slice(slots);
    event.process_index = process_of(&events->batch, slots);
    wp_batch_call(&events->batch, name, &event);
    events->is_nvidia |= name.size > 4 && memcmp(name.data, "cuda", 4) == 0;
    bool counts_work_items = wp_call_counts_work_items(name);
    if (counts_work_items || slots[WP_SLOT_GRID].size > 0)
        wp_batch_hint(&events->batch,
                      (struct wp_hint){.correlation = event.correlation,
                                       .bytes = WP_NO_BYTES,
                                       .grid = wp_chrome_size(slots[WP_SLOT_GRID]),
                                       .workgroup = wp_narrow(wp_chrome_size(slots[WP_SLOT_BLOCK])),
                                       .grid_is_work_items = counts_work_items,
                                       .dimensions = dimensions_of(events, slots),
                                       .process = event.process_index});
    if (slots[WP_SLOT_LAUNCHED_KERNEL].size > 2)
        add_pytorch_kernel(
            events, wp_json_text(slots[WP_SLOT_LAUNCHED_KERNEL], &events->batch.scratch), slots);
}

WP_ALWAYS_INLINE void add_attributes(struct wp_chrome_events *events, const struct wp_span *values)
{
    uint64_t all = ((uint64_t)1 << events->fields->key_count) - 1;
    for (uint64_t left = events->picked.filled >> WP_SLOT_FIRST_ATTRIBUTE & all; left;
         left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        struct wp_span value = values[i];
        if (value.size == 0 || WP_IS(value, "null"))
            continue;
        if (value.data[0] == '"')
            value = text_of(events, value);
        wp_batch_attribute(&events->batch, events->fields->keys[i], value);
    }
}

static void add_frame(struct wp_chrome_events *events, const struct wp_span *slots)
{
    struct wp_event event = wp_chrome_slice(slots);
    /* All threads that ran no operator are given the id 0, so their frames are mixed up. */
    if (event.thread == 0)
        return;
    event.process_index = process_of(&events->batch, slots);
    struct wp_span name = text_of(events, slots[WP_SLOT_NAME]);
    /* A built-in method has the address of its object, which would give each call its own name. */
    const char *address = name.size > 0 && name.data[name.size - 1] == '>'
                              ? memrchr(name.data, ' ', name.size)
                              : NULL;
    if (address && address - name.data > 3 && memcmp(address - 3, " at 0", 5) == 0)
        name.size = (size_t)(address - 3 - name.data);
    wp_batch_frame(&events->batch, name, &event);
}

/* The events of 2021 have no totals, and what was allocated before the trace is then unknown. */
void wp_add_pytorch_memory_event(struct wp_batch *batch, const struct wp_span *slots)
{
    bool is_refused = WP_IS(slots[WP_SLOT_NAME], "\"[OutOfMemory]\"");
    if (!is_refused && !WP_IS(slots[WP_SLOT_NAME], "\"[memory]\""))
        return;
    uint64_t size = is_refused ? wp_chrome_uint(slots[WP_SLOT_MEMORY_BYTES]) : 0;
    /* The host's memory has the id -1. */
    struct wp_memory_event memory = {.allocated_bytes = wp_chrome_uint(slots[WP_SLOT_ALLOCATED]),
                                     .reserved_bytes = wp_chrome_uint(slots[WP_SLOT_RESERVED]),
                                     .refused_bytes = size,
                                     .gpu = wp_narrow(wp_chrome_uint(slots[WP_SLOT_MEMORY_GPU]))};
    if (memory.gpu == WP_NONE || memory.allocated_bytes == WP_NO_BYTES ||
        memory.reserved_bytes == WP_NO_BYTES || size == WP_NO_BYTES)
        return;
    struct wp_event event = wp_chrome_slice(slots);
    event.process_index = process_of(batch, slots);
    wp_batch_memory_event(batch, memory, &event);
}

bool wp_add_pytorch_slice(struct wp_chrome_events *events, const struct wp_span *slots)
{
    struct wp_span category = wp_json_bare(slots[WP_SLOT_CATEGORY]);
    if (WP_IS(category, "python_function")) {
        if (events->fields->has_frames)
            add_frame(events, slots);
        return true;
    }
    if (WP_IS(category, "gpu_user_annotation") || WP_IS(category, "Trace"))
        return true;
    add_attributes(events, slots + WP_SLOT_FIRST_ATTRIBUTE);
    struct wp_span name = text_of(events, slots[WP_SLOT_NAME]);
    bool is_fill = WP_IS(category, "gpu_memset") || WP_IS(category, "Memset");
    bool is_range = WP_IS(category, "user_annotation");
    if (is_range || WP_IS(category, "cpu_op") || WP_IS(category, "Operator")) {
        struct wp_event event = wp_chrome_scope(slots);
        event.process_index = process_of(&events->batch, slots);
        struct wp_span rest = name;
        is_range |= wp_span_take_prefix(&rest, "ProfilerStep#");
        event.correlation = external_id_of(slots, WP_NO_ID);
        wp_batch_correlated_scope(&events->batch, name,
                                  is_range ? WP_SCOPE_RANGE : WP_SCOPE_OPERATOR, &event);
    } else if (WP_IS(category, "cuda_runtime") || WP_IS(category, "cuda_driver") ||
               WP_IS(category, "Runtime")) {
        add_pytorch_call(events, name, slots);
    } else if (WP_IS(category, "kernel") || WP_IS(category, "Kernel")) {
        if (events->fields->takes_launches_for_kernels)
            wp_batch_attributes_drop(&events->batch.attributes);
        else
            add_pytorch_kernel(events, name, slots);
    } else if (is_fill || WP_IS(category, "gpu_memcpy") || WP_IS(category, "Memcpy")) {
        struct wp_event event = wp_chrome_gpu_event(slots);
        event.process_index = process_of(&events->batch, slots);
        event.is_pinned = wp_span_has(name, "Pinned");
        if (wp_span_has(name, "Pageable"))
            wp_batch_attribute(&events->batch, WP_KEY_HOST_MEMORY, wp_span_of(WP_PAGEABLE));
        wp_batch_copy(&events->batch, is_fill ? WP_COPY_FILL : wp_copy_kind_of(name),
                      wp_chrome_uint(slots[WP_SLOT_BYTES]), &event);
    } else {
        wp_batch_attributes_drop(&events->batch.attributes);
        return false;
    }
    return true;
}

void wp_add_chrome_edge(struct wp_chrome_events *events, const struct wp_span *slots, bool is_start)
{
    struct wp_batch *batch = &events->batch;
    struct wp_event event = wp_chrome_slice(slots);
    struct wp_span category = wp_json_bare(slots[WP_SLOT_CATEGORY]);
    size_t known = batch->scopes.count;
    if (is_start && !wp_words_have("python_function gpu_user_annotation Trace kernel Kernel "
                                   "cuda_runtime cuda_driver Runtime gpu_memcpy gpu_memset",
                                   category)) {
        bool is_operator = WP_IS(category, "cpu_op") || WP_IS(category, "Operator");
        event.end_ns = WP_NO_TIME;
        event.process_index = process_of(batch, slots);
        add_attributes(events, slots + WP_SLOT_FIRST_ATTRIBUTE);
        wp_batch_scope(batch, wp_json_text(slots[WP_SLOT_NAME], &batch->scratch),
                       is_operator ? WP_SCOPE_OPERATOR : WP_SCOPE_RANGE, &event);
    }
    struct wp_edge edge = {event.start_ns, event.process, event.thread,
                           batch->scopes.count > known ? (uint32_t)known : WP_NONE, is_start};
    batch->failed |= edge.time_ns != WP_NO_TIME && !WP_PUSH(&events->edges, edge);
    events->foreign += is_start ? 1 : 0;
}
