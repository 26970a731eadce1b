/* waveprof view: the terminal UI for one profile. `diff` and `inspect` open its other inputs. */
#include "cli/commands/browsing.h"
#include "cli/commands/commands.h"

wp_status run_view(struct cli *cli, struct wp_error *err)
{
    return browse_profile(cli, err);
}
