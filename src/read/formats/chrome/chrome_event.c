#include "read/formats/chrome/chrome_event.h"

#include <math.h>

#include "base/text/number.h"
#include "read/formats/chrome/chrome_mend.h"
#include "read/formats/common/dispatch_fields.h"
#include "read/formats/rocm/rocprofv1.h"
#include "read/formats/rocm/rpd.h"

enum slot {
    PHASE,
    CATEGORY,
    NAME,
    PROCESS,
    THREAD,
    TIME,
    DURATION,
    ID,
    ARGUMENTS,
    CORRELATION,
    DEVICE,
    STREAM,
    GRID,
    BLOCK,
    REGISTERS,
    SHARED,
    BYTES,
    BEGIN_NS,
    DESCRIPTION,
    RANK,
    EXTERNAL_ID,
    LAUNCHED_KERNEL,
    MEMORY_GPU,
    MEMORY_BYTES,
    ALLOCATED,
    RESERVED,
    FIRST_ATTRIBUTE /* the attributes that were asked for follow */
};

/* The arguments of PyTorch's events that become attributes. */
static const struct {
    const char *argument;
    enum wp_attribute_key key;
} ATTRIBUTES[] = {
    {"Input Dims", WP_KEY_INPUT_DIMS},
    {"Input type", WP_KEY_INPUT_TYPES},
    {"Input Strides", WP_KEY_INPUT_STRIDES},
    {"Concrete Inputs", WP_KEY_INPUT_VALUES},
    {"Call stack", WP_KEY_CALL_STACK},
    {"Module Hierarchy", WP_KEY_MODULE_HIERARCHY},
    {"Sequence number", WP_KEY_SEQUENCE_NUMBER},
    {"Fwd thread id", WP_KEY_FORWARD_THREAD},
    {"kernel_file", WP_KEY_KERNEL_FILE},
    {"kernel_kwargs", WP_KEY_KERNEL_KWARGS},
    {"num_warps", WP_KEY_NUM_WARPS},
    {"num_stages", WP_KEY_NUM_STAGES},
    {"Collective name", WP_KEY_COLLECTIVE},
    {"In msg nelems", WP_KEY_COLLECTIVE_IN_ELEMENTS},
    {"Out msg nelems", WP_KEY_COLLECTIVE_OUT_ELEMENTS},
    {"dtype", WP_KEY_COLLECTIVE_DTYPE},
    {"Process Group Name", WP_KEY_COLLECTIVE_GROUP},
    {"Process Group Description", WP_KEY_COLLECTIVE_GROUP_ROLE},
    {"Process Group Ranks", WP_KEY_COLLECTIVE_GROUP_RANKS},
    {"Group size", WP_KEY_COLLECTIVE_GROUP_SIZE},
    {"Seq", WP_KEY_COLLECTIVE_NUMBER},
    {"Src Rank", WP_KEY_COLLECTIVE_PEER},
    {"Dst Rank", WP_KEY_COLLECTIVE_PEER},
};

static const struct wp_json_field ARGUMENT_FIELDS[] = {
    WP_JSON_FIELD("correlation", CORRELATION),
    WP_JSON_FIELD("device", DEVICE),
    WP_JSON_FIELD("stream", STREAM),
    WP_JSON_FIELD("grid", GRID),
    WP_JSON_FIELD("block", BLOCK),
    WP_JSON_FIELD("registers per thread", REGISTERS),
    WP_JSON_FIELD("shared memory", SHARED),
    WP_JSON_FIELD("bytes", BYTES),
    WP_JSON_FIELD("BeginNs", BEGIN_NS),
    WP_JSON_FIELD("desc", DESCRIPTION),
    WP_JSON_FIELD("rank", RANK),
    WP_JSON_FIELD("Device Id", MEMORY_GPU),
    WP_JSON_FIELD("Bytes", MEMORY_BYTES),
    WP_JSON_FIELD("Total Allocated", ALLOCATED),
    WP_JSON_FIELD("Total Reserved", RESERVED),
};

static const struct wp_json_field FIELDS[] = {
    WP_JSON_FIELD("ph", PHASE),     WP_JSON_FIELD("cat", CATEGORY), WP_JSON_FIELD("name", NAME),
    WP_JSON_FIELD("pid", PROCESS),  WP_JSON_FIELD("tid", THREAD),   WP_JSON_FIELD("ts", TIME),
    WP_JSON_FIELD("dur", DURATION), WP_JSON_FIELD("id", ID),
};

