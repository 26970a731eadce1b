#include "report/sentences.h"

#include <assert.h>
#include <math.h>

#include "base/json/writer.h"
#include "base/text/number.h"
#include "base/text/stanza.h"
#include "base/text/utf8.h"
#include "report/number_format.h"

struct wp_templates {
    const struct wp_stanza *rules, *phrases;
};

/* One sentence in the making. The templates are built in, so a fault in one is an assertion. */
struct filling {
    struct wp_wording wording;
    const struct wp_finding *finding;
    struct wp_buffer text;
    bool is_in_named_phrase; /* in one that a value names */
};

static void fill(struct filling *filling, struct wp_span template);

struct wp_wording wp_doc_wording(struct wp_document *doc, const struct wp_style *style)
{
    struct wp_arena *arena = &doc->arena;
    if (!doc->templates && !arena->failed) {
        struct wp_templates *templates = WP_NEW(arena, struct wp_templates, 1);
        struct wp_error ignored; /* only memory can be lacking */
        if (templates &&
            wp_stanzas_builtin("rules.txt", arena, &templates->rules, &ignored) == WP_OK &&
            wp_stanzas_builtin("phrases.txt", arena, &templates->phrases, &ignored) == WP_OK)
            doc->templates = templates;
        else
            arena->failed = true;
    }
    return (struct wp_wording){doc->templates, style, arena};
}

static const struct wp_stanza *find_stanza(const struct wp_stanza *stanza, struct wp_span name)
{
    while (stanza && !wp_span_is(name, stanza->name))
        stanza = stanza->next;
    return stanza;
}

/* Returns the first line with this key that holds for the finding, or NULL. */
static const char *find_line(const struct wp_stanza *stanza, struct wp_span name, const char *key,
                             const struct wp_finding *finding)
{
    stanza = find_stanza(stanza, name);
    assert(stanza && "a rule or a phrase has no entry");
    for (const struct wp_entry *entry = stanza ? stanza->entries : NULL; entry; entry = entry->next)
        if (strcmp(entry->key, key) == 0 &&
            (!entry->qualifiers[0] || wp_finding_value(finding, wp_span_of(entry->qualifiers))))
            return entry->value;
    return NULL;
}

static void add_phrase(struct filling *filling, struct wp_span name)
{
    const char *line =
        find_line(filling->wording.templates->phrases, name, "text", filling->finding);
    if (line)
        fill(filling, wp_span_of(line));
}

/* A name that comes from a digest may be that of no phrase, or of one that leads back here. */
static void add_named_phrase(struct filling *filling, struct wp_span name)
{
    if (filling->is_in_named_phrase || !find_stanza(filling->wording.templates->phrases, name)) {
        wp_buffer_putc(&filling->text, '?');
        return;
    }
    filling->is_in_named_phrase = true;
    add_phrase(filling, name);
    filling->is_in_named_phrase = false;
}

static void add_number(struct filling *filling, struct wp_span name, struct wp_span form,
                       double number)
{
    struct wp_buffer *out = &filling->text;
    const struct wp_style *style = filling->wording.style;
    bool is_usual = form.size == 0;
    if (is_usual && wp_span_take_suffix(&name, "_ns"))
        wp_format_number(out, style, WP_AS_TIME_NS, number);
    else if (is_usual && wp_span_take_suffix(&name, "_bytes"))
        wp_format_number(out, style, WP_AS_BYTES, number);
    else if (wp_span_is(form, "0") || (is_usual && wp_span_take_suffix(&name, "_percent")) ||
             isinf(number))
        wp_buffer_printf(out, "%.0f", number);
    else if (wp_span_is(form, "1"))
        wp_buffer_printf(out, "%.1f", number);
    else if (wp_span_is(form, "g"))
        wp_buffer_printf(out, "%g", number);
    else if (wp_span_is(form, "kib"))
        wp_buffer_printf(out, "%.4g", number / 1024);
    else {
        assert(is_usual || wp_span_is(form, "count"));
        wp_format_number(out, style, WP_AS_COUNT, round(number));
    }
}

static void add_value(struct filling *filling, struct wp_span name, struct wp_span form)
{
    const struct wp_finding_value *value = wp_finding_value(filling->finding, name);
    /* A check leaves out a number that came to NaN, as one from absurd input may. */
    if (!value)
        wp_buffer_putc(&filling->text, '?');
    else if (value->type != WP_VALUE_TEXT)
        add_number(filling, name, form, value->number);
    else if (wp_span_is(form, "phrase"))
        add_named_phrase(filling, wp_span_of(value->text));
    else if (wp_span_is(form, "full"))
        wp_buffer_puts(&filling->text, value->text);
    else
        wp_buffer_printf(&filling->text, "%.*s",
                         WP_SPAN_ARGS(wp_utf8_head(wp_span_of(value->text), 60)));
}

/* Returns the offset of the first `mark` outside any inner braces, or the size of the text. */
static size_t find_mark(struct wp_span text, char mark)
{
    size_t at = 0;
    for (size_t depth = 0; at < text.size && (depth > 0 || text.data[at] != mark); at++) {
        depth += text.data[at] == '{' ? 1 : 0;
        depth -= text.data[at] == '}' ? 1 : 0;
    }
    return at;
}

