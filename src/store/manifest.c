#include "store/manifest.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "base/io/directory.h"
#include "base/io/source.h"
#include "base/json/json.h"
#include "base/json/writer.h"
#include "base/text/number.h"

#define FORMAT "waveprof profile"

enum {
    MAX_MANIFEST_BYTES = 256 << 20
};

enum type {
    TEXT,
    NUMBER,
    FLAG,
    WORD, /* an int that is an index into `words` */
    TEXTS,
    OBJECT,
    OBJECTS,
};

/* A member of a JSON object. Lists of fields end in {0}, and serve both to read and to write. */
struct field {
    const char *key;
    enum type type;
    size_t offset;
    const char *const *words;  /* the last is "", and stands for any that a later release added */
    const struct field *inner; /* of an OBJECT, or of each of the OBJECTS */
    size_t size;               /* of each of the OBJECTS */
};

typedef WP_ARRAY(char) any_array;

_Static_assert(sizeof(any_array) == sizeof(wp_strings), "every array is copied as an any_array");

#define FIELD(owner, key, type_, member) key, type_, .offset = offsetof(struct owner, member)

static const char *const RUN_KINDS[] = {
    [WP_RUN_TRACE] = "trace",           [WP_RUN_COUNTERS] = "counters",
    [WP_RUN_PC_SAMPLES] = "pc-samples", [WP_RUN_THREAD_TRACE] = "thread-trace",
    [WP_RUN_OF_LATER_KIND] = "",
};

static const char *const RUN_STATES[] = {
    [WP_RUN_PLANNED] = "planned",
    [WP_RUN_STARTED] = "started",
    [WP_RUN_DONE] = "done",
    [WP_RUN_FAILED] = "failed",
    [WP_RUN_INTERRUPTED] = "interrupted",
    [WP_RUN_TIMED_OUT] = "timed-out",
    [WP_RUN_IN_LATER_STATE] = "",
};

static const struct field RUN[] = {{FIELD(wp_run, "name", TEXT, name)},
                                   {FIELD(wp_run, "kind", WORD, kind), .words = RUN_KINDS},
                                   {FIELD(wp_run, "state", WORD, state), .words = RUN_STATES},
                                   {FIELD(wp_run, "exit_status", NUMBER, exit_status)},
                                   {FIELD(wp_run, "seconds", NUMBER, seconds)},
                                   {FIELD(wp_run, "problem", TEXT, problem)},
                                   {FIELD(wp_run, "counters", TEXTS, counters)},
                                   {FIELD(wp_run, "missing", TEXTS, missing)},
                                   {FIELD(wp_run, "level", TEXT, level)},
                                   {FIELD(wp_run, "sample", TEXT, subset)},
                                   {FIELD(wp_run, "rotates", FLAG, rotates)},
                                   {FIELD(wp_run, "has_trace_ids", FLAG, has_trace_ids)},
                                   {FIELD(wp_run, "files", TEXTS, files)},
                                   {0}};

static const struct field FINGERPRINT[] = {{FIELD(wp_fingerprint, "path", TEXT, path)},
                                           {FIELD(wp_fingerprint, "stamp", TEXT, stamp)},
                                           {0}};

static const struct field FACT[] = {{FIELD(wp_manifest_fact, "key", TEXT, key)},
                                    {FIELD(wp_manifest_fact, "value", TEXT, value)},
                                    {0}};

static const struct field COUNTER_REQUEST[] = {
    {FIELD(wp_counter_request, "set", TEXT, set)},
    {FIELD(wp_counter_request, "blocks", TEXTS, blocks)},
    {FIELD(wp_counter_request, "counters", TEXTS, counters)},
    {FIELD(wp_counter_request, "no_roof", FLAG, omits_roofline)},
    {FIELD(wp_counter_request, "kernels", TEXTS, kernels)},
    {FIELD(wp_counter_request, "kernel_regexes", TEXTS, kernel_patterns)},
    {FIELD(wp_counter_request, "dispatches", TEXTS, dispatches)},
    {FIELD(wp_counter_request, "device", NUMBER, device)},
    {FIELD(wp_counter_request, "cover", NUMBER, cover_percent)},
    {FIELD(wp_counter_request, "launches", NUMBER, launches)},
    {0}};

static const struct field WINDOW[] = {{FIELD(wp_window, "delay", NUMBER, delay_seconds)},
                                      {FIELD(wp_window, "duration", NUMBER, duration_seconds)},
                                      {FIELD(wp_window, "pid", NUMBER, pid)},
                                      {FIELD(wp_window, "ends_program", FLAG, ends_program)},
                                      {0}};

