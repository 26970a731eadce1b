#include "work/code_object.h"

#include <elf.h>
#include <stdbool.h>

#include "base.h"
#include "memory.h"

/* The loaded segments, which begin with the ELF header. Addresses in them count from there. */
struct image {
    const char *start;
    uint64_t size;
    uint64_t kernel; /* the address of the kernel's descriptor */
};

static bool find_image(uint64_t kernel_object, struct image *image)
{
    struct place place = locate(kernel_object);
    for (uint64_t back = kernel_object % PAGE_BYTES; place.after && back <= place.before;
         back += PAGE_BYTES) {
        const Elf64_Ehdr *header = (const void *)(place.data - back);
        if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_machine == EM_AMDGPU) {
            *image = (struct image){place.data - back, back + place.after, back};
            return true;
        }
    }
    return false;
}

static const void *part_of(const struct image *image, uint64_t address, uint64_t size)
{
    if (address > image->size || size > image->size - address)
        give_up("a loaded code object points outside its memory");
    return image->start + address;
}

static const char *segment(const struct image *image, uint32_t type, uint64_t *size)
{
    const Elf64_Ehdr *header = part_of(image, 0, sizeof *header);
    const Elf64_Phdr *segments =
        part_of(image, header->e_phoff, header->e_phnum * sizeof *segments);
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == type) {
            *size = segments[i].p_filesz;
            return part_of(image, segments[i].p_vaddr, *size);
        }
    }
    give_up("a loaded code object has no segment of type %u", type);
}

static uint64_t dynamic_value(const struct image *image, int64_t tag)
{
    uint64_t size;
    const Elf64_Dyn *entries = (const void *)segment(image, PT_DYNAMIC, &size);
    for (size_t i = 0; i < size / sizeof *entries; i++) {
        if (entries[i].d_tag == tag)
            return entries[i].d_un.d_val;
    }
    give_up("a loaded code object has no dynamic entry %d", (int)tag);
}

/* The log writes a name as it is, so what JSON would have to escape is replaced. */
static char *plain_copy(const char *text, size_t size)
{
    char *copy = memcpy(allocate(size + 1, 1), text, size);
    for (char *at = copy; *at; at++) {
        if (*at == '"' || *at == '\\' || (unsigned char)*at < ' ')
            *at = '?';
    }
    return copy;
}

char *name_of_kernel(uint64_t kernel_object)
{
    struct image image;
    if (!find_image(kernel_object, &image))
        return plain_copy("", 0);
    uint32_t count = u32_at(part_of(&image, dynamic_value(&image, DT_HASH), 8), 4);
    const Elf64_Sym *symbols =
        part_of(&image, dynamic_value(&image, DT_SYMTAB), count * sizeof *symbols);
    uint64_t strings = dynamic_value(&image, DT_STRTAB);
    for (uint32_t i = 0; i < count; i++) {
        if (symbols[i].st_value != image.kernel)
            continue;
        const char *name = part_of(&image, strings + symbols[i].st_name, 1);
        size_t size = strlen(name);
        if (size > 3 && strcmp(name + size - 3, ".kd") == 0)
            return plain_copy(name, size - 3);
    }
    return plain_copy("", 0);
}

static bool has_at(const char *at, const char *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

/*
 * The metadata is MessagePack with sorted keys, so a kernel's ".args" come before its ".symbol",
 * and counting the names of the kinds between the two is enough. The octal byte is a length.
 */
struct signature signature_of_kernel(uint64_t kernel_object, const char *name)
{
    struct image image;
    uint64_t size = 0;
    const char *at = find_image(kernel_object, &image) ? segment(&image, PT_NOTE, &size) : "";
    struct signature signature = {0};
    for (const char *end = at + size; at < end; at++) {
        if (has_at(at, end, "\245.args"))
            signature = (struct signature){0};
        signature.pointers += has_at(at, end, "\255global_buffer");
        signature.values += has_at(at, end, "\250by_value");
        if (has_at(at, end, name) && has_at(at + strlen(name), end, ".kd"))
            return signature;
    }
    give_up("the metadata of %s is missing", name);
}
