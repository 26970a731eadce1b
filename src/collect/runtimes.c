#include "collect/runtimes.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/directory.h"

enum {
    LARGEST_TABLE = 64 << 20
};

static unsigned runtimes_in(struct wp_span names)
{
    bool has_hip = wp_span_has(names, "libamdhip64.so") || wp_span_has(names, ".hip_fatbin");
    return (has_hip ? WP_USES_HIP : 0U) |
           (wp_span_has(names, "libOpenCL.so") ? WP_USES_OPENCL : 0U);
}

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
    return offset < INT64_MAX && pread(fd, into, size, (off_t)offset) == (ssize_t)size;
}

/* Its tables of strings name its sections, and the libraries that it needs, installed or not. */
static unsigned runtimes_of_elf(int fd)
{
    Elf64_Ehdr header;
    unsigned runtimes = 0;
    if (!read_at(fd, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64)
        return 0;
    Elf64_Shdr section;
    for (size_t i = 0; i < header.e_shnum &&
                       read_at(fd, &section, sizeof section, header.e_shoff + i * sizeof section);
         i++) {
        bool tells = section.sh_type == SHT_STRTAB && section.sh_size < LARGEST_TABLE &&
                     (section.sh_flags & SHF_ALLOC || i == header.e_shstrndx);
        char *names = tells ? malloc(section.sh_size + 1) : NULL;
        if (names && read_at(fd, names, section.sh_size, section.sh_offset))
            runtimes |= runtimes_in((struct wp_span){names, section.sh_size});
        free(names);
    }
    return runtimes;
}

unsigned wp_runtimes_of(const char *program, const struct wp_intern *files)
{
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    unsigned runtimes = fd < 0 ? 0 : runtimes_of_elf(fd);
    if (fd >= 0)
        (void)close(fd);
    for (size_t i = 0; i < files->keys.count; i++)
        runtimes |= runtimes_in(wp_path_name(wp_intern_text(files, i)));
    return runtimes;
}
