#include "export/formats/drawing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/buffer.h"

enum {
    MAX_ROWS = 256,
    MAX_COUNTER_CURVES = 64
};

static const int64_t LATEST_NS = (int64_t)1 << 62;

/* How the times of one rank are drawn. */
struct wp_clock {
    const struct waveprof_rank *leader; /* the first rank that shares it */
    int64_t start_ns, end_ns;           /* over all ranks that share it; only the leader's count */
    bool is_laid_out;                   /* its dispatches are set end to end */
    int64_t laid_ns;
};

struct wp_curve {
    const char *name;
    size_t series;
    bool is_metric;
    /* A metric that rests on counters has one curve for its sound values and one for the others. */
    bool is_of_doubtful;
};

struct curve_state {
    uint32_t track; /* 0 until it has a sample */
    bool is_raised; /* its last sample was not 0 */
};

struct wp_group {
    struct curve_state *curves;
    int64_t busy_until_ns;
    uint32_t memory_tracks[2]; /* of what is allocated and what is reserved; 0 until needed */
};

/* A viewer can only nest the slices of a track, so those that overlap go to further rows. */
struct row {
    uint32_t track;
    WP_ARRAY(int64_t) open_ends_ns;
};

/* One kind of event on one queue or thread. */
struct wp_drawn_source {
    uint32_t group;
    WP_ARRAY(struct row) rows;
};

enum source_kind {
    STREAM,
    COPIES,
    CALLS,
    RANGES,
    FRAMES,
    MEMORY
};

struct source_key {
    int64_t rank, kind;
    int64_t owner; /* the GPU or the process */
    int64_t part;  /* the stream or the thread */
};

static bool is_on_gpu(struct source_key key)
{
    return key.kind == STREAM || key.kind == COPIES;
}

static int fail_memory(const struct wp_drawing *drawing)
{
    return drawing->host->fail(drawing->host, NULL);
}

static void note_count(const struct wp_drawing *drawing, const char *before, size_t count,
                       const char *after)
{
    struct wp_error text;
    wp_error_set(&text, "%s%zu%s", before, count, after);
    if (count > 0)
        drawing->host->note(drawing->host, text.message);
}

static bool share_a_clock(const struct wp_clock *clock, const struct waveprof_rank *rank)
{
    const char *host = clock->leader->host;
    if (host && rank->host)
        return strcmp(host, rank->host) == 0;
    /* Hosts that happen to have been up equally long may as well be drawn together. */
    return host == rank->host && rank->start_ns <= clock->end_ns && clock->start_ns <= rank->end_ns;
}

static void set_clocks(struct wp_drawing *drawing)
{
    const struct waveprof_profile *profile = drawing->profile;
    size_t clock_count = 0;
    bool has_laid_out = false;
    for (size_t r = 0; r < profile->rank_count; r++) {
        const struct waveprof_rank *rank = profile->ranks[r];
        struct wp_clock *clock = &drawing->clocks[r];
        /* Beside their calls, even kernels that were made to wait are best seen where they ran. */
        *clock = (struct wp_clock){.leader = rank,
                                   .start_ns = rank->start_ns,
                                   .end_ns = rank->end_ns,
                                   .is_laid_out = !rank->has_timeline && profile->call_count == 0};
        has_laid_out |= clock->is_laid_out;
        if (clock->is_laid_out || rank->start_ns == WAVEPROF_UNKNOWN)
            continue;
        struct wp_clock *shared = drawing->clocks;
        while (shared < clock &&
               (shared->is_laid_out || shared->start_ns == WAVEPROF_UNKNOWN ||
                &drawing->clocks[shared->leader->index] != shared || !share_a_clock(shared, rank)))
            shared++;
        clock_count += shared == clock ? 1 : 0;
        clock->leader = shared->leader;
        shared->start_ns = WP_MIN(shared->start_ns, rank->start_ns);
        shared->end_ns = WP_MAX(shared->end_ns, rank->end_ns);
    }
    if (has_laid_out)
        drawing->host->note(drawing->host,
                            "The profile has durations but no timeline, so its kernels are drawn "
                            "end to end, and a total of many launches as one slice.");
    note_count(drawing, "The ranks have ", clock_count > 1 ? clock_count : 0,
               " clocks, each drawn from its own first event. Compare lengths between them, not "
               "moments.");
}

