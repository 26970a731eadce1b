#include "cli/compat.h"

#include "base/io/directory.h"
#include "base/text/number.h"
#include "binary/binary.h"
#include "export/plugins.h"
#include "report/pages/report.h"

/* Takes rocprof-compute's block of PC samples out of -b, and tells whether it was there. */
static bool take_sampled_block(wp_strings *blocks)
{
    size_t count = blocks->count;
    blocks->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!wp_words_have("21 21.1 pc_sampling", wp_span_of(blocks->items[i])))
            blocks->items[blocks->count++] = blocks->items[i];
    return blocks->count < count;
}

static struct route route_tables(struct options *options)
{
    struct table_options *tables = &options->tables;
    if (tables->metric_list)
        return (struct route){.command = FOR_LIST};
    if (tables->lists_kernels && !tables->lists_stats)
        return (struct route){.command = FOR_KERNELS};
    /* A user's own metrics may have that block's number. */
    bool names_samples =
        options->settings.metric_files.count == 0 && take_sampled_block(&tables->blocks);
    if (names_samples && tables->blocks.count == 0)
        return (struct route){.command = FOR_HOTSPOTS};
    return (struct route){FOR_METRICS, .omits_sampled_block = names_samples};
}

static bool asks_for_tables(const struct options *options)
{
    const struct table_options *tables = &options->tables;
    return tables->blocks.count > 0 || tables->directory || tables->metric_list ||
           tables->lists_kernels || tables->lists_stats || tables->lists_counters ||
           tables->shows_specs || tables->expands_channels || options->input_count > 1 ||
           options->settings.metric_files.count > 0 ||
           options->settings.normalization != WP_PER_KERNEL;
}

static bool begins_with_binary(const struct options *options)
{
    return options->input_count == 0 && options->words.count > 0 &&
           wp_is_binary(options->words.items[0]);
}

/* Two files in one directory are parts of one profile, such as its tables or two of its ranks. */
static bool are_two_profiles(wp_strings paths)
{
    return paths.count == WP_SIDES &&
           !(wp_path_is_file(paths.items[0]) && wp_path_is_file(paths.items[1]) &&
             wp_span_equal(wp_path_parent(paths.items[0]), wp_path_parent(paths.items[1])));
}

static struct route route_view(struct options *options)
{
    enum {
        CHANGES_ON_A_SCREEN = 100
    };
    const struct diff_options *diff = &options->diff;
    bool has_binary = begins_with_binary(options);
    options->wants_view = true;
    if (has_binary && options->words.count == 1)
        return (struct route){.command = FOR_INSPECT};
    if (!has_binary && options->input_count < WP_SIDES && !are_two_profiles(options->words) &&
        diff->pairs.count + diff->runs[WP_BEFORE].count + diff->runs[WP_AFTER].count == 0)
        return (struct route){.command = FOR_VIEW};
    if (options->output.max_rows < 0)
        options->output.max_rows = CHANGES_ON_A_SCREEN;
    return (struct route){.command = FOR_DIFF};
}

static struct route route_analyze(struct options *options)
{
    if (options->wants_view)
        return route_view(options);
    if (options->words.count == 1 && begins_with_binary(options))
        return (struct route){FOR_INSPECT, .is_binary_analyzed = true};
    if (asks_for_tables(options))
        return route_tables(options);
    bool is_page = options->output.format == WP_FORMAT_HTML;
    return (struct route){.command = is_page ? FOR_REPORT : FOR_ANALYZE};
}

static wp_status route_report(struct options *options, struct route *route, struct wp_error *err)
{
    struct output_options *output = &options->output;
    if (options->input_count > WP_SIDES)
        return wp_fail(err, WP_ERR_USAGE,
                       "a report is of one profile or compares two; `waveprof metrics` takes more");
    output->is_path_implied = !output->path;
    if (output->is_path_implied)
        output->path = USUAL_REPORT;

    /* Only a page has more to it than the summary. */
    route->command = output->format == WP_FORMAT_HTML ? FOR_REPORT : FOR_ANALYZE;
    bool has_binary = begins_with_binary(options);
    if (!has_binary && options->input_count < WP_SIDES)
        return WP_OK;
    if (output->grouping != WP_BY_KERNEL)
        return wp_fail(err, WP_ERR_USAGE, "--by is for the report of one profile");
    route->command = has_binary && options->words.count == 1 ? FOR_INSPECT : FOR_DIFF;
    if (route->command == FOR_INSPECT && output->max_rows < 0)
        output->max_rows = WP_REPORT_KERNELS;
    return WP_OK;
}

