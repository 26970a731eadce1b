#include "read/layouts/file_names.h"

#include <strings.h>

#include "base/array.h"

#define PROFILE_ENDINGS                                                             \
    ".csv .tsv .json .db .sqlite .sqlite3 .rpd .nsys-rep .ncu-rep .qdrep .pftrace " \
    ".perfetto-trace .xplane.pb .hatchet .wpr"

/* Removes the first of the space-separated suffixes that the name ends in, in either case. */
static bool take_any_suffix(struct wp_span *name, const char *suffixes)
{
    struct wp_span rest = wp_span_of(suffixes);
    for (struct wp_span suffix; wp_span_next_word(&rest, " ", &suffix);) {
        size_t size = WP_MIN(suffix.size, name->size);
        struct wp_span end = {name->data + name->size - size, size};
        /* A name that is only a suffix lacks its first character, as in "kernel_trace". */
        if (size + 1 >= suffix.size && size > 0 &&
            strncasecmp(end.data, suffix.data + suffix.size - size, size) == 0) {
            name->size -= size;
            return true;
        }
    }
    return false;
}

struct wp_span wp_without_compression(struct wp_span name)
{
    (void)take_any_suffix(&name, ".gz .zst .zstd");
    return name;
}

uint64_t wp_form_of_name(const char *name)
{
    uint64_t form = 0;
    for (; *name; name++)
        form = wp_is_digit(*name) ? form : form * 131 + (unsigned char)*name;
    return form;
}

bool wp_is_named_like_profile(struct wp_span name)
{
    name = wp_without_compression(name);
    /* That is only a list of the capture traces beside it. */
    return !wp_span_is(name, "execution_details.json") && take_any_suffix(&name, PROFILE_ENDINGS);
}

/* `rocpd summary` writes a file for each table. rocprofv3's own summary is one, and ends in .txt.
 */
static bool take_rocpd_table(struct wp_span *name)
{
    struct wp_span rest = *name;
    if (!take_any_suffix(&rest, ".csv .json .md .html") ||
        !take_any_suffix(&rest, "_summary _summary_by_rank") ||
        !take_any_suffix(&rest, "_kernels _memory_copies _memory_allocations _scratch_memory _hip "
                                "_hsa _rccl _rocdecode _rocjpeg _markers _ompt _kfd _domain"))
        return false;
    *name = rest;
    return true;
}

struct wp_span wp_recording_stem(struct wp_span name)
{
    static const char *const prefixes[] = {"results_",       "hip_api_trace_",    "hsa_api_trace_",
                                           "hcc_ops_trace_", "async_copy_trace_", "roctx_trace_"};
    name = wp_without_compression(name);
    if (take_rocpd_table(&name))
        return name;
    (void)take_any_suffix(&name, PROFILE_ENDINGS " .txt .log");
    (void)take_any_suffix(
        &name,
        "_kernel_trace _counter_collection _hip_api_trace _hsa_api_trace _marker_api_trace "
        "_rccl_api_trace _rocdecode_api_trace _rocjpeg_api_trace _memory_copy_trace "
        "_memory_allocation_trace _scratch_memory_trace _agent_info _kernel_stats _hip_api_stats "
        "_hsa_api_stats _marker_api_stats _rccl_api_stats _rocdecode_api_stats _rocjpeg_api_stats "
        "_memory_copy_stats _memory_allocation_stats _scratch_memory_stats _hip_domain_stats "
        "_domain_stats _pc_sampling_host_trap _pc_sampling_stochastic "
        "_hip_stats "
        "_hsa_stats _summary .stats .hip_stats .hsa_stats .copy_stats .sysinfo _cuda_gpu_trace "
        "_cuda_api_trace _cuda_gpu_kern_sum _cuda_api_sum _cuda_gpu_mem_time_sum "
        "_osrt_sum _nvtx_sum _cuda_gpu_mem_size_sum _nvtx_pushpop_trace _gputrace _cudaapitrace "
        "_gpukernsum .pt.trace");
    (void)take_any_suffix(&name, "_results");
    for (size_t i = 0; i < WP_COUNT(prefixes) && !wp_span_take_prefix(&name, prefixes[i]); i++)
        continue;
    return name;
}