/* Lists the curves of one series. Each gets a track only when it has a value. */
static void add_curve(struct wp_drawing *drawing, const struct waveprof_series *about,
                      size_t series)
{
    struct wp_arena *arena = &drawing->arena;
    const char *name = about->name;
    if (about->id && about->unit[0])
        name = wp_arena_format(arena, "%s %s (%s)", about->id, name, about->unit);
    else if (about->id)
        name = wp_arena_format(arena, "%s %s", about->id, name);
    struct wp_curve curve = {name, series, .is_metric = about->id != NULL};
    (void)WP_ARENA_PUSH(arena, &drawing->curves, curve);
    if (curve.is_metric && about->is_counted)
        (void)WP_ARENA_PUSH(arena, &drawing->curves,
                            (struct wp_curve){wp_arena_format(arena, "%s, doubtful", name), series,
                                              .is_metric = true, .is_of_doubtful = true});
}

static int list_curves(struct wp_drawing *drawing)
{
    const struct waveprof_profile *profile = drawing->profile;
    const char *counters = drawing->host->option(drawing->host, "counters");
    if (counters && strcmp(counters, "all") != 0 && strcmp(counters, "none") != 0)
        return drawing->host->fail(drawing->host, "the option counters takes all or none");
    size_t count = 0;
    for (size_t i = 0; i < profile->counter_count; i++)
        count += profile->counters[i]->is_repeat ? 0 : 1;
    bool has_counters = counters ? counters[0] == 'a' : count <= MAX_COUNTER_CURVES;
    note_count(drawing, "Left out: the tracks of ", has_counters || counters ? 0 : count,
               " counters, which --plugin-option counters=all adds.");
    for (size_t i = 0; i < profile->metric_count; i++)
        add_curve(drawing, profile->metrics[i], i);
    for (size_t i = 0; has_counters && i < profile->counter_count; i++)
        if (!profile->counters[i]->is_repeat)
            add_curve(drawing, profile->counters[i], i);
    return drawing->arena.failed ? fail_memory(drawing) : 0;
}

int wp_drawing_begin(struct wp_drawing *drawing, const struct wp_canvas *canvas,
                     struct waveprof_host *host, const struct waveprof_profile *profile)
{
    *drawing = (struct wp_drawing){.canvas = canvas, .host = host, .profile = profile};
    drawing->clocks = WP_NEW(&drawing->arena, struct wp_clock, profile->rank_count);
    drawing->flows_of_call = WP_NEW(&drawing->arena, uint32_t, profile->call_count);
    if (!drawing->clocks || !drawing->flows_of_call)
        return fail_memory(drawing);
    set_clocks(drawing);
    return list_curves(drawing);
}

static void add_numbered(struct wp_buffer *name, const char *word, int64_t number)
{
    wp_buffer_puts(name, word);
    if (number != WAVEPROF_UNKNOWN)
        wp_buffer_printf(name, " %" PRId64, number);
}

static int find_group(struct wp_drawing *drawing, struct source_key key, uint32_t *group)
{
    key = (struct source_key){key.rank, is_on_gpu(key) ? STREAM : CALLS, key.owner, 0};
    uint32_t id = wp_intern_add(&drawing->group_keys, WP_BYTES_OF(key));
    *group = id + 1;
    if (id < drawing->groups.count)
        return 0;
    const struct waveprof_rank *rank = drawing->profile->ranks[key.rank];
    struct wp_buffer name = {0};
    if (drawing->profile->rank_count > 1)
        wp_buffer_printf(&name, "Rank %" PRId64 "%s%s: ", rank->number, rank->host ? " on " : "",
                         rank->host ? rank->host : "");
    add_numbered(&name, key.kind == STREAM ? "GPU" : "Host process",
                 key.kind != STREAM && key.owner == 0 ? WAVEPROF_UNKNOWN : key.owner);
    if (key.kind == STREAM && drawing->clocks[key.rank].is_laid_out)
        wp_buffer_puts(&name, " (end to end, not a timeline)");
    struct wp_group added = {
        .curves = WP_NEW(&drawing->arena, struct curve_state, drawing->curves.count)};
    int result = id == WP_NONE || name.failed || !added.curves || !WP_PUSH(&drawing->groups, added)
                     ? fail_memory(drawing)
                     : drawing->canvas->group(drawing, *group, name.data, rank);
    wp_buffer_free(&name);
    return result;
}

