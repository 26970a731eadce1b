#include "report/pages/model/finding_rows.h"

uint32_t wp_operator_row_of_finding(const struct wp_diagnosis *diagnosis,
                                    const struct wp_finding *finding)
{
    const struct wp_operators *operators = diagnosis->operators;
    if (!wp_has_operators_page(operators))
        return WP_NONE;
    if (finding->operator_row)
        return (uint32_t)(finding->operator_row - operators->rows);
    /* A finding that only names an operator is about what the host did in it. */
    if (!finding->operator_name || finding->kernel == WP_NONE)
        return WP_NONE;
    for (uint32_t r = 0; r < operators->count; r++) {
        const struct wp_operator_row *row = &operators->rows[r];
        if (row->scope != WP_NONE && row->kernel == finding->kernel &&
            (!finding->input_dims ||
             (row->input_dims && wp_text_equal(row->input_dims, finding->input_dims))))
            return r;
    }
    return WP_NONE;
}
