#include "read/formats/tracer/hip_symbols.h"

#include <stdlib.h>

#include "base/io/directory.h"

enum {
    DIGEST_DIGITS = 32
};

/* Nothing else may become part of a path. */
static bool is_digest(struct wp_span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (!wp_is_digit(text.data[i]) && (text.data[i] < 'a' || text.data[i] > 'f'))
            return false;
    return text.size == DIGEST_DIGITS;
}

bool wp_is_kept_code(const char *path)
{
    struct wp_span name = wp_path_name(path);
    return wp_span_take_suffix(&name, WP_TRACE_CODE_ENDING) && is_digest(name);
}

/* A worker's records lie one level further down than the code that all workers share. */
static const char *find_directory(const char *records, struct wp_arena *arena)
{
    const char *parent = wp_arena_text(arena, wp_path_parent(records));
    const char *beside = wp_arena_format(arena, "%s/" WP_TRACE_CODE_DIRECTORY, parent);
    const char *above = wp_arena_format(arena, "%s/../" WP_TRACE_CODE_DIRECTORY, parent);
    if (wp_path_is_directory(beside) || !wp_path_is_directory(above))
        return beside;
    /* With this spelling, the workers' paths are equal, and so each file is read once. */
    return wp_span_is_digits(wp_path_name(parent))
               ? wp_arena_format(arena, "%.*s/" WP_TRACE_CODE_DIRECTORY,
                                 WP_SPAN_ARGS(wp_path_parent(parent)))
               : above;
}

wp_status wp_read_hip_code(struct wp_record_reader *reader, struct wp_hip_symbols *symbols,
                           struct wp_span record, struct wp_error *err)
{
    struct wp_arena *arena = &reader->state->profile->arena;
    struct wp_span lines;
    uint32_t number;
    if (!wp_take_record_text(reader, record, &number, &lines))
        return WP_OK;
    struct wp_span digest = wp_described_value(lines, "digest");
    if (!wp_record_is_sound(reader, is_digest(digest)))
        return WP_OK;
    if (!symbols->directory)
        symbols->directory = find_directory(reader->state->path, arena);
    struct wp_hip_code code = {wp_hash(digest),
                               wp_arena_format(arena, "%s/%.*s" WP_TRACE_CODE_ENDING,
                                               symbols->directory, WP_SPAN_ARGS(digest))};
    WP_TRY_ALLOC(wp_id_map_add(&symbols->code_numbers, number, (uint32_t)symbols->codes.count) &&
                     WP_PUSH(&symbols->codes, code),
                 err);
    return wp_arena_status(arena, err);
}

/* The id goes by content, so it is the same on every GPU, in every process and after a reload. */
static wp_status list_as_kept(struct wp_profile *profile, struct wp_hip_symbols *symbols,
                              const struct wp_hip_code *code, struct wp_hip_symbol *symbol,
                              struct wp_error *err)
{
    const uint64_t parts[] = {code->hash, wp_hash(symbol->name)};
    symbol->kernel_id = WP_MAX(wp_hash(WP_BYTES_OF(parts)), 1);
    if (wp_id_map_find(&symbols->kernel_ids, symbol->kernel_id) != WP_NONE)
        return WP_OK;
    struct wp_kept_kernel kept = {symbol->kernel_id, code->path,
                                  wp_arena_copy(&profile->arena, symbol->name)};
    WP_TRY_ALLOC(kept.symbol && WP_PUSH(&profile->kept_kernels, kept) &&
                     wp_id_map_add(&symbols->kernel_ids, kept.id, 0),
                 err);
    return WP_OK;
}

wp_status wp_read_hip_symbol(struct wp_record_reader *reader, struct wp_hip_symbols *symbols,
                             struct wp_span record, struct wp_error *err)
{
    struct wp_trace_symbol given;
    if (!wp_take_record(reader, record, &given, sizeof given) ||
        !wp_record_is_sound(reader,
                            given.number == symbols->all.count && given.name < reader->names.count))
        return WP_OK;
    struct wp_hip_symbol symbol = {reader->names.items[given.name].text, 0, given.lds_bytes,
                                   given.scratch_bytes};
    uint32_t code = wp_id_map_find(&symbols->code_numbers, given.code);
    if (code != WP_NONE)
        WP_TRY(list_as_kept(reader->state->profile, symbols, &symbols->codes.items[code], &symbol,
                            err));
    WP_TRY_ALLOC(WP_PUSH(&symbols->all, symbol), err);
    return WP_OK;
}

void wp_hip_symbols_free(struct wp_hip_symbols *symbols)
{
    free(symbols->all.items);
    free(symbols->codes.items);
    wp_id_map_free(&symbols->code_numbers);
    wp_id_map_free(&symbols->kernel_ids);
}
