#include "tracer/hip/code/held_code.h"

#include "tracer/core/description.h"
#include "tracer/core/file.h"
#include "tracer/hip/code/code_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Libraries load hundreds of MB, and most of it may never run. */
    MAX_BYTES_IN_MEMORY = 16 << 20
};

struct wp_held_code {
    struct wp_held_code *next;
    struct wp_content_name name;
    size_t size, users;
    uint32_t number; /* WP_TRACE_UNKNOWN until it has run */
    /* At most one of these has the bytes. */
    char *copy, *draft;
    struct wp_file_position origin;
};

static struct held {
    struct wp_held_code *first;
    size_t bytes_in_memory;
    uint32_t next_number;
} held;

static void take_bytes(struct wp_held_code *code, const char *bytes)
{
    if (code->size <= MAX_BYTES_IN_MEMORY - held.bytes_in_memory)
        code->copy = malloc(code->size);
    if (code->copy) {
        memcpy(code->copy, bytes, code->size);
        held.bytes_in_memory += code->size;
        return;
    }
    code->origin = wp_position_of_mapped(bytes, code->size);
    if (!code->origin.path)
        code->draft = wp_code_draft_write(bytes, code->size);
}

static void drop_bytes(struct wp_held_code *code)
{
    if (code->copy)
        held.bytes_in_memory -= code->size;
    if (code->draft)
        (void)unlink(code->draft);
    free(code->copy);
    free(code->draft);
    free(code->origin.path);
    code->copy = code->draft = code->origin.path = NULL;
}

struct wp_held_code *wp_code_hold(const char *bytes, size_t size,
                                  const struct wp_content_name *name)
{
    struct wp_held_code *code = held.first;
    while (code && strcmp(code->name.digits, name->digits) != 0)
        code = code->next;
    if (!code) {
        code = malloc(sizeof *code);
        if (!code)
            return NULL;
        *code = (struct wp_held_code){
            .next = held.first, .name = *name, .size = size, .number = WP_TRACE_UNKNOWN};
        held.first = code;
        if (!wp_code_file_exists(name))
            take_bytes(code, bytes);
    }
    code->users++;
    return code;
}

void wp_code_release(struct wp_held_code *code)
{
    if (!code || --code->users > 0)
        return;
    struct wp_held_code **link = &held.first;
    while (*link != code)
        link = &(*link)->next;
    *link = code->next;
    drop_bytes(code);
    free(code);
}

static bool store(struct wp_held_code *code)
{
    if (wp_code_file_exists(&code->name))
        return true;
    char *draft = code->copy          ? wp_code_draft_write(code->copy, code->size)
                  : code->origin.path ? wp_code_draft_copy(code->origin, code->size, &code->name)
                                      : code->draft;
    bool is_stored = draft && wp_code_draft_publish(draft, &code->name);
    code->draft = NULL;
    free(draft);
    return is_stored;
}

uint32_t wp_code_keep(struct wp_held_code *code)
{
    if (code->number != WP_TRACE_UNKNOWN)
        return code->number;
    struct wp_key_lines lines = {0};
    wp_describe_text(&lines, "digest", code->name.digits);
    wp_describe_number(&lines, "bytes", code->size);
    if (!store(code))
        wp_file_append_loss(WP_TRACE_NO_CODE, 1);
    drop_bytes(code);
    code->number = held.next_number++;
    wp_description_write(&lines, WP_TRACE_CODE, code->number);
    return code->number;
}

void wp_held_code_finish(void)
{
    for (struct wp_held_code *code = held.first; code; code = code->next)
        if (code->draft)
            drop_bytes(code);
}

void wp_held_code_after_fork(void)
{
    held = (struct held){0};
}
