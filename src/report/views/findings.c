#include "report/views/findings.h"

#include <math.h>

#include "base/io/directory.h"
#include "gpu/target_facts.h"
#include "names/kernel_labels.h"
#include "report/number_format.h"
#include "report/sentences.h"
#include "report/views/code/finding_place.h"
#include "report/views/finding_location.h"

static const char *time_text(const struct wp_view *view, double time_ns)
{
    return wp_doc_number(view->doc, view->style, WP_AS_TIME_NS, time_ns, NULL);
}

/* Kernels whose names differ within the first few letters need no help to be told apart. */
static bool begin_alike(struct wp_span name, struct wp_span other)
{
    enum {
        FEW_LETTERS = 16
    };
    size_t size = WP_MIN(strcspn(name.data, "<(") + 1, WP_MIN(name.size, FEW_LETTERS));
    return other.size >= size && memcmp(name.data, other.data, size) == 0;
}

const char *wp_finding_label(struct wp_document *doc, const struct wp_intern *names, uint32_t name)
{
    enum {
        LABEL_WIDTH = 40
    };
    struct wp_arena scratch = {0};
    struct wp_span *alike = WP_NEW(&scratch, struct wp_span, names->keys.count);
    const char **labels = WP_NEW(&scratch, const char *, names->keys.count);
    const char *label = NULL;
    if (alike && labels) {
        size_t count = 0;
        alike[count++] = names->keys.items[name];
        for (size_t n = 0; n < names->keys.count; n++)
            if (n != name && begin_alike(alike[0], names->keys.items[n]))
                alike[count++] = names->keys.items[n];
        struct wp_error ignored; /* only memory can be lacking */
        if (wp_kernel_labels(alike, count, WP_NAME_LEVEL_AUTO, LABEL_WIDTH, &scratch, labels,
                             &ignored) == WP_OK)
            label = wp_arena_copy(&doc->arena, wp_span_of(labels[0]));
    }
    wp_arena_free(&scratch);
    doc->arena.failed |= !label;
    return label ? label : "";
}

/* Names a kernel by its index in the top list and a short label. */
static const char *name_kernel(const struct wp_view *view, const struct wp_profile *profile,
                               uint32_t kernel)
{
    enum {
        ALIAS_WIDTH = 60
    };
    struct wp_cell cell = wp_cell_kernel(view->doc, profile, kernel);
    const char *alias = wp_doc_alias(view->doc, &cell, ALIAS_WIDTH, &view->doc->arena);
    return wp_doc_printf(view->doc, "#%u %s", profile->kernel_order[kernel],
                         alias ? alias : wp_finding_label(view->doc, &profile->kernels, kernel));
}

/* Sets where the rows from `first` on lead in the terminal UI. */
static void set_leads(struct wp_section *facts, size_t first, const char *term,
                      const struct wp_profile *profile, uint32_t kernel)
{
    for (size_t r = first; r < facts->rows.count; r++) {
        facts->rows.items[r].term = term;
        facts->rows.items[r].kernel =
            kernel == WP_NONE ? NULL : wp_intern_text(&profile->kernels, kernel);
    }
}

