/* The export in Perfetto's protobuf: track events in one sequence, with interned names. */
#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/id_map.h"
#include "export/builtin.h"
#include "export/formats/drawing.h"

enum field {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,

    INTERNED_CATEGORY = 1,
    INTERNED_EVENT_NAME = 2,
    INTERNED_ANNOTATION_NAME = 3,
    NAME_ID = 1,
    NAME_TEXT = 2,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    PROCESS_ID = 1,
    PROCESS_NAME = 6,
    PROCESS_LABEL = 8,

    EVENT_CATEGORY_ID = 3,
    EVENT_ANNOTATION = 4,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_DOUBLE = 44,
    EVENT_FLOW = 47,

    ANNOTATION_NAME_ID = 1,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_TEXT = 6,
};

enum {
    VARINT = 0,
    FIXED64 = 1,
    DELIMITED = 2,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
    TYPE_COUNTER = 4,
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    FIELD_BYTES = 32, /* enough for all of a label or an annotation but its text */
    FULL_BUFFER = 256 << 10,
    PACKET_BYTES = 256 /* enough for all but the text, the launch and the flows of a few packets */
};

enum annotation {
    ID = 1,
    GRID,
    WORKGROUP,
    LDS,
    SCRATCH,
    VGPRS,
    AGPRS,
    SGPRS,
    COUNT,
    BYTES,
    IS_PINNED,
    RANGE, /* of a range its own number, and of a kernel that of its innermost */
    GPU,
    ALLOCATED,
    RESERVED,
    REFUSED,
    ANNOTATIONS_END
};

static const char *const ANNOTATIONS[] = {NULL,
                                          "dispatch_id",
                                          "grid",
                                          "workgroup",
                                          "lds_bytes",
                                          "scratch_bytes",
                                          "vgprs",
                                          "agprs",
                                          "sgprs",
                                          "count",
                                          "bytes",
                                          "is_pinned",
                                          "range_id",
                                          "gpu",
                                          "allocated_bytes",
                                          "reserved_bytes",
                                          "refused_bytes"};

struct perfetto {
    struct wp_drawing drawing;
    struct wp_id_map names;    /* by their address and their kind */
    struct wp_span *launches;  /* the name and annotations of each, encoded when first needed */
    struct wp_span *sets;      /* likewise the annotations of each set of attributes */
    WP_ARRAY(uint8_t) pending; /* whole packets */
};

/* Each of these writes at `at`, where `reserve` has made space, and returns the end. */

static inline uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at = (uint8_t)value;
    return at + 1;
}

static inline uint8_t *put_number(uint8_t *at, enum field field, uint64_t value)
{
    return put_varint(put_varint(at, field << 3 | VARINT), value);
}

static inline uint8_t *put_fixed(uint8_t *at, enum field field, uint64_t value)
{
    at = put_varint(at, field << 3 | FIXED64);
    for (int i = 0; i < 8; i++)
        *at++ = (uint8_t)(value >> 8 * i);
    return at;
}

static uint8_t *put_bytes(uint8_t *at, enum field field, struct wp_span bytes)
{
    return mempcpy(put_varint(put_varint(at, field << 3 | DELIMITED), bytes.size), bytes.data,
                   bytes.size);
}

static uint8_t *put_text(uint8_t *at, enum field field, const char *text)
{
    return put_bytes(at, field, wp_span_of(text));
}

/* Leaves one byte for the size, which is enough for nearly all. */
static inline uint8_t *open_message(uint8_t *at, enum field field)
{
    return put_varint(at, field << 3 | DELIMITED) + 1;
}

static inline uint8_t *close_message(uint8_t *body, uint8_t *end)
{
    size_t size = (size_t)(end - body);
    size_t more = 0;
    for (size_t rest = size >> 7; rest > 0; rest >>= 7)
        more++;
    if (more > 0)
        memmove(body + more, body, size);
    (void)put_varint(body - 1, size);
    return end + more;
}

static inline uint8_t *close_packet(uint8_t *packet, uint8_t *at, unsigned flags)
{
    at = put_number(at, PACKET_SEQUENCE, 1);
    return close_message(packet, flags ? put_number(at, PACKET_FLAGS, flags) : at);
}

