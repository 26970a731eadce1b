#include "binary/binary.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io/decompress.h"
#include "base/io/directory.h"
#include "base/text/short_list.h"
#include "binary/archive.h"
#include "binary/bundle.h"
#include "binary/bundle_compressed.h"
#include "binary/code_object.h"
#include "binary/offload_binary.h"
#include "gpu/target.h"

enum kind {
    UNKNOWN,
    ELF,
    ARCHIVE,
    THIN_ARCHIVE,
    BITCODE,
    SPIRV,
    /* Several containers of the next three kinds may follow one another in a file or section. */
    BUNDLE,
    COMPRESSED_BUNDLE,
    OFFLOAD_BINARY,
    KINDS
};

static const char *const MAGICS[KINDS] = {
    [ELF] = ELFMAG,
    [ARCHIVE] = WP_ARCHIVE_MAGIC,
    [THIN_ARCHIVE] = "!<thin>\n",
    [BITCODE] = "BC\xc0\xde",
    [SPIRV] = "\x03\x02\x23\x07",
    [BUNDLE] = WP_BUNDLE_MAGIC,
    [COMPRESSED_BUNDLE] = WP_COMPRESSED_BUNDLE_MAGIC,
    [OFFLOAD_BINARY] = WP_OFFLOAD_BINARY_MAGIC,
};

enum {
    LONGEST_MAGIC = sizeof WP_BUNDLE_MAGIC - 1,
    DEEPEST = 8,
    MAX_FAULTS_OF_SERIES = 64,
    SCANNED = 8192,
    MAX_LISTED = 24,
};

/* The state of a walk through the containers of a file, down to its code objects. */
struct walk {
    struct wp_binary *binary;
    struct wp_binary_filter filter;
    const struct wp_intern *symbols; /* of the kernels to take; NULL for all */
    struct wp_code_object object;
    uint64_t allowance; /* of bytes to unpack */
    const char *path;
    struct wp_object_place place;       /* of the part at hand, but for its offset and size */
    struct wp_span part_names[DEEPEST]; /* the names of the parts around the one at hand */
    size_t depth;
    size_t fault_count;
    struct wp_error first_fault;
};

static enum kind kind_of(struct wp_span head, enum kind first)
{
    for (enum kind kind = first; kind < KINDS; kind++)
        if (head.size > 0 && head.data[0] == MAGICS[kind][0] &&
            wp_span_take_prefix(&head, MAGICS[kind]))
            return kind;
    return UNKNOWN;
}

static wp_status sniff(struct wp_bytes bytes, enum kind *kind, struct wp_error *err)
{
    char head[LONGEST_MAGIC];
    size_t size = (size_t)WP_MIN(bytes.size, sizeof head);
    WP_TRY(wp_bytes_read(bytes, 0, head, size, "its first bytes", err));
    *kind = kind_of((struct wp_span){head, size}, ELF);
    return WP_OK;
}

bool wp_is_binary(const char *path)
{
    struct wp_bytes bytes;
    struct wp_error ignored; /* whoever reads it will tell */
    enum kind kind = UNKNOWN;
    /* Merely opening a pipe would disturb its writer. */
    if (!wp_path_is_file(path) || wp_bytes_open(path, &bytes, &ignored) != WP_OK)
        return false;
    (void)sniff(bytes, &kind, &ignored);
    (void)close(bytes.fd);
    return kind != UNKNOWN;
}

/* The struct serves as a key. */
_Static_assert(sizeof(struct wp_binary_kernel) ==
                   2 * sizeof(uint32_t) + sizeof(struct wp_kernel_code),
               "it must have no padding");

wp_status wp_binary_add(struct wp_binary *binary, struct wp_span symbol, const char *target,
                        const struct wp_kernel_code *code, struct wp_error *err)
{
    struct wp_binary_kernel kernel = {wp_intern_add(&binary->symbols, symbol),
                                      wp_intern_add(&binary->targets, wp_span_of(target)), *code};
    WP_TRY_ALLOC(kernel.symbol != WP_NONE && kernel.target != WP_NONE, err);
    WP_TRY_ALLOC(WP_RESERVE(&binary->kernel_places, binary->kernels.keys.count + 1) &&
                     wp_intern_add(&binary->kernels, WP_BYTES_OF(kernel)) != WP_NONE,
                 err);
    if (binary->kernel_places.count < binary->kernels.keys.count)
        binary->kernel_places.items[binary->kernel_places.count++] =
            (struct wp_kernel_place){WP_NONE, 0};
    return WP_OK;
}