static const struct field MANIFEST[] = {
    {FIELD(wp_manifest, "waveprof", TEXT, waveprof_version)},
    {FIELD(wp_manifest, "started", TEXT, started)},
    {FIELD(wp_manifest, "host", TEXT, host)},
    {FIELD(wp_manifest, "directory", TEXT, directory)},
    {FIELD(wp_manifest, "command", TEXTS, command)},
    {FIELD(wp_manifest, "launcher", TEXT, launcher)},
    {FIELD(wp_manifest, "command_digest", TEXT, command_digest)},
    {FIELD(wp_manifest, "collector", TEXT, collector)},
    {FIELD(wp_manifest, "collector_version", TEXT, collector_version)},
    {FIELD(wp_manifest, "rocm_version", TEXT, rocm_version)},
    {FIELD(wp_manifest, "job", TEXT, job)},
    {FIELD(wp_manifest, "rank", NUMBER, rank)},
    {FIELD(wp_manifest, "ranks", NUMBER, rank_count)},
    {FIELD(wp_manifest, "ranks_ended", NUMBER, ranks_ended)},
    {FIELD(wp_manifest, "options", OBJECT, counter_request), .inner = COUNTER_REQUEST},
    {FIELD(wp_manifest, "window", OBJECT, window), .inner = WINDOW},
    {FIELD(wp_manifest, "devices", TEXTS, devices)},
    {FIELD(wp_manifest, "gpu", OBJECTS, gpu), .inner = FACT,
     .size = sizeof(struct wp_manifest_fact)},
    {FIELD(wp_manifest, "runs", OBJECTS, runs), .inner = RUN, .size = sizeof(struct wp_run)},
    {FIELD(wp_manifest, "additions", TEXTS, additions)},
    {FIELD(wp_manifest, "program_files", OBJECTS, program_files), .inner = FINGERPRINT,
     .size = sizeof(struct wp_fingerprint)},
    {FIELD(wp_manifest, "named_files", OBJECTS, named_files), .inner = FINGERPRINT,
     .size = sizeof(struct wp_fingerprint)},
    {0}};

/* Sets the numbers of a zeroed object to NaN, which means "not given". */
static void clear_numbers(const struct field *fields, char *object)
{
    for (const struct field *field = fields; field->key; field++) {
        if (field->type == NUMBER)
            memcpy(object + field->offset, &(double){NAN}, sizeof(double));
        if (field->type == OBJECT)
            clear_numbers(field->inner, object + field->offset);
    }
}

struct wp_manifest wp_empty_manifest(void)
{
    struct wp_manifest manifest = {0};
    clear_numbers(MANIFEST, (char *)&manifest);
    return manifest;
}

const struct wp_run *wp_find_run(const struct wp_manifest *manifest, const char *name)
{
    for (size_t r = 0; r < manifest->runs.count; r++)
        if (strcmp(manifest->runs.items[r].name, name) == 0)
            return &manifest->runs.items[r];
    return NULL;
}

struct wp_run wp_planned_run(const char *name, enum wp_run_kind kind)
{
    return (struct wp_run){.name = name,
                           .kind = (int)kind,
                           .state = WP_RUN_PLANNED,
                           .exit_status = NAN,
                           .seconds = NAN};
}

const char *wp_run_ending(const struct wp_run *run, struct wp_arena *arena)
{
    static const char *const endings[] = {[WP_RUN_PLANNED] = "has not run",
                                          [WP_RUN_STARTED] =
                                              "has not ended, or waveprof was killed",
                                          [WP_RUN_DONE] = "ran to its end",
                                          [WP_RUN_FAILED] = "failed",
                                          [WP_RUN_INTERRUPTED] = "was interrupted",
                                          [WP_RUN_TIMED_OUT] = "ran out of time",
                                          [WP_RUN_IN_LATER_STATE] = "did not end well"};
    if (run->state == WP_RUN_FAILED && run->exit_status > 0)
        return wp_arena_format(arena, "%s ended with status %.0f", run->name, run->exit_status);
    return wp_arena_format(arena, "%s %s", run->name, endings[run->state]);
}

bool wp_has_window(const struct wp_window *window)
{
    return window->delay_seconds > 0 || window->duration_seconds > 0 || window->pid > 0;
}

bool wp_has_rank_directories(const struct wp_manifest *manifest)
{
    return manifest->launcher || (manifest->job && isnan(manifest->rank));
}

