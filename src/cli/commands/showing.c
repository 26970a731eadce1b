/* The commands whose whole work is in show/. */
#include "cli/commands/commands.h"
#include "show/commands.h"

static wp_status show_one(struct cli *cli, wp_shower *show, const char *refusal,
                          struct wp_error *err)
{
    return cli->options->input_count > 1 ? wp_fail(err, WP_ERR_USAGE, "%s", refusal)
                                         : show(&cli->showing, err);
}

wp_status run_analyze(struct cli *cli, struct wp_error *err)
{
    cli->has_notes_first = true;
    return wp_show_analysis(&cli->showing, err);
}

wp_status run_report(struct cli *cli, struct wp_error *err)
{
    cli->has_notes_first = true;
    return wp_show_report(&cli->showing, err);
}

wp_status run_kernels(struct cli *cli, struct wp_error *err)
{
    return show_one(
        cli, wp_show_kernels,
        "kernels are listed for one profile at a time; `waveprof diff A B` compares two", err);
}

wp_status run_operators(struct cli *cli, struct wp_error *err)
{
    return show_one(
        cli, wp_show_operators,
        "operators are listed for one profile at a time; `waveprof diff A B` compares two", err);
}

wp_status run_steps(struct cli *cli, struct wp_error *err)
{
    return show_one(cli, wp_show_steps, "steps are listed for one profile at a time", err);
}

wp_status run_collectives(struct cli *cli, struct wp_error *err)
{
    return show_one(cli, wp_show_collectives,
                    "collectives are shown for one job at a time; give the traces of its ranks as "
                    "one directory, or without -p",
                    err);
}

wp_status run_hotspots(struct cli *cli, struct wp_error *err)
{
    return show_one(cli, wp_show_hotspots, "hotspots are shown for one profile at a time", err);
}
