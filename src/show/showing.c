#include "show/showing.h"

wp_status wp_shown_metrics(struct wp_showing *showing, struct wp_choice *choice,
                           struct wp_error *err)
{
    /* In a comparison, an id means the metric that it means for the baseline. */
    const struct wp_arch *baseline =
        showing->session_count > 1 ? showing->sessions->profile->system.arch : NULL;
    *choice = (struct wp_choice){.words = showing->tables.blocks.items,
                                 .count = showing->tables.blocks.count,
                                 .omits_roofline = showing->tables.omits_roofline,
                                 .id_arch = baseline ? baseline->bit : 0};
    return wp_metric_catalogue(showing->catalogues, &choice->catalogue, err);
}
