#include "session/borrowing.h"

wp_status wp_session_borrow(struct wp_session *session, const struct wp_session *lender,
                            unsigned needs, bool shares_results, struct wp_error *err)
{
    if (shares_results)
        *session = *lender;
    else
        *session = (struct wp_session){.catalogues = lender->catalogues,
                                       .settings = lender->settings,
                                       .input = lender->input,
                                       .profile = lender->profile,
                                       .device = lender->device,
                                       .selection = lender->selection,
                                       .needs = lender->needs & WP_NEEDS_ONLY_SAMPLES,
                                       .has_audit_counters = lender->has_audit_counters};
    session->arena = (struct wp_arena){0};
    session->needs |= needs;
    WP_TRY(wp_check_has_work(session, err));
    return wp_check_has_ranges(session, err);
}

void wp_session_give_back(struct wp_session *session, const struct wp_session *lender)
{
    if (session->hotspots != lender->hotspots)
        wp_hotspots_free(session->hotspots);
    wp_arena_free(&session->arena);
    *session = (struct wp_session){0};
}
