#include "collect/collectors/tracers/survey.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "base/id_map.h"
#include "base/io/directory.h"
#include "model/activity.h"
#include "store/hip_runtimes.h"
#include "store/record_stream.h"

static void take_record(struct wp_span record, struct wp_api_survey *survey)
{
    unsigned kind = wp_record_kind(record);
    struct wp_trace_loss loss = {.cause = WP_TRACE_LOSS_CAUSES};
    if (kind == WP_TRACE_LOSS && record.size >= sizeof loss)
        memcpy(&loss, record.data, sizeof loss);
    if (loss.cause < WP_TRACE_LOSS_CAUSES)
        survey->losses |= 1U << loss.cause;
    survey->has_device |= kind == WP_TRACE_DEVICE;
    survey->has_kernel |= kind == WP_TRACE_KERNEL || kind == WP_TRACE_DISPATCH;
    survey->has_copy |= kind == WP_TRACE_TRANSFER || kind == WP_TRACE_MOVE;
}

/* Keeps the numbers of the names of launches, so that their calls are known. */
static void take_launch(struct wp_span record, struct wp_id_map *names,
                        struct wp_api_survey *survey)
{
    struct wp_trace_text text;
    struct wp_trace_call call;
    if (wp_record_kind(record) == WP_TRACE_NAME && record.size > sizeof text) {
        memcpy(&text, record.data, sizeof text);
        struct wp_span name = {record.data + sizeof text, record.size - sizeof text};
        if (wp_call_kind_of(name) == WP_CALL_LAUNCH ||
            wp_call_kind_of(name) == WP_CALL_GRAPH_LAUNCH)
            (void)wp_id_map_add(names, text.number, 0); /* without it, only the message is worse */
    } else if (wp_record_kind(record) == WP_TRACE_CALL && record.size >= sizeof call) {
        memcpy(&call, record.data, sizeof call);
        survey->has_launch |= call.status == 0 && !(call.head.flags & WP_TRACE_CAPTURED) &&
                              wp_id_map_find(names, call.name) != WP_NONE;
    }
    survey->has_launch_and_exit |= survey->has_launch && wp_record_kind(record) == WP_TRACE_EXIT;
}

static void take_refusal(struct wp_span record, struct wp_record_survey *whole)
{
    const size_t text_start = sizeof(struct wp_trace_text);
    if (wp_record_kind(record) != WP_TRACE_RUNTIME || record.size <= text_start)
        return;
    struct wp_span text = {record.data + text_start, record.size - text_start};
    if (!wp_span_take_prefix(&text, WP_HIP_REFUSAL_KEY "="))
        return;
    int length = 0;
    while ((size_t)length < text.size && isprint((unsigned char)text.data[length]))
        length++;
    (void)snprintf(whole->refusal, sizeof whole->refusal, "%.*s", length, text.data);
}

static void survey_file(const char *path, struct wp_record_survey *whole)
{
    struct wp_record_stream stream = {0};
    struct wp_api_survey own = {0};
    struct wp_id_map launch_names = {0};
    struct wp_error ignored; /* the reader tells of it */
    if (wp_source_open(path, &stream.source, &ignored) == WP_OK &&
        wp_record_stream_start(&stream, &ignored) == WP_OK) {
        struct wp_api_survey *survey =
            stream.header.api == WP_TRACE_HIP ? &whole->hip : &whole->opencl;
        struct wp_span record;
        while (!survey->has_kernel && !own.has_kernel &&
               wp_record_stream_next(&stream, &record, &ignored) == WP_OK && record.size > 0) {
            take_record(record, &own);
            take_launch(record, &launch_names, &own);
            take_refusal(record, whole);
        }
        survey->has_started |= !wp_has_loss(&own, WP_TRACE_BYPASSED);
        survey->has_device |= own.has_device;
        survey->has_kernel |= own.has_kernel;
        survey->has_copy |= own.has_copy;
        survey->has_launch |= own.has_launch;
        survey->has_launch_and_exit |= own.has_launch_and_exit;
        survey->losses |= own.losses;
    }
    wp_id_map_free(&launch_names);
    wp_record_stream_close(&stream);
}

struct wp_record_survey wp_survey_records(const char *directory, const wp_strings *files)
{
    struct wp_record_survey survey = {0};
    for (size_t i = 0; i < files->count; i++) {
        char path[PATH_MAX];
        struct wp_span name = wp_path_name(files->items[i]);
        survey.was_loaded |= wp_span_is(name, WP_TRACE_LOADED_FILE);
        (void)snprintf(path, sizeof path, "%s/%s", directory, files->items[i]);
        if (wp_span_take_suffix(&name, WP_TRACE_ENDING))
            survey_file(path, &survey);
    }
    return survey;
}
