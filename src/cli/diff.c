/* waveprof diff: what changed between two profiles, or two binaries. */
#include <math.h>

#include "base/number.h"
#include "cli/commands.h"

static wp_status parse_threshold(const char *typed, double *percent, struct wp_error *err)
{
    struct wp_span text = wp_span_of(typed ? typed : "");
    *percent = NAN;
    (void)wp_span_take_suffix(&text, "%");
    return !typed || (wp_parse_real(wp_span_trim(text), ',', percent) == WP_PARSED && *percent >= 0)
               ? WP_OK
               : wp_fail(err, WP_ERR_USAGE,
                         "--fail-over takes a percentage such as 5 or 2.5, not \"%.60s\"", typed);
}

/* Afterwards there are two inputs. One that stands alone is compared with itself. */
static wp_status take_sides(struct options *options, struct wp_error *err)
{
    if (options->input_count + options->words.count > 2 ||
        options->input_count + options->words.count == 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "give two profiles or two binaries, as in `waveprof diff BASE NEW`");
    for (size_t i = 0; options->input_count < 2; i++, options->input_count++) {
        const char *path =
            i < options->words.count ? options->words.items[i] : options->inputs->paths.items[0];
        if (!WP_PUSH(&options->inputs[options->input_count].paths, path))
            return wp_fail_memory(err);
    }
    return WP_OK;
}

wp_status run_diff(struct context *context, struct wp_error *err)
{
    double threshold_percent;
    WP_TRY(parse_threshold(context->options.threshold, &threshold_percent, err));
    WP_TRY(take_sides(&context->options, err));
    return load_profiles(context, err);
}
