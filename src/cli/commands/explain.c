/* waveprof explain: what a metric, counter, column or word means. */
#include "report/reference/explain.h"
#include "base/io/directory.h"
#include "cli/commands/commands.h"
#include "model/counters/counter_name.h"

/* The term may be several words. Only the last word can be a profile. */
wp_status settle_explain(struct options *options, struct wp_error *err)
{
    size_t count = options->words.count;
    if (count == 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "explain what? Try `waveprof explain occupancy`, or `waveprof list terms`");
    const char *last = options->words.items[count - 1];
    if (count > 1 && options->input_count == 0 &&
        (wp_path_exists(last) || last[0] == '/' || last[0] == '.'))
        WP_TRY(take_paths(options, count - 1, err));
    if (options->input_count > 0 && options->arch)
        return wp_fail(err, WP_ERR_USAGE,
                       "give --arch or a profile, which has its own architecture, but not both");
    if (options->input_count > 1)
        return wp_fail(err, WP_ERR_USAGE, "explain takes one profile at a time");
    return WP_OK;
}

/*
 * Opens the profile with all that the term may need: it may be any metric, or a counter in any of
 * its forms.
 */
static wp_status open_for_term(struct cli *cli, struct wp_span term, struct wp_intern *counters,
                               struct wp_error *err)
{
    static const char *const suffixes[] = {"", "_sum", "[]"};
    struct wp_choice everything;
    WP_TRY(wp_shown_metrics(&cli->showing, &everything, err));
    (void)wp_counter_take_instance(&term);
    for (size_t i = 0; i < WP_COUNT(suffixes); i++)
        WP_TRY(wp_counter_set_add(counters, term, suffixes[i], err));
    return open_inputs(cli, (struct wp_needs){.metrics = &everything, .counters = counters}, err);
}

wp_status run_explain(struct cli *cli, struct wp_error *err)
{
    const struct options *options = cli->options;
    struct wp_buffer words = {0};
    for (size_t i = 0; i < options->words.count; i++)
        wp_buffer_join(&words, " ", options->words.items[i]);
    struct wp_span term = wp_span_trim(wp_span_of(wp_doc_take(&cli->doc, &words)));
    WP_TRY(wp_arena_status(&cli->doc.arena, err));
    if (options->input_count > 0) {
        struct wp_intern counters = {0};
        wp_status status = open_for_term(cli, term, &counters, err);
        wp_intern_free(&counters);
        WP_TRY(status);
    }

    struct wp_view view = wp_view_of(&cli->presentation, 0);
    struct wp_reference reference;
    WP_TRY(open_reference(cli, &view, NULL, &reference, err));
    if (options->input_count > 0) {
        reference.session = cli->sessions;
        reference.selection = &cli->sessions->selection;
    }
    return wp_explain(&reference, term, err);
}