_Static_assert(WP_COUNT(ARGUMENT_FIELDS) + WP_COUNT(ATTRIBUTES) + 2 < WP_MAX_CHROME_FIELDS,
               "all arguments and the end of their list must fit");
_Static_assert(FIRST_ATTRIBUTE + WP_COUNT(ATTRIBUTES) <= 64, "each slot must have a bit");

void wp_chrome_choose_fields(struct wp_chrome_fields *fields, const struct wp_read_options *options)
{
    wp_attribute_request request = options->attributes;
    *fields = (struct wp_chrome_fields){.has_dimensions = request & WP_REQUEST_DIMENSIONS,
                                        .has_frames = request & WP_REQUEST_FRAMES,
                                        .has_memory = request & WP_REQUEST_MEMORY,
                                        .takes_launches_for_kernels =
                                            options->takes_launches_for_kernels};
    memcpy(fields->event, FIELDS, sizeof FIELDS);
    fields->event[WP_COUNT(FIELDS)] =
        (struct wp_json_field)WP_JSON_OBJECT("args", ARGUMENTS, fields->arguments);
    memcpy(fields->arguments, ARGUMENT_FIELDS, sizeof ARGUMENT_FIELDS);
    for (size_t i = 0; i < WP_COUNT(ATTRIBUTES); i++) {
        if (!(request & WP_REQUEST(ATTRIBUTES[i].key)))
            continue;
        size_t at = fields->key_count++;
        const char *argument = ATTRIBUTES[i].argument;
        fields->keys[at] = ATTRIBUTES[i].key;
        fields->arguments[WP_COUNT(ARGUMENT_FIELDS) + at] =
            (struct wp_json_field){argument, strlen(argument), FIRST_ATTRIBUTE + at, NULL};
    }
    struct wp_json_field *next = &fields->arguments[WP_COUNT(ARGUMENT_FIELDS) + fields->key_count];
    if (options->takes_launches_for_kernels) {
        *next = (struct wp_json_field)WP_JSON_FIELD("kernel", LAUNCHED_KERNEL);
    } else if (options->wants_activity) {
        next[0] = (struct wp_json_field)WP_JSON_FIELD("External id", EXTERNAL_ID);
        next[1] = (struct wp_json_field)WP_JSON_FIELD("external id", EXTERNAL_ID);
    }
}

/* The tracks of rocprof v1, which it writes as processes. */
enum {
    MARKER_TRACK,
    COPY_TRACK,
    HIP_TRACK,
    FIRST_GPU_TRACK = 6,
    FIRST_BARRIER_TRACK = 518
};

#define IS(span, literal) \
    ((span).size == sizeof(literal) - 1 && memcmp((span).data, literal, sizeof(literal) - 1) == 0)

/* The parsers below take values in the stream's window, and may read into its padding. */

/* Parses microseconds with integers, as a double cannot hold nanoseconds since 1970. */
static int64_t any_nanoseconds(struct wp_span value)
{
    static const uint64_t scales[] = {1000, 100, 10, 1};
    struct wp_span text = wp_json_bare(value);
    if (text.size == 0)
        return WP_NO_TIME;
    uint64_t microseconds;
    uint64_t fraction = 0;
    size_t decimals = 0;
    size_t at = wp_take_padded_digits(text.data, &microseconds);
    if (at > 0 && text.data[at] == '.') {
        decimals = wp_take_padded_digits(text.data + at + 1, &fraction);
        at += 1 + decimals;
    }
    if (at == text.size && microseconds < WP_LATEST_NS / 1000) {
        for (; decimals > 3; decimals--)
            fraction = (fraction + (decimals == 4 ? 5 : 0)) / 10;
        return (int64_t)(microseconds * 1000 + fraction * scales[decimals]);
    }
    double real;
    bool is_time = wp_parse_real(text, ',', &real) == WP_PARSED && fabs(real) < 4e15;
    return is_time ? llround(real * 1000) : WP_NO_TIME;
}