static struct wp_span after(struct wp_span text, size_t offset)
{
    return wp_span_between(text.data + WP_MIN(offset + 1, text.size), text.data + text.size);
}

static void add_either(struct filling *filling, struct wp_span both, bool takes_first)
{
    size_t bar = find_mark(both, '|');
    fill(filling, takes_first ? (struct wp_span){both.data, bar} : after(both, bar));
}

/* `field` is what stands between a pair of braces. */
static void add_field(struct filling *filling, struct wp_span field)
{
    if (wp_span_take_prefix(&field, "@")) {
        add_phrase(filling, field);
        return;
    }
    struct wp_span name = {field.data, 0};
    while (name.size < field.size && wp_is_word_char(field.data[name.size]))
        name.size++;
    struct wp_span rest = after(field, name.size);
    const struct wp_finding_value *value = wp_finding_value(filling->finding, name);
    if (field.data[name.size] == '?')
        add_either(filling, rest, value != NULL);
    else if (field.data[name.size] == '#')
        add_either(filling, rest, value && value->number == 1);
    else
        add_value(filling, name, rest);
}

static void fill(struct filling *filling, struct wp_span template)
{
    while (template.size > 0) {
        size_t open = find_mark(template, '{');
        wp_buffer_add(&filling->text, (struct wp_span){template.data, open});
        if (open == template.size)
            return;
        struct wp_span rest = after(template, open);
        size_t close = find_mark(rest, '}');
        assert(close < rest.size && "a template lacks a closing brace");
        add_field(filling, (struct wp_span){rest.data, close});
        template = after(rest, close);
    }
}

static const char *sentence(struct wp_wording wording, const struct wp_finding *finding,
                            const char *key, const char *fallback)
{
    if (!wording.templates) /* the document has failed */
        return "";
    struct filling filling = {wording, .finding = finding};
    const char *line =
        find_line(wording.templates->rules, wp_span_of(finding->rule->id), key, finding);
    assert(line || fallback);
    fill(&filling, wp_span_of(line ? line : fallback));
    return wp_arena_take(wording.arena, &filling.text);
}

const char *wp_evidence_text(struct wp_wording wording, const struct wp_finding *finding)
{
    if (!finding)
        return NULL;
    const char *own = sentence(wording, finding, "evidence", "");
    return finding->joined ? wp_arena_format(wording.arena, "%s %s",
                                             wp_evidence_text(wording, finding->joined), own)
                           : own;
}

const char *wp_advice_text(struct wp_wording wording, const struct wp_finding *finding)
{
    if (!finding)
        return NULL;
    return finding->is_in_library
               ? sentence(wording, finding, "library_advice", "{@library advice}")
               : sentence(wording, finding, "advice", "");
}

const char *wp_verdict_advice(struct wp_wording wording, const struct wp_verdict *verdict)
{
    return wp_advice_text(wording, verdict->remedy ? verdict->remedy : verdict->finding);
}

const char *wp_whole_of_share(const struct wp_diagnosis *diagnosis,
                              const struct wp_finding *finding)
{
    if (wp_finding_value(finding, wp_span_of("is_of_traffic")))
        return "traffic to memory";
    if (wp_finding_value(finding, wp_span_of("is_of_kernel_time")))
        return "time in kernels";
    return diagnosis->hotspots && diagnosis->hotspots->traced_count == 0 ? "sampled time"
                                                                         : "traced cycles";
}

const char *wp_others_text(struct wp_wording wording, struct wp_cause cause)
{
    struct wp_finding others = wp_empty_finding(cause.findings->rule, WP_NONE, wording.arena);
    for (size_t i = 0; i < cause.findings[1].values.count; i++)
        (void)WP_ARENA_PUSH(wording.arena, &others.values, cause.findings[1].values.items[i]);
    wp_put_number(&others, "others", (double)cause.count - 1);
    return sentence(wording, &others, "others", "Likewise {others} more.");
}

/* Returns NULL if no line of the phrase holds. */
static const char *phrase(struct wp_wording wording, const struct wp_finding *finding,
                          const char *name)
{
    struct filling filling = {wording, .finding = finding};
    if (wording.templates)
        add_phrase(&filling, wp_span_of(name));
    return filling.text.size || filling.text.failed ? wp_arena_take(wording.arena, &filling.text)
                                                    : NULL;
}

const char *wp_origin_text(struct wp_wording wording, const struct wp_finding *finding)
{
    return finding->rule->source == WP_FROM_OPERATORS ? phrase(wording, finding, "origin") : NULL;
}

const char *wp_unjudged_text(struct wp_wording wording, const struct wp_diagnosis *diagnosis)
{
    struct wp_finding reason = wp_unjudged_finding(&diagnosis->unjudged, diagnosis->window_ns,
                                                   diagnosis->host, wording.arena);
    return phrase(wording, &reason, "unjudged");
}

const char *wp_values_json(const struct wp_finding *finding, struct wp_arena *arena)
{
    struct wp_buffer text = {0};
    struct wp_json_writer json = {.out = &text};
    wp_json_open(&json, '{');
    for (size_t i = 0; i < finding->values.count; i++) {
        const struct wp_finding_value *value = &finding->values.items[i];
        if (value->type == WP_VALUE_NUMBER)
            wp_json_number(wp_json_key(&json, value->name), value->number);
    }
    wp_json_close(&json);
    return wp_arena_take(arena, &text);
}