/* Keeps the message of a damaged part, so that the walk can go on. */
static wp_status absorb(struct walk *walk, wp_status status, struct wp_error *err)
{
    if (status != WP_ERR_FORMAT && status != WP_ERR_LIMIT)
        return status;
    if (walk->fault_count++ > 0)
        return WP_OK;
    wp_error_prefix(err, ": ");
    for (size_t i = walk->depth; i-- > 0;)
        if (walk->part_names[i].size > 0)
            wp_error_prefix(err, ", %.*s", WP_SPAN_BRIEF(walk->part_names[i]));
    wp_error_prefix(err, "%.500s", walk->path);
    walk->first_fault = *err;
    return WP_OK;
}

static bool is_wanted(const struct walk *walk)
{
    return !walk->filter.wants_target ||
           walk->filter.wants_target(walk->filter.user_data, walk->object.metadata.target);
}

static bool has_enough(const struct walk *walk)
{
    return walk->filter.has_enough && walk->filter.has_enough(walk->filter.user_data);
}

uint64_t wp_cost_of_opening(const struct wp_object_place *object)
{
    /* So many bytes pass in the time of one byte of code. */
    enum {
        WITH_LINES = 32,
        WITHOUT_LINES = 1024,
        UNPACKED = 256
    };
    return object->size / (object->has_lines ? WITH_LINES : WITHOUT_LINES) +
           (object->packings > 0 ? object->unpacked_size / UNPACKED : 0);
}

static bool has_instructions(const struct wp_elf *elf)
{
    bool has_any = elf->sections.count == 0; /* the table may have been stripped */
    for (size_t s = 0; s < elf->sections.count; s++)
        has_any |= (elf->sections.items[s].sh_flags & SHF_EXECINSTR) != 0;
    return has_any;
}

static wp_status add_kernels(struct walk *walk, const struct wp_elf *elf, struct wp_error *err)
{
    struct wp_bytes object = elf->bytes;
    bool has_code = has_instructions(elf);
    struct wp_binary *binary = walk->binary;
    const struct wp_code_metadata *metadata = &walk->object.metadata;
    walk->place.offset = object.offset;
    walk->place.size = object.size;
    walk->place.has_lines = false;
    for (size_t s = 0; s < elf->sections.count; s++)
        walk->place.has_lines |= wp_span_is(wp_elf_section_name(elf, s), ".debug_line");
    WP_TRY_ALLOC(WP_PUSH(&binary->objects, walk->place), err);
    for (size_t k = 0; k < metadata->kernels.count; k++) {
        const struct wp_object_kernel *kernel = &metadata->kernels.items[k];
        if (walk->symbols && wp_intern_find(walk->symbols, kernel->symbol) == WP_NONE)
            continue;
        uint64_t share = WP_MIN(object.size / metadata->kernels.count, UINT32_MAX);
        size_t next = binary->kernel_places.count;
        WP_TRY(wp_binary_add(binary, kernel->symbol, metadata->target, &kernel->code, err));
        if (has_code && next < binary->kernel_places.count)
            binary->kernel_places.items[next] =
                (struct wp_kernel_place){(uint32_t)binary->objects.count - 1,
                                         kernel->code_bytes ? kernel->code_bytes : (uint32_t)share};
    }
    return WP_OK;
}

static wp_status read_code_object(struct walk *walk, const struct wp_elf *elf, struct wp_error *err)
{
    struct wp_code_object *object = &walk->object;
    WP_TRY(wp_code_object_begin(object, elf, err));
    if (!object->metadata.target[0] || is_wanted(walk))
        WP_TRY(wp_code_object_read(object, elf, err));
    const struct wp_code_metadata *metadata = &object->metadata;
    WP_TRY_ALLOC(wp_intern_add(&walk->binary->targets, wp_span_of(metadata->target)) != WP_NONE,
                 err);
    if (is_wanted(walk))
        WP_TRY(add_kernels(walk, elf, err));
    walk->binary->object_count++;
    return WP_OK;
}