/* Takes the usual form itself: up to 15 digits, a point, and up to three more. */
WP_ALWAYS_INLINE int64_t nanoseconds(struct wp_span value)
{
    static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    if (value.size < 3)
        return any_nanoseconds(value);
    const char *at = value.data;
    uint64_t word = wp_digit_word(at);
    uint64_t leading = 0;
    if (wp_non_digits(word) == 0) {
        leading = wp_join_digits(word);
        word = wp_digit_word(at += 8);
    }
    uint64_t others = wp_non_digits(word);
    size_t digits = others ? (size_t)__builtin_ctzll(others) / 8 : 7;
    const char *point = at + digits;
    size_t decimals = (size_t)(value.data + value.size - point) - 1;
    if (*point != '.' || decimals - 1 > 2 || point == value.data)
        return any_nanoseconds(value);
    uint64_t fraction = wp_digit_word(point + 1) & (((uint64_t)1 << 8 * decimals) - 1);
    if (wp_non_digits(fraction) != 0)
        return any_nanoseconds(value);
    uint64_t microseconds = leading * tens[digits] + wp_join_digits(word << 8 << (56 - 8 * digits));
    return (int64_t)(microseconds * 1000 + (fraction & 0xff) * 100 + (fraction >> 8 & 0xff) * 10 +
                     (fraction >> 16));
}

WP_ALWAYS_INLINE bool is_plain_number(struct wp_span value, uint64_t *number)
{
    return value.size - 1 < 8 && wp_parse_eight_digits(value.data, value.size, number);
}

static uint64_t any_identity(struct wp_span value)
{
    uint64_t number;
    value = wp_json_bare(value);
    return wp_parse_digits(value, &number) ? number : wp_hash(value);
}

/* Returns the id of a process or a thread. One that has a name instead is known by its hash. */
WP_ALWAYS_INLINE uint64_t identity(struct wp_span value)
{
    uint64_t number;
    return is_plain_number(value, &number) ? number : any_identity(value);
}

/* Returns UINT64_MAX for a value that is absent or no unsigned integer. */
WP_ALWAYS_INLINE uint64_t uint_of(struct wp_span value)
{
    uint64_t number;
    if (is_plain_number(value, &number))
        return number;
    return value.size > 0 ? wp_json_uint(value, UINT64_MAX) : UINT64_MAX;
}

/* Returns the product of a list such as [256, 1, 1], or UINT64_MAX. */
static uint64_t size_of(struct wp_span value)
{
    if (value.size < 3 || value.data[0] != '[')
        return UINT64_MAX;
    uint64_t product = 1;
    const char *at = value.data + 1;
    for (;;) {
        while (wp_is_space(*at))
            at++;
        uint64_t word = wp_digit_word(at);
        uint64_t others = wp_non_digits(word);
        size_t size = others ? (size_t)__builtin_ctzll(others) / 8 : 0;
        const char *next = at + size;
        while (*next != ',' && wp_is_space(*next))
            next++;
        if (size == 0 || (*next != ',' && *next != ']'))
            break;
        product = wp_product(product, wp_join_digits(word << (64 - 8 * size)), 1);
        if (*next == ']' || memcmp(next, ", 1, 1]", 7) == 0)
            return product == 0 ? UINT64_MAX : product;
        at = next + 1;
    }
    struct wp_json json = {.at = at, .end = value.data + value.size, .is_first = true};
    while (wp_json_item(&json))
        product = wp_product(product, uint_of(wp_json_value(&json)), 1);
    return product == 0 ? UINT64_MAX : product;
}

static bool parts_numbers(char c)
{
    return c == ',' || c == '[' || c == ']' || wp_is_space(c);
}

/* Takes the first two numbers of a list, as far as it has them. */
static void take_x_and_y(struct wp_span list, uint64_t xy[2])
{
    size_t at = 0;
    for (size_t i = 0; i < 2; i++) {
        while (at < list.size && parts_numbers(list.data[at]))
            at++;
        size_t start = at;
        while (at < list.size && !parts_numbers(list.data[at]))
            at++;
        if (at > start)
            xy[i] = uint_of((struct wp_span){list.data + start, at - start});
    }
}

static struct wp_dimensions dimensions_of(const struct wp_chrome_events *events,
                                          const struct wp_span *slots)
{
    uint64_t sizes[2][2] = {{0, 1}, {0, 1}};
    if (events->fields->has_dimensions) {
        take_x_and_y(slots[GRID], sizes[0]);
        take_x_and_y(slots[BLOCK], sizes[1]);
    }
    return wp_dimensions_of(sizes[0][0], sizes[0][1], sizes[1][0], sizes[1][1]);
}

