#include "tui/frame.h"

wp_status wp_frame_clear(struct wp_frame *frame, size_t width, size_t height, struct wp_error *err)
{
    size_t count = width * height;
    WP_TRY_ALLOC(WP_RESERVE(&frame->glyphs, count + 1), err);
    frame->width = width;
    frame->height = height;
    frame->glyphs.count = count;
    for (size_t i = 0; i < count; i++)
        frame->glyphs.items[i] = (struct wp_glyph){' ', 0, 0};
    return WP_OK;
}

void wp_frame_mark(struct wp_frame *frame, size_t y, size_t x, size_t count, unsigned look)
{
    for (; y < frame->height && x < frame->width && count > 0; x++, count--) {
        struct wp_glyph *glyph = &frame->glyphs.items[y * frame->width + x];
        /* Reversed, a faint or coloured part would break the bar into patches. */
        if (look & WP_LOOK_REVERSE)
            glyph->look &= ~(unsigned)(WP_LOOK_FAINT | WP_LOOK_ACCENT);
        glyph->look |= look;
    }
}

struct wp_pen wp_pen_at(struct wp_frame *frame, size_t y, size_t x, unsigned look)
{
    return (struct wp_pen){
        .frame = frame, .y = y, .x = x, .end = y < frame->height ? frame->width : 0, .look = look};
}

static struct wp_glyph *glyph_at(const struct wp_pen *pen, size_t x)
{
    return &pen->frame->glyphs.items[pen->y * pen->frame->width + x];
}

static void put(struct wp_pen *pen, uint32_t character, size_t width)
{
    /* Half of a wide character cannot stay. */
    if (glyph_at(pen, pen->x)->character == 0)
        glyph_at(pen, pen->x - 1)->character = ' ';
    for (size_t i = 0; i < width; i++)
        *glyph_at(pen, pen->x++) = (struct wp_glyph){i == 0 ? character : 0, 0, pen->look};
    if (pen->x < pen->frame->width && glyph_at(pen, pen->x)->character == 0)
        glyph_at(pen, pen->x)->character = ' ';
}

bool wp_pen_write(struct wp_pen *pen, struct wp_span text)
{
    while (text.size > 0) {
        const char *start = text.data;
        uint32_t character = wp_utf8_take(&text);
        size_t width = wp_utf8_width(wp_span_between(start, text.data));
        if (wp_utf8_is_control(character))
            character = WP_REPLACEMENT_CHARACTER;
        if (pen->skip > 0) {
            pen->x += width > pen->skip ? 1 : 0;
            pen->skip -= WP_MIN(pen->skip, width);
        } else if (pen->x + width > pen->end) {
            pen->x = WP_MAX(pen->x, pen->end);
            return false;
        } else if (width > 0) {
            put(pen, character, width);
        } else if (pen->x > 0) {
            glyph_at(pen, pen->x - 1)->combining = character;
        }
    }
    return true;
}

void wp_pen_field(struct wp_pen *pen, const char *text, size_t width, bool to_the_right)
{
    size_t start = pen->x;
    size_t visible = start < pen->end ? WP_MIN(width, pen->end - start) : 0;
    struct wp_span all = wp_span_of(text);
    struct wp_span head = wp_utf8_head(all, visible);
    if (head.size == all.size) {
        pen->x += to_the_right ? visible - wp_utf8_width(all) : 0;
        (void)wp_pen_write(pen, all);
    } else if (visible > 0) {
        (void)wp_pen_write(pen, wp_utf8_head(all, visible - 1));
        (void)wp_pen_write(pen, wp_span_of("…"));
    }
    pen->x = start + width;
}

char wp_ascii_for(uint32_t character)
{
    static const struct {
        uint32_t first, last;
        const char *ascii; /* one for all, or one for each */
    } stand_ins[] = {
        {0xb2, 0xb3, "23"},         {0xb5, 0xb5, "u"},        {0xb7, 0xb7, "."},
        {0xb9, 0xb9, "1"},          {0xd7, 0xd7, "x"},        {0x2013, 0x2014, "-"},
        {0x2026, 0x2026, "~"},      {0x2039, 0x203a, "<>"},   {0x2070, 0x2070, "0"},
        {0x2074, 0x2079, "456789"}, {0x2190, 0x2193, "<^>v"}, {0x2500, 0x2500, "-"},
        {0x2502, 0x2502, "|"},      {0x250c, 0x253c, "+"},    {0x2581, 0x2587, "__--==#"},
        {0x2588, 0x258c, "#"},      {0x258d, 0x258f, ":"},    {0x25a0, 0x25cf, "*"},
        {0x2800, 0x28ff, "."},
    };
    if (character < 0x80)
        return (char)character;
    for (size_t i = 0; i < WP_COUNT(stand_ins); i++)
        if (character >= stand_ins[i].first && character <= stand_ins[i].last)
            return stand_ins[i].ascii[stand_ins[i].ascii[1] ? character - stand_ins[i].first : 0];
    return '?';
}
