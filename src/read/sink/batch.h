/*
 * Where a reader puts what it finds. A batch belongs to one thread and has numbers of its own for
 * names; wp_flush_batch moves its events into the profile.
 *
 * Adding never fails at once: the batch remembers a failure, and flushing it reports that.
 */
#ifndef WP_READ_SINK_BATCH_H
#define WP_READ_SINK_BATCH_H

#include "read/sink/batch_attributes.h"
#include "read/sink/pass.h"
#include "read/sink/process_table.h"

/* The members that most events have. An unknown one is WP_NO_TIME, WP_NO_ID or WP_NONE.
 */
struct wp_event {
    int64_t start_ns, end_ns;
    uint64_t correlation;     /* shared by a call and the GPU events that it caused */
    uint64_t process, thread; /* on the host */
    uint32_t gpu, stream;
    uint32_t process_index; /* from wp_batch_process, in a file that can hold several */
    bool is_pinned;         /* the host memory of a copy is pinned */
};

#define WP_UNKNOWN_EVENT                        \
    ((struct wp_event){.start_ns = WP_NO_TIME,  \
                       .end_ns = WP_NO_TIME,    \
                       .correlation = WP_NO_ID, \
                       .gpu = WP_NONE,          \
                       .stream = WP_NONE})

/* The sizes of a dispatch or a copy, where only the record of its call has them. */
struct wp_hint {
    uint64_t correlation;
    uint64_t bytes; /* or WP_NO_BYTES */
    uint64_t grid;  /* as the call gave it, or WP_NO_GRID */
    uint32_t workgroup;
    bool grid_is_work_items; /* and not workgroups */
    struct wp_dimensions dimensions;
    uint32_t process; /* as the process_index of its call */
    /* If not 0, the hint has no sizes: it is the id of the scope that a kernel was launched in. */
    uint64_t scope_id;
};

/* The sites that one thread has seen. Starts out as {0}. */
struct wp_sites {
    struct wp_intern kernels; /* names as recorded */
    struct wp_intern sites;
    struct wp_process_table processes;
    WP_ARRAY(uint32_t) process_numbers;       /* the reading's, for the processes flushed so far */
    WP_ARRAY(uint32_t) kernel_numbers;        /* the profile's, for the kernels flushed so far */
    WP_ARRAY(struct wp_site_numbers) numbers; /* the profile's, for the sites flushed so far */
};

/* Gives the number of a site, whose launch config gets the kernel of this name. */
wp_status wp_sites_add(struct wp_sites *sites, struct wp_span kernel, struct wp_site site,
                       uint32_t *number, struct wp_error *err);
void wp_sites_free(struct wp_sites *sites);

/* Returns the reading's index for a process of sites that have been numbered. */
static inline uint32_t wp_flushed_process(const struct wp_sites *sites, uint64_t index)
{
    return index == WP_UNKNOWN_PROCESS ? WP_UNKNOWN_PROCESS
                                       : sites->process_numbers.items[index - 1];
}

typedef WP_ARRAY(uint64_t) wp_ids;
typedef WP_ARRAY(struct wp_hint) wp_hints;

/* Keeps the id of a scope apart from those of the calls. */
#define WP_SCOPE_ID_BIT ((uint64_t)1 << 63)

struct wp_scope_id {
    uint64_t correlation;
    uint32_t scope;
};

typedef WP_ARRAY(struct wp_scope_id) wp_scope_ids;

struct wp_batch_copy {
    struct wp_event event;
    uint64_t bytes;
    enum wp_copy_kind kind;
    uint32_t attributes;
};

/* One value of a counter. */
struct wp_batch_value {
    double value;
    uint32_t record, name;
};

struct wp_batch_name {
    uint32_t number; /* in the profile */
    uint8_t call_kind;
};

/* Few kernels have attributes, so these are listed apart from the records. */
struct wp_kernel_attributes {
    uint32_t record, set;
};

enum {
    WP_RECENT_SITE_BITS = 11
};

/* Starts out as {0}. */
struct wp_batch {
    struct wp_sites sites;
    uint16_t recent_sites[1 << WP_RECENT_SITE_BITS]; /* guesses, by kernel, grid and stream */
    struct wp_intern names, frame_names, threads, counter_names;
    WP_ARRAY(struct wp_batch_name) known_names;
    WP_ARRAY(uint32_t) thread_numbers, frame_numbers;
    struct wp_thread last_thread;
    uint32_t last_thread_id;
    uint32_t last_process; /* that wp_batch_process gave */