WP_ALWAYS_INLINE struct wp_event slice_of(const struct wp_span *slots)
{
    struct wp_event event = WP_UNKNOWN_EVENT;
    int64_t duration_ns = nanoseconds(slots[DURATION]);
    event.start_ns = nanoseconds(slots[TIME]);
    if (event.start_ns != WP_NO_TIME && duration_ns >= 0)
        event.end_ns = event.start_ns + duration_ns;
    event.process = identity(slots[PROCESS]);
    event.thread = identity(slots[THREAD]);
    event.correlation = uint_of(slots[CORRELATION]);
    return event;
}

/* A slice that was still open has no duration, one of -1, or its end at 0. */
WP_ALWAYS_INLINE struct wp_event scope_of(const struct wp_span *slots)
{
    struct wp_event event = slice_of(slots);
    if (event.end_ns != WP_NO_TIME || event.start_ns == WP_NO_TIME || slots[DURATION].size == 0 ||
        IS(slots[DURATION], "null"))
        return event;
    int64_t duration_ns = nanoseconds(slots[DURATION]);
    /* A negative number is parsed as a double, which is not exact to the nanosecond. */
    if (duration_ns != -1000 && fabs((double)duration_ns + (double)event.start_ns) > 1000)
        event.start_ns = WP_NO_TIME;
    return event;
}

WP_ALWAYS_INLINE struct wp_event gpu_event_of(const struct wp_span *slots)
{
    struct wp_event event = slice_of(slots);
    event.gpu = wp_narrow(slots[DEVICE].size > 0 ? uint_of(slots[DEVICE]) : event.process);
    event.stream = wp_narrow(slots[STREAM].size > 0 ? uint_of(slots[STREAM]) : event.thread);
    return event;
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
    if (slots[RANK].size > 0)
        return wp_batch_process(
            batch,
            (struct wp_process_tag){.id = UINT64_MAX, .rank = wp_narrow(uint_of(slots[RANK]))});
    bool is_named = slots[PROCESS].size > 2 && slots[PROCESS].data[0] == '"';
    return is_named ? wp_batch_process(batch, label_of(wp_json_bare(slots[PROCESS])))
                    : WP_UNKNOWN_PROCESS;
}

/*
 * An operator's External id is also that of its kernels. A kernel of no operator has none, or 0, or
 * in some releases its own correlation id.
 */
static uint64_t external_id_of(const struct wp_span *slots, uint64_t correlation)
{
    uint64_t id = uint_of(slots[EXTERNAL_ID]);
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
    struct wp_event event = gpu_event_of(slots);
    event.process_index = process_of(&events->batch, slots);
    struct wp_launch_config launch = WP_UNKNOWN_LAUNCH_CONFIG;
    uint64_t block = size_of(slots[BLOCK]);
    launch.workgroup = wp_narrow(block);
    launch.grid = wp_product(size_of(slots[GRID]), block, 1);
    launch.dimensions = wp_in_work_items(dimensions_of(events, slots));
    launch.vgprs = wp_narrow(uint_of(slots[REGISTERS]));
    launch.lds_bytes = wp_narrow(uint_of(slots[SHARED]));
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
    struct wp_event event = slice_of(slots);
    event.process_index = process_of(&events->batch, slots);
    wp_batch_call(&events->batch, name, &event);
    events->is_nvidia |= name.size > 4 && memcmp(name.data, "cuda", 4) == 0;
    bool counts_work_items = wp_call_counts_work_items(name);
    if (counts_work_items || slots[GRID].size > 0)
        wp_batch_hint(&events->batch,
                      (struct wp_hint){.correlation = event.correlation,
                                       .bytes = WP_NO_BYTES,
                                       .grid = size_of(slots[GRID]),
                                       .workgroup = wp_narrow(size_of(slots[BLOCK])),
                                       .grid_is_work_items = counts_work_items,
                                       .dimensions = dimensions_of(events, slots),
                                       .process = event.process_index});
    if (slots[LAUNCHED_KERNEL].size > 2)
        add_pytorch_kernel(events, wp_json_text(slots[LAUNCHED_KERNEL], &events->batch.scratch),
                           slots);
}

