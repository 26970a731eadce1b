#include "tracer/hip/runtime/current_call.h"

_Thread_local struct wp_current_call wp_current_call;
_Atomic bool wp_is_paused;
