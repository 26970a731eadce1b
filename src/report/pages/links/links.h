/* Leads from each finding of a report to the rows, span or line that it rests on. */
#ifndef WP_REPORT_PAGES_LINKS_LINKS_H
#define WP_REPORT_PAGES_LINKS_LINKS_H

#include "report/document.h"
#include "session/results.h"

/*
 * Fills the summary's table "links", once all pages are there. A row has the number of a finding,
 * an address and its label. A finding's links stand together, the most telling first.
 */
wp_status wp_link_findings(struct wp_document *doc, struct wp_session *session,
                           struct wp_error *err);

#endif