static void list_phases(struct wp_document *doc, const struct wp_profile *profile,
                        const struct wp_diagnosis *diagnosis)
{
    static const struct wp_column columns[] = {
        {"phase", "", WP_AS_ID, 0, NULL},           {"from_ns", "", WP_AS_TIME_NS, 0, NULL},
        {"to_ns", "", WP_AS_TIME_NS, 0, NULL},      {"hottest_kernel", "", WP_AS_KERNEL, 0, NULL},
        {"kernels", "", WP_AS_COUNT, 0, NULL},      {"steps", "", WP_AS_COUNT, 0, NULL},
        {"step_kernels", "", WP_AS_COUNT, 0, NULL}, {"step_ns", "", WP_AS_TIME_NS, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "phases", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t p = 0; p < diagnosis->phases.count; p++) {
        const struct wp_phase *phase = &diagnosis->phases.items[p];
        const struct wp_cell cells[] = {
            wp_cell_number((double)p + 1),
            wp_cell_number(phase->from_ns),
            wp_cell_number(phase->to_ns),
            wp_cell_kernel(doc, profile, phase->kernel),
            wp_cell_number(phase->kernel_count),
            wp_cell_number((double)phase->step_count),
            wp_cell_number(phase->step_count ? phase->step_kernels : NAN),
            wp_cell_number(phase->step_count ? phase->step_ns : NAN)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

static const char *describe_apart(const struct wp_view *view, const struct wp_diagnosis *diagnosis)
{
    const struct {
        double time_ns;
        const char *what;
    } parts[] = {{diagnosis->set_apart.start_up_ns, "start-up"},
                 {diagnosis->set_apart.warm_up_ns, "first launches"},
                 {diagnosis->set_apart.pauses_ns, "single pauses"},
                 {diagnosis->set_apart.resting_ns, "waiting for requests"},
                 {diagnosis->set_apart.shutdown_ns, "shutdown"}};
    struct wp_buffer text = {0};
    for (size_t i = 0; i < WP_COUNT(parts); i++)
        if (parts[i].time_ns > diagnosis->window_ns / 100)
            wp_buffer_printf(&text, "%s%s of %s", text.size ? ", " : "",
                             time_text(view, parts[i].time_ns), parts[i].what);
    return text.size || text.failed ? wp_doc_take(view->doc, &text) : NULL;
}

/* Returns NULL if nothing repeats. */
static const char *describe_steps(const struct wp_view *view, const struct wp_phase *phase)
{
    if (phase->step_count == 0)
        return NULL;
    double lead_ns = phase->step_starts_ns[0] - phase->from_ns;
    return wp_doc_printf(view->doc, "%zu steps of %.0f kernels, %s apart%s", phase->step_count,
                         phase->step_kernels, time_text(view, phase->step_ns),
                         lead_ns > phase->step_ns
                             ? wp_doc_printf(view->doc, ", after %s", time_text(view, lead_ns))
                             : "");
}

static void describe_phases(const struct wp_view *view, const struct wp_profile *profile,
                            const struct wp_diagnosis *diagnosis, struct wp_section *facts)
{
    struct wp_document *doc = view->doc;
    const struct wp_phases *phases = &diagnosis->phases;
    wp_doc_line(view->doc, facts, "Set apart", describe_apart(view, diagnosis));
    for (size_t c = 0; c < diagnosis->cause_count; c++) {
        const struct wp_finding *first = diagnosis->causes[c].findings;
        if (first->rule->kind == WP_CAUSE_SET_APART && first->outside_ns > 0)
            wp_doc_line(doc, facts, "Outside",
                        wp_evidence_text(wp_doc_wording(doc, view->style), first));
    }
    for (size_t p = 0; p < phases->count; p++) {
        const struct wp_phase *phase = &phases->items[p];
        const char *steps = phases->has_marked_steps ? NULL : describe_steps(view, phase);
        if (phases->count == 1)
            wp_doc_line(view->doc, facts, "Repeats",
                        steps ? wp_doc_printf(doc, "%s; --step N selects one", steps) : NULL);
        else
            wp_doc_line(view->doc, facts, wp_doc_printf(doc, "--phase %zu", p + 1),
                        wp_doc_printf(doc, "%s of wall time, led by %s%s%s",
                                      time_text(view, phase->to_ns - phase->from_ns),
                                      name_kernel(view, profile, phase->kernel), steps ? "; " : "",
                                      steps ? steps : ""));
    }
}

static const char *describe_evidence(const struct wp_view *view, const struct wp_profile *profile,
                                     struct wp_cause cause)
{
    const struct wp_finding *first = cause.findings;
    const char *evidence = wp_evidence_text(wp_doc_wording(view->doc, view->style), first);
    if (first->kernel == WP_NONE)
        return evidence;
    if (first->rule->source == WP_FROM_OPERATORS)
        return cause.count > 1
                   ? wp_doc_printf(view->doc, "%s %s", evidence,
                                   wp_others_text(wp_doc_wording(view->doc, view->style), cause))
                   : evidence;
    size_t others = 0;
    for (size_t i = 1; i < cause.count; i++)
        others += cause.findings[i].kernel != cause.findings[i - 1].kernel ? 1 : 0;
    return wp_doc_printf(view->doc, "%s: %s%s", name_kernel(view, profile, first->kernel), evidence,
                         others ? wp_doc_printf(view->doc, " Likewise %zu more %s.", others,
                                                wp_plural(others, "kernel", "kernels"))
                                : "");
}

static struct wp_finding_location locate(const struct wp_profile *profile,
                                         const struct wp_diagnosis *diagnosis, uint32_t kernel,
                                         const struct wp_rule *rule)
{
    return wp_locate_finding(diagnosis->hotspots,
                             kernel == WP_NONE ? WP_NONE : profile->kernel_order[kernel], rule);
}

/* Adds the hottest line of the hottest kernel that has samples. */
static void describe_hotspot(const struct wp_view *view, const struct wp_profile *profile,
                             const struct wp_kernel_stats *stats,
                             const struct wp_diagnosis *diagnosis, struct wp_section *facts)
{
    for (size_t i = 0; diagnosis->hotspots && i < stats->count; i++) {
        uint32_t kernel = stats->rows[i].kernel;
        struct wp_finding_location location = locate(profile, diagnosis, kernel, NULL);
        const char *text = wp_location_text(view, location);
        if (!text)
            continue;
        /* A trace that stands alone has its table of lines just above. */
        if (location.kernel->counts.samples == 0 && profile->thread_traces.are_alone)
            return;
        wp_doc_line(view->doc, facts, location.kernel->counts.samples > 0 ? "Samples" : "Trace",
                    wp_doc_printf(view->doc, "%s: %s", name_kernel(view, profile, kernel), text));
        return;
    }
}

static void describe_cause(const struct wp_view *view, const struct wp_profile *profile,
                           const struct wp_diagnosis *diagnosis, struct wp_cause cause,
                           size_t number, struct wp_section *facts)
{
    struct wp_document *doc = view->doc;
    const struct wp_finding *first = cause.findings;
    const char *advice = wp_advice_text(wp_doc_wording(doc, view->style), first);
    if (cause.kind == WP_CAUSE_DATA) {
        wp_doc_line(view->doc, facts, "Data",
                    wp_doc_printf(doc, "%s %s (%s)", describe_evidence(view, profile, cause),
                                  advice, first->rule->id));
        return;
    }
    double percent = wp_cause_percent(cause, diagnosis->window_ns);
    const char *bound =
        first->bound_share > 0
            ? wp_doc_printf(doc, "%.0f %% of the %s", percent, wp_whole_of_share(diagnosis, first))
            : wp_doc_printf(doc, "%s (%.0f %%)", time_text(view, cause.bound_ns), percent);
    wp_doc_line(view->doc, facts, wp_doc_printf(doc, "Cause %zu", number),
                wp_doc_printf(doc, "%s: a fix %s up to %s%s", first->rule->id,
                              first->is_hint ? "might save" : "saves",
                              first->is_estimate ? "~" : "", bound));
    wp_doc_line(view->doc, facts, "", describe_evidence(view, profile, cause));
    const char *place =
        first->instruction
            ? wp_instruction_place(doc, first)
            : wp_location_text(view, locate(profile, diagnosis, first->kernel, first->rule));
    wp_doc_fact(
        doc, facts,
        (struct wp_column){place ? "" : "origin", "  Where", WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
        wp_cell_text(place ? place : wp_origin_text(wp_doc_wording(doc, view->style), first)));
    wp_doc_line(view->doc, facts, "  Fix", advice);
}

/* `told` is the number of the cause that gave the verdict's advice already, or 0. */
static void describe_verdict(const struct wp_view *view, const struct wp_profile *profile,
                             uint32_t kernel, const struct wp_verdict *verdict, size_t told,
                             struct wp_section *facts)
{
    /* A kernel that is bound by latency has a finding that says so. */
    if (verdict->kind == WP_VERDICT_LATENCY || !verdict->finding)
        return;
    struct wp_wording wording = wp_doc_wording(view->doc, view->style);
    bool is_bound = verdict->kind != WP_VERDICT_UNDETERMINED;
    const char *has = told && verdict->remedy->is_hint ? "may have" : "has";
    wp_doc_line(view->doc, facts, "Verdict",
                wp_doc_printf(view->doc, "%s is %s%s. %s %s", name_kernel(view, profile, kernel),
                              wp_verdict_name(verdict->kind), is_bound ? "-bound" : "",
                              wp_evidence_text(wording, verdict->finding),
                              told ? wp_doc_printf(view->doc, "Cause %zu %s the fix.", told, has)
                                   : wp_verdict_advice(wording, verdict)));
    set_leads(facts, facts->rows.count - 1, "verdict", profile, kernel);
}

static bool is_remedy(const struct wp_verdict *verdict, const struct wp_finding *finding)
{
    return verdict->remedy && verdict->remedy->rule == finding->rule &&
           verdict->remedy->kernel == finding->kernel;
}

static void add_smaller(const struct wp_view *view, const struct wp_profile *profile,
                        const struct wp_diagnosis *diagnosis, struct wp_cause cause,
                        struct wp_buffer *line)
{
    const struct wp_finding *first = cause.findings;
    wp_buffer_printf(line, "%s%s %.0f %%", line->size ? ", " : "", first->rule->id,
                     wp_cause_percent(cause, diagnosis->window_ns));
    if (first->kernel == WP_NONE || first->rule->source == WP_FROM_OPERATORS)
        return;
    /* With operators the screen is full, and the index alone must do. */
    if (diagnosis->host->has_operators)
        wp_buffer_printf(line, " in #%u", profile->kernel_order[first->kernel]);
    else
        wp_buffer_printf(line, " in %s", name_kernel(view, profile, first->kernel));
    if (cause.count > 1)
        wp_buffer_printf(line, " +%zu", cause.count - 1);
}

/* Says what it takes for `waveprof profile` to record what is lacking. */
static const char *describe_condition(struct wp_document *doc, const struct wp_profile *profile,
                                      unsigned lacks)
{
    const char *target = profile->system.target;
    if (lacks & WP_LACKS_COUNTERS && target[0] &&
        !wp_target_has_trait(wp_span_of(target), WP_HAS_STOCK_COUNTERS))
        return wp_doc_printf(doc, ", with a ROCm that has counters for %s", target);
    return lacks & WP_LACKS_SOME_COUNTERS ? ", from ROCm 6.4 on" : "";
}

static const char *describe_lacks(struct wp_document *doc, const struct wp_profile *profile,
                                  const struct wp_diagnosis *diagnosis,
                                  const struct wp_device *device)
{
    static const char *const missing[] = {
        "gaps and copies (no trace)",
        "waits and allocations (no host calls)",
        "copy rates (no sizes)",
        "occupancy (no registers)",
        "inside kernels (no counters)",
        "inside kernels (too few counters)",
        "bandwidth and caches (no counters)",
        "times, bandwidth and caches (only instructions were measured)"};
    unsigned lacks = diagnosis->lacks;
    struct wp_buffer text = {0};
    for (size_t i = 0; i < WP_COUNT(missing); i++)
        if (lacks & 1U << i)
            wp_buffer_join(&text, ", ", missing[i]);
    /* Before ROCm 6.4, only a run with counters records registers, and some counters are lacking.
     */
    const char *options =
        lacks & (WP_LACKS_SOME_COUNTERS | WP_LACKS_LAUNCHES) ? "" : "--set trace ";
    const char *collector = wp_option_for_rocprofv3(profile);
    if (lacks & (WP_LACKS_COUNTERS | WP_LACKS_BANDWIDTH | WP_LACKS_TIMES))
        options = collector[0] ? "" : wp_options_for_uncounted(profile);
    /* The program may never end, and so may never get to its passes. */
    if (lacks & WP_LACKS_COUNTERS && wp_profile_note_on(profile, WP_NOTE_WINDOW))
        options = "--single-run --duration TIME ";
    if (text.size > 0 && !device->is_foreign && !diagnosis->host->has_operators)
        wp_buffer_printf(&text, ". `waveprof profile %s%s-- APP` would record them%s", collector,
                         options, describe_condition(doc, profile, lacks));
    return text.size || text.failed ? wp_doc_take(doc, &text) : NULL;
}

static const char *describe_unread_code(struct wp_document *doc, struct wp_unread_code unread)
{
    if (!unread.path)
        return NULL;
    if (unread.reason == WP_UNREAD_UNDECODED)
        return wp_doc_printf(doc, "The instructions of %.*s were not read: %s.",
                             WP_SPAN_BRIEF(wp_path_name(unread.path)), unread.detail);
    return wp_doc_printf(
        doc,
        "The instructions were not read, as %.200s %s; --binary FILE names the build that ran.",
        unread.path,
        unread.reason == WP_UNREAD_GONE ? "is not there" : "has changed since the run");
}

static const char *describe_unchecked(const struct wp_view *view, const struct wp_profile *profile,
                                      const struct wp_diagnosis *diagnosis,
                                      const struct wp_device *device)
{
    const char *lacks = describe_lacks(view->doc, profile, diagnosis, device);
    const char *unjudged = wp_unjudged_text(wp_doc_wording(view->doc, view->style), diagnosis);
    const char *unread = describe_unread_code(view->doc, diagnosis->unread_code);
    if (unread)
        unjudged = unjudged ? wp_doc_printf(view->doc, "%s %s", unread, unjudged) : unread;
    if (lacks && unjudged)
        return wp_doc_printf(view->doc, "%s Also %s", unjudged, lacks);
    return lacks ? lacks : unjudged;
}

static const char *describe_no_cause(struct wp_document *doc, const struct wp_diagnosis *diagnosis)
{
    if (!(diagnosis->window_ns > 0))
        return diagnosis->lacks & WP_LACKS_TIMES ? "none found among the instructions" : NULL;
    double share = diagnosis->unjudged.total_ns / diagnosis->window_ns;
    return share < WP_SHARE(UNJUDGED)
               ? "none found that is worth 1 % of the time"
               : wp_doc_printf(
                     doc, "not known: %.0f %% of the time is in kernels that could not be judged",
                     100 * fmin(share, 1));
}

static const char *describe_assumption(struct wp_document *doc, unsigned lacks,
                                       const struct wp_device *device)
{
    if (!(lacks & WP_LACKS_GPU) || !device->core)
        return NULL;
    const char *shape =
        wp_doc_printf(doc, "waves of %u and at least %.0f %s", device->core->wave_size,
                      device->units, device->core->wave_size == 32 ? "WGPs" : "CUs");
    return device->assumed
               ? wp_doc_printf(doc, "the registers of %s, %s; --gpu MODEL names the GPU",
                               device->assumed, shape)
               : wp_doc_printf(doc, "%s; --gpu MODEL names the exact model", shape);
}

static void list_finding(const struct wp_view *view, struct wp_section *table,
                         const struct wp_profile *profile, const struct wp_diagnosis *diagnosis,
                         const struct wp_finding *finding)
{
    struct wp_document *doc = view->doc;
    struct wp_wording wording = wp_doc_wording(doc, view->style);
    const struct wp_cell cells[] = {
        wp_cell_text(finding->rule->id),
        finding->kernel == WP_NONE ? wp_cell_text(NULL)
                                   : wp_cell_kernel(doc, profile, finding->kernel),
        wp_cell_number(finding->bound_ns),
        wp_cell_number(wp_listed_percent(finding, diagnosis->window_ns)),
        wp_cell_text(wp_certainty_of(finding)),
        wp_cell_text(wp_evidence_text(wording, finding)),
        wp_cell_text(wp_advice_text(wording, finding))};
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    if (finding->file || finding->instruction)
        wp_place_cells(doc, table, WP_COUNT(cells), finding);
    else
        wp_location_cells(doc, table, WP_COUNT(cells),
                          locate(profile, diagnosis, finding->kernel, finding->rule));

    const struct wp_cell subjects[] = {
        wp_cell_number(finding->rank == WP_NONE ? NAN : (double)finding->rank),
        wp_cell_text(finding->operator_name), wp_cell_text(finding->input_dims),
        wp_cell_text(finding->range), wp_cell_text(wp_values_json(finding, &doc->arena))};
    size_t at = table->columns.count - WP_COUNT(subjects);
    for (size_t i = 0; i < WP_COUNT(subjects); i++)
        wp_doc_put(doc, table, &at, subjects[i]);
}

static void list_findings(const struct wp_view *view, const struct wp_profile *profile,
                          const struct wp_diagnosis *diagnosis)
{
    static const struct wp_column columns[] = {
        {"rule", "", WP_AS_TEXT, 0, NULL},        {"kernel", "", WP_AS_KERNEL, 0, NULL},
        {"bound_ns", "", WP_AS_TIME_NS, 0, NULL}, {"bound_percent", "", WP_AS_PERCENT, 0, NULL},
        {"certainty", "", WP_AS_TEXT, 0, NULL},   {"evidence", "", WP_AS_PROSE, 0, NULL},
        {"advice", "", WP_AS_PROSE, 0, NULL}};
    static const struct wp_column subjects[] = {{"rank", "", WP_AS_ID, 0, NULL},
                                                {"operator", "", WP_AS_TEXT, 0, NULL},
                                                {"input_dims", "", WP_AS_JSON, 0, NULL},
                                                {"range", "", WP_AS_TEXT, 0, NULL},
                                                {"values", "", WP_AS_JSON, WP_JSON_ONLY, NULL}};
    struct wp_document *doc = view->doc;
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "findings", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    wp_location_columns(doc, table);
    wp_doc_columns(doc, table, subjects, WP_COUNT(subjects));
    for (size_t c = 0; c < diagnosis->cause_count; c++)
        for (size_t i = 0; i < diagnosis->causes[c].count; i++)
            list_finding(view, table, profile, diagnosis, &diagnosis->causes[c].findings[i]);
}

static void list_window(const struct wp_view *view, const struct wp_profile *profile,
                        const struct wp_diagnosis *diagnosis, const struct wp_device *device)
{
    struct wp_document *doc = view->doc;
    const struct {
        const char *key;
        struct wp_cell cell;
    } facts[] = {{"window_ns", wp_cell_number(diagnosis->window_ns)},
                 {"start_up_ns", wp_cell_number(diagnosis->set_apart.start_up_ns)},
                 {"warm_up_ns", wp_cell_number(diagnosis->set_apart.warm_up_ns)},
                 {"pauses_ns", wp_cell_number(diagnosis->set_apart.pauses_ns)},
                 {"resting_ns", wp_cell_number(diagnosis->set_apart.resting_ns)},
                 {"shutdown_ns", wp_cell_number(diagnosis->set_apart.shutdown_ns)},
                 {"assumed", wp_cell_text(describe_assumption(doc, diagnosis->lacks, device))},
                 {"unchecked", wp_cell_text(describe_unchecked(view, profile, diagnosis, device))},
                 {"unjudged_ns", wp_cell_number(diagnosis->unjudged.total_ns)}};
    struct wp_section *section = wp_doc_section(doc, WP_SECTION_FACTS, "diagnosis", NULL);
    for (size_t i = 0; i < WP_COUNT(facts); i++)
        wp_doc_fact(doc, section, (struct wp_column){facts[i].key, "", WP_AS_TEXT, 0, NULL},
                    facts[i].cell);
}

/* A cause on operators takes many lines, which a minor one does not get on the first screen. */
static bool is_shown_in_full(const struct wp_view *view, struct wp_cause cause, size_t number,
                             double first_ns)
{
    enum {
        ALWAYS_SHOWN = 2,
        MINOR_FACTOR = 5
    };
    return wp_rows_shown(view, number) == number &&
           !(view->is_brief && view->max_rows > 0 && number > ALWAYS_SHOWN &&
             cause.findings->rule->source == WP_FROM_OPERATORS &&
             MINOR_FACTOR * cause.bound_ns < first_ns);
}

void wp_view_diagnosis(const struct wp_view *view, const struct wp_profile *profile,
                       const struct wp_kernel_stats *stats, const struct wp_diagnosis *diagnosis)
{
    struct wp_document *doc = view->doc;

    if (!wp_is_for_people(view->style)) {
        list_window(view, profile, diagnosis, stats->device);
        list_phases(doc, profile, diagnosis);
        list_findings(view, profile, diagnosis);
        return;
    }
    if (stats->count == 0)
        return;
    struct wp_section *facts = wp_doc_section(
        doc, WP_SECTION_FACTS, NULL,
        !(diagnosis->window_ns > 0)
            ? "Findings"
            : wp_doc_printf(doc, "Findings, for %s %s", time_text(view, diagnosis->window_ns),
                            diagnosis->has_timeline ? "of steady work" : "in kernels"));
    facts->role = WP_ROLE_FINDINGS;
    describe_phases(view, profile, diagnosis, facts);
    uint32_t leading = wp_leading_row(diagnosis, stats)->kernel;
    const struct wp_verdict *verdict = &diagnosis->verdicts[leading];
    size_t count = 0;
    size_t told = 0;
    double first_ns = 0;
    struct wp_buffer rest = {0};
    for (size_t c = 0; c < diagnosis->cause_count; c++) {
        struct wp_cause cause = wp_unexplained(diagnosis->causes[c]);
        if (cause.count == 0 || cause.kind == WP_CAUSE_SET_APART)
            continue;
        count += cause.kind == WP_CAUSE_SLOWNESS ? 1 : 0;
        if (view->style->format == WP_FORMAT_HTML)
            continue; /* a page has a card for each */
        size_t first_row = facts->rows.count;
        first_ns = count == 1 ? cause.bound_ns : first_ns;
        if (is_shown_in_full(view, cause, count, first_ns)) {
            describe_cause(view, profile, diagnosis, cause, count, facts);
            told = is_remedy(verdict, cause.findings) ? count : told;
        } else {
            add_smaller(view, profile, diagnosis, cause, &rest);
        }
        set_leads(facts, first_row, cause.findings->rule->id, profile, cause.findings->kernel);
        for (size_t r = first_row; r < facts->rows.count; r++)
            facts->rows.items[r].finding = cause.findings;
    }
    if (rest.size > 0 || rest.failed)
        wp_doc_line(view->doc, facts, "Smaller",
                    wp_doc_printf(doc, "%s; --max-stat-num 0 shows them", wp_doc_take(doc, &rest)));
    wp_doc_line(view->doc, facts, "Causes", count == 0 ? describe_no_cause(doc, diagnosis) : NULL);
    describe_verdict(view, profile, leading, verdict, told, facts);
    describe_hotspot(view, profile, stats, diagnosis, facts);
    wp_doc_line(view->doc, facts, "Assumed",
                describe_assumption(doc, diagnosis->lacks, stats->device));
    wp_doc_line(view->doc, facts, "Unchecked",
                describe_unchecked(view, profile, diagnosis, stats->device));
}
