/* HIP's version is the one that users know. That of the HSA library is 1.x in every release. */
#ifndef WP_STORE_HIP_VERSION_H
#define WP_STORE_HIP_VERSION_H

#include "base/span.h"

#define WP_HIP_VERSIONED_FILE "libamdhip64.so."

/*
 * Returns the "6.3" of a path that ends as libamdhip64.so.6.3.42134 does. It is empty for a name
 * that lacks it, as those in PyTorch's wheels do.
 */
static inline struct wp_span wp_hip_version_of(const char *path)
{
    const char *name = strstr(path, WP_HIP_VERSIONED_FILE);
    const char *version = name ? name + strlen(WP_HIP_VERSIONED_FILE) : "";
    size_t major = strspn(version, "0123456789");
    size_t minor = version[major] == '.' ? strspn(version + major + 1, "0123456789") : 0;
    return (struct wp_span){version, major > 0 && minor > 0 ? major + 1 + minor : 0};
}

#endif
