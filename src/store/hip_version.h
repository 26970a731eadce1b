/* HIP's version is the one that users know. That of the HSA library is 1.x in every release. */
#ifndef WP_STORE_HIP_VERSION_H
#define WP_STORE_HIP_VERSION_H

#include <stddef.h>
#include <string.h>

#define WP_HIP_VERSIONED_FILE "libamdhip64.so."

/*
 * Finds the "6.3" in a path that ends as libamdhip64.so.6.3.42134 does. Returns its length, which
 * is 0 for a name that lacks it, as those in PyTorch's wheels do.
 */
static inline size_t wp_find_hip_version(const char *path, const char **version)
{
    const char *name = strstr(path, WP_HIP_VERSIONED_FILE);
    *version = name ? name + strlen(WP_HIP_VERSIONED_FILE) : "";
    size_t major = strspn(*version, "0123456789");
    size_t minor = (*version)[major] == '.' ? strspn(*version + major + 1, "0123456789") : 0;
    return major > 0 && minor > 0 ? major + 1 + minor : 0;
}

#endif
