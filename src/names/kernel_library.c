#include "names/kernel_library.h"

#include "base/text/data.h"

/* Leaves out the type that a template returns, and a namespace without a name. */
static struct wp_span qualified_name(const char *whole_name)
{
    struct wp_span name = wp_span_of(whole_name);
    if (wp_span_take_prefix(&name, "std::enable_if<")) {
        const char *end = strstr(name.data, ">::type ");
        name = wp_span_of(end ? end + strlen(">::type ") : "");
    }
    (void)wp_span_take_prefix(&name, "void ");
    (void)wp_span_take_prefix(&name, "(anonymous namespace)::");
    return name;
}

/* Each of the beginnings follows a space. Only those with the name's first letter are compared. */
static bool begins_with_any(struct wp_span name, struct wp_span beginnings)
{
    const char *end = beginnings.data + beginnings.size;
    for (const char *at = beginnings.data;
         name.size > 0 && (at = memchr(at, name.data[0], (size_t)(end - at))); at++) {
        if (at[-1] != ' ')
            continue;
        size_t shared = wp_span_shared_size(name, wp_span_between(at, end));
        const char *space = memchr(at, ' ', (size_t)(end - at));
        if (at + shared >= (space ? space : end))
            return true;
    }
    return false;
}

struct wp_span wp_library_of_kernel(const char *whole_name)
{
    struct wp_span name = qualified_name(whole_name);
    /* A name that could not be demangled gives the length of each part before it. */
    if (wp_span_take_prefix(&name, "_Z"))
        name = wp_span_of(name.data + strspn(name.data, "NL0123456789"));
    const char *line = wp_data_text("kernel-libraries.txt");
    for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *colon = *line == '#' ? NULL : memchr(line, ':', (size_t)(end - line));
        if (colon && begins_with_any(name, wp_span_between(colon + 1, end)))
            return wp_span_between(line, colon);
    }
    return (struct wp_span){0};
}
