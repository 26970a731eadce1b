#include "report/pages/findings.h"

#include <math.h>

#include "report/number_format.h"
#include "report/sentences.h"
#include "report/views/code/finding_place.h"
#include "report/views/finding_location.h"

enum {
    MAX_FINDINGS_OF_A_CAUSE = 300
};

static struct wp_term rule_named(const struct wp_glossary *glossary, const char *name)
{
    for (size_t i = 0; i < glossary->count; i++)
        if (glossary->terms[i].kind == WP_TERM_RULE && strcmp(glossary->terms[i].name, name) == 0)
            return glossary->terms[i];
    return (struct wp_term){.name = name};
}

/* Returns the part of the cause's bound that falls to one kernel. */
static struct wp_cell own_bound(struct wp_cause cause, uint32_t kernel)
{
    struct wp_cell bound = wp_cell_number(cause.kind == WP_CAUSE_DATA ? NAN : 0);
    for (const struct wp_finding *found = cause.findings; found < cause.findings + cause.count;
         found++) {
        bound.number += found->kernel == kernel ? found->bound_ns : 0;
        bound.is_rough |= found->kernel == kernel && found->is_estimate;
    }
    return bound;
}

/* Gives a cause as the report has it: without findings if it has no card. */
static struct wp_cause carded(struct wp_cause cause)
{
    cause = wp_unexplained(cause);
    cause.count = cause.kind == WP_CAUSE_SET_APART ? 0 : cause.count;
    return cause;
}

const struct wp_finding *wp_finding_at_place(const struct wp_diagnosis *diagnosis, size_t place)
{
    for (size_t c = 0; c < diagnosis->cause_count; c++) {
        struct wp_cause cause = carded(diagnosis->causes[c]);
        size_t count = WP_MIN(cause.count, MAX_FINDINGS_OF_A_CAUSE);
        if (place < count)
            return &cause.findings[place];
        place -= count;
    }
    return NULL;
}

static void add_cause(const struct wp_view *view, struct wp_section *table,
                      const struct wp_profile *profile, const struct wp_diagnosis *diagnosis,
                      struct wp_cause cause, struct wp_term rule)
{
    struct wp_document *doc = view->doc;
    double window_ns = diagnosis->window_ns;
    const struct wp_finding *first = cause.findings;
    struct wp_cell bound = wp_cell_number(cause.kind == WP_CAUSE_DATA ? NAN : cause.bound_ns);
    struct wp_span summary = wp_summary_of(rule.description.about);
    struct wp_wording wording = wp_doc_wording(doc, view->style);
    const char *promise = first->is_hint ? "a fix might save up to" : "a fix saves up to";
    struct wp_cell share =
        wp_cell_number(cause.kind == WP_CAUSE_DATA ? NAN : wp_cause_percent(cause, window_ns));
    struct wp_cell first_row = wp_cell_number((double)table->rows.count);
    bound.is_rough = first->is_estimate;
    share.is_rough = first->is_estimate && first->bound_share > 0;
    for (size_t i = 0; i < WP_MIN(cause.count, MAX_FINDINGS_OF_A_CAUSE); i++) {
        const struct wp_finding *finding = &cause.findings[i];
        struct wp_cell own = own_bound(cause, finding->kernel);
        uint32_t order =
            finding->kernel == WP_NONE ? WP_NONE : profile->kernel_order[finding->kernel];
        const char *place = finding->instruction
                                ? wp_instruction_place(doc, finding)
                                : wp_location_text(view, wp_locate_finding(diagnosis->hotspots,
                                                                           order, finding->rule));
        struct wp_cell own_share = wp_cell_number(wp_bound_percent(finding, own.number, window_ns));
        own_share.is_rough = own.is_rough && finding->bound_share > 0;
        const struct wp_cell cells[] = {
            wp_cell_text(first->rule->id),
            wp_cell_text(wp_doc_printf(doc, "%.*s", WP_SPAN_ARGS(summary))),
            wp_cell_text(cause.kind == WP_CAUSE_DATA ? NULL : promise),
            bound,
            share,
            wp_cell_number((double)cause.count),
            finding->kernel == WP_NONE ? wp_cell_text(NULL)
                                       : wp_cell_kernel(doc, profile, finding->kernel),
            wp_cell_text(wp_evidence_text(wording, finding)),
            wp_cell_text(wp_advice_text(wording, finding)),
            wp_cell_text(rule.description.about),
            wp_cell_text(rule.fix),
            wp_cell_text(rule.before),
            wp_cell_text(rule.after),
            own,
            own_share,
            wp_cell_text(place ? place : wp_origin_text(wording, finding)),
            wp_cell_text(first->bound_share > 0 ? wp_whole_of_share(diagnosis, first) : NULL),
            first_row};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

void wp_view_finding_cards(const struct wp_view *view, const struct wp_profile *profile,
                           const struct wp_diagnosis *diagnosis, const struct wp_glossary *glossary)
{
    static const struct wp_column columns[] = {
        {"rule", "", WP_AS_TEXT, 0, NULL},       {"summary", "", WP_AS_PROSE, 0, NULL},
        {"promise", "", WP_AS_TEXT, 0, NULL},    {"bound", "", WP_AS_TIME_NS, 0, NULL},
        {"share", "", WP_AS_SHARE, 0, NULL},     {"count", "", WP_AS_COUNT, 0, NULL},
        {"kernel", "", WP_AS_KERNEL, 0, NULL},   {"evidence", "", WP_AS_PROSE, 0, NULL},
        {"advice", "", WP_AS_PROSE, 0, NULL},    {"about", "", WP_AS_PROSE, 0, NULL},
        {"fix", "", WP_AS_PROSE, 0, NULL},       {"before", "", WP_AS_CODE, 0, NULL},
        {"after", "", WP_AS_CODE, 0, NULL},      {"own_bound", "", WP_AS_TIME_NS, 0, NULL},
        {"own_share", "", WP_AS_SHARE, 0, NULL}, {"where", "", WP_AS_PROSE, 0, NULL},
        {"whole", "", WP_AS_TEXT, 0, NULL},      {"cause", "", WP_AS_ID, 0, NULL}};
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, "findings", NULL);
    wp_doc_columns(view->doc, table, columns, WP_COUNT(columns));
    for (size_t c = 0; c < diagnosis->cause_count; c++) {
        struct wp_cause cause = carded(diagnosis->causes[c]);
        if (cause.count > 0)
            add_cause(view, table, profile, diagnosis, cause,
                      rule_named(glossary, cause.findings->rule->id));
    }
    (void)wp_doc_section(view->doc, WP_SECTION_TABLE, "links", NULL);
}
