/* waveprof analyze: the answer on one screen. */
#include "cli/commands.h"

enum {
    TOP_KERNELS = 5
};

static const char *const GLANCE[] = {"glance"};

/* So that the line can be pasted into a shell. */
static void add_argument(struct wp_buffer *line, const char *text)
{
    bool is_plain = text[0] != '\0';
    for (const char *c = text; *c; c++)
        is_plain &= wp_is_word_char(*c) || strchr("/.-+:,=@", *c);
    wp_buffer_puts(line, is_plain ? " " : " '");
    for (const char *c = text; *c; c++)
        wp_buffer_add(line, *c == '\'' ? wp_span_of("'\\''") : (struct wp_span){c, 1});
    wp_buffer_puts(line, is_plain ? "" : "'");
}

static void add_option(struct wp_buffer *line, const char *name, const char *const *values,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_argument(line, name);
        add_argument(line, values[i]);
    }
}

/* The command that goes deeper into the same dispatches. */
static const char *next_step(struct context *context, bool has_metrics, uint32_t kernel)
{
    const struct options *options = &context->options;
    const struct input *input = options->inputs;
    const struct loaded *loaded = context->loaded;
    struct wp_buffer line = {0};
    wp_buffer_puts(&line, has_metrics ? "waveprof metrics" : "waveprof kernels");
    for (size_t i = 0; i < input->paths.count; i++)
        add_argument(&line, input->paths.items[i]);
    if (has_metrics && loaded->profile->kernels.keys.count > 1)
        wp_buffer_printf(&line, " -k %u", loaded->profile->kernel_places[kernel]);
    add_option(&line, "-d", input->filter.dispatch_ids.items, input->filter.dispatch_ids.count);
    add_option(&line, "--gpu-id", input->filter.gpus.items, input->filter.gpus.count);
    add_option(&line, "--stream", input->filter.streams.items, input->filter.streams.count);
    add_option(&line, "--rank", input->filter.ranks.items, input->filter.ranks.count);
    add_option(&line, "--specs-correction", &options->corrections, options->corrections ? 1 : 0);
    wp_buffer_puts(&line, options->system == SYSTEM_RECORDED ? " --system recorded" : "");
    return wp_doc_take(&context->doc, &line);
}

static bool has_counters(const struct wp_selection *dispatches)
{
    const struct wp_profile *profile = dispatches->profile;
    for (size_t i = 0; i < dispatches->count; i++)
        if (wp_has_counters(profile, wp_selected(dispatches, i)))
            return true;
    return false;
}

/* A kernel filter may have applied to the counter passes and not to the timed one. */
static const struct wp_kernel_row *hottest_with_counters(struct context *context)
{
    const struct wp_kernel_stats *kernels = &context->loaded->kernels;
    for (const struct wp_kernel_row *row = kernels->rows; row < kernels->rows + kernels->count;
         row++) {
        if (!has_counters(&row->dispatches))
            continue;
        if (row != kernels->rows)
            wp_doc_note(&context->doc, "no-counters",
                        "The hottest kernel has no counters; the figures are those of the hottest "
                        "that has.");
        return row;
    }
    return kernels->rows;
}

static wp_status view_hottest(struct context *context, const struct wp_view *view,
                              const struct wp_choice *choice, struct wp_error *err)
{
    const struct wp_profile *profile = context->loaded->profile;
    const struct wp_kernel_row *hottest = hottest_with_counters(context);
    struct wp_metric_options how = metric_options(context);
    struct wp_tables tables;
    wp_status status =
        wp_metric_values(&hottest->dispatches, choice, &how, &context->arena, &tables, err);
    context->doc.next_step = next_step(context, profile->system.arch != NULL, hottest->kernel);
    if (status == WP_ERR_EMPTY) {
        wp_doc_note(&context->doc, "no-metrics",
                    wp_doc_printf(&context->doc, "No speed-of-light figures: %s.", err->message));
        return WP_OK;
    }
    WP_TRY(status);
    bool is_shape = context->loaded->kernels.by == WP_BY_SHAPE;
    wp_view_speed_of_light(view,
                           wp_doc_printf(&context->doc, "kernel %u%s",
                                         profile->kernel_places[hottest->kernel],
                                         is_shape ? " in its hottest shape" : ""),
                           tables.items);
    return WP_OK;
}

wp_status run_analyze(struct context *context, struct wp_error *err)
{
    const struct options *options = &context->options;
    /* rocprof-compute's users ask this command for tables. */
    if (options->blocks.count > 0 || options->input_count > 1 || options->tables_directory ||
        options->metric_list || options->lists_kernels || options->lists_stats ||
        options->shows_specs || options->expands_channels || options->metric_files.count > 0 ||
        options->normalization != WP_PER_KERNEL)
        return run_metrics(context, err);

    struct wp_choice choice = {&context->catalogue, GLANCE, .count = WP_COUNT(GLANCE)};
    WP_TRY(take_paths(context, 0, err));
    WP_TRY(load_catalogue(context, err));
    WP_TRY(wp_choice_counters(&choice, &context->counters, err));
    WP_TRY(load_profiles(context, err));

    struct wp_view view = view_of(context, TOP_KERNELS);
    context->has_notes_first = true;
    wp_view_profile(&view, &context->loaded->selection, &context->loaded->kernels, NULL);
    wp_view_kernels(&view, &context->loaded->kernels, WP_KERNELS_BRIEF);
    return view_hottest(context, &view, &choice, err);
}
