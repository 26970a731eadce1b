/* The sizes and types of an operator's inputs, side by side. */
#ifndef WP_REPORT_PAGES_MODEL_INPUTS_TEXT_H
#define WP_REPORT_PAGES_MODEL_INPUTS_TEXT_H

#include "analysis/operators/operators.h"
#include "report/document.h"

/*
 * Returns a line such as "[8,1024] float" for each of the first inputs that have a size; or NULL if
 * none has.
 */
const char *wp_inputs_text(struct wp_document *doc, const struct wp_operator_row *row);

#endif