static wp_part_visitor visit_member, visit_entry;

static wp_status read_host_sections(struct walk *walk, const struct wp_elf *elf,
                                    struct wp_error *err)
{
    uint64_t total = 0;
    for (size_t s = 0; s < elf->sections.count; s++) {
        struct wp_span name = wp_elf_section_name(elf, s);
        struct wp_span rest = name;
        struct wp_bytes contents;
        walk->binary->has_cuda |= wp_span_is(name, ".nv_fatbin");
        /* With -fgpu-rdc, an object file has a section for each entry of its bundle. */
        if (!wp_span_take_prefix(&name, WP_BUNDLE_MAGIC) && !wp_span_is(name, ".hip_fatbin") &&
            !wp_span_take_prefix(&rest, ".llvm.offloading"))
            continue;
        WP_TRY(wp_elf_section(elf, s, &contents, err));
        if ((total += contents.size) > elf->bytes.size)
            return wp_fail(err, WP_ERR_FORMAT, "damaged: its sections of GPU code overlap");
        walk->binary->lacks_contents |= elf->sections.items[s].sh_type == SHT_NOBITS;
        if (contents.size > 0)
            WP_TRY(visit_entry(walk, name, contents, err));
    }
    return WP_OK;
}

static wp_status read_elf(struct walk *walk, struct wp_bytes bytes, struct wp_error *err)
{
    struct wp_elf elf;
    wp_status status = wp_elf_open(bytes, &elf, err);
    if (status == WP_OK)
        status = wp_is_code_object(&elf) ? read_code_object(walk, &elf, err)
                                         : read_host_sections(walk, &elf, err);
    wp_elf_close(&elf);
    return status;
}

/* Moves on to the next container or to the end, and tells whether more than padding lay between. */
static wp_status find_next(struct wp_bytes bytes, uint64_t *at, enum kind *kind, bool *has_junk,
                           struct wp_error *err)
{
    char chunk[SCANNED + LONGEST_MAGIC];
    *kind = UNKNOWN;
    *has_junk = false;
    while (*at < bytes.size) {
        size_t size = (size_t)WP_MIN(bytes.size - *at, sizeof chunk);
        WP_TRY(wp_bytes_read(bytes, *at, chunk, size, "a section of GPU code", err));
        for (size_t i = 0; i < WP_MIN(size, SCANNED); i++, ++*at) {
            if (chunk[i] && (*kind = kind_of((struct wp_span){chunk + i, size - i}, BUNDLE)))
                return WP_OK;
            *has_junk |= chunk[i] != 0;
        }
    }
    return WP_OK;
}

static wp_status visit_unpacked(void *user_data, struct wp_span name, struct wp_bytes part,
                                struct wp_error *err)
{
    struct walk *walk = user_data;
    if (walk->place.packings++ == 0)
        walk->place.unpacked_size = part.size;
    wp_status status = visit_entry(walk, name, part, err);
    walk->place.packings--;
    return status;
}

static wp_status read_container(struct walk *walk, enum kind kind, struct wp_bytes bytes,
                                uint64_t *size, struct wp_error *err)
{
    if (kind == BUNDLE)
        return wp_read_bundle(bytes, visit_entry, walk, size, err);
    if (kind == OFFLOAD_BINARY)
        return wp_read_offload_binary(bytes, visit_entry, walk, size, err);
    if (walk->place.packings == 0)
        walk->place.packed_offset = bytes.offset;
    return wp_read_compressed_bundle(bytes, &walk->allowance, visit_unpacked, walk, size, err);
}

/*
 * Reads containers that follow one another. A linker puts the bundles of all its inputs into one
 * section, with zeros between them.
 */
