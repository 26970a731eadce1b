#include "base/sqlite/page.h"

#include <endian.h>
#include <math.h>

enum {
    INTERIOR_PAGE = 5,
    LEAF_PAGE = 13,
    INTERIOR_HEADER = 12,
    LEAF_HEADER = 8,
    LEAF_OVERHEAD = 35, /* a record that leaves less of its page than this goes on in others */
    SMALLEST_CELL = 6   /* with its pointer */
};

/* A record's header has one of these for each field. Those between are integers of 1 to 8 bytes. */
enum field_type {
    NULL_TYPE = 0,
    REAL_TYPE = 7,
    ZERO_TYPE,
    ONE_TYPE,
    FIRST_BYTES_TYPE = 12 /* from here on, blobs and texts take turns as their size grows */
};

/* The fields of one record. */
struct record {
    uint64_t rowid;
    uint32_t types[WP_DB_MAX_FIELDS + 1];
    const uint8_t *values[WP_DB_MAX_FIELDS + 1];
};

static size_t two_bytes(const uint8_t *at)
{
    return (size_t)at[0] << 8 | at[1];
}

static inline uint64_t take_varint(const uint8_t **at)
{
    uint64_t value = 0;
    for (int i = 0; i < 8; i++) {
        uint8_t byte = *(*at)++;
        value = value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return value;
    }
    return value << 8 | *(*at)++;
}

/* Returns the page's number of cells, or 0 if it is not of this kind or cannot hold them. */
static size_t cell_count(const struct wp_db_layout *layout, const uint8_t *page, uint8_t kind)
{
    size_t count = two_bytes(page + 3);
    return page[0] == kind && count <= (layout->usable_size - LEAF_HEADER) / SMALLEST_CELL ? count
                                                                                           : 0;
}

bool wp_db_is_leaf(const uint8_t *page)
{
    return page[0] == LEAF_PAGE;
}

wp_status wp_db_add_children(const struct wp_db_layout *layout, const uint8_t *page,
                             wp_db_page_numbers *children)
{
    size_t count = cell_count(layout, page, INTERIOR_PAGE);
    if (count == 0)
        return WP_ERR_FORMAT;
    for (size_t i = 0; i <= count; i++) {
        /* The last child ends the header. */
        size_t at = i < count ? two_bytes(page + INTERIOR_HEADER + 2 * i) : INTERIOR_HEADER - 4;
        if (at > layout->usable_size - 4)
            return WP_ERR_FORMAT;
        if (!WP_PUSH(children, (uint32_t)(two_bytes(page + at) << 16 | two_bytes(page + at + 2))))
            return WP_ERR_MEMORY;
    }
    return WP_OK;
}

/* The two types that are reserved get a size that no record can hold. */
static size_t size_of_field(uint32_t type)
{
    static const uint32_t sizes[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 1 << 20, 1 << 20};
    return type < FIRST_BYTES_TYPE ? sizes[type] : (type - FIRST_BYTES_TYPE) / 2;
}

/* A record of fewer fields than the table has columns needs their defaults, and is in doubt. */
static bool find_fields(const uint8_t *start, size_t size, size_t count, struct record *record)
{
    const uint8_t *at = start;
    uint64_t header_size = take_varint(&at);
    if (header_size > size)
        return false;
    const uint8_t *header_end = start + header_size;
    size_t offset = header_size;
    for (size_t f = 0; f < count; f++) {
        if (at >= header_end)
            return false;
        uint32_t type = *at++;
        if (__builtin_expect(type >= 0x80, 0)) {
            at--;
            uint64_t long_type = take_varint(&at);
            type = (uint32_t)WP_MIN(long_type, 1 << 20);
        }
        record->types[f] = type;
        record->values[f] = start + offset;
        offset += size_of_field(type);
        if (offset > size)
            return false;
    }
    return at == header_end && offset == size;
}

static uint64_t eight_bytes(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return be64toh(word);
}

