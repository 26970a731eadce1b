#include "report/views/operators/rows.h"

#include <math.h>

#include "analysis/operators/shape_text.h"
#include "analysis/thresholds.h"
#include "base/text/utf8.h"
#include "names/kernel_labels.h"

enum {
    NUMBERS_WIDTH = 59, /* of all columns but the label */
    CALLS_AND_SHARE_WIDTH = 15,
    CALLS_COLUMN = 1,
    SHARE_COLUMN = 3,
    USUAL_LABEL = 36,
    LEAST_LABEL = 24,
    LEAST_GUESS_GBS = 10 /* below this, the inputs can hardly be what an operator moves */
};

static size_t width_of(const char *text)
{
    return wp_utf8_width(wp_span_of(text));
}

/* Keeps the end, by which a compiler numbers its kernels. */
static const char *cut_to(struct wp_document *doc, const char *text, size_t width)
{
    enum {
        END = 4
    };
    size_t whole = width_of(text);
    if (whole <= width)
        return text;
    struct wp_span all = wp_span_of(text);
    return wp_doc_printf(doc, "%.*s…%s", WP_SPAN_ARGS(wp_utf8_head(all, width - END - 1)),
                         text + wp_utf8_head(all, whole - END).size);
}

static const char *label_of(struct wp_document *doc, const char *name,
                            const struct wp_operator_row *row, size_t width)
{
    const char *shape = wp_shape_text(row, &doc->arena);
    if (row->part == WP_PART_REST)
        shape = "(the rest)";
    else if (row->part == WP_PART_HOST_COPY && row->scope != WP_NONE)
        shape = wp_doc_printf(doc, "%s%s(host)", shape, shape[0] ? " " : "");
    size_t shape_width = shape[0] ? 1 + width_of(shape) : 0;
    if (row->scope != WP_NONE && width_of(name) + shape_width > width)
        name = wp_without_namespace(name);
    return wp_doc_printf(doc, "%s%s%s", row->scope == WP_NONE ? name : cut_to(doc, name, width),
                         shape[0] ? " " : "", shape);
}

static bool goes_by_kernel(const struct wp_operator_row *row)
{
    return row->kernel != WP_NONE && (row->scope == WP_NONE || row->part == WP_PART_COMMUNICATION);
}

const char **wp_operator_labels(const struct wp_view *view, struct wp_operator_choice choice,
                                size_t width)
{
    struct wp_document *doc = view->doc;
    const struct wp_profile *profile = choice.operators->selection->profile;
    const char **labels = WP_NEW(&doc->arena, const char *, choice.count);
    const char **kernel_labels = WP_NEW(&doc->arena, const char *, choice.count);
    struct wp_span *kernels = WP_NEW(&doc->arena, struct wp_span, choice.count);
    uint32_t *places = WP_NEW(&doc->arena, uint32_t, profile->kernels.keys.count); /* plus one */
    if (!labels || !kernel_labels || !kernels || !places)
        return NULL;
    uint32_t count = 0;
    for (size_t i = 0; i < choice.count; i++) {
        const struct wp_operator_row *row = wp_chosen_row(choice, i);
        if (goes_by_kernel(row) && places[row->kernel] == 0) {
            kernels[count++] = profile->kernels.keys.items[row->kernel];
            places[row->kernel] = count;
        }
    }
    struct wp_error ignored; /* it can only be memory */
    int level = view->style->name_level;
    doc->arena.failed |= wp_kernel_labels(kernels, count, level, level ? 0 : width, &doc->arena,
                                          kernel_labels, &ignored) != WP_OK;
    for (size_t i = 0; i < choice.count && !doc->arena.failed; i++) {
        const struct wp_operator_row *row = wp_chosen_row(choice, i);
        const char *name = row->facts.collective;
        if (!name)
            name = goes_by_kernel(row) ? kernel_labels[places[row->kernel] - 1] : row->name;
        labels[i] = label_of(doc, name, row, width);
    }
    return doc->arena.failed ? NULL : labels;
}