    struct wp_batch_attributes attributes;

    WP_ARRAY(struct wp_record) records;
    WP_ARRAY(struct wp_kernel_attributes) kernel_attributes;
    WP_ARRAY(struct wp_batch_value) values;
    WP_ARRAY(struct wp_call) calls;
    wp_ids call_correlations;
    WP_ARRAY(struct wp_scope) scopes;
    wp_scope_ids scope_ids;
    WP_ARRAY(struct wp_python_frame) frames;
    WP_ARRAY(struct wp_batch_copy) copies;
    WP_ARRAY(struct wp_allocation) allocations;
    WP_ARRAY(struct wp_memory_event) memory_events;
    wp_hints hints;

    struct wp_buffer scratch; /* for the reader, to unescape text in */
    size_t untimed;           /* events other than kernels that were left out for want of a time */
    bool failed, has_long_name;
};

/*
 * Gives an attribute to the event that is added next. `value` is text, whatever the key's type, and
 * an empty one is passed over. So is a key that the command has not asked for.
 */
static inline void wp_batch_attribute(struct wp_batch *batch, enum wp_attribute_key key,
                                      struct wp_span value)
{
    wp_batch_attributes_add(&batch->attributes, key, value);
}

/* Does as wp_batch_attribute, for a reader that has the value as a number. */
void wp_batch_attribute_integer(struct wp_batch *batch, enum wp_attribute_key key, int64_t value);

/* Returns the index that the events of a process get, so that a file's processes stay apart. */
uint32_t wp_batch_process(struct wp_batch *batch, struct wp_process_tag tag);

/* The two steps of wp_batch_kernel, for a reader that can tell which dispatches share a site. */
uint32_t wp_batch_site(struct wp_batch *batch, struct wp_span name,
                       const struct wp_launch_config *launch, const struct wp_event *event);
void wp_batch_kernel_at(struct wp_batch *batch, uint32_t site, uint64_t id,
                        const struct wp_event *event);

/* Adds a dispatch of the kernel `name`; `launch.kernel` is ignored. `id` may be WP_NO_ID. */
static inline void wp_batch_kernel(struct wp_batch *batch, struct wp_span name,
                                   struct wp_launch_config launch, uint64_t id,
                                   const struct wp_event *event)
{
    wp_batch_kernel_at(batch, wp_batch_site(batch, name, &launch, event), id, event);
}

/* Gives a counter to the kernel that is added next. Values of one name add up. */
void wp_batch_counter(struct wp_batch *batch, struct wp_span name, double value);
void wp_batch_call(struct wp_batch *batch, struct wp_span name, const struct wp_event *event);
/* Adds a call whose name does not tell its kind. */
void wp_batch_call_of_kind(struct wp_batch *batch, struct wp_span name, enum wp_call_kind kind,
                           const struct wp_event *event);
/*
 * Adds a range or an operator. A mark, which has no length, is passed over. One whose end is 0 or
 * WP_NO_TIME was never closed: it ends at its start, until linking knows the end of the trace.
 */
void wp_batch_scope(struct wp_batch *batch, struct wp_span name, enum wp_scope_kind kind,
                    const struct wp_event *event);
/* Adds a scope whose correlation id is also that of the kernels which were launched just in it. */
void wp_batch_correlated_scope(struct wp_batch *batch, struct wp_span name, enum wp_scope_kind kind,
                               const struct wp_event *event);
/* Adds a Python frame. Call it only if WP_REQUEST_FRAMES was given. */
void wp_batch_frame(struct wp_batch *batch, struct wp_span name, const struct wp_event *event);
/* Takes the time and the thread from `event`. Call it only if WP_REQUEST_MEMORY was given. */
void wp_batch_memory_event(struct wp_batch *batch, struct wp_memory_event memory,
                           const struct wp_event *event);
/* Adds a copy. A kind of WP_COPY_KINDS counts as WP_COPY_OTHER. */
void wp_batch_copy(struct wp_batch *batch, enum wp_copy_kind kind, uint64_t bytes,
                   const struct wp_event *event);
