/* The figures that a finding rests on, for the report's links and for the terminal UI. */
#ifndef WP_REPORT_PAGES_LINKS_EVIDENCE_H
#define WP_REPORT_PAGES_LINKS_EVIDENCE_H

#include "analysis/diagnosis/finding.h"
#include "base/text/stanza.h"
#include "report/document.h"

typedef WP_ARRAY(struct wp_span) wp_listed_items;

/* Gives all of data/evidence.txt. */
wp_status wp_read_evidence(struct wp_arena *arena, const struct wp_stanza **evidence,
                           struct wp_error *err);

/* Gathers what the lines with this key list for the finding's rule and its resource. */
wp_listed_items wp_listed_under(const struct wp_stanza *evidence, const struct wp_finding *finding,
                                const char *key, struct wp_arena *arena);

bool wp_is_listed_metric(wp_listed_items metrics, const struct wp_section *table,
                         const struct wp_row *row);

/* Returns NULL if the finding has no such text. */
const char *wp_text_named(const struct wp_finding *finding, const char *name);

bool wp_names_host_row(const struct wp_finding *finding);
/*
 * Returns the row of the call or range that the finding names, from the table `*table` to the end
 * of its page, and sets `*table` to its table. Returns NULL if there is none.
 */
struct wp_row *wp_host_row_of(const struct wp_finding *finding, struct wp_section **table);

#endif
