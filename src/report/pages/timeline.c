#include "report/pages/timeline.h"

#include "analysis/timeline/activity_stats.h"
#include "report/number_format.h"
#include "report/pages/timeline_bands.h"

enum {
    MAX_HOST_NAMES = 10000,
    MAX_HOST_NAME_BYTES = 160,
    MAX_ORIGIN_BYTES = 1000000,
    MAX_LAUNCHERS = 30000,
};

struct names {
    struct wp_document *doc;
    const struct wp_profile *profile;
    struct wp_section *table; /* its first row stands for the names that are left out */
    uint32_t *of_kernel, *of_host_name, of_copy[WP_COPY_KINDS]; /* rows; 0 until used */
    const struct wp_host *host;
    uint32_t *of_function, *of_module;
    struct wp_intern launchers;
    size_t named_kernels, host_names, origin_bytes;
    bool has_unnamed;
};

static uint32_t add_name(struct names *names, struct wp_cell name)
{
    (void)wp_doc_cells(names->doc, names->table, &name, 1);
    return (uint32_t)names->table->rows.count - 1;
}

static uint32_t row_of_name(struct names *names, enum wp_track_kind kind, uint32_t name)
{
    const struct wp_profile *profile = names->profile;
    uint32_t *rows = names->of_host_name;
    if (kind == WP_TRACK_KERNELS)
        rows = names->of_kernel;
    else if (kind == WP_TRACK_COPIES)
        rows = names->of_copy;
    uint32_t *row = &rows[name];
    if (*row > 0)
        return *row;
    if (kind == WP_TRACK_COPIES) {
        *row = add_name(names, wp_cell_text(wp_copy_kind_words(name)));
    } else if (kind == WP_TRACK_KERNELS) {
        if (profile->kernel_order[name] < names->named_kernels)
            *row = add_name(names, wp_cell_kernel(names->doc, profile, name));
    } else if (names->host_names++ < MAX_HOST_NAMES) {
        const char *text = wp_intern_text(&profile->activity.names, name);
        *row = add_name(names,
                        wp_cell_text(wp_doc_printf(names->doc, "%.*s%s", MAX_HOST_NAME_BYTES, text,
                                                   strlen(text) > MAX_HOST_NAME_BYTES ? "…" : "")));
    }
    names->has_unnamed |= *row == 0;
    return *row;
}

/* What launched a kernel or a copy. Each member is WP_NONE where it is not known. */
struct launcher {
    uint32_t thread;
    uint32_t call, inner_operator, outer_operator, range, function, module; /* rows of names */
};

static uint32_t row_of_origin(struct names *names, bool is_module, uint32_t number)
{
    uint32_t *rows = is_module ? names->of_module : names->of_function;
    if (number == WP_NONE)
        return WP_NONE;
    if (rows[number] == 0 && names->origin_bytes < MAX_ORIGIN_BYTES) {
        struct wp_arena *arena = &names->doc->arena;
        const char *text = is_module ? wp_module_path(names->host, number, arena)
                                     : wp_function_label(names->host, number, arena);
        names->origin_bytes += text ? strlen(text) : 0;
        rows[number] = add_name(names, wp_cell_text(text));
    }
    names->has_unnamed |= rows[number] == 0;
    return rows[number];
}

static void name_scopes(struct names *names, uint32_t stack, struct launcher *launcher)
{
    uint32_t outermost = WP_NONE;
    while (stack != WP_NONE) {
        const struct wp_range_stack *open = wp_range_stack_at(&names->profile->activity, stack);
        bool is_operator = open->kind == WP_SCOPE_OPERATOR;
        uint32_t *innermost = is_operator ? &launcher->inner_operator : &launcher->range;
        if (*innermost == WP_NONE)
            *innermost = row_of_name(names, WP_TRACK_RANGES, open->name);
        else if (is_operator)
            outermost = open->name;
        stack = open->outer;
    }
    if (outermost != WP_NONE)
        launcher->outer_operator = row_of_name(names, WP_TRACK_OPERATORS, outermost);
}

/* What a kernel or a copy is linked to. */
struct links {
    uint32_t call, scope, stack;
    struct wp_code_origin origin;
};

static struct links links_of(const struct names *names, enum wp_track_kind kind, uint32_t event)
{
    const struct wp_dispatches *all = &names->profile->dispatches;
    if (kind == WP_TRACK_KERNELS)
        return (struct links){all->call ? all->call[event] : WP_NONE,
                              all->scope ? all->scope[event] : WP_NONE,
                              all->range_stack ? all->range_stack[event] : WP_NONE,
                              wp_origin_of_dispatch(names->host, event)};
    const struct wp_copy *copy = &names->profile->activity.copies.items[event];
    return (struct links){copy->call, copy->scope, copy->range_stack,
                          wp_origin_of_call(names->host, copy->call)};
}

