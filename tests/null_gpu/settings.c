#include "settings.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>

#include "base.h"
#include "clock.h"

static struct settings current;
/* The patterns point into this. It is kept even without any, or LeakSanitizer would report it. */
static char *volatile costs_text;

/* A copy, since the program may change its environment. */
static char *variable(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        give_up("%s is not set; start the command with scripts/null-gpu", name);
    size_t size = strlen(value) + 1;
    return memcpy(allocate(size, 1), value, size);
}

static uint64_t take_number(char **text)
{
    char *start = *text;
    uint64_t number = strtoull(start, text, 10);
    if (*text == start)
        give_up("a setting has '%s' in place of a number", start);
    return number;
}

static struct cost take_cost(char **text)
{
    uint64_t fixed_ns = take_number(text);
    return (struct cost){fixed_ns, take_number(text)};
}

/* Four costs, and then a line with a cost and a pattern for each name. */
static void read_costs(char *text)
{
    current.kernel = take_cost(&text);
    current.link = take_cost(&text);
    current.vram = take_cost(&text);
    current.gap = take_cost(&text);
    current.named = allocate(strlen(text), sizeof *current.named);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        struct cost cost = take_cost(&line);
        current.named[current.named_count++] = (struct named_cost){line + strspn(line, " "), cost};
    }
}

/* The number of GPUs, the bytes of each one's memory, and their model. */
static void read_gpus(char *text)
{
    current.gpu_count = (int)lesser(take_number(&text), MAX_GPUS);
    current.vram_bytes = take_number(&text);
    current.model = text + strspn(text, " ");
}

static void read_settings(void)
{
    current.root = variable("NULL_GPU_ROOT");
    current.log_directory = getenv("NULL_GPU_LOG") ? variable("NULL_GPU_LOG") : NULL;
    read_gpus(variable("NULL_GPU_GPUS"));
    costs_text = variable("NULL_GPU_COSTS");
    read_costs(costs_text);
}

const struct settings *settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}

const struct cost *cost_by_name(const char *name)
{
    for (size_t i = 0; i < settings()->named_count; i++) {
        if (fnmatch(current.named[i].pattern, name, 0) == 0)
            return &current.named[i].cost;
    }
    return NULL;
}

uint64_t duration_ns(const struct cost *cost, uint64_t units)
{
    uint64_t ns = cost->fixed_ns + (uint64_t)((double)cost->fs_per_unit * (double)units / 1e6);
    return (ns + NS_PER_TICK - 1) / NS_PER_TICK * NS_PER_TICK;
}