static inline uint8_t *put_integer(uint8_t *at, enum annotation name, int64_t value)
{
    if (value == WAVEPROF_UNKNOWN)
        return at;
    uint8_t *body = open_message(at, EVENT_ANNOTATION);
    return close_message(body, put_number(put_number(body, ANNOTATION_NAME_ID, name),
                                          ANNOTATION_INTEGER, (uint64_t)value));
}

static uint8_t *put_size(uint8_t *at, enum annotation name, int64_t size, const int64_t *xyz)
{
    struct wp_error text;
    if (xyz[0] == WAVEPROF_UNKNOWN)
        return put_integer(at, name, size);
    wp_error_set(&text, "%" PRId64 " x %" PRId64 " x %" PRId64, xyz[0], xyz[1], xyz[2]);
    uint8_t *body = open_message(at, EVENT_ANNOTATION);
    return close_message(
        body, put_text(put_number(body, ANNOTATION_NAME_ID, name), ANNOTATION_TEXT, text.message));
}

static uint8_t *put_name(uint8_t *at, enum field field, uint64_t id, const char *text)
{
    uint8_t *body = open_message(at, field);
    return close_message(body, put_text(put_number(body, NAME_ID, id), NAME_TEXT, text));
}

/* Returns space for a few packets and `size` more bytes, or NULL after telling the host why. */
static inline uint8_t *reserve(struct perfetto *perfetto, size_t size)
{
    if (WP_RESERVE(&perfetto->pending, perfetto->pending.count + PACKET_BYTES + size))
        return perfetto->pending.items + perfetto->pending.count;
    (void)perfetto->drawing.host->fail(perfetto->drawing.host, NULL);
    return NULL;
}

static int flush(struct perfetto *perfetto)
{
    struct waveprof_host *host = perfetto->drawing.host;
    size_t size = perfetto->pending.count;
    perfetto->pending.count = 0;
    return host->write(host, 0, perfetto->pending.items, size);
}

static inline int keep(struct perfetto *perfetto, const uint8_t *end)
{
    perfetto->pending.count = (size_t)(end - perfetto->pending.items);
    assert(perfetto->pending.count <= perfetto->pending.capacity);
    return perfetto->pending.count >= FULL_BUFFER ? flush(perfetto) : 0;
}

static uint64_t uuid_of_group(uint32_t group)
{
    return (uint64_t)group * 2 - 1;
}

static uint64_t uuid_of_track(struct wp_drawn_track track)
{
    return (uint64_t)track.number * 2;
}

/* Adds one line. A value that is missing, or that has several, is left out. */
static void add_label(struct wp_buffer *labels, const char *prefix, const char *key,
                      const char *value)
{
    if (value && value[0] && !strchr(value, '\n'))
        wp_buffer_printf(labels, "%s%s=%s\n", prefix, key, value);
}

/* The first group carries the description of the system, and the flags and notes of the profile. */
static void add_fact_labels(struct wp_buffer *labels, const struct waveprof_profile *profile)
{
    for (size_t i = 0; i < profile->fact_count; i++) {
        const struct waveprof_fact *fact = profile->facts[i];
        if (strcmp(fact->section, "system") == 0)
            add_label(labels, "", fact->key,
                      strcmp(fact->origin, "user") == 0 ? fact->value : fact->recorded);
        else if (strcmp(fact->section, "note") == 0)
            add_label(labels, "note ", fact->key, fact->value);
        else if (wp_words_have("is_filtered counts_vgprs_in_fours has_static_lds_only",
                               wp_span_of(fact->key)) &&
                 strcmp(fact->value, "1") == 0)
            add_label(labels, "", fact->key, fact->value);
    }
}

static int write_process(struct perfetto *perfetto, uint32_t group, const char *name,
                         struct wp_span labels)
{
    size_t size = strlen(name);
    struct wp_span line;
    for (struct wp_span rest = labels; wp_span_next_word(&rest, "\n", &line);)
        size += line.size + FIELD_BYTES;
    uint8_t *at = reserve(perfetto, size);
    if (!at)
        return -1;
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *track = open_message(packet, PACKET_TRACK);
    uint8_t *process =
        open_message(put_number(track, TRACK_UUID, uuid_of_group(group)), TRACK_PROCESS);
    at = put_text(put_number(process, PROCESS_ID, group), PROCESS_NAME, name);
    while (wp_span_next_word(&labels, "\n", &line))
        at = put_bytes(at, PROCESS_LABEL, line);
    return keep(perfetto,
                close_packet(packet, close_message(track, close_message(process, at)), 0));
}