static int add_row(struct wp_drawing *drawing, struct wp_drawn_source *source,
                   struct source_key key)
{
    static const char *const contents[] = {"",        " copies", " calls",
                                           " ranges", " Python", " memory"};
    struct wp_buffer name = {0};
    add_numbered(&name, is_on_gpu(key) ? "Stream" : "Thread", key.part);
    wp_buffer_puts(&name, contents[key.kind]);
    struct wp_drawn_track track = {source->group, ++drawing->track_count};
    int result = name.failed || !WP_PUSH(&source->rows, (struct row){.track = track.number})
                     ? fail_memory(drawing)
                     : drawing->canvas->track(drawing, track, name.data, false);
    wp_buffer_free(&name);
    return result;
}

static bool fits_in(struct row *row, const struct wp_slice_drawn *slice, bool may_nest)
{
    const int64_t *ends_ns = row->open_ends_ns.items;
    size_t *depth = &row->open_ends_ns.count;
    while (*depth > 0 && ends_ns[*depth - 1] <= slice->start_ns)
        --*depth;
    return *depth == 0 || (may_nest && slice->end_ns <= ends_ns[*depth - 1]);
}

static int draw(struct wp_drawing *drawing, struct source_key key, struct wp_slice_drawn *slice)
{
    uint32_t id = wp_intern_add(&drawing->source_keys, WP_BYTES_OF(key));
    if (id >= drawing->sources.count) {
        struct wp_drawn_source added = {0};
        if (find_group(drawing, key, &added.group) != 0)
            return -1;
        if (id == WP_NONE || !WP_PUSH(&drawing->sources, added))
            return fail_memory(drawing);
    }
    struct wp_drawn_source *source = &drawing->sources.items[id];
    size_t at = 0;
    while (at < source->rows.count && !fits_in(&source->rows.items[at], slice, !is_on_gpu(key)))
        at++;
    if (at == MAX_ROWS) {
        at--;
        drawing->crowded_count++;
    }
    if (at == source->rows.count && add_row(drawing, source, key) != 0)
        return -1;
    struct row *row = &source->rows.items[at];
    slice->track = (struct wp_drawn_track){source->group, row->track};
    return WP_PUSH(&row->open_ends_ns, slice->end_ns) ? drawing->canvas->slice(drawing, slice)
                                                      : fail_memory(drawing);
}

/* Converts a rank's time to the timeline's, which begins at 0. */
static int64_t drawn_time(const struct wp_drawing *drawing, const struct waveprof_rank *rank,
                          int64_t time_ns)
{
    const struct wp_clock *clock = &drawing->clocks[drawing->clocks[rank->index].leader->index];
    return (int64_t)WP_MIN((uint64_t)time_ns - (uint64_t)clock->start_ns, (uint64_t)LATEST_NS);
}

static uint64_t first_flow_of(int64_t call)
{
    /* JavaScript holds these exactly, up to four million GPU events for one call. */
    return ((uint64_t)call << 22) + 1;
}

static void aim_flow(struct wp_drawing *drawing, int64_t call, struct wp_slice_drawn *slice)
{
    if (call == WAVEPROF_UNKNOWN ||
        first_flow_of(call) + drawing->flows_of_call[call] == first_flow_of(call + 1))
        return;
    slice->first_flow = first_flow_of(call) + drawing->flows_of_call[call]++;
    slice->flow_count = 1;
}

