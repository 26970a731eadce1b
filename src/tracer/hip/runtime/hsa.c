#include "tracer/hip/runtime/hsa.h"

#include <string.h>

struct wp_hsa_functions wp_hsa;
struct wp_hsa_version wp_hsa_version;

struct table_version {
    uint32_t major, size, step, reserved; /* the size is in bytes, and includes this */
};

struct table {
    struct table_version version;
    wp_any_function *slots[];
};

struct root {
    struct table_version version;
    struct table *core, *amd;
};

enum {
    LAST_ROOT_MAJOR = 3,
    LAST_MAJOR = 2,
    CORE_SLOTS = 125,
    /* ROCm 5.6 put functions into the middle of AMD's table, and kept its major version. */
    SLOTS_SINCE_5_6 = 55,
    ABSENT = UINT8_MAX,
};

#define CORE(name, slot)                                           \
    {                                                              \
        offsetof(struct wp_hsa_functions, name), false, slot, slot \
    }
#define AMD(name, until_5_5, since_5_6)                                     \
    {                                                                       \
        offsetof(struct wp_hsa_functions, name), true, until_5_5, since_5_6 \
    }

static const struct row {
    uint16_t member_offset;
    bool is_amds;
    uint8_t until_5_5, since_5_6;
} ROWS[] = {
    CORE(system_get_info, 2),
    CORE(iterate_agents, 5),
    CORE(agent_get_info, 6),
    CORE(queue_create, 7),
    CORE(queue_destroy, 9),
    CORE(queue_load_read_index_relaxed, 12),
    CORE(queue_load_write_index_relaxed, 14),
    CORE(queue_add_write_index_scacq_screl, 21),
    CORE(queue_add_write_index_scacquire, 22),
    CORE(queue_add_write_index_relaxed, 23),
    CORE(queue_add_write_index_screlease, 24),
    CORE(agent_iterate_regions, 27),
    CORE(region_get_info, 28),
    CORE(memory_copy, 35),
    CORE(signal_destroy, 38),
    CORE(signal_load_relaxed, 39),
    CORE(signal_load_scacquire, 40),
    CORE(signal_store_relaxed, 41),
    CORE(signal_store_screlease, 42),
    CORE(signal_wait_relaxed, 43),
    CORE(signal_wait_scacquire, 44),
    CORE(signal_subtract_screlease, 67),
    CORE(executable_destroy, 84),
    CORE(executable_load_code_object, 85),
    CORE(executable_freeze, 86),
    CORE(executable_symbol_get_info, 93),
    CORE(executable_iterate_symbols, 94),
    CORE(system_get_major_extension_table, 98),
    CORE(signal_silent_store_relaxed, 102),
    CORE(signal_silent_store_screlease, 103),
    CORE(executable_load_agent_code_object, 120),
    AMD(amd_profiling_set_profiler_enabled, 2, 2),
    AMD(amd_profiling_async_copy_enable, 3, 3),
    AMD(amd_profiling_get_dispatch_time, 4, 4),
    AMD(amd_profiling_get_async_copy_time, 5, 5),
    AMD(amd_signal_async_handler, 7, 7),
    AMD(amd_signal_wait_any, 9, 9),
    AMD(amd_memory_async_copy, 15, 15),
    AMD(amd_memory_async_copy_on_engine, ABSENT, 16),
    AMD(amd_memory_fill, 22, 24),
    AMD(amd_pointer_info, 26, 28),
    AMD(amd_signal_create, 31, 33),
    AMD(amd_queue_intercept_create, 35, 37),
    AMD(amd_queue_intercept_register, 36, 38),
    AMD(amd_memory_async_copy_rect, 38, 40),
    AMD(amd_queue_get_info, ABSENT, 68),
};

enum {
    ROW_COUNT = sizeof ROWS / sizeof *ROWS,
    FEWEST_AMD_SLOTS = 39, /* enough for every row above */
};

_Static_assert(ROW_COUNT * sizeof(wp_any_function *) == sizeof wp_hsa, "each has its row");

static struct root tables;

static uint32_t slot_count(const struct table *table)
{
    if (!table || table->version.size < sizeof *table)
        return 0;
    return (uint32_t)((table->version.size - sizeof *table) / sizeof *table->slots);
}

static bool is_known(const struct table *table, uint32_t fewest_slots)
{
    return slot_count(table) >= fewest_slots && table->version.major >= 1 &&
           table->version.major <= LAST_MAJOR;
}

static wp_any_function **slot_of(const struct row *row)
{
    struct table *table = row->is_amds ? tables.amd : tables.core;
    uint8_t slot = wp_hsa_version.slots < SLOTS_SINCE_5_6 ? row->until_5_5 : row->since_5_6;
    return slot != ABSENT && slot < slot_count(table) ? &table->slots[slot] : NULL;
}

bool wp_hsa_read_tables(void *root)
{
    const struct root *given = root;
    if (!given || given->version.major < 1 || given->version.major > LAST_ROOT_MAJOR ||
        given->version.size < sizeof *given || !given->amd)
        return false;
    wp_hsa_version = (struct wp_hsa_version){given->amd->version.major, given->amd->version.step,
                                             slot_count(given->amd)};
    if (!is_known(given->core, CORE_SLOTS) ||
        !is_known(given->amd, wp_hsa_version.major > 1 ? SLOTS_SINCE_5_6 : FEWEST_AMD_SLOTS))
        return false;

    tables = *given;
    for (const struct row *row = ROWS; row < ROWS + ROW_COUNT; row++) {
        wp_any_function **slot = slot_of(row), *function = slot ? *slot : NULL;
        memcpy((char *)&wp_hsa + row->member_offset, &function, sizeof function);
    }
    return true;
}

wp_any_function *wp_hsa_replace(size_t member_offset, wp_any_function *wrapper)
{
    const struct row *row = ROWS;
    while (row->member_offset != member_offset)
        row++;
    wp_any_function **slot = slot_of(row), *earlier = slot ? *slot : NULL;
    if (earlier)
        *slot = wrapper;
    return earlier;
}
