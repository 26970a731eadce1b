#include "collect/process/runtimes.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/io/directory.h"
#include "binary/elf_file.h"

void wp_add_linked_names(const char *path, struct wp_buffer *names)
{
    struct wp_bytes bytes;
    struct wp_elf elf;
    struct wp_error ignored;
    if (wp_bytes_open(path, &bytes, &ignored) != WP_OK)
        return;
    wp_scratch scratch = {0};
    if (wp_elf_open(bytes, &elf, &ignored) == WP_OK)
        wp_buffer_add(names, elf.section_names);
    for (size_t i = 0; i < elf.sections.count; i++) {
        struct wp_span table;
        if (elf.sections.items[i].sh_type == SHT_STRTAB &&
            elf.sections.items[i].sh_flags & SHF_ALLOC &&
            wp_elf_load_section(&elf, i, &scratch, &table, &ignored) == WP_OK)
            wp_buffer_add(names, table);
    }
    free(scratch.items);
    wp_elf_close(&elf);
    (void)close(bytes.fd);
}

const char *wp_library_among(const struct wp_intern *files, const char *name)
{
    for (size_t i = 0; i < files->keys.count; i++)
        if (wp_span_starts_with(wp_path_name(wp_intern_text(files, i)), name))
            return wp_intern_text(files, i);
    return NULL;
}

static unsigned runtimes_in(struct wp_span names)
{
    bool has_hip = wp_span_has(names, "libamdhip64.so") || wp_span_has(names, ".hip_fatbin");
    return (has_hip ? WP_USES_HIP : 0U) |
           (wp_span_has(names, "libOpenCL.so") ? WP_USES_OPENCL : 0U);
}

unsigned wp_runtimes_of(const char *program, const struct wp_intern *files)
{
    struct wp_buffer names = {0};
    wp_add_linked_names(program, &names);
    unsigned runtimes = runtimes_in(wp_buffer_span(&names)) |
                        (wp_span_has(wp_buffer_span(&names), WP_HSA_LIBRARY) ? WP_USES_HSA : 0U);
    wp_buffer_free(&names);
    for (size_t i = 0; i < files->keys.count; i++)
        runtimes |= runtimes_in(wp_path_name(wp_intern_text(files, i)));
    return runtimes;
}
