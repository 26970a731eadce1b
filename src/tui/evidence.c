/* Leads from a finding to the row or the line that it rests on. */
#include "report/pages/links/evidence.h"

#include "analysis/diagnosis/finding_location.h"
#include "report/pages/job/flame.h"
#include "report/pages/links/held.h"
#include "report/pages/model/finding_rows.h"
#include "tui/profile_screens.h"

struct leader {
    const struct wp_profile *profile;
    const struct wp_diagnosis *diagnosis;
    const struct wp_flame *flame; /* NULL until a finding names a Python line */
    unsigned screens;
    const struct wp_stanza *evidence;
    struct wp_arena *arena;
};

static bool is_offered(const struct leader *leader, enum wp_screen_kind kind)
{
    return (leader->screens & 1U << kind) != 0;
}

static bool has_instruction(const struct leader *leader, const struct wp_finding *finding)
{
    return finding->kernel != WP_NONE &&
           (finding->instruction ||
            (finding->rule->instructions &&
             wp_locate_finding(leader->diagnosis->hotspots,
                               leader->profile->kernel_order[finding->kernel], finding->rule)
                 .kernel));
}

static bool has_python_line(const struct leader *leader, const struct wp_finding *finding)
{
    return leader->flame && !finding->instruction &&
           wp_flame_node_of_finding(leader->flame, finding) != WP_NONE;
}

static bool is_listed(const struct leader *leader, const struct wp_finding *finding,
                      const char *key)
{
    return wp_listed_under(leader->evidence, finding, key, leader->arena).count > 0;
}

/* Goes from the narrowest evidence to the widest. A finding that has none leads to its rule. */
static struct wp_request request_of(const struct leader *leader, const struct wp_finding *finding)
{
    struct wp_request request =
        wp_request_of_kernel(WP_SCREEN_KERNEL, leader->profile, finding->kernel);
    uint32_t operator_row = wp_operator_row_of_finding(leader->diagnosis, finding);
    if (finding->rule->is_of_collectives && is_offered(leader, WP_SCREEN_COLLECTIVES)) {
        request.kind = WP_SCREEN_COLLECTIVES;
        request.item = finding->collective_row == WP_NONE || finding->rank != WP_NONE
                           ? 0
                           : (size_t)finding->collective_row + 1;
    } else if (has_instruction(leader, finding) && is_offered(leader, WP_SCREEN_SOURCE)) {
        request.kind = WP_SCREEN_SOURCE;
    } else if (operator_row != WP_NONE && !is_listed(leader, finding, "metrics") &&
               !is_listed(leader, finding, "launch")) {
        request.kind = WP_SCREEN_OPERATORS;
        request.item = (size_t)operator_row + 1;
    } else if (finding->kernel != WP_NONE && finding->intervals.kinds == 0) {
        request.kind = WP_SCREEN_KERNEL;
    } else if (finding->intervals.kinds != 0 || wp_names_host_row(finding) ||
               is_listed(leader, finding, "copies")) {
        request.kind = WP_SCREEN_HOST;
    } else if (has_python_line(leader, finding)) {
        request.kind = WP_SCREEN_MODULES;
    } else {
        request.kind = WP_SCREEN_EXPLANATION;
        request.terms[0] = finding->rule->id;
    }
    if (request.kind != WP_SCREEN_KERNEL && request.kind != WP_SCREEN_SOURCE)
        request.subject.kernel = NULL;
    request.finding = finding;
    return request;
}

/* The row that says where in the program a finding comes from leads there. */
static struct wp_request request_of_row(const struct leader *leader, const struct wp_row *row)
{
    if (wp_text_equal(row->key, "origin") && has_python_line(leader, row->finding))
        return (struct wp_request){.kind = WP_SCREEN_MODULES, .finding = row->finding};
    return request_of(leader, row->finding);
}

wp_status wp_lead_findings(const struct wp_making *making, struct wp_session *session,
                           unsigned screens, struct wp_error *err)
{
    struct leader leader = {session->profile, .screens = screens, .arena = &making->doc->arena};
    const struct wp_section *facts = making->doc->first;
    while (facts && facts->role != WP_ROLE_FINDINGS)
        facts = facts->next;
    if (!facts)
        return WP_OK;
    WP_TRY(wp_session_diagnosis(session, &leader.diagnosis, err));
    WP_TRY(wp_read_evidence(leader.arena, &leader.evidence, err));
    for (size_t r = 0; r < facts->rows.count; r++) {
        const struct wp_row *row = &facts->rows.items[r];
        if (!row->finding)
            continue;
        if (row->finding->file && is_offered(&leader, WP_SCREEN_MODULES))
            WP_TRY(wp_session_flame(session, &leader.flame, err));
        wp_add_lead(making, facts, r, request_of_row(&leader, row));
    }
    return WP_OK;
}

size_t wp_shape_of_finding(const struct wp_kernel_stats *shapes, const struct wp_finding *finding)
{
    for (size_t s = 0; finding && finding->launch != WP_NONE && s < shapes->count; s++) {
        const struct wp_selection *own = &shapes->rows[s].dispatches;
        for (size_t i = 0; i < own->count; i++)
            if (own->profile->dispatches.config[wp_selected(own, i)] == finding->launch)
                return s + 1;
    }
    return 0;
}

wp_status wp_start_on_figure(const struct wp_making *making, const struct wp_section *launches,
                             size_t shape, struct wp_error *err)
{
    struct wp_document *doc = making->doc;
    const struct wp_finding *finding = making->request->finding;
    const struct wp_stanza *evidence;
    WP_TRY(wp_read_evidence(&doc->arena, &evidence, err));
    wp_listed_items metrics = wp_listed_under(evidence, finding, "metrics", &doc->arena);
    for (const struct wp_section *table = launches; table; table = table->next)
        for (size_t r = 0; r < table->rows.count; r++)
            if (wp_is_listed_metric(metrics, table, &table->rows.items[r]))
                wp_mark_row(making, table, &table->rows.items[r]);
    const struct wp_section *counters = wp_section_with_key(doc, "counters");
    wp_mark_row(making, counters, wp_row_with_text(counters, wp_text_named(finding, "counter")));
    if (!launches || making->filling->start.section)
        return WP_OK;
    if (shape > 0 && shape <= launches->rows.count)
        wp_mark_row(making, launches, &launches->rows.items[shape - 1]);
    else
        making->filling->start = (struct wp_row_place){launches, 0};
    return WP_OK;
}
