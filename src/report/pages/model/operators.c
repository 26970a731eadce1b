#include "report/pages/model/operators.h"

#include "report/number_format.h"
#include "report/pages/findings.h"
#include "report/pages/model/finding_rows.h"
#include "report/pages/model/inputs_text.h"
#include "report/pages/model/tallies.h"
#include "report/pages/page.h"
#include "report/views/operators/operators.h"
#include "report/views/operators/roofs.h"

/* These bound the size of the file. */
enum {
    USUAL_ROWS = 500,
    PARTS_OF_A_ROW = 5
};

/* Chooses the longest rows, and those of the report's findings. `is_wanted` is filled by row. */
static struct wp_operator_choice choose_rows(const struct wp_view *view,
                                             const struct wp_diagnosis *diagnosis,
                                             const struct wp_operators *operators, bool *is_wanted,
                                             uint32_t *indices)
{
    struct wp_operator_choice choice = {operators, indices, 0};
    const struct wp_finding *finding;
    for (size_t place = 0; (finding = wp_finding_at_place(diagnosis, place)); place++) {
        uint32_t row = wp_operator_row_of_finding(diagnosis, finding);
        if (row != WP_NONE)
            is_wanted[row] = true;
    }
    for (uint32_t r = 0; r < operators->count; r++) {
        is_wanted[r] |= r < wp_rows_shown(view, operators->count);
        if (is_wanted[r])
            indices[choice.count++] = r;
    }
    return choice;
}

static const char *describe_left_out(const struct wp_view *view, struct wp_operator_choice choice,
                                     const bool *is_wanted)
{
    const struct wp_operators *operators = choice.operators;
    double rest_ns = 0;
    for (size_t r = 0; r < operators->count; r++)
        rest_ns += is_wanted[r] ? 0 : operators->rows[r].gpu_ns;
    return wp_doc_printf(view->doc,
                         "Left out: %zu of %zu rows, with %s of the GPU time; `--max-stat-num 0` "
                         "or `waveprof operators` lists all.",
                         operators->count - choice.count, operators->count,
                         wp_doc_number(view->doc, view->style, WP_AS_PERCENT,
                                       100 * rest_ns / operators->total_ns, NULL));
}

/* Says which roof lies over a row; NULL if none is known. */
static const char *describe_bound(struct wp_document *doc, const struct wp_operator_rates *rates)
{
    switch (rates->bound) {
    case WP_BOUND_COMPUTE:
        return wp_doc_printf(doc, "The roof is the GPU's peak rate of %s arithmetic.",
                             wp_arithmetic_name(rates->arithmetic));
    case WP_BOUND_MEMORY:
        return "The roof is the memory's bandwidth.";
    case WP_BOUND_CACHE:
        return "It outruns the memory, since its data fits the last cache.";
    case WP_BOUND_LATENCY:
        return "A call is too small to reach any roof, so only fewer and larger calls help.";
    case WP_BOUND_LINK:
        return "The roof is the link to the host.";
    default:
        return NULL;
    }
}