static int write_group(void *canvas, uint32_t group, const char *name,
                       const struct waveprof_rank *rank)
{
    struct perfetto *perfetto = canvas;
    struct waveprof_host *host = perfetto->drawing.host;
    struct wp_buffer labels = {0};
    add_label(&labels, "rank ", "name", rank->name);
    add_label(&labels, "rank ", "host", rank->host);
    if (group == 1)
        add_fact_labels(&labels, perfetto->drawing.profile);
    int result = labels.failed ? host->fail(host, NULL)
                               : write_process(perfetto, group, name, wp_buffer_span(&labels));
    wp_buffer_free(&labels);
    return result;
}

static int write_track(void *canvas, struct wp_drawn_track own, const char *name, bool has_samples)
{
    uint8_t *at = reserve(canvas, strlen(name));
    if (!at)
        return -1;
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *track = open_message(packet, PACKET_TRACK);
    at = put_text(put_number(track, TRACK_UUID, uuid_of_track(own)), TRACK_NAME, name);
    at = put_number(at, TRACK_PARENT, uuid_of_group(own.group));
    at = has_samples ? put_text(at, TRACK_COUNTER, "") : at;
    return keep(canvas, close_packet(packet, close_message(track, at), 0));
}

static int intern(struct perfetto *perfetto, enum field kind, const char *name, uint32_t *id)
{
    uint64_t key = (uint64_t)(uintptr_t)name << 2 | kind;
    *id = wp_id_map_find(&perfetto->names, key);
    if (*id != WP_NONE)
        return 0;
    *id = (uint32_t)perfetto->names.count + ANNOTATIONS_END;
    if (!wp_id_map_add(&perfetto->names, key, *id))
        return perfetto->drawing.host->fail(perfetto->drawing.host, NULL);
    uint8_t *at = reserve(perfetto, strlen(name));
    if (!at)
        return -1;
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *interned = open_message(packet, PACKET_INTERNED);
    at = close_message(interned, put_name(interned, kind, *id, name));
    return keep(perfetto, close_packet(packet, at, NEEDS_STATE));
}

/* Encodes the name and annotations of a launch config. After a failure it still has no bytes. */
static void encode_launch(struct perfetto *perfetto, const struct waveprof_launch *launch)
{
    uint8_t bytes[2 * PACKET_BYTES];
    uint32_t name;
    if (intern(perfetto, INTERNED_EVENT_NAME, launch->kernel->label, &name) != 0)
        return;
    uint8_t *at = put_number(bytes, EVENT_NAME_ID, name);
    at = put_size(at, GRID, launch->grid, launch->grid_xyz);
    at = put_size(at, WORKGROUP, launch->workgroup, launch->workgroup_xyz);
    at = put_integer(put_integer(at, LDS, launch->lds_bytes), SCRATCH, launch->scratch_bytes);
    at = put_integer(put_integer(at, VGPRS, launch->vgprs), AGPRS, launch->agprs);
    at = put_integer(at, SGPRS, launch->sgprs);
    struct wp_span *kept = &perfetto->launches[launch->index];
    *kept = wp_span_between((const char *)bytes, (const char *)at);
    kept->data = wp_arena_copy(&perfetto->drawing.arena, *kept);
    if (!kept->data)
        (void)perfetto->drawing.host->fail(perfetto->drawing.host, NULL);
}

