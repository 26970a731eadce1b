#include "report/views/operators/operators.h"

#include <math.h>

#include "report/cells.h"
#include "report/number_format.h"
#include "report/render/roofline_plot.h"
#include "report/views/operators/roofs.h"

/* A smaller share of the time is not worth a line. */
static const double LEAST_SHARE = 0.01;

static const struct {
    const char *key, *text;
    const char *advice; /* for users of PyTorch */
} ORPHANS[WP_ORPHAN_CAUSES] = {
    [WP_ORPHAN_UNTRACED] = {"untraced_ns", "has no recorded operator, so its rows are kernels",
                            "PyTorch records them with torch.profiler.profile(record_shapes=True) "
                            "and both activities, CPU and CUDA"},
    [WP_ORPHAN_GRAPH] = {"graph_ns", "was replayed by graphs, so its rows are kernels",
                         "Record a run without them (vLLM: --enforce-eager; SGLang: "
                         "--disable-cuda-graph), or give the trace of their capture too"},
    [WP_ORPHAN_OUTSIDE] = {"outside_ns", "was launched outside all operators",
                           "A kernel of Triton or of an extension gets a name and shapes if a "
                           "torch.library.custom_op launches it"},
    [WP_ORPHAN_NO_CALL] = {"unlinked_ns",
                           "has no recorded launch, as for work that was queued before the "
                           "recording began",
                           "Call torch.cuda.synchronize() before it starts"},
};

static const char *time_and_share(const struct wp_view *view, double time_ns, double total_ns)
{
    return wp_doc_printf(
        view->doc, "%s (%s)", wp_doc_number(view->doc, view->style, WP_AS_TIME_NS, time_ns, NULL),
        wp_doc_number(view->doc, view->style, WP_AS_PERCENT, 100 * time_ns / total_ns, NULL));
}

static const char *describe_time(const struct wp_view *view, const struct wp_operators *operators)
{
    enum {
        LABEL_AND_CLASS_WIDTH = 32
    };
    struct wp_buffer text = {0};
    wp_format_number(&text, view->style, WP_AS_TIME_NS, operators->total_ns);
    if (operators->copy_ns > 0)
        wp_buffer_puts(&text, " with copies");
    bool is_listed[WP_CLASSES] = {0};
    for (size_t place = 0; place < WP_CLASSES; place++) {
        size_t next = WP_CLASSES;
        for (size_t c = 0; c < WP_CLASSES; c++)
            if (!is_listed[c] &&
                (next == WP_CLASSES || operators->class_ns[c] > operators->class_ns[next]))
                next = c;
        double share = operators->class_ns[next] / operators->total_ns;
        if (!(share >= LEAST_SHARE) || (view->style->format == WP_FORMAT_TEXT && place > 2 &&
                                        text.size + LABEL_AND_CLASS_WIDTH > view->style->width))
            break;
        is_listed[next] = true;
        wp_buffer_printf(&text, "%s %s %.0f %%", place == 0 ? ":" : ",",
                         wp_class_name((enum wp_work_class)next), 100 * share);
    }
    return wp_doc_take(view->doc, &text);
}