static void add_attributes(struct wp_chrome_events *events, const struct wp_span *values)
{
    uint64_t all = ((uint64_t)1 << events->fields->key_count) - 1;
    for (uint64_t left = events->picked.filled >> FIRST_ATTRIBUTE & all; left; left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        struct wp_span value = values[i];
        if (value.size == 0 || IS(value, "null"))
            continue;
        if (value.data[0] == '"')
            value = text_of(events, value);
        wp_batch_attribute(&events->batch, events->fields->keys[i], value);
    }
}

static void add_frame(struct wp_chrome_events *events, const struct wp_span *slots)
{
    struct wp_event event = slice_of(slots);
    /* All threads that ran no operator are given the id 0, so their frames are mixed up. */
    if (event.thread == 0)
        return;
    event.process_index = process_of(&events->batch, slots);
    struct wp_span name = text_of(events, slots[NAME]);
    /* A built-in method has the address of its object, which would give each call its own name. */
    const char *address = name.size > 0 && name.data[name.size - 1] == '>'
                              ? memrchr(name.data, ' ', name.size)
                              : NULL;
    if (address && address - name.data > 3 && memcmp(address - 3, " at 0", 5) == 0)
        name.size = (size_t)(address - 3 - name.data);
    wp_batch_frame(&events->batch, name, &event);
}

/* The events of 2021 have no totals, and what was allocated before the trace is then unknown. */
static void add_memory_event(struct wp_batch *batch, const struct wp_span *slots)
{
    bool is_refused = IS(slots[NAME], "\"[OutOfMemory]\"");
    if (!is_refused && !IS(slots[NAME], "\"[memory]\""))
        return;
    uint64_t size = is_refused ? uint_of(slots[MEMORY_BYTES]) : 0;
    /* The host's memory has the id -1. */
    struct wp_memory_event memory = {.allocated_bytes = uint_of(slots[ALLOCATED]),
                                     .reserved_bytes = uint_of(slots[RESERVED]),
                                     .refused_bytes = size,
                                     .gpu = wp_narrow(uint_of(slots[MEMORY_GPU]))};
    if (memory.gpu == WP_NONE || memory.allocated_bytes == WP_NO_BYTES ||
        memory.reserved_bytes == WP_NO_BYTES || size == WP_NO_BYTES)
        return;
    struct wp_event event = slice_of(slots);
    event.process_index = process_of(batch, slots);
    wp_batch_memory_event(batch, memory, &event);
}

