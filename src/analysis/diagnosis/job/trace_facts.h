/* What the rules ask of a trace's events as a whole. Each holds for a job if it does for a rank. */
#ifndef WP_ANALYSIS_DIAGNOSIS_JOB_TRACE_FACTS_H
#define WP_ANALYSIS_DIAGNOSIS_JOB_TRACE_FACTS_H

#include "model/digest_stream.h"

struct wp_trace_facts {
    bool has_calls, lacks_copy_sizes;
    bool has_lost_kernels; /* of launches in the midst of the recording */
    bool has_ddp, has_fsdp;
};

/* The profile is that of one rank. */
struct wp_trace_facts wp_trace_facts_of(const struct wp_profile *profile);
void wp_add_trace_facts(struct wp_trace_facts *sum, struct wp_trace_facts own);
void wp_carry_trace_facts(struct wp_digest_stream *stream, struct wp_trace_facts *facts);

#endif
