#include "read/formats/chrome/chrome_event.h"

#include "read/formats/chrome/chrome_mend.h"
#include "read/formats/chrome/pytorch_events.h"
#include "read/formats/chrome/rocm_events.h"

/* Reads an event anew by PyTorch's layout. Other damage fails as it did before. */
__attribute__((cold)) static wp_status mend(struct wp_chrome_events *events,
                                            struct wp_json_stream *stream, uint64_t offset,
                                            int depth, struct wp_span *slots, wp_status status,
                                            struct wp_error *err)
{
    const struct wp_chrome_fields *fields = events->fields;
    size_t slot_count = WP_SLOT_FIRST_ATTRIBUTE + fields->key_count;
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
    struct wp_span slots[WP_MAX_CHROME_SLOTS];
    uint64_t offset = wp_json_offset(stream);
    int depth = stream->json.depth;
    wp_status status = wp_stream_pick(stream, fields->event, slots,
                                      WP_SLOT_FIRST_ATTRIBUTE + fields->key_count, err);
    if (status != WP_OK || slots[WP_SLOT_PROCESS].size == 0 || !ends_in_place(stream->json.at))
        WP_TRY(mend(events, stream, offset, depth, slots, status, err));
    events->picked.filled = stream->picked.filled;
    events->picked.has_escapes = stream->picked.has_escapes;
    int phase = slots[WP_SLOT_PHASE].size == 3 ? slots[WP_SLOT_PHASE].data[1] : 0;
    if (phase == 's' || phase == 't' || phase == 'f')
        wp_add_chrome_flow(events, slots, phase == 's');
    if (phase != 'X') {
        if (phase == 'B' || phase == 'E')
            wp_add_chrome_edge(events, slots, phase == 'B');
        else if (phase == 'i' && fields->has_memory)
            wp_add_pytorch_memory_event(&events->batch, slots);
    } else if (slots[WP_SLOT_BEGIN_NS].size > 0) {
        events->tools |= WP_CHROME_ROCPROF;
        wp_add_rocprof_slice(events, slots);
    } else if (wp_add_pytorch_slice(events, slots)) {
        events->tools |= WP_CHROME_PYTORCH;
    } else if (slots[WP_SLOT_DESCRIPTION].size > 0) {
        events->tools |= WP_CHROME_RPD;
        wp_add_rpd_slice(&events->batch, slots);
    } else {
        events->foreign++;
    }
    return WP_OK;
}