/* Returns false if the category is none of PyTorch's. Each has an older spelling too. */
static bool add_pytorch_slice(struct wp_chrome_events *events, const struct wp_span *slots)
{
    struct wp_span category = wp_json_bare(slots[CATEGORY]);
    if (IS(category, "python_function")) {
        if (events->fields->has_frames)
            add_frame(events, slots);
        return true;
    }
    if (IS(category, "gpu_user_annotation") || IS(category, "Trace"))
        return true;
    add_attributes(events, slots + FIRST_ATTRIBUTE);
    struct wp_span name = text_of(events, slots[NAME]);
    bool is_fill = IS(category, "gpu_memset") || IS(category, "Memset");
    bool is_range = IS(category, "user_annotation");
    if (is_range || IS(category, "cpu_op") || IS(category, "Operator")) {
        struct wp_event event = scope_of(slots);
        event.process_index = process_of(&events->batch, slots);
        struct wp_span rest = name;
        is_range |= wp_span_take_prefix(&rest, "ProfilerStep#");
        event.correlation = external_id_of(slots, WP_NO_ID);
        wp_batch_correlated_scope(&events->batch, name,
                                  is_range ? WP_SCOPE_RANGE : WP_SCOPE_OPERATOR, &event);
    } else if (IS(category, "cuda_runtime") || IS(category, "cuda_driver") ||
               IS(category, "Runtime")) {
        add_pytorch_call(events, name, slots);
    } else if (IS(category, "kernel") || IS(category, "Kernel")) {
        if (events->fields->takes_launches_for_kernels)
            wp_batch_attributes_drop(&events->batch.attributes);
        else
            add_pytorch_kernel(events, name, slots);
    } else if (is_fill || IS(category, "gpu_memcpy") || IS(category, "Memcpy")) {
        struct wp_event event = gpu_event_of(slots);
        event.process_index = process_of(&events->batch, slots);
        event.is_pinned = wp_span_has(name, "Pinned");
        if (wp_span_has(name, "Pageable"))
            wp_batch_attribute(&events->batch, WP_KEY_HOST_MEMORY, wp_span_of(WP_PAGEABLE));
        wp_batch_copy(&events->batch, is_fill ? WP_COPY_FILL : wp_copy_kind_of(name),
                      uint_of(slots[BYTES]), &event);
    } else {
        wp_batch_attributes_drop(&events->batch.attributes);
        return false;
    }
    return true;
}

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
static void add_rocprof_slice(struct wp_chrome_events *events, const struct wp_span *slots)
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
    struct wp_json json = wp_json_over(slots[ARGUMENTS]);
    wp_json_pick(&json, fields, own);
    uint64_t track = identity(slots[PROCESS]);
    int64_t shown_ns = nanoseconds(slots[TIME]);
    struct wp_event event = {.start_ns = wp_time_from(uint_of(slots[BEGIN_NS])),
                             .end_ns = wp_time_from(uint_of(own[END])),
                             .correlation = wp_flow_target(track, shown_ns),
                             .thread = identity(slots[THREAD]),
                             .gpu = wp_narrow(uint_of(own[GPU])),
                             .stream = wp_narrow(uint_of(own[QUEUE]))};
    if (events->clock_ns == 0 && event.start_ns != WP_NO_TIME && shown_ns >= 0)
        events->clock_ns = event.start_ns - shown_ns;
    struct wp_span name = wp_json_text(slots[NAME], &batch->scratch);
    if (own[KERNEL].size > 0) {
        add_rocprof_kernel(batch, slots[ARGUMENTS]);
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
static void add_rpd_slice(struct wp_batch *batch, const struct wp_span *slots)
{
    struct wp_event event = gpu_event_of(slots);
    struct wp_span type = wp_json_bare(slots[DESCRIPTION]);
    bool is_range = IS(wp_json_bare(slots[NAME]), "UserMarker");
    struct wp_span name = wp_json_text(slots[is_range ? DESCRIPTION : NAME], &batch->scratch);
    if (IS(type, "KernelExecution") || IS(type, "Task") || wp_is_copy_operation(type)) {
        event.correlation = wp_flow_target(event.process, event.start_ns);
        wp_batch_operation(batch, name, &WP_UNKNOWN_LAUNCH_CONFIG, &event);
    } else if (is_range || IS(type, "UserMarker")) {
        event = scope_of(slots);
        wp_batch_scope(batch, name, WP_SCOPE_RANGE, &event);
    } else if (!wp_is_bookkeeping(type) && !wp_is_rpd_overhead(name)) {
        event.correlation = own_correlation(name, &event);
        wp_batch_call(batch, name, &event);
    }
}

static void add_flow(struct wp_chrome_events *events, const struct wp_span *slots, bool is_start)
{
    struct wp_span category = wp_json_bare(slots[CATEGORY]);
    if (!IS(category, "DataFlow") && !IS(category, "api_op"))
        return;
    struct wp_chrome_flow flow = {.time_ns = nanoseconds(slots[TIME]),
                                  .id = identity(slots[ID]),
                                  .process = identity(slots[PROCESS]),
                                  .thread = identity(slots[THREAD]),
                                  .is_start = is_start};
    events->batch.failed |= flow.time_ns >= 0 && !WP_PUSH(&events->flows, flow);
}

/* A beginning is added as a scope with no end, which the edge that ends it supplies later. */
static void add_edge(struct wp_chrome_events *events, const struct wp_span *slots, bool is_start)
{
    struct wp_batch *batch = &events->batch;
    struct wp_event event = slice_of(slots);
    struct wp_span category = wp_json_bare(slots[CATEGORY]);
    size_t known = batch->scopes.count;
    if (is_start && !wp_words_have("python_function gpu_user_annotation Trace kernel Kernel "
                                   "cuda_runtime cuda_driver Runtime gpu_memcpy gpu_memset",
                                   category)) {
        bool is_operator = IS(category, "cpu_op") || IS(category, "Operator");
        event.end_ns = WP_NO_TIME;
        event.process_index = process_of(batch, slots);
        add_attributes(events, slots + FIRST_ATTRIBUTE);
        wp_batch_scope(batch, wp_json_text(slots[NAME], &batch->scratch),
                       is_operator ? WP_SCOPE_OPERATOR : WP_SCOPE_RANGE, &event);
    }
    struct wp_edge edge = {event.start_ns, event.process, event.thread,
                           batch->scopes.count > known ? (uint32_t)known : WP_NONE, is_start};
    batch->failed |= edge.time_ns != WP_NO_TIME && !WP_PUSH(&events->edges, edge);
    events->foreign += is_start ? 1 : 0;
}

/* Reads an event anew by PyTorch's layout. Other damage fails as it did before. */
__attribute__((cold)) static wp_status mend(struct wp_chrome_events *events,
                                            struct wp_json_stream *stream, uint64_t offset,
                                            int depth, struct wp_span *slots, wp_status status,
                                            struct wp_error *err)
{
    const struct wp_chrome_fields *fields = events->fields;
    size_t slot_count = FIRST_ATTRIBUTE + fields->key_count;
    struct wp_span text;
    const char *end;
    /* A fault in the text takes the cursor there, and a failure to unpack it does not. */
    if (status != WP_OK && (status != WP_ERR_FORMAT || wp_json_offset(stream) == offset))
        return status;
    WP_TRY(wp_stream_look_again(stream, offset, depth, WP_MAX_KERNEL_NAME, &text, err));
    memset(slots, 0, slot_count * sizeof *slots);
    enum wp_mending mending = wp_chrome_mend_event(text, fields->event, slots, &end);
    if (mending == WP_NOT_MENDED)
        return wp_stream_pick(stream, fields->event, slots, slot_count, err);
    stream->json.at = end;
    stream->picked = WP_JSON_PICKED_ANYTHING;
    stream->is_cut_short = false;
    events->mended += mending == WP_MENDED_ARGUMENTS ? 1 : 0;
    return WP_OK;
}

/* A quote and a brace in a string can end an event early, and what follows is then out of place. */
WP_ALWAYS_INLINE bool ends_in_place(const char *at)
{
    if (__builtin_expect(at[0] == ',' && (at[1] == '\n' || at[1] == '{'), 1))
        return true;
    if (wp_json_next_object(at))
        return true;
    at += strspn(at, " \t\r\n");
    if (*at == ',')
        at += 1 + strspn(at + 1, " \t\r\n");
    return *at == '{' || *at == ']' || *at == '\0';
}

wp_status wp_chrome_read_event(struct wp_chrome_events *events, struct wp_json_stream *stream,
                               struct wp_error *err)
{
    const struct wp_chrome_fields *fields = events->fields;
    struct wp_span slots[FIRST_ATTRIBUTE + WP_COUNT(ATTRIBUTES)];
    uint64_t offset = wp_json_offset(stream);
    int depth = stream->json.depth;
    wp_status status =
        wp_stream_pick(stream, fields->event, slots, FIRST_ATTRIBUTE + fields->key_count, err);
    if (status != WP_OK || slots[PROCESS].size == 0 || !ends_in_place(stream->json.at))
        WP_TRY(mend(events, stream, offset, depth, slots, status, err));
    events->picked.filled = stream->picked.filled;
    events->picked.has_escapes = stream->picked.has_escapes;
    int phase = slots[PHASE].size == 3 ? slots[PHASE].data[1] : 0;
    if (phase == 's' || phase == 't' || phase == 'f')
        add_flow(events, slots, phase == 's');
    if (phase != 'X') {
        if (phase == 'B' || phase == 'E')
            add_edge(events, slots, phase == 'B');
        else if (phase == 'i' && fields->has_memory)
            add_memory_event(&events->batch, slots);
    } else if (slots[BEGIN_NS].size > 0) {
        events->tools |= WP_CHROME_ROCPROF;
        add_rocprof_slice(events, slots);
    } else if (add_pytorch_slice(events, slots)) {
        events->tools |= WP_CHROME_PYTORCH;
    } else if (slots[DESCRIPTION].size > 0) {
        events->tools |= WP_CHROME_RPD;
        add_rpd_slice(&events->batch, slots);
    } else {
        events->foreign++;
    }
    return WP_OK;
}