static const char *why_no_cost(struct wp_document *doc, const struct wp_operator_row *row)
{
    if (row->work_class == WP_CLASS_COMMUNICATION)
        return "communication, which `waveprof collectives` rates";
    if (row->part == WP_PART_REST)
        return "its cost is counted with the operators inside it";
    if (row->part == WP_PART_INCOMPLETE)
        return "some kernels of these calls were not recorded";
    if (row->part == WP_PART_HOST_COPY || (row->scope == WP_NONE && row->kernel == WP_NONE))
        return "the sizes of the copies were not recorded";
    if (wp_cost_has_model(&row->cost))
        return row->gpu_ns > 0 ? "its work is known only in part" : "no usable timestamps";
    if (row->scope == WP_NONE)
        return "a kernel with no operator";
    switch (row->cost.basis) {
    case WP_COST_NO_SHAPES:
        return "no shapes were recorded";
    case WP_COST_NO_LENGTHS:
        return wp_doc_printf(doc, "its work depends on %s%s", row->cost.model->depends_on,
                             isnan(row->cost.bytes) ? "" : "; the bytes are the inputs' sizes");
    case WP_COST_NO_VALUES:
        return "the trace lacks its numbers, such as a stride; the bytes are the inputs' sizes";
    case WP_COST_NO_FIT:
        return "its inputs fit none of its cost models; the bytes are their sizes";
    default:
        return "it has no cost model; the bytes are the inputs' sizes";
    }
}

const char *wp_operator_caveat(struct wp_document *doc, const struct wp_operator_row *row)
{
    switch (row->rates.unrated) {
    case WP_UNRATED_NO_COST:
        return why_no_cost(doc, row);
    case WP_UNRATED_NO_ROOF:
        return row->is_elsewhere ? "it ran on another model of GPU" : "its roof is not known";
    case WP_UNRATED_IMPOSSIBLE:
        return "no such GPU is that fast: it does less than its shapes suggest";
    default:
        break;
    }
    if (row->rates.percent > WP_LIMIT(OVER_PEAK) && row->rates.bound != WP_BOUND_CACHE)
        return row->work_class == WP_CLASS_CONVOLUTION
                   ? "above its roof: Winograd's algorithm needs fewer FLOPs than are counted"
                   : "above its roof, which a cache or a cautious measurement can explain";
    if (row->whole_calls < row->calls * (1 - 1e-9))
        return "the filters leave only some kernels of a call; the rates are those of whole calls";
    return NULL;
}