bool wp_is_rank_directory(const char *name, uint32_t *rank)
{
    struct wp_span text = wp_span_of(name);
    uint64_t number;
    if (!wp_span_take_prefix(&text, WP_RANK_PREFIX) || !wp_parse_digits(text, &number) ||
        number >= INT32_MAX)
        return false;
    *rank = (uint32_t)number;
    return true;
}

static void write_value(struct wp_json_writer *json, const struct field *field, const void *member);

static void write_object(struct wp_json_writer *json, const struct field *fields,
                         const char *object)
{
    wp_json_open(json, '{');
    for (const struct field *field = fields; field->key; field++)
        write_value(wp_json_key(json, field->key), field, object + field->offset);
    wp_json_close(json);
}

static void write_list(struct wp_json_writer *json, const struct field *field, const void *member)
{
    any_array array;
    memcpy(&array, member, sizeof array);
    wp_json_open(json, '[');
    for (size_t i = 0; i < array.count; i++) {
        if (field->type == TEXTS) {
            wp_json_string(json, ((const wp_strings *)member)->items[i]);
        } else {
            wp_json_break(json, "\n  ");
            write_object(json, field->inner, array.items + i * field->size);
        }
    }
    wp_json_close(json);
}

static void write_value(struct wp_json_writer *json, const struct field *field, const void *member)
{
    if (field->type == TEXT) {
        wp_json_string(json, *(const char *const *)member);
    } else if (field->type == NUMBER) {
        wp_json_number(json, *(const double *)member);
    } else if (field->type == FLAG) {
        wp_json_bool(json, *(const bool *)member);
    } else if (field->type == WORD) {
        wp_json_string(json, field->words[*(const int *)member]);
    } else if (field->type == OBJECT) {
        write_object(json, field->inner, member);
    } else {
        write_list(json, field, member);
    }
}

void wp_add_manifest(struct wp_buffer *out, const struct wp_manifest *manifest)
{
    struct wp_json_writer json = {.out = out};
    wp_json_open(&json, '{');
    wp_json_string(wp_json_key(&json, "format"), FORMAT);
    wp_json_integer(wp_json_key(&json, "version"), WP_MANIFEST_VERSION);
    for (const struct field *field = MANIFEST; field->key; field++) {
        wp_json_break(&json, "\n ");
        write_value(wp_json_key(&json, field->key), field, (const char *)manifest + field->offset);
    }
    wp_json_close(&json);
    wp_buffer_putc(out, '\n');
}

struct parser {
    struct wp_json json;
    struct wp_arena *arena;
    struct wp_buffer scratch;
};

/* Returns NULL if the next value is not a string. */
static const char *take_text(struct parser *parser)
{
    struct wp_span value = wp_json_value(&parser->json);
    if (value.size == 0 || value.data[0] != '"')
        return NULL;
    return wp_arena_text(parser->arena, wp_json_text(value, &parser->scratch));
}

static void take_object(struct parser *parser, const struct field *fields, char *object);

static void take_list(struct parser *parser, const struct field *field, void *member)
{
    any_array array = {0};
    size_t size = field->type == TEXTS ? sizeof(const char *) : field->size;
    for (wp_json_enter(&parser->json, '[');
         !parser->arena->failed && wp_json_item(&parser->json);) {
        array.items = wp_arena_grow(parser->arena, array.items, array.count, &array.capacity, size);
        if (parser->arena->failed)
            return;
        char *item = array.items + size * array.count++;
        if (field->type == TEXTS) {
            const char *text = take_text(parser);
            memcpy(item, &(const char *){text ? text : ""}, size);
        } else {
            clear_numbers(field->inner, item);
            take_object(parser, field->inner, item);
        }
    }
    memcpy(member, &array, sizeof array);
}

static void take_value(struct parser *parser, const struct field *field, void *member)
{
    struct wp_json *json = &parser->json;
    if (field->type == TEXT) {
        *(const char **)member = take_text(parser);
    } else if (field->type == NUMBER) {
        if (wp_parse_real(wp_json_value(json), ',', member) != WP_PARSED)
            *(double *)member = NAN;
    } else if (field->type == FLAG) {
        *(bool *)member = wp_span_is(wp_json_value(json), "true");
    } else if (field->type == WORD) {
        struct wp_span given = wp_json_bare(wp_json_value(json));
        int index = 0;
        while (field->words[index][0] && !wp_span_is(given, field->words[index]))
            index++;
        *(int *)member = index;
    } else if (field->type == OBJECT) {
        take_object(parser, field->inner, member);
    } else {
        take_list(parser, field, member);
    }
}