/* Adds a copy between two agents. The kind tells which of them is the GPU. */
void wp_batch_copy_between(struct wp_batch *batch, enum wp_copy_kind kind, uint64_t bytes,
                           uint32_t source, uint32_t destination, struct wp_event event);
/* Adds an operation such as SCRATCH_MEMORY_ALLOC if it allocates, and passes over any other. */
void wp_batch_memory_operation(struct wp_batch *batch, struct wp_span operation, uint64_t bytes,
                               const struct wp_event *event);
void wp_batch_hint(struct wp_batch *batch, struct wp_hint hint);
/* Adds a kernel or a copy, as the name tells, for tracers that list all GPU events together. */
void wp_batch_operation(struct wp_batch *batch, struct wp_span name,
                        const struct wp_launch_config *launch, const struct wp_event *event);
bool wp_is_copy_operation(struct wp_span operation);
/* Recognises the barriers and markers that such tracers list among the kernels. */
bool wp_is_bookkeeping(struct wp_span operation);

/* Drops the events, and keeps the names. */
void wp_batch_empty(struct wp_batch *batch);
void wp_batch_free(struct wp_batch *batch);

/* Returns WP_NONE for a number that does not fit. */
static inline uint32_t wp_narrow(uint64_t number)
{
    return (uint32_t)WP_MIN(number, WP_NONE);
}

/* Returns WP_NO_TIME for a number that is too large for a time. */
static inline int64_t wp_time_from(uint64_t number)
{
    return number < (uint64_t)WP_LATEST_NS ? (int64_t)number : WP_NO_TIME;
}

/* Returns UINT64_MAX, for unknown, if any factor is that or if the product overflows. */
static inline uint64_t wp_product(uint64_t x, uint64_t y, uint64_t z)
{
    uint64_t product;
    bool is_unknown = x == UINT64_MAX || y == UINT64_MAX || z == UINT64_MAX ||
                      __builtin_mul_overflow(x, y, &product) ||
                      __builtin_mul_overflow(product, z, &product);
    return is_unknown ? UINT64_MAX : product;
}

/* Takes the x and y of each size. A pair that does not fit becomes unknown. */
static inline struct wp_dimensions wp_dimensions_of(uint64_t grid_x, uint64_t grid_y,
                                                    uint64_t workgroup_x, uint64_t workgroup_y)
{
    if (grid_x >= WP_NONE || grid_y >= WP_NONE)
        grid_x = grid_y = 0;
    if (workgroup_x >= WP_NONE || workgroup_y >= WP_NONE)
        workgroup_x = workgroup_y = 0;
    return (struct wp_dimensions){{(uint32_t)grid_x, (uint32_t)grid_y},
                                  {(uint32_t)workgroup_x, (uint32_t)workgroup_y}};
}

/* Converts a grid that was given in workgroups. */
static inline struct wp_dimensions wp_in_work_items(struct wp_dimensions given)
{
    return wp_dimensions_of((uint64_t)given.grid[0] * given.workgroup[0],
                            (uint64_t)given.grid[1] * given.workgroup[1], given.workgroup[0],
                            given.workgroup[1]);
}

/* Makes a correlation id unique over processes, each of which counts its calls by itself. */
static inline uint64_t wp_correlation_in(uint64_t process, uint64_t correlation)
{
    return correlation == WP_NO_ID ? WP_NO_ID : correlation + (process << 40);
}

/* Returns the process that wp_correlation_in was given. */
static inline uint64_t wp_process_of(uint64_t correlation)
{
    return correlation >> 40;
}

/*
 * A start of 0 is usable, since converted files start every dispatch there. With a duration as
 * large as a clock reading, it means that the start was lost.
 */
static inline bool wp_is_usable_time(int64_t start_ns, double duration_ns)
{
    const double longest_from_zero_ns = 1e11;
    return duration_ns > 0 && start_ns > -WP_LATEST_NS && start_ns < WP_LATEST_NS &&
           duration_ns < (start_ns == 0 ? longest_from_zero_ns : (double)WP_LATEST_NS);
}

/* Returns whether a HIP call takes its grid in work-items. Most take it in workgroups. */
bool wp_call_counts_work_items(struct wp_span name);

#endif
