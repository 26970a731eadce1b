#include "analysis/host/host.h"

#include "analysis/host/origins.h"
#include "base/buffer.h"
#include "base/text/utf8.h"

enum {
    MAX_PATH_MODULES = 32,
    MAX_PATH_BYTES = 400,
    MAX_TELLING_KERNELS = 256 /* the hottest tell the framework */
};

static wp_status take_names(struct wp_host *host, struct wp_arena *arena, struct wp_error *err)
{
    const struct wp_profile *profile = host->profile;
    const struct wp_activity *activity = &profile->activity;
    struct wp_host_key key;
    host->tasks_of_names =
        WP_NEW(arena, const struct wp_host_meaning *, activity->names.keys.count);
    WP_TRY_ALLOC(host->tasks_of_names, err);
    wp_host_key_of(WP_OF_EVENT, wp_span_of(profile->format ? profile->format : ""), &key);
    wp_host_take_hints(host, &key);
    for (size_t n = 0; n < activity->names.keys.count; n++) {
        wp_host_key_of(WP_OF_EVENT, activity->names.keys.items[n], &key);
        wp_host_take_hints(host, &key);
        host->tasks_of_names[n] = wp_host_meaning_of(&host->names, WP_ASK_TASK, &key);
    }
    for (size_t k = 0; k < profile->kernels.keys.count; k++) {
        if (profile->kernel_order[k] >= MAX_TELLING_KERNELS)
            continue;
        wp_host_key_of(WP_OF_KERNEL, profile->kernels.keys.items[k], &key);
        wp_host_take_hints(host, &key);
    }
    return WP_OK;
}

wp_status wp_host_of(const struct wp_profile *profile, struct wp_arena *arena,
                     const struct wp_host **result, struct wp_error *err)
{
    struct wp_host_names names;
    WP_TRY(wp_host_names_load(arena, &names, err));
    return wp_host_by_names(profile, &names, false, arena, result, err);
}

static wp_status start_host(const struct wp_profile *profile, const struct wp_host_names *names,
                            struct wp_arena *arena, struct wp_host **result, struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    struct wp_host *host = *result = WP_NEW(arena, struct wp_host, 1);
    WP_TRY_ALLOC(host, err);
    host->profile = profile;
    host->names = *names;
    for (size_t s = 0; s < activity->scopes.count && !host->has_operators; s++)
        host->has_operators = activity->scopes.items[s].kind == WP_SCOPE_OPERATOR;
    return take_names(host, arena, err);
}

wp_status wp_host_without_events(const struct wp_profile *profile, struct wp_arena *arena,
                                 const struct wp_host **result, struct wp_error *err)
{
    struct wp_host_names names;
    struct wp_host *host = NULL;
    WP_TRY(wp_host_names_load(arena, &names, err));
    wp_status status = start_host(profile, &names, arena, &host, err);
    *result = host;
    return status;
}

wp_status wp_host_by_names(const struct wp_profile *profile, const struct wp_host_names *names,
                           bool is_of_model, struct wp_arena *arena, const struct wp_host **result,
                           struct wp_error *err)
{
    const struct wp_activity *activity = &profile->activity;
    struct wp_host *host = NULL;
    WP_TRY(start_host(profile, names, arena, &host, err));
    *result = host;
    host->has_operators |= is_of_model;
    if (!host->has_operators && activity->frames.count == 0)
        return WP_OK;
    size_t threads = activity->threads.keys.count;
    WP_TRY(wp_nesting_of(WP_INTERVALS_OF(activity->frames), threads, arena, &host->frames, err));
    WP_TRY(wp_nesting_of(WP_INTERVALS_OF(activity->scopes), threads, arena, &host->scopes, err));
    return wp_find_origins(host, arena, err);
}

struct wp_host_facts wp_host_facts_of(const struct wp_host *host)
{
    return (struct wp_host_facts){host->framework ? host->framework->number + 1 : 0, host->traits,
                                  host->has_operators};
}

/* The framework that data/host.txt has first is the most specific. */
void wp_add_host_facts(struct wp_host_facts *sum, struct wp_host_facts own)
{
    sum->framework_plus_one = WP_MIN(sum->framework_plus_one - 1, own.framework_plus_one - 1) + 1;
    sum->traits |= own.traits;
    sum->has_operators |= own.has_operators;
}

void wp_carry_host_facts(struct wp_digest_stream *stream, struct wp_host_facts *facts)
{
    wp_carry_uint32(stream, &facts->framework_plus_one);
    wp_carry_uint32(stream, &facts->traits);
    wp_carry_bool(stream, &facts->has_operators);
}

