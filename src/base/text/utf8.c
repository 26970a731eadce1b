#include "base/text/utf8.h"

#include <utf8proc.h>

#include "base/array.h"

uint32_t wp_utf8_take(struct wp_span *text)
{
    utf8proc_int32_t character = (unsigned char)text->data[0];
    utf8proc_ssize_t size = 1;
    if (character >= 0x80)
        size = utf8proc_iterate((const utf8proc_uint8_t *)text->data, (utf8proc_ssize_t)text->size,
                                &character);
    if (size < 0) {
        character = WP_REPLACEMENT_CHARACTER;
        size = 1;
    }
    text->data += size;
    text->size -= (size_t)size;
    return (uint32_t)character;
}

void wp_utf8_put(struct wp_buffer *out, uint32_t character)
{
    utf8proc_uint8_t bytes[4];
    utf8proc_ssize_t size = utf8proc_encode_char((utf8proc_int32_t)character, bytes);
    wp_buffer_add(out, (struct wp_span){(const char *)bytes, (size_t)size});
}

bool wp_utf8_is_control(uint32_t character)
{
    bool reorders_text = (character >= 0x2028 && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_text;
}

void wp_utf8_add_printable(struct wp_buffer *out, struct wp_span text)
{
    while (text.size > 0) {
        size_t plain = 0;
        while (plain < text.size && text.data[plain] >= ' ' && text.data[plain] <= '~')
            plain++;
        wp_buffer_add(out, (struct wp_span){text.data, plain});
        text = (struct wp_span){text.data + plain, text.size - plain};
        if (text.size == 0)
            break;
        uint32_t character = wp_utf8_take(&text);
        if (wp_utf8_is_control(character))
            wp_buffer_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
        else
            wp_utf8_put(out, character);
    }
}

/* wcwidth would depend on the process's locale, which a library must leave alone. */
static size_t width_of(uint32_t character)
{
    return character < 0x80 ? 1 : (size_t)utf8proc_charwidth((utf8proc_int32_t)character);
}

static size_t ascii_run(struct wp_span text)
{
    size_t size = 0;
    while (size < text.size && (unsigned char)text.data[size] < 0x80)
        size++;
    return size;
}

void wp_utf8_add_valid(struct wp_buffer *out, struct wp_span text)
{
    while (text.size > 0) {
        size_t plain = ascii_run(text);
        wp_buffer_add(out, (struct wp_span){text.data, plain});
        text = (struct wp_span){text.data + plain, text.size - plain};
        if (text.size > 0)
            wp_utf8_put(out, wp_utf8_take(&text));
    }
}

size_t wp_utf8_width(struct wp_span text)
{
    size_t width = ascii_run(text);
    text = (struct wp_span){text.data + width, text.size - width};
    while (text.size > 0)
        width += width_of(wp_utf8_take(&text));
    return width;
}

struct wp_span wp_utf8_head(struct wp_span text, size_t width)
{
    size_t used = ascii_run((struct wp_span){text.data, WP_MIN(text.size, width)});
    for (struct wp_span rest = {text.data + used, text.size - used}; rest.size > 0;) {
        const char *before = rest.data;
        used += width_of(wp_utf8_take(&rest));
        if (used > width)
            return wp_span_between(text.data, before);
    }
    return text;
}