/* Draws a sample on a track, which it begins if that is still 0. */
static int put_sample(struct wp_drawing *drawing, uint32_t group, uint32_t *track, const char *name,
                      int64_t time_ns, double value)
{
    if (*track == 0) {
        *track = ++drawing->track_count;
        if (drawing->canvas->track(drawing, (struct wp_drawn_track){group, *track}, name, true) !=
            0)
            return -1;
    }
    return drawing->canvas->sample(drawing, (struct wp_drawn_track){group, *track}, name, time_ns,
                                   value);
}

static int draw_sample(struct wp_drawing *drawing, uint32_t group, size_t curve, int64_t time_ns,
                       double value)
{
    struct curve_state *own = &drawing->groups.items[group - 1].curves[curve];
    own->is_raised = value != 0;
    return put_sample(drawing, group, &own->track, drawing->curves.items[curve].name, time_ns,
                      value);
}

/* Sets the curves of a group to 0 from the end of its last kernel on. */
static int lower_curves(struct wp_drawing *drawing, uint32_t number)
{
    const struct wp_group *group = &drawing->groups.items[number - 1];
    for (size_t c = 0; c < drawing->curves.count; c++)
        if (group->curves[c].is_raised &&
            draw_sample(drawing, number, c, group->busy_until_ns, 0) != 0)
            return -1;
    return 0;
}

/*
 * Draws a dispatch's values on the curves. A curve has a kernel's value while that runs, and is 0
 * where nothing was counted.
 */
static int draw_curves(struct wp_drawing *drawing, const struct wp_slice_drawn *slice)
{
    const struct waveprof_dispatch *dispatch = slice->event;
    uint32_t number = slice->track.group;
    struct wp_group *group = &drawing->groups.items[number - 1];
    if (slice->start_ns > group->busy_until_ns && lower_curves(drawing, number) != 0)
        return -1;
    group->busy_until_ns = WP_MAX(group->busy_until_ns, slice->end_ns);
    for (size_t c = 0; c < drawing->curves.count; c++) {
        const struct wp_curve *curve = &drawing->curves.items[c];
        double value = (curve->is_metric ? dispatch->metrics : dispatch->counters)[curve->series];
        bool is_doubtful =
            curve->is_metric && dispatch->metric_notes && dispatch->metric_notes[curve->series];
        if (is_doubtful != curve->is_of_doubtful)
            value = NAN;
        if ((!isnan(value) || group->curves[c].is_raised) &&
            draw_sample(drawing, number, c, slice->start_ns, isnan(value) ? 0 : value) != 0)
            return -1;
    }
    return 0;
}

int wp_draw_dispatch(void *state, const struct waveprof_dispatch *dispatch)
{
    struct wp_drawing *drawing = state;
    const struct waveprof_place *origin = dispatch->place;
    struct wp_clock *clock = &drawing->clocks[origin->rank->index];
    if (!(dispatch->duration_ns >= 0 && dispatch->duration_ns < (double)LATEST_NS) ||
        (!clock->is_laid_out && dispatch->start_ns == WAVEPROF_UNKNOWN)) {
        drawing->untimed_count++;
        return drawing->canvas->untimed ? drawing->canvas->untimed(drawing, dispatch) : 0;
    }
    struct wp_slice_drawn slice = {
        WP_SLICE_KERNEL, dispatch, dispatch->launch->kernel->label,
        .start_ns = clock->is_laid_out ? clock->laid_ns
                                       : drawn_time(drawing, origin->rank, dispatch->start_ns)};
    slice.end_ns = slice.start_ns + (int64_t)dispatch->duration_ns;
    clock->laid_ns = WP_MIN(slice.end_ns, LATEST_NS);
    aim_flow(drawing, origin->call, &slice);
    struct source_key key = {origin->rank->index, STREAM, origin->gpu, origin->stream};
    return draw(drawing, key, &slice) ||
           (drawing->curves.count > 0 && draw_curves(drawing, &slice));
}

