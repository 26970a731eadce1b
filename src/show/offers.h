/* The command that a document names as the next step, for its first session and its filters. */
#ifndef WP_SHOW_OFFERS_H
#define WP_SHOW_OFFERS_H

#include "report/pages/summary.h"
#include "show/showing.h"

/* Names this command, with `count` further words. */
void wp_offer_command(struct wp_showing *showing, const char *command, const char *const *words,
                      size_t count);
void wp_offer_next_step(struct wp_showing *showing, struct wp_next_step next);

#endif