static void add_time(struct wp_document *doc, struct wp_section *facts, const char *key,
                     double time_ns)
{
    wp_doc_fact(doc, facts, (struct wp_column){key, key, WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
                wp_cell_number(time_ns));
}

/* `advice` may be NULL. */
static void add_lack(const struct wp_view *view, const struct wp_operators *operators,
                     const char *label, double time_ns, const char *text, const char *advice)
{
    if (time_ns > 0 && time_ns >= LEAST_SHARE * operators->total_ns)
        wp_doc_line(view->doc, wp_brief_facts(view), label,
                    wp_doc_printf(view->doc, "%s %s%s%s.",
                                  time_and_share(view, time_ns, operators->total_ns), text,
                                  advice ? ". " : "", advice ? advice : ""));
}

bool wp_is_of_pytorch(const struct wp_profile *profile)
{
    if (wp_has_pytorch_names(profile))
        return true;
    for (size_t k = 0; k < profile->kernels.keys.count; k++)
        if (wp_span_has(profile->kernels.keys.items[k], "at::native::"))
            return true;
    return false;
}

void wp_view_operator_coverage(const struct wp_view *view, const struct wp_operators *operators)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = wp_doc_section(doc, WP_SECTION_FACTS, "coverage", NULL);
    wp_doc_line(doc, facts, "GPU time", describe_time(view, operators));
    add_time(doc, facts, "gpu_ns", operators->total_ns);
    add_time(doc, facts, "copy_ns", operators->copy_ns);
    add_time(doc, facts, "rated_ns", operators->rated_ns);
    add_time(doc, facts, "shapeless_ns", operators->shapeless_ns);
    const struct wp_profile *profile = operators->selection->profile;
    bool may_be_pytorch = operators->has_pytorch_names || wp_is_of_pytorch(profile);
    for (size_t cause = 0; cause < WP_ORPHAN_CAUSES; cause++) {
        add_time(doc, facts, ORPHANS[cause].key, operators->orphan_ns[cause]);
        add_lack(view, operators, "No operator", operators->orphan_ns[cause], ORPHANS[cause].text,
                 may_be_pytorch ? ORPHANS[cause].advice : NULL);
    }
    add_lack(view, operators, "No shapes", operators->shapeless_ns,
             "is in operators whose inputs were not recorded",
             may_be_pytorch ? "Profile with record_shapes=True" : NULL);
    double roofless_ns = 0;
    for (size_t i = 0; i < operators->count; i++)
        if (operators->rows[i].rates.unrated == WP_UNRATED_NO_ROOF &&
            operators->rows[i].part == WP_PART_WORK && !operators->rows[i].is_elsewhere)
            roofless_ns += operators->rows[i].gpu_ns;
    if (isnan(operators->peaks.memory.value))
        add_lack(view, operators, "No roof", roofless_ns,
                 "has rates, but the GPU's peaks are not known",
                 wp_system_is_foreign(&profile->system)
                     ? "Name it, as in --specs-correction 'gpu_model:A100 80GB'"
                     : "--gpu names it");
}

static void describe_rest(const struct wp_view *view, const struct wp_operators *operators,
                          size_t count, double time_ns, struct wp_section *table)
{
    if (count == 0)
        return;
    table->left_out = wp_doc_printf(view->doc, "and %zu more with %s", count,
                                    time_and_share(view, time_ns, operators->total_ns));
    table->footer = wp_doc_printf(view->doc, "%s; --max-stat-num 0 shows all", table->left_out);
}

/* Drops the outer modules of a path that is too long for its column. */
static const char *fitted_name(const struct wp_view *view, enum wp_grouping by, const char *name)
{
    enum {
        NUMBERS_WIDTH = 62
    };
    size_t width = WP_MAX(view->style->width, 100) - NUMBERS_WIDTH;
    const char *rest = name;
    while (by == WP_BY_MODULE && view->style->format == WP_FORMAT_TEXT && strlen(rest) > width &&
           strchr(rest, '/'))
        rest = strchr(rest, '/') + 1;
    return rest == name ? name : wp_doc_printf(view->doc, "…/%s", rest);
}

