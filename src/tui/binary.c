/* The screens of a binary: its findings, the list of its kernels, and each kernel's instructions.
 */
#include "analysis/inspection/judging.h"
#include "report/views/code/annotation.h"
#include "report/views/inspection.h"
#include "tui/contents.h"
#include "tui/making.h"

enum {
    USUAL_ROWS = 10
};

/* Each finding leads to its instruction, on the screen of its kernel. */
static void lead_findings(const struct wp_making *making, const struct wp_section *facts)
{
    for (size_t r = 0; r < facts->rows.count; r++) {
        const struct wp_row *row = &facts->rows.items[r];
        if (row->finding)
            wp_add_lead(making, facts, r,
                        (struct wp_request){.kind = WP_SCREEN_KERNEL,
                                            .subject.kernel = row->kernel,
                                            .finding = row->finding});
    }
}

static void view_findings(const struct wp_making *making, const struct wp_tui_contents *contents)
{
    struct wp_document *doc = making->doc;
    struct wp_view view = wp_view_of(&making->presentation, USUAL_ROWS);
    for (size_t i = 0; i < contents->note_count; i++)
        wp_doc_note(doc, contents->notes[i].kind, contents->notes[i].text);
    wp_view_inspection(&view, contents->binary, contents->binary_choices);
    struct wp_section *findings = doc->last;
    if (doc->arena.failed)
        return;
    lead_findings(making, findings);
    wp_move_after(doc, findings, doc->first);
    wp_view_notes(doc, findings);
}

static void start_on_finding(const struct wp_making *making, const struct wp_section *first)
{
    const struct wp_finding *wanted = making->request->finding;
    struct wp_row_place *start = &making->filling->start;
    wp_repeat_finding(making);
    for (const struct wp_section *at = first; at && wanted->instruction; at = at->next) {
        for (size_t r = 0; r < at->rows.count && !start->section; r++) {
            const struct wp_finding *own = at->rows.items[r].finding;
            if (own && own->offset == wanted->offset)
                *start = (struct wp_row_place){at, r};
        }
    }
}

/* The inspection has only the rows of one kernel. */
static wp_status view_rows(const struct wp_making *making, const struct wp_tui_contents *contents,
                           struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    struct wp_inspection *binary = contents->binary;
    const wp_strings *directories = &contents->settings->source_directories;
    struct wp_view view = {doc, .style = &making->style};
    /* Of a large library, only some kernels were read at the start. */
    if (!binary->rows->reading) {
        WP_TRY(wp_judge_code(binary, true, contents->settings->cpu.threads, err));
        WP_TRY(wp_find_sources_of_findings(binary, directories, err));
    }
    wp_view_inspection(&view, binary, contents->binary_choices);
    WP_TRY(wp_arena_status(&doc->arena, err));
    struct wp_section *findings = doc->last;
    lead_findings(making, findings);
    struct wp_annotation_request request = {.max_kernels = SIZE_MAX,
                                            .has_every_target =
                                                making->request->finding ||
                                                contents->binary_choices & WP_INSPECT_EVERY_TARGET,
                                            .source_directories = directories};
    struct wp_annotated_code code;
    if (binary->coverage.read > 0) {
        WP_TRY(wp_annotate(binary, &request, &doc->arena, &code, err));
        wp_view_annotation(&view, binary, &code);
    }
    if (making->request->finding)
        start_on_finding(making, findings->next);
    wp_view_notes(doc, findings);
    return WP_OK;
}

static wp_status view_kernel(const struct wp_making *making, const struct wp_tui_contents *contents,
                             struct wp_error *err)
{
    struct wp_inspection *binary = contents->binary;
    uint32_t name = wp_intern_find(&binary->names, wp_span_of(making->request->subject.kernel));
    WP_ARRAY(struct wp_inspected) own = {0};
    for (size_t r = 0; r < binary->count; r++)
        if (binary->rows[r].name == name)
            WP_TRY_ALLOC(WP_ARENA_PUSH(&making->doc->arena, &own, binary->rows[r]), err);
    if (own.count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "There is no more to this row.");
    making->filling->title = wp_doc_printf(making->doc, "#%u", binary->kernel_order[name]);
    struct wp_inspected *rows = binary->rows;
    size_t count = binary->count;
    struct wp_code_coverage coverage = binary->coverage;
    binary->rows = own.items;
    binary->count = own.count;
    wp_status status = view_rows(making, contents, err);
    binary->rows = rows;
    binary->count = count;
    binary->coverage = coverage;
    return status;
}

/* The list keeps the kernels' numbers in sight, and starts in their order. */
static struct wp_section *numbered(struct wp_section *table)
{
    if (table)
        table->columns.items->flags |= WP_COLUMN_KERNEL_INDEX;
    return table;
}

static wp_status fill(void *user_data, const struct wp_request *request, struct wp_document *doc,
                      struct wp_filling *filling, struct wp_error *err)
{
    const struct wp_tui_contents *contents = user_data;
    struct wp_making making;
    wp_making_start(&making, &contents->presentation, request, doc, filling);
    switch (request->kind) {
    case WP_SCREEN_FINDINGS:
        view_findings(&making, contents);
        return WP_OK;
    case WP_SCREEN_KERNELS:
        wp_view_inspection(&(struct wp_view){doc, .style = &making.style}, contents->binary,
                           contents->binary_choices);
        filling->list = numbered(wp_table_of_kernels(doc));
        return WP_OK;
    case WP_SCREEN_KERNEL:
        return view_kernel(&making, contents, err);
    case WP_SCREEN_EXPLANATION:
        return wp_view_explanation(&making, contents->reference, err);
    default:
        return wp_fail(err, WP_ERR_UNAVAILABLE, "A binary has no such screen.");
    }
}

struct wp_tui_source wp_source_of_binary(struct wp_tui_contents *contents)
{
    return (struct wp_tui_source){fill, contents,
                                  contents->binary->count > 0 ? 1U << WP_SCREEN_KERNELS : 0};
}
