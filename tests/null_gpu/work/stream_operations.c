/* The arguments of both begin with a pointer to 32 bits or else one to 64, and the value. */
#include "work/stream_operations.h"

#include <stdatomic.h>

#include "base.h"
#include "memory.h"

static bool write_value(const char *arguments)
{
    if (u64_at(arguments, 0))
        *(_Atomic uint32_t *)locate(u64_at(arguments, 0)).data = u32_at(arguments, 16);
    else
        *(_Atomic uint64_t *)locate(u64_at(arguments, 8)).data = u64_at(arguments, 16);
    return true;
}

static bool wait_for_value(const char *arguments)
{
    bool is_narrow = u64_at(arguments, 0) != 0;
    void *target = locate(u64_at(arguments, is_narrow ? 0 : 8)).data;
    uint64_t width = is_narrow ? UINT32_MAX : UINT64_MAX;
    uint64_t value = u64_at(arguments, 16) & width, mask = u64_at(arguments, 32) & width;
    uint64_t found = (is_narrow ? *(_Atomic uint32_t *)target : *(_Atomic uint64_t *)target) & mask;
    /* hipStreamWaitValueGte, Eq, And and Nor */
    const bool outcomes[] = {found >= value, found == value, (found & value) != 0,
                             ((found | value) & mask) != mask};
    uint64_t condition = u64_at(arguments, 24);
    if (condition >= COUNT_OF(outcomes))
        give_up("a stream waits on the unknown condition %u", (unsigned)condition);
    return outcomes[condition];
}

stream_operation *find_stream_operation(const char *name)
{
    if (strcmp(name, "__amd_rocclr_streamOpsWrite") == 0)
        return write_value;
    return strcmp(name, "__amd_rocclr_streamOpsWait") == 0 ? wait_for_value : NULL;
}
