#include "tracer/core/names.h"

#include "tracer/core/file.h"
#include "tracer/core/lock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOT_BITS = 13,
    SLOT_COUNT = 1 << SLOT_BITS,
    TEXT_CAPACITY = 8 * WP_TRACE_LONGEST_TEXT,
};

struct slot {
    uint32_t start, length, number;
    bool taken;
};

struct table {
    size_t count, text_used;
    struct slot slots[SLOT_COUNT];
    char text[TEXT_CAPACITY];
};

static struct names {
    pthread_mutex_t lock;
    struct table *table;
    uint32_t next_number;
} names = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint32_t file_generation = 1;

static size_t first_slot(const char *text, size_t length)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t hash = length, word;
    size_t at = 0;

    for (; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        hash = (hash ^ (hash >> 32) ^ word) * golden_ratio;
    }
    for (; at < length; at++)
        hash = (hash ^ (hash >> 32) ^ (unsigned char)text[at]) * golden_ratio;
    return (size_t)(hash >> (64 - SLOT_BITS));
}

static struct slot *find_slot(struct table *table, const char *text, size_t length)
{
    for (size_t at = first_slot(text, length);; at = (at + 1) % SLOT_COUNT) {
        struct slot *slot = &table->slots[at];
        if (!slot->taken ||
            (slot->length == length && memcmp(table->text + slot->start, text, length) == 0))
            return slot;
    }
}

static uint32_t write_name(const char *text, size_t length)
{
    wp_file_append_text(WP_TRACE_NAME, names.next_number, text, length);
    return names.next_number++;
}

static uint32_t find_or_write(struct table *table, const char *text, size_t length)
{
    struct slot *slot = find_slot(table, text, length);
    if (slot->taken)
        return slot->number;
    if (table->count == SLOT_COUNT / 2 || table->text_used + length > TEXT_CAPACITY) {
        memset(table, 0, offsetof(struct table, text));
        slot = find_slot(table, text, length);
    }
    *slot =
        (struct slot){(uint32_t)table->text_used, (uint32_t)length, write_name(text, length), true};
    memcpy(table->text + table->text_used, text, length);
    table->text_used += length;
    table->count++;
    return slot->number;
}

uint32_t wp_name_number(const char *text, size_t length)
{
    if (length > WP_TRACE_LONGEST_TEXT)
        length = WP_TRACE_LONGEST_TEXT;
    wp_lock_eagerly(&names.lock);
    if (!names.table)
        names.table = calloc(1, sizeof *names.table);
    uint32_t number =
        names.table ? find_or_write(names.table, text, length) : write_name(text, length);
    (void)pthread_mutex_unlock(&names.lock);
    return number;
}

uint32_t wp_fixed_name_number(struct wp_fixed_name *name)
{
    uint64_t known = name->known;
    if (known >> 32 != file_generation) {
        known = (uint64_t)file_generation << 32 | wp_name_number(name->text, strlen(name->text));
        name->known = known;
    }
    return (uint32_t)known;
}

void wp_names_after_fork(void)
{
    names = (struct names){.lock = PTHREAD_MUTEX_INITIALIZER};
    file_generation++;
}
