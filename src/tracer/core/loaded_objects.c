#include "tracer/core/loaded_objects.h"

#include <link.h>
#include <string.h>

/* It is for a name, or else for an address. */
struct search {
    const char *part;
    uintptr_t address;
    size_t skipped;
    struct wp_loaded_object *object;
    size_t position, count;
};

bool wp_object_is_named(const char *path, const char *part)
{
    const char *slash = strrchr(path, '/');
    return strstr(slash ? slash : path, part) != NULL;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    struct search *search = data;
    uintptr_t start = UINTPTR_MAX, end = 0;
    size_t length = strlen(info->dlpi_name);
    (void)size;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_LOAD) {
            uintptr_t first = info->dlpi_addr + segment->p_vaddr;
            start = first < start ? first : start;
            end = first + segment->p_memsz > end ? first + segment->p_memsz : end;
        }
    bool matches = search->part ? wp_object_is_named(info->dlpi_name, search->part)
                                : search->address >= start && search->address < end;
    if (matches && length < PATH_MAX && search->count++ == search->skipped && search->object) {
        search->object->start = start;
        search->object->size = end - start;
        search->object->position = search->position;
        memcpy(search->object->path, info->dlpi_name, length + 1);
    }
    search->position++;
    return 0;
}

/* dladdr would go through all of the object's symbols, and PyTorch has very many. */
bool wp_find_object_at(const void *address, struct wp_loaded_object *object)
{
    struct search search = {.address = (uintptr_t)address, .object = object};
    (void)dl_iterate_phdr(visit, &search);
    return search.count > 0;
}

size_t wp_find_objects_named(const char *part, size_t skipped, struct wp_loaded_object *object)
{
    struct search search = {.part = part, .skipped = skipped, .object = object};
    (void)dl_iterate_phdr(visit, &search);
    return search.count;
}