/* Passes over the keys that a later release added. */
static void take_object(struct parser *parser, const struct field *fields, char *object)
{
    struct wp_span key;
    for (wp_json_enter(&parser->json, '{');
         !parser->arena->failed && wp_json_member(&parser->json, &key);) {
        const struct field *field = fields;
        while (field->key && !wp_span_is(key, field->key))
            field++;
        if (field->key)
            take_value(parser, field, object + field->offset);
        else
            (void)wp_json_value(&parser->json);
    }
}

/*
 * Tells whether a path lies inside the manifest's directory. Every path must, since a manifest may
 * come from anyone.
 */
static bool stays_inside(const char *path)
{
    struct wp_span rest = wp_span_of(path ? path : "/");
    bool is_inside = rest.size > 0 && rest.data[0] != '/';
    for (struct wp_span name; wp_span_next_word(&rest, "/", &name);)
        is_inside &= !wp_span_is(name, "..") && !wp_span_is(name, ".");
    return is_inside;
}

static bool are_whole(const wp_fingerprints *files)
{
    bool answer = true;
    for (size_t i = 0; i < files->count; i++)
        answer &= files->items[i].path && files->items[i].stamp;
    return answer;
}

static bool is_sound(const struct wp_manifest *manifest)
{
    bool answer = true;
    for (size_t r = 0; r < manifest->runs.count; r++) {
        const struct wp_run *run = &manifest->runs.items[r];
        answer &= stays_inside(run->name) && !strchr(run->name, '/');
        for (size_t f = 0; f < run->files.count; f++)
            answer &= stays_inside(run->files.items[f]);
    }
    for (size_t i = 0; i < manifest->gpu.count; i++)
        answer &= manifest->gpu.items[i].key && manifest->gpu.items[i].value;
    answer &= are_whole(&manifest->program_files) && are_whole(&manifest->named_files);
    const double counts[] = {manifest->rank, manifest->rank_count, manifest->counter_request.device,
                             manifest->counter_request.launches};
    for (size_t i = 0; i < WP_COUNT(counts); i++)
        answer &= !(counts[i] < 0 || counts[i] > INT32_MAX);
    return answer;
}

static wp_status parse(const char *path, struct wp_span text, struct wp_arena *arena,
                       struct wp_manifest *manifest, struct wp_error *err)
{
    static const struct wp_json_field head[] = {
        WP_JSON_FIELD("format", 0), WP_JSON_FIELD("version", 1), {0}};
    struct wp_span slots[2] = {{0}};
    struct wp_json json = wp_json_over(text);
    wp_json_pick(&json, head, slots);
    uint64_t version = wp_json_uint(slots[1], 0);
    if (version > WP_MANIFEST_VERSION)
        return wp_fail(
            err, WP_ERR_FORMAT,
            "%s has format version %.*s, and this waveprof reads up to %d; use a newer one", path,
            WP_SPAN_BRIEF(slots[1]), WP_MANIFEST_VERSION);
    struct parser parser = {.json = wp_json_over(text), .arena = arena};
    take_object(&parser, MANIFEST, (char *)manifest);
    arena->failed |= parser.scratch.failed;
    wp_buffer_free(&parser.scratch);
    WP_TRY(wp_arena_status(arena, err));
    if (parser.json.fault || version == 0 || !wp_span_is(wp_json_bare(slots[0]), FORMAT) ||
        !is_sound(manifest))
        return wp_fail(
            err, WP_ERR_FORMAT,
            "%s is damaged, or is not waveprof's; the directories beside it can still be "
            "read one by one",
            path);
    return WP_OK;
}

bool wp_has_manifest(const char *directory)
{
    char path[PATH_MAX];
    int size = snprintf(path, sizeof path, "%s/" WP_MANIFEST_NAME, directory);
    return size > 0 && (size_t)size < sizeof path && wp_path_is_file(path);
}

wp_status wp_read_manifest(const char *directory, struct wp_arena *arena,
                           struct wp_manifest *manifest, struct wp_error *err)
{
    const char *path = wp_arena_format(arena, "%s/" WP_MANIFEST_NAME, directory);
    struct wp_buffer text = {0};
    *manifest = wp_empty_manifest();
    WP_TRY(wp_arena_status(arena, err));
    wp_status status = wp_read_text_file(path, MAX_MANIFEST_BYTES, &text, err);
    struct wp_span json = wp_json_pad(&text);
    if (status == WP_OK)
        status = text.failed ? wp_fail_memory(err) : parse(path, json, arena, manifest, err);
    wp_buffer_free(&text);
    return status;
}