static wp_status read_series(struct walk *walk, struct wp_bytes bytes, struct wp_error *err)
{
    bool is_lost = false; /* after a fault, the end of that container is not known */
    size_t faults = 0;
    for (uint64_t at = 0; faults < MAX_FAULTS_OF_SERIES && !has_enough(walk);) {
        enum kind kind;
        bool has_junk;
        uint64_t size = 0;
        uint64_t from = at;
        struct wp_bytes rest;
        WP_TRY(find_next(bytes, &at, &kind, &has_junk, err));
        if (has_junk && !is_lost)
            WP_TRY(absorb(walk,
                          wp_fail(err, WP_ERR_FORMAT,
                                  "damaged: from byte %ju on it is neither a code object nor an "
                                  "offload bundle",
                                  (uintmax_t)from),
                          err));
        if (kind == UNKNOWN)
            break;
        WP_TRY(wp_bytes_part(bytes, at, bytes.size - at, "a bundle", &rest, err));
        wp_status status = read_container(walk, kind, rest, &size, err);
        is_lost = status != WP_OK;
        faults += is_lost ? 1 : 0;
        at += WP_MAX(size, 1);
        WP_TRY(absorb(walk, status, err));
    }
    return WP_OK;
}

static wp_status add_uncompiled(struct walk *walk, enum kind kind, struct wp_error *err)
{
    struct wp_span id = walk->depth > 0 ? walk->part_names[walk->depth - 1] : wp_span_of("");
    struct wp_span target = wp_target_of_triple(id);
    bool is_spirv = kind == SPIRV || wp_span_has(id, "spirv");
    char text[100];
    (void)snprintf(text, sizeof text, "%s%s%.*s", is_spirv ? "SPIR-V" : "LLVM bitcode",
                   target.size > 0 ? " for " : "", WP_SPAN_BRIEF(target));
    walk->binary->has_spirv |= is_spirv;
    WP_TRY_ALLOC(wp_intern_add(&walk->binary->uncompiled, wp_span_of(text)) != WP_NONE, err);
    return WP_OK;
}

/* Reads a part of any kind. One of no known kind is passed over, unless it `must_be_code`. */
static wp_status read_part(struct walk *walk, struct wp_bytes bytes, bool must_be_code,
                           struct wp_error *err)
{
    enum kind kind;
    WP_TRY(sniff(bytes, &kind, err));
    switch (kind) {
    case ELF:
        return read_elf(walk, bytes, err);
    case ARCHIVE:
        return wp_read_archive(bytes, visit_member, walk, err);
    case THIN_ARCHIVE:
        return wp_fail(err, WP_ERR_FORMAT,
                       "a thin archive, which only names its members; give those instead");
    case BITCODE:
    case SPIRV:
        return add_uncompiled(walk, kind, err);
    default:
        return kind != UNKNOWN || must_be_code ? read_series(walk, bytes, err) : WP_OK;
    }
}

static wp_status descend(struct walk *walk, struct wp_span name, struct wp_bytes part,
                         bool must_be_code, struct wp_error *err)
{
    if (has_enough(walk))
        return WP_OK;
    if (walk->depth == DEEPEST)
        return wp_fail(err, WP_ERR_LIMIT, "its containers nest more than %d deep", DEEPEST);
    walk->part_names[walk->depth++] = name;
    wp_status status = absorb(walk, read_part(walk, part, must_be_code, err), err);
    walk->depth--;
    return status;
}

static wp_status visit_member(void *user_data, struct wp_span name, struct wp_bytes part,
                              struct wp_error *err)
{
    return descend(user_data, name, part, false, err);
}

static wp_status visit_entry(void *user_data, struct wp_span id, struct wp_bytes part,
                             struct wp_error *err)
{
    struct walk *walk = user_data;
    bool is_cuda = wp_span_has(id, "nvptx");
    walk->binary->has_cuda |= is_cuda;
    struct wp_span rest = id;
    return is_cuda || wp_span_take_prefix(&rest, "host-") ? WP_OK
                                                          : descend(walk, id, part, true, err);
}