static const struct wp_column DETAILS[] = {
    {"name", "", WP_AS_TEXT, 0, NULL},
    {"kernel", "", WP_AS_KERNEL, 0, NULL}, /* where that is all that the row is known by */
    {"class", "Class", WP_AS_TEXT, 0, NULL},
    {"inputs", "Inputs", WP_AS_CODE, 0, NULL},
    {"tuning", "Tuning", WP_AS_CODE, 0, NULL},
    {"kernel_file", "Source", WP_AS_CODE, 0, NULL},
    {"call_ns", "A call takes", WP_AS_TIME_NS, 0, NULL},
    {"call_flops", "FLOPs a call", WP_AS_MEASURE, 0, NULL},
    {"call_bytes", "Bytes a call", WP_AS_BYTES, 0, NULL},
    {"intensity", "FLOP/byte", WP_AS_MEASURE, 0, NULL},
    {"attainable_ns", "At attainable rates", WP_AS_TIME_NS, 0, NULL},
    {"roof_ns", "At its roof", WP_AS_TIME_NS, 0, NULL},
    {"bound", "", WP_AS_PROSE, 0, NULL},
    {"caveat", "", WP_AS_PROSE, 0, NULL},
    /* The longest launch, as the timeline's address takes it. */
    {"dispatch", "", WP_AS_ID, 0, NULL},
    {"rank", "", WP_AS_ID, 0, NULL},
    {"from_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"longest_ns", "", WP_AS_TIME_NS, 0, NULL},
};

static void add_details(struct wp_document *doc, const struct wp_profile *profile,
                        const struct wp_operator_row *row, const struct wp_row_example *example,
                        struct wp_section *table)
{
    struct wp_compiled_kernel compiled = wp_compiled_kernel_of(doc, row);
    struct wp_cell flops = wp_cell_number(row->flops / row->whole_calls);
    struct wp_cell bytes = wp_cell_number(row->bytes / row->whole_calls);
    flops.is_rough = bytes.is_rough = row->cost.basis != WP_COST_EXACT;
    bool is_bare_kernel = row->scope == WP_NONE && row->kernel != WP_NONE && !wp_basis_name(row);
    bool has_dispatch = example->rank && example->dispatch != WP_NONE;
    const struct wp_cell cells[WP_COUNT(DETAILS)] = {
        wp_cell_text(row->scope == WP_NONE ? NULL : row->name),
        is_bare_kernel ? wp_cell_kernel(doc, profile, row->kernel) : wp_cell_text(NULL),
        wp_cell_text(wp_class_name(row->work_class)),
        wp_cell_text(wp_inputs_text(doc, row)),
        wp_cell_text(compiled.tuning),
        wp_cell_text(compiled.file),
        wp_cell_number(row->gpu_ns / row->calls),
        flops,
        bytes,
        wp_cell_number(row->rates.gflops / row->rates.gbs),
        wp_cell_number(row->rates.attainable_ns),
        wp_cell_number(row->rates.roof_ns),
        wp_cell_text(describe_bound(doc, &row->rates)),
        wp_cell_text(wp_operator_caveat(doc, row)),
        wp_cell_number(has_dispatch ? (double)profile->dispatches.id[example->dispatch] : NAN),
        wp_cell_of_uint(example->rank && profile->ranks.count > 1 ? example->rank->number
                                                                  : WP_NONE),
        wp_cell_number_if(example->rank, example->from_ns),
        wp_cell_number_if(example->rank, example->time_ns),
    };
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static struct wp_cell name_of_part(struct wp_document *doc, const struct wp_row_details *details,
                                   enum wp_row_aspect aspect, uint32_t part)
{
    if (aspect == WP_ROW_MODULES)
        return wp_cell_text(details->module_paths[part]);
    if (aspect == WP_ROW_LINES)
        return wp_cell_text(wp_function_label(details->host, part, &doc->arena));
    return part == WP_NONE ? wp_cell_text("copies and fills")
                           : wp_cell_kernel(doc, details->host->profile, part);
}

static void add_parts(struct wp_document *doc, const struct wp_operators *operators,
                      const struct wp_row_details *details, enum wp_row_aspect aspect)
{
    static const struct {
        const char *key;
        struct wp_column name;
    } aspects[WP_ROW_ASPECTS] = {
        {"operator_kernels", {"name", "Kernel", WP_AS_KERNEL, 0, NULL}},
        {"operator_modules", {"name", "Module", WP_AS_CODE, 0, NULL}},
        {"operator_lines", {"name", "Python function and line", WP_AS_CODE, 0, NULL}}};
    struct wp_section *table = wp_start_tally_table(doc, aspects[aspect].key, aspects[aspect].name);
    for (size_t i = 0; i < details->parts[aspect].count; i++) {
        const struct wp_tally_item *item = &details->parts[aspect].items[i];
        if (i >= PARTS_OF_A_ROW && item[-PARTS_OF_A_ROW].whole == item->whole)
            wp_add_tally_row(doc, table, &(struct wp_tally_item){item->whole, WP_NONE, NAN, NAN},
                             wp_cell_text("and others"), NAN);
        else
            wp_add_tally_row(doc, table, item, name_of_part(doc, details, aspect, item->part),
                             operators->rows[item->whole].gpu_ns);
    }
    if (aspect == WP_ROW_LINES && !details->host->has_stacks &&
        wp_is_of_pytorch(details->host->profile))
        table->caption = "For its module and Python line, profile with `with_stack=True`.";
}

wp_status wp_view_operators_page(const struct wp_presentation *presentation,
                                 struct wp_session *session, struct wp_error *err)
{
    struct wp_document *doc = presentation->doc;
    const struct wp_diagnosis *diagnosis;
    const struct wp_operators *operators;
    if (!wp_has_operators(session->profile) && !wp_states_any_cost(&session->profile->attributes))
        return WP_OK;
    WP_TRY(wp_session_diagnosis(session, &diagnosis, err));
    WP_TRY(wp_session_operators(session, &operators, err));
    if (!wp_has_operators_page(operators))
        return WP_OK;

    struct wp_view view = wp_view_of(presentation, USUAL_ROWS / 2);
    bool *is_wanted = WP_NEW(&doc->arena, bool, operators->count);
    uint32_t *indices = WP_NEW(&doc->arena, uint32_t, operators->count);
    WP_TRY_ALLOC(is_wanted && indices, err);
    struct wp_operator_choice choice = choose_rows(&view, diagnosis, operators, is_wanted, indices);
    /* One more part than is shown tells whether there are others. */
    struct wp_row_details details;
    WP_TRY(wp_session_row_details(session, (struct wp_row_request){is_wanted, PARTS_OF_A_ROW + 1},
                                  &doc->arena, &details, err));

    (void)wp_start_page(doc, "operators", "Operators");
    view.max_rows = 0;
    wp_view_operator_coverage(&view, operators);
    wp_view_operator_rows(&view, choice)->footer =
        choice.count < operators->count ? describe_left_out(&view, choice, is_wanted) : NULL;
    (void)wp_view_operator_plot(&view, choice, false);
    (void)wp_view_operator_roofs(&view, choice, false);
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "operator_details", NULL);
    wp_doc_columns(doc, table, DETAILS, WP_COUNT(DETAILS));
    for (size_t i = 0; i < choice.count; i++)
        add_details(doc, session->profile, wp_chosen_row(choice, i), &details.examples[indices[i]],
                    table);
    for (enum wp_row_aspect aspect = 0; aspect < WP_ROW_ASPECTS; aspect++)
        add_parts(doc, operators, &details, aspect);
    return WP_OK;
}
