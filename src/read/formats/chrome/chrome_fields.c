#include "read/formats/chrome/chrome_fields.h"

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
    WP_JSON_FIELD("correlation", WP_SLOT_CORRELATION),
    WP_JSON_FIELD("device", WP_SLOT_DEVICE),
    WP_JSON_FIELD("stream", WP_SLOT_STREAM),
    WP_JSON_FIELD("grid", WP_SLOT_GRID),
    WP_JSON_FIELD("block", WP_SLOT_BLOCK),
    WP_JSON_FIELD("registers per thread", WP_SLOT_REGISTERS),
    WP_JSON_FIELD("shared memory", WP_SLOT_SHARED),
    WP_JSON_FIELD("bytes", WP_SLOT_BYTES),
    WP_JSON_FIELD("BeginNs", WP_SLOT_BEGIN_NS),
    WP_JSON_FIELD("desc", WP_SLOT_DESCRIPTION),
    WP_JSON_FIELD("rank", WP_SLOT_RANK),
    WP_JSON_FIELD("Device Id", WP_SLOT_MEMORY_GPU),
    WP_JSON_FIELD("Bytes", WP_SLOT_MEMORY_BYTES),
    WP_JSON_FIELD("Total Allocated", WP_SLOT_ALLOCATED),
    WP_JSON_FIELD("Total Reserved", WP_SLOT_RESERVED),
};

static const struct wp_json_field FIELDS[] = {
    WP_JSON_FIELD("ph", WP_SLOT_PHASE),     WP_JSON_FIELD("cat", WP_SLOT_CATEGORY),
    WP_JSON_FIELD("name", WP_SLOT_NAME),    WP_JSON_FIELD("pid", WP_SLOT_PROCESS),
    WP_JSON_FIELD("tid", WP_SLOT_THREAD),   WP_JSON_FIELD("ts", WP_SLOT_TIME),
    WP_JSON_FIELD("dur", WP_SLOT_DURATION), WP_JSON_FIELD("id", WP_SLOT_ID),
};

_Static_assert(WP_COUNT(ARGUMENT_FIELDS) + WP_COUNT(ATTRIBUTES) + 2 < WP_MAX_CHROME_FIELDS,
               "all arguments and the end of their list must fit");
_Static_assert(WP_SLOT_FIRST_ATTRIBUTE + WP_COUNT(ATTRIBUTES) <= WP_MAX_CHROME_SLOTS,
               "each attribute must have a slot");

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
        (struct wp_json_field)WP_JSON_OBJECT("args", WP_SLOT_ARGUMENTS, fields->arguments);
    memcpy(fields->arguments, ARGUMENT_FIELDS, sizeof ARGUMENT_FIELDS);
    for (size_t i = 0; i < WP_COUNT(ATTRIBUTES); i++) {
        if (!(request & WP_REQUEST(ATTRIBUTES[i].key)))
            continue;
        size_t at = fields->key_count++;
        const char *argument = ATTRIBUTES[i].argument;
        fields->keys[at] = ATTRIBUTES[i].key;
        fields->arguments[WP_COUNT(ARGUMENT_FIELDS) + at] =
            (struct wp_json_field){argument, strlen(argument), WP_SLOT_FIRST_ATTRIBUTE + at, NULL};
    }
    struct wp_json_field *next = &fields->arguments[WP_COUNT(ARGUMENT_FIELDS) + fields->key_count];
    if (options->takes_launches_for_kernels) {
        *next = (struct wp_json_field)WP_JSON_FIELD("kernel", WP_SLOT_LAUNCHED_KERNEL);
    } else if (options->wants_activity) {
        next[0] = (struct wp_json_field)WP_JSON_FIELD("External id", WP_SLOT_EXTERNAL_ID);
        next[1] = (struct wp_json_field)WP_JSON_FIELD("external id", WP_SLOT_EXTERNAL_ID);
    }
}
