#include "tracer/hip/code/kernel_list.h"

#include "store/tracer_record.h"

#include <stdlib.h>
#include <string.h>

enum symbol_attribute {
    TYPE = 0,
    NAME_LENGTH = 1,
    NAME = 2,
    GROUP_SEGMENT_SIZE = 13,
    PRIVATE_SEGMENT_SIZE = 14,
    KERNEL_OBJECT = 22,
};

enum {
    TYPE_KERNEL = 1
};

static bool ask(wp_hsa_symbol symbol, enum symbol_attribute attribute, void *value)
{
    return wp_hsa.executable_symbol_get_info(symbol, attribute, value) == WP_HSA_SUCCESS;
}

static uint32_t size_of(wp_hsa_symbol symbol, enum symbol_attribute attribute)
{
    uint32_t bytes;
    return ask(symbol, attribute, &bytes) ? bytes : WP_TRACE_UNKNOWN;
}

static char *name_of(wp_hsa_symbol symbol)
{
    static const char descriptor[] = ".kd";
    const size_t ending = sizeof descriptor - 1;
    uint32_t length;
    char *name = ask(symbol, NAME_LENGTH, &length) ? calloc((size_t)length + 1, 1) : NULL;
    if (!name || !ask(symbol, NAME, name)) {
        free(name);
        return NULL;
    }
    size_t end = strlen(name);
    if (end > ending && strcmp(name + end - ending, descriptor) == 0)
        name[end - ending] = '\0';
    return name;
}

static bool make_room(struct wp_loaded_kernels *list)
{
    if (list->count < list->capacity)
        return true;
    size_t capacity = 2 * list->capacity + 1;
    struct wp_loaded_kernel *items = reallocarray(list->items, capacity, sizeof *items);
    if (items)
        *list = (struct wp_loaded_kernels){items, list->count, capacity};
    return items != NULL;
}

static wp_hsa_status add_symbol(wp_hsa_executable executable, wp_hsa_symbol symbol, void *data)
{
    struct wp_loaded_kernels *list = data;
    uint32_t type;
    uint64_t address;
    (void)executable;
    if (!ask(symbol, TYPE, &type) || type != TYPE_KERNEL || !ask(symbol, KERNEL_OBJECT, &address) ||
        !make_room(list))
        return WP_HSA_SUCCESS;
    char *name = name_of(symbol);
    if (name)
        list->items[list->count++] =
            (struct wp_loaded_kernel){address, name, size_of(symbol, GROUP_SEGMENT_SIZE),
                                      size_of(symbol, PRIVATE_SEGMENT_SIZE), WP_TRACE_UNKNOWN};
    return WP_HSA_SUCCESS;
}

static int by_address(const void *first, const void *second)
{
    const struct wp_loaded_kernel *a = first, *b = second;
    return (a->address > b->address) - (a->address < b->address);
}

struct wp_loaded_kernels wp_list_kernels(wp_hsa_executable executable)
{
    struct wp_loaded_kernels list = {0};
    (void)wp_hsa.executable_iterate_symbols(executable, add_symbol, &list);
    if (list.count > 0)
        qsort(list.items, list.count, sizeof *list.items, by_address);
    return list;
}

void wp_loaded_kernels_free(struct wp_loaded_kernels *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].name);
    free(list->items);
    *list = (struct wp_loaded_kernels){0};
}

struct wp_loaded_kernel *wp_kernel_at(const struct wp_loaded_kernels *list, uint64_t address)
{
    const struct wp_loaded_kernel key = {.address = address};
    return list->count > 0 ? bsearch(&key, list->items, list->count, sizeof key, by_address) : NULL;
}

struct wp_loaded_kernel *wp_kernel_named(const struct wp_loaded_kernels *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
    return NULL;
}
