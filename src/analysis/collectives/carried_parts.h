/* Carries a rank's parts in collectives to its job. */
#ifndef WP_ANALYSIS_COLLECTIVES_CARRIED_PARTS_H
#define WP_ANALYSIS_COLLECTIVES_CARRIED_PARTS_H

#include "analysis/collectives/parts.h"
#include "model/digest_stream.h"

/* The parts that are read have no dispatch. */
void wp_carry_parts(struct wp_digest_stream *stream, wp_job_parts *gpus);

#endif
