#include "report/views/model_summary.h"

#include <math.h>

#include "analysis/operators/shape_text.h"
#include "names/kernel_labels.h"

struct class_time {
    enum wp_work_class work_class;
    double time_ns;
};

static int by_falling_time(const void *left, const void *right)
{
    const struct class_time *a = left;
    const struct class_time *b = right;
    return a->time_ns != b->time_ns ? WP_ORDER(b->time_ns, a->time_ns)
                                    : WP_ORDER(a->work_class, b->work_class);
}

/* Returns the total. Copies that are no kernels stay out, as they do in the list of kernels. */
static double add_up_classes(const struct wp_kernel_stats *kernels,
                             const struct wp_operators *operators,
                             struct class_time classes[WP_CLASSES])
{
    double total_ns = 0;
    for (enum wp_work_class c = 0; c < WP_CLASSES; c++)
        classes[c] = (struct class_time){c, 0};
    for (size_t r = 0; operators && r < operators->count; r++) {
        const struct wp_operator_row *row = &operators->rows[r];
        classes[row->work_class].time_ns += row->gpu_ns - row->copy_ns;
    }
    for (size_t r = 0; !operators && kernels->by != WP_BY_RANGE && r < kernels->count; r++) {
        const struct wp_kernel_row *row = &kernels->rows[r];
        classes[wp_class_of_kernel(row->dispatches.profile, row->kernel)].time_ns +=
            fmax(row->total_ns, 0);
    }
    for (enum wp_work_class c = 0; c < WP_CLASSES; c++)
        total_ns += classes[c].time_ns;
    return total_ns;
}

static void list_classes(struct wp_document *doc, const struct class_time *classes, double total_ns)
{
    static const struct wp_column columns[] = {{"class", "", WP_AS_TEXT, 0, NULL},
                                               {"total_ns", "", WP_AS_TIME_NS, 0, NULL},
                                               {"percent", "", WP_AS_PERCENT, 0, NULL}};
    struct wp_section *table = wp_doc_section(doc, WP_SECTION_TABLE, "classes", NULL);
    wp_doc_columns(doc, table, columns, WP_COUNT(columns));
    for (size_t c = 0; c < WP_CLASSES && classes[c].time_ns > 0; c++) {
        const struct wp_cell cells[] = {wp_cell_text(wp_class_name(classes[c].work_class)),
                                        wp_cell_number(classes[c].time_ns),
                                        wp_cell_number(100 * classes[c].time_ns / total_ns)};
        (void)wp_doc_cells(doc, table, cells, WP_COUNT(cells));
    }
}

void wp_view_classes(const struct wp_view *view, const struct wp_kernel_stats *kernels,
                     const struct wp_operators *operators)
{
    enum {
        LABEL_WIDTH = 11
    };
    struct class_time classes[WP_CLASSES];
    double total_ns = add_up_classes(kernels, operators, classes);
    /* Other programs have a transpose or a reduction too, and are no model for that. */
    bool is_model = (operators && operators->call_count > 0) ||
                    (classes[WP_CLASS_OTHER].time_ns < total_ns / 2 &&
                     classes[WP_CLASS_MATRIX].time_ns + classes[WP_CLASS_ATTENTION].time_ns +
                             classes[WP_CLASS_CONVOLUTION].time_ns >
                         0);
    wp_sort(classes, WP_CLASSES, sizeof *classes, by_falling_time);
    if (!wp_is_for_people(view->style)) {
        list_classes(view->doc, classes, total_ns);
        return;
    }
    if (!is_model || !(classes[1].time_ns > 0))
        return;
    struct wp_buffer line = {0};
    for (size_t c = 0; c < WP_CLASSES && classes[c].time_ns >= total_ns / 200; c++) {
        const char *entry =
            wp_doc_printf(view->doc, "%s %.0f %%", wp_class_name(classes[c].work_class),
                          100 * classes[c].time_ns / total_ns);
        if (view->is_brief && c > 0 &&
            LABEL_WIDTH + line.size + 2 + strlen(entry) > view->style->width)
            break;
        wp_buffer_join(&line, ", ", entry);
    }
    wp_doc_line(view->doc, wp_brief_facts(view), "Classes", wp_doc_take(view->doc, &line));
}

static struct wp_alias alias_of(struct wp_document *doc, const struct wp_operator_row *row,
                                size_t others)
{
    return (struct wp_alias){row->name, wp_shape_text(row, &doc->arena), others};
}

void wp_label_by_operators(const struct wp_view *view, const struct wp_operators *operators,
                           const struct wp_service *services)
{
    struct wp_document *doc = view->doc;
    if (!services || view->style->name_level != WP_NAME_LEVEL_AUTO ||
        !wp_is_for_people(view->style) || view->style->format == WP_FORMAT_HTML)
        return;
    const struct wp_profile *profile = operators->selection->profile;
    for (uint32_t k = 0; k < profile->kernels.keys.count; k++)
        if (services[k].row_count > 0 && services[k].served_ns > services[k].total_ns / 2)
            wp_doc_set_alias(doc, profile, k,
                             alias_of(doc, &operators->rows[services[k].longest.row],
                                      services[k].row_count - 1));
}