static wp_status read_bytes(struct wp_binary *binary, const char *path, struct wp_bytes bytes,
                            const struct wp_binary_filter *filter, const struct wp_intern *symbols,
                            struct wp_error *err)
{
    enum kind kind;
    WP_TRY(sniff(bytes, &kind, err));
    if (kind == UNKNOWN)
        return wp_fail(err, WP_ERR_FORMAT, "%.500s is %s", path,
                       bytes.size == 0 ? "empty"
                                       : "not a program, a library, an object file, an offload "
                                         "bundle or a code object");
    struct walk walk = {.binary = binary,
                        .filter = filter ? *filter : (struct wp_binary_filter){0},
                        .symbols = symbols,
                        .path = path,
                        .allowance = ((uint64_t)WP_ALWAYS_UNPACKED_MIB << 20) +
                                     WP_MAX_GZIP_RATIO * WP_MIN(bytes.size, UINT64_C(1) << 48)};
    walk.place.memory = (struct wp_span){bytes.memory, bytes.offset + bytes.size};
    walk.place.path = wp_intern_add(&binary->paths, wp_span_of(path));
    WP_TRY_ALLOC(walk.place.path != WP_NONE, err);
    size_t sound = binary->object_count + binary->uncompiled.keys.count;
    wp_status status = absorb(&walk, read_part(&walk, bytes, true, err), err);
    wp_code_object_free(&walk.object);
    if (status == WP_ERR_IO)
        wp_error_prefix(err, "%.500s: ", path);
    if (status != WP_OK || walk.fault_count == 0)
        return status;
    if (binary->object_count + binary->uncompiled.keys.count == sound) {
        *err = walk.first_fault;
        return WP_ERR_FORMAT;
    }
    if (binary->fault_count == 0)
        binary->first_fault = walk.first_fault;
    binary->fault_count += walk.fault_count;
    return WP_OK;
}

wp_status wp_binary_read_bytes(struct wp_binary *binary, const char *path, struct wp_bytes bytes,
                               const struct wp_binary_filter *filter, struct wp_error *err)
{
    return read_bytes(binary, path, bytes, filter, NULL, err);
}

static wp_status read_file(struct wp_binary *binary, const char *path,
                           const struct wp_binary_filter *filter, const struct wp_intern *symbols,
                           struct wp_error *err)
{
    struct wp_bytes bytes;
    WP_TRY(wp_bytes_open(path, &bytes, err));
    wp_status status = read_bytes(binary, path, bytes, filter, symbols, err);
    (void)close(bytes.fd);
    return status;
}

wp_status wp_binary_read(struct wp_binary *binary, const char *path,
                         const struct wp_binary_filter *filter, struct wp_error *err)
{
    return read_file(binary, path, filter, NULL, err);
}

wp_status wp_read_kept_kernels(struct wp_binary *binary, const struct wp_kept_kernel *kernels,
                               size_t count, const struct wp_binary_filter *filter,
                               struct wp_error *err)
{
    struct wp_intern symbols = {0};
    bool is_sound = true;
    for (size_t k = 0; is_sound && k < count; k++)
        is_sound = wp_intern_add(&symbols, wp_span_of(kernels[k].symbol)) != WP_NONE;
    wp_status status =
        is_sound ? read_file(binary, kernels->path, filter, &symbols, err) : wp_fail_memory(err);
    wp_intern_free(&symbols);
    return status;
}

void wp_binary_free(struct wp_binary *binary)
{
    wp_intern_free(&binary->symbols);
    wp_intern_free(&binary->targets);
    wp_intern_free(&binary->kernels);
    wp_intern_free(&binary->uncompiled);
    wp_intern_free(&binary->paths);
    free(binary->kernel_places.items);
    free(binary->objects.items);
}

wp_status wp_binary_check_code(const struct wp_binary *binary, const char *path,
                               struct wp_error *err)
{
    if (binary->object_count > 0)
        return WP_OK;
    const char *cause = "its kernels may be in a library that it loads, or be compiled as it runs";
    if (binary->lacks_contents)
        cause = "its section of GPU code is empty, as in a file of debug symbols";
    else if (binary->has_cuda)
        cause = "it was built for NVIDIA's GPUs";
    return wp_fail(err, WP_ERR_EMPTY, "%.500s has no AMDGPU code: %s", path, cause);
}

const char *wp_binary_damage(const struct wp_binary *binary, struct wp_arena *arena)
{
    if (binary->fault_count == 0)
        return NULL;
    return binary->fault_count == 1
               ? wp_arena_format(arena, "One part was left out. %s.", binary->first_fault.message)
               : wp_arena_format(arena, "%zu parts were left out. The first is %s.",
                                 binary->fault_count, binary->first_fault.message);
}

const char *wp_binary_list(const struct wp_intern *names, struct wp_arena *arena)
{
    struct wp_short_list list = {.max_shown = MAX_LISTED};
    for (size_t i = 0; i < names->keys.count; i++)
        (void)wp_short_list_add(&list, wp_intern_text(names, i));
    return wp_short_list_finish(&list, arena);
}
