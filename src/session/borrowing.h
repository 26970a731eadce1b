/*
 * Lets one reading of a profile serve many commands. A borrower has the lender's profile and
 * selection, but needs and results of its own, so it gives what a session with those needs would.
 */
#ifndef WP_SESSION_BORROWING_H
#define WP_SESSION_BORROWING_H

#include "session/session.h"

/*
 * The lender must have read all that the needs ask for. With `shares_results`, the borrower has the
 * lender's needs and results too. Give the session back even after a failure, and never close it.
 */
wp_status wp_session_borrow(struct wp_session *session, const struct wp_session *lender,
                            unsigned needs, bool shares_results, struct wp_error *err);
void wp_session_give_back(struct wp_session *session, const struct wp_session *lender);

#endif
