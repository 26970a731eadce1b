/* The screens of a binary: its findings, the list of its kernels, and each kernel's code. */
#include "analysis/inspection/judging.h"
#include "report/views/code/annotation.h"
#include "report/views/inspection.h"
#include "tui/contents.h"
#include "tui/making.h"

enum {
    USUAL_ROWS = 10
};

/* Each finding leads to its instruction or its target's row, on the screen of its kernel. */
static void lead_findings(const struct wp_making *making, const struct wp_section *facts)
{
    for (size_t r = 0; r < facts->rows.count; r++) {
        const struct wp_row *row = &facts->rows.items[r];
        if (row->finding)
            wp_add_lead(making, facts, r,
                        (struct wp_request){.kind = WP_SCREEN_KERNEL,
                                            .subject = {.kernel = row->kernel, .target = row->id},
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

/* Returns the row that the request's finding is about, or NULL. */
static struct wp_inspected *row_of_finding(const struct wp_inspection *kernel,
                                           const struct wp_request *request)
{
    for (size_t r = 0; request->finding && r < kernel->count; r++)
        for (size_t f = 0; f < wp_finding_count(&kernel->rows[r]); f++)
            if (wp_row_rule(&kernel->rows[r], f) == request->finding->rule &&
                wp_text_equal(kernel->rows[r].target, request->subject.target))
                return &kernel->rows[r];
    return NULL;
}

static void start_on_instruction(const struct wp_making *making, const struct wp_section *first)
{
    const struct wp_finding *wanted = making->request->finding;
    struct wp_row_place *start = &making->filling->start;
    for (const struct wp_section *at = first; at && wanted->instruction; at = at->next) {
        for (size_t r = 0; r < at->rows.count && !start->section; r++) {
            const struct wp_finding *own = at->rows.items[r].finding;
            if (own && own->offset == wanted->offset)
                *start = (struct wp_row_place){at, r};
        }
    }
}

/* Lists the code of the row `own` or, if that is NULL, of the first. */
static wp_status view_code(const struct wp_making *making, const struct wp_tui_contents *contents,
                           struct wp_inspection kernel, struct wp_inspected *own,
                           struct wp_error *err)
{
    struct wp_annotation_request request = {SIZE_MAX,
                                            contents->binary_choices & WP_INSPECT_EVERY_TARGET,
                                            &contents->settings->source_directories};
    const struct wp_section *before = making->doc->last;
    struct wp_annotated_code code;
    if (own) {
        kernel.rows = own;
        kernel.count = 1;
    }
    WP_TRY(wp_annotate(&kernel, &request, &making->doc->arena, &code, err));
    wp_view_annotation(&(struct wp_view){making->doc, .style = &making->style}, &kernel, &code);
    if (own)
        start_on_instruction(making, before->next);
    return WP_OK;
}

/*
 * Makes an inspection of the request's kernel alone, which lives in the document. Its code is read
 * anew, since of a large library only some kernels were read at the start.
 */
static wp_status inspect_kernel(const struct wp_making *making,
                                const struct wp_tui_contents *contents,
                                struct wp_inspection *kernel, struct wp_error *err)
{
    const struct wp_inspection *binary = contents->binary;
    struct wp_arena *arena = &making->doc->arena;
    uint32_t name = wp_intern_find(&binary->names, wp_span_of(making->request->subject.kernel));
    size_t count = 0;
    for (size_t r = 0; r < binary->count; r++)
        count += binary->rows[r].name == name ? 1 : 0;
    if (count == 0)
        return wp_fail(err, WP_ERR_EMPTY, "There is no more to this row.");
    *kernel = wp_part_of_inspection(binary, count, arena);
    WP_TRY_ALLOC(kernel->rows, err);
    for (size_t r = 0; r < binary->count; r++) {
        if (binary->rows[r].name == name) {
            kernel->rows[kernel->count] = binary->rows[r];
            kernel->rows[kernel->count++].reading = NULL;
        }
    }
    wp_status status = wp_judge_code(kernel, true, contents->settings->cpu.threads, err);
    if (status == WP_OK)
        status = wp_find_sources_of_findings(kernel, &contents->settings->source_directories, err);
    wp_arena_adopt(arena, &kernel->arena);
    return status;
}

static wp_status view_kernel(const struct wp_making *making, const struct wp_tui_contents *contents,
                             struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    struct wp_inspection kernel;
    WP_TRY(inspect_kernel(making, contents, &kernel, err));
    making->filling->title = wp_doc_printf(doc, "#%u", kernel.kernel_order[kernel.rows->name]);
    wp_view_inspection(&(struct wp_view){doc, .style = &making->style}, &kernel,
                       contents->binary_choices);
    WP_TRY(wp_arena_status(&doc->arena, err));
    struct wp_section *findings = doc->last;
    const struct wp_section *targets = wp_table_of_kernels(doc);
    struct wp_inspected *own = row_of_finding(&kernel, making->request);
    lead_findings(making, findings);
    if (kernel.coverage.read > 0)
        WP_TRY(view_code(making, contents, kernel, own, err));
    if (own && targets && (size_t)(own - kernel.rows) < targets->rows.count)
        wp_mark_row(making, targets, &targets->rows.items[own - kernel.rows]);
    if (making->request->finding)
        wp_repeat_finding(making);
    wp_view_notes(doc, findings);
    return WP_OK;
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