/* Encodes the annotations of a set of attributes. After a failure it still has no bytes. */
static void encode_set(struct perfetto *perfetto, const struct waveprof_attribute_set *set)
{
    size_t size = 0;
    for (size_t i = 0; i < set->count; i++)
        size += strlen(set->attributes[i]->text) + FIELD_BYTES;
    uint8_t *bytes = WP_NEW(&perfetto->drawing.arena, uint8_t, size);
    uint8_t *at = bytes;
    if (!bytes) {
        (void)perfetto->drawing.host->fail(perfetto->drawing.host, NULL);
        return;
    }
    for (size_t i = 0; i < set->count; i++) {
        const struct waveprof_attribute *attribute = set->attributes[i];
        uint32_t name;
        if (intern(perfetto, INTERNED_ANNOTATION_NAME, attribute->key, &name) != 0)
            return;
        uint8_t *body = open_message(at, EVENT_ANNOTATION);
        at = put_number(body, ANNOTATION_NAME_ID, name);
        at = close_message(body,
                           strcmp(attribute->type, "integer") == 0
                               ? put_number(at, ANNOTATION_INTEGER, (uint64_t)attribute->integer)
                               : put_text(at, ANNOTATION_TEXT, attribute->text));
    }
    perfetto->sets[set->index] = wp_span_between((const char *)bytes, (const char *)at);
}

/* Gives the encoded attributes of a slice, and for one on the host the id of its kind. */
static inline int prepare_slice(struct perfetto *perfetto, const struct wp_slice_drawn *slice,
                                struct wp_span *attributes, uint32_t *category)
{
    const struct waveprof_attribute_set *set = NULL;
    if (slice->kind == WP_SLICE_KERNEL) {
        set = ((const struct waveprof_dispatch *)slice->event)->attributes;
    } else if (slice->kind == WP_SLICE_COPY) {
        set = ((const struct waveprof_copy *)slice->event)->attributes;
    } else if (slice->kind == WP_SLICE_CALL || slice->kind == WP_SLICE_RANGE) {
        const struct waveprof_span *span = slice->event;
        set = span->attributes;
        if (intern(perfetto, INTERNED_CATEGORY, span->kind, category) != 0)
            return -1;
    }
    if (set && !perfetto->sets[set->index].data)
        encode_set(perfetto, set);
    *attributes = set ? perfetto->sets[set->index] : wp_span_of("");
    return attributes->data ? 0 : -1;
}

static inline uint8_t *open_event(uint8_t *packet, int64_t time_ns)
{
    return open_message(put_number(packet, PACKET_TIMESTAMP, (uint64_t)time_ns), PACKET_EVENT);
}

static inline uint8_t *put_type(uint8_t *at, unsigned type, struct wp_drawn_track track)
{
    return put_number(put_number(at, EVENT_TYPE, type), EVENT_TRACK, uuid_of_track(track));
}

/* Writes the annotations of an event that is no kernel. */
static uint8_t *put_details(uint8_t *at, const struct wp_slice_drawn *slice)
{
    if (slice->kind == WP_SLICE_COPY) {
        const struct waveprof_copy *copy = slice->event;
        at = put_integer(at, BYTES, copy->bytes);
        return copy->is_pinned == 1 ? put_integer(at, IS_PINNED, 1) : at;
    }
    if (slice->kind == WP_SLICE_MEMORY) {
        const struct waveprof_memory_event *event = slice->event;
        at = put_integer(put_integer(at, GPU, event->gpu), ALLOCATED, event->allocated_bytes);
        at = put_integer(at, RESERVED, event->reserved_bytes);
        return put_integer(at, REFUSED, event->refused_bytes);
    }
    return slice->kind == WP_SLICE_RANGE
               ? put_integer(at, RANGE, ((const struct waveprof_span *)slice->event)->index)
               : at;
}