static double or_nothing(uint32_t number)
{
    return number == WP_NONE ? -1.0 : number;
}

/* Writes the two numbers of a block's launch. */
static void put_launch(struct names *names, const struct wp_track *track,
                       const struct wp_track_block *block, double *numbers)
{
    const struct wp_activity *activity = &names->profile->activity;
    struct links links = links_of(names, track->kind, block->event);
    struct launcher launcher;
    memset(&launcher, 0xff, sizeof launcher);
    int64_t start_ns = track->origin_ns + block->start_ns;
    int64_t launch_ns = start_ns;
    if (links.call != WP_NONE) {
        const struct wp_call *call = &activity->calls.items[links.call];
        launcher.thread = call->thread;
        launcher.call = row_of_name(names, WP_TRACK_CALLS, call->name);
        launch_ns = call->start_ns;
    } else if (links.scope != WP_NONE) {
        launcher.thread = activity->scopes.items[links.scope].thread;
        launch_ns = activity->scopes.items[links.scope].start_ns;
    }
    name_scopes(names, links.stack, &launcher);
    launcher.function = row_of_origin(names, false, links.origin.function);
    launcher.module = row_of_origin(names, true, links.origin.module);
    uint32_t number = wp_intern_add(&names->launchers, WP_BYTES_OF(launcher));
    names->doc->arena.failed |= number == WP_NONE;
    numbers[0] = number < MAX_LAUNCHERS ? or_nothing(number) : -1;
    numbers[1] = launch_ns == WP_NO_TIME ? 0 : (double)(start_ns - launch_ns);
}

static void add_launchers(struct names *names)
{
    enum {
        NUMBERS = sizeof(struct launcher) / sizeof(uint32_t)
    };
    size_t count = WP_MIN(names->launchers.keys.count, MAX_LAUNCHERS);
    double *series = wp_doc_series(names->doc, "launchers", NULL, NUMBERS * count);
    names->has_unnamed |= count < names->launchers.keys.count;
    for (size_t i = 0; series && i < NUMBERS * count; i++) {
        const uint32_t *members = wp_intern_object(&names->launchers, (uint32_t)(i / NUMBERS));
        series[i] = or_nothing(members[i % NUMBERS]);
    }
}

static size_t numbers_of_a_block(const struct wp_profile *profile, enum wp_track_kind kind)
{
    if (!wp_is_gpu_track(kind))
        return 5;
    return profile->activity.calls.count + profile->activity.scopes.count > 0 ? 8 : 6;
}

static void add_places(struct wp_document *doc, const struct wp_profile *profile,
                       const struct wp_tracks *tracks)
{
    double *series = wp_doc_series(doc, "places", NULL, 4 * tracks->count);
    for (size_t t = 0; series && t < tracks->count; t++) {
        const struct wp_track *track = &tracks->items[t];
        bool is_on_gpu = wp_is_gpu_track(track->kind);
        *series++ = (double)numbers_of_a_block(profile, track->kind);
        *series++ = track->rank->number;
        *series++ = is_on_gpu ? or_nothing(wp_queue_at(profile, track->source)->gpu) : -1;
        *series++ = is_on_gpu ? -1 : or_nothing(track->source);
    }
}

static double detail_of(const struct wp_profile *profile, enum wp_track_kind kind, uint32_t event)
{
    uint64_t detail = kind == WP_TRACK_KERNELS ? profile->dispatches.id[event]
                                               : profile->activity.copies.items[event].bytes;
    return detail == UINT64_MAX ? -1 : (double)detail;
}

static const char *describe_source(struct wp_document *doc, const struct wp_profile *profile,
                                   const struct wp_track *track)
{
    struct wp_buffer text = {0};
    if (!wp_is_gpu_track(track->kind)) {
        const struct wp_thread *thread =
            wp_intern_object(&profile->activity.threads, track->source);
        if (thread->thread != UINT64_MAX)
            wp_buffer_printf(&text, "thread %llu", (unsigned long long)thread->thread);
        return wp_doc_take(doc, &text);
    }
    const struct wp_queue *queue = wp_queue_at(profile, track->source);
    if (queue->gpu != WP_NONE)
        wp_buffer_printf(&text, "GPU %u", queue->gpu);
    if (queue->stream != WP_NONE)
        wp_buffer_printf(&text, "%sstream %u", text.size ? ", " : "", queue->stream);
    return wp_doc_take(doc, &text);
}

/*
 * Adds the section of a track. Only a source's first row has a title, and the rank as its caption.
 */
