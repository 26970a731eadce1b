/* The commands that show one profile. Each opens it with its needs, and fills the document. */
#ifndef WP_SHOW_COMMANDS_H
#define WP_SHOW_COMMANDS_H

#include "show/showing.h"

typedef wp_status wp_shower(struct wp_showing *showing, struct wp_error *err);

wp_shower wp_show_analysis, wp_show_collectives, wp_show_hotspots, wp_show_kernels,
    wp_show_operators, wp_show_report, wp_show_steps;

/* Shows the first screen of a profile that is open already, with wp_summary_needs. */
wp_shower wp_show_summary;

#endif
