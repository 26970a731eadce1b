#include "tracer/hip/runtime/driver_index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PAGE = 4096, /* no file of sysfs is longer */
    MOST_NODES = 4096,
};

/* Each line of it begins with a newline. It is empty for a node that a container withholds. */
struct properties {
    char text[1 + PAGE + 1];
};

/* Returns false if there is no such node. */
static bool read_node(unsigned node, struct properties *properties)
{
    char path[96];
    (void)snprintf(path, sizeof path, "/sys/devices/virtual/kfd/kfd/topology/nodes/%u/properties",
                   node);
    *properties = (struct properties){"\n"};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno != ENOENT;
    if (read(descriptor, properties->text + 1, PAGE) < 0)
        properties->text[1] = '\0';
    (void)close(descriptor);
    return true;
}

static uint64_t number_after(const struct properties *properties, const char *start)
{
    const char *line = strstr(properties->text, start);
    return line ? strtoull(line + strlen(start), NULL, 10) : 0;
}

uint32_t wp_driver_index(uint32_t least, uint32_t pci_domain, uint32_t pci_location)
{
    struct properties properties;
    uint32_t index = 0;
    for (unsigned node = 0; node < MOST_NODES && read_node(node, &properties); node++) {
        if (number_after(&properties, "\nsimd_count ") == 0 ||
            number_after(&properties, "\ncpu_cores_count ") > 0)
            continue;
        if (index >= least && number_after(&properties, "\ndomain ") == pci_domain &&
            number_after(&properties, "\nlocation_id ") == pci_location)
            return index;
        index++;
    }
    return least;
}