static const struct wp_column FOR_PROGRAMS[] = {
    {"operator", "", WP_AS_TEXT, 0, NULL},      {"input_dims", "", WP_AS_JSON, 0, NULL},
    {"input_types", "", WP_AS_JSON, 0, NULL},   {"count", "", WP_AS_COUNT, 0, NULL},
    {"gpu_ns", "", WP_AS_TIME_NS, 0, NULL},     {"flops", "", WP_AS_COUNT, 0, NULL},
    {"bytes", "", WP_AS_BYTES, 0, NULL},        {"index", "", WP_AS_ID, 0, NULL},
    {"name", "", WP_AS_TEXT, 0, NULL},          {"shape", "", WP_AS_TEXT, 0, NULL},
    {"class", "", WP_AS_TEXT, 0, NULL},         {"part", "", WP_AS_TEXT, 0, NULL},
    {"basis", "", WP_AS_TEXT, 0, NULL},         {"percent", "", WP_AS_PERCENT, 0, NULL},
    {"launches", "", WP_AS_COUNT, 0, NULL},     {"kernel_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"gflops", "", WP_AS_MEASURE, 0, NULL},     {"gbs", "", WP_AS_MEASURE, 0, NULL},
    {"intensity", "", WP_AS_MEASURE, 0, NULL},  {"arithmetic", "", WP_AS_TEXT, 0, NULL},
    {"bound", "", WP_AS_TEXT, 0, NULL},         {"roof_percent", "", WP_AS_PERCENT, 0, NULL},
    {"roof_ns", "", WP_AS_TIME_NS, 0, NULL},    {"attainable_ns", "", WP_AS_TIME_NS, 0, NULL},
    {"kernel", "", WP_AS_KERNEL, 0, NULL},      {"kernel_file", "", WP_AS_TEXT, 0, NULL},
    {"kernel_kwargs", "", WP_AS_TEXT, 0, NULL}, {"num_warps", "", WP_AS_ID, 0, NULL},
    {"num_stages", "", WP_AS_ID, 0, NULL},      {"note", "", WP_AS_PROSE, 0, NULL},
};

static void add_for_programs(const struct wp_view *view, const struct wp_operators *operators,
                             const struct wp_operator_row *row, struct wp_section *table)
{
    struct wp_document *doc = view->doc;
    const struct wp_profile *profile = operators->selection->profile;
    const struct wp_operator_rates *rates = &row->rates;
    const char *shape = wp_shape_text(row, &doc->arena);
    const struct wp_cell cells[WP_COUNT(FOR_PROGRAMS)] = {
        wp_cell_text(row->scope == WP_NONE ? NULL : row->name),
        wp_cell_text(row->input_dims),
        wp_cell_text(row->input_types),
        wp_cell_number(row->calls),
        wp_cell_number(row->gpu_ns),
        wp_cell_number(round(row->flops)),
        wp_cell_number(round(row->bytes)),
        wp_cell_number((double)(row - operators->rows)),
        wp_cell_text(row->name),
        wp_cell_text(shape[0] ? shape : NULL),
        wp_cell_text(wp_class_name(row->work_class)),
        wp_cell_text(wp_part_name(row)),
        wp_cell_text(wp_basis_name(row)),
        wp_cell_number(100 * row->gpu_ns / operators->total_ns),
        wp_cell_number(row->launches),
        wp_cell_number(row->gpu_ns - row->copy_ns),
        wp_cell_number(rates->gflops),
        wp_cell_number(rates->gbs),
        wp_cell_number(rates->gflops / rates->gbs),
        wp_cell_text(wp_arithmetic_name(rates->arithmetic)),
        wp_cell_text(wp_bound_name(rates->bound)),
        wp_cell_number(rates->percent),
        wp_cell_number(rates->roof_ns),
        wp_cell_number(rates->attainable_ns),
        row->kernel == WP_NONE ? wp_cell_text(NULL) : wp_cell_kernel(doc, profile, row->kernel),
        wp_cell_text(row->facts.kernel_file),
        wp_cell_text(row->facts.kernel_kwargs),
        wp_cell_number(row->facts.num_warps),
        wp_cell_number(row->facts.num_stages),
        wp_cell_text(wp_operator_caveat(doc, row)),
    };
    (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
}

static const struct wp_column FOR_PEOPLE[] = {
    {"index", "#", WP_AS_ID, 0, NULL},
    {"count", "Calls", WP_AS_COUNT, WP_OPTIONAL, NULL},
    {"gpu_ns", "Time", WP_AS_TIME_NS, 0, NULL},
    {"percent", "Share", WP_AS_PERCENT, WP_OPTIONAL, NULL},
    {"tflops", "TFLOP/s", WP_AS_MEASURE, WP_LAST_TO_GO, NULL},
    {"tbs", "TB/s", WP_AS_MEASURE, WP_LAST_TO_GO, NULL},
    {"roof_percent", "Roof", WP_AS_PERCENT, 0, NULL},
    {"bound", "Bound", WP_AS_TEXT, WP_OPTIONAL, NULL},
    {"class", "Class", WP_AS_TEXT, WP_OPTIONAL, NULL},
    {"operator", "Operator and shape", WP_AS_PROSE, 0, NULL},
};

struct wp_cell wp_rate_cell(const struct wp_view *view, double rate, bool is_rough)
{
    struct wp_cell cell = wp_cell_number(rate / 1000);
    cell.is_rough = is_rough;
    if (cell.number < 0.1 && view->style->decimals == WP_DECIMALS_FITTING)
        cell.text = cell.number < 0.005
                        ? "<0.01"
                        : wp_doc_printf(view->doc, "%s%.2f", cell.is_rough ? "~" : "", cell.number);
    return cell;
}

static void add_for_people(const struct wp_view *view, struct wp_operator_choice choice, size_t i,
                           const char *label, bool has_roofs, struct wp_section *table)
{
    const struct wp_operator_row *row = wp_chosen_row(choice, i);
    const struct wp_operator_rates *rates = &row->rates;
    bool is_rough = row->cost.basis != WP_COST_EXACT;
    struct wp_cell share = wp_cell_number(rates->percent);
    if (share.number >= 0.95 && view->style->decimals == WP_DECIMALS_FITTING)
        share.text = wp_doc_printf(view->doc, "%.0f %%", share.number);
    else if (share.number < 0.95 && view->style->decimals == WP_DECIMALS_FITTING)
        share.text = "<1 %";
    share.note = has_roofs ? wp_operator_caveat(view->doc, row) : NULL;
    const struct wp_cell cells[WP_COUNT(FOR_PEOPLE)] = {
        wp_cell_number(choice.indices ? (double)choice.indices[i] : NAN),
        wp_cell_number(row->calls),
        wp_cell_number(row->gpu_ns),
        wp_cell_number(100 * row->gpu_ns / choice.operators->total_ns),
        wp_rate_cell(view,
                     rates->arithmetic < WP_ARITHMETICS || !row->cost.model || choice.indices
                         ? rates->gflops
                         : NAN,
                     is_rough),
        wp_rate_cell(
            view, wp_cost_has_model(&row->cost) || rates->gbs >= LEAST_GUESS_GBS ? rates->gbs : NAN,
            is_rough),
        share,
        wp_cell_text(wp_bound_name(rates->bound)),
        wp_cell_text(has_roofs ? NULL : wp_class_name(row->work_class)),
        wp_cell_text(label),
    };
    (void)wp_doc_cells(view->doc, table, cells, WP_COUNT(cells));
}

struct wp_section *wp_view_operator_rows(const struct wp_view *view,
                                         struct wp_operator_choice choice)
{
    struct wp_section *table = wp_doc_section(view->doc, WP_SECTION_TABLE, "operators", NULL);
    view->doc->csv_section = table;
    if (!wp_is_for_people(view->style)) {
        wp_doc_columns(view->doc, table, FOR_PROGRAMS, WP_COUNT(FOR_PROGRAMS));
        for (size_t i = 0; i < choice.count; i++)
            add_for_programs(view, choice.operators, wp_chosen_row(choice, i), table);
        return table;
    }
    bool has_roofs = false;
    for (size_t i = 0; i < choice.count; i++) {
        enum wp_unrated unrated = wp_chosen_row(choice, i)->rates.unrated;
        has_roofs |= unrated == WP_RATED || unrated == WP_UNRATED_IMPOSSIBLE;
    }
    wp_doc_columns(view->doc, table, FOR_PEOPLE, WP_COUNT(FOR_PEOPLE));
    size_t taken = has_roofs ? NUMBERS_WIDTH + (choice.indices ? 4 : 0) : NUMBERS_WIDTH * 3 / 4;
    /* A shape that is broken over lines is hard to read, so these columns make room for it. */
    if (view->style->format == WP_FORMAT_TEXT && has_roofs && !view->doc->arena.failed &&
        view->style->width < taken + USUAL_LABEL) {
        table->columns.items[CALLS_COLUMN].flags |= WP_FOR_PROGRAMS;
        table->columns.items[SHARE_COLUMN].flags |= WP_FOR_PROGRAMS;
        taken -= CALLS_AND_SHARE_WIDTH;
    }
    const char **labels =
        wp_operator_labels(view, choice,
                           view->style->format == WP_FORMAT_TEXT
                               ? WP_MAX(view->style->width, taken + LEAST_LABEL) - taken
                               : WP_WIDE_LABEL);
    for (size_t i = 0; labels && i < choice.count; i++)
        add_for_people(view, choice, i, labels[i], has_roofs, table);
    wp_hide_empty_columns(table);
    return table;
}

struct wp_compiled_kernel wp_compiled_kernel_of(struct wp_document *doc,
                                                const struct wp_operator_row *row)
{
    const char *file = row->facts.kernel_file;
    const char *sizes = row->facts.kernel_kwargs;
    double warps = row->facts.num_warps;
    double stages = row->facts.num_stages;
    if (!file)
        return (struct wp_compiled_kernel){0};
    struct wp_buffer tuning = {0};
    wp_buffer_printf(&tuning, "%s%s%s", row->name, sizes ? ": " : "", sizes ? sizes : "");
    if (!isnan(warps))
        wp_buffer_printf(&tuning, ", num_warps=%.0f", warps);
    if (!isnan(stages))
        wp_buffer_printf(&tuning, ", num_stages=%.0f", stages);
    return (struct wp_compiled_kernel){file, wp_doc_take(doc, &tuning)};
}

void wp_view_compiled_kernels(const struct wp_view *view, struct wp_operator_choice choice)
{
    struct wp_document *doc = view->doc;
    struct wp_section *facts = NULL;
    for (size_t i = 0; i < choice.count && wp_is_for_people(view->style); i++) {
        struct wp_compiled_kernel kernel = wp_compiled_kernel_of(doc, wp_chosen_row(choice, i));
        if (!kernel.file)
            continue;
        if (!facts)
            facts = wp_doc_section(doc, WP_SECTION_FACTS, NULL, "Compiled by Inductor");
        wp_doc_line(doc, facts, "Kernel", kernel.tuning);
        wp_doc_line(doc, facts, "Source", kernel.file);
    }
}
