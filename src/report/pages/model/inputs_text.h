/* The sizes and types of an operator's inputs, side by side. */
#ifndef WP_REPORT_PAGES_MODEL_INPUTS_TEXT_H
#define WP_REPORT_PAGES_MODEL_INPUTS_TEXT_H

#include "analysis/operators/operators.h"
#include "report/document.h"

/*
 * Lists the first inputs that have a size, as in "[8,1024] float; [1024] float". Returns NULL if
 * none has one.
 */
const char *wp_inputs_text(struct wp_document *doc, const struct wp_operator_row *row);

#endif
