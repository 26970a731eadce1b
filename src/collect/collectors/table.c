#include "collect/collectors/table.h"

#include "collect/collectors/rocprof.h"
#include "collect/collectors/rocprofv3/rocprofv3.h"
#include "collect/collectors/tracers/hip.h"
#include "collect/collectors/tracers/opencl.h"

const struct wp_collector *const wp_collectors[] = {&wp_rocprofv3,  &wp_rocprofv2,     &wp_rocprof,
                                                    &wp_hip_tracer, &wp_opencl_tracer, NULL};

const struct wp_collector *wp_collector_named(const char *word)
{
    for (size_t i = 0; wp_collectors[i]; i++)
        if (strcmp(wp_collectors[i]->name, word) == 0 ||
            wp_words_have(wp_collectors[i]->aliases, wp_span_of(word)))
            return wp_collectors[i];
    return NULL;
}
