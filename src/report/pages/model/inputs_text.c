#include "report/pages/model/inputs_text.h"

#include "base/text/utf8.h"

enum {
    MAX_INPUTS = 12,
    MAX_WIDTH = 80 /* of a size or a type; a list of tensors can be very long */
};

/* Takes the next item of a JSON list. `*at` is on the bracket or the comma before it. */
static struct wp_span next_item(const char **at)
{
    if (**at != '[' && **at != ',')
        return wp_span_of("");
    const char *start = ++*at;
    bool is_quoted = false;
    for (size_t depth = 0; **at && (is_quoted || depth > 0 || !strchr(",]", **at)); ++*at) {
        if (**at == '"')
            is_quoted = !is_quoted;
        else if (!is_quoted && **at == '[')
            depth++;
        else if (!is_quoted && **at == ']')
            depth--;
    }
    bool is_text = *at - start >= 2 && *start == '"';
    return is_text ? wp_span_between(start + 1, *at - 1) : wp_span_between(start, *at);
}

static void add_cut(struct wp_buffer *text, struct wp_span part)
{
    struct wp_span head = wp_utf8_head(part, MAX_WIDTH);
    wp_buffer_add(text, head);
    wp_buffer_puts(text, head.size < part.size ? "…" : "");
}

const char *wp_inputs_text(struct wp_document *doc, const struct wp_operator_row *row)
{
    const char *dims = row->input_dims ? row->input_dims : "";
    const char *types = row->input_types ? row->input_types : "";
    struct wp_buffer text = {0};
    size_t count = 0;
    for (struct wp_span size; (size = next_item(&dims)).size > 0;) {
        struct wp_span type = next_item(&types);
        if (wp_span_equal(size, wp_span_of("[]")) || count++ >= MAX_INPUTS)
            continue;
        wp_buffer_puts(&text, count > 1 ? "; " : "");
        add_cut(&text, size);
        wp_buffer_puts(&text, type.size > 0 ? " " : "");
        add_cut(&text, type);
    }
    if (count > MAX_INPUTS)
        wp_buffer_printf(&text, "; and %zu more", count - MAX_INPUTS);
    return count > 0 ? wp_doc_take(doc, &text) : NULL;
}