/* rocprofv3 would refuse these settings only in the last run, after all the passes. */
static wp_status check_sampling(const struct wp_tracing *tracing, struct wp_error *err)
{
    enum {
        LEAST_CYCLES = 256
    };
    const char *method = tracing->pc_method;
    bool counts_cycles = strcmp(method, "stochastic") == 0;
    const char *unit = counts_cycles ? "cycles" : "time";
    if (!counts_cycles && strcmp(method, "host_trap") != 0)
        return wp_fail(err, WP_ERR_USAGE,
                       "--pc-sampling-method takes host_trap or stochastic, not \"%.60s\"", method);
    if (tracing->pc_unit && strcmp(tracing->pc_unit, unit) != 0)
        return wp_fail(err, WP_ERR_USAGE, "%s sampling has only the unit %s", method, unit);
    if (!tracing->pc_interval)
        return WP_OK;
    uint64_t interval;
    if (!wp_parse_digits(wp_span_of(tracing->pc_interval), &interval) || interval == 0)
        return wp_fail(err, WP_ERR_USAGE, "--pc-sampling-interval takes a whole number above 0");
    if (counts_cycles && (interval < LEAST_CYCLES || (interval & (interval - 1)) != 0))
        return wp_fail(err, WP_ERR_USAGE,
                       "the interval of stochastic sampling is a power of two, from %d cycles up",
                       LEAST_CYCLES);
    return WP_OK;
}

/* rocprof-compute asks for PC samples as a block of counters. */
static wp_status route_sampling(struct options *options, struct wp_error *err)
{
    struct collecting_options *collecting = &options->collecting;
    struct wp_tracing *tracing = &collecting->tracing;
    bool names_samples = take_sampled_block(&options->tables.blocks);
    tracing->takes_any_pc_method =
        names_samples && !tracing->pc_method && !tracing->pc_unit && !tracing->pc_interval;
    bool wants_cycles = tracing->pc_unit ? strcmp(tracing->pc_unit, "cycles") == 0 : names_samples;
    if (!tracing->pc_method && (names_samples || tracing->pc_unit || tracing->pc_interval))
        tracing->pc_method = wants_cycles ? "stochastic" : "host_trap";
    if (names_samples && collecting->set < 0 && options->tables.blocks.count == 0 &&
        collecting->counters.count == 0)
        collecting->set = WP_SET_TRACE;
    return tracing->pc_method ? check_sampling(tracing, err) : WP_OK;
}

/* Takes the format from the ending of -o, unless --format has named it. */
static wp_status take_format_of_path(unsigned typed, struct output_options *output,
                                     struct wp_error *err)
{
    static const char *const endings[] = {
        [WP_FORMAT_TEXT] = ".txt",  [WP_FORMAT_CSV] = ".csv",
        [WP_FORMAT_JSON] = ".json", [WP_FORMAT_MARKDOWN] = ".md .markdown",
        [WP_FORMAT_SVG] = ".svg",   [WP_FORMAT_HTML] = ".html .htm"};
    const char *ending = output->path ? strrchr(output->path, '.') : NULL;
    if (!ending || !output->is_format_implied || typed == FOR_EXPORT)
        return WP_OK;
    for (size_t format = 0; format < WP_COUNT(endings); format++) {
        if (!wp_words_have(endings[format], wp_span_of(ending)))
            continue;
        output->format = (int)format;
        return format != WP_FORMAT_SVG || typed == FOR_ROOFLINE
                   ? WP_OK
                   : wp_fail(err, WP_ERR_USAGE, "%s: only `waveprof roofline` draws an SVG",
                             output->path);
    }
    return wp_format_of_path(output->path)
               ? wp_fail(err, WP_ERR_USAGE, "%s: only `waveprof export` writes that format",
                         output->path)
               : WP_OK;
}

wp_status pick_route(unsigned typed, struct options *options, struct route *route,
                     struct wp_error *err)
{
    struct table_options *tables = &options->tables;
    *route = (struct route){.command = typed};
    WP_TRY(take_format_of_path(typed, &options->output, err));
    if ((typed != FOR_PROFILE || tables->metric_list) && tables->is_roofline_only)
        WP_TRY_ALLOC(WP_ARENA_PUSH(&options->arena, &tables->blocks, "4"), err);

    if (typed == FOR_ANALYZE)
        *route = route_analyze(options);
    else if (typed == FOR_METRICS || (typed == FOR_KERNELS && tables->lists_stats) ||
             (typed == FOR_PROFILE && tables->metric_list))
        *route = route_tables(options);
    else if (typed == FOR_VIEW)
        *route = route_view(options);
    else if (typed == FOR_PROFILE)
        return route_sampling(options, err);
    else if (typed == FOR_REPORT)
        return route_report(options, route, err);
    return WP_OK;
}

void note_route(unsigned typed, const struct options *options, struct route route,
                struct wp_document *doc)
{
    const struct plot_options *plot = &options->plot;
    if (typed != FOR_ROOFLINE &&
        (plot->levels || plot->data_types || plot->plotted != PLOTS_KERNELS || plot->names_points))
        wp_doc_note(doc, WP_NOTE_ROOFLINE_OPTIONS,
                    "-m, -R, --sort and --kernel-names shape the plot, which `waveprof roofline "
                    "PATH` draws.");
    if (route.is_binary_analyzed)
        wp_doc_note(doc, WP_NOTE_BINARY,
                    "This is a binary and no profile, so `waveprof inspect` has read it. `waveprof "
                    "profile -- APP` runs a program.");
    if (route.omits_sampled_block)
        wp_doc_note(
            doc, WP_NOTE_HOTSPOTS,
            "Block 21 is not among these tables; -b 21 alone, or `waveprof hotspots`, shows "
            "the PC samples.");
}
