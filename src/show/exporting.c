#include "show/exporting.h"

#include "export/schema.h"
#include "report/pages/audit_notes.h"

void wp_note_on_export(void *doc, const char *text)
{
    wp_doc_note(doc, WP_NOTE_EXPORT, wp_doc_printf(doc, "%s", text));
}

static wp_status open_for_plugin(struct wp_showing *showing, const struct waveprof_plugin *plugin,
                                 unsigned more_needs, const struct wp_choice *metrics,
                                 struct wp_error *err)
{
    struct wp_intern counters = {0};
    struct wp_needs needs = {.set = more_needs |
                                    (wp_plugin_needs_activity(plugin) ? WP_NEEDS_ACTIVITY : 0U),
                             .counters = &counters,
                             .attributes = wp_plugin_attributes(plugin)};
    needs.set |= plugin->needs & WP_NEED_OF(WP_RESULT_OPERATORS) ? WP_NEEDS_OPERATORS : 0U;
    needs.set |= plugin->needs & WP_NEED_OF(WP_RESULT_COLLECTIVES) ? WP_NEEDS_COLLECTIVES : 0U;
    needs.set |= plugin->needs & WP_NEED_OF(WP_RESULT_STEPS) ? WP_NEEDS_STEPS : 0U;
    if (plugin->needs & WP_NEED_OF(WP_RESULT_HOTSPOTS))
        needs.set |= WP_NEEDS_SAMPLES | WP_NEEDS_THREAD_TRACES;
    wp_status status = wp_plugin_counters(plugin, metrics, &counters, err);
    if (status == WP_OK)
        status = wp_open_shown(showing, needs, err);
    wp_intern_free(&counters);
    return status;
}

static wp_status add_results(struct wp_session *session, uint64_t needs, struct wp_export *export,
                             struct wp_error *err)
{
    if (needs & WP_NEED_OF(WP_RESULT_OPERATORS))
        WP_TRY(wp_session_operators(session, &export->operators, err));
    if (needs & WP_NEED_OF(WP_RESULT_STEPS))
        WP_TRY(wp_session_steps(session, &export->steps, err));
    if (needs & WP_NEED_OF(WP_RESULT_COLLECTIVES))
        WP_TRY(wp_session_collectives(session, &export->collectives, err));
    if (needs & WP_NEED_OF(WP_RESULT_HOTSPOTS))
        WP_TRY(wp_session_hotspots(session, &export->hotspots, err));
    return wp_session_kernels(session, WP_BY_KERNEL, &export->kernels, err);
}

wp_status wp_prepare_export(struct wp_showing *showing, const struct waveprof_plugin *plugin,
                            unsigned more_needs, struct wp_prepared_export *prepared,
                            struct wp_error *err)
{
    struct wp_session *session = showing->sessions;
    *prepared = (struct wp_prepared_export){
        .export = {.selection = &session->selection,
                   .metrics = &prepared->metrics,
                   .normalization = showing->settings->normalization,
                   .cpu = showing->settings->cpu,
                   .name_level = showing->presentation->style->name_level,
                   .version = showing->version,
                   .note = wp_note_on_export,
                   .user_data = showing->presentation->doc}};
    if (plugin->needs & WAVEPROF_NEEDS_METRICS) {
        WP_TRY(wp_shown_metrics(showing, &prepared->metrics, err));
        WP_TRY(wp_choice_check(&prepared->metrics, WP_ANY_ARCH, "", err));
    }
    WP_TRY(open_for_plugin(showing, plugin, more_needs, &prepared->metrics, err));
    if (plugin->needs & (WAVEPROF_NEEDS_METRICS | WAVEPROF_NEEDS_COUNTERS) &&
        session->profile->passes.count > 0) {
        WP_TRY(wp_session_audit(session, &prepared->export.audit, err));
        WP_TRY(wp_note_audit(showing->presentation, session, &session->selection, err));
        if (plugin->needs & WAVEPROF_NEEDS_METRICS)
            WP_TRY(wp_note_marks(showing->presentation, session, err));
    }
    return add_results(session, plugin->needs, &prepared->export, err);
}
