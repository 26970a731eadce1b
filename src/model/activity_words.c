#include "model/activity_words.h"

const char *const wp_call_words[] = {
    [WP_CALL_OTHER] = "other",
    [WP_CALL_LAUNCH] = "launch",
    [WP_CALL_GRAPH_LAUNCH] = "graph_launch",
    [WP_CALL_BEGIN_CAPTURE] = "begin_capture",
    [WP_CALL_END_CAPTURE] = "end_capture",
    [WP_CALL_WAIT] = "wait",
    [WP_CALL_LIBRARY] = "library",
    NULL,
};

const char *const wp_scope_words[] = {
    [WP_SCOPE_RANGE] = "range",
    [WP_SCOPE_PROCESS_RANGE] = "process_range",
    [WP_SCOPE_OPERATOR] = "operator",
    NULL,
};

const char *const wp_copy_words[] = {
    [WP_COPY_OTHER] = "other",     [WP_COPY_TO_DEVICE] = "to_device",
    [WP_COPY_TO_HOST] = "to_host", [WP_COPY_ON_DEVICE] = "on_device",
    [WP_COPY_ON_HOST] = "on_host", [WP_COPY_PEER] = "peer",
    [WP_COPY_FILL] = "fill",       [WP_COPY_MAP] = "map",
    [WP_COPY_UNMAP] = "unmap",     [WP_COPY_KINDS] = NULL,
};