/* The end goes out with the beginning: Perfetto sorts by time, and keeps the order of ties. */
static int write_slice(void *canvas, const struct wp_slice_drawn *slice)
{
    struct perfetto *perfetto = canvas;
    const struct waveprof_dispatch *dispatch = slice->kind == WP_SLICE_KERNEL ? slice->event : NULL;
    const struct wp_span *launch = dispatch ? &perfetto->launches[dispatch->launch->index] : NULL;
    uint32_t name = 0;
    if (launch && !launch->data)
        encode_launch(perfetto, dispatch->launch);
    if (launch ? !launch->data : intern(perfetto, INTERNED_EVENT_NAME, slice->name, &name) != 0)
        return -1;
    struct wp_span attributes;
    uint32_t category = 0;
    if (prepare_slice(perfetto, slice, &attributes, &category) != 0)
        return -1;
    uint8_t *at =
        reserve(perfetto, (launch ? launch->size : 0) + attributes.size + 10 * slice->flow_count);
    if (!at)
        return -1;
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *event = open_event(packet, slice->start_ns);
    at = put_type(event, TYPE_BEGIN, slice->track);
    if (launch) {
        at = put_integer(mempcpy(at, launch->data, launch->size), ID, dispatch->id);
        at = put_integer(at, RANGE, dispatch->place->range);
        if ((dispatch->count > 1 || !isnan(dispatch->min_ns)) && dispatch->count < 0x1p62)
            at = put_integer(at, COUNT, (int64_t)dispatch->count);
    } else {
        at = put_details(put_number(at, EVENT_NAME_ID, name), slice);
    }
    at = category ? put_number(at, EVENT_CATEGORY_ID, category) : at;
    at = mempcpy(at, attributes.data, attributes.size);
    for (uint64_t i = 0; i < slice->flow_count; i++)
        at = put_fixed(at, EVENT_FLOW, slice->first_flow + i);
    packet =
        open_message(close_packet(packet, close_message(event, at), NEEDS_STATE), TRACE_PACKET);
    event = open_event(packet, slice->end_ns);
    at = close_message(event, put_type(event, TYPE_END, slice->track));
    return keep(perfetto, close_packet(packet, at, 0));
}

static int write_sample(void *canvas, struct wp_drawn_track track, const char *name,
                        int64_t time_ns, double value)
{
    uint8_t *at = reserve(canvas, 0);
    uint64_t bits;
    (void)name;
    if (!at)
        return -1;
    memcpy(&bits, &value, sizeof bits);
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *event = open_event(packet, time_ns);
    at = put_fixed(put_type(event, TYPE_COUNTER, track), EVENT_DOUBLE, bits);
    return keep(canvas, close_packet(packet, close_message(event, at), 0));
}

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    static const struct wp_canvas canvas = {
        .group = write_group, .track = write_track, .slice = write_slice, .sample = write_sample};
    struct perfetto *perfetto = *state = calloc(1, sizeof *perfetto);
    if (!perfetto)
        return host->fail(host, NULL);
    if (wp_drawing_begin(&perfetto->drawing, &canvas, host, profile) != 0)
        return -1;
    perfetto->launches = WP_NEW(&perfetto->drawing.arena, struct wp_span, profile->launch_count);
    perfetto->sets = WP_NEW(&perfetto->drawing.arena, struct wp_span, profile->attribute_set_count);
    uint8_t *at = reserve(perfetto, (size_t)ANNOTATIONS_END * FIELD_BYTES);
    if (!at || !perfetto->launches || !perfetto->sets)
        return host->fail(host, NULL);
    uint8_t *packet = open_message(at, TRACE_PACKET);
    uint8_t *interned = at = open_message(packet, PACKET_INTERNED);
    for (enum annotation name = ID; name < ANNOTATIONS_END; name++)
        at = put_name(at, INTERNED_ANNOTATION_NAME, name, ANNOTATIONS[name]);
    return keep(perfetto,
                close_packet(packet, close_message(interned, at), STATE_CLEARED | NEEDS_STATE));
}

static int finish(void *state)
{
    return wp_drawing_finish(state) || flush(state);
}

static void release(void *state)
{
    struct perfetto *perfetto = state;
    wp_drawing_free(&perfetto->drawing);
    wp_id_map_free(&perfetto->names);
    free(perfetto->pending.items);
    free(perfetto);
}

const struct waveprof_plugin wp_perfetto_plugin = {
    .version = WAVEPROF_PLUGIN_VERSION,
    .needs = WP_DRAWING_NEEDS | WAVEPROF_NEEDS_ATTRIBUTES,
    .name = "perfetto",
    .summary = "a timeline in Perfetto's protobuf format",
    .extension = ".pftrace",
    .begin = begin,
    .dispatch = wp_draw_dispatch,
    .copy = wp_draw_copy,
    .call = wp_draw_call,
    .range = wp_draw_range,
    .finish = finish,
    .release = release,
    .python_frame = wp_draw_frame,
    .memory_event = wp_draw_memory_event,
};
