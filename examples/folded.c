/*
 * A waveprof plugin: folded stacks, as flamegraph.pl and speedscope read them. A line has the
 * ranges and operators that some work was launched in, the kernel or copy, and its nanoseconds on
 * the GPU.
 *
 *     cc -shared -fPIC -o folded.so folded.c
 *     waveprof export PROFILE --plugin ./folded.so -o profile.folded
 *
 * --plugin-option ranks=apart gives each rank a tower of its own.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <waveprof/plugin.h>

/* All of these pointers last as long as the export, so their addresses tell stacks apart. */
struct stack {
    const struct waveprof_rank *rank;
    const struct waveprof_frame *frame;
    const char *leaf;
    double time_ns;
    struct stack *next_in_bucket, *next;
};

enum {
    BUCKETS = 65521
};

struct folded {
    struct waveprof_host *host;
    int keeps_ranks_apart;
    struct stack *first, **last; /* as they first appeared */
    struct stack *buckets[BUCKETS];
};

static int begin(struct waveprof_host *host, const struct waveprof_profile *profile, void **state)
{
    const char *ranks = host->option(host, "ranks");
    struct folded *folded = *state = calloc(1, sizeof *folded);
    (void)profile;
    if (!folded)
        return host->fail(host, NULL);
    folded->host = host;
    folded->keeps_ranks_apart = ranks != NULL;
    folded->last = &folded->first;
    return ranks && strcmp(ranks, "apart") != 0 ? host->fail(host, "ranks can only be apart") : 0;
}

static int add(struct folded *folded, const struct waveprof_place *place, const char *leaf,
               double time_ns)
{
    const struct waveprof_rank *rank = folded->keeps_ranks_apart ? place->rank : NULL;
    uintptr_t hash = ((uintptr_t)rank * 31 + (uintptr_t)place->frame) * 31 + (uintptr_t)leaf;
    struct stack **link = &folded->buckets[hash % BUCKETS];
    while (*link &&
           ((*link)->rank != rank || (*link)->frame != place->frame || (*link)->leaf != leaf))
        link = &(*link)->next_in_bucket;
    if (!*link) {
        if (!(*link = malloc(sizeof **link)))
            return folded->host->fail(folded->host, NULL);
        **link = (struct stack){rank, place->frame, leaf, 0, NULL, NULL};
        *folded->last = *link;
        folded->last = &(*link)->next;
    }
    (*link)->time_ns += time_ns > 0 ? time_ns : 0; /* it may be NaN */
    return 0;
}

static int add_dispatch(void *state, const struct waveprof_dispatch *dispatch)
{
    return add(state, dispatch->place, dispatch->launch->kernel->label, dispatch->duration_ns);
}

static int add_copy(void *state, const struct waveprof_copy *copy)
{
    return add(state, copy->place, copy->kind, (double)(copy->end_ns - copy->start_ns));
}

/* The host remembers a write that fails, so only the last one needs checking. */
static int put(struct waveprof_host *host, const char *text)
{
    return host->write(host, 0, text, strlen(text));
}

/* A name must not end its frame or its line. */
static void put_name(struct waveprof_host *host, const char *name)
{
    for (; *name; name++)
        (void)host->write(host, 0, *name == ';' ? "," : (unsigned char)*name < ' ' ? " " : name, 1);
}

static void put_frames(struct waveprof_host *host, const struct waveprof_frame *frame)
{
    if (!frame)
        return;
    put_frames(host, frame->outer);
    put_name(host, frame->name);
    (void)put(host, ";");
}

static int finish(void *state)
{
    const struct folded *folded = state;
    for (const struct stack *stack = folded->first; stack; stack = stack->next) {
        char text[64];
        if (stack->rank) {
            (void)snprintf(text, sizeof text, "rank %lld;", (long long)stack->rank->number);
            (void)put(folded->host, text);
        }
        put_frames(folded->host, stack->frame);
        put_name(folded->host, stack->leaf);
        (void)snprintf(text, sizeof text, " %.0f\n", stack->time_ns);
        if (put(folded->host, text) != 0)
            return -1;
    }
    return 0;
}

static void release(void *state)
{
    struct folded *folded = state;
    while (folded->first) {
        struct stack *stack = folded->first;
        folded->first = stack->next;
        free(stack);
    }
    free(folded);
}

const struct waveprof_plugin *waveprof_plugin_entry(void)
{
    static const struct waveprof_plugin plugin = {
        .version = WAVEPROF_PLUGIN_VERSION,
        .output = WAVEPROF_WRITES_STREAM,
        .needs = WAVEPROF_NEEDS_FRAMES,
        .name = "folded",
        .summary = "folded stacks of GPU time, for flame graphs",
        .extension = ".folded",
        .begin = begin,
        .dispatch = add_dispatch,
        .copy = add_copy,
        .finish = finish,
        .release = release,
    };
    return &plugin;
}
