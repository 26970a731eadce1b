/* NVIDIA's tools, and rocprofv3 in its summary, choose their units as they go. */
#include "read/formats/formats.h"

struct wp_unit wp_unit_named(struct wp_span unit)
{
    static const struct {
        const char *spellings;
        struct wp_unit unit;
    } units[] = {
        {"ns nsec nsecond", {1, "ns"}},
        {"us usec usecond \xce\xbcs \xc2\xb5s", {1e3, "ns"}},
        {"ms msec msecond", {1e6, "ns"}},
        {"s sec second", {1e9, "ns"}},
        {"B byte bytes", {1, "byte"}},
        {"KB Kbyte", {1e3, "byte"}},
        {"MB Mbyte", {1e6, "byte"}},
        {"GB Gbyte", {1e9, "byte"}},
        {"TB Tbyte", {1e12, "byte"}},
        {"KiB", {0x1p10, "byte"}},
        {"MiB", {0x1p20, "byte"}},
        {"GiB", {0x1p30, "byte"}},
        {"hz", {1, "Hz"}},
        {"Khz", {1e3, "Hz"}},
        {"Mhz", {1e6, "Hz"}},
        {"Ghz", {1e9, "Hz"}},
    };
    for (size_t i = 0; i < WP_COUNT(units); i++)
        if (wp_words_have(units[i].spellings, unit))
            return units[i].unit;
    return (struct wp_unit){1, NULL};
}

double wp_factor_of_heading(const char *heading)
{
    const char *open = strchr(heading, '(');
    return open ? wp_unit_named((struct wp_span){open + 1, strcspn(open + 1, ")")}).factor : 1;
}
