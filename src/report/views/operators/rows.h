/* The table of operators and shapes. */
#ifndef WP_REPORT_VIEWS_OPERATORS_ROWS_H
#define WP_REPORT_VIEWS_OPERATORS_ROWS_H

#include "analysis/operators/operators.h"
#include "report/cells.h"
#include "report/views/view.h"

/* Some rows of a result, by rising index. */
struct wp_operator_choice {
    const struct wp_operators *operators;
    const uint32_t *indices; /* NULL for the first rows */
    size_t count;
};

static inline const struct wp_operator_row *wp_chosen_row(struct wp_operator_choice choice,
                                                          size_t i)
{
    return &choice.operators->rows[choice.indices ? choice.indices[i] : i];
}

enum {
    WP_WIDE_LABEL = 100
};

/*
 * Returns each chosen row's name and shape, without the name's namespace if they would pass
 * `width`. Returns NULL once the document's arena has failed.
 */
const char **wp_operator_labels(const struct wp_view *view, struct wp_operator_choice choice,
                                size_t width);

/* Says what to know about a row's rates, or why it has none. Returns NULL if there is nothing. */
const char *wp_operator_caveat(struct wp_document *doc, const struct wp_operator_row *row);

/* People see each row's number if the choice has indices. */
struct wp_section *wp_view_operator_rows(const struct wp_view *view,
                                         struct wp_operator_choice choice);

/* Both are NULL unless a compiler wrote the row's kernel. */
struct wp_compiled_kernel {
    const char *file, *tuning;
};

struct wp_compiled_kernel wp_compiled_kernel_of(struct wp_document *doc,
                                                const struct wp_operator_row *row);

/* Shows people the source and the tuning of those chosen rows that a compiler wrote. */
void wp_view_compiled_kernels(const struct wp_view *view, struct wp_operator_choice choice);

/* Gives a rate in thousands, with no more digits than a narrow column has room for. */
struct wp_cell wp_rate_cell(const struct wp_view *view, double rate, bool is_rough);

#endif
