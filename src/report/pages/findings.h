/* The findings of a report, each with its rule's explanation. */
#ifndef WP_REPORT_PAGES_FINDINGS_H
#define WP_REPORT_PAGES_FINDINGS_H

#include "analysis/diagnosis/diagnosis.h"
#include "metrics/glossary.h"
#include "report/pages/page.h"

/* Adds "findings": a row for each finding, with its cause; and "links", for links/ to fill. */
void wp_view_finding_cards(const struct wp_view *view, const struct wp_profile *profile,
                           const struct wp_diagnosis *diagnosis,
                           const struct wp_glossary *glossary);

/* Returns the finding in a row of that table, the N of `finding=N`; NULL after the last. */
const struct wp_finding *wp_finding_at_place(const struct wp_diagnosis *diagnosis, size_t place);

#endif
