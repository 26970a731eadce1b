/* waveprof report: the summary, and behind it the pages that the other commands would fill. */
#include "report/pages/report.h"

#include "cli/commands/commands.h"
#include "cli/showing.h"

wp_status run_report(struct cli *cli, struct wp_error *err)
{
    struct wp_choice metrics;
    WP_TRY(chosen_metrics(cli, &metrics, err));
    WP_TRY(open_inputs(cli, wp_report_needs(&cli->presentation, &metrics), err));
    struct wp_tracks tracks;
    WP_TRY(wp_prepare_report(cli->sessions, &cli->presentation.doc->arena, &tracks, err));
    WP_TRY(show_summary(cli, err));
    return wp_view_report_pages(&cli->presentation, cli->sessions, &metrics, &tracks, err);
}