int wp_draw_copy(void *state, const struct waveprof_copy *copy)
{
    const struct waveprof_place *origin = copy->place;
    struct wp_slice_drawn slice = {WP_SLICE_COPY, copy, copy->kind,
                                   .start_ns = drawn_time(state, origin->rank, copy->start_ns),
                                   .end_ns = drawn_time(state, origin->rank, copy->end_ns)};
    aim_flow(state, origin->call, &slice);
    return draw(state,
                (struct source_key){origin->rank->index, COPIES, origin->gpu, origin->stream},
                &slice);
}

static int draw_span(struct wp_drawing *drawing, const struct waveprof_span *span, bool is_call)
{
    struct wp_slice_drawn slice = {is_call ? WP_SLICE_CALL : WP_SLICE_RANGE,
                                   span,
                                   span->name,
                                   .start_ns = drawn_time(drawing, span->rank, span->start_ns),
                                   .end_ns = drawn_time(drawing, span->rank, span->end_ns),
                                   .first_flow = first_flow_of(span->index),
                                   .flow_count = is_call ? drawing->flows_of_call[span->index] : 0};
    struct source_key key = {span->rank->index, is_call ? CALLS : RANGES, span->process,
                             span->thread};
    return draw(drawing, key, &slice);
}

int wp_draw_call(void *state, const struct waveprof_span *call)
{
    return draw_span(state, call, true);
}

int wp_draw_range(void *state, const struct waveprof_span *range)
{
    return draw_span(state, range, false);
}

int wp_draw_frame(void *state, const struct waveprof_python_frame *frame)
{
    struct wp_slice_drawn slice = {WP_SLICE_FRAME, frame, frame->name,
                                   .start_ns = drawn_time(state, frame->rank, frame->start_ns),
                                   .end_ns = drawn_time(state, frame->rank, frame->end_ns)};
    return draw(state,
                (struct source_key){frame->rank->index, FRAMES, frame->process, frame->thread},
                &slice);
}

/* The event is a mark on its thread, and a sample on each of two curves of its GPU. */
int wp_draw_memory_event(void *state, const struct waveprof_memory_event *event)
{
    struct wp_drawing *drawing = state;
    int64_t rank = event->rank->index;
    int64_t time_ns = drawn_time(drawing, event->rank, event->time_ns);
    struct wp_slice_drawn slice = {WP_SLICE_MEMORY, event,
                                   event->refused_bytes > 0 ? "[OutOfMemory]" : "[memory]",
                                   .start_ns = time_ns, .end_ns = time_ns};
    uint32_t group;
    if (draw(drawing, (struct source_key){rank, MEMORY, event->process, event->thread}, &slice) ||
        find_group(drawing, (struct source_key){rank, STREAM, event->gpu, 0}, &group))
        return -1;
    uint32_t *tracks = drawing->groups.items[group - 1].memory_tracks;
    return put_sample(drawing, group, &tracks[0], "Memory allocated (bytes)", time_ns,
                      (double)event->allocated_bytes) ||
           put_sample(drawing, group, &tracks[1], "Memory reserved (bytes)", time_ns,
                      (double)event->reserved_bytes);
}

int wp_drawing_finish(struct wp_drawing *drawing)
{
    for (uint32_t number = 1; number <= drawing->groups.count; number++)
        if (lower_curves(drawing, number) != 0)
            return -1;
    note_count(drawing, "Not drawn: ", drawing->untimed_count, " dispatches that have no time.");
    note_count(drawing, "A viewer may draw ", drawing->crowded_count,
               " slices wrongly, as too many overlap on one stream or thread.");
    return 0;
}

void wp_drawing_free(struct wp_drawing *drawing)
{
    for (size_t i = 0; i < drawing->sources.count; i++) {
        struct wp_drawn_source *source = &drawing->sources.items[i];
        for (size_t r = 0; r < source->rows.count; r++)
            free(source->rows.items[r].open_ends_ns.items);
        free(source->rows.items);
    }
    free(drawing->sources.items);
    free(drawing->groups.items);
    wp_intern_free(&drawing->source_keys);
    wp_intern_free(&drawing->group_keys);
    wp_arena_free(&drawing->arena);
}
