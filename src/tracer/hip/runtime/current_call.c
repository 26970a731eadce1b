#include "tracer/hip/runtime/current_call.h"

#include <stdlib.h>
#include <string.h>

_Thread_local struct wp_current_call wp_current_call;
_Atomic bool wp_is_paused;

uint32_t wp_new_stream_number(void)
{
    static _Atomic uint32_t last;
    return ++last;
}

bool wp_hip_has_stream_threads(void)
{
    static _Atomic enum {
        UNREAD,
        NO,
        YES
    } answer;
    if (answer == UNREAD) {
        const char *direct = secure_getenv("AMD_DIRECT_DISPATCH");
        answer = !direct || strcmp(direct, "true") == 0 || strtol(direct, NULL, 10) != 0 ? NO : YES;
    }
    return answer == YES;
}