/* An integer's size changes from row to row, so this takes no branch on it. */
static int64_t integer_of(uint32_t type, const uint8_t *value)
{
    static const struct {
        int8_t shift, mask, constant;
    } forms[] = {[1] = {56, -1, 0}, {48, -1, 0}, {40, -1, 0},           {32, -1, 0},
                 {16, -1, 0},       {0, -1, 0},  [ONE_TYPE] = {0, 0, 1}};
    return ((int64_t)eight_bytes(value) >> forms[type].shift & forms[type].mask) |
           forms[type].constant;
}

static bool is_integer(uint32_t type)
{
    return type <= ONE_TYPE && ((1U << NULL_TYPE | 1U << REAL_TYPE) >> type & 1) == 0;
}

static struct wp_db_cell other_cell(struct wp_db_pick pick, const struct record *record,
                                    struct wp_arena *texts)
{
    uint32_t type = record->types[pick.field];
    const uint8_t *value = record->values[pick.field];
    if (pick.is_rowid)
        return (struct wp_db_cell){.integer = (int64_t)record->rowid, .type = WP_DB_INTEGER};
    if (type >= FIRST_BYTES_TYPE) {
        struct wp_span text = {(const char *)value, size_of_field(type)};
        return (struct wp_db_cell){.text = wp_arena_copy(texts, text),
                                   .size = (uint32_t)text.size,
                                   .type = type % 2 ? WP_DB_TEXT : WP_DB_BLOB};
    }
    double real = is_integer(type) ? (double)integer_of(type, value) : NAN;
    if (type == REAL_TYPE)
        memcpy(&real, &(uint64_t){eight_bytes(value)}, sizeof real);
    return (struct wp_db_cell){.real = real, .type = isnan(real) ? WP_DB_NULL : WP_DB_REAL};
}

static void pick_cells(const struct wp_db_layout *layout, const struct record *record,
                       struct wp_db_cell *restrict cells, struct wp_arena *texts)
{
    for (size_t c = 0, count = layout->pick_count; c < count; c++) {
        struct wp_db_pick pick = layout->picks[c];
        uint32_t type = record->types[pick.field];
        if (is_integer(type) && !(pick.is_real | pick.is_rowid))
            cells[c] = (struct wp_db_cell){.integer = integer_of(type, record->values[pick.field]),
                                           .type = WP_DB_INTEGER};
        else
            cells[c] = other_cell(pick, record, texts);
    }
}

wp_status wp_db_add_rows(const struct wp_db_layout *layout, const uint8_t *page,
                         struct wp_db_rows *rows)
{
    size_t count = cell_count(layout, page, LEAF_PAGE);
    if (count == 0)
        return WP_ERR_FORMAT;
    if (!WP_RESERVE(&rows->cells, rows->cells.count + count * layout->pick_count))
        return WP_ERR_MEMORY;
    struct record record;
    record.types[WP_DB_NO_FIELD] = NULL_TYPE;
    record.values[WP_DB_NO_FIELD] = NULL;
    struct wp_db_cell *cells = rows->cells.items + rows->cells.count;
    size_t usable = layout->usable_size;
    size_t used = 0; /* records that overlap could make any amount of text */
    for (size_t i = 0; i < count; i++, cells += layout->pick_count) {
        size_t offset = two_bytes(page + LEAF_HEADER + 2 * i);
        if (offset < LEAF_HEADER + 2 * count || offset >= usable)
            return WP_ERR_FORMAT;
        const uint8_t *at = page + offset;
        uint64_t size = take_varint(&at);
        record.rowid = take_varint(&at);
        used += size;
        if (size > usable - LEAF_OVERHEAD || (size_t)(at - page) + size > usable || used > usable ||
            !find_fields(at, size, layout->field_count, &record))
            return WP_ERR_FORMAT;
        pick_cells(layout, &record, cells, &rows->texts);
    }
    if (rows->texts.failed)
        return WP_ERR_MEMORY;
    rows->cells.count += count * layout->pick_count;
    return WP_OK;
}