static void add_groups(const struct wp_view *view, const struct wp_operators *operators,
                       const struct wp_operator_groups *groups)
{
    struct wp_document *doc = view->doc;
    const struct wp_column columns[] = {
        {"name", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"count", "Calls", WP_AS_COUNT, WP_OPTIONAL, NULL},
        {"gpu_ns", "Time", WP_AS_TIME_NS, 0, NULL},
        {"flops", "", WP_AS_COUNT, WP_FOR_PROGRAMS, NULL},
        {"bytes", "", WP_AS_BYTES, WP_FOR_PROGRAMS, NULL},
        {"percent", "Share", WP_AS_PERCENT, 0, NULL},
        {"gflops", "", WP_AS_MEASURE, WP_FOR_PROGRAMS, NULL},
        {"gbs", "", WP_AS_MEASURE, WP_FOR_PROGRAMS, NULL},
        {"", "TFLOP/s", WP_AS_MEASURE, WP_FOR_PEOPLE | WP_LAST_TO_GO, NULL},
        {"", "TB/s", WP_AS_MEASURE, WP_FOR_PEOPLE | WP_LAST_TO_GO, NULL},
        {"roof_percent", "Roof", WP_AS_PERCENT, 0, NULL},
        {"rated_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"roof_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"attainable_ns", "", WP_AS_TIME_NS, WP_FOR_PROGRAMS, NULL},
        {"file", "", WP_AS_TEXT, WP_FOR_PROGRAMS, NULL},
        {"line", "", WP_AS_ID, WP_FOR_PROGRAMS, NULL},
        {"", wp_grouping_heading(groups->by), WP_AS_PROSE, WP_FOR_PEOPLE, NULL},
    };
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "groups", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    size_t shown = wp_rows_shown(view, groups->count);
    double rest_ns = operators->total_ns;
    for (const struct wp_operator_group *group = groups->items; group < groups->items + shown;
         group++) {
        bool is_rated = group->rated_ns > 0;
        struct wp_cell share = wp_cell_number(100 * group->roof_ns / group->rated_ns);
        if (is_rated && group->rated_ns < (1 - LEAST_SHARE) * group->gpu_ns)
            share.note = "only of the part that has a cost model and a roof";
        const struct wp_cell cells[WP_COUNT(columns)] = {
            wp_cell_text(group->name),
            wp_cell_number(group->calls),
            wp_cell_number(group->gpu_ns),
            wp_cell_number(round(group->flops)),
            wp_cell_number(round(group->bytes)),
            wp_cell_number(100 * group->gpu_ns / operators->total_ns),
            wp_cell_number(group->flops / group->costed_ns),
            wp_cell_number(group->bytes / group->costed_ns),
            wp_rate_cell(view, group->flops / group->costed_ns, false),
            wp_rate_cell(view, group->bytes / group->costed_ns, false),
            share,
            wp_cell_number(group->rated_ns),
            wp_cell_number_if(is_rated, group->roof_ns),
            wp_cell_number_if(is_rated, group->attainable_ns),
            wp_cell_text(group->function ? group->function->file : NULL),
            wp_cell_of_step(group->function ? group->function->line : 0),
            wp_cell_text(fitted_name(view, groups->by, group->name)),
        };
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
        rest_ns -= group->gpu_ns;
    }
    if (wp_is_for_people(view->style))
        wp_hide_empty_columns(table);
    describe_rest(view, operators, groups->count - shown, rest_ns, table);
    doc->csv_section = table;
}

void wp_view_operators(const struct wp_view *view, const struct wp_operators *operators,
                       const struct wp_operator_groups *groups)
{
    struct wp_operator_choice choice = {operators, NULL, operators->count};
    wp_view_operator_coverage(view, operators);
    if (groups) {
        add_groups(view, operators, groups);
    } else {
        choice.count = wp_rows_shown(view, operators->count);
        double rest_ns = 0;
        for (size_t i = choice.count; i < operators->count; i++)
            rest_ns += operators->rows[i].gpu_ns;
        describe_rest(view, operators, operators->count - choice.count, rest_ns,
                      wp_view_operator_rows(view, choice));
        wp_view_compiled_kernels(view, choice);
    }
    (void)wp_view_operator_roofs(view, choice, false);
}

static bool has_point(const struct wp_operator_row *row)
{
    return row->rates.gflops > 0 && row->rates.gbs > 0;
}

bool wp_has_operator_points(const struct wp_operators *operators)
{
    for (size_t i = 0; i < operators->count; i++)
        if (has_point(&operators->rows[i]))
            return true;
    return false;
}