void wp_take_host_facts(struct wp_host *host, struct wp_host_facts facts)
{
    wp_add_host_facts(&facts, wp_host_facts_of(host));
    if (facts.framework_plus_one - 1 < host->names.meanings[WP_ASK_FRAMEWORK].count)
        host->framework =
            host->names.meanings[WP_ASK_FRAMEWORK].items[facts.framework_plus_one - 1];
    host->traits = facts.traits;
    host->has_operators = facts.has_operators;
}

const char *wp_module_name(const struct wp_host *host, uint32_t module)
{
    return module == WP_NONE ? NULL : host->functions.items[host->modules.items[module].name].name;
}

const char *wp_module_class(const struct wp_host *host, uint32_t module, struct wp_arena *arena)
{
    const char *name = wp_module_name(host, module);
    const char *mark = name ? strrchr(name, '_') : NULL;
    return mark && wp_span_is_digits(wp_span_of(mark + 1))
               ? wp_arena_text(arena, wp_span_between(name, mark))
               : name;
}

const char *wp_module_path(const struct wp_host *host, uint32_t module, struct wp_arena *arena)
{
    const char *names[MAX_PATH_MODULES];
    size_t count = 0;
    if (module == WP_NONE)
        return NULL;
    for (; module != WP_NONE && count < WP_COUNT(names); module = host->modules.items[module].outer)
        names[count++] = wp_module_name(host, module);
    struct wp_buffer path = {0};
    wp_buffer_puts(&path, module == WP_NONE ? "" : "…");
    while (count > 0)
        wp_buffer_join(&path, "/", names[--count]);
    return wp_arena_take(arena, &path);
}

const char **wp_module_class_paths(const struct wp_host *host, struct wp_arena *arena)
{
    const char **paths = WP_NEW(arena, const char *, host->modules.count);
    for (uint32_t m = 0; paths && m < host->modules.count; m++) {
        const char *own = wp_module_class(host, m, arena);
        uint32_t outer = host->modules.items[m].outer;
        const char *above = outer == WP_NONE ? NULL : paths[outer];
        paths[m] = above ? wp_arena_format(arena, "%s/%s",
                                           strlen(above) > MAX_PATH_BYTES ? "…" : above, own)
                         : own;
    }
    return paths;
}

const char *wp_function_label(const struct wp_host *host, uint32_t number, struct wp_arena *arena)
{
    const struct wp_function *function = wp_function_at(host, number);
    if (!function)
        return NULL;
    struct wp_span name = wp_utf8_head(wp_span_of(function->name), 60);
    if (!function->file)
        return wp_arena_format(arena, "%.*s (built in)", WP_SPAN_ARGS(name));
    const char *file = function->file + strlen(function->file);
    for (int slashes = 0; file > function->file && (file[-1] != '/' || ++slashes < 2);)
        file--;
    /* One more part is worth its room if it is the package. */
    if (file > function->file && !memchr(function->file, '/', (size_t)(file - 1 - function->file)))
        file = function->file;
    struct wp_span place = wp_utf8_head(wp_span_of(file), 100);
    return function->line > 0
               ? wp_arena_format(arena, "%.*s (%.*s:%u)", WP_SPAN_ARGS(name), WP_SPAN_ARGS(place),
                                 function->line)
               : wp_arena_format(arena, "%.*s (%.*s)", WP_SPAN_ARGS(name), WP_SPAN_ARGS(place));
}

struct wp_named_origin wp_name_origin(const struct wp_host *host, struct wp_code_origin origin,
                                      struct wp_arena *arena)
{
    const struct wp_function *function = wp_function_at(host, origin.function);
    return (struct wp_named_origin){
        wp_function_label(host, origin.function, arena), wp_module_name(host, origin.module),
        function ? function->file : NULL, function ? function->line : 0};
}

void wp_carry_origin(struct wp_digest_stream *stream, struct wp_named_origin *origin)
{
    wp_carry_text(stream, &origin->function);
    wp_carry_text(stream, &origin->module);
    wp_carry_text(stream, &origin->file);
    wp_carry_uint32(stream, &origin->line);
}

const struct wp_host_meaning *wp_task_named(const struct wp_host *host, const char *name)
{
    struct wp_host_key key;
    wp_host_key_of(WP_OF_EVENT, wp_span_of(name), &key);
    return wp_host_meaning_of(&host->names, WP_ASK_TASK, &key);
}
