/* Tells what the record files of a run hold, without reading them into a profile. */
#ifndef WP_COLLECT_COLLECTORS_TRACERS_SURVEY_H
#define WP_COLLECT_COLLECTORS_TRACERS_SURVEY_H

#include "base/array.h"
#include "store/tracer_record.h"

/* What the tracer of one API left. Once it has a kernel, the rest is no longer looked for. */
struct wp_api_survey {
    bool has_started; /* the runtime reached the tracer in some process */
    bool has_device, has_kernel, has_copy;
    bool has_launch, has_launch_and_exit; /* HIP took one to run; in a process that then exited */
    unsigned losses;                      /* a bit for each enum wp_trace_loss_cause */
};

struct wp_record_survey {
    bool was_loaded; /* some process had a tracer's library */
    struct wp_api_survey hip, opencl;
    char refusal[160]; /* why the HIP tracer left some process alone; it may be empty */
};

/* `files` are relative to the directory. One that cannot be read tells nothing. */
struct wp_record_survey wp_survey_records(const char *directory, const wp_strings *files);

static inline bool wp_has_loss(const struct wp_api_survey *survey, enum wp_trace_loss_cause cause)
{
    return survey->losses >> cause & 1;
}

#endif