static const char *describe_rates(const struct wp_view *view, const struct wp_operator_rates *rates)
{
    struct wp_document *doc = view->doc;
    return wp_doc_printf(
        doc, "%s FLOP/byte, %s, %s",
        wp_doc_number(doc, view->style, WP_AS_MEASURE, rates->gflops / rates->gbs, NULL),
        wp_doc_number(doc, view->style, WP_AS_MEASURE, rates->gflops, "GFLOP/s"),
        wp_doc_number(doc, view->style, WP_AS_MEASURE, rates->gbs, "GB/s"));
}

static void add_points(const struct wp_view *view, struct wp_operator_choice choice,
                       bool names_points)
{
    enum {
        NAME_WIDTH = 24
    };
    struct wp_document *doc = view->doc;
    struct wp_section *points = wp_start_points(doc, "FLOP", WP_AS_TEXT);
    if (!wp_is_for_people(view->style))
        return;
    const char **names = wp_operator_labels(view, choice, NAME_WIDTH);
    const char **labels = wp_operator_labels(view, choice, WP_WIDE_LABEL);
    for (size_t i = 0; names && labels && i < choice.count; i++) {
        const struct wp_operator_row *row = wp_chosen_row(choice, i);
        const char *numbers = describe_rates(view, &row->rates);
        const char *share = row->rates.bound == WP_BOUND_UNKNOWN
                                ? ""
                                : wp_doc_printf(doc, ", %.1f %% of its roof", row->rates.percent);
        struct wp_cell cells[WP_POINT_COLUMNS] = {
            wp_cell_number((double)i),
            wp_cell_text(names_points ? names[i] : NULL),
            wp_cell_number(0),
            wp_cell_number(row->rates.gflops / row->rates.gbs),
            wp_cell_number(row->rates.gflops),
            wp_cell_number(1),
            wp_cell_text(
                wp_doc_printf(doc, "#%u %s: %s%s", choice.indices[i], labels[i], numbers, share)),
            wp_cell_text(numbers),
            wp_cell_text("its roof"),
            wp_cell_number(row->rates.percent),
            wp_cell_number(NAN)};
        cells[WP_POINT_TAG].text = wp_doc_printf(doc, "%u", choice.indices[i]);
        (void)wp_doc_cells(doc, points, cells, WP_COUNT(cells));
    }
}

struct wp_operator_choice wp_view_operator_plot(const struct wp_view *view,
                                                struct wp_operator_choice among, bool names_points)
{
    struct wp_document *doc = view->doc;
    uint32_t *indices = WP_NEW(&doc->arena, uint32_t, among.count);
    size_t count = 0;
    for (size_t i = 0; indices && i < among.count; i++)
        if (has_point(wp_chosen_row(among, i)))
            indices[count++] = (uint32_t)(wp_chosen_row(among, i) - among.operators->rows);
    struct wp_operator_choice choice = {among.operators, indices, wp_rows_shown(view, count)};
    if (count == 0)
        return choice;
    struct wp_section *roofs = wp_view_operator_roofs(view, choice, true);
    roofs->footer = wp_doc_printf(
        doc,
        "These points come from the operators' shapes: the bytes are the least that each must "
        "move, and no counter measured them.%s%s",
        roofs->footer ? " " : "", roofs->footer ? roofs->footer : "");
    add_points(view, choice, names_points);
    return choice;
}

void wp_view_operator_roofline(const struct wp_view *view, const struct wp_operators *operators,
                               bool names_points)
{
    struct wp_document *doc = view->doc;
    struct wp_operator_choice choice = wp_view_operator_plot(
        view, (struct wp_operator_choice){operators, NULL, operators->count}, names_points);
    double plotted_ns = 0;
    for (size_t i = 0; i < choice.count; i++)
        plotted_ns += wp_chosen_row(choice, i)->gpu_ns;
    struct wp_section *table = wp_view_operator_rows(view, choice);
    if (choice.count < operators->count)
        table->footer = wp_doc_printf(doc, "These take %s; `waveprof operators` lists all.",
                                      time_and_share(view, plotted_ns, operators->total_ns));
}
