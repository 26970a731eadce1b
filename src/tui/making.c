#include "tui/making.h"

#include "base/text/utf8.h"
#include "report/reference/explain.h"
#include "report/sentences.h"

void wp_making_start(struct wp_making *making, const struct wp_presentation *presentation,
                     const struct wp_request *request, struct wp_document *doc,
                     struct wp_filling *filling)
{
    *making = (struct wp_making){request, doc, filling, *presentation->style, *presentation};
    making->style.width = request->width;
    making->presentation.style = &making->style;
    making->presentation.doc = doc;
    making->presentation.gives_details = true;
}

void wp_add_lead(const struct wp_making *making, const struct wp_section *section, size_t row,
                 struct wp_request to)
{
    (void)WP_ARENA_PUSH(&making->doc->arena, &making->filling->leads,
                        (struct wp_lead){{section, row}, to});
}

void wp_mark_row(const struct wp_making *making, const struct wp_section *table,
                 const struct wp_row *row)
{
    if (!row)
        return;
    if (!making->filling->start.section)
        making->filling->start = (struct wp_row_place){table, (size_t)(row - table->rows.items)};
    (void)WP_ARENA_PUSH(&making->doc->arena, &making->filling->marked, row);
}

void wp_repeat_finding(const struct wp_making *making)
{
    const struct wp_finding *finding = making->request->finding;
    struct wp_wording wording = wp_doc_wording(making->doc, &making->style);
    struct wp_buffer text = {0};
    wp_buffer_printf(&text, "%s: ", finding->rule->id);
    wp_utf8_add_printable(&text, wp_span_of(wp_evidence_text(wording, finding)));
    making->filling->banner = wp_doc_take(making->doc, &text);
}

const char *wp_cut_text(struct wp_document *doc, const char *text, size_t width)
{
    if (wp_utf8_width(wp_span_of(text)) <= width)
        return text;
    struct wp_span head = wp_utf8_head(wp_span_of(text), width - 1);
    return wp_doc_printf(doc, "%.*s…", WP_SPAN_ARGS(head));
}

struct wp_section *wp_section_with_key(const struct wp_document *doc, const char *key)
{
    struct wp_section *section = doc->first;
    while (section && !(section->key && strcmp(section->key, key) == 0))
        section = section->next;
    return section;
}

struct wp_section *wp_table_of_kernels(const struct wp_document *doc)
{
    for (struct wp_section *section = doc->first; section; section = section->next)
        if (section->kind == WP_SECTION_TABLE && section->columns.count > 0 &&
            section->columns.items[section->columns.count - 1].quantity == WP_AS_KERNEL)
            return section;
    return NULL;
}

void wp_move_after(struct wp_document *doc, struct wp_section *moved, struct wp_section *after)
{
    if (doc->arena.failed || !moved || !after || moved == after)
        return;
    struct wp_section *before = doc->first;
    while (before->next != moved)
        before = before->next;
    before->next = moved->next;
    moved->next = after->next;
    after->next = moved;
    while (before->next)
        before = before->next;
    doc->last = before;
}

void wp_view_notes(struct wp_document *doc, struct wp_section *after)
{
    if (doc->notes.count == 0)
        return;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, "Notes on the data");
    for (size_t i = 0; i < doc->notes.count; i++)
        wp_doc_line(doc, facts, "-", doc->notes.items[i].text);
    wp_move_after(doc, facts, after);
}

wp_status wp_view_explanation(const struct wp_making *making, struct wp_reference reference,
                              struct wp_error *err)
{
    struct wp_view view = wp_view_of(&making->presentation, 0);
    reference.view = &view;
    making->filling->title = "Explanation";
    for (size_t i = 0; i < WP_MAX_TERMS; i++) {
        const char *typed = making->request->terms[i];
        struct wp_span term = wp_span_trim(wp_span_of(typed ? typed : ""));
        if (term.size == 0)
            continue;
        wp_status status = wp_explain(&reference, term, err);
        if (status == WP_OK || status == WP_ERR_MEMORY || making->doc->first)
            return status;
    }
    return wp_fail(err, WP_ERR_EMPTY, "There is no explanation for this line.");
}
