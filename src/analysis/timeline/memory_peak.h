/* The most of a GPU's memory that PyTorch's allocator held, and where that was. */
#ifndef WP_ANALYSIS_TIMELINE_MEMORY_PEAK_H
#define WP_ANALYSIS_TIMELINE_MEMORY_PEAK_H

#include "model/digest_stream.h"
#include "model/selection.h"

/* Of the GPU and rank whose tensors took the most. What the trace does not tell is NaN or NULL. */
struct wp_memory_peak {
    double allocated_bytes; /* NaN if the trace has no memory events */
    double reserved_bytes;  /* at its own peak */
    double capacity_bytes;
    uint32_t rank;
    /* When tensors first took that much: the outermost operator and range. */
    const char *operator_name, *range;
    /* The requests that failed for good, on any GPU, and the largest of them. */
    double refusals, refused_bytes;
    int64_t time_ns;
};

#define WP_NO_MEMORY_PEAK \
    ((struct wp_memory_peak){NAN, NAN, NAN, WP_NONE, .refusals = NAN, .refused_bytes = NAN})

/* With filters, only the time in which a thread made selected calls counts. */
wp_status wp_memory_peak(const struct wp_selection *selection, struct wp_arena *arena,
                         struct wp_memory_peak *peak, struct wp_error *err);

/* Carries the peak of one rank, but not the capacity. */
void wp_carry_memory_peak(struct wp_digest_stream *stream, struct wp_memory_peak *peak);
/* Adds the peak of the next rank. */
void wp_add_memory_peak(struct wp_memory_peak *sum, struct wp_memory_peak more);
void wp_find_capacity(const struct wp_system *system, struct wp_memory_peak *peak);

#endif