static void add_track(struct names *names, const struct wp_track *track)
{
    static const struct {
        const char *label;
        enum wp_section_role role;
    } kinds[WP_TRACK_KINDS] = {{"Kernels", WP_ROLE_KERNEL_TRACK},
                               {"Copies", WP_ROLE_COPY_TRACK},
                               {"Ranges", WP_ROLE_RANGE_TRACK},
                               {"Operators", WP_ROLE_OPERATOR_TRACK},
                               {"Calls", WP_ROLE_CALL_TRACK}};
    struct wp_document *doc = names->doc;
    size_t size = numbers_of_a_block(names->profile, track->kind);
    double *series = wp_doc_series(doc, "track", NULL, size * track->count);
    if (doc->arena.failed)
        return;
    for (size_t b = 0; b < track->count; b++) {
        const struct wp_track_block *block = &track->blocks[b];
        double numbers[8] = {(double)(block->start_ns - (b > 0 ? block[-1].start_ns : 0)),
                             (double)(block->end_ns - block->start_ns),
                             row_of_name(names, track->kind, block->name), block->count,
                             block->count == 1 ? 0 : block->busy_ns};
        if (wp_is_gpu_track(track->kind))
            numbers[5] = detail_of(names->profile, track->kind, block->event);
        if (size == WP_COUNT(numbers))
            put_launch(names, track, block, numbers + 6);
        memcpy(series + size * b, numbers, size * sizeof *series);
    }
    struct wp_section *section = doc->last;
    section->title = track->row == 0 ? describe_source(doc, names->profile, track) : NULL;
    section->id = kinds[track->kind].label;
    section->role = kinds[track->kind].role;
    if (track->row == 0 && names->profile->ranks.count > 1)
        section->caption = wp_doc_printf(doc, "Rank %u", track->rank->number);
}

static const char *count_text(const struct wp_view *view, size_t count)
{
    return wp_doc_number(view->doc, view->style, WP_AS_COUNT, (double)count, NULL);
}

static const char *describe_limits(const struct wp_view *view, const struct wp_tracks *tracks,
                                   bool has_unnamed)
{
    struct wp_buffer text = {0};
    if (tracks->grain_ns > 0)
        wp_buffer_printf(
            &text,
            "Summarised: %s events are drawn as %s blocks. Neighbours that fit within %s share a "
            "block, which is named after the longest, but each kernel keeps some launches apart. "
            "A report made with `--time FROM-TO` shows a "
            "part in full. ",
            count_text(view, tracks->events), count_text(view, tracks->blocks),
            wp_doc_number(view->doc, view->style, WP_AS_TIME_NS, (double)tracks->grain_ns, NULL));
    if (tracks->omitted_sources > 0)
        wp_buffer_printf(&text,
                         "%s more tracks are left out, and with them or for their depth %s events; "
                         "`--rank`, `--gpu-id` and `--stream` choose others. ",
                         count_text(view, tracks->omitted_sources),
                         count_text(view, tracks->omitted_events));
    else if (tracks->omitted_events > 0)
        wp_buffer_printf(&text, "Left out for nesting too deep: %s of the host's events. ",
                         count_text(view, tracks->omitted_events));
    wp_buffer_puts(&text, has_unnamed ? "There are too many names to keep them all." : "");
    return text.size > 0 || text.failed ? wp_doc_take(view->doc, &text) : NULL;
}

wp_status wp_view_tracks(const struct wp_view *view, const struct wp_diagnosis *diagnosis,
                         const struct wp_tracks *tracks, size_t named_kernels, struct wp_error *err)
{
    struct wp_document *doc = view->doc;
    const struct wp_host *host = diagnosis->host;
    const struct wp_profile *profile = host->profile;
    struct names names = {.doc = doc,
                          .profile = profile,
                          .table = wp_doc_section(doc, WP_SECTION_TABLE, "names", NULL),
                          .of_kernel = WP_NEW(&doc->arena, uint32_t, profile->kernels.keys.count),
                          .of_host_name =
                              WP_NEW(&doc->arena, uint32_t, profile->activity.names.keys.count),
                          .host = host,
                          .of_function = WP_NEW(&doc->arena, uint32_t, host->functions.count),
                          .of_module = WP_NEW(&doc->arena, uint32_t, host->modules.count),
                          .named_kernels = named_kernels};
    WP_TRY(wp_arena_status(&doc->arena, err));
    wp_doc_column(doc, names.table, (struct wp_column){"name", "", WP_AS_KERNEL, 0, NULL});
    (void)add_name(&names, wp_cell_text("(name left out)"));
    for (size_t t = 0; t < tracks->count && !doc->arena.failed; t++)
        add_track(&names, &tracks->items[t]);
    add_places(doc, profile, tracks);
    add_launchers(&names);
    wp_intern_free(&names.launchers);
    names.table->caption = describe_limits(view, tracks, names.has_unnamed);
    if (profile->ranks.count > 1)
        names.table->footer = "Each rank has its own clock, and starts at its first work on a GPU.";
    return wp_view_bands(view, diagnosis, tracks, err);
}
